//! A Claude folder, locked so that two commands never interleave, and recovered before it is read.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Reach, manifest, transaction};
use crate::catalog::Scope;
use crate::fs::{self, At, Optional};

/// Where a scope's Claude folder is, or would be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) dir: Utf8PathBuf,
    pub(crate) scope: Scope,
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) dir: Utf8PathBuf,
    pub(crate) scope: Scope,
    /// What was done about a change that had been cut short.
    pub(crate) recovered: Vec<String>,
    /// `None` when the folder does not exist.
    _lock: Option<File>,
    is_new: bool,
}

impl Place {
    pub(crate) fn has_install(&self) -> bool {
        self.dir.join(manifest::FILE).exists()
    }

    /// The scopes that the last install here was asked for.
    pub(crate) fn reach(&self) -> Option<Reach> {
        manifest::reach(&self.dir)
    }

    pub(crate) fn needs_recovery(&self) -> bool {
        transaction::is_pending(&self.dir)
    }

    /// Opens the folder for a change, creating it if need be. `waiting` is called when another
    /// command has it.
    pub(crate) fn open(&self, waiting: impl Fn()) -> Result<Folder> {
        loop {
            let is_new = !self.dir.exists();
            fs::create_dir_all(&self.dir)?;
            if let Some(lock) = lock(&self.dir, &waiting)? {
                return self.folder(Some(lock), is_new);
            }
        }
    }

    /// Like [`Self::open`], but a missing folder stays missing.
    pub(crate) fn inspect(&self, waiting: impl Fn()) -> Result<Folder> {
        self.folder(lock(&self.dir, &waiting)?, false)
    }

    fn folder(&self, lock: Option<File>, is_new: bool) -> Result<Folder> {
        let recovered = if lock.is_some() { transaction::recover(&self.dir)? } else { Vec::new() };
        Ok(Folder { dir: self.dir.clone(), scope: self.scope, recovered, _lock: lock, is_new })
    }
}

/// `None` when the folder is missing, or was removed by the command that this one waited for.
fn lock(dir: &Utf8Path, waiting: &dyn Fn()) -> fs::Result<Option<File>> {
    // The final `.` makes opening fail on anything but a folder, where a FIFO would wait.
    let Some(file) = File::open(dir.join(".")).at("lock", dir).optional()? else { return Ok(None) };
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        waiting();
    }
    file.lock().at("lock", dir)?;
    let locked = file.metadata().at("lock", dir)?.ino();
    Ok(dir.metadata().is_ok_and(|now| now.ino() == locked).then_some(file))
}

impl Drop for Folder {
    /// A folder that was made only to be locked does not stay.
    fn drop(&mut self) {
        if self.is_new {
            let _ = std::fs::remove_dir(&self.dir);
        }
    }
}
