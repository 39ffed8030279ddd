//! Settings as a page lists them.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::base::json;
use crate::model::catalog::Module;
use crate::model::claude::mcp;
use crate::model::session::Session;

/// A setting by its dotted key, with its value or the items of its list.
#[derive(Debug, Serialize)]
pub(super) struct SettingRow {
    pub(super) key: String,
    pub(super) values: Vec<String>,
}

impl SettingRow {
    /// Whether the page of a set-up shows this among the permissions.
    pub(super) fn is_permission(&self) -> bool {
        let key = self.key.strip_prefix("permissions.");
        matches!(key, Some("allow" | "ask" | "deny" | "defaultMode" | "additionalDirectories"))
    }
}

/// Everything in merged `settings` except the hooks, which have a table of their own.
pub(super) fn listed(settings: &Value) -> Vec<SettingRow> {
    let members = settings.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
    members.flat_map(|(key, value)| rows(key.clone(), value)).collect()
}

/// An MCP server.
#[derive(Debug, Serialize)]
pub(super) struct ServerRow {
    pub(super) name: String,
    /// `stdio`, `http` and so on.
    pub(super) transport: String,
    /// Its command line or its address.
    runs: String,
    /// The names of its environment variables and headers. Their values are never shown.
    variables: Vec<String>,
    /// The agent to whose work it is limited.
    within: Option<String>,
    /// Why it does not start.
    pub(super) inactive: Option<String>,
}

/// The servers that a session declares.
pub(super) fn servers(session: &Session<'_>) -> Vec<ServerRow> {
    let servers = session.servers().into_iter().map(|server| {
        let file = server.at.file.file;
        let entry = &server.member.value;
        let words =
            mcp::expanded_values(entry).filter(|(key, _)| !matches!(*key, "env" | "headers"));
        let maps = ["env", "headers"].into_iter().filter_map(|key| entry.get(key)?.as_object());
        ServerRow {
            name: server.member.key.clone(),
            transport: entry.text("type").unwrap_or("stdio").to_owned(),
            runs: words.filter_map(|(_, word)| word.as_str()).join(" "),
            variables: maps.flatten().map(|member| member.key.clone()).collect(),
            within: file.kind().map(|_| file.title()),
            inactive: server.status.reason(),
        }
    });
    servers.collect()
}

/// What the search finds a module by, for each section of its page that shows settings: the id,
/// the heading, and the entries, one on each line.
pub(super) fn searchable(module: &Module) -> [(&'static str, &'static str, String); 4] {
    let (session, is_in_place) = (Session::after_loading(module), module.layout.is_in_place());
    let settings = session.settings.merged();
    let hooks = session.hooks().into_iter().flat_map(|hook| {
        [hook.event, hook.pattern, hook.runs()].map(|text| text.replace("__CCGM__", "ccgm"))
    });
    let (permissions, others): (Vec<_>, Vec<_>) =
        listed(&settings).into_iter().partition(|one| is_in_place && one.is_permission());
    let lines = |list: Vec<SettingRow>| {
        list.into_iter().flat_map(|one| [one.key].into_iter().chain(one.values)).join("\n")
    };
    let servers = if is_in_place { servers(&session) } else { Vec::new() };
    let servers = servers.into_iter().flat_map(|server| [server.name, server.runs]).join("\n");
    [
        ("ui.permissions", "Permissions", lines(permissions)),
        ("ui.hooks", "Hooks", hooks.filter(|line| !line.is_empty()).join("\n")),
        ("ui.servers", "MCP servers", servers),
        ("ui.settings", "Settings", lines(others)),
    ]
}

fn rows(key: String, value: &Value) -> Vec<SettingRow> {
    let Some(members) = value.as_object() else {
        return vec![SettingRow { key, values: shown(value) }];
    };
    members.iter().flat_map(|(inner, value)| rows(format!("{key}.{inner}"), value)).collect()
}

/// The items of a list, or else the one value, each as people would write it.
pub(super) fn shown(value: &Value) -> Vec<String> {
    let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    json::one_or_many(value).iter().map(text).collect()
}
