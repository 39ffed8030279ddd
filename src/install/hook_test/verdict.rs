//! Compares what the hooks did with what a case expects.

use camino::Utf8Path;
use serde::Serialize;
use toml::Spanned;

use super::reason::FailureReason;
use super::run::Run;
use crate::base::diagnostic::Source;
use crate::model::catalog::Module;
use crate::model::catalog::hook_tests::HookTest;
use crate::model::claude::reply::Effect;
use crate::model::session::Answer;

/// The result of one case, as `--format json` prints it.
#[derive(Debug, Serialize)]
pub(crate) struct Verdict<'a> {
    pub(super) name: &'a str,
    module: &'a str,
    pub(crate) path: &'a Utf8Path,
    pub(super) line: u32,
    /// A permission test has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) event: Option<&'a str>,
    pub(crate) passed: bool,
    expected: String,
    /// `None` if the case could not be set up.
    actual: Option<String>,
    /// The texts that the model is shown.
    shown: Vec<String>,
    /// Why the case failed, or what is worth knowing about one that passed.
    pub(super) reasons: Vec<FailureReason>,
    pub(super) hooks: Vec<Run>,
}

impl<'a> Verdict<'a> {
    pub(super) fn new(
        module: &'a Module,
        source: &'a Source,
        name: &'a Spanned<String>,
        expected: String,
    ) -> Self {
        Self {
            name: name.get_ref(),
            module: module.name.as_str(),
            path: &source.path,
            line: source.position(name.span().start).0,
            event: None,
            passed: false,
            expected,
            actual: None,
            shown: Vec::new(),
            reasons: Vec::new(),
            hooks: Vec::new(),
        }
    }

    pub(super) fn on_event(self, event: &'a str) -> Self {
        Self { event: Some(event), ..self }
    }

    /// The result of a permission test, which passes unless there is a reason against it.
    pub(super) fn answered(self, answer: Option<Answer>, reasons: Vec<FailureReason>) -> Self {
        let actual = answer.map(|answer| answer.to_string());
        Self { passed: reasons.is_empty(), actual, reasons, ..self }
    }

    pub(super) fn not_run(self, reasons: Vec<FailureReason>) -> Self {
        Self { reasons, ..self }
    }

    pub(super) fn judge(
        mut self,
        case: &HookTest,
        runs: Vec<Run>,
        skipped: Vec<FailureReason>,
        says: Option<&str>,
    ) -> Self {
        let effect = runs.iter().map(|run| run.effect).max().unwrap_or_default();
        let event = case.event.get_ref().as_str();
        self.actual = Some(effect.to_string());
        // A blocked prompt is dropped, and with it the context that other hooks add.
        if (event, effect) != ("UserPromptSubmit", Effect::Block) {
            self.shown = runs.iter().flat_map(|run| run.shown.clone()).collect();
        }
        self.hooks = runs;
        self.reasons.extend(Self::wrong_effect(case, effect).or_else(|| self.unsaid(says?)));
        self.passed = self.reasons.is_empty() && !self.hooks.iter().any(|run| run.failed);
        if self.hooks.is_empty() {
            let why = if skipped.is_empty() { "is registered for" } else { "ran on" };
            self.reasons.push(FailureReason::plain(format!("no hook {why} {event}")).notable());
        }
        for run in &self.hooks {
            self.reasons.extend(run.reasons.iter().map(|why| why.clone().about(&run.command)));
        }
        self.reasons.extend(skipped);
        self.reasons.retain(|reason| reason.is_notable || !self.passed);
        self
    }

    fn wrong_effect(case: &HookTest, actual: Effect) -> Option<FailureReason> {
        let expected = case.expect;
        if expected == actual {
            return None;
        }
        let help = match (expected, actual) {
            (Effect::Block, Effect::Deny) | (Effect::Deny, Effect::Block) => Some(
                "both stop the call: `block` is exit status 2 or `\"decision\": \"block\"`, and \
                 `deny` is a `permissionDecision`",
            ),
            (Effect::Block | Effect::Deny, _)
                if case.event.get_ref().starts_with("PostToolUse") =>
            {
                Some(
                    "the tool has already run, so a hook can only tell the model, which is `context`",
                )
            }
            (Effect::Allow, Effect::Pass) => Some(
                "a hook that has no objection is a `pass`; `allow` is a `permissionDecision` that \
                 skips Claude Code's own question",
            ),
            _ => None,
        };
        let reason =
            FailureReason::plain(format!("expected `{expected}`, but the result is `{actual}`"));
        Some(FailureReason { help: help.map(Into::into), ..reason })
    }

    fn unsaid(&self, says: &str) -> Option<FailureReason> {
        if self.shown.iter().any(|text| text.contains(says)) {
            return None;
        }
        let message = format!("the model is not shown `{says}`");
        let was_printed = |run: &Run| run.stdout.contains(says) || run.stderr.contains(says);
        Some(if self.hooks.iter().any(was_printed) {
            let help = "the reason for an `ask`, an `allow` or a blocked prompt, `systemMessage`, and \
                        stderr on exit status 0 never reach the model; `additionalContext` does";
            FailureReason::new(format!("{message}, although a hook printed it"), help)
        } else {
            FailureReason::plain(message)
        })
    }
}
