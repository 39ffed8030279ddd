//! What Claude is told about the records: when a session starts, after a write, and when it stops.

use std::mem::ManuallyDrop;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use jiff::civil::Date;
use strum::VariantArray;

use super::WriteTarget;
use crate::base::diagnostic::{Summary, format};
use crate::base::text::count;
use crate::base::tree::Folder;
use crate::model::claude::hook::{Event, Reply};
use crate::model::config::Config;
use crate::model::records::brief::Brief;
use crate::model::records::{RecordKind, Records, misplaced};
use crate::site::output::index::{self, IndexState};
use crate::site::publication::Publication;

/// The brief, and how many errors there are.
pub(crate) fn session_start(root: &Utf8Path, today: Date) -> Result<Reply> {
    let publication = Publication::load(root);
    let mut text = Brief::new(&publication.root.records, &publication.root.config.workspace, today)
        .to_text()?;
    let errors = Summary::of(&publication.check()).errors;
    if errors > 0 {
        text += &format!("{}: `ccgm check` has the details.\n", count(errors, "error"));
    }
    Ok(Reply::Context { event: "SessionStart", text })
}

/// Checks the record that was written and regenerates INDEX.md, from one load.
pub(crate) fn post_write(target: &WriteTarget<'_>, event: &Event) -> Reply {
    let root = target.root;
    let Some((path, _)) = target.records().find_or_first(|(path, _)| root.join(path).exists())
    else {
        return stray(target).unwrap_or(Reply::Pass);
    };
    // A fault in `ccgm.toml` is not this write's. The stop hook reports it.
    let config = Config::load(root).unwrap_or_default();
    // The process ends next, so freeing thousands of records would only delay the hook.
    let records = ManuallyDrop::new(Records::load(root));
    let before = event.text_before().or(event.has_created().then_some(""));
    let (indexed, findings) = rayon::join(
        || index::refresh(root, &records),
        || records.check_write(path, before, &config.workspace),
    );
    let findings = config.settle(&Folder::new(root), findings);
    let summary = Summary::of(&findings);
    let mut text = String::new();
    if summary.fails(true) {
        let errors_first = findings.iter().sorted_by_key(|finding| finding.severity);
        text = format!("`{path}` was saved with {summary}:\n{}", format::for_claude(errors_first));
    }
    if matches!(indexed, Ok(IndexState::Foreign)) {
        text += "INDEX.md was not updated, because someone wrote it by hand. The founder can \
                 rename it to get a generated one.\n";
    }
    match indexed {
        Err(error) => Reply::Block(text + &index_fault(&error)),
        Ok(_) if summary.errors > 0 => Reply::Block(text + "Fix the errors before you go on."),
        Ok(_) if text.is_empty() => Reply::Pass,
        Ok(_) => Reply::Context { event: "PostToolUse", text },
    }
}

/// A warning for a record that missed its place in a record folder, which no later hook would show.
fn stray(target: &WriteTarget<'_>) -> Option<Reply> {
    let is_near = |path: &&Utf8PathBuf| {
        RecordKind::VARIANTS.iter().any(|kind| path.starts_with(kind.folder()))
    };
    let tree = Folder::new(target.root);
    let finding = target.inside.iter().filter(is_near).find_map(|path| misplaced(&tree, path))?;
    let finding =
        Config::load(target.root).unwrap_or_default().settle(&tree, vec![finding]).pop()?;
    Some(Reply::Context { event: "PostToolUse", text: finding.to_string() })
}

/// Regenerates INDEX.md and checks everything, which catches what was written through a shell.
pub(crate) fn stop(root: &Utf8Path, event: &Event) -> Reply {
    let publication = Publication::load(root);
    let indexed = index::refresh(root, &publication.root.records);
    if event.was_stop_blocked() {
        return Reply::Pass;
    }
    let findings = publication.check();
    let errors = findings.iter().filter(|finding| finding.is_error()).collect_vec();
    let mut text = indexed.err().map(|error| index_fault(&error)).unwrap_or_default();
    if !errors.is_empty() {
        text += &format!(
            "The workspace has {}:\n{}Fix those in files that you wrote, and tell the founder \
             about the rest.",
            count(errors.len(), "error"),
            format::for_claude(errors.into_iter()),
        );
    }
    if text.is_empty() { Reply::Pass } else { Reply::Block(text) }
}

fn index_fault(error: &anyhow::Error) -> String {
    format!("INDEX.md was not updated: {error:#}. Tell the founder.\n")
}
