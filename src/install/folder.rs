//! A Claude folder, locked so that two commands never interleave, and recovered before it is read.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::content::Content;
use super::document::JsonDocument;
use super::project_file;
use super::transaction::{self, ServersFile};
use crate::base::fs::{self, At, Confined, Optional};
use crate::base::shell;
use crate::model::catalog::Scope;
use crate::model::claude::folder::{self, FolderKind};
use crate::model::claude::{mcp, state_file};
pub(super) use crate::model::config::RECEIPT;

/// The whole receipt of a project, where the committed one withholds something.
pub(super) const LOCAL_RECEIPT: &str = ".ccgm-manifest.local.json";
pub(super) const GITIGNORE: &str = ".gitignore";
/// The file that keeps the answers for the next run.
pub(crate) const ANSWERS: &str = ".ccgm.env";
/// The target that stands for the scope's MCP servers in receipts, backups and reports. No file has
/// this name, because the servers are in the [`ServersFile`].
pub(super) const SERVERS: &str = mcp::KEY;
/// The folder that holds a folder for each backup.
pub(super) const BACKUPS: &str = "backups";
/// Claude Code keeps backups of its own in [`BACKUPS`], so the names of ours start with this.
pub(super) const BACKUP_PREFIX: &str = "ccgm-";

/// Where a backup keeps a target, relative to the Claude folder.
pub(super) fn backup_path(name: &Confined, target: &Confined) -> Confined {
    Confined::known(BACKUPS).below(name).below(target)
}

/// Where a scope's Claude folder is, or would be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ClaudeFolder {
    pub(crate) dir: Utf8PathBuf,
    pub(crate) scope: Scope,
    /// The folder that `~/.claude` in a hook leads to, if that is known.
    pub(super) home_folder: Option<Utf8PathBuf>,
    pub(super) servers_file: ServersFile,
}

#[derive(Debug)]
pub(crate) struct LockedFolder {
    place: ClaudeFolder,
    /// What was done about a change that had been cut short.
    pub(crate) recovered: Vec<String>,
    /// `None` when the folder does not exist.
    _lock: Option<File>,
    is_new: bool,
}

impl std::ops::Deref for LockedFolder {
    type Target = ClaudeFolder;

    fn deref(&self) -> &ClaudeFolder {
        &self.place
    }
}

impl ClaudeFolder {
    pub(crate) fn project(root: &Utf8Path) -> Self {
        let (dir, servers_file) = (root.join(".claude"), ServersFile::of_project(root));
        Self { dir, scope: Scope::Project, home_folder: None, servers_file }
    }

    /// The global folder. `config_dir` is `CLAUDE_CONFIG_DIR`, if that is set.
    pub(crate) fn global(home: &Utf8Path, config_dir: Option<&Utf8Path>) -> Self {
        let dir = config_dir.map_or_else(|| home.join(".claude"), Into::into);
        let servers_file = ServersFile::of_user(state_file::path(home, config_dir));
        Self { dir, scope: Scope::Global, home_folder: None, servers_file }
    }

    /// Makes `~/.claude` in a hook lead to `home_folder`.
    pub(crate) fn with_home_folder(self, home_folder: Option<Utf8PathBuf>) -> Self {
        Self { home_folder, ..self }
    }

    /// How to name a target to the user. It is relative to the folder, if it lies inside it.
    pub(crate) fn describe(&self, target: &Utf8Path) -> String {
        if target == SERVERS {
            format!("{SERVERS} in {}", self.servers_file.path)
        } else if let Some(name) = project_file::name(target) {
            format!("../{name}")
        } else {
            target.to_string()
        }
    }

    /// What a target that is shared with the user holds. A link there is followed.
    pub(super) fn shared_content(&self, target: &Confined) -> Result<Option<Content>> {
        match target.as_str() {
            SERVERS => self.servers_file.read(),
            _ => Ok(Content::read(&fs::resolve(&project_file::locate(&self.dir, target)))?),
        }
    }

    /// Like [`Self::shared_content`], but parsed.
    pub(super) fn shared_file(&self, target: &Confined) -> Result<Option<JsonDocument>> {
        let parse = |section| JsonDocument::parse(&self.servers_file.path, section);
        match target.as_str() {
            SERVERS => self.servers_file.read()?.map(parse).transpose(),
            _ => JsonDocument::read(&self.dir.join(target)),
        }
    }

    /// Where the backup of this name keeps a target.
    pub(super) fn saved(&self, backup: &Confined, target: &Confined) -> Utf8PathBuf {
        self.dir.join(backup_path(backup, target))
    }

    pub(crate) fn has_install(&self) -> bool {
        self.dir.join(RECEIPT).exists()
    }

    /// The folder, if it is the global one and `CLAUDE_CONFIG_DIR` has moved it.
    pub(super) fn moved_to(&self) -> Option<&Utf8Path> {
        let is_elsewhere = self.home_folder.as_ref().is_some_and(|usual| *usual != self.dir);
        (self.scope == Scope::Global && is_elsewhere).then_some(&self.dir)
    }

    /// The words of a hook's command, with each path into a Claude folder made absolute.
    pub(super) fn words(&self, command: &str) -> Vec<String> {
        let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
        words.iter().map(|word| self.absolute(word).into_string()).collect()
    }

    /// The paths in a Claude folder that a hook's command names, in order.
    pub(super) fn paths_in(&self, command: &str) -> Vec<Utf8PathBuf> {
        let is_inside = |word: &Utf8Path| {
            self.home_folder.iter().chain([&self.dir]).any(|dir| word.starts_with(dir))
        };
        let words = |line: &str| {
            let script = shell::parse(line);
            let statements = script.statements().into_iter();
            let tokens = statements.flat_map(|(statement, _)| statement.tokens());
            Vec::from_iter(tokens.map(|token| self.absolute(&token.text())))
        };
        let paths = words(command).into_iter().flat_map(|word| {
            // Any other word may be a command in its turn, as after `sh -c`.
            if is_inside(&word) { vec![word] } else { words(word.as_str()) }
        });
        paths.filter(|word| is_inside(word)).collect()
    }

    fn absolute(&self, word: &str) -> Utf8PathBuf {
        match (folder::split(word), &self.home_folder) {
            (Some((FolderKind::Home, target)), Some(dir)) => dir.join(target),
            (Some((FolderKind::Project, target)), _) if self.scope == Scope::Project => {
                self.dir.join(target)
            }
            _ => word.into(),
        }
    }

    /// Names a backup by the time in UTC, with a number for a second backup in the same second.
    pub(super) fn unused_backup_name(&self, now: Timestamp) -> Confined {
        let first = format!("{BACKUP_PREFIX}{}", now.strftime("%Y%m%d-%H%M%S"));
        let (mut name, mut number) = (first.clone(), 1);
        while self.dir.join(BACKUPS).join(&name).symlink_metadata().is_ok() {
            number += 1;
            name = format!("{first}-{number:02}");
        }
        Confined::known(&name)
    }

    pub(crate) fn needs_recovery(&self) -> bool {
        transaction::is_pending(&self.dir)
    }

    /// Opens the folder for a change, creating it if need be. `waiting` is called when another
    /// command has it.
    pub(crate) fn open(&self, waiting: impl Fn()) -> Result<LockedFolder> {
        loop {
            let is_new = !self.dir.exists();
            fs::create_dir_all(&self.dir)?;
            if let Some(lock) = lock(&self.dir, &waiting)? {
                return self.folder(Some(lock), is_new);
            }
        }
    }

    /// Like [`Self::open`], but a missing folder stays missing.
    pub(crate) fn inspect(&self, waiting: impl Fn()) -> Result<LockedFolder> {
        self.folder(lock(&self.dir, &waiting)?, false)
    }

    fn folder(&self, lock: Option<File>, is_new: bool) -> Result<LockedFolder> {
        let recovered = if lock.is_some() {
            transaction::recover(&self.dir, &self.servers_file)?
        } else {
            Vec::new()
        };
        Ok(LockedFolder { place: self.clone(), recovered, _lock: lock, is_new })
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

impl Drop for LockedFolder {
    /// A folder that was made only to be locked does not stay.
    fn drop(&mut self) {
        if self.is_new {
            let _ = std::fs::remove_dir(&self.dir);
        }
    }
}
