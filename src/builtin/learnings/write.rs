//! The one way into the store. A change is cleaned, checked against the current heads and appended
//! while its project is locked.

use anyhow::{Context, Result, bail, ensure};
use camino::Utf8PathBuf;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::{
    self, Confidence, Learning, LearningEvent, LearningKind, LearningSource, Op, nullable, stamp,
};
use super::projection::{Head, Heads, Log};
use super::{PlainName, Store, history, sanitize, store};
use crate::base::fs;
use crate::base::json::map_strings;
use crate::base::jsonl;
use crate::base::refusal::refuse;
use crate::base::text::sha256;
use crate::model::claude::transcript;

/// The most tags, files or sessions of one event, and the most characters of each.
const MAX_ITEMS: usize = 100;
const MAX_ITEM_CHARS: usize = 300;
/// The end of a shard that is this long holds its last event.
const MAX_EVENT_BYTES: u64 = 256 << 10;

/// A learning as its author gave it. What is absent comes from the one it replaces, or a default.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Draft {
    #[serde(rename = "type")]
    pub(crate) kind: Option<LearningKind>,
    pub(crate) source: Option<LearningSource>,
    pub(crate) content: String,
    pub(crate) confidence: Option<Confidence>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) tags: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub(crate) files: Vec<String>,
    pub(crate) key: Option<String>,
}

/// Each change but the first names its target. `expected` is the hash of the content that the
/// writer read.
#[derive(Debug, Clone)]
pub(crate) enum LearningChange {
    Add(Draft),
    Verify(String),
    Contradict(String),
    Supersede { id: String, expected: Option<String>, draft: Draft, reason: Option<String> },
    Deprecate { id: String, expected: Option<String> },
    Withdraw(String),
}

/// Who writes, where and on what grounds.
#[derive(Debug, Clone)]
pub(crate) struct Author {
    pub(crate) project: PlainName,
    pub(crate) agent: PlainName,
    pub(crate) may_write_global: bool,
    pub(crate) provenance: Grounds,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Grounds {
    /// Makes a write repeatable: an event that has this id already is not written again.
    pub(crate) event_id: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) evidence_sessions: Vec<String>,
    pub(crate) auto: bool,
    pub(crate) dwell_until: Option<Timestamp>,
    pub(crate) reviewed_by: Option<&'static str>,
    pub(crate) trigger: Value,
}

/// How long a write waits before it takes effect. Given in hours.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Dwell(SignedDuration);

impl Dwell {
    pub(crate) const DAY: Self = Self(SignedDuration::from_hours(24));

    pub(crate) fn end(self, now: Timestamp) -> Timestamp {
        now + self.0
    }
}

impl TryFrom<f64> for Dwell {
    type Error = &'static str;

    fn try_from(hours: f64) -> Result<Self, Self::Error> {
        let window = || Self(SignedDuration::from_secs_f64(hours * 3600.0));
        (0.0..=8760.0).contains(&hours).then(window).ok_or("a dwell is from 0 to 8760 hours")
    }
}

impl std::str::FromStr for Dwell {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

#[derive(Debug)]
pub(crate) struct WrittenEvent {
    pub(crate) id: String,
    pub(crate) path: Utf8PathBuf,
}

/// The refusals that have an exit code of their own.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Denied {
    #[error("{id} has changed since it was read; `ccgm learnings show {current_id}` has it now")]
    Changed { id: String, current_id: String, current_sha256: String },
    #[error("`_global` reaches every project; set CCGM_LEARNINGS_ADMIN=1 to write to it")]
    Global,
}

impl Store {
    pub(crate) fn write(
        &self,
        change: &LearningChange,
        by: &Author,
        now: Timestamp,
    ) -> Result<WrittenEvent> {
        let Author { project, provenance, .. } = by;
        ensure!(by.may_write_global || !project.is_global(), Denied::Global);
        ensure!(project.as_str() != store::SETTINGS, "`{project}` cannot name a project");
        let dir = self.dir(project);
        let mut entry = PendingEvent { change, agent: by.agent.clone(), learning: None };
        if let LearningChange::Add(draft) = change {
            entry.learning = Some(draft.complete(None)?);
            fs::create_dir_all(&dir)?;
        }
        // Without the folder there is no target either, and the check below says so.
        let _lock = dir.is_dir().then(|| fs::lock(&dir)).transpose()?;
        if change.target().is_some() || provenance.event_id.is_some() {
            let log = self.read(project)?;
            if let Some(done) = provenance.event_id.as_deref().and_then(|id| log.event(id)) {
                let path = self.shard(project, &by.agent);
                return Ok(WrittenEvent { id: done.id.clone(), path });
            }
            self.check(&mut entry, &log, provenance, now)?;
        }
        let id = provenance.event_id.clone().unwrap_or_else(event::new_id);
        let path = self.shard(project, &entry.agent);
        let time = next_time(&jsonl::last_bytes(&path, MAX_EVENT_BYTES)?, now)?;
        jsonl::append(&path, entry.to_json(&id, time, by)?)?;
        Ok(WrittenEvent { id, path })
    }

    /// Refuses a change that its target does not allow, and completes a replacement.
    fn check(
        &self,
        entry: &mut PendingEvent,
        log: &Log,
        by: &Grounds,
        now: Timestamp,
    ) -> Result<()> {
        let Some(id) = entry.change.target() else { return Ok(()) };
        let heads = log.heads(now);
        if let LearningChange::Withdraw(_) = entry.change {
            let Some(event) = log.event(id) else { return self.unknown(id, log) };
            return ensure_withdrawable(event, log, &heads, now);
        }
        let Some(head) = heads.get(id) else { return self.unknown(id, log) };
        if let LearningChange::Supersede { expected, .. }
        | LearningChange::Deprecate { expected, .. } = entry.change
        {
            ensure_current(head, &heads, expected.as_deref(), now)?;
        }
        if let LearningChange::Supersede { draft, .. } = entry.change {
            let learning = entry.learning.insert(draft.complete(Some(head.learning))?);
            if learning.source > head.learning.source {
                entry.agent = self.witness(by.session.as_deref(), &history::chain(log, id))?;
            }
        }
        Ok(())
    }

    fn unknown(&self, id: &str, log: &Log) -> Result<()> {
        let here = &log.project;
        match self.find(id, here)?.map(|log| log.project) {
            Some(there) if there != *here => {
                refuse!("{id} is in {there}; pass `--project {there}`")
            }
            Some(_) => refuse!("{id} is no learning in force; see `ccgm learnings show {id}`"),
            None => refuse!("{here} has no learning {id:?}; `ccgm learnings search` shows the ids"),
        }
    }

    /// The agent of a real session that is new to `chain`. A learning cannot vouch for itself.
    fn witness(&self, session: Option<&str>, chain: &[&LearningEvent]) -> Result<PlainName> {
        let need = "a more trusted `--source` needs the `--session` that supports it";
        let session: PlainName = session.context(need)?.parse()?;
        let cites =
            |event: &&LearningEvent| event.fields().get("source_session") == Some(&json!(session));
        ensure!(!chain.iter().any(cites), "{need}, and this learning already cites {session}");
        for folder in fs::list(&self.transcripts)? {
            let path = self.transcripts.join(folder).join(format!("{session}.jsonl"));
            if let Some(origin) = transcript::origin(&path)? {
                return PlainName::agent_at(&origin.cwd);
            }
        }
        bail!("{need}, and {} has no transcript of {session}", self.transcripts)
    }
}

/// A write can be withdrawn while it waits, unless a later one would be lost with it.
fn ensure_withdrawable(
    event: &LearningEvent,
    log: &Log,
    heads: &Heads,
    now: Timestamp,
) -> Result<()> {
    let id = &event.id;
    let waits =
        event.waits(now) || heads.get(id.as_str()).is_some_and(|head| head.is_dwelling(now));
    if !waits && !log.withdrawn().contains(id.as_str()) {
        refuse!("{id} has taken effect; deprecate or supersede it instead");
    }
    match heads.iter().find(|(_, head)| head.state.supersedes.as_ref() == Some(id)) {
        Some((next, _)) => refuse!("{next} builds on {id}; withdraw that first, or keep both"),
        None => Ok(()),
    }
}

/// Only the end of a chain can be replaced or retired, and only by a writer who has read it.
fn ensure_current(
    head: &Head,
    heads: &Heads,
    expected: Option<&str>,
    now: Timestamp,
) -> Result<()> {
    let id = &head.event.id;
    let successors =
        std::iter::successors(Some(head), |head| heads.get(head.state.superseded_by.as_deref()?));
    // Legacy rows that were edited by hand can form a circle.
    let current = successors.take(heads.len()).last().unwrap_or(head);
    let is_misread = expected.is_some_and(|hash| !hash.eq_ignore_ascii_case(&head.sha256()));
    if is_misread || current.event.id != *id {
        let (current_id, current_sha256) = (current.event.id.clone(), current.sha256());
        bail!(Denied::Changed { id: id.clone(), current_id, current_sha256 });
    }
    let is_next = |head: &Head| head.event.waits(now) && head.state.supersedes.as_ref() == Some(id);
    if let Some((next, _)) = heads.iter().find(|(_, head)| is_next(head)) {
        refuse!("{next} is waiting to replace {id}; `ccgm learnings withdraw {next}` cancels it");
    }
    Ok(())
}

/// `now`, or just after the shard's last event if the clock is behind that.
fn next_time(tail: &[u8], now: Timestamp) -> Result<Timestamp> {
    let mut lines = tail.rsplit(|&byte| byte == b'\n');
    let last = lines.find_map(|line| serde_json::from_slice::<LearningEvent>(line).ok()?.timestamp);
    let next = last.map(|last| last.checked_add(SignedDuration::from_millis(1))).transpose()?;
    Ok(next.map_or(now, |next| next.max(now)))
}

impl LearningChange {
    pub(crate) fn target(&self) -> Option<&str> {
        match self {
            Self::Add(_) => None,
            Self::Verify(id) | Self::Contradict(id) | Self::Withdraw(id) => Some(id),
            Self::Supersede { id, .. } | Self::Deprecate { id, .. } => Some(id),
        }
    }
}

impl Draft {
    fn complete(&self, old: Option<&Learning>) -> Result<Learning> {
        let content = sanitize::clean(&self.content);
        ensure!(!content.is_empty(), "the content is empty; say what was learned");
        let kind = self.kind.or(old.map(|old| old.kind)).context("the learning has no `type`")?;
        let inherit = |given: &Vec<String>, old: Option<&Vec<String>>| {
            labels(old.filter(|_| given.is_empty()).unwrap_or(given))
        };
        let tags = inherit(&self.tags, old.map(|old| &old.tags))?;
        let key = labels(self.key.as_slice())?.pop();
        // New words are no more trusted than the default, or than the words they replace.
        let source =
            old.map_or(LearningSource::default(), |old| old.source.min(LearningSource::default()));
        Ok(Learning {
            kind,
            source: self.source.unwrap_or(source),
            confidence: self.confidence.or(old.map(|old| old.confidence)).unwrap_or_default(),
            tags: tags.iter().map(|tag| tag.to_lowercase()).sorted().dedup().collect(),
            files: inherit(&self.files, old.map(|old| &old.files))?,
            key: key.unwrap_or_else(|| event::key(kind, &content)),
            content,
        })
    }
}

fn labels(given: &[String]) -> Result<Vec<String>> {
    let fits = |label: &String| label.chars().count() <= MAX_ITEM_CHARS;
    ensure!(
        given.len() <= MAX_ITEMS && given.iter().all(fits),
        "give at most {MAX_ITEMS} tags, files or sessions, of {MAX_ITEM_CHARS} characters each"
    );
    let labels = given.iter().map(|label| sanitize::line(label, usize::MAX));
    Ok(labels.filter(|label| !label.is_empty()).collect())
}

/// An event on its way to a shard.
struct PendingEvent<'a> {
    change: &'a LearningChange,
    agent: PlainName,
    learning: Option<Learning>,
}

impl PendingEvent<'_> {
    fn to_json(&self, id: &str, time: Timestamp, by: &Author) -> Result<Value> {
        let provenance = &by.provenance;
        let (op, deprecated, expected, reason) = match self.change {
            LearningChange::Add(_) => (Op::Add, Some(false), None, None),
            LearningChange::Verify(_) => (Op::Verify, None, None, None),
            LearningChange::Contradict(_) => (Op::Contradict, None, None, None),
            LearningChange::Supersede { reason, .. } => {
                (Op::Supersede, None, None, reason.as_deref())
            }
            LearningChange::Deprecate { expected, .. } => {
                (Op::Deprecate, Some(true), expected.as_ref(), None)
            }
            LearningChange::Withdraw(_) => (Op::Withdraw, None, None, None),
        };
        let mut row = json!({
            "id": id,
            "op": op,
            "target_id": self.change.target(),
            "timestamp": stamp(time),
            "last_verified": stamp(time),
            "content_sha256": sha256(self.learning.as_ref().map_or("", |learning| &learning.content)),
            "project": by.project,
            "writer": self.agent,
            "source_session": labels(provenance.session.as_slice())?.pop(),
            "expected_sha256": expected,
            "supersede_reason": reason.map(sanitize::clean),
            "deprecated": deprecated,
        });
        let learning = json!(self.learning);
        for key in ["type", "source", "content", "confidence", "tags", "files", "key"] {
            row[key] = learning[key].clone();
        }
        let sessions = labels(&provenance.evidence_sessions)?;
        let optional = [
            ("auto", json!(provenance.auto.then_some(true))),
            ("dwell_until", json!(provenance.dwell_until.map(stamp))),
            ("evidence_sessions", json!((!sessions.is_empty()).then_some(sessions))),
            ("reviewed_by", json!(provenance.reviewed_by)),
            ("trigger", map_strings(&provenance.trigger, sanitize::clean)),
        ];
        for (key, value) in optional.into_iter().filter(|(_, value)| !value.is_null()) {
            row[key] = value;
        }
        row.sort_all_objects();
        Ok(row)
    }
}
