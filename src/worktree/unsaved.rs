//! What would be lost with a worktree.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use camino::Utf8Path;
use walkdir::WalkDir;

use super::report::{Cause, Reason};
use super::{Repository, Worktree};
use crate::fs;
use crate::git::Git;
use crate::text::one_line;

/// Ignored folders and files that a tool makes again.
const DISPOSABLE: &str = "node_modules Pods DerivedData _build .build .next .nuxt .output \
    .svelte-kit .astro .turbo .vite .parcel-cache .cache .gradle .dart_tool __pycache__ .venv venv \
    .tox .pytest_cache .mypy_cache .ruff_cache .DS_Store .eslintcache .coverage next-env.d.ts";
/// People use these names too, so they do not count inside another ignored folder: `data/out`.
const OUTPUT: [&str; 7] = ["target", "dist", "build", "out", "obj", "coverage", "vendor"];
const DISPOSABLE_ENDINGS: [&str; 5] = [".pyc", ".o", ".class", ".tsbuildinfo", ".egg-info"];

impl Repository {
    /// The first reason to keep a worktree.
    pub(super) fn unsaved(&self, worktree: &Worktree) -> Result<Option<Reason>> {
        if let Some(lock) = &worktree.lock {
            let why =
                if lock.is_empty() { String::new() } else { format!(" ({})", one_line(lock, 80)) };
            return Ok(Some(
                Cause::Locked.because(format!("locked{why}; `git worktree unlock` frees it")),
            ));
        }
        if !worktree.is_gone
            && let Some(reason) = self.unsaved_files(&worktree.path)?
        {
            return Ok(Some(reason));
        }
        let head = &worktree.head;
        let is_adrift = worktree.branch.is_none()
            && self.git.run(&["for-each-ref", "--count=1", "--contains", head])?.is_empty();
        Ok(is_adrift.then(|| {
            let head = head.get(..12).unwrap_or(head);
            Cause::UnreachableCommits.because(format!(
                "its detached HEAD has commits that no branch has; `git branch NAME {head}` saves them"
            ))
        }))
    }

    fn unsaved_files(&self, dir: &Utf8Path) -> Result<Option<Reason>> {
        let git = Git::at(dir);
        if let Some(operation) = git.operation_in_progress()? {
            let detail = format!("a {operation} is in progress; finish or abort it");
            return Ok(Some(Cause::InProgress.because(detail)));
        }
        // Every option that the user's configuration could turn into silence is spelt out.
        let options = "status --porcelain -z --no-renames --untracked-files=normal --ignored=matching \
                       --ignore-submodules=none";
        let status = git.run(&options.split_whitespace().collect::<Vec<_>>())?;
        let index = git.run(&["ls-files", "-z", "-v", "--stage"])?;
        let index: Vec<_> = index.split('\0').filter_map(|entry| entry.split_once('\t')).collect();
        let sources = source_folders(index.iter().map(|&(_, path)| path.into()));
        let (mut changed, mut untracked, mut ignored) =
            (hidden_changes(&git, dir, &index)?, vec![], vec![]);
        for (state, path) in status.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
            match state {
                "!! " if is_build_output(path.into(), &sources) => {}
                "!! " => ignored.extend(self.only_copy(dir, path)?),
                "?? " => untracked.push(path.to_owned()),
                _ => changed.push(path.to_owned()),
            }
        }
        let kinds = [
            (Cause::Uncommitted, "uncommitted changes", changed),
            (Cause::Untracked, "untracked files", untracked),
            (Cause::IgnoredFiles, "ignored files that exist only here", ignored),
        ];
        let found = kinds.into_iter().find(|(_, _, paths)| !paths.is_empty());
        Ok(found.map(|(cause, what, paths)| cause.because(format!("{what}: {}", some_of(&paths)))))
    }

    /// A file at or below an ignored `entry` that the main checkout has no copy of.
    fn only_copy(&self, dir: &Utf8Path, entry: &str) -> Result<Option<String>> {
        let is_cache = |path: &Path| {
            path.file_name().is_some_and(|name| is_disposable(&name.to_string_lossy()))
                || path.join("CACHEDIR.TAG").is_file()
        };
        let walk = WalkDir::new(dir.join(entry)).follow_root_links(false).sort_by_file_name();
        for found in walk.into_iter().filter_entry(|it| !is_cache(it.path())) {
            let found = found?;
            let path = <&Utf8Path>::try_from(found.path())?;
            let relative = path.strip_prefix(dir)?;
            if found.file_type().is_file() && !is_copy(path, &self.main.path.join(relative), dir) {
                return Ok(Some(relative.to_string()));
            }
        }
        Ok(None)
    }
}

/// The folders with tracked files, other than those that only keep a folder in git.
fn source_folders<'a>(tracked: impl Iterator<Item = &'a Utf8Path>) -> HashSet<&'a Utf8Path> {
    let is_placeholder = |name| matches!(name, ".gitkeep" | ".gitignore" | ".keep");
    let files = tracked.filter(|file| !file.file_name().is_some_and(is_placeholder));
    files.flat_map(Utf8Path::ancestors).collect()
}

/// A `build` folder that holds tracked files is source, and a key that is ignored in it is no output.
fn is_build_output(entry: &Utf8Path, sources: &HashSet<&Utf8Path>) -> bool {
    let is_secret = entry.file_name().is_some_and(|name| name.starts_with(".env"));
    let places = entry.ancestors().filter(|place| !sources.contains(place));
    let mut names = places.filter_map(Utf8Path::file_name);
    !is_secret && names.any(|name| OUTPUT.contains(&name) || is_disposable(name))
}

fn is_disposable(name: &str) -> bool {
    DISPOSABLE.split_whitespace().any(|it| it == name)
        || DISPOSABLE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// A link back into the worktree is no copy.
fn is_copy(file: &Utf8Path, other: &Utf8Path, worktree: &Utf8Path) -> bool {
    !fs::resolve(other).starts_with(worktree)
        && matches!((fs::read(file), fs::read(other)), (Ok(ours), Ok(theirs)) if ours == theirs)
}

/// Edited files that `status` leaves out because they are assume-unchanged or skip-worktree.
fn hidden_changes(git: &Git, dir: &Utf8Path, index: &[(&str, &str)]) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for &(facts, path) in index {
        if !facts.starts_with('H')
            && dir.join(path).is_file()
            && !facts.contains(&git.run(&["hash-object", "--", path])?)
        {
            changed.push(path.to_owned());
        }
    }
    Ok(changed)
}

fn some_of(paths: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown = itertools::join(paths.iter().take(SHOWN).map(|path| one_line(path, 80)), ", ");
    match paths.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
