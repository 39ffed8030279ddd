//! Sorts the files that git ignores, and so has no copy of, by what is known about them.
//!
//! Only a tool's [`Mark`] lets a file be deleted. A name such as `dist` is a guess, so it only sends
//! a file to the trash. Every other file may be somebody's work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::GlobSet;
use walkdir::{DirEntry, WalkDir};

use super::marks::{Mark, names};

static BUILD_FOLDERS: LazyLock<GlobSet> = LazyLock::new(|| {
    names(
        "target dist build out obj coverage vendor node_modules Pods DerivedData _build .build \
         .next .nuxt .output .svelte-kit .astro .turbo .vite .parcel-cache .cache .gradle \
         .dart_tool __pycache__ .venv venv .tox .pytest_cache .mypy_cache .ruff_cache *.egg-info",
    )
});
static BUILD_FILES: LazyLock<GlobSet> = LazyLock::new(|| {
    names(".DS_Store .eslintcache .coverage next-env.d.ts *.{pyc,o,class,tsbuildinfo}")
});

/// The ignored files that no mark vouches for, by their paths in the worktree.
#[derive(Debug, Default)]
pub(super) struct Unvouched {
    /// Build output by its name or its place, and links.
    pub(super) likely_built: Vec<PathBuf>,
    pub(super) unknown: Vec<PathBuf>,
}

/// The ignored files of one worktree.
pub(super) struct IgnoredFiles<'a> {
    root: &'a Path,
    /// The folders that hold tracked files. They are source, whatever their name or mark.
    sources: HashSet<&'a Path>,
    /// Worktrees inside this one that the sweep removes first.
    cleared: &'a [PathBuf],
}

impl<'a> IgnoredFiles<'a> {
    pub(super) fn new(
        root: &'a Path,
        tracked: impl Iterator<Item = &'a Path>,
        cleared: &'a [PathBuf],
    ) -> Self {
        let placeholders = [".gitkeep", ".gitignore", ".keep"];
        let files = tracked.filter(|file| !placeholders.iter().any(|name| file.ends_with(name)));
        let sources = files.flat_map(Path::ancestors).chain([Path::new("")]).collect();
        Self { root, sources, cleared }
    }

    /// Sorts the files at or below `entry`, which is what `git status` lists as ignored.
    pub(super) fn sort(&self, entry: &Path) -> Result<Unvouched, walkdir::Error> {
        let top = self.root.join(entry);
        let around = entry.ancestors().skip(usize::from(!top.is_dir()));
        let around = Vec::from_iter(around.filter(|folder| !self.sources.contains(folder)));
        // The `out` of an ignored `data/out` does not count, since a person may have named it.
        let is_build_folder = around.iter().any(|folder| is_named(folder, &BUILD_FOLDERS));
        // The marked folders that the walk is in, the innermost last.
        let mut marked = Vec::from_iter(
            around.iter().rev().filter_map(|folder| with_mark(self.root.join(folder))),
        );
        let mut found = Unvouched::default();
        for file in walk_around(top, self.cleared) {
            let file = file?;
            let (path, kind) = (file.path(), file.file_type());
            marked.retain(|(folder, _)| path.starts_with(folder));
            if kind.is_dir() {
                marked.extend(with_mark(path.to_owned()));
                continue;
            }
            let is_vouched = marked.last().is_some_and(|(dir, mark)| mark.vouches_for(dir, path));
            // A socket or a named pipe has no content to lose.
            if is_vouched || !(kind.is_file() || kind.is_symlink()) {
                continue;
            }
            let is_in_tools_folder = marked.iter().any(|(_, mark)| mark.claims_folder());
            let is_likely_built = is_build_folder
                || is_in_tools_folder
                || kind.is_symlink()
                || is_named(path, &BUILD_FILES);
            let list = if is_likely_built { &mut found.likely_built } else { &mut found.unknown };
            list.push(path.strip_prefix(self.root).unwrap_or(path).to_owned());
        }
        Ok(found)
    }
}

/// `top` and all below it in order, without the worktrees that the sweep has `cleared` by now.
pub(super) fn walk_around(
    top: impl AsRef<Path>,
    cleared: &[PathBuf],
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let walk = WalkDir::new(top).follow_root_links(false).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| !cleared.iter().any(|path| path == entry.path()))
}

fn with_mark(folder: PathBuf) -> Option<(PathBuf, Mark)> {
    Mark::of(&folder).map(|mark| (folder, mark))
}

fn is_named(path: &Path, names: &GlobSet) -> bool {
    path.file_name().is_some_and(|name| names.is_match(name))
}
