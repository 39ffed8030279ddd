//! Taking over from the shell installer.
//!
//! Its manifest lists modules and paths, but not which file is whose, what was in it or what was
//! merged. The collection that it installed from tells the rest. One step converts the manifest
//! into a receipt when it is read, and lists what the next change has to settle in a [`Migration`].

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::address::SourceAddress;
use super::answers::{AnswerInputs, FolderAnswers};
use super::collection::{Choice, Collection};
use super::content::Content;
use super::document::JsonDocument;
use super::entries::{Ours, Slot, changed_places, overlap, reconcile};
use super::folder::{ANSWERS, ClaudeFolder, RECEIPT};
use super::payload::{Payload, declared_target};
use super::receipt::{
    Before, Header, InstalledModule, Merged, Migration, Owned, Receipt, RecordedFragment, Repair,
    ScopeSelection, combined,
};
use crate::base::fs::{self, Confined};
use crate::base::git::{Git, blob_id, is_top};
use crate::model::catalog::{Plan, Scope};
use crate::model::claude::settings;

const DEFAULT_MODE: &str = "/permissions/defaultMode";

/// `.ccgm-manifest.json` as the shell installer writes it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShellManifest {
    modules: Vec<String>,
    files: Vec<Utf8PathBuf>,
    #[serde(default)]
    installed_at: String,
    #[serde(default)]
    preset: Option<String>,
    #[serde(default)]
    scope: ScopeSelection,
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

/// The receipt that ccgm would have written for the same install.
pub(super) fn convert(
    mut shell: ShellManifest,
    folder: &ClaudeFolder,
    source: Option<&Collection>,
    inputs: &AnswerInputs,
) -> Result<Receipt> {
    // The global manifest also records installs that went only into some project.
    if !shell.scope.includes(folder.scope) {
        shell.modules.clear();
    }
    let origin = SourceAddress::Folder(fs::resolve(&folder.dir.join(&shell.ccgm_root)));
    let is_at_hand = source.is_some_and(|source| source.origin == origin);
    let named = if is_at_hand { None } else { Collection::open(origin.clone()).ok() };
    let source = named.as_ref().or(source.filter(|source| source.origin != SourceAddress::BuiltIn));

    let inputs = AnswerInputs { variables: HashMap::new(), ..inputs.clone() };
    let answers = FolderAnswers::read(folder, &inputs)?;
    let record = InstalledModule {
        source: origin.clone(),
        link: shell.link_mode,
        ..InstalledModule::default()
    };
    let mut installed: IndexMap<_, _> =
        shell.modules.iter().map(|name| (name.clone(), record.clone())).collect();
    let preset = shell.preset.clone().filter(|name| name != "custom");
    let mut choice = Choice { preset, added: shell.modules.clone() };
    let (mut payloads, mut unanswered) = (Vec::new(), HashSet::new());
    if let Some(collection @ Collection { catalog, .. }) = source {
        collection.drop_repeats(&mut choice);
        let plan =
            Plan { modules: installed.keys().filter_map(|name| catalog.module(name)).collect() };
        for (module, payload) in Payload::all(catalog, &plan, &answers, None, &|_| None) {
            installed[&payload.module].dependencies = module.manifest.dependencies.clone();
            if !payload.unanswered.is_empty() {
                unanswered.insert(payload.module.clone());
            }
            payloads.push(payload);
        }
    }

    let home = answers.home().filter(|_| folder.scope == Scope::Global);
    let takeover = Takeover { folder, home, shell: &shell, payloads };
    let merged_targets = takeover.fragments();
    let owned = takeover.files(|target| !merged_targets.contains_key(target))?;
    let note = "the shell installer's; `ccgm install` takes over".to_owned();
    let mut receipt = Receipt {
        header: Header { scope: shell.scope, link_mode: shell.link_mode, source: origin, choice },
        installed_at: shell.installed_at.clone(),
        installed,
        folders: owned.keys().flat_map(Confined::folders).collect(),
        owned,
        backup_names: takeover.backups().collect(),
        migration: Migration {
            repairs: vec![Repair { target: Confined::known(RECEIPT), note, patch: None }],
            unanswered,
            has_unrecorded_hooks: true,
            ..Migration::default()
        },
        ..Receipt::default()
    };
    for (target, fragments) in merged_targets {
        takeover.record_merged(&mut receipt, target, fragments)?;
    }
    Ok(receipt)
}

struct Takeover<'a> {
    folder: &'a ClaudeFolder,
    /// The home folder at the time, which the manifest's paths start with.
    home: Option<Utf8PathBuf>,
    shell: &'a ShellManifest,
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
            self.folder.saved(name, file).symlink_metadata().is_ok()
        };
        let own_files = [RECEIPT, ANSWERS].map(Confined::known);
        self.backups()
            .find(|name| holds(name, target) && !own_files.iter().any(|file| holds(name, file)))
    }

    fn files(&self, is_copied: impl Fn(&Confined) -> bool) -> Result<BTreeMap<Confined, Owned>> {
        let expected: HashMap<_, _> = (self.payloads.iter())
            .flat_map(|payload| {
                payload.files.iter().map(move |(target, content)| (target, (payload, content)))
            })
            .collect();
        let paths = self
            .shell
            .files
            .iter()
            .chain(self.shell.merged_files.iter().map(|merged| &merged.partial));
        let mut owned = BTreeMap::new();
        for target in paths.filter_map(|path| self.target(path)).filter(is_copied) {
            let found = Content::read(&self.folder.dir.join(&target))?;
            let claim = expected.get(&target);
            // A file is taken as it is, unless the collection shows that it has been edited.
            let content = match (&found, claim.map(|(_, content)| *content)) {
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
            let id = blob_id(&found.bytes);
            let root = &self.shell.ccgm_root;
            is_top(root) && Git::at(root).run(&["cat-file", "-e", &id]).is_ok()
        }
    }

    /// What was probably merged into each target.
    fn fragments(&self) -> BTreeMap<Confined, Vec<RecordedFragment>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        // The settings stay on record even when nothing is known about what went into them.
        let unclaimed = |value| RecordedFragment { module: None, value, template: None };
        let listed = self.shell.files.iter().filter_map(|path| self.target(path));
        let settings = listed.filter(|target| target.as_str() == settings::FILE);
        all.extend(settings.map(|target| (target, vec![unclaimed(json!({}))])));
        for (target, fragment) in self.payloads.iter().flat_map(|payload| &payload.fragments) {
            // The shell installer put MCP servers into the Claude folder.
            all.entry(declared_target(target)).or_default().push(fragment.clone());
        }
        for Partial { target, partial } in &self.shell.merged_files {
            let saved = self
                .target(partial)
                .and_then(|saved| JsonDocument::read(&self.folder.dir.join(saved)).ok()?);
            if let (Some(target), Some(JsonDocument { mut value, .. })) =
                (self.target(target), saved)
            {
                if let Some(mode) = value.pointer_mut(DEFAULT_MODE).filter(|mode| *mode == "ask") {
                    *mode = "default".into();
                }
                let fragments = all.entry(target).or_default();
                if fragments.iter().all(|known| known.value != value) {
                    fragments.insert(0, unclaimed(value));
                }
            }
        }
        all
    }

    fn record_merged(
        &self,
        receipt: &mut Receipt,
        target: Confined,
        mut fragments: Vec<RecordedFragment>,
    ) -> Result<()> {
        let Some(file) = JsonDocument::read(&self.folder.dir.join(&target))? else { return Ok(()) };
        let mut note = |note, patch| {
            receipt.migration.repairs.push(Repair { target: target.clone(), note, patch })
        };
        if file.value.pointer(DEFAULT_MODE).is_some_and(|mode| mode == "ask") {
            let text = "`defaultMode` is \"ask\", so Claude Code ignores the whole file; ccgm \
                changes it to \"default\", and the hooks and permissions take effect";
            note(text.to_owned(), Some(json!({ "permissions": { "defaultMode": "default" } })));
        }
        let changed = |fragments: &[RecordedFragment]| {
            let known = combined(fragments.iter().filter(|fragment| fragment.module.is_some()));
            changed_places(&target, file.value.clone(), known.as_ref())
        };
        let differing = changed(&fragments);
        fragments.iter_mut().for_each(|fragment| narrow(&mut fragment.value, &file.value));
        let edited = changed(&fragments);
        // The shell installer kept no record, so an entry that is absent may be new in its module,
        // or the user may have removed it.
        for place in differing.iter().filter(|place| !edited.contains(place)) {
            let text = format!(
                "`{place}` in {target} lacks something that the modules have, and an update adds \
                 it; if you had taken that out, take it out once more"
            );
            note(text, None);
        }
        let backup = self.original(&target);
        let original = backup.as_ref().map(|name| self.folder.saved(name, &target));
        let original = original.and_then(|path| JsonDocument::read(&path).ok()?);
        let now = Some(original.map_or_else(|| Value::Object(Map::new()), |file| file.value));
        let new = combined(&fragments);
        let ours = Ours { old: None, new: new.as_ref(), asked: None };
        let (Slot { before, .. }, _) = reconcile(&target, Slot { now, before: None }, ours, false);
        receipt.merged.insert(target, Merged { fragments, before, backup, originals: Vec::new() });
        Ok(())
    }
}

/// Drops from a fragment what the file lacks. The module may have gained it since, so its absence
/// is not the user's choice.
fn narrow(fragment: &mut Value, file: &Value) {
    match (fragment, file) {
        (Value::Object(members), Value::Object(present)) => members
            .retain(|key, value| present.get(key).map(|present| narrow(value, present)).is_some()),
        (Value::Array(items), Value::Array(present)) => {
            let same: HashSet<_> = present.iter().collect();
            items.retain(|item| {
                same.contains(item) || present.iter().any(|other| overlap(item, other))
            });
        }
        _ => {}
    }
}
