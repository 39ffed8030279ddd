//! What a caller asks the installer to do.

use jiff::Timestamp;

use super::answers::AnswerInputs;
use super::collection::{Choice, Collection};
use super::folder::LockedFolder;
use super::receipt::ScopeSelection;

/// What to install from one source.
#[derive(Debug, Clone)]
pub(crate) struct Request<'a> {
    pub(crate) collection: &'a Collection,
    pub(crate) selection: Selection,
    pub(crate) scopes: ScopeSelection,
    /// Whether to link files. With `None`, an installed module stays linked or copied as it is, and
    /// a new one follows the last install.
    pub(crate) link: Option<bool>,
    /// The folders that the same request goes to. If this one has no install yet, an update gives
    /// it the modules that were chosen for another.
    pub(crate) peers: &'a [LockedFolder],
}

impl<'a> Request<'a> {
    pub(crate) fn new(
        collection: &'a Collection,
        selection: Selection,
        scopes: ScopeSelection,
    ) -> Self {
        Self { collection, selection, scopes, link: None, peers: &[] }
    }
}

/// What holds for every change that a command makes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Terms {
    pub(crate) inputs: AnswerInputs,
    pub(crate) policy: InstallPolicy,
    pub(crate) now: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Selection {
    /// These modules are the whole choice from now on.
    Exactly(Choice, Unlisted),
    /// These modules, leaving the installed ones as they are.
    Add(Vec<String>),
    /// What was chosen last time, as the collection has it now. The first time, its default preset.
    Update,
}

/// What becomes of an installed module that a choice does not list, unless it is pinned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unlisted {
    Goes,
    /// It goes only if it came from the same source as the choice.
    GoesIfOwn,
    /// It stays. If it was there before the choice's source became the main one, it is pinned too.
    Stays,
}

impl Selection {
    /// The modules that are asked for by name.
    pub(super) fn named(&self) -> &[String] {
        match self {
            Self::Exactly(Choice { added, .. }, _) | Self::Add(added) => added,
            Self::Update => &[],
        }
    }
}

/// How to treat what is already in the folder.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct InstallPolicy {
    pub(crate) overwrite: Overwrite,
    /// Keeps the modules installed when a later preset does not list them.
    pub(crate) pin: bool,
    /// Writes nothing into a folder that is a link, such as a `rules` that projects share.
    pub(crate) skip_linked_folders: bool,
    /// Treats an existing MCP server as installed by ccgm if a module defines the same one. This is
    /// for a committed `.mcp.json`, which a teammate's install has written.
    pub(crate) adopts_servers: bool,
    /// Recognises the hook commands that the modules replace. Those are taken out of the settings.
    pub(crate) obsolete_hook: Option<fn(&str) -> bool>,
}

/// Which of the user's files give way to a module's. Whatever is replaced is backed up first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Overwrite {
    Nothing,
    /// A file that was there before ccgm. It comes back when its module is uninstalled.
    #[default]
    Foreign,
    /// Also what the user has changed since ccgm installed it.
    Edited,
}
