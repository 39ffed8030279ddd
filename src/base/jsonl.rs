//! Logs and transcripts of one JSON record a line, which several processes append to and a crash
//! may tear, and the small JSON documents that are kept beside them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::diagnostic::suggest;
use crate::base::fs::{self, At, Optional};
use crate::base::text::printable;

/// The rest of a longer line is passed over, so that memory does not grow with the file.
const MAX_LINE_BYTES: u64 = 8 << 20;

/// These files quote the user's sessions.
pub(crate) const PRIVATE: u32 = 0o600;

/// The lines of a log that are not blank, streamed.
pub(crate) struct Lines {
    path: Utf8PathBuf,
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: usize,
}

impl Lines {
    /// A missing file has no lines, and one named `*.gz` is unpacked.
    pub(crate) fn open(path: &Utf8Path) -> fs::Result<Self> {
        let source: Box<dyn Read> = match fs::open(path).optional()? {
            None => Box::new(io::empty()),
            Some((file, _)) if path.extension() == Some("gz") => {
                Box::new(flate2::read::MultiGzDecoder::new(file))
            }
            Some((file, _)) => Box::new(file),
        };
        let reader = BufReader::with_capacity(64 << 10, source);
        Ok(Self { path: path.to_owned(), reader, line: Vec::new(), number: 0 })
    }

    /// The next line's number and its [`trim`]med bytes.
    pub(crate) fn next(&mut self) -> fs::Result<Option<(usize, &[u8])>> {
        loop {
            self.line.clear();
            self.number += 1;
            let mut limited = self.reader.by_ref().take(MAX_LINE_BYTES);
            match limited.read_until(b'\n', &mut self.line).at("read", &self.path)? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES if !self.line.ends_with(b"\n") => {
                    self.reader.skip_until(b'\n').at("read", &self.path)?;
                }
                _ => {}
            }
            if !trim(&self.line).is_empty() {
                return Ok(Some((self.number, trim(&self.line))));
            }
        }
    }
}

/// A line without a byte-order mark or surrounding white space.
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// At most `length` bytes from the end of a file. A missing file has none.
pub(crate) fn last_bytes(path: &Utf8Path, length: u64) -> fs::Result<Vec<u8>> {
    let mut tail = Vec::new();
    if let Some((mut file, metadata)) = fs::open(path).optional()? {
        let start = SeekFrom::Start(metadata.len().saturating_sub(length));
        file.seek(start).and_then(|_| file.read_to_end(&mut tail)).at("read", path)?;
    }
    Ok(tail)
}

/// Adds a line in one locked write. A torn last line is closed first, so it spoils only itself.
pub(crate) fn append(path: &Utf8Path, line: impl std::fmt::Display) -> fs::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let write = || {
        let mut file =
            File::options().read(true).append(true).create(true).mode(PRIVATE).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        file.lock()?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, offset)?;
        }
        let closing = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{closing}{line}\n").as_bytes())
    };
    write().at("append to", path)
}

/// A JSON document, or the default when the file is missing.
pub(crate) fn read_json<T: DeserializeOwned + Default>(path: &Utf8Path) -> Result<T> {
    let Some(text) = fs::read_text(path).optional()? else { return Ok(T::default()) };
    serde_json::from_str(&text).with_context(|| format!("fix or remove {path}"))
}

/// Like [`read_json`], for settings that a user writes. Other tools and other versions keep keys of
/// their own there, so a key that `T` lacks is no error, but `warn` hears of it.
pub(crate) fn read_settings<T: Serialize + DeserializeOwned + Default>(
    path: &Utf8Path,
    warn: impl Fn(&str),
) -> Result<T> {
    let settings: T = read_json(path)?;
    for (key, help) in unknown_keys(&read_json(path)?, &serde_json::to_value(&settings)?) {
        warn(&format!("`{}` in {path} is ignored; {help}", printable(&key)));
    }
    Ok(settings)
}

/// The dotted path of each key in `written` that `known` lacks, with advice.
fn unknown_keys(written: &Value, known: &Value) -> Vec<(String, String)> {
    let (Value::Object(written), Value::Object(known)) = (written, known) else {
        return Vec::new();
    };
    let mut unknown = Vec::new();
    for (key, value) in written {
        if let Some(known) = known.get(key) {
            let inside = unknown_keys(value, known).into_iter();
            unknown.extend(inside.map(|(inner, help)| (format!("{key}.{inner}"), help)));
        } else {
            let help = suggest(key, known.keys().map(String::as_str), "ccgm has no such setting");
            unknown.push((key.clone(), help));
        }
    }
    unknown
}

pub(crate) fn write_json(path: &Utf8Path, value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    Ok(fs::write_atomic(&fs::resolve(path), text.as_bytes(), PRIVATE)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn torn_blank_and_overlong_lines_spoil_no_others() {
        let temp = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(temp.path()).unwrap().join("log");
        let overlong = "x".repeat(MAX_LINE_BYTES as usize + 9);
        std::fs::write(&path, format!("\u{feff}one\r\n\n{overlong}\nto")).unwrap();
        append(&path, "three").unwrap();
        let mut lines = Lines::open(&path).unwrap();
        let mut seen = Vec::new();
        while let Some((number, line)) = lines.next().unwrap() {
            seen.push((number, line.len() as u64));
        }
        assert_eq!(seen, [(1, 3), (3, MAX_LINE_BYTES), (4, 2), (5, 5)]);
    }
}
