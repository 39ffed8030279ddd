//! What a session starts with, as the rows of the report.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Serialize;

use crate::base::secrets;
use crate::model::claude::command::{self, Call};
use crate::model::claude::component::Kind;
use crate::model::claude::hook::Decision;
use crate::model::claude::matcher::Matcher;
use crate::model::session::machine::Plugins;
use crate::model::session::{Hook, LayerFile, Origin, Program, Prompt, Session};

/// The rows of each kind, in the order of the report. A kind that has none is there too.
pub(super) type Loads = BTreeMap<RowKind, Vec<LoadRow>>;

/// Its text form is the title of its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
pub(super) enum RowKind {
    Memory,
    Skills,
    Commands,
    Agents,
    Hooks,
    #[strum(to_string = "MCP servers")]
    McpServers,
    /// The other code that can run.
    Programs,
    Plugins,
    /// The rules of the settings that are in force.
    Permissions,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LoadRow {
    /// As the client spells it.
    pub(super) name: String,
    pub(super) origin: Origin,
    /// The absolute path of the file that defines it, or of a plugin's folder.
    pub(super) path: Utf8PathBuf,
    /// The plugin that supplies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) plugin: Option<String>,
    /// The skill, command or agent to whose use it is limited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) within: Option<String>,
    /// What it adds to every session, where that can be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) uses: Option<usize>,
    /// The start of its command, without the arguments that may be secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) runs: Option<String>,
    /// Whether an interactive session asks before it starts this server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) needs_approval: bool,
    /// The list that a permission rule is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) decision: Option<Decision>,
    /// Another name that a skill answers to.
    #[serde(skip)]
    pub(super) alias: Option<String>,
}

pub(super) fn of(session: &Session<'_>, plugins: &Plugins) -> Loads {
    let memory = session.memory().into_iter().filter(|found| found.loads_at_start());
    let memory = memory.map(|found| LoadRow {
        tokens: Some(found.tokens()),
        ..LoadRow::new(session.show(&found.location), found.origin, found.location)
    });
    let prompts = session.prompts();
    let loaded = prompts.iter().filter(|prompt| prompt.loads_at_start());
    let loaded = loaded.map(|prompt| (listed_as(prompt, &prompts), prompt)).collect_vec();
    let listed = |wanted| {
        let own = loaded.iter().filter(|(kind, _)| *kind == wanted);
        own.map(|(_, prompt)| LoadRow::of_prompt(prompt)).collect()
    };
    let hooks = session.hooks().into_iter().filter(|hook| hook.status.is_active());
    let hooks = hooks.sorted_by_key(|hook| hook.at.file.origin == Origin::Plugin);
    let servers = session.servers().into_iter().filter(|server| server.status.is_active());
    let servers = servers.map(|server| LoadRow {
        needs_approval: server.needs_approval,
        ..LoadRow::defined_in(server.at.file, server.name)
    });
    let programs = session.programs().into_iter().filter(|program| program.status.is_active());
    let plugins = plugins.enabled.iter();
    let plugins = plugins.filter(|plugin| plugin.loads() && session.why_nothing_loads().is_none());
    let plugins = plugins.filter_map(|plugin| {
        let name = plugin.module()?.plugin_name()?.to_owned();
        Some(LoadRow::new(name, plugin.origin, plugin.folder()?))
    });
    let rules = session.permissions().into_iter().filter(|rule| rule.status.is_active());
    let rules = rules.map(|rule| LoadRow {
        decision: Some(rule.decision),
        ..LoadRow::defined_in(rule.at.file, secrets::hide(rule.text))
    });
    Loads::from([
        (RowKind::Memory, memory.collect()),
        (RowKind::Skills, listed(Kind::Skill)),
        (RowKind::Commands, listed(Kind::Command)),
        (RowKind::Agents, listed(Kind::Agent)),
        (RowKind::Hooks, hooks.map(LoadRow::of_hook).collect()),
        (RowKind::McpServers, servers.collect()),
        (RowKind::Programs, programs.map(LoadRow::of_program).collect()),
        (RowKind::Plugins, plugins.collect()),
        (RowKind::Permissions, rules.collect()),
    ])
}

/// The client lists a plugin's command among the skills if it has replaced one.
fn listed_as(prompt: &Prompt<'_>, all: &[Prompt<'_>]) -> Kind {
    let is_replaced = |other: &Prompt<'_>| {
        other.kind == Kind::Skill
            && other.status.hidden_by().is_some_and(|at| at.file.is(prompt.file))
    };
    if prompt.kind == Kind::Command && all.iter().any(is_replaced) {
        Kind::Skill
    } else {
        prompt.kind
    }
}

impl LoadRow {
    fn new(name: String, origin: Origin, path: Utf8PathBuf) -> Self {
        let (plugin, within, tokens, uses, runs, alias) = Default::default();
        Self {
            name,
            origin,
            path,
            plugin,
            within,
            tokens,
            uses,
            runs,
            needs_approval: false,
            decision: None,
            alias,
        }
    }

    fn defined_in(file: LayerFile<'_>, name: String) -> Self {
        let plugin = file.module.plugin_name().map(str::to_owned);
        Self {
            plugin,
            within: file.file.client_name(),
            ..Self::new(name, file.origin, file.path())
        }
    }

    fn of_prompt(prompt: &Prompt<'_>) -> Self {
        let row = Self::defined_in(prompt.file, prompt.name.clone());
        Self { tokens: Some(prompt.tokens()), alias: prompt.alias(), within: None, ..row }
    }

    fn of_hook(hook: Hook<'_>) -> Self {
        let name = match hook.matcher() {
            Matcher::Everything => hook.event.to_owned(),
            _ => format!("{}:{}", hook.event, hook.pattern),
        };
        let runs = match hook.command() {
            Some(command) => summary(&command.calls()),
            None => format!("({})", hook.text("shell").or(hook.text("type")).unwrap_or_default()),
        };
        Self { runs: Some(runs), ..Self::defined_in(hook.at.file, name) }
    }

    fn of_program(program: Program<'_>) -> Self {
        Self {
            plugin: program.owner.module.plugin_name().map(str::to_owned),
            runs: program.command.as_ref().map(|command| summary(&command.calls())),
            ..Self::new(program.title(), program.owner.origin, program.path())
        }
    }
}

/// The start of a command: its program, its script and its subcommands. Any other word may be a
/// secret, and ends it.
fn summary(calls: &[Call]) -> String {
    let run = command::started(calls).collect_vec();
    let mut programs = calls.iter().filter(|call| !call.words.is_empty());
    let words =
        programs.next().iter().flat_map(|call| &call.words).map(String::as_str).collect_vec();
    let is_safe = |word: &&&str| {
        let is_subcommand = word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        !word.starts_with('-')
            && (is_subcommand || run.contains(word) && !word.contains([':', '(']))
    };
    let most = if matches!(words.first(), Some(&("echo" | "printf"))) { 1 } else { 3 };
    let shown = words.iter().take(most).take_while(is_safe).copied().collect_vec();
    let is_cut = shown.len() < words.len() || programs.next().is_some();
    shown.iter().chain(is_cut.then_some(&"...")).join(" ")
}
