//! What Claude Code decides about a tool call. Nothing is run, and hooks have no part in it.
//!
//! A call has one or more *parts*, such as the commands of a Bash line. Each part is judged by the
//! rules and by the client's own checks, the mode has the last word on it, and the strictest part
//! decides. All of this was observed on the client, and `tests/it/why/client.rs` compares the two.
//! Where the client's answer is not known, the answer is [`Answer::Unknown`] and never a guess on
//! the strict side, because people rely on a protection that they are shown.

mod bash;
mod call;
mod expectation;
mod explain;
mod files;
mod near;
mod ruling;
mod tools;

use camino::Utf8PathBuf;

use super::{Origin, Permission, Session, Setting};
use crate::base::fs;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::{Anchors, Mode, PermissionRule};
pub(crate) use call::ToolCall;
pub(crate) use ruling::{Answer, Part, Reason, Ruling};

/// Where a session without a machine is taken to run.
const ANY_PROJECT: &str = "/home/user/project";
const ANY_HOME: &str = "/home/user";

/// The rules, the mode and the folders of a session, ready to judge many calls.
#[derive(Debug, Clone)]
pub(crate) struct Policy<'s, 'a> {
    session: &'s Session<'a>,
    mode: Mode,
    permissions: Vec<Permission<'a>>,
    project: Utf8PathBuf,
    home: Utf8PathBuf,
    claude_dir: Utf8PathBuf,
    /// The project, and the folders of `additionalDirectories`.
    folders: Vec<Utf8PathBuf>,
}

impl<'a> Session<'a> {
    /// The mode that a session starts in.
    pub(crate) fn mode(&self) -> Mode {
        let name = self.settings.text(&["permissions", "defaultMode"]);
        self.available(name.and_then(|name| name.parse().ok()).unwrap_or_default())
    }

    /// `mode`, unless a setting switches it off.
    fn available(&self, mode: Mode) -> Mode {
        let is_set = |keys: &[&str]| self.settings.text(keys) == Some("disable");
        let is_off = match mode {
            Mode::Auto => {
                is_set(&["permissions", "disableAutoMode"]) || is_set(&["disableAutoMode"])
            }
            Mode::BypassPermissions => is_set(&["permissions", "disableBypassPermissionsMode"]),
            _ => false,
        };
        if is_off { Mode::Default } else { mode }
    }

    /// Without a `mode`, that of the settings applies.
    pub(crate) fn policy(&self, mode: Option<Mode>) -> Policy<'_, 'a> {
        self.policy_of(self.permissions(), mode)
    }

    /// The policy that the session would have with these rules in place of its own.
    pub(crate) fn policy_of(
        &self,
        permissions: Vec<Permission<'a>>,
        mode: Option<Mode>,
    ) -> Policy<'_, 'a> {
        let (project, home, claude_dir) = match self.machine {
            Some(machine) => {
                (machine.folder.clone(), machine.home.clone(), machine.claude_dir.clone())
            }
            None => (ANY_PROJECT.into(), ANY_HOME.into(), format!("{ANY_HOME}/.claude").into()),
        };
        let added = (self.settings.list(&["permissions", "additionalDirectories"]))
            .filter(|folder| folder.file.origin != Origin::Project || self.is_trusted())
            .filter_map(|folder| folder.node.as_str())
            .map(|folder| fs::normalize(&project.join(fs::expand_home(folder, &home))));
        let folders = [project.clone()].into_iter().chain(added).collect();
        let mode = mode.map_or_else(|| self.mode(), |mode| self.available(mode));
        Policy { session: self, mode, permissions, project, home, claude_dir, folders }
    }
}

impl<'a> Policy<'_, 'a> {
    /// The same session with other rules.
    pub(crate) fn with_rules(self, permissions: Vec<Permission<'a>>) -> Self {
        Self { permissions, ..self }
    }

    pub(crate) fn decide(&self, call: &ToolCall) -> Ruling<'a> {
        let parts = match self.tool_rule(Decision::Deny, &call.tool) {
            Some(rule) => vec![Part::by_rule(call.text(), rule)],
            None => self.parts(call),
        };
        Ruling::new(self.mode, parts.into_iter().map(|part| self.in_mode(part, call)).collect())
    }

    fn parts(&self, call: &ToolCall) -> Vec<Part<'a>> {
        let parts = match call.access() {
            _ if call.tool == "Bash" => self.line(&call.input),
            Some(access) => vec![self.file_tool(call, access)],
            None => vec![self.other_tool(call)],
        };
        let question = self.tool_rule(Decision::Ask, &call.tool);
        let grant = self.tool_rule(Decision::Allow, &call.tool);
        let by_tool = |part: Part<'a>| match (question, grant) {
            (Some(rule), _) if part.answer != Answer::Deny => Part::by_rule(&part.text, rule),
            (_, Some(rule)) if part.is_open() => Part::by_rule(&part.text, rule),
            _ => part,
        };
        parts.into_iter().map(by_tool).collect()
    }

    /// What the mode makes of a part.
    fn in_mode(&self, part: Part<'a>, call: &ToolCall) -> Part<'a> {
        let is_sandboxed = call.tool == "Bash" && self.sandbox_may_allow();
        match self.mode {
            Mode::BypassPermissions if part.is_open() => {
                Part::new(&part.text, Answer::Allow, "bypassPermissions mode needs no rule")
            }
            _ if is_sandboxed && part.is_open() => {
                part.then(Answer::Unknown, "the sandbox may run it without a question")
            }
            Mode::DontAsk if part.answer == Answer::Ask => {
                part.then(Answer::Deny, "dontAsk mode denies what it would ask about")
            }
            _ if self.has_classifier(call) && part.is_for_classifier() => {
                part.then(Answer::Unknown, "the classifier of auto mode may decide")
            }
            _ => part,
        }
    }

    /// Plan mode borrows the classifier where the account has it, but not for editing tools.
    fn has_classifier(&self, call: &ToolCall) -> bool {
        let is_borrowed = || {
            self.session.settings.get(&["useAutoModeDuringPlan"]).is_none_or(Setting::is_true)
                && self.session.available(Mode::Auto) == Mode::Auto
                && !call.is_edit()
        };
        self.mode == Mode::Auto || self.mode == Mode::Plan && is_borrowed()
    }

    fn sandbox_may_allow(&self) -> bool {
        let setting = |key| self.session.settings.get(&["sandbox", key]);
        setting("enabled").is_some_and(Setting::is_true)
            && setting("autoAllowBashIfSandboxed").is_none_or(Setting::is_true)
    }

    fn accepts_edits(&self) -> bool {
        matches!(self.mode, Mode::AcceptEdits | Mode::Auto)
    }

    /// The first rule in force on the list for `decision` that `matches` accepts.
    fn find(
        &self,
        decision: Decision,
        matches: impl Fn(&PermissionRule<'a>, &Permission<'a>) -> bool,
    ) -> Option<&Permission<'a>> {
        self.permissions.iter().find(|permission| {
            permission.decision == decision
                && permission.status.is_active()
                && permission.rule.as_ref().is_some_and(|rule| matches(rule, permission))
        })
    }

    /// A rule for every use of a tool.
    fn tool_rule(&self, decision: Decision, tool: &str) -> Option<&Permission<'a>> {
        let every_use = PermissionRule { tool, specifier: None };
        self.find(decision, |rule, _| rule.specifier.is_none() && rule.covers(&every_use))
    }

    /// The folders that the path rules of `origin` start from.
    fn anchors(&self, origin: Origin) -> Anchors<'_> {
        let source = if origin == Origin::User { &self.claude_dir } else { &self.project };
        Anchors { home: &self.home, cwd: &self.project, source }
    }
}
