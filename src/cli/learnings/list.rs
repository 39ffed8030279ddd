//! `ccgm learnings list`

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::builtin::learnings::event::LearningKind;
use crate::builtin::learnings::list::{Standing, list};
use crate::builtin::learnings::projection::Head;
use crate::builtin::learnings::{PlainName, Store, sanitize};
use crate::cli::console::{errln, outln, warn};
use crate::cli::{Env, Format};

/// Print every learning with its state, including those that a search leaves out
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm learnings list --state stale --tag db --format json")]
pub(super) struct Args {
    /// The project to list, or _global; repeatable [default: the one this folder belongs to]
    #[arg(long = "project", value_name = "NAME")]
    projects: Vec<PlainName>,
    /// List every project
    #[arg(long, conflicts_with = "projects")]
    cross_project: bool,
    /// Keep only this type; repeatable
    #[arg(long = "type", value_name = "TYPE")]
    kinds: Vec<LearningKind>,
    /// Keep only those with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Keep only this state; repeatable
    #[arg(long = "state", value_name = "STATE")]
    states: Vec<Standing>,
    /// How to print the learnings
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

impl Args {
    pub(super) fn run(self, env: &Env, store: &Store) -> Result<()> {
        let projects = match &self.projects[..] {
            [] if self.cross_project => store.projects()?,
            [] => vec![env.project_at(&env.cwd)],
            named => named.iter().unique().cloned().collect(),
        };
        let (settings, now) = (store.settings(|message| warn(message))?, Timestamp::now());
        let logs: Vec<_> = projects.iter().map(|project| store.read(project)).try_collect()?;
        logs.iter().for_each(super::warn_of_skipped_lines);
        let rows = logs.iter().flat_map(|log| list(log, &settings, now));
        let rows = rows.filter(|(head, state)| self.keeps(head, *state)).collect_vec();
        match self.format {
            Format::Json => {
                let objects = rows.iter().map(|(head, state)| {
                    let mut object = head.to_json(now);
                    object.insert("state".into(), json!(state));
                    object
                });
                outln!("{:#}", objects.collect::<Value>());
            }
            Format::Human if rows.is_empty() => errln!("No learning matches."),
            Format::Human => {
                for (head, state) in &rows {
                    let project = (projects.len() > 1).then(|| format!("{}: ", head.project));
                    let tags = head.learning.tags.iter().map(|tag| format!(" #{tag}")).join("");
                    let text =
                        format!("{}{}{tags}", project.unwrap_or_default(), head.learning.content);
                    let [id, text] =
                        [&head.event.id, &text].map(|text| sanitize::line(text, usize::MAX));
                    outln!("{id}  {state:<10}  {:<12}  {text}", head.learning.kind);
                }
            }
        }
        Ok(())
    }

    fn keeps(&self, head: &Head<'_>, state: Standing) -> bool {
        let has_tag = |wanted: &String| {
            head.learning.tags.iter().any(|tag| tag.to_lowercase() == wanted.to_lowercase())
        };
        (self.kinds.is_empty() || self.kinds.contains(&head.learning.kind))
            && (self.states.is_empty() || self.states.contains(&state))
            && (self.tags.is_empty() || self.tags.iter().any(has_tag))
    }
}
