//! The second half of a sweep: deleting the branches whose work is merged.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::merged;
use super::options::{Branches, SweepOptions};
use super::reflog::Reflog;
use super::report::{Branch, Clearance, SweepCause, SweepReason, Swept};
use super::repository::{Repository, short_ref};
use crate::base::git;

impl Repository {
    /// Handles the branches of the worktrees that were cleared, and any others that `options` name.
    pub(super) fn sweep_branches(
        &self,
        options: &SweepOptions,
        swept: &[Swept],
    ) -> Result<Vec<Branch>> {
        let listing = ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"];
        let listing = self.git.run(&listing)?;
        let cleared = swept.iter().filter(|worktree| worktree.is_cleared()).collect_vec();
        let stays = |path| cleared.iter().all(|worktree| worktree.path != path);
        let mut branches = Vec::new();
        // Every branch is judged before any is deleted, so a dry run decides as a real one does.
        for (commit, name) in listing.lines().filter_map(|line| line.split_once(' ')) {
            let worktree = cleared.iter().find(|worktree| worktree.branch.as_deref() == Some(name));
            let user =
                self.worktrees().find(|checkout| stays(&*checkout.path) && checkout.uses(name));
            let judged =
                match (worktree, user) {
                    (Some(_), Some(user)) => Err(SweepCause::CheckedOut
                        .because(format!("also checked out in {}", user.path))),
                    (None, Some(_)) => continue,
                    (None, None) if options.branches != Branches::All => continue,
                    (_, None) => self.judge(options, name, commit),
                };
            let restore = worktree.and_then(|worktree| {
                shlex::try_join(["git", "worktree", "add", worktree.path.as_str(), name]).ok()
            });
            let (name, commit) = (name.into(), commit.into());
            let (deleted, Ok(reason) | Err(reason)) = (judged.is_ok(), judged);
            branches.push(Branch { name, commit, deleted, reason, restore });
        }
        for branch in branches.iter_mut().filter(|branch| branch.deleted) {
            match if options.dry_run { Ok(()) } else { self.delete(branch) } {
                Ok(()) => branch.restore = None,
                Err(error) => (branch.deleted, branch.reason) = (false, error.into()),
            }
        }
        Ok(branches)
    }

    /// How the branch was merged, unless it must stay.
    fn judge(&self, options: &SweepOptions, name: &str, commit: &str) -> Clearance<SweepReason> {
        let default = self.default_ref.as_ref().ok_or_else(SweepReason::no_default_branch)?;
        if git::branch_name(default) == name {
            return Err(SweepCause::DefaultBranch.because("the default branch"));
        }
        if git::is_protected_branch(name, &options.protected) {
            return Err(SweepCause::Protected.because("a protected branch"));
        }
        if options.branches == Branches::None {
            return Err(SweepCause::KeepBranches.because("`--keep-branches` was given"));
        }
        let Some(merged) = merged::how(&self.git, commit, default)? else {
            let detail = format!("has work that is not in {}", short_ref(default));
            return Err(SweepCause::Unmerged.because(detail));
        };
        let log = Reflog::read(&self.git, &format!("refs/heads/{name}"))?;
        self.ensure_no_commit_is_lost(log.commits(), &[&log])?;
        Ok(merged)
    }

    fn delete(&self, Branch { name, commit, .. }: &Branch) -> Result<()> {
        let now = self.git.run(&["rev-parse", "--verify", &format!("refs/heads/{name}")])?;
        ensure!(now == *commit, "it got a new commit during the sweep");
        self.git.run(&["branch", "-D", "--", name])?;
        Ok(())
    }
}
