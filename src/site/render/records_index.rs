//! The records' part of INDEX.md: a table for each type, with what needs attention on top.
//!
//! It is rewritten after every edit of a record, so rows are joined here and the template only
//! places them.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use crate::base::text::{markdown, template, url_path};
use crate::model::records::{
    ExperimentStatus, IdeaStatus, Record, RecordId, RecordKind, Records, SignalStatus,
};

const LATEST_INTERVIEWS: usize = 5;

// The columns of each table.
const IDEA: &[&str] = &["id", "title", "status", "shape", "score_total", "next"];
const EXPERIMENT: &[&str] = &["id", "idea", "method", "status", "deadline"];
const SIGNAL: &[&str] = &["id", "title", "evidence", "status", "cluster"];
const INTERVIEW: &[&str] = &["date", "segment", "channel", "file"];

/// INDEX.md from `# Idea engine index` on.
pub(crate) fn render(records: &Records) -> anyhow::Result<String> {
    let ideas = records.of(RecordKind::Idea).sorted_by_cached_key(|idea| {
        (rank::<IdeaStatus>(idea), highest(idea, "score_total"), id(idea))
    });
    let experiments = (records.of(RecordKind::Experiment)).sorted_by_cached_key(|one| {
        (rank::<ExperimentStatus>(one), one.shown("deadline"), id(one))
    });
    let signals = (records.of(RecordKind::Signal))
        .filter(|signal| signal.is_open_signal())
        .sorted_by_cached_key(|signal| (highest(signal, "evidence"), id(signal)));
    let interviews = (records.of(RecordKind::Interview))
        .sorted_by_cached_key(|one| Reverse((one.shown("date"), one.source.path.as_str())))
        .take(LATEST_INTERVIEWS);

    // The count is that of all records of the type, listed or not.
    let table = |kind, listed: Vec<&Record>, columns: &[&str]| {
        let rows: String = listed.par_iter().map(|record| row(record, columns)).collect();
        json!({ "count": records.of(kind).count(), "rows": rows })
    };
    let statuses: Vec<SignalStatus> =
        records.of(RecordKind::Signal).filter_map(Record::status).collect();
    let with = |status: SignalStatus| statuses.iter().filter(|&own| *own == status).count();
    Ok(template!("text/records_index.md").render(&json!({
        "ideas": table(RecordKind::Idea, ideas.collect(), IDEA),
        "experiments": table(RecordKind::Experiment, experiments.collect(), EXPERIMENT),
        "signals": table(RecordKind::Signal, signals.collect(), SIGNAL),
        "interviews": table(RecordKind::Interview, interviews.collect(), INTERVIEW),
        "new": with(SignalStatus::New),
        "clustered": with(SignalStatus::Clustered),
        "promoted": with(SignalStatus::Promoted),
        "dismissed": with(SignalStatus::Dismissed),
    }))?)
}

/// Known statuses in their order, then any other.
fn rank<S: std::str::FromStr>(record: &Record) -> (bool, Option<S>) {
    let status = record.status();
    (status.is_none(), status)
}

fn highest(record: &Record, key: &str) -> Reverse<u64> {
    Reverse(record.integer(key).unwrap_or(0))
}

fn id(record: &Record) -> (&str, u64) {
    RecordId::sort_key(record.id().unwrap_or_default())
}

/// The columns are fields. `id` is a link to the record, and so is `file`, which shows its path.
fn row(record: &Record, columns: &[&str]) -> String {
    let path = record.source.path.as_str();
    let mut row = String::with_capacity(256);
    for &column in columns {
        let cell = match column {
            "id" => link(&record.shown(column), path),
            "file" => link(path, path),
            _ => markdown(&record.shown(column)),
        };
        row.extend(["| ", &cell, " "]);
    }
    row + "|\n"
}

/// A bracket in the label would end it early, so it is written as an entity.
fn link(label: &str, path: &str) -> String {
    let label = markdown(&label.replace('[', "&#91;").replace(']', "&#93;"));
    format!("[{label}]({})", url_path(path))
}
