//! What a page's template is given. Each kind of page has a template of its name, and a view under
//! a key of that name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::entry::PageFormat;
use super::frame::{PageFrame, SiteFrame};
use super::model::Site;
use super::page::{LinkedText, PageRenderer};
use super::{card, catalogue, graphs, home, module, preset, records, setup};
use crate::base::private;
use crate::site::diagram::{Citation, Diagram};
use crate::site::publication::{Page, Section};
use crate::site::repo::Reference;

#[derive(Debug, Serialize)]
struct Context<'s, V> {
    site: SiteFrame<'s>,
    page: PageFrame<'s>,
    /// Its only key is the name of the template.
    #[serde(flatten)]
    view: BTreeMap<&'static str, V>,
    /// The cards of an overview, under the titles of `site.sidebar`.
    groups: Vec<card::CardGroup<'s>>,
    /// Only the overview of the presets has one.
    comparison: Option<preset::PresetTable<'s>>,
    /// The landing page of a marketplace or of a folder of skills has the catalogue too.
    #[serde(skip_serializing_if = "Option::is_none")]
    catalogue: Option<catalogue::Catalogue<'s>>,
}

/// An item of a diagram's "Drawn from" list.
#[derive(Debug, Serialize)]
struct Cited<'s> {
    link: LinkedText,
    role: Cow<'s, str>,
    /// Whether it changed after the diagram last did.
    changed: bool,
}

impl<'s> PageRenderer<'s> {
    pub(super) fn render(&self) -> Result<String> {
        match self.route.page {
            Page::Home => self.fill("home", home::home(self)),
            Page::Section(Section::Modules) => self.fill("catalogue", catalogue::catalogue(self)),
            Page::Section(Section::Records) => self.fill("records", records::board(self)),
            Page::Section(_) => self.fill("listing", json!({})),
            Page::Document(..) => self.fill("document", json!({})),
            Page::Module(module) if module.layout.is_in_place() => {
                self.fill("setup", setup::setup(self, module))
            }
            Page::Module(module) => self.fill("module", module::module(self, module)),
            Page::File(module, file) => self.fill("file", module::file(self, module, file)),
            Page::Preset(preset) => self.fill("preset", preset::preset(self, preset)),
            Page::Diagram(page) => self.fill("diagram", json!({ "sources": self.sources(page) })),
            Page::Dependencies => self.fill("graph", graphs::dependencies(self)),
            Page::Hooks(owner) => self.fill("graph", graphs::hooks(self, owner)),
            Page::Loading(module) => self.fill("graph", graphs::loading(self, module)),
            Page::Record(record) => self.fill("record", records::record(self, record)),
            Page::NotFound => self.fill("missing", json!({})),
        }
    }

    fn fill<V: Serialize>(&self, name: &'static str, view: V) -> Result<String> {
        let groups = match self.route.page {
            Page::Section(section) if name == "listing" => card::groups(self, section),
            _ => Vec::new(),
        };
        let comparison = matches!(self.route.page, Page::Section(Section::Presets))
            .then(|| preset::comparison(self));
        let leads_with_catalogue = matches!(self.route.page, Page::Home)
            && self.site.publication.root.layout.is_in_place()
            && self.site.map.only_module().is_none();
        let catalogue = leads_with_catalogue.then(|| catalogue::catalogue(self));
        let (site, page, view) = (self.site_frame(), self.page_frame(), [(name, view)].into());
        let mut context = Context { site, page, view, groups, comparison, catalogue };
        let fill = |context: &Context<'_, V>| match self.format {
            PageFormat::Html => self.site.theme.html(&format!("{name}.html"), context),
            PageFormat::Markdown => self.site.theme.text(&format!("{name}.md"), context),
        };
        let text = fill(&context)?;
        if !self.quotes_masked(&text) {
            return Ok(text);
        }
        context.page.is_masked = true;
        fill(&context)
    }

    fn sources(&self, diagram: &'s Diagram) -> Vec<Cited<'s>> {
        let citations = diagram.citations.iter().unique_by(|citation| &citation.reference);
        let public = citations
            .filter(|citation| !private::is_named(&Reference::parse(&citation.reference).path));
        let Site { map, provenance, .. } = self.site;
        let cited = public.map(|Citation { reference, role, .. }| Cited {
            link: LinkedText { text: reference.clone(), url: self.cite(reference) },
            role: map.redact(role),
            changed: provenance.has_moved_on(&diagram.document.source.path, reference),
        });
        cited.collect()
    }
}
