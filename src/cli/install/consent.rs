//! Showing a change, and the one rule for when it may be made.
//!
//! On a terminal the user is asked, and `--yes` answers in advance. Without either, a change goes
//! ahead only if `ccgm.toml` spells it out and it harms nothing of the user's own.

use std::cell::LazyCell;
use std::panic::resume_unwind;
use std::thread;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use itertools::Itertools;

use super::{ask, folders};
use crate::base::refusal::refuse;
use crate::base::text::{count, one_line, printable};
use crate::cli::Env;
use crate::cli::console::{errln, outln, warn};
use crate::install::{self, ClaudeFolder, LockedFolder, Proposal, Verb, advice};

const BOLD: Style = Style::new().bold();

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Consent {
    /// Go ahead without asking, as CCGM_NON_INTERACTIVE=1 does
    #[arg(long, short)]
    yes: bool,
    /// Show each action and the settings diff, and write nothing
    #[arg(long)]
    pub(super) dry_run: bool,
}

/// What a command may do when there is no terminal and no `--yes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::cli) enum Unattended {
    Nothing,
    /// Any change that leaves the user's own files and settings alone.
    Harmless,
    Anything,
}

impl Unattended {
    fn allows(self, is_harmless: bool) -> bool {
        self == Self::Anything || self == Self::Harmless && is_harmless
    }
}

impl Consent {
    pub(in crate::cli) fn will_ask(&self, env: &Env) -> bool {
        !self.is_given(env) && !self.dry_run && folders::has_terminal()
    }

    fn is_given(&self, env: &Env) -> bool {
        self.yes || env.flag("CCGM_NON_INTERACTIVE")
    }

    pub(in crate::cli) fn open(&self, folders: &[ClaudeFolder]) -> Result<Vec<LockedFolder>> {
        folders.iter().map(if self.dry_run { folders::inspect } else { folders::open }).collect()
    }

    /// Shows the changes and, with consent, makes them. Says whether it did.
    pub(in crate::cli) fn carry_out(
        &self,
        env: &Env,
        proposals: &[Proposal<'_>],
        unattended: Unattended,
    ) -> Result<bool> {
        self.review_and_carry_out(env, proposals, unattended, || {})
    }

    /// The same, but it starts with `review`, which prints what the changes amount to.
    pub(super) fn review_and_carry_out(
        &self,
        env: &Env,
        proposals: &[Proposal<'_>],
        unattended: Unattended,
        review: impl FnOnce() + Send,
    ) -> Result<bool> {
        let show = || {
            let ((), advice) = rayon::join(review, || advice_on(proposals, env));
            self.show_all(env, proposals, advice);
        };
        let has_changes = proposals.iter().any(|proposal| !proposal.report.changes.is_empty());
        let intrusions = proposals.iter().flat_map(|proposal| &proposal.report.intrusions);
        let intrusions =
            intrusions.map(|line| format!("\n  {}", one_line(line, usize::MAX))).join("");
        let is_agreed =
            self.is_given(env) || !self.will_ask(env) && unattended.allows(intrusions.is_empty());
        if has_changes && is_agreed && !self.dry_run {
            apply_while_showing(proposals, show)?;
        } else {
            show();
            if !has_changes {
                return Ok(false);
            } else if self.dry_run {
                outln!("Dry run: nothing was written.");
                return Ok(false);
            }
            self.ask(env, &intrusions, unattended)?;
            install::apply(proposals)?;
        }
        let backups = proposals.iter().filter_map(|proposal| proposal.report.backup.as_ref());
        backups.for_each(|backup| outln!("Backed up to {backup}"));
        outln!("Done.");
        Ok(true)
    }

    /// Fails unless the user agrees on a terminal.
    fn ask(&self, env: &Env, intrusions: &str, unattended: Unattended) -> Result<()> {
        if !self.will_ask(env) {
            if unattended == Unattended::Nothing {
                refuse!(
                    "there is no terminal to ask on; pass `--yes`, or look first with `--dry-run`"
                );
            }
            refuse!(
                "this change needs your consent, because it:{intrusions}\n\
                 Nothing was changed. To agree, run the command on a terminal, or pass `--yes`."
            );
        }
        if !intrusions.is_empty() {
            errln!("This change:{intrusions}");
        }
        if !ask::go_ahead(intrusions.is_empty())? {
            refuse!("cancelled; nothing was changed");
        }
        Ok(())
    }

    fn show_all(&self, env: &Env, proposals: &[Proposal<'_>], advice: Vec<Vec<String>>) {
        for (proposal, advice) in proposals.iter().zip(advice) {
            self.show(proposal);
            proposal.report.warnings.iter().cloned().chain(advice).for_each(warn);
            for (heading, diff) in proposal.missed_changes(&folders::fetcher(env)) {
                outln!("{heading}");
                print_diff(&diff);
            }
        }
    }

    /// A dry run lists every action. Otherwise new files are only counted.
    fn show(&self, proposal: &Proposal<'_>) {
        let (dir, report) = (&proposal.folder.dir, &proposal.report);
        let named =
            |names: &[String]| format!("{}: {}", count(names.len(), "module"), names.join(", "));
        let heading = match (&report.modules[..], &report.removed[..]) {
            _ if report.changes.iter().any(|change| change.verb == Verb::Fix) => {
                format!("{} to fix", count(report.changes.len(), "file"))
            }
            (modules, _) if report.changes.is_empty() => {
                format!("{}, nothing to change", count(modules.len(), "module"))
            }
            ([], []) => count(0, "module"),
            (modules, []) => named(modules),
            ([], removed) => format!("takes out {}", named(removed)),
            (modules, removed) => {
                format!("takes out {}; leaves {}", removed.join(", "), named(modules))
            }
        };
        outln!("{BOLD}{dir}{BOLD:#}: {heading}");
        let (listed, counted): (Vec<_>, Vec<_>) = (report.changes.iter())
            .filter(|change| self.dry_run || !change.is_internal())
            .partition(|change| {
                self.dry_run
                    || change.replaces()
                    || matches!(change.verb, Verb::Merge | Verb::Write)
            });
        for change in listed {
            let replaces = change.replaces() && matches!(change.verb, Verb::Copy | Verb::Link);
            let note = if replaces { " (replaces what is there)" } else { "" };
            outln!("  {:<7} {}{note}", change.verb, proposal.folder.describe(&change.target));
            for protection in change.lost_protections() {
                outln!("          takes out the {}", one_line(&protection, usize::MAX));
            }
        }
        for (verb, number) in counted.iter().counts_by(|change| change.verb).into_iter().sorted() {
            outln!("  {verb:<7} {}", count(number, "new file"));
        }
        let has_diff = |verb| verb == Verb::Fix || (verb == Verb::Merge && self.dry_run);
        report
            .changes
            .iter()
            .filter(|change| has_diff(change.verb))
            .for_each(|change| print_diff(&change.diff()));
    }
}

/// For each proposal, what will not work as meant afterwards.
fn advice_on(proposals: &[Proposal<'_>], env: &Env) -> Vec<Vec<String>> {
    let machine = env.machine(&env.cwd).ok();
    let advice = |proposal| Some(advice::afterwards(proposal, proposals, machine.as_ref()?));
    proposals.iter().map(|proposal| advice(proposal).unwrap_or_default()).collect()
}

/// Where no question follows, the new files are staged while the change is described. Nothing is
/// replaced until all of that has been printed.
fn apply_while_showing(proposals: &[Proposal<'_>], show: impl FnOnce() + Send) -> Result<()> {
    thread::scope(|scope| {
        let showing = scope.spawn(show);
        let shown = LazyCell::new(|| showing.join().unwrap_or_else(|panic| resume_unwind(panic)));
        install::apply_after(proposals, &|| *shown)
    })
}

fn print_diff(diff: &str) {
    for line in diff.lines() {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        outln!("{style}{}{style:#}", printable(line));
    }
}
