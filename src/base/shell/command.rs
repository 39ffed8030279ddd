//! A command as it would run: with its words expanded, in its folder.

use std::ops::Range;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::base::fs;

/// macOS opens no longer path. One that is longer counts as unknown.
const MAX_PATH: usize = 1024;

/// One simple command.
#[derive(Debug, Clone, Default)]
pub(crate) struct ShellCommand {
    /// The program and its arguments. A bare assignment or redirection has none.
    pub(crate) words: Vec<Word>,
    /// The words as they were typed, with their quotes and variables.
    pub(crate) typed: String,
    /// `NAME=value` before the command, or before a wrapper around it.
    pub(crate) assignments: Vec<Word>,
    /// The files that its input is redirected from.
    pub(crate) reads: Vec<Word>,
    /// The files that its output is redirected to.
    pub(crate) writes: Vec<Word>,
    /// Those of `writes` that are emptied first, as `>` does and `>>` does not.
    pub(crate) overwrites: Vec<Word>,
    /// The indices of the commands that stand before it in its pipeline.
    pub(crate) upstream: Range<usize>,
    /// Its standard input, where the line spells that out.
    pub(crate) input: Option<Rc<Word>>,
    /// The folder that it runs in, unless that is computed.
    pub(crate) dir: Option<Utf8PathBuf>,
    /// It is in `dir` only if an earlier command takes another turn, such as a `cd` that fails.
    pub(crate) is_in_fallback_dir: bool,
    /// The index of the first later command that runs even if this one fails or is skipped.
    pub(crate) unchecked_from: Option<usize>,
    /// The line means to stop if this fails, but would not. A pipe into `tail` hides the failure,
    /// and `set -e` has no effect in the way that Claude Code's Bash tool runs a line.
    pub(crate) is_presumed_to_succeed: bool,
    /// It runs on another host or in a container.
    pub(crate) is_remote: bool,
    pub(crate) role: Role,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Program,
    /// It runs the next command and gives it no new powers, as `timeout` does and `sudo` does not.
    Transparent,
    /// Its program's name is made when the line runs.
    Computed,
    /// It has no words, and stands for the redirections of a group or a loop.
    Group,
    /// It defines a function that starts copies of itself without end.
    ForkBomb,
}

impl ShellCommand {
    /// The program's base name: `git` for `/usr/bin/git`. A computed program has none.
    pub(crate) fn program(&self) -> &str {
        self.words.first().filter(|_| self.role != Role::Computed).map_or("", Word::base_name)
    }

    pub(crate) fn args(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The absolute path that `word` names in the command's folder, if both are known well enough.
    pub(crate) fn path_of(&self, word: &Word) -> Option<Utf8PathBuf> {
        word.path_from(self.dir.as_deref())
    }

    /// The value that the command's own assignments give to a variable.
    pub(crate) fn assigned(&self, name: &str) -> Option<Word> {
        self.assignments.iter().rev().find_map(|word| {
            Some(Word::new(word.text.strip_prefix(name)?.strip_prefix('=')?, word.origin))
        })
    }

    /// Whether this is a `set` that turns a shell option on, as `-e` and `-o errexit` do, or off.
    pub(crate) fn sets_option(&self, letter: char, name: &str) -> Option<bool> {
        let args = self.words.iter().filter(|_| self.program() == "set").map(|word| &*word.text);
        let flags = args.tuple_windows().filter_map(|(before, word)| {
            let flag = if word == name { before } else { word };
            let is_meant = word == name || word.contains(letter);
            (is_meant && flag.starts_with(['-', '+'])).then(|| flag.starts_with('-'))
        });
        flags.last()
    }

    /// The texts that an allow rule is compared with. `ls` does not allow `./ls`.
    pub(crate) fn spellings(&self) -> [String; 2] {
        [self.typed.clone(), self.words.iter().join(" ")]
    }

    /// Whether its words say all that it does: no variable, redirection or computed path adds to it.
    pub(crate) fn is_plain(&self) -> bool {
        self.words.first().is_some_and(|program| program.origin == WordOrigin::Typed)
            && self.assignments.is_empty()
            && self.writes.is_empty()
    }
}

impl std::fmt::Display for ShellCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = self.assignments.iter().chain(&self.words).map(Word::to_string);
        let writes = self.writes.iter().map(|file| {
            let operator = if self.overwrites.contains(file) { ">" } else { ">>" };
            format!("{operator} {file}")
        });
        f.write_str(&words.chain(writes).join(" "))
    }
}

/// An argument as the program would receive it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without quotes. An expansion whose value is unknown stays as it was typed.
    pub(crate) text: String,
    pub(crate) origin: WordOrigin,
}

/// How much of a word's text is certain, from most to least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WordOrigin {
    #[default]
    Typed,
    /// Part of it is a value that the line fixes, or the home folder.
    Expanded,
    /// Part of it is known only when the line runs.
    Unknown,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>, origin: WordOrigin) -> Self {
        Self { text: text.into(), origin }
    }

    /// The words with a space between them.
    pub(super) fn join(words: &[Self]) -> Self {
        let origin = words.iter().map(|word| word.origin).max().unwrap_or_default();
        Self::new(words.iter().map(|word| &word.text).join(" "), origin)
    }

    pub(super) fn push(&mut self, text: &str, origin: WordOrigin) {
        self.text.push_str(text);
        self.origin = self.origin.max(origin);
    }

    pub(crate) fn is_known(&self) -> bool {
        self.origin != WordOrigin::Unknown
    }

    pub(crate) fn is_glob(&self) -> bool {
        self.text.contains(['*', '?', '['])
    }

    pub(crate) fn base_name(&self) -> &str {
        self.text.rsplit_once('/').map_or(&self.text, |(_, name)| name)
    }

    /// The absolute path that this word names from `dir`, if both are known well enough.
    pub(crate) fn path_from(&self, dir: Option<&Utf8Path>) -> Option<Utf8PathBuf> {
        let path = Utf8Path::new(&self.text);
        let dir = if path.is_absolute() { path } else { dir? };
        Some(fs::normalize(&dir.join(path)))
            .filter(|path| self.is_known() && path.as_str().len() <= MAX_PATH)
    }
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.text.is_empty() || self.text.contains(char::is_whitespace) {
            write!(f, "\"{}\"", self.text)
        } else {
            f.write_str(&self.text)
        }
    }
}
