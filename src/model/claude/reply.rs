//! What Claude Code does with the exit status and the output of a hook.
//!
//! The model was observed on PreToolUse, PostToolUse, UserPromptSubmit, SessionStart and Stop. For
//! the other events it follows the client's documentation and its type definitions.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;

use super::schema::Schema::{Any, Flag, Map, OneOf, Text};
use super::schema::{Loss, Object};
use crate::base::diagnostic::Source;
use crate::base::json;

const SPECIFIC: &str = "hookSpecificOutput";

#[rustfmt::skip]
const REPLY: Object = Object { required: &[], keys: &[
    (Flag, &["continue", "suppressOutput"]),
    (Text, &["reason", "stopReason", "systemMessage", "terminalSequence"]),
    (OneOf(&["block", "approve"]), &["decision"]),
    (Map(&Any), &[SPECIFIC]),
]};

#[rustfmt::skip]
const PRE_TOOL_USE: Object = Object { required: &[], keys: &[
    (OneOf(&["allow", "deny", "ask", "defer"]), &["permissionDecision"]),
    (Text, &["permissionDecisionReason", "additionalContext"]),
    (Map(&Any), &["updatedInput"]),
]};

const OTHER_EVENT: Object = Object { required: &[], keys: &[(Text, &["additionalContext"])] };

/// The events on which the model is shown `additionalContext`.
#[rustfmt::skip]
const TAKES_CONTEXT: &[&str] = &[
    "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "UserPromptSubmit",
    "UserPromptExpansion", "SessionStart", "Setup", "Stop", "SubagentStart", "SubagentStop",
    "PostModelSwitch", "Notification",
];

/// What a reply does. Of several hooks on one event, the greatest effect wins.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Effect {
    /// Nothing changes.
    #[default]
    Pass,
    /// The model is shown text. On Stop it also gets another turn.
    Context,
    Allow,
    Ask,
    /// No hook test can expect this.
    #[serde(skip_deserializing)]
    Defer,
    /// A permission decision refuses the tool call.
    Deny,
    /// Exit status 2 or `"decision": "block"` stops the call, the prompt or the end of the turn.
    Block,
}

/// Everything that follows from one run of a hook.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) effect: Effect,
    /// The context and the reasons that the model is shown.
    pub(crate) shown: Vec<String>,
    /// `"continue": false` ends the turn. On PreToolUse the tool still runs first.
    pub(crate) ends_turn: bool,
    /// Whether the client counts the run as failed, which matters for `"onFailure": "block"`.
    pub(crate) is_error: bool,
    /// The parts of the reply that were meant to have an effect and have none.
    pub(crate) ignored: Vec<Ignored>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ignored {
    /// Completes "Claude Code ignores this because ...".
    pub(crate) because: String,
    pub(crate) help: String,
}

impl Outcome {
    /// Reads the result of a hook on `event` as the client does.
    pub(crate) fn of(event: &str, status: i32, stdout: &str, stderr: &str) -> Self {
        let mut outcome = Self { is_error: !matches!(status, 0 | 2), ..Self::default() };
        let stdout = after_async_line(stdout).unwrap_or(stdout).trim();
        if status == 2 {
            outcome.block(event, "exit status 2", stderr.trim());
        } else if stdout.starts_with('{') && stdout.ends_with('}') {
            outcome.json(event, stdout);
        } else if !stdout.is_empty() {
            outcome.text(event, stdout);
        }
        outcome
    }

    fn text(&mut self, event: &str, text: &str) {
        let keys = [SPECIFIC, "\"decision\"", "\"permissionDecision\""];
        let holds_reply = keys.iter().any(|key| text.contains(key));
        if holds_reply {
            let help = "print the JSON object alone, and everything else to stderr";
            self.ignore("other text is printed beside the JSON", help);
        }
        match event {
            _ if self.is_error => {}
            "SessionStart" | "UserPromptSubmit" => self.add(Effect::Context, text),
            "PreToolUse" | "PostToolUse" | "Stop" if !holds_reply => {
                let because = format!("the model is not shown plain output on {event}");
                self.ignore(because, wrapped(event, "additionalContext"));
            }
            _ => {}
        }
    }

    fn json(&mut self, event: &str, text: &str) {
        let reply = match validate(event, text) {
            Ok(reply) => reply,
            Err(ignored) => {
                self.is_error = true;
                return self.ignored.push(ignored);
            }
        };
        let specific = &reply[SPECIFIC];
        let text_of = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        // A top-level copy beside the right key is meant for another tool, and does no harm.
        for key in ["additionalContext", "permissionDecision"] {
            if reply.get(key).is_some()
                && specific.get(key).is_none()
                && reply["decision"].is_null()
            {
                self.ignore(format!("`{key}` is not inside `{SPECIFIC}`"), wrapped(event, key));
            }
        }
        match (event, specific.get("permissionDecision").and_then(Value::as_str)) {
            (_, None) => {}
            ("PreToolUse" | "PreModelSwitch" | "PreSkillShellCommand", Some(decision)) => {
                match decision {
                    "deny" => {
                        self.add(Effect::Deny, &text_of(&specific["permissionDecisionReason"]))
                    }
                    "allow" => self.add(Effect::Allow, ""),
                    "ask" => self.add(Effect::Ask, ""),
                    _ => self.add(Effect::Defer, ""),
                }
            }
            _ => self.ignore(
                format!("{event} takes no `permissionDecision`"),
                "move the hook to PreToolUse",
            ),
        }
        match (event, specific.get("decision")) {
            (_, None) => {}
            ("PermissionRequest", Some(decision)) if decision["behavior"] == "allow" => {
                self.add(Effect::Allow, "");
            }
            ("PermissionRequest", Some(decision)) if decision["behavior"] == "deny" => {
                self.add(Effect::Deny, &text_of(&decision["message"]));
            }
            ("PermissionRequest", _) => self.ignore(
                "`decision` has no `behavior`",
                r#"write "decision": { "behavior": "allow" } or "deny""#,
            ),
            _ if reply.get("decision").is_some() => {}
            _ => self.ignore(
                format!("`decision` is inside `{SPECIFIC}`"),
                "move `decision` and `reason` to the top level",
            ),
        }
        match reply["decision"].as_str() {
            Some("block") => self.block(event, "a `decision`", &text_of(&reply["reason"])),
            Some(_) if event == "PreToolUse" => self.add(Effect::Allow, ""),
            _ => {}
        }
        match specific["additionalContext"].as_str() {
            None | Some("") => {}
            Some(context) if TAKES_CONTEXT.contains(&event) => self.add(Effect::Context, context),
            Some(_) => self.ignore(
                format!("{event} takes no `additionalContext`"),
                "move the hook to an event that does, such as SessionStart or UserPromptSubmit",
            ),
        }
        if reply["continue"] == false {
            match event {
                "UserPromptSubmit" => self.add(Effect::Block, ""),
                "SessionStart" => {
                    self.ignore("SessionStart cannot be stopped", "remove `continue`")
                }
                _ => self.ends_turn = true,
            }
        }
    }

    /// Exit status 2 or `"decision": "block"`, which `how` names.
    fn block(&mut self, event: &str, how: &str, reason: &str) {
        match event {
            // The tool has already run, so all that is left is to tell the model.
            "PostToolUse" | "PostToolUseFailure" => self.add(Effect::Context, reason),
            "PreToolUse" | "Stop" | "SubagentStop" | "TeammateIdle" | "TaskCreated"
            | "TaskCompleted" => self.add(Effect::Block, reason),
            // Here the reason goes to the user.
            "UserPromptSubmit"
            | "UserPromptExpansion"
            | "PostToolBatch"
            | "PreCompact"
            | "PreModelSwitch"
            | "PreSkillShellCommand"
            | "ConfigChange"
            | "Elicitation"
            | "ElicitationResult"
            | "WorktreeCreate" => self.add(Effect::Block, ""),
            _ => self.ignore(
                format!("{how} cannot block {event}"),
                "move the hook to an event that can be blocked, such as PreToolUse",
            ),
        }
    }

    fn add(&mut self, effect: Effect, shown: &str) {
        self.effect = self.effect.max(effect);
        self.shown.extend((!shown.is_empty()).then(|| shown.to_owned()));
    }

    fn ignore(&mut self, because: impl Into<String>, help: impl Into<String>) {
        self.ignored.push(Ignored { because: because.into(), help: help.into() });
    }
}

/// What a hook prints after a first line of `{"async": true}`, which sends it to the background.
pub(crate) fn after_async_line(stdout: &str) -> Option<&str> {
    let stdout = stdout.trim_start();
    let (first, rest) = stdout.split_once('\n').unwrap_or((stdout, ""));
    first.parse::<Value>().is_ok_and(|line| line["async"] == true).then_some(rest)
}

/// The reply, or the fault for which the client rejects all of it.
fn validate(event: &str, text: &str) -> Result<Value, Ignored> {
    let reject = |because: String, help: String| Err(Ignored { because, help });
    let Some(reply) = json::parse(&Source::new("", text), &mut Vec::new()) else {
        let help = "print exactly one object, with its keys and strings in double quotes";
        return reject("it is not one JSON object".to_owned(), help.to_owned());
    };
    let mut faults = REPLY.check(&reply, "", Loss::File).faults;
    if let Some(specific) = reply.get(SPECIFIC).filter(|_| faults.is_empty()) {
        let help = format!("write \"hookEventName\": \"{event}\" inside `{SPECIFIC}`");
        match specific.get("hookEventName").and_then(json::Node::as_str) {
            None => return reject("`hookEventName` is missing".to_owned(), help),
            Some(other) if other != event => {
                return reject(format!("`hookEventName` is `{other}` in a {event} hook"), help);
            }
            Some("PreToolUse") => faults = PRE_TOOL_USE.check(specific, "", Loss::File).faults,
            Some(_) => faults = OTHER_EVENT.check(specific, "", Loss::File).faults,
        }
    }
    match faults.into_iter().next() {
        Some(fault) => reject(fault.message, fault.help),
        None => Ok(reply.to_value()),
    }
}

fn wrapped(event: &str, key: &str) -> String {
    format!(r#"print {{"{SPECIFIC}": {{"hookEventName": "{event}", "{key}": "..."}}}}"#)
}

#[cfg(test)]
mod tests {
    use super::Effect::{Block, Context, Deny, Pass};
    use super::*;

    const EVENTS: [&str; 5] =
        ["PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart", "Stop"];

    fn on_each_event(status: i32, stdout: &str) -> [Outcome; 5] {
        EVENTS.map(|event| Outcome::of(event, status, &stdout.replace("EVENT", event), "why"))
    }

    #[test]
    fn each_event_takes_its_own_replies() {
        let context =
            r#" {"hookSpecificOutput": {"hookEventName": "EVENT", "additionalContext": "why"}} "#;
        let deny =
            r#"{"hookSpecificOutput": {"hookEventName": "EVENT", "permissionDecision": "deny"}}"#;
        let block = r#"{"decision": "block", "reason": "why", "novel": 1}"#;
        for (status, stdout, expected) in [
            (0, "why", [Pass, Pass, Context, Context, Pass]),
            (1, "why", [Pass; 5]),
            (0, context, [Context; 5]),
            (1, context, [Context; 5]),
            (0, deny, [Deny, Pass, Pass, Pass, Pass]),
            (0, block, [Block, Context, Block, Pass, Block]),
            (2, deny, [Block, Context, Block, Pass, Block]),
            (0, &format!("{block}\ndone"), [Pass, Pass, Context, Context, Pass]),
            (0, r#"{"continue": false}"#, [Pass, Pass, Block, Pass, Pass]),
        ] {
            assert_eq!(
                on_each_event(status, stdout).map(|outcome| outcome.effect),
                expected,
                "{stdout}"
            );
        }
        assert_eq!(
            on_each_event(2, "").map(|outcome| outcome.shown == ["why"]),
            [true, true, false, false, true]
        );
        assert!(Outcome::of("PreToolUse", 0, r#"{"continue": false}"#, "").ends_turn);
    }

    #[test]
    fn a_reply_that_does_nothing_says_why() {
        for (stdout, is_error, because) in [
            (r#"{"additionalContext": "x"}"#, false, "is not inside"),
            (r#"{"permissionDecision": "deny"}"#, false, "is not inside"),
            (
                r#"{"hookSpecificOutput": {"hookEventName": "EVENT", "decision": "block"}}"#,
                false,
                "is inside",
            ),
            (r#"{"hookSpecificOutput": {"additionalContext": "x"}}"#, true, "is missing"),
            (r#"{"hookSpecificOutput": {"hookEventName": "Setup"}}"#, true, "is `Setup`"),
            (r#"{"decision": "deny"}"#, true, "cannot be `deny`"),
            ("{}\n{}", true, "not one JSON object"),
        ] {
            for outcome in on_each_event(0, stdout) {
                assert_eq!((outcome.effect, outcome.is_error), (Pass, is_error), "{stdout}");
                assert!(outcome.ignored[0].because.contains(because), "{outcome:?}");
            }
        }
    }
}
