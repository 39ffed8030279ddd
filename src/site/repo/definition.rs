//! Tells the line that defines a name from a line that only mentions it.
//!
//! This reads one line at a time and parses nothing. Where it is in doubt, it takes the line for a
//! definition, since a false finding costs more than a miss.

use camino::Utf8Path;

use crate::base::text::is_word_char;

/// The endings of the languages whose definitions are known.
#[rustfmt::skip]
const LANGUAGES: [&str; 14] = [
    "bash", "cjs", "cts", "go", "js", "jsx", "mjs", "mts", "py", "rs", "sh", "ts", "tsx", "zsh",
];
const INTERPRETERS: [&str; 5] = ["bash", "node", "python", "sh", "zsh"];

/// Words that introduce a name.
#[rustfmt::skip]
const DEFINING: [&str; 19] = [
    "alias", "class", "const", "def", "enum", "fn", "func", "function", "interface", "let",
    "macro_rules", "mod", "namespace", "static", "struct", "trait", "type", "union", "var",
];

/// Those of them that can introduce several names at once, or `mut` first.
const VARIABLES: [&str; 4] = ["const", "let", "static", "var"];

/// Words that may stand before a member or a variable that no keyword introduces.
#[rustfmt::skip]
const MODIFIERS: [&str; 19] = [
    "abstract", "async", "crate", "declare", "export", "exports", "get", "local", "module",
    "override", "private", "protected", "pub", "public", "readonly", "self", "set", "super",
    "this",
];

/// What a line does with a name. The first of these is the best line to link to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Occurrence {
    Definition,
    /// A method, a field, a variant or a local variable.
    InnerDefinition,
    Mention,
}

/// Whether `word` is a name in a language whose definitions are known.
pub(super) fn is_required(path: &Utf8Path, content: &str, word: &str) -> bool {
    let shebang = content.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let interpreter =
        shebang.split(|c: char| !c.is_alphabetic()).find(|name| INTERPRETERS.contains(name));
    let ending = path.extension().filter(|ending| LANGUAGES.contains(ending));
    let Some(language) = ending.or(interpreter) else { return false };
    word.chars().all(|c| is_word_char(c) || (c == '-' && language.ends_with("sh")))
}

/// Judges a name by the lines above it, and by the text on either side of it in its own line.
pub(super) fn occurrence(above: &str, before: &str, after: &str) -> Occurrence {
    match in_line(before, after.trim()) {
        Occurrence::Mention => Occurrence::Mention,
        _ if ends_in_comment(above) => Occurrence::Mention,
        definition => definition,
    }
}

fn in_line(before: &str, after: &str) -> Occurrence {
    if before.starts_with("func (") && before.ends_with(") ") && after.starts_with(['(', '[']) {
        return Occurrence::Definition;
    }
    if is_in_comment_or_text(before) {
        return Occurrence::Mention;
    }
    // An option, as in `declare -r`, is no word.
    let parts = before.split_whitespace().filter(|part| !part.starts_with('-'));
    let words =
        parts.flat_map(|part| part.split(|c| !is_word_char(c))).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    let is_indented = before.starts_with(char::is_whitespace);
    // Anything may stand before the keyword, and a list of variables may follow it.
    let keyword = words.iter().rposition(|word| DEFINING.contains(word)).and_then(|at| {
        let is_listed = VARIABLES.contains(&words[at])
            && !before.rsplit(words[at]).next()?.contains(['=', ':', '(', '<', ';']);
        (is_listed || at + 1 == words.len()).then_some(words[at])
    });
    let starts_with_code = before.trim_start().chars().next().is_none_or(is_word_char);
    let is_first = starts_with_code && words.iter().all(|word| MODIFIERS.contains(word));
    if keyword.is_none() && !is_first {
        return Occurrence::Mention;
    }
    let is_shell_function =
        after.strip_prefix("()").is_some_and(|body| body.trim_start().starts_with(['{', '(']));
    let is_assigned = (after.starts_with('=') && !after.starts_with("=="))
        || (after.starts_with(':') && !after.starts_with("::"));
    // A call ends with its bracket or a semicolon, and the head of a method or a variant does not.
    let is_member = after.is_empty()
        || after.starts_with(char::is_alphabetic)
        || after.ends_with(['{', '}', '(', ','])
        || (after.starts_with(['(', '<']) && after.contains("): "));
    match keyword {
        Some("let" | "var") if is_indented => Occurrence::InnerDefinition,
        Some(_) => Occurrence::Definition,
        None if is_shell_function || (is_assigned && !is_indented) => Occurrence::Definition,
        None if is_assigned || (is_indented && is_member) => Occurrence::InnerDefinition,
        None if after == "()" && !is_indented => Occurrence::InnerDefinition,
        None => Occurrence::Mention,
    }
}

/// Whether the start of a line leaves a comment or a quotation open.
fn is_in_comment_or_text(start: &str) -> bool {
    let code = start.replace("#[", "");
    ["//", "/*", "#"].iter().any(|mark| code.contains(mark))
        || ['"', '\'', '`'].iter().any(|&quote| code.matches(quote).count() % 2 == 1)
}

/// Whether `code` ends inside a `/*` comment or a docstring that starts its line.
fn ends_in_comment(code: &str) -> bool {
    let starts_line =
        |at: usize| code[..at].rsplit('\n').next().is_some_and(|line| line.trim().is_empty());
    let in_block = code.rfind("/*").is_some_and(|at| starts_line(at) && !code[at..].contains("*/"));
    let docstring = code.rfind("\"\"\"").filter(|_| code.matches("\"\"\"").count() % 2 == 1);
    in_block || docstring.is_some_and(starts_line)
}
