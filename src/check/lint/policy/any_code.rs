//! Allow rules that amount to allowing everything.

use crate::base::diagnostic::{Diagnostic, Severity, rules};
use crate::model::claude::hook::Decision;
use crate::model::claude::interpreter::Interpreter;
use crate::model::claude::permission::PermissionRule;
use crate::model::session::{Answer, Origin, Permission, Ruling, Session};

rules! {
    /// An allow rule lets Claude run any code without asking.
    ///
    /// `Bash(*)` does, and so does a wildcard after an interpreter, a shell or a package runner. Such
    /// code can do all that the deny rules forbid, because Claude Code does not look inside it. Allow
    /// the script or the module instead, as in `Bash(python3 -m pytest:*)`.
    ///
    /// It is only a note in one person's own settings, and where the sandbox is on.
    ANY_CODE: Warning = "permission-any-code";
}

/// Commands that exist to run the program that is named next.
#[rustfmt::skip]
const RUNNERS: [&str; 13] = [
    "bundle exec", "bunx", "env", "npm exec", "npx", "pipx run", "pnpm dlx", "pnpm exec",
    "poetry run", "sudo", "uv run", "uvx", "xargs",
];

pub(super) fn check<'a>(
    session: &Session<'a>,
    permissions: &[Permission<'a>],
    decide: impl Fn(&str) -> Ruling<'a>,
) -> Vec<Diagnostic> {
    let is_sandboxed = session.settings.get(&["sandbox", "enabled"]).is_some_and(|on| on.is_true());
    let granted = (permissions.iter())
        .filter(|listed| listed.decision == Decision::Allow && listed.status.is_active());
    let findings = granted.filter_map(|allow| {
        let is_allowed = |line: &String| decide(line).answer == Answer::Allow;
        let line = lines_with_any_code(allow.rule?).into_iter().find(is_allowed)?;
        let message = format!("`{}` lets Claude run any code without asking: `{line}`", allow.text);
        let help = "allow only the scripts or commands that Claude needs";
        let finding = allow.at.finding(ANY_CODE, message, help);
        let file = allow.at.file;
        let is_personal =
            file.origin == Origin::Local || (file.origin == Origin::User && file.root != "");
        let severity = if is_personal || is_sandboxed { Severity::Note } else { finding.severity };
        Some(Diagnostic { severity, ..finding })
    });
    findings.collect()
}

/// The lines that a rule matches and in which a stand-in takes the place of any code.
pub(super) fn lines_with_any_code(rule: PermissionRule<'_>) -> Vec<String> {
    if rule.tool != "Bash" || rule.specifier.is_some_and(|pattern| !pattern.ends_with('*')) {
        return Vec::new();
    }
    let pattern = rule.specifier.unwrap_or("python3");
    // The program comes first, or after a runner as in `uv run python`.
    let runner = RUNNERS.iter().copied().find(|runner| pattern.starts_with(runner));
    let after_runner = runner.and_then(|runner| pattern[runner.len()..].strip_prefix(' '));
    let rest = after_runner.unwrap_or(pattern);
    let program = rest.split([' ', ':', '*']).next().unwrap_or_default();
    let start = &pattern[..pattern.len() - rest.len() + program.len()];

    let mut lines = Vec::new();
    if let Some(Interpreter { code_option, .. }) = Interpreter::named(program) {
        let codes = ["'ANY CODE'", "' ANY CODE'", "\"ANY CODE\"", "\" ANY CODE\""];
        lines.extend(codes.map(|code| format!("{start} {code_option} {code}")));
    }
    lines.extend(runner.map(|runner| format!("{runner} any-program")));
    lines.retain(|line| rule.matches_command(line));
    lines
}
