//! Taking modules out again. The manifest is enough, so their source need not exist any more.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::{Choice, Draft, Folder, Given, Manifest, Overwrite, Proposal};
use crate::refusal::refuse;

/// The names of the modules that a folder holds.
pub(crate) fn installed(folder: &Folder, given: &Given) -> Result<Vec<String>> {
    let manifest = Manifest::load(folder, None, given)?;
    Ok(manifest.into_iter().flat_map(|manifest| manifest.installed.into_keys()).collect())
}

/// Takes out these modules, or all if none is named.
pub(crate) fn propose<'f>(
    folder: &'f Folder,
    names: &[String],
    overwrite: Overwrite,
    given: &Given,
    now: Timestamp,
) -> Result<Proposal<'f>> {
    let mut draft = Draft::new(folder, Manifest::load(folder, None, given)?, overwrite, now);
    let mut staying = draft.manifest.installed.clone();
    staying.retain(|name, _| !names.is_empty() && !names.contains(name));
    for name in names.iter().filter(|name| draft.manifest.installed.contains_key(*name)) {
        let dependants = staying.iter().filter(|(_, module)| module.dependencies.contains(name));
        let dependants = dependants.map(|(name, _)| name).join(", ");
        if !dependants.is_empty() {
            refuse!("`{name}` is needed by {dependants}; name those too");
        }
        let is_known = draft.manifest.owned.values().any(|it| it.module.as_ref() == Some(name));
        if draft.manifest.is_inherited && !is_known && !staying.is_empty() {
            refuse!(
                "the shell installer did not note which files belong to `{name}`; \
                 first run `ccgm install --from` its collection"
            );
        }
    }
    // What is left is no longer the preset, and an update must not bring the rest back.
    let choice = &mut draft.manifest.header.choice;
    if choice.preset.is_some() && names.iter().all(|name| choice.added.contains(name)) {
        choice.added.retain(|name| !names.contains(name));
    } else {
        *choice = Choice { preset: None, added: staying.keys().cloned().collect() };
    }
    draft.install(Vec::new(), staying)?;
    draft.finish()
}
