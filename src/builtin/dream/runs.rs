//! What each run did. Nobody watches a scheduled run, so `ccgm dream status` and `ccgm doctor` read
//! its result from here, and a digest keeps it in a form for people.

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Dreaming, StateVersion};
use crate::base::diagnostic::Diagnostic;
use crate::base::jsonl;
use crate::base::text::template;
use crate::builtin::learnings::sanitize;
use crate::check::lint::machine::MINING_FAILING;

const FILE: &str = "last-run.json";
const MAX_ERROR_CHARS: usize = 1000;

/// What one run read, proposed and cost.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MiningRun {
    started_at: Option<Timestamp>,
    pub(crate) projects: usize,
    pub(crate) transcripts: usize,
    proposed: usize,
    pub(crate) applied: usize,
    pub(crate) cost_usd: f64,
    error: Option<String>,
    /// The proposals that it added. Only the digest lists them.
    #[serde(skip)]
    pub(crate) proposals: Vec<Value>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct RunsFile {
    version: StateVersion,
    last_run: Option<MiningRun>,
    failures_in_a_row: usize,
}

/// Its fields are the keys of `ccgm dream status --format json`.
#[derive(Debug, Serialize)]
pub(crate) struct Overview {
    last_run: Option<MiningRun>,
    failures_in_a_row: usize,
    digest: Option<Utf8PathBuf>,
    /// The pending proposals, the most confident first.
    pending: Vec<Value>,
}

impl Dreaming {
    /// Stores the result of a run, and adds it to the day's digest.
    pub(crate) fn record_run(
        &self,
        mut run: MiningRun,
        error: Option<&anyhow::Error>,
    ) -> Result<()> {
        run.started_at = Some(self.now);
        run.proposed = run.proposals.len();
        run.error = error.map(|error| sanitize::line(&format!("{error:#}"), MAX_ERROR_CHARS));
        let proposals = run.proposals.iter().map(summary).collect_vec();
        let context = json!({ "run": run, "proposals": proposals });
        jsonl::append(
            &self.digest_path(self.now),
            template!("text/dream/digest.md").render(&context)?,
        )?;
        // A damaged file holds nothing that is worth failing a run for.
        let earlier = self.last_run().unwrap_or_default().failures_in_a_row;
        let failures_in_a_row = if error.is_some() { earlier + 1 } else { 0 };
        let stored = RunsFile { last_run: Some(run), failures_in_a_row, ..RunsFile::default() };
        jsonl::write_json(&self.state(FILE), &stored)
    }

    pub(crate) fn overview(&self) -> Result<Overview> {
        let RunsFile { last_run, failures_in_a_row, .. } = self.last_run()?;
        let digest = last_run.as_ref().and_then(|run| Some(self.digest_path(run.started_at?)));
        let rows = self.proposals()?;
        let pending = rows.iter().filter(|row| row.is_pending()).map(|row| summary(&row.fields));
        Ok(Overview { last_run, failures_in_a_row, digest, pending: pending.collect() })
    }

    /// A finding for `ccgm doctor`, if the last two runs or more have failed.
    pub(crate) fn repeated_failure(&self) -> Option<Diagnostic> {
        let RunsFile { last_run, failures_in_a_row, .. } = self.last_run().ok()?;
        let error = last_run?.error.filter(|_| failures_in_a_row > 1)?;
        let error = sanitize::line(&error, MAX_ERROR_CHARS);
        let message =
            format!("the last {failures_in_a_row} runs of nightly mining failed: {error}");
        let help = "fix the cause, and confirm with `ccgm dream run`";
        Some(MINING_FAILING.for_file(&self.state(FILE), message, help))
    }

    fn last_run(&self) -> Result<RunsFile> {
        let path = self.state(FILE);
        let stored: RunsFile = jsonl::read_json(&path)?;
        stored.version.ensure_known(&path)?;
        Ok(stored)
    }

    fn digest_path(&self, time: Timestamp) -> Utf8PathBuf {
        self.root.join(format!("digests/{}.md", time.strftime("%F")))
    }
}

impl Overview {
    pub(crate) fn to_text(&self) -> Result<String> {
        Ok(template!("text/dream/status.txt").render(self)?)
    }
}

/// The part of a stored proposal that fits on one line.
fn summary(proposal: &Value) -> Value {
    let field = |key: &str| sanitize::line(proposal[key].as_str().unwrap_or_default(), 120);
    let subject = if field("content").is_empty() { field("target_id") } else { field("content") };
    json!({
        "id": field("id"),
        "action": field("kind").trim_start_matches("learning_"),
        "project": field("project"),
        "subject": subject,
    })
}
