//! Which modules and presets may be handed out, given what the check found.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Catalog, Module, Preset};
use crate::base::diagnostic::Diagnostic;

/// Tells valid modules and presets from those that an error touches.
#[derive(Debug)]
pub(crate) struct Validity<'a> {
    catalog: &'a Catalog,
    /// Every file with an error, and every folder above one.
    faulty: HashSet<Utf8PathBuf>,
    /// The modules that have an error, lack a file or a dependency, or depend on such a module.
    invalid: HashSet<&'a str>,
}

impl<'a> Validity<'a> {
    pub(crate) fn new(catalog: &'a Catalog, findings: &[Diagnostic]) -> Self {
        let errors = findings.iter().filter(|finding| finding.is_error());
        let faulty: HashSet<_> =
            errors.flat_map(|error| error.path.ancestors()).map(Into::into).collect();
        // A module that is read in place is never packed, so it is shown with its errors.
        let is_broken = |module: &&Module| {
            !module.layout.is_in_place()
                && (faulty.contains(&module.dir)
                    || module.files.len() != module.manifest.files.len()
                    || module
                        .manifest
                        .dependencies
                        .iter()
                        .any(|name| catalog.module(name).is_none()))
        };
        let mut pending =
            catalog.modules().filter(is_broken).map(|module| module.name.as_str()).collect_vec();
        let (dependants, mut invalid) = (catalog.dependants(), HashSet::new());
        while let Some(name) = pending.pop() {
            if invalid.insert(name) {
                pending.extend(dependants.get(name).into_iter().flatten());
            }
        }
        Self { catalog, faulty, invalid }
    }

    /// Whether a root-relative file has no error.
    pub(crate) fn file(&self, path: &Utf8Path) -> bool {
        !self.faulty.contains(path)
    }

    /// Whether the module and everything that it depends on exist and have no error.
    pub(crate) fn module(&self, module: &Module) -> bool {
        !self.invalid.contains(module.name.as_str())
    }

    /// The valid modules, by name.
    pub(crate) fn modules(&self) -> impl Iterator<Item = &'a Module> {
        self.catalog.modules().filter(|module| self.module(module))
    }

    /// The presets that have no error and list only valid modules, by name.
    pub(crate) fn presets(&self) -> impl Iterator<Item = &'a Preset> {
        let is_valid = |name| self.catalog.module(name).is_some_and(|module| self.module(module));
        let presets = self.catalog.presets.iter();
        presets.filter(move |preset| self.file(&preset.source.path) && preset.names().all(is_valid))
    }
}
