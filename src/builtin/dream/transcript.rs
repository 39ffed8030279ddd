//! Reads one transcript a row at a time, and notes each failure with the command or the
//! correction that followed it.

use std::collections::VecDeque;

use camino::Utf8Path;
use indexmap::IndexMap;
use itertools::Itertools;
use regex::regex;
use serde_json::Value;

use super::api::ApiKey;
use super::evidence::{FailureKind, Remedy, Sighting, ToolFailure, make_room};
use super::remedy::{only_looks, overrides_a_guard, resembles};
use crate::base::fs;
use crate::base::jsonl::Lines;
use crate::base::text::first_chars;
use crate::builtin::learnings::sanitize;
use crate::model::claude::transcript::{HookOutcome, HookRow, blocks, text};

const EXCERPT_CHARS: usize = 400;
/// Redaction sees this much, so that an excerpt never ends inside a credential.
const SCANNED_CHARS: usize = 4000;
const SUBJECT_CHARS: usize = 80;
const MAX_UNANSWERED_CALLS: usize = 256;
/// How many turns a correction, and how many commands a fix, may come after its failure.
const CORRECTION_TURNS: usize = 2;
const FIX_COMMANDS: usize = 6;

/// How the client reports a call that the user turned down. No command fixes that.
const DECLINED: &str = "The user doesn't want to proceed";
const EDITORS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];

fn is_correction(words: &str) -> bool {
    let phrases = regex!(
        r"(?xi) (?-u:\b) (?: no, | (?:
          no\ wait | actually,?\ no | not\ (?:that|correct|what\ i)
        | that(?:['’]s|\ is)\ (?:not|wrong) | that\ isn['’]t
        | (?:don['’]t|do\ not)\ do\ that | please\ (?:don['’]t|do\ not)
        | (?:revert|undo|stop\ doing)\ that | (?:you|that)\ broke
        | incorrect | wrong\ approach ) (?-u:\b) )"
    );
    phrases.is_match(words)
}

/// Whether a hook of ccgm wrote `error`. Such a message already says what to do instead, each time
/// it applies, so a learning would only repeat it.
///
/// The client puts `[COMMAND]: ` before the message of a hook that exits with an error. It does not
/// say which hook answered with a `deny` decision, so all of those count.
fn is_own_block(error: &str) -> bool {
    let denial =
        error.strip_prefix("PreToolUse:").and_then(|rest| rest.split_once(" hook error: "));
    let message = denial.map_or(error, |(_, message)| message);
    match message.strip_prefix('[').and_then(|rest| rest.split_once("]: ")) {
        Some((command, _)) => {
            command.split_once(" hook ").is_some_and(|(program, _)| program.contains("ccgm"))
        }
        None => denial.is_some(),
    }
}

/// The failures of one session. `key` is removed from them even if it looks like no credential.
pub(super) fn read(
    path: &Utf8Path,
    key: Option<&ApiKey>,
) -> fs::Result<IndexMap<ToolFailure, Sighting>> {
    let mut reader = TranscriptReader { key, ..TranscriptReader::default() };
    let mut lines = Lines::open(path)?;
    while let Some((_, line)) = lines.next()? {
        reader.row(&crate::base::json::from_slice(line).unwrap_or_default());
    }
    Ok(reader.finish())
}

#[derive(Default)]
struct TranscriptReader<'a> {
    key: Option<&'a ApiKey>,
    found: IndexMap<ToolFailure, Sighting>,
    calls: VecDeque<UnansweredCall>,
    /// Messages of the model and prompts so far. One message may take several rows.
    turn: usize,
    message_id: Value,
    /// The latest failure, and its turn.
    latest: Option<(ToolFailure, usize)>,
    unfixed: Vec<Unfixed>,
}

#[derive(Default)]
struct UnansweredCall {
    id: String,
    tool: String,
    command: Option<String>,
}

/// A failed command whose aftermath is still being watched.
struct Unfixed {
    failure: ToolFailure,
    command: String,
    commands_since: usize,
    /// Those of them that succeeded.
    worked: Vec<String>,
}

impl Unfixed {
    fn changes(&self) -> impl Iterator<Item = &String> {
        self.worked.iter().filter(|command| !only_looks(command))
    }
}

impl TranscriptReader<'_> {
    fn row(&mut self, row: &Value) {
        match row["type"].as_str().unwrap_or_default() {
            "assistant" => self.assistant(&row["message"]),
            "user" => self.user(row),
            "system" => {
                for error in row["hookErrors"].as_array().into_iter().flatten() {
                    self.fail(FailureKind::HookError, "Stop", None, &text(error));
                }
                if row["preventedContinuation"] == true {
                    let reason = text(&row["stopReason"]);
                    self.fail(FailureKind::PreventedContinuation, "Stop", None, &reason);
                }
            }
            "attachment" => {
                // A Stop hook's error comes again in the `system` row.
                if let Some(hook) = HookRow::of(row).filter(|hook| hook.event != Some("Stop"))
                    && matches!(hook.outcome, HookOutcome::Failed | HookOutcome::Blocked)
                {
                    self.fail(FailureKind::HookError, hook.name.unwrap_or(""), None, &hook.error);
                }
            }
            _ => {}
        }
    }

    fn assistant(&mut self, message: &Value) {
        if message["id"].is_null() || message["id"] != self.message_id {
            self.turn += 1;
            self.message_id = message["id"].clone();
        }
        for block in blocks(&message["content"], "tool_use") {
            let field =
                |value: &Value| Some(first_chars(value.as_str()?, SCANNED_CHARS).trim().into());
            if self.calls.len() == MAX_UNANSWERED_CALLS {
                self.calls.pop_front();
            }
            self.calls.push_back(UnansweredCall {
                id: field(&block["id"]).unwrap_or_default(),
                tool: field(&block["name"]).unwrap_or_default(),
                command: field(&block["input"]["command"]),
            });
        }
    }

    fn user(&mut self, row: &Value) {
        let content = &row["message"]["content"];
        for result in blocks(content, "tool_result") {
            let asked = self.calls.iter().rposition(|call| result["tool_use_id"] == *call.id);
            let call = asked.and_then(|at| self.calls.remove(at)).unwrap_or_default();
            let has_exit_code =
                |key| row["toolUseResult"][key].as_i64().is_some_and(|code| code != 0);
            let has_failed = result["is_error"] == true
                || (call.tool == "Bash"
                    && ["exit_code", "exitCode"].into_iter().any(has_exit_code));
            if let Some(command) = &call.command {
                self.ran(command, has_failed);
            }
            if has_failed {
                let error = text(&result["content"]);
                self.fail(FailureKind::ToolError, &call.tool, call.command, &error);
            } else if EDITORS.contains(&&*call.tool) {
                // From here on, the edit may be what makes a command work.
                self.settle(|_| true);
            }
        }
        let is_prompt = row["origin"]["kind"] == "human"
            || matches!(row["promptSource"].as_str(), Some("typed" | "sdk"));
        // A subagent's prompt was written by the model that started it.
        if is_prompt && row["isSidechain"] != true {
            self.prompt(&text(content));
        }
    }

    fn prompt(&mut self, words: &str) {
        self.turn += 1;
        if let Some((failure, turn)) = self.latest.take()
            && self.turn - turn <= CORRECTION_TURNS
        {
            if is_correction(words) {
                let words = self.excerpt(words);
                self.found.entry(failure).and_modify(|seen| seen.correction = Some(words));
            } else {
                self.latest = Some((failure, turn));
            }
        }
    }

    fn fail(&mut self, kind: FailureKind, tool: &str, command: Option<String>, error: &str) {
        if is_own_block(error) {
            // A correction that follows is about this call, and not about an earlier failure.
            self.latest = None;
            return;
        }
        let shown = command.as_deref().map(|command| self.excerpt(command));
        let error =
            self.excerpt(&error.replace("<tool_use_error>", "").replace("</tool_use_error>", ""));
        let subject = first_chars(shown.as_ref().unwrap_or(&error), SUBJECT_CHARS).to_owned();
        let failure = ToolFailure { kind, tool: sanitize::line(tool, SUBJECT_CHARS), subject };
        let is_declined = error.starts_with(DECLINED);
        make_room(&mut self.found, |seen| (seen.has_remedy(), seen.count));
        let first = Sighting { command: shown, error, ..Sighting::default() };
        self.found.entry(failure.clone()).or_insert(first).count += 1;
        if let Some(command) = command.filter(|_| !is_declined) {
            // It failed again, so nothing in between has fixed it.
            self.unfixed.retain(|open| open.failure != failure);
            let failure = failure.clone();
            self.unfixed.push(Unfixed { failure, command, commands_since: 0, worked: Vec::new() });
        }
        self.latest = Some((failure, self.turn));
    }

    fn ran(&mut self, command: &str, has_failed: bool) {
        if overrides_a_guard(command) {
            // Whatever works from here on may owe it to that.
            return self.unfixed.clear();
        }
        for mut open in std::mem::take(&mut self.unfixed) {
            open.commands_since += 1;
            if !has_failed && open.command == command {
                if open.changes().next().is_some() {
                    self.fix(&open.failure, Remedy::First, &open.changes().join(" && "));
                }
                continue;
            }
            if !has_failed {
                open.worked.push(command.to_owned());
            }
            self.unfixed.push(open);
        }
        self.settle(|open| open.commands_since >= FIX_COMMANDS);
    }

    /// Stops watching failed commands that were never repeated with success.
    fn settle(&mut self, is_due: fn(&Unfixed) -> bool) {
        for open in self.unfixed.extract_if(.., |open| is_due(open)).collect_vec() {
            if let Some(similar) =
                open.worked.iter().find(|worked| resembles(&open.command, worked))
            {
                self.fix(&open.failure, Remedy::Instead, similar);
            } else if let Some(next) = open.changes().next() {
                self.fix(&open.failure, Remedy::Next, next);
            }
        }
    }

    fn fix(&mut self, failure: &ToolFailure, how: fn(String) -> Remedy, command: &str) {
        let fix = how(self.excerpt(command));
        if let Some(seen) = self.found.get_mut(failure) {
            seen.fix = seen.fix.take().into_iter().chain([fix]).min();
        }
    }

    fn excerpt(&self, text: &str) -> String {
        let text = anstream::adapter::strip_str(first_chars(text, SCANNED_CHARS)).to_string();
        sanitize::line(&self.key.map(|key| key.hide(&text)).unwrap_or(text), EXCERPT_CHARS)
    }

    fn finish(mut self) -> IndexMap<ToolFailure, Sighting> {
        self.settle(|_| true);
        self.found
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Steps are parted by `;`: `!command` fails, `>words` are typed, `Edit` edits, `say` is the
    /// model's text, and any other command works.
    fn first_sighting(script: &str) -> Sighting {
        let mut reader = TranscriptReader::default();
        for step in script.split("; ") {
            if let Some(words) = step.strip_prefix('>') {
                let message = json!({ "content": [{ "type": "text", "text": words }] });
                reader.row(&json!({ "type": "user", "promptSource": "typed", "message": message }));
                continue;
            }
            let (name, input) = match step {
                "Edit" | "say" => (step, json!({})),
                _ => ("Bash", json!({ "command": step.trim_start_matches('!') })),
            };
            let call = json!({ "type": "tool_use", "id": "t", "name": name, "input": input });
            reader.row(&json!({ "type": "assistant", "message": { "content": [call] } }));
            let result = json!({
                "type": "tool_result", "tool_use_id": "t", "is_error": step.starts_with('!'),
            });
            reader.row(&json!({ "type": "user", "message": { "content": [result] } }));
        }
        reader.finish().into_values().next().unwrap()
    }

    #[test]
    fn the_fix_is_the_command_that_made_the_difference() {
        for (script, expected) in [
            ("!npm test; ls; pnpm test", Some(Remedy::Instead("pnpm test".into()))),
            ("!npm test; cat a; npm ci; npm test", Some(Remedy::First("npm ci".into()))),
            ("!make; just build", Some(Remedy::Next("just build".into()))),
            ("!cat app.yml; ls; cat app.yaml", Some(Remedy::Instead("cat app.yaml".into()))),
            ("!git commit; ALLOW_MAIN_COMMIT=1 git commit; git push", None),
            ("!git commit; git commit --no-verify", None),
            ("!./deploy.sh; cat ./deploy.sh", None),
            ("!npm test; ls; npm test", None),
            ("!cargo test; Edit; cargo fmt; cargo test", None),
            ("!npm test; npm ci; !npm test", None),
            ("!npm test; ls; ls; ls; ls; ls; ls; pnpm test", None),
        ] {
            assert_eq!(first_sighting(script).fix, expected, "{script}");
        }
    }

    #[test]
    fn a_correction_is_typed_soon_after_the_failure() {
        for (script, is_corrected) in [
            ("!make; say; >No, use just", true),
            ("!make; >hm; >That’s wrong", true),
            ("!make; say; say; >No, use just", false),
            ("!make; say; >Open the casino, please", false),
        ] {
            assert_eq!(first_sighting(script).correction.is_some(), is_corrected, "{script}");
        }
    }

    #[test]
    fn hook_errors_are_found_once_in_each_of_their_shapes() {
        let hook = |kind, event| {
            let attachment = json!({
                "type": kind, "hookEvent": event, "hookName": event,
                "stderr": "broke", "blockingError": { "blockingError": "blocked" },
            });
            json!({ "type": "attachment", "attachment": attachment })
        };
        let mut reader = TranscriptReader::default();
        reader.row(&hook("hook_non_blocking_error", "Stop"));
        reader.row(&json!({ "type": "system", "hookErrors": ["broke"] }));
        reader.row(&hook("hook_blocking_error", "PostToolUse"));
        reader.row(&hook("hook_success", "PostToolUse"));
        reader.row(&json!({ "type": "system", "preventedContinuation": true, "stopReason": "no" }));
        reader.row(&json!(["not", "a", "row"]));
        let found = reader.finish();
        let found =
            found.iter().map(|(failure, seen)| (failure.kind, &*failure.subject, seen.count));
        assert_eq!(
            found.collect_vec(),
            [
                (FailureKind::HookError, "broke", 1),
                (FailureKind::HookError, "blocked", 1),
                (FailureKind::PreventedContinuation, "no", 1)
            ]
        );
    }
}
