//! `backups/ccgm-YYYYMMDD-HHMMSS`: what one command replaced or removed, at the paths that it had.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::address::SourceAddress;
use super::comparison::Comparison;
use super::content::Content;
use super::document::JsonDocument;
use super::folder::{
    ANSWERS, BACKUP_PREFIX, BACKUPS, GITIGNORE, LOCAL_RECEIPT, LockedFolder, RECEIPT, SERVERS,
};
use super::project_file;
use super::proposal::{Proposal, TargetChange, Verb};
use super::receipt::{Owned, Receipt};
use super::request::Terms;
use super::stored;
use crate::base::fs::{self, Confined};
use crate::model::catalog::Scope;
use crate::model::claude::settings;

#[derive(Debug)]
pub(crate) struct Backup {
    pub(crate) name: Confined,
    pub(crate) files: BTreeSet<Confined>,
}

/// The folder's backups, oldest first.
pub(crate) fn list(folder: &LockedFolder) -> Result<Vec<Backup>> {
    let dir = folder.dir.join(BACKUPS);
    let names = fs::list(&dir)?.into_iter().filter(|name| name.starts_with(BACKUP_PREFIX));
    let names = names.filter_map(|name| name.parse::<Confined>().ok());
    names
        .map(|name| {
            let files = fs::walk(&dir.join(&name))?.into_iter().filter(|file| file != GITIGNORE);
            Ok(Backup {
                name,
                files: files.filter_map(|file| file.as_str().parse().ok()).collect(),
            })
        })
        .collect()
}

impl Backup {
    /// Puts every file back. With a receipt among them, the rest of the install goes back too.
    pub(crate) fn restore<'f>(
        &self,
        folder: &'f LockedFolder,
        terms: &Terms,
    ) -> Result<Proposal<'f>> {
        // A damaged receipt is one reason to restore, so it must not stand in the way.
        let current = stored::load(folder, None, &terms.inputs).ok().flatten();
        let receipt = current.clone().unwrap_or_else(|| Receipt::first(folder));
        let mut comparison = Comparison::new(folder, current, receipt, terms);
        let shared = comparison.receipt.merged.keys().cloned().collect_vec();
        // Each file, and the backup that it comes from.
        let mut files = self.files.iter().map(|file| (file.clone(), &self.name)).collect_vec();
        let backups = list(folder)?;
        if let Some(then) = self.receipt(folder) {
            let is_declared = |receipt: &Receipt| receipt.header.source == SourceAddress::Declared;
            if is_declared(&comparison.receipt) && !is_declared(&then) {
                let warning = "this backup is from before ccgm.toml was installed; \
                    `ccgm install` installs whatever its `[project]` still lists";
                comparison.report.warnings.push(warning.to_owned());
            }
            let later_folders = comparison.receipt.folders.clone();
            self.roll_back(&mut comparison, folder, &then, &backups)?;
            // A project's saved receipt may be of a format that withholds nothing.
            if comparison.receipt != then || folder.scope == Scope::Project {
                comparison.save_receipt()?;
                files.retain(|(file, _)| ![RECEIPT, LOCAL_RECEIPT].contains(&file.as_str()));
            }
            comparison.receipt.folders.extend(later_folders);
            // The first later command to change one of these saved it as it was at our time.
            for target in [project_file::CONFIG, project_file::LOCK].map(Confined::known) {
                let mut since = backups.iter().filter(|backup| backup.name >= self.name);
                let holder = since.find(|backup| backup.files.contains(&target));
                files.extend(holder.map(|backup| (target, &backup.name)));
            }
        }
        for (target, backup) in files {
            let new = Content::read(&folder.saved(backup, &target))?;
            let is_shared = shared.contains(&target)
                || project_file::name(&target).is_some()
                || [settings::FILE, ANSWERS, RECEIPT, SERVERS].contains(&target.as_str());
            let follow = is_shared && !new.as_ref().is_some_and(Content::is_link);
            let old = if follow {
                folder.shared_content(&target)?
            } else {
                comparison.occupant(&target)?
            };
            comparison.record(TargetChange { verb: Verb::Restore, target, follow, old, new });
        }
        comparison.finish_as_is()
    }

    /// Undoes what later commands did to the targets that this backup does not hold. The receipt
    /// becomes `then`, except that it records what those targets hold now.
    fn roll_back(
        &self,
        comparison: &mut Comparison<'_>,
        folder: &LockedFolder,
        then: &Receipt,
        backups: &[Self],
    ) -> Result<()> {
        let is_absent = |target: &Confined| !self.files.contains(target);
        let needed = then.owned.keys().chain(&self.files).cloned().collect();
        comparison.follow_renames(&then.targets().cloned().collect());
        comparison
            .prune(|target, _| is_absent(target) && !then.owned.contains_key(target), &needed)?;
        let shared = comparison.receipt.merged.keys().chain(then.merged.keys()).unique();
        for target in shared.filter(|target| is_absent(target)).cloned().collect_vec() {
            let [now, then] = [&comparison.receipt, then]
                .map(|receipt| receipt.merged.get(&target).map(|merged| &merged.fragments));
            if now != then {
                comparison.merge(target, then.cloned().unwrap_or_default(), |_| true)?;
            }
        }
        for (target, owned) in then.owned.iter().filter(|(target, _)| is_absent(target)) {
            let is_same = |now: &Owned| now.fingerprint == owned.fingerprint;
            if comparison.receipt.owned.get(target).is_some_and(is_same) {
                continue;
            }
            let paths = backups.iter().map(|backup| folder.saved(&backup.name, target));
            let mut copies = paths.filter_map(|path| Content::read(&path).ok()?);
            if let Some(copy) = copies.find(|copy| copy.fingerprint == owned.fingerprint) {
                comparison.place(owned.module.clone(), target.clone(), copy)?;
            }
        }
        let now = std::mem::replace(&mut comparison.receipt, then.clone());
        comparison
            .receipt
            .owned
            .extend(now.owned.into_iter().filter(|(target, _)| is_absent(target)));
        comparison
            .receipt
            .merged
            .extend(now.merged.into_iter().filter(|(target, _)| is_absent(target)));
        Ok(())
    }

    /// What ccgm owned when the backup was made, if the backup says.
    fn receipt(&self, folder: &LockedFolder) -> Option<Receipt> {
        let dir = folder.dir.join(BACKUPS).join(&self.name);
        stored::parse(JsonDocument::read(&dir.join(RECEIPT)).ok()??.value, folder, &dir).ok()
    }
}
