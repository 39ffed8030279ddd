//! Compares the two versions of one subject, together with the changed files that belong to it.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Serialize;

use super::changes::{ChangeStatus, Changes, ReviewLength};
use super::inventory::{Inventory, ItemKind};
use super::reach::Reachable;
use super::side::{DiffSide, DiffSubject, SubjectKind, with_default_answers};
use crate::base::tree::{File, FileTree};
use crate::model::catalog::Plan;
use crate::model::catalog::plan::ResolvedPlan;
use crate::model::claude::plugin;

#[derive(Debug, Serialize)]
pub(super) struct SubjectReport {
    #[serde(flatten)]
    pub(super) subject: DiffSubject,
    pub(super) status: ChangeStatus,
    #[serde(flatten)]
    pub(super) changes: Changes,
}

/// Each path at which a change shows, with the subjects that hold it on either side.
pub(super) type Holders<'a> = BTreeMap<&'a Utf8Path, Vec<DiffSubject>>;

/// Compares a subject, and tells what its commands reach on each side.
pub(super) fn compare(
    subject: DiffSubject,
    sides: [&DiffSide; 2],
    holders: &Holders<'_>,
) -> Option<(SubjectReport, [Reachable; 2])> {
    let plans = sides.map(|side| side.plan(&subject));
    let status = match &plans {
        [None, _] => ChangeStatus::Added,
        [_, None] => ChangeStatus::Removed,
        [Some(old), Some(new)] if is_shared(old, new) => return None,
        _ => ChangeStatus::Changed,
    };
    let plans = plans.map(|plan| plan.as_ref().map(with_default_answers).unwrap_or_default());
    let mut inventories = [0, 1].map(|side| inventory(&subject, sides[side], &plans[side]));
    let modules = sides.map(|side| side.module(&subject).filter(|own| own.layout.is_in_place()));
    let reaches = [0, 1].map(|side| match modules[side] {
        Some(_) => {
            let mut reach = Reachable::of(&sides[side].tree, inventories[side].commands());
            reach.add_switches(&sides[1 - side].tree);
            reach
        }
        None => Reachable::default(),
    });
    let files = [0, 1].map(|side| other_files(&subject, sides[side], holders, &reaches));
    for side in [0, 1] {
        let Some(module) = modules[side].or(modules[1 - side]) else { continue };
        inventories[side].add_reach(&reaches[side]);
        for (path, file) in &files[side] {
            inventories[side].add_other_file(module, path, file);
        }
    }
    let mut changes = Changes::between(&inventories[0], &inventories[1], ReviewLength::Full);
    if status == ChangeStatus::Removed && subject.kind == SubjectKind::Plugin {
        changes.excuse_removed_code(|_| true);
    }
    if status != ChangeStatus::Changed {
        // That a new plugin has a name and an author is no news.
        changes.changes.retain(|change| change.safety || change.kind != ItemKind::ManifestKey);
    }
    if changes.changes.iter().any(|change| change.kind == ItemKind::Version) {
        // A marketplace often repeats the version that is in force.
        changes
            .changes
            .retain(|change| change.kind != ItemKind::ManifestKey || change.name != "version");
    }
    drop(inventories);
    Some((SubjectReport { subject, status, changes }, reaches))
}

impl SubjectReport {
    /// Git does not record an empty folder, so an empty project is as good as none.
    pub(super) fn is_news(&self) -> bool {
        let may_be_empty = matches!(self.subject.kind, SubjectKind::Project | SubjectKind::Lock);
        !self.changes.is_empty() || (self.status != ChangeStatus::Changed && !may_be_empty)
    }

    /// A warning if this is a plugin whose files have changed while its version has not.
    pub(super) fn kept_version(&self, sides: [&DiffSide; 2]) -> Option<String> {
        let [old, new] = sides.map(|side| side.module(&self.subject));
        let (old, new) = (old?, new.filter(|module| module.plugin.is_some())?);
        let version = new.manifest.version.as_ref()?;
        let mut files = self.changes.changes.iter().map(|change| Utf8Path::new(&change.file));
        let is_shipped = files.any(|file| {
            file != plugin::MARKETPLACE && (file == new.source.path || !new.is_for_authors(file))
        });
        (is_shipped && old.manifest.version == new.manifest.version).then(|| {
            format!(
                "plugin {} keeps its version {version}, so people who have it will not get this change",
                new.name
            )
        })
    }
}

/// Whether both plans consist of the very same modules, which were read only once.
fn is_shared(old: &Plan<'_>, new: &Plan<'_>) -> bool {
    let addresses = |plan: &Plan<'_>| plan.modules.iter().map(|&own| &raw const *own).collect_vec();
    !old.modules.is_empty() && addresses(old) == addresses(new)
}

fn inventory<'a>(
    subject: &DiffSubject,
    side: &'a DiffSide,
    plans: &'a [ResolvedPlan<'a>],
) -> Inventory<'a> {
    let mut inventory = Inventory::of(plans);
    match (subject.kind, &side.marketplace, side.module(subject)) {
        (SubjectKind::Marketplace, Some(marketplace), _) => inventory.add_marketplace(marketplace),
        (SubjectKind::Plugin, marketplace, Some(plugin)) => {
            inventory.add_plugin(plugin, marketplace.as_ref());
        }
        _ => {}
    }
    inventory
}

/// The changed files that lie in the subject or that its commands reach, and that the client does
/// not load by itself.
fn other_files(
    subject: &DiffSubject,
    side: &DiffSide,
    holders: &Holders<'_>,
    reaches: &[Reachable; 2],
) -> Vec<(Utf8PathBuf, File)> {
    let belonging = holders.iter().filter(|&(&path, holders)| {
        let is_reached = reaches.iter().any(|reach| reach.files.contains(path));
        (is_reached && !side.has_parsed(path))
            || (holders.contains(subject) && !side.has_read(path))
    });
    let paths = belonging.map(|(&path, _)| path);
    let paths = paths.filter(|&path| side.errors().all(|error| error.path != path));
    paths.filter_map(|path| Some((path.to_owned(), side.tree.read(path).ok()?))).collect()
}
