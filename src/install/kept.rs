//! What a source has changed in a file that an update leaves as the user has edited it.

use std::collections::HashMap;

use anyhow::Result;
use similar::TextDiff;

use super::address::SourceAddress;
use super::collection::Collection;
use super::convert::Wanted;
use super::fetch::Fetcher;
use super::folder::ClaudeFolder;
use super::project::{Declaration, Pinning};
use super::proposal::{KeptFile, Proposal};
use super::receipt::InstalledModule;
use crate::base::fs;
use crate::base::secrets;

impl Proposal<'_> {
    /// For each kept file, a heading and a unified diff that holds no secret.
    ///
    /// The receipt has only the hash of what was installed, so that is fetched again. A folder has no
    /// earlier version, and there the user's file stands in for it.
    pub(crate) fn missed_changes(&self, fetcher: &Fetcher) -> Vec<(String, String)> {
        let mut sources = HashMap::new();
        let describe = |kept: &KeptFile| {
            let installed = self.previous.installed.get(&kept.module)?;
            let collection = sources
                .entry((&installed.source, &installed.commit))
                .or_insert_with(|| earlier(installed, self.folder, fetcher).ok().flatten());
            let module =
                collection.as_ref().and_then(|earlier| earlier.catalog.module(&kept.module));
            let mut files = module.iter().flat_map(|module| &module.files);
            let file = files.find(|file| file.entry.target == kept.target && !file.entry.template);
            let target = &kept.target;
            let (heading, base) = match file.map(|file| file.bytes()) {
                Some(base) if base != kept.offered => (
                    format!("The source changed this in {target}, which stays as you edited it:"),
                    base,
                ),
                _ => (
                    format!(
                        "The source has changed {target}, which stays as you edited it. From your file to the source's:"
                    ),
                    &kept.edited[..],
                ),
            };
            Some((heading, unified(base, &kept.offered)))
        };
        self.report.kept_with_update.iter().filter_map(describe).collect()
    }
}

/// The source as it was when the module was installed, if it can still be had.
fn earlier(
    installed: &InstalledModule,
    folder: &ClaudeFolder,
    fetcher: &Fetcher,
) -> Result<Option<Collection>> {
    let origin = installed.source.located(folder);
    if origin == SourceAddress::Declared {
        // The lock on the disk is rewritten only together with the files.
        let declaration = Declaration::read(folder.dir.parent().unwrap_or(&folder.dir))?;
        return Ok(Some(declaration.fetch_and_resolve(fetcher, Pinning::Locked)?.collection));
    }
    let Some(commit) = &installed.commit else { return Ok(None) };
    let files = origin.files(fetcher, Some(commit))?;
    Collection::read(origin, &files, &Wanted { scope: folder.scope, only: None }).map(Some)
}

fn unified(old: &[u8], new: &[u8]) -> String {
    let text = |bytes| Some(secrets::hide(&fs::clean(str::from_utf8(bytes).ok()?.to_owned())));
    let (Some(old), Some(new)) = (text(old), text(new)) else { return "binary content".to_owned() };
    let diff = TextDiff::from_lines(&old, &new).unified_diff().to_string();
    diff.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
