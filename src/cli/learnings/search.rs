//! `ccgm learnings search`

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use crate::builtin::learnings::event::LearningKind;
use crate::builtin::learnings::search::{self, Query};
use crate::builtin::learnings::{PlainName, Store};
use crate::cli::Env;
use crate::cli::console::{errln, out, outln, warn};

/// Print the best learnings that match
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm learnings search migration --type pitfall --format jsonl")]
pub(super) struct Args {
    /// Words to look for in the content, the tags and the type; one is enough for a match
    words: Vec<String>,
    /// The same words, as an option
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    query: Option<String>,
    /// Look for a tag; repeatable. Beside words, it only changes the order
    #[arg(long)]
    tag: Vec<String>,
    /// Keep only this type; repeatable
    #[arg(long = "type", value_name = "TYPE")]
    kinds: Vec<LearningKind>,
    /// The project to read, or _global [default: the one this folder belongs to]
    #[arg(long, value_name = "NAME")]
    project: Option<PlainName>,
    /// Read every project
    #[arg(long)]
    cross_project: bool,
    /// The most learnings to print [default: max_results, 8]
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// The most tokens to print [default: token_budget, 2000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Include what has not been verified for stale_days
    #[arg(long)]
    include_stale: bool,
    /// Include what has been replaced
    #[arg(long)]
    include_superseded: bool,
    /// Include delayed writes that have not taken effect yet
    #[arg(long)]
    include_dwelling: bool,
    /// Print the names of the projects in the store instead
    #[arg(long)]
    list_projects: bool,
    /// How to print the learnings
    #[arg(long, value_enum, default_value_t = Format::Preamble)]
    format: Format,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Preamble,
    Markdown,
    Jsonl,
}

impl Args {
    pub(super) fn run(self, env: &Env, store: &Store) -> Result<()> {
        if self.list_projects {
            store.projects()?.iter().for_each(|project| outln!("{project}"));
            return Ok(());
        }
        let now = Timestamp::now();
        let mut settings = store.settings(|message| warn(message))?;
        settings.max_results = self.max.unwrap_or(settings.max_results);
        settings.token_budget = self.budget.unwrap_or(settings.token_budget);
        let is_wide =
            self.cross_project || (settings.cross_project_search && self.project.is_none());
        let here = self.project.unwrap_or_else(|| env.project_at(&env.cwd));
        let projects = if is_wide { store.projects()? } else { vec![here.clone()] };
        let logs: Vec<_> = projects.iter().map(|project| store.read(project)).try_collect()?;
        for log in &logs {
            super::warn_of_skipped_lines(log);
            store.quarantine(log, now).unwrap_or_else(warn);
        }
        let query = Query {
            text: self.words.iter().chain(&self.query).join(" "),
            tags: self.tag,
            kinds: self.kinds,
            include_stale: self.include_stale,
            include_superseded: self.include_superseded,
            include_dwelling: self.include_dwelling,
            exclude_conflicts: false,
        };
        let hits = search::search(&logs, &query, &settings, now);
        match self.format {
            Format::Jsonl => {
                hits.iter().for_each(|hit| outln!("{}", Value::from(hit.head.to_json(now))));
            }
            _ if hits.is_empty() && is_wide => errln!("No learning matches."),
            _ if hits.is_empty() => errln!("No learning of {here} matches."),
            Format::Preamble => out!("{}", search::preamble(&hits, &here, now)?),
            Format::Markdown => out!("{}", search::markdown(&hits, &here, now)?),
        }
        // The process ends here, and freeing a large store event by event is slow.
        std::mem::forget(logs);
        Ok(())
    }
}
