//! Permission rules whose removal changes nothing.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashSet, HashSetExt};
use itertools::Itertools;

use super::any_code::lines_with_any_code;
use super::{example_call, example_input};
use crate::base::diagnostic::{Diagnostic, Span, rules};
use crate::base::json::Node;
use crate::base::text::{count, one_line};
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::{Index, PermissionRule};
use crate::model::session::{LayerFile, Mode, Origin, Permission, Session, permission_lists};

rules! {
    /// A settings file has permission rules that change nothing.
    ///
    /// Answering "don't ask again" leaves repeats, rules that a broader one in the same list covers,
    /// and pieces of shell loops such as `Bash(done)`. They hide the rules that matter. `--fix`
    /// removes them, and every call gets the answer that it got before.
    ///
    /// A rule stays if only one that allows any code covers it, since that one should go instead.
    /// Where the gate is installed, the user's narrow allow rules stay too, because they can waive
    /// the gate's questions.
    REDUNDANT: Note = "permission-redundant";
}

/// A saved rule may hold a whole script, of which a message quotes this many characters.
const MAX_QUOTED: usize = 80;
/// No command starts with one of these words.
const CONTINUING_KEYWORDS: [&str; 7] = ["do", "done", "elif", "else", "esac", "fi", "then"];

pub(super) fn check(session: &Session<'_>, permissions: &[Permission<'_>]) -> Vec<Diagnostic> {
    let has_gate = session.hooks().iter().any(|hook| hook.runs_built_in("bash-dispatch"));
    let lists = permission_lists(permissions).collect_vec();
    let findings = session.settings.in_force().filter_map(|file| {
        // Why each rule is redundant, by the start of its span.
        let mut redundant = BTreeMap::new();
        for list in lists.iter().filter(|list| list[0].at.file.is(file)) {
            let may_waive =
                has_gate && list[0].decision == Decision::Allow && file.origin == Origin::User;
            for (listed, why) in in_list(session, list, may_waive) {
                redundant.insert(listed.at.span.start, (listed, why));
            }
        }
        let (first, why) = redundant.values().next()?;
        let number = count(redundant.len(), "permission rule");
        let message = format!("{number} can go: `{}` {why}", one_line(first.text, MAX_QUOTED));
        let finding = first.at.finding(REDUNDANT, message, "remove the rules that change nothing");
        let (span, replacement) = removal(file, |node| redundant.contains_key(&node.span.start))?;
        Some(finding.with_fix(span, replacement))
    });
    findings.collect()
}

/// The redundant rules of one list, each with the end of a sentence that says why.
fn in_list<'p, 'a>(
    session: &Session<'a>,
    list: &'p [Permission<'a>],
    may_waive: bool,
) -> Vec<(&'p Permission<'a>, String)> {
    let mut list = list.iter().filter_map(|listed| Some((listed, listed.rule?))).collect_vec();
    // A pattern that starts with `!` makes the order of the list matter.
    if list.iter().any(|(_, rule)| rule.specifier.is_some_and(|text| text.starts_with('!'))) {
        return Vec::new();
    }
    let (mut redundant, mut seen) = (Vec::new(), HashSet::with_capacity(list.len()));
    list.retain(|&(listed, rule)| {
        if listed.decision == Decision::Allow && is_leftover(rule) {
            redundant.push((listed, "is a piece of a loop or a condition".to_owned()));
        } else if !seen.insert(listed.text) {
            redundant.push((listed, "is listed twice".to_owned()));
        } else {
            return true;
        }
        false
    });
    if may_waive {
        return redundant;
    }

    // A rule can be covered only by one before it, so of two equal rules one stays.
    list.sort_by_cached_key(|(_, rule)| {
        let literal = rule.specifier.unwrap_or_default().bytes().filter(|&byte| byte != b'*');
        rule.tool.len() + literal.count()
    });
    let broad = list.iter().enumerate().filter(|(_, (listed, rule))| {
        listed.decision != Decision::Allow || lines_with_any_code(*rule).is_empty()
    });
    let broad = broad.collect_vec();
    let index = Index::new(broad.iter().map(|(_, (_, rule))| *rule));
    // Auto mode sets some broad rules aside, and then a narrow one matters.
    let without_rules = |mode| session.policy_of(Vec::new(), Some(mode));
    let policies = LazyCell::new(|| [Mode::Default, Mode::Auto].map(without_rules));
    for (position, &(narrow, rule)) in list.iter().enumerate() {
        let Some((wide_position, &(wide, wide_rule))) =
            index.find_covering(&rule).map(|at| broad[at])
        else {
            continue;
        };
        if wide_position >= position || does_more(rule, wide_rule) {
            continue;
        }
        let call = example_call(rule);
        let is_unchanged = policies.iter().all(|policy| {
            let answer = |rules| policy.clone().with_rules(rules).decide(&call).answer;
            answer(vec![wide.clone()]) == answer(vec![wide.clone(), narrow.clone()])
        });
        if is_unchanged {
            // A rule without a wildcard is its own example.
            let example = example_input(rule).filter(|_| narrow.text.contains('*'));
            let example = example
                .map(|input| format!(", which also matches `{}`", one_line(&input, MAX_QUOTED)));
            let why = format!("is covered by `{}`{}", wide.text, example.unwrap_or_default());
            redundant.push((narrow, why));
        }
    }
    redundant
}

/// Whether a rule may have an effect that a rule which matches the same calls has not.
fn does_more(narrow: PermissionRule<'_>, wide: PermissionRule<'_>) -> bool {
    let Some(specifier) = narrow.specifier else { return false };
    match (narrow.tool, wide.specifier) {
        // A rule that spells out a whole line can allow what no wildcard does.
        ("Bash", _) => specifier.contains(['&', '|', ';', '<', '>', '$', '`', '(', '\\', '\n']),
        // The sandbox takes its paths and hosts from the rules that name some.
        (_, None) => true,
        // `a/**` does not match a file named `a`.
        (_, Some(pattern)) => {
            pattern.trim_end_matches(['/', '*']) == specifier.trim_end_matches(['/', '*'])
        }
    }
}

/// Whether a rule is a piece of a compound command, which the client once saved piece by piece.
fn is_leftover(rule: PermissionRule<'_>) -> bool {
    let Some(pattern) = rule.specifier.filter(|_| rule.tool == "Bash") else { return false };
    let first = pattern.trim_end_matches(":*").split(' ').next().unwrap_or_default();
    let is_loop_head = matches!(first, "for" | "while" | "until")
        && !pattern.contains('*')
        && !pattern.contains("done");
    CONTINUING_KEYWORDS.contains(&first) || is_loop_head
}

/// One edit that takes rules out of a file's lists, and leaves the layout of the others.
fn removal(file: LayerFile<'_>, is_removed: impl Fn(&Node) -> bool) -> Option<(Span, String)> {
    let mut cuts = Vec::new();
    for key in ["allow", "ask", "deny"] {
        let Some(list) = file.get(&["permissions", key]) else { continue };
        let items = list.as_array().unwrap_or_default();
        let Some(last_kept) = items.iter().rposition(|item| !is_removed(item)) else {
            cuts.extend(items.first().map(|_| list.span.start + 1..list.span.end - 1));
            continue;
        };
        // A rule takes the comma after it along, or at the end of the list the one before it.
        for (index, item) in items.iter().enumerate().filter(|(_, item)| is_removed(item)) {
            cuts.push(if index < last_kept {
                item.span.start..items[index + 1].span.start
            } else {
                items[index - 1].span.end..item.span.end
            });
        }
    }
    cuts.sort_by_key(|cut| cut.start);
    let text = &file.file.source.as_ref()?.text;
    let kept = cuts.iter().tuple_windows().map(|(cut, next)| &text[cut.end..next.start]);
    Some((cuts.first()?.start..cuts.last()?.end, kept.collect()))
}
