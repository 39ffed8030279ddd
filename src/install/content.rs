//! What stands at one path: a file or a link. A link is never followed.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::base::fs::{self, At, Optional};
use crate::base::text::sha256;

const RUN_BITS: u32 = 0o111;

/// Enough to tell later whether a path still holds the same thing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Fingerprint {
    Sha256(String),
    Link(Utf8PathBuf),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileMode {
    /// As the umask allows.
    Usual {
        executable: bool,
    },
    Exact(u32),
}

impl FileMode {
    pub(super) const PLAIN: Self = Self::Usual { executable: false };
    pub(super) const PRIVATE: Self = Self::Exact(0o600);

    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Usual { executable: true } => 0o755,
            Self::Usual { executable: false } => 0o644,
            Self::Exact(bits) => bits,
        }
    }

    pub(super) fn is_executable(self) -> bool {
        self.bits() & RUN_BITS != 0
    }

    /// The same mode, where those who may read may also run, or nobody may.
    pub(super) fn with_executable(self, executable: bool) -> Self {
        let bits = self.bits();
        Self::Exact(if executable { bits | (bits >> 2 & RUN_BITS) } else { bits & !RUN_BITS })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Content {
    pub(super) fingerprint: Fingerprint,
    /// Empty for a link.
    pub(super) bytes: Vec<u8>,
    pub(super) mode: FileMode,
}

impl Content {
    pub(super) fn file(bytes: impl Into<Vec<u8>>, mode: FileMode) -> Self {
        let bytes = bytes.into();
        Self { fingerprint: Fingerprint::Sha256(sha256(&bytes)), bytes, mode }
    }

    /// `text` with the mode and the line endings of the file that it replaces, if there is one.
    pub(super) fn in_place_of(old: Option<&Self>, text: &str) -> Self {
        let is_crlf = old.is_some_and(|old| memmem::find(&old.bytes, b"\r\n").is_some());
        let text = if is_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        Self::file(text, old.map_or(FileMode::PLAIN, |old| old.mode))
    }

    pub(super) fn link(to: Utf8PathBuf) -> Self {
        Self { fingerprint: Fingerprint::Link(to), bytes: Vec::new(), mode: FileMode::PLAIN }
    }

    pub(super) fn is_link(&self) -> bool {
        matches!(self.fingerprint, Fingerprint::Link(_))
    }

    /// Whether this content has the given fingerprint. Line endings do not count, because git may
    /// convert them when it checks out a project's `.claude`.
    pub(super) fn matches(&self, fingerprint: &Fingerprint) -> bool {
        self.fingerprint == *fingerprint
            || !self.is_link()
                && str::from_utf8(&self.bytes).is_ok_and(|text| {
                    let unix = text.replace("\r\n", "\n");
                    let windows = unix.replace('\n', "\r\n");
                    [unix, windows]
                        .iter()
                        .any(|text| Fingerprint::Sha256(sha256(text)) == *fingerprint)
                })
    }

    /// What is at `path`, if anything. A folder or a FIFO there is an error.
    pub(super) fn read(path: &Utf8Path) -> fs::Result<Option<Self>> {
        let Some(metadata) = path.symlink_metadata().at("inspect", path).optional()? else {
            return Ok(None);
        };
        Ok(Some(if metadata.is_symlink() {
            Self::link(path.read_link_utf8().at("read", path)?)
        } else {
            Self::file(fs::read(path)?, FileMode::Exact(metadata.permissions().mode() & 0o7777))
        }))
    }

    /// Puts this at `path`, where nothing is yet.
    pub(super) fn create(&self, path: &Utf8Path) -> io::Result<()> {
        if let Fingerprint::Link(to) = &self.fingerprint {
            return std::os::unix::fs::symlink(to, path);
        }
        let mut file =
            File::options().write(true).create_new(true).mode(self.mode.bits()).open(path)?;
        if let FileMode::Exact(bits) = self.mode {
            file.set_permissions(Permissions::from_mode(bits))?;
        }
        file.write_all(&self.bytes)
    }
}
