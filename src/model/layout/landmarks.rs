//! A landmark is a file or a folder whose name shows that a set-up lies there. One search finds them
//! all. It leads a project to its subfolders, and tells what no layout has read.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::claude_folder::is_claude_folder;
use super::gather::{SKILL, WORKFLOWS};
use super::{Layout, OUTPUT_LIST};
use crate::base::tree::FileTree;
use crate::model::catalog::{Catalog, Module};
use crate::model::claude::{mcp, plugin, settings};

/// The landmarks of a folder that has instructions of its own.
pub(super) const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", ".claude"];
const IN_CLAUDE_FOLDER: [&str; 7] =
    ["CLAUDE.md", "agents", "commands", "output-styles", "rules", settings::FILE, "skills"];

pub(super) fn find(tree: &dyn FileTree) -> Vec<Utf8PathBuf> {
    tree.find(&[&INSTRUCTIONS[..], &[mcp::FILE, plugin::FOLDER, SKILL]].concat())
}

/// Whether a path lies in a site that ccgm has built, whose files only look like a set-up.
pub(super) fn is_built(tree: &dyn FileTree, path: &Utf8Path) -> bool {
    path.ancestors().any(|above| tree.exists(&above.join(OUTPUT_LIST)))
}

/// The paths that look like part of a set-up, and that none of the tree's `catalogs` has read.
/// A collection declares its files and the rest of a Claude folder is private, so neither has been
/// searched.
pub(crate) fn unread(tree: &dyn FileTree, catalogs: &[&Catalog]) -> Vec<Utf8PathBuf> {
    let landmarks = catalogs.iter().flat_map(|catalog| catalog.landmarks.iter().cloned());
    let modules = || catalogs.iter().flat_map(|catalog| catalog.modules());
    let plugins = modules().filter(|module| module.plugin.is_some());
    let workflows = plugins.map(|plugin| plugin.dir.join(WORKFLOWS));
    let mut unread =
        Vec::from_iter(landmarks.flat_map(|landmark| parts(tree, landmark)).chain(workflows));
    if unread.is_empty() {
        return unread;
    }
    let mut read = HashSet::new();
    for path in modules().flat_map(Module::origins) {
        for above in path.ancestors() {
            if !read.insert(above) {
                break;
            }
        }
    }
    if catalogs.iter().any(|catalog| catalog.marketplace.is_some()) {
        read.insert(plugin::MARKETPLACE.into());
    }
    unread.retain(|path| !read.contains(path.as_path()) && tree.exists(path));
    unread.retain(|path| !is_built(tree, path));
    if !unread.is_empty() {
        // `.claude/skills` is often a link to a folder that other tools read too.
        let projects = modules().filter(|module| module.layout == Layout::Project);
        let real: HashSet<_> =
            projects.flat_map(Module::origins).map(|path| tree.real_path(path)).collect();
        unread.retain(|path| !real.contains(path));
    }
    unread.sort_unstable();
    unread.dedup();
    // An unread plugin stands for everything in its folder.
    let manifests = unread.iter().filter(|path| path.ends_with(plugin::MANIFEST));
    let plugins: HashSet<_> = manifests.filter_map(|path| path.ancestors().nth(2)).collect();
    let outermost = unread.iter().map(|path| {
        let folders = path.ancestors().filter(|above| *above != "" && plugins.contains(above));
        folders.last().unwrap_or(path).to_owned()
    });
    outermost.dedup().collect()
}

/// The paths that the client may load at a landmark.
fn parts(tree: &dyn FileTree, landmark: Utf8PathBuf) -> Vec<Utf8PathBuf> {
    let folder = landmark.parent().unwrap_or(&landmark);
    let is_copy = || folder.file_name().is_some_and(|name| is_claude_folder(tree, folder, name));
    match landmark.file_name() {
        // A project reads the whole of its own folder.
        _ if landmark == ".claude" => Vec::new(),
        Some(".claude") => IN_CLAUDE_FOLDER.map(|name| landmark.join(name)).into(),
        // Among dotfiles, this may be all that shows a copy of `~/.claude`.
        Some("CLAUDE.md") if is_copy() => IN_CLAUDE_FOLDER.map(|name| folder.join(name)).into(),
        Some(plugin::FOLDER) => {
            [plugin::MANIFEST, plugin::MARKETPLACE].map(|path| landmark.with_file_name(path)).into()
        }
        _ => vec![landmark],
    }
}
