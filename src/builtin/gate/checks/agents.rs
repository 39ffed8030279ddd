//! `agent_tracking`: before an agent starts a branch, it hears who else is at work.

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{Pid, test_kill_process};
use serde::Deserialize;

use super::clone::CloneIdentity;
use crate::base::fs;
use crate::base::git::RemoteAddress;
use crate::base::text::one_line;
use crate::builtin::gate::Caller;
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;
use crate::builtin::gate::repo::RepoState;

/// The statuses under which an issue belongs to its agent.
const HELD: [&str; 4] = ["claimed", "in-progress", "pr-created", "blocked"];

/// What Claude Code keeps in `sessions/PID.json` while it runs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunningSession {
    pid: i32,
    session_id: String,
    cwd: Utf8PathBuf,
}

pub(super) fn agent_tracking(case: &Case<'_>) -> Option<Finding> {
    let branch = case.git.as_ref()?.new_branch()?;
    let repo = &case.checkout()?.repo;
    let identity = Some(CloneIdentity::of(&repo.root)).filter(|identity| identity.env.is_some())?;
    let notes = [
        other_session(&repo.root, case.caller),
        claim(&branch.text, &identity.agent(), repo, case.caller),
    ];
    let advice = itertools::join(notes.into_iter().flatten(), " ");
    (!advice.is_empty()).then(|| GateAnswer::Advice.because(format!("AGENT-TRACKING: {advice}")))
}

fn other_session(root: &Utf8Path, caller: &Caller<'_>) -> Option<String> {
    let dir = caller.claude_dir.join("sessions");
    let read = |name: String| serde_json::from_slice(&fs::read(&dir.join(name)).ok()?).ok();
    let other =
        fs::list(&dir).ok()?.into_iter().filter_map(read).find(|other: &RunningSession| {
            Some(&*other.session_id) != caller.id
                && RepoState::around(&other.cwd).is_some_and(|repo| repo.root == root)
                && Pid::from_raw(other.pid.max(0)).is_some_and(|pid| test_kill_process(pid).is_ok())
        })?;
    Some(format!(
        "Another session (process {}) is working in this clone, and a new branch moves it too. \
         `ccgm worktree start NAME` gives you a checkout of your own.",
        other.pid
    ))
}

/// Who else holds the issue of a branch named `12-fix-login`.
fn claim(branch: &str, own_id: &str, repo: &RepoState, caller: &Caller<'_>) -> Option<String> {
    let issue: u64 = branch.split_once('-')?.0.parse().ok()?;
    let name = repo.address().map(RemoteAddress::name).or(repo.root.file_name())?;
    let table = fs::read_text(&log_repo(caller)?.join(name).join("tracking.csv")).ok()?;
    table.lines().find_map(|row| {
        // The columns start issue,agent,status, and only the later ones hold free text.
        let mut cells = row.split(',').map(|cell| cell.trim().trim_matches('"'));
        let (number, agent, status) = (cells.next()?, cells.next()?, cells.next()?);
        (number.parse() == Ok(issue) && agent != own_id && HELD.contains(&status)).then(|| {
            let agent = one_line(agent, 80);
            format!(
                "Issue #{issue} is held by {agent} ({status}); take another, or agree on it first."
            )
        })
    })
}

fn log_repo(caller: &Caller<'_>) -> Option<Utf8PathBuf> {
    if let Some(path) = (caller.variable)("CLAUDE_LOG_REPO") {
        return Some(fs::expand_home(&path, &caller.home));
    }
    let code = caller.home.join("code");
    Some(code.join(fs::list(&code).ok()?.into_iter().find(|name| name.ends_with("agent-logs"))?))
}
