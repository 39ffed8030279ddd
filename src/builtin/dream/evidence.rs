//! Failures, clustered, with what each session did about them.
//!
//! A project's evidence is kept from night to night, since a failure usually recurs on another
//! day. Every collection in it is bounded.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::StateVersion;
use crate::base::text::sha256;

const MAX_CLUSTERS: usize = 2000;
const MAX_SESSIONS: usize = 20;
/// In all the clusters of one project. One takes about 1.5 KB at most.
const MAX_SIGHTINGS: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum FailureKind {
    ToolError,
    HookError,
    PreventedContinuation,
}

/// What the failures of one cluster have in common.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct ToolFailure {
    pub(super) kind: FailureKind,
    pub(super) tool: String,
    /// The start of the command, or of the message where there is no command.
    pub(super) subject: String,
}

/// The command that worked after a failed one, the most certain first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Remedy {
    /// After it, the failed command succeeded.
    First(String),
    /// It resembles the failed command.
    Instead(String),
    /// It merely came next.
    Next(String),
}

/// One session's encounters with a failure. Its text is redacted and sanitized.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub(super) count: usize,
    pub(super) agent: String,
    pub(super) command: Option<String>,
    pub(super) error: String,
    #[serde(rename = "mend")]
    pub(super) fix: Option<Remedy>,
    pub(super) correction: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Cluster {
    pub(super) failure: ToolFailure,
    /// By session id, oldest first.
    pub(super) sessions: IndexMap<String, Sighting>,
    updated_at: Timestamp,
    /// Whether this run added to it.
    #[serde(skip)]
    is_fresh: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub(super) version: StateVersion,
    /// By a hash of the failure.
    clusters: IndexMap<String, Cluster>,
}

impl Evidence {
    /// Replaces what the session had shown before, so reading a transcript again counts it once.
    /// A subagent has the id of its session, and a remedy that either of them found is kept.
    pub(super) fn record(
        &mut self,
        session: &str,
        failure: ToolFailure,
        seen: Sighting,
        now: Timestamp,
    ) {
        let ToolFailure { kind, tool, subject } = &failure;
        let id = sha256(format!("{kind}\n{tool}\n{subject}"))[..12].to_owned();
        make_room(&mut self.clusters, Cluster::worth);
        let new = Cluster { failure, sessions: IndexMap::new(), updated_at: now, is_fresh: true };
        let cluster = self.clusters.entry(id).or_insert(new);
        let is_known = |old: &Sighting| *old == seen || (old.has_remedy() && !seen.has_remedy());
        if !cluster.sessions.get(session).is_some_and(is_known) {
            cluster.sessions.shift_remove(session);
            cluster.sessions.insert(session.to_owned(), seen);
            cluster.sessions.drain(..cluster.sessions.len().saturating_sub(MAX_SESSIONS));
            (cluster.updated_at, cluster.is_fresh) = (now, true);
        }
    }

    pub(super) fn forget_before(&mut self, time: Timestamp) {
        self.clusters.retain(|_, cluster| cluster.updated_at >= time);
    }

    /// Drops the least valuable clusters until the rest fit in [`MAX_SIGHTINGS`].
    pub(super) fn trim(&mut self) {
        let mut total: usize = self.clusters.values().map(|cluster| cluster.sessions.len()).sum();
        if total > MAX_SIGHTINGS {
            self.clusters.sort_by_cached_key(|_, cluster| Reverse(cluster.worth()));
        }
        while total > MAX_SIGHTINGS
            && let Some((_, dropped)) = self.clusters.pop()
        {
            total -= dropped.sessions.len();
        }
    }

    /// The clusters that this run added to, with their ids, the most widespread first.
    pub(super) fn fresh(&self) -> Vec<(&String, &Cluster)> {
        let mut fresh: Vec<_> =
            self.clusters.iter().filter(|(_, cluster)| cluster.is_fresh).collect();
        fresh.sort_by_key(|&(id, cluster)| {
            (Reverse((cluster.sessions.len(), cluster.has_remedy())), id)
        });
        fresh
    }
}

impl Cluster {
    fn worth(&self) -> (usize, bool, Timestamp) {
        (self.sessions.len(), self.has_remedy(), self.updated_at)
    }

    fn has_remedy(&self) -> bool {
        self.sessions.values().any(Sighting::has_remedy)
    }

    /// The sessions, those with a remedy first and then the newest.
    pub(super) fn samples(&self) -> Vec<(&String, &Sighting)> {
        let mut samples: Vec<_> = self.sessions.iter().rev().collect();
        samples.sort_by_key(|(_, seen)| !seen.has_remedy());
        samples
    }
}

impl Sighting {
    pub(super) fn has_remedy(&self) -> bool {
        self.fix.is_some() || self.correction.is_some()
    }

    /// What happened, for a reviewer or a model.
    pub(super) fn excerpt(&self) -> String {
        let fix = self.fix.as_ref().map(|fix| match fix {
            Remedy::First(command) => format!("worked after `{command}`"),
            Remedy::Instead(command) | Remedy::Next(command) => format!("then `{command}` worked"),
        });
        let parts = [
            self.command.as_ref().map(|command| format!("$ {command}")),
            Some(self.error.clone()),
            fix,
            self.correction.as_ref().map(|words| format!("the user said: {words}")),
        ];
        itertools::join(parts.into_iter().flatten(), " → ")
    }
}

/// Drops the less valuable half of a full table.
pub(super) fn make_room<K: Hash + Eq, V, R: Ord>(table: &mut IndexMap<K, V>, value: fn(&V) -> R) {
    if table.len() >= MAX_CLUSTERS {
        table.sort_by_cached_key(|_, entry| Reverse(value(entry)));
        table.truncate(MAX_CLUSTERS / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_single_failures_does_not_push_out_a_recurring_one() {
        let mut evidence = Evidence::default();
        let mut record = |session: usize, subject: String| {
            let failure =
                ToolFailure { kind: FailureKind::ToolError, tool: "Bash".into(), subject };
            evidence.record(&session.to_string(), failure, Sighting::default(), Timestamp::MIN);
        };
        (0..50).for_each(|session| record(session, "make".into()));
        (0..3 * MAX_CLUSTERS).for_each(|number| record(0, number.to_string()));
        let fresh = evidence.fresh();
        assert!(fresh.len() <= MAX_CLUSTERS);
        assert_eq!(
            (&*fresh[0].1.failure.subject, fresh[0].1.sessions.len()),
            ("make", MAX_SESSIONS)
        );
    }
}
