//! How Claude Code starts one hook of the type `command`: the program, its arguments and its folder.

use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::event::Input;
use super::reason::FailureReason;
use super::scratch::Scratch;
use crate::base::text;
use crate::model::claude::command::{CommandLine, FOLDERS};
use crate::model::session::Hook;

const POWERSHELL: [&str; 6] =
    ["pwsh", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];
/// PowerShell would turn a script's status 2 into 1. The client keeps it, so that it still blocks.
const KEEP_BLOCK: &str = "if (-not $? -and $LASTEXITCODE -eq 2) { exit 2 }";

/// The process for `event`, or why the client would not get as far as starting one.
pub(super) fn process(
    hook: &Hook<'_>,
    event: &Input<'_>,
    scratch: &Scratch,
) -> Result<Command, FailureReason> {
    let words = words(hook, scratch)?;
    let mut process = scratch.command(&words[0]);
    process.args(&words[1..]);
    if event.cwd.is_dir() {
        process.current_dir(&event.cwd);
    }
    if let Some(level) = event.json["effort"]["level"].as_str() {
        process.env("CLAUDE_EFFORT", level);
    }
    if matches!(event.name, "SessionStart" | "Setup" | "CwdChanged" | "FileChanged") {
        process.env("CLAUDE_ENV_FILE", scratch.transcript.with_extension("sh"));
    }
    Ok(process)
}

/// The program and its arguments. The client fills in the [`FOLDERS`], unless `/bin/sh` does that.
fn words(hook: &Hook<'_>, scratch: &Scratch) -> Result<Vec<String>, FailureReason> {
    match hook.command() {
        Some(CommandLine::Shell(_)) => Ok(["/bin/sh", "-c", hook.runs()].map(String::from).into()),
        Some(CommandLine::Direct(words)) => words.iter().map(|word| fill(word, scratch)).collect(),
        None => {
            let mut line = format!("{}\n{KEEP_BLOCK}", hook.runs());
            for name in FOLDERS {
                line = line.replace(&format!("${{{name}}}"), &format!("${{env:{name}}}"));
            }
            Ok(POWERSHELL.into_iter().map(String::from).chain([line]).collect())
        }
    }
}

/// `word` with the value of each folder and, in a plugin, of each `${user_config.KEY}`.
fn fill(word: &str, scratch: &Scratch) -> Result<String, FailureReason> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{([^${}]+)\}").expect("the pattern is valid"));
    let is_plugin = scratch.variable("CLAUDE_PLUGIN_ROOT").is_some();
    let mut edits = Vec::new();
    for reference in REFERENCE.captures_iter(word) {
        let name = &reference[1];
        let value = match name.strip_prefix("user_config.") {
            Some(key) if is_plugin => Some(option(key, scratch)?),
            _ => scratch.variable(name).filter(|_| FOLDERS.contains(&name)),
        };
        edits.extend(value.map(|value| (reference.get_match().range(), value.to_owned())));
    }
    Ok(text::replace(word, edits))
}

/// The client also gives a hook each option as a variable, so that is how a test sets one.
fn option<'s>(key: &str, scratch: &'s Scratch) -> Result<&'s str, FailureReason> {
    let name = key.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let variable = format!("CLAUDE_PLUGIN_OPTION_{name}");
    scratch.variable(&variable).ok_or_else(|| {
        FailureReason::new(
            format!("the hook is not started, because the plugin's option `{key}` is not set"),
            format!("give the test a value with `env.{variable} = \"...\"`"),
        )
    })
}

/// What a hook of any type runs, as the settings have it.
pub(super) fn shown(hook: &Hook<'_>) -> String {
    let Some(CommandLine::Direct(words)) = hook.command() else { return hook.runs().to_owned() };
    let args = words[1..].iter().map(|arg| format!(" {arg:?}")).join("");
    format!("{}{args}", hook.runs())
}
