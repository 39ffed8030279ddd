//! The block that opens a session: the best learnings of its project and of `_global`.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use jiff::Timestamp;

use super::search::{self, CHARS_PER_TOKEN, Hit, Query, ShownHit};
use super::{PlainName, Store};
use crate::model::claude::hook::MAX_CONTEXT_CHARS;

#[derive(Debug)]
pub(crate) struct Injection {
    pub(crate) text: String,
    pub(crate) ids: Vec<String>,
}

/// `None` when there is nothing to tell, or no room for it.
pub(crate) fn injection(
    store: &Store,
    project: &PlainName,
    cwd: &Utf8Path,
    now: Timestamp,
) -> Result<Option<Injection>> {
    let mut settings = store.settings(|_| {})?;
    settings.token_budget = settings.token_budget.min(MAX_CONTEXT_CHARS / CHARS_PER_TOKEN);
    let logs = [store.read(project)?, store.read(&PlainName::global())?];
    for log in &logs {
        // The lines are hidden either way, and a store that is read-only must still open a session.
        let _ = store.quarantine(log, now);
    }
    let query = Query { exclude_conflicts: true, ..Query::default() };
    let hits = search::search(&logs, &query, &settings, now);
    let row = |hit: &Hit| {
        let mut row = ShownHit::new(hit, project, now);
        let exists = |file: &String| cwd.ancestors().any(|dir| dir.join(file).exists());
        if hit.head.project == project && !hit.head.learning.files.iter().all(exists) {
            row.flags.push("anchor-missing");
        }
        row
    };
    let rows = hits.iter().map(row).collect_vec();
    for shown in (1..=rows.len()).rev() {
        let text = search::block("ccgm-learnings-injection", &rows[..shown])?;
        // The client measures its cap in JavaScript's characters.
        if text.encode_utf16().count() <= settings.token_budget * CHARS_PER_TOKEN {
            let ids = hits[..shown].iter().map(|hit| hit.head.event.id.clone()).collect();
            return Ok(Some(Injection { text, ids }));
        }
    }
    Ok(None)
}
