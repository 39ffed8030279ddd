//! Compares what a team's `ccgm.toml` and `ccgm.lock` install, whether or not that is committed.

use std::collections::HashSet;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::changes::{ChangeStatus, ItemChange};
use super::inventory::ItemKind;
use super::side::{DiffSide, DiffSubject, SubjectKind};
use super::subject::SubjectReport;
use crate::base::tree::{FileTree, Subtree};
use crate::base::{fs, secrets};
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Catalog, Module, Scope};
use crate::model::config::{self, DeclaredSource, SourceTable};

/// Fetches the modules that a tree's project declares. The only preset of the result lists them.
pub(crate) type LockResolver<'a> = &'a dyn Fn(&Subtree) -> Result<Catalog>;

/// Whether a change to `path` can change what the project installs.
pub(super) fn depends_on(sides: [&DiffSide; 2], path: &Utf8Path) -> bool {
    let [old, new] = sides.map(|side| &side.config);
    let sources = old.sources.values().chain(new.sources.values());
    let mut folders = sources.filter_map(|source| match source {
        DeclaredSource::Path(folder) => Some(fs::normalize(folder)),
        _ => None,
    });
    path == config::LOCK
        || (path == config::FILE && (&old.sources, &old.project) != (&new.sources, &new.project))
        || folders.any(|folder| folder != "" && path.starts_with(folder))
}

/// The changes to what is installed, without those that the committed files of the project show.
pub(super) fn compare(
    sides: [&DiffSide; 2],
    resolve: LockResolver<'_>,
    others: &[SubjectReport],
) -> Result<SubjectReport> {
    let installed = |side: &DiffSide| match side.config.project {
        Some(_) => resolve(&side.tree),
        None => Ok(Catalog::default()),
    };
    let old = installed(sides[0]).context("cannot be resolved as it was")?;
    let new = installed(sides[1]).context("cannot be resolved")?;
    let [old, new] = [&old, &new].map(|catalog| {
        let plan = catalog.plan(catalog.presets.iter().flat_map(|preset| preset.names()));
        let default = |_: &Module, key: &str| plan.default_answer(key);
        plan.resolve(Scope::Project, Answers::new(&default))
    });
    let mut changes = super::compare(&[old], &[new], super::ReviewLength::Full);

    let identity = |change: &ItemChange| {
        let name = change.name.trim_start_matches(".claude/").to_owned();
        (
            change.status,
            change.kind,
            name,
            change.within.clone(),
            change.after.clone(),
            change.note.clone(),
        )
    };
    let top = DiffSubject { kind: SubjectKind::Project, name: None };
    if let Some(project) = others.iter().find(|report| report.subject == top) {
        let shown: HashSet<_> = project.changes.changes.iter().map(identity).collect();
        changes.changes.retain(|change| !shown.contains(&identity(change)));
    }
    changes.changes.splice(0..0, moved_sources(sides));
    let status = match sides.map(|side| side.tree.exists(config::LOCK.into())) {
        [false, true] => ChangeStatus::Added,
        [true, false] => ChangeStatus::Removed,
        _ => ChangeStatus::Changed,
    };
    Ok(SubjectReport {
        subject: DiffSubject { kind: SubjectKind::Lock, name: None },
        status,
        changes,
    })
}

/// Another address can have the same content today, and decides what every later update brings.
fn moved_sources([old, new]: [&DiffSide; 2]) -> impl Iterator<Item = ItemChange> {
    let address = |source: &DeclaredSource| {
        let SourceTable { git, url, path, .. } = source.to_table();
        git.or(url).or(path).unwrap_or_default()
    };
    new.config.sources.iter().filter_map(move |(name, source)| {
        let (before, after) = (address(old.config.sources.get(name)?), address(source));
        (before != after).then(|| ItemChange {
            status: ChangeStatus::Changed,
            kind: ItemKind::Source,
            name: name.clone(),
            safety: true,
            within: None,
            file: config::FILE.to_owned(),
            before: Some(secrets::hide(&before).into()),
            after: Some(secrets::hide(&after).into()),
            note: None,
            call: None,
        })
    })
}
