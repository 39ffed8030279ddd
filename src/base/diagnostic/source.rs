//! The text of one file, and positions in it.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;

use super::{Diagnostic, Rule, Snippet, excuse, rules};
use crate::base::{fs, secrets};

rules! {
    /// A file cannot be read.
    ///
    /// It is missing, not a regular file, a loop of links, closed to this user, or larger than
    /// 32 MiB.
    UNREADABLE: Error = "file-unreadable";

    /// A text file is not UTF-8.
    ///
    /// Manifests, records and Markdown are read as UTF-8, with or without a byte-order mark and
    /// with any line ending. UTF-16 and legacy code pages are not guessed at.
    pub(super) ENCODING: Error = "file-encoding";
}

/// A range of bytes in a [`Source`]'s text.
pub(crate) type Span = std::ops::Range<usize>;

/// A file's text without its byte-order mark and with `\n` line endings.
#[derive(Debug, Clone, Eq)]
pub(crate) struct Source {
    /// Relative to the root.
    pub(crate) path: Utf8PathBuf,
    pub(crate) text: String,
    /// Whether it has the word that starts an excuse. Looking is cheapest while the text is fresh.
    pub(super) may_excuse: bool,
    /// The position at every [`STRIDE`] bytes, so that a file with many findings is scanned once.
    checkpoints: OnceLock<Vec<Position>>,
}

/// A line and a column in characters, both from 1.
type Position = (u32, u32);

const STRIDE: usize = 512;

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.text) == (&other.path, &other.text)
    }
}

impl Source {
    pub(crate) fn new(path: impl Into<Utf8PathBuf>, text: impl Into<String>) -> Self {
        let text = fs::clean(text.into());
        let may_excuse = excuse::has_marker(&text);
        Self { path: path.into(), text, may_excuse, checkpoints: OnceLock::new() }
    }

    pub(crate) fn decode(path: &Utf8Path, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        String::from_utf8(bytes).map(|text| Self::new(path, text)).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let valid = Self::new(path, String::from_utf8_lossy(valid));
            let end = valid.text.len();
            ENCODING.at_span(&valid, end..end, "the file is not UTF-8", "save it as UTF-8")
        })
    }

    pub(crate) fn unreadable(path: &Utf8Path, error: &fs::FileError) -> Diagnostic {
        let message = format!("cannot read `{path}`: {}", error.cause);
        UNREADABLE.for_file(path, message, "put a readable, regular file there, or remove it")
    }

    /// Reads the text as TOML. A mistake in it is a finding of `rule`.
    pub(crate) fn parse_toml<T: DeserializeOwned>(
        &self,
        rule: &'static Rule,
        help: &str,
    ) -> Result<T, Diagnostic> {
        toml::from_str(&self.text).map_err(|error| {
            rule.at_span(self, error.span().unwrap_or_default(), error.message().trim(), help)
        })
    }

    /// The line and column of a byte, both from 1.
    pub(crate) fn position(&self, offset: usize) -> Position {
        let (bytes, offset) = (self.text.as_bytes(), self.text.floor_char_boundary(offset));
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut all = vec![(1, 1)];
            for chunk in bytes.chunks(STRIDE) {
                all.push(advance(all[all.len() - 1], chunk));
            }
            all
        });
        advance(checkpoints[offset / STRIDE], &bytes[offset - offset % STRIDE..offset])
    }

    /// The first line that `span` touches, cut down to its surroundings when it is very long.
    pub(super) fn snippet(&self, span: Span) -> Snippet {
        let text = &self.text;
        let start = text.floor_char_boundary(span.start);
        let (from, to) = (line_start(text, start), line_end(text, start));
        let end = text.floor_char_boundary(span.end.clamp(start, to));
        // The name that gives a secret away may stand on the line before, and its quote after a cut.
        let before = line_start(text, from.saturating_sub(1));
        let starred = secrets::star_out_context(&text[before..line_end(text, to)]);
        let text = starred[from - before..to - before].to_owned();
        Snippet { text, span: start - from..end - from }
    }
}

/// How many bytes of a long line a snippet shows on each side.
const CONTEXT: usize = 400;

/// Where the line around `at` starts, or the place [`CONTEXT`] bytes back if that is nearer.
fn line_start(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let limit = text.floor_char_boundary(at.saturating_sub(CONTEXT));
    text[limit..at].rfind('\n').map_or(limit, |found| limit + found + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    let limit = text.floor_char_boundary(at + CONTEXT);
    text[at..limit].find('\n').map_or(limit, |found| at + found)
}

/// The position after `bytes` of UTF-8, which may start and end inside a character.
fn advance((line, column): Position, bytes: &[u8]) -> Position {
    let characters = |bytes: &[u8]| bytes.iter().filter(|&byte| byte & 0xc0 != 0x80).count() as u32;
    match memchr::memrchr(b'\n', bytes) {
        None => (line, column + characters(bytes)),
        Some(last) => {
            let lines = memchr::memchr_iter(b'\n', bytes).count() as u32;
            (line + lines, characters(&bytes[last..]))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_in_clean_text() {
        let source = Source::new("a.md", "\u{feff}one\r\nçà va\r\n");
        let at = source.text.find("va").unwrap();
        assert_eq!(source.position(at), (2, 4));
        assert_eq!(source.snippet(at..99), Snippet { text: "çà va".into(), span: 5..7 });
    }

    #[test]
    fn positions_are_right_across_checkpoints() {
        let source = Source::new("a.md", format!("{0}\n\n{0}\n{0}", "é€a".repeat(256)));
        let mut expected = (1, 1);
        for (offset, c) in source.text.char_indices() {
            assert_eq!(source.position(offset), expected);
            expected = if c == '\n' { (expected.0 + 1, 1) } else { (expected.0, expected.1 + 1) };
        }
        assert_eq!(source.position(usize::MAX), expected);
    }

    #[test]
    fn bad_bytes_are_reported_at_their_line() {
        let error = Source::decode("a.md".into(), b"one\ncaf\xe9".to_vec()).unwrap_err();
        assert_eq!((error.rule.id, error.line, error.column), ("file-encoding", 2, 4));
    }
}
