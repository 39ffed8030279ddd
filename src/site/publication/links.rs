//! Where a link or a diagram's reference leads. The check reports what this finds wrong, and the
//! renderer follows the rest. Nothing here reads a file or runs git.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::percent_decode_str;

use super::gather::{Drawing, GatheredAnswers, Question};
use super::sitemap::{Endpoint, Page, Route, Sitemap};
use crate::base::fs;
use crate::base::private;
use crate::base::text::url_path;
use crate::site::repo::{Missing, Pin, PlaceInFile, Reference};

const SCHEMES: [&str; 4] = ["http", "https", "mailto", "tel"];
const IMAGES: [&str; 7] = ["png", "jpg", "jpeg", "gif", "webp", "avif", "svg"];
#[rustfmt::skip]
const FORGE_PAGES: [&str; 20] = [
    "actions", "blob", "commit", "commits", "compare", "discussions", "fork", "graphs", "issues",
    "labels", "merge_requests", "milestones", "projects", "pull", "pulls", "releases", "security",
    "tags", "tree", "wiki",
];

#[derive(Debug, Clone)]
pub(crate) enum Target<'m> {
    /// A page of the site, and an id in it.
    Page(&'m Route<'m>, Option<String>),
    /// Another file of the site, by its path there.
    File(Utf8PathBuf),
    /// An image of the root, which the site carries below `media/`.
    Image(Utf8PathBuf),
    External(String),
    Source(Pin),
    /// Something that is never published or pointed at.
    Private,
}

#[derive(Debug, Clone)]
pub(crate) enum Broken {
    Missing(Missing),
    Scheme(String),
}

impl Sitemap<'_> {
    /// Resolves the reference of a diagram's box, which is relative to the root.
    pub(crate) fn reference(&self, written: &str) -> Result<Target<'_>, Broken> {
        Resolver::new(self).reference(written)
    }

    /// Resolves a link in the Markdown of `from`.
    pub(crate) fn link<'m>(
        &'m self,
        from: &'m Route<'m>,
        written: &str,
    ) -> Result<Target<'m>, Broken> {
        Resolver::new(self).link(from, written)
    }

    /// Resolves an image that the site can carry itself.
    pub(crate) fn image<'m>(&'m self, from: &Route<'_>, written: &str) -> Option<Target<'m>> {
        Resolver::new(self).image(from, written)
    }

    /// A Mermaid block as the check has laid it out.
    pub(crate) fn drawing(&self, code: &str) -> Drawing {
        self.publication.gathered.drawing(code)
    }
}

/// Resolves links from the answers that the check has gathered.
///
/// The check learns what to gather by resolving every link once without any answers, and taking
/// the questions that were left open.
pub(super) struct Resolver<'m> {
    map: &'m Sitemap<'m>,
    answers: &'m GatheredAnswers,
    pub(super) open: Vec<Question>,
}

impl<'m> Resolver<'m> {
    fn new(map: &'m Sitemap<'m>) -> Self {
        static NONE: LazyLock<GatheredAnswers> = LazyLock::new(GatheredAnswers::default);
        Self::with(map, map.publication.gathered.answers.get().unwrap_or(&NONE))
    }

    pub(super) fn with(map: &'m Sitemap<'m>, answers: &'m GatheredAnswers) -> Self {
        Self { map, answers, open: Vec::new() }
    }

    pub(super) fn reference(&mut self, written: &str) -> Result<Target<'m>, Broken> {
        if let Some(external) = external(written) {
            return external;
        }
        let reference = Reference::parse(written);
        if private::is_named(&reference.path) {
            return self.source(Reference { fragment: None, ..reference }).map(|_| Target::Private);
        }
        match self.map.showing(&reference.path) {
            Some(route) if matches!(route.page, Page::Module(_) | Page::File(..)) => {
                self.section(route, reference)
            }
            _ => self.source(reference),
        }
    }

    /// A relative link is tried as a path in the repository, then as an address in the site, then
    /// as a path in the Claude folder.
    pub(super) fn link(
        &mut self,
        from: &'m Route<'m>,
        written: &str,
    ) -> Result<Target<'m>, Broken> {
        if let Some(external) = external(written) {
            return external;
        }
        let (path, anchor) = split(written);
        if path.is_empty() {
            return self.anchored(from, &anchor);
        }
        let origin = beside(origin(from), &path);
        if let Some(route) = self.map.showing(&origin) {
            return self.anchored(route, &anchor);
        }
        if let Some(page) = forge_page(&origin) {
            let Some(forge) = self.map.publication.repo.forge() else {
                return Ok(Target::Source(Pin::NoForge));
            };
            let rest = written.find(['?', '#']).map_or("", |at| &written[at..]);
            return Ok(Target::External(format!(
                "{}/{}{rest}",
                forge.url,
                url_path(page.as_str())
            )));
        }
        if private::is_named(&origin) {
            return Ok(Target::Private);
        }
        if let Some(file) = self.static_path(&origin).and_then(|path| self.site_file(path)) {
            return Ok(file);
        }
        let fragment = match fragment(&anchor) {
            Some(PlaceInFile::Word(id)) if origin.extension() == Some("md") => {
                Some(PlaceInFile::Heading(id))
            }
            fragment => fragment,
        };
        let broken = match self.source(Reference { path: origin, fragment }) {
            Err(Broken::Missing(missing)) if !missing.is_fragment => Broken::Missing(missing),
            found => return found,
        };
        let address = beside(from.html().as_ref(), &path);
        match self.page_at(&address).or_else(|| self.installed(from, &path)) {
            Some(route) => self.anchored(route, &anchor),
            None => self.site_file(&address).ok_or(broken),
        }
    }

    pub(super) fn image(&mut self, from: &Route<'_>, written: &str) -> Option<Target<'m>> {
        let (path, _) = external(written).is_none().then(|| split(written))?;
        let origin = beside(origin(from), &path);
        let extension = origin.extension()?.to_lowercase();
        let in_static = self
            .static_path(&origin)
            .map_or_else(|| beside(from.html().as_ref(), &path), Into::into);
        let file = self.site_file(&in_static);
        if file.is_some() || origin.starts_with("..") || !IMAGES.contains(&&*extension) {
            return file;
        }
        if self.answers.images.contains(&origin) {
            return Some(Target::Image(origin));
        }
        self.open.push(Question::Image(origin));
        None
    }

    fn source(&mut self, reference: Reference) -> Result<Target<'m>, Broken> {
        let Some(pin) = self.answers.sources.get(&reference) else {
            self.open.push(Question::Source(reference));
            return Err(Broken::Missing(Missing::default()));
        };
        pin.clone().map(Target::Source).map_err(Broken::Missing)
    }

    fn anchored(&mut self, route: &'m Route<'m>, anchor: &str) -> Result<Target<'m>, Broken> {
        let outline =
            route.prose.as_ref().filter(|_| !anchor.is_empty()).map(|prose| prose.outline());
        if let Some(found) = outline.and_then(|outline| outline.anchor(anchor)) {
            return Ok(Target::Page(route, Some(found.id.clone())));
        }
        match (outline, fragment(anchor)) {
            (Some(outline), Some(PlaceInFile::Word(id))) => {
                Err(Broken::Missing(Missing::heading(origin(route), &id, outline)))
            }
            (_, fragment) => {
                self.section(route, Reference { path: origin(route).into(), fragment })
            }
        }
    }

    /// The place in a page that shows the lines which a reference names.
    fn section(
        &mut self,
        route: &'m Route<'m>,
        reference: Reference,
    ) -> Result<Target<'m>, Broken> {
        match self.answers.sections.get(&reference) {
            Some(id) => return Ok(Target::Page(route, id.clone().map_err(Broken::Missing)?)),
            None if reference.fragment.is_some() => self.open.push(Question::Section(reference)),
            None => {}
        }
        Ok(Target::Page(route, None))
    }

    fn page_at(&self, address: &Utf8Path) -> Option<&'m Route<'m>> {
        let url = address.as_str().trim_end_matches("index.html").trim_end_matches('/');
        self.map.at(url).or_else(|| self.map.at(&format!("{url}/")))
    }

    /// The path in the site of a file below the folder of static files, if the root has that folder.
    fn static_path<'p>(&self, origin: &'p Utf8Path) -> Option<&'p Utf8Path> {
        let folder = &self.map.publication.pages.static_folder;
        origin.strip_prefix(folder).ok().filter(|_| folder != "")
    }

    fn site_file(&self, path: &Utf8Path) -> Option<Target<'m>> {
        let statics = &self.map.publication.pages.statics;
        let is_static = statics.binary_search_by(|file| file.as_path().cmp(path)).is_ok();
        let is_endpoint = path.as_str().parse::<Endpoint>().is_ok();
        (is_static || is_endpoint).then(|| Target::File(path.to_owned()))
    }

    /// The page of the file that a link from an installed file reaches in the Claude folder.
    fn installed(&self, from: &Route<'_>, path: &str) -> Option<&'m Route<'m>> {
        let Page::File(_, file) = from.page else { return None };
        let target = path
            .strip_prefix("~/.claude/")
            .map_or_else(|| beside(&file.entry.target, path), Into::into);
        self.map.showing(self.answers.installed.get(&target)?)
    }
}

/// A forge shows a file at `REPOSITORY/blob/BRANCH/PATH`, so `../../issues` leads to its own pages.
fn forge_page(path: &Utf8Path) -> Option<&Utf8Path> {
    let page = path.strip_prefix("../..").ok()?;
    FORGE_PAGES.contains(&page.iter().next()?).then_some(page)
}

/// `None` for the top of a page, which needs no id. GitHub also calls it `#readme`.
fn fragment(anchor: &str) -> Option<PlaceInFile> {
    PlaceInFile::parse(anchor).filter(|_| !anchor.eq_ignore_ascii_case("top") && anchor != "readme")
}

/// `None` for a relative address.
fn external(written: &str) -> Option<Result<Target<'static>, Broken>> {
    let written = written.trim();
    if written.starts_with("//") {
        return Some(Ok(Target::External(format!("https:{written}"))));
    }
    let (scheme, _) =
        written.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '#', '?', '.']))?;
    Some(if SCHEMES.contains(&&*scheme.to_lowercase()) {
        Ok(Target::External(written.to_owned()))
    } else {
        Err(Broken::Scheme(scheme.to_owned()))
    })
}

/// The decoded path and anchor of a relative address.
fn split(written: &str) -> (String, String) {
    let (path, anchor) = written.trim().split_once('#').unwrap_or((written.trim(), ""));
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    (decode(path.split('?').next().unwrap_or_default()), decode(anchor))
}

/// Where `path` leads from `file`. A leading slash starts at the top.
fn beside(file: &Utf8Path, path: &str) -> Utf8PathBuf {
    let folder = file.parent().filter(|_| !path.starts_with('/')).unwrap_or("".into());
    fs::normalize(&folder.join(path.trim_start_matches('/')))
}

fn origin<'r>(route: &'r Route<'_>) -> &'r Utf8Path {
    match (&route.prose, route.page) {
        (Some(prose), _) => &prose.source.path,
        (None, Page::File(_, file)) => &file.origin,
        (None, _) => route.url.as_ref(),
    }
}
