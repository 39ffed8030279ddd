//! JSON files that the modules share with each other and with the user.

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::{Draft, Overwrite};
use crate::claude::settings;
use crate::fs::Confined;
use crate::install::content::Content;
use crate::install::document::{self, Document};
use crate::install::entries::{Slot, reconcile};
use crate::install::manifest::{Fragment, Merged, combined};
use crate::install::proposal::Change;
use crate::install::twins::Twins;
use crate::install::{Verb, advice, backup, takeover};

impl Draft<'_> {
    /// Makes `fragments` our part of a file, in place of what was merged last time.
    pub(in crate::install) fn merge(
        &mut self,
        target: Confined,
        fragments: Vec<Fragment>,
    ) -> Result<()> {
        let (file, follow) = self.shared_file(&target)?;
        let mut last = self.manifest.merged.remove(&target).unwrap_or_default();
        // A file that is gone says nothing about single entries, so they all come back.
        let old = combined(&last.fragments).filter(|_| file.is_some());
        let new = combined(&fragments);
        let mut now = file.as_ref().map(|file| file.value.clone());
        let before = last.before.take();
        let sides = [&old, &new, &before].map(|it| it.as_ref().unwrap_or(&Value::Null));
        let twins = Twins { folder: self.folder, old: sides[0], new: sides[1], before: sides[2] };
        let mut force = self.overwrite == Overwrite::Edited;
        if let Some(settings) = now.as_mut().filter(|_| target.as_str() == settings::FILE) {
            // The old hooks never go without their successors arriving.
            let hooks = settings::registrations(settings);
            force |= hooks.iter().any(|hook| self.purpose.supersedes(hook.runs));
            self.mend(settings);
            let originals = twins.set_aside(settings);
            for place in originals.iter().map(|it| format!("{}.{}", it.section, it.key)).dedup() {
                self.warn(format!(
                    "a module's version replaces your similar entry in `{place}`, until you uninstall"
                ));
            }
            last.originals.extend(originals);
        }
        let slot = Slot { now, before: before.clone() };
        let lacking = self.lacking(&slot, &last, &fragments);
        let (Slot { mut now, before }, edited) = reconcile(slot, old.as_ref(), new.as_ref(), force);
        if let Some(now) = &mut now {
            twins.put_back(now, &mut last.originals);
        }
        for place in lacking.iter().filter(|place| !edited.contains(place)) {
            self.warn(format!(
                "adds what the modules have and `{place}` in {target} lacks; \
                 if you had taken that out, take it out once more"
            ));
        }
        self.report.kept.extend((!edited.is_empty()).then(|| target.clone()));
        for place in edited {
            self.warn(format!("kept your change to `{place}` in {target}; `--force` undoes it"));
        }

        let is_changed = now.as_ref() != file.as_ref().map(|file| &file.value);
        if is_changed {
            if old.is_none() && file.is_some() {
                last.backup = Some(self.backup.clone());
            }
            // A link that the user made is not left dangling.
            let is_linked = file.is_some() && self.path(&target).is_symlink();
            let now = now.or_else(|| is_linked.then(|| Value::Object(serde_json::Map::new())));
            let new =
                now.map(|now| self.written(&target, &now, file.as_ref(), last.backup.as_ref()));
            let verb = if new.is_some() { Verb::Merge } else { Verb::Remove };
            let old = file.map(|file| file.content);
            self.record(Change { verb, target: target.clone(), follow, old, new });
        }
        if !fragments.is_empty() {
            self.expected.push(target.clone());
            self.manifest.merged.insert(target, Merged { fragments, before, ..last });
        }
        Ok(())
    }

    /// The places that lack an entry of a module that the shell installer installed. It kept no
    /// record, so the entry may be new or the user may have removed it.
    fn lacking(&self, slot: &Slot, last: &Merged, fragments: &[Fragment]) -> Vec<String> {
        if !self.manifest.is_inherited {
            return Vec::new();
        }
        let was_merged = |it: &&Fragment| last.fragments.iter().any(|old| old.module == it.module);
        let all = combined(&fragments.iter().filter(was_merged).cloned().collect_vec());
        reconcile(slot.clone(), all.as_ref(), all.as_ref(), false).1
    }

    /// The file as the changes so far leave it, and whether a link there is written through: one
    /// into a dotfiles repository is, one into the modules is not.
    fn shared_file(&mut self, target: &Confined) -> Result<(Option<Document>, bool)> {
        let path = self.path(target);
        if self.links_into_source(&path) {
            self.remove(target.clone())?;
        }
        match self.report.changes.iter().find(|change| change.target == *target) {
            Some(change) => {
                let pending = change.new.clone().filter(|content| !content.is_link());
                Ok((pending.map(|content| Document::parse(&path, content)).transpose()?, false))
            }
            None => Ok((Document::read(&path)?, true)),
        }
    }

    fn mend(&mut self, settings: &mut Value) {
        if self.manifest.is_inherited && takeover::repair_default_mode(settings) {
            self.warn(takeover::REPAIRED.to_owned());
        }
        let is_obsolete = |command: &str| {
            self.purpose.supersedes(command)
                || self.untraced.iter().any(|script| advice::mentions(command, script))
        };
        settings::retain_handlers(settings, |_, hook| {
            !hook["command"].as_str().is_some_and(is_obsolete)
        });
    }

    /// The bytes for `value`. When it is the user's original again, so are they.
    fn written(
        &self,
        target: &Confined,
        value: &Value,
        file: Option<&Document>,
        saved: Option<&Confined>,
    ) -> Content {
        let printed = document::print(value, file);
        let original =
            saved.and_then(|name| Document::read(&self.path(&backup::path(name, target))).ok()?);
        match original.filter(|original| original.value == *value) {
            Some(original) => Content { mode: printed.mode, ..original.content },
            None => printed,
        }
    }
}
