//! Projects that declare their set-up in `ccgm.toml`, and pin it in `ccgm.lock`.
//!
//! A [`Declaration`] fetches its sources and resolves them into one collection and a new lock. That
//! collection is then installed like any other, so updates, backups and drift work as usual.

mod conflict;
mod declaration;
mod edit;
pub(crate) mod lock;
mod resolve;
mod sources;

pub(crate) use declaration::Declaration;
pub(crate) use edit::{ProjectList, source_for};
pub(crate) use resolve::{Resolution, installed_by};
pub(crate) use sources::{Newer, Pinning, Sources};
