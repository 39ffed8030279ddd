//! `ccgm learnings`

mod list;
mod search;
mod write;

use std::process::ExitCode;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde_json::json;

use super::Env;
use super::console::{out, outln, warn};
use super::dream::Stderr;
use crate::base::refusal::refuse;
use crate::base::text::count;
use crate::builtin::dream::Dreaming;
use crate::builtin::learnings::history::StoreHistory;
use crate::builtin::learnings::projection::Log;
use crate::builtin::learnings::{PlainName, Store};

/// Record what a session learned, and find it again
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  ccgm learnings log --type tool --content 'Use pnpm here, not npm'
  ccgm learnings search pnpm

Exit codes: 1 unknown id, 2 invalid input, 3 the learning has changed, 4 _global was refused")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Write(write::Command),
    Search(search::Args),
    List(list::Args),
    /// Print a learning, its hash and its history
    #[command(after_help = "Example:\n  ccgm learnings show 3f9c2a71b0de")]
    Show {
        /// The id of a learning, or of any event in its history
        id: String,
        /// The project to look in first [default: the one this folder belongs to]
        #[arg(long, value_name = "NAME")]
        project: Option<PlainName>,
        /// Print JSON, with the events as they are stored
        #[arg(long)]
        json: bool,
    },
    /// Choose whether a search reads every project
    #[command(after_help = "Example:\n  ccgm learnings config cross-project on")]
    Config {
        /// The setting to change
        #[arg(value_parser = ["cross-project"])]
        setting: String,
        /// Its new value
        #[arg(value_parser = ["on", "off"])]
        value: String,
    },
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let store = env.learnings()?;
        match self.command {
            Command::Write(command) => return command.run(env, &store),
            Command::Search(args) => args.run(env, &store)?,
            Command::List(args) => args.run(env, &store)?,
            Command::Show { id, project, json } => {
                let project = project.unwrap_or_else(|| env.project_at(&env.cwd));
                let Some(log) = store.find(&id, &project)? else {
                    refuse!(
                        "no project has a learning {id:?}; `ccgm learnings search` shows the ids"
                    );
                };
                let history = StoreHistory::of(&log, &id, Timestamp::now());
                if json {
                    outln!("{:#}", json!(history));
                } else {
                    out!("{}", history.to_text()?);
                }
            }
            Command::Config { value, .. } => {
                store.configure("cross_project_search", json!(value == "on"))?;
                outln!("{}", json!({ "cross_project_search": value == "on" }));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn warn_of_skipped_lines(log: &Log) {
    if let Some(first) = log.skipped.first() {
        let lines = count(log.skipped.len(), "line");
        warn(format!("skipped {lines} with no event, from {first}; fix or delete each"));
    }
}

impl Env {
    pub(super) fn learnings(&self) -> Result<Store> {
        let root = self.state_dir("CCGM_LEARNINGS_DIR", "learnings")?;
        Ok(Store { root, transcripts: self.claude_dir()?.join("projects") })
    }

    pub(super) fn dreaming(&self) -> Result<Dreaming> {
        let root = self.state_dir("CCGM_DREAMING_DIR", "dreaming")?;
        Ok(Dreaming { root, store: self.learnings()?, now: Timestamp::now(), progress: &Stderr })
    }

    pub(super) fn project_at(&self, dir: &Utf8Path) -> PlainName {
        let named = self.var("CCGM_LEARNINGS_PROJECT");
        named.map_or_else(|| PlainName::project_at(dir), |name| PlainName::slug(&name))
    }

    pub(super) fn agent(&self) -> Result<PlainName> {
        match self.var("CCGM_AGENT_ID") {
            Some(agent) => agent.parse().context("fix CCGM_AGENT_ID"),
            None => PlainName::agent_at(&self.cwd),
        }
    }

    fn state_dir(&self, variable: &str, default: &str) -> Result<Utf8PathBuf> {
        match self.var(variable) {
            Some(dir) => Ok(self.cwd.join(crate::base::fs::expand_home(&dir, &self.home()?))),
            None => Ok(self.claude_dir()?.join(default)),
        }
    }
}
