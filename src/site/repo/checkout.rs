//! What git says about a root. Each question starts git once, and its answer is kept.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use jiff::Timestamp;

use super::forge::Forge;
use super::history::{self, History};
use super::listing::{CommitListing, Depth, pathspec};
use super::provenance::Provenance;
use super::reference::Reference;
use crate::base::fs;
use crate::base::git::Git;
use crate::model::config::ForgeKind;

#[derive(Debug)]
pub(crate) struct Repo {
    pub(super) git: Git,
    forge_kind: Option<ForgeKind>,
    head: OnceLock<Option<HeadCommit>>,
    origin: OnceLock<Option<String>>,
    forge: OnceLock<Option<Forge>>,
    time: OnceLock<Option<Timestamp>>,
    /// The files and folders whose history and addresses the site may ask for.
    paths: Vec<Utf8PathBuf>,
    /// Everything that the commit has in `paths`.
    listing: OnceLock<CommitListing>,
    history: OnceLock<History>,
    /// The address of each reference that has been looked for in the commit.
    pub(super) urls: Mutex<HashMap<Reference, Option<String>>>,
}

/// The commit that is checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct HeadCommit {
    pub(crate) sha: String,
    /// The root's path from the top of the repository.
    pub(crate) prefix: Utf8PathBuf,
    pub(crate) git_dir: Utf8PathBuf,
    /// Where the branches are kept. It differs from `git_dir` in a linked worktree.
    pub(crate) common_dir: Utf8PathBuf,
    is_shallow: bool,
}

impl HeadCommit {
    /// The path from the top of the repository that a root-relative path stands for.
    pub(super) fn full_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        fs::normalize(&self.prefix.join(path))
    }
}

impl Repo {
    /// Links go to `forge`, else to the remote `origin`. `kind` says what software runs there.
    pub(crate) fn new(root: &Utf8Path, forge: Option<Forge>, kind: Option<ForgeKind>) -> Self {
        Self {
            git: Git::at(root),
            forge_kind: kind,
            head: OnceLock::new(),
            origin: OnceLock::new(),
            forge: forge.map_or_else(OnceLock::new, |forge| Some(forge.with_kind(kind)).into()),
            time: OnceLock::new(),
            paths: vec![Utf8PathBuf::new()],
            listing: OnceLock::new(),
            history: OnceLock::new(),
            urls: Mutex::default(),
        }
    }

    /// Keeps git from going through an application that lies beside these root-relative paths.
    pub(crate) fn limited_to(self, paths: Vec<Utf8PathBuf>) -> Self {
        Self { paths, ..self }
    }

    /// Whether `other` would give the same answers, so that those of this one can be kept.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        // `serve` waits for both answers after every save, so git is asked side by side.
        let (head, origin) = rayon::join(|| self.head(), || self.git.origin());
        self.origin.get_or_init(|| head.and(origin));
        (self.head(), self.forge(), &self.paths) == (other.head(), other.forge(), &other.paths)
    }

    /// Asks git all that the pages of a site show.
    pub(crate) fn provenance(&self) -> Provenance<'_> {
        let (history, (commit_time, listing)) =
            rayon::join(|| self.history(), || (self.commit_time(), self.listing()));
        Provenance { head: self.head(), forge: self.forge(), commit_time, history, listing }
    }

    pub(crate) fn head(&self) -> Option<&HeadCommit> {
        let read = || {
            let answer = self.git.run(&[
                "rev-parse",
                "--absolute-git-dir",
                "--path-format=absolute",
                "--git-common-dir",
                "--is-shallow-repository",
                "--show-prefix",
                "HEAD",
            ]);
            let answer = answer.ok()?;
            let (git_dir, common_dir, shallow, prefix, sha) = answer.lines().collect_tuple()?;
            Some(HeadCommit {
                sha: sha.to_owned(),
                prefix: prefix.into(),
                git_dir: git_dir.into(),
                common_dir: common_dir.into(),
                is_shallow: shallow == "true",
            })
        };
        self.head.get_or_init(read).as_ref()
    }

    /// `insteadOf` may expand a short name such as `gh:`, but it may also send a good address to a
    /// mirror. So the address is tried as it is written first.
    pub(crate) fn forge(&self) -> Option<&Forge> {
        let origin = || {
            Forge::of_remote(self.origin()?, self.forge_kind).or_else(|| {
                let expanded = self.git.run(&["remote", "get-url", "origin"]).ok()?;
                Forge::of_remote(&expanded, self.forge_kind)
            })
        };
        self.forge.get_or_init(origin).as_ref()
    }

    /// The address of the remote `origin`. It may hold credentials.
    pub(crate) fn origin(&self) -> Option<&str> {
        self.origin.get_or_init(|| self.head().and_then(|_| self.git.origin())).as_deref()
    }

    /// The files at or below `paths` that differ from the commit or are not in it. All paths start
    /// at the top of the repository.
    pub(crate) fn uncommitted(&self, paths: &[Utf8PathBuf]) -> HashSet<Utf8PathBuf> {
        let status = self.run_on(&["status", "--porcelain", "-z", "--no-renames", "-uall"], paths);
        let status = status.unwrap_or_default();
        status.split('\0').filter_map(|entry| entry.get("XY ".len()..)).map(Into::into).collect()
    }

    fn commit_time(&self) -> Option<Timestamp> {
        *self.time.get_or_init(|| {
            let log = ["log", "-1", "--no-show-signature", "--format=%ct", &self.head()?.sha];
            history::timestamp(&self.git.run(&log).ok()?)
        })
    }

    /// Whether what the reference `written` names changed after `diagram` last did.
    pub(crate) fn has_moved_on(&self, diagram: &Utf8Path, written: &str) -> bool {
        self.history().is_some_and(|history| history.has_moved_on(diagram, written))
    }

    /// Whether anything at or below these root-relative paths differs from what git last put there
    /// or was given. `None` while git is at work, or in the middle of a merge or a rebase.
    pub(crate) fn has_edits(&self, paths: &[Utf8PathBuf]) -> Option<bool> {
        let Some(head) = self.head() else { return Some(true) };
        if head.git_dir.join("index.lock").exists()
            || self.git.operation_in_progress().ok()?.is_some()
        {
            return None;
        }
        Some(!self.run_on(&["ls-files", "--modified", "--others"], paths)?.is_empty())
    }

    fn run_on(&self, command: &[&str], paths: &[Utf8PathBuf]) -> Option<String> {
        let paths = paths.iter().map(pathspec).collect_vec();
        self.git.run(&[&["--literal-pathspecs"], command, &["--"], &paths].concat()).ok()
    }

    fn history(&self) -> Option<&History> {
        let head = self.head()?;
        Some(self.history.get_or_init(|| History::read(&self.git, head.is_shallow, &self.paths)))
    }

    fn listing(&self) -> Option<&CommitListing> {
        let (_, head) = (self.forge()?, self.head()?);
        Some(self.listing.get_or_init(|| {
            let mut listing = CommitListing::default();
            let paths = self.paths.iter().map(|path| head.full_path(path)).collect_vec();
            listing.add(&self.git, &head.sha, &paths, Depth::Recursive);
            listing
        }))
    }
}
