//! The hooks of a session, and which of them an event starts.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use camino::Utf8PathBuf;
use serde_json::Value;

use super::{Cause, FileSpan, LayerFile, Origin, Session, Status, condition};
use crate::base::json::Node;
use crate::model::claude::command::CommandLine;
use crate::model::claude::component::Kind;
use crate::model::claude::hook::{EVENTS, TOOL_EVENTS};
use crate::model::claude::matcher::{self, MatchedBy, Matcher};
use crate::model::claude::permission::Anchors;
use crate::model::claude::settings::DISABLE_HOOKS;
use crate::model::claude::shape::{self, Fault, Loss};

/// One handler, from settings, from a plugin or from the front matter of a prompt.
#[derive(Debug, Clone)]
pub(crate) struct Hook<'a> {
    /// Its command, or else the whole handler.
    pub(crate) at: FileSpan<'a>,
    pub(crate) status: Status<'a>,
    pub(crate) event: &'a str,
    /// The `matcher` of its group as it is written, which may be empty.
    pub(crate) pattern: &'a str,
    pub(crate) handler: &'a Node,
}

/// Something that happens in a session, and that hooks may see.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trigger<'t> {
    pub(crate) event: &'t str,
    /// What the event compares matchers with, such as the name of a tool.
    pub(crate) subject: Option<&'t str>,
    /// The input of the tool, if the event is about a tool call.
    pub(crate) input: &'t Value,
    pub(crate) anchors: Anchors<'t>,
}

/// Why a hook of the right event does not see a [`Trigger`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Skip {
    /// Its status says why.
    Inactive,
    /// Its matcher or its `if` is for other calls. The text can follow "because".
    NoMatch(String),
}

/// What the client compares in order to run a hook only once.
type Identity<'a> = (&'a str, Option<Utf8PathBuf>, [Option<Value>; 8]);

impl<'a> Hook<'a> {
    pub(crate) fn text(&self, key: &str) -> Option<&'a str> {
        self.handler.text(key)
    }

    /// The command, prompt, URL or tool that it runs.
    pub(crate) fn runs(&self) -> &'a str {
        let keys = ["command", "prompt", "url", "tool"];
        keys.into_iter().find_map(|key| self.text(key)).unwrap_or_default()
    }

    /// `None` for a hook that is not a command, or that PowerShell runs.
    pub(crate) fn command(&self) -> Option<CommandLine<'a>> {
        CommandLine::of(self.handler)
    }

    /// Whether this runs `ccgm hook NAME`.
    pub(crate) fn runs_built_in(&self, name: &str) -> bool {
        let may_run = self.runs().contains(name) || self.runs().ends_with("ccgm");
        let calls = self.command().filter(|_| may_run).map(|command| command.calls());
        let mut calls = calls.into_iter().flatten();
        calls.any(|call| call.words.windows(2).any(|words| words == ["hook", name]))
    }

    /// The matcher as it takes effect: some events ignore theirs.
    pub(crate) fn matcher(&self) -> Matcher<'a> {
        match MatchedBy::of(self.event) {
            MatchedBy::Nothing => Matcher::Everything,
            _ => Matcher::parse(self.pattern),
        }
    }

    /// Whether it runs only while the skill, command or agent that declares it is in use.
    pub(crate) fn is_in_prompt(&self) -> bool {
        self.at.file.file.kind().is_some()
    }

    /// Whether the client goes on without waiting for its answer.
    pub(crate) fn is_async(&self) -> bool {
        let is_on = |key| self.handler.get(key).is_some_and(Node::is_true);
        is_on("async") || is_on("asyncRewake")
    }

    pub(crate) fn blocks_on_failure(&self) -> bool {
        self.text("onFailure") == Some("block")
    }

    pub(crate) fn timeout(&self) -> Duration {
        let default = match self.event {
            "UserPromptSubmit" => 30.0,
            "SessionEnd" => 1.5,
            _ => 600.0,
        };
        let written = self.handler.get("timeout").and_then(|node| node.as_scalar()?.as_f64());
        Duration::try_from_secs_f64(written.unwrap_or(default)).unwrap_or(Duration::MAX)
    }

    /// Whether the client would run only one of the two for an event that both see. It compares
    /// the command letter for letter, with its condition and its plugin's folder.
    pub(crate) fn is_same_as(&self, other: &Hook<'a>) -> bool {
        self.identity() == other.identity()
    }

    fn identity(&self) -> Identity<'a> {
        let keys = ["command", "args", "if", "prompt", "url", "server", "tool", "input"];
        let values = keys.map(|key| self.handler.get(key).map(Node::to_value));
        (self.event, self.at.file.owner().plugin_root(), values)
    }

    /// Whether this hook's matcher lets through all that the matcher of `other` does.
    fn sees_all_of(&self, other: &Self) -> bool {
        match (self.matcher(), other.matcher()) {
            (Matcher::Everything, _) => true,
            (own, Matcher::Names(list)) => matcher::split(list).all(|name| own.matches(name)),
            (own, theirs) => own == theirs,
        }
    }

    /// Why it passes over a trigger of its event, if it does.
    fn mismatch(&self, trigger: Trigger<'_>) -> Option<String> {
        if let Some(subject) = trigger.subject.filter(|subject| !self.matcher().matches(subject)) {
            return Some(format!("its matcher `{}` does not match `{subject}`", self.pattern));
        }
        let rule = self.text("if")?;
        let Some(tool) = trigger.subject.filter(|_| TOOL_EVENTS.contains(&trigger.event)) else {
            return Some(format!("it has an `if`, and {} is not about a tool call", trigger.event));
        };
        let applies = condition::applies(rule, tool, trigger.input, trigger.anchors);
        (!applies).then(|| format!("its `if`, `{rule}`, does not match the call"))
    }

    /// Whether a plugin asks for a user's answer where a shell would read it. The client refuses.
    pub(crate) fn has_user_config_in_shell(&self) -> bool {
        self.at.file.origin == Origin::Plugin
            && self.handler.get("args").is_none()
            && self.text("command").is_some_and(|line| line.contains("${user_config."))
    }
}

impl<'a> Session<'a> {
    /// The hooks of the settings from the weakest file to the strongest, and then those of prompts.
    pub(crate) fn hooks(&self) -> Vec<Hook<'a>> {
        let mut hooks = Vec::new();
        for settings in &self.settings.files {
            hooks.extend(declared(settings.file, &settings.faults, &settings.status));
        }
        for prompt in self.prompts_where(|file| file.get(&["hooks"]).is_some()) {
            let file = prompt.file;
            let faults = file.get(&["hooks"]).map(|hooks| shape::check_hooks(hooks).faults);
            let status = prompt.status.or(|| {
                let cause = Cause::new("a plugin's agent cannot have hooks", Some(file.whole()));
                (prompt.kind == Kind::Agent && file.origin == Origin::Plugin)
                    .then_some(Status::Dropped(cause))
            });
            hooks.extend(declared(file, &faults.unwrap_or_default(), &status));
        }
        let mut switches = BTreeMap::new();
        for hook in hooks.iter_mut().filter(|hook| hook.status.is_active()) {
            let switch = switches.entry(hook.at.file.origin);
            if let Some(cause) = switch.or_insert_with_key(|&origin| self.hooks_switch(origin)) {
                hook.status = Status::Disabled(cause.clone());
            } else if hook.has_user_config_in_shell() {
                let reason = "a shell command may not hold `${user_config.KEY}`";
                hook.status = Status::Dropped(Cause::new(reason, Some(hook.at.clone())));
            }
        }
        hide_repeats(&mut hooks, Hook::sees_all_of);
        hooks
    }

    /// The settings' hooks for the event of `trigger`, each with the reason if it does not run.
    pub(crate) fn hooks_for(&self, trigger: Trigger<'_>) -> Vec<(Hook<'a>, Option<Skip>)> {
        let mut hooks = self.hooks();
        hooks.retain(|hook| hook.event == trigger.event && !hook.is_in_prompt());
        let mut passed_over = Vec::new();
        hooks.retain(|hook| {
            let why = hook.mismatch(trigger).filter(|_| hook.status.is_active());
            passed_over.extend(why.clone().map(|why| (hook.clone(), Some(Skip::NoMatch(why)))));
            why.is_none()
        });
        hide_repeats(&mut hooks, |_, _| true);
        let matching = hooks.into_iter().map(|hook| {
            let skip = (!hook.status.is_active()).then_some(Skip::Inactive);
            (hook, skip)
        });
        matching.chain(passed_over).collect()
    }

    /// Why the hooks that `origin` supplies do not run, if that is so.
    pub(crate) fn hooks_switch(&self, origin: Origin) -> Option<Cause<'a>> {
        if origin == Origin::Managed {
            return self.settings.managed_switch(DISABLE_HOOKS);
        }
        (self.settings.switch(DISABLE_HOOKS))
            .or_else(|| self.settings.managed_switch("allowManagedHooksOnly"))
            .or_else(|| self.why_nothing_loads())
    }
}

/// Every handler under the `hooks` of a file that has these `faults` and this `status`.
fn declared<'a>(file: LayerFile<'a>, faults: &[Fault], status: &Status<'a>) -> Vec<Hook<'a>> {
    let fault_in = |place: &str, is_own: fn(&str) -> bool| {
        let mut costly = faults.iter().filter(|fault| fault.loss != Loss::Value);
        let fault = costly.find(|fault| fault.place.strip_prefix(place).is_some_and(is_own))?;
        Some(Status::Dropped(Cause::of_fault(file, fault)))
    };
    let mut hooks = Vec::new();
    for event in file.get(&["hooks"]).map(Node::members).unwrap_or_default() {
        let status = status.clone().or(|| {
            let cause = Cause::new("there is no such event", Some(file.at(&event.key_span)));
            (!EVENTS.contains(&&*event.key)).then_some(Status::Dropped(cause))
        });
        for (index, group) in event.value.items().iter().enumerate() {
            // A fault in a handler costs that handler, and any other costs the group.
            let place = format!("hooks.{}[{index}]", event.key);
            let status =
                status.clone().or(|| fault_in(&place, |rest| !rest.starts_with(".hooks[")));
            let pattern = group.text("matcher").unwrap_or_default();
            let handlers = group.get("hooks").map_or(std::slice::from_ref(group), Node::items);
            for (index, handler) in handlers.iter().enumerate() {
                let own_fault = || fault_in(&format!("{place}.hooks[{index}]"), |_| true);
                let at = file.at(&handler.get("command").unwrap_or(handler).span);
                let status = status.clone().or(own_fault);
                hooks.push(Hook { at, status, event: &event.key, pattern, handler });
            }
        }
    }
    hooks
}

/// Of two hooks that are the same, the client keeps the last, with its `async` and its `timeout`.
/// `replaces` says whether a later hook runs wherever an earlier one would.
fn hide_repeats<'a>(hooks: &mut [Hook<'a>], replaces: fn(&Hook<'a>, &Hook<'a>) -> bool) {
    let mut kept: HashMap<Identity<'a>, Vec<Hook<'a>>> = HashMap::new();
    for hook in hooks.iter_mut().rev() {
        if !hook.status.is_active() || hook.is_in_prompt() {
            continue;
        }
        let same = kept.entry(hook.identity()).or_default();
        match same.iter().find(|later| replaces(later, hook)) {
            Some(later) => {
                let cause = Cause::new("a later hook has the same command", Some(later.at.clone()));
                hook.status = Status::Hidden(cause);
            }
            None => same.push(hook.clone()),
        }
    }
}
