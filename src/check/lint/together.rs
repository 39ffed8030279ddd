//! The sessions that a repository can give: each module with its dependencies, and each preset, in
//! each scope.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::combination;
use crate::base::diagnostic::Diagnostic;
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Catalog, Scope};
use crate::model::session::{LayerFile, Session};

pub(super) fn check(catalog: &Catalog) -> Vec<Diagnostic> {
    // What goes wrong in a dependency's closure also goes wrong in the closure of its dependant.
    let dependencies = catalog.modules().flat_map(|module| &module.manifest.dependencies);
    let needed: HashSet<_> = dependencies.map(String::as_str).collect();
    let outermost = catalog.modules().filter(|module| !needed.contains(module.name.as_str()));
    let closures = outermost.map(|module| catalog.closure(module));
    let presets = catalog.presets.iter().map(|preset| catalog.plan(preset.names()));
    let plans = closures.chain(presets).cartesian_product([Scope::Global, Scope::Project]);
    let plans = plans.map(|(plan, scope)| plan.resolve(scope, Answers::NONE));
    let plans = plans.unique_by(|plan| addresses(plan.modules.iter().copied())).collect_vec();
    let sessions: Vec<_> = plans.par_iter().map(|plan| Session::of_plans([plan])).collect();
    // Many plans merge the same files.
    let differing_in = |matters: fn(&LayerFile<'_>) -> bool| {
        let files = |session: &&Session<'_>| {
            addresses(session.files().filter(matters).map(|found| found.file))
        };
        sessions.iter().unique_by(files).collect_vec().into_par_iter().with_max_len(1)
    };
    let in_rules = differing_in(|file| file.get(&["permissions"]).is_some())
        .flat_map_iter(combination::check_permissions);
    let in_settings =
        differing_in(|file| file.json.is_some()).flat_map_iter(combination::check_settings);
    let in_prompts = sessions.par_iter().flat_map_iter(combination::check_prompts);
    let findings: Vec<_> = in_rules.chain(in_settings).chain(in_prompts).collect();
    let place = |finding: &Diagnostic| {
        (finding.rule.id, finding.path.clone(), finding.line, finding.column)
    };
    findings.into_iter().unique_by(place).collect()
}

/// What tells one list of modules or files from another.
fn addresses<'a, T: 'a>(items: impl Iterator<Item = &'a T>) -> Vec<*const T> {
    items.map(std::ptr::from_ref).collect()
}
