//! Where the events are kept: a folder for each project, and in it a file for each writer.

use std::rc::Rc;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::PlainName;
use super::event::{LearningEvent, StoredLine, stamp};
use super::projection::Log;
use crate::base::fs;
use crate::base::jsonl::{self, Lines};

pub(super) const SETTINGS: &str = "config.json";
const SHARDS: &str = "agents";
/// Written before there were events, and only read since.
const LEGACY: &str = "learnings.jsonl";
const QUARANTINE: &str = ".quarantine.jsonl";

#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub(crate) root: Utf8PathBuf,
    /// Claude Code's `projects/`, whose transcripts prove that a session took place.
    pub(crate) transcripts: Utf8PathBuf,
}

/// The store's `config.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoreSettings {
    pub(crate) cross_project_search: bool,
    pub(crate) half_life_days: f64,
    /// A search leaves out what has less effective confidence.
    pub(crate) deprecate_threshold: f64,
    pub(crate) stale_days: f64,
    pub(crate) token_budget: usize,
    pub(crate) max_results: usize,
}

impl Default for StoreSettings {
    fn default() -> Self {
        Self {
            cross_project_search: false,
            half_life_days: 90.0,
            deprecate_threshold: 2.0,
            stale_days: 180.0,
            token_budget: 2000,
            max_results: 8,
        }
    }
}

impl Store {
    /// `warn` hears of each key that is no setting.
    pub(crate) fn settings(&self, warn: impl Fn(&str)) -> Result<StoreSettings> {
        jsonl::read_settings(&self.root.join(SETTINGS), warn)
    }

    /// Changes one setting and keeps the others.
    pub(crate) fn configure(&self, key: &str, value: Value) -> Result<()> {
        let path = self.root.join(SETTINGS);
        let mut settings: Map<String, Value> = jsonl::read_json(&path)?;
        settings.insert(key.into(), value);
        jsonl::write_json(&path, &settings)
    }

    pub(crate) fn projects(&self) -> fs::Result<Vec<PlainName>> {
        let names = fs::list(&self.root)?.into_iter().filter_map(|name| name.try_into().ok());
        let has_events = |dir: Utf8PathBuf| dir.join(SHARDS).is_dir() || dir.join(LEGACY).exists();
        Ok(names.filter(|project| has_events(self.dir(project))).collect())
    }

    pub(super) fn dir(&self, project: &PlainName) -> Utf8PathBuf {
        self.root.join(project.as_str())
    }

    pub(super) fn shard(&self, project: &PlainName, agent: &PlainName) -> Utf8PathBuf {
        self.dir(project).join(SHARDS).join(format!("{agent}.jsonl"))
    }

    pub(crate) fn read(&self, project: &PlainName) -> fs::Result<Log> {
        let dir = self.dir(project);
        let shards = fs::list(&dir.join(SHARDS))?.into_iter();
        let shards = shards.filter(|name| name.ends_with(".jsonl") && !name.starts_with('.'));
        let (mut events, mut skipped) = (Vec::new(), Vec::new());
        for path in shards.map(|name| dir.join(SHARDS).join(name)).chain([dir.join(LEGACY)]) {
            let file: Rc<Utf8Path> = path.into();
            let mut lines = Lines::open(&file)?;
            while let Some((number, bytes)) = lines.next()? {
                let line =
                    |text: &str| StoredLine { file: Some(file.clone()), number, text: text.into() };
                match str::from_utf8(bytes).map(line).map(LearningEvent::parse) {
                    Ok(Ok(event)) => events.push(event),
                    _ => skipped.push(format!("{file}:{number}")),
                }
            }
        }
        let mut log = Log { skipped, ..Log::new(project.clone(), events) };
        let mut lines = Lines::open(&dir.join(QUARANTINE))?;
        while let Some((_, bytes)) = lines.next()? {
            let entry: Value = serde_json::from_slice(bytes).unwrap_or_default();
            log.quarantined.extend(entry["line_id"].as_str().map(String::from));
        }
        Ok(log)
    }

    /// The project that holds the event `id`, trying `first` before the others.
    pub(crate) fn find(&self, id: &str, first: &PlainName) -> fs::Result<Option<Log>> {
        let others = self.projects()?.into_iter().filter(|project| project != first);
        for project in [first.clone()].into_iter().chain(others) {
            let log = self.read(&project)?;
            if log.event(id).is_some() {
                return Ok(Some(log));
            }
        }
        Ok(None)
    }

    /// Records each hidden line that is not yet on the list. It is hidden either way.
    pub(crate) fn quarantine(&self, log: &Log, now: Timestamp) -> fs::Result<()> {
        for event in log.events.iter().filter(|event| !log.quarantined.contains(&event.id)) {
            let Some(Err(reason)) = &event.learning else { continue };
            let entry = json!({
                "line_id": event.id,
                "reason": reason,
                "raw": event.line.text,
                "source_file": event.line.file.as_deref(),
                "quarantined_at": stamp(now),
            });
            jsonl::append(&self.dir(&log.project).join(QUARANTINE), entry)?;
        }
        Ok(())
    }
}
