//! `ccgm dream`

mod run;

use std::process::ExitCode;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Time;

use super::console::{errln, out, outln, warn};
use super::{Env, Format};
use crate::base::http::{CERTIFICATE_VARIABLES, PROXY_VARIABLES};
use crate::base::text::count;
use crate::builtin::dream::review::{Method, ReviewOutcome};
use crate::builtin::dream::schedule::Scheduler;
use crate::builtin::dream::{Dreaming, Progress, queue};

/// `list` covers today and the days before it, this many in all.
const LISTED_DAYS: i64 = 8;

/// The variables that move what a run reads and writes.
const PLACES: [&str; 3] = ["CLAUDE_CONFIG_DIR", "CCGM_LEARNINGS_DIR", "CCGM_DREAMING_DIR"];

/// Propose learnings from past sessions, and review the proposals
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm dream run && ccgm dream list")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Run(run::Args),
    /// Print the last run, its cost and its error, and the proposals that are waiting
    #[command(after_help = "Example:\n  ccgm dream status --format json")]
    Status {
        /// How to print the status
        #[arg(long, value_enum, default_value_t = Format::Human)]
        format: Format,
    },
    /// List the open proposals of the last 8 days, the most confident first
    #[command(after_help = "Example:\n  ccgm dream list --all --json")]
    List {
        /// Include every day and every status
        #[arg(long)]
        all: bool,
        /// Print each proposal as it is stored, one to a line
        #[arg(long)]
        json: bool,
    },
    /// Write pending proposals to the learnings store
    #[command(after_help = "Example:\n  ccgm dream apply 5be1d09c7a34")]
    Apply(Ids),
    /// Reject pending proposals, or withdraw automatic ones that have not taken effect yet
    #[command(after_help = "Example:\n  ccgm dream reject 5be1d09c7a34")]
    Reject(Ids),
    /// Print the scheduler entry for a nightly run; nothing is installed
    #[command(after_help = "Example:\n  ccgm dream schedule systemd --at 04:15")]
    Schedule {
        /// The scheduler [default: `launchd` on macOS, else `cron`]
        scheduler: Option<Scheduler>,
        /// The local time of the run
        #[arg(long, value_name = "HH:MM", default_value = "03:30")]
        at: Time,
    },
}

#[derive(Debug, clap::Args)]
struct Ids {
    /// The ids from `ccgm dream list`; the command stops at the first that is refused
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub(super) struct Stderr;

impl Progress for Stderr {
    fn step(&self, message: &str) {
        errln!("{message}");
    }

    fn warn(&self, message: &str) {
        warn(message);
    }
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let dreaming = env.dreaming()?;
        match self.command {
            Command::Run(args) => args.run(env, dreaming),
            Command::Status { format } => status(&dreaming, format),
            Command::List { all, json } => list(&dreaming, all, json),
            Command::Apply(ids) => ids.decide(env, &dreaming, Method::Accept),
            Command::Reject(ids) => ids.decide(env, &dreaming, Method::Reject),
            Command::Schedule { scheduler, at } => {
                schedule(env, &dreaming, scheduler.unwrap_or(Scheduler::NATIVE), at)
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn status(dreaming: &Dreaming, format: Format) -> Result<()> {
    // Nobody reads the warnings of a scheduled run.
    dreaming.settings().map(drop).unwrap_or_else(warn);
    let overview = dreaming.overview()?;
    match format {
        Format::Human => out!("{}", overview.to_text()?),
        Format::Json => outln!("{}", serde_json::to_string_pretty(&overview)?),
    }
    Ok(())
}

fn list(dreaming: &Dreaming, all: bool, json: bool) -> Result<()> {
    let before = Some(dreaming.today() - LISTED_DAYS.days());
    let rows = dreaming.proposals()?;
    let (shown, hidden): (Vec<_>, Vec<_>) = (rows.iter()).partition(|row| {
        all || row.is_dwelling(dreaming) || (row.is_pending() && row.day > before)
    });
    let shown = shown.iter().map(|row| &row.fields).collect_vec();
    if json {
        shown.iter().for_each(|fields| outln!("{fields}"));
    } else if shown.is_empty() {
        errln!("No recent proposal is waiting.");
    } else {
        out!("{}", queue::to_text(dreaming, &shown)?);
        errln!("Decide with `ccgm dream apply ID` or `ccgm dream reject ID`.");
    }
    match hidden.iter().filter(|row| row.is_pending()).count() {
        0 => {}
        older => errln!("`--all` adds {}.", count(older, "older pending proposal")),
    }
    Ok(())
}

impl Ids {
    fn decide(self, env: &Env, dreaming: &Dreaming, method: Method) -> Result<()> {
        let agent = env.agent()?;
        for id in self.ids {
            match dreaming.decide(&id, method, &agent)? {
                ReviewOutcome::Applied(event) => {
                    outln!("Applied {id}; see `ccgm learnings show {event}`.")
                }
                ReviewOutcome::Rejected => outln!("Rejected {id}."),
                ReviewOutcome::Withdrawn => outln!("Withdrew {id} before it took effect."),
                ReviewOutcome::Unchanged(status) => outln!("{id} is already {status}."),
            }
        }
        Ok(())
    }
}

fn schedule(env: &Env, dreaming: &Dreaming, scheduler: Scheduler, at: Time) -> Result<()> {
    let ccgm = std::env::current_exe().context("cannot find the path of ccgm")?;
    let home = env.home()?;
    let place = |name| {
        let dir = crate::base::fs::expand_home(&env.var(name)?, &home);
        Some(format!("{name}={}", env.cwd.join(dir)))
    };
    let paths = PLACES.into_iter().chain(CERTIFICATE_VARIABLES);
    let mut variables = paths.filter_map(place).collect_vec();
    for name in PROXY_VARIABLES.into_iter().chain(["ANTHROPIC_BASE_URL"]) {
        match env.var(name) {
            // Other users can read a command line, and so could read the password.
            Some(address) if address.contains('@') => warn(format!(
                "the entry leaves out {name}, because it holds a login; set it in {}",
                dreaming.root.join(".env")
            )),
            value => variables.extend(value.map(|value| format!("{name}={value}"))),
        }
    }
    out!("{}", scheduler.entry(&Utf8PathBuf::try_from(ccgm)?, &variables, at)?);
    Ok(())
}
