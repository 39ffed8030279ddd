//! `__UPPER_CASE__` words in template files, which the installer replaces.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::ConfigPrompt;
use crate::base::diagnostic::Span;
use crate::base::text::replace;

/// The permission mode.
pub(crate) const DEFAULT_MODE: &str = "__DEFAULT_MODE__";
/// The path of the `ccgm` program.
pub(crate) const BINARY: &str = "__CCGM__";

/// Placeholders that need no prompt with their name.
pub(crate) const BUILT_IN: [&str; 7] = [
    "__HOME__",
    "__CODE_DIR__",
    "__USERNAME__",
    "__TIMEZONE__",
    "__LOG_REPO__",
    DEFAULT_MODE,
    BINARY,
];

impl ConfigPrompt {
    /// The placeholder that the answer fills, if a template has one of that name.
    pub(crate) fn placeholder(&self) -> &str {
        if self.key == "defaultMode" { DEFAULT_MODE } else { &self.key }
    }
}

/// Each placeholder in `text`, with its underscores, and where it stands.
pub(crate) fn find(text: &str) -> impl Iterator<Item = (Span, &str)> {
    static MARK: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("__"));
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + MARK.find(&text.as_bytes()[from..])?;
            from = start + 1;
            let rest = &text[start + 2..];
            if !rest.starts_with(|c: char| c.is_ascii_uppercase()) {
                continue;
            }
            let name = &rest[..MARK.find(rest.as_bytes())?];
            if name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_') {
                from = start + name.len() + 4;
                return Some((start..from, &text[start..from]));
            }
        }
    })
}

/// `text` with each placeholder that has a `value` replaced. Values are not expanded again.
pub(crate) fn expand(text: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    replace(text, find(text).filter_map(|(span, name)| Some((span, value(name)?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_upper_case_words_are_placeholders() {
        let text = "__init__ mcp__Gh__x ___A_1____B__ __OPEN";
        assert_eq!(find(text).map(|(_, name)| name).collect::<Vec<_>>(), ["__A_1__", "__B__"]);
    }

    #[test]
    fn a_value_is_not_expanded_again() {
        let value = |name: &str| (name == "__A__").then(|| "__A__&".to_owned());
        assert_eq!(expand("__A__/__B__", value), "__A__&/__B__");
    }
}
