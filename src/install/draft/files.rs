//! Files and links that belong to one module.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::{Draft, Overwrite};
use crate::fs::{self, At, Confined, Optional};
use crate::install::content::Content;
use crate::install::manifest::{Before, Owned};
use crate::install::proposal::Change;
use crate::install::{Verb, backup};

/// Where dangling links are pruned, besides the folders that hold a target.
const MANAGED: [&str; 8] =
    ["agents", "bin", "commands", "hooks", "lib", "rules", "scripts", "skills"];

impl Draft<'_> {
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
        let old = Content::read(&self.path(&target))?;
        let last = self.manifest.owned.remove(&target);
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
                let is_forced = is_lost && self.overwrite == Overwrite::Edited;
                let is_same = was_executable == owned.executable && !is_forced;
                new.mode =
                    if is_same { old.mode } else { old.mode.with_executable(owned.executable) };
            }
            let is_current = *old == new;
            match (&last, self.overwrite) {
                (None, _) if is_current => owned.before = Some(Before::Same),
                (None, Overwrite::Nothing) => {
                    self.keep(&target, "which was there already; `--force` replaces it");
                    return Ok(());
                }
                (None, _) => owned.before = Some(Before::Backup(self.backup.clone())),
                (Some(_), _) if is_current => {}
                (Some(last), Overwrite::Nothing | Overwrite::Foreign)
                    if ![&last.fingerprint, &new.fingerprint].contains(&&old.fingerprint) =>
                {
                    self.keep(&target, "which you edited; `--force` replaces it");
                    self.manifest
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
        self.manifest.owned.insert(target.clone(), owned);
        self.expected.push(target.clone());
        let verb = if new.is_link() { Verb::Link } else { Verb::Copy };
        self.record(Change { verb, target, follow: false, old, new: Some(new) });
        Ok(())
    }

    /// Takes out the files that `is_stale` picks, and brings back what each had replaced.
    pub(in crate::install) fn prune(
        &mut self,
        is_stale: impl Fn(&Confined, &Owned) -> bool,
    ) -> Result<()> {
        let stale = self.manifest.owned.extract_if(.., |target, owned| is_stale(target, owned));
        let stale = stale.collect_vec();
        self.protect_source(stale.iter().map(|(target, _)| target))?;
        for (target, owned) in stale {
            let old = Content::read(&self.path(&target))?;
            let is_edited = old.as_ref().is_some_and(|old| old.fingerprint != owned.fingerprint);
            let saved = match &owned.before {
                Some(Before::Same) => continue,
                Some(Before::Backup(name)) => Some(self.path(&backup::path(name, &target))),
                None => None,
            };
            let new = saved.as_deref().map(Content::read).transpose()?.flatten();
            if is_edited && old != new && self.overwrite != Overwrite::Edited {
                let earlier = saved.map(|path| format!("; the file that it replaced is {path}"));
                self.keep(&target, &format!("which you edited{}", earlier.unwrap_or_default()));
                continue;
            }
            if let (Some(saved), None) = (&saved, &new) {
                self.warn(format!(
                    "the file that {target} replaced cannot come back: {saved} is gone"
                ));
            }
            if new.is_none() && (self.manifest.is_inherited || owned.module.is_none()) {
                self.untraced.push(target.clone());
            }
            let verb = if new.is_some() { Verb::Restore } else { Verb::Remove };
            self.record(Change { verb, target, follow: false, old, new });
        }
        Ok(())
    }

    /// Links whose file has gone, as an earlier `--link` leaves them when a module loses a file.
    pub(in crate::install) fn prune_dangling_links(&mut self) -> Result<()> {
        let manifests = self.previous.iter().chain([&self.manifest]);
        let used = manifests.flat_map(|it| it.targets()).filter_map(|it| it.folders().next());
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
                    || self.manifest.owned.contains_key(&target)
                    || self.manifest.merged.contains_key(&target)
                    || self.report.changes.iter().any(|change| change.target == target);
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
        self.purpose.is_workspace()
            && target.folders().any(|folder| self.path(&folder).is_symlink())
    }

    pub(super) fn remove(&mut self, target: Confined) -> Result<()> {
        let old = Content::read(&self.path(&target))?;
        self.record(Change { verb: Verb::Remove, target, follow: false, old, new: None });
        Ok(())
    }
}
