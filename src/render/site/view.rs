//! What a page's template is given. Each kind of page has a template of its name, and a view under
//! a key of that name.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::frame::{PageFrame, SiteFrame};
use super::pen::{Format, Link, Pen};
use super::{Site, graphs, module, overview, preset, records};
use crate::catalog::Preset;
use crate::diagram::Diagram;
use crate::pipeline::{Page, Route, Section};
use crate::private;
use crate::repo::Reference;
use crate::text::excerpt;

#[derive(Debug, Serialize)]
struct Context<'s> {
    site: SiteFrame<'s>,
    page: PageFrame<'s>,
    #[serde(flatten)]
    view: View<'s>,
}

#[derive(Debug, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum View<'s> {
    Home(overview::Home),
    Catalogue(overview::Catalogue<'s>),
    Listing(Vec<overview::Card>),
    Document {},
    Module(Box<module::ModuleView<'s>>),
    File(module::FileView<'s>),
    Preset(preset::PresetView),
    Diagram { sources: Vec<Cited<'s>> },
    Graph(graphs::Graph),
    Records(records::Board<'s>),
    Record(records::RecordView<'s>),
    Missing {},
}

/// An item of a diagram's "Drawn from" list.
#[derive(Debug, Serialize)]
struct Cited<'s> {
    link: Link,
    role: &'s str,
    /// Whether it changed after the diagram last did.
    changed: bool,
}

impl<'s> Pen<'s> {
    pub(super) fn page(&self) -> Result<String> {
        let view = match self.route.page {
            Page::Home => View::Home(overview::home(self)),
            Page::Section(Section::Modules) => View::Catalogue(overview::catalogue(self)),
            Page::Section(Section::Records) => View::Records(records::board(self)),
            Page::Section(section) => View::Listing(overview::cards(self, section)),
            Page::Document(..) => View::Document {},
            Page::Module(module) => View::Module(module::module(self, module).into()),
            Page::File(module, file) => View::File(module::file(self, module, file)),
            Page::Preset(preset) => View::Preset(preset::preset(self, preset)),
            Page::Diagram(diagram) => View::Diagram { sources: self.sources(diagram) },
            Page::Dependencies => View::Graph(graphs::dependencies(self)),
            Page::Hooks(preset) => View::Graph(graphs::hooks(self, preset)),
            Page::Record(record) => View::Record(records::record(self, record)),
            Page::NotFound => View::Missing {},
        };
        let name: &str = (&view).into();
        let context = Context { site: self.site_frame(), page: self.page_frame(), view };
        match self.format {
            Format::Html => self.site.theme.html(&format!("{name}.html"), &context),
            Format::Markdown => self.site.theme.text(&format!("{name}.md"), &context),
        }
    }

    fn sources(&self, diagram: &'s Diagram) -> Vec<Cited<'s>> {
        let citations = diagram.citations.iter().unique_by(|citation| &citation.reference);
        let public = citations
            .filter(|citation| !private::is_named(&Reference::parse(&citation.reference).path));
        let cited = public.map(|citation| Cited {
            link: Link { text: citation.reference.clone(), url: self.cite(&citation.reference) },
            role: &citation.role,
            changed: self.site.map.has_moved_on(&diagram.document.source.path, &citation.reference),
        });
        cited.collect()
    }
}

impl Site<'_> {
    /// A sentence about a page, for its cards, its meta tags and llms.txt.
    pub(super) fn describe(&self, route: &Route<'_>) -> String {
        let summary = || {
            route
                .prose
                .as_ref()
                .map(|prose| excerpt(&prose.outline().summary, 200))
                .unwrap_or_default()
        };
        match route.page {
            Page::Home => self.project.config.site.description.clone().unwrap_or_else(|| {
                let is_workspace = self.project.catalog.is_empty() && !self.project.records.is_empty();
                let default = if is_workspace {
                    "Signals, the ideas that they led to, and the experiments that test those."
                } else {
                    "Rules, commands, agents, skills and hooks for Claude Code, shown as they are installed."
                };
                default.to_owned()
            }),
            Page::Section(section) => match section {
                Section::Docs => "The manual, one topic a page.",
                Section::Modules => "Every module, with what it adds and what it costs in context.",
                Section::Presets => "Selections of modules that install with one command.",
                Section::Diagrams => "How the parts fit together. Boxes link to what they stand for.",
                Section::Records => "Ideas by status, experiments by deadline and signals by cluster.",
            }
            .to_owned(),
            Page::Document(_, document) => document.description(),
            Page::Diagram(diagram) => diagram.document.description(),
            Page::Module(module) => module.manifest.description.clone(),
            Page::File(_, file) => file.front_matter.text("description").map_or_else(summary, |text| excerpt(text, 400)),
            Page::Preset(preset) => preset.description.clone().unwrap_or_else(|| listing(preset)),
            Page::Dependencies => "Each arrow leads from a module to one that is installed before it.".to_owned(),
            Page::Hooks(preset) => {
                format!("What runs on each event of a session once {} is installed.", preset.name)
            }
            Page::Record(record) => {
                let text = ["offer", "pain", "success_metric"].iter().find_map(|key| record.text(key));
                text.filter(|text| !private::is_mentioned(text)).unwrap_or_default().to_owned()
            }
            Page::NotFound => "Nothing is published at this address.".to_owned(),
        }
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
