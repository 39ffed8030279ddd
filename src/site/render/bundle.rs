//! `install/`: for each preset its plan, its settings and a bundle that installs offline.
//!
//! One more bundle holds the modules that are in no preset. The bundles together then hold the
//! whole collection, which is how `ccgm install --from SITE` reads it.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;

use super::Artefact;
use crate::model::catalog::plan::Answers;
use crate::model::catalog::plan::bundle::{self, PLAN, SUMS};
use crate::model::catalog::{Catalog, Preset, Scope, Validity};

/// It lies in a folder so that no preset's bundle can have the same path.
const OTHERS: &str = "modules/others.tar.gz";

/// Everything below `install/`. A preset that an error touches is left out.
pub(crate) fn artefacts(catalog: &Catalog, validity: &Validity<'_>) -> Result<Vec<Artefact>> {
    let presets = Vec::from_iter(validity.presets()).into_par_iter();
    let (published, others) = rayon::join(
        || presets.map(|preset| publish(catalog, preset)).collect::<Result<(Vec<_>, Vec<_>)>>(),
        || others(catalog, validity),
    );
    let (mut archives, details) = published?;
    archives.extend(others?);
    let sums = bundle::sums(archives.iter().map(|file| (file.path.as_str(), &file.bytes[..])));
    let sums = (!archives.is_empty()).then(|| Artefact::new(SUMS, sums));
    let artefacts = details.into_iter().flatten().chain(archives).chain(sums);
    Ok(artefacts
        .map(|file| Artefact { path: format!("{}/{}", bundle::FOLDER, file.path).into(), ..file })
        .collect())
}

/// The bundle of the modules that no preset's bundle holds, if there are any.
fn others(catalog: &Catalog, validity: &Validity<'_>) -> Result<Option<Artefact>> {
    let packed = catalog.plan(validity.presets().flat_map(Preset::names)).modules;
    let packed: HashSet<_> = packed.iter().map(|module| &module.name).collect();
    let others = validity.modules().filter(|module| !packed.contains(&module.name));
    let plan = catalog.plan(others.map(|module| module.name.as_str()));
    if plan.modules.is_empty() {
        return Ok(None);
    }
    Ok(Some(Artefact::new(OTHERS, bundle::pack(None, &plan, &bundle::describe(None, &plan))?)))
}

/// The preset's bundle, and the files that say what it installs.
fn publish(catalog: &Catalog, preset: &Preset) -> Result<(Artefact, Vec<Artefact>)> {
    let (name, plan) = (&preset.name, catalog.plan(preset.names()));
    let settings = |file, scope| {
        Artefact::json(format!("{name}/{file}"), &plan.resolve(scope, Answers::NONE).settings())
    };
    let description = bundle::describe(Some(preset), &plan);
    let archive = bundle::pack(Some(preset), &plan, &description)?;
    let mut details = vec![
        Artefact::new(format!("{name}/{PLAN}"), description),
        settings(bundle::SETTINGS, Scope::Global)?,
    ];
    if plan.needs_project_scope() {
        details.push(settings(bundle::PROJECT_SETTINGS, Scope::Project)?);
    }
    Ok((Artefact::new(format!("{name}.tar.gz"), archive), details))
}
