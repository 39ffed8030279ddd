//! Taking modules out again. The receipt is enough, so their source need not exist any more.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::collection::Choice;
use super::comparison::Comparison;
use super::folder::LockedFolder;
use super::proposal::Proposal;
use super::receipt::Receipt;
use super::request::Terms;
use super::stored;
use crate::base::refusal::refuse;

/// Takes out these modules, or all if none is named.
pub(crate) fn propose<'f>(
    folder: &'f LockedFolder,
    names: &[String],
    terms: &Terms,
) -> Result<Proposal<'f>> {
    let previous = stored::load(folder, None, &terms.inputs)?;
    let mut receipt = previous.clone().unwrap_or_else(|| Receipt::first(folder));
    let mut staying = receipt.installed.clone();
    staying.retain(|name, _| !names.is_empty() && !names.contains(name));
    let fragments = receipt.merged.values().flat_map(|merged| &merged.fragments);
    let mut owners: HashSet<_> =
        receipt.owned.values().map(|owned| owned.module.as_ref()).collect();
    owners.extend(fragments.filter_map(|fragment| fragment.module.as_ref()).map(Some));
    for name in names.iter().filter(|name| receipt.installed.contains_key(*name)) {
        let dependants = staying.iter().filter(|(_, module)| module.dependencies.contains(name));
        let dependants = dependants.map(|(name, _)| name).join(", ");
        if !dependants.is_empty() {
            refuse!("`{name}` is needed by {dependants}; name those too");
        }
        if owners.contains(&None) && !owners.contains(&Some(name)) && !staying.is_empty() {
            refuse!(
                "it is not on record which files belong to `{name}`; \
                 first run `ccgm install --from` its collection"
            );
        }
    }
    // What is left is no longer the preset, and an update must not bring the rest back.
    let choice = &mut receipt.header.choice;
    if choice.preset.is_some() && names.iter().all(|name| choice.added.contains(name)) {
        choice.added.retain(|name| !names.contains(name));
    } else {
        *choice = Choice { preset: None, added: staying.keys().cloned().collect() };
    }
    receipt.installed = staying;
    let mut comparison = Comparison::new(folder, previous, receipt, terms);
    comparison.install(Vec::new())?;
    comparison.finish()
}
