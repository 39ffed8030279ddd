//! `marketplace.json`: where each of its plugins lies.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rayon::prelude::*;

use super::manifest::{MISPLACED, ManifestValue};
use crate::base::diagnostic::{Diagnostic, Source, rules, suggest};
use crate::base::fs;
use crate::base::json::{self, Node};
use crate::base::tree::{self, FileTree};
use crate::model::catalog::{Catalog, Module};
use crate::model::claude::plugin::{self, Marketplace, REMOTE_SOURCES};

rules! {
    /// A marketplace lacks a required key, or one of its entries cannot be installed.
    ///
    /// A marketplace needs `name`, `owner.name` and `plugins`. Each entry needs a `name` of its own
    /// and a `source`: a folder such as `./plugins/review`, or an object whose `source` is `github`,
    /// `url`, `git-subdir`, `npm`, `archive` or `command`.
    INVALID: Error = "marketplace-invalid";

    /// A marketplace entry names a folder that is missing or that leaves the marketplace.
    ///
    /// The folder is relative to the one that holds `.claude-plugin/`. `metadata.pluginRoot` applies
    /// only to a bare name, never to a path that starts with `./`.
    SOURCE_MISSING: Error = "marketplace-source-missing";

    /// A plugin lies beside those of a marketplace, and the marketplace does not list it.
    ///
    /// Nobody can install it. Add an entry to `plugins`, or move the folder elsewhere.
    UNLISTED: Warning = "plugin-unlisted";
}

/// Reads every plugin that has a local source. Remote plugins are only listed.
pub(in crate::model::layout) fn read(tree: &dyn FileTree, root_name: &str) -> Catalog {
    let mut catalog = Catalog::default();
    read_into(&mut catalog, tree, root_name).into_iter().for_each(|plugin| catalog.add(plugin));
    catalog
}

/// Adds the marketplace itself and its faults to `catalog`, and returns its local plugins.
pub(in crate::model::layout) fn read_into(
    catalog: &mut Catalog,
    tree: &dyn FileTree,
    root_name: &str,
) -> Vec<Module> {
    let parsed = super::read_json(tree, plugin::MARKETPLACE.as_ref(), &mut catalog.faults);
    let mut local = Vec::new();
    if let Some((source, node)) = &parsed {
        catalog.marketplace = Some(Marketplace::read(node));
        catalog.faults.extend(missing_keys(source, node));
        let (entries, base) = (entries(node), plugin_root(node));
        let mut names = HashSet::new();
        for entry in entries.iter().map(|node| ManifestValue { source, node }) {
            match ensure_named(entry, &mut names).and_then(|()| folder(tree, entry, base)) {
                Ok(folder) => local.extend(folder.map(|folder| (folder, Some(entry)))),
                Err(fault) => catalog.faults.push(fault),
            }
        }
        catalog.faults.extend(unlisted(tree, local.iter().map(|(dir, _)| dir.as_path()), entries));
    }
    if tree.exists(plugin::MANIFEST.into()) && local.iter().all(|(folder, _)| folder != "") {
        local.push((Utf8PathBuf::new(), None));
    }
    let plugins = local
        .par_iter()
        .with_max_len(1)
        .map(|(dir, entry)| super::read(tree, dir, *entry, root_name));
    let mut plugins: Vec<_> = plugins.collect();
    excuse_loaded(&mut plugins);
    plugins
}

/// Reads the plugins that the marketplace lists by a repository's address and a path, where this
/// tree has a plugin at that path. The address is then usually that of the marketplace itself.
pub(in crate::model::layout) fn read_own_remotes(tree: &dyn FileTree) -> Vec<Module> {
    let parsed = super::read_json(tree, plugin::MARKETPLACE.into(), &mut Vec::new());
    let listed = parsed.iter().flat_map(|(_, marketplace)| entries(marketplace));
    let paths = listed.filter_map(|entry| entry.get("source")?.text("path"));
    let dirs = paths.map(|path| fs::normalize(path.into())).unique();
    let dirs = dirs.filter(|dir| dir != "" && tree::is_inside(dir));
    let dirs = dirs.filter(|dir| tree.is_file(&dir.join(plugin::MANIFEST)));
    dirs.map(|dir| super::read(tree, &dir, None, dir.file_name().unwrap_or_default())).collect()
}

/// What lies in one plugin's `.claude-plugin` is not misplaced if another entry loads it from there.
fn excuse_loaded(plugins: &mut [Module]) {
    let files = plugins.iter().flat_map(|plugin| &plugin.files).filter(|file| file.is_loaded());
    let origins = files.map(|file| &file.origin);
    let loaded =
        origins.filter(|path| path.as_str().contains(plugin::FOLDER)).cloned().collect_vec();
    for plugin in plugins {
        plugin.faults.retain(|fault| {
            fault.rule != MISPLACED || !loaded.iter().any(|path| path.starts_with(&fault.path))
        });
    }
}

/// A `marketplace.json` from which single plugins are read, as a session reads the enabled ones.
#[derive(Debug)]
pub(crate) struct Listing {
    source: Source,
    node: Node,
}

impl Listing {
    pub(crate) fn parse(source: Source) -> Option<Self> {
        Some(Self { node: json::parse(&source, &mut Vec::new())?, source })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    /// Reads a plugin from the marketplace's own tree, if its source is a folder there.
    pub(crate) fn read_in_place(&self, tree: &dyn FileTree, name: &str) -> Option<Module> {
        let entry = self.entry(name)?;
        let dir = folder(tree, entry, plugin_root(&self.node)).ok()??;
        Some(super::read(tree, &dir, Some(entry), name))
    }

    /// Reads a plugin from the copy that the client has installed.
    pub(crate) fn read_installed(&self, copy: &dyn FileTree, name: &str) -> Option<Module> {
        Some(super::read(copy, "".into(), Some(self.entry(name)?), name))
    }

    fn entry(&self, name: &str) -> Option<ManifestValue<'_>> {
        let is_named = |entry: &&Node| entry.text("name") == Some(name);
        let node = entries(&self.node).iter().find(is_named)?;
        Some(ManifestValue { source: &self.source, node })
    }
}

fn entries(marketplace: &Node) -> &[Node] {
    marketplace.items_of("plugins")
}

fn plugin_root(marketplace: &Node) -> Option<&str> {
    marketplace.get("metadata")?.text("pluginRoot")
}

fn missing_keys(source: &Source, marketplace: &Node) -> Vec<Diagnostic> {
    let has_name = |node: &Node| node.text("name").is_some();
    let required = [
        (has_name(marketplace), "name", "\"my-plugins\""),
        (marketplace.get("owner").is_some_and(has_name), "owner", "{ \"name\": \"...\" }"),
        (marketplace.get("plugins").and_then(Node::as_array).is_some(), "plugins", "[...]"),
    ];
    let missing =
        required.into_iter().filter(|(is_there, ..)| !is_there).map(|(_, key, example)| {
            let span = marketplace.get(key).unwrap_or(marketplace).span.clone();
            let message = format!("without a valid `{key}`, nobody can add this marketplace");
            INVALID.at_span(source, span, message, format!("write \"{key}\": {example}"))
        });
    missing.collect()
}

fn ensure_named<'a>(
    entry: ManifestValue<'a>,
    taken: &mut HashSet<&'a str>,
) -> Result<(), Diagnostic> {
    let ManifestValue { source, node } = entry;
    match node.get("name").and_then(|name| Some((name.as_str()?, name.span.clone()))) {
        Some((name, _)) if taken.insert(name) => Ok(()),
        Some((name, span)) => {
            let message = format!("an earlier entry is also named `{name}`");
            Err(INVALID.at_span(source, span, message, "rename one of them, or remove it"))
        }
        None => {
            Err(INVALID.at_span(source, node.span.clone(), "this entry has no `name`", "add one"))
        }
    }
}

/// The folder of an entry's plugin, or `None` for a remote plugin. `base` is the `pluginRoot`.
fn folder(
    tree: &dyn FileTree,
    entry: ManifestValue<'_>,
    base: Option<&str>,
) -> Result<Option<Utf8PathBuf>, Diagnostic> {
    let node = entry.node.get("source").unwrap_or(entry.node);
    let invalid = |message: &str, help: String| {
        INVALID.at_span(entry.source, node.span.clone(), message, help)
    };
    let Some(written) = node.as_str() else {
        let kind = node.text("source");
        let kinds = REMOTE_SOURCES.map(|(kind, _)| kind);
        return match REMOTE_SOURCES.iter().find(|(known, _)| Some(*known) == kind) {
            Some((_, key)) if node.get(key).is_some() => Ok(None),
            Some((_, key)) => {
                Err(invalid(&format!("this source has no `{key}`"), format!("add \"{key}\"")))
            }
            None => {
                let help = format!(
                    "write \"./FOLDER\", or an object whose `source` is {}",
                    kinds.join(", ")
                );
                Err(invalid("this entry has no source that Claude Code knows", help))
            }
        };
    };
    let path = match base {
        _ if written.starts_with("./") || written.starts_with("..") || written == "." => {
            written.into()
        }
        Some(base) if !written.contains('/') => Utf8Path::new(base).join(written),
        _ => {
            let message = format!("the source `{written}` does not start with `./`");
            return Err(invalid(&message, format!("write \"./{written}\" for a folder")));
        }
    };
    let folder = fs::normalize(&path);
    let (how, help) = if !tree::is_inside(&folder) {
        ("leaves the marketplace", "move the plugin into it, or use a remote source".to_owned())
    } else if !tree.is_folder(&folder) {
        let beside = tree.list(folder.parent().unwrap_or(&folder)).unwrap_or_default();
        let names = beside.iter().map(|entry| entry.name.as_str());
        let otherwise = "correct the path, or remove this entry";
        ("is not a folder", suggest(folder.file_name().unwrap_or_default(), names, otherwise))
    } else {
        return Ok(Some(folder));
    };
    let message = format!("the source `{written}` {how}, so the plugin cannot be installed");
    Err(SOURCE_MISSING.at_span(entry.source, node.span.clone(), message, help))
}

/// Only the folders beside listed plugins are looked at, since a plugin elsewhere may be an example
/// or a test. An entry with the folder's name counts as listing it, whatever its source is.
fn unlisted<'a>(
    tree: &dyn FileTree,
    listed: impl Iterator<Item = &'a Utf8Path>,
    entries: &[Node],
) -> Vec<Diagnostic> {
    let listed: HashSet<_> = listed.collect();
    let names: HashSet<_> = entries.iter().filter_map(|entry| entry.text("name")).collect();
    let parents = listed.iter().filter_map(|dir| dir.parent()).chain(["plugins".into()]).unique();
    let beside = parents.flat_map(|parent| {
        let entries = tree.list(parent).unwrap_or_default().into_iter();
        entries
            .filter(|entry| !names.contains(&*entry.name))
            .map(move |entry| parent.join(entry.name))
    });
    let findings = beside.filter(|dir| !listed.contains(dir.as_path())).filter_map(|dir| {
        let manifest = dir.join(plugin::MANIFEST);
        let message = format!("the marketplace does not list the plugin in `{dir}`");
        let help = format!("add an entry with \"source\": \"./{dir}\" to {}", plugin::MARKETPLACE);
        tree.is_file(&manifest).then(|| UNLISTED.for_file(&manifest, message, help))
    });
    findings.collect()
}
