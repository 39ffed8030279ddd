//! The site. It knows every path that it has and renders each on demand, so `build` asks for all
//! of them and `serve` for the one that a browser wants.
//!
//! Nothing here reads or writes a file, or starts git. A file that the site only copies is handed
//! over by name.

mod answers;
mod audit;
mod calls;
mod card;
mod catalogue;
mod components;
mod endpoints;
mod entry;
mod facts;
mod frame;
mod graphs;
mod home;
mod hooks;
mod install;
mod model;
mod module;
mod overview;
mod page;
mod permissions;
mod preset;
mod prose;
mod records;
mod search;
mod settings;
mod setup;
mod view;

use anyhow::Result;
use rayon::prelude::*;

pub(crate) use super::artefact::SiteFile;
use super::{Artefact, bundle, marketplace};
use crate::base::diagnostic::Diagnostic;
use crate::model::catalog::Validity;
use crate::site::publication::{Endpoint, Publication, Sitemap};
use audit::Audit;
use entry::{DOWNLOADS, PageFormat, SEARCH, SiteEntry};
pub(crate) use model::Site;
use page::PageRenderer;

/// What would keep the site's files from being written, told without rendering any of them.
pub(crate) fn path_faults(
    publication: &Publication,
    findings: impl FnOnce() -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    if !entry::may_have_faults(publication) {
        return Vec::new();
    }
    let map = Sitemap::new(publication, &Validity::new(&publication.catalog, &findings()));
    entry::faults(&map, &entry::all(&map))
}

impl Site<'_> {
    /// Hands every file to `take` as soon as it is rendered, so that the site is never in memory
    /// at once, and returns the findings. A finding that leaves the site incomplete, such as a
    /// template that fails, is returned as the error.
    pub(crate) fn render_all(
        &self,
        take: impl Fn(SiteFile) -> Result<()> + Sync,
    ) -> Result<Vec<Diagnostic>> {
        if let Some(fault) = entry::faults(&self.map, &self.entries).into_iter().next() {
            return Err(fault.into());
        }
        let audit = Audit::new(self);
        let is_last = |(_, entry): &(_, &SiteEntry<'_>)| {
            matches!(entry, SiteEntry::Endpoint(Endpoint::LlmsFull))
        };
        let (last, entries): (Vec<_>, Vec<_>) = self.entries.iter().partition(is_last);
        // Pages differ a thousandfold in cost, so each is a job of its own.
        let pages = entries.par_iter().with_max_len(1).map(|&(path, entry)| {
            let file = self.render(path, entry)?;
            let scan = audit.as_ref().and_then(|audit| audit.scan(&file));
            let markdown = match (entry, &file) {
                (&SiteEntry::Page(at, PageFormat::Markdown), SiteFile::Rendered(file))
                    if endpoints::is_in_full_text(&self.map.routes[at]) =>
                {
                    Some((at, file.bytes.clone()))
                }
                _ => None,
            };
            take(file).map(|()| (scan, markdown))
        });
        let batches = || {
            let (downloads, index) = rayon::join(|| self.downloads(), || search::index(self));
            let files = downloads?.into_par_iter().chain(index?);
            let paths = files.filter(|file| !self.has(file.path.as_str())).map(|file| {
                let path = file.path.to_string();
                take(SiteFile::Rendered(file)).map(|()| path)
            });
            paths.collect::<Result<_>>()
        };
        let (downloads, pages) = rayon::join(batches, || pages.collect::<Vec<Result<_>>>());
        // Taking the first failure in order keeps the report the same from run to run.
        let (scans, markdown): (Vec<_>, Vec<_>) = pages.into_iter().collect::<Result<_>>()?;
        // llms-full.txt repeats the Markdown versions, so it is put together from those above.
        if let Some((path, _)) = last.first() {
            let text = endpoints::llms_full(self, markdown.into_iter().flatten().collect())?;
            take(SiteFile::Rendered(Artefact::new(path, text)))?;
        }
        let scans = scans.into_iter().flatten().collect();
        let downloads = downloads?;
        Ok(audit.map(|audit| audit.broken_links(scans, &downloads)).unwrap_or_default())
    }

    /// The file at `path`, if the site has one.
    pub(crate) fn render_one(&self, path: &str) -> Result<Option<SiteFile>> {
        if let Some(entry) = self.entries.get(path) {
            return self.render(path, entry).map(Some);
        }
        if path.starts_with(SEARCH) {
            if self.search_index.get().is_none() {
                // A request that loses the race drops an equal index.
                drop(self.search_index.set(search::index(self)?));
            }
            let file = self.search_index.get().into_iter().flatten().find(|file| file.path == path);
            return Ok(file.cloned().map(SiteFile::Rendered));
        }
        let is_download = DOWNLOADS.iter().any(|folder| path.starts_with(folder));
        let downloads = if is_download { self.downloads()? } else { Vec::new() };
        let file = downloads.into_iter().find(|file| file.path == path);
        Ok(file.map(SiteFile::Rendered))
    }

    fn downloads(&self) -> Result<Vec<Artefact>> {
        if !self.publication.root.has_downloads() {
            return Ok(Vec::new());
        }
        let catalog = &self.publication.catalog;
        let mut files = bundle::artefacts(catalog, &self.valid)?;
        let (title, base_url) = (&self.publication.title, &self.publication.base_url);
        files.extend(marketplace::artefacts(title, base_url, catalog, &self.valid)?);
        Ok(files)
    }

    fn render(&self, path: &str, entry: &SiteEntry<'_>) -> Result<SiteFile> {
        let bytes: Vec<u8> = match entry {
            &SiteEntry::Page(at, format) => PageRenderer::new(self, at, format).render()?.into(),
            SiteEntry::Raw(file) => file.bytes().to_vec(),
            SiteEntry::ModuleJson(module) => endpoints::module_json(self, module)?.into(),
            &SiteEntry::Endpoint(endpoint) => endpoints::render(self, endpoint)?,
            SiteEntry::Text(text) => text.as_bytes().to_vec(),
            SiteEntry::Copy(source) => {
                return Ok(SiteFile::Copy { source: source.clone(), path: path.into() });
            }
        };
        Ok(SiteFile::Rendered(Artefact::new(path, bytes)))
    }
}
