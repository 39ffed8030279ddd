//! `ccgm worktree`

use std::process::ExitCode;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use jiff::tz::TimeZone;

use super::console::{errln, out, outln, warn};
use super::{Env, Format, exit_code};
use crate::base::fs::{self, Optional};
use crate::base::git;
use crate::base::text::one_line;
use crate::builtin::worktree::Repository;
use crate::builtin::worktree::options::{Branches, SweepOptions, SweepScope};
use crate::builtin::worktree::start::{Base, Started};

/// Create a git worktree for a task, or remove the finished ones
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  ccgm worktree start fix/login\n  ccgm worktree list\n  ccgm worktree sweep"
)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Start(StartArgs),
    List(ListArgs),
    Sweep(SweepArgs),
    Trash(TrashArgs),
}

/// Make .claude/worktrees/NAME on a new branch, and print its path
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  cd \"$(ccgm worktree start fix/login)\"")]
struct StartArgs {
    /// The name of the branch and of its folder
    name: String,
    /// The commit that the branch starts at [default: the remote default branch]
    base: Option<String>,
    /// Check out the branch NAME, which exists already
    #[arg(long, conflicts_with = "base")]
    reuse: bool,
    /// Do not fetch origin first
    #[arg(long)]
    no_fetch: bool,
}

/// Show each worktree and what a sweep would do with it; nothing is changed
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm worktree list --format json")]
struct ListArgs {
    #[command(flatten)]
    policy: SweepFlags,
    /// How to print the list
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

/// Remove clean worktrees, and delete their branches once they are merged
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm worktree sweep --worktree .claude/worktrees/fix/login")]
struct SweepArgs {
    /// Report what would happen and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Only this worktree, wherever it is; exit 1 if it stays
    #[arg(long, value_name = "PATH")]
    worktree: Option<Utf8PathBuf>,
    #[command(flatten)]
    policy: SweepFlags,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

/// List the ignored files that sweeps have kept from removed worktrees
///
/// A sweep deletes what has been in the trash for over 30 days.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm worktree trash --empty")]
struct TrashArgs {
    /// Delete them now
    #[arg(long)]
    empty: bool,
}

// The flags that change what a sweep decides, which `list` takes too.
#[derive(Debug, clap::Args)]
struct SweepFlags {
    /// Keep a worktree whose branch has commits beyond the default branch
    #[arg(long)]
    conservative: bool,
    /// Include worktrees outside .claude/worktrees and .worktrees
    #[arg(long)]
    all: bool,
    /// Delete no branch
    #[arg(long)]
    keep_branches: bool,
    /// Also delete merged branches that are checked out nowhere
    #[arg(long)]
    merged_branches: bool,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let repo = Repository::around(&env.folder()?)?;
        match self.command {
            Command::Start(start) => start.run(&repo),
            Command::List(list) => list.run(&repo, env),
            Command::Sweep(sweep) => sweep.run(&repo, env),
            Command::Trash(trash) => trash.run(&repo),
        }
    }
}

impl StartArgs {
    fn run(self, repo: &Repository) -> Result<ExitCode> {
        if !self.no_fetch && !self.reuse && repo.has_origin() {
            errln!("Fetching origin");
            if let Err(error) = repo.fetch() {
                let error = one_line(&error.to_string(), 200);
                warn(format!("starting from what was fetched before, because {error}"));
            }
        }
        let base = match &self.base {
            Some(given) => Base::Given(given),
            None if self.reuse => Base::Existing,
            None => Base::Default,
        };
        let Started { path, base, commit } = repo.start(&self.name, base)?;
        errln!("Checked out `{}` at {base} ({commit})", self.name);
        outln!("{path}");
        Ok(ExitCode::SUCCESS)
    }
}

impl ListArgs {
    fn run(self, repo: &Repository, env: &Env) -> Result<ExitCode> {
        let report = repo.sweep(&self.policy.options(env, true)?, &env.cwd, |_| {})?;
        match self.format {
            Format::Human => out!("{}", report.to_list()?),
            Format::Json => outln!("{}", serde_json::to_string_pretty(&report)?),
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl SweepArgs {
    fn run(self, repo: &Repository, env: &Env) -> Result<ExitCode> {
        let mut options = self.policy.options(env, self.dry_run)?;
        if let Some(path) = &self.worktree {
            options.scope = SweepScope::Only(env.cwd.join(path));
        }
        if !self.dry_run {
            repo.trash().expire(options.today).unwrap_or_else(warn);
        }
        let report = repo.sweep(&options, &env.cwd, |path| errln!("Checking {path}"))?;
        match self.format {
            Format::Human => out!("{}", report.to_text()?),
            Format::Json => outln!("{}", serde_json::to_string_pretty(&report)?),
        }
        Ok(exit_code(self.worktree.is_some() && report.leaves_any()))
    }
}

impl TrashArgs {
    fn run(self, repo: &Repository) -> Result<ExitCode> {
        let trash = repo.trash();
        let total = trash.total();
        if total.files == 0 {
            outln!("The trash is empty.");
        } else if self.empty {
            trash.empty()?;
            outln!("Deleted {total}");
        } else {
            trash.folders()?.iter().for_each(|folder| outln!("{folder}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl SweepFlags {
    fn options(&self, env: &Env, dry_run: bool) -> Result<SweepOptions> {
        Ok(SweepOptions {
            scope: if self.all { SweepScope::All } else { SweepScope::Managed },
            branches: match (self.keep_branches, self.merged_branches) {
                (true, _) => Branches::None,
                (false, true) => Branches::All,
                (false, false) => Branches::OfClearedWorktrees,
            },
            dry_run,
            conservative: self.conservative,
            protected: protected_branches(env)?,
            today: jiff::Timestamp::now().to_zoned_datetime(TimeZone::UTC).date(),
        })
    }
}

/// The user's own protected branches. A list that cannot be read is an error, because a sweep
/// without it could delete one of them.
fn protected_branches(env: &Env) -> Result<Vec<String>> {
    let Ok(claude_dir) = env.claude_dir() else { return Ok(Vec::new()) };
    let path = claude_dir.join(git::PROTECTED_BRANCHES_FILE);
    let Some(text) = fs::read_text(&path).optional()? else { return Ok(Vec::new()) };
    serde_json::from_str(&text)
        .with_context(|| format!(r#"{path} must be an array of branch names, such as ["live"]"#))
}
