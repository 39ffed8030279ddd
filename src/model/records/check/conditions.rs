//! Rules that tie the fields of one record to each other, and to the workspace's limits.

use super::fields::is_placeholder;
use crate::base::diagnostic::{Diagnostic, rules};
use crate::model::config;
use crate::model::records::schema::SCORES;
use crate::model::records::{IdeaStatus, Record, RecordKind, date};

rules! {
    /// A record's status or shape needs a field that is empty.
    ///
    /// A clustered or promoted signal needs `cluster`. A service or hybrid idea needs
    /// `product_path`. A validating idea needs `kill_criteria` and `next`. An experiment that is
    /// done needs `result` and `decision`.
    CONDITION: Error = "record-condition";

    /// A kill criterion of a validating idea has no date.
    ///
    /// Without a `YYYY-MM-DD` date, the day to judge the idea never comes.
    KILL_DATE: Error = "record-kill-date";

    /// An idea's `score_total` is not the sum of its five scores.
    ///
    /// The index ranks ideas by the total.
    SCORE_TOTAL: Error = "record-score-total";

    /// A signal's `pain` is longer than 200 characters.
    ///
    /// It is the one sentence by which signals are compared. Detail belongs in the body.
    PAIN_LENGTH: Warning = "record-pain-length";

    /// A signal from the web has an `evidence` above 3.
    ///
    /// Levels 4 and 5 mean that someone confirmed the cost or named a price in a conversation. A
    /// signal is from the web if its `ref` is a URL and its `source` is not an interview.
    WEB_EVIDENCE: Warning = "record-web-evidence";

    /// An experiment costs more than the workspace allows.
    ///
    /// The limit is 100 EUR, or `workspace.max_budget_eur` in `ccgm.toml`.
    BUDGET: Warning = "record-budget";

    /// An experiment runs longer than the workspace allows.
    ///
    /// The limit from `created` to `deadline` is 14 days, or `workspace.max_experiment_days` in
    /// `ccgm.toml`.
    DURATION: Warning = "record-duration";

    /// An experiment's `deadline` is before its `created` date.
    ///
    /// One of them is most likely mistyped, and the brief calls the experiment overdue.
    DEADLINE_ORDER: Warning = "record-deadline-before-created";
}

const MAX_PAIN_CHARS: usize = 200;
const MAX_WEB_EVIDENCE: u64 = 3;

/// In this type, when this field has one of these values, those fields are required.
const NEEDS: [(RecordKind, &str, &[&str], &[&str]); 4] = [
    (RecordKind::Signal, "status", &["clustered", "promoted"], &["cluster"]),
    (RecordKind::Idea, "shape", &["service", "hybrid"], &["product_path"]),
    (RecordKind::Idea, "status", &["validating"], &["kill_criteria", "next"]),
    (RecordKind::Experiment, "status", &["done"], &["result", "decision"]),
];

pub(super) fn check(record: &Record, limits: &config::Workspace, findings: &mut Vec<Diagnostic>) {
    needed_fields(record, findings);
    match record.kind {
        RecordKind::Signal => {
            findings.extend(pain_length(record).into_iter().chain(web_evidence(record)))
        }
        RecordKind::Idea => findings.extend(kill_dates(record).chain(score_total(record))),
        RecordKind::Experiment => {
            findings.extend(budget(record, limits.max_budget_eur));
            findings.extend(duration(record, limits.max_experiment_days));
        }
        RecordKind::Interview => {}
    }
}

fn needed_fields(record: &Record, findings: &mut Vec<Diagnostic>) {
    for (_, key, values, needed) in NEEDS.iter().filter(|(kind, ..)| *kind == record.kind) {
        let Some(value) = record.written(key).filter(|value| values.contains(&value.as_str()))
        else {
            continue;
        };
        for missing in needed.iter().filter(|needed| record.field(needed).is_none()) {
            let message = format!("`{key}: {value}` needs `{missing}`");
            let help = format!("fill in `{missing}`, or change `{key}`");
            findings.push(record.finding(CONDITION, value, message, help));
        }
    }
}

fn kill_dates(idea: &Record) -> impl Iterator<Item = Diagnostic> {
    let is_validating = idea.is(IdeaStatus::Validating);
    let help = "say by when, as in `fewer than 3 paid orders by 2027-03-01`";
    (idea.written_items("kill_criteria"))
        .filter(move |text| is_validating && !is_placeholder(text))
        .filter(|text| date::words(text).next().is_none())
        .map(move |text| idea.finding(KILL_DATE, text, "this kill criterion has no date", help))
}

fn score_total(idea: &Record) -> Option<Diagnostic> {
    let sum = SCORES.iter().try_fold(0_u64, |sum, key| sum.checked_add(idea.integer(key)?))?;
    let total = idea.integer("score_total").filter(|&total| total != sum)?;
    let message = format!("`score_total` is {total}, but the five scores add up to {sum}");
    let help = format!("write `score_total: {sum}`");
    Some(idea.finding(SCORE_TOTAL, idea.place("score_total"), message, help))
}

fn pain_length(signal: &Record) -> Option<Diagnostic> {
    let pain = signal.written("pain")?;
    let length = Some(pain.chars().count()).filter(|&length| length > MAX_PAIN_CHARS)?;
    let message = format!("`pain` has {length} characters; the limit is {MAX_PAIN_CHARS}");
    Some(signal.finding(PAIN_LENGTH, pain, message, "keep one sentence; move the rest to the body"))
}

fn web_evidence(signal: &Record) -> Option<Diagnostic> {
    let evidence =
        signal.integer("evidence").filter(|level| (MAX_WEB_EVIDENCE + 1..=5).contains(level))?;
    let is_web =
        signal.text("ref")?.starts_with("http") && !signal.text("source")?.ends_with("interview");
    is_web.then(|| {
        let message =
            format!("`evidence` is {evidence}, but the web gives {MAX_WEB_EVIDENCE} at most");
        let help = "lower it, or record the conversation as an interview with a signal of its own";
        signal.finding(WEB_EVIDENCE, signal.place("evidence"), message, help)
    })
}

fn budget(experiment: &Record, limit: u64) -> Option<Diagnostic> {
    let budget = experiment.integer("budget_eur").filter(|&budget| budget > limit)?;
    let message = format!("`budget_eur` is {budget}; the limit is {limit} EUR");
    let help = "find a cheaper test of the same hypothesis";
    Some(experiment.finding(BUDGET, experiment.place("budget_eur"), message, help))
}

fn duration(experiment: &Record, limit: u32) -> Option<Diagnostic> {
    let created = experiment.date("created")?;
    let days = date::days_between(created, experiment.date("deadline")?);
    let (rule, message, help) = if days < 0 {
        (DEADLINE_ORDER, format!("`deadline` is before `created` ({created})"), "correct the date")
    } else if days > limit.into() {
        let message = format!("`deadline` is {days} days after `created`; the limit is {limit}");
        (DURATION, message, "set an earlier deadline, or split the experiment")
    } else {
        return None;
    };
    Some(experiment.finding(rule, experiment.place("deadline"), message, help))
}
