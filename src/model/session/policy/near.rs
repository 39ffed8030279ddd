//! The rules that a reader might expect to decide a part, and why they do not.

use camino::Utf8Path;
use itertools::Itertools;

use super::files::rule_tool;
use super::{Answer, Part, Policy, ToolCall, tools};
use crate::base::text::one_line;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::PermissionRule;
use crate::model::claude::permission::line::{Line, Step};
use crate::model::claude::permission::programs::{self, PathUse};
use crate::model::session::{Permission, Status};

/// More of them would bury the answer.
const MAX_NEAR_MISSES: usize = 3;

impl<'a> Policy<'_, 'a> {
    /// Each rule with a clause that can follow "because".
    pub(super) fn near_misses(
        &self,
        call: &ToolCall,
        part: &Part<'a>,
    ) -> Vec<(&Permission<'a>, String)> {
        let would_matter = |permission: &&Permission<'a>| match permission.decision {
            Decision::Allow => part.answer != Answer::Allow && part.rule().is_none(),
            decision => Answer::from(decision) > part.answer,
        };
        let steps = if call.tool == "Bash" { Line::read(&part.text).steps } else { Vec::new() };
        let spellings = steps.iter().flat_map(Step::deny_spellings).collect_vec();
        let command = steps.first().map(Step::command).unwrap_or_default();
        let words = command.iter().flat_map(|word| word.text.split_whitespace()).collect_vec();
        let files = programs::files(command).into_iter().map(|(access, file)| (access, file.text));
        let files = files.chain(call.access().map(|access| (access, call.input.clone())));
        let files =
            files.map(|(access, file)| (access, self.locate(&self.project, &file))).collect_vec();
        let misses = self.permissions.iter().filter(would_matter).filter_map(|permission| {
            let rule = permission.rule?;
            let reason = match permission.status.cause() {
                Some(_) if !self.matches(permission, call, &spellings) => None,
                // The file's own note says why.
                Some(_) if matches!(permission.status, Status::Dropped(_)) => {
                    Some("its file is ignored".to_owned())
                }
                Some(cause) => Some(cause.reason.clone()),
                None => match rule.tool {
                    "Bash" => command_miss(rule, &words),
                    "WebFetch" => site_miss(rule, call),
                    _ => files
                        .iter()
                        .find_map(|(access, path)| self.file_miss(permission, *access, path)),
                },
            };
            Some((permission, reason?))
        });
        misses.take(MAX_NEAR_MISSES).collect()
    }

    /// Whether a rule would match if it were in force.
    fn matches(&self, permission: &Permission<'a>, call: &ToolCall, spellings: &[String]) -> bool {
        let Some(rule) = permission.rule else { return false };
        match call.access() {
            _ if rule.specifier.is_none() => {
                rule.covers(&PermissionRule { tool: &call.tool, specifier: None })
            }
            _ if call.tool == "Bash" => spellings.iter().any(|text| rule.matches_command(text)),
            Some(access) => {
                rule.tool == rule_tool(access)
                    && self.names_file(permission, &self.locate(&self.project, &call.input))
            }
            None => tools::subject(call).is_some_and(|name| tools::names(&rule, &call.tool, &name)),
        }
    }

    fn names_file(&self, permission: &Permission<'a>, path: &Utf8Path) -> bool {
        let anchors = self.anchors(permission.at.file.origin);
        permission.rule.is_some_and(|rule| rule.grants(path, anchors))
    }

    fn file_miss(
        &self,
        permission: &Permission<'a>,
        access: PathUse,
        path: &Utf8Path,
    ) -> Option<String> {
        let rule = permission.rule?;
        let pattern = rule.specifier?;
        if rule.tool == "Write" && access == PathUse::Write && self.names_file(permission, path) {
            return Some("only Edit rules name files that may be changed".into());
        }
        if rule.tool != rule_tool(access) || self.names_file(permission, path) {
            return None;
        }
        let (name, wanted) = (path.file_name()?, pattern.rsplit('/').next()?);
        let base = rule.paths(self.anchors(permission.at.file.origin)).base;
        if name == wanted {
            return Some(format!("it looks only at {}", self.show(&base)));
        }
        let is_longer = name.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('.'));
        is_longer.then(|| format!("{name} is not {wanted}"))
    }
}

fn site_miss(rule: PermissionRule<'_>, call: &ToolCall) -> Option<String> {
    let subject = tools::subject(call).filter(|_| rule.tool == call.tool)?;
    let parent = rule.specifier?.strip_prefix("domain:")?;
    subject.ends_with(&format!(".{parent}")).then(|| "it names no subdomain".into())
}

/// Why a rule does not match a command that holds all of the rule's words.
fn command_miss(rule: PermissionRule<'_>, words: &[&str]) -> Option<String> {
    let wanted = rule.specifier?.trim_end_matches(['*', ':']).split_whitespace();
    let is_present = |name| words.iter().any(|word| is_same_word(name, word));
    if !wanted.clone().all(is_present) || rule.matches_command(&words.join(" ")) {
        return None;
    }
    let wanted = wanted.collect_vec();
    let same = wanted.iter().zip(words).take_while(|(ours, theirs)| ours == theirs).count();
    Some(match (&wanted[..same], wanted.get(same), words.get(same)) {
        (_, Some(missing), Some(found)) if is_same_word(missing, found) => {
            format!("{found} is not {missing}")
        }
        ([], Some(missing), _) if wanted.len() > 1 => {
            format!("the command does not start with {missing}")
        }
        ([.., before], Some(missing), _) => format!("{missing} is not right after {before}"),
        ([_, ..], None, Some(_)) => {
            let rest = one_line(&words[same..].join(" "), 40);
            format!("it has no wildcard, and the command goes on with {rest}")
        }
        _ => return None,
    })
}

/// Whether two words are equal, or are the same short options in another order.
fn is_same_word(ours: &str, theirs: &str) -> bool {
    let is_cluster = |word: &str| word.starts_with('-') && !word.starts_with("--");
    ours == theirs
        || is_cluster(ours) && is_cluster(theirs) && ours.chars().all(|c| theirs.contains(c))
}
