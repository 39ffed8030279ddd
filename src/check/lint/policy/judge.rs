//! Judges a made-up line for each of thousands of rules, without a pass over all of them each time.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::model::claude::hook::Decision;
use crate::model::claude::permission::{Index, PermissionRule};
use crate::model::session::{Mode, Permission, Policy, Ruling, Session, ToolCall};

pub(super) struct Judge<'s, 'a> {
    without_rules: Policy<'s, 'a>,
    /// The `Bash` rules of each list, with their index.
    lists: [(Vec<&'s Permission<'a>>, Index<'a>); 3],
    others: Vec<&'s Permission<'a>>,
    /// Modules often repeat each other's rules, which then give the same lines.
    judged: RefCell<HashMap<String, Ruling<'a>>>,
}

impl<'s, 'a> Judge<'s, 'a> {
    pub(super) fn new(session: &'s Session<'a>, permissions: &'s [Permission<'a>]) -> Self {
        let in_force = permissions.iter().filter(|listed| listed.status.is_active());
        let (bash, mut others): (Vec<_>, Vec<_>) =
            in_force.partition(|listed| listed.rule.is_some_and(|rule| rule.tool == "Bash"));
        others.retain(|listed| listed.rule.is_some_and(may_decide_line));
        let lists = [Decision::Deny, Decision::Ask, Decision::Allow].map(|decision| {
            let mut list = bash.clone();
            list.retain(|listed| listed.decision == decision);
            let index = Index::new(list.iter().filter_map(|listed| listed.rule));
            (list, index)
        });
        let without_rules = session.policy_of(Vec::new(), Some(Mode::Default));
        Self { without_rules, lists, others, judged: RefCell::default() }
    }

    /// The ruling in the default mode.
    pub(super) fn decide(&self, line: &str) -> Ruling<'a> {
        let mut judged = self.judged.borrow_mut();
        judged.entry(line.to_owned()).or_insert_with(|| self.decide_anew(line)).clone()
    }

    fn decide_anew(&self, line: &str) -> Ruling<'a> {
        let mut rules = self.others.clone();
        for (list, index) in &self.lists {
            rules.extend(index.candidates(line).into_iter().map(|at| list[at]));
        }
        let policy = self.without_rules.clone().with_rules(rules.into_iter().cloned().collect());
        policy.decide(&ToolCall::bash(line))
    }
}

/// Whether a rule for another tool can decide a line, through its files or through a wildcard.
fn may_decide_line(rule: PermissionRule<'_>) -> bool {
    matches!(rule.tool, "Read" | "Edit") || rule.tool.contains('*')
}
