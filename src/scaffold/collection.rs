//! A starting collection: one module and one preset, ready to check, serve and install.

use anyhow::Result;

use super::{Folder, Step, module};
use crate::catalog::Catalog;
use crate::config;
use crate::text::template;

const MODULE: &str = "house-style";

pub(crate) fn init(folder: &Folder) -> Result<Vec<Step>> {
    let mut steps = vec![
        folder.seed(config::FILE, template!("collection/config.toml").source)?,
        folder.seed("README.md", template!("collection/README.md").source)?,
        folder.seed(".gitignore", template!("collection/gitignore").source)?,
    ];
    // A collection that has modules of its own needs no example, unless it asks for one.
    let catalog = Catalog::outline(&folder.root);
    if folder.force || catalog.is_empty() || catalog.module(MODULE).is_some() {
        for (path, text) in module::files(MODULE, &catalog)? {
            steps.push(folder.reseed(&path, &text)?);
        }
        steps.push(folder.reseed("presets/default.json", &format!("[\"{MODULE}\"]\n"))?);
    }
    steps.push(folder.index()?);
    Ok(steps)
}
