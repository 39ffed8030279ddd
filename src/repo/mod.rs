//! The git repository around a root, as of its HEAD: what links are pinned to.
//!
//! Each question starts git once, and only when it is first asked. A root without git, or without
//! a commit, simply has no answers.

mod forge;
mod history;
mod reference;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use jiff::Timestamp;

use crate::fs;
use crate::git::Git;
pub(crate) use forge::Forge;
pub(crate) use history::Change;
use history::History;
pub(crate) use reference::{Fragment, Missing, Pin, Reference};

#[derive(Debug)]
pub(crate) struct Repo {
    root: Utf8PathBuf,
    git: Git,
    head: OnceLock<Option<Head>>,
    forge: OnceLock<Option<Forge>>,
    /// The object id of every file of the commit, by its path from the top of the repository.
    tree: OnceLock<BTreeMap<String, String>>,
    history: OnceLock<History>,
    /// The text of the objects that have been asked for.
    blobs: Mutex<HashMap<String, Arc<str>>>,
}

/// The commit that is checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) sha: String,
    /// The root's path from the top of the repository.
    pub(crate) prefix: Utf8PathBuf,
    pub(crate) git_dir: Utf8PathBuf,
    is_shallow: bool,
}

impl Repo {
    /// Links go to `forge`, else to the remote `origin`.
    pub(crate) fn new(root: &Utf8Path, forge: Option<Forge>) -> Self {
        Self {
            root: root.to_owned(),
            git: Git::at(root),
            head: OnceLock::new(),
            forge: forge.map_or_else(OnceLock::new, |forge| Some(forge).into()),
            tree: OnceLock::new(),
            history: OnceLock::new(),
            blobs: Mutex::default(),
        }
    }

    pub(crate) fn head(&self) -> Option<&Head> {
        let read = || {
            let flags = ["--absolute-git-dir", "--is-shallow-repository", "--show-prefix"];
            let answer = self.git.run(&[&["rev-parse"], &flags[..], &["HEAD"]].concat()).ok()?;
            let (git_dir, shallow, prefix, sha) = answer.lines().collect_tuple()?;
            let (prefix, git_dir) = (prefix.into(), git_dir.into());
            Some(Head { sha: sha.to_owned(), prefix, git_dir, is_shallow: shallow == "true" })
        };
        self.head.get_or_init(read).as_ref()
    }

    pub(crate) fn forge(&self) -> Option<&Forge> {
        let origin = || {
            self.head()?;
            self.git.run(&["config", "--get", "remote.origin.url"]).ok()?.parse().ok()
        };
        self.forge.get_or_init(origin).as_ref()
    }

    pub(crate) fn commit_time(&self) -> Option<Timestamp> {
        let head = self.head()?;
        let log = ["log", "-1", "--no-show-signature", "--format=%ct", &head.sha];
        history::timestamp(&self.git.run(&log).ok()?)
    }

    /// The last commit that touched a root-relative file or folder, where history shows it.
    pub(crate) fn last_change(&self, path: &Utf8Path) -> Option<Change> {
        let head = self.head()?;
        self.history.get_or_init(|| History::read(&self.git, head.is_shallow)).last_change(path)
    }

    /// The pinned address of a root-relative file or folder, if the commit has it.
    pub(crate) fn url(&self, path: &Utf8Path) -> Option<String> {
        let (forge, head) = (self.forge()?, self.head()?);
        let full = fs::normalize(&head.prefix.join(path));
        if self.tree().contains_key(full.as_str()) {
            return Some(forge.file(&head.sha, &full));
        }
        self.files_below(path).next().map(|_| forge.folder(&head.sha, &full))
    }

    /// The commit's files below a root-relative folder, as paths from that folder.
    fn files_below(&self, folder: &Utf8Path) -> impl Iterator<Item = &str> + use<'_> {
        let start = self.full_path(folder).join("").into_string();
        let files = self.tree().range(start.clone()..).map(|(path, _)| path.as_str());
        files.map_while(move |path| path.strip_prefix(&start))
    }

    /// Reads the committed text of many root-relative files with one git process.
    pub(crate) fn fetch<'p>(&self, paths: impl IntoIterator<Item = &'p Utf8Path>) {
        let mut blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        let ids = paths.into_iter().filter_map(|path| self.object_id(path));
        let wanted = ids.filter(|&id| !blobs.contains_key(id)).unique().join("\n");
        if wanted.is_empty() {
            return;
        }
        let answer = self.git.pipe(&["cat-file", "--batch"], wanted.as_bytes()).unwrap_or_default();
        let mut rest = answer.as_slice();
        while let Some((id, content, after)) = split_object(rest) {
            blobs.insert(id.to_owned(), fs::clean(String::from_utf8_lossy(content).into()).into());
            rest = after;
        }
    }

    fn committed_text(&self, path: &Utf8Path) -> Option<Arc<str>> {
        self.fetch([path]);
        let blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        blobs.get(self.object_id(path)?).cloned()
    }

    fn object_id(&self, path: &Utf8Path) -> Option<&str> {
        self.tree().get(self.full_path(path).as_str()).map(String::as_str)
    }

    fn full_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        fs::normalize(&self.head().map_or_else(|| path.to_owned(), |head| head.prefix.join(path)))
    }

    /// Without a forge nothing can be pinned, so the commit counts as empty.
    fn tree(&self) -> &BTreeMap<String, String> {
        let list = || {
            let (_, head) = (self.forge()?, self.head()?);
            let listing = self.git.run(&["ls-tree", "-rz", "--full-tree", &head.sha]).ok()?;
            let entries = listing.split('\0').filter_map(|entry| {
                let (about, path) = entry.split_once('\t')?;
                Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
            });
            Some(entries.collect())
        };
        self.tree.get_or_init(|| list().unwrap_or_default())
    }
}

/// The first object that `git cat-file --batch` printed: its id, its content, and what follows.
fn split_object(output: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (header, rest) = output.split_at(memchr::memchr(b'\n', output)? + 1);
    let mut words = str::from_utf8(header).ok()?.split_whitespace();
    let id = words.next()?;
    // An object that is not there, such as a submodule's commit, has no size and no content.
    let Some(size) = words.nth(1) else { return Some((id, &[], rest)) };
    let (content, rest) = rest.split_at_checked(size.parse().ok()?)?;
    Some((id, content, rest.get(1..)?))
}
