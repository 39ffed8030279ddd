//! The configuration that Claude Code would ignore without a word.
//!
//! [`inspect`] reads one module's own files, and its result is kept with the module. The rest looks
//! at modules as they are installed together, reads no text again, and runs on every check.
//!
//! A false alarm costs more than a miss: a rule in doubt stays silent, and an unknown name that
//! resembles no known one is only a note, since the client grows.

pub(crate) mod budget;
mod components;
mod dependencies;
mod names;
mod references;
mod settings;
pub(crate) mod supply_chain;
mod together;

use camino::Utf8Path;
use itertools::Itertools;
use rayon::prelude::*;

use crate::catalog::inspection::Inspection;
use crate::catalog::{Catalog, Module};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Rule};

pub(crate) use components::RULES as COMPONENT_RULES;
pub(crate) use settings::ALL_RULES as SETTINGS_RULES;
pub(crate) const CROSS_MODULE_RULES: &[&[&Rule]] =
    &[references::RULES, dependencies::RULES, together::RULES];

/// A file that has more findings of one rule than this is not helped by a longer list.
const MAX_PER_FILE: usize = 20;

pub(crate) fn check(root: &Utf8Path, catalog: &Catalog, config: &Config) -> Vec<Diagnostic> {
    let closures = catalog.modules().map(|module| catalog.closure(module)).collect_vec();
    let installers = references::Installers::new(catalog);
    let modules = catalog.modules().collect_vec();
    let each_module = modules.par_iter().zip(&closures).flat_map_iter(|(module, closure)| {
        let inspection = module.inspection.get_or_init(|| inspect(root, module));
        let mut findings = inspection.findings.clone();
        installers.check(module, closure, &inspection.references, &mut findings);
        settings::answers::check(module, closure, &mut findings);
        components::imports::check(closure, &mut findings);
        dependencies::check(module, catalog, &mut findings);
        findings
    });
    let mut findings: Vec<_> = each_module.collect();
    dependencies::check_presets(catalog, &mut findings);
    together::check(catalog, &closures, &mut findings);
    budget::check(catalog, config, &mut findings);
    findings
}

/// Everything that depends on one module's own folder alone.
fn inspect(root: &Utf8Path, module: &Module) -> Inspection {
    let mut inspection = Inspection::default();
    let findings = &mut inspection.findings;
    components::placement::check(root, module, findings);
    for source in module.readme.iter().chain([&module.source]) {
        supply_chain::check(source, findings);
    }
    for (index, file) in module.files.iter().enumerate() {
        let Some(source) = &file.source else { continue };
        supply_chain::check(source, &mut inspection.findings);
        supply_chain::check_home_paths(source, &mut inspection.findings);
        components::check(file, source, &mut inspection.findings);
        settings::inspect(module, index, source, &mut inspection);
        references::collect(index, file, source, &mut inspection.references);
    }
    inspection
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_inspected_again_only_once_it_is_reloaded() {
        let temp = tempfile::tempdir().unwrap();
        let root = <&Utf8Path>::try_from(temp.path()).unwrap();
        let write =
            |path, text: &str| crate::fs::write_new(&root.join(path), text.as_bytes(), 0o644);
        write("modules/m/module.json", "{}").unwrap();
        let count = |catalog: &Catalog| check(root, catalog, &Config::default()).len();
        let catalog = Catalog::load(root);
        assert_eq!(count(&catalog), 0);
        write("modules/m/rules/undeclared.md", "").unwrap();
        assert_eq!(count(&catalog.reload(root, |_| false)), 0);
        assert_eq!(count(&catalog.reload(root, |_| true)), 1);
    }
}
