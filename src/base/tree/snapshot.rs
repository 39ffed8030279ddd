//! A tree whose listing is held in memory: a bundle, the built-in collection, a git revision, or
//! the files of a test.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;

use super::{Entry, File, FileKind, FileTree, is_inside};
use crate::base::fs::{self, At};

/// Linux gives up on a chain of links after as many.
const MAX_LINKS: u8 = 40;

/// How a snapshot gets the bytes of one of its files.
pub(crate) trait LazyBytes: std::fmt::Debug + Send + Sync {
    /// Fails for a file that is larger than [`fs::MAX_FILE_BYTES`].
    fn bytes(&self) -> io::Result<Vec<u8>>;
}

impl LazyBytes for &[u8] {
    fn bytes(&self) -> io::Result<Vec<u8>> {
        fs::ensure_within_limit(self.len() as u64).map(|()| self.to_vec())
    }
}

impl LazyBytes for Vec<u8> {
    fn bytes(&self) -> io::Result<Vec<u8>> {
        LazyBytes::bytes(&self.as_slice())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Snapshot<C> {
    /// The entries of each folder, by the folder's path.
    folders: IndexMap<Utf8PathBuf, BTreeMap<String, Inode<C>>>,
    pub(super) commit: Option<String>,
}

/// A tree whose files are in memory too.
pub(crate) type Memory = Snapshot<Vec<u8>>;

#[derive(Debug, Clone)]
enum Inode<C> {
    File { content: C, executable: bool },
    Folder,
    Link(Utf8PathBuf),
}

/// The collection that is built into the binary.
pub(crate) fn built_in() -> Memory {
    /// The path, the run bit and the bytes of each file, as `build.rs` lists them.
    const FILES: &[(&str, bool, &[u8])] = include!(concat!(env!("OUT_DIR"), "/collection.rs"));
    let mut tree = Memory::default();
    for &(path, executable, bytes) in FILES {
        tree.add_file(path.into(), bytes.to_vec(), executable);
    }
    tree
}

impl<C> Default for Snapshot<C> {
    fn default() -> Self {
        Self { folders: IndexMap::new(), commit: None }
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Memory {
    /// A tree of text files, from each path and text.
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(files: I) -> Self {
        let mut tree = Self::default();
        for (path, text) in files {
            tree.add_file(path.into(), text.into(), false);
        }
        tree
    }
}

impl<C> Snapshot<C> {
    pub(crate) fn add_file(&mut self, path: &Utf8Path, content: C, executable: bool) {
        self.add(path, Inode::File { content, executable });
    }

    pub(crate) fn add_link(&mut self, path: &Utf8Path, target: &Utf8Path) {
        self.add(path, Inode::Link(target.to_owned()));
    }

    /// Adds the files and links of `other` below `folder`, in place of any with the same paths.
    pub(crate) fn graft(&mut self, folder: &Utf8Path, other: Self) {
        for (inner, entries) in other.folders {
            let outer = fs::normalize(&folder.join(inner));
            entries.into_iter().for_each(|(name, node)| self.add(&outer.join(name), node));
        }
    }

    fn add(&mut self, path: &Utf8Path, node: Inode<C>) {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return };
        if !self.folders.contains_key(folder) {
            self.add(folder, Inode::Folder);
        }
        self.folders.entry(folder.to_owned()).or_default().insert(name.to_owned(), node);
    }

    /// What stands at a path that has no links before its last part.
    fn node(&self, path: &Utf8Path) -> Option<&Inode<C>> {
        self.folders.get(path.parent()?)?.get(path.file_name()?)
    }

    fn follow(&self, path: &Utf8Path, links: &mut u8) -> Utf8PathBuf {
        path.components().fold(Utf8PathBuf::new(), |folder, part| {
            let path = fs::normalize(&folder.join(part));
            match self.node(&path) {
                Some(Inode::Link(target)) if *links < MAX_LINKS => {
                    *links += 1;
                    self.follow(&folder.join(target), links)
                }
                _ => path,
            }
        })
    }
}

impl Memory {
    /// The size of each file in bytes.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        self.folders.values().flat_map(BTreeMap::values).filter_map(|node| match node {
            Inode::File { content, .. } => Some(content.len() as u64),
            Inode::Folder | Inode::Link(_) => None,
        })
    }
}

impl<C> Inode<C> {
    fn kind(&self) -> FileKind {
        match self {
            Self::File { .. } => FileKind::File,
            Self::Folder => FileKind::Folder,
            Self::Link(_) => FileKind::Link,
        }
    }
}

impl<C: LazyBytes> FileTree for Snapshot<C> {
    fn list(&self, folder: &Utf8Path) -> fs::Result<Vec<Entry>> {
        let entries = self.folders.get(&self.real_path(folder)).into_iter().flatten();
        Ok(entries.map(|(name, node)| Entry { name: name.clone(), kind: node.kind() }).collect())
    }

    fn read(&self, path: &Utf8Path) -> fs::Result<File> {
        log::debug!("reading {path}");
        let file = match self.node(&self.real_path(path)) {
            Some(&Inode::File { ref content, executable }) => {
                content.bytes().map(|bytes| File { bytes, executable })
            }
            Some(_) => Err(io::Error::other("it is not a regular file")),
            None => Err(io::ErrorKind::NotFound.into()),
        };
        file.at("read", path)
    }

    fn kind(&self, path: &Utf8Path) -> Option<FileKind> {
        let real = self.real_path(path);
        if real == "" {
            return Some(FileKind::Folder);
        }
        let unfollowed = || self.node(&self.real_path(path.parent()?).join(path.file_name()?));
        self.node(&real).filter(|_| is_inside(&real)).or_else(unfollowed).map(Inode::kind)
    }

    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        match self.node(path) {
            Some(Inode::File { .. } | Inode::Folder) => fs::normalize(path),
            Some(Inode::Link(_)) | None => self.follow(path, &mut 0),
        }
    }

    fn is_tracked(&self, path: &Utf8Path) -> bool {
        self.commit.is_some() && self.node(path).is_some()
    }

    fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    fn find(&self, names: &[&str]) -> Vec<Utf8PathBuf> {
        let searched = (self.folders.iter())
            .filter(|(folder, _)| !folder.iter().any(|part| names.contains(&part)));
        let found = searched.flat_map(|(folder, entries)| {
            names.iter().filter(|&&name| entries.contains_key(name)).map(|name| folder.join(name))
        });
        itertools::sorted(found).collect()
    }
}
