//! Whether the default branch has all the work of another, however it got there.

use std::collections::HashMap;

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
    if !has_merges && let Some(is_exact) = upstream(git, branch, default)? {
        return Ok(is_exact.then_some(Merge::Rebase));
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
    Ok((upstream(git, &squashed, default)? == Some(true)).then_some(Merge::Squash))
}

/// If git matches each commit that only `tip` has with one that only `default` has, whether they
/// make exactly the same changes.
fn upstream(git: &Git, tip: &str, default: &str) -> Result<Option<bool>, Error> {
    let range = format!("{default}...{tip}");
    let side = |side| git.run(&["rev-list", "--cherry-mark", "--no-merges", side, &range, "--"]);
    let ours = side("--right-only")?;
    if !ours.lines().all(|commit| commit.starts_with('=')) {
        return Ok(None);
    }
    // Git's match ignores white space, and takes one commit for any number that are like it.
    let changes = |marked: &str| -> Result<HashMap<_, _>, Error> {
        let matched = marked.lines().filter_map(|commit| commit.strip_prefix('='));
        let changes = matched.map(|commit| changed_lines(git, commit));
        changes.process_results(|all| all.filter(|lines| !lines.is_empty()).counts())
    };
    let theirs = changes(&side("--left-only")?)?;
    Ok(Some(changes(&ours)?.iter().all(|(lines, times)| theirs.get(lines) >= Some(times))))
}

/// The lines that a commit adds and removes, byte for byte.
fn changed_lines(git: &Git, commit: &str) -> Result<Vec<u8>, Error> {
    let patch = git.pipe(&["diff-tree", "--patch", "--root", commit, "--"], b"")?;
    let lines = patch.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.filter(|line| matches!(line, [b'+' | b'-', ..])).flatten().copied().collect())
}
