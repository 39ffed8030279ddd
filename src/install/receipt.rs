//! The receipt, `.ccgm-manifest.json`: what ccgm put into a folder and what was there before. An
//! update compares it with the collection and with the folder, and `uninstall` needs nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::SourceAddress;
use super::collection::Choice;
use super::content::{Content, FileMode, Fingerprint};
use super::equivalent::Original;
use super::folder::{ANSWERS, BACKUPS, ClaudeFolder, SERVERS};
use crate::base::fs::Confined;
use crate::base::refusal::{Refusal, refuse};
use crate::model::catalog::Scope;
use crate::model::claude::settings;

const FORMAT_VERSION: u64 = 2;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Receipt {
    #[serde(flatten)]
    pub(super) header: Header,
    pub(super) installed_at: String,
    /// In the order of the plan.
    pub(super) installed: IndexMap<String, InstalledModule>,
    pub(super) owned: BTreeMap<Confined, Owned>,
    pub(super) merged: BTreeMap<Confined, Merged>,
    /// The folders that ccgm made, which go when they are empty.
    pub(super) folders: BTreeSet<Confined>,
    /// Whether `.ccgm.env` was there before the first install, and so outlives the last.
    pub(super) found_answers: bool,
    pub(super) backup_names: Vec<Confined>,
    #[serde(skip)]
    pub(super) migration: Migration,
}

/// What is left to do for a receipt that was read from an older format or from a merge conflict.
/// The next change to the folder settles it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Migration {
    pub(super) repairs: Vec<Repair>,
    /// The modules that were installed with placeholders left in, and so are not worth keeping.
    pub(super) unanswered: HashSet<String>,
    /// Whether hooks that are not on record may run our files. Such a hook is removed with its file.
    pub(super) has_unrecorded_hooks: bool,
    /// Whether the file that a project commits holds an answer or a replaced value.
    pub(super) exposes_private_values: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Repair {
    pub(super) target: Confined,
    pub(super) note: String,
    /// What has to be merged into the file to repair it.
    pub(super) patch: Option<Value>,
}

/// What the install was asked to be. An update asks the same again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    pub(super) scope: ScopeSelection,
    pub(super) link_mode: bool,
    pub(super) source: SourceAddress,
    pub(super) choice: Choice,
}

/// The scopes of one install.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ScopeSelection {
    /// ~/.claude, or CLAUDE_CONFIG_DIR
    #[default]
    Global,
    /// .claude in the current folder
    Project,
    /// Each module into every scope that it lists
    Both,
}

impl ScopeSelection {
    pub(crate) fn includes(self, scope: Scope) -> bool {
        !matches!((self, scope), (Self::Global, Scope::Project) | (Self::Project, Scope::Global))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct InstalledModule {
    pub(super) source: SourceAddress,
    /// The commit of a git source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) commit: Option<String>,
    pub(super) link: bool,
    pub(super) dependencies: Vec<String>,
    /// Only `uninstall` takes it out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) pinned: bool,
}

/// A file or link that ccgm put in place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Owned {
    /// `None` for what the shell installer put there for a module that is not known.
    pub(super) module: Option<String>,
    #[serde(flatten)]
    pub(super) fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) executable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) before: Option<Before>,
}

/// What the user had at a target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Before {
    /// The very thing that the module installs.
    Same,
    /// Something else, which the backup of this name holds.
    Backup(Confined),
}

/// A JSON file that is shared with the user.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Merged {
    pub(super) fragments: Vec<RecordedFragment>,
    /// What the user had in the places that the fragments fill. `None` when there was no file.
    pub(super) before: Option<Value>,
    /// The backup that holds the file as it was before the first merge.
    pub(super) backup: Option<Confined>,
    /// The user's entries that are out of the file while a fragment has them in another spelling.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) originals: Vec<Original>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RecordedFragment {
    pub(super) module: Option<String>,
    /// Absent from a committed receipt if there is a `template`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(super) value: Value,
    /// The value without its answers, if it has any and is in a project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) template: Option<Value>,
}

/// The files and the settings that one module has put into a folder, by target.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Contribution<'a> {
    pub(super) files: Vec<(&'a Confined, &'a Fingerprint)>,
    pub(super) fragments: Vec<(&'a Confined, &'a Value)>,
}

/// The fragments as one, if there are any.
pub(super) fn combined<'f>(
    fragments: impl IntoIterator<Item = &'f RecordedFragment>,
) -> Option<Value> {
    let mut values = fragments.into_iter().map(|fragment| fragment.value.clone()).peekable();
    values.peek().is_some().then(|| settings::merge_all(values))
}

impl Receipt {
    /// What a folder's first install starts from.
    pub(super) fn first(folder: &ClaudeFolder) -> Self {
        Self { found_answers: folder.dir.join(ANSWERS).exists(), ..Self::default() }
    }

    pub(super) fn from_value(value: Value, path: &Utf8Path) -> Result<Self> {
        if value["formatVersion"].as_u64().is_some_and(|version| version > FORMAT_VERSION) {
            refuse!("{path} was written by a newer ccgm; upgrade this one");
        }
        serde_json::from_value(value).with_context(|| damaged(path))
    }

    /// The main source, and then each other one that a module came from.
    pub(super) fn sources(&self) -> impl Iterator<Item = &SourceAddress> {
        [&self.header.source]
            .into_iter()
            .chain(self.installed.values().map(|module| &module.source))
            .unique()
    }

    /// Makes another source the main one, once nothing that was chosen comes from it any more.
    pub(super) fn forget_unused_source(&mut self) {
        let Header { source, choice, .. } = &mut self.header;
        let is_used = *source == SourceAddress::Declared
            || choice.preset.is_some()
            || choice.added.iter().any(|name| !self.installed.contains_key(name))
            || self.installed.values().any(|module| module.source == *source);
        if let Some(first) = self.installed.values().next().filter(|_| !is_used) {
            *source = first.source.clone();
        }
    }

    /// The recorded source whose modules an update from `origin` may replace.
    pub(super) fn source_continued_by(
        &self,
        origin: &SourceAddress,
        folder: &ClaudeFolder,
    ) -> Option<SourceAddress> {
        let (stored, main) = (origin.stored(folder), &self.header.source);
        (self.sources().find(|source| **source == stored))
            .or_else(|| self.sources().find(|source| source.is_same_repository(&stored)))
            .or_else(|| origin.takes_over_from(&main.located(folder)).then_some(main))
            .cloned()
    }

    /// Whether a module is installed, and came from somewhere other than `source`.
    pub(super) fn is_foreign(&self, name: &str, source: Option<&SourceAddress>) -> bool {
        self.installed.get(name).is_some_and(|module| Some(&module.source) != source)
    }

    pub(super) fn modules_with_dangling_links(&self, folder: &ClaudeFolder) -> HashSet<String> {
        let links = self
            .owned
            .iter()
            .filter(|(_, owned)| matches!(owned.fingerprint, Fingerprint::Link(_)));
        let dangling = links.filter(|(target, _)| !folder.dir.join(target).exists());
        dangling.filter_map(|(_, owned)| owned.module.clone()).collect()
    }

    /// By the module's name. One that has put nothing into the folder is left out.
    pub(super) fn contributions(&self) -> HashMap<&str, Contribution<'_>> {
        let mut all = HashMap::<_, Contribution<'_>>::new();
        for (target, owned) in &self.owned {
            if let Some(module) = owned.module.as_deref() {
                all.entry(module).or_default().files.push((target, &owned.fingerprint));
            }
        }
        for (target, merged) in &self.merged {
            for fragment in &merged.fragments {
                if let Some(module) = fragment.module.as_deref() {
                    all.entry(module).or_default().fragments.push((target, &fragment.value));
                }
            }
        }
        all
    }

    /// Every path that ccgm wrote to.
    pub(super) fn targets(&self) -> impl Iterator<Item = &Confined> {
        self.owned.keys().chain(self.merged.keys())
    }

    /// The file, which begins with the shell installer's fields for the tools that read them.
    pub(super) fn content(
        &self,
        folder: &ClaudeFolder,
        mode: FileMode,
    ) -> serde_json::Result<Content> {
        // A project's receipt is committed and cloned.
        let dir =
            if folder.scope == Scope::Global { &folder.dir } else { Utf8Path::new(".claude") };
        let backups = self.backup_names.iter().map(|name| dir.join(BACKUPS).join(name));
        let files = self.targets().filter(|target| target.as_str() != SERVERS);
        let mut stored = json!({
            "formatVersion": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "installedAt": self.installed_at,
            "preset": self.header.choice.preset.as_deref().unwrap_or("custom"),
            "scope": self.header.scope,
            "linkMode": self.header.link_mode,
            "ccgmRoot": self.header.source.folder().map_or("", Utf8Path::as_str),
            "modules": Vec::from_iter(self.installed.keys()),
            "files": Vec::from_iter(files.map(|target| dir.join(target))),
            "backups": Vec::from_iter(backups),
        });
        if let (Some(stored), Value::Object(own)) =
            (stored.as_object_mut(), serde_json::to_value(self)?)
        {
            stored.extend(own);
        }
        Ok(Content::file(serde_json::to_string_pretty(&stored)? + "\n", mode))
    }
}

pub(super) fn damaged(path: &Utf8Path) -> Refusal {
    Refusal(format!("{path} is damaged (fix it, or remove it and install again)"))
}
