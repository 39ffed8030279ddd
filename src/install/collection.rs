//! A collection that is ready to install from, and the plan for what the user chose in it.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use camino::Utf8Path;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::address::SourceAddress;
use super::convert::{ConversionNotes, Conversions, Wanted, convert, module_name};
use crate::base::diagnostic::{Diagnostic, Source, suggest};
use crate::base::git;
use crate::base::refusal::refuse;
use crate::install::fetch::{Fetched, Fetcher};
use crate::model::catalog::{Catalog, Module, Plan, Preset, Scope, Validity};
use crate::model::config::{self, Config};
use crate::model::layout::{self, Layout};

/// A preset, and the modules that were named besides it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub(crate) preset: Option<String>,
    pub(crate) added: Vec<String>,
}

/// Something that can be added from a source.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Offer<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_preset: bool,
    pub(crate) description: &'a str,
}

impl std::fmt::Display for Offer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.is_preset { " (preset)" } else { "" };
        let colon = if self.description.is_empty() { "" } else { ": " };
        write!(f, "{}{kind}{colon}{}", self.name, self.description)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Collection {
    pub(crate) origin: SourceAddress,
    /// The commit, or the hash of the bundle or the site.
    pub(super) revision: Option<String>,
    pub(crate) catalog: Catalog,
    /// The names of all the source's modules, though `catalog` may hold only the wanted ones.
    pub(crate) offered: Vec<String>,
    /// Empty unless the source has another layout, so that its files are not the modules' files.
    pub(super) conversions: Conversions,
    /// What is wrong with its manifests and presets. The linter's findings do not stop an install.
    errors: Vec<Diagnostic>,
}

impl Collection {
    /// Reads a source that is on this machine.
    pub(crate) fn open(origin: SourceAddress) -> Result<Self> {
        Self::fetch(origin, &Fetcher::default(), Scope::Global)
    }

    /// Reads the newest revision of a source, for an install into `scope`.
    pub(crate) fn fetch(origin: SourceAddress, fetcher: &Fetcher, scope: Scope) -> Result<Self> {
        let files = origin.files(fetcher, None)?;
        Self::read(origin, &files, &Wanted { scope, only: None })
    }

    /// Reads a source in any layout. One that is not a collection is converted into one.
    pub(crate) fn read(
        origin: SourceAddress,
        files: &Fetched,
        wanted: &Wanted<'_>,
    ) -> Result<Self> {
        let tree = &*files.tree;
        let (config, mut catalog) = (Config::read(tree)?, layout::collection::read(tree));
        let is_converted = catalog.is_empty();
        if is_converted
            && let Some(layout) = config.layout.or_else(|| Layout::offered(tree, origin.name()))
        {
            catalog = layout.read(tree, origin.name());
        }
        let mut offered = catalog.modules().map(|module| module.name.to_string()).collect_vec();
        let findings = if is_converted { Vec::new() } else { catalog.check(&config) };
        let mut errors = config.settle(tree, findings);
        errors.retain(Diagnostic::is_error);
        // A collection reports each file that it lacks. No other layout would notice the gap.
        let is_needed = |path: &Utf8Path| {
            is_converted || !errors.is_empty() || path.starts_with("modules") || path == "presets"
        };
        if let Some((path, why)) = files.missing.iter().find(|(path, _)| is_needed(path)) {
            bail!("cannot fetch the submodule {path:?} of {origin}: {why}");
        } else if catalog.is_empty() {
            refuse!(
                "{origin} holds no modules/NAME/module.json, and no plugin, skill or `.claude` folder"
            );
        }
        let mut conversions = Conversions::new();
        if is_converted {
            (catalog, conversions) = convert(tree, &catalog, wanted)?;
            let failed = conversions
                .iter()
                .filter(|(name, notes)| notes.is_err() && !offered.contains(name));
            offered.extend(failed.map(|(name, _)| name.clone()).collect_vec());
            // These modules were not written to fit together, so only a selection can clash.
            let faults = catalog.modules().flat_map(|module| &module.faults).chain(&catalog.faults);
            errors = faults.filter(|fault| fault.is_error()).cloned().collect();
        }
        let revision = files.revision.clone();
        Ok(Self { origin, revision, catalog, offered, conversions, errors })
    }

    /// The modules that a project declares, which have been checked in their own sources. Its only
    /// preset lists them in this order.
    pub(crate) fn declared(modules: impl Iterator<Item = Arc<Module>>) -> Self {
        let (mut catalog, modules) = (Catalog::default(), modules.collect_vec());
        catalog.presets.push(Preset {
            name: "project".to_owned(),
            description: None,
            entries: modules.iter().map(|module| (module.name.to_string(), 0..0)).collect(),
            source: Source::new(config::FILE, ""),
        });
        catalog.extend(modules);
        Self { origin: SourceAddress::Declared, catalog, ..Self::default() }
    }

    pub(super) fn notes(&self, module: &str) -> Option<&ConversionNotes> {
        self.conversions.get(module)?.as_ref().ok()
    }

    /// A warning for each sibling that a single skill refers to, unless `is_taken` holds for the
    /// module of that sibling or of its whole plugin.
    pub(super) fn missing_siblings(
        &self,
        name: &str,
        is_taken: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let siblings = self.notes(name).into_iter().flat_map(|notes| &notes.siblings);
        let missing = siblings.filter(|sibling| {
            !is_taken(&module_name(sibling)) && !sibling.split(':').next().is_some_and(&is_taken)
        });
        let describe = |sibling: &String| {
            let whole =
                sibling.split_once(':').map(|(plugin, _)| format!(", or all of `{plugin}`"));
            let whole = whole.unwrap_or_default();
            format!("`{name}` refers to `{sibling}`, which was not taken; add that too{whole}")
        };
        missing.map(describe).collect()
    }

    /// The folder that `--link` can link into.
    pub(super) fn link_root(&self) -> Option<&Utf8Path> {
        self.origin.folder().filter(|_| self.conversions.is_empty())
    }

    /// The presets, and then the modules that a project can take.
    pub(crate) fn offers(&self) -> Vec<Offer<'_>> {
        let presets = self.catalog.presets.iter().map(|preset| Offer {
            name: &preset.name,
            is_preset: true,
            description: preset.description.as_deref().unwrap_or_default(),
        });
        let modules =
            self.catalog.modules().filter(|module| module.manifest.scope.contains(&Scope::Project));
        let modules = modules.map(|module| Offer {
            name: module.name.as_str(),
            is_preset: false,
            description: &module.manifest.description,
        });
        presets.chain(modules).collect()
    }

    /// `standard`, or the only preset there is, or else the only module.
    pub(crate) fn default_choice(&self) -> Result<Choice> {
        let only = self.catalog.presets.iter().exactly_one().ok();
        match self.catalog.preset("standard").or(only) {
            Some(preset) => Ok(Choice { preset: Some(preset.name.clone()), added: Vec::new() }),
            None if self.catalog.presets.is_empty() && self.offered.len() == 1 => {
                Ok(Choice { preset: None, added: self.offered.clone() })
            }
            None => refuse!(
                "choose what to install with `--add MODULE` or `--preset NAME` ({})",
                self.presets()
            ),
        }
    }

    /// A module of the preset is not also an addition, or `uninstall` would take it for one.
    pub(super) fn drop_repeats(&self, choice: &mut Choice) {
        let listed = self.plan(&Choice { preset: choice.preset.clone(), added: Vec::new() });
        let listed: HashSet<_> = listed.modules.iter().map(|module| module.name.as_str()).collect();
        choice.added.retain(|name| !listed.contains(name.as_str()));
    }

    fn presets(&self) -> String {
        match &self.catalog.presets[..] {
            [] => "there are no presets".to_owned(),
            presets => {
                format!("the presets are {}", presets.iter().map(|preset| &preset.name).join(", "))
            }
        }
    }

    fn names<'c>(&'c self, choice: &'c Choice) -> impl Iterator<Item = &'c str> {
        let preset = choice.preset.as_ref().and_then(|name| self.catalog.preset(name));
        preset.into_iter().flat_map(Preset::names).chain(choice.added.iter().map(String::as_str))
    }

    /// The chosen modules and their dependencies, as far as they could be read.
    pub(crate) fn plan(&self, choice: &Choice) -> Plan<'_> {
        self.catalog.plan(self.names(choice))
    }

    /// Refuses a choice with the first error that touches its plan.
    pub(crate) fn check(&self, choice: &Choice, plan: &Plan<'_>) -> Result<()> {
        let Self { origin, catalog, .. } = self;
        if let Some(name) = &choice.preset {
            self.first_error(&format!("presets/{name}.json"))?;
            if catalog.preset(name).is_none() {
                refuse!("{origin} has no preset `{name}`; {}", self.presets());
            }
        }
        let needed = plan.modules.iter().flat_map(|module| &module.manifest.dependencies);
        for name in self.names(choice).chain(needed.map(String::as_str)) {
            self.first_error(&format!("modules/{name}"))?;
            if let Some(Err(why)) = self.conversions.get(name) {
                refuse!("{why}");
            }
        }
        if let Some(name) = choice.added.iter().find(|name| catalog.module(name).is_none()) {
            let known = catalog.modules().map(|module| module.name.as_str());
            let help = suggest(name, known, "check the name, or give its collection to `--from`");
            refuse!("{origin} has no module `{name}`; {help}");
        }
        for module in &plan.modules {
            if let Some(file) = module.files.iter().find(|file| git::is_lfs_pointer(file.bytes())) {
                refuse!(
                    "`{}` of `{}` is kept in Git LFS, and {origin} has only a pointer to it; commit \
                     the file without LFS, or install from a clone in which `git lfs pull` has run",
                    file.path,
                    module.name
                );
            }
        }
        // `ccgm.toml` can turn an error off, but that does not make a missing file appear.
        let validity = Validity::new(catalog, &[]);
        match plan.modules.iter().find(|module| !validity.module(module)) {
            Some(module) => {
                refuse!("`{}` lacks a file or a dependency; run `ccgm check`", module.name)
            }
            None => Ok(()),
        }
    }

    fn first_error(&self, within: &str) -> Result<()> {
        let first = self.errors.iter().find(|finding| finding.path.starts_with(within));
        first.map_or(Ok(()), |finding| Err(finding.clone().into()))
    }
}
