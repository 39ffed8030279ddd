//! The runs of hooks that a transcript records.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use crate::base::json;
use crate::base::text::spans_of_lines_with;
use crate::model::claude::transcript::{HookOutcome, HookRow};
use crate::model::session::Hook;

/// Follows `[COMMAND]: failed` or `[COMMAND]: timed out` where a failure has blocked something.
const BLOCKED: &str = "; blocking because onFailure is ";
/// A row without any of these is not parsed. Inside a tool's output, their quotes would be escaped.
const MARKS: [&str; 5] = [
    "\"hook_non_blocking_error\"",
    "\"hook_cancelled\"",
    "\"hook_success\"",
    "\"async_hook_response\"",
    BLOCKED,
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    Succeeded,
    Failed,
    TimedOut,
}

#[derive(Debug, Default)]
pub(super) struct RecordedRun {
    /// Of its row.
    pub(super) id: Option<String>,
    pub(super) time: Timestamp,
    /// These two are those of a [`HookRow`].
    name: Option<String>,
    pub(super) label: Option<String>,
    pub(super) ending: Ending,
    pub(super) status: Option<i64>,
    pub(super) error: String,
    /// Whether `"onFailure": "block"` took effect.
    pub(super) has_blocked: bool,
}

/// The runs in a part of a transcript, whose first and last lines may be cut.
pub(super) fn find(bytes: &[u8]) -> Vec<RecordedRun> {
    let lines = spans_of_lines_with(bytes, &MARKS);
    lines.filter_map(|line| RecordedRun::read(&json::from_slice(&bytes[line]).ok()?)).collect()
}

impl RecordedRun {
    fn read(row: &Value) -> Option<Self> {
        let mut run = Self {
            id: row["uuid"].as_str().map(str::to_owned),
            time: row["timestamp"].as_str()?.parse().ok()?,
            ..Self::default()
        };
        let Some(hook) = HookRow::of(row) else {
            let results = row["message"]["content"].as_array().into_iter().flatten();
            let errors = results.filter(|block| block["is_error"] == true);
            let texts = errors.map(|block| &block["content"]).chain([&row["content"]]);
            return run
                .blocking(texts.filter_map(Value::as_str).find(|text| text.contains(BLOCKED))?);
        };
        run.name = hook.name.or(hook.event).map(str::to_owned);
        (run.label, run.status) = (hook.label.map(str::to_owned), hook.status);
        run.error = hook.error.trim_start_matches("Failed with non-blocking status code: ").into();
        // A script that loses a program often goes on, and exits with 0.
        let has_failed = run.missing_program().is_some()
            || run.status.is_some_and(|status| !matches!(status, 0 | 2));
        run.ending = match hook.outcome {
            HookOutcome::Ended if !has_failed => Ending::Succeeded,
            HookOutcome::Ended | HookOutcome::Failed => Ending::Failed,
            HookOutcome::TimedOut => Ending::TimedOut,
            HookOutcome::Blocked => return run.blocking(&hook.error),
        };
        Some(run)
    }

    /// Reads the message with which the client blocks something because a hook has failed.
    fn blocking(self, message: &str) -> Option<Self> {
        let (before, after) = message.split_once(BLOCKED)?;
        let (opening, rest) = before.split_once('[')?;
        let (label, verb) = rest.rsplit_once("]: ")?;
        let details = after.trim_start_matches("\"block\"").trim_start_matches([':', '.']).trim();
        Some(Self {
            name: self.name.or(opening.strip_suffix(" hook error: ").map(str::to_owned)),
            label: Some(label.to_owned()),
            ending: if verb == "timed out" { Ending::TimedOut } else { Ending::Failed },
            error: if details.is_empty() { format!("it {verb}") } else { details.to_owned() },
            has_blocked: true,
            ..self
        })
    }

    pub(super) fn may_be_of(&self, hook: &Hook<'_>) -> bool {
        let is_for_event = self.name.as_deref().is_none_or(|name| match name.split_once(':') {
            Some((event, subject)) => event == hook.event && hook.matcher().matches(subject),
            None => name == hook.event,
        });
        if !is_for_event || (self.has_blocked && !hook.blocks_on_failure()) {
            return false;
        }
        let Some(label) = self.label.as_deref() else { return hook.is_async() };
        let args = hook.handler.items_of("args");
        let mut words = [hook.runs()].into_iter().chain(args.iter().filter_map(|arg| arg.as_str()));
        hook.text("statusMessage") == Some(label)
            || hook.runs() == label
            || words.join(" ") == label
    }

    /// The program that a shell says it has not found. Bash and dash word that differently.
    pub(super) fn missing_program(&self) -> Option<&str> {
        self.error.lines().find_map(|line| {
            let before =
                line.strip_suffix(": command not found").or(line.strip_suffix(": not found"));
            let (place, name) = before?.rsplit_once(": ")?;
            place.ends_with(|c: char| c.is_ascii_digit()).then_some(name)
        })
    }

    /// The line of the error that says most. Python puts it last, and Node in the middle.
    pub(super) fn error_line(&self) -> &str {
        let mut lines = self.error.lines().map(str::trim).filter(|line| !line.is_empty());
        let telling = |line: &&str| line.contains("Error: ") || line.ends_with("not found");
        lines.clone().rfind(telling).or_else(|| lines.next()).unwrap_or("it printed no reason")
    }
}
