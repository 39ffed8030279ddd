//! How a folder has drifted: from what ccgm put there, and from what an update would put there.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Serialize;

use super::address::SourceAddress;
use super::collection::Collection;
use super::content::Content;
use super::desired::Desired;
use super::document::JsonDocument;
use super::entries::changed_places;
use super::folder::{LockedFolder, RECEIPT};
use super::project::{Declaration, Newer, Pinning};
use super::proposal::Verb;
use super::receipt::{Receipt, combined};
use super::request::{Request, Selection, Terms};
use super::stored;
use crate::base::fs;
use crate::install::fetch::Fetcher;
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Module, Scope};
use crate::model::config::LOCK;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InstallStatus {
    pub(crate) scope: Scope,
    pub(crate) folder: Utf8PathBuf,
    #[serde(serialize_with = "shown")]
    pub(crate) source: SourceAddress,
    pub(crate) preset: Option<String>,
    pub(crate) link_mode: bool,
    pub(crate) installed_at: String,
    pub(crate) modules: Vec<String>,
    /// The commit of each module that came from git.
    pub(crate) commits: BTreeMap<String, String>,
    /// How many files ccgm wrote or merged into.
    pub(crate) files: usize,
    pub(crate) drift: Vec<Drift>,
    /// What could not be compared.
    pub(crate) notes: Vec<String>,
    /// The sources that have something newer.
    #[serde(skip)]
    pub(crate) outdated_sources: Vec<SourceAddress>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Drift {
    pub(crate) state: DriftState,
    pub(crate) path: Utf8PathBuf,
    pub(crate) module: Option<String>,
    pub(crate) detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum DriftState {
    Edited,
    Missing,
    /// The source has something else now, or an update would change it.
    Outdated,
}

fn shown<S: serde::Serializer>(origin: &SourceAddress, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(origin)
}

impl InstallStatus {
    /// `None` when nothing is installed. Each module is compared with `from`, else with the source
    /// that it came from.
    pub(crate) fn of(
        folder: &LockedFolder,
        from: Option<&Collection>,
        fetcher: &Fetcher,
        terms: &Terms,
    ) -> Result<Option<Self>> {
        let Some(receipt) = stored::load(folder, from, &terms.inputs)? else { return Ok(None) };
        let mut status = Self::new(folder, &receipt);
        status.compare(folder, &receipt, from.map(Ok), fetcher, terms)?;
        Ok(Some(status))
    }

    /// What the receipt says, with nothing compared yet.
    fn new(folder: &LockedFolder, receipt: &Receipt) -> Self {
        let installed = receipt.installed.iter();
        let commits =
            installed.filter_map(|(name, module)| Some((name.clone(), module.commit.clone()?)));
        Self {
            scope: folder.scope,
            folder: folder.dir.clone(),
            source: receipt.header.source.located(folder),
            preset: receipt.header.choice.preset.clone(),
            link_mode: receipt.header.link_mode,
            installed_at: receipt.installed_at.clone(),
            modules: receipt.installed.keys().cloned().collect(),
            commits: commits.collect(),
            files: receipt.targets().count(),
            drift: Vec::new(),
            notes: Vec::new(),
            outdated_sources: Vec::new(),
        }
    }

    /// `main` stands in for the main source.
    fn compare(
        &mut self,
        folder: &LockedFolder,
        receipt: &Receipt,
        main: Option<Result<&Collection, &anyhow::Error>>,
        fetcher: &Fetcher,
        terms: &Terms,
    ) -> Result<()> {
        self.compare_with_folder(folder, receipt)?;
        for found in &receipt.migration.repairs {
            self.add(DriftState::Outdated, &found.target, None, Some(&found.note));
        }
        for source in receipt.sources() {
            let known = self.drift.len();
            let mut compare = |collection: &Collection| {
                self.compare_with_update(folder, receipt, source, collection, terms)
            };
            let compared = match main.filter(|_| *source == receipt.header.source) {
                Some(Ok(collection)) => compare(collection),
                Some(Err(error)) => Err(anyhow::anyhow!("{error:#}")),
                None => Collection::fetch(source.located(folder), fetcher, folder.scope)
                    .and_then(|collection| compare(&collection)),
            };
            if let Err(error) = compared {
                self.notes.push(format!("cannot tell what is outdated: {error:#}"));
            }
            if self.drift.len() > known {
                self.outdated_sources.push(source.located(folder));
            }
        }
        self.drift.sort();
        Ok(())
    }

    /// Compares a project with its lock, and the lock with `ccgm.toml`. Also gives each source that
    /// has moved on, which is no drift, because the lock says what is meant to be installed.
    pub(crate) fn of_declared(
        folder: &LockedFolder,
        declaration: &Declaration,
        fetcher: &Fetcher,
        terms: &Terms,
    ) -> Result<(Self, Vec<Newer>)> {
        let resolved = declaration.fetch_and_resolve(fetcher, Pinning::Keep);
        let collection = resolved.as_ref().map(|resolution| &resolution.collection);
        let recorded = stored::load(folder, None, &terms.inputs)?;
        let is_installed = recorded.is_some();
        let mut receipt = recorded.unwrap_or_default();
        let is_adopted = receipt.header.source == SourceAddress::Declared;
        if is_adopted && let Ok(resolution) = &resolved {
            receipt.header.choice = resolution.choice.clone();
        }
        let mut status = Self::new(folder, &receipt);
        if is_installed {
            status.compare(folder, &receipt, is_adopted.then_some(collection), fetcher, terms)?;
        }
        if !is_adopted {
            status.notes.extend(collection.err().map(|error| format!("{error:#}")));
            let for_project = |module: &Module| module.manifest.scope.contains(&Scope::Project);
            if collection.ok().is_none_or(|all| all.catalog.modules().any(for_project)) {
                let why = "ccgm.toml is not installed yet";
                status.add(DriftState::Missing, RECEIPT.into(), None, Some(why));
            }
        }
        for (name, module) in &receipt.installed {
            if module.source != SourceAddress::Declared && !module.pinned {
                status.add(
                    DriftState::Outdated,
                    RECEIPT.into(),
                    Some(name),
                    Some("not from ccgm.toml"),
                );
            }
        }
        if let Some(why) = declaration.mismatch().or_else(|| resolved.ok()?.changed_content) {
            let state =
                if declaration.has_lock() { DriftState::Outdated } else { DriftState::Missing };
            status.add(state, format!("../{LOCK}").as_ref(), None, Some(&why));
        }
        let (newer, errors): (Vec<_>, Vec<_>) = declaration.newer(fetcher).partition_result();
        if status.notes.is_empty() {
            status.notes.extend(errors.iter().map(|error| format!("{error:#}")));
        }
        (status.source, status.preset) = (SourceAddress::Declared, None);
        status.outdated_sources.clear();
        Ok((status, newer))
    }

    fn compare_with_folder(&mut self, folder: &LockedFolder, receipt: &Receipt) -> Result<()> {
        for (target, owned) in &receipt.owned {
            let (path, module) = (self.folder.join(target), owned.module.as_deref());
            if !path.exists() {
                self.add(
                    DriftState::Missing,
                    target,
                    module,
                    path.is_symlink().then_some("a dangling link"),
                );
            } else if !path.is_file()
                || Content::read(&path)?.is_some_and(|found| !found.matches(&owned.fingerprint))
            {
                self.add(DriftState::Edited, target, module, None);
            } else if owned.executable
                && path.metadata().is_ok_and(|metadata| !fs::is_executable(&metadata))
            {
                self.add(DriftState::Edited, target, module, Some("no longer executable"));
            }
        }
        for (target, merged) in &receipt.merged {
            match folder.shared_file(target) {
                Ok(Some(JsonDocument { value, .. })) => {
                    for place in changed_places(target, value, combined(&merged.fragments).as_ref())
                    {
                        self.add(DriftState::Edited, target, None, Some(&place));
                    }
                }
                Ok(None) => self.add(DriftState::Missing, target, None, None),
                Err(error) => {
                    self.add(DriftState::Edited, target, None, Some(&format!("{error:#}")))
                }
            }
        }
        Ok(())
    }

    /// Works out the update of the modules that came from `source`, as `install` would.
    fn compare_with_update(
        &mut self,
        folder: &LockedFolder,
        receipt: &Receipt,
        source: &SourceAddress,
        collection: &Collection,
        terms: &Terms,
    ) -> Result<()> {
        let request = Request::new(collection, Selection::Update, receipt.header.scope);
        // If a declared module is missing from the collection, `ccgm.toml` has dropped it. That is
        // drift, and not a source that cannot be read.
        let own = (receipt.installed.iter())
            .filter(|(_, module)| module.source == *source && *source != SourceAddress::Declared);
        for (name, _) in own.filter(|(name, _)| collection.catalog.module(name).is_none()) {
            self.notes.push(format!("`{name}` cannot be read from {}", collection.origin));
        }
        let mut selected = request.update(folder, receipt, Some(source))?;
        selected.plan.modules = selected.plan.resolve(folder.scope, Answers::NONE).modules;
        let error = selected.error.take();
        if error.is_some() {
            selected.untouched.extend(receipt.installed.keys().cloned());
        }
        let mut desired = Desired::new(folder, Some(receipt.clone()));
        desired.amend(selected, &request, terms)?;
        self.compare_with_desired(receipt, &desired);
        match error.map_or_else(|| desired.propose(terms, Vec::new()), Err) {
            Ok(proposal) => {
                let listed: HashSet<_> =
                    self.drift.iter().map(|drift| drift.path.clone()).collect();
                let changes =
                    proposal.report.changes.iter().filter(|change| change.verb != Verb::Write);
                for change in changes.filter(|change| !listed.contains(&*change.target)) {
                    let detail = (change.verb == Verb::Remove).then_some("an update removes it");
                    self.add(DriftState::Outdated, &change.target, None, detail);
                }
            }
            Err(error) => self.notes.push(format!("an update would fail: {error:#}")),
        }
        Ok(())
    }

    /// Lists what the modules have changed, even where the user's edit would keep an update out.
    fn compare_with_desired(&mut self, receipt: &Receipt, desired: &Desired<'_, '_>) {
        let (installed, payloads) = (&desired.receipt.installed, &desired.payloads);
        let known = self.drift.len();
        let arriving: HashSet<_> = payloads.iter().map(|payload| payload.module.as_str()).collect();
        let mut files: HashMap<_, _> = receipt.owned.iter().collect();
        let mut fragments = HashMap::<_, [Vec<_>; 2]>::new();
        for payload in payloads {
            let module = Some(payload.module.as_str());
            for (target, content) in &payload.files {
                let runs = content.mode.is_executable();
                match files.remove(target) {
                    Some(owned)
                        if content.matches(&owned.fingerprint) && owned.executable == runs => {}
                    Some(_) => self.add(DriftState::Outdated, target, module, None),
                    None => {
                        self.add(DriftState::Outdated, target, module, Some("not installed yet"))
                    }
                }
            }
            for (target, fragment) in &payload.fragments {
                fragments.entry((target, module)).or_default()[1].push(&fragment.value);
            }
        }
        // The reason why something of this module's would be removed, if it would.
        let removal = |module: Option<&str>| match module? {
            name if arriving.contains(name) => Some("no longer in the module"),
            name => (!installed.contains_key(name)).then_some("its module would be taken out"),
        };
        for (target, owned) in files {
            if let Some(detail) = removal(owned.module.as_deref()) {
                self.add(DriftState::Outdated, target, owned.module.as_deref(), Some(detail));
            }
        }
        for (target, merged) in &receipt.merged {
            for fragment in merged
                .fragments
                .iter()
                .filter(|fragment| removal(fragment.module.as_deref()).is_some())
            {
                fragments.entry((target, fragment.module.as_deref())).or_default()[0]
                    .push(&fragment.value);
            }
        }
        for ((target, module), _) in fragments.into_iter().filter(|(_, [then, now])| then != now) {
            self.add(DriftState::Outdated, target, module, None);
        }
        let is_same =
            |name: &String| installed.contains_key(name) == receipt.installed.contains_key(name);
        if self.drift.len() == known
            && !installed.keys().chain(receipt.installed.keys()).all(is_same)
        {
            self.add(
                DriftState::Outdated,
                RECEIPT.into(),
                None,
                Some("the list of modules changes"),
            );
        }
    }

    fn add(
        &mut self,
        state: DriftState,
        path: &Utf8Path,
        module: Option<&str>,
        detail: Option<&str>,
    ) {
        let [module, detail] = [module, detail].map(|text| text.map(str::to_owned));
        self.drift.push(Drift { state, path: path.to_owned(), module, detail });
    }
}
