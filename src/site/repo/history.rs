//! When each file and folder of the root last changed, from one `git log`.

use std::collections::HashMap;
use std::ops::ControlFlow;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use jiff::Timestamp;

use super::listing::pathspec;
use super::reference::Reference;
use crate::base::git::{FileChange, Git};

#[derive(Debug, Default)]
pub(super) struct History(HashMap<Utf8PathBuf, Touch>);

/// A commit that touched a path.
#[derive(Debug)]
struct Touch {
    /// How many commits of the log are newer. Dates cannot tell, since many commits share one.
    age: usize,
    time: Timestamp,
}

impl History {
    pub(super) fn read(git: &Git, is_shallow: bool, paths: &[Utf8PathBuf]) -> Self {
        let args = Vec::from_iter(["HEAD", "--"].into_iter().chain(paths.iter().map(pathspec)));
        let (mut changes, mut newer, mut age) = (HashMap::new(), String::new(), 0);
        git.visit_changes("%H %ct %P", &args, |FileChange { commit, path, .. }| {
            if commit != newer {
                (newer, age) = (commit.to_owned(), age + 1);
            }
            // Where a shallow clone ends, every file seems to have been added.
            if let Some((_, time, parent)) = commit.split(' ').next_tuple()
                && !(is_shallow && parent.is_empty())
                && let Some(time) = timestamp(time)
            {
                for path in path.ancestors() {
                    if changes.contains_key(path) {
                        break;
                    }
                    changes.insert(path.to_owned(), Touch { age, time });
                }
            }
            ControlFlow::Continue(())
        });
        Self(changes)
    }

    pub(super) fn last_change(&self, path: &Utf8Path) -> Option<Timestamp> {
        self.0.get(path).map(|change| change.time)
    }

    /// Whether anything that the reference `written` names changed after `diagram` last did.
    pub(super) fn has_moved_on(&self, diagram: &Utf8Path, written: &str) -> bool {
        let Some(drawn) = self.0.get(diagram) else { return false };
        let reference = Reference::parse(written);
        if let Some(change) = self.0.get(&reference.path) {
            return change.age < drawn.age;
        }
        let Some((folder, glob)) = reference.glob() else { return false };
        let mut later = self.0.iter().filter(|(_, change)| change.age < drawn.age);
        later.any(|(path, _)| path.strip_prefix(&folder).is_ok_and(|below| glob.is_match(below)))
    }
}

pub(super) fn timestamp(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.parse().ok()?).ok()
}
