//! Keeps the text of a label text.
//!
//! Mermaid takes `<name>` for a tag and drops it, and `$$` for a formula. Such characters pass
//! through it as stand-ins from a private-use block, one for one, and are put back afterwards.

use crate::diagnostic::Span;

const STAND_INS: u32 = 0xF_0000;
const BREAKS: [&str; 3] = ["<br>", "<br/>", "<br />"];

fn stand_in(c: char) -> char {
    char::from_u32(STAND_INS + u32::from(c)).unwrap_or(c)
}

/// A label that shows `text` exactly, for between the double quotes of Mermaid source.
pub(crate) fn literal(text: &str) -> String {
    let is_syntax = |c: char| c.is_ascii_punctuation() && !"-.,/".contains(c);
    text.chars().map(|c| if is_syntax(c) { stand_in(c) } else { c }).collect()
}

/// An author's source with what Mermaid would lose put out of its reach. `<br>` still breaks a line.
pub(super) fn shield(code: &str) -> String {
    code.split_inclusive('\n').flat_map(shield_line).collect()
}

/// A label stands in quotes, brackets or bars. Elsewhere `<` and `>` are the heads of arrows.
fn shield_line(line: &str) -> impl Iterator<Item = char> {
    let (mut in_quotes, mut in_bars, mut depth, mut break_end) = (false, false, 0_usize, 0);
    line.char_indices().map(move |(at, c)| {
        match c {
            '"' => in_quotes = !in_quotes,
            '<' => break_end = at + line_break(&line[at..]).map_or(0, str::len),
            _ if in_quotes => {}
            '[' | '(' | '{' => depth += 1,
            ']' | ')' | '}' => depth = depth.saturating_sub(1),
            '|' if depth == 0 => in_bars = !in_bars,
            _ => {}
        }
        let in_label = in_quotes || in_bars || depth > 0;
        if in_label && at >= break_end && "<>$".contains(c) { stand_in(c) } else { c }
    })
}

fn line_break(text: &str) -> Option<&'static str> {
    BREAKS
        .into_iter()
        .find(|tag| text.get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag)))
}

/// Where a span of the `shielded` source stands in the `code` that it was made from.
pub(super) fn unshield_span(code: &str, shielded: &str, span: Span) -> Span {
    let offset = |at: usize| {
        let chars = shielded[..shielded.floor_char_boundary(at)].chars().count();
        code.char_indices().nth(chars).map_or(code.len(), |(at, _)| at)
    };
    offset(span.start)..offset(span.end)
}

/// The text that a reader should see, with Mermaid's entities, such as `#quot;`, decoded.
pub(super) fn restore(text: &str) -> String {
    let original = |c: char| {
        let ascii = u32::from(c).checked_sub(STAND_INS).and_then(char::from_u32);
        ascii.filter(char::is_ascii_punctuation).unwrap_or(c)
    };
    htmlize::unescape(text).chars().map(original).collect()
}

/// A label on one line.
pub(crate) fn plain(label: &str) -> String {
    let breaks = BREAKS.into_iter().chain(["\\n", "\n"]);
    breaks.fold(label.to_owned(), |label, mark| label.replace(mark, " · "))
}
