//! What pages show beside the set-up's own files: where those come from, under which licence, and
//! whether the repository has them as they are shown.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::licence::Licence;
use super::{Publication, set_up_paths};
use crate::base::http;
use crate::model::catalog::{Module, ModuleName};
use crate::model::claude::plugin::MARKETPLACE;
use crate::model::config::Layout;
use crate::site::repo::Provenance;

/// What the pages of a site show that only git or the disk can tell.
#[derive(Debug)]
pub(crate) struct Background<'a> {
    pub(crate) provenance: Provenance<'a>,
    pub(crate) edits: Edits,
    /// For each plugin or skill that names no licence, those in the nearest folder that has any.
    pub(crate) licences: HashMap<ModuleName, Vec<Licence>>,
}

/// What differs from the commit that install commands would name.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    pub(crate) modules: HashSet<ModuleName>,
    /// The files of presets, and that of the marketplace.
    pub(crate) lists: HashSet<Utf8PathBuf>,
}

impl Publication {
    pub(crate) fn background(&self) -> Background<'_> {
        let (provenance, (edits, licences)) =
            rayon::join(|| self.repo.provenance(), || (self.edits(), self.licences()));
        Background { provenance, edits, licences }
    }

    /// The site's own address, if it has bundles and ccgm would download them from there.
    pub(crate) fn bundle_source(&self) -> Option<String> {
        let address = self.base_url.join("");
        let is_secure = http::is_secure(&address.parse().ok()?);
        (is_secure && self.root.has_downloads()).then_some(address)
    }

    fn is_offered(&self) -> bool {
        !self.catalog.is_empty()
            && !matches!(self.root.layout, Layout::Project | Layout::ClaudeFolder)
    }

    fn edits(&self) -> Edits {
        let names_commit = self.is_offered()
            && self.bundle_source().is_none()
            && self.repo.forge().is_some()
            && self.repo.head().is_some_and(|head| head.prefix == "");
        if !names_commit {
            return Edits::default();
        }
        let paths = if self.root.layout.is_in_place() {
            set_up_paths(&self.catalog, &self.pages)
        } else {
            vec!["modules".into(), "presets".into()]
        };
        let changed = self.repo.uncommitted(&paths);
        if changed.is_empty() {
            return Edits::default();
        }
        let tree = &self.root.tree;
        let deleted = changed.iter().filter(|path| !tree.exists(path)).collect_vec();
        let is_edited = |module: &&Module| {
            let differs = |path| changed.contains(path) || changed.contains(&tree.real_path(path));
            module.origins().any(differs)
                || deleted.iter().any(|path| path.starts_with(&module.dir))
        };
        let presets = self.catalog.presets.iter().map(|preset| preset.source.path.as_path());
        let lists =
            presets.chain([Utf8Path::new(MARKETPLACE)]).filter(|path| changed.contains(*path));
        let modules = self.catalog.modules().filter(is_edited).map(|module| module.name.clone());
        Edits { modules: modules.collect(), lists: lists.map(Into::into).collect() }
    }

    fn licences(&self) -> HashMap<ModuleName, Vec<Licence>> {
        if !self.is_offered() || !self.root.layout.is_in_place() {
            return HashMap::new();
        }
        // The root may lie below the top of its repository.
        let depth = self.repo.head().map_or(0, |head| head.prefix.iter().count());
        let above = (1..=depth).map(|up| Utf8PathBuf::from_iter(vec![".."; up])).collect_vec();
        let mut by_folder = HashMap::new();
        let mut licences = HashMap::new();
        for module in self.catalog.modules().filter(|module| module.manifest.license.is_none()) {
            for folder in module.dir.ancestors().chain(above.iter().map(Utf8PathBuf::as_path)) {
                let read = || Licence::in_folder(&*self.root.tree, folder);
                let found = by_folder.entry(folder).or_insert_with(read);
                if !found.is_empty() {
                    licences.insert(module.name.clone(), found.clone());
                    break;
                }
            }
        }
        licences
    }
}
