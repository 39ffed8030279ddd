//! Whether an edit changes what Claude may do, judged from the file before and after it.
//!
//! No rule has to know this about its own fix. Removing a blank line is harmless in most files,
//! and switches on `allowed-tools` in some.

use std::collections::HashSet;

use camino::Utf8Path;
use serde_json::Value;

use crate::base::diagnostic::Source;
use crate::base::diagnostic::fix::Risk;
use crate::base::json;
use crate::model::claude::front_matter::FrontMatter;
use crate::model::claude::hook::Decision;
use crate::model::claude::normalize;
use crate::model::claude::permission::{Index, PermissionRule};
use crate::model::claude::shape::{self, Loss};

const GRANTING_KEYS: [&str; 4] = ["allowed-tools", "permissionMode", "hooks", "mcpServers"];
const LIMITING_KEYS: [&str; 3] = ["tools", "disallowedTools", "disallowed-tools"];
/// A fix may change these in a JSON file. The client has many more keys and keeps adding to them,
/// so any other one counts as a risk.
#[rustfmt::skip]
const HARMLESS_SETTINGS: [&str; 17] = [
    "$schema", "alwaysThinkingEnabled", "attribution", "companyAnnouncements", "description",
    "effortLevel", "fallbackModel", "includeCoAuthoredBy", "includeGitInstructions", "language",
    "mcpServers", "model", "outputStyle", "spinnerTipsEnabled", "spinnerVerbs", "statusLine",
    "theme",
];

/// The risk of changing the root-relative file `path` from `before` to `after`. `exists` says
/// whether a root-relative path exists.
pub(crate) fn of(
    path: &Utf8Path,
    before: &str,
    after: &str,
    exists: &dyn Fn(&Utf8Path) -> bool,
) -> Option<Risk> {
    if path.extension() == Some("md") {
        return front_matter(&FrontMatter::parse(before), &FrontMatter::parse(after));
    }
    let parse = |text| json::parse(&Source::new(path, text), &mut Vec::new());
    let (Some(before), Some(after)) = (parse(before), parse(after)) else {
        return Some(Risk::Grants);
    };
    if path.ends_with("module.json") {
        return manifest(&before.to_value(), &after.to_value());
    }
    let is_discarded =
        |node| shape::check(node).faults.iter().any(|fault| fault.loss == Loss::File);
    // One slash starts at the project or at the settings file, and both are above the file.
    let is_in_project = |name: &str| path.ancestors().skip(1).any(|dir| exists(&dir.join(name)));
    match (is_discarded(&before), is_discarded(&after)) {
        (false, true) => Some(Risk::Weakens),
        (true, false) => settings(&Value::Null, &after.to_value(), &is_in_project),
        _ => settings(&before.to_value(), &after.to_value(), &is_in_project),
    }
}

fn front_matter(before: &FrontMatter, after: &FrontMatter) -> Option<Risk> {
    let (before, after) = (&before.fields, &after.fields);
    let differs = |key: &str| before.get(key) != after.get(key);
    // An agent is skipped without these, and with it all that it grants.
    let starts_loading = ["name", "description"]
        .into_iter()
        .any(|key| after.contains_key(key) && !before.contains_key(key));
    let mut granting = GRANTING_KEYS.into_iter().filter(|&key| after.contains_key(key));
    if granting.any(|key| starts_loading || differs(key)) {
        return Some(Risk::Grants);
    }
    let loses_limit = LIMITING_KEYS.into_iter().any(|key| before.contains_key(key) && differs(key));
    loses_limit.then_some(Risk::Weakens)
}

/// Only these two keys of a module's manifest bring in what is not the module's own files.
fn manifest(before: &Value, after: &Value) -> Option<Risk> {
    let adds_code =
        changed_keys(before, after).any(|key| matches!(key, "dependencies" | "postInstall"));
    adds_code.then_some(Risk::Grants)
}

fn settings(before: &Value, after: &Value, is_in_project: &dyn Fn(&str) -> bool) -> Option<Risk> {
    changed_keys(before, after).find_map(|key| match key {
        "permissions" => permissions(&before[key], &after[key], is_in_project),
        // This event exists to answer in the user's place.
        "hooks" => {
            let event = "PermissionRequest";
            (before[key][event] != after[key][event]).then_some(Risk::Grants)
        }
        _ if HARMLESS_SETTINGS.contains(&key) => None,
        _ => Some(Risk::Grants),
    })
}

fn permissions(
    before: &Value,
    after: &Value,
    is_in_project: &dyn Fn(&str) -> bool,
) -> Option<Risk> {
    changed_keys(before, after).find_map(|key| {
        let [old, kept] = [before, after].map(|lists| rules(&lists[key]).collect::<HashSet<_>>());
        match key {
            "allow" => (!kept.is_subset(&old)).then_some(Risk::Grants),
            "ask" | "deny" => {
                let accepted = |text| PermissionRule::accepted(text, Decision::Deny).ok();
                let index = Index::new(kept.iter().copied().filter_map(accepted));
                let is_covered =
                    |text| accepted(text).is_some_and(|rule| index.find_covering(&rule).is_some());
                let mut lost = old.difference(&kept).copied().filter(|&text| !is_covered(text));
                lost.any(|text| may_protect(text, is_in_project)).then_some(Risk::Weakens)
            }
            _ => Some(Risk::Grants),
        }
    })
}

fn rules(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Whether a rule may be about something real as it is written. `Read(/private/**)` is, in a
/// project that has a folder `private`.
fn may_protect(text: &str, is_in_project: &dyn Fn(&str) -> bool) -> bool {
    if normalize::respell_tool(text) != text {
        return false;
    }
    let Ok(rule) = PermissionRule::parse(text) else { return false };
    let Some(live) = normalize::live_path_rule(rule) else { return true };
    let Some(path) = rule.specifier.and_then(|path| path.strip_prefix('/')) else { return false };
    let keeps_path = live.ends_with(&format!("(/{path})"));
    !keeps_path && is_in_project(path.split('/').next().unwrap_or(path))
}

/// The keys of `after` whose value is new. A key that is gone was misspelt, and had no effect.
fn changed_keys<'v>(before: &'v Value, after: &'v Value) -> impl Iterator<Item = &'v str> {
    let members = after.as_object().into_iter().flatten();
    members.filter(|&(key, value)| before.get(key) != Some(value)).map(|(key, _)| key.as_str())
}
