//! What a check says about one command.

use super::{GateResponse, StopKind};

/// A check's name in `ccgm-gate.toml` and in messages.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum CheckName {
    TeamRules,
    GitWorkflow,
    Destructive,
    ForceBranchDelete,
    SmartRules,
    PortAdvisory,
    AgentTracking,
    MigrationTimestamp,
    ForcePushMain,
    Careful,
    Pattern,
}

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum GateAnswer {
    /// Reaches the model and decides nothing.
    Advice,
    /// A question about a risky command that loses nothing right now. Any matching allow rule
    /// waives it, and it is skipped in an unattended session.
    #[strum(serialize = "ask")]
    Routine,
    /// Waives such a question and says nothing, so that Claude Code applies its own rules.
    Defer,
    /// Skips Claude Code's own questions, so it is only for what is certain to be harmless.
    Allow,
    /// A question that no allow rule waives.
    #[strum(serialize = "ask")]
    Confirm,
    /// A question about something that cannot be brought back. Only an exact allow rule waives it,
    /// and it becomes a block in an unattended session.
    #[strum(serialize = "ask")]
    Loss,
    Deny,
    /// Exit 2, in every permission mode.
    Block,
}

#[derive(Debug)]
pub(super) struct Finding {
    pub(super) answer: GateAnswer,
    /// Advice stands alone. Any other reason continues a sentence that starts with the command,
    /// and a refusal goes on to name the safe alternative.
    pub(super) reason: String,
}

impl GateAnswer {
    pub(super) fn because(self, reason: impl Into<String>) -> Finding {
        Finding { answer: self, reason: reason.into() }
    }
}

impl Finding {
    /// The response of a hook in which `check` has had the last word.
    pub(super) fn response(self, check: &str) -> GateResponse {
        use GateAnswer::{Advice, Allow, Block, Confirm, Defer, Deny, Loss, Routine};
        match self.answer {
            Block => GateResponse::stop(StopKind::Block, check, self.reason),
            Deny => GateResponse::stop(StopKind::Deny, check, self.reason),
            Routine | Confirm | Loss => GateResponse::stop(StopKind::Ask, check, self.reason),
            Allow => GateResponse { approval: Some(self.reason), ..GateResponse::default() },
            Advice | Defer => GateResponse::default(),
        }
    }
}
