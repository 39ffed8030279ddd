//! What the pages of a site share: the publication, the list of output files, and lookups over both.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;

use super::entry::{self, SiteEntry, media_path};
use super::facts::ModuleFacts;
use super::records;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{excerpt, one_line};
use crate::model::catalog::{Module, ModuleFile, ModuleName, Plan, Preset, Validity};
use crate::model::claude::component::Kind;
use crate::model::config::Layout;
use crate::model::records::{Record, Records};
use crate::model::root::Root;
use crate::site::publication::sitemap::HookOwner;
use crate::site::publication::{
    Background, Edits, Licence, Page, Publication, Route, Section, Sitemap, Target,
};
use crate::site::render::Artefact;
use crate::site::render::theme::{self, Theme};
use crate::site::repo::Provenance;

const ICON: &str = "assets/icon.svg";

#[derive(Debug)]
pub(crate) struct Site<'a> {
    pub(super) publication: &'a Publication,
    pub(super) provenance: Provenance<'a>,
    pub(super) edits: Edits,
    pub(super) licences: HashMap<ModuleName, Vec<Licence>>,
    pub(super) valid: Validity<'a>,
    pub(super) map: Sitemap<'a>,
    pub(super) theme: Theme<'a>,
    /// Every file except the downloads, by its path in the output.
    pub(super) entries: BTreeMap<String, SiteEntry<'a>>,
    /// The routes that share a list in the sidebar, by that list's title.
    pub(super) shelves: HashMap<String, Vec<usize>>,
    /// The valid presets with their plans.
    pub(super) presets: Vec<(&'a Preset, Plan<'a>)>,
    /// The path of the logo in the output, unless it is the built-in one.
    pub(super) logo: Option<String>,
    errors: Vec<Diagnostic>,
    /// Built when `serve` is first asked for a part of it.
    pub(super) search_index: OnceLock<Vec<Artefact>>,
    /// For each module or record, the routes of those that name it.
    backlinks: OnceLock<HashMap<String, Vec<usize>>>,
    facts: HashMap<&'a ModuleName, OnceLock<ModuleFacts>>,
}

impl<'a> Site<'a> {
    /// The site of everything that no error among `findings` touches.
    pub(crate) fn new(
        publication: &'a Publication,
        Background { provenance, edits, licences }: Background<'a>,
        findings: &[Diagnostic],
    ) -> Result<Self> {
        let catalog = &publication.catalog;
        let valid = Validity::new(catalog, findings);
        let (map, theme) = rayon::join(
            || Sitemap::new(publication, &valid).redacted(),
            || Theme::load(&publication.pages),
        );
        let theme = theme?;
        let entries = entry::all(&map);
        let logo = match entry::logo(&map)? {
            Some(Target::Image(path)) => Some(media_path(&path)),
            Some(Target::File(path)) => Some(path.into()),
            _ => {
                let is_static = matches!(entries.get(ICON), Some(SiteEntry::Copy(_)));
                (is_static || theme::has_own_icon(&publication.pages)).then(|| ICON.to_owned())
            }
        };
        Ok(Self {
            publication,
            provenance,
            edits,
            licences,
            entries,
            logo,
            errors: findings.iter().filter(|finding| finding.is_error()).cloned().collect(),
            shelves: shelves(&map),
            presets: valid.presets().map(|preset| (preset, catalog.plan(preset.names()))).collect(),
            search_index: OnceLock::new(),
            backlinks: OnceLock::new(),
            facts: catalog.modules().map(|module| (&module.name, OnceLock::new())).collect(),
            valid,
            map,
            theme,
        })
    }

    /// The title that `site.sidebar` lists a page of the docs under.
    pub(super) fn group_of(&self, route: &Route<'_>) -> Option<&'a str> {
        let Page::Document(Some(Section::Docs), page) = route.page else { return None };
        self.publication.root.config.site.group_of(page.name())
    }

    /// Whether the site has a file at `path`. Downloads are not known until they are packed.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    /// The modules that have a page, by name.
    pub(super) fn modules(&self) -> impl Iterator<Item = &'a Module> {
        self.valid.modules()
    }

    /// The presets that install a module, by name or as a dependency.
    pub(super) fn presets_with(&self, module: &Module) -> impl Iterator<Item = &'a Preset> {
        let is_it = move |other: &&Module| std::ptr::eq(*other, module);
        let with = self.presets.iter().filter(move |(_, plan)| plan.modules.iter().any(is_it));
        with.map(|&(preset, _)| preset)
    }

    pub(super) fn facts(&self, module: &Module) -> &ModuleFacts {
        let is_alone = self.facts.len() == 1;
        self.facts[&module.name].get_or_init(|| ModuleFacts::new(module, &self.errors, is_alone))
    }

    /// The modules that depend on a module directly.
    pub(super) fn dependants(&self, module: &Module) -> impl Iterator<Item = &'a Module> {
        self.backlinks(module.name.as_str()).filter_map(|route| route.page.try_as_module())
    }

    /// The page of the skill in whose folder a file lies.
    pub(super) fn skill_of(&self, module: &Module, file: &ModuleFile) -> Option<&Route<'a>> {
        if file.component.is_some() || file.entry.merge {
            return None;
        }
        let mut folders = file.origin.ancestors().skip(1);
        folders.find_map(|folder| {
            let route = self.map.showing(&folder.join("SKILL.md"))?;
            let is_skill =
                matches!(route.page, Page::File(_, skill) if skill.kind() == Some(Kind::Skill));
            (is_skill && folder.starts_with(&module.dir)).then_some(route)
        })
    }

    /// The pages of the modules that depend on a module, or of the records that cite an id.
    pub(super) fn backlinks(&self, name: &str) -> impl Iterator<Item = &Route<'a>> + use<'_, 'a> {
        let index = self.backlinks.get_or_init(|| {
            let named = |route: &Route<'a>| match route.page {
                Page::Module(module) => {
                    module.manifest.dependencies.iter().map(String::as_str).collect()
                }
                Page::Record(record) => cited(record, &self.publication.root.records),
                _ => Vec::new(),
            };
            let routes = self.map.routes.iter().enumerate();
            let pairs = routes.flat_map(|(at, route)| {
                named(route).into_iter().map(move |name| (name.to_owned(), at))
            });
            pairs.into_group_map()
        });
        index.get(name).into_iter().flatten().map(|&at| &self.map.routes[at])
    }

    /// The sentence below the site's title.
    fn introduction(&self) -> &str {
        let Root { config, layout, .. } = &*self.publication.root;
        let catalog = &self.publication.catalog;
        let of_marketplace =
            catalog.marketplace.as_ref().and_then(|listing| listing.metadata.description.as_ref());
        let of_module = self.map.only_module().map(|module| &module.manifest.description);
        let own = config.site.description.as_ref().or(of_module).or(of_marketplace);
        own.map(String::as_str).filter(|text| !text.is_empty()).unwrap_or(match layout {
            Layout::Marketplace => "Plugins for Claude Code.",
            Layout::Skills => "Skills for Claude Code.",
            _ if self.publication.is_workspace => "Signals, the ideas that they led to, and the experiments that test those.",
            _ => "Rules, commands, agents, skills and hooks for Claude Code, shown as they are installed.",
        })
    }

    fn describe_section(&self, section: Section) -> &'static str {
        match section {
            Section::Docs => "The manual, one topic a page.",
            Section::Modules => match self.publication.root.layout {
                Layout::Skills => "Every skill, with when it is used and what it costs in context.",
                Layout::Marketplace => {
                    "Every plugin, with what it adds and what it costs in context."
                }
                _ => "Every module, with what it adds and what it costs in context.",
            },
            Section::Presets => "Selections of modules that install with one command.",
            Section::Diagrams => "How the parts fit together. Boxes link to what they stand for.",
            Section::Records => "Ideas by status, experiments by deadline and signals by cluster.",
        }
    }

    /// A sentence about a page, for its cards, its meta tags and llms.txt.
    pub(super) fn describe(&self, route: &Route<'_>) -> String {
        let summary = || route.prose.as_ref().map_or("", |prose| &prose.outline().summary);
        let description = match route.page {
            Page::Home => self.introduction().to_owned(),
            Page::Section(section) => self.describe_section(section).to_owned(),
            Page::Document(_, document) => document.description(),
            Page::Diagram(diagram) => diagram.document.description(),
            Page::Module(module) => module.manifest.description.clone(),
            Page::File(_, file) => match file.front_matter.text("description") {
                Some(text) => one_line(text, usize::MAX),
                None => excerpt(summary(), 200),
            },
            Page::Preset(preset) => preset.description.clone().unwrap_or_else(|| listing(preset)),
            Page::Dependencies => {
                "Each arrow leads from a module to one that is installed before it.".to_owned()
            }
            Page::Hooks(HookOwner::Preset(preset)) => {
                format!("What runs on each event of a session once {} is installed.", preset.name)
            }
            Page::Hooks(HookOwner::Module(_)) => "What runs on each event of a session.".to_owned(),
            Page::Loading(_) => {
                "What Claude is told when a session starts, and what it is told only later."
                    .to_owned()
            }
            Page::Record(record) => records::describe(record),
            Page::NotFound => "Nothing is published at this address.".to_owned(),
        };
        self.map.redact(&description).into_owned()
    }
}

/// Describes a preset that has no description by its first modules.
fn listing(preset: &Preset) -> String {
    const NAMED: usize = 5;
    let first = preset.names().take(NAMED).join(", ");
    match preset.entries.len() {
        0 => "Installs nothing.".to_owned(),
        1..=NAMED => format!("Installs {first}."),
        _ => format!("Installs {first} and more."),
    }
}

/// The positions of the routes on each shelf.
fn shelves(map: &Sitemap<'_>) -> HashMap<String, Vec<usize>> {
    let routes = map.routes.iter().enumerate();
    routes.filter_map(|(at, route)| Some((shelf(route.page)?, at))).into_group_map()
}

/// The title of the sidebar's list that holds this page.
pub(super) fn shelf(page: Page<'_>) -> Option<String> {
    Some(match page {
        Page::Home | Page::Section(_) | Page::File(..) | Page::NotFound => return None,
        Page::Module(module) => {
            let (category, noun) =
                (&module.manifest.category, format!("{}s", module.layout.noun()));
            if category.ends_with(&noun) {
                format!("all {category}")
            } else {
                format!("{category} {noun}")
            }
        }
        Page::Record(record) => record.kind.folder().to_owned(),
        page => page.section().map_or("pages", Section::folder).to_owned(),
    })
}

/// The ids of the other records that this one names.
fn cited<'a>(record: &'a Record, records: &Records) -> Vec<&'a str> {
    let items = record.fields().flat_map(|field| field.items());
    items
        .filter(|&item| record.id() != Some(item) && records.get(item).is_some())
        .unique()
        .collect()
}

/// The title of a plugin's command or skill, for a list in which the plugin's name would repeat.
pub(super) fn without_plugin(module: &Module, title: &str) -> String {
    let short = module.plugin_name().and_then(|name| title.strip_prefix(&format!("/{name}:")));
    short.unwrap_or(title).to_owned()
}
