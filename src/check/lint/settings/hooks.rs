//! Hook events and handlers that are well formed, yet do not do what they say.

use super::check::SettingsCheck;
use crate::base::diagnostic::rules;
use crate::base::json::{Member, Node};
use crate::model::claude::hook::{Decision, EVENTS, TOOL_EVENTS};
use crate::model::claude::permission::PermissionRule;
use crate::model::claude::{names, normalize};

rules! {
    /// A hook's event is misspelt, so the hook never runs.
    ///
    /// Event names are case-sensitive. `--fix` corrects one that differs only in letter case,
    /// hyphens or underscores.
    MISSPELT_EVENT: Error = "hook-misspelt-event";

    /// ccgm does not know a hook's event, and it resembles no known one.
    ///
    /// It may be newer than this release of ccgm. If it is not, the hook never runs.
    UNKNOWN_EVENT: Note = "hook-unknown-event";

    /// A hook's timeout looks like milliseconds, but Claude Code counts seconds.
    ///
    /// With `"timeout": 5000` a hook that hangs holds the session for 83 minutes. Multiples of 500
    /// from 1000 up are reported, so 1800 and 3600 pass. `--fix` divides by 1000.
    MILLISECONDS: Warning = "hook-timeout-milliseconds";

    /// A hook's `if` keeps it from ever running.
    ///
    /// `if` is one permission rule, such as `Bash(git *)`, and is tested against a tool call. On an
    /// event without a tool it is never true.
    NEVER_TRUE: Warning = "hook-if-never-true";

    /// A field of a hook has no effect.
    ///
    /// `once` counts only in a skill's front matter, an `async` hook cannot block, whatever its
    /// `onFailure` says, and an empty `command` runs nothing.
    NO_EFFECT: Warning = "hook-field-ignored";
}

/// Every handler under a `hooks` object.
pub(super) fn handlers(hooks: &Node) -> impl Iterator<Item = &Node> {
    let groups = hooks.members().iter().flat_map(|event| event.value.items());
    groups.flat_map(|group| group.items_of("hooks"))
}

impl SettingsCheck<'_> {
    pub(super) fn hooks(&mut self, hooks: &Node) {
        for event in hooks.members() {
            if !EVENTS.contains(&event.key.as_str()) {
                self.unknown_event(event, hooks);
                continue;
            }
            for group in event.value.items() {
                let Some(handlers) = group.get("hooks") else { continue };
                if let Some(matcher) = group.get("matcher") {
                    self.matcher(&event.key, matcher);
                }
                for handler in handlers.items() {
                    self.hook_command(&event.key, handler);
                    self.timeout(handler);
                    self.condition(&event.key, handler);
                    self.cannot_block(handler);
                    self.runs_nothing(handler);
                }
            }
        }
    }

    pub(super) fn once(&mut self, hooks: &Node) {
        for once in handlers(hooks).filter_map(|handler| switched_on(handler, "once")) {
            let message = "`once` is ignored in settings, so this hook runs every time";
            self.report(NO_EFFECT, &once.span, message, "remove it, or move the hook to a skill");
        }
    }

    fn unknown_event(&mut self, Member { key, key_span, .. }: &Member, hooks: &Node) {
        if let Some(meant) = names::meant(key, EVENTS) {
            let message = format!("there is no event `{key}`, so its hooks never run");
            let fixed = (meant.is_certain && hooks.get(meant.name).is_none()).then_some(meant.name);
            self.report_with(MISSPELT_EVENT, key_span, message, meant.help(), fixed);
        } else {
            let help = "if Claude Code does not know it either, these hooks never run";
            self.report(UNKNOWN_EVENT, key_span, format!("unknown event `{key}`"), help);
        }
    }

    fn timeout(&mut self, handler: &Node) {
        let Some(node) = handler.get("timeout") else { return };
        let Some(written) = node.as_scalar() else { return };
        let Some(seconds) = normalize::seconds(written) else { return };
        let minutes = written.as_u64().unwrap_or_default() / 60;
        let message = format!("a timeout of {written} is {minutes} minutes");
        let help = format!("Claude Code counts seconds: write {seconds}");
        self.report_with(MILLISECONDS, &node.span, message, help, Some(seconds));
    }

    fn condition(&mut self, event: &str, handler: &Node) {
        let Some((node, rule)) = handler.get("if").and_then(|node| Some((node, node.as_str()?)))
        else {
            return;
        };
        if !TOOL_EVENTS.contains(&event) {
            let message = format!("{event} has no tool call for `if` to match");
            self.report(NEVER_TRUE, &node.span, message, "remove `if`, or the hook never runs");
        } else if let Err(problem) = PermissionRule::accepted(rule, Decision::Deny) {
            let help = "write one permission rule, such as `Bash(git *)`";
            self.report(NEVER_TRUE, &node.span, format!("`{rule}` {problem}"), help);
        } else if joins_rules(rule) {
            let message = format!("`{rule}` is read as one rule, which never matches");
            self.report(NEVER_TRUE, &node.span, message, "give each rule a handler of its own");
        }
    }

    fn runs_nothing(&mut self, handler: &Node) {
        if let Some(node) = handler.get("command")
            && node.as_str().is_some_and(|command| command.trim().is_empty())
        {
            let help = "write the command, or remove the hook";
            self.report(NO_EFFECT, &node.span, "this hook's command is empty", help);
        }
    }

    fn cannot_block(&mut self, handler: &Node) {
        if let Some(node) = switched_on(handler, "async")
            && handler.text("onFailure") == Some("block")
        {
            let help = "remove `async` or `onFailure`";
            self.report(NO_EFFECT, &node.span, "an async hook cannot block", help);
        }
    }
}

/// Whether a second `Tool(...)` follows the first.
fn joins_rules(text: &str) -> bool {
    let mut tools = text.split(')').skip(1).filter_map(|rest| rest.split_once('('));
    tools.any(|(tool, _)| names::TOOLS.contains(&tool.trim_start_matches([' ', '|', ',', '&'])))
}

fn switched_on<'a>(handler: &'a Node, key: &str) -> Option<&'a Node> {
    handler.get(key).filter(|node| node.is_true())
}
