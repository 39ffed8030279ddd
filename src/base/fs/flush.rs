//! Waiting until what was written is on the disk.

use std::fs::File;
use std::io;

use camino::Utf8Path;
use rustix::io::Errno;

use super::{At, Optional, Result};

/// Waits until these files and folders are on the disk. One that does not exist is passed over.
pub(crate) fn flush(paths: impl IntoIterator<Item = impl AsRef<Utf8Path>>) -> Result<()> {
    let paths = Vec::from_iter(paths);
    #[cfg(target_os = "linux")]
    if paths.len() > MAX_FLUSHED_IN_TURN {
        return flush_file_systems(paths.iter().map(AsRef::as_ref));
    }
    for path in paths.iter().map(AsRef::as_ref) {
        let Some(file) = File::open(path).at("flush", path).optional()? else { continue };
        let flushed = match paths.len() {
            1 => flush_fully(&file),
            _ => unless_unsupported(rustix::fs::fsync(&file)),
        };
        flushed.at("flush", path)?;
    }
    Ok(())
}

/// Like [`flush`], for new files. Each of those lies on the file system of its folder.
pub(crate) fn flush_new(files: &[&Utf8Path]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if files.len() > MAX_FLUSHED_IN_TURN {
        let folders = files.iter().filter_map(|file| file.parent());
        return flush_file_systems(itertools::Itertools::unique(folders));
    }
    flush(files)
}

/// Flushing a whole file system is several times faster than flushing more paths than these in
/// turn, but it also waits for what other programs have written.
#[cfg(target_os = "linux")]
const MAX_FLUSHED_IN_TURN: usize = 8;

#[cfg(target_os = "linux")]
fn flush_file_systems<'a>(paths: impl Iterator<Item = &'a Utf8Path>) -> Result<()> {
    let mut devices = std::collections::HashSet::new();
    for path in paths {
        let Some(file) = File::open(path).at("flush", path).optional()? else { continue };
        if devices.insert(rustix::fs::fstat(&file).map_or(0, |stat| stat.st_dev)) {
            unless_unsupported(rustix::fs::syncfs(&file)).at("flush", path)?;
        }
    }
    Ok(())
}

/// On macOS this also empties the drive's cache, which is too slow to do for each of many files.
pub(super) fn flush_fully(file: &File) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    if rustix::fs::fcntl_fullfsync(file).is_ok() {
        return Ok(());
    }
    unless_unsupported(rustix::fs::fsync(file))
}

/// Some file systems, such as an SMB share, cannot flush a folder or cannot flush at all. They have
/// still taken the data, unlike one that reports a full or a failing disk.
fn unless_unsupported(flushed: rustix::io::Result<()>) -> io::Result<()> {
    const UNSUPPORTED: [Errno; 6] =
        [Errno::INVAL, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::BADF];
    match flushed {
        Err(error) if !UNSUPPORTED.contains(&error) => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_that_cannot_flush_is_no_error_but_a_failing_one_is() {
        assert!(unless_unsupported(Err(Errno::NOTSUP)).is_ok());
        assert!(unless_unsupported(Err(Errno::NOSPC)).is_err());
        assert!(unless_unsupported(Err(Errno::IO)).is_err());
    }
}
