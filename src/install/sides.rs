//! A folder's modules before and after an install, so that the change can be shown for review.
//!
//! Both sides are rebuilt from a receipt and the files that it lists. That works for every source,
//! even a folder whose earlier content no longer exists.

use std::borrow::Cow;
use std::collections::HashMap;

use camino::Utf8Path;
use itertools::Itertools;
use rayon::prelude::*;

use super::content::{Content, Fingerprint};
use super::payload::declared_target;
use super::proposal::Proposal;
use super::receipt::{Contribution, Receipt};
use crate::base::fs::Confined;
use crate::base::tree::{File, FileTree, Folder};
use crate::model::catalog::{FileEntry, Manifest, Module, ModuleFile, ModuleName, Scope};
use crate::model::claude::component::Component;
use crate::model::layout::Layout;

impl Proposal<'_> {
    /// The modules that are installed, and those that will be.
    pub(crate) fn sides(&self) -> [Vec<Module>; 2] {
        let Self { folder, report, previous, receipt, .. } = self;
        // A file that its module has dropped is still there if the user has edited it.
        let mut next = Cow::Borrowed(receipt);
        for (target, owned) in
            report.kept.iter().filter_map(|kept| previous.owned.get_key_value(kept))
        {
            next.to_mut().owned.entry(target.clone()).or_insert_with(|| owned.clone());
        }
        let disk = Folder::new(&folder.dir);
        let changed: HashMap<_, _> =
            report.changes.iter().map(|change| (&change.target, &change.new)).collect();
        let afterwards = |target: &Confined| match changed.get(target) {
            Some(Some(Content { fingerprint: Fingerprint::Link(to), .. })) => disk.read(to).ok(),
            Some(Some(Content { bytes, mode, .. })) => {
                Some(File { bytes: bytes.clone(), executable: mode.is_executable() })
            }
            Some(None) => None,
            None => disk.read(target).ok(),
        };
        [
            modules(previous, folder.scope, |target| disk.read(target).ok()),
            modules(&next, folder.scope, afterwards),
        ]
    }
}

/// The modules of a receipt in the order of installing, which decides how their settings merge.
fn modules(
    receipt: &Receipt,
    scope: Scope,
    read: impl Fn(&Confined) -> Option<File> + Sync,
) -> Vec<Module> {
    let contributions = receipt.contributions();
    let module = |name: &String| {
        let Contribution { files, fragments } =
            contributions.get(name.as_str()).cloned().unwrap_or_default();
        let whole = files
            .into_iter()
            .filter_map(|(target, _)| module_file(name, target, read(target)?, false));
        let merged = fragments.into_iter().filter_map(|(target, value)| {
            let file = File { bytes: value.to_string().into(), executable: false };
            module_file(name, target, file, true)
        });
        let manifest = Manifest::minimal(ModuleName::new(name)?, "", scope);
        let empty = Module::in_place(Layout::Collection, name.into(), manifest);
        Some(Module { files: whole.chain(merged).collect(), ..empty })
    };
    receipt.installed.keys().collect_vec().into_par_iter().filter_map(module).collect()
}

fn module_file(module: &str, target: &Confined, file: File, merge: bool) -> Option<ModuleFile> {
    let target = &declared_target(target);
    let entry = FileEntry { target: target.clone(), kind: None, template: false, merge };
    // The review names each file by its module and its target.
    let (origin, component) = (Utf8Path::new(module).join(target), Component::at(target));
    ModuleFile::new(target.clone(), origin, entry, component, file, &mut Vec::new()).ok()
}
