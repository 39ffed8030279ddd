//! Finds what an install replaced: in its backup, or in git for a clone that lacks the backup.

use camino::Utf8Path;

use super::content::{Content, FileMode};
use super::folder::{ClaudeFolder, RECEIPT, SERVERS};
use crate::base::fs::{self, Confined};
use crate::base::git::Git;
use crate::model::catalog::Scope;
use crate::model::claude::mcp;

/// The file that was at `target` before the command that made `backup`.
pub(super) fn before(
    folder: &ClaudeFolder,
    backup: &Confined,
    target: &Confined,
) -> fs::Result<Option<Content>> {
    let saved = Content::read(&folder.saved(backup, target))?;
    Ok(saved.or_else(|| committed(folder, backup, target)))
}

/// The file at `target` as git had it just before the first commit whose receipt names `backup`.
fn committed(folder: &ClaudeFolder, backup: &Confined, target: &Utf8Path) -> Option<Content> {
    if folder.scope != Scope::Project {
        return None;
    }
    let git = Git::at(&folder.dir);
    let search = format!("-S\"{backup}\"");
    let commits = git.run(&["log", "--no-show-signature", "--format=%H", &search, "--", RECEIPT]);
    let parent = format!("{}^", commits.ok()?.lines().last()?);
    let path = if target == SERVERS { format!("../{}", mcp::FILE) } else { format!("./{target}") };
    let listing = git.run(&["ls-tree", &parent, "--", &path]).ok()?;
    let executable = match listing.split(' ').next()? {
        "100644" => false,
        "100755" => true,
        _ => return None,
    };
    let bytes = git.pipe(&["cat-file", "blob", &format!("{parent}:{path}")], b"").ok()?;
    Some(Content::file(bytes, FileMode::Usual { executable }))
}
