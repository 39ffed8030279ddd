//! The hooks that a plan registers, in the order that a session meets their events.

use itertools::Itertools;
use serde::Serialize;

use super::page::{LinkedText, PageRenderer};
use crate::base::text::one_line;
use crate::base::{fs, secrets};
use crate::model::catalog::{Module, Plan};
use crate::model::claude::command;
use crate::model::claude::matcher::Matcher;
use crate::model::claude::reply::Effect;
use crate::model::session::{Hook, Session};

/// Other events follow these, by name.
const SESSION: [&str; 13] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Stop",
    "SessionEnd",
];

#[derive(Debug, Serialize)]
pub(super) struct EventRows {
    pub(super) name: String,
    pub(super) hooks: Vec<ListedHook>,
}

#[derive(Debug, Serialize)]
pub(super) struct ListedHook {
    /// `None` when it fires for everything.
    pub(super) matcher: Option<String>,
    /// Its `if`, which a tool call must match too.
    pub(super) condition: Option<String>,
    /// The skill, command or agent to whose use it is limited.
    pub(super) within: Option<String>,
    /// `command`, `prompt`, `http` and so on.
    kind: String,
    is_async: bool,
    /// The file that declares it.
    declared_in: LinkedText,
    /// Why it does not run.
    pub(super) inactive: Option<String>,
    command: String,
    /// The script that the command runs, else the start of the command.
    pub(super) script: LinkedText,
    pub(super) module: LinkedText,
    /// The file that registers the hook, and its script, pinned to the commit that the site shows.
    pub(super) sources: Vec<LinkedText>,
}

/// A case of a module's `hook-tests.toml`, which shows what its hooks do.
#[derive(Debug, Serialize)]
pub(super) struct HookExample<'s> {
    name: String,
    event: &'s str,
    tool: Option<&'s str>,
    /// The command, the path or the prompt.
    subject: Option<String>,
    outcome: Effect,
    /// What Claude is told.
    says: Option<String>,
}

/// The examples of a module, unless neither it nor a dependency registers a hook.
pub(super) fn examples<'s>(page: &PageRenderer<'_>, module: &'s Module) -> Vec<HookExample<'s>> {
    let closure = || page.site.publication.catalog.closure(module).modules;
    let tests = module
        .hook_tests
        .iter()
        .filter(|_| closure().iter().any(|needed| page.site.facts(needed).hooks > 0));
    let examples = tests.flat_map(|tests| &tests.cases).map(|case| HookExample {
        name: secrets::hide(case.name.get_ref()),
        event: case.event.get_ref(),
        tool: case.tool.as_ref().map(|tool| tool.get_ref().as_str()),
        subject: case.subject().map(secrets::hide),
        outcome: case.expect,
        says: case.says.as_deref().map(secrets::hide),
    });
    examples.collect()
}

impl ListedHook {
    /// When it runs, in a few words.
    pub(super) fn occasion(&self) -> String {
        let limits = [
            self.matcher.as_ref().map(|matcher| matcher.replace('|', ", ")),
            self.condition.as_ref().map(|condition| format!("if {condition}")),
            self.within.as_ref().map(|prompt| format!("in {prompt}")),
        ];
        match limits.into_iter().flatten().join(" ").as_str() {
            "" => "always".to_owned(),
            limits => one_line(limits, 80),
        }
    }

    /// Where to read the hook: its script, else the file that registers it, else its module.
    pub(super) fn url(&self) -> Option<String> {
        let links = [&self.script].into_iter().chain(self.sources.first()).chain([&self.module]);
        links.filter_map(|link| link.url.clone()).next()
    }
}

/// The hooks of a session. The scripts that they run are looked for in `plan`.
pub(super) fn events(
    page: &PageRenderer<'_>,
    session: &Session<'_>,
    plan: &Plan<'_>,
) -> Vec<EventRows> {
    // A hook that another one replaces is the same command, and needs no second row.
    let hooks = session.hooks().into_iter().filter(|hook| hook.status.hidden_by().is_none());
    let rows = hooks.map(|hook| (hook.event.to_owned(), row(page, &hook, plan)));
    let rank = |name: &str| SESSION.iter().position(|&known| known == name).unwrap_or(usize::MAX);
    let events = rows.into_group_map().into_iter().map(|(name, hooks)| EventRows { name, hooks });
    events.sorted_by_cached_key(|event| (rank(&event.name), event.name.clone())).collect()
}

fn row(page: &PageRenderer<'_>, hook: &Hook<'_>, plan: &Plan<'_>) -> ListedHook {
    let found = hook.at.file;
    let written =
        hook.command().map_or_else(|| hook.runs().to_owned(), |command| command.to_string());
    let (module, command) = (found.module, written.replace("__CCGM__", "ccgm"));
    // A script may also be named inside quotes, as in `sh -c 'python3 SCRIPT'`.
    let unquoted = command.replace(['"', '\''], "");
    let loose = unquoted.split([' ', '\n', ';', ')', '=']).map(str::to_owned);
    let words = command::split(&command).into_iter().flat_map(|call| call.words).chain(loose);
    // The hook of a skill may name a script in the skill's own folder.
    let beside = |word: &str| {
        let variables = ["${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/"];
        let path = variables.iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word);
        let folder = found.file.entry.target.parent().filter(|_| hook.is_in_prompt())?;
        path.contains('/').then(|| fs::normalize(&folder.join(path)))
    };
    let targets = words.flat_map(|word| [module.path_in(&word), beside(&word)]).flatten();
    let mut files = targets.filter_map(|target| {
        plan.files().map(|(_, file)| file).find(|file| *file.entry.target == target)
    });
    let file = files.next();
    let script = match file {
        Some(file) => {
            page.file_link(&file.origin).named(file.entry.target.file_name().unwrap_or(""))
        }
        None => page.link(label(&command), None),
    };
    let sources = [found.file].into_iter().chain(file);
    ListedHook {
        matcher: (hook.matcher() != Matcher::Everything).then(|| hook.pattern.to_owned()),
        condition: hook.text("if").map(str::to_owned),
        kind: hook.text("type").unwrap_or("command").to_owned(),
        is_async: hook.is_async(),
        declared_in: page.file_link(&found.file.origin),
        within: hook.is_in_prompt().then(|| found.file.title()),
        inactive: hook.status.reason(),
        command,
        script,
        module: page.module_link(&module.name),
        sources: sources.map(|file| page.source_link(&file.origin)).collect(),
    }
}

/// A few words for a command that runs no script of the set-up. One that has several lines often
/// starts with a comment.
fn label(command: &str) -> String {
    let first_line = command.trim().lines().next().unwrap_or_default().trim_start_matches("# ");
    one_line(first_line.rfind("ccgm ").map_or(first_line, |at| &first_line[at..]), 60)
}
