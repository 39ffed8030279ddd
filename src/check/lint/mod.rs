//! The configuration that Claude Code would ignore without a word.
//!
//! [`inspect`] reads one module's own files, and its result is kept in a [`Cache`]. The rest looks
//! at modules as they are installed together, reads no text again, and runs on every check.
//!
//! A false alarm costs more than a miss: a rule in doubt stays silent, and an unknown name that
//! resembles no known one is only a note, since the client grows.

pub(crate) mod budget;
pub(crate) mod combination;
mod components;
pub(crate) mod credentials;
mod dependencies;
pub(crate) mod fix_risk;
mod guards;
mod inspection;
pub(crate) mod launch;
pub(crate) mod listing;
pub(crate) mod machine;
mod plugin_names;
pub(crate) mod policy;
mod references;
mod relative;
mod settings;
pub(crate) mod supply_chain;
mod together;

use itertools::Itertools;
use rayon::prelude::*;

use crate::base::diagnostic::{Diagnostic, Rule, Source};
use crate::model::catalog::{Catalog, Module, Plan};
use crate::model::session::Session;

pub(crate) use components::RULES as COMPONENT_RULES;
use components::inline_commands;
use credentials::Exposure;
pub(crate) use inspection::Cache;
use inspection::Inspection;
pub(crate) use settings::ALL_RULES as SETTINGS_RULES;
pub(crate) const HOOK_RULES: &[&[&Rule]] = &[launch::RULES, relative::RULES, guards::RULES];
pub(crate) const CROSS_MODULE_RULES: &[&[&Rule]] =
    &[references::RULES, dependencies::RULES, combination::RULES, plugin_names::RULES];

/// Every finding about a repository's modules, alone and as they are installed together.
pub(crate) fn check(catalog: &Catalog, cache: &Cache) -> Vec<Diagnostic> {
    let installers = references::Installers::new(catalog);
    let in_sessions = || {
        let launches = catalog.modules().flat_map(|module| launch::check(module, &installers));
        [launches.collect(), together::check(catalog)].concat()
    };
    let (in_sessions, in_files) = rayon::join(in_sessions, || check_files_with(&installers, cache));
    [in_files, in_sessions].concat()
}

/// The findings that hold wherever the files are used.
pub(crate) fn check_files(catalog: &Catalog, cache: &Cache) -> Vec<Diagnostic> {
    check_files_with(&references::Installers::new(catalog), cache)
}

fn check_files_with(installers: &references::Installers<'_>, cache: &Cache) -> Vec<Diagnostic> {
    let catalog = installers.catalog;
    let modules = catalog.shared_modules().collect_vec();
    let each_module = modules.par_iter().with_max_len(1).flat_map_iter(|module| {
        let inspection = cache.get_or(module, inspect);
        let mut findings = inspection.findings.clone();
        // In a long chain of dependencies, finding every closure would take quadratic time.
        let looks_outward = !inspection.references.is_empty()
            || module.files.iter().any(|file| file.entry.template || file.body().contains('@'));
        let alone = || Plan { modules: vec![module] };
        let closure = &if looks_outward { catalog.closure(module) } else { alone() };
        installers.check(module, closure, &inspection.references, &mut findings);
        settings::answers::check(module, closure, &mut findings);
        components::imports::check(closure, &mut findings);
        dependencies::check(module, catalog, &mut findings);
        findings
    });
    let mut findings: Vec<_> = each_module.collect();
    dependencies::check_presets(catalog, &mut findings);
    findings.extend(plugin_names::check(catalog));
    findings
}

/// Everything that depends on one module's own folder alone.
fn inspect(module: &Module) -> Inspection {
    let mut inspection = Inspection::default();
    let findings = &mut inspection.findings;
    components::placement::check(module, findings);
    let session = Session::of_modules([module]);
    findings.extend(combination::shadowed_within_files(&session));
    let hooks = session.hooks();
    findings.extend(relative::check(module, &session, &hooks));
    findings.extend(guards::check(module, &hooks));
    let exposure = if module.layout.is_in_place() { Exposure::Masked } else { Exposure::Verbatim };
    for source in module.readme.iter().chain([&module.source]) {
        findings.extend(credentials::check(source, exposure));
        supply_chain::check(source, findings);
    }
    if let Some((path, script)) =
        module.manifest.post_install.as_ref().zip(module.post_install.as_ref())
    {
        let source = Source::new(module.dir.join(path), String::from_utf8_lossy(script));
        findings.extend(credentials::check(&source, exposure));
    }
    for (index, file) in module.files.iter().enumerate() {
        let Some(source) = &file.source else { continue };
        inspection.findings.extend(credentials::check(source, exposure));
        supply_chain::check(source, &mut inspection.findings);
        let severity = supply_chain::home_path_severity(file);
        supply_chain::check_home_paths(source, severity, &mut inspection.findings);
        components::check(module, file, source, &mut inspection.findings);
        settings::inspect(module, index, source, &mut inspection);
        references::collect(module, index, source, &mut inspection.references);
    }
    inspection
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::tree::Memory;
    use crate::model::layout::collection;

    #[test]
    fn a_module_is_inspected_again_only_once_it_is_read_again() {
        let cache = Cache::default();
        let count = |catalog: &Catalog| check(catalog, &cache).len();
        let mut tree = Memory::from_iter([("modules/m/module.json", "{}")]);
        let catalog = collection::read(&tree);
        assert_eq!(count(&catalog), 0);
        tree.add_file("modules/m/rules/undeclared.md".into(), Vec::new(), false);
        assert_eq!(count(&collection::reread(&tree, &catalog, |_| false)), 0);
        assert_eq!(count(&collection::reread(&tree, &catalog, |_| true)), 1);
    }
}
