//! The one pipeline: load, check, render, write.

mod root;

pub(crate) use root::find_root;
