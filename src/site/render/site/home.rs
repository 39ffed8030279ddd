//! The landing page.

use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

use super::card::{Card, card, figure, inventory};
use super::install::Install;
use super::page::{LinkedText, PageRenderer};
use super::{answers, records};
use crate::base::text::{count, url_path};
use crate::model::records::RecordKind;
use crate::site::publication::Section;
use crate::site::render::by_category;

/// The landing page shows the first cards of a section, and links to the rest.
const CARDS_AT_HOME: usize = 6;
/// More modules than these are shown by category.
const MODULES_AT_HOME: usize = 12;

#[derive(Debug, Serialize)]
pub(super) struct Home {
    install: Option<Install>,
    /// How many there are of each thing, with its name.
    figures: Vec<(usize, String)>,
    /// Each record that has a deadline or a kill date, the earliest first. The visitor's browser
    /// shows those whose date has passed.
    due: Vec<Card>,
    /// Whether this is an idea workspace that has no record yet.
    is_new_workspace: bool,
    sections: Vec<Teaser>,
    /// How many errors the module has, if the whole site is about one.
    errors: Option<LinkedText>,
}

#[derive(Debug, Serialize)]
struct Teaser {
    link: LinkedText,
    description: String,
    cards: Vec<Card>,
}

pub(super) fn home(page: &PageRenderer<'_>) -> Home {
    let site = page.site;
    let modules = site.modules().collect_vec();
    // A workspace shows what it will count, but interviews are usually private.
    let records = RecordKind::VARIANTS.iter().filter_map(|&kind| {
        let is_expected = site.publication.is_workspace && kind != RecordKind::Interview;
        figure((page.shelved(kind.folder()).count(), kind.to_string()))
            .or_else(|| is_expected.then(|| (0, format!("{kind}s"))))
    });
    let only = site.map.only_module();
    let listed = modules.len() + site.publication.catalog.remote_plugins().count();
    let listed =
        figure((listed, site.publication.root.layout.noun().to_owned())).filter(|_| only.is_none());
    // In a folder of skills, the modules and the skills are the same figure.
    let figures = listed.into_iter().chain(inventory(site, &modules)).unique();
    let standard = site.presets.iter().find(|(preset, _)| preset.name == "standard");
    let preset = standard.or(site.presets.first());
    // A workspace leads with its records.
    let is_later = |section: &&Section| !(modules.is_empty() && **section == Section::Records);
    let sections = Section::VARIANTS.iter().sorted_by_key(is_later);
    Home {
        install: (preset.map(|(preset, plan)| page.install_preset(preset, plan)))
            .or_else(|| page.install_in_place(only?))
            .or_else(|| page.add_marketplace()),
        errors: only.and_then(|module| {
            let errors = Some(site.facts(module).error_count()).filter(|&errors| errors > 0)?;
            Some(page.module_link(&module.name).named(count(errors, "error")))
        }),
        figures: figures.chain(records).collect(),
        is_new_workspace: site.publication.is_workspace && site.publication.root.records.is_empty(),
        due: records::by_due_date(page).map(|route| card(page, route)).collect(),
        sections: sections.filter_map(|&section| teaser(page, section)).collect(),
    }
}

fn teaser(page: &PageRenderer<'_>, section: Section) -> Option<Teaser> {
    let site = page.site;
    let route = site.map.section(section)?;
    let card = |route| card(page, route);
    if let Some(module) = site.map.only_module().filter(|_| section == Section::Modules) {
        let cards = answers::cards(page, module);
        let link = page.module_link(&module.name).named("Overview");
        return Some(Teaser { link, description: String::new(), cards });
    }
    let cards = match section {
        // The whole catalogue of a marketplace is on its landing page.
        Section::Modules if site.publication.root.layout.is_in_place() => return None,
        Section::Modules if site.modules().count() > MODULES_AT_HOME => {
            let categories = by_category(site.modules()).into_iter().map(|(name, modules)| {
                let url = format!("{}?category={}", page.href(route), url_path(name));
                let rows = modules.iter().map(|module| (module.name.to_string(), String::new()));
                let link = LinkedText { text: name.to_owned(), url: Some(url) };
                Card::listing(link, rows.collect(), vec![count(modules.len(), "module")])
            });
            categories.collect()
        }
        Section::Modules => {
            let routes = site.modules().filter_map(|module| site.map.module(module.name.as_str()));
            routes.map(card).collect()
        }
        Section::Records => records::by_urgency(page).take(CARDS_AT_HOME).map(card).collect(),
        section => page.shelved(section.folder()).take(CARDS_AT_HOME).map(card).collect(),
    };
    Some(Teaser { link: page.link_to(route), description: site.describe(route), cards })
}
