//! `.ccgm-manifest.json`: what ccgm put into a folder and what was there before. It is the third
//! side of an update, and all that `uninstall` needs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::content::{Content, Fingerprint, Mode};
use super::document::Document;
use super::twins::Original;
use super::{Choice, Folder, Given, Origin, Source, backup, takeover};
use crate::catalog::Scope;
use crate::claude::settings;
use crate::fs::{self, Confined};
use crate::refusal::{Refusal, refuse};

pub(super) const FILE: &str = ".ccgm-manifest.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manifest {
    #[serde(flatten)]
    pub(super) header: Header,
    pub(super) installed_at: String,
    /// In the order of the plan.
    pub(super) installed: IndexMap<String, Installed>,
    pub(super) owned: BTreeMap<Confined, Owned>,
    pub(super) merged: BTreeMap<Confined, Merged>,
    /// The folders that ccgm made, which go when they are empty.
    pub(super) folders: BTreeSet<Confined>,
    /// Whether `.ccgm.env` was there before the first install, and so outlives the last.
    pub(super) found_answers: bool,
    pub(super) backup_names: Vec<Confined>,
    /// Whether this was worked out from the shell installer's manifest.
    #[serde(skip)]
    pub(super) is_inherited: bool,
}

/// What the install was asked to be. An update asks the same again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    pub(super) scope: Reach,
    pub(super) link_mode: bool,
    pub(super) source: Origin,
    pub(super) choice: Choice,
}

/// The scopes of one install.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reach {
    /// ~/.claude, or CLAUDE_CONFIG_DIR
    #[default]
    Global,
    /// .claude in the current folder
    Project,
    /// Each module into every scope that it lists
    Both,
}

impl Reach {
    pub(crate) fn includes(self, scope: Scope) -> bool {
        !matches!((self, scope), (Self::Global, Scope::Project) | (Self::Project, Scope::Global))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Installed {
    pub(super) source: Origin,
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
    pub(super) fragments: Vec<Fragment>,
    /// What the user had in the places that the fragments fill. `None` when there was no file.
    pub(super) before: Option<Value>,
    /// The backup that holds the file as it was before the first merge.
    pub(super) backup: Option<Confined>,
    /// The user's entries that are out of the file while a fragment has them in another spelling.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) originals: Vec<Original>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fragment {
    pub(super) module: Option<String>,
    pub(super) value: Value,
}

/// The fragments as one, if there are any.
pub(super) fn combined(fragments: &[Fragment]) -> Option<Value> {
    let (first, rest) = fragments.split_first()?;
    let mut all = first.value.clone();
    rest.iter().for_each(|fragment| settings::merge(&mut all, &fragment.value));
    Some(all)
}

pub(super) fn reach(dir: &Utf8Path) -> Option<Reach> {
    #[derive(Deserialize)]
    struct Scoped {
        scope: Reach,
    }
    let text = fs::read_text(&dir.join(FILE)).ok()?;
    serde_json::from_str(&text).ok().map(|Scoped { scope }| scope)
}

impl Manifest {
    /// The folder's manifest. The shell installer's says little, so it is filled in from the
    /// collection that it names, or else from `source`.
    pub(super) fn load(
        folder: &Folder,
        source: Option<&Source>,
        given: &Given,
    ) -> Result<Option<Self>> {
        let path = folder.dir.join(FILE);
        let Some(value) = Document::read(&path)?.map(|document| document.value) else {
            return Ok(None);
        };
        if value.get("formatVersion").is_some() {
            return Self::from_value(value, &path).map(Some);
        }
        let shell = serde_json::from_value(value).with_context(|| damaged(&path))?;
        takeover::adopt(shell, folder, source, given).map(Some)
    }

    pub(super) fn from_value(value: Value, path: &Utf8Path) -> Result<Self> {
        if value["formatVersion"].as_u64().is_some_and(|version| version > FORMAT_VERSION) {
            refuse!("{path} was written by a newer ccgm; upgrade this one");
        }
        serde_json::from_value(value).with_context(|| damaged(path))
    }

    /// Whether a module was added in place of the one that `origin` has by that name: a built-in
    /// one for a collection's, or the reverse.
    pub(super) fn has_stand_in(&self, name: &str, origin: &Origin) -> bool {
        self.installed.get(name).is_some_and(|Installed { source, .. }| {
            *source != self.header.source
                && (*source == Origin::BuiltIn) != (*origin == Origin::BuiltIn)
        })
    }

    /// Every path that ccgm wrote to.
    pub(super) fn targets(&self) -> impl Iterator<Item = &Confined> {
        self.owned.keys().chain(self.merged.keys())
    }

    /// The file, which begins with the shell installer's fields for the tools that read them.
    pub(super) fn content(&self, folder: &Folder) -> serde_json::Result<Content> {
        // A project's manifest is committed and cloned. The global one may hold private answers.
        let (dir, mode) = match folder.scope {
            Scope::Global => (folder.dir.as_path(), Mode::PRIVATE),
            Scope::Project => (Utf8Path::new(".claude"), Mode::PLAIN),
        };
        let backups = self.backup_names.iter().map(|name| dir.join(backup::FOLDER).join(name));
        let mut stored = json!({
            "formatVersion": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "installedAt": self.installed_at,
            "preset": self.header.choice.preset.as_deref().unwrap_or("custom"),
            "scope": self.header.scope,
            "linkMode": self.header.link_mode,
            "ccgmRoot": self.header.source.folder().map_or("", Utf8Path::as_str),
            "modules": Vec::from_iter(self.installed.keys()),
            "files": Vec::from_iter(self.targets().map(|target| dir.join(target))),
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

fn damaged(path: &Utf8Path) -> Refusal {
    Refusal(format!("{path} is damaged (mend it, or remove it and install again)"))
}
