//! The page of a module that Claude Code loads where it lies: a project's set-up, a Claude folder,
//! a plugin or a skill. It answers the questions that someone new to it would ask.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::calls;
use super::components::{self, Components};
use super::install::Install;
use super::overview::{self, ModuleOverview};
use super::page::{LinkedText, PageRenderer};
use super::permissions::{self, PermissionsView};
use super::settings::{self, ServerRow, SettingRow};
use crate::model::catalog::Module;
use crate::model::claude::hook::GUARD_EVENTS;
use crate::model::config::Layout;
use crate::model::session::{Origin, Session, tokens};
use crate::site::publication::Licence;

#[derive(Debug, Serialize)]
pub(super) struct SetupView<'s> {
    #[serde(flatten)]
    pub(super) overview: ModuleOverview<'s>,
    /// `project`, `claude-folder`, `plugin` or `skills`.
    layout: Layout,
    /// Whether the module is everything that Claude Code loads from a place. Then it is worth
    /// saying what it does not have.
    pub(super) is_whole: bool,
    /// `None` when all modules have the same.
    category: Option<&'s str>,
    author: Option<&'s str>,
    license: Option<&'s str>,
    /// The licence files that apply when the manifest names no licence.
    license_files: Vec<LinkedText>,
    /// Whether those lie above the module's own folder.
    is_license_inherited: bool,
    version: Option<&'s str>,
    install: Option<Install>,
    errors: Vec<ErrorRow<'s>>,
    /// How many more errors there are in files that are not published.
    unpublished_errors: usize,
    /// The parts of `tokens`, the largest first: each file that is loaded whole, and the
    /// descriptions of each kind of component.
    pub(super) costs: Vec<(LinkedText, usize)>,
    #[serde(flatten)]
    pub(super) components: Components,
    /// Whether a hook sees tool calls before they run, and so may decide otherwise.
    has_guard_hooks: bool,
    #[serde(flatten)]
    pub(super) access: PermissionsView<'s>,
    /// The files of settings or servers that Claude Code ignores, each with the reason.
    ignored_files: Vec<(LinkedText, String)>,
    /// Why none of its hooks runs.
    hooks_disabled: Option<String>,
    pub(super) servers: Vec<ServerRow>,
    /// The other code that a session can run, each linked to the file that declares it, with
    /// its command.
    programs: Vec<(LinkedText, Option<String>)>,
    /// The settings that have no section of their own.
    settings: Vec<SettingRow>,
    /// The files that are neither components nor settings.
    other_files: Vec<LinkedText>,
    /// The files that are named and not shown, each with its tokens.
    withheld: Vec<(LinkedText, usize)>,
    hooks_diagram: Option<String>,
    loading_diagram: Option<String>,
}

#[derive(Debug, Serialize)]
struct ErrorRow<'s> {
    /// The file and the line.
    place: LinkedText,
    rule: &'static str,
    message: &'s str,
    help: &'s str,
}

pub(super) fn setup<'s>(page: &PageRenderer<'s>, module: &'s Module) -> SetupView<'s> {
    let (site, manifest, facts) = (page.site, &module.manifest, page.site.facts(module));
    let session = Session::after_loading(module);
    let mut listed = settings::listed(&session.settings.merged());
    listed.retain(|setting| !setting.is_permission() && setting.key != "$schema");
    let licences = site.licences.get(&module.name).map_or(&[][..], Vec::as_slice);
    let licence_files = licences.iter().map(|licence| {
        let name = licence.name.or(licence.path.file_name()).unwrap_or_default();
        page.source_link(&licence.path).named(name)
    });
    let programs = session.programs().into_iter().filter(|program| program.status.is_active());
    let programs = programs.map(|program| {
        let link = page.file_link(&program.path()).named(program.title());
        (link, program.command.map(|command| command.to_string()))
    });
    let errors = facts.errors.iter().map(|error| ErrorRow {
        place: page.source_link(&error.path).named(format!("{}:{}", error.path, error.line)),
        rule: error.rule.id,
        message: &error.message,
        help: &error.help,
    });
    let others = site.map.files_of(module).filter(|(_, file)| file.component.is_none());
    let others = others.map(|(route, file)| page.link(file.path.as_str(), Some(route)));
    let binaries = module.files.iter().filter(|file| file.source.is_none() && !file.is_withheld);
    let binaries = binaries.map(|file| page.source_link(&file.origin).named(file.path.as_str()));
    let withheld = module.files.iter().filter(|file| file.is_withheld);
    let withheld = withheld
        .map(|file| (page.source_link(&file.origin), tokens::of_chars(file.loaded_chars())));
    let components = components::of(page, module);
    let loaded = components.always.iter().filter(|component| component.is_active);
    let loaded = loaded.map(|component| (component.link.clone(), component.tokens));
    let costs = loaded.chain(components.listed(page, module));
    let is_whole = matches!(module.layout, Layout::Project | Layout::ClaudeFolder);
    let mut overview = overview::of(page, module, &session);
    overview.calls.extend(is_whole.then(|| calls::everyday(&session)));
    let guards = overview.events.iter().filter(|event| GUARD_EVENTS.contains(&event.name.as_str()));
    let has_guard_hooks = guards.flat_map(|event| &event.hooks).any(|hook| hook.inactive.is_none());
    let has_categories = site.modules().any(|other| other.manifest.category != manifest.category);
    let is_inherited = |licence: &Licence| licence.path.parent() != Some(&module.dir);
    SetupView {
        overview,
        layout: module.layout,
        is_whole,
        category: has_categories.then_some(&manifest.category),
        author: manifest.author.as_deref(),
        license: manifest.license.as_deref(),
        license_files: licence_files.collect(),
        is_license_inherited: licences.iter().any(is_inherited),
        version: manifest.version.as_deref(),
        install: page.install_in_place(module),
        errors: errors.collect(),
        unpublished_errors: facts.unpublished_errors,
        costs: costs.sorted_by_key(|&(_, tokens)| Reverse(tokens)).collect(),
        components,
        has_guard_hooks,
        access: permissions::of(page, &session),
        ignored_files: ignored_files(page, &session),
        hooks_disabled: session.hooks_switch(Origin::Project).map(|cause| cause.reason),
        servers: settings::servers(&session),
        programs: programs.collect(),
        settings: listed,
        other_files: others.chain(binaries).collect(),
        withheld: withheld.collect(),
        hooks_diagram: site.map.hooks(module.name.as_str()).map(|route| page.href(route)),
        loading_diagram: site.map.loading().map(|route| page.href(route)),
    }
}

fn ignored_files(page: &PageRenderer<'_>, session: &Session<'_>) -> Vec<(LinkedText, String)> {
    let settings = session.settings.files.iter();
    let settings = settings.filter_map(|found| Some((found.file, found.status.cause()?.clone())));
    let files = settings.chain(session.ignored_server_files());
    files.map(|(found, cause)| (page.source_link(&found.file.origin), cause.reason)).collect()
}
