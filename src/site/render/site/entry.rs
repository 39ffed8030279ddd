//! The list of the site's files: for each path in the output, what to render there.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use strum::VariantArray;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::url_path;
use crate::model::catalog::{Module, ModuleFile};
use crate::site::publication::sitemap::published_path;
use crate::site::publication::verify::CLASH;
use crate::site::publication::{Endpoint, Page, Publication, Sitemap, Target};
use crate::site::render::theme;

/// The folder of the search index.
pub(super) const SEARCH: &str = "assets/search/";
/// The folders of the bundles and the plugins.
pub(super) const DOWNLOADS: [&str; 2] = ["install/", "marketplace/"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PageFormat {
    Html,
    Markdown,
}

#[derive(Debug, Clone)]
pub(super) enum SiteEntry<'a> {
    /// A page, by its position in the sitemap's routes.
    Page(usize, PageFormat),
    Raw(&'a ModuleFile),
    ModuleJson(&'a Module),
    Endpoint(Endpoint),
    Text(&'a str),
    /// A file that is copied unchanged, by its path in the root.
    Copy(Utf8PathBuf),
}

/// Where the site has the exact text of a module's file.
pub(super) fn raw_path(module: &Module, file: &ModuleFile) -> String {
    format!("modules/{}/files/{}.txt", module.name, published_path(file))
}

/// Where the site has an image that a page shows.
pub(super) fn media_path(image: &Utf8Path) -> String {
    format!("media/{image}")
}

/// Every file of the site except the downloads and the search index.
pub(super) fn all<'a>(map: &Sitemap<'a>) -> BTreeMap<String, SiteEntry<'a>> {
    let (pages, mut entries) = (&map.publication.pages, Vec::new());
    for (at, route) in map.routes.iter().enumerate() {
        entries.push((route.html(), SiteEntry::Page(at, PageFormat::Html)));
        match route.page {
            Page::NotFound => continue,
            Page::Module(module) => entries
                .push((format!("modules/{}.json", module.name), SiteEntry::ModuleJson(module))),
            Page::File(module, file) => {
                entries.push((raw_path(module, file), SiteEntry::Raw(file)))
            }
            _ => {}
        }
        entries.push((route.markdown(), SiteEntry::Page(at, PageFormat::Markdown)));
        let prose = route.prose.iter().filter(|prose| prose.may_point());
        for image in prose.flat_map(|prose| &prose.outline().links).filter(|link| link.is_image) {
            if let Some(Target::Image(path)) = map.image(route, &image.destination) {
                entries.push((media_path(&path), SiteEntry::Copy(path)));
            }
        }
    }
    if let Ok(Some(Target::Image(path))) = logo(map) {
        entries.push((media_path(&path), SiteEntry::Copy(path)));
    }
    for &endpoint in Endpoint::VARIANTS {
        entries.push((endpoint.to_string(), SiteEntry::Endpoint(endpoint)));
    }
    for (name, text) in theme::assets(pages) {
        entries.push((format!("assets/{name}"), SiteEntry::Text(text)));
    }
    // Without it GitHub Pages drops the folders whose names start with a dot or an underscore.
    entries.push((".nojekyll".to_owned(), SiteEntry::Text("")));
    for path in &pages.statics {
        entries.push((path.to_string(), SiteEntry::Copy(pages.static_folder.join(path))));
    }
    // Of two entries for one path the later is kept, so a static file replaces anything.
    entries.into_iter().collect()
}

/// The image that `site.logo` names, which is found as an image on the landing page would be.
pub(super) fn logo<'m>(map: &'m Sitemap<'_>) -> Result<Option<Target<'m>>, Diagnostic> {
    let config = &map.publication.root.config;
    let Some(path) = &config.site.logo else { return Ok(None) };
    let found = map.image(&map.routes[0], &format!("/{}", url_path(path.as_str())));
    let help = "name a PNG, JPEG, GIF, WebP, AVIF or SVG file by its path from the root";
    let message = || format!("the logo `{path}` is not an image in the root");
    found.map(Some).ok_or_else(|| config.invalid(path.as_str(), message(), help))
}

/// Whether [`faults`] could find anything, told without listing the site's files.
///
/// Every generated file has an ending and no generated folder has one. So a file and a folder can
/// share a path only if an author has named a folder like a file, or a file like a folder.
pub(super) fn may_have_faults(publication: &Publication) -> bool {
    let Publication { root, catalog, pages, .. } = publication;
    let in_dotted_folder = |path: &Utf8Path| {
        path.as_str().rsplit('/').skip(1).any(|folder| folder.rfind('.') > Some(0))
    };
    let mut files = catalog.modules().flat_map(|module| &module.files);
    root.config.site.logo.is_some()
        || pages.documents().any(|page| page.name().contains('.'))
        || pages.statics.iter().any(|path| path.extension().is_none() || in_dotted_folder(path))
        || files.any(|file| in_dotted_folder(&file.path))
}

/// What keeps the files of `entries` from being written.
pub(super) fn faults(
    map: &Sitemap<'_>,
    entries: &BTreeMap<String, SiteEntry<'_>>,
) -> Vec<Diagnostic> {
    logo(map).err().into_iter().chain(clashes(map, entries)).collect()
}

/// An error for each path that would be both a file and a folder. For example, `site/llms.txt.md`
/// makes a folder of `llms.txt`, and `site/static/docs` makes a file of `docs/`.
fn clashes(map: &Sitemap<'_>, entries: &BTreeMap<String, SiteEntry<'_>>) -> Vec<Diagnostic> {
    let source = |entry: &SiteEntry<'_>| match *entry {
        SiteEntry::Copy(ref path) => Some(path.clone()),
        SiteEntry::Raw(file) => Some(file.origin.clone()),
        SiteEntry::Page(at, _) => map.routes[at].origin().map(Into::into),
        _ => None,
    };
    let has_downloads = map.publication.root.has_downloads();
    let clashes = entries.iter().filter_map(|(path, file)| {
        let folder = format!("{path}/");
        let is_reserved = folder == SEARCH || has_downloads && DOWNLOADS.contains(&&*folder);
        let next = entries.range::<String, _>(&folder..).next();
        let inside = next.filter(|(next, _)| next.starts_with(&folder));
        (inside.is_some() || is_reserved).then(|| {
            let source = source(file).or_else(|| source(inside?.1)).unwrap_or_default();
            let message = format!("`{path}` would be both a file and a folder of the site");
            CLASH.for_file(&source, message, "rename this file")
        })
    });
    clashes.collect()
}
