//! Tells which paths of a root changed, once they have stopped changing.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::fs;
use crate::repo::{Head, Repo};

/// One save is several events, and a switch of branch is thousands.
const QUIET: Duration = Duration::from_millis(25);
/// A folder that never comes to rest still gets its rebuilds.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// Large, and no source.
const UNWATCHED: [&str; 3] = ["dist", "target", "node_modules"];

pub(super) struct Watcher {
    root: Utf8PathBuf,
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// A root may get its first commit while it is served.
    follows_commits: bool,
}

impl Watcher {
    /// The root's folders are watched one by one, so that [`UNWATCHED`] and `.git` cost nothing.
    pub(super) fn new(root: &Utf8Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        // Without the mask, the rebuild's own reads would count as changes.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut this = Self {
            root: root.to_owned(),
            watcher: RecommendedWatcher::new(sender, config)?,
            events,
            follows_commits: false,
        };
        this.watch(root, RecursiveMode::NonRecursive)?;
        this.watch_below("".into())?;
        Ok(this)
    }

    /// A commit or a checkout moves pinned links even where no file changes.
    pub(super) fn follow_commits(&mut self, repo: &Repo) {
        let Some(Head { git_dir, .. }) = repo.head().filter(|_| !self.follows_commits) else {
            return;
        };
        self.follows_commits = true;
        for folder in [git_dir, &git_dir.join("logs")] {
            // A repository without a reflog has only the first.
            let _ = self.watch(folder, RecursiveMode::NonRecursive);
        }
    }

    /// Waits for changes, and returns their root-relative paths. The empty path is everything.
    pub(super) fn next_change(&mut self, on_error: impl Fn(anyhow::Error)) -> Vec<Utf8PathBuf> {
        let mut changed = BTreeSet::new();
        let mut since = Instant::now();
        loop {
            let patience = if changed.is_empty() { Duration::MAX } else { QUIET };
            let Ok(event) = self.events.recv_timeout(patience) else { break };
            if changed.is_empty() {
                since = Instant::now();
            }
            for path in self.paths(event) {
                if path.components().count() <= 1 {
                    self.watch_below(&path).unwrap_or_else(&on_error);
                }
                changed.insert(path);
            }
            if !changed.is_empty() && since.elapsed() > MAX_WAIT {
                break;
            }
        }
        changed.into_iter().collect()
    }

    fn paths(&self, event: notify::Result<notify::Event>) -> Vec<Utf8PathBuf> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return vec![Utf8PathBuf::new()];
        };
        let paths = event.paths.iter().filter_map(|path| Utf8Path::from_path(path));
        let relevant = paths.filter_map(|path| match path.strip_prefix(&self.root) {
            Ok(inside) if is_source(inside) => Some(inside.to_owned()),
            _ => (path.file_name() == Some("HEAD")).then(|| ".git/HEAD".into()),
        });
        relevant.collect()
    }

    /// Watches one folder of the root, which may be new, or all of them for the empty path.
    fn watch_below(&mut self, top: &Utf8Path) -> Result<()> {
        let names =
            if top.as_str().is_empty() { fs::list(&self.root)? } else { vec![top.to_string()] };
        for name in names.iter().filter(|name| is_source(name.as_ref())) {
            let folder = self.root.join(name);
            if folder.is_dir() {
                self.watch(&folder, RecursiveMode::Recursive)?;
            }
        }
        Ok(())
    }

    fn watch(&mut self, path: &Utf8Path, mode: RecursiveMode) -> Result<()> {
        self.watcher.watch(path.as_std_path(), mode).with_context(|| format!("cannot watch {path}"))
    }
}

fn is_source(path: &Utf8Path) -> bool {
    let (top, name) =
        (path.iter().next().unwrap_or_default(), path.file_name().unwrap_or_default());
    // Vim's swap files and its probe `4913`, and Emacs's backups and locks.
    let is_scratch = ["~", ".swp", ".swx"].iter().any(|end| name.ends_with(end))
        || name == "4913"
        || name.starts_with(".#");
    !is_scratch && !top.starts_with('.') && !UNWATCHED.contains(&top)
}
