//! Plain-text and Markdown output: MiniJinja templates, and the helpers that keep a user's text
//! text.

mod literals;
mod spanned;
pub(crate) mod words;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use sha2::{Digest, Sha256};

pub(crate) use literals::Literals;
pub(crate) use spanned::Spanned;

/// A template below `templates/`, embedded in the binary.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Template {
    pub(crate) name: &'static str,
    pub(crate) source: &'static str,
}

/// Embeds `templates/NAME` as a [`Template`].
macro_rules! template {
    ($name:literal) => {
        $crate::base::text::Template {
            name: $name,
            source: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", $name)),
        }
    };
}
pub(crate) use template;

impl Template {
    pub(crate) fn render(
        self,
        context: &impl serde::Serialize,
    ) -> Result<String, minijinja::Error> {
        environment()?.render_named_str(self.name, self.source, Serde(context))
    }
}

/// Block tags take their line with them, undefined names are errors, and `md` is [`markdown`].
pub(crate) fn environment<'a>() -> Result<Environment<'a>, minijinja::Error> {
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    let mut environment = Environment::new();
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.add_filter("md", markdown);
    environment.add_filter("url", url_path);
    environment.add_filter("link", link);
    environment.add_filter("size", size);
    Ok(environment)
}

/// One line of Markdown that shows `text` as it is where it would otherwise be HTML, a link or a
/// table's cell border. Ordinary prose, such as `[Bug] a < b`, is left readable.
pub(crate) fn markdown(text: &str) -> String {
    escape_markdown(text, ["](", "][", "]:"].iter().any(|mark| text.contains(mark)))
}

fn escape_markdown(text: &str, brackets: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied();
        let is_syntax = match c {
            '|' => true,
            '[' | ']' => brackets,
            '<' => next.is_some_and(|next| next.is_ascii_alphabetic() || "/!?".contains(next)),
            '\\' => next.is_none_or(|next| next.is_ascii_punctuation()),
            _ => false,
        };
        if is_syntax {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

/// A Markdown link with `text` as its label, or only the text where there is no address.
pub(crate) fn link(text: &str, url: Option<&str>) -> String {
    let Some(url) = url else { return markdown(text) };
    let url = url.replace(' ', "%20").replace('(', "%28").replace(')', "%29").replace('|', "%7C");
    format!("[{}]({url})", escape_markdown(text, true))
}

/// `text` as a Markdown code span on one line.
pub(crate) fn code(text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text) + 1);
    let gap = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{gap}{}{gap}{fence}", one_line(text, usize::MAX))
}

/// The length of the longest run of backticks, which a fence around `text` must exceed.
pub(crate) fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

/// A file path as the path of a URL, also safe between the parentheses of a Markdown link.
pub(crate) fn url_path(path: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    percent_encoding::utf8_percent_encode(path, RESERVED).to_string()
}

/// `text` on one line of at most `limit` characters, ending in `…` where it was cut.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = itertools::join(words.filter(|word| !word.is_empty()), " ");
    if line.chars().count() <= limit {
        return line;
    }
    format!("{}…", first_chars(&line, limit.saturating_sub(1)).trim_end())
}

/// `text` without control characters, with which it could send commands to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The start of `text`, up to `limit` characters.
pub(crate) fn first_chars(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// `a, b and 3 more`, where `limit` is 2.
pub(crate) fn first_few(names: impl IntoIterator<Item: Display>, limit: usize) -> String {
    let mut names = names.into_iter();
    let shown = itertools::join(names.by_ref().take(limit), ", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// [`one_line`] for prose: cut after a whole word, unless that loses half of it.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let line = one_line(text, usize::MAX);
    let Some((end, _)) = line.char_indices().nth(limit) else { return line };
    match line[..end].rfind(' ').filter(|&space| space > end / 2) {
        Some(space) => format!("{}…", line[..space].trim_end_matches([',', '.', ':', ';'])),
        None => one_line(&line, limit),
    }
}

/// The parts of `text` between each `separator` that stands in no brackets.
pub(crate) fn split_outside(
    text: &str,
    separator: char,
    [open, close]: [char; 2],
) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |c| {
        depth = (depth + usize::from(c == open)).saturating_sub(usize::from(c == close));
        c == separator && depth == 0
    })
}

/// `text` with edits that are in order. One that overlaps the edit before it is dropped.
pub(crate) fn replace(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, String)>,
) -> String {
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        if span.start >= copied {
            replaced.extend([&text[copied..span.start], &replacement]);
            copied = span.end;
        }
    }
    replaced + &text[copied..]
}

/// Whether `word`, in any case, is one of the words of `list`.
pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a character is a letter, a digit or an underscore.
pub(crate) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the value of one of ccgm's own variables switches something on.
pub(crate) fn is_on(value: &str) -> bool {
    is_listed("1 true yes", value)
}

/// Whether a line of a script, in any of the usual languages, starts as a comment.
pub(crate) fn is_comment(line: &str) -> bool {
    ["#", "//", "* "].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// The lines of `text` that hold one of `marks`. The other lines are never looked at one by one.
pub(crate) fn lines_with<'a, const N: usize>(
    text: &'a str,
    marks: [&str; N],
) -> impl Iterator<Item = &'a str> {
    spans_of_lines_with(text.as_bytes(), &marks).map(|span| &text[span])
}

/// [`lines_with`] for bytes that need not be UTF-8.
pub(crate) fn spans_of_lines_with(
    bytes: &[u8],
    marks: &[&str],
) -> impl Iterator<Item = Range<usize>> + use<> {
    let mut lines = BTreeSet::new();
    for mark in marks {
        let mut end = 0;
        for at in memchr::memmem::find_iter(bytes, mark) {
            if at >= end {
                let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |before| before + 1);
                end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                lines.insert((start, end));
            }
        }
    }
    lines.into_iter().map(|(start, end)| start..end)
}

/// `text` with its first letter in upper case.
pub(crate) fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// `1 module`, `2 modules`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `512 bytes`, `4.1 KB`, `38.2 MB`, `1.5 GB`.
pub(crate) fn size(bytes: u64) -> String {
    // From each of these limits on, the figure would be rounded to 1000.0.
    let (unit, name) = match bytes {
        ..1000 => return count(bytes as usize, "byte"),
        1000..999_950 => (1e3, "KB"),
        999_950..999_950_000 => (1e6, "MB"),
        _ => (1e9, "GB"),
    };
    format!("{:.1} {name}", bytes as f64 / unit)
}

/// The first name that `attempt` accepts, given the suffixes ``, `-2`, `-3` and so on.
pub(crate) fn first_free<T>(mut attempt: impl FnMut(&str) -> Option<T>) -> T {
    let mut suffixes = [String::new()].into_iter().chain((2_u64..).map(|n| format!("-{n}")));
    suffixes.find_map(|suffix| attempt(&suffix)).expect("the numbers do not end")
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).clamp(1, 3);
    (candidates.into_iter())
        .filter(|candidate| candidate.chars().count().abs_diff(word.chars().count()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The last value that the `KEY=value` lines of an env file give `key`, without its quotes.
pub(crate) fn env_value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let pairs = text.lines().filter_map(|line| line.trim().split_once('='));
    let (_, value) =
        pairs.rev().find(|(name, _)| name.trim_start_matches("export ").trim() == key)?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

/// The SHA-256 of `bytes` in hexadecimal.
pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_with_a_mark_comes_once_and_in_order() {
        assert_eq!(
            Vec::from_iter(lines_with("b a a\nc\n\nb\né a", ["a", "b"])),
            ["b a a", "b", "é a"]
        );
    }

    #[test]
    fn markdown_escapes_syntax_and_leaves_prose() {
        for (text, expected) in [
            ("[Bug] a < b & c [EU]", "[Bug] a < b & c [EU]"),
            ("a|b", r"a\|b"),
            (r"a\|b", r"a\\\|b"),
            ("<img src=x>", r"\<img src=x>"),
            ("[a](http://x)", r"\[a\](http://x)"),
        ] {
            assert_eq!(markdown(text), expected);
        }
    }

    #[test]
    fn nearest_suggests_only_close_names() {
        assert_eq!(nearest("dependancies", ["dependencies", "tags"]), Some("dependencies"));
        assert_eq!(nearest("author", ["dependencies", "tags"]), None);
    }

    #[test]
    fn an_env_file_gives_its_last_value_unquoted() {
        let text = "# A=0\nA=1\n export A = 'x=y' \nB=\n";
        assert_eq!((env_value(text, "A"), env_value(text, "B")), (Some("x=y"), None));
    }

    #[test]
    fn a_size_takes_the_unit_that_fits() {
        let sizes = [0, 4096, 999_999, 38_200_000, 1_500_000_000].map(size);
        assert_eq!(sizes, ["0 bytes", "4.1 KB", "1.0 MB", "38.2 MB", "1.5 GB"]);
    }

    #[test]
    fn one_line_cuts_at_the_limit() {
        assert_eq!(one_line("a\n\u{1b}b  c", 9), "a b c");
        assert_eq!(one_line("ééééé", 3), "éé…");
    }

    #[test]
    fn an_excerpt_ends_on_a_whole_word() {
        assert_eq!(excerpt("one, two, three", 15), "one, two, three");
        assert_eq!(excerpt("one, two, three", 14), "one, two…");
        assert_eq!(excerpt("a 没有空格的长句子", 6), "a 没有空…");
    }
}
