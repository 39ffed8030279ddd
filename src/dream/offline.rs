//! The analyser that needs no model. A failure that several sessions met, and that one of them got
//! past, becomes a proposal to add what got past it. The same evidence gives the same proposals.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::evidence::{Cluster, Mend};
use super::mine::Mined;
use super::proposal::{Action, Idea};
use crate::learnings::event::{Confidence, Kind};
use crate::text::{one_line, template};

const MIN_SESSIONS: usize = 2;
const ERROR_CHARS: usize = 160;

pub(crate) fn analyse(mined: &[Mined]) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for mined in mined {
        for (id, cluster) in mined.evidence.fresh() {
            if cluster.sessions.len() >= MIN_SESSIONS {
                ideas.extend(propose(mined, id, cluster)?);
            }
        }
    }
    Ok(ideas)
}

fn propose(mined: &Mined, id: &str, cluster: &Cluster) -> Result<Option<Idea>> {
    let samples = cluster.samples();
    let corrections = samples.iter().filter_map(|(_, seen)| seen.correction.as_ref()).collect_vec();
    let mends =
        samples.iter().filter_map(|(_, seen)| seen.mend.as_ref()).sorted().dedup_with_count();
    // A command that merely came next may be chance, until a second session runs it too.
    let mends = mends.filter(|&(votes, mend)| votes > 1 || !matches!(mend, Mend::Next(_)));
    let mend = mends.min_by_key(|&(votes, mend)| (Reverse(votes), mend));
    let (kind, confidence, votes) = match (mend, corrections.len()) {
        (None, 0) => return Ok(None),
        (None, votes) => (Kind::Preference, 4 + votes.min(3), votes),
        (Some((votes, Mend::Next(_))), _) => (Kind::Pitfall, 3 + votes.min(3), votes),
        (Some((votes, _)), told) => (Kind::Pitfall, 4 + votes.min(4) + told.min(1), votes),
    };
    let (_, seen) = samples[0];
    let content = template!("text/dream/lesson.txt").render(&json!({
        "tool": cluster.failure.tool,
        "kind": cluster.failure.kind,
        "command": seen.command,
        "error": one_line(gist(&seen.error), ERROR_CHARS),
        "mend": mend.map(|(_, mend)| mend),
        "correction": corrections.first(),
    }))?;
    let remedy = match mend {
        Some((_, Mend::Next(_))) => "the same command followed it",
        Some(_) => "the same command mended it",
        None => "the user corrected it",
    };
    let mut idea = Idea::new(Action::Add, mined.project.clone(), samples.iter().copied());
    idea.content = Some(content);
    idea.learning_kind = Some(kind);
    idea.confidence = Some(Confidence::clamped(confidence));
    idea.justification =
        format!("It failed in {} sessions, and {remedy} in {votes}.", samples.len());
    idea.cluster = Some(id.to_owned());
    Ok(Some(idea))
}

/// An error without the `Exit code 1` that Bash puts before it, unless that is all.
fn gist(error: &str) -> &str {
    let rest = error.strip_prefix("Exit code ").and_then(|rest| rest.split_once(' '));
    rest.map_or(error, |(_, message)| message)
}
