//! The Markdown of a page: its prose, where its links lead, and its diagrams.

use itertools::Itertools;

use super::entry::{PageFormat, media_path};
use super::page::PageRenderer;
use crate::base::private;
use crate::base::text::{one_line, url_path};
use crate::site::diagram::{self, ChartBox, Picture, Placement};
use crate::site::markdown::{self, HostPage, escape, highlight};
use crate::site::publication::{Page, Target};
use crate::site::repo::Pin;

impl PageRenderer<'_> {
    pub(super) fn follow(&self, target: Target<'_>) -> Option<String> {
        match target {
            Target::Page(route, None) => Some(self.href(route)),
            Target::Page(route, Some(id)) => {
                Some(format!("{}#{}", self.href(route), url_path(&id)))
            }
            Target::File(path) => Some(self.file(path.as_str())),
            Target::Image(path) => Some(self.file(&media_path(&path))),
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
            PageFormat::Html => markdown::to_html(prose.text(), prose.outline(), self),
            PageFormat::Markdown => {
                let text = prose.outline().rewrite(prose.text(), |link| {
                    let image = link.is_image.then(|| self.image(&link.destination)).flatten();
                    image.or_else(|| HostPage::link(self, &link.destination))
                });
                without_private_clicks(&text)
            }
        }
    }

    /// A flowchart that ccgm made up, whose boxes lead where `link` says. A Markdown version says
    /// the same in words.
    pub(super) fn generated(
        &self,
        mermaid: &str,
        link: &dyn Fn(&ChartBox) -> Option<String>,
    ) -> Option<String> {
        if self.format != PageFormat::Html {
            return None;
        }
        Some(self.draw(&Picture::draw(mermaid)?.ok()?, link))
    }

    fn draw(&self, picture: &Picture, link: &dyn Fn(&ChartBox) -> Option<String>) -> String {
        let chart = &picture.chart;
        let id = format!("fig.{}", self.figures.replace(self.figures.get() + 1) + 1);
        let is_subject =
            matches!(self.route.page, Page::Diagram(_) | Page::Dependencies | Page::Hooks(_));
        let description = chart.description.clone().unwrap_or_else(|| {
            if is_subject {
                return self.site.describe(self.route);
            }
            match chart.boxes.iter().map(|node| diagram::plain(&node.label)).join(", ") {
                labels if labels.is_empty() => format!("This is the page's {}.", chart.kind),
                labels => format!("A flowchart of: {labels}."),
            }
        });
        let title = chart.title.as_ref().unwrap_or(&self.route.title);
        let svg = picture.to_svg(&Placement { id: &id, title, description: &description, link });
        format!("<figure class=\"diagram\" tabindex=\"0\">{svg}</figure>\n")
    }
}

impl HostPage for PageRenderer<'_> {
    fn link(&self, destination: &str) -> Option<String> {
        let image = || self.site.map.image(self.route, destination);
        match self.site.map.link(self.route, destination).ok().or_else(image)? {
            Target::Page(route, Some(id)) if std::ptr::eq(route, self.route) => {
                Some(format!("#{}", url_path(&id)))
            }
            // The site carries an image only where a page shows it.
            Target::Image(path) if !self.site.has(&media_path(&path)) => None,
            target => self.follow(target),
        }
    }

    fn image(&self, destination: &str) -> Option<String> {
        self.follow(self.site.map.image(self.route, destination)?)
    }

    fn figure(&self, mermaid: &str) -> String {
        let why = match &*self.site.map.drawing(mermaid) {
            Some(Ok(picture)) => {
                return self.draw(picture, &|node| self.cite(&node.click.as_ref()?.0));
            }
            Some(Err(failure)) => escape(&failure.message),
            None => format!(
                "ccgm does not draw <code>{}</code> diagrams",
                escape(&one_line(&diagram::keyword(mermaid), 40))
            ),
        };
        let code = highlight::block(&without_private_clicks(mermaid), "mermaid");
        format!(
            "<p class=\"undrawn\">This is the source of a Mermaid diagram, because {why}.</p>\n{code}"
        )
    }
}

fn without_private_clicks(text: &str) -> String {
    let is_private =
        |line: &str| line.trim_start().starts_with("click") && !private::mentions(line).is_empty();
    text.split_inclusive('\n').filter(|line| !is_private(line)).collect()
}
