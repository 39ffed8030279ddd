//! Which folder is the root.

use camino::{Utf8Path, Utf8PathBuf};

use crate::{config, records};

/// The nearest folder at or above `start` that holds `ccgm.toml`, a module or a record.
///
/// A folder that is merely named `modules` or `experiments` makes no root, since a global hook
/// looks for one in every project.
pub(crate) fn find_root(start: &Utf8Path) -> Option<Utf8PathBuf> {
    let is_root = |dir: &&Utf8Path| {
        dir.join(config::FILE).is_file() || has_module(dir) || records::present(dir)
    };
    start.ancestors().find(is_root).map(Utf8Path::to_owned)
}

pub(crate) fn has_module(dir: &Utf8Path) -> bool {
    let mut modules = dir.join("modules").read_dir().into_iter().flatten().flatten();
    modules.any(|module| module.path().join("module.json").is_file())
}
