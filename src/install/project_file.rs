//! `ccgm.toml` and `ccgm.lock`, which lie beside a project's Claude folder and change with it.
//!
//! Changes, journals and backups know only targets inside the Claude folder, so that a journal in a
//! stranger's clone cannot reach any other file. Each of these two has a target that stands for it.

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::config;

pub(super) const CONFIG: &str = ".ccgm-project.toml";
pub(super) const LOCK: &str = ".ccgm-project.lock";

/// The name of the file that a target stands for, if it is one of the two.
pub(super) fn name(target: &Utf8Path) -> Option<&'static str> {
    match target.as_str() {
        CONFIG => Some(config::FILE),
        LOCK => Some(config::LOCK),
        _ => None,
    }
}

/// Where a target of the Claude folder `dir` really is.
pub(super) fn locate(dir: &Utf8Path, target: &Utf8Path) -> Utf8PathBuf {
    name(target).map_or_else(|| dir.join(target), |name| dir.with_file_name(name))
}
