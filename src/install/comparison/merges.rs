//! JSON files that the modules share with each other and with the user.

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::Comparison;
use crate::base::fs::Confined;
use crate::install::content::Content;
use crate::install::document::{self, JsonDocument};
use crate::install::entries::{Ours, Slot, levels, reconcile};
use crate::install::equivalent::EquivalentEntries;
use crate::install::folder::SERVERS;
use crate::install::proposal::{TargetChange, Verb};
use crate::install::receipt::{Merged, RecordedFragment, combined};
use crate::install::request::Overwrite;
use crate::install::transaction::ServersFile;
use crate::install::withheld;
use crate::model::claude::settings;

impl Comparison<'_> {
    /// Makes `fragments` our part of a file, in place of what was merged last time. `is_asked`
    /// picks those that the command is about. The user's changes to the others always stay.
    pub(in crate::install) fn merge(
        &mut self,
        target: Confined,
        fragments: Vec<RecordedFragment>,
        is_asked: impl Fn(&RecordedFragment) -> bool,
    ) -> Result<()> {
        let asked = combined(fragments.iter().filter(|fragment| is_asked(fragment)));
        let repairs = self
            .receipt
            .migration
            .repairs
            .extract_if(.., |repair| repair.target == target)
            .collect_vec();
        let mut last = self.receipt.merged.remove(&target).unwrap_or_default();
        let is_same =
            last.fragments == fragments && repairs.is_empty() && self.removed_scripts.is_empty();
        if asked.is_none() && (is_same || self.folder.shared_content(&target)?.is_none()) {
            let remaining =
                (!fragments.is_empty()).then_some((target, Merged { fragments, ..last }));
            self.receipt.merged.extend(remaining);
            return Ok(());
        }
        let (file, follow) = self.shared_file(&target)?;
        // A file that is gone says nothing about single entries, so they all come back.
        let old = combined(&last.fragments).filter(|_| file.is_some());
        let new = combined(&fragments);
        let mut now = file.as_ref().map(|file| file.value.clone());
        let before = last.before.take();
        let equivalents = {
            let [old, new, before] =
                [&old, &new, &before].map(|side| side.as_ref().unwrap_or(&Value::Null));
            EquivalentEntries { folder: self.folder, old, new, before }
        };
        let mut force = self.policy.overwrite == Overwrite::Edited;
        for found in repairs.into_iter().filter(|repair| repair.patch.is_some() || asked.is_some())
        {
            self.warn(found.note);
            if let Some(patch) = found.patch {
                now = now.map(|now| settings::merge_all([now, patch]));
            }
        }
        if let Some(settings) = now.as_mut().filter(|_| target.as_str() == settings::FILE) {
            // The old hooks never go without their successors arriving.
            force |= settings::hook_commands(settings).any(|command| self.is_obsolete(command));
            settings::retain_handlers(settings, |_, hook| {
                let command = hook["command"].as_str().unwrap_or_default();
                let mut scripts = self.folder.paths_in(command).into_iter();
                !self.is_obsolete(command)
                    && !scripts.any(|path| self.removed_scripts.contains(&path))
            });
            let originals = equivalents.set_aside(settings);
            for place in
                originals.iter().map(|entry| format!("{}.{}", entry.section, entry.key)).dedup()
            {
                self.warn(format!(
                    "a module has one of your entries in `{place}` in another spelling, so it \
                     replaces yours until you uninstall"
                ));
                self.report
                    .intrusions
                    .push(format!("replaces an entry in your `{place}` in {target}"));
            }
            last.originals.extend(originals);
        }
        let is_servers = target.as_str() == SERVERS;
        let replaced_earlier = replaced_places(&target, before.as_ref(), old.as_ref());
        let slot = Slot { now, before: before.clone() };
        let ours = Ours { old: old.as_ref(), new: new.as_ref(), asked: asked.as_ref() };
        let (Slot { mut now, mut before }, edited) = reconcile(&target, slot, ours, force);
        if is_servers
            && self.policy.adopts_servers
            && let Some(Value::Object(own)) =
                before.as_mut().and_then(|before| before.get_mut(SERVERS))
        {
            own.retain(|name, server| equivalents.new[SERVERS][name] != *server);
        }
        let name =
            if is_servers { self.folder.servers_file.path.as_str() } else { target.as_str() };
        for place in replaced_places(&target, before.as_ref(), new.as_ref()) {
            if replaced_earlier.contains(&place) {
                continue;
            }
            if let Some(server) = place.strip_prefix("mcpServers.").filter(|_| is_servers) {
                self.warn(format!(
                    "a module's MCP server replaces your `{server}`, until you uninstall"
                ));
            }
            self.report.intrusions.push(format!("replaces your `{place}` in {name}"));
        }
        if let Some(now) = &mut now {
            equivalents.put_back(now, &mut last.originals);
            for place in withheld::take_marks(now) {
                self.warn(format!(
                    "what a module replaced in `{place}` of {name} cannot come back, as only the clone \
                     that installed the module has it"
                ));
                self.report
                    .intrusions
                    .push(format!("removes `{place}` without bringing yours back"));
            }
        }
        self.report.kept.extend((!edited.is_empty()).then(|| target.clone()));
        for place in edited {
            self.warn(format!("kept your change to `{place}` in {name}; `--force` undoes it"));
        }

        let is_changed = now.as_ref() != file.as_ref().map(|file| &file.value);
        if is_changed {
            if old.is_none() && file.is_some() {
                last.backup = Some(self.backup.clone());
            }
            // A link that the user made is not left dangling.
            let is_linked = file.is_some() && self.path(&target).is_symlink();
            let now = now.or_else(|| is_linked.then(|| Value::Object(serde_json::Map::new())));
            let new = match now {
                Some(now) if is_servers => ServersFile::section(&now),
                now => {
                    now.map(|now| self.written(&target, &now, file.as_ref(), last.backup.as_ref()))
                }
            };
            let verb = if new.is_some() { Verb::Merge } else { Verb::Remove };
            let old = file.map(|file| file.content);
            self.record(TargetChange { verb, target: target.clone(), follow, old, new });
        }
        if !fragments.is_empty() {
            self.expected.extend((!is_servers).then(|| target.clone()));
            self.receipt.merged.insert(target, Merged { fragments, before, ..last });
        }
        Ok(())
    }

    fn is_obsolete(&self, command: &str) -> bool {
        self.policy.obsolete_hook.is_some_and(|is_obsolete| is_obsolete(command))
    }

    /// The file as the changes so far leave it, and whether a link there is written through: one
    /// into a dotfiles repository is, one into the modules is not.
    fn shared_file(&mut self, target: &Confined) -> Result<(Option<JsonDocument>, bool)> {
        let path = self.path(target);
        if self.links_into_source(&path) {
            self.remove(target.clone())?;
        }
        match self.changes.get(target) {
            Some(change) => {
                let pending = change.new.clone().filter(|content| !content.is_link());
                Ok((pending.map(|content| JsonDocument::parse(&path, content)).transpose()?, false))
            }
            None => Ok((self.folder.shared_file(target)?, true)),
        }
    }

    /// The bytes for `value`. When it is the user's original again, so are they.
    fn written(
        &self,
        target: &Confined,
        value: &Value,
        file: Option<&JsonDocument>,
        saved: Option<&Confined>,
    ) -> Content {
        let printed = document::print(value, file);
        let original =
            saved.and_then(|name| JsonDocument::read(&self.folder.saved(name, target)).ok()?);
        match original.filter(|original| original.value == *value) {
            Some(original) => Content { mode: printed.mode, ..original.content },
            None => printed,
        }
    }
}

/// The places where the user had something `before` that is not what the modules have.
fn replaced_places(target: &Confined, before: Option<&Value>, ours: Option<&Value>) -> Vec<String> {
    let (Some(before), Some(ours)) = (before, ours) else { return Vec::new() };
    withheld::take_marks(&mut withheld::conceal(before, ours, levels(target)))
}
