//! One Bash call: its commands, and the facts about the machine that a check may ask for.
//!
//! Each fact is fetched on first use, so an everyday command costs no process and no extra file.

use std::cell::{Cell, OnceCell};

use camino::Utf8Path;
use itertools::Itertools;

use super::Caller;
use super::git_command::{GitCommand, PushTarget, RefUpdate};
use super::repo::{self, Checkout};
use super::settings::GateSettings;
use super::variables::Variables;
use crate::base::git::Git;
use crate::base::shell::{self, Analysis, Limit, LineStart, Options, ShellCommand, Word};
use crate::base::text::is_listed;

/// How often one line may ask git about unsaved work. Claude Code runs the line if the hook takes
/// too long, so past this the work counts as unknown.
const MAX_QUERIES: usize = 64;
/// How far a check looks for a command that belongs with the one that it judges.
const MAX_NEIGHBOURS: usize = 64;

pub(super) struct BashCall<'a> {
    caller: &'a Caller<'a>,
    settings: &'a GateSettings<'a>,
    text: &'a str,
    pub(super) analysis: Analysis,
    checkouts: OnceCell<Vec<Option<Checkout>>>,
    variables: OnceCell<Variables>,
    queries: Cell<usize>,
}

/// One command of a line, as a check sees it.
pub(super) struct Case<'a> {
    pub(super) caller: &'a Caller<'a>,
    pub(super) settings: &'a GateSettings<'a>,
    pub(super) command: &'a ShellCommand,
    pub(super) git: Option<GitCommand<'a>>,
    line: &'a BashCall<'a>,
    index: usize,
}

impl<'a> BashCall<'a> {
    pub(super) fn read(
        text: &'a str,
        caller: &'a Caller<'a>,
        settings: &'a GateSettings<'a>,
    ) -> Result<Self, Limit> {
        let start = LineStart { cwd: &caller.cwd, home: &caller.home, is_dir: Utf8Path::is_dir };
        let analysis = shell::analyse(text, start)?;
        let (checkouts, variables, queries) = Default::default();
        Ok(Self { caller, settings, text, analysis, checkouts, variables, queries })
    }

    /// A notice for each repository that a check needed and git refused.
    pub(super) fn refusal_notices(&self) -> Vec<String> {
        let checkouts = self.checkouts.get().into_iter().flatten().flatten();
        checkouts.filter_map(|checkout| checkout.repo.refusal_notice()).unique().collect()
    }

    pub(super) fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.analysis.commands.iter().enumerate().map(|(index, command)| Case {
            caller: self.caller,
            settings: self.settings,
            command,
            git: GitCommand::of(command),
            line: self,
            index,
        })
    }
}

impl<'a> Case<'a> {
    /// The commands before this one, the nearest first.
    pub(super) fn earlier(&self) -> impl Iterator<Item = &'a ShellCommand> {
        self.line.analysis.commands[..self.index].iter().rev().take(MAX_NEIGHBOURS)
    }

    /// The commands after this one, the nearest first.
    pub(super) fn later(&self) -> impl Iterator<Item = &'a ShellCommand> {
        self.line.analysis.commands[self.index + 1..].iter().take(MAX_NEIGHBOURS)
    }

    /// The commands before this one in its pipeline, in order.
    pub(super) fn upstream(&self) -> &'a [ShellCommand] {
        let all = &self.line.analysis.commands[self.command.upstream.clone()];
        &all[all.len().saturating_sub(MAX_NEIGHBOURS)..]
    }

    pub(super) fn line_text(&self) -> &'a str {
        self.line.text
    }

    /// The command whose output `word` is, through `xargs`, `find -exec` or `$(...)`, and whether a
    /// filter such as `grep` passes on only some of that output.
    pub(super) fn source_of(&self, word: &Word) -> Option<(&'a ShellCommand, bool)> {
        let is_filter = |command: &ShellCommand| match command.program() {
            "grep" => !Options::parse(command.args(), "-e").has("-l -L -r -R"),
            program => is_listed("head tail sort uniq tr", program),
        };
        let is_wrapper = |command: &ShellCommand| matches!(command.program(), "xargs" | "sudo");
        let mut earlier = self.earlier().filter(|command| !is_wrapper(command)).peekable();
        let is_filtered = earlier.peek().is_some_and(|command| is_filter(command));
        let source = earlier.find(|command| !is_filter(command))?;
        let inside = word.text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        let is_substituted =
            inside.and_then(|line| line.split(' ').next()) == Some(source.program());
        (word.text == "{}" || is_substituted).then_some((source, is_filtered))
    }

    /// Whether this command runs only if an earlier one has succeeded.
    pub(super) fn depends_on(&self, earlier: &ShellCommand) -> bool {
        earlier.unchecked_from.is_none_or(|from| from > self.index)
    }

    pub(super) fn variables(&self) -> &Variables {
        self.line.variables.get_or_init(|| Variables::of(&self.line.analysis.commands))
    }

    /// What a git command that only reads prints in `dir`. `None` if git cannot say.
    pub(super) fn ask_git(&self, dir: &Utf8Path, args: &[&str]) -> Option<String> {
        self.line.queries.update(|count| count + 1);
        // The user has not yet agreed to run anything there, and a file monitor is a program.
        let args = [&["-c", "core.fsmonitor=false"], args].concat();
        if self.line.queries.get() > MAX_QUERIES {
            return None;
        }
        Git::at(dir).run(&args).ok()
    }

    /// The folder that the command runs in. A computed one is taken to be the session's.
    pub(super) fn dir(&self) -> &Utf8Path {
        self.command.dir.as_deref().unwrap_or(&self.caller.cwd)
    }

    /// The repository that the command would find itself in. This starts git.
    pub(super) fn checkout(&self) -> Option<&Checkout> {
        let replay = || repo::checkouts(&self.line.analysis.commands, &self.caller.cwd);
        self.line.checkouts.get_or_init(replay)[self.index].as_ref()
    }

    /// A sentence for a refusal that may rest on an earlier command going wrong.
    pub(super) fn caveat(&self) -> &'static str {
        let has_switched = || self.checkout().is_some_and(Checkout::is_in_doubt);
        if self.command.is_in_fallback_dir || self.git.is_some() && has_switched() {
            " An earlier `cd` or switch of branch may fail; join the commands with `&&`."
        } else {
            ""
        }
    }

    /// The protected branch that a push would change.
    pub(super) fn protected_target(&self, update: &RefUpdate<'_>) -> Option<String> {
        let is_protected = |name: &&str| self.settings.is_protected(name);
        match update.target {
            PushTarget::Named(name) => Some(name).filter(is_protected).map(Into::into),
            PushTarget::Current => self.checkout()?.candidates().find(is_protected).map(Into::into),
            PushTarget::All => self.checkout()?.repo.branches().find(is_protected).map(Into::into),
        }
    }
}
