//! `careful`: commands that are often right and cannot be undone, so the user is asked.

use super::destructive::recursive_access_change;
use super::discards::GitInspection;
use super::{databases, deletions, overwrites, places, tools};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

pub(super) fn careful(case: &Case<'_>) -> Option<Finding> {
    let question = match &case.git {
        Some(git) => GitInspection { case, git }.question(),
        None => (deletions::question(case).or_else(|| access_change(case)))
            .or_else(|| databases::question(case))
            .or_else(|| tools::question(case.command)),
    };
    overwrites::question(case).or(question)
}

fn access_change(case: &Case<'_>) -> Option<Finding> {
    let targets = recursive_access_change(case).filter(|_| !case.command.is_remote)?;
    let mut paths = targets.iter().filter_map(|target| case.command.path_of(target));
    let folder = paths.find(|path| {
        places::is_in_system(path, case)
            || places::personal_folder(path, &case.caller.home).is_some()
    })?;
    Some(GateAnswer::Loss.because(format!(
        "changes the owner or the mode of everything in {folder}, and the old ones are recorded \
         nowhere. Name the files that need the change."
    )))
}
