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
    // A merge commit has no patch to compare, and may hold changes of its own.
    let has_merges = !git.run(&["rev-list", "-1", "--merges", &ahead, "--"])?.is_empty();
    if !has_merges && let Some(landed) = landing(git, branch, default)? {
        return Ok(holds(git, &landed, branch).then_some(Merge::Rebase));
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
    let landed = landing(git, &squashed, default)?;
    Ok(landed.filter(|landed| holds(git, landed, &squashed)).map(|_| Merge::Squash))
}

/// If each commit that only `tip` has matches one that only `default` has, the last of those.
fn landing(git: &Git, tip: &str, default: &str) -> Result<Option<String>, Error> {
    let range = format!("{default}...{tip}");
    let side = |side| {
        git.run(&["rev-list", "--cherry-mark", "--no-merges", "--topo-order", side, &range, "--"])
    };
    if !side("--right-only")?.lines().all(|commit| commit.starts_with('=')) {
        return Ok(None);
    }
    Ok(side("--left-only")?.lines().find_map(|commit| commit.strip_prefix('=')).map(Into::into))
}

/// Whether merging `tip` into `commit` would change nothing. Git matches patches without regard to
/// white space, to their place in a file or to how often they occur, and all three are work.
fn holds(git: &Git, commit: &str, tip: &str) -> bool {
    let merged = git.run(&["merge-tree", "--write-tree", commit, tip]);
    let tree = git.run(&["rev-parse", &format!("{commit}^{{tree}}")]);
    matches!((merged, tree), (Ok(merged), Ok(tree)) if merged == tree)
}
