//! Matchers that never match.

use itertools::Itertools;
use regex::bytes::RegexBuilder;

use super::check::SettingsCheck;
use crate::base::diagnostic::{MAX_PER_FILE, Span, rules};
use crate::base::json::Node;
use crate::base::text::split_outside;
use crate::model::claude::matcher::{self, MatchedBy, Matcher};
use crate::model::claude::mcp;
use crate::model::claude::names::{self, TOOLS};
use crate::model::claude::permission::PermissionRule;

rules! {
    /// A hook's matcher is written as a permission rule, so the hook never fires.
    ///
    /// A matcher sees only the tool's name. Write `"matcher": "Bash"`, and put `"if": "Bash(git *)"`
    /// in the handler.
    PERMISSION_RULE: Warning = "matcher-permission-rule";

    /// A hook's matcher is a broken regular expression, so the hook never fires.
    ///
    /// A matcher that holds anything but letters, digits, spaces, `_`, `-`, commas and bars is read
    /// as a JavaScript regular expression. A lone `*` matches everything; anywhere else write `.*`.
    BROKEN_REGEX: Warning = "matcher-broken-regex";

    /// A hook's matcher names something that the event never reports.
    ///
    /// Names are exact and case-sensitive: `bash` is not `Bash`, and `mcp__db` is none of that
    /// server's tools. SessionStart reports `startup`, `resume`, `clear`, `compact` or `fork`, and
    /// the compaction events `manual` or `auto`. `--fix` corrects letter case.
    NO_SUCH_NAME: Warning = "matcher-never-matches";

    /// A hook has a matcher on an event that ignores matchers.
    ///
    /// Stop, UserPromptSubmit, PostToolBatch and the task events run all their hooks every time.
    /// The script has to do its own filtering.
    IGNORED: Warning = "matcher-ignored";
}

/// A longer expression is not checked.
const MAX_REGEX_BYTES: usize = 1024;

impl SettingsCheck<'_> {
    pub(super) fn matcher(&mut self, event: &str, node: &Node) {
        let Some(text) = node.as_str() else { return };
        match (Matcher::parse(text), MatchedBy::of(event)) {
            (Matcher::Everything, _) | (_, MatchedBy::File) => {}
            (_, MatchedBy::Nothing) => {
                let message = format!("{event} ignores its matcher, so this hook always runs");
                self.report(IGNORED, &node.span, message, "remove the matcher");
            }
            (Matcher::Names(list), subject) => self.exact_names(event, list, subject, &node.span),
            (Matcher::Regex(pattern), subject) if pattern.len() <= MAX_REGEX_BYTES => {
                self.expression(pattern, subject.known(), &node.span);
            }
            (Matcher::Regex(_), _) => {}
        }
    }

    fn exact_names(&mut self, event: &str, list: &str, subject: MatchedBy, span: &Span) {
        let subjects = subject.known();
        let mut unknown = matcher::split(list).filter(|name| !subjects.contains(name)).unique();
        let limit = self.findings.len() + MAX_PER_FILE;
        while let Some(name) = unknown.next().filter(|_| self.findings.len() < limit) {
            let message = format!("{event} never reports `{name}`");
            let is_server = matches!(mcp::split_tool(name), Some((_, None)));
            if let Some(meant) = names::meant(name, subjects) {
                let fixed = meant.is_certain.then(|| subject.respell(list));
                self.report_with(NO_SUCH_NAME, span, message, meant.help(), fixed);
            } else if subjects == TOOLS && is_server {
                let start = name.trim_end_matches('_');
                let help = format!("write `{start}__.*` to match every tool of the server");
                self.report(NO_SUCH_NAME, span, message, help);
            } else if subjects == TOOLS && name.contains(' ') {
                self.report(NO_SUCH_NAME, span, message, "separate the names of tools with `|`");
            } else if subjects != TOOLS && !subjects.is_empty() {
                self.report(NO_SUCH_NAME, span, message, format!("use {}", subjects.join(", ")));
            }
        }
    }

    fn expression(&mut self, matcher: &str, subjects: &[&str], span: &Span) {
        let syntax = regress::Regex::new(matcher).map(drop);
        // The `regex` crate does the matching, since it cannot be made to backtrack for ever.
        let matching = |ignore_case| {
            let regex =
                RegexBuilder::new(matcher).unicode(false).case_insensitive(ignore_case).build();
            regex.map(|regex| subjects.iter().find(|name| regex.is_match(name.as_bytes())))
        };
        let is_dead = syntax.is_err() || matches!(matching(false), Ok(None));
        if !is_dead {
            // `Write|Bash(git *)` fires for `Write`, but its second half never matches.
            let rules = split_outside(matcher, '|', ['(', ')'])
                .filter(|part| *part != matcher && part.ends_with(')'));
            let rules = rules.filter(|part| subjects == TOOLS && !part.starts_with('('));
            return rules.for_each(|rule| self.expression(rule, subjects, span));
        }
        let as_rule = PermissionRule::parse(matcher).ok();
        if let Some(rule) = as_rule.filter(|rule| subjects == TOOLS && TOOLS.contains(&rule.tool)) {
            let message = format!("`{matcher}` is a permission rule; a matcher sees only the tool");
            let help = format!("match \"{}\", and give the handler \"if\": \"{rule}\"", rule.tool);
            self.report(PERMISSION_RULE, span, message, help);
        } else if let Err(error) = syntax {
            let message = format!("`{matcher}` is not a regular expression: {error}");
            self.report(BROKEN_REGEX, span, message, "write names with `|`, and `.*` for any text");
        } else if let Ok(Some(name)) = matching(true)
            && matcher.contains(&name.to_lowercase())
            && !matcher.contains("__")
        {
            let message = format!("`{matcher}` does not match `{name}`");
            self.report(NO_SUCH_NAME, span, message, "matchers are case-sensitive");
        } else if subjects == TOOLS && matcher.contains("==") {
            let message = format!("`{matcher}` is a condition; a matcher sees only the tool");
            self.report(NO_SUCH_NAME, span, message, "write the tool's name, such as `Bash`");
        } else if subjects != TOOLS && !subjects.is_empty() {
            let message = format!("`{matcher}` matches nothing that this event reports");
            self.report(NO_SUCH_NAME, span, message, format!("use {}", subjects.join(", ")));
        }
    }
}
