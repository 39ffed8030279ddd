//! Paths that cannot lead out of the folder that they are joined to.

use camino::{Utf8Path, Utf8PathBuf};

use super::normalize;

/// A relative path that cannot leave the folder it is joined to.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(try_from = "String")]
pub(crate) struct Confined(Utf8PathBuf);

/// Why a path is not [`Confined`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unconfined {
    #[error("names no file")]
    Empty,
    #[error("is absolute")]
    Absolute,
    #[error("climbs out with `..`")]
    Climbs,
    #[error("holds a backslash or a control character")]
    Unportable,
}

impl Confined {
    /// A path that ccgm itself has made up.
    pub(crate) fn known(path: &str) -> Self {
        debug_assert!(path.parse::<Self>().is_ok(), "{path} is not confined");
        Self(path.into())
    }

    pub(crate) fn below(&self, path: &Self) -> Self {
        Self(self.0.join(path))
    }

    /// The folders on the way to this path, outermost first.
    pub(crate) fn folders(&self) -> impl Iterator<Item = Self> + '_ {
        let path = self.as_str();
        path.match_indices('/').map(|(end, _)| Self(path[..end].into()))
    }
}

impl std::str::FromStr for Confined {
    type Err = Unconfined;

    fn from_str(text: &str) -> Result<Self, Unconfined> {
        let path = normalize(text.into());
        if text.contains(|c: char| c == '\\' || c.is_control()) {
            Err(Unconfined::Unportable)
        } else if text.starts_with('/') || text.starts_with("~/") || text == "~" {
            Err(Unconfined::Absolute)
        } else if text.split('/').any(|name| name == "..") {
            Err(Unconfined::Climbs)
        } else if text.ends_with('/') || path.as_str().trim().is_empty() {
            Err(Unconfined::Empty)
        } else {
            Ok(Self(path))
        }
    }
}

impl TryFrom<String> for Confined {
    type Error = Unconfined;

    fn try_from(text: String) -> Result<Self, Unconfined> {
        text.parse()
    }
}

impl std::ops::Deref for Confined {
    type Target = Utf8Path;

    fn deref(&self) -> &Utf8Path {
        &self.0
    }
}

impl AsRef<Utf8Path> for Confined {
    fn as_ref(&self) -> &Utf8Path {
        &self.0
    }
}

impl std::fmt::Display for Confined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_path_stays_inside() {
        for (text, expected) in [
            ("./rules//a.md", Ok("rules/a.md")),
            ("", Err(Unconfined::Empty)),
            (".", Err(Unconfined::Empty)),
            ("rules/", Err(Unconfined::Empty)),
            ("/etc/passwd", Err(Unconfined::Absolute)),
            ("~/.bashrc", Err(Unconfined::Absolute)),
            ("a/../../b", Err(Unconfined::Climbs)),
            ("..\\b", Err(Unconfined::Unportable)),
        ] {
            let parsed = text.parse::<Confined>().map(|path| path.to_string());
            assert_eq!(parsed, expected.map(String::from), "{text}");
        }
    }
}
