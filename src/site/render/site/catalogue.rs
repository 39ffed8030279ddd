//! The catalogue: every module, plugin or skill by category, with what its filters need.

use itertools::Itertools;
use serde::Serialize;

use super::card::{Card, card};
use super::page::{LinkedText, PageRenderer};
use crate::model::catalog::{Maturity, Module};
use crate::model::claude::plugin::{Location, Plugin};
use crate::site::publication::Publication;
use crate::site::render::category_rank;

#[derive(Debug, Serialize)]
pub(super) struct Catalogue<'s> {
    /// `module`, `plugin` or `skill`.
    noun: &'static str,
    total: usize,
    categories: Vec<Category<'s>>,
    /// Each with the number of modules that have it.
    tags: Vec<(&'s str, usize)>,
    presets: Vec<&'s str>,
}

#[derive(Debug, Serialize)]
struct Category<'s> {
    name: &'s str,
    modules: Vec<CatalogueEntry<'s>>,
}

#[derive(Debug, Serialize)]
struct CatalogueEntry<'s> {
    card: Card,
    name: &'s str,
    status: Maturity,
    tags: &'s [String],
    presets: Vec<&'s str>,
    errors: usize,
    /// For a plugin that a marketplace lists and does not hold.
    remote: Option<Remote>,
}

#[derive(Debug, Serialize)]
struct Remote {
    address: LinkedText,
    install: Option<String>,
}

pub(super) fn catalogue<'s>(page: &PageRenderer<'s>) -> Catalogue<'s> {
    let (site, Publication { catalog, root, .. }) = (page.site, page.site.publication);
    let local = site
        .modules()
        .filter_map(|module| Some((module.manifest.category.as_str(), local(page, module)?)));
    let remote = catalog
        .remote_plugins()
        .map(|plugin| (plugin.category.as_deref().unwrap_or("plugins"), remote(page, plugin)));
    // Only a collection has built-in categories.
    let rank = |name| (!root.layout.is_in_place()).then(|| category_rank(name));
    let groups = local.chain(remote).into_group_map().into_iter();
    let groups = groups.sorted_by_key(|&(name, _)| (rank(name), name));
    let categories = groups.map(|(name, modules)| Category { name, modules }).collect_vec();
    let entries = || categories.iter().flat_map(|category| &category.modules);
    let tags = entries().flat_map(|entry| entry.tags).map(String::as_str);
    Catalogue {
        noun: root.layout.noun(),
        total: entries().count(),
        tags: tags.counts().into_iter().sorted().collect(),
        categories,
        presets: site.presets.iter().map(|(preset, _)| preset.name.as_str()).collect(),
    }
}

fn local<'s>(page: &PageRenderer<'s>, module: &'s Module) -> Option<CatalogueEntry<'s>> {
    let site = page.site;
    Some(CatalogueEntry {
        card: card(page, site.map.module(module.name.as_str())?),
        name: module.name.as_str(),
        status: module.manifest.status,
        tags: &module.manifest.tags,
        presets: site.presets_with(module).map(|preset| preset.name.as_str()).collect(),
        errors: site.facts(module).error_count(),
        remote: None,
    })
}

fn remote<'s>(page: &PageRenderer<'s>, plugin: &'s Plugin) -> CatalogueEntry<'s> {
    let text = plugin.source.as_ref().and_then(Location::address).unwrap_or_default();
    let address = LinkedText { url: text.starts_with("https://").then(|| text.clone()), text };
    let author = plugin.author.as_ref().map(|author| format!("by {}", author.name));
    let facts = [author, plugin.version.clone(), plugin.license.clone()];
    CatalogueEntry {
        card: Card {
            link: LinkedText { text: plugin.name.clone(), url: address.url.clone() },
            description: plugin.description.clone().unwrap_or_default(),
            facts: facts.into_iter().flatten().collect(),
            ..Card::default()
        },
        name: &plugin.name,
        status: Maturity::default(),
        tags: plugin.keywords.as_deref().unwrap_or_default(),
        presets: Vec::new(),
        errors: 0,
        remote: Some(Remote { address, install: page.install_plugin(&plugin.name) }),
    }
}
