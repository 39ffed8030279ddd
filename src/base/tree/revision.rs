//! A git revision as a tree. It holds exactly what git's objects hold, so settings such as
//! `core.autocrlf` do not change what is read. The index and the working tree are never written.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::snapshot::{LazyBytes, Snapshot};
use crate::base::fs;
use crate::base::git::{Git, Objects, blob_id};

const EXECUTABLE_MODE: &str = "100755";
const LINK_MODE: &str = "120000";

pub(crate) type Revision = Snapshot<Blob>;

/// The commit that `revision` names. `HEAD` names none before the first commit.
pub(crate) fn find_commit(git: &Git, revision: &str) -> Result<Option<String>> {
    let name = format!("{revision}^{{commit}}");
    let commit = git.query(&["rev-parse", "--quiet", "--verify", "--end-of-options", &name]);
    let commit = commit.context("comparing with a revision needs a git repository")?;
    if commit.is_none() && revision != "HEAD" {
        bail!(
            "git has no commit `{revision}`; name one branch, tag or commit, and fetch it first if this is a shallow clone"
        );
    }
    Ok(commit)
}

/// The files that `name`, such as `HEAD` or a tag, has in `folder` of a working tree. Submodules
/// are left out.
pub(crate) fn revision(folder: &Utf8Path, name: &str) -> Result<Revision> {
    list(&Git::at(folder), name, Some(folder), &mut |_, _| None)
}

/// The files of a revision in any repository, even a bare one. `submodule` is asked for the files
/// of each submodule, by its path and its commit.
pub(crate) fn revision_with(
    git: &Git,
    name: &str,
    submodule: &mut dyn FnMut(&Utf8Path, &str) -> Option<Revision>,
) -> Result<Revision> {
    list(git, name, None, submodule)
}

fn list(
    git: &Git,
    name: &str,
    checkout: Option<&Utf8Path>,
    submodule: &mut dyn FnMut(&Utf8Path, &str) -> Option<Revision>,
) -> Result<Revision> {
    let listing = git.run(&["ls-tree", "-r", "-z", "--end-of-options", name])?;
    let objects = Arc::new(git.objects());
    let mut tree = Snapshot::default();
    tree.commit = Some(name.to_owned());
    for (about, path) in listing.split('\0').filter_map(|row| row.split_once('\t')) {
        let Some((mode, kind, id)) = about.split(' ').collect_tuple() else { continue };
        if kind == "commit" {
            tree.graft(path.into(), submodule(path.into(), id).unwrap_or_default());
        } else if mode == LINK_MODE {
            tree.add_link(path.into(), String::from_utf8_lossy(&objects.read(id)?).as_ref().into());
        } else {
            let checked_out = checkout.map(|folder| folder.join(path));
            let blob = Blob { id: id.to_owned(), checked_out, objects: Arc::clone(&objects) };
            tree.add_file(path.into(), blob, mode == EXECUTABLE_MODE);
        }
    }
    Ok(tree)
}

/// A file of a revision, which is fetched when it is read.
#[derive(Debug)]
pub(crate) struct Blob {
    id: String,
    /// The file of the same name in the working tree.
    checked_out: Option<Utf8PathBuf>,
    objects: Arc<Objects>,
}

impl LazyBytes for Blob {
    /// Most files have not changed since the revision. Reading the one on disk and comparing its
    /// hash is several times faster than asking git.
    fn bytes(&self) -> io::Result<Vec<u8>> {
        let on_disk = self.checked_out.as_deref().and_then(|path| fs::read(path).ok());
        match on_disk.filter(|bytes| blob_id(bytes) == self.id) {
            Some(bytes) => Ok(bytes),
            None => self.objects.read(&self.id),
        }
    }
}
