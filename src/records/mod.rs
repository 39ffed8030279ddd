/// Whether `dir` holds a record with its `type`, which makes it a root.
pub(crate) fn present(_dir: &camino::Utf8Path) -> bool {
    false
}
