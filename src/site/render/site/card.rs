//! The card that stands for a page in a list.

use itertools::Itertools;
use serde::Serialize;

use super::model::Site;
use super::page::{LinkedText, PageRenderer};
use super::preset;
use super::records::{self, Due};
use crate::base::text::count;
use crate::model::catalog::Module;
use crate::model::claude::component::Kind;
use crate::model::config::Layout;
use crate::site::publication::{Page, Route, Section};

/// A card that lists things has at most this many lines.
const MAX_ROWS: usize = 6;

#[derive(Debug, Default, Serialize)]
pub(super) struct Card {
    pub(super) link: LinkedText,
    pub(super) description: String,
    /// The first of the things that the card lists, each with a detail. They stand in for the
    /// description.
    pub(super) rows: Vec<(String, String)>,
    /// How many things the rows leave out.
    pub(super) more: usize,
    pub(super) facts: Vec<String>,
    pub(super) due: Option<Due>,
}

impl Card {
    pub(super) fn listing(
        link: LinkedText,
        mut rows: Vec<(String, String)>,
        facts: Vec<String>,
    ) -> Self {
        // The line that counts the rest takes the place of a row.
        let more = if rows.len() > MAX_ROWS { rows.len() - MAX_ROWS + 1 } else { 0 };
        rows.truncate(rows.len() - more);
        let named = rows.iter().map(|(name, detail)| match detail.as_str() {
            "" => name.clone(),
            detail => format!("{name} ({detail})"),
        });
        let description = named.chain((more > 0).then(|| format!("and {more} more"))).join(", ");
        Self { link, description, rows, more, facts, due: None }
    }
}

#[derive(Debug, Serialize)]
pub(super) struct CardGroup<'s> {
    title: Option<&'s str>,
    cards: Vec<Card>,
}

/// The cards of a section under their titles. Pages that are in no group have no title.
pub(super) fn groups<'s>(page: &PageRenderer<'s>, section: Section) -> Vec<CardGroup<'s>> {
    let groups = page.shelved(section.folder()).chunk_by(|route| page.site.group_of(route));
    let groups = groups.into_iter().map(|(title, routes)| CardGroup {
        title,
        cards: routes.map(|route| card(page, route)).collect(),
    });
    groups.collect()
}

pub(super) fn card(page: &PageRenderer<'_>, route: &Route<'_>) -> Card {
    let facts = match route.page {
        Page::Module(module) => {
            let tokens = Some(page.site.facts(module).tokens()).filter(|&tokens| tokens > 0);
            let parts = inventory(page.site, &[module])
                .into_iter()
                .map(|(number, noun)| format!("{number} {noun}"));
            let parts = parts.filter(|_| module.layout != Layout::Skills);
            parts.chain(tokens.map(tokens_fact)).collect()
        }
        Page::Preset(preset) => {
            let plan = page.site.publication.catalog.plan(preset.names());
            vec![count(plan.modules.len(), "module"), tokens_fact(preset::session(&plan).tokens())]
        }
        Page::Dependencies | Page::Hooks(_) | Page::Loading(_) => vec!["generated".to_owned()],
        Page::Record(record) => records::facts(record),
        _ => Vec::new(),
    };
    let due = route.page.try_as_record().and_then(records::due);
    let (link, description) = (page.link_to(route), page.site.describe(route));
    Card { link, description, facts, due, ..Card::default() }
}

pub(super) fn tokens_fact(tokens: usize) -> String {
    if tokens < 1000 {
        count(tokens, "token")
    } else {
        format!("{:.1}k tokens", tokens as f64 / 1000.0)
    }
}

/// The rules, commands, agents, skills, hooks and MCP servers that a session gets from these
/// modules, where it gets any.
pub(super) fn inventory(site: &Site<'_>, modules: &[&Module]) -> Vec<(usize, String)> {
    let total = |of: &dyn Fn(&Module) -> usize| modules.iter().map(|module| of(module)).sum();
    let components = [Kind::Rule, Kind::Command, Kind::Agent, Kind::Skill].map(|kind| {
        let loaded = |module: &Module| {
            let files = module.files.iter().filter(|file| file.kind() == Some(kind));
            let files = files.filter(|file| kind == Kind::Rule || !file.is_deferred());
            files.filter(|file| site.facts(module).loading(file).inactive.is_none()).count()
        };
        (total(&loaded), kind.to_string())
    });
    let settings = [
        (total(&|module| site.facts(module).hooks), "hook".to_owned()),
        (total(&|module| site.facts(module).servers), "MCP server".to_owned()),
    ];
    components.into_iter().chain(settings).filter_map(figure).collect()
}

pub(super) fn figure((number, noun): (usize, String)) -> Option<(usize, String)> {
    (number > 0).then(|| (number, if number == 1 { noun } else { noun + "s" }))
}
