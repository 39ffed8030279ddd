//! The writes of one step of a transaction, and how to undo them.

use std::io;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::fs::{self, At};
use crate::base::text::first_free;
use crate::install::content::{Content, Fingerprint};

/// A path that is swapped, and the two names beside it that the swap uses.
pub(super) struct SwapPaths {
    pub(super) path: Utf8PathBuf,
    pub(super) staged: Utf8PathBuf,
    pub(super) retired: Utf8PathBuf,
}

impl SwapPaths {
    /// `number` is that of the step, which keeps its two names apart from those of other steps.
    pub(super) fn new(path: Utf8PathBuf, number: usize) -> Self {
        let beside = |suffix| path.with_file_name(format!(".ccgm-{number}.{suffix}"));
        Self { staged: beside("new"), retired: beside("old"), path }
    }

    /// An earlier step may have made the folder already, under a name in another letter case.
    pub(super) fn add_folder(&self) -> fs::Result<()> {
        let Self { path, .. } = self;
        let is_made = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        if is_made { Ok(()) } else { act("create", path, || std::fs::create_dir(path)) }
    }

    pub(super) fn retire_folder(&self) -> Result<()> {
        let Self { path, retired, .. } = self;
        let is_spent = |entry: walkdir::DirEntry| {
            entry.file_type().is_dir()
                || entry.file_name().as_encoded_bytes().starts_with(b".ccgm-")
        };
        let is_empty =
            walkdir::WalkDir::new(path).into_iter().all(|entry| entry.is_ok_and(is_spent));
        ensure!(is_empty, "{path} has to become a file, but it is not empty");
        Ok(rename(path, retired)?)
    }

    /// Retires what is at the path, and puts the staged file there if there is one.
    pub(super) fn swap(&self, old: Option<&Fingerprint>, is_staged: bool) -> Result<()> {
        let Self { path, staged, retired } = self;
        // Claude Code writes its settings too, perhaps while the user was reading the plan.
        let is_as_planned = self.fingerprint()?.as_ref() == old;
        ensure!(is_as_planned, "{path} changed while ccgm was working; run the command again");
        match (old, is_staged) {
            // A second name leaves no moment without the file, but not every file system has them.
            (Some(_), true) => act("replace", path, || {
                std::fs::hard_link(path, retired).or_else(|_| std::fs::rename(path, retired))
            })?,
            (Some(_), false) => act("remove", path, || std::fs::rename(path, retired))?,
            (None, _) => {}
        }
        if is_staged {
            rename(staged, path)?;
        }
        Ok(())
    }

    /// What someone wrote here since the swap is not lost: it stays, or is set aside with a note.
    pub(super) fn undo(
        &self,
        old: Option<&Fingerprint>,
        new: Option<&Fingerprint>,
    ) -> Result<Option<String>> {
        let Self { path, staged, .. } = self;
        remove(staged)?;
        let is_created = old.is_none() && self.fingerprint().is_ok_and(|now| now.as_ref() == new);
        if is_created {
            remove(path)?;
        }
        self.bring_back([old, new])
    }

    /// Returns what was retired to the path. Anything there that is not `known` is set aside.
    pub(super) fn bring_back(&self, known: [Option<&Fingerprint>; 2]) -> Result<Option<String>> {
        let Self { path, retired, .. } = self;
        if !is_there(retired) {
            return Ok(None);
        }
        let mut note = None;
        if !self.fingerprint().is_ok_and(|now| now.is_none() || known.contains(&now.as_ref())) {
            let aside = rescue_path(path);
            rename(path, &aside)?;
            note = Some(format!("{path} was edited since; that version is now {aside}"));
        }
        rename(retired, path)?;
        // Renaming does nothing when both are names of one file.
        remove(retired)?;
        Ok(note)
    }

    /// Makes the disk list the path as it is spelt here. Some disks ignore a rename that changes
    /// only the letter case, so this goes by way of another name. Safe to repeat.
    pub(super) fn respell(&self) -> fs::Result<()> {
        let Self { path, staged, .. } = self;
        if is_there(path) && !is_there(staged) {
            rename(path, staged)?;
        }
        if is_there(staged) { rename(staged, path) } else { Ok(()) }
    }

    fn fingerprint(&self) -> fs::Result<Option<Fingerprint>> {
        Ok(Content::read(&self.path)?.map(|content| content.fingerprint))
    }
}

pub(super) fn rename(from: &Utf8Path, to: &Utf8Path) -> fs::Result<()> {
    act("write", to, || std::fs::rename(from, to))
}

/// An unused name for a version of `path` that someone wrote while a change was unfinished.
pub(super) fn rescue_path(path: &Utf8Path) -> Utf8PathBuf {
    let aside = |suffix: &str| Utf8PathBuf::from(format!("{path}.ccgm-rescued{suffix}"));
    first_free(|suffix| Some(aside(suffix)).filter(|aside| !is_there(aside)))
}

fn is_there(path: &Utf8Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Removes a file, a link or a retired folder, if it is there.
pub(super) fn remove(path: &Utf8Path) -> fs::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => act("remove", path, || std::fs::remove_dir_all(path)),
        Ok(_) => act("remove", path, || std::fs::remove_file(path)),
        Err(_) => Ok(()),
    }
}

pub(super) fn remove_if_empty(folder: &Utf8Path) {
    // A folder that holds something, or is gone already, is as it should be.
    let _ = std::fs::remove_dir(folder);
}

/// Every write goes through here, which is where the tests inject their faults.
pub(super) fn act(
    action: &'static str,
    path: &Utf8Path,
    write: impl FnOnce() -> io::Result<()>,
) -> fs::Result<()> {
    #[cfg(test)]
    super::tests::fault().at(action, path)?;
    write().at(action, path)
}
