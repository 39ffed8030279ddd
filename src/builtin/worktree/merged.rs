//! Whether the default branch has all the work of another, however it got there.

use itertools::Itertools;

use super::report::{SweepCause, SweepReason};
use super::repository::short_ref;
use crate::base::git::{Git, GitError};

/// The way in which the work of `tip` reached the default branch, if it did.
///
/// `tip` and `default` are commit ids or full refs, so that a tag of the same name cannot stand in.
pub(super) fn how(git: &Git, tip: &str, default: &str) -> Result<Option<SweepReason>, GitError> {
    let merged = |cause: SweepCause, how| cause.because(format!("{how} {}", short_ref(default)));
    let ahead = format!("{default}..{tip}");
    if git.run(&["rev-list", "-1", &ahead, "--"])?.is_empty() {
        return Ok(Some(merged(SweepCause::Ancestor, "contained in")));
    }
    // A branch such as `gh-pages` shares no history with the default branch.
    let Some(base) = git.query(&["merge-base", default, tip])? else { return Ok(None) };
    // A merge commit has no patch to compare, and may hold changes of its own.
    let has_merges = !git.run(&["rev-list", "-1", "--merges", &ahead, "--"])?.is_empty();
    if !has_merges && let Some(is_confirmed) = has_every_commit(git, default, tip)? {
        return Ok(
            is_confirmed.then(|| merged(SweepCause::Rebased, "each commit has its equal in"))
        );
    }
    // Commits that undo each other have an empty patch, which any empty commit would match.
    if tree(git, tip)? == tree(git, &base)? {
        return Ok(None);
    }
    let squashed = reparent(git, tip, &base)?;
    let is_confirmed = has_every_commit(git, default, &squashed)? == Some(true);
    Ok(is_confirmed.then(|| merged(SweepCause::Squashed, "squash-merged into")))
}

/// Whether `theirs` would add nothing if it were merged into `ours`.
pub(super) fn absorbs(git: &Git, ours: &str, theirs: &str) -> Result<bool, GitError> {
    // Attributes are turned off, because a driver such as `merge=ours` would absorb anything.
    let no_attributes =
        format!("attr.tree={}", git.run(&["hash-object", "-t", "tree", "--stdin"])?);
    let merge = ["-c", &no_attributes, "merge-tree", "--write-tree", "--allow-unrelated-histories"];
    Ok(git.query(&[&merge[..], &[ours, theirs]].concat())? == Some(tree(git, ours)?))
}

/// Whether each commit that only `tip` has is paired with its own equal in `default`, or `None`
/// if one of them resembles no commit there.
///
/// Git's patch ids only suggest the pairs, since they ignore white space and line numbers. A pair
/// counts once a merge shows that the commit in `default` has that very change. What `default`
/// did to those lines afterwards does not matter.
fn has_every_commit(git: &Git, default: &str, tip: &str) -> Result<Option<bool>, GitError> {
    let range = format!("{default}...{tip}");
    let side = |side| git.run(&["rev-list", "--cherry-mark", "--no-merges", side, &range, "--"]);
    let ours = side("--right-only")?;
    let Some(ours) = ours.lines().map(|line| line.strip_prefix('=')).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let theirs = side("--left-only")?;
    let theirs = theirs.lines().filter_map(|commit| commit.strip_prefix('='));
    let mut unpaired: Vec<_> =
        theirs.map(|commit| change(git, commit).map(|patch| (commit, patch))).try_collect()?;
    'ours: for commit in ours {
        let wanted = change(git, commit)?;
        for index in 0..unpaired.len() {
            let (candidate, its_change) = &unpaired[index];
            if *its_change == wanted
                && absorbs(git, &reparent(git, candidate, &format!("{commit}^"))?, commit)?
            {
                unpaired.remove(index);
                continue 'ours;
            }
        }
        return Ok(Some(false));
    }
    Ok(Some(true))
}

/// The lines that a commit adds and removes, byte for byte. An empty commit has only its message.
fn change(git: &Git, commit: &str) -> Result<Vec<u8>, GitError> {
    let patch = git.pipe(&["diff-tree", "--patch", "--root", commit, "--"], b"")?;
    if patch.is_empty() {
        return git
            .pipe(&["rev-list", "-1", "--no-commit-header", "--format=%B", commit, "--"], b"");
    }
    let lines = patch.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.filter(|line| matches!(line, [b'+' | b'-', ..])).flatten().copied().collect())
}

/// A throwaway commit with the files of `commit`, directly on top of `parent`.
fn reparent(git: &Git, commit: &str, parent: &str) -> Result<String, GitError> {
    let identity = ["-c", "user.name=ccgm", "-c", "user.email=ccgm@localhost"];
    let files = format!("{commit}^{{tree}}");
    let create = ["commit-tree", "--no-gpg-sign", "-m", "throwaway", "-p", parent, &files];
    git.run(&[&identity[..], &create].concat())
}

fn tree(git: &Git, commit: &str) -> Result<String, GitError> {
    git.run(&["rev-parse", &format!("{commit}^{{tree}}")])
}
