//! A preset's page, with its plan, its cost in context and its hooks, and the table that compares
//! all presets.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::hooks::{self, EventRows};
use super::install::Install;
use super::page::{LinkedText, PageRenderer};
use crate::base::text::excerpt;
use crate::model::catalog::plan::bundle;
use crate::model::catalog::{Plan, Preset, Scope};
use crate::model::claude::hook::Decision;
use crate::model::session::Session;
use crate::site::render::by_category;

#[derive(Debug, Serialize)]
pub(super) struct PresetView {
    install: Install,
    /// In the order that they are installed.
    modules: Vec<PresetMember>,
    files: usize,
    tokens: usize,
    /// The modules that load anything into every session, the largest first.
    chart: Vec<Bar>,
    events: Vec<EventRows>,
    /// The address of the hooks' diagram.
    pipeline: Option<String>,
    downloads: Vec<(LinkedText, &'static str)>,
}

#[derive(Debug, Serialize)]
struct PresetMember {
    link: LinkedText,
    description: String,
    /// The modules that pull this one in, unless the preset lists it.
    needed_by: Vec<LinkedText>,
    /// Whether the module can be installed only in a project.
    project_only: bool,
}

#[derive(Debug, Serialize)]
struct Bar {
    link: LinkedText,
    tokens: usize,
}

pub(super) fn preset(page: &PageRenderer<'_>, preset: &Preset) -> PresetView {
    let (name, plan) = (&preset.name, page.site.publication.catalog.plan(preset.names()));
    let modules = plan.modules.iter().map(|module| {
        let is_listed = preset.names().contains(module.name.as_str());
        let needers = plan.modules.iter().filter(|other| {
            !is_listed && other.manifest.dependencies.iter().any(|one| one == module.name.as_str())
        });
        PresetMember {
            link: page.module_link(&module.name),
            description: excerpt(&module.manifest.description, 140),
            project_only: !module.manifest.scope.contains(&Scope::Global),
            needed_by: needers.map(|other| page.module_link(&other.name)).collect(),
        }
    });
    let session = session(&plan);
    let loads = session.loads().into_iter().map(|load| (&load.file.module.name, load.tokens));
    let costs = loads.into_grouping_map().sum().into_iter();
    let costs = costs.sorted_by_key(|&(name, tokens)| (Reverse(tokens), name));
    let chart =
        costs.map(|(name, tokens)| Bar { link: page.module_link(name), tokens }).collect_vec();
    let download = |path: String, what| {
        let text = path.rsplit('/').next().unwrap_or_default().to_owned();
        (LinkedText { text, url: Some(page.file(&format!("install/{path}"))) }, what)
    };
    let mut downloads = vec![
        download(format!("{name}.tar.gz"), "The bundle, which installs offline"),
        download(bundle::SUMS.to_owned(), "The hashes of the bundles"),
        download(format!("{name}/{}", bundle::PLAN), "Every action, with the hash of its file"),
        download(
            format!("{name}/{}", bundle::SETTINGS),
            "The settings of the global install, with placeholders left in",
        ),
    ];
    if plan.needs_project_scope() {
        let path = format!("{name}/{}", bundle::PROJECT_SETTINGS);
        downloads.push(download(path, "The settings of the install in a project"));
    }
    PresetView {
        install: page.install_preset(preset, &plan),
        modules: modules.collect(),
        files: plan.files().count(),
        tokens: chart.iter().map(|bar| bar.tokens).sum(),
        chart,
        events: hooks::events(page, &session, &plan),
        pipeline: page.site.map.hooks(name).map(|route| page.href(route)),
        downloads,
    }
}

/// All presets side by side. Each row has one cell for each of `presets`.
#[derive(Debug, Serialize)]
pub(super) struct PresetTable<'s> {
    /// The smallest first.
    presets: Vec<LinkedText>,
    figures: Vec<(&'static str, Vec<usize>)>,
    /// For each category, its modules and which presets install them.
    categories: Vec<(&'s str, Vec<Membership>)>,
}

#[derive(Debug, Serialize)]
struct Membership {
    link: LinkedText,
    installed: Vec<bool>,
}

pub(super) fn comparison<'s>(page: &PageRenderer<'s>) -> PresetTable<'s> {
    let site = page.site;
    let presets = site.presets.iter().sorted_by_key(|(_, plan)| plan.modules.len()).collect_vec();
    let plans = || presets.iter().map(|(_, plan)| plan);
    let sessions = plans().map(session).collect_vec();
    let hooks = |session: &Session<'_>| {
        session.hooks().iter().filter(|hook| hook.status.is_active()).count()
    };
    let rules = |decision| sessions.iter().map(|session| rule_count(session, decision)).collect();
    let figures = vec![
        ("Modules", plans().map(|plan| plan.modules.len()).collect()),
        ("Tokens in every session", sessions.iter().map(Session::tokens).collect()),
        ("Hooks", sessions.iter().map(hooks).collect()),
        ("Allow rules", rules(Decision::Allow)),
        ("Ask rules", rules(Decision::Ask)),
        ("Deny rules", rules(Decision::Deny)),
    ];
    let names = plans()
        .map(|plan| HashSet::<_>::from_iter(plan.modules.iter().map(|module| &module.name)))
        .collect_vec();
    let members =
        site.modules().filter(|module| names.iter().any(|names| names.contains(&module.name)));
    let categories = by_category(members).into_iter().map(|(category, modules)| {
        let rows = modules.into_iter().map(|module| Membership {
            link: page.module_link(&module.name),
            installed: names.iter().map(|names| names.contains(&module.name)).collect(),
        });
        (category, rows.collect())
    });
    PresetTable {
        presets: presets.iter().map(|(preset, _)| page.preset_link(preset)).collect(),
        figures,
        categories: categories.collect(),
    }
}

/// How many different rules of one list apply.
fn rule_count(session: &Session<'_>, decision: Decision) -> usize {
    session.settings.rules(decision).unique_by(|(_, rule)| (rule.tool, rule.specifier)).count()
}

/// The session that there is once all of `plan` is installed.
pub(super) fn session<'a>(plan: &Plan<'a>) -> Session<'a> {
    Session::of_modules(plan.modules.iter().copied())
}
