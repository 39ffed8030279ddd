//! From the declared names and the fetched sources to one collection, and the lock for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use super::declaration::Declaration;
use super::lock::{self, LockedSource, Lockfile};
use super::sources::{FetchedSource, Pinning, Sources};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::refusal::{Refusal, refuse};
use crate::base::tree::Subtree;
use crate::install::collection::{Choice, Collection};
use crate::install::convert::{Wanted, module_name};
use crate::install::fetch::{Fetcher, short};
use crate::install::proposal::TargetChange;
use crate::model::catalog::clash::{self, Claim};
use crate::model::catalog::{Catalog, Module, Scope};
use crate::model::config::{self, DeclaredSource, LOCK, ProjectTable, QualifiedName};

#[derive(Debug)]
pub(crate) struct Resolution {
    /// The selected modules of all sources.
    pub(crate) collection: Collection,
    /// What to ask the installer for.
    pub(crate) choice: Choice,
    /// How the content differs from what the lock on disk says, if it does.
    pub(crate) changed_content: Option<String>,
    /// A line for each source whose revision is not the one in the lock on disk.
    pub(crate) moves: Vec<String>,
    /// Whether the lock on disk says something else.
    pub(crate) changes_lock: bool,
    /// The changes to `ccgm.toml` and to the lock.
    pub(crate) files: Vec<TargetChange>,
}

/// The modules that `ccgm install` would give one `version` of the project at `root`.
pub(crate) fn installed_by(
    root: &Utf8Path,
    version: &Subtree,
    fetcher: &Fetcher,
) -> Result<Catalog> {
    let declaration = Declaration::of_version(root, version)?;
    for (name, source) in &declaration.config.sources {
        if !matches!(source, DeclaredSource::Path(_)) && declaration.locked_revision(name).is_none()
        {
            refuse!("{LOCK} has no revision of the source `{name}`, so its content is not fixed");
        }
    }
    let resolution = declaration.fetch_and_resolve(fetcher, Pinning::Keep)?;
    // A path outside the repository can only be read as it is now.
    let is_adrift = |source: &DeclaredSource| {
        matches!(source, DeclaredSource::Path(_)) && declaration.in_version(source).is_none()
    };
    match resolution.changed_content {
        Some(why) if declaration.config.sources.values().any(is_adrift) => refuse!("{why}"),
        _ => Ok(resolution.collection.catalog),
    }
}

impl Declaration {
    pub(crate) fn fetch_and_resolve(
        &self,
        fetcher: &Fetcher,
        pinning: Pinning,
    ) -> Result<Resolution> {
        self.resolve(&self.fetch(fetcher, pinning)?)
    }

    pub(crate) fn resolve(&self, sources: &Sources) -> Result<Resolution> {
        let project = self.project();
        let mut lock = Lockfile::new(&project);
        let (mut collections, mut moves) = (BTreeMap::new(), Vec::new());
        for (name, FetchedSource { origin, files, .. }) in &sources.by_name {
            let locked = LockedSource::new(&self.config.sources[name], files.revision.clone());
            let was = self.lock.as_ref().and_then(|lock| lock.sources.get(name)?.revision());
            if let Some(now) = locked.revision().filter(|&now| was != Some(now)) {
                let was = was.map(|was| format!("{} -> ", short(was))).unwrap_or_default();
                moves.push(format!("{name}: {was}{}", short(now)));
            }
            lock.sources.insert(name.clone(), locked);
            if project.names().any(|entry| entry.source == *name) {
                let named = project.modules.iter().filter(|entry| entry.source == *name);
                let only = Some(named.map(|entry| entry.name.as_str()).collect());
                let wanted = Wanted { scope: Scope::Project, only };
                let collection = Collection::read(origin.clone(), files, &wanted);
                collections
                    .insert(name.as_str(), collection.map_err(|error| in_source(name, error))?);
            }
        }

        let selected = self.select(&project, &collections)?;
        ensure_no_clash(&selected)?;
        let mut conversions = BTreeMap::new();
        for (source, module) in &selected {
            let name = format!("{source}/{}", module.name);
            let mut hash = lock::content_hash(module, &BTreeSet::new());
            let was = self.lock.as_ref().and_then(|lock| lock.modules.get(&name));
            if let Some(own) = collections[source].notes(module.name.as_str()) {
                // A lock of release 0.1.0 has the hash of a plugin without its companions.
                let is_older = |was: &&String| {
                    **was != hash && **was == lock::content_hash(module, &own.companions)
                };
                let stored = was.filter(is_older);
                hash = stored.cloned().unwrap_or(hash);
                conversions.insert(module.name.to_string(), Ok(own.clone()));
            }
            if sources.by_name[*source].is_pinned && was.is_some_and(|was| *was != hash) {
                refuse!(
                    "`{name}` does not have the hash in {LOCK}, though its source is at the locked \
                     revision; restore the lock from git, or run `ccgm update {source}`"
                );
            }
            lock.modules.insert(name, hash);
        }
        let changed_content = self.lock.as_ref().and_then(|was| was.changed_content(&lock));
        if let (Pinning::Locked, Some(why)) = (&sources.pinning, &changed_content) {
            refuse!("{why}; if the change is meant, run `ccgm update`, and commit {LOCK}");
        }
        let mut collection = Collection::declared(selected.into_iter().map(|(_, module)| module));
        collection.conversions = conversions;
        let added = project.modules.iter().map(|entry| module_name(&entry.name)).collect();
        let changes_lock = self.conflict.is_some() || self.lock.as_ref() != Some(&lock);
        Ok(Resolution {
            choice: Choice { added, ..collection.default_choice()? },
            files: self.changes(changes_lock.then(|| lock.text()).transpose()?),
            changes_lock,
            collection,
            changed_content,
            moves,
        })
    }

    /// Each module with its source, in the order of `ccgm.toml`. Dependencies come before the
    /// module that needs them, and from its source.
    fn select<'p>(
        &self,
        project: &'p ProjectTable,
        collections: &BTreeMap<&str, Collection>,
    ) -> Result<Vec<(&'p str, Arc<Module>)>> {
        let presets = project.presets.iter().map(|entry| (entry, Some(entry.name.clone()), None));
        let modules =
            project.modules.iter().map(|entry| (entry, None, Some(module_name(&entry.name))));
        let mut selected = Vec::new();
        for (entry, preset, module) in presets.chain(modules) {
            let collection = &collections[entry.source.as_str()];
            let choice = Choice { preset, added: Vec::from_iter(module) };
            let (catalog, plan) = (&collection.catalog, collection.plan(&choice));
            if let Err(error) = collection.check(&choice, &plan) {
                let is_unknown = plan.modules.is_empty() && error.is::<Refusal>();
                let unknown =
                    is_unknown.then(|| self.unknown(entry, &choice, collection)).flatten();
                return Err(unknown.map_or_else(|| in_source(&entry.source, error), Into::into));
            }
            let shared = plan.modules.iter().filter_map(|module| shared(catalog, module));
            selected.extend(shared.map(|module| (entry.source.as_str(), module)));
        }
        Ok(selected
            .into_iter()
            .unique_by(|(source, module)| (*source, module.name.clone()))
            .collect())
    }

    /// The finding for an entry that its source does not offer, if that is what is wrong.
    fn unknown(
        &self,
        entry: &QualifiedName,
        choice: &Choice,
        from: &Collection,
    ) -> Option<Diagnostic> {
        let QualifiedName { source, name } = entry;
        let presets = from.catalog.presets.iter().map(|preset| preset.name.as_str()).collect_vec();
        let modules = from.offered.iter().map(String::as_str).collect_vec();
        let ((kind, offered), (other_kind, others)) = match choice.preset {
            Some(_) => (("preset", presets), ("module", modules)),
            None => (("module", modules), ("preset", presets)),
        };
        let name = name.split(':').next().filter(|name| !offered.contains(name))?;
        let help = match offered.len() {
            _ if others.contains(&name) => {
                format!("it is a {other_kind}; list it in `{other_kind}s`")
            }
            0 => format!("the source has no {kind}s"),
            count => {
                let some = offered.iter().take(12).chain((count > 12).then_some(&"...")).join(", ");
                suggest(name, offered, format!("it has {some}"))
            }
        };
        let message = format!("the source `{source}` has no {kind} `{name}`");
        Some(self.config.invalid(&entry.to_string(), message, help))
    }
}

fn shared(catalog: &Catalog, module: &Module) -> Option<Arc<Module>> {
    catalog.shared_modules().find(|shared| shared.name == module.name).cloned()
}

/// A finding names a file of the source, so it must say which source that is.
fn in_source(name: &str, error: anyhow::Error) -> anyhow::Error {
    let error = error
        .downcast::<Diagnostic>()
        .map_or_else(|other| other, |finding| Refusal(finding.to_string()).into());
    error.context(format!("cannot install from the source `{name}`"))
}

fn ensure_no_clash(selected: &[(&str, Arc<Module>)]) -> Result<()> {
    let advice = format!("take one of them out of {}", config::FILE);
    let (mut names, mut claims) = (HashMap::new(), Vec::new());
    for (source, module) in selected {
        let name = format!("{source}/{}", module.name);
        if let Some(other) = names.insert(&module.name, name.clone()) {
            refuse!("`{other}` and `{name}` have the same name; {advice}, or what needs it");
        }
        if module.manifest.scope.contains(&Scope::Project) {
            claims.extend(module.files.iter().map(|file| Claim {
                owner: name.clone(),
                target: &file.entry.target,
                is_merged: file.entry.merge,
            }));
        }
    }
    match clash::find(&claims, |_, _| true).first() {
        Some(clash) => refuse!("{clash}; {advice}"),
        None => Ok(()),
    }
}
