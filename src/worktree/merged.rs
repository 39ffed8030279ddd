//! Whether the default branch has all the work of another, however it got there.

use crate::git::{Error, Git};

/// The way in which a branch's work reached the default branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Merge {
    Ancestor,
    Rebase,
    Squash,
}

/// Both names are full refs, so that a tag of the same name cannot stand in.
pub(super) fn how(git: &Git, branch: &str, default: &str) -> Result<Option<Merge>, Error> {
    let ahead = format!("{default}..{branch}");
    if git.run(&["rev-list", "-1", &ahead, "--"])?.is_empty() {
        return Ok(Some(Merge::Ancestor));
    }
    let is_upstream = |tip: &str| -> Result<bool, Error> {
        Ok(git.run(&["cherry", default, tip])?.lines().all(|commit| commit.starts_with('-')))
    };
    // `cherry` skips merge commits, and one of those may hold changes of its own.
    let has_merges = !git.run(&["rev-list", "-1", "--merges", &ahead, "--"])?.is_empty();
    if !has_merges && is_upstream(branch)? {
        return Ok(Some(Merge::Rebase));
    }
    let base = git.run(&["merge-base", default, branch])?;
    let tree = |commit: &str| git.run(&["rev-parse", &format!("{commit}^{{tree}}")]);
    let work = tree(branch)?;
    // Commits that undo each other have an empty patch, which any empty commit would match.
    if work == tree(&base)? {
        return Ok(None);
    }
    let identity = ["-c", "user.name=ccgm", "-c", "user.email=ccgm@localhost"];
    let commit = ["commit-tree", "--no-gpg-sign", "-m", "squash", "-p", &base, &work];
    let squashed = git.run(&[&identity[..], &commit].concat())?;
    Ok(is_upstream(&squashed)?.then_some(Merge::Squash))
}
