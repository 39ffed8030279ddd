//! What every page has around its content: navigation, sidebar, contents and addresses.

use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

use super::entry::PageFormat;
use super::model::{shelf, without_plugin};
use super::page::{LinkedText, PageRenderer};
use crate::base::secrets::HIDDEN;
use crate::base::text::capitalised;
use crate::model::catalog::{Module, ModuleFile};
use crate::model::claude::component::Kind;
use crate::model::session::tokens;
use crate::site::markdown::Heading;
use crate::site::publication::{Page, Route, Section};

/// A sidebar lists no more neighbours, or the site would grow with the square of its pages.
const MAX_NEIGHBOURS: usize = 40;
/// Each with its title, and the section of the module's page that has all of it.
const FILE_LISTS: [(Option<Kind>, &str, &str); 5] = [
    (Some(Kind::Rule), "Instructions", "context"),
    (Some(Kind::Command), "Commands", "commands"),
    (Some(Kind::Skill), "Skills", "skills"),
    (Some(Kind::Agent), "Agents", "agents"),
    (None, "Other files", "files"),
];

#[derive(Debug, Serialize)]
pub(super) struct SiteFrame<'s> {
    title: &'s str,
    /// What leads from this page to the top of the site.
    top: String,
    /// `None` for the built-in icon, which takes the colour of the theme.
    logo: Option<String>,
    repo_url: Option<&'s str>,
    commit: Option<&'s str>,
    nav: Vec<MenuItem>,
    token_method: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct PageFrame<'s> {
    title: &'s str,
    /// The heading that opens a file or a record, where the title is another.
    subtitle: Option<&'s str>,
    description: String,
    /// Whether the description is shown under the title, as it is unless the prose repeats it.
    has_lead: bool,
    /// Whether the page shows `[hidden]` in place of something that its files hold.
    pub(super) is_masked: bool,
    /// The page's Markdown, rendered.
    prose: String,
    /// The id of the heading that the title stands in for.
    title_id: &'s str,
    canonical: Option<String>,
    /// The address of the page's Markdown version.
    markdown: Option<String>,
    source: Option<String>,
    last_change: Option<String>,
    crumbs: Vec<LinkedText>,
    sidebar: Vec<Shelf>,
    contents: Vec<&'s Heading>,
    previous: Option<LinkedText>,
    next: Option<LinkedText>,
}

#[derive(Debug, Serialize)]
struct MenuItem {
    text: String,
    url: String,
    current: bool,
}

#[derive(Debug, Serialize)]
struct Shelf {
    title: String,
    items: Vec<MenuItem>,
    /// Where the whole list is, if `items` is only a part of it.
    more: Option<LinkedText>,
}

impl<'s> PageRenderer<'s> {
    pub(super) fn site_frame(&self) -> SiteFrame<'s> {
        let (map, publication) = (&self.site.map, self.site.publication);
        let sections = Section::VARIANTS.iter().filter_map(|&section| map.section(section));
        let nav = sections.chain(self.shelved("pages").take(3)).map(|route| {
            let section = route.page.section();
            // A catalogue of one module would be a detour.
            let only = map.only_module().filter(|_| section == Some(Section::Modules));
            let item =
                only.and_then(|module| self.overview(module)).unwrap_or_else(|| self.item(route));
            MenuItem {
                current: item.current || section.is_some() && self.route.page.section() == section,
                ..item
            }
        });
        let repo_url = self.site.provenance.forge.map(|forge| forge.url.as_str());
        SiteFrame {
            title: &publication.title,
            top: self.top.clone(),
            logo: self.site.logo.as_ref().map(|path| self.file(path)),
            repo_url,
            commit: self.site.provenance.head.map(|head| head.sha.as_str()),
            nav: nav.collect(),
            token_method: tokens::METHOD,
        }
    }

    /// Whether the rendered `text` of a page quotes a masked value of some file. The page of a file
    /// knows that without looking, and an author's own page is never masked.
    pub(super) fn quotes_masked(&self, text: &str) -> bool {
        let may_quote = match self.route.page {
            Page::File(..) | Page::Document(..) | Page::Diagram(_) | Page::Record(_) => false,
            Page::Module(Module { hook_tests: Some(_), .. })
            | Page::Module(Module { permission_tests: Some(_), .. }) => true,
            _ => !self.site.publication.catalog.masked.is_empty(),
        };
        may_quote && text.contains(HIDDEN)
    }

    pub(super) fn page_frame(&self) -> PageFrame<'s> {
        let Self { site, route, .. } = *self;
        let (provenance, base) = (&site.provenance, &site.publication.base_url);
        let outline = route.prose.as_ref().map(|prose| prose.outline());
        let (description, masked) = (site.describe(route), &site.publication.catalog.masked);
        let opening = outline.and_then(|outline| outline.title());
        let heading = opening.map(|heading| heading.title.trim());
        let change = route.origin().and_then(|path| provenance.last_change(path));
        let is_quoted = matches!(route.page, Page::File(..) | Page::Record(_));
        let frame = PageFrame {
            title: &route.title,
            subtitle: heading
                .filter(|heading| is_quoted && !heading.eq_ignore_ascii_case(&route.title)),
            has_lead: !description.is_empty() && !route.opens_with(&description),
            description,
            is_masked: matches!(route.page, Page::File(_, file) if masked.contains(&file.origin)),
            prose: self.prose(),
            source: route.origin().and_then(|path| provenance.url(path)),
            last_change: change.map(|time| time.strftime("%F").to_string()),
            ..PageFrame::default()
        };
        if self.format == PageFormat::Markdown {
            return frame;
        }
        let is_found = !matches!(route.page, Page::NotFound);
        let markdown = is_found.then(|| self.file(&route.markdown()));
        let headings = outline.into_iter().flat_map(|outline| &outline.headings);
        let contents = headings
            .filter(|heading| matches!(heading.level, 2 | 3) && !heading.title.trim().is_empty());
        PageFrame {
            title_id: opening.map_or("ui.title", |heading| &heading.id),
            canonical: (is_found && base.has_host()).then(|| base.join(&route.url)),
            markdown,
            crumbs: self.crumbs(),
            sidebar: self.sidebar(),
            contents: contents.collect(),
            previous: self.at.checked_sub(1).and_then(|at| self.neighbour(at)),
            next: self.neighbour(self.at + 1),
            ..frame
        }
    }

    pub(super) fn shelved(&self, title: &str) -> impl Iterator<Item = &'s Route<'s>> + use<'s> {
        let site = self.site;
        site.shelves.get(title).into_iter().flatten().map(move |&at| &site.map.routes[at])
    }

    fn item(&self, route: &Route<'_>) -> MenuItem {
        MenuItem {
            text: route.title.clone(),
            url: self.href(route),
            current: std::ptr::eq(route, self.route),
        }
    }

    fn overview(&self, module: &Module) -> Option<MenuItem> {
        let route = self.site.map.module(module.name.as_str())?;
        Some(MenuItem { text: "Overview".to_owned(), ..self.item(route) })
    }

    fn crumbs(&self) -> Vec<LinkedText> {
        let map = &self.site.map;
        let has_overview =
            |&section: &Section| section != Section::Modules || map.only_module().is_none();
        let section = self.route.page.section().filter(has_overview);
        let owners = match self.route.page {
            Page::File(module, file) => {
                [map.module(module.name.as_str()), self.site.skill_of(module, file)]
            }
            _ => [None, None],
        };
        let above = [section.and_then(|section| map.section(section))].into_iter().chain(owners);
        let above = above.flatten();
        above.filter(|route| route.url != self.route.url).map(|route| self.link_to(route)).collect()
    }

    /// The lists of a module's files. A collection's author has ordered them. Any other module has
    /// a list for each kind.
    fn file_shelves(&self, module: &Module) -> Vec<Shelf> {
        let own_page = self.site.map.module(module.name.as_str());
        let title = own_page.map_or("", |route| &route.title);
        let shelf = |title: &str, id: &str, routes: Vec<&Route<'_>>| {
            let at = routes.iter().position(|route| std::ptr::eq(*route, self.route));
            let items = around(&routes, at.unwrap_or_default()).iter().map(|route| MenuItem {
                text: without_plugin(module, &route.title),
                ..self.item(route)
            });
            let all = || self.section_link(format!("All {}", routes.len()), module, id);
            let more = (routes.len() > MAX_NEIGHBOURS).then(all);
            Shelf { title: title.to_owned(), items: items.collect(), more }
        };
        let files = |is_wanted: &dyn Fn(&ModuleFile) -> bool| {
            let wanted = self.site.map.files_of(module).filter(|(_, file)| is_wanted(file));
            wanted.map(|(route, _)| route).collect_vec()
        };
        let has_one_list = !module.layout.is_in_place();
        let mut shelves = vec![shelf(title, "files", files(&|_| has_one_list))];
        shelves[0].items.splice(..0, self.overview(module));
        if has_one_list {
            return shelves;
        }
        let kind =
            |file: &ModuleFile| if file.is_instructions() { Some(Kind::Rule) } else { file.kind() };
        // Scripts and references are many, so they are listed only beside one of them.
        let is_beside_other =
            matches!(self.route.page, Page::File(_, file) if kind(file).is_none());
        for (wanted, title, id) in FILE_LISTS {
            let routes = files(&|file| kind(file) == wanted);
            if !routes.is_empty() && (wanted.is_some() || is_beside_other) {
                shelves.push(shelf(title, id, routes));
            }
        }
        shelves
    }

    fn sidebar(&self) -> Vec<Shelf> {
        let mut shelves = Vec::new();
        if let Page::Module(module) | Page::File(module, _) = self.route.page {
            shelves = self.file_shelves(module);
            if self.site.map.only_module().is_some() {
                return shelves;
            }
        }
        let own = match self.route.page {
            Page::Section(Section::Docs) => Some(Section::Docs.folder().to_owned()),
            page => shelf(page),
        };
        if let Some((title, positions)) =
            own.and_then(|title| self.site.shelves.get_key_value(&title))
        {
            let near = around(positions, positions.partition_point(|&at| at < self.at));
            let routes = near.iter().map(|&at| &self.site.map.routes[at]);
            for (group, routes) in &routes.chunk_by(|route| self.site.group_of(route)) {
                let items = routes.map(|route| self.item(route)).collect();
                let title = capitalised(group.unwrap_or(title));
                shelves.push(Shelf { title, items, more: None });
            }
            if let Some(last) = shelves.last_mut().filter(|_| near.len() < positions.len()) {
                let overview = self.route.page.section().and_then(|own| self.site.map.section(own));
                last.more = Some(match overview {
                    Some(_) => self.link(format!("All {}", positions.len()), overview),
                    None => self.link(format!("{} more", positions.len() - near.len()), None),
                });
            }
        }
        shelves
    }

    /// The page at a position, if it is read before or after this one.
    fn neighbour(&self, at: usize) -> Option<LinkedText> {
        let route = self.site.map.routes.get(at)?;
        let is_sequence = matches!(self.route.page, Page::Document(..) | Page::Diagram(_));
        (is_sequence && shelf(route.page) == shelf(self.route.page)).then(|| self.link_to(route))
    }
}

fn around<T>(items: &[T], at: usize) -> &[T] {
    let end = (at.saturating_sub(MAX_NEIGHBOURS / 2) + MAX_NEIGHBOURS).min(items.len());
    &items[end.saturating_sub(MAX_NEIGHBOURS)..end]
}
