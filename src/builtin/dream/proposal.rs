//! A change to the store that mining suggests, with the sessions that it rests on.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evidence::Sighting;
use crate::base::text::sha256;
use crate::builtin::learnings::PlainName;
use crate::builtin::learnings::event::{
    Confidence, LearningKind, LearningSource, lenient, nullable,
};
use crate::builtin::learnings::write::{Draft, LearningChange};

/// A stored proposal quotes this many sessions at most.
const MAX_QUOTES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ProposedAction {
    #[serde(rename = "learning_add")]
    Add,
    #[serde(rename = "learning_verify")]
    Verify,
    #[serde(rename = "learning_contradict")]
    Contradict,
    #[serde(rename = "learning_supersede")]
    Supersede,
    #[serde(rename = "learning_deprecate")]
    Deprecate,
}

impl ProposedAction {
    pub(super) fn has_content(self) -> bool {
        matches!(self, Self::Add | Self::Supersede)
    }

    pub(super) fn evicts(self) -> bool {
        matches!(self, Self::Contradict | Self::Deprecate)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ProposalStatus {
    Pending,
    Accepted,
    Rejected,
    AutoApplied,
    /// Also stands for any status that ccgm does not know.
    #[serde(other)]
    Discarded,
}

/// What an analyser suggests.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Suggestion {
    #[serde(rename = "kind")]
    pub(super) action: ProposedAction,
    pub(super) project: PlainName,
    pub(super) target_id: Option<String>,
    pub(super) content: Option<String>,
    #[serde(rename = "type")]
    pub(super) learning_kind: Option<LearningKind>,
    pub(super) confidence: Option<Confidence>,
    #[serde(default, deserialize_with = "lenient")]
    pub(super) prevalence: Prevalence,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) evidence: Vec<Quote>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) justification: String,
    /// The failure that the offline analyser drew this from. Each is proposed once.
    #[serde(default, deserialize_with = "lenient", skip_serializing_if = "Option::is_none")]
    pub(super) cluster: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Prevalence {
    pub(super) sessions: usize,
    agents: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Quote {
    #[serde(deserialize_with = "nullable")]
    pub(super) session_id: String,
    #[serde(deserialize_with = "nullable")]
    pub(super) excerpt: String,
}

/// A suggestion in the queue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LearningProposal {
    pub(super) id: String,
    #[serde(flatten)]
    pub(super) suggestion: Suggestion,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) fingerprint: String,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) generated_at: String,
    pub(super) status: ProposalStatus,
    /// Set on a replacement that loses facts of the old text.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(super) compaction_guard_failed: Value,
}

impl Suggestion {
    /// Sets the evidence and the prevalence from what was really seen in each session.
    pub(super) fn rest_on<'a>(&mut self, seen: impl Iterator<Item = (&'a String, &'a Sighting)>) {
        let seen = seen.unique_by(|(session, _)| *session).collect_vec();
        let agents = seen.iter().unique_by(|(_, seen)| &seen.agent).count();
        self.prevalence = Prevalence { sessions: seen.len(), agents };
        self.evidence = (seen.into_iter().take(MAX_QUOTES))
            .map(|(session, seen)| Quote { session_id: session.clone(), excerpt: seen.excerpt() })
            .collect();
    }

    pub(super) fn sessions(&self) -> Vec<String> {
        self.evidence.iter().map(|quote| quote.session_id.clone()).unique().collect()
    }

    /// The same as in existing proposal files, so that what they hold is not proposed again.
    pub(super) fn fingerprint(&self) -> String {
        let basis = self.content.as_ref().map(sha256).unwrap_or_else(|| {
            let sessions = self.sessions().iter().sorted().join("|");
            let grounds = sha256(format!("{sessions}\n{}", self.justification));
            format!("{}:{grounds}", self.target_id.as_deref().unwrap_or_default())
        });
        sha256(format!("learning_{}:{}:{basis}", self.action, self.project))
    }

    pub(super) fn change(&self) -> Result<LearningChange> {
        let id = || self.target_id.clone().context("the proposal has no `target_id`");
        let draft = Draft {
            kind: self.learning_kind,
            source: Some(LearningSource::Inferred),
            content: self.content.clone().unwrap_or_default(),
            confidence: self.confidence,
            ..Draft::default()
        };
        let reason = Some(self.justification.clone()).filter(|reason| !reason.is_empty());
        Ok(match self.action {
            ProposedAction::Add => LearningChange::Add(draft),
            ProposedAction::Verify => LearningChange::Verify(id()?),
            ProposedAction::Contradict => LearningChange::Contradict(id()?),
            ProposedAction::Supersede => {
                LearningChange::Supersede { id: id()?, expected: None, draft, reason }
            }
            ProposedAction::Deprecate => LearningChange::Deprecate { id: id()?, expected: None },
        })
    }
}

impl LearningProposal {
    /// The id of the event that applying it writes. It is fixed, so a second attempt writes nothing.
    pub(super) fn event_id(&self) -> String {
        sha256(format!("{}:{}", self.id, self.fingerprint))[..12].to_owned()
    }

    pub(super) fn loses_facts(&self) -> bool {
        !matches!(self.compaction_guard_failed, Value::Null | Value::Bool(false))
    }
}

/// Whether `new` drops over 5% of the quotes, identifiers, dates, versions and names of `old`.
pub(super) fn loses_facts(old: &str, new: &str) -> bool {
    let fact = regex!(
        r#"(?x)
              `([^`]+)` | "([^"]+)"
            | (\w+(?:[_./]\w+)+ | \d+(?:-\d+)+ | \w*\p{Ll}\p{Lu}\w* | \p{Lu}{2,}\w*)
            | (?:^|[.!?:]\s+)\p{Lu}\p{Ll}+(?:\s|$)   # a capital that only opens a sentence
            | (\p{Lu}\p{Ll}+\b)"#
    );
    let facts = fact.captures_iter(old).filter_map(|found| found.iter().skip(1).flatten().next());
    let facts: BTreeSet<_> = facts.map(|fact| fact.as_str()).collect();
    20 * facts.iter().filter(|fact| !new.contains(**fact)).count() > facts.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_may_drop_words_but_no_facts() {
        let old = "Always run `make db` on Postgres 16.2 before load_users, since 2026-03-01.";
        let kept = "From 2026-03-01: make db (Postgres 16.2), then load_users.";
        assert!(!loses_facts(old, kept));
        for fact in ["make db", "Postgres", "16.2", "load_users", "2026-03-01"] {
            assert!(loses_facts(old, &kept.replace(fact, "it")), "{fact}");
        }
    }
}
