//! `$0` and `$1` in the code that a skill or a command shows to Claude.

use memchr::memmem;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::check::ComponentCheck;
use crate::base::diagnostic::{Diagnostic, MAX_PER_FILE, rules};
use crate::base::shell::{self, is_name_char};
use crate::base::text::Spanned;
use crate::model::claude::component::Kind;

rules! {
    /// Claude Code replaces a `$0` or a `$1` that belongs to a code example.
    ///
    /// When a skill or a command is called with arguments, `$0` becomes the first of them, `$1` the
    /// second, and so on, even inside code blocks. Write `$(1)` in awk and `${1}` in a shell
    /// function. Claude Code leaves a plain `awk '{print $1}'` alone, so that passes.
    ///
    /// `$0` also has a meaning in Swift, in shell scripts and in many other languages. Write `\$0`,
    /// which Claude Code sends as `$0`.
    REPLACED: Warning = "skill-argument-in-code";
}

/// An awk program or a shell function that is longer than this is read only so far.
const MAX_BYTES: usize = 2000;
/// The blocks in which `$0` may well be meant as the argument: commands to run, and text to fill in.
#[rustfmt::skip]
const MAY_TAKE_ARGUMENTS: [&str; 13] = [
    "", "!", "bash", "console", "json", "markdown", "md", "sh", "shell", "text", "txt", "yaml", "zsh",
];
/// What shows that the `$0` of a line is a script's own name, or the parameter of a closure.
const IDIOMS: [&str; 7] =
    ["dirname", "basename", "BASH_SOURCE", "realpath", "readlink", "sage: $0", "{ $0"];

impl ComponentCheck<'_> {
    pub(super) fn arguments(&mut self) {
        let body = Spanned::new(&self.source.text).slice(self.front.body_start..);
        let takes_arguments = matches!(self.component.kind, Kind::Skill | Kind::Command);
        if !takes_arguments || argument(body).is_none() {
            return;
        }
        let programs = awk_programs(body).map(|code| (code, "awk program", ["(", ")"]));
        let functions = functions(body).map(|code| (code, "shell function", ["{", "}"]));
        let found = programs.chain(functions).filter_map(|(code, what, [open, close])| {
            let written = argument(code)?;
            let message = format!("an argument replaces `{written}` in this {what}");
            let help = format!("write `${open}{}{close}`", &written[1..]);
            Some(REPLACED.at_span(self.source, written.span(), message, help))
        });
        for finding in Vec::from_iter(found.take(MAX_PER_FILE).chain(self.zero_in_example(body))) {
            // An awk program inside a function is found twice.
            let place = (finding.line, finding.column);
            if !self.findings.iter().any(|other| (other.line, other.column) == place) {
                self.findings.push(finding);
            }
        }
    }

    /// The first `$0` in a block of code that is not meant as the prompt's argument.
    fn zero_in_example(&self, body: Spanned<'_>) -> Option<Diagnostic> {
        if !body.contains("$0") {
            return None;
        }
        let declares_arguments =
            ["argument-hint", "arguments"].iter().any(|&key| self.front.fields.contains_key(key));
        let zero = Parser::new(body.as_str()).into_offset_iter().find_map(|(event, span)| {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) = event else {
                return None;
            };
            let language = label.split([' ', ',']).next().unwrap_or_default().to_lowercase();
            let block = body.slice(span);
            let is_script = block.lines().nth(1).is_some_and(|line| line.trim().starts_with("#!"));
            let has_own_zero = language == "swift"
                || is_script
                || !declares_arguments && !MAY_TAKE_ARGUMENTS.contains(&language.as_str());
            let mut lines = block.lines().filter(|line| !line.contains("awk "));
            lines.find_map(|line| {
                let is_example = has_own_zero || IDIOMS.iter().any(|idiom| line.contains(idiom));
                placeholders(line).find(|written| is_example && *written == "$0")
            })
        })?;
        let message = "an argument replaces `$0` in this example";
        Some(REPLACED.at_span(
            self.source,
            zero.span(),
            message,
            "write `\\$0` throughout the file",
        ))
    }
}

fn argument(text: Spanned<'_>) -> Option<Spanned<'_>> {
    placeholders(text).next()
}

/// Each `$N` that the client would replace. It leaves `\$1`, `$1k` and `$1.50` alone.
fn placeholders(text: Spanned<'_>) -> impl Iterator<Item = Spanned<'_>> {
    memchr::memchr_iter(b'$', text.as_str().as_bytes()).filter_map(move |at| {
        let after = text[at + 1..].strip_prefix(|c: char| c.is_ascii_digit())?;
        let is_price =
            after.strip_prefix('.').is_some_and(|cents| cents.starts_with(char::is_numeric));
        let is_other = text[..at].ends_with('\\') || after.starts_with(is_name_char) || is_price;
        (!is_other).then(|| text.slice(at..at + 2))
    })
}

/// The quoted arguments of each `awk`, except the programs that the client recognises.
fn awk_programs(body: Spanned<'_>) -> impl Iterator<Item = Spanned<'_>> {
    let words = memmem::find_iter(body.as_str().as_bytes(), "awk ").flat_map(move |at| {
        let call = body.slice(at..body.floor_char_boundary(at + MAX_BYTES));
        // A backtick ends inline code, where the shell would take it for a substitution.
        let call = call.split(|c| c == '`').next().unwrap_or(call);
        shell::leading_words(call.as_str()).map(move |word| call.slice(word.span))
    });
    words.filter_map(|word| word.strip_prefix("'")?.strip_suffix("'")).filter(|program| {
        let fields = program.trim_matches(['{', '}', ' ']).strip_prefix("print");
        !fields
            .is_some_and(|fields| fields.chars().all(|c| c.is_ascii_digit() || "$, ".contains(c)))
    })
}

/// The body of each `name() { ... }`, without the single-quoted text in it.
fn functions(body: Spanned<'_>) -> impl Iterator<Item = Spanned<'_>> {
    const OPENING: &str = "() {";
    let bodies = memmem::find_iter(body.as_str().as_bytes(), OPENING).filter_map(move |at| {
        let name = body[..at].trim_end_matches(|c| is_name_char(c) || c == '-');
        let indent = name.strip_suffix("function ").unwrap_or(name);
        let line_start = indent.trim_end_matches([' ', '\t']);
        let starts_line = line_start.is_empty() || line_start.ends_with('\n');
        let rest = body.slice(at + OPENING.len()..body.floor_char_boundary(at + MAX_BYTES));
        let first = rest.lines().next()?;
        let end = match first.trim_end().ends_with('}') {
            true => first.len(),
            false => rest.find(&format!("\n{}}}", &indent[line_start.len()..]))?,
        };
        (starts_line && name.len() < at).then(|| rest.slice(..end))
    });
    // JavaScript and PHP look the same from outside, and have `$1` only in quoted patterns.
    bodies
        .flat_map(|code| code.split(|c| c == '\'').step_by(2))
        .filter(|code| !code.contains("replace("))
}
