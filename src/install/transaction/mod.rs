//! All or nothing, through an undo journal.
//!
//! The journal lists every step before the first is taken. A new file is written beside its place
//! and renamed into it, and what stood there stays beside it under another name, so undoing needs
//! no free space and works across file systems. Renaming the journal is the commit. Whoever next
//! locks the folder undoes a journal that was not committed, or tidies up after one that was.
//!
//! To survive a power cut, the journal is flushed before anything else is written, the new files
//! before the first is renamed, and the renames before the commit.
//!
//! Of several folders the first decides: its journal names the others', and tidying up after it
//! commits them.

mod servers;
mod swap;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::content::{Content, FileMode, Fingerprint};
use super::project_file;
use crate::base::fs::{self, Confined, Optional};
pub(crate) use servers::ServersFile;
use swap::{SwapPaths, act, remove, remove_if_empty, rename};

const FORMAT_VERSION: u32 = 1;
const UNFINISHED: &str = ".ccgm-journal.new";
const JOURNAL: &str = ".ccgm-journal";
const COMMITTED: &str = ".ccgm-journal.done";

/// One change to a path in the folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "camelCase")]
enum JournalStep {
    AddFolder {
        path: Confined,
    },
    /// Taken after the commit, and only if the folder is empty.
    DropFolder {
        path: Confined,
    },
    /// Moves a folder that earlier steps have emptied out of the way of a file.
    RetireFolder {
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

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Journal {
    format_version: u32,
    steps: Vec<JournalStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    followers: Vec<Follower>,
    /// The MCP servers before and after, if they change. They are swapped last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    servers: Option<[Option<Fingerprint>; 2]>,
    /// The paths whose names get this letter case after the commit, on a disk that ignores it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    respelt: Vec<Confined>,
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
    servers_file: &'a ServersFile,
    /// The MCP servers before and after, if they change.
    servers: Option<[Option<&'a Content>; 2]>,
    journal: Journal,
    /// What each swap that has a `new` writes, in order.
    contents: Vec<&'a Content>,
    /// Whether a folder is at each of these paths after the steps so far.
    is_folder: HashMap<Confined, bool>,
    /// The folders that are added or retired. A file at or below one may be in the way.
    reshaped: HashSet<Confined>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(dir: &'a Utf8Path, servers_file: &'a ServersFile) -> Self {
        Self {
            dir,
            servers_file,
            servers: None,
            journal: Journal { format_version: FORMAT_VERSION, ..Journal::default() },
            contents: Vec::new(),
            is_folder: HashMap::new(),
            reshaped: HashSet::new(),
        }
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
            let mut is_in_new_folder = false;
            for folder in path.folders() {
                let is_on_disk = || !is_in_new_folder && self.dir.join(&folder).is_dir();
                if !self.is_folder.insert(folder.clone(), true).unwrap_or_else(is_on_disk) {
                    self.reshaped.insert(folder.clone());
                    self.journal.steps.push(JournalStep::AddFolder { path: folder.clone() });
                }
                is_in_new_folder |= self.reshaped.contains(&folder);
            }
            if old.is_none() && !is_in_new_folder && !follow && self.dir.join(&path).is_dir() {
                self.reshaped.insert(path.clone());
                self.journal.steps.push(JournalStep::RetireFolder { path: path.clone() });
            }
        } else {
            self.is_folder.insert(path.clone(), false);
        }
        let [old, new] = [old, new].map(|content| Some(content?.fingerprint.clone()));
        self.journal.steps.push(JournalStep::Swap { path, follow, old, new });
    }

    pub(super) fn swap_servers(&mut self, sides: [Option<&'a Content>; 2]) {
        self.servers = Some(sides);
        self.journal.servers = Some(sides.map(|side| Some(side?.fingerprint.clone())));
    }

    pub(super) fn drop_folder(&mut self, path: Confined) {
        self.journal.steps.push(JournalStep::DropFolder { path });
    }

    pub(super) fn respell(&mut self, path: Confined) {
        self.journal.respelt.push(path);
    }

    /// Makes the commit of this transaction that of `other` too. Neither has run yet.
    pub(super) fn lead(&mut self, other: &Self) -> Result<()> {
        let journal = other.journal.content()?.fingerprint;
        self.journal.followers.push(Follower { dir: other.dir.to_owned(), journal });
        Ok(())
    }

    /// Takes every step. Until [`Self::commit`], [`recover`] undoes them. Until `wait` has
    /// returned, only new folders and staged files are written.
    pub(super) fn run(&self, wait: &dyn Fn()) -> Result<()> {
        let journal = self.journal.content()?;
        let unfinished = self.dir.join(UNFINISHED);
        act("write", &unfinished, || journal.create(&unfinished))?;
        fs::flush([&unfinished])?;
        rename(&unfinished, &self.dir.join(JOURNAL))?;
        fs::flush([self.dir])?;

        let (mut contents, mut swaps) = (self.contents.iter(), Vec::new());
        for (number, step) in self.journal.steps.iter().enumerate() {
            let paths = step.paths(self.dir, number);
            match step {
                JournalStep::AddFolder { .. } => paths.add_folder()?,
                JournalStep::DropFolder { .. } => {}
                JournalStep::RetireFolder { .. } => {
                    wait();
                    paths.retire_folder()?;
                }
                JournalStep::Swap { path, old, new, .. } => {
                    let content = new.as_ref().and_then(|_| contents.next());
                    let mut on_the_way = path.folders().chain([path.clone()]);
                    if let Some(content) = content {
                        act("write", &paths.path, || content.create(&paths.staged))?;
                    } else if on_the_way.any(|path| self.reshaped.contains(&path)) {
                        wait();
                        paths.swap(old.as_ref(), false)?;
                        continue;
                    }
                    swaps.push((paths, old, content));
                }
            }
        }
        let files =
            swaps.iter().filter(|(_, _, content)| content.is_some_and(|new| !new.is_link()));
        fs::flush_new(&files.map(|(paths, ..)| &*paths.staged).collect_vec())?;
        wait();
        swaps.iter().try_for_each(|(paths, old, new)| paths.swap(old.as_ref(), new.is_some()))?;
        self.servers.map(|[old, new]| self.servers_file.swap(old, new)).transpose()?;
        Ok(self.journal.flush_folders(self.dir)?)
    }

    pub(super) fn commit(&self) -> Result<()> {
        Ok(commit(self.dir)?)
    }

    /// After the commit. What cannot be tidied away now is left to the next command.
    pub(super) fn tidy(&self) -> fs::Result<()> {
        self.journal.tidy(self.dir, self.servers_file)
    }
}

fn commit(dir: &Utf8Path) -> fs::Result<()> {
    rename(&dir.join(JOURNAL), &dir.join(COMMITTED))?;
    fs::flush([dir])
}

/// Whether a transaction is under way in `dir`, or was cut short.
pub(super) fn is_pending(dir: &Utf8Path) -> bool {
    [UNFINISHED, JOURNAL, COMMITTED].iter().any(|name| dir.join(name).exists())
}

/// Ends what a failed or killed transaction left in a locked folder, and says what it did.
pub(super) fn recover(dir: &Utf8Path, servers_file: &ServersFile) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if !is_pending(dir) {
        return Ok(notes);
    }
    remove(&dir.join(UNFINISHED))?;
    if let Some(journal) = Journal::read(&dir.join(COMMITTED))? {
        journal.tidy(dir, servers_file)?;
    }
    if let Some(journal) = Journal::read(&dir.join(JOURNAL))? {
        notes.push(format!("a change to {dir} was cut short, and has been undone"));
        notes.extend(journal.undo(dir, servers_file)?);
    }
    Ok(notes)
}

impl Journal {
    fn content(&self) -> Result<Content> {
        Ok(Content::file(serde_json::to_vec(self)?, FileMode::PLAIN))
    }

    fn read(path: &Utf8Path) -> Result<Option<Self>> {
        let Some(bytes) = fs::read(path).optional()? else { return Ok(None) };
        let journal: Self = serde_json::from_slice(&bytes)
            .with_context(|| format!("{path} is damaged; remove it, then run `ccgm status`"))?;
        ensure!(journal.format_version <= FORMAT_VERSION, "{path} needs a newer ccgm; upgrade it");
        Ok(Some(journal))
    }

    /// Flushes the folders whose entries the steps change.
    fn flush_folders(&self, dir: &Utf8Path) -> fs::Result<()> {
        fs::flush(self.steps.iter().map(|step| step.paths(dir, 0).path.with_file_name("")).unique())
    }

    /// Safe to repeat, since it may be cut short too.
    fn undo(&self, dir: &Utf8Path, servers_file: &ServersFile) -> Result<Vec<String>> {
        // Where a link has not yet made way for a folder, the paths below it lead somewhere else.
        let added = self.steps.iter().filter(|step| matches!(step, JournalStep::AddFolder { .. }));
        let links = added
            .map(|step| step.paths(dir, 0).path)
            .filter(|path| path.is_symlink())
            .collect_vec();
        let servers = self.servers.as_ref().map(|sides| servers_file.undo(sides)).transpose()?;
        let mut notes = Vec::from_iter(servers.flatten());
        for (number, step) in self.steps.iter().enumerate().rev() {
            let paths = step.paths(dir, number);
            match step {
                _ if links
                    .iter()
                    .any(|link| paths.path.starts_with(link) && paths.path != *link) => {}
                JournalStep::AddFolder { .. } => remove_if_empty(&paths.path),
                JournalStep::DropFolder { .. } => {}
                JournalStep::RetireFolder { .. } => notes.extend(paths.bring_back([None, None])?),
                JournalStep::Swap { old, new, .. } => {
                    notes.extend(paths.undo(old.as_ref(), new.as_ref())?)
                }
            }
        }
        self.flush_folders(dir)?;
        remove(&dir.join(JOURNAL))?;
        Ok(notes)
    }

    fn tidy(&self, dir: &Utf8Path, servers_file: &ServersFile) -> fs::Result<()> {
        for Follower { dir, journal } in &self.followers {
            if Content::read(&dir.join(JOURNAL))?.is_some_and(|found| found.fingerprint == *journal)
            {
                commit(dir)?;
            }
        }
        for (number, step) in self.steps.iter().enumerate() {
            match step {
                JournalStep::Swap { old: Some(_), .. } | JournalStep::RetireFolder { .. } => {
                    remove(&step.paths(dir, number).retired)?;
                }
                JournalStep::DropFolder { path } => remove_if_empty(&dir.join(path)),
                JournalStep::AddFolder { .. } | JournalStep::Swap { .. } => {}
            }
        }
        for (number, path) in (self.steps.len()..).zip(&self.respelt) {
            SwapPaths::new(dir.join(path), number).respell()?;
        }
        self.servers.as_ref().map(|_| servers_file.tidy()).transpose()?;
        remove(&dir.join(COMMITTED))
    }
}

impl JournalStep {
    fn paths(&self, dir: &Utf8Path, number: usize) -> SwapPaths {
        let path = match self {
            Self::Swap { path, follow: true, .. } => fs::resolve(&project_file::locate(dir, path)),
            Self::Swap { path, .. }
            | Self::AddFolder { path }
            | Self::DropFolder { path }
            | Self::RetireFolder { path } => dir.join(path),
        };
        SwapPaths::new(path, number)
    }
}

#[cfg(test)]
mod tests;
