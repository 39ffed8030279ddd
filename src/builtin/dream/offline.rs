//! The analyser that needs no model. A failure that several sessions met, and that one of them got
//! past, becomes a proposal to add what got past it. The same evidence gives the same proposals.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::evidence::{Cluster, Remedy};
use super::mine::Mined;
use super::model::Analysed;
use super::proposal::{Prevalence, ProposedAction, Suggestion};
use crate::base::text::{one_line, template};
use crate::builtin::learnings::event::{Confidence, LearningKind};

const MIN_SESSIONS: usize = 2;
const ERROR_CHARS: usize = 160;

pub(crate) fn analyse(mined: &[Mined]) -> Result<Analysed<'_>> {
    let mut suggestions = Vec::new();
    for mined in mined {
        for (id, cluster) in mined.evidence.fresh() {
            if cluster.sessions.len() >= MIN_SESSIONS {
                suggestions.extend(propose(mined, id, cluster)?);
            }
        }
    }
    Ok(Analysed { suggestions, done: mined.iter().collect(), faults: Vec::new() })
}

fn propose(mined: &Mined, id: &str, cluster: &Cluster) -> Result<Option<Suggestion>> {
    let samples = cluster.samples();
    let corrections = samples.iter().filter_map(|(_, seen)| seen.correction.as_ref()).collect_vec();
    let fixes =
        samples.iter().filter_map(|(_, seen)| seen.fix.as_ref()).sorted().dedup_with_count();
    // A command that merely came next may be chance, until a second session runs it too.
    let fixes = fixes.filter(|&(votes, fix)| votes > 1 || !matches!(fix, Remedy::Next(_)));
    let fix = fixes.min_by_key(|&(votes, fix)| (Reverse(votes), fix));
    let (kind, confidence, votes) = match (fix, corrections.len()) {
        (None, 0) => return Ok(None),
        (None, votes) => (LearningKind::Preference, 4 + votes.min(3), votes),
        (Some((votes, Remedy::Next(_))), _) => (LearningKind::Pitfall, 3 + votes.min(3), votes),
        (Some((votes, _)), told) => (LearningKind::Pitfall, 4 + votes.min(4) + told.min(1), votes),
    };
    let (_, seen) = samples[0];
    let content = template!("text/dream/lesson.txt").render(&json!({
        "tool": cluster.failure.tool,
        "kind": cluster.failure.kind,
        "command": seen.command,
        "error": one_line(gist(&seen.error), ERROR_CHARS),
        "fix": fix.map(|(_, fix)| fix),
        "correction": corrections.first(),
    }))?;
    let remedy = match fix {
        Some((_, Remedy::Next(_))) => "the same command followed it",
        Some(_) => "the same command fixed it",
        None => "the user corrected it",
    };
    let mut suggestion = Suggestion {
        action: ProposedAction::Add,
        project: mined.project.clone(),
        target_id: None,
        content: Some(content),
        learning_kind: Some(kind),
        confidence: Some(Confidence::clamped(confidence)),
        prevalence: Prevalence::default(),
        evidence: Vec::new(),
        justification: format!("It failed in {} sessions, and {remedy} in {votes}.", samples.len()),
        cluster: Some(id.to_owned()),
    };
    suggestion.rest_on(samples.into_iter());
    Ok(Some(suggestion))
}

/// An error without the `Exit code 1` that Bash puts before it, unless that is all.
fn gist(error: &str) -> &str {
    let rest = error.strip_prefix("Exit code ").and_then(|rest| rest.split_once(' '));
    rest.map_or(error, |(_, message)| message)
}
