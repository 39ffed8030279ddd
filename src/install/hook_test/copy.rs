//! Copies files into the scratch folders, so that no path there leads back into the repository.
//!
//! A link is replaced by a copy of what it names. The exception is a link among installed packages,
//! which find each other and their interpreter through links.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::Suite;
use crate::model::catalog::hook_tests;
use crate::model::layout::{Layout, private};

/// These are copied whole, since a package may need a file that looks like a credential.
const PACKAGE_FOLDERS: [&str; 5] = ["node_modules", ".venv", "venv", "target", "vendor"];

impl Suite<'_> {
    /// Copies the root-relative file or folder `from`, without credentials and the client's state.
    pub(super) fn copy(self, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
        let real = |path: &Utf8Path| crate::base::fs::resolve(path).into_std_path_buf();
        let (root, source) = (real(self.root), real(&self.root.join(from)));
        let mut copier =
            FolderCopier { root, layout: self.module.layout, from: source, to, above: Vec::new() };
        crate::base::fs::create_dir_all(to.parent().unwrap_or(to))?;
        copier.copy(from.as_ref(), to.as_ref())
    }
}

struct FolderCopier<'a> {
    root: PathBuf,
    layout: Layout,
    /// The real path of all that is copied, and the path of its copy.
    from: PathBuf,
    to: &'a Utf8Path,
    /// The real paths of the folders that the copying is in.
    above: Vec<PathBuf>,
}

impl FolderCopier<'_> {
    fn copy(&mut self, path: &Path, to: &Path) -> Result<()> {
        let source = self.root.join(path);
        // A broken link has nothing to copy.
        let Ok(real) = source.canonicalize() else { return Ok(()) };
        let failed = || format!("cannot copy {}", source.display());
        // An earlier copy may be in the way. If it stays, writing the new one says so.
        let _ = fs::remove_file(to);
        if source.is_symlink()
            && path.parent().is_some_and(is_in_packages)
            && let Some(target) = self.link_target(&real)
        {
            return symlink(target, to).with_context(failed);
        }
        if real.is_file() {
            return copy_file(&real, to).with_context(failed);
        }
        // A link to a folder that is being copied would never end.
        if !real.is_dir() || self.above.iter().any(|folder| folder.starts_with(&real)) {
            return Ok(());
        }
        fs::create_dir_all(to).with_context(failed)?;
        let entries = fs::read_dir(&real).with_context(failed)?;
        self.above.push(real);
        for entry in entries {
            let name = entry.with_context(failed)?.file_name();
            if self.is_wanted(&path.join(&name)) {
                self.copy(&path.join(&name), &to.join(&name))?;
            }
        }
        self.above.pop();
        Ok(())
    }

    /// Where a link among packages leads in the copy: to the copy of its target, or still to a
    /// program of the machine, such as Python.
    fn link_target(&self, real: &Path) -> Option<PathBuf> {
        if let Ok(below) = real.strip_prefix(&self.from) {
            return Some(self.to.as_std_path().join(below));
        }
        let is_program = real.metadata().is_ok_and(|file| {
            file.is_file() && crate::base::fs::is_executable(&file) && !real.starts_with(&self.root)
        });
        is_program.then(|| real.to_owned())
    }

    fn is_wanted(&self, path: &Path) -> bool {
        if is_in_packages(path) {
            return true;
        }
        let path = path.to_string_lossy();
        let path = Utf8Path::new(&path);
        let name = path.file_name().unwrap_or_default();
        !private::is_never_read(name)
            && !private::is_client_state(path, self.layout)
            && name != hook_tests::FILE
    }
}

fn is_in_packages(path: &Path) -> bool {
    path.iter().any(|part| PACKAGE_FOLDERS.iter().any(|name| part == *name))
}

/// The scripts of a Python environment hold its absolute path. Left as they are, the copy's `pip`
/// would install into the original.
fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::copy(from, to)?;
    if let (Some(original), Some(copy)) = (environment_of(from), environment_of(to))
        && Path::new(original).join("pyvenv.cfg").is_file()
        && let Ok(script) = fs::read_to_string(from)
    {
        let permissions = to.metadata()?.permissions();
        fs::remove_file(to)?;
        fs::write(to, script.replace(original, copy))?;
        fs::set_permissions(to, permissions)?;
    }
    Ok(())
}

/// The `FOLDER` of `FOLDER/bin/NAME`.
fn environment_of(script: &Path) -> Option<&str> {
    script.parent().filter(|folder| folder.ends_with("bin"))?.parent()?.to_str()
}
