//! Takes the files of a source that are asked for and may be copied, and keeps account of all the
//! rest.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::credentials;
use crate::base::fs::{self, Confined};
use crate::base::refusal::refuse;
use crate::base::tree::{self, File, FileTree};
use crate::model::layout::Layout;
use crate::model::layout::private::{self, Privacy};

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 512 << 20;

pub(super) fn text(file: &File) -> Option<&str> {
    str::from_utf8(&file.bytes).ok()
}

/// Its paths are those of the tree.
#[derive(Debug)]
pub(super) struct Intake<'a> {
    pub(super) tree: &'a dyn FileTree,
    /// The folder that is imported.
    pub(super) top: Utf8PathBuf,
    /// What stays behind, by its path from `top`, and why.
    pub(super) left: BTreeMap<String, String>,
    /// The scripts that hooks run. These are set-up even among history and local settings.
    pub(super) hook_scripts: BTreeSet<Utf8PathBuf>,
    layout: Layout,
    follow_links: bool,
    /// Every path that has been taken or left.
    seen: BTreeSet<Utf8PathBuf>,
    bytes: usize,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        tree: &'a dyn FileTree,
        top: Utf8PathBuf,
        layout: Layout,
        follow_links: bool,
    ) -> Self {
        let (left, hook_scripts, seen) = Default::default();
        Self { tree, top, left, hook_scripts, layout, follow_links, seen, bytes: 0 }
    }

    pub(super) fn names(&self, folder: &Utf8Path) -> fs::Result<Vec<String>> {
        Ok(self.tree.list(folder)?.into_iter().map(|entry| entry.name).collect())
    }

    /// The files at or below `path` that may be copied, and that have not been asked for before.
    pub(super) fn take(&mut self, path: &Utf8Path) -> Result<Vec<(Utf8PathBuf, File)>> {
        let mut files = Vec::new();
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            if self.seen.contains(&path) || !self.tree.exists(&path) || !self.admit(&path) {
                continue;
            }
            if self.seen.len() > MAX_ENTRIES || self.bytes > MAX_BYTES {
                let limit = format!("{MAX_ENTRIES} files or {} MiB", MAX_BYTES >> 20);
                refuse!("the source holds more than {limit}; import its parts one by one");
            }
            let read = if self.tree.is_folder(&path) {
                let names = self.names(&path).map_err(unreadable);
                names.map(|names| pending.extend(names.iter().map(|name| path.join(name))))
            } else {
                self.read(&path).map(|file| files.push((path.clone(), file)))
            };
            if let Err(why) = read {
                self.leave(&path, why);
            }
        }
        let ignored = self.leave_ignored(&Vec::from_iter(files.iter().map(|(path, _)| &**path)));
        files.retain(|(path, _)| !ignored.contains(path));
        Ok(files)
    }

    /// Lists and returns the `files` that git ignores. A module is meant to be committed, and their
    /// owner has said that these are not.
    pub(super) fn leave_ignored(&mut self, files: &[&Utf8Path]) -> Vec<Utf8PathBuf> {
        if files.is_empty() {
            return Vec::new();
        }
        let ignored = self.tree.leading_to_ignored(files);
        for path in &ignored {
            self.leave(path, "git ignores it");
        }
        ignored
    }

    /// Whether a path may be used. If not, it is listed with the reason.
    pub(super) fn admit(&mut self, path: &Utf8Path) -> bool {
        self.seen.insert(path.to_owned());
        self.why_not(path).map(|why| self.leave(path, why)).is_none()
    }

    pub(super) fn leave(&mut self, path: &Utf8Path, why: impl Into<String>) {
        let slash = if self.tree.is_folder(path) { "/" } else { "" };
        let shown = match path.strip_prefix(&self.top) {
            Ok(inside) => format!("{inside}{slash}"),
            Err(_) => format!("{}{path}{slash}", "../".repeat(self.top.iter().count())),
        };
        self.left.insert(shown, why.into());
        self.seen.insert(path.to_owned());
    }

    pub(super) fn leave_if_present(&mut self, path: &Utf8Path, why: &str) {
        if tree::is_inside(path) && self.tree.exists(path) && !self.seen.contains(path) {
            self.leave(path, why);
        }
    }

    /// Lists what was never asked for. A folder of which nothing was taken is one entry.
    pub(super) fn leave_the_rest(&mut self, why: &str) -> Result<()> {
        let mut pending = vec![self.top.clone()];
        while let Some(path) = pending.pop() {
            let first_below =
                self.seen.range(path.clone()..).next().filter(|seen| seen.starts_with(&path));
            match first_below {
                Some(seen) if *seen == path => {}
                None if path != self.top => {
                    let why =
                        self.why_private(&path).map_or(why.to_owned(), |reason| reason.to_string());
                    self.leave(&path, why);
                }
                _ => pending.extend(self.names(&path)?.iter().map(|name| path.join(name))),
            }
        }
        Ok(())
    }

    fn why_not(&self, path: &Utf8Path) -> Option<String> {
        let real = self.tree.real_path(path);
        let stays_inside = tree::is_inside(&real) && !path.starts_with(&self.top);
        let inside = real
            .strip_prefix(self.tree.real_path(&self.top))
            .ok()
            .filter(|path| tree::is_inside(path));
        let linked = inside.map_or_else(
            || real.file_name().unwrap_or_default().into(),
            |path| self.top.join(path),
        );
        let is_loop =
            || path.ancestors().skip(1).any(|above| self.tree.real_path(above).starts_with(&real));
        if let Some(why) = self.why_private(path).or_else(|| self.why_private(&linked)) {
            Some(why.to_string())
        } else if inside.is_none() && !stays_inside && !self.follow_links {
            Some("links to outside the folder; `--follow-links` copies it".to_owned())
        } else if real != path && self.tree.is_folder(path) && is_loop() {
            Some("links to a folder above itself".to_owned())
        } else if path != "" && path.as_str().parse::<Confined>().is_err() {
            Some("has a name that cannot be installed".to_owned())
        } else {
            None
        }
    }

    /// A file that only has the name of a key is judged by its content, once it is read.
    fn why_private(&self, path: &Utf8Path) -> Option<Privacy> {
        let is_state = private::is_client_state(path, self.layout)
            || (path.extension() == Some("jsonl")
                && self.layout != Layout::Plugin
                && self.layout != Layout::Skills
                && !path.iter().any(|part| part == "skills"));
        let inside = path.strip_prefix(&self.top).unwrap_or(path);
        let by_name =
            inside.iter().filter_map(private::reason).find(|&why| why != Privacy::MayBeKey);
        if self.hook_scripts.contains(path) {
            return by_name;
        }
        (by_name.or(is_state.then_some(Privacy::History)))
            .or(private::is_personal(path).then_some(Privacy::Personal))
    }

    fn read(&mut self, path: &Utf8Path) -> Result<File, String> {
        let file = self.tree.read(path).map_err(unreadable)?;
        self.bytes += file.bytes.len();
        credentials::in_file(path, &file.bytes).map_or(Ok(file), Err)
    }
}

fn unreadable(error: fs::FileError) -> String {
    format!("cannot be read: {}", error.cause)
}
