//! The installer. It applies a resolved plan to a Claude folder, and loses nothing of the user's.
//!
//! Every way to install takes the same three steps:
//!
//! 1. [`resolve`] works out what the folder should hold. The receipt of the last install declares
//!    that, and each [`Request`] amends it. A project's `ccgm.toml` is one such request.
//! 2. `Desired::propose` compares that with the folder. It writes nothing, so a dry run, `status`
//!    and the real install all see the same changes.
//! 3. [`apply`] makes the changes in one transaction.
//!
//! An uninstall, a restore and a repair start at the second step, with the same `Comparison`.

mod address;
pub(crate) mod advice;
mod answers;
pub(crate) mod backup;
mod collection;
mod comparison;
mod content;
mod convert;
mod desired;
mod document;
mod entries;
mod equivalent;
pub(crate) mod fetch;
mod folder;
mod history;
pub(crate) mod hook_test;
pub(crate) mod import;
mod kept;
mod payload;
pub(crate) mod project;
mod project_file;
mod proposal;
mod receipt;
mod receipt_conflict;
pub(crate) mod repair;
mod request;
pub(crate) mod scaffold;
mod select;
mod sides;
pub(crate) mod status;
mod stored;
mod takeover;
mod transaction;
pub(crate) mod uninstall;
mod withheld;

pub(crate) use address::SourceAddress;
pub(crate) use answers::{AnswerInputs, FolderAnswers};
pub(crate) use collection::{Choice, Collection, Offer};
pub(crate) use convert::Wanted;
pub(crate) use desired::resolve;
pub(crate) use folder::{ANSWERS, ClaudeFolder, LockedFolder};
pub(crate) use proposal::{Proposal, TargetChange, Verb, apply, apply_after};
pub(crate) use receipt::ScopeSelection;
pub(crate) use request::{InstallPolicy, Overwrite, Request, Selection, Terms, Unlisted};
