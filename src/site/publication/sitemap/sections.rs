//! The pages that each section of the site has, and their addresses.

use std::borrow::Cow;
use std::collections::HashSet;

use itertools::Itertools;

use super::route::{HookOwner, Page, Prose, Route, Section};
use crate::model::catalog::{Catalog, Module, ModuleFile, Preset, Validity};
use crate::model::config::Layout;
use crate::model::layout::is_rejected;
use crate::model::records::{Record, RecordKind};
use crate::site::diagram::Diagram;
use crate::site::markdown::{Dialect, Document};
use crate::site::publication::Publication;

/// The module that the whole site is about, if there is one.
pub(super) fn only_module(catalog: &Catalog) -> Option<&Module> {
    let only = catalog.modules().exactly_one().ok();
    only.filter(|module| module.layout.is_in_place() && catalog.remote_plugins().next().is_none())
}

pub(super) fn valid_pages<'a>(pages: &'a [Document], valid: &Validity<'_>) -> Vec<&'a Document> {
    pages.iter().filter(|page| valid.file(&page.source.path)).collect()
}

/// A section's own introduction, if it has one, and its pages.
pub(super) fn members<'a>(
    publication: &'a Publication,
    section: Section,
    valid: &Validity<'a>,
) -> (Option<&'a Document>, Vec<Route<'a>>) {
    let Publication { catalog, pages, root, title, .. } = publication;
    let routes = match section {
        Section::Docs => {
            let mut docs = valid_pages(&pages.docs, valid);
            let index =
                docs.extract_if(.., |page| matches!(page.name(), "index" | "README")).next();
            return (index, docs.into_iter().map(|page| document(Some(section), page)).collect());
        }
        Section::Modules => valid.modules().flat_map(|one| module(one, title)).collect(),
        Section::Presets => valid.presets().map(preset).collect(),
        Section::Diagrams => {
            let drawn = pages.diagrams.iter().filter(|one| valid.file(&one.document.source.path));
            let routes = drawn.map(diagram).chain(generated_diagrams(catalog, valid));
            // An author's diagram takes the place of the generated one that has its address.
            routes.unique_by(|route| route.url.clone()).collect()
        }
        Section::Records => {
            let may_publish = |one: &&Record| {
                let has_consent =
                    root.config.site.publish_interviews && one.text("consent") == Some("yes");
                valid.file(&one.source.path) && (one.kind != RecordKind::Interview || has_consent)
            };
            root.records.iter().filter(may_publish).map(record).collect()
        }
    };
    (None, routes)
}

fn generated_diagrams<'a>(catalog: &'a Catalog, valid: &Validity<'a>) -> Vec<Route<'a>> {
    let has_hooks = |module: &Module| {
        let declared =
            module.files.iter().flat_map(|file| [&file.fragment, &file.front_matter.settings]);
        declared.flatten().any(|json| json.get("hooks").is_some())
    };
    let (mut routes, only) = (Vec::new(), only_module(catalog));
    let pipeline = |owner, name: &str| {
        let suffix = if only.is_some() { String::new() } else { format!(": {name}") };
        Route::new(Page::Hooks(owner), hooks_url(name), &format!("Hook pipeline{suffix}"), None)
    };
    if valid.modules().any(|module| !module.layout.is_in_place()) {
        let url = "diagrams/module-dependencies/";
        routes.push(Route::new(Page::Dependencies, url, "Module dependencies", None));
    }
    if let Some(module) = only.filter(|module| !is_rejected(module))
        && module.files.iter().any(|file| file.component.is_some())
    {
        routes.push(Route::new(Page::Loading(module), LOADING_URL, "What loads when", None));
    }
    for preset in valid.presets() {
        if catalog.plan(preset.names()).modules.into_iter().any(has_hooks) {
            routes.push(pipeline(HookOwner::Preset(preset), &preset.name));
        }
    }
    for module in catalog.modules() {
        if module.layout.is_in_place() && has_hooks(module) && !is_rejected(module) {
            routes.push(pipeline(HookOwner::Module(module), module.name.as_str()));
        }
    }
    routes
}

pub(super) const LOADING_URL: &str = "diagrams/what-loads-when/";

pub(super) fn module_url(name: &str) -> String {
    format!("modules/{name}/")
}

pub(super) fn preset_url(preset: &Preset) -> String {
    format!("presets/{}/", preset.name)
}

pub(super) fn hooks_url(owner: &str) -> String {
    format!("diagrams/hooks-{owner}/")
}

pub(super) fn document(section: Option<Section>, document: &Document) -> Route<'_> {
    let url = section.map(Section::folder).into_iter().chain([document.name(), ""]).join("/");
    Route::new(Page::Document(section, document), url, document.title(), Some(Prose::of(document)))
}

fn diagram(diagram: &Diagram) -> Route<'_> {
    Route { page: Page::Diagram(diagram), ..document(Some(Section::Diagrams), &diagram.document) }
}

fn preset(preset: &Preset) -> Route<'_> {
    Route::new(Page::Preset(preset), preset_url(preset), &preset.name, None)
}

/// A module's page, then one for each of its text files. A fragment is shown only as the hooks and
/// settings that it adds, so that no one copies it over their own settings.
fn module<'a>(module: &'a Module, site_title: &str) -> impl Iterator<Item = Route<'a>> + use<'a> {
    let readme =
        module.readme.as_ref().map(|readme| Prose::new(readme, &readme.text, Dialect::Readme));
    let url = module_url(module.name.as_str());
    let is_project = module.layout == Layout::Project;
    let title = if is_project { site_title } else { &module.manifest.display_name };
    let page = Route::new(Page::Module(module), url.clone(), title, readme);
    let taken: HashSet<_> = module.files.iter().map(published_path).collect();
    let files = module.files.iter().filter(|file| !file.entry.merge).filter_map(move |file| {
        let source = file.source.as_ref()?;
        let path = published_path(file);
        let is_free = |stem: &&str| !taken.contains(*stem);
        // The Markdown version of this page must not pass for the project's instructions.
        let is_memory = module.layout.is_in_place()
            && matches!(file.path.file_name(), Some("CLAUDE.md" | "AGENTS.md"));
        let stem = path.strip_suffix(".md").filter(|_| !is_memory).filter(is_free).unwrap_or(&path);
        let is_prompt = file.component.is_some() || file.path.file_name() != Some("README.md");
        let dialect = if is_prompt { Dialect::Prompt } else { Dialect::Readme };
        let prose = file.is_markdown().then(|| Prose::new(source, file.body(), dialect));
        let url = format!("{url}files/{stem}.html");
        Some(Route::new(Page::File(module, file), url, &file.title(), prose))
    });
    std::iter::once(page).chain(files)
}

/// The path of a module's file below its `files/` in the site. In place, `.claude/` becomes
/// `dot-claude/`, since many hosts hide such a folder and Claude Code would load a copy of it.
pub(crate) fn published_path(file: &ModuleFile) -> Cow<'_, str> {
    let path = file.path.as_str();
    match file.layout.is_in_place() && (path.starts_with('.') || path.contains("/.")) {
        true => format!("/{path}").replace("/.", "/dot-")[1..].to_owned().into(),
        false => path.into(),
    }
}

/// A record's address is its id, which outlives a change of its file's name.
fn record(record: &Record) -> Route<'_> {
    let name = record.id().filter(|_| record.kind != RecordKind::Interview);
    let name = name.or(record.source.path.file_stem()).unwrap_or_default();
    let prose = Prose::new(&record.source, record.body(), Dialect::Readme);
    let url = format!("records/{}/", name.replace(['/', '.'], "-"));
    Route::new(Page::Record(record), url, record.title().unwrap_or(name), Some(prose))
}
