//! The human gate. Deciding twice changes nothing, a failure leaves the proposal as it was, and
//! every attempt is audited.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::Dreaming;
use super::proposal::{LearningProposal, ProposalStatus};
use super::queue::QueuedProposal;
use crate::base::jsonl;
use crate::base::refusal::{Refusal, refuse};
use crate::builtin::learnings::PlainName;
use crate::builtin::learnings::event::{new_id, stamp};
use crate::builtin::learnings::write::{Author, Denied, Grounds, LearningChange};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) enum Method {
    #[serde(rename = "human_accept")]
    Accept,
    #[serde(rename = "human_reject")]
    Reject,
    #[serde(rename = "auto_apply")]
    Automatic,
}

#[derive(Debug, Clone, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ReviewOutcome {
    /// With the id of the event that was written.
    Applied(String),
    Rejected,
    Withdrawn,
    /// It had this status already.
    Unchanged(ProposalStatus),
}

impl Dreaming {
    pub(crate) fn decide(
        &self,
        id: &str,
        method: Method,
        agent: &PlainName,
    ) -> Result<ReviewOutcome> {
        let _lock = self.lock_queue()?;
        let rows = self.proposals()?;
        let row = rows.iter().find(|row| row.proposal.id == id);
        let outcome = match row {
            Some(row) if method == Method::Reject => self.reject(row, agent),
            Some(row) => self.accept(row, agent),
            None => {
                Err(Refusal(format!("no proposal {id:?}; `ccgm dream list` shows them")).into())
            }
        };
        self.audit(id, row.map(|row| &row.proposal), method, &outcome)?;
        outcome
    }

    /// Marks a proposal as rejected after `ccgm learnings withdraw` cancelled the event it wrote.
    pub(crate) fn note_withdrawal(&self, event: &str, project: &PlainName) -> Result<()> {
        if !self.root.join("proposals").exists() {
            return Ok(());
        }
        let _lock = self.lock_queue()?;
        for row in self.proposals()? {
            let proposal = &row.proposal;
            let is_applied =
                matches!(proposal.status, ProposalStatus::Accepted | ProposalStatus::AutoApplied);
            if is_applied && proposal.suggestion.project == *project && proposal.event_id() == event
            {
                row.update(&json!({ "status": ProposalStatus::Rejected }))?;
                let outcome = Ok(ReviewOutcome::Withdrawn);
                self.audit(&proposal.id, Some(proposal), Method::Reject, &outcome)?;
            }
        }
        Ok(())
    }

    fn accept(&self, row: &QueuedProposal, agent: &PlainName) -> Result<ReviewOutcome> {
        match row.proposal.status {
            ProposalStatus::Pending => {
                let provenance = Grounds { reviewed_by: Some("human"), ..Grounds::default() };
                self.apply(row, agent, provenance, &json!({ "status": ProposalStatus::Accepted }))
            }
            status @ (ProposalStatus::Accepted | ProposalStatus::AutoApplied) => {
                Ok(ReviewOutcome::Unchanged(status))
            }
            status => {
                refuse!("{} is {status}; only a pending proposal is applied", row.proposal.id)
            }
        }
    }

    fn reject(&self, row: &QueuedProposal, agent: &PlainName) -> Result<ReviewOutcome> {
        let proposal = &row.proposal;
        let outcome = match proposal.status {
            ProposalStatus::Pending => ReviewOutcome::Rejected,
            ProposalStatus::AutoApplied if row.is_dwelling(self) => {
                let log = self.store.read(&proposal.suggestion.project)?;
                if log.event(&proposal.event_id()).is_none() {
                    refuse!(
                        "another program applied {}; find its write with `ccgm learnings search \
                         --include-dwelling`, and `ccgm learnings withdraw` that",
                        proposal.id
                    );
                }
                let withdrawal = LearningChange::Withdraw(proposal.event_id());
                self.write(&withdrawal, proposal, agent, Grounds::default())?;
                ReviewOutcome::Withdrawn
            }
            status @ (ProposalStatus::Rejected | ProposalStatus::Discarded) => {
                return Ok(ReviewOutcome::Unchanged(status));
            }
            ProposalStatus::Accepted | ProposalStatus::AutoApplied => refuse!(
                "{} has taken effect; undo it with `ccgm learnings deprecate` or `supersede`",
                proposal.id
            ),
        };
        row.update(&json!({ "status": ProposalStatus::Rejected }))?;
        Ok(outcome)
    }

    /// Writes the proposal's event, and then `changes` to its line. The queue must be locked.
    pub(super) fn apply(
        &self,
        row: &QueuedProposal,
        agent: &PlainName,
        provenance: Grounds,
        changes: &Value,
    ) -> Result<ReviewOutcome> {
        row.ensure_writable()?;
        let proposal = &row.proposal;
        let sessions = proposal.suggestion.sessions();
        let provenance = Grounds {
            event_id: Some(proposal.event_id()),
            session: sessions.first().cloned(),
            evidence_sessions: sessions,
            trigger: row.fields["trigger"].clone(),
            ..provenance
        };
        let id = self.write(&proposal.suggestion.change()?, proposal, agent, provenance)?;
        row.update(changes)?;
        Ok(ReviewOutcome::Applied(id))
    }

    fn write(
        &self,
        change: &LearningChange,
        proposal: &LearningProposal,
        agent: &PlainName,
        provenance: Grounds,
    ) -> Result<String> {
        let writer = Author {
            project: proposal.suggestion.project.clone(),
            agent: agent.clone(),
            may_write_global: !provenance.auto,
            provenance,
        };
        match self.store.write(change, &writer, self.now) {
            Err(error) if error.is::<Denied>() => refuse!("{error}"),
            written => Ok(written?.id),
        }
    }

    pub(super) fn audit(
        &self,
        id: &str,
        proposal: Option<&LearningProposal>,
        method: Method,
        outcome: &Result<ReviewOutcome>,
    ) -> Result<()> {
        let suggestion = proposal.map(|proposal| &proposal.suggestion);
        let mut entry = json!({
            "id": new_id(),
            "ts": stamp(self.now),
            "proposal_id": id,
            "kind": suggestion.map(|suggestion| suggestion.action),
            "project": suggestion.map(|suggestion| &suggestion.project),
            "target_id": suggestion.and_then(|suggestion| suggestion.target_id.as_ref()),
            "method": method,
            "outcome": outcome.as_ref().map_or("refused", <&str>::from),
            "ok": outcome.is_ok(),
        });
        match outcome {
            Ok(ReviewOutcome::Applied(event)) => entry["event_id"] = json!(event),
            Err(error) => entry["detail"] = json!(format!("{error:#}")),
            Ok(_) => {}
        }
        Ok(jsonl::append(&self.state("apply-audit.jsonl"), entry)?)
    }
}
