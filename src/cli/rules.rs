//! Every rule in one table, from which the rule reference and `ccgm explain` are made.

use camino::Utf8Path;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::base::diagnostic::example::{Example, ExampleSide, ExampleStep};
use crate::base::diagnostic::{Rule, suggest};
use crate::base::text::{longest_backticks, template};
use crate::base::{diagnostic, json};
use crate::builtin::gate;
use crate::check::{checker, lint, stale, unreached};
use crate::install::project::lock;
use crate::model::{catalog, config, layout, records};
use crate::site::publication::{pages, verify};
use crate::site::{diagram, markdown};

/// The rules under the headings of the rule reference.
pub(crate) const GROUPS: &[(&str, &[&[&Rule]])] = &[
    ("Files", &[diagnostic::RULES, json::RULES, config::RULES, lock::RULES]),
    ("Manifests and presets", layout::collection::RULES),
    ("Modules", catalog::RULES),
    ("Plugins and marketplaces", layout::PLUGIN_RULES),
    ("Releases of plugins", &[checker::releases::RULES]),
    ("Settings and hooks", lint::SETTINGS_RULES),
    ("Permission policy", lint::policy::RULES),
    ("The gate", &[gate::diagnose::RULES]),
    ("Commands of hooks and servers", lint::HOOK_RULES),
    ("Rules, commands, agents and skills", lint::COMPONENT_RULES),
    ("Instructions that are never reached", unreached::RULES),
    ("Across modules", lint::CROSS_MODULE_RULES),
    ("Instructions that are no longer true", stale::RULES),
    ("Supply chain", &[lint::supply_chain::RULES, lint::credentials::RULES]),
    ("Context budget", &[lint::budget::RULES, lint::listing::RULES]),
    ("One machine: `ccgm doctor`", &[lint::machine::RULES]),
    ("Records", records::RULES),
    ("Pages, diagrams and links", OF_SITE),
];

/// The rules that run only where there is a site.
pub(crate) const OF_SITE: &[&[&Rule]] =
    &[markdown::RULES, pages::RULES, diagram::RULES, verify::RULES];

pub(crate) fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, tables)| tables.concat())
}

/// The rule with this id, or advice on what may have been meant.
pub(crate) fn find(id: &str) -> Result<&'static Rule, String> {
    all()
        .find(|rule| rule.id == id)
        .ok_or_else(|| suggest(id, all().map(|rule| rule.id), "`ccgm explain` lists the rules"))
}

/// The rule reference in Markdown, which is `docs/rules.md`.
pub(crate) fn reference() -> Result<String, minijinja::Error> {
    let groups = GROUPS.iter().map(|(title, tables)| {
        json!({ "title": title, "rules": tables.concat().into_iter().map(entry).collect_vec() })
    });
    template!("text/rules.md").render(&json!({ "groups": groups.collect_vec() }))
}

/// One rule's summary, explanation and example, for a terminal.
pub(crate) fn explain(rule: &Rule) -> Result<String, minijinja::Error> {
    template!("text/rule.txt").render(&entry(rule))
}

fn entry(rule: &Rule) -> Value {
    let example = Example::parse(rule.example).map(|example| {
        let (wrong, right) = (example.steps(ExampleSide::Wrong), example.steps(ExampleSide::Right));
        // What the right version shares with the wrong one is not shown a second time.
        let changed = right.iter().filter(|step| !wrong.contains(step));
        json!({
            "wrong": wrong.iter().filter_map(listing).collect_vec(),
            "consequence": example.consequence,
            "report": format!("$ ccgm {}\n{}", example.arguments, example.report.trim_end()),
            "right": changed.filter_map(listing).collect_vec(),
        })
    });
    json!({
        "id": rule.id,
        "severity": rule.severity,
        "summary": rule.summary(),
        "explanation": rule.explanation(),
        "example": example,
    })
}

/// A step of an example as a block of code, if readers are shown it.
fn listing(step: &ExampleStep<'_>) -> Option<Value> {
    let (path, language, text) = match step {
        ExampleStep::File { is_shown: false, .. } => return None,
        ExampleStep::File { path, text, .. } => {
            (Some(path), Utf8Path::new(path).extension(), &**text)
        }
        ExampleStep::Shell(command) => (None, Some("sh"), *command),
    };
    Some(json!({
        "path": path,
        "language": language.unwrap_or("text"),
        "fence": "`".repeat(longest_backticks(text).max(2) + 1),
        "text": text.trim_end(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_has_its_own_id_a_summary_and_an_explanation() {
        assert_eq!(all().map(|rule| rule.id).duplicates().collect_vec(), [""; 0]);
        for rule in all() {
            assert!(rule.id.chars().all(|c| c.is_ascii_lowercase() || c == '-'), "{}", rule.id);
            assert!(rule.summary().ends_with('.'), "{}: the summary is one line", rule.id);
            assert!(!rule.explanation().is_empty(), "{} has no explanation", rule.id);
        }
    }

    #[test]
    fn the_rule_reference_is_current() {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md"));
        assert!(
            page.unwrap() == reference().unwrap(),
            "docs/rules.md is stale: run `cargo run -q -- explain --all > docs/rules.md`"
        );
    }
}
