//! The fixes of `ccgm doctor` as a change to a Claude folder, so that they are backed up and can be
//! undone like an install.

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::comparison::Comparison;
use super::content::Content;
use super::folder::LockedFolder;
use super::proposal::{Proposal, TargetChange, Verb};
use super::receipt::Receipt;
use super::request::Terms;
use crate::base::diagnostic::{Diagnostic, fix};
use crate::base::fs::{self, Confined};
use crate::model::catalog::Scope;
use crate::model::claude::settings;
use crate::model::layout::private;

/// Applies the fixes of those `findings` that are about the user's own files in `folder`. Their
/// paths start at `start`.
pub(crate) fn propose<'f>(
    folder: &'f LockedFolder,
    start: &Utf8Path,
    findings: &[Diagnostic],
    terms: &Terms,
) -> Result<Proposal<'f>> {
    let mut comparison = Comparison::new(folder, None, Receipt::default(), terms);
    for file in fix::by_file(start, findings) {
        let Some(target) = own_target(folder, &file.real) else { continue };
        let old = folder.shared_content(&target)?;
        let old = old.with_context(|| format!("{} is gone; run the fix again", file.real))?;
        let new = Content::file(file.edited(&old.bytes)?, old.mode);
        let (old, new) = (Some(old), Some(new));
        comparison.record(TargetChange { verb: Verb::Fix, target, follow: true, old, new });
    }
    Ok(comparison.proposal(Vec::new(), true))
}

/// The target of a file, unless it is shared with a team, belongs to a plugin, or lies behind a link
/// that leaves the folder. Like an install, a fix writes through a linked `settings.json`.
fn own_target(folder: &LockedFolder, real: &Utf8Path) -> Option<Confined> {
    let dir = fs::resolve(&folder.dir);
    let is_settings = fs::resolve(&dir.join(settings::FILE)) == real;
    let target = if is_settings { settings::FILE.into() } else { real.strip_prefix(&dir).ok()? };
    let is_own = match folder.scope {
        Scope::Global => !target.starts_with("plugins"),
        Scope::Project => private::is_personal(target),
    };
    target.as_str().parse().ok().filter(|_| is_own)
}
