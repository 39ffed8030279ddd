//! Paths in prompts that git shows to have been renamed or deleted since they were written.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::code::PromptText;
use super::history::{Fate, Life, PathHistory};
use crate::base::diagnostic::{Diagnostic, rules};
use crate::base::text::Spanned;
use crate::base::tree::{self, FileTree};
use crate::base::{fs, git};

rules! {
    /// A prompt names a path that a later commit renamed or deleted.
    ///
    /// Claude looks for a file that is gone. A path in code is reported only if it existed when its
    /// line was written, and the line has not changed since the path went. A path that never
    /// existed, or that git ignores, passes. So does one under a heading such as "Changelog". The last
    /// 2,000 commits of the current branch are read, so a shallow clone shows less.
    STALE: Warning = "path-stale";
}

/// Git is asked about at most this many paths. Those in instructions come first.
const MAX_PATHS: usize = 400;

/// A word in a prompt that looks like a path, and one place that it may mean. Nothing is there.
struct AbsentPath<'a> {
    prompt: &'a PromptText<'a>,
    word: Spanned<'a>,
    path: Utf8PathBuf,
}

pub(super) fn check<'a>(
    prompts: &'a [PromptText<'a>],
    tree: &dyn FileTree,
    root: &Utf8Path,
) -> Vec<Diagnostic> {
    if git::top_of(root).is_none() {
        return Vec::new();
    }
    let mentions = absent(prompts, tree);
    let paths =
        mentions.iter().map(|mention| &*mention.path).unique().take(MAX_PATHS).collect_vec();
    if paths.is_empty() {
        return Vec::new();
    }
    let mut history = PathHistory::of(root);
    let lives = history.lives(&paths);
    let removed = mentions.iter().filter_map(|mention| Some((mention, lives.get(&*mention.path)?)));
    let removed = removed.collect_vec();
    if removed.is_empty() {
        return Vec::new();
    }
    let names = removed.iter().flat_map(|(mention, life)| mention.evidence(life, tree));
    let objects = history.git.texts(names.collect_vec().iter().map(String::as_str));
    let mut stale = removed;
    stale.retain(|(mention, life)| mention.was_true(life, tree, &objects));
    if stale.is_empty() {
        return Vec::new();
    }
    let excused = still_meaningful(&stale.iter().map(|&(mention, _)| mention).collect_vec(), tree);
    let stale = stale.into_iter().filter(|(mention, _)| !excused.contains(&mention.path));
    let stale = stale.unique_by(|(mention, _)| (&mention.prompt.source.path, mention.word.span()));
    let findings = stale.filter_map(|(AbsentPath { prompt, word, path }, life)| {
        let (message, help) = match history.fate(path, &life.removed, |path| tree.exists(path))? {
            Fate::Renamed(new) => (
                format!("`{path}` has been renamed since this line was written"),
                format!("write `{new}`"),
            ),
            Fate::Deleted => (
                format!("`{path}` has been deleted since this line was written"),
                format!("correct or remove this; `git log -1 -- {path}` shows why it went"),
            ),
        };
        Some(STALE.at_span(prompt.source, word.span(), message, help))
    });
    findings.collect()
}

/// The paths in code that exist neither from the top nor from their prompt's own folder.
fn absent<'a>(prompts: &'a [PromptText<'a>], tree: &dyn FileTree) -> Vec<AbsentPath<'a>> {
    let mut known = HashMap::new();
    let mut exists =
        |path: &Utf8PathBuf| *known.entry(path.clone()).or_insert_with(|| tree.exists(path));
    let mut mentions = Vec::new();
    for prompt in prompts {
        for code in &prompt.code {
            let words = code.lines.iter().flat_map(|line| line.split(char::is_whitespace));
            for word in words.filter_map(as_path) {
                let written = word.replace('\\', "/");
                let places = [written.as_str().into(), prompt.file.origin.with_file_name(&written)];
                let places = places.map(|path| fs::normalize(&path));
                if places.iter().any(|path| !tree::is_inside(path) || exists(path))
                    || prompt.hedges(code)
                {
                    continue;
                }
                let places = places.into_iter().dedup();
                mentions.extend(places.map(|path| AbsentPath { prompt, word, path }));
            }
        }
    }
    mentions
}

/// The path that a word may be. A line number or a glob after it is cut off.
fn as_path(word: Spanned<'_>) -> Option<Spanned<'_>> {
    let word = word.trim_start_matches(|c| matches!(c, '"' | '\''));
    let end = word.find([':', '#', '"', '\'']).into_iter().chain(word.find("/*").map(|at| at + 1));
    let path = word.slice(..end.min().unwrap_or(word.len()));
    let has_ending = path.rsplit_once('.').is_some_and(|(stem, ending)| {
        !stem.is_empty()
            && ending.len() <= 4
            && ending.starts_with(|c: char| c.is_ascii_lowercase())
    });
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-/\\@[]+".contains(c))
        && path.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c))
        && path.contains(char::is_alphabetic);
    (is_plain && (has_ending || path.contains(['/', '\\']))).then_some(path)
}

impl AbsentPath<'_> {
    /// The names of the git objects that [`Self::was_true`] needs.
    fn evidence(&self, life: &Life, tree: &dyn FileTree) -> [String; 4] {
        let (file, path) = (tree.real_path(&self.prompt.source.path), &self.path);
        // Git stops at a path that leaves the repository, so such a file is asked for by its link.
        let file = if tree::is_inside(&file) { &file } else { &self.prompt.source.path };
        let (added, removed) = (life.added.as_ref().unwrap_or(&life.removed), &life.removed);
        [
            format!("HEAD:./{path}"),
            format!("{removed}^:./{file}"),
            format!("{added}^:./{file}"),
            format!("{added}^:./{path}"),
        ]
    }

    /// Whether the line was written while the path existed, and the path is gone from HEAD.
    fn was_true(
        &self,
        life: &Life,
        tree: &dyn FileTree,
        objects: &HashMap<String, String>,
    ) -> bool {
        let [path_now, file_at_end, file_at_start, path_at_start] =
            self.evidence(life, tree).map(|name| objects.get(&name));
        let line = self.prompt.line_of(self.word).as_str();
        let has_line = |file: Option<&String>| file.is_some_and(|text| text.contains(line));
        // Such a line describes a file that comes and goes, such as a report.
        let came_first = has_line(file_at_start) && path_at_start.is_none();
        path_now.is_none() && has_line(file_at_end) && !came_first
    }
}

/// The paths that git now ignores, and the bare names that a file elsewhere still has.
fn still_meaningful(mentions: &[&AbsentPath<'_>], tree: &dyn FileTree) -> HashSet<Utf8PathBuf> {
    // A pattern that ends in a slash matches only what is known to be a folder.
    let asked = mentions.iter().flat_map(|mention| [mention.path.clone(), mention.path.join("x")]);
    let asked = asked.unique().collect_vec();
    let ignored = tree.ignored(&asked.iter().map(Utf8PathBuf::as_path).collect_vec());
    let names = mentions.iter().map(|mention| mention.word.as_str().trim_end_matches('/'));
    let names = names.filter(|name| !name.contains(['/', '\\'])).unique().collect_vec();
    let namesakes = if names.is_empty() { Vec::new() } else { tree.find(&names) };
    let meaningful = mentions.iter().filter(|AbsentPath { word, path, .. }| {
        let name = word.trim_end_matches('/');
        ignored.iter().any(|ignored| ignored == path || *ignored == path.join("x"))
            || namesakes.iter().any(|other| other.file_name() == Some(name))
    });
    meaningful.map(|mention| mention.path.clone()).collect()
}
