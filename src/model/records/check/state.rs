//! Rules about the state of the work: whether the statuses of related records make sense together.
//!
//! A change of state takes several writes, and is inconsistent until the last one. These rules are
//! therefore left out of the check that follows each write.

use std::collections::HashSet;

use crate::base::diagnostic::{Diagnostic, rules};
use crate::base::text::Spanned;
use crate::model::records::{
    ExperimentStatus, IdeaStatus, Record, RecordKind, Records, SignalStatus,
};

rules! {
    /// A validating idea's `next` experiment has ended.
    ///
    /// The experiment is done, or its decision is `kill`, so nothing is testing the idea. It still
    /// takes up one of the few places for validating ideas.
    NEXT_FINISHED: Warning = "record-next-finished";

    /// An experiment is still running although its idea was killed or parked.
    ///
    /// The brief keeps asking for its log entries and counting down to its deadline.
    LEFT_RUNNING: Warning = "record-left-running";

    /// An idea is at `go`, but none of its experiments is done.
    ///
    /// `go` means that the tests passed. Without a finished experiment, no result supports that.
    GO_UNTESTED: Warning = "record-go-untested";

    /// An idea cites a signal whose status is still `new`.
    ///
    /// The index and the brief count the signal as unused, so it may lead to the same idea twice.
    CITED_SIGNAL_NEW: Warning = "record-cited-signal-new";

    /// Only one of two records has the link between them.
    ///
    /// An idea lists its signals in `signals`, and each of them lists the idea in `ideas`. An
    /// interview lists its signals in `promoted_to`, and each of them names the interview in `ref`.
    ONE_SIDED_LINK: Warning = "record-one-sided-link";

    /// A signal's `ref` names an interview file that does not exist.
    ///
    /// Nobody can check the signal against its source. Usually the interview was renamed.
    INTERVIEW_MISSING: Warning = "record-interview-missing";
}

pub(in crate::model::records) fn check(records: &Records) -> Vec<Diagnostic> {
    let done = records.of(RecordKind::Experiment).filter(|one| one.is(ExperimentStatus::Done));
    let tested: HashSet<_> = done.filter_map(|experiment| experiment.text("idea")).collect();
    let mut findings = Vec::new();
    for record in records.iter() {
        let ids = |key| record.written_items(key);
        match record.kind {
            RecordKind::Idea => {
                findings.extend(next_finished(record, records));
                findings.extend(go_untested(record, &tested));
                findings.extend(ids("signals").filter_map(|id| cited(record, id, records)));
            }
            RecordKind::Signal => {
                findings.extend(ids("ideas").filter_map(|id| uncited(record, id, records)));
                findings.extend(interview_of(record, records));
            }
            RecordKind::Experiment => findings.extend(left_running(record, records)),
            RecordKind::Interview => {
                findings.extend(ids("promoted_to").filter_map(|id| promoted(record, id, records)));
            }
        }
    }
    findings
}

fn next_finished(idea: &Record, records: &Records) -> Option<Diagnostic> {
    let next = idea.written("next")?;
    let (how, help) = match records.finished_next(idea)?.text("decision") {
        Some("kill") => {
            ("ended in `kill`", "set this idea to `killed`, or plan another experiment")
        }
        _ => ("is done", "name the following experiment in `next`, or change the idea's `status`"),
    };
    let message = format!("this idea is validating, but `{next}` {how}");
    Some(idea.finding(NEXT_FINISHED, next, message, help))
}

fn go_untested(idea: &Record, tested: &HashSet<&str>) -> Option<Diagnostic> {
    let is_untested = idea.is(IdeaStatus::Go) && !tested.contains(idea.id()?);
    let message = "this idea is at `go`, but none of its experiments is done";
    let help = "close the experiment that supports the decision, or go back to `validating`";
    is_untested.then(|| idea.finding(GO_UNTESTED, idea.place("status"), message, help))
}

fn left_running(experiment: &Record, records: &Records) -> Option<Diagnostic> {
    let id = experiment.text("idea")?;
    let idea = records.get(id)?;
    let is_left = experiment.is(ExperimentStatus::Running)
        && matches!(idea.status(), Some(IdeaStatus::Killed | IdeaStatus::Parked));
    is_left.then(|| {
        let message = format!("this experiment is running, but `{id}` is {}", idea.shown("status"));
        let help = "set `status: done`, with its `result` and `decision`";
        experiment.finding(LEFT_RUNNING, experiment.place("status"), message, help)
    })
}

/// What the signal `id` lacks, given that `idea` cites it.
fn cited(idea: &Record, id: Spanned<'_>, records: &Records) -> Option<Diagnostic> {
    let (own, signal) = (idea.id()?, records.get_of(RecordKind::Signal, &id)?);
    match signal.status()? {
        SignalStatus::New => {
            let help = format!(
                "in {}, set `status: promoted`, give it a `cluster` and list `{own}` in `ideas`",
                signal.source.path
            );
            Some(idea.finding(CITED_SIGNAL_NEW, id, format!("`{id}` is still `new`"), help))
        }
        // A dismissed signal has a rule of its own.
        SignalStatus::Dismissed => None,
        _ if signal.items("ideas").any(|listed| listed == own) => None,
        _ => {
            let help = format!("add `{own}` to `ideas` in {}", signal.source.path);
            Some(idea.finding(ONE_SIDED_LINK, id, format!("`{id}` does not list this idea"), help))
        }
    }
}

fn uncited(signal: &Record, id: Spanned<'_>, records: &Records) -> Option<Diagnostic> {
    let (own, idea) = (signal.id()?, records.get_of(RecordKind::Idea, &id)?);
    let is_cited = idea.field("signals")?.items().any(|cited| cited == own);
    (!is_cited).then(|| {
        let help = format!("add `{own}` to `signals` in {}, or remove it here", idea.source.path);
        signal.finding(ONE_SIDED_LINK, id, format!("`{id}` does not cite this signal"), help)
    })
}

fn interview_of(signal: &Record, records: &Records) -> Option<Diagnostic> {
    let (own, path) = (signal.id()?, interview_path(signal)?);
    let Some(interview) = records.at(&path) else {
        let help = "correct the path, or write the interview with `ccgm new interview`";
        let exists = records.unparsable().any(|file| file == path.as_str());
        let message = format!("`{path}` does not exist");
        return (!exists).then(|| signal.finding(INTERVIEW_MISSING, path, message, help));
    };
    (!interview.items("promoted_to").any(|id| id == own)).then(|| {
        let help = format!("add `{own}` to its `promoted_to`");
        signal.finding(ONE_SIDED_LINK, path, "the interview does not list this signal", help)
    })
}

fn promoted(interview: &Record, id: Spanned<'_>, records: &Records) -> Option<Diagnostic> {
    let signal = records.get_of(RecordKind::Signal, &id)?;
    let own = interview.source.path.as_str();
    (!signal.text("ref")?.contains(own)).then(|| {
        let message = format!("the `ref` of `{id}` is not this interview");
        let help = format!("write `ref: {own}` in {}, or remove it here", signal.source.path);
        interview.finding(ONE_SIDED_LINK, id, message, help)
    })
}

/// The interview that a signal's `ref` starts with, without a `../` or a `#fragment`.
fn interview_path(signal: &Record) -> Option<Spanned<'_>> {
    let path = signal.written("ref")?.trim_start_matches(|c| matches!(c, '.' | '/'));
    let path = path.split(|c| matches!(c, '#' | ' ' | ',')).next()?;
    (RecordKind::of_path(path.as_str().into()) == Some(RecordKind::Interview)).then_some(path)
}
