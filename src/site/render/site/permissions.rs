//! What a set-up lets Claude do: its rules, its mode, and what each prompt grants itself.

use itertools::Itertools;
use serde::Serialize;

use super::page::{LinkedText, PageRenderer};
use super::settings::SettingRow;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::Mode;
use crate::model::session::{Permission, Session};

#[derive(Debug, Serialize)]
pub(super) struct PermissionsView<'s> {
    /// The rules in force that deny, that ask and that allow, in the order in which they apply.
    pub(super) permissions: Vec<SettingRow>,
    pub(super) has_deny_rule: bool,
    /// The mode in which a session starts.
    pub(super) mode: Mode,
    /// A mode that the settings name, and that Claude Code does not take from them.
    ignored_mode: Option<&'s str>,
    /// The folders beyond the project in which Claude may work.
    folders: Vec<&'s str>,
    inactive_rules: Vec<InactiveRules>,
    grants: Vec<Grant>,
}

/// The rules of one file that are not in force for one reason.
#[derive(Debug, Serialize)]
struct InactiveRules {
    file: LinkedText,
    reason: String,
    lists: Vec<SettingRow>,
}

/// What a skill, a command or an agent changes while it is in use.
#[derive(Debug, Serialize)]
struct Grant {
    link: LinkedText,
    lists: Vec<SettingRow>,
}

pub(super) fn of<'s>(page: &PageRenderer<'_>, session: &Session<'s>) -> PermissionsView<'s> {
    let (active, inactive): (Vec<_>, Vec<_>) =
        session.permissions().into_iter().partition(|rule| rule.status.is_active());
    let inactive = inactive.into_iter().into_group_map_by(|rule| {
        (&rule.at.file.file.origin, rule.status.reason().unwrap_or_default())
    });
    let inactive_rules =
        inactive.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|((path, reason), rules)| {
            InactiveRules { file: page.source_link(path), reason, lists: lists(&rules) }
        });
    let (settings, mode_keys) = (&session.settings, ["permissions", "defaultMode"]);
    let mode = session.mode();
    let written_mode = settings.in_force().rev().find_map(|file| file.get(&mode_keys)?.as_str());
    let folders = settings.list(&["permissions", "additionalDirectories"]);
    PermissionsView {
        permissions: lists(&active),
        has_deny_rule: active.iter().any(|rule| rule.decision == Decision::Deny),
        mode,
        ignored_mode: written_mode.filter(|&written| written.parse() != Ok(mode)),
        folders: folders.filter_map(|folder| folder.node.as_str()).collect(),
        inactive_rules: inactive_rules.collect(),
        grants: grants(page, session),
    }
}

fn grants(page: &PageRenderer<'_>, session: &Session<'_>) -> Vec<Grant> {
    let rules = session.prompt_permissions().into_iter().filter(|rule| rule.status.is_active());
    let rules = rules.into_group_map_by(|rule| &rule.at.file.file.origin);
    let prompts = session.prompts().into_iter().filter(|prompt| prompt.status.is_active());
    let grants = prompts.map(|prompt| {
        let file = prompt.file.file;
        let mut lists = rules.get(&file.origin).map(|rules| lists(rules)).unwrap_or_default();
        lists.extend(row("only", prompt.tools()));
        lists.extend(row("mode", prompt.permission_mode()));
        Grant { link: page.file_link(&file.origin).named(file.title()), lists }
    });
    grants.filter(|grant| !grant.lists.is_empty()).collect()
}

fn lists(rules: &[Permission<'_>]) -> Vec<SettingRow> {
    let lists =
        [Decision::Deny, Decision::Ask, Decision::Allow].into_iter().filter_map(|decision| {
            let own = rules.iter().filter(|rule| rule.decision == decision);
            row(&decision.to_string(), own.map(|rule| rule.text))
        });
    lists.collect()
}

fn row<'t>(key: &str, values: impl IntoIterator<Item = &'t str>) -> Option<SettingRow> {
    let values = values.into_iter().unique().map(str::to_owned).collect_vec();
    (!values.is_empty()).then(|| SettingRow { key: key.to_owned(), values })
}
