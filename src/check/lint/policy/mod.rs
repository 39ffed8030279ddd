//! Permission rules that are valid, and grant more or say less than their author thinks.
//!
//! No check here decides a call by itself. Each makes up a call that would show the problem, and
//! reports it only if the session's policy gives the answer that it expects.

mod any_code;
mod bypass;
mod judge;
pub(crate) mod local_file;
mod redundant;

use std::cell::LazyCell;

use crate::base::diagnostic::{Diagnostic, Rule};
use crate::model::claude::permission::PermissionRule;
use crate::model::session::{Permission, Session, ToolCall};

pub(crate) const RULES: &[&[&Rule]] =
    &[any_code::RULES, bypass::RULES, redundant::RULES, local_file::RULES];

pub(super) fn check<'a>(session: &Session<'a>, permissions: &[Permission<'a>]) -> Vec<Diagnostic> {
    if permissions.is_empty() {
        return Vec::new();
    }
    let judge = LazyCell::new(|| judge::Judge::new(session, permissions));
    let decide = |line: &str| judge.decide(line);
    let mut findings = any_code::check(session, permissions, decide);
    findings.extend(bypass::check(session, permissions, decide));
    findings.extend(redundant::check(session, permissions));
    findings
}

/// The shortest input that a rule is written for, with a made-up word for each inner wildcard.
fn example_input(rule: PermissionRule<'_>) -> Option<String> {
    let specifier = rule.specifier?;
    let input = match rule.tool {
        "Bash" => specifier.trim_end_matches(":*").trim_end_matches('*').trim_end().to_owned(),
        "WebFetch" => format!("https://{}/", specifier.strip_prefix("domain:")?),
        _ if specifier.starts_with("//") => specifier[1..].to_owned(),
        _ => specifier.trim_start_matches('/').to_owned(),
    };
    Some(input.replace("**", "*").replace('*', "x"))
}

fn example_call(rule: PermissionRule<'_>) -> ToolCall {
    ToolCall::new(rule.tool, &example_input(rule).unwrap_or_default())
}
