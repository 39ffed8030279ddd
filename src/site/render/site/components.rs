//! A module's instructions, commands, skills and agents, and when Claude Code loads each of them.

use itertools::Itertools;
use serde::Serialize;

use super::facts::Loading;
use super::page::{LinkedText, PageRenderer};
use crate::model::catalog::{Module, ModuleFile};
use crate::model::claude::component::Kind;
use crate::site::publication::Route;

#[derive(Debug, Default, Serialize)]
pub(super) struct Components {
    /// The files whose whole text is in every session.
    pub(super) always: Vec<ComponentRow>,
    /// The instructions that load once Claude works on certain files.
    pub(super) on_demand: Vec<ComponentRow>,
    pub(super) commands: Vec<ComponentRow>,
    pub(super) skills: Vec<ComponentRow>,
    pub(super) agents: Vec<ComponentRow>,
}

#[derive(Debug, Serialize)]
pub(super) struct ComponentRow {
    pub(super) link: LinkedText,
    /// The file, pinned to the commit that the site shows.
    pub(super) source: LinkedText,
    description: String,
    /// When it is used, where that differs from the rest of its kind.
    conditions: Vec<String>,
    /// What it adds to every session.
    pub(super) tokens: usize,
    pub(super) is_active: bool,
    /// The files that Claude has to work on before it is loaded.
    pub(super) place: Option<String>,
    /// Whether it is loaded, and the user can type its name.
    pub(super) is_for_user: bool,
    /// Whether it is loaded, and Claude can choose it.
    pub(super) is_for_model: bool,
}

impl Components {
    /// What the names and descriptions of each kind add to every session.
    pub(super) fn listed(
        &self,
        page: &PageRenderer<'_>,
        module: &Module,
    ) -> Vec<(LinkedText, usize)> {
        let kinds = [(&self.commands, "command"), (&self.skills, "skill"), (&self.agents, "agent")];
        let listed = kinds.into_iter().filter_map(|(list, noun)| {
            let text = match list.iter().filter(|component| component.tokens > 0).count() {
                0 => return None,
                1 => format!("Description of 1 {noun}"),
                number => format!("Descriptions of {number} {noun}s"),
            };
            let tokens = list.iter().map(|component| component.tokens).sum();
            Some((page.section_link(text, module, &format!("{noun}s")), tokens))
        });
        listed.collect()
    }
}

pub(super) fn of(page: &PageRenderer<'_>, module: &Module) -> Components {
    let (facts, mut all) = (page.site.facts(module), Components::default());
    let shown = page.site.map.files_of(module).map(|(route, file)| (Some(route), file));
    let withheld = module.files.iter().filter(|file| file.is_withheld);
    let withheld = withheld.filter(|file| facts.loading(file).tokens > 0).map(|file| (None, file));
    for (route, file) in shown.chain(withheld) {
        let loading = facts.loading(file);
        let tokens = loading.tokens;
        let list = match file.kind() {
            _ if file.is_withheld => &mut all.always,
            Some(Kind::Command) => &mut all.commands,
            Some(Kind::Skill) => &mut all.skills,
            Some(Kind::Agent) => &mut all.agents,
            Some(Kind::Memory | Kind::Rule) if tokens == 0 && file.is_deferred() => {
                &mut all.on_demand
            }
            Some(Kind::Memory | Kind::Rule) => &mut all.always,
            None if tokens > 0 => &mut all.always,
            None => continue,
        };
        list.push(component(page, route, file, loading));
    }
    all
}

/// A file that is withheld has no `route`.
fn component(
    page: &PageRenderer<'_>,
    route: Option<&Route<'_>>,
    file: &ModuleFile,
    Loading { tokens, inactive, is_user_only, is_model_only, is_over_budget }: Loading,
) -> ComponentRow {
    let front = &file.front_matter;
    let is_invoked = matches!(file.kind(), Some(Kind::Command | Kind::Skill));
    let model = front.text("model").filter(|&model| model != "inherit" && !file.is_instructions());
    let role = if file.is_output_style() { "output style" } else { "imported" };
    let is_active = inactive.is_none();
    let conditions = [
        inactive.map(|reason| format!("not loaded: {reason}")),
        file.kind().is_none().then(|| role.to_owned()),
        file.is_withheld.then(|| "text not shown".to_owned()),
        is_user_only.then(|| "only when you type it".to_owned()),
        is_model_only.then(|| "only when Claude chooses it".to_owned()),
        is_over_budget.then(|| "Claude sees only its name: the listing is full".to_owned()),
        place(file),
        front.fields.contains_key("hooks").then(|| "has hooks of its own".to_owned()),
        model.map(|model| format!("model: {model}")),
    ];
    let when_to_use = front.text("when_to_use").filter(|_| is_invoked);
    let description = route.map(|route| page.site.describe(route));
    let source = page.source_link(&file.origin);
    ComponentRow {
        link: route.map_or_else(|| source.clone(), |route| page.link_to(route)),
        source,
        is_active,
        place: place(file),
        is_for_user: is_active && is_invoked && !is_model_only,
        is_for_model: is_active && !is_user_only,
        description: description.as_deref().into_iter().chain(when_to_use).join(" "),
        conditions: conditions.into_iter().flatten().collect(),
        tokens,
    }
}

/// The files that Claude has to work on before this one is loaded, if there is such a condition.
fn place(file: &ModuleFile) -> Option<String> {
    let component = file.component.as_ref()?;
    let has_paths =
        matches!(component.kind, Kind::Rule | Kind::Skill) && file.front_matter.is_scoped();
    let paths = has_paths.then(|| format!("for {}", file.front_matter.paths().join(", ")));
    let folder = component.nested_in.as_ref().map(|folder| format!("in {folder}/"));
    paths.into_iter().chain(folder).reduce(|paths, folder| format!("{paths} {folder}"))
}
