//! Where a site's files come from: the commit, its forge, and when each file last changed.

use camino::Utf8Path;
use jiff::Timestamp;

use super::checkout::HeadCommit;
use super::forge::Forge;
use super::history::History;
use super::listing::CommitListing;

/// Git's answers as plain data, so that the code which shows them cannot start git.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Provenance<'a> {
    pub(crate) head: Option<&'a HeadCommit>,
    pub(crate) forge: Option<&'a Forge>,
    pub(crate) commit_time: Option<Timestamp>,
    pub(super) history: Option<&'a History>,
    pub(super) listing: Option<&'a CommitListing>,
}

impl Provenance<'_> {
    /// When a commit last touched a root-relative file or folder, where history shows it.
    pub(crate) fn last_change(&self, path: &Utf8Path) -> Option<Timestamp> {
        self.history?.last_change(path)
    }

    /// Whether what the reference `written` names changed after `diagram` last did.
    pub(crate) fn has_moved_on(&self, diagram: &Utf8Path, written: &str) -> bool {
        self.history.is_some_and(|history| history.has_moved_on(diagram, written))
    }

    /// The pinned address of a file or folder below the root, if the commit has it.
    pub(crate) fn url(&self, path: &Utf8Path) -> Option<String> {
        let (forge, head) = (self.forge?, self.head?);
        let path = head.full_path(path);
        Some(if self.listing?.get(&path)?.is_folder {
            forge.folder(&head.sha, &path)
        } else {
            forge.file(&head.sha, &path, None)
        })
    }
}
