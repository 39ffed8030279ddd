//! A root is the top folder of a set-up. This module finds it and reads it into memory, which is
//! where checking and publishing both start.

mod find;
mod member;

use std::sync::Arc;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::fs;
use crate::base::tree::{FileTree, Folder};
use crate::model::catalog::{Catalog, Module};
use crate::model::config::Config;
use crate::model::layout::{self, Layout, collection};
use crate::model::records::Records;
pub(crate) use find::{find_root, find_setup, has_module, is_collection};
pub(crate) use member::may_be_in_setup;

/// Loading never fails. What cannot be read becomes a fault, which the check reports.
#[derive(Debug)]
pub(crate) struct Root {
    /// Absolute, with no links in it.
    pub(crate) path: Utf8PathBuf,
    pub(crate) tree: Arc<dyn FileTree>,
    pub(crate) config: Config,
    pub(crate) layout: Layout,
    /// What the root offers, private files included.
    pub(crate) catalog: Catalog,
    pub(crate) records: Records,
    /// Why `ccgm.toml` could not be used.
    pub(crate) config_fault: Option<Diagnostic>,
}

impl Root {
    pub(crate) fn load(path: &Utf8Path) -> Self {
        Self::read(Arc::new(Folder::new(path)), path)
    }

    /// Reads a tree that stands for the folder at `path`.
    pub(crate) fn read(tree: Arc<dyn FileTree>, path: &Utf8Path) -> Self {
        let path = fs::resolve(path);
        Self::assemble(tree, &path, |tree, layout| layout.read(tree, find::name(&path)))
    }

    /// Reads the tree again, but keeps the modules of a collection that the root-relative paths in
    /// `changed` cannot have touched.
    pub(crate) fn reread(&self, changed: &[Utf8PathBuf]) -> Self {
        Self::assemble(Arc::clone(&self.tree), &self.path, |tree, layout| {
            if layout.is_in_place() || self.layout.is_in_place() {
                return layout.read(tree, self.name());
            }
            collection::reread(tree, &self.catalog, |module| module.is_touched_by(changed))
        })
    }

    fn assemble(
        tree: Arc<dyn FileTree>,
        path: &Utf8Path,
        read_modules: impl FnOnce(&dyn FileTree, Layout) -> Catalog + Send,
    ) -> Self {
        let (config, config_fault) = match Config::read(&*tree) {
            Ok(config) => (config, None),
            Err(fault) => (Config::default(), Some(fault)),
        };
        let layout = Layout::of(&*tree, &config, find::name(path)).unwrap_or_default();
        log::info!("reading {path} as a {layout}");
        let read_records =
            || if layout.is_in_place() { Records::default() } else { Records::read(&*tree) };
        let (catalog, records) = rayon::join(
            || timed("read the modules", || read_modules(&*tree, layout)),
            || timed("read the records", read_records),
        );
        Self { path: path.to_owned(), tree, config, layout, catalog, records, config_fault }
    }

    /// The name of the folder, which a layout falls back on for a name of its own.
    pub(crate) fn name(&self) -> &str {
        find::name(&self.path)
    }

    /// Applies the levels and the excuses of this root to findings about it.
    pub(crate) fn settle(&self, findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let read = Vec::from_iter(self.catalog.modules().flat_map(Module::sources));
        self.config.settle_with(&*self.tree, &read, findings)
    }

    /// Reads the other set-ups in the root, which are checked and never published.
    pub(crate) fn unpublished(&self) -> Catalog {
        layout::unpublished(&*self.tree, self.layout)
    }

    /// Fails for a project of which nothing loads from the root, while its subfolders have set-ups.
    /// A clean result would mislead there.
    pub(crate) fn ensure_not_hollow(&self) -> anyhow::Result<()> {
        let has_files = self.catalog.modules().any(|module| !module.files.is_empty());
        if self.layout != Layout::Project || has_files {
            return Ok(());
        }
        let unread = layout::unread(&*self.tree, &[&self.catalog]);
        let inner = unread
            .iter()
            .filter_map(|path| path.parent())
            .filter(|folder| folder.ends_with(".claude"));
        match inner.filter_map(Utf8Path::parent).next() {
            Some(folder) => anyhow::bail!(
                "{} has a set-up only in a subfolder; pass that as the root, as in `--root {folder}`",
                self.path
            ),
            None => Ok(()),
        }
    }

    /// Whether the root is meant to have a site. A set-up that is read in place can be built too,
    /// but most never are, and only `ccgm.toml` can tell.
    pub(crate) fn has_site(&self) -> bool {
        !self.layout.is_in_place() || self.config.describes_site()
    }

    /// Whether the root is an idea workspace and nothing else. It may have no record yet.
    pub(crate) fn is_workspace(&self) -> bool {
        !self.layout.is_in_place()
            && self.catalog.is_empty()
            && (!self.records.is_empty()
                || layout::is_set_up_as_workspace(&*self.tree, &self.config))
    }

    /// Whether ccgm keeps an INDEX.md in the root. Among other people's files it is a guest, and
    /// writes nothing but its output folder.
    pub(crate) fn has_index(&self) -> bool {
        !self.layout.is_in_place()
    }

    /// Whether a build packs the modules into bundles and plugins. What is read in place is
    /// installed from its repository.
    pub(crate) fn has_downloads(&self) -> bool {
        !self.layout.is_in_place() && !self.catalog.is_empty()
    }

    /// Where `ccgm build` writes unless it is told otherwise.
    pub(crate) fn out_folder(&self) -> Utf8PathBuf {
        self.path.join(self.config.folders.out(self.layout))
    }
}

/// Runs one step of loading or checking, and logs how long it took.
pub(crate) fn timed<T>(done: &str, step: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = step();
    log::info!("{done} ({:.1?})", started.elapsed());
    result
}
