//! `ccgm worktree start`

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::repository::{FOLDER, Repository, short_ref};
use crate::base::fs::{self, Optional};
use crate::base::git;
use crate::base::refusal::refuse;

/// Where a new worktree's branch comes from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Base<'a> {
    /// It is cut from the remote default branch.
    Default,
    /// It is cut from this commit.
    Given(&'a str),
    /// It exists already.
    Existing,
}

#[derive(Debug)]
pub(crate) struct Started {
    pub(crate) path: Utf8PathBuf,
    /// What the branch was cut from, and its short commit id.
    pub(crate) base: String,
    pub(crate) commit: String,
}

impl Repository {
    pub(crate) fn has_origin(&self) -> bool {
        self.git.origin().is_some()
    }

    /// Fetches `origin`, and learns its default branch if that is not on record.
    pub(crate) fn fetch(&self) -> Result<(), git::GitError> {
        self.git.run(&["fetch", "--quiet", "origin"])?;
        if !self.git.has_ref("refs/remotes/origin/HEAD") {
            // A remote need not have a HEAD, and then `main` or `master` serves.
            self.git.run(&["remote", "set-head", "origin", "--auto"]).ok();
        }
        Ok(())
    }

    pub(crate) fn start(&self, name: &str, base: Base<'_>) -> Result<Started> {
        let path = self.vacancy(name)?;
        let branch = format!("refs/heads/{name}");
        let from = match (base, self.git.has_ref(&branch)) {
            (Base::Existing, true) => branch,
            (Base::Existing, false) => refuse!("there is no branch `{name}`; leave out `--reuse`"),
            (_, true) => {
                refuse!(
                    "the branch `{name}` exists; pick another name, or go on with it by `--reuse`"
                )
            }
            (Base::Given(given), false) => given.into(),
            (Base::Default, false) => match self.find_default_ref() {
                Some(default) => default,
                None => {
                    refuse!("there is no default branch to start from; name a base after `{name}`")
                }
            },
        };
        let spec = format!("{from}^{{commit}}");
        let Ok(commit) =
            self.git.run(&["rev-parse", "--verify", "--short", "--end-of-options", &spec])
        else {
            refuse!("`{from}` is not a commit; name a branch, a tag or a commit as the base");
        };
        self.ignore(&path)?;
        // With an upstream of `origin/main`, a bare `git push` could go to the default branch.
        self.git.run(&match base {
            Base::Existing => vec!["worktree", "add", path.as_str(), name],
            _ => vec!["worktree", "add", "--no-track", "-b", name, path.as_str(), &spec],
        })?;
        Ok(Started { path, base: short_ref(&from).into(), commit })
    }

    /// The folder for a worktree of this name, which must be free.
    fn vacancy(&self, name: &str) -> Result<Utf8PathBuf> {
        if self.git.run(&["check-ref-format", "--branch", name]).ok().as_deref() != Some(name) {
            refuse!(
                "{name:?} cannot name a branch; use letters, digits, `-` and `/`, as in `fix/login`"
            );
        }
        if let Some(taken) =
            self.worktrees().find(|worktree| worktree.branch.as_deref() == Some(name))
        {
            refuse!("`{name}` is checked out in {}; work there, or pick another name", taken.path);
        }
        let branches =
            self.git.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        let is_below = |long: &str, short| long != short && Utf8Path::new(long).starts_with(short);
        if let Some(other) = branches.lines().find(|old| is_below(old, name) || is_below(name, old))
        {
            refuse!("git cannot have both `{name}` and the branch `{other}`; pick another name");
        }
        let path = self.worktrees_folder().join(name);
        // Removing `fix/login` leaves an empty `fix`.
        let is_empty = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if path.symlink_metadata().is_ok() && !is_empty {
            refuse!("{path} exists; pick another name, or move that away");
        }
        Ok(path)
    }

    /// Uses `info/exclude`, because a change to `.gitignore` would need a commit on the default
    /// branch.
    fn ignore(&self, path: &Utf8Path) -> Result<()> {
        let is_ignored = || self.git.run(&["check-ignore", "--quiet", path.as_str()]).is_ok();
        if !self.has_main_checkout() || is_ignored() {
            return Ok(());
        }
        let exclude =
            self.main.path.join(self.git.run(&["rev-parse", "--git-path", "info/exclude"])?);
        let mut rules = fs::read(&exclude).optional()?.unwrap_or_default();
        if rules.last().is_some_and(|&last| last != b'\n') {
            rules.push(b'\n');
        }
        rules.extend(format!("/{FOLDER}/\n").bytes());
        Ok(fs::write_atomic(&fs::resolve(&exclude), &rules, 0o644)?)
    }
}
