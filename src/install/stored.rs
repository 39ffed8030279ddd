//! Reads a receipt in any format, and splits a project's into what is committed and what is not.
//!
//! The committed receipt holds no answer and no replaced value. If the install has either, the whole
//! receipt is also kept in a file that git ignores. A clone lacks that file, so it recognises the
//! answers in the settings, and takes the replaced values from git's history.

use anyhow::{Context, Result};
use camino::Utf8Path;
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::address::SourceAddress;
use super::answers::{self, AnswerInputs};
use super::collection::Collection;
use super::document::JsonDocument;
use super::entries::levels;
use super::equivalent::{EquivalentEntries, Original};
use super::folder::{ClaudeFolder, LOCAL_RECEIPT, RECEIPT};
use super::receipt::{self, Merged, Receipt, RecordedFragment, Repair, ScopeSelection, combined};
use super::withheld::{self, MARK};
use super::{history, receipt_conflict, takeover};
use crate::base::fs::{self, Confined};
use crate::model::catalog::Scope;
use crate::model::claude::settings;

/// The folder's receipt. The shell installer's is filled in from the collection that it names, or
/// else from `collection`.
pub(super) fn load(
    folder: &ClaudeFolder,
    collection: Option<&Collection>,
    inputs: &AnswerInputs,
) -> Result<Option<Receipt>> {
    if let Some(merged) = receipt_conflict::merged(&folder.dir)? {
        let mut receipt = parse(merged, folder, &folder.dir)?;
        let (target, note) = (Confined::known(RECEIPT), "it has a merge conflict".to_owned());
        receipt.migration.repairs.push(Repair { target, note, patch: None });
        return Ok(Some(receipt));
    }
    let path = folder.dir.join(RECEIPT);
    let Some(JsonDocument { value, .. }) = JsonDocument::read(&path)? else { return Ok(None) };
    if value.get("formatVersion").is_some() {
        return parse(value, folder, &folder.dir).map(Some);
    }
    let manifest = serde_json::from_value(value).with_context(|| receipt::damaged(&path))?;
    let mut receipt = takeover::convert(manifest, folder, collection, inputs)?;
    receipt.find_answers(folder, &folder.dir)?;
    Ok(Some(receipt))
}

/// The receipt `value`, which lies in `dir`. That is the Claude folder or one of its backups.
pub(super) fn parse(value: Value, folder: &ClaudeFolder, dir: &Utf8Path) -> Result<Receipt> {
    let is_unsplit = value["formatVersion"] == 1;
    let mut receipt = Receipt::from_value(value, &dir.join(RECEIPT))?;
    if is_unsplit {
        receipt.find_answers(folder, dir)?;
    } else if folder.scope == Scope::Project {
        let path = dir.join(LOCAL_RECEIPT);
        let local = JsonDocument::read(&path)?.map(|file| Receipt::from_value(file.value, &path));
        let mut local = local.transpose()?.unwrap_or_default();
        for (target, merged) in &mut receipt.merged {
            match local.merged.remove(target) {
                Some(whole) if whole.public(target) == *merged => *merged = whole,
                outdated => merged.complete(target, outdated, folder, dir),
            }
        }
    }
    Ok(receipt)
}

impl ClaudeFolder {
    /// The names of the modules that are installed here.
    pub(crate) fn modules(&self, inputs: &AnswerInputs) -> Result<Vec<String>> {
        Ok(load(self, None, inputs)?.unwrap_or_default().installed.into_keys().collect())
    }

    /// The sources that those came from, the main one first.
    pub(crate) fn sources(&self, inputs: &AnswerInputs) -> Result<Vec<SourceAddress>> {
        let receipt = load(self, None, inputs)?;
        Ok(receipt.iter().flat_map(Receipt::sources).map(|source| source.located(self)).collect())
    }

    /// The scopes that the last install here was asked for.
    pub(crate) fn scopes(&self) -> Option<ScopeSelection> {
        let text = fs::read_text(&self.dir.join(RECEIPT)).ok()?;
        let receipt = text.parse().ok().or_else(|| receipt_conflict::merged(&self.dir).ok()?)?;
        ScopeSelection::deserialize(&receipt["scope"]).ok()
    }
}

impl Receipt {
    /// The receipt as it may be committed.
    pub(super) fn public(&self) -> Self {
        let merged = self.merged.iter().map(|(target, all)| (target.clone(), all.public(target)));
        Self { merged: merged.collect(), ..self.clone() }
    }

    /// An older format does not say where a project's answers went, so their text is looked for.
    fn find_answers(&mut self, folder: &ClaudeFolder, dir: &Utf8Path) -> Result<()> {
        if folder.scope != Scope::Project {
            return Ok(());
        }
        let answers = [&folder.dir, dir].into_iter().flat_map(answers::for_placeholders);
        let longest_first = answers.sorted_by_key(String::len).rev();
        let pattern = longest_first.map(|answer| regex::escape(&answer)).join("|");
        if !pattern.is_empty() {
            let answer = Regex::new(&pattern)?;
            let fragments = self.merged.values_mut().flat_map(|merged| &mut merged.fragments);
            for fragment in fragments.filter(|fragment| fragment.template.is_none()) {
                let template = withheld::without_answers(&fragment.value, &answer);
                fragment.template = Some(template).filter(|template| *template != fragment.value);
            }
        }
        self.migration.exposes_private_values = self.public() != *self;
        Ok(())
    }
}

impl Merged {
    fn public(&self, target: &Confined) -> Self {
        let shown = self.fragments.iter().map(|part| part.template.as_ref().unwrap_or(&part.value));
        let shown = settings::merge_all(shown.cloned());
        let conceal = |own| withheld::conceal(own, &shown, levels(target));
        let fragments = self.fragments.iter().map(|fragment| match fragment.template {
            Some(_) => RecordedFragment { value: Value::Null, ..fragment.clone() },
            None => fragment.clone(),
        });
        let originals = self.originals.iter().cloned();
        Self {
            fragments: fragments.collect(),
            before: self.before.as_ref().map(conceal),
            backup: self.backup.clone(),
            originals: originals.map(|entry| Original { value: MARK.into(), ..entry }).collect(),
        }
    }

    /// Fills in what is withheld, as far as it can be found. `outdated` is what this clone knew
    /// before git brought another receipt.
    fn complete(
        &mut self,
        target: &Confined,
        outdated: Option<Self>,
        folder: &ClaudeFolder,
        dir: &Utf8Path,
    ) {
        for RecordedFragment { value, template, .. } in &mut self.fragments {
            let Some(template) = template else { continue };
            let saved = JsonDocument::read(&dir.join(target)).ok().flatten();
            let file = saved.or_else(|| folder.shared_file(target).ok()?);
            let file = file.map(|file| file.value).unwrap_or_default();
            let found = withheld::recognise(template, &file, levels(target));
            *value = found.unwrap_or_else(|| json!({}));
        }
        if let Some(Self { before, backup, originals, .. }) = outdated {
            // If git ignores the file, the clone that wrote the receipt never saw what is in ours.
            if let Some(own) = &before {
                self.before =
                    Some(settings::merge_all([own.clone()].into_iter().chain(self.before.take())));
            }
            self.backup = self.backup.take().or(backup);
            let unlisted = self.reveal(&before.unwrap_or_default(), originals);
            self.originals.extend(unlisted);
        }
        let marks = withheld::take_marks(&mut self.before.clone().unwrap_or_default());
        if marks.is_empty() && self.originals.iter().all(|entry| entry.value != MARK) {
            return;
        }
        let earlier =
            self.backup.as_ref().and_then(|name| history::before(folder, name, target).ok()?);
        if let Some(Ok(file)) = earlier.map(|content| JsonDocument::parse(target, content)) {
            let (new, nothing) = (&combined(&self.fragments).unwrap_or_default(), &Value::Null);
            let equivalents = EquivalentEntries { folder, old: nothing, new, before: nothing };
            self.reveal(&file.value, equivalents.set_aside(&mut file.value.clone()));
        }
    }

    /// Replaces the marks by what the user had. Returns the `known` entries that no mark stood for.
    fn reveal(&mut self, settings: &Value, mut known: Vec<Original>) -> Vec<Original> {
        self.before.iter_mut().for_each(|before| withheld::reveal(before, settings));

        for entry in self.originals.iter_mut().filter(|entry| entry.value == MARK) {
            let is_same =
                |other: &Original| *entry == Original { value: MARK.into(), ..other.clone() };
            if let Some(index) = known.iter().position(is_same) {
                *entry = known.remove(index);
            }
        }
        known
    }
}
