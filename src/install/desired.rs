//! What a folder should hold. That starts as what its receipt declares, and each request amends it.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::address::SourceAddress;
use super::answers::{AnswerInputs, FolderAnswers};
use super::comparison::Comparison;
use super::folder::LockedFolder;
use super::payload::Payload;
use super::proposal::{Proposal, TargetChange};
use super::receipt::{InstalledModule, Receipt, ScopeSelection};
use super::request::{Request, Selection, Terms};
use super::select::Selected;
use super::stored;
use crate::base::refusal::refuse;
use crate::model::catalog::{Module, Plan};

#[derive(Debug)]
pub(crate) struct Desired<'f, 'a> {
    folder: &'f LockedFolder,
    previous: Option<Receipt>,
    /// Lists every module that stays or arrives. One without a payload stays as it is.
    pub(super) receipt: Receipt,
    /// The modules that the requests install or update.
    pub(crate) plan: Plan<'a>,
    pub(super) payloads: Vec<Payload>,
    warnings: Vec<String>,
}

/// Works out what `folder` should hold after the `requests`. `ask` is shown each request's modules,
/// and may add answers for them.
pub(crate) fn resolve<'f, 'a>(
    folder: &'f LockedFolder,
    requests: &[Request<'a>],
    terms: &mut Terms,
    mut ask: impl FnMut(&Plan<'a>, &mut AnswerInputs) -> Result<()>,
) -> Result<Desired<'f, 'a>> {
    let collection = requests.first().map(|request| request.collection);
    let mut desired = Desired::new(folder, stored::load(folder, collection, &terms.inputs)?);
    for request in requests {
        let last = desired.is_update().then_some(&desired.receipt);
        let selected = request.select(folder, last, &terms.inputs)?;
        ask(&selected.plan, &mut terms.inputs)?;
        desired.amend(selected, request, terms)?;
    }
    Ok(desired)
}

impl<'f, 'a> Desired<'f, 'a> {
    pub(super) fn new(folder: &'f LockedFolder, previous: Option<Receipt>) -> Self {
        let receipt = previous.clone().unwrap_or_else(|| Receipt::first(folder));
        let (plan, payloads, warnings) = (Plan { modules: Vec::new() }, Vec::new(), Vec::new());
        Self { folder, previous, receipt, plan, payloads, warnings }
    }

    /// Whether the folder already has an install.
    pub(crate) fn is_update(&self) -> bool {
        self.previous.is_some()
    }

    /// Fills in the answers. A module that lacks one is left out, and so are its dependants. If
    /// such a module is already installed with an answer, it stays as it is.
    pub(super) fn amend(
        &mut self,
        selected: Selected<'a>,
        request: &Request<'a>,
        terms: &Terms,
    ) -> Result<()> {
        let Selected { plan, header, mut untouched, pinned, drops_broken, warnings, .. } = selected;
        let (folder, collection) = (self.folder, request.collection);
        let Receipt { installed, migration, .. } = &mut self.receipt;
        self.warnings.extend(warnings);
        let answers = FolderAnswers::read(folder, &terms.inputs)?;
        answers.check(&plan)?;
        let link_root = |module: &Module| {
            let last = installed.get(module.name.as_str()).map(|last| last.link);
            collection.link_root().filter(|_| request.link.or(last).unwrap_or(header.link_mode))
        };
        let source = collection.origin.stored(folder);
        let is_declared = source == SourceAddress::Declared;
        let mut arriving = IndexMap::new();
        for (module, payload) in
            Payload::all(&collection.catalog, &plan, &answers, folder.moved_to(), &link_root)
        {
            let (name, last) = (&payload.module, installed.get(&payload.module));
            if payload.unanswered.is_empty() {
                let record = InstalledModule {
                    source: source.clone(),
                    commit: source.repository().and(collection.revision.clone()),
                    link: link_root(module).is_some(),
                    dependencies: module.manifest.dependencies.clone(),
                    pinned: terms.policy.pin
                        || (!is_declared && last.is_some_and(|last| last.pinned)),
                };
                arriving.insert(name.clone(), record);
                self.payloads.push(payload);
                continue;
            }
            let advice = format!("needs an answer; pass {}", payload.unanswered.iter().join(" "));
            if request.selection.named().contains(name) {
                refuse!("`{name}` {advice}");
            }
            self.warnings.push(format!("left out `{name}`, which {advice}"));
            if last.is_some() && !migration.unanswered.contains(name) {
                untouched.insert(name.clone());
            }
        }

        let is_taken = |name: &str| arriving.contains_key(name) || untouched.contains(name);
        for name in arriving.keys().filter(|name| !installed.contains_key(*name)) {
            self.warnings.extend(collection.missing_siblings(name, is_taken));
        }

        // A module that stays still needs its dependencies.
        let mut pending = untouched.iter().cloned().collect_vec();
        while let Some(name) = pending.pop() {
            let needed = installed.get(&name).into_iter().flat_map(|module| &module.dependencies);
            pending.extend(needed.filter(|&name| untouched.insert(name.clone())).cloned());
        }
        installed.retain(|name, _| untouched.contains(name));
        installed.iter_mut().for_each(|(name, module)| module.pinned |= pinned.contains(name));
        // The order decides whose settings win, and only the main source may change it.
        if matches!(request.selection, Selection::Add(_)) || header.source != source {
            installed.extend(arriving);
        } else {
            installed.retain(|name, _| !arriving.contains_key(name));
            *installed = arriving.into_iter().chain(installed.drain(..)).collect();
        }
        let may_be_empty = request.scopes == ScopeSelection::Both || drops_broken || is_declared;
        if installed.is_empty() && !may_be_empty {
            let reason = self.warnings.last().map_or("no module is chosen", String::as_str);
            refuse!("that leaves nothing to install: {reason}");
        }
        self.payloads.retain(|payload| installed.contains_key(&payload.module));
        self.plan.modules.extend(plan.modules);
        self.receipt.header = header;
        Ok(())
    }

    /// Everything that has to change in the folder, together with the `project_files` beside it.
    pub(crate) fn propose(
        self,
        terms: &Terms,
        project_files: Vec<TargetChange>,
    ) -> Result<Proposal<'f>> {
        let answers = FolderAnswers::read(self.folder, &terms.inputs)?.text(&self.plan);
        let mut comparison = Comparison::new(self.folder, self.previous, self.receipt, terms);
        comparison.report.warnings = self.warnings;
        comparison.install(self.payloads)?;
        comparison.prune_dangling_links()?;
        comparison.save_answers(answers)?;
        project_files.into_iter().for_each(|change| comparison.record(change));
        let proposal = comparison.finish()?;
        proposal.ensure_settings_load()?;
        Ok(proposal)
    }
}
