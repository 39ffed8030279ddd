//! What would be lost with a worktree.

use std::path::{Path, PathBuf};

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use super::ignored::{IgnoredFiles, Unvouched, walk_around};
use super::reflog::Reflog;
use super::report::{Clearance, SweepCause};
use super::repository::{Repository, Worktree, WorktreeState};
use crate::base::fs;
use crate::base::git::{self, Git};
use crate::base::text::{first_few, one_line};

/// One line of `git ls-files -v --stage`.
struct IndexEntry<'a> {
    /// `git status` does not look at a file that is assume-unchanged or skip-worktree.
    is_hidden: bool,
    is_submodule: bool,
    blob: &'a str,
    path: &'a str,
}

impl<'a> IndexEntry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (facts, path) = line.split_once('\t')?;
        let (tag, mode, blob) = facts.split(' ').next_tuple()?;
        Some(Self { is_hidden: tag != "H", is_submodule: mode == "160000", blob, path })
    }
}

impl Repository {
    /// The ignored files of a worktree that are probably not work, and go into the trash. Anything
    /// else that exists only there keeps it. `cleared` lists the worktrees that go before this one.
    pub(super) fn leftovers(
        &self,
        worktree: &Worktree,
        cleared: &[PathBuf],
    ) -> Clearance<Vec<PathBuf>> {
        if let Some(lock) = &worktree.lock {
            let why =
                if lock.is_empty() { String::new() } else { format!(" ({})", one_line(lock, 80)) };
            let detail = format!("locked{why}; `git worktree unlock` frees it");
            return Err(SweepCause::Locked.because(detail));
        }
        if worktree.state == WorktreeState::Disconnected {
            let detail = "git's record of it matches no single folder; if its files belong to this \
                          repository, `git worktree repair PATH` connects them again";
            return Err(SweepCause::Disconnected.because(detail));
        }
        if let Some(operation) = worktree.git().operation_in_progress()? {
            let detail = format!("a {operation} is in progress; finish or abort it");
            return Err(SweepCause::InProgress.because(detail));
        }
        let files = match worktree.state {
            WorktreeState::Missing => ensure_nothing_staged(worktree).map(|()| Vec::new())?,
            _ => self.check_files(worktree, cleared)?,
        };
        // Git keeps the repositories of a worktree's submodules in its record.
        if worktree.git_dir.join("modules").is_dir() {
            let detail = "its submodules may have commits of their own; check them, then use \
                          `git worktree remove --force`";
            return Err(SweepCause::Submodules.because(detail));
        }
        self.check_commits(worktree)?;
        Ok(files)
    }

    fn check_commits(&self, worktree: &Worktree) -> Clearance<()> {
        let Some(head) = &worktree.head else {
            let detail = "its branch has no commit yet, so git cannot show what its reflog holds";
            return Err(SweepCause::UnreachableCommits.because(detail));
        };
        let git = worktree.git();
        let private_refs = git.run(&["rev-parse", "--glob=refs/worktree/*"])?;
        let log = Reflog::read(&git, "HEAD")?;
        let of_branch = worktree.branch.as_ref().map(|name| format!("refs/heads/{name}"));
        let of_branch = of_branch.map(|name| Reflog::read(&git, &name)).transpose()?;
        let tips = log.commits().chain(private_refs.lines()).chain([&**head]);
        self.ensure_no_commit_is_lost(tips, &[&log, &of_branch.unwrap_or_default()])
    }

    fn check_files(&self, worktree: &Worktree, cleared: &[PathBuf]) -> Clearance<Vec<PathBuf>> {
        let (git, dir) = (worktree.git(), &*worktree.path);
        let index = git.run(&["ls-files", "-z", "-v", "--stage"])?;
        let index = index.split('\0').filter_map(IndexEntry::parse).collect_vec();
        let status = status(&git)?;
        let (mut changed, mut untracked, mut ignored) = (Vec::new(), Vec::new(), Vec::new());
        for (state, path) in status.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
            match state {
                "!! " => ignored.push(path),
                "?? " if holds_only(&dir.join(path), cleared) => {}
                "?? " => untracked.push(path),
                _ => changed.push(path),
            }
        }
        for entry in index.iter().filter(|entry| entry.is_hidden && !entry.is_submodule) {
            let path = dir.join(entry.path);
            if path.is_dir()
                || path.is_file() && git.run(&["hash-object", "--", entry.path])? != entry.blob
            {
                changed.push(entry.path);
            }
        }
        // `git status` does not look into the folder of a submodule that is not checked out.
        let submodules = index.iter().filter(|entry| entry.is_submodule).map(|entry| entry.path);
        let in_use = submodules
            .filter(|path| dir.join(path).exists() && !holds_only(&dir.join(path), &[]))
            .collect_vec();
        ensure_none(SweepCause::Uncommitted, "uncommitted changes", &changed)?;
        ensure_none(SweepCause::Untracked, "untracked files", &untracked)?;
        ensure_none(SweepCause::Submodules, "submodules that may hold work", &in_use)?;
        let nested = self.nested_repository(dir, cleared)?;
        let what = "it holds another worktree or repository";
        ensure_none(SweepCause::IgnoredFiles, what, nested.as_slice())?;
        self.check_ignored(worktree, &ignored, &index, cleared)
    }

    /// `entries` are the files and folders that `git status` lists as ignored.
    fn check_ignored(
        &self,
        worktree: &Worktree,
        entries: &[&str],
        index: &[IndexEntry<'_>],
        cleared: &[PathBuf],
    ) -> Clearance<Vec<PathBuf>> {
        let tracked = index.iter().map(|entry| Path::new(entry.path));
        let ignored = IgnoredFiles::new(worktree.path.as_ref(), tracked, cleared);
        let (mut leftovers, mut only_here) = (Vec::new(), Vec::new());
        for entry in entries {
            let Unvouched { likely_built, unknown } = ignored.sort(entry.as_ref())?;
            leftovers.extend(likely_built);
            for file in unknown {
                match Utf8Path::from_path(&file) {
                    Some(path) if self.has_copy(worktree, path, index)? => leftovers.push(file),
                    _ => {
                        only_here.push(file.display().to_string());
                        break;
                    }
                }
            }
        }
        ensure_none(SweepCause::IgnoredFiles, "ignored files that exist only here", &only_here)?;
        Ok(leftovers)
    }

    /// Whether the main checkout has the same bytes, in the same place or at its root, or a build
    /// copied them from a tracked file of the same name.
    fn has_copy(
        &self,
        worktree: &Worktree,
        file: &Utf8Path,
        index: &[IndexEntry<'_>],
    ) -> Result<bool> {
        let name = file.file_name().unwrap_or_default();
        let Ok(bytes) = fs::read(&worktree.path.join(file)) else { return Ok(false) };
        let is_copy = |other: &Utf8Path| {
            // A link from the main checkout into a worktree is no copy.
            let other = fs::resolve(&self.main.path.join(other));
            let is_lasting = self.linked.iter().all(|linked| !other.starts_with(&linked.path));
            is_lasting && fs::read(&other).is_ok_and(|theirs| theirs == bytes)
        };
        if is_copy(file) || is_copy(name.into()) {
            return Ok(true);
        }
        let namesakes = index.iter().filter(|entry| Utf8Path::new(entry.path).ends_with(name));
        let blobs = namesakes.map(|entry| entry.blob).collect_vec();
        let hash = ["hash-object", "--no-filters", "--", file.as_str()];
        Ok(!blobs.is_empty() && blobs.contains(&&*worktree.git().run(&hash)?))
    }

    /// A worktree or a repository anywhere below `dir` that may hold work. `git status` shows none
    /// that lies in an ignored or a tracked folder.
    fn nested_repository(&self, dir: &Utf8Path, cleared: &[PathBuf]) -> Result<Option<String>> {
        let others = self
            .worktrees()
            .filter(|other| other.state != WorktreeState::Missing && other.path != dir);
        let mut staying = others
            .map(|other| &other.path)
            .filter(|other| !cleared.iter().any(|path| path == *other));
        if let Some(inside) = staying.find_map(|path| path.strip_prefix(dir).ok()) {
            return Ok(Some(inside.to_string()));
        }
        for entry in walk_around(dir, cleared) {
            let entry = entry?;
            if entry.depth() == 0 || !entry.file_name().as_encoded_bytes().ends_with(b".git") {
                continue;
            }
            let path = <&Utf8Path>::try_from(entry.path())?;
            let holder = match path.parent().filter(|_| path.ends_with(".git")) {
                Some(folder) if folder == dir || git::git_dir_of(folder).is_none() => continue,
                Some(folder) if is_untouched_clone(folder) => continue,
                Some(folder) => folder,
                None if path.join("HEAD").is_file() => path,
                None => continue,
            };
            return Ok(Some(holder.strip_prefix(dir)?.to_string()));
        }
        Ok(None)
    }
}

/// `git status`, with every setting overridden that could make it overlook a file.
fn status(git: &Git) -> Result<String, git::GitError> {
    let command = "-c core.fsmonitor=false -c core.untrackedCache=false -c core.ignoreCase=false \
                   -c core.trustctime=true -c core.checkStat=default \
                   status --porcelain -z --no-renames --untracked-files=normal --ignored=matching \
                   --ignore-submodules=none";
    git.run(&command.split_whitespace().collect_vec())
}

/// The index of a missing worktree is still in its record.
fn ensure_nothing_staged(worktree: &Worktree) -> Clearance<()> {
    if !worktree.git_dir.join("index").exists() {
        return Ok(());
    }
    let diff = ["diff", "--cached", "--name-only", "-z", "--ignore-submodules=none"];
    let staged = worktree.git().run(&diff)?;
    let what =
        format!("its folder is gone, but its index in {} has staged changes", worktree.git_dir);
    ensure_none(SweepCause::Uncommitted, &what, &staged.split_terminator('\0').collect_vec())
}

/// Whether `folder` is a clone with nothing that its remote lacks, as package managers make them.
fn is_untouched_clone(folder: &Utf8Path) -> bool {
    let git = Git::at(folder);
    let own_commits = ["rev-list", "-1", "--all", "--reflog", "--not", "--remotes"];
    folder.join(".git").is_dir()
        && !folder.join(".git/worktrees").exists()
        && git.run(&own_commits).is_ok_and(|found| found.is_empty())
        && status(&git).is_ok_and(|found| found.is_empty())
}

/// Whether nothing but empty folders would be left of `path` without the `cleared` worktrees.
fn holds_only(path: &Utf8Path, cleared: &[PathBuf]) -> bool {
    walk_around(path, cleared).all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir()))
}

/// Keeps the worktree if there are any `paths`, and names the first few.
fn ensure_none(cause: SweepCause, what: &str, paths: &[impl AsRef<str>]) -> Clearance<()> {
    let shown = first_few(paths.iter().map(|path| one_line(path.as_ref(), 80)), 3);
    if paths.is_empty() { Ok(()) } else { Err(cause.because(format!("{what}: {shown}"))) }
}
