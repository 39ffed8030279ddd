//! Plans the site of a root: its pages, their addresses, and where their links lead.
//!
//! Everything that needs a file or git is gathered here, so that `render` only looks it up.

mod answer;
mod background;
mod base_url;
mod gather;
mod licence;
mod links;
pub(crate) mod pages;
pub(crate) mod sitemap;
pub(crate) mod verify;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::git::RemoteAddress;
use crate::base::tree::FileTree;
use crate::check::{checker, lint};
use crate::model::catalog::{Catalog, Validity};
use crate::model::config::Config;
use crate::model::layout::{LOOKED_FOR, Layout, Public};
use crate::model::root::{Root, timed};
use crate::site::repo::{Forge, Repo};
pub(crate) use background::{Background, Edits};
pub(crate) use base_url::BaseUrl;
pub(crate) use licence::Licence;
pub(crate) use links::Target;
pub(crate) use pages::{INVALID_TEMPLATE, Pages};
pub(crate) use sitemap::{Endpoint, Page, Prose, Route, Section, Sitemap};

/// A root with everything else that its site is made from.
#[derive(Debug)]
pub(crate) struct Publication {
    pub(crate) root: Arc<Root>,
    /// The files that the site may show. After [`Self::for_publishing`] it has no private ones.
    pub(crate) tree: Arc<dyn FileTree>,
    /// The modules in `tree`.
    pub(crate) catalog: Catalog,
    pub(crate) title: String,
    pub(crate) is_workspace: bool,
    pub(crate) pages: Pages,
    pub(crate) repo: Arc<Repo>,
    pub(crate) base_url: BaseUrl,
    faults: Vec<Diagnostic>,
    lint_cache: Arc<lint::Cache>,
    gathered: gather::Gathered,
}

/// Addresses that take the place of those in `ccgm.toml`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Addresses {
    pub(crate) base_url: Option<BaseUrl>,
    pub(crate) repo_url: Option<Forge>,
}

impl Publication {
    /// Loads a root in order to check it.
    pub(crate) fn load(path: &Utf8Path) -> Self {
        Self::new(Arc::new(Root::load(path)), Addresses::default())
    }

    pub(crate) fn new(root: Arc<Root>, addresses: Addresses) -> Self {
        let Root { tree, config, layout, catalog, .. } = &*root;
        let mut pages = timed("read the pages", || Pages::read(&**tree, config, *layout));
        let mut faults = std::mem::take(&mut pages.faults);
        let base_url =
            addresses.base_url.or_else(|| address(config, &config.site.base_url, &mut faults));
        let forge =
            addresses.repo_url.or_else(|| address(config, &config.site.repo_url, &mut faults));
        let mut repo = Repo::new(&root.path, forge, config.site.forge);
        // A diagram may name any file of the repository.
        if layout.is_in_place() && pages.diagrams.is_empty() {
            repo = repo.limited_to(set_up_paths(catalog, &pages));
        }
        Self {
            tree: Arc::clone(tree),
            catalog: catalog.clone(),
            title: title(&root, catalog, &repo),
            is_workspace: root.is_workspace(),
            repo: Arc::new(repo),
            base_url: base_url.unwrap_or_default(),
            lint_cache: Arc::default(),
            gathered: gather::Gathered::default(),
            root,
            pages,
            faults,
        }
    }

    /// Reads the root again in order to publish it, but keeps what the root-relative paths in
    /// `changed` cannot have touched.
    pub(crate) fn reload(&self, changed: &[Utf8PathBuf], addresses: Addresses) -> Self {
        let mut publication =
            Self::new(Arc::new(self.root.reread(changed)), addresses).for_publishing();
        if publication.repo.is_same(&self.repo) {
            publication.repo = Arc::clone(&self.repo);
        }
        Self {
            lint_cache: Arc::clone(&self.lint_cache),
            gathered: self.gathered.next(),
            ..publication
        }
    }

    /// A collection declares what it publishes. In the other layouts, private files lie among the
    /// public ones.
    pub(crate) fn for_publishing(self) -> Self {
        if !self.root.layout.is_in_place() {
            return self;
        }
        let (tree, catalog) = timed("set private files aside", || {
            Public::read(
                self.tree,
                self.root.layout,
                &self.root.config,
                self.root.name(),
                &self.catalog,
            )
        });
        let title = title(&self.root, &catalog, &self.repo);
        Self { tree: Arc::new(tree), catalog, title, ..self }
    }

    /// Every finding about what the root offers and about its pages, at the level that `ccgm.toml`
    /// gives it, sorted by place. These are the findings that can fail a build.
    pub(crate) fn check(&self) -> Vec<Diagnostic> {
        self.root.settle(self.findings())
    }

    /// The findings of [`Self::check`] before levels and excuses are applied.
    pub(crate) fn findings(&self) -> Vec<Diagnostic> {
        let check_links = || Sitemap::new(self, &Validity::new(&self.catalog, &[])).verify();
        let (links, mut findings) = rayon::join(
            || timed("checked the links", check_links),
            || checker::offered(&self.root, &self.lint_cache),
        );
        findings.extend(self.faults.iter().cloned().chain(links));
        findings.extend(self.pages.secrets());
        findings.extend(pages::private_records(&*self.tree, &self.root.records));
        findings.extend(self.pages.diagrams.iter().flat_map(|diagram| diagram.findings.clone()));
        findings
    }

    /// Fails for a folder in which ccgm recognises nothing, since a clean result would mislead.
    pub(crate) fn ensure_recognised(&self) -> anyhow::Result<()> {
        let Root { path, config, layout, records, config_fault, .. } = &*self.root;
        let has_pages =
            self.pages.count() + self.pages.statics.len() > 0 || !self.faults.is_empty();
        let has_config = config.source.is_some() || config_fault.is_some();
        let has_content = !self.catalog.is_empty() || !records.is_absent();
        anyhow::ensure!(
            layout.is_in_place() || has_pages || has_config || has_content,
            "{path} holds no set-up; ccgm looked for {LOOKED_FOR}"
        );
        self.root.ensure_not_hollow()
    }

    /// The bytes of a static file or an image, which are too large to load before they are needed.
    pub(crate) fn read(&self, path: &Utf8Path) -> Result<Vec<u8>, Diagnostic> {
        self.tree
            .read(path)
            .map(|file| file.bytes)
            .map_err(|error| Source::unreadable(path, &error))
    }
}

/// A few paths that together hold every file of a set-up, and as little else as is easy to tell.
fn set_up_paths(catalog: &Catalog, pages: &Pages) -> Vec<Utf8PathBuf> {
    /// Git compares each file with each path, so with more paths than these it gains nothing.
    const MAX_PATHS: usize = 100;
    let modules = catalog.modules().flat_map(|module| {
        let texts = module.readme.iter().chain([&module.source]).map(|source| &source.path);
        let own =
            texts.filter(|path| *path != "").chain(module.files.iter().map(|file| &file.origin));
        own.map(|path| match path.ancestors().find(|folder| folder.ends_with(".claude")) {
            None if module.layout != Layout::Project => path.iter().take(1).collect(),
            folder => folder.unwrap_or(path).to_owned(),
        })
    });
    let documents = pages.site.iter().chain(&pages.docs).map(|page| page.source.path.clone());
    let manifests =
        [".claude-plugin", "README.md"].into_iter().chain(licence::FILES).map(Into::into);
    let paths = modules.chain(documents).chain(manifests).sorted().dedup().collect_vec();
    if paths.len() > MAX_PATHS { vec![Utf8PathBuf::new()] } else { paths }
}

/// A folder's name differs between two clones of one commit, so it names only a project that is no
/// clone.
fn title(root: &Root, catalog: &Catalog, repo: &Repo) -> String {
    let only_plugin = catalog.modules().exactly_one().ok().filter(|module| module.plugin.is_some());
    let names = [
        root.config.site.title.as_deref().map(str::trim),
        only_plugin.map(|plugin| plugin.manifest.display_name.as_str()),
        catalog.marketplace.as_ref().map(|marketplace| marketplace.name.as_str()),
    ];
    let repository = || {
        if !root.layout.is_in_place() {
            return None;
        }
        let on_forge =
            repo.forge().and_then(|forge| forge.url.trim_end_matches('/').rsplit('/').next());
        let of_project = || repo.origin().map_or(root.name(), |url| name_in(url));
        let name = on_forge.or_else(|| (root.layout == Layout::Project).then(of_project));
        name.filter(|name| !name.is_empty())
    };
    let default = if root.is_workspace() { "Idea workspace" } else { "Claude Code set-up" };
    let name = names.into_iter().flatten().find(|name| !name.is_empty());
    name.or_else(repository).unwrap_or(default).to_owned()
}

/// The last part of a remote's address, which holds no credentials.
fn name_in(remote: &str) -> &str {
    RemoteAddress::new(remote).owner_and_name().rsplit(['/', ':']).next().unwrap_or_default()
}

fn address<T: std::str::FromStr<Err: std::fmt::Display>>(
    config: &Config,
    written: &Option<String>,
    faults: &mut Vec<Diagnostic>,
) -> Option<T> {
    let written = written.as_deref()?;
    let invalid = |why: T::Err| {
        config.invalid(written, "this address cannot be used".to_owned(), why.to_string())
    };
    written.parse().map_err(|why| faults.push(invalid(why))).ok()
}
