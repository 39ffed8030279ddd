//! Compares what a folder should hold with what it holds and with what the receipt says ccgm put
//! there, and lists the changes. Nothing is written here.

mod files;
mod merges;
mod own_files;
mod renames;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::address::SourceAddress;
use super::answers;
use super::content::Content;
use super::folder::{ANSWERS, BACKUPS, LockedFolder};
use super::payload::Payload;
use super::project_file;
use super::proposal::{InstallReport, Proposal, Respelt, TargetChange};
use super::receipt::{Migration, Receipt, RecordedFragment};
use super::request::{InstallPolicy, Terms};
use crate::base::fs::{self, Confined};
use crate::base::refusal::refuse;
use crate::model::catalog::clash::{self, Claim};

#[derive(Debug)]
pub(super) struct Comparison<'f> {
    folder: &'f LockedFolder,
    policy: InstallPolicy,
    now: Timestamp,
    /// The name that this run's backup gets, if it needs one.
    backup: Confined,
    previous: Option<Receipt>,
    pub(super) receipt: Receipt,
    pub(super) report: InstallReport,
    /// The changes so far, by target, in the order that they will be made.
    changes: IndexMap<Confined, TargetChange>,
    /// The paths of removed files that hooks may run without being on record.
    removed_scripts: HashSet<Utf8PathBuf>,
    /// The targets that must exist afterwards.
    expected: Vec<Confined>,
    respelt: Respelt,
}

impl<'f> Comparison<'f> {
    /// `receipt` starts as `previous`, with the modules that the folder should hold.
    pub(super) fn new(
        folder: &'f LockedFolder,
        previous: Option<Receipt>,
        receipt: Receipt,
        terms: &Terms,
    ) -> Self {
        Self {
            folder,
            policy: terms.policy,
            now: terms.now,
            backup: folder.unused_backup_name(terms.now),
            receipt,
            previous,
            report: InstallReport::default(),
            changes: IndexMap::new(),
            removed_scripts: HashSet::new(),
            expected: Vec::new(),
            respelt: Respelt::default(),
        }
    }

    /// Brings the folder in line with the receipt's modules. Those without a payload stay as they are.
    pub(super) fn install(&mut self, payloads: Vec<Payload>) -> Result<()> {
        let installed = &self.receipt.installed;
        let arriving: HashSet<String> =
            payloads.iter().map(|payload| payload.module.clone()).collect();
        let untouched: HashSet<String> =
            installed.keys().filter(|name| !arriving.contains(*name)).cloned().collect();
        // What has no known module may belong to any that stays.
        let stays = |module: &Option<String>| {
            module.as_ref().map_or(!untouched.is_empty(), |name| untouched.contains(name))
        };

        let mut fragments = BTreeMap::<Confined, Vec<RecordedFragment>>::new();
        for (target, merged) in &self.receipt.merged {
            let kept = merged.fragments.iter().filter(|fragment| stays(&fragment.module));
            fragments.insert(target.clone(), kept.cloned().collect());
        }
        let mut files = Vec::new();
        for Payload { module, files: own, fragments: merged, .. } in payloads {
            files
                .extend(own.into_iter().map(|(target, content)| (module.clone(), target, content)));
            for (target, fragment) in merged {
                fragments.entry(target).or_default().push(fragment);
            }
        }
        let kept = self.receipt.owned.iter().filter(|(_, owned)| stays(&owned.module));
        let kept = kept.filter_map(|(target, owned)| Some((owned.module.as_ref()?, target)));
        let whole =
            kept.chain(files.iter().map(|(module, target, _)| (module, target))).collect_vec();
        let merged = fragments.iter().flat_map(|(target, all)| {
            all.iter().filter_map(move |fragment| Some((fragment.module.as_ref()?, target)))
        });
        let claims =
            (whole.iter().map(|&(owner, target)| Claim { owner, target, is_merged: false }))
                .chain(merged.map(|(owner, target)| Claim { owner, target, is_merged: true }))
                .collect_vec();
        let is_new =
            |one: &&String, other: &&String| arriving.contains(*one) || arriving.contains(*other);
        if let Some(clash) = clash::find(&claims, is_new).first() {
            refuse!("{clash}; leave one of them out");
        }

        let needed: HashSet<Confined> =
            whole.into_iter().map(|(_, target)| target.clone()).collect();
        let merged_into = fragments.iter().filter(|(_, all)| !all.is_empty());
        self.follow_renames(
            &merged_into.map(|(target, _)| target).chain(&needed).cloned().collect(),
        );
        fragments.retain(|target, all| !all.is_empty() || self.receipt.merged.contains_key(target));
        self.prune(|target, module| !needed.contains(target) && !stays(module), &needed)?;
        self.protect_source(files.iter().map(|(_, target, _)| target))?;
        for (module, target, content) in files {
            self.place(Some(module), target, content)?;
        }
        for (target, mut fragments) in fragments {
            let installed = &self.receipt.installed;
            fragments.sort_by_key(|fragment| {
                fragment.module.as_ref().and_then(|name| installed.get_index_of(name))
            });
            let is_asked = |fragment: &RecordedFragment| {
                fragment.module.as_ref().is_some_and(|name| arriving.contains(name))
            };
            self.merge(target, fragments, is_asked)?;
        }
        Ok(())
    }

    /// Adds the receipt, unless nothing changes, and names the backup, if anything needs one.
    pub(super) fn finish(mut self) -> Result<Proposal<'f>> {
        let is_empty = self.receipt.installed.is_empty();
        if is_empty && !self.receipt.found_answers && !answers::has_foreign_lines(self.folder) {
            self.remove(Confined::known(ANSWERS))?;
        }
        let empty_folders = self.settle_folders();
        // The receipt alone is bookkeeping, and not worth a backup.
        let needs_backup = self.changes.values().any(TargetChange::needs_backup);
        // A backup of only `ccgm.toml` and the lock is not recorded, so the clones' receipts stay equal.
        let mut in_folder =
            self.changes.values().filter(|change| project_file::name(&change.target).is_none());
        if in_folder.any(TargetChange::needs_backup) {
            self.receipt.backup_names.push(self.backup.clone());
        }
        self.receipt.migration = Migration::default();
        self.receipt.forget_unused_source();
        self.note_displaced_modules();
        if !self.changes.is_empty() || self.previous.as_ref() != Some(&self.receipt) {
            // Every clone of a declared project gets the same files, so its receipt has no time.
            self.receipt.installed_at = match self.receipt.header.source {
                SourceAddress::Declared => String::new(),
                _ => self.now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            };
            self.save_receipt()?;
        }
        self.keep_out_of_git()?;
        Ok(self.proposal(empty_folders, needs_backup))
    }

    /// The changes so far, and no receipt: for a restore, which brings its own.
    pub(super) fn finish_as_is(mut self) -> Result<Proposal<'f>> {
        // A link comes back even if it now leads nowhere. A hook that needs it gets a warning.
        self.expected.clear();
        let needs_backup = self.changes.values().any(TargetChange::needs_backup);
        let empty_folders = self.settle_folders();
        self.keep_out_of_git()?;
        Ok(self.proposal(empty_folders, needs_backup))
    }

    /// Notes each module that gives way to a different one of the same name from another source.
    fn note_displaced_modules(&mut self) {
        let Some(previous) = &self.previous else { return };
        let (before, after) = (previous.contributions(), self.receipt.contributions());
        for (name, was) in &previous.installed {
            let now = self.receipt.installed.get(name);
            if now.is_some_and(|now| now.source != was.source)
                && before.get(name.as_str()) != after.get(name.as_str())
            {
                self.report
                    .intrusions
                    .push(format!("replaces the module `{name}` from {}", was.source));
            }
        }
    }

    /// The changes so far, and nothing besides.
    pub(super) fn proposal(self, empty_folders: Vec<Confined>, needs_backup: bool) -> Proposal<'f> {
        let Self { folder, backup, previous, receipt, mut report, changes, expected, .. } = self;
        report.changes = changes.into_values().collect();
        let backup = needs_backup.then_some(backup);
        report.backup = backup.as_ref().map(|name| folder.dir.join(BACKUPS).join(name));
        let (previous, respelt) = (previous.unwrap_or_default(), self.respelt);
        let gone = previous.installed.keys().filter(|name| !receipt.installed.contains_key(*name));
        report.removed = gone.cloned().collect();
        report.modules = receipt.installed.keys().cloned().collect();
        Proposal { folder, report, previous, receipt, backup, empty_folders, expected, respelt }
    }

    /// Notes the folders that the changes make, and gives up those of ours that no target needs.
    fn settle_folders(&mut self) -> Vec<Confined> {
        let needed: HashSet<Confined> =
            self.receipt.targets().flat_map(Confined::folders).collect();
        let new = needed
            .iter()
            .filter(|folder| !self.folder.dir.join(folder).is_dir() || self.is_removed(folder))
            .collect_vec();
        self.receipt.folders.extend(new.into_iter().cloned());
        let mut unneeded =
            Vec::from_iter(self.receipt.folders.extract_if(.., |folder| !needed.contains(folder)));
        unneeded.reverse();
        unneeded
    }

    /// Lists a change that changes something. A later one to the same target takes over from it.
    pub(super) fn record(&mut self, mut change: TargetChange) {
        if let Some(earlier) = self.changes.shift_remove(&change.target) {
            (change.old, change.follow) = (earlier.old, earlier.follow);
        }
        if change.old != change.new {
            self.changes.insert(change.target.clone(), change);
        }
    }

    /// Whether the changes so far remove what is at `target`, or at a path on the way to it.
    fn is_removed(&self, target: &Confined) -> bool {
        let mut paths = target.folders().chain([target.clone()]);
        paths.any(|path| self.changes.get(&path).is_some_and(|change| change.new.is_none()))
    }

    /// What a new file at `target` would replace. A folder there counts as nothing once the changes
    /// so far have emptied it.
    pub(super) fn occupant(&self, target: &Confined) -> Result<Option<Content>> {
        let path = self.path(target);
        if self.is_removed(target) {
            return Ok(None);
        }
        Content::read(&path).or_else(|error| {
            ensure!(path.is_dir(), error);
            let files = fs::walk(&path)?;
            let stays = |file: &&Utf8PathBuf| {
                !target.join(file).as_str().parse().is_ok_and(|below| self.is_removed(&below))
            };
            if let Some(file) = files.iter().find(stays) {
                bail!("{path} has to become a file, but it still holds {file}; move that away");
            }
            let is_ours = !files.is_empty() || self.receipt.folders.contains(target);
            ensure!(is_ours, "{path} has to become a file, but it is a folder; remove it");
            Ok(None)
        })
    }

    fn protect_source<'t>(&self, targets: impl Iterator<Item = &'t Confined>) -> Result<()> {
        let folders =
            targets.flat_map(Confined::folders).unique().filter(|folder| !self.is_removed(folder));
        match folders.map(|folder| self.path(&folder)).find(|path| self.links_into_source(path)) {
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
        self.previous.iter().chain([&self.receipt]).flat_map(Receipt::sources).any(|source| {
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
