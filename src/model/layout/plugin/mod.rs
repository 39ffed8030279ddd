//! A plugin, and a marketplace of plugins. Each plugin becomes one module.

mod extensions;
mod manifest;
pub(super) mod marketplace;
mod values;

use camino::{Utf8Path, Utf8PathBuf};

use super::Layout;
use super::gather::{Gatherer, SKILL, module_name, wrapped};
use crate::base::diagnostic::{Diagnostic, Rule, Source};
use crate::base::json::{self, Node};
use crate::base::tree::{self, FileTree};
use crate::model::catalog::{Manifest, Module, PluginNames, Scope};
use crate::model::claude::component::Kind;
use crate::model::claude::plugin::{self, Plugin};
use crate::model::claude::{mcp, settings};
use manifest::{Declarations, ManifestValue};

pub(crate) const RULES: &[&[&Rule]] = &[manifest::RULES, values::RULES, marketplace::RULES];

/// Reads the plugin in `dir`, with its `entry` in a marketplace if it has one. `folder_name` names
/// a plugin that has no other name.
fn read(
    tree: &dyn FileTree,
    dir: &Utf8Path,
    entry: Option<ManifestValue<'_>>,
    folder_name: &str,
) -> Module {
    let mut faults = Vec::new();
    let parsed = read_json(tree, &dir.join(plugin::MANIFEST), &mut faults);
    let declared = Declarations { own: parsed.as_ref().map(ManifestValue::of), entry };
    let mut module = describe(dir, declared, folder_name);
    faults.extend(manifest::check(tree, dir, declared));
    module.faults = faults;
    let mut files = Gatherer::new(tree, module);
    components(&mut files, declared);
    // Whoever lists the skills has left out the others on purpose.
    if declared.iter().all(|declaration| declaration.node.get("skills").is_none()) {
        let unloaded = manifest::skills_at_top(&files);
        files.module.faults.extend(unloaded);
    }
    hooks(&mut files, declared);
    servers(&mut files, declared);
    extensions::read(&mut files, declared);
    let mut module = files.finish();
    module.read_tests(tree, "".into());
    if let Some((source, node)) = parsed {
        (module.source, module.json) = (source, node);
    }
    module
}

/// Reads a plugin that lies at the top of a tree.
pub(super) fn read_alone(tree: &dyn FileTree, root_name: &str) -> Module {
    read(tree, "".into(), None, root_name)
}

/// Reads the plugins that lie directly in a folder of skills, where the client loads them too.
pub(super) fn read_each_in(tree: &dyn FileTree, folder: &Utf8Path) -> Vec<Module> {
    let entries = tree.list(folder).unwrap_or_default();
    let plugins = entries.iter().map(|entry| (folder.join(&entry.name), &entry.name));
    let plugins = plugins.filter(|(dir, _)| tree.is_file(&dir.join(plugin::MANIFEST)));
    plugins.map(|(dir, name)| read(tree, &dir, None, name)).collect()
}

/// Whether the client refuses to load a plugin, for a fault in its manifest or in its entry.
pub(crate) fn is_rejected(plugin: &Module) -> bool {
    let has_manifest = !plugin.source.text.is_empty();
    let is_fatal = |fault: &Diagnostic| {
        fault.rule == manifest::REJECTED || !has_manifest && fault.path.ends_with(plugin::MANIFEST)
    };
    plugin.plugin.is_some() && plugin.faults.iter().any(is_fatal)
}

fn read_json(
    tree: &dyn FileTree,
    path: &Utf8Path,
    faults: &mut Vec<Diagnostic>,
) -> Option<(Source, Node)> {
    if !tree.exists(path) {
        return None;
    }
    let source = tree.source(path).map_err(|fault| faults.push(fault)).ok()?;
    let node = json::parse(&source, faults)?;
    Some((source, node))
}

/// The module without its files.
fn describe(dir: &Utf8Path, declared: Declarations<'_>, folder_name: &str) -> Module {
    let [own, entry] = [declared.own, declared.entry]
        .map(|declaration| declaration.map(|found| Plugin::read(found.node)).unwrap_or_default());
    let listed_as = Some(entry.name.clone()).filter(|name| !name.is_empty());
    let about = own.or(entry);
    let prefix = if about.name.is_empty() { folder_name.to_owned() } else { about.name };
    let name = listed_as.as_deref().unwrap_or(&prefix);
    let description = about.description.as_deref().unwrap_or_default();
    let manifest = Manifest {
        display_name: name.to_owned(),
        category: about.category.unwrap_or_else(|| "plugins".to_owned()),
        scope: vec![Scope::Global, Scope::Project],
        tags: about.keywords.unwrap_or_default(),
        author: about.author.map(|author| author.name),
        license: about.license,
        version: about.version,
        ..Manifest::minimal(module_name(name), description, Scope::Global)
    };
    let mut module = Module::in_place(Layout::Plugin, dir.to_owned(), manifest);
    module.plugin = Some(PluginNames { prefix, listed_as, dependencies: about.dependencies });
    module
}

/// In `plugin.json`, a key replaces the default folder, except for skills. In a marketplace's
/// entry it always adds to it.
fn components(files: &mut Gatherer<'_>, declared: Declarations<'_>) {
    let with_default = |key, folder: &str| {
        let is_replaced = declared.own.is_some_and(|own| own.node.get(key).is_some());
        declared.paths(key).into_iter().chain((!is_replaced).then(|| Utf8PathBuf::from(folder)))
    };
    for (key, kind) in [("commands", Kind::Command), ("agents", Kind::Agent)] {
        for path in with_default(key, key) {
            match files.kind(&path) {
                Some(tree::FileKind::Folder) => files.components(&path, kind),
                _ => files.component(&path, kind, path.file_stem().unwrap_or_default()),
            }
        }
    }
    // Entries that share the marketplace's top folder each take only the skills that they list.
    let is_selection = declared.entry.is_some_and(|ManifestValue { node, .. }| {
        matches!(node.text("source"), Some("." | "./")) && node.get("skills").is_some()
    });
    let default = match files.kind("skills".into()) {
        _ if is_selection => None,
        None if files.kind(SKILL.into()).is_some() => Some(Utf8PathBuf::new()),
        _ => Some("skills".into()),
    };
    for folder in declared.paths("skills").into_iter().chain(default) {
        if files.kind(&folder.join(SKILL)).is_some() {
            let name = folder.file_name().unwrap_or(files.module.name.as_str()).to_owned();
            files.skill(&folder, &name);
        } else {
            files.skills(&folder);
        }
    }
    with_default("outputStyles", "output-styles").for_each(|path| files.output_styles(&path));
}

/// The client reads only `hooks` and `modules` from a plugin's hooks file.
fn hooks(files: &mut Gatherer<'_>, Declarations { own, entry }: Declarations<'_>) {
    let from_entry = entry.into_iter().flat_map(|entry| entry.objects("hooks"));
    let is_replaced = own.is_none() && from_entry.clone().next().is_some();
    let default = (!is_replaced).then(|| plugin::HOOKS.into());
    for path in default.into_iter().chain(own.into_iter().flat_map(|own| own.paths("hooks"))) {
        let Some(file) = files.fragment(&path, settings::FILE) else { continue };
        let (Some(source), Some(node)) = (&file.source, &mut file.fragment) else { continue };
        let whole = (source.clone(), node.clone());
        if let json::NodeKind::Object(members) = &mut node.kind {
            members.retain(|member| member.key == "hooks");
        }
        files.module.faults.extend(manifest::missing_wrapper(ManifestValue::of(&whole)));
        extensions::hook_modules(files, &path, ManifestValue::of(&whole));
    }
    // Faulty hooks in the manifest have been reported as the reason why the plugin is rejected.
    let inline = own.into_iter().flat_map(|own| own.objects("hooks"));
    let inline = inline.filter(|hooks| values::in_hooks(hooks.node).is_empty());
    for ManifestValue { source, node } in inline.chain(from_entry) {
        if node.get("hooks").is_none() {
            files.inline(source, "hooks", node, settings::FILE);
        }
    }
}

fn servers(files: &mut Gatherer<'_>, declared: Declarations<'_>) {
    let Declarations { own, entry } = declared;
    let listed = declared.paths(mcp::KEY).into_iter();
    for path in listed.filter(|path| path.extension() == Some("json")).chain([mcp::FILE.into()]) {
        let file = files.fragment(&path, mcp::FILE);
        // In a plugin the wrapper is optional. It is added here, so that all fragments look alike.
        if let Some(node) = file.and_then(|file| file.fragment.as_mut())
            && node.get(mcp::KEY).is_none()
        {
            *node = wrapped(node.clone(), mcp::KEY);
        }
    }
    let inline = own.into_iter().flat_map(|own| own.objects(mcp::KEY));
    let inline = inline.filter(|servers| values::in_servers(servers.node).is_empty());
    let from_entry = entry.into_iter().flat_map(|entry| entry.objects(mcp::KEY));
    for ManifestValue { source, node } in inline.chain(from_entry) {
        files.inline(source, mcp::KEY, node, mcp::FILE);
    }
}
