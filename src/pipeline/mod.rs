//! The one pipeline, which runs one way: load, check, render, write.
//!
//! `check` is its first half, `build` is all of it, `serve` repeats it and answers from memory, and
//! a hook runs the part that it needs.

mod root;
pub(crate) mod rules;

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::Catalog;
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::lint;
pub(crate) use root::find_root;

/// A root in memory. Loading never fails: what cannot be read becomes a finding of [`Self::check`].
#[derive(Debug)]
pub(crate) struct Project {
    pub(crate) root: Utf8PathBuf,
    pub(crate) config: Config,
    pub(crate) catalog: Catalog,
    faults: Vec<Diagnostic>,
}

impl Project {
    pub(crate) fn load(root: &Utf8Path) -> Self {
        let mut faults = Vec::new();
        let config = Config::load(root).map_err(|fault| faults.push(fault)).unwrap_or_default();
        Self { root: root.to_owned(), config, catalog: Catalog::load(root), faults }
    }

    /// Every finding, at the level that `ccgm.toml` gives it, sorted by place.
    pub(crate) fn check(&self) -> Vec<Diagnostic> {
        let mut findings = self.faults.clone();
        findings.extend(self.catalog.check(&self.config));
        findings.extend(lint::check(&self.root, &self.catalog, &self.config));
        rules::settle(findings, &self.config)
    }
}
