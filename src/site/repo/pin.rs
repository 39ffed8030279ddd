//! Pins references to HEAD, or says why they cannot be.
//!
//! All references are handled together, so that git runs a few times and each file is read once.

use std::collections::HashMap;
use std::sync::PoisonError;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::checkout::Repo;
use super::listing::{CommitListing, Depth};
use super::reference::{Missing, Pin, Reference};
use super::text::Text;
use crate::base::text::nearest;
use crate::base::tree::{FileKind, FileTree};

/// Each suggestion compares a name with all others of its folder, so only this many paths get one.
const MAX_SUGGESTIONS: usize = 200;

impl Repo {
    /// Lines are counted in the commit. `tree` is the working tree.
    pub(crate) fn pin_all(
        &self,
        tree: &dyn FileTree,
        references: Vec<Reference>,
    ) -> HashMap<Reference, Result<Pin, Missing>> {
        let mut urls = self.urls.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh =
            references.iter().filter(|&reference| !urls.contains_key(reference)).collect_vec();
        if !fresh.is_empty() {
            let mut found = self.committed_urls(&fresh).unwrap_or_default();
            urls.extend(
                fresh.into_iter().map(|reference| (reference.clone(), found.remove(reference))),
            );
        }
        let (mut pins, mut unpinned) = (HashMap::new(), Vec::new());
        for reference in &references {
            match &urls[reference] {
                Some(url) => drop(pins.insert(reference.clone(), Ok(Pin::Url(url.clone())))),
                None => unpinned.push(reference),
            }
        }
        let mut suggestions = 0..MAX_SUGGESTIONS;
        for (path, references) in by_path(&unpinned) {
            let pin = self.forge().and(self.head()).map_or(Pin::NoForge, |_| Pin::Uncommitted);
            let full = self.head().map_or_else(|| path.to_owned(), |head| head.full_path(path));
            let is_outside = full.starts_with("..");
            let exists = !is_outside && tree.exists(path);
            let may_suggest = !is_outside && !exists && suggestions.next().is_some();
            let is_read = exists && references.iter().any(|reference| reference.fragment.is_some());
            let source = is_read.then(|| tree.source(path).ok()).flatten();
            let text = source.as_ref().map(|source| Text::new(path, &source.text));
            for reference in references {
                let found = if is_outside {
                    let message = format!("`{path}` is outside the repository");
                    Err(Missing::path(message, "name a path inside it"))
                } else if exists {
                    find_fragment(reference, text.as_ref())
                } else {
                    find_matches(tree, reference, may_suggest)
                };
                pins.insert(reference.clone(), found.map(|()| pin.clone()));
            }
        }
        pins
    }

    /// The addresses of those references that the commit has.
    fn committed_urls<'r>(
        &self,
        references: &[&'r Reference],
    ) -> Option<HashMap<&'r Reference, String>> {
        let (forge, head) = (self.forge()?, self.head()?);
        let mut listing = CommitListing::default();
        let named = references.iter().map(|reference| head.full_path(&reference.path));
        let globbed =
            references.iter().filter_map(|reference| Some(head.full_path(&reference.glob()?.0)));
        let can_exist =
            |path: &Utf8PathBuf| !path.starts_with("..") && !path.as_str().contains('\0');
        listing.add(&self.git, &head.sha, &named.filter(can_exist).collect_vec(), Depth::Siblings);
        listing.add(
            &self.git,
            &head.sha,
            &globbed.filter(can_exist).collect_vec(),
            Depth::Recursive,
        );
        let object = |path: &Utf8Path| listing.get(&head.full_path(path));
        let with_lines = references.iter().filter(|reference| reference.fragment.is_some());
        let files = with_lines
            .filter_map(|reference| object(&reference.path))
            .filter(|object| !object.is_folder);
        let texts = self.git.texts(files.map(|file| file.id.as_str()));

        let mut urls = HashMap::new();
        for (path, references) in by_path(references) {
            let (full, object) = (head.full_path(path), object(path));
            let text =
                object.and_then(|object| texts.get(&object.id)).map(|text| Text::new(path, text));
            let url = |reference: &Reference| match (object, &reference.fragment) {
                (Some(object), None) if object.is_folder => Some(forge.folder(&head.sha, &full)),
                (Some(_), None) => Some(forge.file(&head.sha, &full, None)),
                (_, Some(fragment)) => {
                    Some(forge.file(&head.sha, &full, Some(&text.as_ref()?.locate(fragment).ok()?)))
                }
                (None, None) => {
                    let (folder, glob) = reference.glob()?;
                    let folder = head.full_path(&folder);
                    let has_match = listing.below(&folder).any(|path| glob.is_match(path));
                    has_match.then(|| forge.folder(&head.sha, &folder))
                }
            };
            urls.extend(
                references.into_iter().filter_map(|reference| Some((reference, url(reference)?))),
            );
        }
        Some(urls)
    }
}

/// The references to each path, in the order of the paths.
fn by_path<'r>(references: &[&'r Reference]) -> Vec<(&'r Utf8Path, Vec<&'r Reference>)> {
    let groups = references.iter().copied().into_group_map_by(|reference| reference.path.as_path());
    groups.into_iter().sorted_by_key(|&(path, _)| path).collect()
}

/// Looks for a reference's fragment in the `text` of its file, which exists.
fn find_fragment(reference: &Reference, text: Option<&Text<'_>>) -> Result<(), Missing> {
    let Some(fragment) = &reference.fragment else { return Ok(()) };
    let Some(text) = text else {
        let message = format!("`{}` is not a text file, so it has no lines", reference.path);
        return Err(Missing::fragment(message, "drop the `#` part"));
    };
    text.locate(fragment).map(drop)
}

/// Looks for a reference whose path does not exist as it is written, and so can only be a glob.
fn find_matches(
    tree: &dyn FileTree,
    reference: &Reference,
    may_suggest: bool,
) -> Result<(), Missing> {
    let path = &reference.path;
    let Some((folder, glob)) = reference.glob() else {
        let help = match may_suggest.then(|| nearest_path(tree, path)).flatten() {
            Some(path) => format!("did you mean `{path}`?"),
            None => "name a file or folder of the repository".to_owned(),
        };
        return Err(Missing::path(format!("`{path}` does not exist"), help));
    };
    if reference.fragment.is_some() {
        let message = format!("`{path}` is a glob, which has no lines");
        return Err(Missing::path(message, "drop the `#` part"));
    }
    let depth = if path.as_str().contains("**") {
        usize::MAX
    } else {
        path.iter().count() - folder.iter().count()
    };
    if has_match(tree, &folder, depth, &|path| {
        path.strip_prefix(&folder).is_ok_and(|below| glob.is_match(below))
    }) {
        return Ok(());
    }
    Err(Missing::path(format!("nothing matches `{path}`"), "fix the pattern; `**` crosses folders"))
}

/// Whether anything at most `depth` levels below a folder matches. Links are not followed.
fn has_match(
    tree: &dyn FileTree,
    folder: &Utf8Path,
    depth: usize,
    matches: &dyn Fn(&Utf8Path) -> bool,
) -> bool {
    let entries = tree.list(folder).unwrap_or_default();
    entries.iter().filter(|entry| entry.name != ".git").any(|entry| {
        let (path, may_descend) =
            (folder.join(&entry.name), depth > 1 && entry.kind == FileKind::Folder);
        matches(&path) || (may_descend && has_match(tree, &path, depth - 1, matches))
    })
}

/// The existing path that is nearest to one that does not exist, part by part.
fn nearest_path(tree: &dyn FileTree, path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.iter().try_fold(Utf8PathBuf::new(), |folder, part| {
        if tree.exists(&folder.join(part)) {
            return Some(folder.join(part));
        }
        let entries = tree.list(&folder).ok()?;
        nearest(part, entries.iter().map(|entry| entry.name.as_str())).map(|name| folder.join(name))
    })
}
