//! Writes the parts of one page. A page and its Markdown twin are built from the same view, and
//! differ only in what this makes of links, prose and pictures.

use std::cell::Cell;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{MEDIA, Site};
use crate::diagram::{self, Flowchart, Node, Setting};
use crate::markdown::{self, Host};
use crate::pipeline::{Page, Route, Target};
use crate::private;
use crate::repo::Pin;
use crate::text::url_path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Html,
    Markdown,
}

pub(super) struct Pen<'s> {
    pub(super) site: &'s Site<'s>,
    /// The position of `route` in the sitemap.
    pub(super) at: usize,
    pub(super) route: &'s Route<'s>,
    pub(super) format: Format,
    /// What leads from this page to the top of the site.
    pub(super) top: String,
    figures: Cell<usize>,
}

/// Text, and where it leads if it leads anywhere.
#[derive(Debug, Serialize)]
pub(super) struct Link {
    pub(super) text: String,
    pub(super) url: Option<String>,
}

impl<'s> Pen<'s> {
    /// Pages link to each other relatively, so they work wherever the folder is put. The 404 page
    /// is shown at any depth and twins are read out of place, so theirs start from the base URL.
    pub(super) fn new(site: &'s Site<'s>, at: usize, format: Format) -> Self {
        let (route, base) = (&site.map.routes[at], &site.project.base_url);
        let top = match (format, route.page, route.url.matches('/').count()) {
            (Format::Markdown, ..) => base.join(""),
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
            Format::Html => self.file(&route.url),
            Format::Markdown => self.file(&route.twin()),
        }
    }

    pub(super) fn link(&self, text: impl Into<String>, route: Option<&Route<'_>>) -> Link {
        Link { text: text.into(), url: route.map(|route| self.href(route)) }
    }

    pub(super) fn link_to(&self, route: &Route<'_>) -> Link {
        self.link(&route.title, Some(route))
    }

    pub(super) fn module_link(&self, name: &str) -> Link {
        self.link(name, self.site.map.module(name))
    }

    pub(super) fn follow(&self, target: Target<'_>) -> Option<String> {
        match target {
            Target::Page(route, None) => Some(self.href(route)),
            Target::Page(route, Some(id)) => {
                Some(format!("{}#{}", self.href(route), url_path(&id)))
            }
            Target::File(path) => Some(self.file(path.as_str())),
            Target::Image(path) => Some(self.file(&format!("{MEDIA}/{path}"))),
            Target::External(url) | Target::Source(Pin::Url(url)) => Some(url),
            Target::Source(Pin::Uncommitted | Pin::NoForge) | Target::Private => None,
        }
    }

    /// Where a diagram's reference leads.
    pub(super) fn cite(&self, reference: &str) -> Option<String> {
        self.follow(self.site.map.reference(reference).ok()?)
    }

    /// The page's Markdown below its title.
    pub(super) fn prose(&self) -> String {
        let Some(prose) = &self.route.prose else { return String::new() };
        match self.format {
            Format::Html => markdown::to_html(prose.body, prose.outline(), self),
            Format::Markdown => {
                let twin = prose.outline().rewrite(prose.body, |link| {
                    let image = link.is_image.then(|| self.image(&link.destination)).flatten();
                    image.or_else(|| Host::link(self, &link.destination))
                });
                let is_private_click = |line: &str| {
                    line.trim_start().starts_with("click") && private::is_mentioned(line)
                };
                twin.split_inclusive('\n').filter(|line| !is_private_click(line)).collect()
            }
        }
    }

    /// A flowchart that ccgm made up, whose boxes lead where `link` says. A twin has the same in
    /// words.
    pub(super) fn generated(
        &self,
        mermaid: &str,
        link: &dyn Fn(&Node) -> Option<String>,
    ) -> Option<String> {
        (self.format == Format::Html)
            .then(|| self.draw(&Flowchart::parse(mermaid)?.ok()?, link).ok())?
    }

    fn draw(&self, chart: &Flowchart, link: &dyn Fn(&Node) -> Option<String>) -> Result<String> {
        let id = format!("fig.{}", self.figures.replace(self.figures.get() + 1) + 1);
        let is_subject =
            matches!(self.route.page, Page::Diagram(_) | Page::Dependencies | Page::Hooks(_));
        let description = chart.description.clone().unwrap_or_else(|| {
            if is_subject {
                return self.site.describe(self.route);
            }
            format!(
                "A flowchart of: {}.",
                chart.boxes.iter().map(|node| diagram::plain(&node.label)).join(", ")
            )
        });
        let title = chart.title.as_ref().unwrap_or(&self.route.title);
        let svg = chart.to_svg(&Setting { id: &id, title, description: &description, link })?;
        Ok(format!("<figure class=\"diagram\" tabindex=\"0\">{svg}</figure>\n"))
    }
}

impl Host for Pen<'_> {
    fn link(&self, destination: &str) -> Option<String> {
        let image = || self.site.map.image(self.route, destination);
        match self.site.map.link(self.route, destination).ok().or_else(image)? {
            Target::Page(route, Some(id)) if std::ptr::eq(route, self.route) => {
                Some(format!("#{}", url_path(&id)))
            }
            // The site carries an image only where a page shows it.
            Target::Image(path) if !self.site.has(&format!("{MEDIA}/{path}")) => None,
            target => self.follow(target),
        }
    }

    fn image(&self, destination: &str) -> Option<String> {
        self.follow(self.site.map.image(self.route, destination)?)
    }

    fn figure(&self, mermaid: &str) -> Option<String> {
        let chart = Flowchart::parse(mermaid)?.ok()?;
        let drawn = self.draw(&chart, &|node| self.cite(&node.click.as_ref()?.0));
        drawn.map_err(|error| self.site.note_undrawn(self.route, mermaid, &error)).ok()
    }
}
