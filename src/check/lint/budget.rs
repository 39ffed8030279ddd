//! The tokens that modules and presets put into every session, against the limits in `ccgm.toml`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, rules, suggest};
use crate::model::catalog::{Catalog, Preset};
use crate::model::config::Config;
use crate::model::session::Session;
use crate::model::session::tokens::{self, Load};

rules! {
    /// A module or a preset loads more into every session than `[budget]` in `ccgm.toml` allows.
    ///
    /// Tokens are estimated at four characters each. CLAUDE.md, rules without `paths` and their
    /// imports count whole; agents, skills and commands count by name and description. A module
    /// counts alone, and a preset with all its dependencies. `ccgm check --tokens` lists the
    /// estimates.
    ///
    /// To load less, give a rule `paths`, turn it into a skill, or set `disable-model-invocation`
    /// on a command that only people call.
    EXCEEDED: Error = "budget-exceeded";
}

/// How many of the largest contributors a finding names.
const NAMED: usize = 3;

/// The estimated always-loaded tokens of everything in a catalogue, by name.
#[derive(Debug, Serialize)]
pub(crate) struct Costs<'a> {
    method: &'static str,
    pub(crate) presets: BTreeMap<&'a str, usize>,
    pub(crate) modules: BTreeMap<&'a str, usize>,
}

impl<'a> Costs<'a> {
    pub(crate) fn of(catalog: &'a Catalog) -> Self {
        let presets = catalog.presets.iter().map(|preset| {
            (
                preset.name.as_str(),
                Session::of_modules(catalog.plan(preset.names()).modules).tokens(),
            )
        });
        let modules = catalog
            .modules()
            .map(|module| (module.name.as_str(), Session::after_loading(module).tokens()));
        Self { method: tokens::METHOD, presets: presets.collect(), modules: modules.collect() }
    }
}

pub(crate) fn check(catalog: &Catalog, config: &Config) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let budget = &config.budget;
    if let Some(limit) = budget.module {
        findings.extend(
            catalog
                .modules()
                .filter_map(|module| check_module(&Session::of_modules([module]).loads(), limit)),
        );
    }
    for preset in &catalog.presets {
        let limit = budget.presets.get(&preset.name).copied().or(budget.preset);
        findings.extend(limit.and_then(|limit| check_preset(preset, catalog, limit)));
    }
    for name in budget.presets.keys().filter(|name| catalog.preset(name).is_none()) {
        let presets = catalog.presets.iter().map(|preset| preset.name.as_str());
        let help = suggest(name, presets, "remove this budget");
        findings.push(config.invalid(name, format!("there is no preset `{name}`"), help));
    }
    findings
}

/// `loads` are those of one module.
pub(crate) fn check_module(loads: &[Load<'_>], limit: usize) -> Option<Diagnostic> {
    let parts = loads.iter().map(|load| (load.file.file.path.as_str(), load.tokens));
    let excess = Excess::of(parts, limit)?;
    let largest = loads.iter().find(|load| load.file.file.path.as_str() == excess.largest)?.file;
    let module = largest.module;
    let message = format!("the module `{}` {}", module.name, excess.message);
    let help = "give a rule `paths`, turn it into a skill, or raise `budget.module` in ccgm.toml";
    if module.layout.is_in_place() {
        return Some(largest.whole().finding(EXCEEDED, message, help));
    }
    Some(EXCEEDED.at_span(&module.source, module.source_span(&largest.file.path), message, help))
}

fn check_preset(preset: &Preset, catalog: &Catalog, limit: usize) -> Option<Diagnostic> {
    let loads = Session::of_modules(catalog.plan(preset.names()).modules).loads();
    let by_module = loads.iter().map(|load| (load.file.module.name.as_str(), load.tokens));
    let excess = Excess::of(by_module.into_grouping_map().sum(), limit)?;
    let brings_it = |name: &str| catalog.plan([name]).contains(excess.largest);
    let (_, span) = preset.entries.iter().find(|(name, _)| brings_it(name))?;
    let message = format!("the preset `{}` {}", preset.name, excess.message);
    let help = "drop a module, give its rules `paths`, or raise the budget in ccgm.toml";
    Some(EXCEEDED.at_span(&preset.source, span.clone(), message, help))
}

/// Parts that add up to more than a limit.
struct Excess<'a> {
    largest: &'a str,
    message: String,
}

impl<'a> Excess<'a> {
    fn of(parts: impl IntoIterator<Item = (&'a str, usize)>, limit: usize) -> Option<Self> {
        let by_size = |&(name, tokens): &_| (std::cmp::Reverse(tokens), name);
        let parts = parts.into_iter().sorted_by_key(by_size).collect_vec();
        let total: usize = parts.iter().map(|(_, tokens)| tokens).sum();
        let named = parts.iter().take(NAMED).map(|(name, tokens)| format!("{name} {tokens}"));
        let message = format!(
            "loads about {total} tokens into every session, over its budget of {limit} (largest: {})",
            named.format(", ")
        );
        Some(Self { largest: parts.first()?.0, message }).filter(|_| total > limit)
    }
}
