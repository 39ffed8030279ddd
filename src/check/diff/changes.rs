//! The differences between two inventories, and which of them matter for safety.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::inventory::{Inventory, InventoryItem, ItemKey, ItemKind};
use super::permissions::{self, ChangedCall, RuleIndex};
use super::{manifests, settings};
use crate::base::secrets;
use crate::model::claude::public;

const HIDDEN_CHANGE: &str = "a hidden value changed";

/// What changes in one Claude folder. It holds no secret. `Display` formats it for a terminal.
#[derive(Debug, Serialize)]
pub(crate) struct Changes {
    /// Those that matter for safety come first.
    pub(super) changes: Vec<ItemChange>,
    pub(super) tokens: Tokens,
    #[serde(skip)]
    pub(super) length: ReviewLength,
}

/// How much is said about changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReviewLength {
    Full,
    /// Many changes of one kind are only counted, but every command that runs is shown.
    Brief,
}

impl ReviewLength {
    /// Whether a [group](ItemChange::is_grouped_with) of changes is only counted.
    pub(super) fn counts(self, group: &[ItemChange]) -> bool {
        /// A preset may have hundreds of permission rules, which would push its hooks off the screen.
        const MAX_LISTED: usize = 8;
        self == Self::Brief
            && group.len() > MAX_LISTED
            && !matches!(group[0].kind, ItemKind::Hook | ItemKind::McpServer | ItemKind::Program)
    }
}

/// The estimated tokens that every session loads.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(super) struct Tokens {
    pub(super) before: usize,
    pub(super) after: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum ChangeStatus {
    Added,
    Changed,
    Removed,
}

#[derive(Debug, Serialize)]
pub(super) struct ItemChange {
    pub(super) status: ChangeStatus,
    pub(super) kind: ItemKind,
    pub(super) name: String,
    pub(super) safety: bool,
    /// The command, skill or agent to which the item is limited.
    pub(super) within: Option<String>,
    pub(super) file: String,
    pub(super) before: Option<Value>,
    pub(super) after: Option<Value>,
    pub(super) note: Option<String>,
    /// For a permission, a call whose verdict changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) call: Option<ChangedCall>,
}

impl Changes {
    pub(super) fn between(old: &Inventory<'_>, new: &Inventory<'_>, length: ReviewLength) -> Self {
        let keys = old.items.keys().merge(new.items.keys()).dedup().collect_vec();
        let rules = [old, new].map(RuleIndex::new);
        let changes_of = |keys: &[&ItemKey]| {
            keys.iter().filter_map(|key| ItemChange::of(key, [old, new], &rules)).collect_vec()
        };
        // Finding the files that commands reach takes longest, so that starts first.
        let (others, files) = keys.split_at(keys.partition_point(|key| key.kind < ItemKind::File));
        let (of_files, mut changes) = rayon::join(|| changes_of(files), || changes_of(others));
        changes.extend(of_files);
        join_lookalikes(&mut changes);
        // Reformatting moves the estimate a little, and is no change.
        let tokens = match changes[..] {
            [] => Tokens::default(),
            _ => Tokens { before: old.session.tokens(), after: new.session.tokens() },
        };
        let removed_skills = changes.iter().filter(|change| {
            (change.kind, change.status) == (ItemKind::Skill, ChangeStatus::Removed)
        });
        let folders = removed_skills.filter_map(|skill| Utf8Path::new(&skill.file).parent());
        let folders: HashSet<_> = folders.map(Utf8Path::to_owned).collect();
        let mut found = Self { changes, tokens, length };
        found.excuse_removed_code(|file| file.ancestors().any(|folder| folders.contains(folder)));
        let groups = found.changes.chunk_by_mut(ItemChange::is_grouped_with);
        let listed = groups.filter(|group| !length.counts(group)).flatten();
        permissions::add_calls(listed, [&old.session, &new.session]);
        found
    }

    /// Code that goes with its whole skill or plugin takes no protection away, unless a hook ran it.
    /// This also puts the changes in order.
    pub(super) fn excuse_removed_code(&mut self, has_lost_owner: impl Fn(&Utf8Path) -> bool) {
        for change in &mut self.changes {
            if (change.kind, change.status) == (ItemKind::Code, ChangeStatus::Removed) {
                change.safety &= !has_lost_owner(change.file.as_ref());
            }
        }
        self.changes.sort_by_key(|change| (!change.safety, change.kind, change.status));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

impl ItemKind {
    /// Whether removing such an item can take a protection away.
    fn always_matters(self) -> bool {
        use ItemKind::{Code, GateSettings, Hook, HookScript, PermissionMode};
        matches!(self, PermissionMode | Hook | HookScript | GateSettings | Code)
    }

    /// Whether such an item adds a risk that goes away with it.
    fn adds_risk(self) -> bool {
        use ItemKind::{IgnoredFile, McpServer, OutsideImport, Plugin, Program};
        matches!(self, IgnoredFile | McpServer | Program | OutsideImport | Plugin)
    }
}

impl ItemChange {
    /// Whether a report lists both in one group.
    pub(super) fn is_grouped_with(&self, other: &Self) -> bool {
        (self.safety, self.kind, self.status) == (other.safety, other.kind, other.status)
    }

    fn of(
        key: &ItemKey,
        [old, new]: [&Inventory<'_>; 2],
        rules: &[RuleIndex<'_>; 2],
    ) -> Option<Self> {
        // An item is lost when it stops having an effect, and gained when it starts.
        let inactive = new.items.get(key).or(old.items.get(key))?.source.inactive.clone();
        let (before, after) = match (old.items.get(key), new.items.get(key)) {
            (Some(was), Some(_)) if was.source.inactive.is_none() && inactive.is_some() => {
                (Some(was), None)
            }
            (Some(was), Some(is)) if was.source.inactive.is_some() && inactive.is_none() => {
                (None, Some(is))
            }
            both => both,
        };
        let (status, item, mut note) = match (before, after) {
            (Some(was), Some(is)) => match was.file.zip(is.file) {
                Some((was, file)) => (ChangeStatus::Changed, is, Some(was.difference(&file)?)),
                None if was.values == is.values => return None,
                None => (ChangeStatus::Changed, is, None),
            },
            // The agent itself is reported as added or removed.
            _ if key.kind == ItemKind::AgentTools => return None,
            // What was limited to a component has no effect without it.
            (Some(_), None)
                if key.within.as_ref().is_some_and(|name| !new.components.contains(name)) =>
            {
                return None;
            }
            (Some(was), None) => (ChangeStatus::Removed, was, None),
            (None, is) => (ChangeStatus::Added, is?, None),
        };
        let kind = match key.kind {
            ItemKind::File => old.kind_of_file(item).min(new.kind_of_file(item)),
            kind => kind,
        };
        let safety = match (kind, status) {
            (ItemKind::Hook | ItemKind::DenyRule | ItemKind::AskRule, ChangeStatus::Removed)
                if item.source.inactive.is_some() =>
            {
                false
            }
            (ItemKind::AllowRule, ChangeStatus::Added) => !rules[0].covers(kind, item),
            (ItemKind::DenyRule | ItemKind::AskRule, ChangeStatus::Removed) => {
                !permissions::names_nothing(&item.name)
                    && !rules[1].covers(kind, item)
                    && !rules[1].covers(ItemKind::DenyRule, item)
            }
            (ItemKind::AgentTools, _) => settings::gains_tools(&before?.values, &item.values),
            (ItemKind::Restriction, ChangeStatus::Removed) => new.has_powers(key.within.as_deref()),
            // Its settings leave one scope, or enter another.
            (ItemKind::Module, ChangeStatus::Changed) => (new.session.files())
                .any(|found| found.module.name.as_str() == item.name && found.file.entry.merge),
            (ItemKind::Setting, _) => !settings::is_harmless(&item.keys),
            (ItemKind::ManifestKey, _) => !manifests::is_descriptive(&item.name),
            _ => kind.always_matters() || (kind.adds_risk() && status != ChangeStatus::Removed),
        };
        let hides_change = |(was, is): (&InventoryItem<'_>, &InventoryItem<'_>)| {
            hidden_words(key.kind, was) != hidden_words(key.kind, is)
                || (was.values != is.values && shown(key.kind, was) == shown(key.kind, is))
        };
        if before.zip(after).is_some_and(hides_change) {
            note = Some(HIDDEN_CHANGE.to_owned());
        } else if let Some(why) = inactive {
            note = Some(secrets::hide(&why));
        }
        let [before, after] = [before, after].map(|side| shown(key.kind, side?));
        Some(Self {
            name: secrets::hide(&item.name),
            within: key.within.as_deref().map(secrets::hide),
            file: secrets::hide(item.source.file.as_str()),
            status,
            kind,
            safety,
            before,
            after,
            note,
            call: None,
        })
    }
}

/// A hook or a rule is known by its text, so a new secret in it removes one and adds another that
/// reads the same. Such a pair becomes one change.
fn join_lookalikes(changes: &mut Vec<ItemChange>) {
    let has_secret = |change: &ItemChange| {
        let value = change.before.as_ref().map(Value::to_string).unwrap_or_default();
        change.name.contains(secrets::HIDDEN) || value.contains(secrets::HIDDEN)
    };
    let removed =
        changes.extract_if(.., |was| was.status == ChangeStatus::Removed && has_secret(was));
    let removed = removed.collect_vec();
    let look = |change: &ItemChange, value: &Option<Value>| {
        (change.kind, change.name.clone(), change.within.clone(), value.clone())
    };
    let added = changes.iter().enumerate().rev().filter(|(_, is)| is.status == ChangeStatus::Added);
    let mut added: HashMap<_, _> = added.map(|(at, is)| (look(is, &is.after), at)).into_group_map();
    for was in removed {
        let twin = added.get_mut(&look(&was, &was.before)).and_then(Vec::pop);
        let twin = twin.map(|at| &mut changes[at]);
        match twin {
            Some(is) => {
                (is.status, is.before) = (ChangeStatus::Changed, was.before);
                is.safety |= was.safety;
                is.note = Some(HIDDEN_CHANGE.to_owned());
            }
            None => changes.push(was),
        }
    }
}

/// An item's value in its public form, or the list of its values if it has several.
fn shown(kind: ItemKind, item: &InventoryItem<'_>) -> Option<Value> {
    let values = item.values.iter().map(|value| public_form(kind, item, value));
    values.at_most_one().unwrap_or_else(|several| Some(several.collect()))
}

fn public_form(kind: ItemKind, item: &InventoryItem<'_>, value: &Value) -> Value {
    let keys = item.keys.iter().map(String::as_str).collect_vec();
    match kind {
        ItemKind::Hook => public::hook(value),
        ItemKind::McpServer => public::server(value),
        // A prompt has to be shown, and so has a command in it.
        ItemKind::Program if item.source.within.is_some() => {
            secrets::hide(value.as_str().unwrap_or_default()).into()
        }
        ItemKind::Program if value.is_object() => public::server(value),
        ItemKind::Program => public::command(value.as_str().unwrap_or_default()).into(),
        ItemKind::Setting => public::in_settings(&keys, value),
        _ => public::setting(&keys, value),
    }
}

/// The words of an item's values that its public form leaves out.
fn hidden_words(kind: ItemKind, item: &InventoryItem<'_>) -> Vec<String> {
    let words = |value: &Value| {
        let text = value.to_string();
        let words = text.split(|c| " \"\\/:,={}[]".contains(c)).filter(|word| !word.is_empty());
        words.map(str::to_owned).collect_vec()
    };
    let hidden = item.values.iter().flat_map(|value| {
        let mut hidden = words(value);
        for word in words(&public_form(kind, item, value)) {
            if let Some(at) = hidden.iter().position(|written| *written == word) {
                hidden.remove(at);
            }
        }
        hidden
    });
    hidden.collect()
}
