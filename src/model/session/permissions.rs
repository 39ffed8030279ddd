//! The permission rules of a session: those of its settings, and those that a prompt grants itself.

use super::{Cause, FileSpan, Origin, Session, Settings, Status};
use crate::base::json::Node;
use crate::model::claude::component::Kind;
use crate::model::claude::front_matter::split_tools;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::{PermissionRule, starts_alike};

const LISTS: [(Decision, &str); 3] =
    [(Decision::Deny, "deny"), (Decision::Ask, "ask"), (Decision::Allow, "allow")];

#[derive(Debug, Clone)]
pub(crate) struct Permission<'a> {
    /// A rule in front matter applies only while its prompt is in use.
    pub(crate) at: FileSpan<'a>,
    pub(crate) status: Status<'a>,
    pub(crate) decision: Decision,
    /// As its author wrote it.
    pub(crate) text: &'a str,
    /// `None` if the client does not accept the text.
    pub(crate) rule: Option<PermissionRule<'a>>,
}

impl<'a> Permission<'a> {
    fn new(decision: Decision, text: &'a str, at: FileSpan<'a>, status: Status<'a>) -> Self {
        let accepted = PermissionRule::accepted(text, decision);
        let status = status.or(|| {
            let problem = accepted.as_ref().err()?;
            Some(Status::Dropped(Cause::new(format!("it {problem}"), Some(at.clone()))))
        });
        Self { at, status, decision, text: text.trim(), rule: accepted.ok() }
    }
}

/// The lists of [`Session::permissions`]. Each has the rules of one file for one decision.
pub(crate) fn permission_lists<'p, 'a>(
    permissions: &'p [Permission<'a>],
) -> impl Iterator<Item = &'p [Permission<'a>]> {
    permissions.chunk_by(|a, b| a.decision == b.decision && a.at.file.is(b.at.file))
}

impl<'a> Session<'a> {
    /// The rules of the settings: those that deny, those that ask and those that allow.
    pub(crate) fn permissions(&self) -> Vec<Permission<'a>> {
        let mut permissions = Vec::new();
        for (decision, key) in LISTS {
            for settings in &self.settings.files {
                let file = settings.file;
                let Some(list) = file.get(&["permissions", key]).map(Node::items) else { continue };
                let status =
                    settings.status.clone().or(|| self.rules_switch(file.origin, decision));
                permissions.reserve(list.len());
                for node in list {
                    permissions.extend(node.as_str().map(|text| {
                        Permission::new(decision, text, file.at(&node.span), status.clone())
                    }));
                }
            }
        }
        permissions
    }

    /// The rules in the front matter of skills, commands and agents.
    pub(crate) fn prompt_permissions(&self) -> Vec<Permission<'a>> {
        let mut permissions = Vec::new();
        for prompt in self.prompts_where(|file| file.json.is_some()) {
            let lists: &[_] = match prompt.kind {
                Kind::Agent => &[(Decision::Deny, "disallowedTools")],
                _ => &[(Decision::Deny, "disallowed-tools"), (Decision::Allow, "allowed-tools")],
            };
            for &(decision, key) in lists {
                let Some(list) = prompt.file.get(&[key]) else { continue };
                for node in list.as_array().unwrap_or(std::slice::from_ref(list)) {
                    permissions.extend(split_tools(node.as_str().unwrap_or_default()).map(
                        |text| {
                            let at = prompt.file.at(&node.span);
                            Permission::new(decision, text, at, prompt.status.clone())
                        },
                    ));
                }
            }
        }
        permissions
    }

    /// Why one list of rules from `origin` does not apply, if that is so.
    fn rules_switch(&self, origin: Origin, decision: Decision) -> Option<Status<'a>> {
        let managed_only = self.settings.managed_switch("allowManagedPermissionRulesOnly");
        let cause = match origin {
            Origin::Managed => None,
            Origin::Plugin => Some(Cause::new("a plugin cannot set permissions", None)),
            Origin::Project if decision == Decision::Allow && !self.is_trusted() => {
                Some(Cause::new("the folder is not trusted", None))
            }
            _ => managed_only,
        };
        cause.map(Status::Disabled)
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.state.is_none_or(|state| state.is_trusted())
    }
}

impl<'a> Settings<'a> {
    /// The rules of one list, each with the origin of its file.
    pub(crate) fn rules(
        &self,
        decision: Decision,
    ) -> impl Iterator<Item = (Origin, PermissionRule<'a>)> {
        let texts = self.rule_texts(decision);
        texts.filter_map(move |(origin, text)| {
            Some((origin, PermissionRule::accepted(text, decision).ok()?))
        })
    }

    /// The `Bash` rules of one list that match one of a command's spellings.
    pub(crate) fn matching(
        &self,
        decision: Decision,
        spellings: &[String],
    ) -> impl Iterator<Item = PermissionRule<'a>> {
        // Only the few rules that pass this test are parsed.
        let may_match = |text: &str| {
            let Some(pattern) = text.strip_prefix("Bash(") else { return true };
            spellings.iter().any(|spelling| starts_alike(pattern, spelling))
        };
        self.rule_texts(decision)
            .filter(move |(_, text)| may_match(text))
            .filter_map(move |(_, text)| PermissionRule::accepted(text, decision).ok())
            .filter(|rule| spellings.iter().any(|spelling| rule.matches_command(spelling)))
    }

    fn rule_texts(&self, decision: Decision) -> impl Iterator<Item = (Origin, &'a str)> {
        let keys: &[&str] = match decision {
            Decision::Allow => &["permissions", "allow"],
            Decision::Ask => &["permissions", "ask"],
            Decision::Deny => &["permissions", "deny"],
        };
        self.list(keys).filter_map(|rule| Some((rule.file.origin, rule.node.as_str()?)))
    }
}
