//! File access whose errors name the path, whose reads cannot hang and whose writes are atomic.

mod confined;
mod flush;

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use rustix::buffer::spare_capacity;
use rustix::fs::OFlags;
use rustix::io::{Errno, retry_on_intr};

pub(crate) use confined::Confined;
use flush::flush_fully;
pub(crate) use flush::{flush, flush_new};

/// The largest file that is read into memory.
pub(crate) const MAX_FILE_BYTES: u64 = 32 << 20;

pub(crate) const STAGED_PREFIX: &str = ".ccgm-";
pub(crate) const STAGED_SUFFIX: &str = ".tmp";

/// A failed file operation.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {path}: {cause}")]
pub(crate) struct FileError {
    action: &'static str,
    path: Utf8PathBuf,
    pub(crate) cause: io::Error,
}

pub(crate) type Result<T> = std::result::Result<T, FileError>;

/// Attaches the action and the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T> {
        self.map_err(|cause| FileError { action, path: path.to_owned(), cause })
    }
}

/// Turns "not found" into `None`, for files that need not exist.
pub(crate) trait Optional<T> {
    fn optional(self) -> Result<Option<T>>;
}

impl<T> Optional<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match self {
            Err(error) if matches!(error.cause.kind(), NotFound | NotADirectory) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// Opens a regular file for reading. A FIFO or a device is an error, not a wait.
pub(crate) fn open(real: impl AsRef<Path>) -> Result<(File, Metadata)> {
    let path = real.as_ref().to_string_lossy();
    let path = Utf8Path::new(&path);
    let nonblocking = OFlags::NONBLOCK.bits().cast_signed();
    let file = File::options().read(true).custom_flags(nonblocking).open(&real).at("read", path)?;
    let metadata = file.metadata().at("read", path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file")).at("read", path);
    }
    log::debug!("reading {path}");
    Ok((file, metadata))
}

/// The bytes of a regular file of at most [`MAX_FILE_BYTES`], and its metadata.
pub(crate) fn read_with_metadata(real: impl AsRef<Path>) -> Result<(Vec<u8>, Metadata)> {
    let (file, metadata) = open(&real)?;
    let bytes = read_open(&file, metadata.len());
    Ok((bytes.at("read", real.as_ref().to_string_lossy().as_ref().into())?, metadata))
}

/// Like [`read_with_metadata`], if the file can be read and its `path` from the open `folder` has
/// no link in it. That saves a call of [`resolve`]. Only Linux can tell, so elsewhere the answer is
/// always `None`.
pub(crate) fn read_without_links(folder: &File, path: &Utf8Path) -> Option<(Vec<u8>, Metadata)> {
    let file = open_without_links(folder, path, OFlags::RDONLY | OFlags::NONBLOCK)?;
    let metadata = file.metadata().ok().filter(Metadata::is_file)?;
    log::debug!("reading {path}");
    Some((read_open(&file, metadata.len()).ok()?, metadata))
}

/// Reads `size` bytes, which nearly always takes one system call.
fn read_open(file: &File, size: u64) -> io::Result<Vec<u8>> {
    ensure_within_limit(size)?;
    let mut bytes = Vec::with_capacity(size as usize);
    while bytes.len() < size as usize {
        if retry_on_intr(|| rustix::io::read(file, spare_capacity(&mut bytes)))? == 0 {
            break;
        }
    }
    Ok(bytes)
}

/// Refuses a file whose `size` in bytes is above [`MAX_FILE_BYTES`].
pub(crate) fn ensure_within_limit(size: u64) -> io::Result<()> {
    let too_large = || format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    if size > MAX_FILE_BYTES { Err(io::Error::other(too_large())) } else { Ok(()) }
}

pub(crate) fn read(path: &Utf8Path) -> Result<Vec<u8>> {
    read_with_metadata(path).map(|(bytes, _)| bytes)
}

/// A UTF-8 file as [`clean`] text.
pub(crate) fn read_text(path: &Utf8Path) -> Result<String> {
    String::from_utf8(read(path)?)
        .map(clean)
        .map_err(|_| {
            io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8; save it as UTF-8")
        })
        .at("read", path)
}

/// Text without a byte-order mark and with `\n` for every line ending.
pub(crate) fn clean(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text,
    }
}

/// Whether these bytes are free of NUL and of all that [`clean`] would change.
pub(crate) fn is_plain(bytes: &[u8]) -> bool {
    !bytes.starts_with("\u{feff}".as_bytes()) && memchr::memchr2(0, b'\r', bytes).is_none()
}

pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    metadata.permissions().mode() & 0o111 != 0
}

/// When a file was last written.
pub(crate) fn modified(path: &Utf8Path) -> Result<jiff::Timestamp> {
    let time = path.metadata().and_then(|metadata| metadata.modified());
    time.and_then(|time| time.try_into().map_err(io::Error::other)).at("inspect", path)
}

/// The result of reading a file that a tree does not have.
pub(crate) fn not_found<T>(path: &Utf8Path) -> Result<T> {
    Err(io::ErrorKind::NotFound.into()).at("read", path)
}

/// The names in a folder, sorted. A missing folder has none.
pub(crate) fn list(dir: &Utf8Path) -> Result<Vec<String>> {
    let entries = dir.read_dir_utf8().at("list", dir).optional()?;
    let mut names = (entries.into_iter().flatten())
        .map(|entry| Ok(entry.at("list", dir)?.file_name().to_owned()))
        .collect::<Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}

/// Everything below a folder that is not itself a folder, sorted, as paths relative to it.
/// Links are listed, not followed, and `.git` is skipped. A missing folder has nothing.
pub(crate) fn walk(dir: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let mut files = Vec::new();
    let entries = walkdir::WalkDir::new(dir).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.map_err(io::Error::from).at("list", dir).optional()?;
        let Some(entry) = entry.filter(|entry| !entry.file_type().is_dir()) else { continue };
        let path = Utf8PathBuf::try_from(entry.into_path()).map_err(io::Error::other);
        files.extend(path.at("list", dir)?.strip_prefix(dir).map(Utf8Path::to_owned));
    }
    files.sort_unstable();
    Ok(files)
}

pub(crate) fn create_dir_all(dir: &Utf8Path) -> Result<()> {
    std::fs::create_dir_all(dir).at("create", dir)
}

/// Replaces `path` in one step, creating its folder. A link there is replaced, not followed.
pub(crate) fn write_atomic(path: &Utf8Path, bytes: &[u8], mode: u32) -> Result<()> {
    stage(path, bytes, mode)?.commit()
}

/// A file's new content, written beside it under a temporary name. Dropping it removes that file.
///
/// A command that changes several files stages all of them first, so a full disk changes none.
#[derive(Debug)]
pub(crate) struct Staged {
    temporary: tempfile::TempPath,
    path: Utf8PathBuf,
}

pub(crate) fn stage(path: &Utf8Path, bytes: &[u8], mode: u32) -> Result<Staged> {
    let dir = path.parent().unwrap_or(path);
    create_dir_all(dir)?;
    let write = || -> io::Result<Staged> {
        let prefix = format!("{STAGED_PREFIX}{}-", std::process::id());
        let mut file =
            tempfile::Builder::new().prefix(&prefix).suffix(STAGED_SUFFIX).tempfile_in(dir)?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        Ok(Staged { temporary: file.into_temp_path(), path: path.to_owned() })
    };
    write().at("write", path)
}

impl Staged {
    pub(crate) fn flush(&self) -> Result<()> {
        File::open(&self.temporary).and_then(|file| flush_fully(&file)).at("flush", &self.path)
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.temporary.persist(&self.path).map_err(Into::into).at("write", &self.path)
    }
}

/// Removes the files in `dir` that a process staged before it was killed.
pub(crate) fn remove_abandoned(dir: &Utf8Path) {
    use rustix::process::{Pid, test_kill_process};
    for name in list(dir).unwrap_or_default() {
        let middle =
            name.strip_prefix(STAGED_PREFIX).and_then(|rest| rest.strip_suffix(STAGED_SUFFIX));
        let Some(middle) = middle else { continue };
        let writer = middle.split_once('-').and_then(|(id, _)| Pid::from_raw(id.parse().ok()?));
        if writer.is_none_or(|id| test_kill_process(id) == Err(Errno::SRCH)) {
            // A file that cannot be removed does no harm, and the next command tries again.
            let _ = std::fs::remove_file(dir.join(name));
        }
    }
}

/// Creates a file that must not exist yet, and its folder. A failed write leaves no file.
pub(crate) fn write_new(path: &Utf8Path, bytes: &[u8], mode: u32) -> Result<()> {
    let create = || File::options().write(true).create_new(true).mode(mode).open(path);
    let mut file = match create().at("create", path).optional()? {
        Some(file) => file,
        None => {
            create_dir_all(path.parent().unwrap_or(path))?;
            create().at("create", path)?
        }
    };
    let written = file.write_all(bytes);
    written.inspect_err(|_| drop(std::fs::remove_file(path))).at("write", path)
}

/// Waits for an exclusive lock on an existing file or folder, held until the result is dropped.
pub(crate) fn lock(path: &Utf8Path) -> Result<File> {
    let file = File::open(path).at("lock", path)?;
    file.lock().at("lock", path)?;
    Ok(file)
}

/// Collapses `.` and `..` by their text alone. A relative path keeps the `..` that leave it.
pub(crate) fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut names = path.as_str().strip_prefix('/').unwrap_or(path.as_str()).split('/');
    if names.all(|name| !matches!(name, "" | "." | "..")) {
        return path.to_owned();
    }
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Utf8Component::CurDir, _)
            | (Utf8Component::ParentDir, Some(Utf8Component::RootDir)) => {}
            (Utf8Component::ParentDir, Some(Utf8Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}

/// Where a write to an absolute path would land: links are followed, dangling ones too, and the
/// part that does not exist yet is kept.
pub(crate) fn resolve(path: &Utf8Path) -> Utf8PathBuf {
    /// Linux gives up on a chain of links after as many.
    const MAX_LINKS: u8 = 40;
    fn follow(path: &Utf8Path, links: &mut u8) -> Utf8PathBuf {
        if let Ok(real) = path.canonicalize_utf8() {
            return real;
        }
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return path.to_owned();
        };
        let parent = follow(parent, links);
        let path = normalize(&parent.join(last));
        match path.read_link_utf8() {
            Ok(target) if *links < MAX_LINKS => {
                *links += 1;
                follow(&parent.join(target), links)
            }
            _ => path,
        }
    }
    // Linux can tell this in one system call, whereas `canonicalize` makes one for each part.
    #[cfg(target_os = "linux")]
    if path.is_absolute() && open_without_links(rustix::fs::CWD, path, OFlags::PATH).is_some() {
        return normalize(path);
    }
    follow(path, &mut 0)
}

#[cfg(target_os = "linux")]
fn open_without_links(folder: impl AsFd, path: &Utf8Path, flags: OFlags) -> Option<File> {
    use rustix::fs::{Mode, ResolveFlags, openat2};
    let flags = flags | OFlags::CLOEXEC;
    openat2(folder, path.as_str(), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
        .ok()
        .map(File::from)
}

#[cfg(not(target_os = "linux"))]
fn open_without_links(_: impl AsFd, _: &Utf8Path, _: OFlags) -> Option<File> {
    None
}

/// Expands a leading `~`.
pub(crate) fn expand_home(path: &str, home: &Utf8Path) -> Utf8PathBuf {
    match Utf8Path::new(path).strip_prefix("~") {
        Ok(rest) => home.join(rest),
        Err(_) => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalize_collapses_dots() {
        for (path, expected) in [("a/./b/../c", "a/c"), ("/../a", "/a"), ("a/../../b", "../b")] {
            assert_eq!(normalize(path.into()), expected);
        }
    }

    #[test]
    fn resolve_follows_a_dangling_link_and_survives_a_loop() {
        let temp = tempfile::tempdir().unwrap();
        let dir = resolve(temp.path().try_into().unwrap());
        std::os::unix::fs::symlink("real/new", dir.join("link")).unwrap();
        std::os::unix::fs::symlink("loop", dir.join("loop")).unwrap();
        assert_eq!(resolve(&dir.join("link/file")), dir.join("real/new/file"));
        assert_eq!(resolve(&dir.join("loop")), dir.join("loop"));
    }
}
