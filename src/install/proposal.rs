//! The changes that a command would make to one folder, and the act of making them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use indexmap::IndexSet;
use serde_json::Value;
use similar::TextDiff;

use super::content::{Content, FileMode};
use super::document::JsonDocument;
use super::folder::{GITIGNORE, LockedFolder, SERVERS, backup_path};
use super::project_file;
use super::receipt::Receipt;
use super::transaction::{self, Transaction};
use crate::base::fs::{At, Confined};
use crate::base::refusal::refuse;
use crate::base::secrets;
use crate::model::claude::hook::Decision;
use crate::model::claude::matcher::Matcher;
use crate::model::claude::schema::Loss;
use crate::model::claude::{public, settings, shape};
use crate::model::session::{Layer, Origin, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Verb {
    Remove,
    /// Bring back a file from a backup.
    Restore,
    Copy,
    Link,
    Merge,
    /// Correct a finding in one of the user's own files.
    Fix,
    /// One of the installer's own files.
    Write,
}

#[derive(Debug)]
pub(crate) struct TargetChange {
    pub(crate) verb: Verb,
    pub(crate) target: Confined,
    /// Whether a link at the target is written through.
    pub(super) follow: bool,
    pub(super) old: Option<Content>,
    pub(super) new: Option<Content>,
}

impl TargetChange {
    /// Whether something is at the target now.
    pub(crate) fn replaces(&self) -> bool {
        self.old.is_some()
    }

    /// Whether this is bookkeeping, which only a dry run lists.
    pub(crate) fn is_internal(&self) -> bool {
        self.verb == Verb::Write && project_file::name(&self.target).is_none()
    }

    /// The installer's lines in `.gitignore` are not backed up, as a backup has such a file itself.
    pub(super) fn needs_backup(&self) -> bool {
        self.replaces() && !(self.verb == Verb::Write && self.target.as_str() == GITIGNORE)
    }

    /// The deny rules, ask rules and hooks that this change takes out of a settings file.
    pub(crate) fn lost_protections(&self) -> Vec<String> {
        // A fix takes out only rules that change nothing.
        if !self.replaces()
            || self.verb == Verb::Fix
            || ![settings::FILE, settings::LOCAL_FILE].contains(&self.target.as_str())
        {
            return Vec::new();
        }
        let [old, new] = self.masked_sides().map(|side| side.map(protections).unwrap_or_default());
        old.difference(&new).cloned().collect()
    }

    /// A JSON file before and after the change, without the secrets that it holds.
    fn masked_sides(&self) -> [Option<Value>; 2] {
        [&self.old, &self.new].map(|side| {
            let document = JsonDocument::parse(&self.target, side.clone()?).ok()?;
            Some(public::setting(&[], &document.value))
        })
    }

    /// The change to a text file as a unified diff.
    pub(crate) fn diff(&self) -> String {
        let text =
            |side: Option<Value>| side.map(|value| format!("{value:#}\n")).unwrap_or_default();
        let [old, new] = if self.target.extension() == Some("md") {
            [&self.old, &self.new].map(|side| {
                let bytes = side.as_ref().map_or(&[][..], |content| &content.bytes);
                secrets::hide(&String::from_utf8_lossy(bytes))
            })
        } else {
            self.masked_sides().map(text)
        };
        let name = self.target.as_str();
        TextDiff::from_lines(&old, &new).unified_diff().header(name, name).to_string()
    }
}

/// Each thing in the settings that can stop a tool call, in words.
fn protections(settings: Value) -> IndexSet<String> {
    let file = (Confined::known(settings::FILE), settings.to_string().into());
    let layer = Layer::of_contents(Origin::User, "".into(), [file]);
    let session = Session::new(layer.modules());
    let rules = session.permissions().into_iter().filter(|rule| rule.decision != Decision::Allow);
    let rules = rules.map(|rule| format!("{} rule {}", rule.decision, rule.text));
    let hooks = session.hooks().into_iter().map(|hook| match hook.matcher() {
        Matcher::Everything => format!("{} hook: {}", hook.event, hook.runs()),
        _ => format!("{} hook on {}: {}", hook.event, hook.pattern, hook.runs()),
    });
    rules.chain(hooks).collect()
}

/// A file that both the user and its source have changed since it was installed.
#[derive(Debug)]
pub(super) struct KeptFile {
    pub(super) module: String,
    pub(super) target: Confined,
    pub(super) edited: Vec<u8>,
    pub(super) offered: Vec<u8>,
}

/// What a command does, for telling the user.
#[derive(Debug, Default)]
pub(crate) struct InstallReport {
    /// In the order that they are made.
    pub(crate) changes: Vec<TargetChange>,
    /// The files that stay as the user has them, in whole or in part. Each also has a warning.
    pub(crate) kept: Vec<Confined>,
    /// Those of `kept` that their source has changed too.
    pub(super) kept_with_update: Vec<KeptFile>,
    /// What the change does to things that are the user's own, such as "replaces your CLAUDE.md".
    pub(crate) intrusions: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// The folder that gets a copy of everything that is replaced or removed.
    pub(crate) backup: Option<Utf8PathBuf>,
    /// The modules that are installed afterwards.
    pub(crate) modules: Vec<String>,
    /// The modules that are taken out.
    pub(crate) removed: Vec<String>,
}

/// Each path whose letter case changes, outermost first, and how the disk spells it until then.
pub(super) type Respelt = BTreeMap<Confined, Confined>;

#[derive(Debug)]
pub(crate) struct Proposal<'f> {
    pub(crate) folder: &'f LockedFolder,
    pub(crate) report: InstallReport,
    /// What is installed now, and what will be.
    pub(super) previous: Receipt,
    pub(super) receipt: Receipt,
    pub(super) backup: Option<Confined>,
    /// Folders of ours that go if nothing is left in them, innermost first.
    pub(super) empty_folders: Vec<Confined>,
    /// The targets that must exist afterwards.
    pub(super) expected: Vec<Confined>,
    pub(super) respelt: Respelt,
}

impl Proposal<'_> {
    /// `settings.json` as the changes leave it.
    pub(super) fn settings(&self) -> Result<Option<JsonDocument>> {
        let path = self.folder.dir.join(settings::FILE);
        match self.report.changes.iter().find(|change| change.target.as_str() == settings::FILE) {
            Some(TargetChange { new: None, .. }) => Ok(None),
            Some(TargetChange { new: Some(new), .. }) if !new.is_link() => {
                JsonDocument::parse(&path, new.clone()).map(Some)
            }
            _ => JsonDocument::read(&path),
        }
    }

    /// Refuses settings that Claude Code would ignore as a whole, hooks and deny rules included.
    pub(super) fn ensure_settings_load(&self) -> Result<()> {
        if !self.expected.iter().any(|target| target.as_str() == settings::FILE) {
            return Ok(());
        }
        let (path, after) = (self.folder.dir.join(settings::FILE), self.settings()?);
        let fatal = |file: &JsonDocument| {
            shape::check(&file.node).faults.into_iter().filter(|fault| fault.loss == Loss::File)
        };
        let Some(fault) = after.iter().flat_map(fatal).next() else { return Ok(()) };
        let line = JsonDocument::read(&path)?.and_then(|file| {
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
             fix the module or its answer ({help})"
            ),
        }
    }

    fn transaction<'p>(&'p self, ignore_all: &'p Content) -> Transaction<'p> {
        let mut transaction = Transaction::new(&self.folder.dir, &self.folder.servers_file);
        let changes = &self.report.changes;
        if let Some(name) = &self.backup {
            transaction.swap(
                backup_path(name, &Confined::known(GITIGNORE)),
                false,
                None,
                Some(ignore_all),
            );
            for change in changes.iter().filter(|change| change.needs_backup()) {
                let target = self.respelt.get(&change.target).unwrap_or(&change.target);
                transaction.swap(backup_path(name, target), false, None, change.old.as_ref());
            }
        }
        for TargetChange { target, follow, old, new, .. } in changes {
            if *follow && target.as_str() == SERVERS {
                transaction.swap_servers([old.as_ref(), new.as_ref()]);
            } else {
                transaction.swap(target.clone(), *follow, old.as_ref(), new.as_ref());
            }
        }
        self.empty_folders.iter().for_each(|folder| transaction.drop_folder(folder.clone()));
        self.respelt.keys().for_each(|path| transaction.respell(path.clone()));
        transaction
    }
}

/// Makes the changes, in every folder or in none. The global folder comes first, since every
/// command recovers it before any other.
pub(crate) fn apply(proposals: &[Proposal<'_>]) -> Result<()> {
    apply_after(proposals, &|| {})
}

/// Like [`apply`], but it replaces and removes nothing until `wait` has returned.
pub(crate) fn apply_after(proposals: &[Proposal<'_>], wait: &dyn Fn()) -> Result<()> {
    let ignore_all = Content::file("*\n", FileMode::PLAIN);
    let pending = proposals.iter().filter(|proposal| !proposal.report.changes.is_empty());
    let mut pending =
        Vec::from_iter(pending.map(|proposal| (proposal, proposal.transaction(&ignore_all))));
    let [(_, leader), followers @ ..] = &mut pending[..] else { return Ok(()) };
    followers.iter().try_for_each(|(_, follower)| leader.lead(follower))?;
    let attempt = || {
        for (proposal, transaction) in &pending {
            transaction.run(wait)?;
            // Every target must be there, and a link must lead to something.
            for path in proposal.expected.iter().map(|target| proposal.folder.dir.join(target)) {
                path.metadata().at("verify", &path)?;
            }
        }
        pending[0].1.commit()
    };
    let Err(error) = attempt() else {
        // The change has happened, whether or not this succeeds.
        let _ = pending.iter().try_for_each(|(_, transaction)| transaction.tidy());
        return Ok(());
    };
    for (proposal, _) in &pending {
        transaction::recover(&proposal.folder.dir, &proposal.folder.servers_file).with_context(|| {
            format!(
                "{error:#}; undoing the change failed too, and the next ccgm command will try again"
            )
        })?;
    }
    Err(error.context("the change was undone"))
}
