//! Lays out, in an empty folder, a source that is not a folder yet.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result};
use camino::Utf8Path;
use flate2::read::GzDecoder;

use crate::fs::{self, Confined, Optional};
use crate::git::Git;
use crate::refusal::{Refusal, refuse};
use crate::render::bundle::{FORMAT_VERSION, PLAN, SUMS};
use crate::text::sha256;

const MAX_UNPACKED_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 100_000;

/// Path, run bit and bytes of each file, as `build.rs` lists them.
const BUILT_IN: &[(&str, bool, &[u8])] = include!(concat!(env!("OUT_DIR"), "/collection.rs"));

pub(super) fn built_in(root: &Utf8Path) -> Result<()> {
    BUILT_IN
        .iter()
        .try_for_each(|&(path, executable, bytes)| write(&root.join(path), executable, bytes))
}

fn write(path: &Utf8Path, executable: bool, bytes: &[u8]) -> Result<()> {
    Ok(fs::write_new(path, bytes, if executable { 0o755 } else { 0o644 })?)
}

/// Fetches one commit and no history.
pub(super) fn checkout(url: &str, name: Option<&str>, root: &Utf8Path) -> Result<()> {
    let git = Git::at(root);
    let name = name.unwrap_or("HEAD");
    git.run(&["init", "--quiet", "--template="])?;
    let commit = match git.run(&["fetch", "--quiet", "--depth=1", "--", url, name]) {
        Ok(_) => "FETCH_HEAD",
        // Only the history can tell which commit an abbreviated hash means.
        Err(_) if name.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            git.run(&[
                "fetch",
                "--quiet",
                "--tags",
                "--",
                url,
                "refs/heads/*:refs/remotes/origin/*",
            ])?;
            name
        }
        Err(error) => return Err(error.into()),
    };
    git.run(&["read-tree", "-u", "--reset", commit])?;
    Ok(())
}

/// Unpacks a bundle once it matches the `SHA256SUMS` beside it, if any, and each of its files
/// matches the one inside it.
pub(super) fn bundle(path: &Utf8Path, root: &Utf8Path) -> Result<()> {
    let files = verified(path).with_context(|| {
        Refusal(format!("{path} is no sound bundle (download or build it again)"))
    })?;
    let plan = files.iter().find(|(path, _)| path.as_str() == PLAN);
    let plan =
        plan.and_then(|(_, file)| serde_json::from_slice::<serde_json::Value>(&file.bytes).ok());
    if plan.and_then(|plan| plan["formatVersion"].as_u64()) > Some(FORMAT_VERSION) {
        refuse!("{path} was built by a newer ccgm; upgrade this one");
    }
    files.iter().try_for_each(|(path, file)| write(&root.join(path), file.executable, &file.bytes))
}

struct Packed {
    executable: bool,
    bytes: Vec<u8>,
}

fn verified(path: &Utf8Path) -> Result<BTreeMap<Confined, Packed>> {
    let archive = fs::read(path)?;
    let beside = fs::read_text(&path.with_file_name(SUMS)).optional()?.unwrap_or_default();
    if sums(&beside)
        .get(path.file_name().unwrap_or_default())
        .is_some_and(|sum| *sum != sha256(&archive))
    {
        refuse!("its hash is not the one in the {SUMS} beside it");
    }
    let mut files = entries(&archive)?;
    let listed = files.remove(&SUMS.parse()?).with_context(|| format!("it holds no {SUMS}"))?;
    let listed = String::from_utf8(listed.bytes)?;
    let mut listed = sums(&listed);
    for (path, file) in &files {
        if listed.remove(path.as_str()) != Some(&sha256(&file.bytes)) {
            refuse!("the hash of {path} is not the one in its {SUMS}");
        }
    }
    match listed.keys().next() {
        Some(missing) => refuse!("it lacks {missing}"),
        None => Ok(files),
    }
}

/// Only regular files with confined paths are taken, so nothing can land outside the folder.
fn entries(archive: &[u8]) -> Result<BTreeMap<Confined, Packed>> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(MAX_UNPACKED_BYTES));
    let mut files = BTreeMap::new();
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        if count == MAX_ENTRIES
            || entry.raw_file_position().saturating_add(entry.size()) >= MAX_UNPACKED_BYTES
        {
            refuse!(
                "it unpacks to more than {MAX_ENTRIES} files or {} MiB",
                MAX_UNPACKED_BYTES >> 20
            );
        }
        let name = String::from_utf8(entry.path_bytes().into_owned())?;
        let path = match (entry.header().entry_type(), name.parse()) {
            (tar::EntryType::Directory, _) => continue,
            (tar::EntryType::Regular, Ok(path)) => path,
            (_, Err(why)) => refuse!("the entry {name:?} {why}"),
            (_, Ok(_)) => refuse!("the entry {name:?} is not a regular file"),
        };
        let mut file =
            Packed { executable: entry.header().mode()? & 0o111 != 0, bytes: Vec::new() };
        entry.read_to_end(&mut file.bytes)?;
        files.insert(path, file);
    }
    Ok(files)
}

/// Each path's hash, from lines as `sha256sum` prints them.
fn sums(text: &str) -> BTreeMap<&str, &str> {
    let lines = text.lines().filter_map(|line| line.trim().split_once(' '));
    lines
        .map(|(sum, path)| (path.trim_start_matches([' ', '*']).trim_start_matches("./"), sum))
        .collect()
}
