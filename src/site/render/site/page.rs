//! What the code of one page works with: the site, the page's route, and links from it.
//!
//! A page and its Markdown version are built from the same view. They differ only in what the
//! [`PageRenderer`] makes of links, prose and pictures.

use std::borrow::Borrow;
use std::cell::Cell;

use camino::Utf8Path;
use serde::Serialize;

use super::entry::PageFormat;
use super::model::Site;
use crate::base::text::url_path;
use crate::model::catalog::{Module, Preset};
use crate::site::publication::{Page, Route};

pub(super) struct PageRenderer<'s> {
    pub(super) site: &'s Site<'s>,
    /// The position of `route` in the sitemap.
    pub(super) at: usize,
    pub(super) route: &'s Route<'s>,
    pub(super) format: PageFormat,
    /// The address of the top of the site, as seen from this page.
    pub(super) top: String,
    /// How many figures the page has so far, which gives each one a unique id.
    pub(super) figures: Cell<usize>,
}

/// Text, and the address that it links to if it has one.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct LinkedText {
    pub(super) text: String,
    pub(super) url: Option<String>,
}

impl LinkedText {
    /// The same link under another text.
    pub(super) fn named(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }
}

impl<'s> PageRenderer<'s> {
    /// Pages link to each other relatively, so they work wherever the folder is published. The 404
    /// page is shown at any depth, and Markdown versions are read outside the site, so their links
    /// start from the base URL.
    pub(super) fn new(site: &'s Site<'s>, at: usize, format: PageFormat) -> Self {
        let (route, base) = (&site.map.routes[at], &site.publication.base_url);
        let top = match (format, route.page, route.url.matches('/').count()) {
            (PageFormat::Markdown, ..) => base.join(""),
            (_, Page::NotFound, _) => base.local(""),
            (_, _, 0) => "./".to_owned(),
            (_, _, depth) => "../".repeat(depth),
        };
        Self { site, at, route, format, top, figures: Cell::new(0) }
    }

    /// The address of a file of the site.
    pub(super) fn file(&self, path: &str) -> String {
        self.top.clone() + &url_path(path)
    }

    pub(super) fn href(&self, route: &Route<'_>) -> String {
        match self.format {
            PageFormat::Html => self.file(&route.url),
            PageFormat::Markdown => self.file(&route.markdown()),
        }
    }

    pub(super) fn link(&self, text: impl Into<String>, route: Option<&Route<'_>>) -> LinkedText {
        LinkedText { text: text.into(), url: route.map(|route| self.href(route)) }
    }

    pub(super) fn link_to(&self, route: &Route<'_>) -> LinkedText {
        self.link(&route.title, Some(route))
    }

    /// A file of the root by its path, linked to the commit that the site shows if a forge has it.
    pub(super) fn source_link(&self, path: &Utf8Path) -> LinkedText {
        LinkedText { text: path.to_string(), url: self.site.provenance.url(path) }
    }

    /// A file of the root by its path, linked to its page, or else to its source.
    pub(super) fn file_link(&self, path: &Utf8Path) -> LinkedText {
        match self.site.map.showing(path).filter(|route| matches!(route.page, Page::File(..))) {
            Some(route) => self.link(path.as_str(), Some(route)),
            None => self.source_link(path),
        }
    }

    /// A link to a section that the theme gives a module's page, such as `hooks`.
    pub(super) fn section_link(
        &self,
        text: impl Into<String>,
        module: &Module,
        id: &str,
    ) -> LinkedText {
        let overview = self.module_link(&module.name).url;
        LinkedText { text: text.into(), url: overview.map(|url| format!("{url}#ui.{id}")) }
    }

    pub(super) fn module_link(&self, name: &impl Borrow<str>) -> LinkedText {
        let name: &str = name.borrow();
        self.link(name, self.site.map.module(name))
    }

    pub(super) fn preset_link(&self, preset: &Preset) -> LinkedText {
        self.link(&preset.name, self.site.map.preset(preset))
    }
}
