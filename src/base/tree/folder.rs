//! A folder on disk as a tree.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Entry, File, FileKind, FileTree};
use crate::base::fs::{self, At, Optional};
use crate::base::git::{self, Git};

/// Folders that a search never enters, even where no repository says to ignore them.
const NEVER_SEARCHED: [&str; 3] = [".git", "node_modules", ".venv"];

#[derive(Debug, Clone)]
pub(crate) struct Folder {
    /// Absolute, with no links in it.
    root: Utf8PathBuf,
    /// The root once it is open. A path that starts there takes the kernel less time.
    opened: Arc<OnceLock<Option<std::fs::File>>>,
}

impl Folder {
    pub(crate) fn new(root: &Utf8Path) -> Self {
        Self { root: fs::resolve(root), opened: Arc::default() }
    }

    /// Where a path of the tree lies on the disk. A name that is not UTF-8 is listed in its lossy
    /// form, as it is in a git revision, so that form has to be looked up among the real names.
    fn on_disk(&self, path: &Utf8Path) -> PathBuf {
        if path.as_str().is_ascii() {
            return self.root.join(path).into();
        }
        let mut real = self.root.clone().into_std_path_buf();
        for part in path {
            let stands_for = |name: &OsString| name.to_string_lossy() == part;
            let listed =
                || real.read_dir().ok()?.flatten().map(|entry| entry.file_name()).find(stands_for);
            let name = if part.contains(char::REPLACEMENT_CHARACTER) { listed() } else { None };
            real.push(name.as_deref().unwrap_or(part.as_ref()));
        }
        real
    }

    /// The entries of a folder in no order.
    fn entries(&self, folder: &Utf8Path) -> fs::Result<Vec<Entry>> {
        let dir = self.root.join(folder);
        let entries =
            self.on_disk(folder).read_dir().at("list", &dir).optional()?.into_iter().flatten();
        let describe = |entry: std::io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let name = entry.file_name().into_string();
            let name = name.unwrap_or_else(|name| name.to_string_lossy().into_owned());
            Ok(Entry { name, kind: kind_of(entry.file_type()?) })
        };
        entries.map(describe).collect::<std::io::Result<_>>().at("list", &dir)
    }

    /// The search of [`FileTree::find`] below one folder. Only folders are compared with the
    /// ignore rules, which keeps it fast beside an application of many files.
    fn search(
        &self,
        folder: &Utf8Path,
        names: &[&str],
        is_ignored: &(dyn Fn(&Utf8Path) -> bool + Sync),
    ) -> Vec<Utf8PathBuf> {
        let mut entries = self.entries(folder).unwrap_or_default();
        if folder != "" && entries.iter().any(|entry| entry.name == ".git") {
            return Vec::new();
        }
        entries.retain(|entry| entry.kind == FileKind::Folder || names.contains(&&*entry.name));
        let found = entries.par_iter().flat_map_iter(|Entry { name, .. }| {
            let path = folder.join(name);
            if names.contains(&name.as_str()) {
                vec![path]
            } else if NEVER_SEARCHED.contains(&name.as_str()) || is_ignored(&path) {
                Vec::new()
            } else {
                self.search(&path, names, is_ignored)
            }
        });
        found.collect()
    }
}

impl FileTree for Folder {
    fn list(&self, folder: &Utf8Path) -> fs::Result<Vec<Entry>> {
        let mut entries = self.entries(folder)?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, path: &Utf8Path) -> fs::Result<File> {
        let (bytes, metadata) = fs::read_with_metadata(self.on_disk(path))?;
        Ok(File { bytes, executable: fs::is_executable(&metadata) })
    }

    fn read_without_links(&self, path: &Utf8Path) -> Option<File> {
        // With its last slash, the path opens nothing but a folder.
        let root = self.opened.get_or_init(|| std::fs::File::open(self.root.join("")).ok());
        let (bytes, metadata) = fs::read_without_links(root.as_ref()?, path)?;
        Some(File { bytes, executable: fs::is_executable(&metadata) })
    }

    fn ensure_readable(&self, path: &Utf8Path) -> fs::Result<()> {
        let (_, metadata) = fs::open(self.on_disk(path))?;
        fs::ensure_within_limit(metadata.len()).at("read", &self.root.join(path))
    }

    fn kind(&self, path: &Utf8Path) -> Option<FileKind> {
        let path = self.on_disk(path);
        let own = kind_of(path.symlink_metadata().ok()?.file_type());
        let followed = (own == FileKind::Link).then(|| path.metadata().ok()).flatten();
        Some(followed.map_or(own, |target| kind_of(target.file_type())))
    }

    fn real_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        let real = fs::resolve(&self.root.join(path));
        real.strip_prefix(&self.root).unwrap_or(&real).to_owned()
    }

    fn find(&self, names: &[&str]) -> Vec<Utf8PathBuf> {
        let mut rules = ignore::WalkBuilder::new(&self.root);
        let rules = Mutex::new(rules.hidden(false).ignore(false).build_matchers().remove(0));
        let is_ignored = |folder: &Utf8Path| {
            rules.lock().unwrap_or_else(PoisonError::into_inner).matched(folder, true).is_ignore()
        };
        let mut found = self.search("".into(), names, &is_ignored);
        found.sort_unstable();
        found
    }

    /// Where git refuses to answer, nothing counts as tracked.
    fn tracked(&self) -> Option<HashSet<Utf8PathBuf>> {
        git::top_of(&self.root)?;
        let listed = Git::at(&self.root).run(&["ls-files", "-z", "--recurse-submodules"]);
        Some(listed.unwrap_or_default().split('\0').map(Into::into).collect())
    }

    fn is_tracked(&self, path: &Utf8Path) -> bool {
        let list =
            || Git::at(&self.root).run(&["--literal-pathspecs", "ls-files", "--", path.as_str()]);
        git::top_of(&self.root).is_some() && list().is_ok_and(|listed| !listed.is_empty())
    }

    /// The rules are asked first and the index only about their matches, because reading the index
    /// of a large repository takes longer than checking its set-up.
    fn ignored(&self, paths: &[&Utf8Path]) -> Vec<Utf8PathBuf> {
        let git = Git::at(&self.root);
        let question: String = paths.iter().map(|path| format!("./{path}\0")).collect();
        let matches = git.pipe(&["check-ignore", "--no-index", "-z", "--stdin"], question.as_ref());
        // Git fails where nothing matches, and outside a repository.
        let Ok(matches) = matches else { return Vec::new() };
        let matches = String::from_utf8_lossy(&matches);
        let matches = matches.split('\0').filter_map(|path| path.strip_prefix("./")).collect_vec();
        let list = [&["--literal-pathspecs", "ls-files", "-z", "--"], &matches[..]].concat();
        let tracked = git.run(&list).unwrap_or_default();
        let tracked: HashSet<_> = tracked.split('\0').collect();
        matches.into_iter().filter(|path| !tracked.contains(path)).map(Into::into).collect()
    }
}

fn kind_of(file_type: std::fs::FileType) -> FileKind {
    match file_type {
        _ if file_type.is_dir() => FileKind::Folder,
        _ if file_type.is_symlink() => FileKind::Link,
        _ => FileKind::File,
    }
}
