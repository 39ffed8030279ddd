//! The folders that a path in one script may start at.

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::runnable::RunStep;
use crate::base::fs;
use crate::base::tree::FileTree;

/// The folders that have been listed for any script. Many scripts lie in one folder.
#[derive(Default)]
pub(super) struct Listings {
    listed: HashSet<Utf8PathBuf>,
    /// The folders that have an entry of each name. Most words of a script are in none.
    holders: HashMap<String, Vec<Utf8PathBuf>>,
}

pub(super) struct StartFolders<'a> {
    tree: &'a dyn FileTree,
    folders: IndexSet<Utf8PathBuf>,
    listings: &'a mut Listings,
}

impl<'a> StartFolders<'a> {
    /// The folders above `file`, and those that its steps name, as `cd tools` and
    /// `join("tools", "lib")` do.
    pub(super) fn of(
        tree: &'a dyn FileTree,
        listings: &'a mut Listings,
        file: &Utf8Path,
        steps: &[RunStep],
    ) -> Self {
        let mut starts = Self { tree, folders: IndexSet::new(), listings };
        let above_root = (1..).map(|up| Utf8PathBuf::from_iter(std::iter::repeat_n("..", up)));
        let above_root = above_root.take_while(|folder| tree.is_folder(folder));
        let above = file.ancestors().skip(1).map(Utf8Path::to_owned).chain(above_root);
        above.for_each(|folder| starts.add(folder));
        let mut named = IndexSet::new();
        for step in steps {
            let mut last: Vec<Utf8PathBuf> = Vec::new();
            for word in step.words().filter(|word| *word != "/") {
                let existing = starts.existing(word);
                if last.is_empty() && existing.is_empty() {
                    continue;
                }
                let below = last.iter().map(|folder| fs::normalize(&folder.join(word)));
                last = below.chain(existing).collect();
                last.retain(|path| tree.is_folder(path));
                named.extend(last.iter().cloned());
            }
        }
        named.into_iter().for_each(|folder| starts.add(folder));
        starts
    }

    fn add(&mut self, folder: Utf8PathBuf) {
        if self.listings.listed.insert(folder.clone()) {
            for entry in self.tree.list(&folder).into_iter().flatten() {
                self.listings.holders.entry(entry.name).or_default().push(folder.clone());
            }
        }
        self.folders.insert(folder);
    }

    /// Those of the folders that have an entry of this name.
    fn holders(&self, name: &str) -> impl Iterator<Item = &Utf8PathBuf> {
        let anywhere = self.listings.holders.get(name).into_iter().flatten();
        anywhere.filter(|&folder| self.folders.contains(folder))
    }

    /// Whether a path that starts with `module` may exist, whatever follows that.
    pub(super) fn may_hold(&self, module: &str, endings: &[&str]) -> bool {
        let is_held = |name: &str| self.holders(name).next().is_some();
        !module.starts_with(char::is_alphanumeric)
            || module.contains(".claude")
            || module.split('/').next().is_some_and(is_held)
            || endings.iter().any(|ending| is_held(&[module, ".", ending].concat()))
    }

    /// What `word` leads to from each folder. A variable at its start may stand for any of them.
    pub(super) fn existing(&self, word: &str) -> Vec<Utf8PathBuf> {
        if !word.contains('/') && !word.starts_with('.') && self.holders(word).next().is_none() {
            return Vec::new();
        }
        let rest = match word.split_once('/') {
            Some((first, rest)) if first.is_empty() || first.starts_with(['$', '~']) => rest,
            _ => word,
        };
        // A Claude folder is a tree of its own until it is installed.
        let in_claude_folder = word.split_once(".claude/").map(|(_, rest)| rest);
        let mut found = IndexSet::new();
        for path in [rest].into_iter().chain(in_claude_folder) {
            let folders: Vec<_> = match path.split('/').next().unwrap_or(path) {
                "." | ".." => self.folders.iter().collect(),
                first => self.holders(first).collect(),
            };
            found.extend(folders.into_iter().map(|folder| fs::normalize(&folder.join(path))));
        }
        found.into_iter().filter(|path| self.tree.exists(path)).collect()
    }
}
