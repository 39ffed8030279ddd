//! `ccgm worktree sweep`: removes what is finished, and says why the rest stays.
//!
//! Whatever goes wrong with one worktree or branch keeps it, and the sweep goes on to the next.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use itertools::Itertools;
use sysinfo::{ProcessRefreshKind, RefreshKind, System, UpdateKind};

use super::ignored::walk_around;
use super::options::{SweepOptions, SweepScope};
use super::report::{
    self, Clearance, SweepAction, SweepCause, SweepReason, SweepReport, SweepSummary, Swept,
};
use super::repository::{Repository, Worktree, WorktreeState, short_ref};
use super::{link, trash};
use crate::base::fs::{self, At, Optional};
use crate::base::text::{count, one_line};

struct Sweep<'a> {
    repo: &'a Repository,
    options: &'a SweepOptions,
    /// The worktree that the sweep was started in.
    current: Option<&'a Utf8Path>,
    /// The worktrees that are gone so far, or that would be if this were not a dry run.
    cleared: Vec<PathBuf>,
}

impl Repository {
    /// `progress` hears of each worktree before it is looked at.
    pub(crate) fn sweep(
        &self,
        options: &SweepOptions,
        cwd: &Utf8Path,
        progress: impl Fn(&Utf8Path),
    ) -> Result<SweepReport> {
        let cwd = fs::resolve(cwd);
        let current = self.worktrees().map(|worktree| &*worktree.path);
        let current = current.filter(|path| cwd.starts_with(path)).max();
        let mut sweep = Sweep { repo: self, options, current, cleared: Vec::new() };
        // In reverse, a worktree that lies inside another comes before it.
        let mut worktrees = (self.select(&options.scope)?.into_iter().rev())
            .inspect(|worktree| progress(&worktree.path))
            .map(|worktree| sweep.worktree(worktree))
            .collect_vec();
        worktrees.reverse();
        let branches = self.sweep_branches(options, &worktrees)?;
        Ok(SweepReport {
            version: report::VERSION,
            dry_run: options.dry_run,
            default_ref: self.default_ref.as_deref().map(|name| short_ref(name).into()),
            summary: SweepSummary::of(&worktrees, &branches),
            worktrees,
            branches,
            trash: self.trash().total(),
        })
    }

    fn select(&self, scope: &SweepScope) -> Result<Vec<&Worktree>> {
        let SweepScope::Only(given) = scope else {
            return Ok(self.linked.iter().sorted_by_key(|worktree| &worktree.path).collect());
        };
        let path = fs::resolve(given);
        if !path.exists() {
            bail!("{path} does not exist; `ccgm worktree list` shows the worktrees");
        }
        if path == self.main.path {
            bail!("{path} is the main checkout, which is never removed; name a linked worktree");
        }
        let worktree =
            self.linked.iter().find(|worktree| worktree.path == path).with_context(|| {
                format!(
                    "{path} is not a worktree of this repository; `ccgm worktree list` shows them"
                )
            })?;
        Ok(vec![worktree])
    }
}

impl Sweep<'_> {
    fn worktree(&mut self, worktree: &Worktree) -> Swept {
        let mut swept = Swept {
            path: worktree.path.clone(),
            branch: worktree.branch.clone(),
            action: SweepAction::Preserved,
            reason: SweepCause::Clean.because("clean"),
            bytes: 0,
            trashed: None,
            repaired_from: None,
        };
        if let Err(reason) = self.clear(worktree, &mut swept) {
            swept.reason = reason;
        }
        match swept.reason.cause {
            SweepCause::Clean => self.cleared.push(worktree.path.clone().into()),
            SweepCause::Current | SweepCause::Unmanaged => swept.action = SweepAction::Skipped,
            _ => {}
        }
        swept
    }

    /// Notes each step in `swept` once it is done, so the report is true even after an error.
    fn clear(&self, worktree: &Worktree, swept: &mut Swept) -> Clearance<()> {
        let Worktree { path, git_dir, state, .. } = worktree;
        if let WorktreeState::Moved { from } = state {
            if !self.options.dry_run {
                link::repair(path, git_dir)?;
            }
            swept.repaired_from = Some(from.clone());
        }
        if self.current == Some(path) {
            let detail = "this is the current folder; sweep from the main checkout";
            return Err(SweepCause::Current.because(detail));
        }
        let leftovers = self.repo.leftovers(worktree, &self.cleared)?;
        self.objection(worktree)?;
        if *state != WorktreeState::Missing {
            return Ok(self.remove(worktree, &leftovers, swept)?);
        }
        // `git worktree prune` is never run, since it would also take the records that must stay.
        if !self.options.dry_run {
            std::fs::remove_dir(path).at("remove", path).optional()?;
            self.repo.git.run(&["worktree", "remove", path.as_str()])?;
        }
        (swept.action, swept.reason) =
            (SweepAction::Pruned, SweepCause::Gone.because("its folder is gone"));
        Ok(())
    }

    fn remove(&self, worktree: &Worktree, leftovers: &[PathBuf], swept: &mut Swept) -> Result<()> {
        let Worktree { path, git_dir, .. } = worktree;
        let trash = self.repo.trash();
        let trashed = trash.plan(worktree, leftovers, self.options.today);
        let bytes = self.disk_usage(path).saturating_sub(trashed.bytes);
        if !leftovers.is_empty() {
            if !self.options.dry_run {
                trash.store(path, leftovers, &trashed.path)?;
            }
            swept.trashed = Some(trashed);
        }
        if !self.options.dry_run
            && let Err(error) = self.repo.git.run(&["worktree", "remove", path.as_str()])
        {
            // Git drops the record even if it cannot delete every file.
            if git_dir.exists() {
                return Err(error.into());
            }
            (swept.action, swept.bytes) =
                (SweepAction::Removed, bytes.saturating_sub(self.disk_usage(path)));
            return Err(error).context("some of its files are left");
        }
        (swept.action, swept.bytes) = (SweepAction::Removed, bytes);
        Ok(())
    }

    /// Keeps a worktree that must stay although it holds no unsaved work.
    fn objection(&self, worktree: &Worktree) -> Clearance<()> {
        let is_out_of_scope = matches!(self.options.scope, SweepScope::Managed)
            && !self.repo.is_managed(&worktree.path);
        if worktree.state == WorktreeState::Missing {
            if is_out_of_scope && !worktree.path.parent().is_some_and(Utf8Path::exists) {
                let detail = "the folder around it is missing too, as on a disk that is not \
                              mounted; `--all` prunes it";
                return Err(SweepCause::Unmanaged.because(detail));
            }
            return Ok(());
        }
        if let Some(branch) = worktree.branch.as_ref().filter(|_| self.options.conservative) {
            self.ensure_contained(branch)?;
        }
        if is_out_of_scope {
            let detail = "outside .claude/worktrees and .worktrees; `--all` includes it";
            return Err(SweepCause::Unmanaged.because(detail));
        }
        ensure_idle(&worktree.path)
    }

    /// Keeps the worktree of a branch that is not simply contained in the default ref.
    fn ensure_contained(&self, branch: &str) -> Clearance<()> {
        let default = self.repo.default_ref.as_ref().ok_or_else(SweepReason::no_default_branch)?;
        let range = format!("{default}..refs/heads/{branch}");
        let commits = self.repo.git.run(&["rev-list", "--count", &range, "--"])?.parse()?;
        let detail = format!("{} not in {}", count(commits, "commit"), short_ref(default));
        if commits == 0 { Ok(()) } else { Err(SweepCause::Unmerged.because(detail)) }
    }

    fn disk_usage(&self, dir: &Utf8Path) -> u64 {
        walk_around(dir, &self.cleared).flatten().map(|entry| trash::size(entry.path())).sum()
    }
}

/// Keeps `dir` if it holds the current folder of a process. Only root can see those of other users.
fn ensure_idle(dir: &Utf8Path) -> Clearance<()> {
    let folders = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(folders))
        .context("cannot tell whether a process is working in it")?;
    let processes = system.processes().values();
    let inside = processes.filter(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(dir)));
    let Some(process) = inside.min_by_key(|process| process.pid()) else { return Ok(()) };
    let name = one_line(&process.name().to_string_lossy(), 40);
    Err(SweepCause::Busy.because(format!("`{name}` (process {}) is working in it", process.pid())))
}
