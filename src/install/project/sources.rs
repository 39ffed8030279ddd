//! Fetches each declared source, at its locked revision or at its newest.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use serde::Serialize;

use super::declaration::Declaration;
use crate::base::fs;
use crate::base::refusal::refuse;
use crate::base::tree::FileTree;
use crate::install::address::SourceAddress;
use crate::install::fetch::{Fetched, Fetcher, Newest, address, short};
use crate::model::config::{DeclaredSource, LOCK};

/// What a command may do to the lock.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Pinning {
    /// Nothing. The command is refused unless the lock is exactly right.
    Locked,
    /// Follow `ccgm.toml`, and keep the revision of each source that is declared as it was.
    Keep,
    /// Also move these sources to their newest revisions, or all of them if none is named.
    Update(Vec<String>),
}

/// The files of every source, and the terms on which they were fetched.
#[derive(Debug)]
pub(crate) struct Sources {
    pub(super) by_name: BTreeMap<String, FetchedSource>,
    pub(crate) pinning: Pinning,
}

#[derive(Debug)]
pub(super) struct FetchedSource {
    pub(super) origin: SourceAddress,
    pub(super) files: Fetched,
    /// Whether the revision came from the lock, so that the content cannot have changed.
    pub(super) is_pinned: bool,
}

/// A source that has moved on from its locked revision.
#[derive(Debug, Serialize)]
pub(crate) struct Newer {
    pub(crate) source: String,
    locked: String,
    newest: String,
    #[serde(skip)]
    is_tag: bool,
}

impl fmt::Display for Newer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, locked, newest, is_tag } = self;
        let moved = if *is_tag { ", because its tag has moved" } else { "" };
        write!(f, "`{source}` has a newer revision{moved}: {} -> {}", short(locked), short(newest))
    }
}

impl Declaration {
    pub(crate) fn fetch(&self, fetcher: &Fetcher, pinning: Pinning) -> Result<Sources> {
        match (&pinning, self.mismatch()) {
            (Pinning::Locked, Some(why)) => refuse!(
                "`--locked` cannot use {LOCK}, as {why}; run `ccgm install`, and commit the lock"
            ),
            (Pinning::Update(names), _) => names
                .iter()
                .try_for_each(|name| self.ensure_declared(name, "see its `[sources]`"))?,
            _ => {}
        }
        let fetch = |(name, source): (&String, &DeclaredSource)| {
            let moves = matches!(&pinning, Pinning::Update(names) if names.is_empty() || names.contains(name));
            if !moves && self.conflict.iter().flatten().any(|contested| contested == name) {
                refuse!(
                    "{LOCK} has a merge conflict, and both sides may have moved the source `{name}`; \
                     lock its newest revision with `ccgm update {name}`, or keep one side's by hand"
                );
            }
            let locked = self.locked_revision(name).filter(|_| !moves);
            let origin = self.origin(source);
            let files = self.in_version(source).map_or_else(|| origin.files(fetcher, locked), Ok);
            let files = files.with_context(|| match locked {
                Some(_) => format!(
                    "cannot get the source `{name}` as it is locked \
                     (`ccgm update {name}` locks what it has now)"
                ),
                None => format!("cannot get the source `{name}`"),
            })?;
            Ok((name.clone(), FetchedSource { origin, files, is_pinned: locked.is_some() }))
        };
        let by_name = self.config.sources.iter().map(fetch).collect::<Result<_>>()?;
        Ok(Sources { by_name, pinning })
    }

    /// A source that is a folder of the project's own repository, as the version has it.
    pub(super) fn in_version(&self, source: &DeclaredSource) -> Option<Fetched> {
        let DeclaredSource::Path(path) = source else { return None };
        let folder = self.version.as_ref().filter(|tree| tree.is_folder(path))?.enter(path)?;
        Some(Fetched::new(folder, None))
    }

    /// Asks each locked source for its newest revision, and lists those that have another.
    pub(crate) fn newer(&self, fetcher: &Fetcher) -> impl Iterator<Item = Result<Newer>> {
        self.config.sources.iter().filter_map(move |(name, source)| {
            let locked = self.locked_revision(name)?.to_owned();
            let newest = self.origin(source).newest(fetcher);
            let newest = newest.with_context(|| format!("cannot read the source `{name}`"));
            match newest {
                Ok(Some(Newest { revision: newest, is_tag })) if newest != locked => {
                    Some(Ok(Newer { source: name.clone(), locked, newest, is_tag }))
                }
                other => other.err().map(Err),
            }
        })
    }

    /// The revision to fetch. A path has none, as it can only be read as it is now.
    pub(super) fn locked_revision(&self, name: &str) -> Option<&str> {
        let (source, locked) =
            (self.config.sources.get(name)?, self.lock.as_ref()?.sources.get(name)?);
        locked
            .revision()
            .filter(|_| locked.is_for(source) && !matches!(source, DeclaredSource::Path(_)))
    }

    fn origin(&self, source: &DeclaredSource) -> SourceAddress {
        let absolute = |path: &str| fs::resolve(&self.root.join(path));
        match source {
            DeclaredSource::Git { address, reference } if address::is_path(address) => {
                SourceAddress::git(absolute(address).as_str(), reference.as_deref())
            }
            DeclaredSource::Git { address, reference } => {
                SourceAddress::git(address, reference.as_deref())
            }
            DeclaredSource::Url(url) => SourceAddress::Url(url.clone()),
            DeclaredSource::Path(path) => match absolute(path.as_str()) {
                path if path.is_file() => SourceAddress::Bundle(path),
                path => SourceAddress::Folder(path),
            },
        }
    }
}
