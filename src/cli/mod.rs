//! The command line. Only this folder reads the environment and the clock, prints, or picks an
//! exit code: 0 is fine, 1 is findings or a refusal, 2 is bad usage or an environment fault.

mod brief;
mod build;
mod check;
mod completions;
mod console;
mod diff;
mod doctor;
mod dream;
mod env;
mod explain;
mod gate;
mod help;
mod hook;
mod import;
mod index;
mod init;
mod install;
mod learnings;
mod new;
mod next_id;
mod reference;
mod restore;
mod review;
mod rules;
mod schema;
mod serve;
mod slug;
mod status;
mod team;
mod test;
mod uninstall;
mod why;
mod worktree;

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::base::diagnostic::{Diagnostic, format};
use crate::base::refusal::Refusal;
use console::errln;
use env::Env;

/// Check, document and install a Claude Code set-up kept in git
#[derive(Debug, Parser)]
#[command(name = "ccgm", version, max_term_width = 100)]
#[command(after_help = "Examples:
  ccgm check         # check the set-up of this repository
  ccgm help check    # read about one command")]
struct Cli {
    /// The top folder of the set-up [default: the nearest one at or above this folder]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<Utf8PathBuf>,
    /// Log each step and git command with its time; -vv also logs each file that is read
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Build(build::Args),
    Check(check::Args),
    Doctor(doctor::Args),
    Why(why::Args),
    Serve(serve::Args),
    Test(test::Args),
    Index(index::Args),
    Diff(diff::Args),
    Explain(explain::Args),
    Schema(schema::Args),
    Import(import::Args),
    Init(init::Args),
    New(new::Args),
    Install(install::Args),
    Add(team::AddArgs),
    Remove(team::RemoveArgs),
    Update(team::UpdateArgs),
    Status(status::Args),
    Uninstall(uninstall::Args),
    Restore(restore::Args),
    Brief(brief::Args),
    Review(review::Args),
    NextId(next_id::Args),
    Slug(slug::Args),
    Gate(gate::Args),
    Worktree(worktree::Args),
    Learnings(learnings::Args),
    Dream(dream::Args),
    Reference(reference::Args),
    Completions(completions::Args),
    #[command(subcommand)]
    Hook(hook::BuiltInHook),
}

/// How a report is printed.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

fn definition() -> clap::Command {
    help::grouped(Cli::command())
}

impl Cli {
    /// Every tool call waits for `ccgm hook NAME`, and building the parser would be most of its
    /// work. Anything else, errors included, gets the parser.
    fn read() -> Result<Self, clap::Error> {
        let args: Vec<_> = std::env::args_os().skip(1).collect();
        if let [command, name] = &args[..]
            && command == "hook"
            && let Some(hook) = name.to_str().and_then(hook::BuiltInHook::named)
        {
            return Ok(Self { root: None, verbose: 0, command: Command::Hook(hook) });
        }
        Self::from_arg_matches(&definition().try_get_matches()?)
    }

    fn run(self) -> anyhow::Result<ExitCode> {
        console::start_log(self.verbose);
        let env = &Env::new(self.root)?;
        if !matches!(self.command, Command::Hook(_) | Command::Doctor(_) | Command::Why(_)) {
            install::folders::recover(env);
        }
        match self.command {
            Command::Build(args) => args.run(env),
            Command::Check(args) => args.run(env),
            Command::Doctor(args) => args.run(env),
            Command::Why(args) => args.run(env),
            Command::Serve(args) => args.run(env),
            Command::Test(args) => args.run(env),
            Command::Index(args) => args.run(env),
            Command::Diff(args) => args.run(env),
            Command::Explain(args) => args.run(),
            Command::Schema(args) => args.run(),
            Command::Import(args) => args.run(env),
            Command::Init(args) => args.run(env),
            Command::New(args) => args.run(env),
            Command::Install(args) => args.run(env),
            Command::Add(args) => args.run(env),
            Command::Remove(args) => args.run(env),
            Command::Update(args) => args.run(env),
            Command::Status(args) => args.run(env),
            Command::Uninstall(args) => args.run(env),
            Command::Restore(args) => args.run(env),
            Command::Brief(args) => args.run(env),
            Command::Review(args) => args.run(env),
            Command::NextId(args) => args.run(env),
            Command::Slug(args) => args.run(),
            Command::Gate(args) => args.run(env),
            Command::Worktree(args) => args.run(env),
            Command::Learnings(args) => args.run(env),
            Command::Dream(args) => args.run(env),
            Command::Reference(args) => args.run(),
            Command::Completions(args) => args.run(),
            Command::Hook(hook) => hook.run(env),
        }
    }
}

pub(crate) fn main() -> ExitCode {
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(usage) => {
            // A closed pipe is no error, and there is nowhere left to report any other.
            let _ = usage.print();
            return if usage.use_stderr() { fault() } else { ExitCode::SUCCESS };
        }
    };
    cli.run().and_then(|code| console::finish().map(|()| code)).unwrap_or_else(|error| {
        if let Some(finding) = error.downcast_ref::<Diagnostic>() {
            errln!("{}", format::human(std::slice::from_ref(finding)).trim_end());
            return ExitCode::FAILURE;
        }
        console::error(&error);
        if error.is::<Refusal>() { ExitCode::FAILURE } else { fault() }
    })
}

/// Exit code 2, except where Claude Code is the caller and would take it for a block.
fn fault() -> ExitCode {
    let matches = Cli::command().ignore_errors(true).try_get_matches();
    let is_hook = matches.is_ok_and(|matches| matches.subcommand_name() == Some("hook"));
    ExitCode::from(if is_hook { 1 } else { 2 })
}

/// Exit code 1 when `failed`, else 0.
fn exit_code(failed: bool) -> ExitCode {
    ExitCode::from(u8::from(failed))
}
