//! The trash, which keeps the ignored files of removed worktrees for a while.
//!
//! A file lies at `ccgm-trash/DAY/WORKTREE/PATH` in the git directory. It is on the same disk as
//! most worktrees there, and neither `git clean` nor a build finds it.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;
use walkdir::WalkDir;

use super::repository::{Repository, Worktree};
use crate::base::fs::{self, At};
use crate::base::text::{self, count};

const FOLDER: &str = "ccgm-trash";
const KEPT_DAYS: i64 = 30;

#[derive(Debug)]
pub(crate) struct Trash {
    dir: Utf8PathBuf,
}

/// A folder in the trash, or the trash itself.
#[derive(Debug, Serialize)]
pub(crate) struct Trashed {
    pub(super) path: Utf8PathBuf,
    pub(crate) files: usize,
    pub(super) bytes: u64,
}

impl Repository {
    pub(crate) fn trash(&self) -> Trash {
        Trash { dir: self.main.git_dir.join(FOLDER) }
    }
}

impl Trash {
    /// Where these files of a worktree would go, and how large they are.
    pub(super) fn plan(&self, worktree: &Worktree, files: &[PathBuf], today: Date) -> Trashed {
        // Git gives each record a name that no other one has, though a later one may have it again.
        let name = worktree.git_dir.file_name().unwrap_or_default();
        let day = self.dir.join(today.to_string());
        let (mut path, mut number) = (day.join(name), 1);
        while path.exists() {
            number += 1;
            path = day.join(format!("{name}-{number}"));
        }
        let bytes = files.iter().map(|file| size(&worktree.path.as_std_path().join(file)));
        Trashed { path, files: files.len(), bytes: bytes.sum() }
    }

    /// Puts the files at `to`. They also stay in `from`, so an interrupted sweep harms no worktree.
    pub(super) fn store(&self, from: &Utf8Path, files: &[PathBuf], to: &Utf8Path) -> Result<()> {
        // The files may have been private only through the modes of their folders.
        let day = to.parent().unwrap_or(&self.dir);
        DirBuilder::new().recursive(true).mode(0o700).create(day).at("create", day)?;
        std::fs::create_dir(to).at("create", to)?;
        let stored = files.iter().try_for_each(|file| {
            duplicate(&from.as_std_path().join(file), &to.as_std_path().join(file))
                .with_context(|| format!("cannot put {} into {to}", file.display()))
        });
        // Every file is still in the worktree, so a half-filled folder only takes up space.
        stored.inspect_err(|_| drop(std::fs::remove_dir_all(to)))
    }

    /// Deletes what has had its time. A folder whose name is no date is the user's, and stays.
    pub(crate) fn expire(&self, today: Date) -> Result<()> {
        for name in fs::list(&self.dir)? {
            if name.parse::<Date>().is_ok_and(|day| day < today - KEPT_DAYS.days()) {
                delete(&self.dir.join(name))?;
            }
        }
        Ok(())
    }

    pub(crate) fn empty(&self) -> Result<()> {
        fs::list(&self.dir)?.iter().try_for_each(|name| delete(&self.dir.join(name)))
    }

    pub(crate) fn total(&self) -> Trashed {
        Trashed::at(self.dir.clone())
    }

    /// The folder of each removed worktree, oldest first.
    pub(crate) fn folders(&self) -> Result<Vec<Trashed>> {
        let mut folders = Vec::new();
        for day in fs::list(&self.dir)?.iter().map(|day| self.dir.join(day)) {
            folders.extend(fs::list(&day)?.iter().map(|name| Trashed::at(day.join(name))));
        }
        Ok(folders)
    }
}

impl Trashed {
    fn at(path: Utf8PathBuf) -> Self {
        let entries = WalkDir::new(&path).into_iter().flatten();
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        let sizes = Vec::from_iter(files.map(|file| size(file.path())));
        Self { path, files: sizes.len(), bytes: sizes.iter().sum() }
    }
}

impl std::fmt::Display for Trashed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, files, bytes } = self;
        write!(f, "{} ({}) in {path}", count(*files, "file"), text::size(*bytes))
    }
}

/// The disk space that a file, a link or a folder's own list takes.
pub(super) fn size(path: &Path) -> u64 {
    const BLOCK_BYTES: u64 = 512;
    path.symlink_metadata().map_or(0, |file| file.blocks() * BLOCK_BYTES)
}

/// A hard link costs neither time nor space. It cannot reach another disk, but a copy can.
fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::create_dir_all(to.parent().unwrap_or(to))?;
    if from.is_symlink() {
        return symlink(from.read_link()?, to);
    }
    std::fs::hard_link(from, to).or_else(|_| std::fs::copy(from, to).map(drop))
}

fn delete(path: &Utf8Path) -> Result<()> {
    let remove = if path.is_dir() { std::fs::remove_dir_all } else { std::fs::remove_file };
    Ok(remove(path).at("delete", path)?)
}
