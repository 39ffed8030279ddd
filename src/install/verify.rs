//! The last stage: an install is committed only when it will work.
//!
//! No placeholder can be left, since a payload that has one is never installed.

use anyhow::Result;
use camino::Utf8Path;

use super::Proposal;
use super::document::Document;
use crate::claude::settings;
use crate::claude::shape::{self, Loss};
use crate::fs::At;
use crate::refusal::refuse;

/// Every target is there, and a link leads to something.
pub(super) fn written(proposal: &Proposal<'_>) -> Result<()> {
    for path in proposal.expected.iter().map(|target| proposal.folder.dir.join(target)) {
        path.metadata().at("verify", &path)?;
    }
    Ok(())
}

/// Refuses settings that Claude Code would ignore as a whole, hooks and deny rules included.
pub(super) fn settings_will_load(proposal: &Proposal<'_>) -> Result<()> {
    let is_settings = |target: &Utf8Path| target == settings::FILE;
    if !proposal.expected.iter().any(|target| is_settings(target)) {
        return Ok(());
    }
    let path = proposal.folder.dir.join(settings::FILE);
    let change = proposal.report.changes.iter().find(|change| is_settings(&change.target));
    let after = match change.and_then(|change| change.new.clone()).filter(|new| !new.is_link()) {
        Some(content) => Some(Document::parse(&path, content)?),
        None => Document::read(&path)?,
    };
    let fatal = |file: &Document| {
        shape::faults(&file.node).into_iter().filter(|fault| fault.loss == Loss::File)
    };
    let Some(fault) = after.iter().flat_map(fatal).next() else { return Ok(()) };
    let line = Document::read(&path)?.and_then(|file| {
        let own = fatal(&file).find(|own| own.message == fault.message)?;
        Some(file.source.position(own.span.start).0)
    });
    let (problem, help) = (fault.message, fault.help);
    match line {
        Some(line) => {
            refuse!("{path}:{line}: {problem}, so Claude Code ignores the whole file; {help}")
        }
        None => refuse!(
            "Claude Code would ignore all of {path} after this install, as {problem}; \
             mend the module or its answer ({help})"
        ),
    }
}
