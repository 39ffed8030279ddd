//! Reads the parts of a source folder that are asked for, and keeps account of all the rest.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::private;
use crate::diagnostic::Source;
use crate::fs::{self, Confined};
use crate::refusal::refuse;
use crate::{json, secrets};

const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: usize = 512 << 20;

#[derive(Debug)]
pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) executable: bool,
}

impl File {
    pub(super) fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok()
    }
}

#[derive(Debug)]
pub(super) struct Tree {
    /// Has no links in it. Every other path is relative to it.
    pub(super) dir: Utf8PathBuf,
    pub(super) left: BTreeMap<String, String>,
    follow_links: bool,
    /// Every path that has been taken or left.
    seen: BTreeSet<Utf8PathBuf>,
    bytes: usize,
}

impl Tree {
    pub(super) fn new(dir: &Utf8Path, follow_links: bool) -> Self {
        Self {
            dir: dir.to_owned(),
            left: BTreeMap::new(),
            follow_links,
            seen: BTreeSet::new(),
            bytes: 0,
        }
    }

    /// The files at or below `path` that may be copied, and that have not been asked for before.
    pub(super) fn take(&mut self, path: &Utf8Path) -> Result<Vec<(Utf8PathBuf, File)>> {
        let mut files = Vec::new();
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            if !self.visit(&path) {
                continue;
            }
            if self.seen.len() > MAX_ENTRIES || self.bytes > MAX_BYTES {
                let limit = format!("{MAX_ENTRIES} files or {} MiB", MAX_BYTES >> 20);
                refuse!("{} holds more than {limit}; import its parts one by one", self.dir);
            }
            let read = self.locate(&path).and_then(|real| {
                if real.is_dir() {
                    let names = fs::list(&real).map_err(unreadable)?;
                    pending.extend(names.into_iter().map(|name| path.join(name)));
                } else {
                    files.push((path.clone(), self.read(&real)?));
                }
                Ok(())
            });
            if let Err(why) = read {
                self.leave(path, why);
            }
        }
        Ok(files)
    }

    /// A JSON object that is read for its values, if it is there.
    pub(super) fn json(&mut self, path: &Utf8Path) -> Result<Option<Value>> {
        if !self.visit(path) {
            return Ok(None);
        }
        if let Err(why) = self.locate(path) {
            self.leave(path, why);
            return Ok(None);
        }
        let source = Source::read(&self.dir, &self.dir.join(path))?;
        let mut findings = Vec::new();
        match (json::parse(&source, &mut findings), findings.pop()) {
            (Some(node), _) if node.as_object().is_some() => Ok(Some(node.to_value())),
            (None, Some(fault)) => Err(fault.into()),
            _ => refuse!("{} is not a JSON object; mend it and import again", source.path),
        }
    }

    /// The README and the licence, which a module keeps and does not install.
    pub(super) fn papers(&mut self) -> Result<BTreeMap<Utf8PathBuf, File>> {
        let mut papers = BTreeMap::new();
        for name in fs::list(&self.dir)? {
            if ["README", "LICENSE", "LICENCE", "NOTICE"].iter().any(|stem| name.starts_with(stem))
            {
                papers.extend(self.take(name.as_str().into())?);
            }
        }
        Ok(papers)
    }

    pub(super) fn leave(&mut self, path: impl Into<Utf8PathBuf>, why: impl Into<String>) {
        let path = path.into();
        let slash = if self.dir.join(&path).is_dir() { "/" } else { "" };
        self.left.insert(format!("{path}{slash}"), why.into());
        self.seen.insert(path);
    }

    /// Lists what was never asked for. A folder of which nothing was taken is one entry.
    pub(super) fn leave_the_rest(&mut self, why: &str) -> Result<()> {
        let mut pending = vec![Utf8PathBuf::new()];
        while let Some(path) = pending.pop() {
            let first_below =
                self.seen.range(path.clone()..).next().filter(|seen| seen.starts_with(&path));
            match first_below {
                Some(seen) if *seen == path => {}
                None if !path.as_str().is_empty() => {
                    let why = private::why(&path).unwrap_or(why);
                    self.leave(path, why);
                }
                _ => pending
                    .extend(fs::list(&self.dir.join(&path))?.iter().map(|name| path.join(name))),
            }
        }
        Ok(())
    }

    /// Whether `path` exists and is new.
    fn visit(&mut self, path: &Utf8Path) -> bool {
        self.dir.join(path).symlink_metadata().is_ok() && self.seen.insert(path.to_owned())
    }

    /// Where `path` really is, or why it stays behind.
    fn locate(&self, path: &Utf8Path) -> Result<Utf8PathBuf, String> {
        let given = self.dir.join(path);
        let real = fs::resolve(&given);
        let inside = real.strip_prefix(&self.dir).ok();
        let behind_link = || match inside {
            Some(inside) if inside == path => None,
            Some(inside) => private::why(inside),
            None => private::why_anywhere(real.file_name()?.into()),
        };
        let is_loop =
            || given.ancestors().skip(1).any(|above| fs::resolve(above).starts_with(&real));
        if let Some(why) = private::why_anywhere(path).or_else(behind_link) {
            Err(why.to_owned())
        } else if inside.is_none() && !self.follow_links {
            Err("links to outside the folder; `--follow-links` copies it".to_owned())
        } else if given.is_symlink() && is_loop() {
            Err("links to a folder above itself".to_owned())
        } else if !path.as_str().is_empty() && path.as_str().parse::<Confined>().is_err() {
            Err("has a name that cannot be installed".to_owned())
        } else {
            Ok(real)
        }
    }

    fn read(&mut self, real: &Utf8Path) -> Result<File, String> {
        let (bytes, metadata) = fs::read_with_metadata(real).map_err(unreadable)?;
        self.bytes += bytes.len();
        if let Some(secret) = secrets::find(&String::from_utf8_lossy(&bytes)).next() {
            return Err(format!("holds a credential ({})", secret.kind));
        }
        Ok(File { bytes, executable: fs::is_executable(&metadata) })
    }
}

fn unreadable(error: fs::Error) -> String {
    format!("cannot be read: {}", error.cause)
}
