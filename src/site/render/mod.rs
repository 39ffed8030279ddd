//! Turns a checked publication into artefacts in memory: INDEX.md, the site, bundles and plugins.

mod artefact;
pub(crate) mod bundle;
pub(crate) mod index;
pub(crate) mod marketplace;
pub(crate) mod records_index;
pub(crate) mod site;
pub(crate) mod theme;

use itertools::Itertools;

use crate::model::catalog::{CATEGORIES, Module};
pub(crate) use artefact::Artefact;

/// The built-in categories in their order, then the others by name.
fn by_category<'a>(modules: impl Iterator<Item = &'a Module>) -> Vec<(&'a str, Vec<&'a Module>)> {
    let groups = modules.into_group_map_by(|module| module.manifest.category.as_str());
    groups.into_iter().sorted_by_key(|&(name, _)| (category_rank(name), name)).collect()
}

fn category_rank(name: &str) -> usize {
    CATEGORIES.iter().position(|&known| known == name).unwrap_or(usize::MAX)
}
