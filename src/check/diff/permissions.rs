//! What a changed permission rule does to the calls of a session.

use std::collections::HashMap;
use std::sync::OnceLock;

use itertools::Itertools;
use serde::Serialize;

use super::changes::ItemChange;
use super::inventory::{Inventory, InventoryItem, ItemKind};
use crate::model::claude::normalize;
use crate::model::claude::permission::{Index, PermissionRule};
use crate::model::session::{Answer, Policy, Session, ToolCall};

/// Judging a call takes time for every rule, so only the first changes of a subject get one.
const MAX_EXAMPLES: usize = 100;
/// What stands for a wildcard in an example.
const ANYTHING: &str = "example";
const ADDRESS: &str = "https://example.org";

/// A list of rules, and the prompt to which it is limited.
type RuleList<'a> = (ItemKind, Option<&'a str>);

/// The rules of an inventory that are in force. They are filed on the first question.
pub(super) struct RuleIndex<'a> {
    inventory: &'a Inventory<'a>,
    lists: OnceLock<HashMap<RuleList<'a>, Index<'a>>>,
}

impl<'a> RuleIndex<'a> {
    pub(super) fn new(inventory: &'a Inventory<'a>) -> Self {
        Self { inventory, lists: OnceLock::new() }
    }

    /// Whether a rule of this `kind` already matches all that the rule of `other` does.
    pub(super) fn covers(&self, kind: ItemKind, other: &InventoryItem<'_>) -> bool {
        let Ok(narrow) = PermissionRule::parse(&other.name) else { return false };
        let lists = self.lists.get_or_init(|| self.file_rules());
        let scopes = [None, other.source.within.as_deref()].into_iter().dedup();
        let mut indexes = scopes.filter_map(|within| lists.get(&(kind, within)));
        indexes.any(|index| index.find_covering(&narrow).is_some())
    }

    fn file_rules(&self) -> HashMap<RuleList<'a>, Index<'a>> {
        let active = self
            .inventory
            .items
            .iter()
            .filter(|(key, item)| key.kind.is_rule() && item.source.inactive.is_none());
        let rules = active.filter_map(|(key, item)| {
            Some(((key.kind, key.within.as_deref()), PermissionRule::parse(&item.name).ok()?))
        });
        let lists = rules.into_group_map().into_iter();
        lists.map(|(list, rules)| (list, Index::new(rules.into_iter()))).collect()
    }
}

impl ItemKind {
    pub(super) fn is_rule(self) -> bool {
        matches!(self, Self::AllowRule | Self::DenyRule | Self::AskRule)
    }
}

/// Whether a rule has its tool in the wrong letter case, or gives a path to a tool that takes none.
pub(super) fn names_nothing(text: &str) -> bool {
    let Ok(rule) = PermissionRule::parse(text) else { return false };
    let respelt = Some(normalize::respell_tool(text)).filter(|own| own.eq_ignore_ascii_case(text));
    let mut meant = respelt.into_iter().chain(normalize::live_path_rule(rule));
    meant.any(|meant| !meant.starts_with(rule.tool))
}

/// A call that the two sides answer differently.
#[derive(Debug, Serialize)]
pub(super) struct ChangedCall {
    pub(super) tool: String,
    pub(super) input: String,
    pub(super) before: Answer,
    pub(super) after: Answer,
}

/// Gives each change to a permission a call whose verdict it changes, if one is found.
pub(super) fn add_calls<'c>(
    changes: impl Iterator<Item = &'c mut ItemChange>,
    sessions: [&Session<'_>; 2],
) {
    let mut policies = HashMap::new();
    let candidates = changes.map(|change| (calls_for(change), change));
    for (calls, change) in candidates.filter(|(calls, _)| !calls.is_empty()).take(MAX_EXAMPLES) {
        let [old, new] = policies
            .entry(change.within.clone())
            .or_insert_with(|| sessions.map(|session| policy(session, change.within.as_deref())));
        change.call = calls.into_iter().find_map(|call| {
            let (before, after) = (old.decide(&call).answer, new.decide(&call).answer);
            let is_known = before != Answer::Unknown && after != Answer::Unknown;
            let ToolCall { tool, input } = call;
            (is_known && before != after).then_some(ChangedCall { tool, input, before, after })
        });
    }
}

/// The rules of the settings, and those of the prompt that is in use.
fn policy<'s, 'a>(session: &'s Session<'a>, prompt: Option<&str>) -> Policy<'s, 'a> {
    let Some(prompt) = prompt else { return session.policy(None) };
    let mut own = session.prompt_permissions();
    own.retain(|rule| rule.at.file.file.title() == prompt);
    session.policy_of([session.permissions(), own].concat(), None)
}

/// Calls that the change may decide, the most telling first.
fn calls_for(change: &ItemChange) -> Vec<ToolCall> {
    match PermissionRule::parse(&change.name) {
        Ok(rule) if change.kind.is_rule() => calls_matching(rule),
        _ if change.kind == ItemKind::PermissionMode && change.within.is_none() => ["Bash", "Edit"]
            .into_iter()
            .flat_map(|tool| calls_matching(PermissionRule { tool, specifier: None }))
            .collect(),
        _ => Vec::new(),
    }
}

fn calls_matching(PermissionRule { tool, specifier }: PermissionRule<'_>) -> Vec<ToolCall> {
    let fill = |pattern: &str| pattern.replace("**/", "").replace("**", "*").replace('*', ANYTHING);
    let inputs = match (tool, specifier) {
        ("Bash", None) => vec![format!("curl {ADDRESS}"), "ls".to_owned()],
        ("Bash", Some(pattern)) => {
            match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
                Some(start @ ("curl" | "wget")) => vec![format!("{start} {ADDRESS}")],
                Some(start) => vec![format!("{} {ANYTHING}", fill(start)), fill(start)],
                None => vec![fill(pattern)],
            }
        }
        ("Read" | "Edit" | "Write", None) => vec!["README.md".to_owned(), "/etc/hosts".to_owned()],
        // One slash starts at the project, and two at the top of the disk.
        ("Read" | "Edit" | "Write", Some(path)) => {
            vec![fill(path.strip_prefix('/').unwrap_or(path))]
        }
        ("WebFetch", None) => vec![ADDRESS.to_owned()],
        ("WebFetch", Some(site)) => {
            vec![format!("https://{}", fill(site.trim_start_matches("domain:")))]
        }
        (_, pattern) => vec![fill(pattern.unwrap_or_default())],
    };
    let is_whole_server = tool.strip_prefix("mcp__").is_some_and(|name| !name.contains("__"));
    let tool = if is_whole_server { format!("{}__{ANYTHING}", fill(tool)) } else { fill(tool) };
    inputs.iter().map(|input| ToolCall::new(&tool, input)).collect()
}
