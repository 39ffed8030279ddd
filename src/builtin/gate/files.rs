//! The hooks for tools that name a file: `file-ops` approves, and `freeze` confines edits to one
//! folder.

use camino::{Utf8Path, Utf8PathBuf};

use super::finding::GateAnswer;
use super::permissions::Permissions;
use super::{Caller, GateResponse};
use crate::base::fs::{self, At, Optional};
use crate::base::shell;
use crate::model::claude::hook::{Decision, Event};
use crate::model::claude::permission::{Anchors, PermissionRule, is_protected};
use crate::model::session::{Layer, Origin, Settings};

const FREEZE_FILE: &str = "freeze-dir.txt";
/// No system opens a longer path, so the tool will fail by itself.
const MAX_PATH: usize = 4096;

/// A call of a tool that reads or changes files.
#[derive(Debug)]
pub(crate) struct Access<'a> {
    tool: &'a str,
    /// Absolute, with their links and `..` still in them.
    paths: Vec<Utf8PathBuf>,
}

impl<'a> Access<'a> {
    pub(crate) fn of(event: &'a Event, caller: &Caller<'_>) -> Option<Self> {
        let tool = event.tool_name.as_deref()?;
        let inputs = |keys: &'static [&str]| keys.iter().filter_map(|key| event.input(key));
        let paths: Vec<_> = match tool {
            "mcp__filesystem__move_file" => inputs(&["source", "destination"]).collect(),
            "Read"
            | "Edit"
            | "MultiEdit"
            | "Write"
            | "NotebookEdit"
            | "mcp__filesystem__write_file"
            | "mcp__filesystem__edit_file" => {
                inputs(&["file_path", "notebook_path", "path"]).take(1).collect()
            }
            _ => return None,
        };
        // A name such as `routes/$HOME.tsx` may be meant as it stands, so both readings count.
        let readings = paths.into_iter().filter(|path| path.len() <= MAX_PATH).flat_map(|path| {
            let literal = caller.cwd.join(fs::expand_home(path, &caller.home));
            let expanded = locate(path, caller);
            let is_in_doubt = expanded != literal && !path.starts_with('$');
            is_in_doubt.then_some(literal).into_iter().chain([expanded])
        });
        Some(Self { tool, paths: readings.collect() }).filter(|access| !access.paths.is_empty())
    }

    pub(super) fn is_write(&self) -> bool {
        self.tool != "Read"
    }

    pub(super) fn real_paths(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.paths.iter().map(|path| fs::resolve(path))
    }
}

impl std::fmt::Display for Access<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.tool, itertools::join(&self.paths, " "))
    }
}

/// A path with `~`, `$NAME` and `${NAME}` expanded, from the session's folder. A variable that is
/// not set stays as it is.
fn locate(path: &str, caller: &Caller<'_>) -> Utf8PathBuf {
    let mut pieces = path.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = shell::split_variable(piece);
        match (caller.variable)(name) {
            Some(value) => expanded.extend([&*value, rest]),
            None => expanded.extend(["$", piece]),
        }
    }
    caller.cwd.join(fs::expand_home(&expanded, &caller.home))
}

/// Allows a call that Claude Code would allow by a global rule, or that only adds a file to the
/// project. In any doubt this says nothing, and Claude Code applies the rules itself.
pub(crate) fn approve(access: &Access<'_>, caller: &Caller<'_>) -> GateResponse {
    let project = caller.project();
    let [path] = &access.paths[..] else { return GateResponse::default() };
    let is_doubtful = fs::resolve(path) != *path
        || may_be_protected(path, &project, &caller.home)
        || access.is_write() && caller.is_planning();
    if is_doubtful {
        return GateResponse::default();
    }
    let layers =
        vec![Layer::of_user_settings(&caller.claude_dir), Layer::of_project_settings(&project)];
    let permissions = Permissions::of(layers);
    let settings = permissions.settings();
    let allows = |rule: &PermissionRule<'_>| {
        let is_for_tool = match (rule.tool, access.tool) {
            ("Read", "Read") | ("Edit", "Edit" | "Write") => true,
            // Claude Code ignores a `Write(path)` rule, so it counts only where nothing is lost.
            ("Write", "Write") => path.starts_with(&project) && !path.exists(),
            _ => false,
        };
        let anchors = Anchors { home: &caller.home, cwd: &project, source: &caller.claude_dir };
        is_for_tool && rule.specifier.is_some() && rule.paths(anchors).contains(path)
    };
    let mut users = settings.rules(Decision::Allow).filter(|&(origin, _)| origin == Origin::User);
    let rule =
        users.find(|(_, rule)| allows(rule)).filter(|_| !restricts(settings, access, caller));
    let reason = rule.map(|(_, rule)| format!("ccgm file-ops: allowed by `{rule}`."));
    GateResponse::of("file_ops", reason.map(|reason| GateAnswer::Allow.because(reason)))
}

/// Whether Claude Code may ask about a file although a rule allows it. Most files that it protects
/// are hidden ones, so each of those counts.
fn may_be_protected(path: &Utf8Path, project: &Utf8Path, home: &Utf8Path) -> bool {
    let below = path.strip_prefix(project).or(path.strip_prefix(home)).unwrap_or(path);
    is_protected(below) || below.iter().any(|name| name.starts_with('.'))
}

/// What may not be read may not be changed either, and a rule for one editing tool is for all.
fn restricts(settings: &Settings<'_>, access: &Access<'_>, caller: &Caller<'_>) -> bool {
    let names = access.paths.iter().map(|path| fs::normalize(path));
    let paths: Vec<_> = names.chain(access.real_paths()).collect();
    let applies = |rule: &PermissionRule<'_>| {
        rule.tool == "Read"
            || access.is_write()
                && (rule.tool == access.tool || matches!(rule.tool, "Edit" | "Write"))
    };
    let rules = settings.rules(Decision::Deny).chain(settings.rules(Decision::Ask));
    rules.filter(|(_, rule)| applies(rule)).any(|(origin, rule)| {
        let source =
            if origin == Origin::User { caller.claude_dir.clone() } else { caller.project() };
        paths.iter().any(|path| holds(&rule, path, &source, caller))
    })
}

/// Whether a deny or ask rule may be meant for `path`. Claude Code reads `/path` from the settings'
/// folder, but people write it for an absolute path. Both readings count, with and without links
/// resolved.
fn holds(
    rule: &PermissionRule<'_>,
    path: &Utf8Path,
    source: &Utf8Path,
    caller: &Caller<'_>,
) -> bool {
    [source, "/".into()].into_iter().any(|source| {
        let anchors = Anchors { home: &caller.home, cwd: &caller.cwd, source };
        rule.restricts(path, anchors) || {
            let mut paths = rule.paths(anchors);
            paths.base = fs::resolve(&paths.base);
            paths.contains(path)
        }
    })
}

/// Denies an edit outside the frozen folder. A freeze that cannot be read denies every edit.
pub(crate) fn confine(access: &Access<'_>, caller: &Caller<'_>) -> GateResponse {
    let problem = match frozen(caller) {
        _ if !access.is_write() => None,
        Ok(None) => None,
        Ok(Some(dir)) => (access.real_paths().find(|path| !path.starts_with(&dir))).map(|path| {
            format!("edits are frozen to {dir}, and {path} is outside it. Keep to that folder")
        }),
        Err(error) => Some(format!("{error}. Fix that file")),
    };
    let reason =
        problem.map(|problem| format!("ccgm freeze: {problem}, or ask the user to run /unfreeze."));
    GateResponse::of("freeze", reason.map(|reason| GateAnswer::Deny.because(reason)))
}

/// The folder that edits are confined to.
fn frozen(caller: &Caller<'_>) -> fs::Result<Option<Utf8PathBuf>> {
    let text = fs::read_text(&caller.claude_dir.join(FREEZE_FILE)).optional()?.unwrap_or_default();
    let line = text.lines().map(str::trim).find(|line| !line.is_empty());
    Ok(line.map(|dir| fs::resolve(&locate(dir, caller))))
}

pub(crate) fn freeze(dir: &Utf8Path, claude_dir: &Utf8Path) -> fs::Result<()> {
    fs::write_atomic(&claude_dir.join(FREEZE_FILE), format!("{dir}\n").as_bytes(), 0o644)
}

/// Whether there was a freeze to lift.
pub(crate) fn unfreeze(claude_dir: &Utf8Path) -> fs::Result<bool> {
    let file = claude_dir.join(FREEZE_FILE);
    Ok(std::fs::remove_file(&file).at("remove", &file).optional()?.is_some())
}
