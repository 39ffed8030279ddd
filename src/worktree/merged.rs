//! Whether the default branch has all the work of another, however it got there.

use std::collections::HashSet;

use itertools::Itertools;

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
    // A merge commit has no patch to compare, and may hold changes of its own.
    let has_merges = !git.run(&["rev-list", "-1", "--merges", &ahead, "--"])?.is_empty();
    if !has_merges && is_upstream(git, branch, default)? {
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
    Ok(is_upstream(git, &squashed, default)?.then_some(Merge::Squash))
}

/// Whether each commit that only `tip` has makes the same change as one that only `default` has.
fn is_upstream(git: &Git, tip: &str, default: &str) -> Result<bool, Error> {
    let range = format!("{default}...{tip}");
    let side = |side| git.run(&["rev-list", "--cherry-mark", "--no-merges", side, &range, "--"]);
    let ours = side("--right-only")?;
    if !ours.lines().all(|commit| commit.starts_with('=')) {
        return Ok(false);
    }
    // Git's match ignores white space, where a change of indentation is work too.
    let changes = |marked: &str| -> Result<HashSet<_>, Error> {
        let matched = marked.lines().filter_map(|commit| commit.strip_prefix('='));
        matched.map(|commit| changed_lines(git, commit)).try_collect()
    };
    Ok(changes(&ours)?.is_subset(&changes(&side("--left-only")?)?))
}

/// The lines that a commit adds and removes, byte for byte.
fn changed_lines(git: &Git, commit: &str) -> Result<Vec<u8>, Error> {
    let patch = git.pipe(&["diff-tree", "--patch", "--root", commit, "--"], b"")?;
    let lines = patch.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.filter(|line| matches!(line, [b'+' | b'-', ..])).flatten().copied().collect())
}
