//! The PreToolUse hooks of the gate.

use crate::builtin::gate::files::{self, Access};
use crate::builtin::gate::{Caller, GateResponse, branch_guard, log, verdict};
use crate::cli::Env;
use crate::cli::gate::caller;
use crate::model::claude::hook::{Event, Reply};

#[derive(
    Debug, Clone, Copy, clap::Subcommand, strum::EnumString, strum::EnumIter, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub(in crate::cli) enum GateHook {
    /// PreToolUse: run the gate's checks on a Bash command
    #[command(after_help = "Example:\n  ccgm hook bash-dispatch < event.json")]
    BashDispatch,
    /// PreToolUse: block edits and commits on a repository's default branch
    #[command(after_help = "Example:\n  ccgm hook branch-guard < event.json")]
    BranchGuard,
    /// PreToolUse: approve reads and edits that an allow rule covers
    #[command(after_help = "Example:\n  ccgm hook file-ops < event.json")]
    FileOps,
    /// PreToolUse: deny edits outside the frozen folder
    #[command(after_help = "Example:\n  ccgm hook freeze < event.json")]
    Freeze,
}

impl GateHook {
    pub(super) fn run(self, env: &Env, input: &[u8]) -> anyhow::Result<Reply> {
        let Ok(event) = Event::parse(input) else { return Ok(Reply::Pass) };
        let variable = |name: &str| env.var(name);
        let caller = &caller(env, &event, &variable);
        let Some(response) = self.respond(&event, caller) else { return Ok(Reply::Pass) };
        let access = Access::of(&event, caller).map(|access| access.to_string());
        let subject = access.as_deref().or(event.input("command")).unwrap_or_default();
        log::record(&response, subject, caller, jiff::Timestamp::now());
        Ok(response.reply())
    }

    /// `None` for a call that is not this hook's concern.
    pub(in crate::cli) fn respond(
        self,
        event: &Event,
        caller: &Caller<'_>,
    ) -> Option<GateResponse> {
        let line = event.input("command").filter(|_| event.tool_name.as_deref() == Some("Bash"));
        Some(match (self, line, &Access::of(event, caller)) {
            (Self::BashDispatch, Some(line), _) => verdict::judge(line, caller).response,
            (Self::BranchGuard, Some(line), _) => branch_guard::command(line, caller),
            (Self::BranchGuard, _, Some(access)) => branch_guard::edit(access, caller),
            (Self::FileOps, _, Some(access)) => files::approve(access, caller),
            (Self::Freeze, _, Some(access)) => files::confine(access, caller),
            _ => return None,
        })
    }
}
