//! `ccgm.lock`: the revision of each source, and the hash of each module that comes from it.
//!
//! It holds no time, no absolute path and no credential, so every machine writes the same bytes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::diagnostic::{Diagnostic, Source, rules};
use crate::base::git::conflict::first_marker;
use crate::base::refusal::refuse;
use crate::base::text::sha256;
use crate::base::tree::FileTree;
use crate::install::fetch::{self, address};
use crate::model::catalog::Module;
use crate::model::config::{DeclaredSource, LOCK, ProjectTable, SourceTable};

rules! {
    /// `ccgm.lock` has a merge conflict, or does not parse.
    ///
    /// `ccgm install --locked` refuses such a lock. A plain `ccgm install` merges a conflict, and
    /// gives each source the revision of the branch that moved it.
    INVALID: Error = "lock-invalid";
}

const FORMAT_VERSION: u64 = 1;
const HEADER: &str = "# Written by ccgm. Commit this file, and change it with `ccgm update`.\n";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lockfile {
    version: u64,
    /// The hash of each module, dependencies included, by `SOURCE/NAME`.
    #[serde(default)]
    pub(super) modules: BTreeMap<String, String>,
    /// What `ccgm.toml` asked for, sorted.
    #[serde(default)]
    project: ProjectTable,
    #[serde(default)]
    pub(super) sources: BTreeMap<String, LockedSource>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LockedSource {
    #[serde(flatten)]
    declared: SourceTable,
    commit: Option<FullHash>,
    /// Of a bundle, or of a site's list of checksums.
    sha256: Option<FullHash>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct FullHash(String);

impl TryFrom<String> for FullHash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        fetch::is_hash(&text).then_some(Self(text)).ok_or("expected a full hash")
    }
}

/// What keeps the lock of a tree from being used, if it has one.
pub(crate) fn check(tree: &dyn FileTree) -> Result<(), Diagnostic> {
    if !tree.exists(LOCK.into()) {
        return Ok(());
    }
    let source = tree.source(LOCK.into())?;
    if let Some(span) = first_marker(&source.text) {
        let help = "run `ccgm install`, which merges the two sides, and commit the lock";
        return Err(INVALID.at_span(&source, span, "the lock has a merge conflict", help));
    }
    Lockfile::read(&source).map(drop)
}

impl LockedSource {
    pub(super) fn new(source: &DeclaredSource, revision: Option<String>) -> Self {
        let (declared, hash) = (portable(source), revision.map(FullHash));
        match source {
            DeclaredSource::Git { .. } => Self { declared, commit: hash, sha256: None },
            _ => Self { declared, commit: None, sha256: hash },
        }
    }

    /// Whether this entry was written for `source`, as it is declared now.
    pub(super) fn is_for(&self, source: &DeclaredSource) -> bool {
        self.declared == portable(source)
    }

    pub(super) fn revision(&self) -> Option<&str> {
        self.commit.as_ref().or(self.sha256.as_ref()).map(|hash| hash.0.as_str())
    }
}

/// A source without what belongs to one person or one machine.
fn portable(source: &DeclaredSource) -> SourceTable {
    let keep = |address: Option<String>| {
        let address = address.filter(|text| !text.starts_with('/') && !text.starts_with("file://"));
        address.as_deref().map(address::without_credentials)
    };
    let SourceTable { git, reference, url, path } = source.to_table();
    SourceTable { git: keep(git), reference, url: keep(url), path: keep(path) }
}

impl Lockfile {
    /// A lock for `project` that has no sources and no modules yet.
    pub(super) fn new(project: &ProjectTable) -> Self {
        let [presets, modules] = [&project.presets, &project.modules]
            .map(|names| names.iter().cloned().sorted().dedup().collect());
        let project = ProjectTable { modules, presets };
        Self {
            version: FORMAT_VERSION,
            modules: BTreeMap::new(),
            project,
            sources: BTreeMap::new(),
        }
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        Self::read(&Source::new(LOCK, text)).or_else(
            |Diagnostic { line, message, help, .. }| refuse!("{LOCK}:{line}: {message}; {help}"),
        )
    }

    fn read(source: &Source) -> Result<Self, Diagnostic> {
        let table = source.text.parse::<toml::Table>().unwrap_or_default();
        let version = table.get("version").and_then(toml::Value::as_integer);
        if version.is_some_and(|version| version > FORMAT_VERSION.cast_signed()) {
            let message = "the lock was written by a newer ccgm";
            return Err(INVALID.for_file(&source.path, message, "upgrade this one"));
        }
        let help = "restore the file from git, or remove it to lock the newest revisions";
        source.parse_toml(INVALID, help)
    }

    pub(super) fn text(&self) -> Result<String> {
        Ok(format!("{HEADER}{}", toml::to_string_pretty(self)?))
    }

    /// The first way in which this lock is not for these sources and this selection.
    pub(super) fn mismatch(
        &self,
        sources: &BTreeMap<String, DeclaredSource>,
        project: &ProjectTable,
    ) -> Option<String> {
        let is_locked = |name: &String| {
            let (Some(locked), Some(source)) = (self.sources.get(name), sources.get(name)) else {
                return false;
            };
            let needs_revision = !matches!(source, DeclaredSource::Path(_));
            locked.is_for(source) && (locked.revision().is_some() || !needs_revision)
        };
        if let Some(name) = sources.keys().chain(self.sources.keys()).find(|name| !is_locked(name))
        {
            return Some(format!("the source `{name}` is not the one in ccgm.toml"));
        }
        (self.project != Self::new(project).project)
            .then(|| "its presets and modules are not those in ccgm.toml".to_owned())
    }

    /// The first way in which the content that `new` was made from is not what this lock says.
    pub(super) fn changed_content(&self, new: &Self) -> Option<String> {
        let mut modules = new.modules.keys().chain(self.modules.keys());
        let module = modules.find(|name| self.modules.get(*name) != new.modules.get(*name));
        let source =
            || new.sources.iter().find(|&(name, locked)| self.sources.get(name) != Some(locked));
        let name = module.or_else(|| source().map(|(name, _)| name))?;
        Some(format!("`{name}` does not have the hash that is locked"))
    }
}

/// A hash of everything in a module that decides what it installs. Line endings do not count, so
/// a folder that git has checked out with `core.autocrlf` has the same hash. The files at the
/// targets in `without` do not count either.
pub(super) fn content_hash(module: &Module, without: &BTreeSet<Utf8PathBuf>) -> String {
    let files = module.files.iter().filter(|file| !without.contains(&*file.entry.target));
    let files = files.map(|file| {
        let content = file.source.as_ref().map_or(file.bytes(), |source| source.text.as_bytes());
        let entry = &file.entry;
        json!([entry.target, entry.merge, entry.template, file.executable, sha256(content)])
    });
    let manifest = &module.manifest;
    let prompts = manifest.config_prompts.iter().map(|prompt| json!([prompt.key, prompt.default]));
    let all =
        json!([manifest.scope, manifest.dependencies, prompts.collect_vec(), files.collect_vec()]);
    format!("sha256:{}", sha256(all.to_string()))
}
