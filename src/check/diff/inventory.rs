//! Everything that a set-up gives Claude Code, as items that have no order.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use camino::Utf8Path;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::file::WholeFile;
use super::reach::{Reachable, Runnable, RunnableForm};
use super::settings;
use crate::base::tree::Snapshot;
use crate::model::config;
use crate::model::session::{LayerFile, Session, Status};

/// What an item is. Reports list the kinds in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub(super) enum ItemKind {
    /// A file of settings or servers that has a fault, so that the client drops all of it.
    #[strum(serialize = "ignored file")]
    IgnoredFile,
    #[strum(serialize = "allow rule")]
    AllowRule,
    #[strum(serialize = "deny rule")]
    DenyRule,
    #[strum(serialize = "ask rule")]
    AskRule,
    #[strum(serialize = "permission mode")]
    PermissionMode,
    Hook,
    /// A file that a command can reach. Like the next two, it is held as a `File`.
    #[strum(serialize = "hook script")]
    HookScript,
    #[strum(serialize = "gate settings")]
    GateSettings,
    /// Any other file of a set-up that is not prose.
    Code,
    #[strum(serialize = "MCP server")]
    McpServer,
    /// Other code that a session runs, such as an LSP server or a command in a skill.
    Program,
    /// An `@path` that leads out of the repository.
    #[strum(serialize = "outside import")]
    OutsideImport,
    /// A plugin that is only named here: a dependency, or a remote entry of a marketplace.
    Plugin,
    /// The address of a source in a team's `ccgm.toml`.
    Source,
    /// A key that keeps Claude from choosing a skill or a command by itself.
    Restriction,
    #[strum(serialize = "tools of agent")]
    AgentTools,
    Setting,
    /// A key of a plugin's manifest or of a marketplace.
    #[strum(serialize = "manifest key")]
    ManifestKey,
    Version,
    Module,
    Question,
    Instructions,
    Rule,
    Command,
    Agent,
    Skill,
    File,
}

/// What makes an item the same item on both sides.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ItemKey {
    pub(super) kind: ItemKind,
    pub(super) within: Option<String>,
    pub(super) id: String,
}

/// Where an item is declared.
#[derive(Debug, Clone)]
pub(super) struct ItemSource<'a> {
    /// Relative to the root.
    pub(super) file: &'a Utf8Path,
    /// The command, skill or agent whose front matter declares it, and to which it is limited.
    pub(super) within: Option<String>,
    /// A sentence on why the item has no effect, if it has none.
    pub(super) inactive: Option<String>,
}

impl<'a> ItemSource<'a> {
    pub(super) fn new(file: &'a Utf8Path) -> Self {
        Self { file, within: None, inactive: None }
    }

    /// Where an item of a session is declared.
    pub(super) fn of(found: LayerFile<'a>, status: &Status<'_>) -> Self {
        let inactive = why_inactive(status);
        let within = found.file.kind().map(|_| found.file.title());
        Self { file: &found.file.origin, within, inactive }
    }
}

#[derive(Debug)]
pub(super) struct InventoryItem<'a> {
    /// As the author wrote it.
    pub(super) name: String,
    pub(super) source: ItemSource<'a>,
    /// For a setting, the keys that lead to it.
    pub(super) keys: Vec<String>,
    /// There are none where the name says everything, and several where declarations add up.
    pub(super) values: IndexSet<Value>,
    pub(super) file: Option<WholeFile<'a>>,
}

#[derive(Debug)]
pub(super) struct Inventory<'a> {
    pub(super) items: BTreeMap<ItemKey, InventoryItem<'a>>,
    /// Every name that [`ItemSource::within`] can have.
    pub(super) components: HashSet<String>,
    pub(super) session: Arc<Session<'a>>,
    /// What the commands reach in the tree that the set-up is read from.
    reach_in_place: Option<&'a Reachable>,
    /// What they reach among the installed files, for a set-up that has no such tree.
    reach_installed: OnceLock<Reachable>,
}

impl<'a> Inventory<'a> {
    /// An inventory that has no items yet.
    pub(super) fn new(session: Arc<Session<'a>>) -> Self {
        let (items, components, reach_in_place, reach_installed) = Default::default();
        Self { items, components, session, reach_in_place, reach_installed }
    }

    /// The item that has this `id`, which is added if it is new.
    pub(super) fn item(
        &mut self,
        kind: ItemKind,
        id: &str,
        name: &str,
        source: &ItemSource<'a>,
    ) -> &mut InventoryItem<'a> {
        let key = ItemKey { kind, within: source.within.clone(), id: id.to_owned() };
        let item = self.items.entry(key).or_insert_with(|| InventoryItem {
            name: name.to_owned(),
            source: source.clone(),
            keys: Vec::new(),
            values: IndexSet::new(),
            file: None,
        });
        if source.inactive.is_none() {
            if item.source.inactive.is_some() {
                item.values.clear();
            }
            item.source = source.clone();
        }
        item
    }

    /// Adds a value to an item. One that has no effect does not join one that has.
    pub(super) fn add_value(
        &mut self,
        kind: ItemKind,
        id: &str,
        name: &str,
        source: &ItemSource<'a>,
        value: Value,
    ) {
        let item = self.item(kind, id, name, source);
        if source.inactive.is_none() || item.source.inactive.is_some() {
            item.values.insert(value);
        }
    }

    /// Every text that may start a program.
    pub(super) fn commands(&self) -> Vec<Runnable> {
        let runners = self.items.iter().filter(|(key, item)| match key.kind {
            ItemKind::Hook | ItemKind::McpServer | ItemKind::Program => true,
            ItemKind::Setting => settings::may_run_something(&item.keys),
            _ => false,
        });
        let commands = runners.flat_map(|(key, item)| {
            let is_server = key.kind == ItemKind::McpServer;
            let form = if is_server { RunnableForm::Server } else { RunnableForm::Command };
            let texts = item.values.iter().map(command_text);
            texts.map(move |text| Runnable { file: item.source.file.to_owned(), text, form })
        });
        commands.collect()
    }

    /// Whether a skill or a command grants a permission or runs something when it is used.
    pub(super) fn has_powers(&self, prompt: Option<&str>) -> bool {
        let mut own = self.items.keys().filter(|key| key.within.as_deref() == prompt);
        own.any(|key| matches!(key.kind, ItemKind::AllowRule | ItemKind::Hook | ItemKind::Program))
    }

    pub(super) fn add_reach(&mut self, reach: &'a Reachable) {
        for ((file, script), command) in &reach.package_scripts {
            let (id, name) = (format!("{file} {script}"), format!("package script {script}"));
            let source = ItemSource::new(file);
            self.add_value(ItemKind::Program, &id, &name, &source, command.as_str().into());
        }
        self.reach_in_place = Some(reach);
    }

    /// What an item that is held as a `File` amounts to.
    pub(super) fn kind_of_file(&self, item: &InventoryItem<'_>) -> ItemKind {
        let Some(file) = item.file else { return ItemKind::File };
        let is_reached = match self.reach_in_place {
            Some(reach) => reach.files.contains(item.source.file),
            None => self.reach_installed().files.contains(file.target),
        };
        let is_code = file.is_code();
        if is_code && file.target.ends_with(config::GATE_FILE) {
            ItemKind::GateSettings
        } else if is_reached || (is_code && file.target.iter().any(|folder| folder == "hooks")) {
            ItemKind::HookScript
        } else if is_code {
            ItemKind::Code
        } else {
            ItemKind::File
        }
    }

    fn reach_installed(&self) -> &Reachable {
        self.reach_installed.get_or_init(|| {
            let mut folder = Snapshot::default();
            for file in self.items.values().filter_map(|item| item.file) {
                folder.add_file(file.target, file.bytes, file.executable);
            }
            Reachable::of(&folder, self.commands())
        })
    }
}

pub(super) fn why_inactive(status: &Status<'_>) -> Option<String> {
    status.cause().map(|cause| format!("Claude Code ignores it, because {}", cause.reason))
}

/// The command of a hook, a server or a setting, and what its environment adds to it.
fn command_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(words) => words.iter().map(command_text).join(" "),
        Value::Object(_) => {
            let line = ["command", "args"].map(|key| command_text(&value[key])).join(" ");
            let variables = value["env"].as_object().into_iter().flat_map(|env| env.values());
            let others =
                variables.chain([&value["cwd"], &value["headersHelper"]]).map(command_text);
            [line].into_iter().chain(others).join("\n")
        }
        _ => String::new(),
    }
}
