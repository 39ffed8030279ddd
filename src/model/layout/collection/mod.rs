//! ccgm's own layout: `modules/NAME/module.json` and `presets/NAME.json`.

mod manifest;
mod module;
mod presets;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::diagnostic::{Diagnostic, Rule, Source};
use crate::base::tree::FileTree;
use crate::model::catalog::{Catalog, Module};

pub(crate) const RULES: &[&[&Rule]] = &[manifest::RULES, module::RULES, presets::RULES];

/// Whether a tree holds a module's manifest.
pub(crate) fn is_present(tree: &dyn FileTree) -> bool {
    let folders = visible_names(tree, "modules", &mut Vec::new());
    folders.iter().any(|name| tree.is_file(format!("modules/{name}/module.json").as_ref()))
}

/// Reads every manifest with the files that it declares, and every preset.
pub(crate) fn read(tree: &dyn FileTree) -> Catalog {
    reread(tree, &Catalog::default(), |_| true)
}

/// Like [`read`], but keeps each module of an `earlier` reading that is not `stale`.
pub(crate) fn reread(
    tree: &dyn FileTree,
    earlier: &Catalog,
    stale: impl Fn(&Module) -> bool,
) -> Catalog {
    let current = earlier.shared_modules().filter(|module| !stale(module));
    let current: HashMap<_, _> = current.map(|module| (module.name.as_str(), module)).collect();
    assemble(tree, |folder| match current.get(folder) {
        Some(&module) => Ok(Some(Arc::clone(module))),
        None => Ok(module::read_manifest(tree, folder)?
            .map(|module| Arc::new(module::read_files(tree, module)))),
    })
}

/// Reads manifests and presets only, which is all that INDEX.md needs.
pub(crate) fn outline(tree: &dyn FileTree) -> Catalog {
    assemble(tree, |folder| Ok(module::read_manifest(tree, folder)?.map(Arc::new)))
}

fn assemble(
    tree: &dyn FileTree,
    read: impl Fn(&str) -> Result<Option<Arc<Module>>, Vec<Diagnostic>> + Sync,
) -> Catalog {
    let mut catalog = Catalog::default();
    let folders = visible_names(tree, "modules", &mut catalog.faults);
    // Modules differ a hundredfold in size, so each is a job of its own.
    let loaded: Vec<_> = folders.par_iter().with_max_len(1).map(|folder| read(folder)).collect();
    for (folder, module) in folders.into_iter().zip(loaded) {
        match module {
            Ok(module) => catalog.extend(module),
            Err(faults) => {
                catalog.unparsed.push(folder);
                catalog.faults.extend(faults);
            }
        }
    }
    if !catalog.is_empty() {
        catalog.presets = presets::read_all(tree, &mut catalog.faults);
    }
    catalog
}

/// The names in a folder, without those that start with a dot.
fn visible_names(tree: &dyn FileTree, folder: &str, faults: &mut Vec<Diagnostic>) -> Vec<String> {
    let entries = tree.list(folder.into()).unwrap_or_else(|error| {
        faults.push(Source::unreadable(folder.into(), &error));
        Vec::new()
    });
    entries.into_iter().map(|entry| entry.name).filter(|name| !name.starts_with('.')).collect()
}
