//! The installer's own files: the answers, the receipt, and the lines that keep them out of git.

use anyhow::Result;
use itertools::Itertools;

use super::Comparison;
use crate::base::fs::{self, Confined};
use crate::base::git;
use crate::install::content::{Content, FileMode};
use crate::install::folder::{ANSWERS, GITIGNORE, LOCAL_RECEIPT, RECEIPT};
use crate::install::proposal::{TargetChange, Verb};
use crate::model::catalog::Scope;

impl Comparison<'_> {
    /// Keeps `.ccgm.env` private, and writes it when there is something to keep.
    pub(in crate::install) fn save_answers(&mut self, text: String) -> Result<()> {
        if text.is_empty() || self.receipt.installed.is_empty() {
            return Ok(());
        }
        self.write(ANSWERS, Some(Content::file(text, FileMode::PRIVATE)))
    }

    /// Writes the receipt, or removes it with the last module.
    pub(in crate::install) fn save_receipt(&mut self) -> Result<()> {
        let content = |receipt: &super::Receipt, mode| receipt.content(self.folder, mode);
        let (receipt, local) = if self.receipt.installed.is_empty() {
            (None, None)
        } else if self.folder.scope == Scope::Global {
            (Some(content(&self.receipt, FileMode::PRIVATE)?), None)
        } else {
            let public = self.receipt.public();
            let whole = (public != self.receipt).then(|| content(&self.receipt, FileMode::PRIVATE));
            (Some(content(&public, FileMode::PLAIN)?), whole.transpose()?)
        };
        self.write(LOCAL_RECEIPT, local)?;
        self.write(RECEIPT, receipt)
    }

    /// Lists the files that may hold secrets in the folder's `.gitignore`, from the first of them
    /// until the install is gone.
    pub(super) fn keep_out_of_git(&mut self) -> Result<()> {
        let personal = match self.folder.scope {
            Scope::Project => [ANSWERS, LOCAL_RECEIPT],
            // A global receipt is never split, and holds the servers that it has replaced.
            _ if git::top_of(&fs::resolve(&self.folder.dir)).is_some() => [ANSWERS, RECEIPT],
            _ => return Ok(()),
        };
        let is_needed = personal.into_iter().any(|name| self.will_exist(name));
        let target = Confined::known(GITIGNORE);
        if self.receipt.owned.contains_key(&target) || self.changes.contains_key(&target) {
            if is_needed {
                let (dir, names) = (&self.folder.dir, personal.join(" and "));
                self.warn(format!(
                    "a module has {dir}/{target}, so keep {names} out of git yourself"
                ));
            }
            return Ok(());
        }
        let old = self.folder.shared_content(&target)?;
        let text = String::from_utf8_lossy(old.as_ref().map_or(&[], |old| &old.bytes));
        let patterns = personal.map(|name| format!("/{name}"));
        let mut lines = text.lines().collect_vec();
        if is_needed {
            let missing =
                patterns.iter().filter(|pattern| !text.lines().contains(pattern.as_str()));
            lines.extend(missing.map(String::as_str));
        } else if !self.will_exist(RECEIPT) {
            lines.retain(|line| !patterns.iter().any(|pattern| pattern == line));
        }
        if lines.len() == text.lines().count() {
            return Ok(());
        }
        let new = (!lines.is_empty()).then(|| lines.join("\n") + "\n");
        let new = new.map(|text| Content::in_place_of(old.as_ref(), &text));
        self.write(GITIGNORE, new)
    }

    fn will_exist(&self, name: &str) -> bool {
        let change = self.changes.get(&Confined::known(name));
        change.map_or_else(|| self.path(name.into()).exists(), |change| change.new.is_some())
    }

    fn write(&mut self, name: &str, new: Option<Content>) -> Result<()> {
        let target = Confined::known(name);
        let old = self.folder.shared_content(&target)?;
        self.record(TargetChange { verb: Verb::Write, target, follow: true, old, new });
        Ok(())
    }
}
