//! Hooks that mean to refuse something, and let it through. A script may be in any language, so
//! this goes by the words of its lines.

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Span, rules};
use crate::base::text::{Spanned, is_comment};
use crate::model::catalog::Module;
use crate::model::claude::command;
use crate::model::session::Hook;

rules! {
    /// A guard refuses in a way that blocks nothing.
    ///
    /// Only exit status 2, or a reply that denies, stops a tool call or a prompt. With status 1,
    /// Claude Code shows a hook error and goes on. With `"continue": false` alone, the tool runs
    /// first and the turn ends afterwards. Status 1 is reported where the lines before it speak of
    /// blocking or refusing, and the hook has no `"onFailure": "block"`.
    DOES_NOT_BLOCK: Warning = "hook-does-not-block";
}

/// Words that announce a refusal, in lower case.
#[rustfmt::skip]
const REFUSALS: [&str; 25] = [
    "block", "blocked", "blocking", "denied", "forbidden", "not allowed", "not permitted",
    "prohibited", "refused", "refusing", "rejected", "bloqueado", "bloqué", "blockiert", "⛔", "🚫",
    "🛑", "❌ cannot", "禁止", "拦截", "阻止", "拒绝", "ブロック", "차단", "금지",
];
/// Words that show that the author expects the call to go ahead.
const WARNINGS: [&str; 6] =
    ["non-block", "nonblock", "not block", "n't block", "without block", "warn"];
/// Ways to end with status 1. Python does when it is given a message.
const FAILING_EXITS: [&str; 6] =
    ["exit 1", "exit(1)", "Exit(1)", "sys.exit(\"", "sys.exit(f\"", "exitCode = 1"];
/// A refusal's message stands at most this many lines before its exit.
const MAX_MESSAGE_LINES: usize = 12;

/// A place that lets through what it means to stop.
struct Leak {
    span: Span,
    message: String,
    help: &'static str,
}

pub(super) fn check(module: &Module, hooks: &[Hook<'_>]) -> Vec<Diagnostic> {
    let guards =
        hooks.iter().filter(|hook| matches!(hook.event, "PreToolUse" | "UserPromptSubmit"));
    let mut findings = Vec::new();
    for hook in guards.filter(|hook| !hook.is_async()) {
        let Some(command) = hook.command() else { continue };
        if let Some(Leak { message, help, .. }) = leak(hook.runs(), hook) {
            findings.push(hook.at.finding(DOES_NOT_BLOCK, message, help));
        }
        // The command may turn the script's status into another.
        if hook.runs().contains("exit") || hook.runs().contains("||") {
            continue;
        }
        let calls = command.calls();
        let paths =
            command::scripts(&calls).into_iter().filter_map(|(word, _)| module.path_in(word));
        let files = paths.filter_map(|path| module.file_at(&path));
        for source in files.filter(|file| !file.is_markdown()).flat_map(|file| &file.source) {
            findings.extend(leak(&source.text, hook).map(|Leak { span, message, help }| {
                DOES_NOT_BLOCK.at_span(source, span, message, help)
            }));
        }
    }
    findings.into_iter().unique_by(|found| (found.path.clone(), found.line, found.column)).collect()
}

fn leak(text: &str, hook: &Hook<'_>) -> Option<Leak> {
    let may_stop_turn = text.contains("continue") && squeezed(text).contains("continue:false");
    if !may_stop_turn && !FAILING_EXITS.iter().chain(&["return 1"]).any(|form| text.contains(form))
    {
        return None;
    }
    let lines = Spanned::new(text).lines().collect_vec();
    let code = lines.iter().filter(|line| !is_comment(line)).map(|&line| (line, squeezed(&line)));
    let code = code.collect_vec();
    let find = |marks: &[&str]| {
        let found = code.iter().find(|(_, bare)| marks.iter().any(|mark| bare.contains(mark)));
        found.map(|(line, _)| line.trim().span())
    };
    // A reply that denies counts whatever the status is, and a trap may change the status.
    if find(&["permissiondecision", "decision:", "decision=", "decision]", "trap"]).is_some() {
        return None;
    }
    let stopped = if hook.event == "PreToolUse" { "the tool call" } else { "the prompt" };
    if let Some(span) = find(&["continue:false"]) {
        let may_block = find(&["exit2", "exit(2", "return2", "code=2"]).is_some();
        if may_block || hook.event != "PreToolUse" {
            return None;
        }
        let message = "`\"continue\": false` ends the turn only after the tool has run".to_owned();
        return Some(Leak { span, message, help: "print the reason to stderr, and exit with 2" });
    }
    if hook.blocks_on_failure() {
        return None;
    }
    let returns_status = find(&["exit(main("]).is_some();
    let span = (0..lines.len()).find_map(|index| {
        let exit = failing_exit(lines[index], returns_status)?;
        announces_refusal(&lines[..=index]).then_some(exit)
    })?;
    let message = format!("exit status 1 does not block, so {stopped} goes ahead");
    Some(Leak { span, message, help: "exit with 2, and print the reason to stderr" })
}

/// Where a line ends its script with status 1.
fn failing_exit(line: Spanned<'_>, returns_status: bool) -> Option<Span> {
    let forms = FAILING_EXITS.into_iter().chain(returns_status.then_some("return 1"));
    forms.filter(|form| line.contains(form)).find_map(|form| {
        let (before, after) = line.split_once(form)?;
        let is_other_number = form.ends_with('1') && after.starts_with(char::is_numeric);
        let is_exit = !is_other_number && !is_comment(&line);
        is_exit.then(|| before.span().end..after.span().start)
    })
}

/// Whether the branch that ends with the last of `lines` says that it refuses something.
fn announces_refusal(lines: &[Spanned<'_>]) -> bool {
    let Some((exit, earlier)) = lines.split_last() else { return false };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_in_branch = |line: &&Spanned<'_>| {
        let is_end = matches!(line.trim().as_str(), "fi" | "}" | "esac" | "done" | ";;");
        line.is_empty() || (indent(line) >= indent(exit) && !is_end && !line.contains("exit"))
    };
    // An exit with its own condition, as in `test || exit 1`, has nothing to do with earlier lines.
    let is_one_line = ["||", "&&", "if "].iter().any(|mark| exit.contains(mark));
    let reach = if is_one_line { 0 } else { MAX_MESSAGE_LINES };
    let branch = earlier.iter().rev().take(reach).take_while(is_in_branch);
    let words = branch.chain([exit]).join("\n").to_lowercase();
    let is_part_of_name = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c);
    let has_word = |word: &&str| {
        words.match_indices(word).any(|(at, _)| {
            let after = &words[at + word.len()..];
            !words[..at].ends_with(is_part_of_name)
                && !after.starts_with(is_part_of_name)
                && !after.starts_with('=')
        })
    };
    REFUSALS.iter().any(has_word) && !WARNINGS.iter().any(|word| words.contains(word))
}

/// A line in lower case, without the spaces and quotes in which languages differ.
fn squeezed(line: &str) -> String {
    let mut bytes = line.as_bytes().to_ascii_lowercase();
    bytes.retain(|byte| !matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\'));
    String::from_utf8(bytes).unwrap_or_default()
}
