//! What a check has read and what it has not, so that a clean result means something.

use std::fmt;

use camino::Utf8Path;
use foldhash::HashSet;
use itertools::Itertools;

use crate::base::text::{count, first_few};
use crate::model::catalog::{Catalog, Module};
use crate::model::layout::{self, Layout};
use crate::model::root::Root;

/// The summary names this many unchecked things, and counts the rest.
const MAX_NAMED: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// How many were read of each thing, such as 91 of "plugin".
    parts: Vec<(usize, &'static str)>,
    pub(crate) files: usize,
    /// The paths that look like part of a set-up and were not read, then the remote plugins.
    pub(crate) unchecked: Vec<String>,
}

impl Coverage {
    pub(super) fn of(root: &Root, unpublished: &Catalog) -> Self {
        let catalogs = [&root.catalog, unpublished];
        let modules = || catalogs.into_iter().flat_map(Catalog::modules);
        let of = |layout| modules().filter(|module| module.layout == layout).count();
        let (presets, records) = (root.catalog.presets.len(), root.records.iter().count());
        let parts = vec![
            (of(Layout::Collection), "module"),
            (of(Layout::Plugin), "plugin"),
            (of(Layout::Skills), "skill"),
            (of(Layout::Project), "project"),
            (of(Layout::ClaudeFolder), "Claude folder"),
            (presets, "preset"),
            (records, "record"),
        ];
        let paths: HashSet<_> = modules().flat_map(Module::origins).map(Utf8Path::as_str).collect();
        let marketplaces = catalogs.iter().filter(|catalog| catalog.marketplace.is_some()).count();
        let configs = usize::from(root.config.source.is_some());

        let unread = layout::unread(&*root.tree, &catalogs).into_iter();
        // A remote entry may point back at a plugin of this very repository.
        let local: HashSet<_> = modules().filter_map(Module::plugin_name).collect();
        let remote = catalogs.into_iter().flat_map(Catalog::remote_plugins);
        let remote = remote.filter(|plugin| !local.contains(plugin.name.as_str()));
        let remote = remote.map(|plugin| format!("the remote plugin {}", plugin.name));
        Self {
            parts,
            files: paths.len() + marketplaces + presets + records + configs,
            unchecked: unread.map(String::from).chain(remote).collect(),
        }
    }

    /// Counts the pages that were checked with the site.
    pub(crate) fn add_pages(&mut self, pages: usize) {
        self.parts.push((pages, "page"));
        self.files += pages;
    }
}

/// One sentence about what was read, and a second if anything was not.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts.iter().filter(|(number, _)| *number > 0);
        let parts = parts.map(|&(number, noun)| count(number, noun));
        write!(f, "Checked {}.", parts.chain([count(self.files, "file")]).format(", "))?;
        if self.unchecked.is_empty() {
            return Ok(());
        }
        let names = self.unchecked.iter().map(|name| name.escape_debug());
        write!(f, "\nNot checked: {}.", first_few(names, MAX_NAMED))
    }
}
