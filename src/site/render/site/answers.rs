//! The landing page of a site that has one module: the questions that someone new to it would ask.
//! Each has the answer in short, and links to the section that has all of it.

use itertools::Itertools;

use super::card::{Card, tokens_fact};
use super::components::ComponentRow;
use super::hooks::EventRows;
use super::model::without_plugin;
use super::overview::ModuleOverview;
use super::page::PageRenderer;
use super::permissions::PermissionsView;
use super::setup::{self, SetupView};
use crate::base::text::{count, one_line};
use crate::model::catalog::Module;

type Rows = Vec<(String, String)>;

pub(super) fn cards<'s>(page: &PageRenderer<'s>, module: &'s Module) -> Vec<Card> {
    let SetupView { overview, is_whole, costs, components, access, servers, .. } =
        setup::setup(page, module);
    let ModuleOverview { tokens, events, .. } = overview;
    let mut cards = Vec::new();
    let mut answer = |id: &str, question: &str, rows: Rows, facts: Vec<String>| {
        let link = page.section_link(question, module, id);
        if !rows.is_empty() {
            cards.push(Card::listing(link, rows, facts));
        } else if is_whole {
            let description = "This set-up adds nothing here.".to_owned();
            cards.push(Card { link, description, ..Card::default() });
        }
    };
    // What waits for certain files comes last, and is counted apart.
    let named = |list: &[ComponentRow], is_wanted: fn(&ComponentRow) -> bool| -> Rows {
        let wanted = list.iter().filter(|component| is_wanted(component));
        let rows = wanted.sorted_by_key(|component| component.place.is_some()).map(|component| {
            let name = without_plugin(module, &component.link.text);
            (name, component.place.as_deref().map(|place| one_line(place, 24)).unwrap_or_default())
        });
        rows.collect()
    };

    let told = costs.into_iter().map(|(link, tokens)| (link.text, tokens_fact(tokens))).collect();
    answer("context", "What is Claude told in every session?", told, vec![tokens_fact(tokens)]);

    let commands = named(&components.commands, |command| command.is_for_user);
    let skills = named(&components.skills, |skill| skill.is_for_user);
    let facts = [counted(&commands, "command"), counted(&skills, "skill")].concat();
    let section = if is_whole || !commands.is_empty() { "commands" } else { "skills" };
    answer(section, "Which commands can I type?", [commands, skills].concat(), facts);

    for (noun, question, list) in [
        ("skill", "Which skills can Claude use?", &components.skills),
        ("agent", "Which agents can it hand work to?", &components.agents),
    ] {
        let rows = named(list, |component| component.is_for_model);
        let facts = counted(&rows, noun);
        answer(&format!("{noun}s"), question, rows, facts);
    }
    if is_whole {
        let facts = vec![format!("{} mode", access.mode)];
        answer("permissions", "What is allowed and denied?", rule_rows(&access), facts);
    }
    let facts = vec![count(page.site.facts(module).hooks, "hook")];
    answer("hooks", "Which hooks run, and when?", event_rows(&events), facts);

    let started = servers.into_iter().filter(|server| server.inactive.is_none());
    let rows = started.map(|server| (server.name, server.transport)).collect_vec();
    let facts = vec![count(rows.len(), "server")];
    answer("servers", "Which MCP servers start?", rows, facts);
    cards
}

/// How many of the components in `rows` every session has, and how many wait for certain files.
fn counted(rows: &Rows, noun: &str) -> Vec<String> {
    let waiting = rows.iter().filter(|(_, place)| !place.is_empty()).count();
    let figures = [(rows.len() - waiting, ""), (waiting, " for certain files")].into_iter();
    let figures = figures.filter(|&(number, _)| number > 0);
    figures.map(|(number, limit)| count(number, noun) + limit).collect()
}

fn rule_rows(access: &PermissionsView<'_>) -> Rows {
    let lists = [("deny", "Denied"), ("ask", "Asks first"), ("allow", "Allowed")];
    let rows = lists.map(|(key, label)| {
        let list = access.permissions.iter().find(|list| list.key == key);
        let rules = list.map_or("no rule".to_owned(), |list| count(list.values.len(), "rule"));
        (label.to_owned(), rules)
    });
    rows.into()
}

fn event_rows(events: &[EventRows]) -> Rows {
    let rows = events.iter().filter_map(|event| {
        let running = event.hooks.iter().filter(|hook| hook.inactive.is_none()).count();
        (running > 0).then(|| (event.name.clone(), count(running, "hook")))
    });
    rows.collect()
}
