//! The idea workspace: a folder of records that Claude Code writes while code enforces the rules.
//!
//! [`guard`] answers before a write and [`feedback`] after it. [`init`] sets a workspace up, and
//! [`draft`] starts a record in it.

pub(crate) mod draft;
pub(crate) mod feedback;
pub(crate) mod guard;
pub(crate) mod init;
mod product;
mod target;

pub(crate) use target::Target;
