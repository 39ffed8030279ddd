//! `backups/ccgm-YYYYMMDD-HHMMSS`: what one command replaced or removed, at the paths that it had.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use jiff::Timestamp;

use super::content::Content;
use super::document::Document;
use super::manifest::Owned;
use super::proposal::Change;
use super::{Draft, Folder, Given, Manifest, Overwrite, Proposal, Verb, answers, manifest};
use crate::claude::settings;
use crate::fs::{self, Confined};

pub(super) const FOLDER: &str = "backups";
/// Claude Code keeps backups of its own in the same folder.
const PREFIX: &str = "ccgm-";

#[derive(Debug)]
pub(crate) struct Backup {
    pub(crate) name: Confined,
    pub(crate) files: Vec<Confined>,
}

/// Named by the time in UTC, with a number for a second backup in the same second.
pub(super) fn unused_name(dir: &Utf8Path, now: Timestamp) -> Confined {
    let first = format!("{PREFIX}{}", now.strftime("%Y%m%d-%H%M%S"));
    let mut name = first.clone();
    let mut number = 1;
    while dir.join(FOLDER).join(&name).symlink_metadata().is_ok() {
        number += 1;
        name = format!("{first}-{number:02}");
    }
    Confined::known(&name)
}

/// Where a backup keeps a target, relative to the Claude folder.
pub(super) fn path(name: &Confined, target: &Confined) -> Confined {
    Confined::known(FOLDER).below(name).below(target)
}

/// The folder's backups, oldest first.
pub(crate) fn list(folder: &Folder) -> Result<Vec<Backup>> {
    let dir = folder.dir.join(FOLDER);
    let names = fs::list(&dir)?.into_iter().filter(|name| name.starts_with(PREFIX));
    let names = names.filter_map(|name| name.parse::<Confined>().ok());
    names
        .map(|name| {
            let files = fs::walk(&dir.join(&name))?.into_iter().filter(|file| file != ".gitignore");
            Ok(Backup {
                name,
                files: files.filter_map(|file| file.as_str().parse().ok()).collect(),
            })
        })
        .collect()
}

impl Backup {
    /// Puts every file back. With a manifest among them, the rest of the install goes back too.
    pub(crate) fn restore<'f>(&self, folder: &'f Folder, now: Timestamp) -> Result<Proposal<'f>> {
        // A damaged manifest is one reason to restore, so it must not stand in the way.
        let current = Manifest::load(folder, None, &Given::default()).ok().flatten();
        let mut draft = Draft::new(folder, current, Overwrite::Foreign, now);
        let shared = draft.manifest.merged.keys().cloned().collect_vec();
        let mut amended = None;
        if let Some(then) = self.manifest(folder) {
            self.roll_back(&mut draft, folder, &then)?;
            amended =
                (draft.manifest != then).then(|| draft.manifest.content(folder)).transpose()?;
        }
        for target in &self.files {
            let saved = Content::read(&folder.dir.join(path(&self.name, target)))?;
            let new = amended.take_if(|_| target.as_str() == manifest::FILE).or(saved);
            let is_shared = shared.contains(target)
                || [settings::FILE, answers::FILE, manifest::FILE].contains(&target.as_str());
            let follow = is_shared && !new.as_ref().is_some_and(Content::is_link);
            let at = folder.dir.join(target);
            let old = Content::read(&if follow { fs::resolve(&at) } else { at })?;
            draft.record(Change { verb: Verb::Restore, target: target.clone(), follow, old, new });
        }
        Ok(draft.finish_as_is())
    }

    /// Undoes what later commands did to the targets that this backup does not hold. The draft is
    /// left with the manifest `then`, but for what it now knows of those targets.
    fn roll_back(&self, draft: &mut Draft<'_>, folder: &Folder, then: &Manifest) -> Result<()> {
        let is_absent = |target: &Confined| !self.files.contains(target);
        draft.prune(|target, _| is_absent(target) && !then.owned.contains_key(target))?;
        let shared = draft.manifest.merged.keys().chain(then.merged.keys()).unique();
        for target in shared.filter(|target| is_absent(target)).cloned().collect_vec() {
            let [now, then] = [&draft.manifest, then]
                .map(|it| it.merged.get(&target).map(|merged| &merged.fragments));
            if now != then {
                draft.merge(target, then.cloned().unwrap_or_default())?;
            }
        }
        let backups = list(folder)?;
        for (target, owned) in then.owned.iter().filter(|(target, _)| is_absent(target)) {
            let is_same = |now: &Owned| now.fingerprint == owned.fingerprint;
            if draft.manifest.owned.get(target).is_some_and(is_same) {
                continue;
            }
            let paths = backups.iter().map(|backup| folder.dir.join(path(&backup.name, target)));
            let mut copies = paths.filter_map(|path| Content::read(&path).ok()?);
            if let Some(copy) = copies.find(|copy| copy.fingerprint == owned.fingerprint) {
                draft.place(owned.module.clone(), target.clone(), copy)?;
            }
        }
        let now = std::mem::replace(&mut draft.manifest, then.clone());
        draft.manifest.owned.extend(now.owned.into_iter().filter(|(it, _)| is_absent(it)));
        draft.manifest.merged.extend(now.merged.into_iter().filter(|(it, _)| is_absent(it)));
        Ok(())
    }

    /// What ccgm owned when the backup was made, if the backup says.
    fn manifest(&self, folder: &Folder) -> Option<Manifest> {
        let path = folder.dir.join(path(&self.name, &Confined::known(manifest::FILE)));
        Manifest::from_value(Document::read(&path).ok()??.value, &path).ok()
    }
}
