//! The requests that failed in a way that sending them again cannot fix.
//!
//! A failed run is repeated the next night with the same evidence. Without this list, it would send
//! the same request, and pay for the same truncated reply, every night.

use anyhow::Result;
use camino::Utf8PathBuf;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::api::ApiError;
use super::{Dreaming, StateVersion};
use crate::base::jsonl;
use crate::base::text::sha256;

const MAX_REQUESTS: usize = 500;

/// The API answers 400 for many reasons, and only its words tell them apart. A request is blamed
/// only if they name its size or one of its fields.
const TOO_LARGE: [&str; 3] = ["too long", "too large", "context"];
const REQUEST_FIELDS: [&str; 4] = ["max_tokens", "messages.", "messages:", "system:"];
const ACCOUNT: [&str; 4] = ["credit balance", "usage limit", "organization", "account"];

fn says(message: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| message.to_lowercase().contains(phrase))
}

/// Whether the next request would fail in the same way, whatever it holds.
pub(super) fn is_general(error: &ApiError) -> bool {
    match error {
        ApiError::Status { status: 400, message } => says(message, &ACCOUNT),
        _ => true,
    }
}

/// Why a request must not be sent again as it is.
#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub(super) struct Rejection {
    pub(super) reason: String,
    /// Whether a request with half of the input may succeed.
    pub(super) can_split: bool,
}

impl Rejection {
    /// `None` if the same request may succeed later.
    pub(super) fn of_error(error: &ApiError) -> Option<Self> {
        let ApiError::Status { status: status @ (400 | 413), message } = error else {
            return None;
        };
        let can_split = *status == 413 || says(message, &TOO_LARGE);
        Some(Self { reason: error.to_string(), can_split }).filter(Self::is_about_request)
    }

    fn is_about_request(&self) -> bool {
        self.can_split || says(&self.reason, &REQUEST_FIELDS) && !says(&self.reason, &ACCOUNT)
    }

    /// `None` if the model finished its reply.
    pub(super) fn of_stop_reason(reason: &str) -> Option<Self> {
        let help = if reason == "max_tokens" { "; raise `max_output_tokens`" } else { "" };
        (reason != "end_turn").then(|| Self {
            reason: format!("the reply was cut short by {reason:?}{help}"),
            can_split: true,
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct RejectionsFile {
    version: StateVersion,
    /// By the hash of the request's body, oldest first.
    requests: IndexMap<String, Rejection>,
}

impl Dreaming {
    /// Fails with the [`Rejection`] that this request has had before, if any.
    pub(super) fn ensure_not_rejected(&self, body: &str) -> Result<()> {
        let earlier = self.rejected()?.requests.swap_remove(&sha256(body));
        let Some(earlier) = earlier.filter(Rejection::is_about_request) else { return Ok(()) };
        let path = self.rejected_path();
        let note =
            format!("this request failed before, and is not sent again unless you delete {path}");
        Err(anyhow::Error::new(earlier).context(note))
    }

    pub(super) fn record_rejection(&self, body: &str, rejection: &Rejection) -> Result<()> {
        let mut stored = self.rejected()?;
        stored.requests.insert(sha256(body), rejection.clone());
        let excess = stored.requests.len().saturating_sub(MAX_REQUESTS);
        stored.requests.drain(..excess);
        jsonl::write_json(&self.rejected_path(), &stored)
    }

    fn rejected(&self) -> Result<RejectionsFile> {
        let path = self.rejected_path();
        let stored: RejectionsFile = jsonl::read_json(&path)?;
        stored.version.ensure_known(&path)?;
        Ok(stored)
    }

    fn rejected_path(&self) -> Utf8PathBuf {
        self.state("rejected-requests.json")
    }
}
