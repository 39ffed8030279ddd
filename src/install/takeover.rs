//! Taking over from the shell installer.
//!
//! Its manifest lists modules and paths, but not which file is whose, what was in it or what was
//! merged. The collection that it installed from tells the rest.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::{Map, Value};
use sha1::{Digest, Sha1};

use super::content::Content;
use super::document::Document;
use super::entries::{Slot, overlap, reconcile};
use super::manifest::{self, Before, Fragment, Header, Installed, Merged, Owned, combined};
use super::payload::Payload;
use super::{Answers, Choice, Folder, Given, Manifest, Origin, Reach, Source, answers, backup};
use crate::catalog::Scope;
use crate::claude::settings;
use crate::fs::{self, Confined};
use crate::git::Git;

pub(super) const REPAIRED: &str = "`defaultMode` was \"ask\", which made Claude Code ignore all \
    of settings.json; as \"default\", its hooks and permissions take effect";

/// `.ccgm-manifest.json` as the shell installer writes it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Shell {
    modules: Vec<String>,
    files: Vec<Utf8PathBuf>,
    #[serde(default)]
    installed_at: String,
    #[serde(default)]
    preset: Option<String>,
    #[serde(default)]
    scope: Reach,
    #[serde(default)]
    link_mode: bool,
    #[serde(default)]
    ccgm_root: Utf8PathBuf,
    #[serde(default)]
    backups: Vec<Utf8PathBuf>,
    #[serde(default)]
    merged_files: Vec<Partial>,
}

/// A fragment that a later release saved as it merged it.
#[derive(Debug, Deserialize)]
struct Partial {
    target: Utf8PathBuf,
    partial: Utf8PathBuf,
}

/// Whether there was anything to repair.
pub(super) fn repair_default_mode(settings: &mut Value) -> bool {
    let mode = settings.pointer_mut("/permissions/defaultMode").filter(|mode| *mode == "ask");
    mode.map(|mode| *mode = "default".into()).is_some()
}

/// The manifest that ccgm would have written for the same install.
pub(super) fn adopt(
    mut shell: Shell,
    folder: &Folder,
    source: Option<&Source>,
    given: &Given,
) -> Result<Manifest> {
    // The global manifest also records installs that went only into some project.
    if !shell.scope.includes(folder.scope) {
        shell.modules.clear();
    }
    let origin = Origin::Folder(fs::resolve(&folder.dir.join(&shell.ccgm_root)));
    let is_at_hand = source.is_some_and(|source| source.origin == origin);
    let named = if is_at_hand { None } else { Source::open(origin.clone()).ok() };
    let source = named.as_ref().or(source.filter(|source| source.origin != Origin::BuiltIn));

    let given = given.unanswered();
    let answers = Answers::read(folder, &given)?;
    let mut installed = indexmap::IndexMap::new();
    let mut payloads = Vec::new();
    for name in &shell.modules {
        let found = source.and_then(|it| Some((&it.catalog, it.catalog.module(name)?)));
        payloads.extend(
            found.map(|(catalog, module)| Payload::render(catalog, module, &answers, None)),
        );
        let dependencies =
            found.map(|(_, it)| it.manifest.dependencies.clone()).unwrap_or_default();
        installed.insert(
            name.clone(),
            Installed {
                source: origin.clone(),
                link: shell.link_mode,
                dependencies,
                pinned: false,
            },
        );
    }

    let home = answers.home().filter(|_| folder.scope == Scope::Global);
    let takeover = Takeover { folder, home, shell: &shell, payloads };
    let merged_targets = takeover.fragments();
    let owned = takeover.files(|target| !merged_targets.contains_key(target))?;
    let mut merged = BTreeMap::new();
    for (target, fragments) in merged_targets {
        merged.extend(takeover.merged(&target, fragments)?.map(|it| (target, it)));
    }
    let preset = shell.preset.clone().filter(|name| name != "custom");
    let listed = preset
        .as_ref()
        .zip(source)
        .and_then(|(name, it)| Some(it.catalog.plan(it.catalog.preset(name)?.names())));
    let added =
        shell.modules.iter().filter(|name| !listed.as_ref().is_some_and(|it| it.contains(name)));
    let choice = Choice { preset, added: added.cloned().collect() };
    Ok(Manifest {
        header: Header { scope: shell.scope, link_mode: shell.link_mode, source: origin, choice },
        installed_at: shell.installed_at.clone(),
        installed,
        folders: owned.keys().flat_map(Confined::folders).collect(),
        owned,
        merged,
        found_answers: false,
        backup_names: takeover.backups().collect(),
        is_inherited: true,
    })
}

struct Takeover<'a> {
    folder: &'a Folder,
    /// The home folder at the time, which the manifest's paths start with.
    home: Option<Utf8PathBuf>,
    shell: &'a Shell,
    payloads: Vec<Payload>,
}

impl Takeover<'_> {
    /// The target that a path of the manifest means, unless it lies in another Claude folder.
    fn target(&self, path: &Utf8Path) -> Option<Confined> {
        let then = self.home.as_ref().map(|home| home.join(".claude"));
        let mut dirs = [&self.folder.dir].into_iter().chain(&then);
        dirs.find_map(|dir| path.strip_prefix(dir).ok())?.as_str().parse().ok()
    }

    fn backups(&self) -> impl Iterator<Item = Confined> {
        self.shell.backups.iter().filter_map(|path| path.file_name()?.parse().ok())
    }

    /// The backup that holds the user's own file at a target. One that was made by a second run of
    /// the installer holds only what the first run put there.
    fn original(&self, target: &Confined) -> Option<Confined> {
        let holds = |name: &Confined, file: &Confined| {
            self.folder.dir.join(backup::path(name, file)).symlink_metadata().is_ok()
        };
        let own_files = [manifest::FILE, answers::FILE].map(Confined::known);
        self.backups()
            .find(|name| holds(name, target) && !own_files.iter().any(|file| holds(name, file)))
    }

    fn files(&self, is_copied: impl Fn(&Confined) -> bool) -> Result<BTreeMap<Confined, Owned>> {
        let expected: HashMap<_, _> = (self.payloads.iter())
            .flat_map(|payload| {
                payload.files.iter().map(move |(target, it)| (target, (payload, it)))
            })
            .collect();
        let paths =
            self.shell.files.iter().chain(self.shell.merged_files.iter().map(|it| &it.partial));
        let mut owned = BTreeMap::new();
        for target in paths.filter_map(|path| self.target(path)).filter(is_copied) {
            let found = Content::read(&self.folder.dir.join(&target))?;
            let claim = expected.get(&target);
            // A file is taken as it is, unless the collection shows that it has been edited.
            let content = match (&found, claim.map(|(_, it)| *it)) {
                (Some(found), Some(known)) if !self.is_untouched(found, known) => known,
                (Some(found), _) => found,
                (None, Some(known)) => known,
                (None, None) => continue,
            };
            let record = Owned {
                module: claim.map(|(payload, _)| payload.module.clone()),
                fingerprint: content.fingerprint.clone(),
                executable: content.mode.is_executable(),
                before: self.original(&target).map(Before::Backup),
            };
            owned.insert(target, record);
        }
        Ok(owned)
    }

    /// The collection may have moved on, so any version that its repository holds counts.
    fn is_untouched(&self, found: &Content, known: &Content) -> bool {
        if found.is_link() {
            return self.shell.link_mode;
        }
        found.fingerprint == known.fingerprint || {
            let blob = Sha1::new_with_prefix(format!("blob {}\0", found.bytes.len()));
            let id = hex::encode(blob.chain_update(&found.bytes).finalize());
            let root = &self.shell.ccgm_root;
            root.join(".git").exists() && Git::at(root).run(&["cat-file", "-e", &id]).is_ok()
        }
    }

    /// What was probably merged into each target.
    fn fragments(&self) -> BTreeMap<Confined, Vec<Fragment>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        // The settings stay on record even when nothing is known about what went into them.
        let unknown = || vec![Fragment { module: None, value: Value::Object(Map::new()) }];
        let listed = self.shell.files.iter().filter_map(|path| self.target(path));
        all.extend(listed.filter(|it| it.as_str() == settings::FILE).map(|it| (it, unknown())));
        for Payload { module, fragments, .. } in &self.payloads {
            for (target, value) in fragments.iter().cloned() {
                all.entry(target)
                    .or_default()
                    .push(Fragment { module: Some(module.clone()), value });
            }
        }
        for Partial { target, partial } in &self.shell.merged_files {
            let saved = self
                .target(partial)
                .and_then(|it| Document::read(&self.folder.dir.join(it)).ok()?);
            if let (Some(target), Some(Document { mut value, .. })) = (self.target(target), saved) {
                repair_default_mode(&mut value);
                let fragments = all.entry(target).or_default();
                if fragments.iter().all(|known| known.value != value) {
                    fragments.insert(0, Fragment { module: None, value });
                }
            }
        }
        all
    }

    fn merged(&self, target: &Confined, mut fragments: Vec<Fragment>) -> Result<Option<Merged>> {
        let Some(file) = Document::read(&self.folder.dir.join(target))? else { return Ok(None) };
        fragments.iter_mut().for_each(|fragment| narrow(&mut fragment.value, &file.value));
        let backup = self.original(target);
        let original = backup.as_ref().map(|name| self.folder.dir.join(backup::path(name, target)));
        let original = original.and_then(|path| Document::read(&path).ok()?);
        let now = Some(original.map_or_else(|| Value::Object(Map::new()), |file| file.value));
        let (Slot { before, .. }, _) =
            reconcile(Slot { now, before: None }, None, combined(&fragments).as_ref(), false);
        Ok(Some(Merged { fragments, before, backup, originals: Vec::new() }))
    }
}

/// Drops from a fragment what the file lacks. The module may have gained it since, so its absence
/// is not the user's choice.
fn narrow(fragment: &mut Value, file: &Value) {
    match (fragment, file) {
        (Value::Object(members), Value::Object(present)) => members
            .retain(|key, value| present.get(key).map(|present| narrow(value, present)).is_some()),
        (Value::Array(items), Value::Array(present)) => {
            items.retain(|item| present.iter().any(|found| found == item || overlap(found, item)))
        }
        _ => {}
    }
}
