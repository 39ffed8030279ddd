//! `port_advisory`: a development server should start on the port that its clone was given.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};

use serde::Deserialize;

use super::clone::CloneIdentity;
use crate::base::shell::ShellCommand;
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

const REGISTRY: &str = "port-registry.json";

#[derive(Deserialize)]
struct Registry {
    #[serde(default)]
    repos: HashMap<String, Ports>,
}

#[derive(Deserialize)]
struct Ports {
    frontend: Option<u16>,
    backend: Option<u16>,
}

pub(super) fn port_advisory(case: &Case<'_>) -> Option<Finding> {
    let words = server_words(case.command)?;
    let path = case.caller.claude_dir.join(REGISTRY);
    let advice = if path.exists() {
        advice(case, &words, &case.settings.json(REGISTRY)?)?
    } else {
        format!("There is no {path}, so this server's port was not checked against other clones.")
    };
    Some(GateAnswer::Advice.because(format!("PORT-CHECK: {advice}")))
}

/// The command in lower case, if it starts a development server.
fn server_words(command: &ShellCommand) -> Option<Vec<String>> {
    let program = command.program().split('@').next()?;
    let args = command.args().iter().map(|arg| &*arg.text);
    let words: Vec<_> = [program].into_iter().chain(args).map(str::to_lowercase).collect();
    let is_dev = |script: &str| script == "dev" || script.starts_with("dev:");
    let starts = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["vite", "build" | "--version" | "--help", ..] => false,
        ["vite", ..]
        | ["wrangler" | "next" | "astro", "dev", ..]
        | ["browser-sync", "start", ..]
        | ["tsx", "watch", ..] => true,
        ["npm" | "pnpm" | "yarn" | "bun", "run", script, ..]
        | ["pnpm" | "yarn" | "bun", script, ..] => is_dev(script) || script == "vite",
        ["node", ref rest @ ..] => {
            let script = rest.iter().find(|arg| !arg.starts_with('-'));
            script.is_some_and(|script| script.contains("server") && !script.contains(' '))
        }
        ["concurrently", ref rest @ ..] => rest.iter().any(|arg| arg.contains("dev")),
        _ => false,
    };
    (starts && !command.is_remote).then_some(words)
}

fn advice(case: &Case<'_>, words: &[String], registry: &Registry) -> Option<String> {
    let repo = &case.checkout()?.repo;
    let ports = registry.repos.get(repo.address()?.name())?;
    let mentions = |text| words.iter().any(|word| word.contains(text));
    let is_backend = mentions("wrangler")
        || mentions("api")
        || mentions("tsx") && (mentions("server") || mentions("watch"));
    let (side, base) =
        if is_backend { ("backend", ports.backend) } else { ("frontend", ports.frontend) };
    let offset = CloneIdentity::of(&repo.root).port_offset();
    let expected = base?.checked_add(offset)?;

    let is_given = mentions("--port") || case.command.assigned("PORT").is_some();
    let given = given_port(words).or_else(|| case.command.assigned("PORT")?.text.parse().ok());
    let mut notes = Vec::new();
    if given.is_some_and(|given| given != expected) || !is_given && offset > 0 {
        notes.push(format!("This clone's {side} port is {expected}; pass `--port {expected}`."));
    }
    for port in [Some(expected), given.filter(|&given| given != expected)].into_iter().flatten() {
        if has_listener(port) {
            notes.push(format!(
                "Port {port} is in use; see whether that server is the one you need."
            ));
        }
    }
    (!notes.is_empty()).then(|| notes.join(" "))
}

fn given_port(words: &[String]) -> Option<u16> {
    let mut words = words.iter().flat_map(|word| word.split(['=', ' ']));
    words.find(|&word| word == "--port")?;
    words.next()?.parse().ok()
}

/// Binding tells this without a process, and without a connection that the server would log.
fn has_listener(port: u16) -> bool {
    [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].into_iter().any(|address| {
        TcpListener::bind((address, port)).is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
    })
}
