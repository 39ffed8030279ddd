//! `ccgm gate`

use std::process::ExitCode;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::console::{out, outln};
use super::{Env, Format};
use crate::base::fs;
use crate::base::refusal::refuse;
use crate::builtin::gate::{Caller, explain, files, log};
use crate::model::claude::hook::Event;
use crate::model::session::ToolCall;

/// Inspect the gate that stops dangerous commands, or freeze edits
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm gate explain 'git -C app push -f origin main'")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show a line's commands, what each check says and which answer wins; nothing is run
    #[command(after_help = "Example:\n  ccgm gate explain 'git status && rm -rf src'")]
    Explain {
        /// Judge as in the permission modes bypassPermissions, dontAsk and auto
        #[arg(long)]
        bypass: bool,
        /// The line, in quotes
        command: String,
    },
    /// List the recent blocks, denials and questions, oldest first
    #[command(after_help = "Example:\n  ccgm gate log --limit 5")]
    Log {
        /// How many entries to list
        #[arg(long, short = 'n', default_value_t = 50)]
        limit: usize,
        /// How to print the entries
        #[arg(long, value_enum, default_value_t = Format::Human)]
        format: Format,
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
        match self.command {
            Command::Explain { bypass, command } => {
                let permission_mode = bypass.then(|| "bypassPermissions".into());
                let event = Event { permission_mode, ..Event::default() };
                let variable = |name: &str| env.var(name);
                out!("{}", explain::report(&command, &caller(env, &event, &variable))?);
                if !is_installed(env, &command) {
                    outln!(
                        "\nThe gate is not installed here, so none of this applies. `ccgm install \
                         --add hooks` installs it,\nand `ccgm why` says what Claude Code decides."
                    );
                }
            }
            Command::Log { limit, format } => list_log(&env.claude_dir()?, limit, format)?,
            Command::Freeze { dir } => {
                let dir = fs::resolve(&env.cwd.join(fs::expand_home(&dir, &env.home()?)));
                if !dir.is_dir() {
                    refuse!("{dir} is not a folder; name the one that may still be edited");
                }
                files::freeze(&dir, &env.claude_dir()?)?;
                outln!("Edits are confined to {dir}. `ccgm gate unfreeze` lifts this.");
            }
            Command::Unfreeze => {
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

/// Whether a session in this folder would put `line` to the gate.
fn is_installed(env: &Env, line: &str) -> bool {
    env.machine(&env.cwd).is_ok_and(|machine| {
        let layers = machine.read_settings();
        let session = layers.session();
        session.policy(None).built_in_hook(&ToolCall::bash(line), "bash-dispatch").is_some()
    })
}

fn list_log(claude_dir: &Utf8Path, limit: usize, format: Format) -> Result<()> {
    let entries = log::recent(claude_dir, limit)?;
    match format {
        Format::Json => outln!("{:#}", serde_json::json!({ "entries": entries })),
        Format::Human => {
            entries.iter().for_each(|entry| outln!("{entry}"));
            if !log::is_on(claude_dir) {
                outln!("The log is turned off by `log = false` in ccgm-gate.toml.");
            } else if entries.is_empty() {
                outln!("The gate has not stopped anything yet.");
            }
        }
    }
    Ok(())
}

/// Without HOME there are no settings, and the checks must still run.
pub(super) fn caller<'a>(
    env: &Env,
    event: &'a Event,
    variable: &'a dyn Fn(&str) -> Option<String>,
) -> Caller<'a> {
    let nowhere = |_| Utf8PathBuf::from("/nonexistent");
    Caller {
        cwd: fs::normalize(&env.cwd.join(event.cwd.as_deref().unwrap_or(".".into()))),
        home: fs::normalize(&env.home().unwrap_or_else(nowhere)),
        claude_dir: env.claude_dir().unwrap_or_else(nowhere),
        id: event.session_id.as_deref(),
        mode: event.permission_mode.as_deref(),
        variable,
    }
}
