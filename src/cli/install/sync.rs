//! The one path behind `install`, `add`, `remove` and `update`: resolve, review, ask, and change the
//! folders in one transaction.

use std::mem::{ManuallyDrop, take};
use std::process::ExitCode;

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use super::consent::{Consent, Unattended};
use super::{ask, folders};
use crate::check::diff::{self, ReviewLength};
use crate::cli::Env;
use crate::cli::console::{outln, warn};
use crate::install::fetch::Fetcher;
use crate::install::project::{Declaration, Pinning, Resolution, Sources};
use crate::install::{
    self, LockedFolder, Request, ScopeSelection, Selection, SourceAddress, TargetChange, Unlisted,
    advice,
};
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Plan, Scope};
use crate::model::claude::mcp;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct SyncOptions {
    /// Answer a module's prompt; may be repeated
    #[arg(long, value_name = "MODULE.KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Replace files and settings that you have edited or had first, after a backup
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub(in crate::cli) consent: Consent,
}

/// What a command wants to be true afterwards.
#[derive(Debug, Default)]
pub(in crate::cli) struct Goal<'a> {
    /// Each folder, with what is asked of each source for it.
    pub(in crate::cli) requests: Vec<(&'a LockedFolder, Vec<Request<'a>>)>,
    /// Whether the command has shown the review already.
    pub(in crate::cli) is_reviewed: bool,
    /// The changes to `ccgm.toml` and to the lock.
    pub(in crate::cli) files: Vec<TargetChange>,
    /// Whether the files and the command line say exactly what will be installed.
    pub(in crate::cli) is_spelled_out: bool,
    /// Whether the lock stays as it is, so that a teammate may have installed the same before.
    pub(in crate::cli) keeps_lock: bool,
}

impl SyncOptions {
    /// Shows what the goal changes and, with consent, changes it.
    pub(in crate::cli) fn sync(&self, env: &Env, mut goal: Goal<'_>) -> Result<ExitCode> {
        let mut terms = folders::terms(env, self.force)?;
        terms.policy.adopts_servers = goal.keeps_lock;
        terms.inputs.variables = env.vars("CCGM_").collect();
        for (name, value) in &self.set {
            let requests = goal.requests.iter().flat_map(|(_, requests)| requests);
            let attempts =
                requests.map(|request| terms.inputs.set(&request.collection.catalog, name, value));
            attempts.reduce(|first, next| if next.is_ok() { next } else { first }).transpose()?;
        }
        let will_ask = self.consent.will_ask(env);
        let (mut proposals, mut lengths, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for (folder, requests) in &goal.requests {
            let desired = install::resolve(folder, requests, &mut terms, |plan, inputs| {
                if will_ask { ask::prompts(plan, folder, inputs) } else { Ok(()) }
            })?;
            let is_brief = !desired.is_update() && !self.consent.dry_run;
            lengths.push(if is_brief { ReviewLength::Brief } else { ReviewLength::Full });
            let mut plan = desired.plan.clone();
            let mut proposal = desired.propose(&terms, take(&mut goal.files))?;
            let report = &mut proposal.report;
            plan.modules
                .retain(|module| report.modules.iter().any(|name| name == module.name.as_str()));
            if let (Scope::Global, Ok(home)) = (folder.scope, env.home()) {
                report.warnings.extend(advice::aliases(&home));
            }
            if !report.changes.is_empty() {
                steps.extend(manual_steps(&plan, requests));
            }
            proposals.push(proposal);
        }
        // The process ends soon, so freeing these, or the sides of a review, would only delay that.
        let proposals = ManuallyDrop::new(proposals);
        let unattended = match (goal.is_spelled_out, self.force) {
            (false, _) => Unattended::Nothing,
            (true, false) => Unattended::Harmless,
            (true, true) => Unattended::Anything,
        };
        let review_all = || {
            for (proposal, length) in proposals.iter().zip(lengths) {
                if !goal.is_reviewed && !proposal.report.changes.is_empty() {
                    let sides = ManuallyDrop::new(proposal.sides());
                    let [before, after] =
                        sides.each_ref().map(|side| Plan { modules: side.iter().collect() });
                    review(&before, &after, proposal.folder.scope, length);
                }
            }
        };
        if self.consent.review_and_carry_out(env, &proposals, unattended, review_all)? {
            steps.iter().unique().for_each(|step| outln!("{step}"));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Syncs the project at `root` with its `ccgm.toml`. `prepare` fetches the sources, and may edit
    /// the declaration.
    pub(in crate::cli) fn sync_project(
        &self,
        env: &Env,
        root: &Utf8Path,
        unlisted: Unlisted,
        prepare: impl FnOnce(&mut Declaration, &Fetcher) -> Result<Sources>,
    ) -> Result<ExitCode> {
        // The folder's lock also keeps two commands from editing `ccgm.toml` at once.
        let opened = self.consent.open(&folders::of(env, ScopeSelection::Project, root)?)?;
        let folder = &opened[0];
        let (mut declaration, fetcher) = (Declaration::read(root)?, &folders::fetcher(env));
        let sources = prepare(&mut declaration, fetcher)?;
        let Resolution { collection, choice, moves, changes_lock, files, .. } =
            declaration.resolve(&sources)?;
        moves.iter().for_each(|line| outln!("Locking {line}"));

        let is_update = matches!(sources.pinning, Pinning::Update(_));
        let is_reviewed = changes_lock && is_update && !folder.has_install();
        if changes_lock && !folder.has_install() {
            if is_reviewed {
                // With no install to compare with, the update is compared with what is locked.
                let locked = declaration.fetch_and_resolve(fetcher, Pinning::Locked);
                let nothing = Plan { modules: Vec::new() };
                let before =
                    locked.as_ref().map_or(nothing, |old| old.collection.plan(&old.choice));
                review(&before, &collection.plan(&choice), Scope::Project, ReviewLength::Full);
            }
            if declaration.has_lock() && root.join(mcp::FILE).exists() {
                warn(format!(
                    "this clone has no install yet, so a server that the earlier lock put into {} \
                     stays there; remove it by hand if no module has it any more",
                    mcp::FILE
                ));
            }
        }
        let selection = Selection::Exactly(choice, unlisted);
        let request = Request::new(&collection, selection, ScopeSelection::Project);
        let goal = Goal {
            requests: vec![(folder, vec![Request { link: Some(false), ..request }])],
            is_reviewed,
            files,
            is_spelled_out: !is_update,
            keeps_lock: !changes_lock,
        };
        self.sync(env, goal)
    }
}

/// Prints what `ccgm diff` would say about the two plans.
fn review(before: &Plan<'_>, after: &Plan<'_>, scope: Scope, length: ReviewLength) {
    let [before, after] = [before, after].map(|plan| plan.resolve(scope, Answers::NONE));
    let changes = diff::compare(&[before], &[after], length);
    if !changes.is_empty() {
        outln!("{changes}");
    }
}

/// What is left for the user to do: each module's `notice`, and its `postInstall` script, which
/// ccgm never runs.
fn manual_steps(plan: &Plan<'_>, requests: &[Request<'_>]) -> Vec<String> {
    let source = match requests {
        [only] if only.collection.origin != SourceAddress::Declared => {
            only.collection.origin.to_string()
        }
        _ => "its source".to_owned(),
    };
    let notices = plan.modules.iter().filter_map(|module| {
        let notice = crate::base::text::one_line(module.manifest.notice.as_ref()?, 500);
        Some(format!("Note from `{}`: {notice}", module.name))
    });
    let scripts = plan.modules.iter().filter_map(|module| {
        let script = module.dir.join(module.manifest.post_install.as_ref()?);
        Some(format!("Manual step for `{}`: read and run {script} of {source}", module.name))
    });
    notices.chain(scripts).collect()
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as MODULE.KEY=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
