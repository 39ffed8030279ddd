//! The records of an idea workspace: signals, ideas, experiments and interviews, each a Markdown
//! file with flat front matter.
//!
//! A record that parses is kept whether or not it is valid, since the index, the brief and the
//! site show work in progress. [`Records::check`] says what is wrong with it.

pub(crate) mod agenda;
pub(crate) mod brief;
mod check;
mod date;
mod files;
mod front_matter;
mod id;
mod kind;
mod log;
mod record;
mod schema;
mod slug;

use camino::Utf8Path;
use rayon::iter::Either;
use rayon::prelude::*;

use crate::base::diagnostic::{Diagnostic, Rule};
use crate::base::tree::{FileTree, Folder};
use crate::model::config;

pub(crate) use check::fields::is_placeholder;
pub(crate) use date::parse_date;
pub(crate) use files::{misplaced, present};
pub(crate) use front_matter::written;
pub(crate) use id::{Prefix, RecordId};
pub(crate) use kind::RecordKind;
pub(crate) use record::{Field, Record};
pub(crate) use schema::{ExperimentStatus, IdeaStatus, SignalStatus};
use slug::cluster_key;
pub(crate) use slug::slug;

pub(crate) const RULES: &[&[&Rule]] = &[
    front_matter::RULES,
    files::RULES,
    check::name::RULES,
    check::fields::RULES,
    check::conditions::RULES,
    check::across::RULES,
    check::state::RULES,
    check::spelling::RULES,
];

/// Every record of one root.
#[derive(Debug, Default)]
pub(crate) struct Records {
    /// Ordered by path.
    parsed: Vec<Record>,
    /// Positions in `parsed` of the records that have an id, ordered by it.
    by_id: Vec<usize>,
    /// Files that are unreadable, unparsable or misplaced.
    faults: Vec<Diagnostic>,
}

impl Records {
    /// The records of a root on disk.
    pub(crate) fn load(root: &Utf8Path) -> Self {
        Self::read(&Folder::new(root))
    }

    pub(crate) fn read(tree: &dyn FileTree) -> Self {
        let found = files::find(tree);
        let (parsed, mut faults): (Vec<_>, Vec<_>) =
            found.records.par_iter().partition_map(|(path, kind)| {
                let record = tree.source(path).and_then(|text| Record::parse(*kind, text));
                record.map_or_else(Either::Right, Either::Left)
            });
        faults.extend(found.faults);
        faults.par_extend(found.others.par_iter().filter_map(|path| files::misplaced(tree, path)));
        Self::new(parsed, faults)
    }

    fn new(parsed: Vec<Record>, faults: Vec<Diagnostic>) -> Self {
        let mut by_id: Vec<_> = (0..parsed.len()).filter(|&at| parsed[at].id().is_some()).collect();
        by_id.sort_by_cached_key(|&at| parsed[at].id());
        Self { parsed, by_id, faults }
    }

    /// The same text as a record of each type.
    #[cfg(fuzzing)]
    pub(crate) fn of_every_kind(text: &str) -> Self {
        let paths = [
            "signals/2026-01-01-a.md",
            "ideas/a/idea.md",
            "experiments/exp-0001-a.md",
            "interviews/2026-01-01-a.md",
        ];
        let parsed = paths.into_iter().filter_map(|path| {
            Some(Record::parse(
                RecordKind::of_path(path.into())?,
                crate::base::diagnostic::Source::new(path, text),
            ))
        });
        let (parsed, faults) = itertools::Itertools::partition_result(parsed);
        Self::new(parsed, faults)
    }

    /// Whether no record parsed.
    pub(crate) fn is_empty(&self) -> bool {
        self.parsed.is_empty()
    }

    /// Whether no file is even meant as a record.
    pub(crate) fn is_absent(&self) -> bool {
        self.parsed.is_empty() && self.faults.is_empty()
    }

    /// The records that parsed, by path.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Record> {
        self.parsed.iter()
    }

    pub(crate) fn of(&self, kind: RecordKind) -> impl Iterator<Item = &Record> {
        self.iter().filter(move |record| record.kind == kind)
    }

    /// The record that has this id; the last by path, if several do.
    pub(crate) fn get(&self, id: &str) -> Option<&Record> {
        let end = self.by_id.partition_point(|&at| self.parsed[at].id() <= Some(id));
        let last = &self.parsed[*self.by_id[..end].last()?];
        (last.id() == Some(id)).then_some(last)
    }

    fn get_of(&self, kind: RecordKind, id: &str) -> Option<&Record> {
        self.get(id).filter(|record| record.kind == kind)
    }

    /// The record at a root-relative path.
    fn at(&self, path: &str) -> Option<&Record> {
        let found = self.parsed.binary_search_by(|record| record.source.path.as_str().cmp(path));
        found.ok().map(|at| &self.parsed[at])
    }

    /// The experiment that an idea names in `next`.
    fn next_of(&self, idea: &Record) -> Option<&Record> {
        self.get_of(RecordKind::Experiment, idea.text("next")?)
    }

    /// A validating idea's `next` experiment, if that is done or has the decision `kill`.
    pub(crate) fn finished_next(&self, idea: &Record) -> Option<&Record> {
        let next = self.next_of(idea).filter(|_| idea.is(IdeaStatus::Validating))?;
        let is_done = next.is(ExperimentStatus::Done);
        (is_done || next.text("decision") == Some("kill")).then_some(next)
    }

    /// The record files that were left out because they do not parse.
    pub(crate) fn unparsable(&self) -> impl Iterator<Item = &Utf8Path> {
        self.faults.iter().filter(|fault| fault.is_error()).map(|fault| fault.path.as_path())
    }

    /// Every finding: files that did not load, then each record by itself, then their relations.
    pub(crate) fn check(&self, limits: &config::Workspace) -> Vec<Diagnostic> {
        let (own, across): (Vec<_>, _) = rayon::join(
            || self.parsed.par_iter().flat_map_iter(|one| check::record(one, limits)).collect(),
            || {
                let across = check::across::check(self, limits);
                [across, check::state::check(self), check::spelling::check(self)].concat()
            },
        );
        [self.faults.clone(), own, across].into_iter().flatten().collect()
    }

    /// The findings that a write to `path` answers for: those in that file, and those elsewhere
    /// about an id that it has or had. Unless the text `before` the write is known, any reference
    /// that does not resolve may be its doing.
    ///
    /// The rules of `check::state` and `check::spelling` are left out, because the next write may
    /// be about to satisfy them.
    pub(crate) fn check_write(
        &self,
        path: &Utf8Path,
        before: Option<&str>,
        limits: &config::Workspace,
    ) -> Vec<Diagnostic> {
        let record = self.at(path.as_str());
        let former = before.into_iter().flat_map(RecordId::declared_in);
        let ids: Vec<_> = former.chain(record.and_then(Record::id)).collect();
        let is_caused = |finding: &Diagnostic| {
            let marked = finding.snippet.as_ref().map(|line| &line.text[line.span.clone()]);
            finding.path == path
                || marked.is_some_and(|text| ids.contains(&text))
                || (before.is_none() && finding.rule == check::across::UNRESOLVED)
        };
        let faults = self.faults.iter().filter(|fault| fault.path == path).cloned();
        let own = record.into_iter().flat_map(|record| check::record(record, limits));
        let across = check::across::check(self, limits).into_iter().filter(is_caused);
        faults.chain(own).chain(across).collect()
    }
}
