//! What a check says about one command.

use serde::Deserialize;
use strum::{Display, IntoStaticStr};

/// A check's name in `ccgm-gate.toml` and in messages.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Display, IntoStaticStr,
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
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
    /// Whether it is a block, a denial or a question.
    pub(super) fn stops(self) -> bool {
        !matches!(self, Self::Advice | Self::Defer | Self::Allow)
    }

    pub(super) fn because(self, reason: impl Into<String>) -> Finding {
        Finding { answer: self, reason: reason.into() }
    }
}
