//! Skills, commands and agents, and which one wins where several have the same name.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde_json::Value;

use super::{Cause, LayerFile, Origin, Session, Setting, Status, tokens};
use crate::base::fs;
use crate::base::text::first_chars;
use crate::model::claude::agent;
use crate::model::claude::component::Kind;

/// Where the client cuts the first line that stands in for a missing description.
const MAX_FIRST_LINE_CHARS: usize = 100;

/// A skill, a command or an agent.
#[derive(Debug, Clone)]
pub(crate) struct Prompt<'a> {
    pub(crate) file: LayerFile<'a>,
    pub(crate) status: Status<'a>,
    pub(crate) kind: Kind,
    /// As the client spells it, such as `plugin:review`.
    pub(crate) name: String,
    /// Whether the user can type `/NAME`.
    pub(crate) is_for_user: bool,
    /// Whether Claude is told of it, and can choose it.
    pub(crate) is_for_model: bool,
    /// Whether the listing has no room for its description.
    pub(crate) is_over_budget: bool,
    /// Where the client cuts its description. It is zero if the settings send only its name.
    max_description_chars: usize,
}

impl<'a> Prompt<'a> {
    /// What its line in the listing adds to every session.
    pub(crate) fn tokens(&self) -> usize {
        if !self.is_sent() {
            return 0;
        }
        let description = self.description().unwrap_or_default();
        tokens::of_chars(self.name.chars().count() + description.chars().count())
    }

    /// Whether Claude is told of it at the start.
    pub(super) fn is_sent(&self) -> bool {
        self.loads_at_start() && self.is_for_model
    }

    pub(crate) fn loads_at_start(&self) -> bool {
        self.status.is_active() && !self.file.file.is_deferred()
    }

    /// Another name that a skill answers to.
    pub(crate) fn alias(&self) -> Option<String> {
        let own = self.file.file.front_matter.text("name").filter(|_| self.kind == Kind::Skill)?;
        let alias = self.file.module.plugin_name().into_iter().chain([own]).join(":");
        (alias != self.name).then_some(alias)
    }

    /// The only tools that an agent has. It is empty for one that has them all.
    pub(crate) fn tools(&self) -> Vec<&'a str> {
        if self.kind == Kind::Agent {
            self.file.file.front_matter.tools("tools")
        } else {
            Vec::new()
        }
    }

    /// The permission mode that an agent asks for. The client ignores that of a plugin's agent.
    pub(crate) fn permission_mode(&self) -> Option<&'a str> {
        let mode = self.file.file.front_matter.text("permissionMode");
        mode.filter(|_| self.kind == Kind::Agent && self.file.origin != Origin::Plugin)
    }

    /// What follows its name in the listing.
    pub(super) fn description(&self) -> Option<String> {
        if self.is_over_budget || self.max_description_chars == 0 {
            return None;
        }
        let file = self.file.file;
        let text = |key| file.front_matter.text(key).map(str::trim);
        if self.kind == Kind::Agent {
            return text("description").map(str::to_owned);
        }
        let description = text("description").unwrap_or_else(|| {
            let line = file.body().trim_start().lines().next().unwrap_or_default();
            first_chars(line.trim_start_matches('#').trim(), MAX_FIRST_LINE_CHARS)
        });
        let whole = [description].into_iter().chain(text("when_to_use")).join(" - ");
        Some(first_chars(&whole, self.max_description_chars).to_owned())
    }

    /// The lowest rank wins. Any skill beats a command, except inside a plugin. The user's skill or
    /// command beats the project's, but the project's agent beats the user's.
    fn rank(&self) -> (bool, u8) {
        let origin = self.file.origin;
        let by_origin = match origin {
            Origin::Managed => 0,
            Origin::User if self.kind != Kind::Agent => 1,
            Origin::Project | Origin::Local => 2,
            Origin::User => 3,
            Origin::Plugin => 4,
        };
        let loses = if origin == Origin::Plugin { Kind::Skill } else { Kind::Command };
        (self.kind == loses, by_origin)
    }

    /// Whether this can take the place of another prompt of its name. A plugin's command that only
    /// people may call leaves the skill to the model, so both have a use.
    fn takes_name(&self) -> bool {
        self.is_for_model || (self.kind, self.file.origin) != (Kind::Command, Origin::Plugin)
    }
}

impl<'a> Session<'a> {
    /// Sorted by name.
    pub(crate) fn prompts(&self) -> Vec<Prompt<'a>> {
        let mut prompts = self.ranked_prompts();
        self.fit_listing(&mut prompts);
        prompts
    }

    /// The prompts with their statuses, as if the listing had no budget.
    fn ranked_prompts(&self) -> Vec<Prompt<'a>> {
        let shared = PromptSettings {
            all_off: self.why_nothing_loads(),
            overrides: self.settings.all(&["skillOverrides"]).collect(),
            max_description_chars: self.max_description_chars(),
        };
        // The layers run from the outermost folder inwards, and the innermost one wins.
        let prompts = self.files().rev().filter_map(|file| shared.prompt(file));
        let mut prompts = prompts.sorted_by_key(Prompt::rank).collect_vec();
        let (mut winners, mut skill_files) = (HashMap::default(), HashSet::default());
        prompts.retain(|prompt| {
            // Several plugins may share a skill's file, and it loads only once.
            let is_shareable = self.machine.is_some() && prompt.kind == Kind::Skill;
            !is_shareable || skill_files.insert(fs::resolve(&prompt.file.path()))
        });
        for prompt in prompts.iter_mut().filter(|prompt| prompt.loads_at_start()) {
            let key = (prompt.kind == Kind::Agent, prompt.name.clone());
            if let Some((kind, winner)) = winners.get(&key).cloned() {
                let article = if kind == prompt.kind { "another" } else { "a" };
                let reason = format!("{article} {kind} has the same name");
                prompt.status = Status::Hidden(Cause::new(reason, Some(winner)));
            } else if prompt.takes_name() {
                winners.insert(key, (prompt.kind, prompt.file.whole()));
            }
        }
        prompts.sort_by(|a, b| a.name.cmp(&b.name));
        prompts
    }

    /// The prompts whose file is `wanted`. Most set-ups have none, and are then not ranked.
    pub(super) fn prompts_where(&self, wanted: impl Fn(LayerFile<'a>) -> bool) -> Vec<Prompt<'a>> {
        if !self.files().any(|found| found.file.kind().is_some() && wanted(found)) {
            return Vec::new();
        }
        self.ranked_prompts().into_iter().filter(|prompt| wanted(prompt.file)).collect()
    }
}

/// What a session's settings say about every prompt.
struct PromptSettings<'a> {
    all_off: Option<Cause<'a>>,
    /// Each file's `skillOverrides`, from the weakest to the strongest.
    overrides: Vec<Setting<'a>>,
    max_description_chars: usize,
}

impl<'a> PromptSettings<'a> {
    fn prompt(&self, file: LayerFile<'a>) -> Option<Prompt<'a>> {
        let (kind, name) = (file.file.kind()?, file.file.client_name()?);
        let (front, is_agent) = (&file.file.front_matter, kind == Kind::Agent);
        let is_adjustable = !is_agent && file.origin != Origin::Plugin;
        let own = |all: &Setting<'a>| Some(Setting { node: all.node.get(&name)?, ..*all });
        let setting = self.overrides.iter().rev().find_map(own).filter(|_| is_adjustable);
        let visibility = setting.and_then(|setting| setting.node.as_str());
        // A plugin's agent loads whatever its front matter lacks.
        let can_be_skipped = is_agent && file.origin != Origin::Plugin;
        let fault = can_be_skipped.then(|| agent::faults(front).into_iter().next()).flatten();
        let status = if let Some(fault) = fault {
            Status::Dropped(Cause::new(fault.reason, Some(file.whole())))
        } else if let Some(cause) = &self.all_off {
            Status::Disabled(cause.clone())
        } else if visibility == Some("off") {
            let at = setting.map(|setting| setting.at());
            Status::Disabled(Cause::new("`skillOverrides` switches it off", at))
        } else {
            Status::Active
        };
        let is_user_only =
            front.flag("disable-model-invocation") || visibility == Some("user-invocable-only");
        let max_description_chars =
            if visibility == Some("name-only") { 0 } else { self.max_description_chars };
        Some(Prompt {
            is_for_user: !is_agent
                && front.fields.get("user-invocable") != Some(&Value::Bool(false)),
            is_for_model: is_agent || !is_user_only,
            is_over_budget: false,
            max_description_chars,
            file,
            status,
            kind,
            name,
        })
    }
}
