//! Commits that only a reflog holds. Removing a worktree or a branch deletes its reflog too.

use std::collections::HashSet;

use itertools::Itertools;

use super::merged;
use super::report::{Clearance, SweepCause};
use super::repository::Repository;
use crate::base::git::{Git, GitError};
use crate::base::text::one_line;

/// The places where a branch or a worktree's HEAD has been, oldest first.
#[derive(Debug, Default)]
pub(super) struct Reflog(Vec<ReflogEntry>);

#[derive(Debug)]
struct ReflogEntry {
    commit: String,
    parents: String,
    /// The word that git puts in parentheses, such as the `amend` of `commit (amend): Fix it`.
    step: String,
}

impl Reflog {
    pub(super) fn read(git: &Git, name: &str) -> Result<Self, GitError> {
        let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H%x00%P%x00%gs"];
        let log = git.run(&[&log[..], &[name, "--"]].concat())?;
        let entries = log.lines().rev().filter_map(|line| {
            let (commit, parents, message) = line.split('\0').collect_tuple()?;
            // The action of a pull quotes its arguments, which may hold a colon but not ": ".
            let action = message.split_once(": ").map_or(message, |(action, _)| action);
            let step = action.strip_suffix(')').and_then(|rest| Some(rest.rsplit_once('(')?.1));
            let step = step.unwrap_or_default().into();
            Some(ReflogEntry { commit: commit.into(), parents: parents.into(), step })
        });
        Ok(Self(entries.collect()))
    }

    pub(super) fn commits(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| &*entry.commit)
    }

    /// The commits that an amend or a rebase in this log replaced with newer versions.
    fn replaced(&self, git: &Git) -> Result<Vec<String>, GitError> {
        let mut replaced = Vec::new();
        // HEAD logs every step of a rebase. A branch logs only the finish.
        let mut before_rebase = None;
        let mut picked = Vec::new();
        for (previous, entry) in self.0.iter().tuple_windows() {
            match &*entry.step {
                "amend" | "reword" | "squash" | "fixup" | "continue"
                    if entry.parents == previous.parents =>
                {
                    replaced.push(previous.commit.clone());
                }
                "start" => (before_rebase, picked) = (Some(previous), Vec::new()),
                "pick" => picked.push(entry.commit.clone()),
                "abort" => {
                    // The originals are back. A commit made by hand during the rebase has none.
                    before_rebase = None;
                    replaced.append(&mut picked);
                }
                "finish" => {
                    let old = before_rebase.take().unwrap_or(previous);
                    replaced.extend(rebased(git, &old.commit, &entry.commit)?);
                }
                _ => {}
            }
        }
        Ok(replaced)
    }
}

/// The commits of `old` that live on in `new`, which a rebase made of it. One that the rebase
/// dropped or skipped is not among them.
fn rebased(git: &Git, old: &str, new: &str) -> Result<Vec<String>, GitError> {
    // A rebase keeps the author, the date and the subject, even through a conflict.
    let only_in = |tip, other| {
        let list = ["rev-list", "--no-commit-header", "--no-merges", "--format=%H %ae %at %s"];
        git.run(&[list, [tip, "--not", other, "--"]].concat())
    };
    let (before, after) = (only_in(old, new)?, only_in(new, old)?);
    let mut successors = after.lines().filter_map(|line| Some(line.split_once(' ')?.1)).counts();
    let (kept, untraced): (Vec<_>, Vec<_>) =
        before.lines().filter_map(|line| line.split_once(' ')).partition(|(_, identity)| {
            let unused = successors.get_mut(identity).filter(|count| **count > 0);
            unused.map(|count| *count -= 1).is_some()
        });
    // Squashed and reworded commits cannot be traced, but their changes are all still there.
    if untraced.is_empty() || merged::absorbs(git, new, old)? {
        let all = git.run(&["rev-list", old, "--not", new, "--"])?;
        return Ok(all.lines().map(Into::into).collect());
    }
    Ok(kept.into_iter().map(|(commit, _)| commit.into()).collect())
}

impl Repository {
    /// Keeps `tips` if their history has a commit that would be lost without them:
    /// no ref has it, its work is not merged, and none of `logs` shows that it was replaced.
    pub(super) fn ensure_no_commit_is_lost<'a>(
        &self,
        tips: impl Iterator<Item = &'a str>,
        logs: &[&Reflog],
    ) -> Clearance<()> {
        let unreferenced = self.unreferenced(tips)?;
        if unreferenced.is_empty() {
            return Ok(());
        }
        let mut accounted_for: HashSet<_> =
            logs.iter().map(|log| log.replaced(&self.git)).flatten_ok().try_collect()?;
        for commit in unreferenced {
            if accounted_for.contains(&commit) {
                continue;
            }
            let merge = self.default_ref.as_ref().map(|base| merged::how(&self.git, &commit, base));
            if merge.transpose()?.flatten().is_none() {
                let subject =
                    ["rev-list", "-1", "--no-commit-header", "--format=%s", &commit, "--"];
                let (id, subject) = (&commit[..12], one_line(&self.git.run(&subject)?, 50));
                return Err(SweepCause::UnreachableCommits.because(format!(
                    "no branch has the commit {id} ({subject}); `git branch NAME {id}` saves it"
                )));
            }
            accounted_for.extend(self.unreferenced([&*commit].into_iter())?);
        }
        Ok(())
    }

    /// The commits in the history of `tips` that no ref has, each before its parents.
    fn unreferenced<'a>(
        &self,
        tips: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>, GitError> {
        // `--all` would count the HEADs of other worktrees, which the same sweep may remove.
        let list = ["rev-list", "--topo-order", "--stdin", "--not", "--glob=refs/*"];
        let commits = self.git.pipe(&list, tips.unique().join("\n").as_bytes())?;
        Ok(String::from_utf8_lossy(&commits).lines().map(Into::into).collect())
    }
}
