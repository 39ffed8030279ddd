//! MCP servers: the entries of `.mcp.json`, the variables in them, and the names of their tools.

use super::schema::Schema::{Any, Flag, List, Map, Number, OneOf, Text};
use super::schema::{Fault, Loss, Object, Range, Schema, SchemaReport};
use crate::base::json::{Member, Node};
use crate::base::shell::is_name_char;

pub(crate) const FILE: &str = ".mcp.json";
/// The key that holds the servers.
pub(crate) const KEY: &str = "mcpServers";

const TYPE: (Schema, &[&str]) =
    (OneOf(&["stdio", "http", "streamable-http", "sse", "ws"]), &["type"]);
const TIMEOUT: (Schema, &[&str]) = (Number(Range { above: Some(0), ..Range::WHOLE }), &["timeout"]);

/// A server that the client starts as a program.
#[rustfmt::skip]
const LOCAL: Object = Object { required: &["command"], keys: &[
    (Text, &["command"]), (List(&Text), &["args"]), (Map(&Text), &["env"]), (Flag, &["alwaysLoad"]),
    TYPE, TIMEOUT,
]};

/// A server that the client connects to.
#[rustfmt::skip]
const REMOTE: Object = Object { required: &["url"], keys: &[
    (Text, &["url", "headersHelper"]), (Map(&Text), &["headers"]), (Map(&Any), &["oauth"]),
    (Flag, &["alwaysLoad"]), (Any, &["tools"]), TYPE, TIMEOUT,
]};

/// The servers of a `.mcp.json`, or why the client ignores the whole file. Only a plugin may leave
/// out the `mcpServers` wrapper.
pub(crate) fn servers(file: &Node, is_plugin: bool) -> Result<&[Member], Fault> {
    let help = || format!("write {{ \"{KEY}\": {{ \"NAME\": {{ \"command\": \"...\" }} }} }}");
    let (node, place) = match file.get(KEY) {
        Some(wrapped) => (wrapped, KEY),
        None if is_plugin || file.as_object().is_none() => (file, ""),
        None => {
            return Err(Fault::new(Loss::File, &file.span, "", &format!("has no `{KEY}`"), help()));
        }
    };
    node.as_object().ok_or_else(|| {
        let problem = format!("cannot be {}", node.describe());
        Fault::new(Loss::File, &node.span, place, &problem, help())
    })
}

/// Compares one server with what the client accepts. The client skips a server that has a fault.
pub(crate) fn check(Member { key: name, value: server, .. }: &Member) -> SchemaReport<'_> {
    let fault = |node: &Node, problem, help: &str| SchemaReport {
        faults: vec![Fault::new(Loss::Entry, &node.span, name, problem, help.to_owned())],
        unknown_keys: Vec::new(),
    };
    let kind = server.text("type");
    let object = match (kind, server.get("command"), server.get("url")) {
        (None, None, Some(url)) => {
            return fault(url, "has a `url` but no `type`", "add \"type\": \"http\"");
        }
        (None | Some("stdio"), Some(command), _) if command.as_str() == Some("") => {
            return fault(command, "has an empty `command`", "name the program to start");
        }
        (Some("http" | "streamable-http" | "sse" | "ws"), ..) => &REMOTE,
        // An unknown type is one fault, whichever kind of server was meant.
        (Some(other), None, Some(_)) if other != "stdio" => &REMOTE,
        _ => &LOCAL,
    };
    object.check(server, name, Loss::Entry)
}

/// The strings of a server in which the client expands variables, each with its key in the server.
pub(crate) fn expanded_values(server: &Node) -> impl Iterator<Item = (&'static str, &Node)> {
    ["command", "args", "env", "url", "headers"].into_iter().flat_map(|key| {
        let values = server.get(key).into_iter();
        let values = values.flat_map(|value| [value].into_iter().chain(value.children()));
        values.filter(|value| value.as_str().is_some()).map(move |value| (key, value))
    })
}

/// `${NAME}` or `${NAME:-default}`. The client expands no other form, and leaves a variable as it
/// is written when it is unset and has no default.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variable<'a> {
    pub(crate) name: &'a str,
    pub(crate) default: Option<&'a str>,
}

impl<'a> Variable<'a> {
    /// Reads the text between `${` and `}`.
    pub(crate) fn parse(inside: &'a str) -> Option<Self> {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
        let is_name = !name.is_empty() && name.chars().all(is_name_char);
        is_name.then_some(Self { name, default })
    }

    /// Whether the client knows this variable only in a plugin's servers.
    pub(crate) fn needs_plugin(self) -> bool {
        matches!(self.name, "CLAUDE_PROJECT_DIR" | "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA")
    }
}

/// The `SERVER` in the names of a server's tools, which are `mcp__SERVER__TOOL`.
pub(crate) fn name_in_tools(plugin: Option<&str>, server: &str) -> String {
    let name =
        plugin.map_or_else(|| server.to_owned(), |plugin| format!("plugin_{plugin}_{server}"));
    name.replace(|c| !is_name_char(c) && c != '-', "_")
}

/// The server and the tool of `mcp__SERVER__TOOL`. `mcp__SERVER` has no tool.
pub(crate) fn split_tool(name: &str) -> Option<(&str, Option<&str>)> {
    let rest = name.strip_prefix("mcp__")?;
    Some(rest.split_once("__").map_or((rest, None), |(server, tool)| (server, Some(tool))))
}

/// Each server that a permission rule or a hook's matcher names, with that rule or matcher.
pub(crate) fn named_in(settings: &Node) -> impl Iterator<Item = (&Node, &str)> {
    let entries = |key| settings.members_of(key).iter().flat_map(|list| list.value.items());
    let rules = entries("permissions")
        .filter_map(|node| Some((node, split_tool(node.as_str()?)?.0)))
        .filter(|(_, server)| !server.contains(['*', '(']));
    let matchers = entries("hooks").filter_map(|group| group.get("matcher")).flat_map(|node| {
        let names = node.as_str().unwrap_or_default().split("mcp__").skip(1);
        let servers = names.filter_map(|rest| Some(rest.split_once("__")?.0));
        // In a regular expression, any other character may stand for the right name.
        let plain = servers.filter(|server| name_in_tools(None, server) == *server);
        plain.map(move |server| (node, server))
    });
    rules.chain(matchers)
}
