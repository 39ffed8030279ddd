//! One file of the output.

use camino::Utf8PathBuf;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Artefact {
    /// Relative to the output folder.
    pub(crate) path: Utf8PathBuf,
    pub(crate) bytes: Vec<u8>,
    pub(crate) executable: bool,
}

impl Artefact {
    pub(crate) fn new(path: impl Into<Utf8PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), executable: false }
    }

    /// Indented JSON with a final newline.
    pub(crate) fn json(
        path: impl Into<Utf8PathBuf>,
        value: &impl serde::Serialize,
    ) -> serde_json::Result<Self> {
        Ok(Self::new(path, serde_json::to_string_pretty(value)? + "\n"))
    }
}
