//! The output folder. A list in it names the files that ccgm wrote, so that a later build removes
//! those that are stale and nothing else.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use strum::VariantArray;

use crate::fs::{self, At, Confined, Optional};
use crate::records::Kind;
use crate::refusal::refuse;
use crate::render::Artefact;

/// One path on each line, below a comment that holds the format's version.
const LIST: &str = ".ccgm-files";
const HEADER: &str = "# ccgm output, format 1: the files that the next build may replace or remove";
const SOURCES: [&str; 8] =
    ["modules", "presets", "site", "docs", "templates", "founder", ".git", ".claude"];

/// A folder that holds no source and lies in none.
#[derive(Debug)]
pub(crate) struct Dist(Utf8PathBuf);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) written: usize,
    pub(crate) unchanged: usize,
    pub(crate) removed: usize,
}

impl Dist {
    /// `root` has no links in it, and `out` is absolute.
    pub(crate) fn new(root: &Utf8Path, out: &Utf8Path) -> Result<Self> {
        let real = fs::resolve(out);
        let advice = "name a folder of its own, such as `--out dist`";
        if root.starts_with(&real) {
            refuse!("the output folder {out} is or contains the root; {advice}");
        }
        for folder in SOURCES.into_iter().chain(Kind::VARIANTS.iter().map(|kind| kind.folder())) {
            let source = fs::resolve(&root.join(folder));
            if source.starts_with(&real) || real.starts_with(&source) {
                refuse!("the output folder {out} overlaps the source folder `{folder}`; {advice}");
            }
        }
        if real.exists() && !real.is_dir() {
            refuse!("the output folder {out} is a file; {advice}");
        }
        Ok(Self(real))
    }

    pub(crate) fn write(&self, artefacts: &[Artefact]) -> Result<Tally> {
        let paths = BTreeSet::from_iter(artefacts.iter().map(|artefact| artefact.path.as_str()));
        if self.0.exists() {
            self.update(artefacts, &paths)
        } else {
            self.create(artefacts, &paths)
        }
    }

    /// A new folder is filled under another name, and appears whole.
    fn create(&self, artefacts: &[Artefact], paths: &BTreeSet<&str>) -> Result<Tally> {
        let parent = self.0.parent().unwrap_or(&self.0);
        fs::create_dir_all(parent)?;
        let temp = tempfile::Builder::new().prefix(".ccgm-").suffix(".tmp").tempdir_in(parent);
        let temp = temp.at("create a folder in", parent)?;
        let draft = Utf8PathBuf::try_from(temp.path().join("out"))?;
        for folder in folders(paths) {
            fs::create_dir_all(&draft.join(folder))?;
        }
        artefacts.par_iter().try_for_each(|artefact| {
            let mut options = std::fs::File::options();
            let file = options
                .write(true)
                .create_new(true)
                .mode(mode(artefact))
                .open(draft.join(&artefact.path));
            file.and_then(|mut file| file.write_all(&artefact.bytes))
                .at("write", &self.0.join(&artefact.path))
        })?;
        fs::write_new(&draft.join(LIST), list(paths).as_bytes(), 0o644)?;
        std::fs::rename(&draft, &self.0).at("create", &self.0)?;
        Ok(Tally { written: artefacts.len(), ..Tally::default() })
    }

    fn update(&self, artefacts: &[Artefact], paths: &BTreeSet<&str>) -> Result<Tally> {
        let _lock = fs::lock(&self.0)?;
        let listed = fs::read_text(&self.0.join(LIST)).optional()?.unwrap_or_default();
        let is_confined = |line: &&str| line.parse::<Confined>().is_ok();
        let previous = BTreeSet::from_iter(listed.lines().skip(1).filter(is_confined));
        let all = paths | &previous;
        if let Some(link) =
            folders(&all).into_iter().map(|folder| self.0.join(folder)).find(|dir| dir.is_symlink())
        {
            refuse!(
                "{link} is a symbolic link, which ccgm does not write through; remove the link"
            );
        }
        let unlisted =
            artefacts.iter().filter(|artefact| !previous.contains(artefact.path.as_str()));
        if let Some(path) = unlisted
            .filter(|artefact| !self.has(artefact))
            .map(|artefact| self.0.join(&artefact.path))
            .find(|path| path.exists())
        {
            refuse!(
                "{path} was not written by ccgm, and the site has a file of that name; move it to site/static to keep it, or remove it"
            );
        }
        // Listed before they are written, so that a build that is cut short leaves no strays.
        self.put(&Artefact::new(LIST, list(&all)))?;
        let mut removed = 0;
        for stale in previous.difference(paths) {
            removed += usize::from(self.remove(stale.as_ref())?);
        }
        let written = artefacts.par_iter().map(|artefact| self.put(artefact).map(usize::from));
        let written = written.sum::<fs::Result<usize>>()?;
        self.put(&Artefact::new(LIST, list(paths)))?;
        Ok(Tally { written, unchanged: artefacts.len() - written, removed })
    }

    fn has(&self, artefact: &Artefact) -> bool {
        fs::read_with_metadata(&self.0.join(&artefact.path)).is_ok_and(|(bytes, metadata)| {
            bytes == artefact.bytes && fs::is_executable(&metadata) == artefact.executable
        })
    }

    /// Whether the file had to be written.
    fn put(&self, artefact: &Artefact) -> fs::Result<bool> {
        let is_new = !self.has(artefact);
        if is_new {
            fs::write_atomic(&self.0.join(&artefact.path), &artefact.bytes, mode(artefact))?;
        }
        Ok(is_new)
    }

    /// Removes a file, if it is still there, and the folders that this leaves empty.
    fn remove(&self, path: &Utf8Path) -> fs::Result<bool> {
        let file = self.0.join(path);
        let was_there =
            !file.is_dir() && std::fs::remove_file(&file).at("remove", &file).optional()?.is_some();
        for folder in file.ancestors().skip(1).take_while(|&folder| folder != self.0) {
            if std::fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(was_there)
    }
}

fn mode(artefact: &Artefact) -> u32 {
    if artefact.executable { 0o755 } else { 0o644 }
}

fn list(paths: &BTreeSet<&str>) -> String {
    [HEADER].iter().chain(paths).flat_map(|line| [line, "\n"]).collect()
}

/// Every folder that holds one of `paths`, each after the folder that holds it.
fn folders<'a>(paths: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let above = paths.iter().flat_map(|&path| path.match_indices('/').map(|(at, _)| &path[..at]));
    above.filter(|&folder| seen.insert(folder)).collect()
}
