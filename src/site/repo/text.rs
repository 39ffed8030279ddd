//! Finds the lines of a file that the `#` part of a reference names.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use camino::Utf8Path;
use itertools::Itertools;

use super::definition::{self, Occurrence};
use super::reference::{FragmentLines, Missing, PlaceInFile};
use crate::base::diagnostic::suggest;
use crate::base::text::{Spanned, count, is_word_char};
use crate::site::markdown::Outline;

/// How many of a file's words are compared with a missing one, in order to suggest another.
const MAX_CANDIDATES: usize = 5000;

/// A file's content, prepared once for any number of references to it.
#[derive(Debug)]
pub(crate) struct Text<'a> {
    path: &'a Utf8Path,
    content: &'a str,
    line_starts: Vec<usize>,
    outline: OnceCell<Outline>,
    /// The bytes at which each run of letters, digits and underscores stands.
    words: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Text<'a> {
    pub(crate) fn new(path: &'a Utf8Path, content: &'a str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', content.as_bytes()).map(|at| at + 1);
        let line_starts = [0].into_iter().chain(after_breaks).filter(|&at| at < content.len());
        let (outline, words) = Default::default();
        Self { path, content, line_starts: line_starts.collect(), outline, words }
    }

    /// The byte at which a line starts. Lines count from 1.
    pub(crate) fn line_start(&self, line: usize) -> usize {
        self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.content.len())
    }

    pub(crate) fn locate(&self, fragment: &PlaceInFile) -> Result<FragmentLines, Missing> {
        let path = self.path;
        match fragment {
            PlaceInFile::Lines(lines) => self.lines(lines),
            PlaceInFile::Heading(id) => {
                self.heading(id).ok_or_else(|| Missing::heading(path, id, self.outline()))
            }
            PlaceInFile::Word(word) => self.word(word).ok_or_else(|| self.missing(word)),
        }
    }

    fn missing(&self, word: &str) -> Missing {
        let path = self.path;
        if self.best_occurrence(word).is_some() {
            let message = format!("`{path}` mentions `{word}`, but does not define it");
            return Missing::fragment(
                message,
                "name what the file defines, or lines: `PATH#L1-L5`",
            );
        }
        let headings = self.is_markdown().then(|| &self.outline().headings);
        let ids = headings.into_iter().flatten().map(|heading| heading.id.as_str());
        let words = runs(self.content).map(|(run, _)| run);
        let names = ids.chain(words).take(MAX_CANDIDATES);
        let help = suggest(word, names, "name a word that occurs in the file");
        Missing::fragment(format!("`{word}` does not occur in `{path}`"), help)
    }

    fn lines(&self, lines: &RangeInclusive<usize>) -> Result<FragmentLines, Missing> {
        let length = self.line_starts.len();
        if *lines.start() >= 1 && !lines.is_empty() && *lines.end() <= length {
            return Ok(FragmentLines { lines: lines.clone(), heading: None });
        }
        let help = "name lines that it has, the first one first, or a word: `PATH#name`";
        Err(Missing::fragment(format!("`{}` has {}", self.path, count(length, "line")), help))
    }

    /// In Markdown a word may also be the id of a heading, which beats a mere link to that heading.
    fn word(&self, word: &str) -> Option<FragmentLines> {
        let line = self.line_of(word);
        let is_link = |line| {
            let text = &self.content[self.line_start(line)..self.line_start(line + 1)];
            text.contains(&format!("#{word}"))
        };
        let heading = (self.is_markdown() && line.is_none_or(is_link)).then(|| self.heading(word));
        heading.flatten().or(line.map(|line| FragmentLines { lines: line..=line, heading: None }))
    }

    fn heading(&self, id: &str) -> Option<FragmentLines> {
        let line = self.line_at(self.outline().anchor(id)?.start);
        Some(FragmentLines { lines: line..=line, heading: Some(id.to_owned()) })
    }

    /// The line that defines `word`. In a file whose language is not known, the first line where it
    /// stands as a whole word will do.
    fn line_of(&self, word: &str) -> Option<usize> {
        let (occurrence, line) = self.best_occurrence(word)?;
        let is_enough = occurrence != Occurrence::Mention
            || !definition::is_required(self.path, self.content, word);
        is_enough.then_some(line)
    }

    fn best_occurrence(&self, word: &str) -> Option<(Occurrence, usize)> {
        let words = self.words.get_or_init(|| runs(self.content).into_group_map());
        // A name such as `a-b` is looked up by its rarest run.
        let runs =
            runs(word).map(|(run, offset)| (words.get(run).map_or(&[][..], Vec::as_slice), offset));
        let (starts, offset) = runs.min_by_key(|(starts, _)| starts.len())?;
        let uses = starts.iter().filter_map(|start| {
            let start = start.checked_sub(offset)?;
            let line = self.line_at(start);
            let before = self.content.get(self.line_start(line)..start)?;
            let after = self.content[start..self.line_start(line + 1)].strip_prefix(word)?;
            let is_whole = !before.ends_with(is_word_char) && !after.starts_with(is_word_char);
            let above = &self.content[..self.line_start(line)];
            is_whole.then(|| (definition::occurrence(above, before, after), line))
        });
        uses.min()
    }

    fn line_at(&self, byte: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= byte)
    }

    fn is_markdown(&self) -> bool {
        self.path.extension() == Some("md")
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.content))
    }
}

/// Each run of letters, digits and underscores, with the byte at which it starts.
fn runs(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let runs = Spanned::new(text).split(|c| !is_word_char(c)).filter(|run| !run.is_empty());
    runs.map(|run| (run.as_str(), run.span().start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_where_it_is_defined_else_where_it_first_stands() {
        for (text, expected) in [
            ("// the fn run\nrun();\npub(crate) fn run() {}", Some(3)),
            ("    let run = 1;\ndef run(x):", Some(2)),
            ("run\nrun() {", Some(2)),
            ("run\n  run() {", Some(2)),
            ("// run\nfunc (s *S) run() {}", Some(2)),
            ("# run\nrun: dict = {}", Some(2)),
            ("echo $run\nrun=1", Some(2)),
            ("rerun running\nwe run it\nrun", Some(2)),
            ("run_all", None),
        ] {
            assert_eq!(Text::new("a".into(), text).line_of("run"), expected, "{text}");
        }
    }

    #[test]
    fn in_a_known_language_only_a_definition_counts() {
        for (path, text, expected) in [
            ("a.rs", "// We run twice.\nfn go() {} // was fn run\nrun();", None),
            ("a.rs", "/*\nfn run() {}\n*/\nconst A: &str = \"fn run\";", None),
            (
                "a.py",
                "def go():\n    \"\"\"Starts.\n\n    run it twice\n    \"\"\"\n    run()",
                None,
            ),
            ("tool", "#!/bin/sh\n# run() {\necho run", None),
            ("a.rs", "// run\npub(crate) struct A {\n    pub(crate) run: bool,\n}", Some(3)),
            ("a.rs", "// run\npub(super) const unsafe fn run<T>() {}", Some(2)),
            ("a.rs", "// run\n    pub(in crate::cli) fn run(&self) {", Some(2)),
            ("a.rs", "// run\n#[inline] pub extern \"system\" fn run() {}", Some(2)),
            ("a.rs", "// run\nstatic mut run: u8 = 0;", Some(2)),
            ("a.rs", "let a = run();\nconst B: run = 1;\nfn c(a: run) {}", None),
            ("a.js", "// run\nexport const { walk, run } = steps;", Some(2)),
            ("a.js", "// run\nexport default async function* run() {", Some(2)),
            ("a.go", "// run\nvar walk, run int", Some(2)),
            ("a.ts", "// run\nclass A {\n  private async run(a: B): Promise<C> {", Some(3)),
            ("a.js", "// run\nmodule.exports.run = () => {};", Some(2)),
            ("a.sh", "# run\ndeclare -r run=1", Some(2)),
            ("a.toml", "# we run it", Some(1)),
        ] {
            assert_eq!(Text::new(path.into(), text).line_of("run"), expected, "{text}");
        }
    }

    #[test]
    fn in_markdown_a_word_that_is_missing_or_only_linked_to_may_be_a_heading() {
        let text =
            Text::new("a.md".into(), "[Go](#hot-tea)\nbrew\n## Hot tea\n## Cold tea\n## Brew");
        for (word, line) in [("hot-tea", 3), ("cold-tea", 4), ("brew", 2)] {
            let place = text.locate(&PlaceInFile::Word(word.to_owned())).unwrap();
            assert_eq!(*place.lines.start(), line, "{word}");
        }
    }

    #[test]
    fn lines_must_exist_and_be_in_order() {
        for (written, is_found) in [
            ("L2", true),
            ("L1-L3", true),
            ("L1-2", true),
            ("L0", false),
            ("L4", false),
            ("L3-L1", false),
        ] {
            let found =
                Text::new("a".into(), "a\nb\nc\n").locate(&PlaceInFile::parse(written).unwrap());
            assert_eq!(found.is_ok(), is_found, "{written}");
        }
    }
}
