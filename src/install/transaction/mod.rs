//! All or nothing, through an undo journal.
//!
//! The journal lists every step before the first is taken. A new file is written beside its place
//! and renamed into it, and what stood there stays beside it under another name, so undoing needs
//! no free space and works across file systems. Renaming the journal is the commit. Whoever next
//! locks the folder undoes a journal that was not committed, or tidies up after one that was.
//!
//! Of several folders the first decides: its journal names the others', and tidying up after it
//! commits them.

use std::collections::HashSet;
use std::io;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::content::{Content, Fingerprint, Mode};
use crate::fs::{self, At, Confined, Optional};

const FORMAT_VERSION: u32 = 1;
const UNFINISHED: &str = ".ccgm-journal.new";
const JOURNAL: &str = ".ccgm-journal";
const COMMITTED: &str = ".ccgm-journal.done";

/// One change to a path in the folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "camelCase")]
enum Step {
    AddFolder {
        path: Confined,
    },
    /// Taken after the commit, and only if the folder is empty.
    DropFolder {
        path: Confined,
    },
    /// Creates, replaces or removes a file or a link.
    Swap {
        path: Confined,
        /// Change the file that a link at `path` leads to, not the link.
        follow: bool,
        old: Option<Fingerprint>,
        new: Option<Fingerprint>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Journal {
    format_version: u32,
    steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    followers: Vec<Follower>,
}

/// The journal of another folder, which counts as committed once this one is.
#[derive(Debug, Serialize, Deserialize)]
struct Follower {
    dir: Utf8PathBuf,
    /// Tells it from the journal of a later command.
    journal: Fingerprint,
}

#[derive(Debug)]
pub(super) struct Transaction<'a> {
    dir: &'a Utf8Path,
    journal: Journal,
    /// What each swap that has a `new` writes, in order.
    contents: Vec<&'a Content>,
    /// Folders that exist, or that an earlier step adds.
    folders: HashSet<Confined>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(dir: &'a Utf8Path) -> Self {
        let journal =
            Journal { format_version: FORMAT_VERSION, steps: Vec::new(), followers: Vec::new() };
        Self { dir, journal, contents: Vec::new(), folders: HashSet::new() }
    }

    pub(super) fn swap(
        &mut self,
        path: Confined,
        follow: bool,
        old: Option<&Content>,
        new: Option<&'a Content>,
    ) {
        if let Some(content) = new {
            self.contents.push(content);
            for folder in path.folders() {
                if self.folders.insert(folder.clone()) && !self.dir.join(&folder).is_dir() {
                    self.journal.steps.push(Step::AddFolder { path: folder });
                }
            }
        }
        let [old, new] = [old, new].map(|content| Some(content?.fingerprint.clone()));
        self.journal.steps.push(Step::Swap { path, follow, old, new });
    }

    pub(super) fn drop_folder(&mut self, path: Confined) {
        self.journal.steps.push(Step::DropFolder { path });
    }

    /// Makes the commit of this transaction that of `other` too. Neither has run yet.
    pub(super) fn lead(&mut self, other: &Self) -> Result<()> {
        let journal = other.journal.content()?.fingerprint;
        self.journal.followers.push(Follower { dir: other.dir.to_owned(), journal });
        Ok(())
    }

    /// Takes every step. Until [`Self::commit`], [`recover`] undoes them.
    pub(super) fn run(&self) -> Result<()> {
        let journal = self.journal.content()?;
        let unfinished = self.dir.join(UNFINISHED);
        act("write", &unfinished, || journal.create(&unfinished))?;
        rename(&unfinished, &self.dir.join(JOURNAL))?;
        let mut contents = self.contents.iter();
        for (number, step) in self.journal.steps.iter().enumerate() {
            match step {
                Step::AddFolder { path } => {
                    let path = self.dir.join(path);
                    act("create", &path, || std::fs::create_dir(&path))?;
                }
                Step::DropFolder { .. } => {}
                Step::Swap { path, follow, old, new } => {
                    let content = new.as_ref().and_then(|_| contents.next());
                    Site::new(self.dir, path, *follow, number)
                        .swap(old.as_ref(), content.copied())?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn commit(&self) -> Result<()> {
        Ok(commit(self.dir)?)
    }

    /// After the commit. What cannot be tidied away now is left to the next command.
    pub(super) fn tidy(&self) -> fs::Result<()> {
        self.journal.tidy(self.dir)
    }
}

fn commit(dir: &Utf8Path) -> fs::Result<()> {
    rename(&dir.join(JOURNAL), &dir.join(COMMITTED))
}

/// Whether a transaction is under way in `dir`, or was cut short.
pub(super) fn is_pending(dir: &Utf8Path) -> bool {
    [UNFINISHED, JOURNAL, COMMITTED].iter().any(|name| dir.join(name).exists())
}

/// Ends what a failed or killed transaction left in a locked folder, and says what it did.
pub(super) fn recover(dir: &Utf8Path) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if !is_pending(dir) {
        return Ok(notes);
    }
    remove(&dir.join(UNFINISHED))?;
    if let Some(journal) = Journal::read(&dir.join(COMMITTED))? {
        journal.tidy(dir)?;
    }
    if let Some(journal) = Journal::read(&dir.join(JOURNAL))? {
        notes.push(format!("a change to {dir} was cut short, and has been undone"));
        notes.extend(journal.undo(dir)?);
    }
    Ok(notes)
}

impl Journal {
    fn content(&self) -> Result<Content> {
        Ok(Content::file(serde_json::to_vec(self)?, Mode::PLAIN))
    }

    fn read(path: &Utf8Path) -> Result<Option<Self>> {
        let Some(bytes) = fs::read(path).optional()? else { return Ok(None) };
        let journal: Self = serde_json::from_slice(&bytes)
            .with_context(|| format!("{path} is damaged; remove it, then run `ccgm status`"))?;
        ensure!(journal.format_version <= FORMAT_VERSION, "{path} needs a newer ccgm; upgrade it");
        Ok(Some(journal))
    }

    /// Safe to repeat, since it may be cut short too.
    fn undo(&self, dir: &Utf8Path) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (number, step) in self.steps.iter().enumerate().rev() {
            match step {
                Step::AddFolder { path } => remove_if_empty(&dir.join(path)),
                Step::DropFolder { .. } => {}
                Step::Swap { path, follow, old, new } => {
                    notes.extend(
                        Site::new(dir, path, *follow, number).undo(old.as_ref(), new.as_ref())?,
                    );
                }
            }
        }
        remove(&dir.join(JOURNAL))?;
        Ok(notes)
    }

    fn tidy(&self, dir: &Utf8Path) -> fs::Result<()> {
        for Follower { dir, journal } in &self.followers {
            if Content::read(&dir.join(JOURNAL))?.is_some_and(|it| it.fingerprint == *journal) {
                commit(dir)?;
            }
        }
        for (number, step) in self.steps.iter().enumerate() {
            match step {
                Step::Swap { path, follow, old: Some(_), .. } => {
                    remove(&Site::new(dir, path, *follow, number).retired)?;
                }
                Step::DropFolder { path } => remove_if_empty(&dir.join(path)),
                Step::AddFolder { .. } | Step::Swap { .. } => {}
            }
        }
        remove(&dir.join(COMMITTED))
    }
}

/// A path that is swapped, and the two names beside it that the swap uses.
struct Site {
    path: Utf8PathBuf,
    staged: Utf8PathBuf,
    retired: Utf8PathBuf,
}

impl Site {
    fn new(dir: &Utf8Path, path: &Confined, follow: bool, number: usize) -> Self {
        let path = if follow { fs::resolve(&dir.join(path)) } else { dir.join(path) };
        let beside = |suffix| path.with_file_name(format!(".ccgm-{number}.{suffix}"));
        Self { staged: beside("new"), retired: beside("old"), path }
    }

    fn swap(&self, old: Option<&Fingerprint>, new: Option<&Content>) -> Result<()> {
        let Self { path, staged, retired } = self;
        if let Some(content) = new {
            act("write", path, || content.create(staged))?;
        }
        // Claude Code writes its settings too, perhaps while the user was reading the plan.
        let is_as_planned = self.fingerprint()?.as_ref() == old;
        ensure!(is_as_planned, "{path} changed while ccgm was working; run the command again");
        match (old, new) {
            // A second name leaves no moment without the file, but not every file system has them.
            (Some(_), Some(_)) => act("replace", path, || {
                std::fs::hard_link(path, retired).or_else(|_| std::fs::rename(path, retired))
            })?,
            (Some(_), None) => act("remove", path, || std::fs::rename(path, retired))?,
            (None, _) => {}
        }
        if new.is_some() {
            rename(staged, path)?;
        }
        Ok(())
    }

    /// What someone wrote here since the swap is not lost: it stays, or is set aside with a note.
    fn undo(&self, old: Option<&Fingerprint>, new: Option<&Fingerprint>) -> Result<Option<String>> {
        let Self { path, staged, retired } = self;
        remove(staged)?;
        if retired.symlink_metadata().is_err() {
            if old.is_none() && self.fingerprint().is_ok_and(|found| found.as_ref() == new) {
                remove(path)?;
            }
            return Ok(None);
        }
        let mut note = None;
        if self.fingerprint()?.is_some_and(|found| ![old, new].contains(&Some(&found))) {
            let aside = Utf8PathBuf::from(format!("{path}.ccgm-rescued"));
            rename(path, &aside)?;
            note = Some(format!("{path} was edited since; that version is now {aside}"));
        }
        rename(retired, path)?;
        // Renaming does nothing when both are names of one file.
        remove(retired)?;
        Ok(note)
    }

    fn fingerprint(&self) -> fs::Result<Option<Fingerprint>> {
        Ok(Content::read(&self.path)?.map(|content| content.fingerprint))
    }
}

fn rename(from: &Utf8Path, to: &Utf8Path) -> fs::Result<()> {
    act("write", to, || std::fs::rename(from, to))
}

fn remove(path: &Utf8Path) -> fs::Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    act("remove", path, || std::fs::remove_file(path))
}

fn remove_if_empty(folder: &Utf8Path) {
    // A folder that holds something, or is gone already, is as it should be.
    let _ = std::fs::remove_dir(folder);
}

/// Every write goes through here, which is where the tests inject their faults.
fn act(
    action: &'static str,
    path: &Utf8Path,
    write: impl FnOnce() -> io::Result<()>,
) -> fs::Result<()> {
    #[cfg(test)]
    tests::fault().at(action, path)?;
    write().at(action, path)
}

#[cfg(test)]
mod tests;
