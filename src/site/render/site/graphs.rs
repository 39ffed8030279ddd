//! The diagrams that need no author: which module depends on which, what the hooks run, and what
//! is loaded when.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::components::{self, ComponentRow};
use super::hooks::{self, EventRows, ListedHook};
use super::page::{LinkedText, PageRenderer};
use super::preset;
use crate::base::text::count;
use crate::model::catalog::Module;
use crate::model::session::Session;
use crate::site::diagram::{self, ChartBox, MAX_BOXES};
use crate::site::publication::sitemap::HookOwner;

/// Unconnected groups of modules share a picture up to this many boxes.
const COMFORTABLE_BOXES: usize = 48;
/// In the diagram of what is loaded when, one box stands for any files beyond these.
const MAX_PER_STAGE: usize = 8;
/// Many arrows fan out of one box here, and need room to pass the other boxes.
const HEADER: &str = "%%{init: {'flowchart': {'rankSpacing': 130, 'nodeSpacing': 16, 'wrappingWidth': 280}}}%%\nflowchart LR";

#[derive(Debug, Default, Serialize)]
pub(super) struct Graph {
    figures: Vec<String>,
    /// The picture in words: each module that depends on others, with those.
    dependencies: Vec<(LinkedText, Vec<LinkedText>)>,
    /// The modules that are left out of the picture.
    unconnected: Vec<LinkedText>,
    events: Vec<EventRows>,
    /// Whether the hooks come from several modules.
    is_of_preset: bool,
    /// The picture in words: each moment of a session, with what is loaded then.
    stages: Vec<(&'static str, Vec<LinkedText>)>,
    /// The files that the picture is drawn from, pinned to the commit that the site shows.
    sources: Vec<LinkedText>,
}

/// Mermaid source under construction. A box's id is `n` and its number.
#[derive(Default)]
struct Sketch {
    lines: Vec<String>,
    urls: Vec<Option<String>>,
}

impl Sketch {
    fn add(&mut self, label: &str, class: &str, url: Option<String>) -> usize {
        let label = diagram::literal(label);
        let class = if class.is_empty() { String::new() } else { format!(":::{class}") };
        self.lines.push(format!("  n{}[\"{label}\"]{class}", self.urls.len()));
        self.urls.push(url);
        self.urls.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize) {
        self.lines.push(format!("  n{from} --> n{to}"));
    }

    /// `None` when it is empty or too large to draw.
    fn draw(&self, page: &PageRenderer<'_>) -> Option<String> {
        let url = |node: &ChartBox| self.urls.get(node.id[1..].parse::<usize>().ok()?)?.clone();
        let fits = (1..=MAX_BOXES).contains(&self.urls.len());
        fits.then(|| page.generated(&format!("{HEADER}\n{}", self.lines.join("\n")), &url))?
    }
}

pub(super) fn dependencies(page: &PageRenderer<'_>) -> Graph {
    let (connected, alone): (Vec<_>, Vec<_>) =
        groups(page).into_iter().partition(|group| group.len() > 1);
    let pictures = connected.into_iter().coalesce(|picture, group| {
        if picture.len() + group.len() <= COMFORTABLE_BOXES {
            Ok([picture, group].concat())
        } else {
            Err((picture, group))
        }
    });
    let figures = pictures.filter_map(|modules| dependency_sketch(page, &modules).draw(page));
    let link = |module: &Module| page.module_link(&module.name);
    let needing = page.site.modules().filter(|module| !module.manifest.dependencies.is_empty());
    let needs = |module: &Module| {
        module.manifest.dependencies.iter().map(|name| page.module_link(name)).collect()
    };
    Graph {
        figures: figures.collect(),
        dependencies: needing.map(|module| (link(module), needs(module))).collect(),
        unconnected: alone.into_iter().flatten().map(link).collect(),
        ..Graph::default()
    }
}

/// The modules in groups that no dependency crosses, the largest first.
fn groups<'s>(page: &PageRenderer<'s>) -> Vec<Vec<&'s Module>> {
    let (site, catalog) = (page.site, &page.site.publication.catalog);
    let mut seen = HashSet::new();
    let mut groups = Vec::new();
    for start in site.modules() {
        let (mut group, mut pending) = (Vec::new(), vec![start]);
        while let Some(module) = pending.pop() {
            if seen.insert(&module.name) {
                let needed = module.manifest.dependencies.iter();
                pending.extend(needed.filter_map(|name| catalog.module(name)));
                pending.extend(site.dependants(module));
                group.push(module);
            }
        }
        group.sort_by_key(|module| &module.name);
        groups.push(group);
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn dependency_sketch(page: &PageRenderer<'_>, modules: &[&Module]) -> Sketch {
    let mut sketch = Sketch::default();
    for module in modules {
        let class = if page.site.dependants(module).next().is_some() { "accent" } else { "" };
        sketch.add(module.name.as_str(), class, page.module_link(&module.name).url);
    }
    for (from, module) in modules.iter().enumerate() {
        let needed = modules.iter().positions(|other| {
            module.manifest.dependencies.iter().any(|name| name == other.name.as_str())
        });
        needed.for_each(|to| sketch.connect(from, to));
    }
    sketch
}

pub(super) fn hooks(page: &PageRenderer<'_>, owner: HookOwner<'_>) -> Graph {
    let catalog = &page.site.publication.catalog;
    let mut events = match owner {
        HookOwner::Preset(preset) => {
            let plan = catalog.plan(preset.names());
            hooks::events(page, &preset::session(&plan), &plan)
        }
        HookOwner::Module(module) => {
            hooks::events(page, &Session::after_loading(module), &catalog.closure(module))
        }
    };
    events.iter_mut().for_each(|event| event.hooks.retain(|row| row.inactive.is_none()));
    events.retain(|event| !event.hooks.is_empty());
    let sources = events.iter().flat_map(|event| &event.hooks).flat_map(|hook| &hook.sources);
    let sources = sources.unique_by(|link| &link.text).cloned().collect();
    let whole = hook_sketch(&events).draw(page).map(|figure| vec![figure]);
    let by_event = || events.chunks(1).filter_map(|event| hook_sketch(event).draw(page)).collect();
    let figures = whole.unwrap_or_else(by_event);
    let is_of_preset = matches!(owner, HookOwner::Preset(_));
    Graph { figures, events, is_of_preset, sources, ..Graph::default() }
}

fn hook_sketch(events: &[EventRows]) -> Sketch {
    let mut sketch = Sketch::default();
    for event in events {
        let start = sketch.add(&event.name, "accent", None);
        for occasion in event.hooks.iter().map(ListedHook::occasion).unique() {
            let branch = sketch.add(&occasion, "concept", None);
            sketch.connect(start, branch);
            for hook in event.hooks.iter().filter(|hook| hook.occasion() == occasion) {
                let end = sketch.add(&hook.script.text, "", hook.url());
                sketch.connect(branch, end);
            }
        }
    }
    sketch
}

pub(super) fn loading(page: &PageRenderer<'_>, module: &Module) -> Graph {
    let all = components::of(page, module);
    let section = |text: String, id: &str| page.section_link(text, module, id);
    let links = |list: &[ComponentRow]| {
        list.iter().filter(|one| one.is_active).map(|one| one.link.clone()).collect_vec()
    };
    let described = all.listed(page, module).into_iter().map(|(link, _)| link);
    let servers = Some(page.site.facts(module).servers).filter(|&number| number > 0);
    let servers = servers.map(|number| section(count(number, "MCP server"), "servers"));
    let at_start = described.chain(servers).chain(links(&all.always)).collect();
    let mut stages = vec![
        ("A session starts", "context", at_start),
        ("Claude works on certain files", "on-demand", links(&all.on_demand)),
        ("A command is used", "commands", links(&all.commands)),
        ("A skill is used", "skills", links(&all.skills)),
        ("Claude hands work to an agent", "agents", links(&all.agents)),
    ];
    stages.retain(|(.., loaded)| !loaded.is_empty());
    let mut sketch = Sketch::default();
    for (moment, id, loaded) in &stages {
        let start = sketch.add(moment, "accent", None);
        let shown = if loaded.len() > MAX_PER_STAGE + 1 { MAX_PER_STAGE } else { loaded.len() };
        let rest = (shown < loaded.len())
            .then(|| section(format!("and {} more", loaded.len() - shown), id));
        for link in loaded[..shown].iter().chain(&rest) {
            let end = sketch.add(&link.text, "", link.url.clone());
            sketch.connect(start, end);
        }
    }
    let files = [&all.always, &all.on_demand, &all.commands, &all.skills, &all.agents];
    Graph {
        figures: sketch.draw(page).into_iter().collect(),
        stages: stages.into_iter().map(|(moment, _, loaded)| (moment, loaded)).collect(),
        sources: files.into_iter().flatten().map(|one| one.source.clone()).collect(),
        ..Graph::default()
    }
}
