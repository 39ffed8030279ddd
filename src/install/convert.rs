//! Makes a collection of a source in another layout, such as a plugin, as `ccgm import` would.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;
use rayon::prelude::*;

use crate::base::tree::{FileTree, Memory};
use crate::install::import;
use crate::model::catalog::{Catalog, Module, ModuleName, Scope};
use crate::model::claude::component::Kind;
use crate::model::claude::plugin::{Location, Plugin};
use crate::model::layout::{Layout, collection};

/// Which modules to convert, and for which folder.
#[derive(Debug)]
pub(crate) struct Wanted<'a> {
    /// A plugin's hooks have to name their scripts in this scope's Claude folder.
    pub(crate) scope: Scope,
    /// Each is `NAME`, or `PLUGIN:SKILL` for one skill. `None` stands for every module.
    pub(crate) only: Option<Vec<&'a str>>,
}

/// By the name of each module: what is known of it, or why it could not be converted.
pub(super) type Conversions = BTreeMap<String, Result<ConversionNotes, String>>;

/// What a converted module's manifest has no place for.
#[derive(Debug, Clone, Default)]
pub(super) struct ConversionNotes {
    /// The targets of the files that came along though nothing names them.
    pub(super) companions: BTreeSet<Utf8PathBuf>,
    /// For a single skill, the others that it refers to, each as `NAME` or `PLUGIN:NAME`.
    pub(super) siblings: Vec<String>,
}

/// The name of the module that `NAME` or `PLUGIN:SKILL` becomes.
pub(crate) fn module_name(wanted: &str) -> String {
    wanted.replace(':', ".")
}

/// The `wanted` modules of `source`, which was read from `tree`.
pub(super) fn convert(
    tree: &dyn FileTree,
    source: &Catalog,
    wanted: &Wanted<'_>,
) -> Result<(Catalog, Conversions)> {
    let all = || source.modules().map(|module| module.name.as_str()).collect_vec();
    let imports = wanted.only.clone().unwrap_or_else(all).into_par_iter().filter_map(|text| {
        let (name, skill) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let options = import::ImportOptions {
            name: ModuleName::new(&module_name(text)),
            only_skill: skill.map(Into::into),
            for_project: wanted.scope == Scope::Project,
            with_companions: true,
            ..import::ImportOptions::default()
        };
        let module = source.module(name)?;
        let siblings = siblings(source, module, skill);
        Some((module_name(text), import::convert(tree, &[module], options), siblings))
    });
    let (mut converted, mut conversions) = (Memory::default(), Conversions::new());
    for (name, import, siblings) in imports.collect::<Vec<_>>() {
        import.iter().try_for_each(|import| import.add_to(&mut converted))?;
        let companions = import.map(|import| import.companions.into_keys().collect());
        let notes = companions.map(|companions| ConversionNotes { companions, siblings });
        conversions.insert(name, notes.map_err(|error| format!("{error:#}")));
    }
    for Plugin { name, source, .. } in source.remote_plugins() {
        let Some(address) = source.as_ref().and_then(Location::address) else { continue };
        let advice = format!("`{name}` is kept at {address:?}; use that as the source");
        conversions.insert(name.clone(), Err(advice));
    }
    Ok((collection::read(&converted), conversions))
}

/// What a skill that is taken by itself refers to among the other things in its source.
fn siblings(source: &Catalog, module: &Module, skill: Option<&str>) -> Vec<String> {
    let components = module.files.iter().filter_map(|file| Some((file, file.component.as_ref()?)));
    let (folder, others) = match (module.layout, skill) {
        (Layout::Skills, _) => {
            let others = source.modules().filter(|other| other.name != module.name);
            (Some(&*module.dir), others.map(|other| other.name.to_string()).collect_vec())
        }
        (Layout::Plugin, Some(skill)) => {
            let (own, others): (Vec<_>, Vec<_>) =
                components.partition(|(_, found)| found.kind == Kind::Skill && found.name == skill);
            let others = others.iter().filter(|(_, other)| other.name != skill);
            let others = others.map(|(_, other)| format!("{}:{}", module.name, other.name));
            (own.first().and_then(|(file, _)| file.origin.parent()), others.unique().collect())
        }
        _ => return Vec::new(),
    };
    let files =
        module.files.iter().filter(|file| folder.is_some_and(|own| file.origin.starts_with(own)));
    let texts = files.filter_map(|file| Some(file.source.as_ref()?.text.as_str())).collect_vec();
    others.into_iter().filter(|other| texts.iter().any(|text| refers_to(text, other))).collect()
}

/// A name may be an ordinary word, so it counts only as a path, a command or a skill.
fn refers_to(text: &str, sibling: &str) -> bool {
    let (plugin, name) = sibling.split_once(':').unwrap_or(("", sibling));
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_path =
            (before.ends_with("../") || before.ends_with("skills/")) && after.starts_with('/');
        let is_command = before.ends_with(" /") || before.ends_with("`/");
        let is_qualified = !plugin.is_empty() && before.ends_with(&format!("{plugin}:"));
        let is_named = before.ends_with('`')
            && ["` skill", "` agent"].iter().any(|end| after.starts_with(end));
        is_path
            || is_named
            || ((is_command || is_qualified)
                && !after.starts_with(is_in_name)
                && !after.starts_with('/'))
    })
}
