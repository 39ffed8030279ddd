//! The brief: where a workspace stands today, in a few lines that open every session.
//!
//! Its text reaches the model unasked, so what it quotes from records is cut short and stripped of
//! control characters.

use std::fmt::Display;

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::json;

use super::agenda::{Agenda, Dated, Quiet, ReadyCluster, quote};
use super::{ExperimentStatus, Record, RecordKind, Records, SignalStatus, log};
use crate::base::text::template;
use crate::model::config;

const MAX_LISTED: usize = 5;
const SOON_DAYS: i64 = 3;

/// Its fields are the keys of `ccgm brief --format json`.
#[derive(Debug, Serialize)]
pub(crate) struct Brief {
    today: Date,
    has_records: bool,
    signals: usize,
    new_signals: usize,
    ideas: usize,
    validating: usize,
    max_validating: usize,
    running: usize,
    planned: usize,
    focus: Vec<Focus>,
    overdue: Vec<Dated>,
    expired: Vec<Dated>,
    due_soon: Vec<Dated>,
    quiet: Vec<Quiet>,
    ready_clusters: Vec<ReadyCluster>,
    future_dates: Vec<Dated>,
    unparsable: Vec<String>,
    days_since_signal: Option<i64>,
    days_since_log: Option<i64>,
}

/// A validating idea and its next experiment.
#[derive(Debug, Serialize)]
struct Focus {
    id: String,
    title: String,
    next: String,
    /// `None` when `next` names no experiment.
    deadline: Option<String>,
}

impl Brief {
    pub(crate) fn new(records: &Records, limits: &config::Workspace, today: Date) -> Self {
        let agenda = Agenda { records, today };
        let (signals, experiments) =
            (|| records.of(RecordKind::Signal), || records.of(RecordKind::Experiment));
        let with = |status| experiments().filter(|one| one.is(status)).count();
        let validating = agenda.validating();
        let focus = |idea: &Record| Focus {
            id: quote(&idea.shown("id")),
            title: quote(&idea.shown("title")),
            next: quote(&idea.shown("next")),
            deadline: records.next_of(idea).map(|next| quote(&next.shown("deadline"))),
        };
        Self {
            today,
            has_records: !records.is_empty(),
            signals: signals().count(),
            new_signals: signals().filter(|one| one.is(SignalStatus::New)).count(),
            ideas: records.of(RecordKind::Idea).count(),
            validating: validating.len(),
            max_validating: limits.max_validating,
            running: with(ExperimentStatus::Running),
            planned: with(ExperimentStatus::Planned),
            focus: validating.into_iter().map(focus).collect(),
            overdue: agenda.overdue(),
            expired: agenda.expired(),
            due_soon: agenda.due_within(SOON_DAYS),
            quiet: agenda.quiet(),
            ready_clusters: agenda.ready_clusters(),
            future_dates: agenda.future(),
            unparsable: records.unparsable().map(|path| quote(path.as_str())).collect(),
            days_since_signal: agenda
                .days_since_latest(signals().filter_map(|one| one.date("captured"))),
            days_since_log: agenda
                .days_since_latest(experiments().flat_map(|one| log::entries(one.body()))),
        }
    }

    pub(crate) fn to_text(&self) -> anyhow::Result<String> {
        let past = |dates: &[Dated]| {
            listed(dates.iter().map(|dated| format!("{} ({})", dated.id, dated.date)))
        };
        let mut context = json!(self);
        for (key, line) in [
            ("overdue", past(&self.overdue)),
            ("expired", past(&self.expired)),
            ("due_soon", listed(self.due_soon.iter())),
            ("quiet", listed(self.quiet.iter())),
            ("ready_clusters", listed(self.ready_clusters.iter())),
            ("future_dates", listed(self.future_dates.iter())),
            ("unparsable", listed(self.unparsable.iter())),
        ] {
            context[key] = line.into();
        }
        Ok(template!("text/brief.txt").render(&context)?)
    }
}

fn listed(mut items: impl Iterator<Item = impl Display>) -> String {
    let shown = items.by_ref().take(MAX_LISTED).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} +{more} more"),
    }
}
