//! What would keep an install from working, and is not ccgm's to change.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::answers::BINARY;
use super::document::Document;
use super::proposal::Change;
use super::{Folder, Proposal, twins};
use crate::catalog::{Plan, Scope};
use crate::claude::component::Component;
use crate::claude::folder::{self, Mention};
use crate::claude::settings::{self, Registration};
use crate::fs;

const START_UP_FILES: [&str; 5] =
    [".bashrc", ".bash_profile", ".bash_aliases", ".zshrc", ".profile"];

/// Words that start a command and are no program.
const SHELL_WORDS: &[&str] = &[
    "!", ".", ":", "[", "[[", "{", "case", "cd", "command", "echo", "eval", "exec", "exit",
    "export", "false", "for", "if", "printf", "read", "set", "source", "test", "true", "type",
    "while",
];

/// The shell installer's alias, which hides this program in interactive shells.
pub(crate) fn aliases(home: &Utf8Path) -> Vec<String> {
    let mut warnings = Vec::new();
    for path in START_UP_FILES.map(|name| home.join(name)) {
        let bytes = fs::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().positions(|line| line.trim_start().starts_with("alias ccgm="));
        warnings.extend(lines.map(|index| {
            format!(
                "{path}:{}: `alias ccgm=` hides this program in your shell; remove the line",
                index + 1
            )
        }));
    }
    warnings
}

/// Hooks that look in `~/.claude` for scripts that go into another folder, by `CLAUDE_CONFIG_DIR`.
pub(crate) fn misdirected_hooks(
    plan: &Plan<'_>,
    dir: &Utf8Path,
    home: &Utf8Path,
) -> Option<String> {
    let usual = home.join(".claude");
    if fs::resolve(&usual) == fs::resolve(dir) {
        return None;
    }
    let is_missed = |found: Mention<'_>| {
        found.folder == folder::Folder::Home
            && plan.files().any(|(_, file)| file.entry.target.as_str() == found.target)
            && !usual.join(found.target).exists()
    };
    let modules = plan.modules.iter().filter(|&&module| {
        let settings = Plan { modules: vec![module] }.settings();
        let hooks = settings::registrations(&settings);
        hooks.iter().any(|hook| folder::mentions(hook.runs).any(is_missed))
    });
    let names = modules.map(|module| &module.name).join(", ");
    (!names.is_empty()).then(|| {
        format!(
            "the hooks of {names} run scripts in {usual}, not in {dir}, so they will fail and may \
             block tool calls; make {usual} a link to that folder, or unset CLAUDE_CONFIG_DIR"
        )
    })
}

/// The programs that the plan's hooks start and that no folder of `path` holds.
pub(crate) fn missing_interpreters(
    plan: &Plan<'_>,
    scope: Scope,
    path: &[Utf8PathBuf],
) -> Vec<String> {
    let mut needs = Vec::new();
    for &module in &plan.modules {
        settings::retain_handlers(&mut Plan { modules: vec![module] }.settings(), |_, handler| {
            let command = handler["command"].as_str().unwrap_or_default();
            let command =
                command.replace(BINARY, if scope == Scope::Project { "ccgm" } else { ":" });
            needs.extend(interpreter(&command, plan).map(|program| (program, &module.name)));
            true
        });
    }
    // Joining an absolute program to a folder gives the program.
    let is_found =
        |program: &str| path.iter().chain([&"/".into()]).any(|dir| dir.join(program).is_file());
    (needs.into_iter().unique().into_group_map().into_iter().sorted())
        .filter(|(program, _)| !is_found(program))
        .map(|(program, modules)| {
            format!(
                "`{program}` is not on PATH, and the hooks of {} need it",
                modules.iter().join(", ")
            )
        })
        .collect()
}

/// The program that a hook command needs: its first word, or what that script's `#!` names.
fn interpreter(command: &str, plan: &Plan<'_>) -> Option<String> {
    let first = program(shlex::Shlex::new(command))?;
    if let Some((_, script)) = plan.files().find(|(_, file)| mentions(&first, &file.entry.target)) {
        let line = script.source.as_ref()?.text.lines().next()?.strip_prefix("#!")?;
        return program(line.split_whitespace().map(str::to_owned));
    }
    let is_plain = first.chars().all(|c| c.is_ascii_alphanumeric() || "/._+-".contains(c))
        && !first.contains("__");
    let is_findable = first.starts_with('/') || !first.contains('/');
    (is_plain && is_findable && !SHELL_WORDS.contains(&first.as_str())).then_some(first)
}

fn program(mut words: impl Iterator<Item = String>) -> Option<String> {
    words.find(|word| {
        !word.contains('=') && !word.starts_with('-') && word.rsplit('/').next() != Some("env")
    })
}

/// What will not work as meant in the folder once the proposal is carried out.
pub(crate) fn afterwards(proposal: &Proposal<'_>) -> Vec<String> {
    let changes = &proposal.report.changes;
    if changes.is_empty() {
        return Vec::new();
    }
    let path = proposal.folder.dir.join(settings::FILE);
    let after = match changes.iter().find(|change| change.target.as_str() == settings::FILE) {
        Some(change) => change.new.clone().and_then(|new| Document::parse(&path, new).ok()),
        None => Document::read(&path).ok().flatten(),
    };
    let hooks = after.iter().flat_map(|file| settings::registrations(&file.value)).collect_vec();
    let stranded = stranded_hooks(changes, &hooks, &path);
    [stranded, doubled_hooks(&hooks, proposal.folder), hidden_commands(proposal)].concat()
}

/// Hooks that stay in the settings though the script that they run is removed. Python exits with 2
/// for a missing script, which blocks the tool call.
fn stranded_hooks(changes: &[Change], hooks: &[Registration<'_>], path: &Utf8Path) -> Vec<String> {
    let removed = changes.iter().filter(|change| change.new.is_none()).collect_vec();
    hooks
        .iter()
        .filter_map(|hook| {
            let script = &removed.iter().find(|change| mentions(hook.runs, &change.target))?.target;
            Some(format!(
                "your {} hook in {path} runs {script}, which is removed; take the hook out",
                hook.event
            ))
        })
        .collect()
}

/// Hooks that differ only in how they spell the Claude folder, in groups that are no twins. The
/// client runs both.
fn doubled_hooks(hooks: &[Registration<'_>], folder: &Folder) -> Vec<String> {
    let path = folder.dir.join(settings::FILE);
    let spellings = hooks.iter().unique_by(|hook| (hook.event, hook.matcher, hook.runs));
    let doubled =
        spellings.duplicates_by(|hook| (hook.event, hook.matcher, twins::words(hook.runs, folder)));
    doubled
        .map(|Registration { event, runs, .. }| {
            format!("{path} has the {event} hook `{runs}` in two spellings; take yours out")
        })
        .collect()
}

/// Commands that a skill hides from now on. `ccgm check` cannot know which modules are added
/// together, nor what the user has.
fn hidden_commands(proposal: &Proposal<'_>) -> Vec<String> {
    let changes = &proposal.report.changes;
    let added = changes.iter().filter(|change| !change.replaces());
    let names = added.filter_map(|change| Component::at(&change.target)).map(|found| found.name);
    let is_there = |target: &str| {
        let change = changes.iter().find(|change| change.target.as_str() == target);
        change.map_or_else(|| proposal.folder.dir.join(target).exists(), |it| it.new.is_some())
    };
    (names.unique())
        .map(|name| (format!("skills/{name}/SKILL.md"), format!("commands/{name}.md")))
        .filter(|(skill, command)| is_there(skill) && is_there(command))
        .map(|(skill, command)| format!("{skill} hides {command}, which will never run"))
        .collect()
}

/// Whether a command names the file at a target of the Claude folder.
pub(super) fn mentions(command: &str, target: &Utf8Path) -> bool {
    command.match_indices(target.as_str()).any(|(at, found)| {
        let rest = &command[at + found.len()..];
        command[..at].ends_with(".claude/")
            && !rest.starts_with(|c: char| c.is_alphanumeric() || "._-/".contains(c))
    })
}
