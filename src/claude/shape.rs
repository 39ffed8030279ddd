//! The shape that the client demands of `settings.json`, and what a fault costs.
//!
//! The client validates the file as a whole. Most wrong types make it ignore every setting, and so
//! does a malformed hook that could have blocked a tool; other malformed entries are dropped alone.

use itertools::Itertools;
use serde_json::Value;

use crate::diagnostic::{Span, suggest};
use crate::json::{Member, Node};

#[rustfmt::skip]
pub(crate) const EVENTS: &[&str] = &[
    "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest",
    "PermissionDenied", "UserPromptSubmit", "UserPromptExpansion", "SessionStart", "SessionEnd",
    "Setup", "Stop", "StopFailure", "Interrupt", "SubagentStart", "SubagentStop", "PreCompact",
    "PostCompact", "PreModelSwitch", "PostModelSwitch", "Notification", "TeammateIdle",
    "TaskCreated", "TaskCompleted", "Elicitation", "ElicitationResult", "ConfigChange",
    "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged", "FileChanged",
    "DirectoryAdded", "MessageDisplay", "PreSkillShellCommand",
];

/// The events whose hooks can stop a tool. The client will not run with one of them half read.
const GUARD_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

pub(crate) const MODES: &[&str] =
    &["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    /// The client forgives a wrong value, or what it does with one is not known.
    Any,
    Text,
    Flag,
    Positive,
    List,
    Texts,
    Object,
    OneOf(&'static [&'static str]),
}

/// The keys of one kind of object, by type.
pub(crate) type Keys = &'static [(Type, &'static [&'static str])];

#[rustfmt::skip]
pub(crate) const SETTINGS: Keys = &[
    (Type::Text, &[
        "agent", "apiKeyHelper", "autoMemoryDirectory", "autoUpdatesChannel", "awsAuthRefresh",
        "awsCredentialExport", "defaultShell", "language", "model", "otelHeadersHelper",
        "outputStyle", "plansDirectory",
    ]),
    (Type::Flag, &[
        "alwaysThinkingEnabled", "autoMemoryEnabled", "disableAllHooks",
        "enableAllProjectMcpServers", "fastMode", "includeCoAuthoredBy", "includeGitInstructions",
        "prefersReducedMotion", "respectGitignore", "showThinkingSummaries",
        "skipDangerousModePermissionPrompt", "spinnerTipsEnabled", "verbose",
    ]),
    (Type::Positive, &["cleanupPeriodDays"]),
    (Type::Texts, &[
        "availableModels", "claudeMdExcludes", "companyAnnouncements", "disabledMcpjsonServers",
        "enabledMcpjsonServers",
    ]),
    (Type::Object, &[
        "autoMode", "enabledPlugins", "env", "fileSuggestion", "modelOverrides", "permissions",
        "sandbox", "skillOverrides", "spinnerVerbs", "statusLine", "worktree",
    ]),
    (Type::Any, &[
        "$schema", "attribution", "editorMode", "effortLevel", "extraKnownMarketplaces",
        "forceLoginMethod", "hooks", "subagentStatusLine", "theme",
    ]),
];

pub(crate) const PERMISSIONS: Keys = &[
    (Type::List, &["allow", "ask", "deny"]),
    (Type::Texts, &["additionalDirectories"]),
    (Type::OneOf(MODES), &["defaultMode"]),
    (Type::OneOf(&["disable"]), &["disableBypassPermissionsMode"]),
    (Type::Any, &["disableAutoMode"]),
];

const STATUS_LINE: Keys = &[(Type::OneOf(&["command"]), &["type"]), (Type::Text, &["command"])];

pub(crate) const GROUP: Keys = &[(Type::Text, &["matcher"]), (Type::List, &["hooks"])];

pub(crate) const HANDLER: Keys = &[
    (Type::OneOf(&["command", "prompt", "agent", "http", "mcp_tool"]), &["type"]),
    (Type::Text, &["command", "prompt", "url", "server", "tool", "model", "if", "statusMessage"]),
    (Type::Positive, &["timeout"]),
    (Type::Flag, &["async", "asyncRewake", "once"]),
    (Type::Texts, &["args", "allowedEnvVars"]),
    (Type::OneOf(&["continue", "block"]), &["onFailure"]),
    (Type::OneOf(&["bash", "powershell"]), &["shell"]),
    (Type::Any, &["headers", "input"]),
];

/// What the client throws away for a fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    File,
    Entry,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) loss: Loss,
    pub(crate) span: Span,
    /// The way to the value, such as `permissions.defaultMode`.
    pub(crate) place: String,
    /// What is wrong, as a sentence that names the place.
    pub(crate) message: String,
    pub(crate) help: String,
}

pub(crate) fn faults(settings: &Node) -> Vec<Fault> {
    let mut check = Check { faults: Vec::new(), loss: Loss::File };
    if check.object(settings, "", SETTINGS, &[]) {
        check.settings(settings);
    }
    check.faults
}

/// The faults of a `hooks` value by itself, as an agent's front matter holds one.
pub(crate) fn hook_faults(hooks: &Node) -> Vec<Fault> {
    let mut check = Check { faults: Vec::new(), loss: Loss::File };
    check.hooks(hooks);
    check.faults
}

struct Check {
    faults: Vec<Fault>,
    /// What a fault costs in the part that is being checked.
    loss: Loss,
}

impl Check {
    fn settings(&mut self, settings: &Node) {
        let object = |key| settings.get(key).filter(|node| node.as_object().is_some());
        if let Some(permissions) = object("permissions") {
            self.object(permissions, "permissions", PERMISSIONS, &[]);
        }
        if let Some(line) = object("statusLine") {
            self.object(line, "statusLine", STATUS_LINE, &["type", "command"]);
        }
        for plugin in settings.get("enabledPlugins").map(members).unwrap_or_default() {
            if plugin.value.as_array().is_none() {
                self.value(&plugin.value, &format!("enabledPlugins.{}", plugin.key), Type::Flag);
            }
        }
        self.misplaced(settings, "");
        if let Some(hooks) = settings.get("hooks") {
            self.hooks(hooks);
        }
    }

    fn hooks(&mut self, hooks: &Node) {
        self.loss = Loss::Entry;
        if !is_null(hooks) {
            self.value(hooks, "hooks", Type::Object);
        }
        for Member { key: event, value: groups, .. } in members(hooks) {
            let place = format!("hooks.{event}");
            self.loss = loss_of(event);
            if !EVENTS.contains(&event.as_str()) {
                self.misplaced(groups, &place);
            } else if !is_null(groups) && self.value(groups, &place, Type::List) {
                for (index, group) in items(groups).iter().enumerate() {
                    self.group(group, &format!("{place}[{index}]"));
                }
            }
        }
    }

    /// Events that stand one level too high or too low.
    fn misplaced(&mut self, parent: &Node, place: &str) {
        let events = members(parent).iter().filter(|member| EVENTS.contains(&member.key.as_str()));
        for event in events.filter(|event| !items(&event.value).is_empty()) {
            self.loss = loss_of(&event.key);
            let help = "move it directly into the top-level \"hooks\" object";
            self.report(&event.key_span, &join(place, &event.key), "is in the wrong place", help);
        }
    }

    fn group(&mut self, group: &Node, place: &str) {
        self.object(group, place, GROUP, &["hooks"]);
        for (index, handler) in group.get("hooks").map(items).unwrap_or_default().iter().enumerate()
        {
            let place = format!("{place}.hooks[{index}]");
            let required: &[_] = match handler.get("type").and_then(Node::as_str) {
                Some("command") => &["command"],
                Some("prompt" | "agent") => &["prompt"],
                Some("http") => &["url"],
                Some("mcp_tool") => &["server", "tool"],
                _ => &["type"],
            };
            self.object(handler, &place, HANDLER, required);
            if let Some(url) = handler.get("url").filter(|_| required == ["url"])
                && url.as_str().is_some_and(|url| !url.contains(':'))
            {
                let help = "start it with http:// or https://";
                self.report(&url.span, &join(&place, "url"), "is not a URL", help);
            }
        }
    }

    /// Checks the keys of an object, and says whether it is one.
    fn object(&mut self, node: &Node, place: &str, keys: Keys, required: &[&str]) -> bool {
        if !self.value(node, place, Type::Object) {
            return false;
        }
        for key in required.iter().filter(|key| node.get(key).is_none()) {
            let help = match *key {
                "hooks" => r#"write { "hooks": [{ "type": "command", "command": "..." }] }"#.into(),
                "type" => r#"add "type": "command""#.into(),
                _ => format!("add \"{key}\" to this object"),
            };
            self.report(&node.span, place, &format!("has no `{key}`"), help);
        }
        for Member { key, value, .. } in members(node) {
            if let Some(&(kind, _)) = keys.iter().find(|(_, names)| names.contains(&key.as_str())) {
                self.value(value, &join(place, key), kind);
            }
        }
        true
    }

    /// Checks the type of a value, and says whether it is right.
    fn value(&mut self, node: &Node, place: &str, kind: Type) -> bool {
        let Some(expected) = kind.expected_instead_of(node) else { return true };
        let (found, help) = match (kind, node.as_scalar()) {
            (Type::OneOf(words), Some(Value::String(word))) => (
                format!("`{word}`"),
                suggest(word, words.iter().copied(), format!("use {expected}")),
            ),
            (Type::Positive, Some(Value::Number(number))) => {
                (number.to_string(), format!("write {expected}"))
            }
            (Type::Texts, None) if node.as_array().is_some() => {
                ("an array of other things".to_owned(), format!("write {expected}"))
            }
            _ => (node.describe().to_owned(), format!("write {expected}")),
        };
        self.report(&node.span, place, &format!("cannot be {found}"), help);
        false
    }

    fn report(&mut self, span: &Span, place: &str, problem: &str, help: impl Into<String>) {
        let subject = if place.is_empty() { "the file".to_owned() } else { format!("`{place}`") };
        self.faults.push(Fault {
            loss: self.loss,
            span: span.clone(),
            place: place.to_owned(),
            message: format!("{subject} {problem}"),
            help: help.into(),
        });
    }
}

impl Type {
    fn expected_instead_of(self, node: &Node) -> Option<String> {
        let scalar = node.as_scalar().unwrap_or(&Value::Null);
        let (fits, expected) = match self {
            Self::Any => return None,
            Self::Text => (scalar.is_string(), "a string"),
            Self::Flag => (scalar.is_boolean(), "true or false, without quotes"),
            Self::Positive => {
                (scalar.as_f64().is_some_and(|n| n > 0.0), "a number above 0, without quotes")
            }
            Self::List => (node.as_array().is_some(), "an array"),
            Self::Texts => (
                node.as_array().is_some_and(|all| all.iter().all(|item| item.as_str().is_some())),
                "an array of strings",
            ),
            Self::Object => (node.as_object().is_some(), "an object"),
            Self::OneOf(words) => {
                let fits = scalar.as_str().is_some_and(|word| words.contains(&word));
                return (!fits)
                    .then(|| words.iter().map(|word| format!("\"{word}\"")).join(" or "));
            }
        };
        (!fits).then(|| expected.to_owned())
    }
}

/// The members of an object. Anything else has none.
pub(crate) fn members(node: &Node) -> &[Member] {
    node.as_object().unwrap_or_default()
}

/// The items of an array. Anything else has none.
pub(crate) fn items(node: &Node) -> &[Node] {
    node.as_array().unwrap_or_default()
}

fn loss_of(event: &str) -> Loss {
    if GUARD_EVENTS.contains(&event) { Loss::File } else { Loss::Entry }
}

fn is_null(node: &Node) -> bool {
    node.as_scalar().is_some_and(Value::is_null)
}

fn join(place: &str, key: &str) -> String {
    if place.is_empty() { key.to_owned() } else { format!("{place}.{key}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Every reason for which the client would ignore the whole of these settings.
    fn why_discarded(settings: &Value) -> Vec<String> {
        let source = crate::diagnostic::Source::new("settings.json", settings.to_string());
        let faults = crate::json::parse(&source, &mut Vec::new()).map(|node| faults(&node));
        let fatal = faults.into_iter().flatten().filter(|fault| fault.loss == Loss::File);
        fatal.map(|fault| format!("{} ({})", fault.message, fault.help)).collect()
    }

    #[test]
    fn a_fatal_fault_is_named_by_its_place() {
        let guard = |handler| json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } });
        for (settings, expected) in [
            (json!([]), "the file cannot be an array"),
            (json!({ "model": null }), "`model` cannot be null"),
            (json!({ "permissions": { "defaultMode": "ask" } }), "defaultMode` cannot be `ask`"),
            (
                json!({ "permissions": { "allow": "Bash" } }),
                "`permissions.allow` cannot be a string",
            ),
            (json!({ "PreToolUse": [{ "hooks": [] }] }), "`PreToolUse` is in the wrong place"),
            (guard(json!({ "command": "x" })), "`hooks.PreToolUse[0].hooks[0]` has no `type`"),
            (guard(json!({ "type": "command", "command": "x", "timeout": 0 })), "cannot be 0"),
        ] {
            let reasons = why_discarded(&settings);
            assert!(reasons.len() == 1 && reasons[0].contains(expected), "{reasons:?}");
        }
    }

    #[test]
    fn what_the_client_forgives_discards_nothing() {
        for settings in [
            json!({ "novel": 1, "env": { "A": 1 }, "permissions": { "deny": [1, "Bash("] } }),
            json!({ "hooks": [] }),
            json!({ "hooks": { "Stop": [{ "command": "x" }], "Novel": 1, "PreToolUse": null } }),
        ] {
            assert_eq!(why_discarded(&settings), [""; 0]);
        }
    }
}
