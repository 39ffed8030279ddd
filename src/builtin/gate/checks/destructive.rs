//! `destructive`: commands that wreck a machine, a home or a repository. There is no override.

use camino::Utf8PathBuf;

use super::disks::wipes_disk;
use super::places::{self, emptied};
use super::removal::{Removal, RemovalExtent, found_whole, is_on_another_host};
use crate::base::shell::{Options, Role, Word};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

pub(super) fn destructive(case: &Case<'_>) -> Option<Finding> {
    let reason = if case.command.role == Role::ForkBomb {
        "is a fork bomb, which starts copies of itself until the machine stalls. Use a loop with an \
         end, or `xargs -P`."
            .into()
    } else if wipes_disk(case.command) {
        "would erase a disk or make a file system. Write to an ordinary file instead; a disk is for \
         the user to prepare by hand."
            .into()
    } else if let Some(Removal { targets, extent, .. }) = Removal::of(case) {
        refusal(case, "delete", &targets, |target| deleted_folder(case, target, &extent))?
    } else {
        let targets = recursive_access_change(case)?;
        refusal(case, "change the owner or the mode of all in", &targets, |target| {
            top_folder(case, target)
        })?
    };
    Some(GateAnswer::Block.because(reason))
}

/// The reason to block, if a target is a `vital` folder, or becomes one when a variable is empty.
fn refusal(
    case: &Case<'_>,
    verb: &str,
    targets: &[Word],
    vital: impl Fn(&Word) -> Option<Utf8PathBuf>,
) -> Option<String> {
    targets.iter().find_map(|target| {
        if let Some(folder) = vital(target) {
            return Some(format!(
                "would {verb} {folder}. Name the project's own files instead; anything there is \
                 for the user to change by hand.{}",
                case.caveat()
            ));
        }
        let (fallback, name) = case.variables().if_unset(target, case.caller)?;
        let folder = vital(&fallback).filter(|_| fallback.text.starts_with('/'))?;
        Some(format!(
            "would {verb} {folder} if `{name}` is empty, and nothing on this line sets it. Write \
             `\"${{{name}:?}}\"`, which stops the shell instead, or set `{name}` earlier on the line."
        ))
    })
}

fn deleted_folder(case: &Case<'_>, target: &Word, extent: &RemovalExtent) -> Option<Utf8PathBuf> {
    let path = case.command.path_of(target);
    let takes_all = match extent {
        RemovalExtent::Tree => true,
        RemovalExtent::File => path.as_ref().is_some_and(|path| emptied(path) != *path),
        RemovalExtent::Matches(names) => {
            let git_dir = path.filter(|_| names.iter().any(|name| name == ".git"))?.join(".git");
            return places::own_history(&git_dir, case.caller);
        }
    };
    if !takes_all {
        return None;
    }
    if is_on_another_host(target, case.command) && !case.command.is_remote {
        let (_, path) = target.text.split_once(':')?;
        return (emptied(path.into()) == "/").then(|| target.text.as_str().into());
    }
    top_folder(case, target).or_else(|| {
        let (path, caller) = (path.filter(|_| !case.command.is_remote)?, case.caller);
        let is_tree = *extent == RemovalExtent::Tree;
        (places::personal_folder(&path, &caller.home))
            .or_else(|| places::own_history(&path, caller).filter(|_| is_tree))
            .or_else(|| {
                Some(emptied(&path)).filter(|folder| is_tree && places::is_in_system(folder, case))
            })
    })
}

fn top_folder(case: &Case<'_>, target: &Word) -> Option<Utf8PathBuf> {
    if !target.is_known() {
        let folder = emptied(target.text.as_str().into());
        let is_users_home = target.text.starts_with('~') && folder.iter().count() == 1;
        return is_users_home.then_some(folder);
    }
    let path = case.command.path_of(target)?;
    places::is_top(&path, &case.caller.home).then(|| emptied(&path))
}

/// The folders that `chmod -R`, `chown -R` or `chgrp -R` is given, or that `find` walks for them.
pub(super) fn recursive_access_change(case: &Case<'_>) -> Option<Vec<Word>> {
    let command = case.command;
    if !matches!(command.program(), "chmod" | "chown" | "chgrp") {
        return None;
    }
    let options = Options::parse(command.args(), "");
    // The first operand is the mode or the owner, unless an option such as `-w` gives that.
    let is_first_a_folder = options.has("-r -w -x --reference");
    let folders = options.operands.iter().skip((!is_first_a_folder).into());
    found_whole(case, options.operands.last()?)
        .or_else(|| options.has("-R --recursive").then(|| folders.copied().cloned().collect()))
}
