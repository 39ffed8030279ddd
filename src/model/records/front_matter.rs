//! The flat front matter of a record. It looks like YAML and is not: values have no types, no
//! escapes and no trailing comments, so a title may hold `:` or `#` without quotes.

use std::borrow::Cow;

use crate::base::diagnostic::{Diagnostic, Source, Span, rules};
use crate::base::text::Spanned;

rules! {
    /// A record's front matter does not parse.
    ///
    /// Between two `---` lines, each line is `key: value`, a `- item` below a key without a value,
    /// a `# comment` or blank. Keys are made of `a-z` and `_`, and stand once. There are no nested
    /// maps and no values over several lines, and the block holds at most 64 KiB. Until it is
    /// fixed, the record is missing from the index and its id resolves nowhere.
    SYNTAX: Error = "record-syntax";
}

const FENCE: &str = "---";
const MAX_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct RecordFrontMatter {
    pub(super) entries: Vec<FieldSpans>,
    /// The offset of the body.
    pub(super) end: usize,
}

/// One field, as places in the file's text. Quotes are outside the spans.
#[derive(Debug)]
pub(super) struct FieldSpans {
    pub(super) key: Span,
    pub(super) value: FieldValue,
}

#[derive(Debug)]
pub(super) enum FieldValue {
    Text(Span),
    List(Vec<Span>),
}

pub(super) fn parse(source: &Source) -> Result<RecordFrontMatter, Diagnostic> {
    let text = Spanned::new(&source.text);
    let mut lines = text.whole_lines();
    let first = lines.next().unwrap_or(text);
    if first.trim() != FENCE {
        let help = "make `---` the first line, or move a file that is no record out of this folder";
        return Err(fault(source, first, "the file does not start with front matter", help));
    }
    let mut parser = FieldParser { source, entries: Vec::with_capacity(20), is_list_open: false };
    for line in lines {
        let end = line.span().end;
        if line.trim() == FENCE {
            return Ok(RecordFrontMatter { entries: parser.entries, end });
        }
        if end > MAX_BYTES {
            let message = format!("the front matter is longer than {} KiB", MAX_BYTES >> 10);
            return Err(fault(source, line, message, "move long text below the closing `---`"));
        }
        parser.line(line)?;
    }
    let last = text.trim_end().lines().last().unwrap_or(first);
    Err(fault(source, last, "the front matter is never closed", "add a `---` line after it"))
}

/// The values of `key` above the body, for files that need not parse.
pub(super) fn skim<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = Spanned<'a>> {
    let text = Spanned::new(text).trim_start_matches(|c| c == '\u{feff}').trim_start();
    // A heading or a code fence may have strayed above the opening `---`, or that may be missing.
    let opened = text.split_once(FENCE).filter(|(above, _)| !above.trim().contains([':', '\n']));
    (opened.map_or(text, |(_, below)| below).split(|c| matches!(c, '\n' | '\r')))
        .take_while(|line| line.trim() != FENCE)
        .filter_map(move |line| Some(unquote(line.strip_prefix(key)?.strip_prefix(":")?.trim())))
}

struct FieldParser<'a> {
    source: &'a Source,
    entries: Vec<FieldSpans>,
    /// Whether the last key had no value, so that items may follow.
    is_list_open: bool,
}

impl FieldParser<'_> {
    fn line(&mut self, line: Spanned<'_>) -> Result<(), Diagnostic> {
        let trimmed = line.trim();
        if trimmed.is_empty() || trimmed.starts_with('#') {
            Ok(())
        } else if trimmed == "-" || trimmed.starts_with("- ") {
            self.item(trimmed)
        } else if line.starts_with(char::is_whitespace) {
            let help = "keep each value on the line of its key, and start keys at the margin";
            Err(fault(self.source, line, "an indented line that is no list item", help))
        } else {
            self.field(trimmed)
        }
    }

    fn item(&mut self, line: Spanned<'_>) -> Result<(), Diagnostic> {
        let item = unquote(line.slice(1..).trim_start()).span();
        match self.entries.last_mut().filter(|_| self.is_list_open) {
            Some(FieldSpans { value: FieldValue::List(items), .. }) => items.push(item),
            Some(entry) => entry.value = FieldValue::List(vec![item]),
            None => {
                let help = "put items below a key that has no value on its own line";
                return Err(fault(self.source, line, "a list item without a key", help));
            }
        }
        Ok(())
    }

    fn field(&mut self, line: Spanned<'_>) -> Result<(), Diagnostic> {
        let source = self.source;
        let Some((key, value)) = line.split_once(":") else {
            let help = "write `key: value` on one line, or close the front matter with `---` above";
            return Err(fault(source, line, "this line is not a field", help));
        };
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
            let message = format!("`{}` is not a valid key", key.escape_debug());
            return Err(fault(source, key, message, "use only `a-z` and `_` before the colon"));
        }
        let text = source.text.as_bytes();
        if let Some(first) =
            self.entries.iter().find(|entry| &text[entry.key.clone()] == key.as_bytes())
        {
            let help =
                format!("keep one; the other is on line {}", source.position(first.key.start).0);
            return Err(fault(source, key, format!("`{key}` is given twice"), help));
        }
        let value = value.trim_start();
        self.is_list_open = value.is_empty();
        let value = match inline_list(value) {
            Some(items) => FieldValue::List(items.into_iter().map(Spanned::span).collect()),
            None => FieldValue::Text(unquote(value).span()),
        };
        self.entries.push(FieldSpans { key: key.span(), value });
        Ok(())
    }
}

/// The items of `[a, "b, c"]`. Text such as `[Bug] x [EU]` is no list: its first bracket closes
/// before the end.
fn inline_list(value: Spanned<'_>) -> Option<Vec<Spanned<'_>>> {
    let mut rest = value.strip_prefix("[")?.strip_suffix("]")?.trim();
    let mut items = Vec::new();
    let mut depth = 0_usize;
    while !rest.is_empty() {
        let quoted = quoted_length(&rest);
        let (item, after) = rest.split_at(quoted.or_else(|| rest.find(',')).unwrap_or(rest.len()));
        for byte in item.bytes().filter(|_| quoted.is_none()) {
            match byte {
                b'[' => depth += 1,
                b']' => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        if !item.is_empty() {
            items.push(unquote(item.trim_end()));
        }
        let Some(next) = after.trim_start().strip_prefix(",") else { break };
        rest = next.trim_start();
    }
    Some(items)
}

/// The length of the quoted item that `list` starts with, if a closing quote ends an item.
fn quoted_length(list: &str) -> Option<usize> {
    let quote = list.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let ends_item =
        |&end: &usize| matches!(list[end..].trim_start().chars().next(), None | Some(','));
    list.match_indices(quote).skip(1).map(|(at, _)| at + 1).find(ends_item)
}

/// How to write one line of text as a value, so that it is read back as it is.
pub(crate) fn written(text: &str) -> Cow<'_, str> {
    let is_misread =
        inline_list(Spanned::new(text)).is_some() || unquote(Spanned::new(text)) != text;
    if is_misread { format!("\"{text}\"").into() } else { text.into() }
}

fn unquote(text: Spanned<'_>) -> Spanned<'_> {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside("\"").or_else(|| inside("'")).unwrap_or(text)
}

fn fault(
    source: &Source,
    part: Spanned<'_>,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Diagnostic {
    SYNTAX.at_span(source, part.trim().span(), message, help)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The value of the only field: text as it is, a list as its items joined by `¦` in `⟨⟩`.
    fn read(lines: &str) -> String {
        let source = Source::new("a.md", format!("---\n{lines}\n---\n"));
        let text = |span: &Span| &source.text[span.clone()];
        match &parse(&source).unwrap().entries[0].value {
            FieldValue::Text(span) => text(span).into(),
            FieldValue::List(items) => {
                format!("⟨{}⟩", itertools::join(items.iter().map(text), "¦"))
            }
        }
    }

    #[test]
    fn values_are_text_or_flat_lists() {
        for (lines, expected) in [
            ("a:b: c # d \u{a0}", "b: c # d"),
            ("a: \"it's\"", "it's"),
            ("a: \"", "\""),
            ("a: '[x]'", "[x]"),
            ("a: [Bug] x [EU]", "[Bug] x [EU]"),
            ("a: [Bug] x, y [EU]", "[Bug] x, y [EU]"),
            ("a: []", "⟨⟩"),
            ("a: [ x , , 'y' ,]", "⟨x¦y⟩"),
            ("a: [\"x, y]\", 'it's, z']", "⟨x, y]¦it's, z⟩"),
            ("a: [don't, 'open, x [y]]", "⟨don't¦'open¦x [y]⟩"),
            ("a:\n  - x\n\n# note\n- \"y\"\n-", "⟨x¦y¦⟩"),
        ] {
            assert_eq!(read(lines), expected, "{lines}");
        }
    }

    #[test]
    fn the_first_fault_is_reported_at_its_line() {
        let long = format!("---\na: {}\n---\n", "x".repeat(MAX_BYTES));
        for (text, line, message) in [
            ("", 1, "does not start"),
            ("\n---\n---\n", 1, "does not start"),
            ("---\na: 1\n\n\n", 2, "never closed"),
            ("---\na: 1\n- x\n---\n", 3, "without a key"),
            ("---\na:\n  b: 1\n---\n", 3, "indented"),
            ("---\nTitle: x\n---\n", 2, "not a valid key"),
            ("---\nwords\n---\n", 2, "not a field"),
            ("---\na: 1\na: 2\n---\n", 3, "twice"),
            (long.as_str(), 2, "64 KiB"),
        ] {
            let fault = parse(&Source::new("a.md", text)).unwrap_err();
            assert!(fault.line == line && fault.message.contains(message), "{fault}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_block_parses_or_is_faulted_within_the_file(
            block in "([ab]: ?|- |\n|\r|[\\[\\],\"' #é\u{a0}]|---){0,30}",
        ) {
            let source = Source::new("a.md", format!("---\n{block}\n---\n"));
            match parse(&source) {
                Ok(parsed) => prop_assert!(source.text[..parsed.end].trim_end().ends_with(FENCE)),
                Err(fault) => prop_assert!(fault.line as usize <= source.text.lines().count()),
            }
        }

        #[test]
        fn text_comes_back_as_written(text in "[a,'\"\\[\\]#:]{1,8}") {
            prop_assert_eq!(read(&format!("a: {}", written(&text))), text);
        }

        #[test]
        fn quoted_items_come_back_as_written(items in prop::collection::vec("[a é,'\\[\\]#:]{0,8}", 1..5)) {
            let written = itertools::join(items.iter().map(|item| format!("\"{item}\"")), ", ");
            prop_assert_eq!(read(&format!("a: [{written}]")), format!("⟨{}⟩", items.join("¦")));
        }
    }
}
