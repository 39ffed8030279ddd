//! Files and links that belong to one module.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::Comparison;
use crate::base::fs::{self, At, Confined, Optional};
use crate::base::refusal::refuse;
use crate::install::content::Content;
use crate::install::history;
use crate::install::proposal::{KeptFile, TargetChange, Verb};
use crate::install::receipt::{Before, Owned};
use crate::install::request::Overwrite;
use crate::model::claude::command;

/// Where dangling links are pruned, besides the folders that hold a target.
const MANAGED: [&str; 8] =
    ["agents", "bin", "commands", "hooks", "lib", "rules", "scripts", "skills"];

impl Comparison<'_> {
    /// Puts a module's file in place, unless the user's edit of it is in the way.
    pub(in crate::install) fn place(
        &mut self,
        module: Option<String>,
        target: Confined,
        mut new: Content,
    ) -> Result<()> {
        if self.is_spared(&target) {
            self.keep(&target, "whose folder is a link");
            return Ok(());
        }
        let old = self.occupant(&target)?;
        let last = self.receipt.owned.remove(&target);
        let mut owned = Owned {
            module,
            fingerprint: new.fingerprint.clone(),
            executable: new.mode.is_executable(),
            before: last.as_ref().and_then(|last| last.before.clone()),
        };
        if let Some(old) = &old {
            if !old.is_link() && !new.is_link() {
                // The user's mode stays, but for a run bit that the module has changed since, or
                // that a forced install brings back.
                let was_executable = last.as_ref().is_some_and(|last| last.executable);
                let is_lost = owned.executable && !old.mode.is_executable();
                let is_forced = is_lost && self.policy.overwrite == Overwrite::Edited;
                let is_same = was_executable == owned.executable && !is_forced;
                new.mode =
                    if is_same { old.mode } else { old.mode.with_executable(owned.executable) };
            }
            // Only a script needs its exact line endings.
            let is_script = owned.executable || command::is_script(&target);
            if last.is_some() && !is_script && old.matches(&new.fingerprint) {
                new = Content { mode: new.mode, ..old.clone() };
            }
            let is_current = *old == new;
            match (&last, self.policy.overwrite) {
                (None, _) if is_current => owned.before = Some(Before::Same),
                (None, Overwrite::Nothing) => {
                    self.keep(&target, "which was there already; `--force` replaces it");
                    return Ok(());
                }
                (None, _) => {
                    if !old.matches(&new.fingerprint) {
                        self.report.intrusions.push(format!("replaces your {target}"));
                    }
                    owned.before = Some(Before::Backup(self.backup.clone()));
                }
                (Some(_), _) if is_current => {}
                (Some(last), Overwrite::Nothing | Overwrite::Foreign)
                    if !old.matches(&last.fingerprint) && !old.matches(&new.fingerprint) =>
                {
                    self.keep(&target, "which you edited; `--force` replaces it");
                    let has_update = !new.matches(&last.fingerprint) && !new.is_link();
                    if let Some(module) = last.module.clone().filter(|_| has_update) {
                        let (edited, offered) = (old.bytes.clone(), new.bytes);
                        let kept = KeptFile { module, target: target.clone(), edited, offered };
                        self.report.kept_with_update.push(kept);
                    }
                    self.receipt
                        .owned
                        .insert(target, Owned { module: owned.module, ..last.clone() });
                    return Ok(());
                }
                (Some(last), _) if last.before == Some(Before::Same) => {
                    owned.before = Some(Before::Backup(self.backup.clone()));
                }
                (Some(_), _) => {}
            }
        }
        self.receipt.owned.insert(target.clone(), owned);
        self.expected.push(target.clone());
        let verb = if new.is_link() { Verb::Link } else { Verb::Copy };
        self.record(TargetChange { verb, target, follow: false, old, new: Some(new) });
        Ok(())
    }

    /// Takes out the files that `is_stale(target, module)` picks, and brings back what each had
    /// replaced, unless that would be in the way of one of the `needed` targets.
    pub(in crate::install) fn prune(
        &mut self,
        is_stale: impl Fn(&Confined, &Option<String>) -> bool,
        needed: &HashSet<Confined>,
    ) -> Result<()> {
        let needed_folders: HashSet<_> =
            needed.iter().flat_map(|target| target.folders()).collect();
        let stale =
            self.receipt.owned.extract_if(.., |target, owned| is_stale(target, &owned.module));
        let stale = stale.collect_vec();
        self.protect_source(stale.iter().map(|(target, _)| target))?;
        for (target, owned) in stale {
            let path = self.path(&target);
            let is_in_the_way = needed_folders.contains(&target)
                || target.folders().any(|folder| needed.contains(&folder));
            if path.is_dir() && !path.is_symlink() {
                self.keep(&target, "which is now a folder of yours");
                continue;
            }
            let old = Content::read(&path)?;
            let is_edited = old.as_ref().is_some_and(|old| !old.matches(&owned.fingerprint));
            let (saved, mut new) = match &owned.before {
                Some(Before::Same) if !is_in_the_way => continue,
                Some(Before::Backup(name)) => (
                    Some(self.folder.saved(name, &target)),
                    history::before(self.folder, name, &target)?,
                ),
                _ => (None, None),
            };
            if is_edited && old != new && self.policy.overwrite != Overwrite::Edited {
                if is_in_the_way {
                    refuse!(
                        "{path} is in the way of a new file, and you have edited it; move it away, \
                         or install with `--force`, which backs it up"
                    );
                }
                let earlier = saved.map(|path| format!("; the file that it replaced is {path}"));
                self.keep(&target, &format!("which you edited{}", earlier.unwrap_or_default()));
                continue;
            }
            if let Some(saved) = saved.filter(|_| new.is_none() || is_in_the_way) {
                let why =
                    if new.take().is_some() { "is in the way of a new file" } else { "is gone" };
                self.warn(format!(
                    "the file that {target} replaced cannot come back: {saved} {why}"
                ));
                self.report
                    .intrusions
                    .push(format!("removes {target} without bringing yours back"));
            }
            if new.is_none()
                && (self.receipt.migration.has_unrecorded_hooks || owned.module.is_none())
            {
                self.removed_scripts.insert(path);
            }
            let verb = if new.is_some() { Verb::Restore } else { Verb::Remove };
            self.record(TargetChange { verb, target, follow: false, old, new });
        }
        Ok(())
    }

    /// Links whose file has gone, as an earlier `--link` leaves them when a module loses a file.
    pub(in crate::install) fn prune_dangling_links(&mut self) -> Result<()> {
        let receipts = self.previous.iter().chain([&self.receipt]);
        let used = receipts
            .flat_map(|receipt| receipt.targets())
            .filter_map(|target| target.folders().next());
        let folders: BTreeSet<_> = used.chain(MANAGED.map(Confined::known)).collect();
        for folder in folders {
            // What the user keeps in there must not stop an install.
            let found = fs::walk(&self.path(&folder)).unwrap_or_else(|error| {
                self.warn(format!("did not look for dangling links: {error}"));
                Vec::new()
            });
            for below in found {
                let Ok(target) = folder.join(below).as_str().parse() else { continue };
                let is_handled = self.is_spared(&target)
                    || self.receipt.owned.contains_key(&target)
                    || self.receipt.merged.contains_key(&target)
                    || self.changes.contains_key(&target)
                    || self.is_removed(&target);
                let path = self.path(&target);
                if !is_handled
                    && matches!(path.metadata().at("inspect", &path).optional(), Ok(None))
                {
                    self.remove(target)?;
                }
            }
        }
        Ok(())
    }

    fn is_spared(&self, target: &Confined) -> bool {
        self.policy.skip_linked_folders
            && target.folders().any(|folder| self.path(&folder).is_symlink())
    }

    pub(super) fn remove(&mut self, target: Confined) -> Result<()> {
        let old = Content::read(&self.path(&target))?;
        self.record(TargetChange { verb: Verb::Remove, target, follow: false, old, new: None });
        Ok(())
    }
}
