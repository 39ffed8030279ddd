//! The templates and assets of the site: those in the binary, under those of the root's
//! `templates/`.

use anyhow::Result;
use itertools::Itertools;
use minijinja::value::Serde;
use serde::Serialize;
use tera::{Context, ErrorKind, Kwargs, State, Tera};

use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::text::{self, Template, template};
use crate::site::markdown::escape;
use crate::site::publication::{INVALID_TEMPLATE, Pages, Publication};

const HTML: &str = "html/";
const TEXT: &str = "text/site/";
const ASSETS: &str = "assets/";
/// Under this prefix a built-in template stays in reach of one that replaces it.
const BUILT_IN_PREFIX: &str = "ccgm/";

const BUILT_IN: &[Template] = &[
    template!("html/base.html"),
    template!("html/components.html"),
    template!("html/catalogue.html"),
    template!("html/catalogue-list.html"),
    template!("html/diagram.html"),
    template!("html/document.html"),
    template!("html/file.html"),
    template!("html/graph.html"),
    template!("html/home.html"),
    template!("html/listing.html"),
    template!("html/missing.html"),
    template!("html/module.html"),
    template!("html/permissions.html"),
    template!("html/preset.html"),
    template!("html/record.html"),
    template!("html/records.html"),
    template!("html/setup.html"),
    template!("text/site/base.md"),
    template!("text/site/calls.md"),
    template!("text/site/catalogue.md"),
    template!("text/site/catalogue-list.md"),
    template!("text/site/diagram.md"),
    template!("text/site/document.md"),
    template!("text/site/examples.md"),
    template!("text/site/file.md"),
    template!("text/site/graph.md"),
    template!("text/site/home.md"),
    template!("text/site/hooks.md"),
    template!("text/site/install.md"),
    template!("text/site/listing.md"),
    template!("text/site/module.md"),
    template!("text/site/permissions.md"),
    template!("text/site/preset.md"),
    template!("text/site/record.md"),
    template!("text/site/records.md"),
    template!("text/site/setup.md"),
    template!("text/site/llms.txt"),
    template!("text/site/sitemap.xml"),
    template!("assets/site.css"),
    template!("assets/content.css"),
    template!("assets/markdown.css"),
    template!("assets/custom.css"),
    template!("assets/catalogue.js"),
    template!("assets/diagram.js"),
    template!("assets/site.js"),
    template!("assets/search.js"),
    template!("assets/search-index.js"),
    template!("assets/words.js"),
    template!("assets/icon.svg"),
];

#[derive(Debug)]
pub(crate) struct Theme<'a> {
    html: Tera,
    text: minijinja::Environment<'static>,
    /// These have the root's own templates.
    pages: &'a Pages,
}

/// Whether a root has templates or HTML pages of its own. Only those can fail to render, or link to
/// something that the site does not have.
pub(crate) fn has_own_markup(Publication { pages, .. }: &Publication) -> bool {
    own(pages, HTML).chain(own(pages, TEXT)).next().is_some() || !pages.static_html.is_empty()
}

pub(super) fn has_own_icon(pages: &Pages) -> bool {
    own(pages, ASSETS).any(|(name, _)| name == "icon.svg")
}

/// Each file of `assets/` with its text. Of two with one name the later counts.
pub(super) fn assets(pages: &Pages) -> impl Iterator<Item = (&str, &str)> {
    all(pages, ASSETS)
}

impl<'a> Theme<'a> {
    pub(crate) fn load(pages: &'a Pages) -> Result<Self> {
        let (mut html, mut text) = (Tera::new(), text::environment()?);
        let built_in =
            built_in(HTML).map(|(name, text)| (format!("{BUILT_IN_PREFIX}{name}"), text));
        let own = own(pages, HTML).map(|(name, source)| (name.to_owned(), source.text.as_str()));
        html.register_filter("url", |text: &str, _: Kwargs, _: &State<'_>| text::url_path(text));
        html.register_filter("thousands", |number: u64, _: Kwargs, _: &State<'_>| {
            thousands(number)
        });
        html.register_filter("breakable", |text: &str, _: Kwargs, _: &State<'_>| {
            tera::Value::safe_string(&breakable(text))
        });
        html.set_fallback_prefixes([BUILT_IN_PREFIX])?;
        html.add_raw_templates(built_in.chain(own)).map_err(|error| html_fault(pages, &error))?;
        text.add_filter("xml", escape);
        text.add_filter("code", text::code);
        text.add_filter("cell", |code: &str| text::code(code).replace('|', r"\|"));
        text.add_filter("to", |link: minijinja::Value| {
            let (label, url) = (link.get_attr("text")?, link.get_attr("url")?);
            Ok::<_, minijinja::Error>(text::link(label.as_str().unwrap_or_default(), url.as_str()))
        });
        for (name, source) in all(pages, TEXT) {
            text.add_template_owned(name.to_owned(), source.to_owned())
                .map_err(|error| text_fault(pages, &error))?;
        }
        Ok(Self { html, text, pages })
    }

    pub(super) fn html(&self, name: &str, context: &impl Serialize) -> Result<String> {
        let rendered = self.html.render(name, &Context::from_serialize(context)?);
        Ok(rendered.map_err(|error| html_fault(self.pages, &error))?)
    }

    pub(super) fn text(&self, name: &str, context: &impl Serialize) -> Result<String> {
        let rendered = self.text.get_template(name)?.render(Serde(context));
        Ok(rendered.map_err(|error| text_fault(self.pages, &error))?)
    }
}

fn thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        above => format!("{},{:03}", thousands(above), number % 1000),
    }
}

/// Text as HTML in which a long path or name may wrap between its parts.
fn breakable(text: &str) -> String {
    const SHORT_WORD: usize = 24;
    let words = text.split(' ').map(|word| match word.len() {
        0..=SHORT_WORD => escape(word),
        _ => word.split_inclusive(['/', ':']).map(escape).join("<wbr>"),
    });
    words.collect_vec().join(" ")
}

fn built_in<'a>(kind: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
    BUILT_IN
        .iter()
        .filter_map(move |template| Some((template.name.strip_prefix(kind)?, template.source)))
}

/// The root's own templates of one kind, each with its name. One for HTML may also lie directly in
/// `templates/`.
fn own<'a>(pages: &'a Pages, kind: &'static str) -> impl Iterator<Item = (&'a str, &'a Source)> {
    pages.templates.iter().filter_map(move |source| {
        let path = source.path.strip_prefix(&pages.template_folder).ok()?.as_str();
        let is_loose = || ![TEXT, ASSETS].iter().any(|other| path.starts_with(other));
        let loose = (kind == HTML && path.ends_with(".html") && is_loose()).then_some(path);
        Some((path.strip_prefix(kind).or(loose)?, source))
    })
}

fn all<'a>(pages: &'a Pages, kind: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
    built_in(kind).chain(own(pages, kind).map(|(name, source)| (name, source.text.as_str())))
}

fn html_fault(pages: &Pages, error: &tera::Error) -> Diagnostic {
    match error.kind() {
        ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
            fault(pages, HTML, report.filename(), report.span().range.clone(), report.message())
        }
        ErrorKind::MissingParent { current, .. } => {
            fault(pages, HTML, current, 0..0, &error.to_string())
        }
        _ => fault(pages, HTML, "", 0..0, &error.to_string()),
    }
}

fn text_fault(pages: &Pages, error: &minijinja::Error) -> Diagnostic {
    let (name, span) = (error.name().unwrap_or_default(), error.range().unwrap_or_default());
    fault(pages, TEXT, name, span, &error.to_string())
}

fn fault(pages: &Pages, kind: &'static str, name: &str, span: Span, why: &str) -> Diagnostic {
    let help = "fix the template, or remove it to get the built-in one back";
    if let Some((_, source)) = own(pages, kind).find(|&(own, _)| own == name) {
        return INVALID_TEMPLATE.at_span(source, span, why, help);
    }
    let message = format!("{name}: {why}");
    INVALID_TEMPLATE.for_file(&pages.template_folder, message.trim_start_matches(": "), help)
}
