//! Where the bytes are. All input is read through a [`FileTree`], so the code that reads a set-up
//! does not know whether it lies in a folder, in a git revision, in a bundle or in memory.

mod before_edit;
mod folder;
mod revision;
mod snapshot;
mod subtree;

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::fs;
pub(crate) use before_edit::BeforeEdit;
pub(crate) use folder::Folder;
pub(crate) use revision::{Revision, find_commit, revision, revision_with};
pub(crate) use snapshot::{LazyBytes, Memory, Snapshot, built_in};
pub(crate) use subtree::Subtree;

/// A file's content and its run bit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct File {
    pub(crate) bytes: Vec<u8>,
    pub(crate) executable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// Anything that is neither a folder nor a link. Reading fails unless it is a regular file.
    File,
    Folder,
    /// A symbolic link.
    Link,
}

/// One name in a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) kind: FileKind,
}

/// Lists and reads files by their paths from the top of the tree. The empty path is the top.
pub(crate) trait FileTree: std::fmt::Debug + Send + Sync {
    /// The entries of a folder, sorted by name. A missing folder has none.
    fn list(&self, folder: &Utf8Path) -> fs::Result<Vec<Entry>>;

    /// Reads a regular file of at most [`fs::MAX_FILE_BYTES`], following links.
    fn read(&self, path: &Utf8Path) -> fs::Result<File>;

    /// A shortcut for a readable file that is its own [`Self::real_path`]. `None` says nothing.
    fn read_without_links(&self, _path: &Utf8Path) -> Option<File> {
        None
    }

    /// What `path` leads to. The answer is [`FileKind::Link`] only for a link that leads nowhere.
    fn kind(&self, path: &Utf8Path) -> Option<FileKind>;

    /// Where `path` leads once every link is followed. [`is_inside`] tells whether that is still
    /// in the tree.
    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf;

    /// Every file or folder that has one of these `names`, in order. The search does not enter
    /// what it finds, a link, another repository, or a folder that git ignores.
    fn find(&self, names: &[&str]) -> Vec<Utf8PathBuf>;

    /// Those of `paths` that git ignores and does not track.
    fn ignored(&self, _paths: &[&Utf8Path]) -> Vec<Utf8PathBuf> {
        Vec::new()
    }

    /// Those of `paths` that lead to an ignored file. Git does not look through links, so it is asked
    /// about their real paths.
    fn leading_to_ignored(&self, paths: &[&Utf8Path]) -> Vec<Utf8PathBuf> {
        let real = Vec::from_iter(paths.iter().map(|path| self.real_path(path)));
        let asked = real.iter().map(AsRef::as_ref).filter(|path| is_inside(path) && *path != "");
        let ignored: HashSet<_> = self.ignored(&Vec::from_iter(asked)).into_iter().collect();
        let pairs = paths.iter().zip(&real).filter(|(_, real)| ignored.contains(*real));
        pairs.map(|(&path, _)| path.to_owned()).collect()
    }

    /// Every file that git tracks, or `None` if the tree is no working tree of a repository.
    fn tracked(&self) -> Option<HashSet<Utf8PathBuf>> {
        None
    }

    /// Whether git tracks one file. Unlike [`Self::tracked`], this holds for a revision too.
    fn is_tracked(&self, path: &Utf8Path) -> bool {
        self.tracked().is_some_and(|tracked| tracked.contains(path))
    }

    /// The name of the git revision that this tree is, if it is one.
    fn commit(&self) -> Option<&str> {
        None
    }

    /// Fails where [`Self::read`] would, but may not have to read the file to tell.
    fn ensure_readable(&self, path: &Utf8Path) -> fs::Result<()> {
        self.read(path).map(drop)
    }

    /// Whether anything has this path, even a link that leads nowhere.
    fn exists(&self, path: &Utf8Path) -> bool {
        self.kind(path).is_some()
    }

    fn is_file(&self, path: &Utf8Path) -> bool {
        self.kind(path) == Some(FileKind::File)
    }

    fn is_folder(&self, path: &Utf8Path) -> bool {
        self.kind(path) == Some(FileKind::Folder)
    }

    /// Reads a text file. A failure is a finding about that file.
    fn source(&self, path: &Utf8Path) -> Result<Source, Diagnostic> {
        let file = self.read(path).map_err(|error| Source::unreadable(path, &error))?;
        Source::decode(path, file.bytes)
    }

    /// Every file and link below a folder, sorted, as paths relative to that folder. Links are
    /// not followed, and `.git` is skipped.
    fn walk(&self, folder: &Utf8Path) -> fs::Result<Vec<Utf8PathBuf>> {
        let mut files = Vec::new();
        for Entry { name, kind } in self.list(folder)? {
            match kind {
                _ if name == ".git" => {}
                FileKind::Folder => {
                    let inside = self.walk(&folder.join(&name))?;
                    files.extend(inside.into_iter().map(|path| Utf8Path::new(&name).join(path)));
                }
                FileKind::File | FileKind::Link => files.push(name.into()),
            }
        }
        Ok(files)
    }
}

/// Whether a result of [`FileTree::real_path`] lies in the tree.
pub(crate) fn is_inside(real: &Utf8Path) -> bool {
    !real.has_root() && !real.starts_with("..")
}

#[cfg(test)]
mod tests;
