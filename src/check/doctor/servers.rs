//! MCP servers that would fail on this machine, and rules for servers that it does not have.

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, suggest};
use crate::check::lint::machine::{SERVER_ABSENT, SERVER_PROGRAM_MISSING, VARIABLE_UNSET};
use crate::model::claude::command::CommandLine;
use crate::model::claude::mcp;
use crate::model::session::launch::{self, MachineView};
use crate::model::session::{Machine, Server, Session};

/// The starts of the names of servers that the client, an editor or an account supplies.
const SUPPLIED: [&str; 4] = ["claude_ai_", "claude-in-chrome", "computer-use", "ide"];

pub(super) fn check(session: &Session<'_>, machine: &Machine) -> Vec<Diagnostic> {
    let servers = session.servers();
    let mut findings = absent(&servers, session);
    for server in servers.iter().filter(|server| server.status.is_active()) {
        findings.extend(session.unset_variables(server).into_iter().map(|(node, name)| {
            let message = format!("`{name}` is not set, so `{}` gets `${{{name}}}`", server.name);
            let help = format!("export `{name}`, or add it to `env` in your user settings");
            server.at.file.at(&node.span).finding(VARIABLE_UNSET, message, help)
        }));
        findings.extend(start_failure(server, session, machine));
    }
    findings
}

fn start_failure(
    server: &Server<'_>,
    session: &Session<'_>,
    machine: &Machine,
) -> Option<Diagnostic> {
    let (entry, file) = (&server.member.value, server.at.file);
    let node = entry.get("command")?;
    // `check` reports arguments in the place of a program.
    if node.as_str()?.split('/').next()?.contains(' ') {
        return None;
    }
    let mut view = MachineView::new(session, machine, file.owner());
    if let Some(folders) = entry.get("env").and_then(|env| env.text("PATH")) {
        view.search_path = session.expand(folders, file.owner());
    }
    let obstacles = launch::obstacles(&CommandLine::without_shell(entry)?, &view);
    let (problem, help) = obstacles.first()?.describe(|path| machine.show(path));
    let message = format!("{problem}, so the server `{}` cannot start", server.name);
    Some(file.at(&node.span).finding(SERVER_PROGRAM_MISSING, message, help))
}

/// A note for each server that a permission rule or a matcher names, and that nothing defines.
fn absent(servers: &[Server<'_>], session: &Session<'_>) -> Vec<Diagnostic> {
    let known = servers.iter().map(|server| mcp::name_in_tools(None, &server.name)).collect_vec();
    let is_absent = |server: &str| {
        !server.is_empty()
            && mcp::name_in_tools(None, server) == server
            && !known.iter().any(|name| name == server)
            && !SUPPLIED.iter().any(|start| server.starts_with(start))
    };
    let mut findings = Vec::new();
    for file in session.settings.in_force().filter(|file| file.module.plugin.is_none()) {
        // A matcher such as `Write|mcp__files__write` also covers a server that may be absent, so
        // only a server at its start counts.
        let named = file.json.into_iter().flat_map(mcp::named_in).filter(|&(node, server)| {
            node.as_str().and_then(mcp::split_tool).is_some_and(|(first, _)| first == server)
        });
        let named = named.unique_by(|&(_, server)| server);
        for (node, server) in named.filter(|(_, server)| is_absent(server)) {
            let help = match known.iter().find(|name| name.ends_with(&format!("_{server}"))) {
                Some(in_plugin) => format!("did you mean `{in_plugin}`?"),
                None => suggest(server, known.iter().map(String::as_str), "add it, or remove this"),
            };
            let message = format!("no MCP server `{server}` is defined for this folder");
            findings.push(file.at(&node.span).finding(SERVER_ABSENT, message, help));
        }
    }
    findings
}
