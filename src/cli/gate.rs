//! `ccgm gate`

use std::process::ExitCode;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Env;
use super::console::{out, outln};
use crate::claude::hook::Event;
use crate::fs;
use crate::gate::{Session, explain, files};
use crate::refusal::refuse;

/// See how the gate judges a command, or confine edits to one folder
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm gate explain 'git -C app push -f origin main'")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show a line's commands, what each check says and which answer wins; nothing is run
    #[command(after_help = "Example:\n  ccgm gate explain 'git status && rm -rf src'")]
    Explain {
        /// Judge as in the permission modes bypassPermissions, dontAsk and auto
        #[arg(long)]
        bypass: bool,
        /// The line, in quotes
        command: String,
    },
    /// Deny edits outside one folder, in every session, until `ccgm gate unfreeze`
    #[command(after_help = "Example:\n  ccgm gate freeze src/billing")]
    Freeze {
        /// The folder that may still be edited
        #[arg(default_value = ".")]
        dir: String,
    },
    /// Let edits go anywhere again
    #[command(after_help = "Example:\n  ccgm gate unfreeze")]
    Unfreeze,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        match self.action {
            Action::Explain { bypass, command } => {
                let permission_mode = bypass.then(|| "bypassPermissions".into());
                let event = Event { permission_mode, ..Event::default() };
                let variable = |name: &str| env.var(name);
                out!("{}", explain::report(&command, &session(env, &event, &variable))?);
            }
            Action::Freeze { dir } => {
                let dir = fs::resolve(&env.cwd.join(fs::expand_home(&dir, &env.home()?)));
                if !dir.is_dir() {
                    refuse!("{dir} is not a folder; name the one that may still be edited");
                }
                files::freeze(&dir, &env.claude_dir()?)?;
                outln!("Edits are confined to {dir}. `ccgm gate unfreeze` lifts this.");
            }
            Action::Unfreeze => {
                let was_frozen = files::unfreeze(&env.claude_dir()?)?;
                outln!(
                    "{}",
                    if was_frozen { "The freeze is lifted." } else { "Nothing was frozen." }
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Without HOME there are no settings, and the checks must still run.
pub(super) fn session<'a>(
    env: &Env,
    event: &'a Event,
    variable: &'a dyn Fn(&str) -> Option<String>,
) -> Session<'a> {
    let nowhere = |_| Utf8PathBuf::from("/nonexistent");
    Session {
        cwd: fs::normalize(&env.cwd.join(event.cwd.as_deref().unwrap_or(".".into()))),
        home: fs::normalize(&env.home().unwrap_or_else(nowhere)),
        claude_dir: env.claude_dir().unwrap_or_else(nowhere),
        id: event.session_id.as_deref(),
        mode: event.permission_mode.as_deref(),
        variable,
    }
}
