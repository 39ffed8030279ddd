//! `ccgm hook branch-guard`: no work starts on a repository's default branch.
//!
//! Whatever git cannot answer lets the call through. If git refuses the repository, the model is told.

use std::cmp::Reverse;
use std::collections::HashMap;

use camino::Utf8Path;
use itertools::Itertools;

use super::files::Access;
use super::finding::{Finding, GateAnswer};
use super::line::BashCall;
use super::overrides::Override;
use super::repo::RepoState;
use super::settings::{DIRECT_FILE, GateSettings};
use super::{Caller, GateResponse};
use crate::base::git::RemoteAddress;
use crate::base::text::one_line;

const GUARDED: [&str; 4] = ["commit", "add", "stage", "apply"];

pub(crate) fn command(text: &str, caller: &Caller<'_>) -> GateResponse {
    let settings = GateSettings::new(&caller.claude_dir);
    let Ok(line) = BashCall::read(text, caller, &settings) else { return GateResponse::default() };
    let mut known = HashMap::new();
    let refusals = line.cases().filter_map(|case| {
        let git = case.git.as_ref()?;
        if !GUARDED.iter().any(|name| git.runs(name)) || Override::MainCommit.is_granted(&case) {
            return None;
        }
        let checkout = case.checkout()?;
        let repo = &checkout.repo;
        let branch = checkout.candidates().find(|&branch| {
            let answer = known.entry((repo.root.clone(), branch.to_owned()));
            *answer.or_insert_with(|| is_guarded(repo, branch, &settings))
        })?;
        let what = format!("`{}`", one_line(&case.command.to_string(), 200));
        let reason = refusal(&what, repo, branch, caller) + case.caveat();
        Override::MainCommit.refusal(&case, &reason)
    });
    let strongest = refusals.min_by_key(|finding| Reverse(finding.answer));
    respond(strongest, line.refusal_notices())
}

pub(crate) fn edit(access: &Access<'_>, caller: &Caller<'_>) -> GateResponse {
    if !access.is_write() || Override::MainCommit.is_in_environment(caller) {
        return GateResponse::default();
    }
    let settings = GateSettings::new(&caller.claude_dir);
    let mut notices = Vec::new();
    let refusal = access.real_paths().find_map(|path| {
        let repo = RepoState::around(&path)?;
        let branch = repo.branch();
        notices.extend(repo.refusal_notice());
        let branch = branch?;
        (is_guarded(&repo, &branch, &settings) && !is_ignored(&repo, &path))
            .then(|| refusal(&format!("changing {path}"), &repo, &branch, caller))
    });
    respond(refusal.map(|reason| GateAnswer::Block.because(reason)), notices)
}

fn respond(refusal: Option<Finding>, notices: Vec<String>) -> GateResponse {
    if refusal.is_some() {
        return GateResponse::of("branch_guard", refusal);
    }
    let advice = notices.iter().dedup().map(|notice| format!("ccgm branch guard: {notice}"));
    GateResponse { advice: advice.collect(), ..GateResponse::default() }
}

fn is_guarded(repo: &RepoState, branch: &str, settings: &GateSettings<'_>) -> bool {
    repo.origin().is_some()
        && repo.default_branch() == Some(branch)
        && !settings.is_direct_to_main(repo)
        && repo.git.run(&["rev-parse", "--verify", "--quiet", "HEAD"]).is_ok()
        && matches!(repo.git.operation_in_progress(), Ok(None))
}

fn is_ignored(repo: &RepoState, path: &Utf8Path) -> bool {
    repo.git.run(&["check-ignore", "--quiet", "--", path.as_str()]).is_ok()
}

fn refusal(what: &str, repo: &RepoState, branch: &str, caller: &Caller<'_>) -> String {
    format!(
        "ccgm branch guard: {what} would put work on `{branch}`, the default branch of {}. Start a \
         branch there first: `git switch --no-track -c feature/NAME origin/{branch}` (or fix/, \
         chore/, docs/). If this repository is meant to be worked on directly, as one of notes or \
         records often is, the user can exempt it by adding {:?} to the JSON array in {}.",
        repo.root,
        repo.address().map_or("", RemoteAddress::owner_and_name),
        caller.claude_dir.join(DIRECT_FILE)
    )
}
