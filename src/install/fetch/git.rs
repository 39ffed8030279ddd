//! Fetches one commit of a repository with the user's own git, and so with their credentials.
//!
//! Nothing is checked out. The files are read from git's objects, so no filter, hook or setting
//! such as `core.autocrlf` can make two machines see different bytes.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::address;
use super::fetcher::{Fetched, Fetcher, is_hash, short};
use crate::base::git::Git;
use crate::base::refusal::refuse;
use crate::base::tree::{self, Revision};
use crate::model::config::is_git_address;

/// How deep submodules may lie within submodules.
const MAX_DEPTH: u8 = 4;

/// Settings for every git command that talks to a source.
const SETTINGS: [&str; 6] = [
    "protocol.ext.allow=never",
    // A server that sends nothing for a minute has failed.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
    // One pack is quicker to write and to read than a file for each object.
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// A remote repository, and the branch, tag or commit that is wanted from it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GitSource<'a> {
    pub(crate) fetcher: &'a Fetcher,
    pub(crate) address: &'a str,
    /// `None` stands for the default branch.
    pub(crate) reference: Option<&'a str>,
}

/// The revision that a source has now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Newest {
    pub(crate) revision: String,
    /// Whether the source names a tag, which is not expected to move.
    pub(crate) is_tag: bool,
}

/// The hash of each ref of a repository, by its full name.
type Refs = HashMap<String, String>;

impl GitSource<'_> {
    /// The files at the `locked` commit, or else at the commit that the ref names now.
    pub(crate) fn fetch(&self, locked: Option<&str>) -> Result<Fetched> {
        let mut missing = Vec::new();
        let (commit, tree) = self.files(locked, 0, &mut missing)?;
        Ok(Fetched { missing, ..Fetched::new(tree, Some(commit)) })
    }

    /// Asks the server where the ref is now. A commit never moves, so for one there is no answer.
    pub(crate) fn newest(&self) -> Result<Option<Newest>> {
        Ok(self.look_up(&self.refs()?)?.map(|(_, newest)| newest))
    }

    /// Fails unless the address leads to a repository that has something in it.
    pub(crate) fn probe(&self) -> Result<()> {
        self.refs().map(drop)
    }

    fn files(
        &self,
        locked: Option<&str>,
        depth: u8,
        missing: &mut Vec<(Utf8PathBuf, String)>,
    ) -> Result<(String, Revision)> {
        let mut read = |commit: &str, dir: &Utf8Path| {
            let git = Git::at(dir);
            let tree = tree::revision_with(&git, commit, &mut |path, inner| {
                let mut below = Vec::new();
                let found = self.submodule_address(&git, commit, path, depth).and_then(|address| {
                    let submodule =
                        GitSource { address: &address, reference: Some(inner), ..*self };
                    submodule.files(None, depth + 1, &mut below)
                });
                missing.extend(below.into_iter().map(|(inner, why)| (path.join(inner), why)));
                let found = found.map_err(|why| missing.push((path.into(), format!("{why:#}"))));
                found.ok().map(|(_, tree)| tree)
            });
            tree.map(|tree| (commit.to_owned(), tree))
        };
        let mut cached = |commit: &str| {
            let dir = self.fetcher.cache.repository(commit)?;
            // A damaged entry is removed, so that it can be fetched again.
            read(commit, &dir).inspect_err(|_| drop(std::fs::remove_dir_all(&dir))).ok()
        };
        if let Some(found) =
            locked.or(self.reference).filter(|text| is_hash(text)).and_then(&mut cached)
        {
            return Ok(found);
        }
        self.fetcher.announce(self.address);
        let refs = self.refs()?;
        // A locked commit is still wanted when its branch has been deleted.
        let found = self.look_up(&refs).or_else(|error| locked.map(|_| None).ok_or(error))?;
        let (name, newest) = found.unzip();
        if let (Some(locked), Some(Newest { revision, is_tag: true })) = (locked, &newest)
            && locked != revision
        {
            refuse!(
                "the tag `{}` has moved from {} to {}; to keep what is locked, set `ref = \"{locked}\"`",
                self.reference.unwrap_or_default(),
                short(locked),
                short(revision)
            );
        }
        let newest = newest.map(|newest| newest.revision);
        let wanted = locked.or(newest.as_deref()).or(self.reference).unwrap_or_default();
        if let Some(found) = Some(wanted).filter(|text| is_hash(text)).and_then(&mut cached) {
            return Ok(found);
        }
        let (commit, dir) = self.download(wanted, name.as_deref(), &refs)?;
        read(&commit, &dir)
    }

    fn refs(&self) -> Result<Refs> {
        let listing = self.run("/".into(), &["ls-remote", "--", self.address])?;
        let rows = listing.lines().filter_map(|line| line.split_once('\t'));
        let rows = rows.filter(|(hash, _)| is_hash(hash));
        let refs: Refs = rows.map(|(hash, name)| (name.into(), hash.into())).collect();
        ensure!(!refs.is_empty(), "the repository has no commits");
        Ok(refs)
    }

    /// The ref's full name and its commit. It is `None` for what can only be a commit's hash.
    fn look_up(&self, refs: &Refs) -> Result<Option<(String, Newest)>> {
        let name = self.reference.unwrap_or("HEAD");
        // This is the order in which git itself tries them.
        let candidates =
            ["", "refs/", "refs/tags/", "refs/heads/"].map(|prefix| format!("{prefix}{name}"));
        let found = candidates.into_iter().filter(|_| !is_hash(name)).find_map(|full| {
            // An annotated tag is listed twice, and `^{}` marks the commit that it points to.
            let revision = refs.get(&format!("{full}^{{}}")).or(refs.get(&full))?.to_owned();
            Some((full.clone(), Newest { revision, is_tag: full.starts_with("refs/tags/") }))
        });
        if found.is_none() && !name.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            match self.reference {
                Some(name) => bail!("the repository has no branch or tag `{name}`"),
                None => bail!("the repository has no default branch; name a branch or a tag"),
            }
        }
        Ok(found)
    }

    /// Fetches the commit `wanted` into the cache, and returns its full hash and its folder.
    fn download(
        &self,
        wanted: &str,
        name: Option<&str>,
        refs: &Refs,
    ) -> Result<(String, Utf8PathBuf)> {
        let (_guard, dir) = self.fetcher.cache.scratch()?;
        let is_sha256 = refs.values().any(|hash| hash.len() == 64);
        let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        Git::at(&dir).run(&["init", "--quiet", "--template=", format])?;
        let fetch = |option, names: &[&str]| {
            let start = ["fetch", "--quiet", "--no-recurse-submodules", option, "--", self.address];
            self.run(&dir, &[&start, names].concat())
        };
        // Only the history can tell what an abbreviated hash means. Also, some servers refuse to
        // send a commit by its hash, and a plain file server cannot leave the history out.
        if !is_hash(wanted) || fetch("--depth=1", &[wanted]).is_err() {
            let branches = "refs/heads/*:refs/remotes/origin/*";
            fetch("--tags", &Vec::from_iter([branches].into_iter().chain(name)))?;
        }
        let commit = format!("{wanted}^{{commit}}");
        let Some(commit) = Git::at(&dir).query(&["rev-parse", "--quiet", "--verify", &commit])?
        else {
            bail!("the repository has no commit {wanted}; its history may have been rewritten");
        };
        let dir = self.fetcher.cache.keep(&dir, &commit)?;
        Ok((commit, dir))
    }

    /// Where `.gitmodules` says that the submodule at `path` comes from.
    fn submodule_address(
        &self,
        git: &Git,
        commit: &str,
        path: &Utf8Path,
        depth: u8,
    ) -> Result<String> {
        ensure!(depth < MAX_DEPTH, "submodules are nested more than {MAX_DEPTH} deep");
        let file = format!("{commit}:.gitmodules");
        let settings =
            git.run(&["config", "--no-includes", "--null", "--list", "--blob", &file])?;
        let mut settings = settings.split('\0').filter_map(|setting| setting.split_once('\n'));
        let mut paths = settings.clone().filter(|&(_, value)| path == value);
        let section = paths.find_map(|(key, _)| key.strip_suffix(".path"));
        let written =
            settings.find(|(key, _)| section.is_some() && key.strip_suffix(".url") == section);
        let (_, written) = written.context(".gitmodules gives no address for it")?;
        let address = address::of_submodule(self.address, written);
        // Like git, do not let a remote repository read one on this machine.
        let is_allowed = address::is_local(self.address) || !address::is_local(&address);
        ensure!(is_git_address(&address) && is_allowed, "its address {written:?} is not allowed");
        Ok(address)
    }

    /// Runs git so that it fails where it would wait for an answer that nobody can give.
    fn run(&self, dir: &Utf8Path, args: &[&str]) -> Result<String> {
        let mut git = Git::at(dir).with_conditional_settings(&self.fetcher.folder, self.address);
        if !self.fetcher.has_terminal {
            // ssh opens the terminal itself, unless it is told to ask a program instead.
            git = git.with_variables([
                ("SSH_ASKPASS_REQUIRE", "force"),
                ("SSH_ASKPASS", "false"),
                ("GCM_INTERACTIVE", "never"),
            ]);
        }
        let settings = SETTINGS.into_iter().flat_map(|setting| ["-c", setting]);
        git.run(&Vec::from_iter(settings.chain(args.iter().copied()))).map_err(|error| {
            let hidden = address::without_credentials(self.address);
            anyhow::Error::msg(error.to_string().replace(self.address, &hidden))
        })
    }
}
