//! The weekly review: what happened in a span of days, and which decisions are due after it.
//!
//! Records hold only their current status, so changes come from comparing them with the last commit
//! before the span.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use jiff::civil::Date;
use serde_json::{Value, json};

use crate::base::git::Git;
use crate::base::text::template;
use crate::base::tree;
use crate::model::records::agenda::{Agenda, DateKind, quote};
use crate::model::records::{ExperimentStatus, Record, RecordKind, Records};

/// Decisions that fall due before the next review are listed too.
const DAYS_AHEAD: i64 = 7;

struct WeeklyReview {
    since: Date,
    today: Date,
    /// The records before `since`, if git has a commit that old.
    before: Option<Records>,
    after: Records,
}

/// The review of the days from `since` to `today`, both included, as Markdown.
pub(crate) fn render(root: &Utf8Path, since: Date, today: Date) -> Result<String> {
    let git = Git::at(root);
    let read = |commit: String| tree::revision(root, &commit).map(|tree| Records::read(&tree));
    let head = git.run(&["rev-parse", "--verify", "--quiet", "HEAD"]).ok();
    let last_commit = |day: Date| -> Result<Option<String>> {
        let Some(head) = &head else { return Ok(None) };
        let before = format!("--before={day} 23:59:59");
        let commit = git.run(&["rev-list", "-1", "--first-parent", &before, head, "--"])?;
        Ok(Some(commit).filter(|commit| !commit.is_empty()))
    };
    let before = last_commit(since.yesterday()?)?.map(read).transpose()?;
    // The review of an earlier week must not show what was committed after it.
    let first_commit =
        || git.run(&["rev-list", "--first-parent", "--max-parents=0", head.as_ref()?, "--"]).ok();
    let after = match last_commit(today)?.or_else(first_commit) {
        Some(commit) if Some(&commit) != head.as_ref() => read(commit)?,
        _ => Records::load(root),
    };
    Ok(template!("text/review.md")
        .render(&WeeklyReview { since, today, before, after }.context())?)
}

impl WeeklyReview {
    fn context(&self) -> Value {
        let kinds =
            [RecordKind::Signal, RecordKind::Interview, RecordKind::Idea, RecordKind::Experiment];
        let records = || kinds.into_iter().flat_map(move |kind| self.after.of(kind));
        let captured = records().filter(|record| self.is_new(record)).map(describe);
        let changed = records().filter_map(|record| {
            let (from, to) = (self.former_status(record)?, record.text("status")?);
            (from != to).then(
                || json!({ "record": describe(record), "from": quote(from), "to": quote(to) }),
            )
        });
        let started = self
            .after
            .of(RecordKind::Experiment)
            .filter(|experiment| self.has_started(experiment))
            .collect_vec();
        let budgets = started.iter().filter_map(|experiment| experiment.integer("budget_eur"));
        let agenda = Agenda { records: &self.after, today: self.today };
        json!({
            "since": self.since,
            "today": self.today,
            "has_history": self.before.is_some(),
            "captured": captured.collect_vec(),
            "changed": changed.collect_vec(),
            "started": started.iter().copied().map(describe).collect_vec(),
            "budget": budgets.fold(0, u64::saturating_add),
            "decisions": decisions(agenda),
            "unparsable": self.after.unparsable().map(|path| quote(path.as_str())).collect_vec(),
        })
    }

    fn is_new(&self, record: &Record) -> bool {
        let key = match record.kind {
            RecordKind::Signal => "captured",
            RecordKind::Interview => "date",
            RecordKind::Idea | RecordKind::Experiment => "created",
        };
        record.date(key).is_some_and(|day| (self.since..=self.today).contains(&day))
    }

    /// A record that did not exist yet counts as having had the first status of its type.
    fn former_status(&self, record: &Record) -> Option<&str> {
        let first = match record.kind {
            RecordKind::Signal => "new",
            RecordKind::Idea => "shaped",
            RecordKind::Experiment => "planned",
            RecordKind::Interview => return None,
        };
        let Some(before) = &self.before else { return self.is_new(record).then_some(first) };
        before.get(record.id()?).map_or(Some(first), |old| old.text("status"))
    }

    fn has_started(&self, experiment: &Record) -> bool {
        self.former_status(experiment) == Some("planned")
            && matches!(
                experiment.status(),
                Some(ExperimentStatus::Running | ExperimentStatus::Done)
            )
    }
}

fn describe(record: &Record) -> Value {
    let field = |keys: &[&str]| quote(record.first_text(keys).unwrap_or(""));
    json!({
        "kind": record.kind.name(),
        "name": field(&["id", "date"]),
        "path": record.source.path,
        "title": quote(record.title().unwrap_or("")),
        "decision": field(&["decision"]),
        "deadline": field(&["deadline"]),
        "budget": field(&["budget_eur"]),
    })
}

/// One sentence for each decision, the most urgent first.
fn decisions(agenda: Agenda<'_>) -> Vec<String> {
    let dates = [agenda.overdue(), agenda.expired(), agenda.due_within(DAYS_AHEAD)];
    let dated = dates.into_iter().flatten().map(|due| {
        let verb = if due.date < agenda.today { "passed" } else { "reaches" };
        let choice = match due.kind {
            DateKind::Deadline => "continue, pivot or kill",
            _ => "check its kill criteria",
        };
        format!("{} {verb} its {} on {}: {choice}.", due.id, due.kind, due.date)
    });
    let untested = agenda.validating().into_iter().filter_map(|idea| {
        let (id, next) = (quote(idea.id()?), quote(agenda.records.finished_next(idea)?.id()?));
        Some(format!("{id} is validating, but {next} has ended: test again, or change its status."))
    });
    let quiet = (agenda.quiet().into_iter())
        .map(|quiet| format!("{quiet} has no recent log entry: carry on with it, or close it."));
    let ready = (agenda.ready_clusters().into_iter())
        .map(|cluster| format!("The cluster {cluster} is ready: shape an idea, or dismiss it."));
    dated.chain(untested).chain(quiet).chain(ready).collect()
}
