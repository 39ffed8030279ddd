//! What needs the founder's attention on a given day. The brief and the weekly review both show it.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;

use super::{
    ExperimentStatus, IdeaStatus, Record, RecordId, RecordKind, Records, cluster_key, date, log,
};
use crate::base::text::one_line;

const MAX_QUOTED_CHARS: usize = 120;
/// A running experiment counts as neglected after this many days without a log entry.
const QUIET_DAYS: i64 = 7;
/// A cluster can become an idea once this many of its open signals have at least that evidence.
const READY_SIGNALS: usize = 3;
const STRONG_EVIDENCE: u64 = 3;

/// A day that matters for one record.
#[derive(Debug, Serialize)]
pub(crate) struct Dated {
    pub(crate) id: String,
    pub(crate) date: Date,
    pub(crate) kind: DateKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DateKind {
    #[strum(to_string = "deadline")]
    Deadline,
    #[strum(to_string = "kill date")]
    KillDate,
    #[strum(to_string = "log entry")]
    LogEntry,
    #[strum(to_string = "captured")]
    Captured,
}

/// A running experiment, and the days since anything was written about it.
#[derive(Debug, Serialize)]
pub(crate) struct Quiet {
    id: String,
    days: i64,
}

/// A cluster, and its strong signals that no idea uses yet.
#[derive(Debug, Serialize)]
pub(crate) struct ReadyCluster {
    name: String,
    signals: Vec<String>,
}

/// The records as they are seen from one day. Each list of dates starts with the earliest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Agenda<'a> {
    pub(crate) records: &'a Records,
    pub(crate) today: Date,
}

impl<'a> Agenda<'a> {
    /// In the order of their ids.
    pub(crate) fn validating(self) -> Vec<&'a Record> {
        (self.records.of(RecordKind::Idea))
            .filter(|idea| idea.is(IdeaStatus::Validating))
            .sorted_by_key(|&idea| RecordId::sort_key(idea.id().unwrap_or_default()))
            .collect()
    }

    pub(crate) fn overdue(self) -> Vec<Dated> {
        in_order(self.deadlines().filter(|due| due.date < self.today))
    }

    /// The first kill date of each validating idea, if it has passed.
    pub(crate) fn expired(self) -> Vec<Dated> {
        let kill_dates = self.due_dates(RecordKind::Idea, DateKind::KillDate);
        in_order(kill_dates.filter(|due| due.date < self.today))
    }

    /// The deadlines and kill dates from today until `days` later.
    pub(crate) fn due_within(self, days: i64) -> Vec<Dated> {
        let kill_dates = self.validating().into_iter().flat_map(|idea| {
            idea.kill_dates().unique().map(move |day| Dated::new(idea, day, DateKind::KillDate))
        });
        let is_near =
            |dated: &Dated| (0..=days).contains(&date::days_between(self.today, dated.date));
        in_order(self.deadlines().chain(kill_dates).filter(is_near))
    }

    /// An experiment without any entry is counted from its `updated` date.
    pub(crate) fn quiet(self) -> Vec<Quiet> {
        let quiet = |experiment: &Record| {
            let logged = self.days_since_latest(log::entries(experiment.body()));
            let days = logged.or_else(|| self.days_since_latest(experiment.date("updated")))?;
            (days >= QUIET_DAYS).then(|| Quiet { id: quote(&experiment.shown("id")), days })
        };
        (self.records.of(RecordKind::Experiment))
            .filter(|experiment| experiment.is(ExperimentStatus::Running))
            .filter_map(quiet)
            .sorted_by_key(|quiet| Reverse(quiet.days))
            .collect()
    }

    /// The largest comes first.
    pub(crate) fn ready_clusters(self) -> Vec<ReadyCluster> {
        let strong = (self.records.of(RecordKind::Signal))
            .filter(|signal| signal.is_open_signal())
            .filter(|signal| signal.integer("evidence") >= Some(STRONG_EVIDENCE))
            .filter_map(|signal| Some((cluster_key(signal.text("cluster")?), signal)));
        (strong.into_group_map().into_values())
            .filter(|signals| signals.len() >= READY_SIGNALS)
            .map(|signals| ReadyCluster {
                name: quote(&signals[0].shown("cluster")),
                signals: signals.iter().map(|signal| quote(&signal.shown("id"))).collect(),
            })
            .sorted_by_key(|cluster| (Reverse(cluster.signals.len()), cluster.name.clone()))
            .collect()
    }

    /// Signals and log entries that are dated after today, which is most likely a typing mistake.
    pub(super) fn future(self) -> Vec<Dated> {
        let latest = |record: &Record| match record.kind {
            RecordKind::Signal => {
                Some(Dated::new(record, record.date("captured")?, DateKind::Captured))
            }
            RecordKind::Experiment => {
                Some(Dated::new(record, log::entries(record.body()).max()?, DateKind::LogEntry))
            }
            RecordKind::Idea | RecordKind::Interview => None,
        };
        in_order(self.records.iter().filter_map(latest).filter(|dated| dated.date > self.today))
    }

    /// Days that have not come yet are left out.
    pub(super) fn days_since_latest(self, days: impl IntoIterator<Item = Date>) -> Option<i64> {
        let latest = days.into_iter().filter(|&day| day <= self.today).max()?;
        Some(date::days_between(latest, self.today))
    }

    fn deadlines(self) -> impl Iterator<Item = Dated> {
        self.due_dates(RecordKind::Experiment, DateKind::Deadline)
    }

    fn due_dates(self, of: RecordKind, kind: DateKind) -> impl Iterator<Item = Dated> {
        let records = self.records.of(of);
        records.filter_map(move |record| Some(Dated::new(record, record.due_date()?, kind)))
    }
}

impl Dated {
    fn new(record: &Record, date: Date, kind: DateKind) -> Self {
        Self { id: quote(&record.shown("id")), date, kind }
    }
}

fn in_order(dates: impl Iterator<Item = Dated>) -> Vec<Dated> {
    let by_id = |a: &Dated, b: &Dated| RecordId::sort_key(&a.id).cmp(&RecordId::sort_key(&b.id));
    dates.sorted_by(|a, b| a.date.cmp(&b.date).then_with(|| by_id(a, b))).collect()
}

/// Text from a record, made fit to show to a model: one short line, without the bidirectional
/// controls and tag characters that hide text from a reader.
pub(crate) fn quote(text: &str) -> String {
    let hides = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
    one_line(&text.replace(hides, ""), MAX_QUOTED_CHARS)
}

impl fmt::Display for Dated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.id, self.kind, self.date)
    }
}

impl fmt::Display for Quiet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} days)", self.id, self.days)
    }
}

impl fmt::Display for ReadyCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} strong signals)", self.name, self.signals.len())
    }
}
