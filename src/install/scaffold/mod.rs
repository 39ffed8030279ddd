//! Starting files. They become the user's own at once, so what is already there is kept.

pub(crate) mod collection;
pub(crate) mod module;
pub(crate) mod schema;

use anyhow::{Result, bail};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::base::fs::{self, At, Optional};
use crate::base::refusal::refuse;
use crate::base::text::first_free;
use crate::model::records::Records;
use crate::site::output::index;
use crate::site::render::index::is_generated;

/// A folder that is being set up.
///
/// It is all or nothing: unless [`Self::finish`] is called, dropping it undoes what it wrote.
#[derive(Debug)]
pub(crate) struct Scaffold {
    pub(crate) root: Utf8PathBuf,
    /// Replace the files that ccgm maintains, where they differ.
    pub(crate) force: bool,
    pub(crate) dry_run: bool,
    /// Each new file or folder, with the name that was given to the file that it replaces.
    created: Vec<(Utf8PathBuf, Option<Utf8PathBuf>)>,
}

/// What became of one file.
#[derive(Debug)]
pub(crate) struct ScaffoldStep {
    /// Relative to the root.
    pub(crate) path: Utf8PathBuf,
    pub(crate) outcome: ScaffoldOutcome,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ScaffoldOutcome {
    Added,
    /// With a remark that may be empty, such as where the old file is.
    Updated(String),
    /// With the reason.
    Skipped(&'static str),
    Unchanged,
}

impl ScaffoldOutcome {
    pub(crate) const YOURS: Self = Self::Skipped("yours is kept");
    pub(crate) const NEEDS_FORCE: Self = Self::Skipped("yours differs; --force replaces it");
    pub(crate) const LINKED: Self = Self::Skipped("it is behind a symbolic link");
}

/// The real path of a folder that may be set up. `dir` is as the user typed it.
pub(crate) fn destination(dir: &Utf8Path, cwd: &Utf8Path, home: &Utf8Path) -> Result<Utf8PathBuf> {
    if dir.as_str().starts_with('~') {
        bail!("the shell did not expand `{dir}`; write the path out, or start it with `./`");
    }
    if dir.as_str().contains(char::is_control) {
        bail!("the folder's name holds a control character: {dir:?}");
    }
    let path = cwd.join(dir);
    let climbs = |part: &&Utf8Path| part.components().next_back() == Some(Utf8Component::ParentDir);
    if path.ancestors().filter(climbs).any(|part| !part.is_dir()) {
        bail!("`{dir}` has `..` after a folder that does not exist");
    }
    let root = fs::resolve(&path);
    if fs::resolve(home).starts_with(&root) || root.parent().is_none() {
        refuse!(
            "{root} is your home folder or above it; name a new one, as in `ccgm init my-folder`"
        );
    }
    if root.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
        refuse!("{root} is not a folder");
    }
    Ok(root)
}

impl Scaffold {
    pub(crate) fn new(root: Utf8PathBuf, force: bool, dry_run: bool) -> Self {
        Self { root, force, dry_run, created: Vec::new() }
    }

    /// Keeps what was written.
    pub(crate) fn finish(mut self) {
        self.created.clear();
    }

    /// Notes a path that is about to be created, and the folders that it needs.
    pub(crate) fn will_create(&mut self, path: &Utf8Path) {
        let missing = Vec::from_iter(
            path.ancestors().take_while(|folder| folder.symlink_metadata().is_err()),
        );
        self.created.extend(missing.into_iter().rev().map(|folder| (folder.to_owned(), None)));
    }

    fn create(&mut self, path: &str, text: &str) -> fs::Result<()> {
        let file = self.root.join(path);
        self.will_create(&file.with_file_name(""));
        fs::write_new(&file, text.as_bytes(), 0o644)?;
        self.created.push((file, None));
        Ok(())
    }

    /// Writes a file that is the user's from then on, whatever `force` says.
    pub(crate) fn seed(&mut self, path: &str, text: &str) -> Result<ScaffoldStep> {
        let file = self.root.join(path);
        let outcome = if self.is_linked(path) {
            ScaffoldOutcome::LINKED
        } else if let Some(bytes) = fs::read(&file).optional()? {
            if bytes == text.as_bytes() {
                ScaffoldOutcome::Unchanged
            } else {
                ScaffoldOutcome::YOURS
            }
        } else {
            ScaffoldOutcome::Added
        };
        if outcome == ScaffoldOutcome::Added && !self.dry_run {
            self.create(path, text)?;
        }
        Ok(ScaffoldStep { path: path.into(), outcome })
    }

    /// Like [`Self::seed`], but `force` replaces the file and keeps the old one beside it.
    fn reseed(&mut self, path: &str, text: &str) -> Result<ScaffoldStep> {
        let mut step = self.seed(path, text)?;
        if step.outcome == ScaffoldOutcome::YOURS && !self.force {
            step.outcome = ScaffoldOutcome::NEEDS_FORCE;
        } else if step.outcome == ScaffoldOutcome::YOURS {
            let backup = first_free(|suffix| {
                Some(format!("{path}.orig{suffix}")).filter(|backup| !self.has(backup))
            });
            if !self.dry_run {
                let (file, old) = (self.root.join(path), self.root.join(&backup));
                std::fs::rename(&file, &old).at("create", &old)?;
                self.created.push((file, Some(old)));
                self.create(path, text)?;
            }
            step.outcome = ScaffoldOutcome::Updated(format!("yours is now {backup}"));
        }
        Ok(step)
    }

    /// Generates INDEX.md, unless there is one.
    pub(crate) fn index(&mut self) -> Result<ScaffoldStep> {
        let outcome = match fs::read_text(&self.root.join(index::FILE)) {
            _ if !self.has(index::FILE) => ScaffoldOutcome::Added,
            Ok(text) if is_generated(&text) => ScaffoldOutcome::Unchanged,
            _ => ScaffoldOutcome::Skipped("yours is kept; rename it to get a generated one"),
        };
        if outcome == ScaffoldOutcome::Added && !self.dry_run {
            self.will_create(&self.root.join(index::FILE));
            index::refresh(&self.root, &Records::load(&self.root))?;
        }
        Ok(ScaffoldStep { path: index::FILE.into(), outcome })
    }

    /// Whether a write to `path` would follow a link, and so could land anywhere.
    pub(crate) fn is_linked(&self, path: &str) -> bool {
        Utf8Path::new(path).ancestors().any(|part| self.root.join(part).is_symlink())
    }

    fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }
}

impl Drop for Scaffold {
    fn drop(&mut self) {
        for (path, old) in self.created.iter().rev() {
            // The error that caused this is the one to report.
            let _ = match old {
                Some(old) => std::fs::rename(old, path),
                None if path.is_dir() => std::fs::remove_dir(path),
                None => std::fs::remove_file(path),
            };
        }
    }
}
