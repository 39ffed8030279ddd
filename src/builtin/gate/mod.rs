//! The tool-call gate: what Claude Code's PreToolUse hooks answer for a command or a file.
//!
//! `crate::base::shell` turns a line into the commands that would run, the table in `checks` judges each one,
//! and `verdict` combines what they said. `branch_guard` and `files` are hooks of their own. All of
//! it guards against accidents: a script, an alias or another language gets past it.

pub(crate) mod branch_guard;
mod checks;
mod command_pattern;
pub(crate) mod diagnose;
pub(crate) mod explain;
pub(crate) mod files;
mod finding;
mod git_command;
mod line;
pub(crate) mod log;
mod overrides;
mod permissions;
mod repo;
mod settings;
mod unread;
mod variables;
pub(crate) mod verdict;

use camino::Utf8PathBuf;

use crate::base::fs;
use crate::model::claude::hook::{Decision, MAX_CONTEXT_CHARS, Reply};
use finding::{Finding, GateAnswer};

/// The session that makes a tool call, as far as a hook can see it.
pub(crate) struct Caller<'a> {
    /// The folder that the call starts in.
    pub(crate) cwd: Utf8PathBuf,
    pub(crate) home: Utf8PathBuf,
    pub(crate) claude_dir: Utf8PathBuf,
    /// Claude Code's id for the session, and its permission mode.
    pub(crate) id: Option<&'a str>,
    pub(crate) mode: Option<&'a str>,
    /// Looks a variable up in the hook's own environment.
    pub(crate) variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Caller<'_> {
    /// The folder that Claude Code was started in.
    fn project(&self) -> Utf8PathBuf {
        fs::normalize(&self.cwd.join((self.variable)("CLAUDE_PROJECT_DIR").unwrap_or_default()))
    }

    fn is_planning(&self) -> bool {
        self.mode == Some("plan")
    }

    /// Whether the user has chosen not to be asked, so that nobody may be there to answer.
    fn is_unattended(&self) -> bool {
        matches!(self.mode, Some("bypassPermissions" | "dontAsk" | "auto"))
    }
}

/// What one of the gate's hooks has decided about a call.
#[derive(Debug, Default)]
pub(crate) struct GateResponse {
    /// `None` leaves the call to Claude Code.
    decision: Option<Finding>,
    /// The check or the hook that has decided.
    check: &'static str,
    /// Text for the model, which decides nothing.
    advice: Vec<String>,
}

impl GateResponse {
    fn of(check: &'static str, decision: Option<Finding>) -> Self {
        Self { decision, check, advice: Vec::new() }
    }

    pub(crate) fn reply(self) -> Reply {
        use GateAnswer::{Advice, Allow, Block, Confirm, Defer, Deny, Loss, Routine};
        let context = (!self.advice.is_empty())
            .then(|| self.advice.join("\n").chars().take(MAX_CONTEXT_CHARS).collect());
        let (decision, reason) = match self.decision.map(|found| (found.answer, found.reason)) {
            Some((Block, reason)) => return Reply::Block(reason),
            Some((Deny, reason)) => (Decision::Deny, reason),
            Some((Routine | Confirm | Loss, reason)) => (Decision::Ask, reason),
            Some((Allow, reason)) => (Decision::Allow, reason),
            Some((Advice | Defer, _)) | None => {
                return context
                    .map_or(Reply::Pass, |text| Reply::Context { event: "PreToolUse", text });
            }
        };
        Reply::Decide { decision, reason, context }
    }
}
