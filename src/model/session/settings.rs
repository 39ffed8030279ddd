//! The settings files of a session, and which value wins among them.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::Value;

use super::{Cause, FileSpan, LayerFile, Origin, Status};
use crate::base::diagnostic::Span;
use crate::base::json::Node;
use crate::model::claude::settings::{self, DISABLE_HOOKS};
use crate::model::claude::shape::{Fault, Loss};

/// A file of settings, or of a plugin's hooks.
#[derive(Debug)]
pub(crate) struct SettingsFile<'a> {
    pub(crate) file: LayerFile<'a>,
    /// It is dropped if the client ignores the whole file.
    pub(crate) status: Status<'a>,
    pub(super) faults: Vec<Fault>,
}

/// One value, and the file that sets it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) file: LayerFile<'a>,
    pub(crate) node: &'a Node,
}

/// A plain value that a stronger file replaces with another.
#[derive(Debug)]
pub(crate) struct Overridden<'a> {
    pub(crate) keys: Vec<&'a str>,
    pub(crate) lost: Setting<'a>,
    pub(crate) winner: Setting<'a>,
}

#[derive(Debug)]
pub(crate) struct Settings<'a> {
    /// From the weakest to the strongest. Those that the client ignores are among them.
    pub(crate) files: Vec<SettingsFile<'a>>,
}

impl<'a> SettingsFile<'a> {
    fn new(file: LayerFile<'a>) -> Self {
        let Some(json) = file.json else {
            let cause = Cause::new("it is not a valid JSON object", Some(file.whole()));
            return Self { file, status: Status::Dropped(cause), faults: Vec::new() };
        };
        let mut faults = file.file.settings_faults(json);
        faults.retain(|fault| !(file.file.entry.template && is_unanswered(json, &fault.span)));
        // Managed settings lose only their invalid values, so that a typo cannot lift a policy.
        let is_fatal = |fault: &&Fault| fault.loss == Loss::File && file.origin != Origin::Managed;
        let cause = faults.iter().find(is_fatal).map(|fault| Cause::of_fault(file, fault));
        Self { file, status: cause.map_or(Status::Active, Status::Dropped), faults }
    }
}

/// Whether the value at `span` is text that still holds a placeholder.
fn is_unanswered(node: &Node, span: &Span) -> bool {
    if node.span == *span {
        return node.as_str().is_some_and(|text| text.contains("__"));
    }
    let holder = node.children().find(|child| child.span.contains(&span.start));
    holder.is_some_and(|child| is_unanswered(child, span))
}

impl<'a> Setting<'a> {
    pub(crate) fn at(self) -> FileSpan<'a> {
        self.file.at(&self.node.span)
    }

    pub(crate) fn is_true(self) -> bool {
        self.node.is_true()
    }

    /// The value as a variable of the environment would hold it.
    pub(crate) fn as_text(self) -> String {
        self.node.as_str().map_or_else(|| self.node.to_value().to_string(), str::to_owned)
    }

    /// Whether the client takes this value for `keys` from its file. A project may not set all.
    fn counts_for(self, keys: &[&str]) -> bool {
        match (keys, self.file.origin) {
            // A project's `false` does not undo the user's `true`, but a local `false` does.
            ([DISABLE_HOOKS], Origin::Project) => self.is_true(),
            (["permissions", "defaultMode"], Origin::Project | Origin::Local) => {
                !matches!(self.node.as_str(), Some("auto" | "bypassPermissions"))
            }
            _ => true,
        }
    }
}

impl<'a> Settings<'a> {
    pub(super) fn new(files: &[LayerFile<'a>]) -> Self {
        let is_settings = |file: &LayerFile<'_>| {
            file.is_part_of(settings::FILE) || file.is_part_of(settings::LOCAL_FILE)
        };
        // The local settings at the top of a repository beat those of a subfolder.
        let sorted = files.iter().copied().filter(is_settings).sorted_by_key(|file| {
            let depth = (file.origin == Origin::Local).then(|| file.root.iter().count());
            (file.origin, Reverse(depth))
        });
        let mut files = sorted.map(SettingsFile::new).collect_vec();
        let ignored = files.iter().filter(|settings| !settings.status.is_active());
        let ignored = ignored.map(|lost| (lost.file, lost.status.clone())).collect_vec();
        for settings in files.iter_mut().filter(|settings| settings.status.is_active()) {
            if let Some((_, status)) =
                ignored.iter().find(|(lost, _)| lost.is_merged_with(settings.file))
            {
                settings.status = status.clone();
            }
        }
        Self { files }
    }

    /// The files that apply, from the weakest to the strongest.
    pub(crate) fn in_force(&self) -> impl DoubleEndedIterator<Item = LayerFile<'a>> {
        let active = self.files.iter().filter(|settings| settings.status.is_active());
        active.map(|settings| settings.file)
    }

    /// Each value that a file gives to `keys`, from the weakest to the strongest.
    pub(crate) fn all(&self, keys: &[&str]) -> impl DoubleEndedIterator<Item = Setting<'a>> {
        let values =
            self.in_force().filter_map(|file| Some(Setting { file, node: file.get(keys)? }));
        values.filter(|setting| setting.counts_for(keys))
    }

    /// The value that wins.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<Setting<'a>> {
        self.all(keys).next_back()
    }

    pub(crate) fn text(&self, keys: &[&str]) -> Option<&'a str> {
        self.get(keys)?.node.as_str()
    }

    /// The items of a list, which all files add to.
    pub(crate) fn list(&self, keys: &[&str]) -> impl Iterator<Item = Setting<'a>> {
        self.all(keys)
            .flat_map(|list| list.node.items().iter().map(move |node| Setting { node, ..list }))
    }

    /// The cause for a setting that switches something off, if it is true.
    pub(super) fn switch(&self, key: &str) -> Option<Cause<'a>> {
        let setting = self.get(&[key]).filter(|setting| setting.is_true())?;
        Some(Cause::new(format!("`{key}` is on"), Some(setting.at())))
    }

    /// Like [`Self::switch`], for a setting that counts only if an administrator has made it.
    pub(super) fn managed_switch(&self, key: &str) -> Option<Cause<'a>> {
        self.switch(key)
            .filter(|cause| cause.at.as_ref().is_some_and(|at| at.file.origin == Origin::Managed))
    }

    /// The variables under `env`. Of two with one name, the later one wins.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, String)> {
        self.all(&["env"]).flat_map(|env| {
            let variables = env.node.members().iter();
            variables.map(move |member| {
                (member.key.clone(), Setting { node: &member.value, ..env }.as_text())
            })
        })
    }

    /// Everything that is in force, as one file would hold it.
    pub(crate) fn merged(&self) -> Value {
        settings::merge_all(self.in_force().filter_map(|file| file.json.map(Node::to_value)))
    }

    pub(crate) fn overrides(&self) -> Vec<Overridden<'a>> {
        let mut overrides = Vec::new();
        for file in self.in_force().rev().skip(1) {
            let mut pending = Vec::from_iter(file.json.map(|json| (Vec::new(), json)));
            while let Some((keys, node)) = pending.pop() {
                for member in node.members().iter().filter(|member| !member.key.starts_with('$')) {
                    pending.push(([&keys[..], &[&*member.key]].concat(), &member.value));
                }
                let lost = Setting { file, node };
                if node.as_scalar().is_some()
                    && lost.counts_for(&keys)
                    && let Some(winner) = self.get(&keys)
                    && winner.node.as_scalar() != node.as_scalar()
                {
                    overrides.push(Overridden { keys, lost, winner });
                }
            }
        }
        overrides
    }
}
