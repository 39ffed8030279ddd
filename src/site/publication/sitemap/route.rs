//! One page of the site: what it shows, and at which address.

use std::sync::OnceLock;

use camino::Utf8Path;
use strum::VariantArray;

use crate::base::diagnostic::Source;
use crate::base::text::one_line;
use crate::model::catalog::{Module, ModuleFile, Preset};
use crate::model::records::Record;
use crate::site::diagram::Diagram;
use crate::site::markdown::{Dialect, Document, Outline};

/// A page at its address.
#[derive(Debug)]
pub(crate) struct Route<'a> {
    pub(crate) page: Page<'a>,
    /// From the top of the site and not yet percent-encoded: empty, `X/` or `X.html`.
    pub(crate) url: String,
    pub(crate) title: String,
    pub(crate) prose: Option<Prose<'a>>,
}

#[derive(Debug, Clone, Copy, strum::EnumTryAs)]
pub(crate) enum Page<'a> {
    Home,
    /// The overview of a section.
    Section(Section),
    /// A page of `site/` has no section.
    Document(Option<Section>, &'a Document),
    Module(&'a Module),
    File(&'a Module, &'a ModuleFile),
    Preset(&'a Preset),
    Diagram(&'a Diagram),
    /// The diagram of which module depends on which.
    Dependencies,
    /// The diagram of what runs on each event.
    Hooks(HookOwner<'a>),
    /// The diagram of what Claude Code loads when.
    Loading(&'a Module),
    Record(&'a Record),
    NotFound,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum HookOwner<'a> {
    Preset(&'a Preset),
    /// A module that is read in place.
    Module(&'a Module),
}

/// Its text form is its folder in the site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Section {
    Docs,
    Modules,
    Presets,
    Diagrams,
    Records,
}

/// A file at the top of the site, for programs to read. Its text form is its path.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumString, VariantArray)]
pub(crate) enum Endpoint {
    #[strum(to_string = "modules.json")]
    Modules,
    #[strum(to_string = "presets.json")]
    Presets,
    #[strum(to_string = "llms.txt")]
    Llms,
    #[strum(to_string = "llms-full.txt")]
    LlmsFull,
    #[strum(to_string = "sitemap.xml")]
    Sitemap,
}

/// The Markdown that a page shows.
#[derive(Debug)]
pub(crate) struct Prose<'a> {
    pub(crate) source: &'a Source,
    /// The part of `source` below its front matter.
    pub(crate) body: &'a str,
    /// `body` without the names of private interviews, where it has any.
    pub(super) redacted: Option<String>,
    dialect: Dialect,
    outline: OnceLock<Outline>,
}

impl<'a> Prose<'a> {
    pub(super) fn new(source: &'a Source, body: &'a str, dialect: Dialect) -> Self {
        Self { source, body, redacted: None, dialect, outline: OnceLock::new() }
    }

    pub(super) fn of(document: &'a Document) -> Self {
        Self::new(&document.source, document.body(), Dialect::Readme)
    }

    /// The byte of `source` at which `body` starts. It runs to the end.
    pub(crate) fn body_start(&self) -> usize {
        self.source.text.len() - self.body.len()
    }

    /// The text to publish. It differs from `body` only in a redacted sitemap.
    pub(crate) fn text(&self) -> &str {
        self.redacted.as_deref().unwrap_or(self.body)
    }

    /// Whether the outline may hold something that has to be looked up or drawn.
    pub(crate) fn may_point(&self) -> bool {
        Outline::may_point(self.body, self.dialect)
    }

    /// The outline of [`Self::text`].
    pub(crate) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::read(self.text(), self.dialect))
    }
}

impl Section {
    pub(crate) fn folder(self) -> &'static str {
        self.into()
    }
}

impl Page<'_> {
    pub(crate) fn section(self) -> Option<Section> {
        match self {
            Self::Home | Self::NotFound => None,
            Self::Section(section) => Some(section),
            Self::Document(section, _) => section,
            Self::Module(_) | Self::File(..) => Some(Section::Modules),
            Self::Preset(_) => Some(Section::Presets),
            Self::Diagram(_) | Self::Dependencies | Self::Hooks(_) | Self::Loading(_) => {
                Some(Section::Diagrams)
            }
            Self::Record(_) => Some(Section::Records),
        }
    }
}

impl<'a> Route<'a> {
    pub(super) fn new(
        page: Page<'a>,
        url: impl Into<String>,
        title: &str,
        prose: Option<Prose<'a>>,
    ) -> Self {
        Self { page, url: url.into(), title: title.to_owned(), prose }
    }

    /// Whether the first paragraph of the page's prose starts with `excerpt`.
    pub(crate) fn opens_with(&self, excerpt: &str) -> bool {
        let summary =
            self.prose.as_ref().map(|prose| one_line(&prose.outline().summary, usize::MAX));
        summary.is_some_and(|summary| summary.starts_with(excerpt.trim_end_matches('…')))
    }

    /// The HTML file's path in the output.
    pub(crate) fn html(&self) -> String {
        let index = if self.url.ends_with(".html") { "" } else { "index.html" };
        format!("{}{index}", self.url)
    }

    /// The file or folder of the root that the page is made from.
    pub(crate) fn origin(&self) -> Option<&'a Utf8Path> {
        match self.page {
            Page::Module(module) => Some(&module.dir),
            Page::File(_, file) => Some(&file.origin),
            Page::Preset(preset) => Some(&preset.source.path),
            _ => self.prose.as_ref().map(|prose| prose.source.path.as_path()),
        }
    }

    /// The path of the page's Markdown version: `X/` and `X.html` have `X.md`.
    pub(crate) fn markdown(&self) -> String {
        let stem = self.url.strip_suffix('/').or(self.url.strip_suffix(".html"));
        format!("{}.md", stem.unwrap_or("index"))
    }
}
