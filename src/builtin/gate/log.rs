//! The log of blocks, denials and questions, which `ccgm gate log` lists.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::settings::GateSettings;
use super::{Caller, GateResponse};
use crate::base::fs::{self, At, Optional};
use crate::base::secrets;
use crate::base::text::one_line;

const FILE: &str = "ccgm-gate.log";
const VERSION: u32 = 1;
const MODE: u32 = 0o600;
/// When the file would pass this size, its older half is dropped.
const MAX_BYTES: usize = 512 << 10;
const MAX_COMMAND_CHARS: usize = 1000;
/// Much more is redacted than is kept, so that the cut cannot hide a secret from the patterns.
const MAX_REDACTED_BYTES: usize = 16 << 10;

/// One line of the file, as JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LogEntry {
    version: u32,
    time: Timestamp,
    folder: Utf8PathBuf,
    /// `block`, `deny` or `ask`.
    answer: String,
    check: String,
    /// The shell line, or a tool's name and its file.
    command: String,
}

impl std::fmt::Display for LogEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let time = self.time.to_zoned_datetime(TimeZone::system()).strftime("%F %T");
        let texts = [self.answer.as_str(), &self.check, self.folder.as_str(), &self.command];
        let [answer, check, folder, command] = texts.map(|text| one_line(text, MAX_COMMAND_CHARS));
        write!(f, "{time}  {answer:<5}  {check}  in {folder}\n    {command}")
    }
}

/// Logs `call` if the response stops it. A log that cannot be written must not change the answer,
/// so this never fails and never waits.
pub(crate) fn record(response: &GateResponse, call: &str, caller: &Caller<'_>, time: Timestamp) {
    let stop = response.decision.as_ref().filter(|decision| decision.answer.stops());
    let Some(stop) = stop.filter(|_| is_on(&caller.claude_dir)) else { return };
    let call = secrets::redact(&call[..call.floor_char_boundary(MAX_REDACTED_BYTES)]);
    let entry = LogEntry {
        version: VERSION,
        time: Timestamp::from_second(time.as_second()).unwrap_or(time),
        folder: caller.cwd.clone(),
        answer: <&str>::from(stop.answer).into(),
        check: response.check.into(),
        command: call.chars().take(MAX_COMMAND_CHARS).collect(),
    };
    let line = format!("{}\n", serde_json::json!(entry));
    // Only the Claude folder itself is made: without a HOME, its parent does not exist either.
    let _ = std::fs::create_dir(&caller.claude_dir);
    if let Err(error) = append(&caller.claude_dir.join(FILE), line.as_bytes()) {
        log::info!("the gate's log was not written: {error}");
    }
}

fn append(path: &Utf8Path, line: &[u8]) -> fs::Result<()> {
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let mut options = File::options();
    let options = options.append(true).create(true).mode(MODE).custom_flags(flags);
    let mut file = options.open(path).at("open", path)?;
    file.set_permissions(PermissionsExt::from_mode(MODE)).at("protect", path)?;
    file.write_all(line).at("write", path)?;
    // Hooks run in parallel, and one of them is enough to shorten the file.
    if file.metadata().at("read", path)?.len() > MAX_BYTES as u64 && file.try_lock().is_ok() {
        let all = fs::read(path).unwrap_or_else(|_| line.to_vec());
        let newer = &all[all.len().saturating_sub(MAX_BYTES / 2)..];
        let start = memchr::memchr(b'\n', newer).filter(|_| newer.len() < all.len());
        fs::write_atomic(path, &newer[start.map_or(0, |end| end + 1)..], MODE)?;
    }
    Ok(())
}

/// The last `limit` entries, oldest first. A damaged line is skipped.
pub(crate) fn recent(claude_dir: &Utf8Path, limit: usize) -> fs::Result<Vec<LogEntry>> {
    let bytes = fs::read(&claude_dir.join(FILE)).optional()?.unwrap_or_default();
    let lines = bytes.rsplit(|&byte| byte == b'\n');
    let entries = lines.filter_map(|line| serde_json::from_slice::<LogEntry>(line).ok());
    let mut entries: Vec<_> =
        entries.filter(|entry| entry.version == VERSION).take(limit).collect();
    entries.reverse();
    Ok(entries)
}

pub(crate) fn is_on(claude_dir: &Utf8Path) -> bool {
    GateSettings::new(claude_dir).keeps_log()
}
