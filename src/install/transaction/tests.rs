pub(super) fn fault() -> std::io::Result<()> {
    Ok(())
}
