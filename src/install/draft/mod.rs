//! Compares what a folder should hold with what it holds and with what the manifest says ccgm put
//! there, and lists the changes. Nothing is written here.

mod files;
mod merges;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::content::{Content, Mode};
use super::manifest::{self, Fragment, Installed};
use super::payload::Payload;
use super::proposal::Change;
use super::{Folder, Manifest, Proposal, Purpose, Report, Verb, answers, backup};
use crate::catalog::Scope;
use crate::fs::{self, Confined};
use crate::refusal::refuse;

/// Which of the user's files give way to a module's. Whatever is replaced is backed up first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overwrite {
    Nothing,
    /// A file that was there before ccgm. It comes back when its module is uninstalled.
    Foreign,
    /// Also what the user has changed since ccgm installed it.
    Edited,
}

#[derive(Debug)]
pub(super) struct Draft<'f> {
    folder: &'f Folder,
    overwrite: Overwrite,
    now: Timestamp,
    /// The name that this run's backup gets, if it needs one.
    backup: Confined,
    previous: Option<Manifest>,
    pub(super) manifest: Manifest,
    pub(super) report: Report,
    pub(super) purpose: Purpose,
    /// Removed files of the shell installer's. It kept no record of the hooks that run them.
    untraced: Vec<Confined>,
    /// The targets that must exist afterwards.
    expected: Vec<Confined>,
}

impl<'f> Draft<'f> {
    pub(super) fn new(
        folder: &'f Folder,
        previous: Option<Manifest>,
        overwrite: Overwrite,
        now: Timestamp,
    ) -> Self {
        let first = || Manifest {
            found_answers: folder.dir.join(answers::FILE).exists(),
            ..Manifest::default()
        };
        Self {
            folder,
            overwrite,
            now,
            backup: backup::unused_name(&folder.dir, now),
            manifest: previous.clone().unwrap_or_else(first),
            previous,
            report: Report::default(),
            purpose: Purpose::Install,
            untraced: Vec::new(),
            expected: Vec::new(),
        }
    }

    /// Makes `installed` the folder's modules. Those without a payload stay as they are.
    pub(super) fn install(
        &mut self,
        payloads: Vec<Payload>,
        installed: IndexMap<String, Installed>,
    ) -> Result<()> {
        let carried: HashSet<String> = (installed.keys())
            .filter(|name| payloads.iter().all(|payload| payload.module != **name))
            .cloned()
            .collect();
        // What has no known module may belong to any that stays.
        let stays = |module: &Option<String>| {
            module.as_ref().map_or(!carried.is_empty(), |name| carried.contains(name))
        };
        self.manifest.installed = installed;

        let mut fragments = BTreeMap::<Confined, Vec<Fragment>>::new();
        for (target, merged) in &self.manifest.merged {
            let kept = merged.fragments.iter().filter(|fragment| stays(&fragment.module));
            fragments.insert(target.clone(), kept.cloned().collect());
        }
        let mut owners: HashMap<Confined, String> = (self.manifest.owned.iter())
            .filter(|(_, owned)| stays(&owned.module))
            .filter_map(|(target, owned)| Some((target.clone(), owned.module.clone()?)))
            .collect();
        let mut files = Vec::new();
        for Payload { module, files: own, fragments: merged, .. } in payloads {
            for (target, content) in own {
                if let Some(other) = owners.insert(target.clone(), module.clone()) {
                    refuse!("`{module}` and `{other}` both install {target}; leave one out");
                }
                files.push((module.clone(), target, content));
            }
            for (target, value) in merged {
                fragments
                    .entry(target)
                    .or_default()
                    .push(Fragment { module: Some(module.clone()), value });
            }
        }
        let is_merged = |target| fragments.get(target).is_some_and(|all| !all.is_empty());
        if let Some((target, owner)) = owners.iter().find(|(target, _)| is_merged(target)) {
            refuse!("`{owner}` installs {target}, which another module merges into; leave one out");
        }
        self.protect_source(files.iter().map(|(_, target, _)| target))?;

        self.prune(|target, owned| !owners.contains_key(target) && !stays(&owned.module))?;
        for (module, target, content) in files {
            self.place(Some(module), target, content)?;
        }
        for (target, mut fragments) in fragments {
            let installed = &self.manifest.installed;
            fragments
                .sort_by_key(|it| it.module.as_ref().and_then(|name| installed.get_index_of(name)));
            self.merge(target, fragments)?;
        }
        Ok(())
    }

    /// Keeps `.ccgm.env` private, and writes it when there is something to keep.
    pub(super) fn save_answers(&mut self, text: String) -> Result<()> {
        if text.is_empty() || self.manifest.installed.is_empty() {
            return Ok(());
        }
        let target = Confined::known(answers::FILE);
        let old = Content::read(&fs::resolve(&self.path(&target)))?;
        if old.is_none() && self.folder.scope == Scope::Project {
            self.warn(format!("{} holds your answers; keep it out of git", self.path(&target)));
        }
        let new = Some(Content::file(text, Mode::PRIVATE));
        self.record(Change { verb: Verb::Write, target, follow: true, old, new });
        Ok(())
    }

    /// Adds the manifest, unless nothing changes, and names the backup, if anything needs one.
    pub(super) fn finish(mut self) -> Result<Proposal<'f>> {
        let is_empty = self.manifest.installed.is_empty();
        if is_empty && !self.manifest.found_answers && !answers::has_foreign_lines(self.folder) {
            self.remove(Confined::known(answers::FILE))?;
        }
        let empty_folders = self.settle_folders();
        if self.report.changes.iter().any(Change::replaces) {
            self.manifest.backup_names.push(self.backup.clone());
        }
        self.manifest.is_inherited = false;
        let new = if is_empty {
            None
        } else if self.report.changes.is_empty() && self.previous.as_ref() == Some(&self.manifest) {
            return Ok(self.proposal(Vec::new(), false));
        } else {
            self.manifest.installed_at = self.now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
            Some(self.manifest.content(self.folder)?)
        };
        // The manifest alone is bookkeeping, and not worth a backup.
        let needs_backup = self.report.changes.iter().any(Change::replaces);
        let target = Confined::known(manifest::FILE);
        let old = Content::read(&fs::resolve(&self.path(&target)))?;
        let verb = if is_empty { Verb::Remove } else { Verb::Write };
        self.record(Change { verb, target, follow: true, old, new });
        Ok(self.proposal(empty_folders, needs_backup))
    }

    /// The changes so far, and no manifest: for a restore, which brings its own.
    pub(super) fn finish_as_is(mut self) -> Proposal<'f> {
        let needs_backup = self.report.changes.iter().any(Change::replaces);
        let empty_folders = self.settle_folders();
        self.proposal(empty_folders, needs_backup)
    }

    fn proposal(self, empty_folders: Vec<Confined>, needs_backup: bool) -> Proposal<'f> {
        let Self { folder, backup, previous, manifest, mut report, expected, .. } = self;
        let backup = needs_backup.then_some(backup);
        report.backup = backup.as_ref().map(|name| folder.dir.join(backup::FOLDER).join(name));
        let before = previous.into_iter().flat_map(|it| it.installed.into_keys());
        report.removed = before.filter(|name| !manifest.installed.contains_key(name)).collect();
        report.modules = manifest.installed.into_keys().collect();
        Proposal { folder, report, backup, empty_folders, expected }
    }

    /// Notes the folders that the changes make, and gives up those of ours that no target needs.
    fn settle_folders(&mut self) -> Vec<Confined> {
        let needed: HashSet<Confined> =
            self.manifest.targets().flat_map(Confined::folders).collect();
        let new = needed.iter().filter(|folder| !self.folder.dir.join(folder).is_dir());
        self.manifest.folders.extend(new.cloned());
        let mut unneeded =
            Vec::from_iter(self.manifest.folders.extract_if(.., |it| !needed.contains(it)));
        unneeded.reverse();
        unneeded
    }

    /// Lists a change that changes something. A later one to the same target takes over from it.
    pub(super) fn record(&mut self, mut change: Change) {
        let changes = &mut self.report.changes;
        if let Some(at) =
            changes.iter().position(|earlier| earlier.target.as_str() == change.target.as_str())
        {
            let earlier = changes.remove(at);
            (change.old, change.follow) = (earlier.old, earlier.follow);
        }
        if change.old != change.new {
            changes.push(change);
        }
    }

    fn protect_source<'t>(&self, targets: impl Iterator<Item = &'t Confined>) -> Result<()> {
        let mut folders = targets.flat_map(Confined::folders).unique().map(|it| self.path(&it));
        match folders.find(|path| self.links_into_source(path)) {
            Some(path) => refuse!("{path} is a link into the modules; remove the link"),
            None => Ok(()),
        }
    }

    /// Whether a path is a link into the modules of a collection that is, or was, installed from.
    fn links_into_source(&self, path: &Utf8Path) -> bool {
        if !path.is_symlink() {
            return false;
        }
        let real = fs::resolve(path);
        let modules =
            self.previous.iter().chain([&self.manifest]).flat_map(|it| it.installed.values());
        modules.map(|module| &module.source).unique().any(|source| {
            source
                .located(self.folder)
                .folder()
                .is_some_and(|root| real.starts_with(root.join("modules")))
        })
    }

    /// Leaves a file as the user has it.
    fn keep(&mut self, target: &Confined, why: &str) {
        self.warn(format!("kept {target}, {why}"));
        self.report.kept.push(target.clone());
    }

    fn warn(&mut self, warning: String) {
        self.report.warnings.push(warning);
    }

    fn path(&self, target: &Utf8Path) -> Utf8PathBuf {
        self.folder.dir.join(target)
    }
}
