//! What one session learns, kept for the next.
//!
//! Every write appends an [`event`] to its writer's own file, so machines can merge their stores
//! with git. Every read folds the events into heads ([`projection`]) and ranks those ([`search`]).

pub(crate) mod event;
pub(crate) mod history;
pub(crate) mod inject;
pub(crate) mod list;
mod name;
pub(crate) mod projection;
pub(crate) mod reminder;
pub(crate) mod sanitize;
pub(crate) mod search;
pub(crate) mod store;
pub(crate) mod write;

pub(crate) use name::PlainName;
pub(crate) use store::Store;
