//! Keeps the dreaming folder from growing without end. No proposal is ever deleted.

use std::io::Write;

use anyhow::Result;
use camino::Utf8Path;
use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use jiff::ToSpan;
use serde_json::Value;

use super::Dreaming;
use super::mine::EVIDENCE_DAYS;
use crate::base::fs::{self, At, Optional};
use crate::base::jsonl;

const UNARCHIVED_DAYS: i64 = 30;
const INJECTION_LOG_DAYS: i64 = 90;

impl Dreaming {
    /// Removes the evidence that has expired, and archives old proposals.
    pub(crate) fn tidy(&self) -> Result<()> {
        let dir = self.state("evidence");
        for name in fs::list(&dir)?.iter().filter(|name| name.ends_with(".json")) {
            let path = dir.join(name);

            // No cluster is newer than its file, so all of them have expired.
            if fs::modified(&path)? < self.days_ago(EVIDENCE_DAYS) {
                std::fs::remove_file(&path).at("remove", &path)?;
            }
        }
        self.archive_proposals()
    }

    /// An archived proposal cannot be changed, so a file waits until all of its are decided.
    fn archive_proposals(&self) -> Result<()> {
        let _lock = self.lock_queue()?;
        let limit = self.today() - UNARCHIVED_DAYS.days();
        let rows = self.proposals()?;
        let days = rows.iter().filter_map(|row| Some((row.day.filter(|&day| day < limit)?, row)));
        for (day, rows) in days.into_group_map() {
            let path = self.queue_path(day);
            if path.exists() && !rows.iter().any(|row| row.is_pending() || row.is_dwelling(self)) {
                compress(&path)?;
            }
        }
        Ok(())
    }

    /// Adds an entry to the day's injection log. The first one of a day removes the oldest logs.
    pub(crate) fn log_injection(&self, entry: &Value) -> Result<()> {
        let dir = self.root.join("injection-log");
        let path = dir.join(format!("{}.jsonl", self.today()));
        let is_first = !path.exists();
        jsonl::append(&path, entry)?;
        let limit = self.today() - INJECTION_LOG_DAYS.days();
        for name in if is_first { fs::list(&dir)? } else { Vec::new() } {
            let day = name.strip_suffix(".jsonl").and_then(|day| day.parse().ok());
            if day.is_some_and(|day: jiff::civil::Date| day < limit) {
                let old = dir.join(name);
                std::fs::remove_file(&old).at("remove", &old).optional()?;
            }
        }
        Ok(())
    }
}

/// Moves a file's content to the end of `PATH.gz`, which may exist already.
fn compress(path: &Utf8Path) -> Result<()> {
    let archive = path.with_extension("jsonl.gz");
    let earlier = fs::read(&archive).optional()?.unwrap_or_default();
    let mut text = fs::read(path)?;
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    let mut encoder = GzEncoder::new(earlier, Compression::default());
    encoder.write_all(&text)?;
    fs::write_atomic(&archive, &encoder.finish()?, jsonl::PRIVATE)?;
    fs::flush([&archive])?;
    Ok(std::fs::remove_file(path).at("remove", path)?)
}
