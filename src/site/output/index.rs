//! Keeps INDEX.md current without ever replacing a file that someone wrote by hand.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use crate::base::fs::{self, Optional};
use crate::base::refusal::refuse;
use crate::base::tree;
use crate::model::layout::collection;
use crate::model::records::Records;
use crate::site::publication::{Pages, Publication};
use crate::site::render::index;

pub(crate) const FILE: &str = "INDEX.md";

/// How the file on disk stood to the text that it should have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexState {
    Current,
    Stale,
    /// Its first line does not mark it as generated, so it is left alone.
    Foreign,
}

/// Rewrites the index of a root from whatever parses, reading no more than that takes.
pub(crate) fn refresh(root: &Utf8Path, records: &Records) -> Result<IndexState> {
    let (catalog, diagrams) =
        (collection::outline(&tree::Folder::new(root)), Pages::diagram_pages(root));
    write(root, &index::render(&catalog, &diagrams.iter().collect_vec(), records)?)
}

/// The index of a root that is loaded already.
pub(crate) fn text(publication: &Publication) -> Result<String> {
    let diagrams = publication.pages.diagrams.iter().map(|diagram| &diagram.document).collect_vec();
    index::render(&publication.catalog, &diagrams, &publication.root.records)
}

/// Returns the state from before the write.
pub(crate) fn write(root: &Utf8Path, text: &str) -> Result<IndexState> {
    write_after(root, text, || Ok(())).map(|(state, ())| state)
}

/// Writes the index only if `first` succeeds, and runs `first` only if the index fits on the disk.
pub(crate) fn write_after<T>(
    root: &Utf8Path,
    text: &str,
    first: impl FnOnce() -> Result<T>,
) -> Result<(IndexState, T)> {
    fs::remove_abandoned(root);
    let state = state(root, text)?;
    let stage = || fs::stage(&root.join(FILE), text.as_bytes(), 0o644);
    let staged = (state == IndexState::Stale).then(stage).transpose()?;
    let result = first()?;
    staged.map(fs::Staged::commit).transpose()?;
    Ok((state, result))
}

pub(crate) fn state(root: &Utf8Path, text: &str) -> Result<IndexState> {
    let path = root.join(FILE);
    if path.is_symlink() {
        refuse!("{path} is a symbolic link, which ccgm does not write through; remove the link");
    }
    let present = fs::read(&path).optional()?.unwrap_or_default();
    let present = fs::clean(String::from_utf8_lossy(&present).into_owned());
    Ok(if present == text {
        IndexState::Current
    } else if present.is_empty() || index::is_generated(&present) {
        IndexState::Stale
    } else {
        IndexState::Foreign
    })
}
