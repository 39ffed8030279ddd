//! The board of an idea workspace, and a page for each record. Only records that have a route are
//! ever looked at, so an interview that is not published cannot show up.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;
use strum::VariantNames;

use super::page::{LinkedText, PageRenderer};
use crate::base::private;
use crate::model::records::{IdeaStatus, Record, RecordKind};
use crate::site::publication::Route;

/// The first of these fields that a record has is the date that it is listed with.
const DATES: [&str; 4] = ["deadline", "captured", "date", "updated"];

#[derive(Debug, Serialize)]
pub(super) struct Board<'s> {
    /// By status, the best score first.
    ideas: Vec<RecordGroup<'s>>,
    /// By deadline.
    experiments: Vec<RecordRow<'s>>,
    /// By cluster, the strongest evidence first.
    signals: Vec<RecordGroup<'s>>,
    interviews: Vec<RecordRow<'s>>,
}

#[derive(Debug, Serialize)]
struct RecordGroup<'s> {
    name: &'s str,
    records: Vec<RecordRow<'s>>,
}

/// A record in a list. What its kind does not have is empty.
#[derive(Debug, Serialize)]
struct RecordRow<'s> {
    link: LinkedText,
    kind: &'static str,
    id: &'s str,
    status: &'s str,
    /// An idea's total out of 25, or a signal's evidence out of 5.
    score: u64,
    /// The shape, the method, the source or the channel.
    sort: &'s str,
    date: &'s str,
    decision: &'s str,
    /// An idea's next experiment, or an experiment's idea.
    related: Option<LinkedText>,
    due: Option<Due>,
}

/// A date after which a record needs attention. The build has no clock, so the browser compares.
#[derive(Debug, Serialize)]
pub(super) struct Due {
    date: Date,
    /// What to say once the date has passed.
    label: &'static str,
}

#[derive(Debug, Serialize)]
pub(super) struct RecordView<'s> {
    #[serde(flatten)]
    summary: RecordRow<'s>,
    fields: Vec<(String, Vec<LinkedText>)>,
    /// The five parts of an idea's score.
    scores: Vec<(&'s str, u64)>,
    backlinks: Vec<RecordRow<'s>>,
}

pub(super) fn due(record: &Record) -> Option<Due> {
    let label = if record.kind == RecordKind::Idea { "kill date passed" } else { "overdue" };
    Some(Due { date: record.due_date()?, label })
}

/// A record in one or two sentences.
pub(super) fn describe(record: &Record) -> String {
    if record.kind != RecordKind::Experiment {
        return record.first_text(&["offer", "pain"]).unwrap_or_default().to_owned();
    }
    let parts = [("Target", "success_metric"), ("Result", "result")].into_iter();
    let mut sentences = parts.filter_map(|(label, key)| {
        let text = record.text(key).filter(|text| !text.is_empty())?;
        Some(format!("{label}: {}.", text.trim_end_matches('.')))
    });
    sentences.join(" ")
}

/// What a record's card says of it: its kind, its status, its score and the date that matters.
pub(super) fn facts(record: &Record) -> Vec<String> {
    let kill_date = due(record).filter(|_| record.kind == RecordKind::Idea);
    let written = DATES.iter().find_map(|&key| Some(format!("{key} {}", record.date(key)?)));
    let facts = [
        Some(record.kind.to_string()),
        record.text("status").map(str::to_owned),
        record.text("score_total").map(|score| format!("{score} / 25")),
        kill_date.map(|due| format!("kill date {}", due.date)).or(written),
    ];
    facts.into_iter().flatten().collect()
}

/// The records that have a deadline or a kill date, the earliest first.
pub(super) fn by_due_date<'s>(page: &PageRenderer<'s>) -> impl Iterator<Item = &'s Route<'s>> {
    let routes = page.site.map.routes.iter();
    let dated = routes.filter_map(|route| Some((due(route.page.try_as_record()?)?.date, route)));
    dated.sorted_by_key(|&(date, _)| date).map(|(_, route)| route)
}

/// The records for the landing page: the ideas that are being validated, their open experiments,
/// the other live ideas and the signals. Parked and killed ideas come last.
pub(super) fn by_urgency<'s>(page: &PageRenderer<'s>) -> impl Iterator<Item = &'s Route<'s>> {
    let ranked = page.site.map.routes.iter().filter_map(|route| {
        let record = route.page.try_as_record()?;
        let status = record.status::<IdeaStatus>();
        let stage = match (record.kind, status) {
            (RecordKind::Idea, Some(IdeaStatus::Validating)) => 0,
            (RecordKind::Experiment, _) if due(record).is_some() => 1,
            (RecordKind::Idea, Some(IdeaStatus::Parked | IdeaStatus::Killed)) => 4,
            (RecordKind::Idea, _) => 2,
            (RecordKind::Signal, _) => 3,
            _ => return None,
        };
        let score = record.integer("score_total").or(record.integer("evidence"));
        Some(((stage, status, Reverse(score)), route))
    });
    ranked.sorted_by_key(|&(rank, _)| rank).map(|(_, route)| route)
}

pub(super) fn board<'s>(page: &PageRenderer<'s>) -> Board<'s> {
    let of = |kind: RecordKind| {
        page.shelved(kind.folder()).filter_map(|route| Some((route.page.try_as_record()?, route)))
    };
    let listed = |kind| of(kind).map(|(record, route)| summary(page, record, route));
    let group = |(name, records): (&'s str, Vec<RecordRow<'s>>)| RecordGroup {
        name,
        records: records.into_iter().sorted_by_key(|one| (Reverse(one.score), one.id)).collect(),
    };
    let by_status = listed(RecordKind::Idea).into_group_map_by(|idea| idea.status);
    let ideas = by_status.into_iter().map(group).sorted_by_key(|group| {
        (IdeaStatus::VARIANTS.iter().position(|&status| status == group.name), group.name)
    });
    let clusters = of(RecordKind::Signal).map(|(record, route)| {
        (record.text("cluster").unwrap_or_default(), summary(page, record, route))
    });
    let signals = (clusters.into_group_map().into_iter().map(group))
        .sorted_by_key(|group| (group.name.is_empty(), Reverse(group.records.len()), group.name));
    let experiments = listed(RecordKind::Experiment).sorted_by_key(|row| (row.date, row.id));
    Board {
        ideas: ideas.collect(),
        experiments: experiments.collect(),
        signals: signals.collect(),
        interviews: listed(RecordKind::Interview).sorted_by_key(|row| Reverse(row.date)).collect(),
    }
}

pub(super) fn record<'s>(page: &PageRenderer<'s>, record: &'s Record) -> RecordView<'s> {
    let is_shown_elsewhere =
        |key: &str| matches!(key, "id" | "type" | "title" | "status") || key.starts_with("score_");
    let fields =
        record.fields().filter(|field| !field.is_empty() && !is_shown_elsewhere(field.key()));
    let fields = fields.map(|field| {
        (field.key().replace('_', " "), field.items().map(|item| value(page, item)).collect())
    });
    let scores = record.fields().filter_map(|field| {
        let name = field.key().strip_prefix("score_").filter(|&name| name != "total")?;
        Some((name, record.integer(field.key())?))
    });
    let backlinks = page.site.backlinks(record.id().unwrap_or_default());
    RecordView {
        summary: summary(page, record, page.route),
        fields: fields.collect(),
        scores: scores.collect(),
        backlinks: backlinks
            .filter_map(|route| Some(summary(page, route.page.try_as_record()?, route)))
            .collect(),
    }
}

fn route_of<'s>(page: &PageRenderer<'s>, id: &str) -> Option<&'s Route<'s>> {
    page.site.map.showing(&page.site.publication.root.records.get(id)?.source.path)
}

fn value(page: &PageRenderer<'_>, item: &str) -> LinkedText {
    if let Some(route) = route_of(page, item) {
        page.link(format!("{item}: {}", route.title), Some(route))
    } else if let Some(interview) =
        page.site.map.showing(item.as_ref()).filter(|_| private::is_named(item.as_ref()))
    {
        page.link_to(interview)
    } else {
        let is_url = (item.starts_with("https://") || item.starts_with("http://"))
            && !item.contains(char::is_whitespace);
        let text = page.site.map.redact(item).into_owned();
        LinkedText { url: (is_url && text == item).then(|| item.to_owned()), text }
    }
}

fn summary<'s>(page: &PageRenderer<'s>, record: &'s Record, route: &Route<'_>) -> RecordRow<'s> {
    RecordRow {
        link: page.link_to(route),
        kind: record.kind.name(),
        id: record.id().unwrap_or_default(),
        status: record.text("status").unwrap_or_default(),
        score: record.integer("score_total").or(record.integer("evidence")).unwrap_or_default(),
        sort: record.first_text(&["shape", "method", "source", "channel"]).unwrap_or_default(),
        date: record.first_text(&DATES).unwrap_or_default(),
        decision: record.text("decision").unwrap_or_default(),
        due: due(record),
        related: record.first_text(&["next", "idea"]).map(|id| page.link(id, route_of(page, id))),
    }
}
