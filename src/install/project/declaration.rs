//! A project's `ccgm.toml` and `ccgm.lock`, as one command sees them.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::conflict;
use super::lock::Lockfile;
use crate::base::diagnostic::suggest;
use crate::base::fs::{self, Confined, Optional};
use crate::base::git::conflict::Sides;
use crate::base::refusal::refuse;
use crate::base::tree::{FileTree, Subtree};
use crate::install::content::{Content, FileMode};
use crate::install::project_file;
use crate::install::proposal::{TargetChange, Verb};
use crate::model::config::{self, Config, LOCK, ProjectTable};

#[derive(Debug, Default)]
pub(crate) struct Declaration {
    pub(super) root: Utf8PathBuf,
    pub(super) config: Config,
    /// The lock that is on disk, merged if it has a conflict.
    pub(super) lock: Option<Lockfile>,
    /// `Some` if the lock has a merge conflict, with the sources that both sides may have moved.
    pub(super) conflict: Option<Vec<String>>,
    /// Whether `config` has been edited since it was read.
    pub(super) is_edited: bool,
    /// The version of the project that is read, if that is not the one on the disk.
    pub(super) version: Option<Subtree>,
    /// The two files as they were read. A transaction replaces a file only if it is still the same.
    config_file: Option<Content>,
    lock_file: Option<Content>,
}

impl Declaration {
    /// Whether the `ccgm.toml` in `root` has a `[project]` section, even if it has a mistake too.
    pub(crate) fn is_in(root: &Utf8Path) -> bool {
        match Config::load(root) {
            Ok(config) => config.project.is_some(),
            Err(_) => {
                fs::read_text(&root.join(config::FILE)).is_ok_and(|text| text.contains("[project]"))
            }
        }
    }

    /// Reads both files. Neither has to exist.
    pub(crate) fn read(root: &Utf8Path) -> Result<Self> {
        let content = |name| Content::read(&fs::resolve(&root.join(name)));
        let (config_file, lock_file) = (content(config::FILE)?, content(LOCK)?);
        let config = Config::load(root)?;
        let text = fs::read_text(&root.join(LOCK)).optional()?;
        let (lock, conflict) = match Sides::of(root, LOCK, text.as_deref().unwrap_or_default())? {
            Some(sides) => {
                let (merged, contested) = conflict::merge(sides, &config.sources)?;
                (Some(merged), Some(contested))
            }
            None => (text.as_deref().map(Lockfile::parse).transpose()?, None),
        };
        let root = root.to_owned();
        Ok(Self { root, config, lock, conflict, config_file, lock_file, ..Self::default() })
    }

    /// Reads both files from another `version` of the project at `root`.
    pub(super) fn of_version(root: &Utf8Path, version: &Subtree) -> Result<Self> {
        let text = version.exists(LOCK.into()).then(|| version.source(LOCK.into())).transpose()?;
        Ok(Self {
            root: root.to_owned(),
            config: Config::read(version)?,
            lock: text.map(|source| Lockfile::parse(&source.text)).transpose()?,
            version: Some(version.clone()),
            ..Self::default()
        })
    }

    pub(super) fn project(&self) -> ProjectTable {
        self.config.project.clone().unwrap_or_default()
    }

    /// Refuses a name that `[sources]` lacks, with the help `otherwise` if it has no similar one.
    pub(crate) fn ensure_declared(&self, source: &str, otherwise: &str) -> Result<()> {
        if !self.config.sources.contains_key(source) {
            let help = suggest(source, self.config.sources.keys().map(String::as_str), otherwise);
            refuse!("{} has no source `{source}`; {help}", config::FILE);
        }
        Ok(())
    }

    pub(crate) fn has_lock(&self) -> bool {
        self.lock.is_some()
    }

    /// Why the lock does not belong to `ccgm.toml`, if it does not. No source is read.
    pub(crate) fn mismatch(&self) -> Option<String> {
        match &self.lock {
            Some(_) if self.conflict.is_some() => Some("it has a merge conflict".to_owned()),
            Some(lock) => lock.mismatch(&self.config.sources, &self.project()),
            None => Some("it does not exist".to_owned()),
        }
    }

    /// The changes that store the edits and the `new_lock`.
    pub(super) fn changes(&self, new_lock: Option<String>) -> Vec<TargetChange> {
        let write = |target, old: &Option<Content>, new| {
            let (target, old) = (Confined::known(target), old.clone());
            TargetChange { verb: Verb::Write, target, follow: true, old, new: Some(new) }
        };
        let mut changes = Vec::new();
        if let Some(edited) = self.config.source.as_ref().filter(|_| self.is_edited) {
            let old = self.config_file.as_ref();
            let has_mark = old.is_some_and(|old| old.bytes.starts_with("\u{feff}".as_bytes()));
            let mark = if has_mark { "\u{feff}" } else { "" };
            let new = Content::in_place_of(old, &format!("{mark}{}", edited.text));
            changes.push(write(project_file::CONFIG, &self.config_file, new));
        }
        if let Some(text) = new_lock {
            let mode = self.lock_file.as_ref().map_or(FileMode::PLAIN, |old| old.mode);
            changes.push(write(project_file::LOCK, &self.lock_file, Content::file(text, mode)));
        }
        changes
    }
}
