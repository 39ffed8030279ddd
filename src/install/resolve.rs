//! The first stage: from what was asked for to the modules that the folder will hold.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::manifest::{Header, Installed};
use super::payload::Payload;
use super::{Answers, Choice, Folder, Manifest, Origin, Reach, Request, Selection};
use crate::catalog::{Module, Plan, Status};
use crate::refusal::refuse;

/// A selection, looked up in the source for one folder.
#[derive(Debug)]
pub(crate) struct Resolved<'a> {
    pub(crate) plan: Plan<'a>,
    previous: Option<Manifest>,
    header: Header,
    /// The source as the manifest names it.
    origin: Origin,
    /// Installed modules that this run does not touch.
    carried: Vec<String>,
    warnings: Vec<String>,
}

/// What the folder will hold, once the answers are known.
#[derive(Debug)]
pub(super) struct Outcome<'a> {
    pub(super) plan: Plan<'a>,
    pub(super) previous: Option<Manifest>,
    pub(super) header: Header,
    /// Every module that stays or arrives. One without a payload stays as it is.
    pub(super) installed: IndexMap<String, Installed>,
    pub(super) payloads: Vec<Payload>,
    pub(super) warnings: Vec<String>,
}

impl<'a> Request<'a> {
    pub(crate) fn resolve(&self, folder: &Folder) -> Result<Resolved<'a>> {
        let source = self.source;
        if self.link == Some(true) && source.origin.folder().is_none() {
            refuse!(
                "`--link` needs a folder that stays, not {}; give one to `--from`",
                source.origin
            );
        }
        let previous = Manifest::load(folder, Some(source), &self.given)?;
        let mut header = self.header(folder, previous.as_ref())?;
        let mut warnings = Vec::new();
        let (plan, carried) = self.select(&mut header.choice, previous.as_ref(), &mut warnings)?;
        let origin = source.origin.stored(folder);
        if let Some(last) = previous.as_ref().map(|it| &it.header.source)
            && self.selection == Selection::Same
            && *last != origin
        {
            let (then, now) = (last.located(folder), &source.origin);
            warnings.push(format!("this updates from {now} what was installed from {then}"));
        }
        if header.source == origin {
            source.drop_repeats(&mut header.choice);
        }
        for module in &plan.modules {
            warnings.extend(self.caveat(module, folder)?);
        }
        let plan = plan.in_scope(folder.scope);
        Ok(Resolved { plan, previous, header, origin, carried, warnings })
    }

    /// The plan, and the installed modules that stay beside it.
    fn select(
        &self,
        Choice { preset, added }: &mut Choice,
        previous: Option<&Manifest>,
        warnings: &mut Vec<String>,
    ) -> Result<(Plan<'a>, Vec<String>)> {
        let source = self.source;
        let installed = previous.into_iter().flat_map(|manifest| &manifest.installed);
        Ok(match &self.selection {
            Selection::Add(names) => {
                (source.plan(None, names)?, installed.map(|(name, _)| name.clone()).collect())
            }
            Selection::Exactly(_) => {
                let plan = source.plan(preset.as_deref(), added)?;
                let pinned = installed.filter(|(name, it)| it.pinned && !added.contains(name));
                let pinned = pinned.map(|(name, _)| name.clone()).collect_vec();
                added.extend_from_slice(&pinned);
                (plan, pinned)
            }
            Selection::Same => {
                let (known, mut staying): (Vec<_>, Vec<_>) =
                    added.iter().cloned().partition(|name| source.catalog.module(name).is_some());
                warnings.extend(staying.iter().map(|name| {
                    format!("`{name}` cannot be read from {}, so it stays as it is", source.origin)
                }));
                let mut plan = source.plan(preset.as_deref(), &known)?;
                let is_namesake = |module: &mut &Module| {
                    previous.is_some_and(|it| it.has_stand_in(module.name.as_str(), &source.origin))
                };
                for Module { name, .. } in plan.modules.extract_if(.., is_namesake) {
                    warnings
                        .push(format!("`{name}` came from another source, so it stays as it is"));
                    staying.push(name.to_string());
                }
                (plan, staying)
            }
        })
    }

    /// What a later update will take this install to have been.
    fn header(&self, folder: &Folder, previous: Option<&Manifest>) -> Result<Header> {
        let source = self.source;
        let last = previous.map(|manifest| &manifest.header);
        let was_both = last.is_some_and(|last| last.scope == Reach::Both);
        let scope = if was_both { Reach::Both } else { self.reach };
        let link_mode = self.link.unwrap_or(last.is_some_and(|last| last.link_mode));
        let fresh =
            |choice| Header { scope, link_mode, source: source.origin.stored(folder), choice };
        Ok(match (&self.selection, previous) {
            (Selection::Exactly(choice), _) => fresh(choice.clone()),
            (Selection::Add(names), _) => {
                let mut header = last.cloned().unwrap_or_else(|| fresh(Choice::default()));
                let added = header.choice.added.iter().chain(names).unique().cloned();
                header.choice.added = added.collect();
                (header.scope, header.link_mode) = (scope, link_mode);
                header
            }
            (Selection::Same, None) => fresh(source.default_choice()?),
            (Selection::Same, Some(Manifest { header: last, installed, .. })) => {
                if source.origin == Origin::BuiltIn && last.source != Origin::BuiltIn {
                    let from = last.source.located(folder);
                    refuse!(
                        "{} was installed from {from}; update it with `--from {from}`, \
                         or replace it with a built-in `--preset`",
                        folder.dir
                    );
                }
                let is_gone = |name: &String| source.catalog.preset(name).is_none();
                fresh(if let Origin::Bundle(_) = source.origin {
                    Choice { added: last.choice.added.clone(), ..source.default_choice()? }
                } else if last.choice.preset.as_ref().is_some_and(is_gone) {
                    Choice { preset: None, added: installed.keys().cloned().collect() }
                } else {
                    last.choice.clone()
                })
            }
        })
    }

    /// Why a module is not installed here, or should not be.
    fn caveat(&self, module: &Module, folder: &Folder) -> Result<Option<String>> {
        let (name, scopes) = (&module.name, &module.manifest.scope);
        if scopes.iter().any(|&scope| self.reach.includes(scope)) {
            let is_deprecated = module.manifest.status == Status::Deprecated;
            let applies = is_deprecated && scopes.contains(&folder.scope);
            return Ok(applies.then(|| format!("`{name}` is deprecated")));
        }
        let scope = scopes.iter().join(" or ");
        if self.names(name.as_str()) {
            refuse!("`{name}` installs only at {scope} scope; pass `--scope {scope}`");
        }
        Ok(Some(format!("left out `{name}`, which installs only at {scope} scope")))
    }

    /// Whether the module was asked for by name in this run.
    fn names(&self, module: &str) -> bool {
        match &self.selection {
            Selection::Exactly(Choice { added, .. }) | Selection::Add(added) => {
                added.iter().any(|name| name == module)
            }
            Selection::Same => false,
        }
    }
}

impl<'a> Resolved<'a> {
    /// Fills the placeholders. A module with one that has no answer is left out, and so are its
    /// dependants; if ccgm installed it earlier, it stays as it is.
    pub(super) fn render(
        self,
        request: &Request<'a>,
        answers: &Answers<'_>,
    ) -> Result<Outcome<'a>> {
        let Self { plan, previous, header, origin, mut carried, mut warnings } = self;
        answers.check(&plan)?;
        let mut installed = previous.as_ref().map(|it| it.installed.clone()).unwrap_or_default();
        let rendered = plan.modules.par_iter().map(|module| {
            let last = installed.get(module.name.as_str());
            let link = request.link.or(last.map(|last| last.link)).unwrap_or(header.link_mode);
            let root = request.source.origin.folder().filter(|_| link);
            let record = Installed {
                source: origin.clone(),
                link: root.is_some(),
                dependencies: module.manifest.dependencies.clone(),
                pinned: request.purpose.is_workspace() || last.is_some_and(|last| last.pinned),
            };
            (record, Payload::render(&request.source.catalog, module, answers, root))
        });
        let mut arriving = IndexMap::new();
        let mut lacking = HashMap::<&str, Vec<String>>::new();
        let mut payloads = Vec::new();
        for (module, (record, payload)) in plan.modules.iter().zip(rendered.collect::<Vec<_>>()) {
            let (name, dependencies) = (module.name.as_str(), &module.manifest.dependencies);
            let inherited = dependencies.iter().filter_map(|it| lacking.get(it.as_str())).flatten();
            let sets = inherited.chain(&payload.unanswered).unique().cloned().collect_vec();
            if sets.is_empty() {
                arriving.insert(name.to_owned(), record);
                payloads.push(payload);
                continue;
            }
            let advice = format!("needs an answer; pass {}", sets.join(" "));
            if request.names(name) {
                refuse!("`{name}` {advice}");
            }
            warnings.push(format!("left out `{name}`, which {advice}"));
            carried.extend(previous.iter().filter(|it| !it.is_inherited).map(|_| name.to_owned()));
            lacking.insert(name, sets);
        }
        let carried = with_dependencies(carried, &installed);
        installed.retain(|name, _| carried.contains(name));
        if let Selection::Add(_) = request.selection {
            installed.extend(arriving);
        } else {
            installed.retain(|name, _| !arriving.contains_key(name));
            installed = arriving.into_iter().chain(installed).collect();
        }
        if installed.is_empty() && request.reach != Reach::Both {
            refuse!(
                "that leaves nothing to install: {}",
                warnings.last().map_or("no module is chosen", String::as_str)
            );
        }
        Ok(Outcome { plan, previous, header, installed, payloads, warnings })
    }
}

/// These installed modules, and the installed modules that they need.
fn with_dependencies(
    mut names: Vec<String>,
    installed: &IndexMap<String, Installed>,
) -> Vec<String> {
    let mut next = 0;
    while let Some(name) = names.get(next) {
        let needed = installed.get(name).into_iter().flat_map(|it| &it.dependencies);
        let new = needed.filter(|it| !names.contains(it)).cloned().collect_vec();
        names.extend(new);
        next += 1;
    }
    names
}
