//! How a folder has drifted: from what ccgm put there, and from what the source holds now.

use std::collections::HashMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Serialize;

use super::content::Content;
use super::document::Document;
use super::entries::{Slot, reconcile};
use super::manifest::{self, combined};
use super::payload::Payload;
use super::{Answers, Folder, Given, Manifest, Origin, Source};
use crate::catalog::Scope;
use crate::fs::{self, Confined};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) scope: Scope,
    pub(crate) folder: Utf8PathBuf,
    #[serde(serialize_with = "shown")]
    pub(crate) source: Origin,
    pub(crate) preset: Option<String>,
    pub(crate) link_mode: bool,
    pub(crate) installed_at: String,
    pub(crate) modules: Vec<String>,
    /// How many files ccgm wrote or merged into.
    pub(crate) files: usize,
    pub(crate) drift: Vec<Drift>,
    /// What could not be compared.
    pub(crate) notes: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Drift {
    pub(crate) state: State,
    pub(crate) path: Utf8PathBuf,
    pub(crate) module: Option<String>,
    pub(crate) detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum State {
    Edited,
    Missing,
    /// The source has something else now.
    Outdated,
}

fn shown<S: serde::Serializer>(origin: &Origin, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(origin)
}

impl Status {
    /// `None` when nothing is installed. Each module is compared with `from`, else with the source
    /// that it came from, which `open` is asked for.
    pub(crate) fn of(
        folder: &Folder,
        from: Option<&Source>,
        open: impl Fn(Origin) -> Result<Source>,
        given: &Given,
    ) -> Result<Option<Self>> {
        let Some(manifest) = Manifest::load(folder, from, given)? else { return Ok(None) };
        let mut status = Self {
            scope: folder.scope,
            folder: folder.dir.clone(),
            source: manifest.header.source.located(folder),
            preset: manifest.header.choice.preset.clone(),
            link_mode: manifest.header.link_mode,
            installed_at: manifest.installed_at.clone(),
            modules: manifest.installed.keys().cloned().collect(),
            files: manifest.targets().count(),
            drift: Vec::new(),
            notes: Vec::new(),
        };
        status.compare_with_folder(&manifest)?;
        let answers = Answers::read(folder, given)?;
        for origin in manifest.installed.values().map(|module| &module.source).unique() {
            if let Some(source) = from.filter(|_| *origin == manifest.header.source) {
                status.compare_with_source(&manifest, origin, source, &answers);
                continue;
            }
            match open(origin.located(folder)) {
                Ok(source) => status.compare_with_source(&manifest, origin, &source, &answers),
                Err(error) => status.notes.push(format!("cannot tell what is outdated: {error:#}")),
            }
        }
        if manifest.is_inherited {
            let detail = "the shell installer's; `ccgm install` takes over";
            status.add(State::Outdated, manifest::FILE.into(), None, Some(detail));
        }
        status.drift.sort();
        Ok(Some(status))
    }

    fn compare_with_folder(&mut self, manifest: &Manifest) -> Result<()> {
        for (target, owned) in &manifest.owned {
            let (path, module) = (self.folder.join(target), owned.module.as_deref());
            if !path.exists() {
                self.add(
                    State::Missing,
                    target,
                    module,
                    path.is_symlink().then_some("a dangling link"),
                );
            } else if !path.is_file()
                || Content::read(&path)?.is_some_and(|it| it.fingerprint != owned.fingerprint)
            {
                self.add(State::Edited, target, module, None);
            } else if owned.executable && path.metadata().is_ok_and(|it| !fs::is_executable(&it)) {
                self.add(State::Edited, target, module, Some("no longer executable"));
            }
        }
        for (target, merged) in &manifest.merged {
            match Document::read(&self.folder.join(target)) {
                Ok(Some(Document { mut value, .. })) => {
                    if manifest.is_inherited && super::takeover::repair_default_mode(&mut value) {
                        let detail = "`defaultMode` is \"ask\", so Claude Code ignores the file";
                        self.add(State::Outdated, target, None, Some(detail));
                    }
                    let (ours, slot) =
                        (combined(&merged.fragments), Slot { now: Some(value), before: None });
                    for place in reconcile(slot, ours.as_ref(), ours.as_ref(), false).1 {
                        self.add(State::Edited, target, None, Some(&place));
                    }
                }
                Ok(None) => self.add(State::Missing, target, None, None),
                Err(error) => self.add(State::Edited, target, None, Some(&format!("{error:#}"))),
            }
        }
        Ok(())
    }

    /// Compares the modules that came from `origin`, and those that an update would add.
    fn compare_with_source(
        &mut self,
        manifest: &Manifest,
        origin: &Origin,
        source: &Source,
        answers: &Answers<'_>,
    ) {
        let catalog = &source.catalog;
        let own = manifest.installed.iter().filter(|(_, it)| it.source == *origin);
        let own = own.map(|(name, _)| name.as_str()).collect_vec();
        for name in own.iter().filter(|name| catalog.module(name).is_none()) {
            self.notes.push(format!("`{name}` cannot be read from {}", source.origin));
        }
        let header = Some(&manifest.header).filter(|header| header.source == *origin);
        let preset = header.and_then(|header| catalog.preset(header.choice.preset.as_ref()?));
        let names = preset.iter().flat_map(|preset| preset.names()).chain(own);
        let mut left_out = Vec::new();
        for module in catalog.plan(names).in_scope(self.scope).modules {
            let installed = manifest.installed.get(module.name.as_str());
            let link = source.origin.folder().filter(|_| installed.is_some_and(|it| it.link));
            let payload = Payload::render(catalog, module, answers, link);
            let needs_left_out =
                module.manifest.dependencies.iter().any(|it| left_out.contains(it));
            if needs_left_out || !payload.unanswered.is_empty() {
                left_out.push(payload.module);
            } else if installed.is_none_or(|installed| installed.source == *origin) {
                self.compare_module(manifest, &payload);
            }
        }
    }

    fn compare_module(&mut self, manifest: &Manifest, payload: &Payload) {
        let module = Some(payload.module.as_str());
        let mut owned: HashMap<_, _> =
            manifest.owned.iter().filter(|(_, it)| it.module.as_deref() == module).collect();
        for (target, content) in &payload.files {
            let current = (&content.fingerprint, content.mode.is_executable());
            match owned.remove(target) {
                Some(it) if (&it.fingerprint, it.executable) == current => {}
                Some(_) => self.add(State::Outdated, target, module, None),
                None => self.add(State::Outdated, target, module, Some("not installed yet")),
            }
        }
        for target in owned.into_keys() {
            self.add(State::Outdated, target, module, Some("no longer in the module"));
        }
        let targets =
            manifest.merged.keys().chain(payload.fragments.iter().map(|(target, _)| target));
        let is_current = |target: &Confined| {
            let merged = manifest.merged.get(target).into_iter().flat_map(|it| &it.fragments);
            let then = merged.filter(|it| it.module.as_deref() == module).map(|it| &it.value);
            then.eq(payload.fragments.iter().filter(|(it, _)| it == target).map(|(_, value)| value))
        };
        for target in targets.unique().filter(|target| !is_current(target)) {
            self.add(State::Outdated, target, module, None);
        }
    }

    fn add(&mut self, state: State, path: &Utf8Path, module: Option<&str>, detail: Option<&str>) {
        let [module, detail] = [module, detail].map(|text| text.map(str::to_owned));
        self.drift.push(Drift { state, path: path.to_owned(), module, detail });
    }
}
