//! Rules between records: ids are unique, references resolve, and few ideas are tested at once.

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, rules};
use crate::base::text::Spanned;
use crate::model::config;
use crate::model::records::schema::REFERENCES;
use crate::model::records::{IdeaStatus, Record, RecordId, RecordKind, Records, SignalStatus};

rules! {
    /// Two records have the same id.
    ///
    /// A reference to it is ambiguous. `ccgm next-id` gives a free one, and `ccgm new` takes one
    /// under a lock.
    DUPLICATE_ID: Error = "record-duplicate-id";

    /// A record refers to an id that no record has.
    ///
    /// The ids in `related`, `ideas`, `signals`, `next`, `idea` and `promoted_to` must belong to
    /// records that parse. Write the target first, then the reference.
    pub(in crate::model::records) UNRESOLVED: Error = "record-unresolved-id";

    /// More ideas are validating than the workspace allows.
    ///
    /// The limit is 3, or `workspace.max_validating` in `ccgm.toml`.
    TOO_MANY_VALIDATING: Error = "record-too-many-validating";

    /// An idea's `next` is an experiment of another idea.
    ///
    /// Its result would be counted for the wrong idea.
    FOREIGN_NEXT: Warning = "record-foreign-next";

    /// An idea cites a signal that was dismissed.
    ///
    /// Either the signal counts after all, or the idea has less evidence than it shows.
    DISMISSED_SIGNAL: Warning = "record-dismissed-signal";

    /// Two signals have the same `ref`.
    ///
    /// One source recorded twice looks like independent evidence. Where a page or an interview
    /// holds two different pains, end each `ref` with its own `#fragment`.
    REPEATED_REF: Warning = "record-repeated-ref";
}

pub(in crate::model::records) fn check(
    records: &Records,
    limits: &config::Workspace,
) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (record, id, other) in repeats(records.iter(), "id") {
        let message = format!("`{id}` is also the id of {}", other.source.path);
        let help = "give the newer record a free id from `ccgm next-id`";
        findings.push(record.finding(DUPLICATE_ID, id, message, help));
    }
    findings.extend(unresolved(records));
    findings.extend(too_many_validating(records, limits.max_validating));
    for idea in records.of(RecordKind::Idea) {
        findings.extend(foreign_next(idea, records).into_iter().chain(dismissed(idea, records)));
    }
    for (signal, reference, other) in repeats(records.of(RecordKind::Signal), "ref") {
        let message = format!("{} has the same `ref`", other.source.path);
        let help = "merge the two signals, or tell their sources apart with a `#fragment`";
        findings.push(signal.finding(REPEATED_REF, reference, message, help));
    }
    findings
}

/// Each record that shares the text of a field: the record, that text and another holder.
fn repeats<'a>(
    records: impl Iterator<Item = &'a Record>,
    key: &str,
) -> Vec<(&'a Record, Spanned<'a>, &'a Record)> {
    let holders = records.filter_map(|record| Some((record.written(key)?, record)));
    let holders = holders.filter(|(text, _)| !super::fields::is_placeholder(text));
    let holders = holders.sorted_by_key(|(text, _)| text.as_str()).collect_vec();
    (holders.chunk_by(|a, b| a.0 == b.0.as_str()).filter(|group| group.len() > 1))
        .flat_map(|group| group.iter().zip(group.iter().cycle().skip(1)))
        .map(|(&(text, record), &(_, other))| (record, text, other))
        .collect()
}

fn unresolved(records: &Records) -> impl Iterator<Item = Diagnostic> {
    let help = "correct the id, or write that record first; one that does not parse has no id";
    records.iter().flat_map(move |record| {
        (record.fields().filter(|field| REFERENCES.contains(&field.key())))
            .flat_map(|field| field.written_items())
            .filter(|id| RecordId::parse(id).is_some() && records.get(id).is_none())
            .map(move |id| {
                record.finding(UNRESOLVED, id, format!("no record has the id `{id}`"), help)
            })
    })
}

fn too_many_validating(records: &Records, limit: usize) -> Vec<Diagnostic> {
    let ideas = records.of(RecordKind::Idea);
    let validating = ideas.filter(|idea| idea.is(IdeaStatus::Validating)).collect_vec();
    if validating.len() <= limit {
        return Vec::new();
    }
    let message = format!("{} ideas are validating; the limit is {limit}", validating.len());
    let help = "park or kill one before starting another";
    (validating.into_iter())
        .map(|idea| idea.finding(TOO_MANY_VALIDATING, idea.place("status"), &message, help))
        .collect()
}

fn foreign_next(idea: &Record, records: &Records) -> Option<Diagnostic> {
    let (own, next) = (idea.id()?, idea.written("next")?);
    let owner = records.get(&next)?.text("idea").filter(|&owner| owner != own)?;
    let message = format!("`{next}` is an experiment of `{owner}`, not of this idea");
    let help = format!("name an experiment that has `idea: {own}`");
    Some(idea.finding(FOREIGN_NEXT, next, message, help))
}

fn dismissed(idea: &Record, records: &Records) -> impl Iterator<Item = Diagnostic> {
    let help = "drop it from `signals`, or set the signal to `promoted`";
    (idea.written_items("signals"))
        .filter(|id| records.get(id).and_then(Record::status) == Some(SignalStatus::Dismissed))
        .map(move |id| idea.finding(DISMISSED_SIGNAL, id, format!("`{id}` was dismissed"), help))
}
