//! What Claude Code makes of a set-up.
//!
//! A *layer* is one place that the client draws on: the user's folder, a project, a plugin or an
//! administrator's policy. A repository or a plan is one layer, and a [`Machine`] has several. A
//! [`Session`] combines layers in the client's order, and answers these questions for the whole
//! crate:
//!
//! | Question | Answer |
//! |-|-|
//! | Which settings are in force? | [`Session::settings`] and [`Session::permissions`] |
//! | What is Claude told at the start? | [`Session::memory`] and [`Session::loads`] |
//! | What can be invoked? | [`Session::prompts`] |
//! | What code can run? | [`Session::hooks`], [`Session::servers`] and [`Session::programs`] |
//! | Which hooks see this event? | [`Session::hooks_for`] |
//! | What happens to this tool call? | [`Session::policy`] |
//!
//! Each answer lists what is declared, whether or not it takes effect. An item has the
//! [`FileSpan`] that declares it and a [`Status`]. Only the settings are worked out at once, so a
//! caller pays for nothing but the questions that it asks.

mod condition;
mod hooks;
pub(crate) mod launch;
mod layer;
mod listing;
pub(crate) mod machine;
mod memory;
mod permissions;
mod policy;
mod programs;
mod prompts;
mod servers;
mod settings;
mod status;
pub(crate) mod tokens;

use camino::Utf8Path;
use itertools::Itertools;

use crate::model::catalog::plan::ResolvedPlan;
use crate::model::catalog::{Module, Scope};
pub(crate) use crate::model::claude::permission::Mode;
use crate::model::claude::settings::ON;
use crate::model::layout::is_rejected;
pub(crate) use hooks::{Hook, Skip, Trigger};
pub(crate) use layer::{FileSpan, Layer, LayerFile, LayerModule, Origin};
pub(crate) use machine::Machine;
use machine::ProjectState;
pub(crate) use memory::InstructionsKind;
pub(crate) use permissions::{Permission, permission_lists};
pub(crate) use policy::{Answer, Policy, Reason, Ruling, ToolCall};
pub(crate) use programs::{Program, ProgramKind};
pub(crate) use prompts::Prompt;
pub(crate) use servers::Server;
pub(crate) use settings::{Overridden, Setting, Settings};
pub(crate) use status::{Cause, Status};

#[derive(Debug)]
pub(crate) struct Session<'a> {
    /// The modules of every layer. Of a project's folders, the outermost comes first.
    modules: Vec<LayerModule<'a>>,
    files: Vec<LayerFile<'a>>,
    pub(crate) settings: Settings<'a>,
    /// `None` for the session of a repository or a plan, which may run on any machine.
    machine: Option<&'a Machine>,
    /// What the user has approved. Without it, the folder is taken to be trusted.
    state: Option<&'a ProjectState>,
    /// Whether its only module is a plugin that the client rejects.
    is_rejected: bool,
}

impl<'a> Session<'a> {
    pub(crate) fn new(modules: impl IntoIterator<Item = LayerModule<'a>>) -> Self {
        let modules = Vec::from_iter(modules);
        let files = modules.iter().flat_map(|module| module.files()).collect_vec();
        let settings = Settings::new(&files);
        Self { settings, modules, files, machine: None, state: None, is_rejected: false }
    }

    /// The session that everybody has who shares these layers: without one person's own files.
    pub(crate) fn shared(mut self) -> Self {
        self.files.retain(|file| file.origin != Origin::Local);
        Self { settings: Settings::new(&self.files), ..self }
    }

    /// The session that these modules give, with their placeholders left in. Each is installed
    /// globally if it can be.
    pub(crate) fn of_modules(modules: impl IntoIterator<Item = &'a Module>) -> Self {
        Self::new(modules.into_iter().map(|module| {
            let is_global = module.manifest.scope.contains(&Scope::Global);
            LayerModule::new(module, if is_global { Scope::Global } else { Scope::Project })
        }))
    }

    /// The session that one module gives, [unless it is rejected](Self::unless_rejected).
    pub(crate) fn after_loading(module: &'a Module) -> Self {
        Self::of_modules([module]).unless_rejected()
    }

    /// The session of one plugin, in which nothing is active if the client rejects that plugin. The
    /// rules do without this, so that one check also finds the faults behind the rejection.
    pub(crate) fn unless_rejected(self) -> Self {
        Self { is_rejected: matches!(self.modules[..], [only] if is_rejected(only.module)), ..self }
    }

    /// The session that these plans give. A module that is in several of them counts once.
    pub(crate) fn of_plans(plans: impl IntoIterator<Item = &'a ResolvedPlan<'a>>) -> Self {
        let modules = plans.into_iter().flat_map(|plan| {
            let filled = move |&module| LayerModule {
                plan: Some(plan),
                ..LayerModule::new(module, plan.scope)
            };
            plan.modules.iter().map(filled)
        });
        Self::new(modules.unique_by(|found| &found.module.name))
    }

    /// The same files, in a session that starts on `machine`.
    pub(crate) fn on(self, machine: &'a Machine) -> Self {
        Self { machine: Some(machine), ..self }
    }

    pub(crate) fn files(&self) -> impl DoubleEndedIterator<Item = LayerFile<'a>> {
        self.files.iter().copied()
    }

    /// A variable as hooks and servers see it: the settings' `env` overrides the environment.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        let set = self.settings.get(&["env", name]).map(Setting::as_text);
        set.or_else(|| (self.machine?.variable)(name))
    }

    /// The home folder. Without a machine, it stays `~`.
    fn home(&self) -> &'a Utf8Path {
        self.machine.map_or("~".into(), |machine| &machine.home)
    }

    /// A path as people know it.
    pub(crate) fn show(&self, path: &Utf8Path) -> String {
        self.machine.map_or_else(|| path.to_string(), |machine| machine.show(path))
    }

    /// `PATH:LINE`, for a message.
    pub(crate) fn place(&self, at: &FileSpan<'_>) -> String {
        format!("{}:{}", self.show(&at.file.path()), at.line())
    }

    /// Why the client loads none of the user's or the project's files, if that is so. A project's
    /// settings cannot choose this.
    pub(crate) fn why_nothing_loads(&self) -> Option<Cause<'a>> {
        if self.is_rejected {
            return Some(Cause::new("Claude Code rejects the plugin", None));
        }
        let names = ["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"];
        let may_set = |origin| matches!(origin, Origin::User | Origin::Managed);
        names.into_iter().find_map(|name| self.switch(name, may_set))
    }

    /// The cause for an environment variable that switches something off, if it is set.
    fn switch(&self, name: &str, may_set: fn(Origin) -> bool) -> Option<Cause<'a>> {
        let setting = self.settings.all(&["env", name]).rfind(|set| may_set(set.file.origin));
        let value = setting.map(Setting::as_text).or_else(|| (self.machine?.variable)(name))?;
        let is_on = ON.contains(&&*value.trim().to_lowercase());
        is_on.then(|| Cause::new(format!("`{name}` is set"), setting.map(Setting::at)))
    }
}
