//! The question about a command that would overwrite the only copy of a file.
//!
//! A key or a settings file is guarded against any new content. Any other file may take a
//! program's output, and a file of the project may be revised, because both are everyday work.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::writes::{self, NewContent, OverwrittenFile};
use super::{places, unsaved};
use crate::base::shell::ShellCommand;
use crate::base::{fs, git};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

/// A larger file is not compared with its neighbours.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

pub(super) fn question(case: &Case<'_>) -> Option<Finding> {
    if case.command.is_remote {
        return None;
    }
    let at_risk = OverwrittenFile::all_of(case).into_iter().filter(|file| {
        is_worth_keeping(case, file) && !is_provided_for(case, file) && !has_copy(case, file)
    });
    let lost = not_in_git(case, at_risk.map(|file| fs::resolve(&file.path)).collect());
    if lost.is_empty() {
        return None;
    }
    let cwd = fs::resolve(&case.caller.cwd);
    let shown = lost.iter().map(|path| path.strip_prefix(&cwd).unwrap_or(path).as_str());
    Some(GateAnswer::Loss.because(format!(
        "would overwrite the only copy of {}. Add to a file with `>>`, change it with the Edit \
         tool, or copy it first, as in `cp FILE FILE.bak && ...`.",
        unsaved::phrase("file", shown)
    )))
}

fn is_worth_keeping(
    case: &Case<'_>,
    OverwrittenFile { path, content, .. }: &OverwrittenFile,
) -> bool {
    let caller = case.caller;
    let is_empty = path.metadata().is_ok_and(|metadata| metadata.len() == 0);
    if is_empty || places::is_scratch(path, caller) || places::is_built(path, caller) {
        return false;
    }
    if places::is_precious(path, caller) || places::is_in_etc(path) {
        return true;
    }
    let is_in_project = path.starts_with(caller.project()) || git::top_of(path).is_some();
    let is_installed = !is_in_project && path.parent().is_some_and(|dir| dir.ends_with("bin"));
    match content {
        NewContent::Output => false,
        NewContent::Revision => !is_in_project && !is_installed,
        NewContent::Unrelated => !is_installed,
    }
}

/// Whether an earlier command of the line has taken care of the old content.
fn is_provided_for(
    case: &Case<'_>,
    OverwrittenFile { path, source, .. }: &OverwrittenFile,
) -> bool {
    // As in `jq . FILE > new && mv new FILE`.
    let is_derived = source.as_ref().is_some_and(|source| {
        case.earlier().any(|command| command.writes.contains(source) && case.depends_on(command))
    });
    let takes_care = |command: &ShellCommand| match command.program() {
        // `[ -f FILE ] || ...` and `[ ! -f FILE ] && ...` do not get here if there is a file.
        "test" | "[" | "[[" => {
            let is_negated = command.args().iter().any(|arg| arg.text == "!");
            is_negated || !case.depends_on(command)
        }
        // That command has been judged by itself.
        "rm" => true,
        _ => is_derived,
    };
    writes::is_saved_first(case, path)
        || case.earlier().any(|command| takes_care(command) && writes::names(command, path))
}

/// Whether the source, or a neighbour such as `FILE.bak`, holds the same bytes.
fn has_copy(case: &Case<'_>, OverwrittenFile { path, source, .. }: &OverwrittenFile) -> bool {
    let size = |path: &Utf8Path| Some(path.metadata().ok()?.len());
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    if size(path).is_none_or(|bytes| bytes > MAX_COMPARED_BYTES) {
        return false;
    }
    let names = fs::list(folder).unwrap_or_default();
    let neighbours = names.iter().filter(|other| other.starts_with(name));
    let source = source.as_ref().and_then(|source| case.command.path_of(source));
    let is_copy = |other: Utf8PathBuf| {
        size(&other) == size(path)
            && fs::resolve(&other) != fs::resolve(path)
            && fs::read(&other).is_ok_and(|bytes| fs::read(path).is_ok_and(|ours| ours == bytes))
    };
    neighbours.map(|name| folder.join(name)).chain(source).any(is_copy)
}

/// Those of `files` whose present content git could not bring back.
fn not_in_git(case: &Case<'_>, files: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let top = |file: &Utf8PathBuf| {
        let is_gits_own = file.iter().any(|name| name == ".git");
        git::top_of(file).filter(|_| !is_gits_own).map(Utf8Path::to_owned)
    };
    let mut lost = Vec::new();
    for (top, files) in files.into_iter().into_group_map_by(top) {
        let listed = top.and_then(|top| {
            let mut list =
                vec!["--literal-pathspecs", "ls-files", "-z", "--others", "--modified", "--"];
            list.extend(files.iter().map(|file| file.as_str()));
            let listing = case.ask_git(&top, &list)?;
            Some(listing.split_terminator('\0').map(|file| top.join(file)).collect())
        });
        lost.extend(listed.unwrap_or(files));
    }
    lost.into_iter().sorted().dedup().collect()
}
