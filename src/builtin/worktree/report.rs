//! What a sweep did. These types are also its JSON output, so a field is never renamed or dropped.

use camino::Utf8PathBuf;
use serde::Serialize;

use super::trash::Trashed;
use crate::base::text::{one_line, template};

pub(super) const VERSION: u32 = 1;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SweepReport {
    pub(super) version: u32,
    pub(super) dry_run: bool,
    pub(super) default_ref: Option<String>,
    pub(super) worktrees: Vec<Swept>,
    pub(super) branches: Vec<Branch>,
    pub(super) summary: SweepSummary,
    /// All that is in the trash afterwards.
    pub(super) trash: Trashed,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Swept {
    pub(super) path: Utf8PathBuf,
    pub(super) branch: Option<String>,
    pub(super) action: SweepAction,
    #[serde(flatten)]
    pub(super) reason: SweepReason,
    /// The disk space that was freed.
    pub(super) bytes: u64,
    /// Its ignored files that went into the trash, if any did.
    pub(super) trashed: Option<Trashed>,
    /// Where git last saw the worktree, if it or the repository was moved by hand.
    pub(super) repaired_from: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SweepAction {
    Removed,
    /// Its folder was gone, and git's record of it is now too.
    Pruned,
    Preserved,
    Skipped,
}

#[derive(Debug, Serialize)]
pub(super) struct Branch {
    pub(super) name: String,
    pub(super) commit: String,
    pub(super) deleted: bool,
    #[serde(flatten)]
    pub(super) reason: SweepReason,
    /// The command that brings back the removed worktree of a kept branch.
    pub(super) restore: Option<String>,
}

/// Why something was done: a word for programs and a phrase for people.
#[derive(Debug, Serialize)]
pub(super) struct SweepReason {
    #[serde(rename = "reason")]
    pub(super) cause: SweepCause,
    detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SweepCause {
    // For a worktree:
    Clean,
    Gone,
    Current,
    Busy,
    Unmanaged,
    Locked,
    InProgress,
    Uncommitted,
    Untracked,
    IgnoredFiles,
    Submodules,
    Disconnected,
    // For a branch:
    Ancestor,
    Rebased,
    Squashed,
    DefaultBranch,
    NoDefaultBranch,
    Protected,
    CheckedOut,
    KeepBranches,
    // For either:
    Unmerged,
    UnreachableCommits,
    Error,
}

impl SweepReason {
    pub(super) fn no_default_branch() -> Self {
        SweepCause::NoDefaultBranch.because("there is no default branch to compare with")
    }
}

/// The result of a step of a sweep, which fails with the reason to keep a worktree or a branch.
pub(super) type Clearance<T> = Result<T, SweepReason>;

/// Whatever goes wrong with a worktree or a branch is such a reason too.
impl<E: Into<anyhow::Error>> From<E> for SweepReason {
    fn from(error: E) -> Self {
        SweepCause::Error.because(one_line(&format!("{:#}", error.into()), 300))
    }
}

impl SweepCause {
    pub(super) fn because(self, detail: impl Into<String>) -> SweepReason {
        SweepReason { cause: self, detail: detail.into() }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SweepSummary {
    removed: usize,
    pruned: usize,
    preserved: usize,
    skipped: usize,
    branches_deleted: usize,
    bytes: u64,
}

impl SweepSummary {
    pub(super) fn of(worktrees: &[Swept], branches: &[Branch]) -> Self {
        let count = |action| worktrees.iter().filter(|swept| swept.action == action).count();
        Self {
            removed: count(SweepAction::Removed),
            pruned: count(SweepAction::Pruned),
            preserved: count(SweepAction::Preserved),
            skipped: count(SweepAction::Skipped),
            branches_deleted: branches.iter().filter(|branch| branch.deleted).count(),
            bytes: worktrees.iter().map(|swept| swept.bytes).sum(),
        }
    }
}

impl Swept {
    pub(super) fn is_cleared(&self) -> bool {
        matches!(self.action, SweepAction::Removed | SweepAction::Pruned)
    }
}

impl SweepReport {
    /// Whether a worktree that was looked at is still there.
    pub(crate) fn leaves_any(&self) -> bool {
        self.worktrees
            .iter()
            .any(|swept| !swept.is_cleared() || swept.reason.cause == SweepCause::Error)
    }

    pub(crate) fn to_text(&self) -> Result<String, minijinja::Error> {
        template!("text/worktree_sweep.txt").render(self)
    }

    /// The report of a dry run, worktree by worktree.
    pub(crate) fn to_list(&self) -> Result<String, minijinja::Error> {
        template!("text/worktree_list.txt").render(self)
    }
}
