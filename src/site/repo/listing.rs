//! The files and folders of a commit, or of the part of it that was asked about.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::base::git::Git;

/// Keeps the command line well below the system's limit.
const PATHS_PER_CALL: usize = 500;

/// The objects by their paths from the top of the repository.
#[derive(Debug, Default)]
pub(super) struct CommitListing(BTreeMap<String, GitObject>);

#[derive(Debug)]
pub(super) struct GitObject {
    pub(super) id: String,
    pub(super) is_folder: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// The paths and what lies beside them, which is quick even in a large repository.
    Siblings,
    Recursive,
}

impl CommitListing {
    pub(super) fn add(&mut self, git: &Git, commit: &str, paths: &[Utf8PathBuf], depth: Depth) {
        let flags = if depth == Depth::Recursive { "-trz" } else { "-tz" };
        let command = ["--literal-pathspecs", "ls-tree", flags, "--full-tree", commit, "--"];
        // Git compares each entry with each path, so it is given the folder and not its many files.
        let paths = paths.iter().map(|path| match (depth, path.as_str().rfind('/')) {
            (Depth::Siblings, Some(slash)) => &path.as_str()[..=slash],
            (Depth::Siblings, None) => ".",
            (Depth::Recursive, _) => pathspec(path),
        });
        for paths in &paths.unique().chunks(PATHS_PER_CALL) {
            let listing = git.run(&command.into_iter().chain(paths).collect_vec());
            self.0.extend(listing.unwrap_or_default().split('\0').filter_map(|entry| {
                let (about, path) = entry.split_once('\t')?;
                let (_, kind, id) = about.split(' ').collect_tuple()?;
                Some((path.to_owned(), GitObject { id: id.to_owned(), is_folder: kind == "tree" }))
            }));
        }
        self.0.insert(String::new(), GitObject { id: commit.to_owned(), is_folder: true });
    }

    pub(super) fn get(&self, path: &Utf8Path) -> Option<&GitObject> {
        self.0.get(path.as_str())
    }

    /// What lies below a folder, as paths from that folder.
    pub(super) fn below(&self, folder: &Utf8Path) -> impl Iterator<Item = &str> + use<'_> {
        let start = folder.join("").into_string();
        let paths = self.0.range(start.clone()..).map(|(path, _)| path.as_str());
        paths.map_while(move |path| path.strip_prefix(&start)).filter(|path| !path.is_empty())
    }
}

/// A path as git takes it, which refuses an empty one.
pub(super) fn pathspec(path: &impl AsRef<str>) -> &str {
    if path.as_ref().is_empty() { "." } else { path.as_ref() }
}
