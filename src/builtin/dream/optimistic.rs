//! Opt-in integration without a reviewer. It takes only the most confident proposals and only a few, each
//! write waits out a dwell window in which it can be withdrawn, and odd batches switch it off.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Dreaming;
use super::proposal::{ProposalStatus, ProposedAction};
use super::queue::QueuedProposal;
use super::review::Method;
use crate::base::jsonl;
use crate::builtin::learnings::PlainName;
use crate::builtin::learnings::event::{Op, new_id, stamp};
use crate::builtin::learnings::projection::{Head, Heads};
use crate::builtin::learnings::write::{Dwell, Grounds};

const STATE: &str = "optimistic.json";

/// For one project and day. Evictions are also held to a fifth of its live learnings.
const MAX_ADDITIONS: usize = 10;
const MAX_EVICTIONS: usize = 3;
/// For the whole store.
const MAX_RECENT_ADDITIONS: usize = 40;
const RECENT_DAYS: u16 = 14;
/// This many anomalies within that many days suspend integration for as long.
const MAX_ANOMALIES: usize = 2;
const SUSPENSION_DAYS: u16 = 7;

/// `optimistic.json`
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Breaker {
    suspended: bool,
    suspended_at: Option<Timestamp>,
    anomaly_log: Vec<Timestamp>,
    last_run: Value,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// Proposals that look wrong together, and why. They are left for a person.
struct Anomaly<'a> {
    reason: &'static str,
    rows: Vec<&'a QueuedProposal>,
}

impl Dreaming {
    /// Applies what qualifies among the day's proposals, and returns how many that was.
    pub(crate) fn integrate(&self, day: Date, dwell: Dwell, agent: &PlainName) -> Result<usize> {
        let _lock = self.lock_queue()?;
        let path = self.state(STATE);
        let mut breaker: Breaker = match jsonl::read_json(&path) {
            Ok(breaker) => breaker,
            Err(error) => {
                self.progress.warn(&format!("integration is suspended: {error:#}"));
                return Ok(0);
            }
        };
        breaker.recover(self.days_ago(SUSPENSION_DAYS));
        let mut rows = self.proposals()?;
        rows.retain(|row| row.day == Some(day) && !breaker.suspended);
        let (chosen, anomalies) = self.choose(&rows)?;
        for Anomaly { reason, rows } in anomalies {
            self.progress.warn(&format!("left {} for review: {reason}", rows.len()));
            rows.iter().try_for_each(|row| row.update(&json!({ "held": reason })))?;
            breaker.trip(self.now);
        }
        breaker.last_run = stamp(self.now).into();
        jsonl::write_json(&path, &breaker)?;
        if breaker.suspended {
            self.progress
                .warn(&format!("integration is suspended after repeated anomalies; see {path}"));
            return Ok(0);
        }
        let dwell_until = dwell.end(self.now);
        let changes = json!({
            "status": ProposalStatus::AutoApplied,
            "batch_id": new_id(),
            "posture": "optimistic-dwell",
            "dwell_until": stamp(dwell_until),
        });
        let provenance =
            Grounds { auto: true, dwell_until: Some(dwell_until), ..Grounds::default() };
        let mut applied = 0;
        for row in chosen {
            let outcome = self.apply(row, agent, provenance.clone(), &changes);
            self.audit(&row.proposal.id, Some(&row.proposal), Method::Automatic, &outcome)?;
            match outcome {
                Ok(_) => applied += 1,
                Err(error) => {
                    self.progress.warn(&format!("{} stays pending: {error:#}", row.proposal.id))
                }
            }
        }
        Ok(applied)
    }

    /// The rows within the caps. What was applied earlier that day counts toward them.
    fn choose<'a>(
        &self,
        rows: &'a [QueuedProposal],
    ) -> Result<(Vec<&'a QueuedProposal>, Vec<Anomaly<'a>>)> {
        let (mut chosen, mut additions, mut anomalies) = (Vec::new(), Vec::new(), Vec::new());
        for project in rows.iter().map(|row| &row.proposal.suggestion.project).unique() {
            let log = self.store.read(project)?;
            let heads = log.heads(self.now);
            let candidates = |is_wanted: fn(ProposedAction) -> bool| {
                let rows = rows.iter().filter(|row| row.proposal.suggestion.project == *project);
                let rows = rows.filter(|row| is_wanted(row.proposal.suggestion.action));
                let used = rows.clone().filter(|row| row.fields.get("batch_id").is_some()).count();
                (rows.filter(|row| qualifies(row)).collect_vec(), used)
            };
            chosen.extend(candidates(|action| action == ProposedAction::Verify).0);
            let (adding, used) = candidates(ProposedAction::has_content);
            additions.extend(adding.into_iter().take(MAX_ADDITIONS.saturating_sub(used)));
            let (evicting, used) = candidates(ProposedAction::evicts);
            let live =
                heads.values().filter(|head| head.is_live() && !head.is_dwelling(self.now)).count();
            if is_concentrated(&evicting, &heads) {
                let reason = "most of the evictions aim at one learning or tag";
                anomalies.push(Anomaly { reason, rows: evicting });
            } else {
                let cap = MAX_EVICTIONS.min(live / 5);
                let has_target = |row: &&QueuedProposal| {
                    let id = row.proposal.suggestion.target_id.as_deref().unwrap_or_default();
                    heads.get(id).is_some_and(Head::is_live)
                };
                chosen
                    .extend(evicting.into_iter().filter(has_target).take(cap.saturating_sub(used)));
            }
        }
        let room = MAX_RECENT_ADDITIONS.saturating_sub(self.recent_additions()?);
        if additions.len() > room {
            let reason = "too many learnings were added automatically of late";
            anomalies.push(Anomaly { reason, rows: additions.split_off(room) });
        }
        chosen.extend(additions);
        Ok((chosen, anomalies))
    }

    fn recent_additions(&self) -> Result<usize> {
        let (since, mut count) = (Some(self.days_ago(RECENT_DAYS)), 0);
        for project in self.store.projects()? {
            let events = self.store.read(&project)?.events.into_iter();
            let recent = events.filter(|event| event.auto && event.timestamp >= since);
            count +=
                recent.filter(|event| matches!(event.op, Some(Op::Add | Op::Supersede))).count();
        }
        Ok(count)
    }
}

fn qualifies(row: &QueuedProposal) -> bool {
    let suggestion = &row.proposal.suggestion;
    let confidence = suggestion.confidence.unwrap_or_default().get();
    let is_sure = match suggestion.action {
        ProposedAction::Verify => confidence >= 7,
        ProposedAction::Add => confidence >= 8 && suggestion.prevalence.sessions >= 2,
        ProposedAction::Supersede => confidence >= 8 && !row.proposal.loses_facts(),
        ProposedAction::Contradict | ProposedAction::Deprecate => confidence >= 8,
    };
    is_sure
        && row.is_pending()
        && !suggestion.project.is_global()
        && row.fields.get("held").is_none()
}

/// Whether there are several evictions, and 60% of them share a target or one of its tags.
fn is_concentrated(evictions: &[&QueuedProposal], heads: &Heads) -> bool {
    let targets = evictions.iter().filter_map(|row| row.proposal.suggestion.target_id.as_deref());
    let tags = targets.clone().filter_map(|id| heads.get(id)).flat_map(|head| &head.learning.tags);
    let most = targets.counts().into_values().chain(tags.counts().into_values()).max();
    evictions.len() >= 2 && most.is_some_and(|most| 10 * most >= 6 * evictions.len())
}

impl Breaker {
    /// Forgets what happened before `since`.
    fn recover(&mut self, since: Timestamp) {
        self.anomaly_log.retain(|time| *time > since);
        if self.suspended_at.take_if(|time| *time <= since).is_some() {
            self.suspended = false;
        }
    }

    fn trip(&mut self, now: Timestamp) {
        self.anomaly_log.push(now);
        if self.anomaly_log.len() >= MAX_ANOMALIES {
            (self.suspended, self.suspended_at) = (true, Some(now));
        }
    }
}
