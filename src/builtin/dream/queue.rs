//! `proposals/DATE.jsonl`. A line changes only when its own status does, and keeps every key.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::File;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Dreaming;
use super::proposal::{LearningProposal, ProposalStatus, ProposedAction, Suggestion, loses_facts};
use crate::base::fs;
use crate::base::json::map_strings;
use crate::base::jsonl::{self, Lines};
use crate::base::text::template;
use crate::builtin::learnings::event::{self, LearningEvent, stamp};
use crate::builtin::learnings::projection::Log;
use crate::builtin::learnings::sanitize;

/// A proposal, and the line that it was read from.
#[derive(Debug)]
pub(crate) struct QueuedProposal {
    pub(super) proposal: LearningProposal,
    pub(crate) fields: Value,
    /// From the name of its file.
    pub(crate) day: Option<Date>,
    path: Utf8PathBuf,
    line: usize,
}

impl Dreaming {
    /// Held from reading the queue until writing it.
    pub(super) fn lock_queue(&self) -> fs::Result<File> {
        self.lock(".apply.lock")
    }

    pub(crate) fn queue_path(&self, day: Date) -> Utf8PathBuf {
        self.root.join(format!("proposals/{day}.jsonl"))
    }

    /// Every proposal, highest confidence first.
    pub(crate) fn proposals(&self) -> Result<Vec<QueuedProposal>> {
        let dir = self.root.join("proposals");
        let mut rows = Vec::new();
        for name in fs::list(&dir)? {
            let Some((day, "jsonl" | "jsonl.gz")) = name.split_once('.') else { continue };
            let (path, day) = (dir.join(&name), day.parse().ok());
            let mut lines = Lines::open(&path)?;
            while let Some((line, bytes)) = lines.next()? {
                let parsed = serde_json::from_slice::<Value>(bytes)
                    .and_then(|fields| Ok((LearningProposal::deserialize(&fields)?, fields)));
                match parsed {
                    Ok((proposal, fields)) => {
                        rows.push(QueuedProposal {
                            proposal,
                            fields,
                            day,
                            path: path.clone(),
                            line,
                        });
                    }
                    Err(error) => self.progress.warn(&format!("skipped {path}:{line}: {error}")),
                }
            }
        }
        rows.sort_by_key(|row| Reverse(row.proposal.suggestion.confidence));
        Ok(rows)
    }

    /// Queues the suggestions that [`Self::admit`] lets through, and returns them.
    pub(crate) fn propose(&self, suggestions: Vec<Suggestion>, day: Date) -> Result<Vec<Value>> {
        let _lock = self.lock_queue()?;
        let proposals = self.admit(suggestions)?;
        proposals.iter().try_for_each(|line| jsonl::append(&self.queue_path(day), line))?;
        Ok(proposals)
    }

    /// Cleans the suggestions, and drops those that were proposed before or that change nothing.
    pub(crate) fn admit(&self, suggestions: Vec<Suggestion>) -> Result<Vec<Value>> {
        if suggestions.is_empty() {
            return Ok(Vec::new());
        }
        let mut known: HashSet<_> =
            self.proposals()?.iter().flat_map(|row| identities(&row.proposal)).collect();
        let (mut logs, mut admitted) = (HashMap::new(), Vec::new());
        for suggestion in suggestions {
            let log = match logs.entry(suggestion.project.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.store.read(&suggestion.project)?),
            };
            let Some(proposal) = self.draw_up(suggestion, log) else { continue };
            if !identities(&proposal).iter().any(|identity| known.contains(identity)) {
                known.extend(identities(&proposal));
                admitted.push(json!(proposal));
            }
        }
        Ok(admitted)
    }

    fn draw_up(&self, mut suggestion: Suggestion, log: &Log) -> Option<LearningProposal> {
        let content = suggestion.content.filter(|_| suggestion.action.has_content());
        suggestion.content = content.as_deref().map(sanitize::clean);
        suggestion.justification = sanitize::clean(&suggestion.justification);
        let mut guard_failed = false;
        if suggestion.action == ProposedAction::Add {
            suggestion.target_id = None;
            let key = event::key(suggestion.learning_kind?, suggestion.content.as_ref()?);
            if log
                .events
                .iter()
                .filter_map(LearningEvent::valid_learning)
                .any(|stored| stored.key == key)
            {
                return None;
            }
        } else {
            let (heads, id) =
                (log.heads(self.now), suggestion.target_id.as_deref().unwrap_or_default());
            let Some(target) = heads.get(id).filter(|head| head.is_live()) else {
                let Suggestion { action, project, .. } = &suggestion;
                self.progress
                    .warn(&format!("dropped a {action}: {project} has no live learning {id:?}"));
                return None;
            };
            let old = &target.learning.content;
            guard_failed = suggestion.content.as_ref().is_some_and(|new| loses_facts(old, new));
        }
        Some(LearningProposal {
            id: event::new_id(),
            fingerprint: suggestion.fingerprint(),
            generated_at: stamp(self.now),
            status: ProposalStatus::Pending,
            compaction_guard_failed: guard_failed.then_some(true).into(),
            suggestion,
        })
    }
}

/// Two proposals that share one of these are the same suggestion.
fn identities(proposal: &LearningProposal) -> Vec<String> {
    let Suggestion { action, project, target_id, cluster, .. } = &proposal.suggestion;
    let open_target = target_id.as_ref().filter(|_| proposal.status == ProposalStatus::Pending);
    let subjects =
        cluster.iter().chain(open_target).map(|subject| format!("{action}:{project}:{subject}"));
    subjects.chain([proposal.fingerprint.clone(), proposal.suggestion.fingerprint()]).collect()
}

impl QueuedProposal {
    pub(crate) fn is_pending(&self) -> bool {
        self.proposal.status == ProposalStatus::Pending
    }

    /// Whether it was applied automatically and can still be withdrawn.
    pub(crate) fn is_dwelling(&self, dreaming: &Dreaming) -> bool {
        let end = self.fields["dwell_until"].as_str().and_then(|end| end.parse().ok());
        self.proposal.status == ProposalStatus::AutoApplied && end > Some(dreaming.now)
    }

    pub(super) fn ensure_writable(&self) -> Result<()> {
        let path = &self.path;
        anyhow::ensure!(path.extension() != Some("gz"), "{path} is archived; gunzip it first");
        Ok(())
    }

    /// Sets the keys of `changes` in this line. The queue must be locked.
    pub(super) fn update(&self, changes: &Value) -> Result<()> {
        self.ensure_writable()?;
        let mut fields = self.fields.clone();
        for (key, value) in changes.as_object().into_iter().flatten() {
            fields[key] = value.clone();
        }
        let (old, new) = (fs::read(&self.path)?, format!("{fields}\n"));
        let lines = (1..).zip(old.split_inclusive(|&byte| byte == b'\n'));
        let lines =
            lines.map(|(number, line)| if number == self.line { new.as_bytes() } else { line });
        let path: &Utf8Path = &fs::resolve(&self.path);
        Ok(fs::write_atomic(path, &lines.collect_vec().concat(), jsonl::PRIVATE)?)
    }
}

/// Proposals for a person to judge, each with the learning that it would change.
pub(crate) fn to_text(dreaming: &Dreaming, rows: &[&Value]) -> Result<String> {
    let mut shown = Vec::new();
    for fields in rows {
        let proposal = LearningProposal::deserialize(*fields)?;
        let mut row = json!(proposal);
        row["action"] = proposal.suggestion.action.to_string().into();
        row["loses_facts"] = proposal.loses_facts().into();
        for key in ["status", "dwell_until", "held"] {
            row[key] = fields[key].clone();
        }
        row["target"] = Value::Null;
        if let Some(id) = &proposal.suggestion.target_id {
            let log = dreaming.store.read(&proposal.suggestion.project)?;
            let target = log.event(id).and_then(LearningEvent::valid_learning);
            row["target"] = json!(target.map(|learning| &learning.content));
        }
        shown.push(map_strings(&row, |text| sanitize::line(text, usize::MAX)));
    }
    Ok(template!("text/dream/proposals.txt").render(&json!({ "rows": shown }))?)
}
