//! Which pages the site has, and where. The check resolves links against the same map that the
//! renderer walks.

mod redactor;
mod route;
mod sections;

use camino::Utf8Path;
use foldhash::{HashMap, HashMapExt};
use std::borrow::Cow;
use strum::VariantArray;

use super::Publication;
use crate::base::text::capitalised;
use crate::model::catalog::{Module, ModuleFile, Preset, Validity};
use crate::model::records::RecordKind;
use crate::site::markdown::Document;
use redactor::Redactor;
pub(crate) use route::{Endpoint, HookOwner, Page, Prose, Route, Section};
pub(crate) use sections::published_path;
use sections::{
    LOADING_URL, document, hooks_url, members, module_url, only_module, preset_url, valid_pages,
};

#[derive(Debug)]
pub(crate) struct Sitemap<'a> {
    pub(crate) publication: &'a Publication,
    /// In reading order.
    pub(crate) routes: Vec<Route<'a>>,
    by_url: HashMap<String, usize>,
    /// By the root-relative files and folders that a page shows.
    by_origin: HashMap<&'a Utf8Path, usize>,
    redactor: Option<Redactor<'a>>,
}

impl<'a> Sitemap<'a> {
    /// The pages of everything that is `valid`.
    pub(crate) fn new(publication: &'a Publication, valid: &Validity<'a>) -> Self {
        let mut own = valid_pages(&publication.pages.site, valid);
        // A page of `site/` that has a section's name introduces that section.
        let mut intro = |name: &str| own.extract_if(.., |page| page.name() == name).next();
        let welcome = intro("index").map(Prose::of);
        let mut routes = vec![Route::new(Page::Home, "", &publication.title, welcome)];
        for &section in Section::VARIANTS {
            let (index, pages) = members(publication, section, valid);
            let may_be_empty = match section {
                Section::Modules => publication.catalog.marketplace.is_some(),
                Section::Records => publication.is_workspace,
                _ => false,
            };
            if index.is_some() || !pages.is_empty() || may_be_empty {
                let (name, intro) = (section.folder(), index.or_else(|| intro(section.folder())));
                let noun = format!("{}s", publication.root.layout.noun());
                let word = if section == Section::Modules { &noun } else { name };
                let title = capitalised(word);
                let title = intro.map(Document::title).filter(|&own| own != name).unwrap_or(&title);
                let page = Page::Section(section);
                routes.push(Route::new(page, format!("{name}/"), title, intro.map(Prose::of)));
                routes.extend(pages);
            }
        }
        routes.extend(own.into_iter().map(|page| document(None, page)));
        routes.push(Route::new(Page::NotFound, "404.html", "Page not found", None));

        let mut by_url = HashMap::with_capacity(routes.len());
        let mut by_origin = HashMap::with_capacity(2 * routes.len());
        for (at, route) in routes.iter().enumerate() {
            by_url.entry(route.url.clone()).or_insert(at);
            let origins: &[&Utf8Path] = match route.page {
                Page::Module(module) => &[&module.dir, &module.source.path],
                Page::File(_, file) => &[&file.origin],
                _ => &[],
            };
            let prose = route.prose.as_ref().map(|prose| prose.source.path.as_path());
            for origin in origins.iter().copied().chain(prose) {
                by_origin.entry(origin).or_insert(at);
            }
        }
        Self { publication, routes, by_url, by_origin, redactor: None }
    }

    /// The sitemap for publishing, in whose titles and texts no private interview is named. The
    /// files of modules stay as they are, because the site shows them as they are installed.
    pub(crate) fn redacted(mut self) -> Self {
        let records = &self.publication.root.records;
        if records.is_empty() {
            return self;
        }
        let names = records.iter().filter_map(|record| {
            let path = &record.source.path;
            let is_public = record.kind != RecordKind::Interview || self.showing(path).is_some();
            Some((path.file_stem()?, is_public))
        });
        let redactor = Redactor::new(names);
        let is_of_module = |page| matches!(page, Page::Module(_) | Page::File(..));
        for route in self.routes.iter_mut().filter(|route| !is_of_module(route.page)) {
            route.title = redactor.redact(&route.title).into_owned();
            if let Some(prose) = &mut route.prose
                && let Cow::Owned(text) = redactor.redact(prose.body)
            {
                prose.redacted = Some(text);
            }
        }
        Self { redactor: Some(redactor), ..self }
    }

    /// `text` without the names of private interviews, if this sitemap is [redacted](Self::redacted).
    pub(crate) fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.redactor.as_ref().map_or(text.into(), |redactor| redactor.redact(text))
    }

    pub(crate) fn at(&self, url: &str) -> Option<&Route<'a>> {
        self.by_url.get(url).map(|&at| &self.routes[at])
    }

    /// The page that shows a root-relative file or folder.
    pub(crate) fn showing(&self, origin: &Utf8Path) -> Option<&Route<'a>> {
        self.by_origin.get(origin).map(|&at| &self.routes[at])
    }

    pub(crate) fn section(&self, section: Section) -> Option<&Route<'a>> {
        self.at(&format!("{}/", section.folder())).filter(|route| route.page.section().is_some())
    }

    pub(crate) fn preset(&self, preset: &Preset) -> Option<&Route<'a>> {
        self.at(&preset_url(preset))
    }

    /// The diagram of the hooks of a preset, or of a module that is read in place.
    pub(crate) fn hooks(&self, owner: &str) -> Option<&Route<'a>> {
        self.at(&hooks_url(owner))
    }

    /// The diagram of what is loaded when.
    pub(crate) fn loading(&self) -> Option<&Route<'a>> {
        self.at(LOADING_URL)
    }

    pub(crate) fn module(&self, name: &str) -> Option<&Route<'a>> {
        self.at(&module_url(name))
    }

    /// The pages of a module's files, which follow its own.
    pub(crate) fn files_of(
        &self,
        module: &Module,
    ) -> impl Iterator<Item = (&Route<'a>, &'a ModuleFile)> + use<'_, 'a> {
        let own = self.by_url.get(&module_url(module.name.as_str()));
        let after = own.into_iter().flat_map(|at| &self.routes[at + 1..]);
        after.map_while(|route| Some((route, route.page.try_as_file()?.1)))
    }

    /// The module that the whole site is about: a project's set-up, or a plugin or a skill alone.
    pub(crate) fn only_module(&self) -> Option<&'a Module> {
        only_module(&self.publication.catalog)
    }
}
