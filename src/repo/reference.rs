//! A reference to source: `PATH`, `FOLDER/`, a glob, `PATH#L10-L20` or `PATH#word`.

use std::ops::RangeInclusive;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;

use super::{Change, Repo};
use crate::diagnostic::suggest;
use crate::fs;
use crate::markdown::Outline;
use crate::text::{count, url_path};

/// Words that introduce a name, in the languages that set-ups are written in.
const DEFINING: [&str; 16] = [
    "fn",
    "struct",
    "enum",
    "trait",
    "type",
    "const",
    "static",
    "mod",
    "macro_rules",
    "def",
    "class",
    "function",
    "func",
    "interface",
    "let",
    "var",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    /// Relative to the root.
    pub(crate) path: Utf8PathBuf,
    pub(crate) fragment: Option<Fragment>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fragment {
    Lines(RangeInclusive<usize>),
    Word(String),
    /// The id of a heading in a Markdown file.
    Heading(String),
}

/// What became of a reference that exists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Pin {
    Url(String),
    /// It exists only in the working tree.
    Uncommitted,
    /// There is no git, or no forge, to link to.
    NoForge,
}

/// Why a reference does not exist, and what may have been meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Missing {
    pub(crate) message: String,
    pub(crate) help: String,
}

impl Reference {
    pub(crate) fn parse(written: &str) -> Self {
        let (path, fragment) = written.trim().split_once('#').unwrap_or((written.trim(), ""));
        let path = fs::normalize(path.trim_start_matches('/').into());
        Self { path, fragment: Fragment::parse(fragment) }
    }

    /// The folder above the first wildcard, and the pattern below that folder.
    fn glob(&self) -> Option<(Utf8PathBuf, GlobMatcher)> {
        let fixed = self.path.iter().position(|part| part.contains(['*', '?', '[', '{']))?;
        let pattern = self.path.iter().skip(fixed).join("/");
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build().ok()?;
        Some((self.path.iter().take(fixed).collect(), glob.compile_matcher()))
    }
}

impl Fragment {
    pub(crate) fn parse(written: &str) -> Option<Self> {
        let lines = || {
            let numbers = written.strip_prefix('L')?;
            let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
            Some(first.parse().ok()?..=last.trim_start_matches('L').parse().ok()?)
        };
        (!written.is_empty())
            .then(|| lines().map_or_else(|| Self::Word(written.into()), Self::Lines))
    }

    /// The lines of `text`, which is the content of `path`, that this fragment names.
    pub(crate) fn locate(
        &self,
        path: &Utf8Path,
        text: &str,
    ) -> Result<RangeInclusive<usize>, Missing> {
        let (message, help) = match self {
            Self::Lines(lines) => {
                let length = text.lines().count();
                if *lines.start() >= 1 && !lines.is_empty() && *lines.end() <= length {
                    return Ok(lines.clone());
                }
                let help = "name lines that it has, the first one first, or a word: `PATH#name`";
                (format!("`{path}` has {}", count(length, "line")), help.to_owned())
            }
            Self::Word(word) => {
                if let Some(line) = line_of(word, text) {
                    return Ok(line..=line);
                }
                let words = text.split(|c| !is_word(c));
                let help = suggest(word, words, "name a word that stands in the file");
                (format!("`{word}` does not occur in `{path}`"), help)
            }
            Self::Heading(id) => {
                let outline = Outline::of(text);
                if let Some(heading) = outline.heading(id) {
                    let line = text[..heading.start].matches('\n').count() + 1;
                    return Ok(line..=line);
                }
                return Err(Missing::heading(path, id, &outline));
            }
        };
        Err(Missing { message, help })
    }
}

impl Missing {
    pub(crate) fn heading(path: &Utf8Path, id: &str, outline: &Outline) -> Self {
        // Bounded, since each broken link of a page is compared with each of these.
        let ids = outline.headings.iter().take(300).map(|heading| heading.id.as_str());
        let help = suggest(id, ids, "link to a heading that it has, or drop the `#` part");
        Self { message: format!("`{path}` has no heading `#{id}`"), help }
    }
}

impl Repo {
    /// Pins a reference to HEAD, with lines counted in that commit.
    pub(crate) fn pin(&self, reference: &Reference) -> Result<Pin, Missing> {
        if let Some(url) = self.committed_url(reference) {
            return Ok(Pin::Url(url));
        }
        self.find_in_working_tree(reference)?;
        Ok(if self.forge().and(self.head()).is_some() { Pin::Uncommitted } else { Pin::NoForge })
    }

    /// The last commit that touched anything that the reference names.
    pub(crate) fn last_change_of(&self, reference: &Reference) -> Option<Change> {
        self.last_change(&reference.path).or_else(|| {
            let matches = self.working_matches(reference).into_iter();
            let changes = matches.filter_map(|path| self.last_change(&path));
            changes.reduce(|last, other| if other.is_after(last) { other } else { last })
        })
    }

    fn committed_url(&self, reference: &Reference) -> Option<String> {
        let Reference { path, fragment } = reference;
        let Some(url) = self.url(path) else {
            let (folder, glob) = reference.glob().filter(|_| fragment.is_none())?;
            let paths = self.files_below(&folder).flat_map(|file| Utf8Path::new(file).ancestors());
            return paths.into_iter().find(|path| glob.is_match(path)).and(self.url(&folder));
        };
        let Some(fragment) = fragment else { return Some(url) };
        let lines = fragment.locate(path, &self.committed_text(path)?).ok()?;
        Some(match fragment {
            Fragment::Heading(id) => format!("{url}#{}", url_path(id)),
            _ => format!("{url}#{}", self.forge()?.lines(&lines)),
        })
    }

    fn find_in_working_tree(&self, reference: &Reference) -> Result<(), Missing> {
        let Reference { path, fragment } = reference;
        let missing = |message, help: &str| Err(Missing { message, help: help.to_owned() });
        if path.starts_with("..") && self.full_path(path).starts_with("..") {
            return missing(format!("`{path}` is outside the repository"), "name a path inside it");
        }
        if !self.root.join(path).exists() {
            return match reference.glob() {
                None => missing(format!("`{path}` does not exist"), &self.mend(path)),
                Some(_) if fragment.is_some() => {
                    missing(format!("`{path}` is a glob, which has no lines"), "drop the `#` part")
                }
                Some(_) if self.working_matches(reference).is_empty() => missing(
                    format!("nothing matches `{path}`"),
                    "mend the pattern; `**` crosses folders",
                ),
                Some(_) => Ok(()),
            };
        }
        let Some(fragment) = fragment else { return Ok(()) };
        match fs::read_text(&self.root.join(path)) {
            Ok(text) => fragment.locate(path, &text).map(drop),
            Err(error) => {
                missing(format!("`{path}` has no lines: {}", error.cause), "drop the `#` part")
            }
        }
    }

    fn working_matches(&self, reference: &Reference) -> Vec<Utf8PathBuf> {
        let Some((folder, glob)) = reference.glob() else { return Vec::new() };
        let files = fs::walk(&self.root.join(&folder)).unwrap_or_default();
        let paths = files.iter().flat_map(|file| file.ancestors());
        let named = paths.filter(|path| !path.as_str().is_empty() && glob.is_match(path));
        named.map(|path| folder.join(path)).collect()
    }

    /// Suggests the existing path that is nearest to one that does not exist, part by part.
    fn mend(&self, path: &Utf8Path) -> String {
        let nearest = path.iter().try_fold(Utf8PathBuf::new(), |folder, part| {
            if self.root.join(&folder).join(part).exists() {
                return Some(folder.join(part));
            }
            let names = fs::list(&self.root.join(&folder)).ok()?;
            crate::text::nearest(part, names.iter().map(String::as_str))
                .map(|name| folder.join(name))
        });
        match nearest {
            Some(path) => format!("did you mean `{path}`?"),
            None => "name a file or folder of the repository".to_owned(),
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The line, from 1, that defines `word`, else the first where it stands as a whole word.
fn line_of(word: &str, text: &str) -> Option<usize> {
    let uses = text.lines().zip(1..).flat_map(|(line, number)| {
        let sides = line.match_indices(word).map(|(at, _)| (&line[..at], &line[at + word.len()..]));
        sides
            .filter(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
            .map(move |(before, after)| (!defines(before, after), number))
    });
    uses.min().map(|(_, number)| number)
}

/// Whether the text on either side of a name makes its line a definition.
fn defines(before: &str, after: &str) -> bool {
    let is_comment =
        ["//", "#", "*", "/*", "--"].iter().any(|m| before.trim_start().starts_with(m));
    let keyword = before.split_whitespace().last().unwrap_or_default().trim_end_matches('!');
    let after = after.trim_start();
    let is_shell_function =
        after.strip_prefix("()").is_some_and(|rest| rest.trim_start().starts_with('{'));
    // `NAME = 1`, or Python's `NAME: int = 1`.
    let is_assignment = after.starts_with('=') && !after.starts_with("==")
        || after.starts_with(':') && after.contains(" = ");
    let is_go_method =
        before.starts_with("func (") && before.ends_with(") ") && after.starts_with('(');
    let is_local = matches!(keyword, "let" | "var") && before.starts_with(char::is_whitespace);
    (!is_comment && !is_local && DEFINING.contains(&keyword))
        || (before.trim().is_empty() && is_shell_function)
        || (before.is_empty() && is_assignment)
        || is_go_method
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
            assert_eq!(line_of("run", text), expected, "{text}");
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
            let found = Fragment::parse(written).unwrap().locate("a".into(), "a\nb\nc\n");
            assert_eq!(found.is_ok(), is_found, "{written}");
        }
    }
}
