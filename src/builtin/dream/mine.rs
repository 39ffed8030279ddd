//! Finds the transcripts that changed since their project's watermark, and reads them.
//!
//! Nothing is saved until [`Dreaming::advance`], so a run that fails is simply repeated.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::api::ApiKey;
use super::evidence::Evidence;
use super::settings::DreamSettings;
use super::{Dreaming, transcript};
use crate::base::fs;
use crate::base::jsonl;
use crate::base::text::count;
use crate::builtin::learnings::event::stamp;
use crate::builtin::learnings::{PlainName, sanitize};
use crate::builtin::worktree;
use crate::model::claude::transcript::{TranscriptStart, all_in, origin};

const WATERMARKS: &str = "last-dreamed.json";
/// A failure that has not recurred for this long is forgotten.
pub(super) const EVIDENCE_DAYS: u16 = 30;

/// A project with new transcripts.
#[derive(Debug)]
pub(crate) struct Mined {
    pub(super) project: PlainName,
    pub(super) evidence: Evidence,
    pub(crate) transcripts: usize,
    /// When the newest of them was written. `None` if one could not be read, and must be tried again.
    watermark: Option<Timestamp>,
}

#[derive(Debug)]
struct TranscriptFile {
    path: Utf8PathBuf,
    modified: Timestamp,
    origin: TranscriptStart,
}

impl Dreaming {
    /// The project that has waited longest comes first.
    pub(crate) fn mine(
        &self,
        settings: &DreamSettings,
        key: Option<&ApiKey>,
    ) -> Result<Vec<Mined>> {
        let watermarks = self.watermarks()?;
        let mut mined = Vec::new();
        for (project, mut transcripts) in self.new_transcripts(settings, &watermarks)? {
            self.progress
                .step(&format!("Reading {} of {project}", count(transcripts.len(), "transcript")));
            transcripts.sort_by_key(|transcript| transcript.modified);
            let mut watermark = transcripts.last().map(|newest| newest.modified.min(self.now));
            let mut evidence = self.evidence(&project)?;
            for transcript in &transcripts {
                if let Err(error) = transcript.add_to(&mut evidence, key, self.now) {
                    self.progress.warn(&error.to_string());
                    watermark = None;
                }
            }
            evidence.trim();
            mined.push(Mined { project, evidence, transcripts: transcripts.len(), watermark });
        }
        mined.sort_by_key(|mined| watermarks.get(mined.project.as_str()));
        Ok(mined)
    }

    /// Records that a project's transcripts have been analysed.
    pub(crate) fn advance(&self, mined: &Mined) -> Result<()> {
        jsonl::write_json(&self.evidence_path(&mined.project), &mined.evidence)?;
        let mut watermarks = self.watermarks()?;
        watermarks.extend(mined.watermark.map(|time| (mined.project.to_string(), time)));
        let stored: BTreeMap<_, _> =
            watermarks.iter().map(|(project, time)| (project, stamp(*time))).collect();
        jsonl::write_json(&self.state(WATERMARKS), &stored)
    }

    fn watermarks(&self) -> Result<BTreeMap<String, Timestamp>> {
        jsonl::read_json(&self.state(WATERMARKS))
    }

    fn evidence_path(&self, project: &PlainName) -> Utf8PathBuf {
        self.state(&format!("evidence/{project}.json"))
    }

    fn evidence(&self, project: &PlainName) -> Result<Evidence> {
        let path = self.evidence_path(project);
        let mut evidence: Evidence = jsonl::read_json(&path)?;
        evidence.version.ensure_known(&path)?;
        evidence.forget_before(self.days_ago(EVIDENCE_DAYS));
        Ok(evidence)
    }

    fn new_transcripts(
        &self,
        settings: &DreamSettings,
        watermarks: &BTreeMap<String, Timestamp>,
    ) -> Result<BTreeMap<PlainName, Vec<TranscriptFile>>> {
        let first_run = self.days_ago(settings.lookback_days);
        let oldest = watermarks.values().copied().fold(first_run, Timestamp::min);
        let mut projects = HashMap::new();
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in all_in(&self.store.transcripts)? {
            let opened = TranscriptFile::open(path, oldest);
            let opened = opened.inspect_err(|error| self.progress.warn(&error.to_string()));
            let Ok(Some(transcript)) = opened else { continue };
            let project = projects.entry(transcript.origin.cwd.clone());
            let project = project.or_insert_with_key(|cwd| PlainName::project_at(checkout(cwd)));
            let is_wanted = settings.scopes.is_empty() || settings.scopes.contains(project);
            let since = watermarks.get(project.as_str()).unwrap_or(&first_run);
            if is_wanted && transcript.modified > *since {
                found.entry(project.clone()).or_default().push(transcript);
            }
        }
        Ok(found)
    }
}

impl TranscriptFile {
    /// `None` when it has not changed `since`, or names no folder.
    fn open(path: Utf8PathBuf, since: Timestamp) -> Result<Option<Self>> {
        let modified = Timestamp::from_millisecond(fs::modified(&path)?.as_millisecond())?;
        let origin = if modified > since { origin(&path)? } else { None };
        Ok(origin.map(|origin| Self { path, modified, origin }))
    }

    fn add_to(
        &self,
        evidence: &mut Evidence,
        key: Option<&ApiKey>,
        now: Timestamp,
    ) -> fs::Result<()> {
        let session = self.origin.session.as_deref().or(self.path.file_stem()).unwrap_or_default();
        let session = sanitize::line(session, 100);
        let agent =
            PlainName::agent_at(&self.origin.cwd).map(|name| name.to_string()).unwrap_or_default();
        for (failure, mut seen) in transcript::read(&self.path, key)? {
            seen.agent.clone_from(&agent);
            evidence.record(&session, failure, seen, now);
        }
        Ok(())
    }
}

/// A worktree is often gone by night, and its session then belongs to the checkout that held it.
fn checkout(cwd: &Utf8Path) -> &Utf8Path {
    let holder = |folder| Some(cwd.as_str().split_once(&format!("/{folder}/"))?.0);
    worktree::MANAGED.into_iter().find_map(holder).filter(|_| !cwd.exists()).map_or(cwd, Into::into)
}
