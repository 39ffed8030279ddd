//! Ranks heads and keeps the best that fit a budget, so that memory never crowds out the task.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::event::Kind;
use super::projection::{Head, Log};
use super::store::Settings;
use super::{Name, sanitize};
use crate::text::template;

pub(crate) const CHARS_PER_TOKEN: usize = 4;
/// What a row takes beside its content.
const ROW_CHARS: usize = 80;

#[derive(Debug, Clone, Default)]
pub(crate) struct Query {
    pub(crate) text: String,
    pub(crate) tags: Vec<String>,
    pub(crate) kinds: Vec<Kind>,
    pub(crate) include_stale: bool,
    pub(crate) include_superseded: bool,
    pub(crate) include_dwelling: bool,
    pub(crate) exclude_conflicts: bool,
}

#[derive(Debug)]
pub(crate) struct Hit<'a> {
    pub(crate) head: Head<'a>,
    effective: f64,
    rank: f64,
}

/// The best matches, best first.
pub(crate) fn search<'a>(
    logs: &'a [Log],
    query: &Query,
    settings: &Settings,
    now: Timestamp,
) -> Vec<Hit<'a>> {
    let candidates = |log: &'a Log| {
        let heads = (log.heads(now).into_values())
            .filter(|head| query.kinds.is_empty() || query.kinds.contains(&head.learning.kind))
            .filter(|head| query.include_superseded || head.state.superseded_by.is_none())
            .filter(|head| query.include_dwelling || !head.is_dwelling(now));
        // Retiring a learning retires its older copies, but not those of another project.
        newest_of_each(heads).filter(|head| !head.state.deprecated)
    };
    let heads = logs.iter().flat_map(candidates);
    let is_fresh = |head: &Head| head.age_days(now).is_some_and(|age| age <= settings.stale_days);
    let words = query.text.split_whitespace().map(str::to_lowercase).collect_vec();
    let tags = query.tags.iter().map(|tag| tag.to_lowercase()).collect_vec();
    let hits = newest_of_each(heads)
        .filter(|head| query.include_stale || is_fresh(head))
        .filter(|head| !(query.exclude_conflicts && head.state.conflict))
        .filter_map(|head| {
            let effective = head.effective(now, settings.half_life_days);
            let rank = effective * (0.5 + relevance(&head, &words, &tags)?);
            (effective >= settings.deprecate_threshold).then_some(Hit { head, effective, rank })
        });
    let better = |a: &Hit, b: &Hit| {
        b.rank.total_cmp(&a.rank).then_with(|| a.head.event.id.cmp(&b.head.event.id))
    };
    let mut hits = hits.collect_vec();
    if hits.len() > settings.max_results {
        hits.select_nth_unstable_by(settings.max_results, better);
        hits.truncate(settings.max_results);
    }
    hits.sort_by(better);
    let (mut used, budget) = (0, settings.token_budget.saturating_mul(CHARS_PER_TOKEN));
    hits.retain(|hit| {
        used += hit.head.learning.content.chars().count() + ROW_CHARS;
        used <= budget
    });
    hits
}

fn newest_of_each<'a>(heads: impl Iterator<Item = Head<'a>>) -> impl Iterator<Item = Head<'a>> {
    let heads = heads.collect_vec();
    let identity = |head: &Head<'a>| (head.learning.key.as_str(), head.learning.kind);
    let mut newest = HashMap::with_capacity(heads.len());
    for head in &heads {
        let version = (head.event.timestamp, &head.event.id, head.project);
        let best = newest.entry(identity(head)).or_insert(version);
        *best = version.max(*best);
    }
    heads.into_iter().filter(move |head| {
        newest[&identity(head)] == (head.event.timestamp, &head.event.id, head.project)
    })
}

/// From 0 to 1, or `None` for a head that is no match. Beside words, tags only change the order.
fn relevance(head: &Head, words: &[String], tags: &[String]) -> Option<f64> {
    let learning = head.learning;
    let has_tag = |wanted: &String| learning.tags.iter().any(|tag| tag.to_lowercase() == *wanted);
    let share = |found: usize, wanted: &[String]| found as f64 / wanted.len() as f64;
    let by_words = (!words.is_empty()).then(|| {
        let (content, kind) = (learning.content.to_lowercase(), <&str>::from(learning.kind));
        let is_found = |word: &&String| content.contains(*word) || has_tag(word) || *word == kind;
        share(words.iter().filter(is_found).count(), words)
    });
    let by_tags =
        (!tags.is_empty()).then(|| share(tags.iter().filter(|it| has_tag(it)).count(), tags));
    let first = by_words.or(by_tags).unwrap_or(0.5);
    (first > 0.0).then(|| f64::midpoint(first, by_tags.unwrap_or(first)))
}

/// A hit as text for a person or a model. The store may come from elsewhere, so all of it is
/// cleaned once more.
#[derive(Debug, Serialize)]
pub(super) struct Row {
    id: String,
    /// Named when it is not the current one.
    project: Option<String>,
    kind: Kind,
    effective: String,
    content: String,
    tags: Vec<String>,
    age_days: Option<u64>,
    date: Option<String>,
    pub(super) flags: Vec<&'static str>,
}

impl Row {
    pub(super) fn new(Hit { head, effective, .. }: &Hit, here: &Name, now: Timestamp) -> Self {
        let label = |text: &str| sanitize::line(text, 80);
        let flags = [
            ("superseded", head.state.superseded_by.is_some()),
            ("conflict", head.state.conflict),
            ("dwelling", head.is_dwelling(now)),
        ];
        Self {
            id: label(&head.event.id),
            project: (head.project != here).then(|| label(head.project.as_str())),
            kind: head.learning.kind,
            effective: format!("{effective:.1}"),
            content: sanitize::line(&head.learning.content, usize::MAX),
            tags: head.learning.tags.iter().map(|tag| label(tag)).collect(),
            age_days: head.age_days(now).map(|days| days as u64),
            date: head.state.last_verified.map(|time| time.strftime("%F").to_string()),
            flags: flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect(),
        }
    }
}

/// Rows between two `tag`s that tell a model what they are.
pub(super) fn block(tag: &str, rows: &[Row]) -> Result<String> {
    let context = serde_json::json!({ "tag": tag, "rows": rows });
    Ok(template!("text/learnings/block.txt").render(&context)?)
}

pub(crate) fn preamble(hits: &[Hit], here: &Name, now: Timestamp) -> Result<String> {
    block("ccgm-learnings", &hits.iter().map(|hit| Row::new(hit, here, now)).collect_vec())
}

pub(crate) fn markdown(hits: &[Hit], here: &Name, now: Timestamp) -> Result<String> {
    let rows = hits.iter().map(|hit| Row::new(hit, here, now)).collect_vec();
    Ok(template!("text/learnings/list.md").render(&serde_json::json!({ "rows": rows }))?)
}
