//! `ccgm hook NAME`: an event on stdin, a reply in Claude Code's protocol.

mod edit;
pub(super) mod gate;
mod learnings;
mod workspace;

use std::process::ExitCode;

use super::Env;
use super::console::{errln, outln};
use crate::model::claude::hook::Reply;

/// Answer a hook event; Claude Code runs this for you
#[derive(Debug, clap::Subcommand)]
#[command(after_help = "Example:\n  ccgm hook bash-dispatch < event.json")]
pub(super) enum BuiltInHook {
    #[command(flatten)]
    Workspace(workspace::WorkspaceHook),
    #[command(flatten)]
    Gate(gate::GateHook),
    #[command(flatten)]
    Learnings(learnings::LearningsHook),
    #[command(flatten)]
    Edit(edit::EditHook),
}

impl BuiltInHook {
    pub(super) fn named(name: &str) -> Option<Self> {
        (name.parse().map(Self::Gate))
            .or_else(|_| name.parse().map(Self::Workspace))
            .or_else(|_| name.parse().map(Self::Learnings))
            .or_else(|_| name.parse().map(Self::Edit))
            .ok()
    }

    pub(super) fn run(self, env: &Env) -> anyhow::Result<ExitCode> {
        let input = env.stdin()?;
        let reply = match self {
            Self::Workspace(hook) => hook.run(env, &input),
            Self::Gate(hook) => hook.run(env, &input),
            Self::Learnings(hook) => hook.run(env, &input),
            Self::Edit(hook) => hook.run(env, &input),
        }?;
        if let Reply::Block(reason) = &reply {
            errln!("{}", reason.trim_end());
            return Ok(ExitCode::from(2));
        }
        if let Reply::Plain(text) = &reply {
            outln!("{}", text.trim_end());
        }
        if let Some(json) = reply.to_json() {
            outln!("{json}");
        }
        Ok(ExitCode::SUCCESS)
    }
}
