//! The question about a removal of files, judged by what is in them right now.

use camino::Utf8Path;
use itertools::Itertools;

use super::places::{self, is_glob};
use super::removal::{Removal, RemovalExtent, is_on_another_host};
use super::unsaved::{self, FileStatus};
use super::writes;
use crate::base::shell::Word;
use crate::base::{fs, git};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

const UNDOABLE: &str = "`git rm -r`, or a move to a temporary folder, can be undone.";

pub(super) fn question(case: &Case<'_>) -> Option<Finding> {
    let removal = Removal::of(case)?;
    let questions = removal.targets.iter().filter_map(|target| {
        let is_remote = is_on_another_host(target, case.command);
        match case.command.path_of(target).filter(|_| !is_remote) {
            Some(path) if writes::is_saved_first(case, &path) => None,
            Some(path) => personal_files(case, &path).or_else(|| known_path(case, &path, &removal)),
            None => unknown_path(case, target, &removal),
        }
    });
    let until_loss = questions.take_while_inclusive(|finding| finding.answer != GateAnswer::Loss);
    until_loss.last()
}

fn routine_question() -> Finding {
    GateAnswer::Routine.because(format!("deletes files for good. {UNDOABLE}"))
}

fn has_disposable_name(path: &Utf8Path) -> bool {
    places::emptied(path).file_name().is_some_and(places::is_disposable)
}

fn known_path(case: &Case<'_>, path: &Utf8Path, removal: &Removal) -> Option<Finding> {
    let Removal { extent, is_forced, .. } = removal;
    // Deleting a file by its name is everyday work, and meant.
    let is_named_file =
        if *extent == RemovalExtent::File { !is_glob(path) } else { path.is_file() };
    if is_named_file && !is_forced {
        return None;
    }
    let is_disposable = has_disposable_name(path)
        || places::is_built(path, case.caller)
        || places::is_temporary(path, case.caller)
        || matches!(extent, RemovalExtent::Matches(names) if are_temporary(case, path, names))
        // `rm out-*.txt` is how scratch files are cleared, so only edits count there.
        || *extent == RemovalExtent::File && places::emptied(path) == path;
    if let Some(what) = lost_work(case, path, extent, is_disposable) {
        return Some(GateAnswer::Loss.because(format!("would delete {what}. {UNDOABLE}")));
    }
    // Nothing is at risk now, but `rm -rf` would also take what the line puts in a folder first.
    // The `.git` of a clone that the line makes is an exception, as the remote still has it.
    let is_new_clone = path.file_name() == Some(".git") && !path.exists();
    (*is_forced && !is_named_file && !is_disposable && !is_new_clone).then(routine_question)
}

/// Whether `find` selects temporary files by their `names`, in a folder apart from the user's work.
fn are_temporary(case: &Case<'_>, folder: &Utf8Path, names: &[String]) -> bool {
    let caller = case.caller;
    !names.is_empty()
        && !caller.cwd.starts_with(folder)
        && !caller.home.starts_with(folder)
        && names.iter().all(|name| places::is_temporary(&folder.join(name), caller))
}

/// A target that is computed, or on another host.
fn unknown_path(case: &Case<'_>, target: &Word, removal: &Removal) -> Option<Finding> {
    let named = places::emptied(target.text.as_str().into());
    let is_temporary =
        ["$(mktemp", "`mktemp", "$TMPDIR/", "${TMPDIR}/", "${TMPDIR:-/tmp}/", "/tmp/"]
            .iter()
            .any(|start| named.as_str().starts_with(start));
    if is_temporary {
        return None;
    }
    if is_on_another_host(target, case.command) && !case.command.is_remote {
        return Some(GateAnswer::Loss.because(
            "deletes whatever only the other host has in that folder. `--dry-run` lists it.",
        ));
    }
    if has_disposable_name(&named) {
        return None;
    }
    let if_unset = case.variables().if_unset(target, case.caller).and_then(|(fallback, name)| {
        let path = case.command.path_of(&fallback)?;
        let loss = known_path(case, &path, removal)
            .filter(|finding| finding.answer == GateAnswer::Loss)?;
        Some(GateAnswer::Loss.because(format!(
            "{} That happens if `{name}` is empty, which `\"${{{name}:?}}\"` rules out.",
            loss.reason
        )))
    });
    if_unset.or_else(|| {
        let is_whole_folder = matches!(named.as_str(), "" | ".")
            && !target.text.is_empty()
            && !matches!(removal.extent, RemovalExtent::Matches(_));
        if is_whole_folder && !case.command.is_remote {
            return Some(GateAnswer::Loss.because(
                "empties a folder that is only known when the line runs. Name it in the command, \
                 as in `\"${DIR:?}\"/*`.",
            ));
        }
        (removal.extent != RemovalExtent::File).then(routine_question)
    })
}

/// What removing `pattern` would delete that git cannot bring back.
fn lost_work(
    case: &Case<'_>,
    pattern: &Utf8Path,
    extent: &RemovalExtent,
    is_disposable: bool,
) -> Option<String> {
    let folder = pattern.ancestors().find(|folder| folder.exists() || !is_glob(folder))?;
    // Removing a link leaves what it points to.
    if folder.symlink_metadata().ok()?.is_symlink() && folder == pattern {
        return None;
    }
    let real = fs::resolve(folder);
    let Some(top) = git::top_of(&real).filter(|_| !pattern.iter().any(|name| name == ".git"))
    else {
        let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        let is_lost = !is_disposable && !is_empty;
        return is_lost.then(|| format!("files in {folder} that no repository tracks"));
    };
    let pattern = fs::resolve(pattern);
    let below = pattern.strip_prefix(top).ok()?;
    let pathspecs: Vec<_> = match extent {
        RemovalExtent::Matches(names) if !names.is_empty() => {
            names.iter().map(|name| format!(":(glob){}", below.join("**").join(name))).collect()
        }
        _ => vec![format!("./{below}")],
    };
    let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
    let Some(changes) = unsaved::changes(case, top, &pathspecs) else {
        return (!is_disposable)
            .then(|| format!("files in {folder} that git could not be asked about"));
    };
    let files = unsaved::files(
        &changes,
        if is_disposable { FileStatus::is_edit } else { FileStatus::is_work },
    );
    if !files.is_empty() {
        return Some(format!("the uncommitted work in {files}"));
    }
    if is_disposable || *extent == RemovalExtent::File {
        return None;
    }
    if folder.join(".git").is_dir() && folder == pattern && *extent == RemovalExtent::Tree {
        let commits = unsaved::commits(case, folder, &["--all", "--not", "--remotes"]);
        if let Some(commits) = commits.filter(|phrase| !phrase.is_empty()) {
            return Some(format!("{commits} that no remote has"));
        }
    }
    let ignored = unsaved::ignored(case, top, &pathspecs)?;
    Some(unsaved::phrase("ignored file", ignored.iter().map(String::as_str)))
        .filter(|phrase| !phrase.is_empty())
}

/// The question for a precious file, and for a glob over the home or the system.
fn personal_files(case: &Case<'_>, path: &Utf8Path) -> Option<Finding> {
    let (folder, name, home) = (path.parent()?, path.file_name()?, &case.caller.home);
    let is_personal = places::personal_folder(folder, home).is_some();
    let is_at_risk = places::is_precious(path, case.caller)
        || is_glob(name.into())
            && (is_personal || folder == home || places::is_in_system(folder, case));
    is_at_risk.then(|| {
        GateAnswer::Loss.because(format!(
            "deletes files in {folder} for good. A move to a temporary folder can be undone."
        ))
    })
}
