//! `ccgm install`

pub(super) mod ask;
pub(super) mod consent;
pub(super) mod folders;
pub(super) mod sync;

use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;

use super::Env;
use crate::base::refusal::refuse;
use crate::install::project::{Declaration, Pinning};
use crate::install::{
    Choice, Collection, Request, ScopeSelection, Selection, SourceAddress, Unlisted,
};
use crate::model::catalog::Scope;
use sync::{Goal, SyncOptions};

/// Install or update modules in ~/.claude or in a project
///
/// In a project whose ccgm.toml has a [project] section, it installs exactly what that lists, at the
/// revisions in ccgm.lock.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ccgm install --preset standard --yes
  ccgm install --from https://example.org/me/setup.git#v2 --add deploy --set deploy.HOST=mini
  ccgm install --dry-run        # what an update would change
  ccgm install --locked         # exactly what ccgm.lock says, as in CI")]
pub(super) struct Args {
    /// A folder, a bundle, a git URL with an optional #REF, or the address of a site or a bundle
    /// [default: the collection at the root, else the built-in one]
    #[arg(long, value_name = "DIR|BUNDLE|URL")]
    from: Option<String>,
    /// Install exactly this preset, and remove any other module
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Add a module and its dependencies; may be repeated
    #[arg(long, value_name = "MODULE", value_delimiter = ',')]
    add: Vec<String>,
    /// Where to install [default: global; without --preset, where the last install went]
    #[arg(long, value_enum)]
    scope: Option<ScopeSelection>,
    /// Link to the collection's files, so that edits there take effect at once
    #[arg(long)]
    link: bool,
    /// Copy the files, even if the last install linked them
    #[arg(long, conflicts_with = "link")]
    copy: bool,
    /// Refuse unless ccgm.lock matches ccgm.toml and the content of the sources
    #[arg(long, conflicts_with_all = ["from", "preset", "add", "link"])]
    locked: bool,
    #[command(flatten)]
    options: SyncOptions,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let is_plain = self.from.is_none() && !self.link && self.selection() == Selection::Update;
        let is_for_project = self.scope.is_none_or(|scope| scope == ScopeSelection::Project);
        if is_plain
            && is_for_project
            && let Some(root) = folders::declared_root(env)?
        {
            let pinning = if self.locked { Pinning::Locked } else { Pinning::Keep };
            let fetch =
                |declaration: &mut Declaration, fetcher: &_| declaration.fetch(fetcher, pinning);
            return self.options.sync_project(env, &root, Unlisted::Goes, fetch);
        } else if self.locked {
            refuse!(
                "`--locked` installs into a project whose ccgm.toml has `[project]`; \
                 start one with `ccgm add SOURCE/NAME --from ADDRESS`"
            );
        }

        let consent = &self.options.consent;
        let fetcher = folders::fetcher(env);
        let origin = match &self.from {
            Some(from) => SourceAddress::parse(from, &env.cwd, &fetcher)?,
            None => default_origin(env)?,
        };
        let offers_choices = consent.will_ask(env) && self.selection() == Selection::Update;
        let mut scopes = self.scopes(env)?;
        if offers_choices && self.scope.is_none() {
            scopes = ask::scopes(&folders::of(env, ScopeSelection::Both, &env.cwd)?, scopes)?;
        }
        let scope = if scopes == ScopeSelection::Project { Scope::Project } else { Scope::Global };
        let collection = &Collection::fetch(origin, &fetcher, scope)?;
        // The process ends soon, so a second owner saves the time of freeing the modules.
        std::mem::forget(collection.catalog.clone());
        let opened = consent.open(&folders::of(env, scopes, &env.cwd)?)?;
        let link = (self.link || self.copy || self.preset.is_some()).then_some(self.link);
        let mut request =
            Request { collection, selection: self.selection(), scopes, link, peers: &opened };
        if offers_choices {
            request.selection = ask::selection(&request, &folders::answer_inputs(env)?)?;
        }
        let requests = opened.iter().map(|folder| (folder, vec![request.clone()])).collect();
        self.options.sync(env, Goal { requests, ..Goal::default() })
    }

    /// An update and `--add` go where the last install went. With one in each scope, that is the
    /// global one, unless the two were made together.
    fn scopes(&self, env: &Env) -> Result<ScopeSelection> {
        if self.scope.is_some() || self.preset.is_some() {
            return Ok(self.scope.unwrap_or_default());
        }
        Ok(match &folders::installs(env, None, &env.cwd)?[..] {
            [only]
                if only.scope == Scope::Project
                    || only.scopes() == Some(ScopeSelection::Project) =>
            {
                ScopeSelection::Project
            }
            [_, project] if project.scopes() == Some(ScopeSelection::Both) => ScopeSelection::Both,
            _ => ScopeSelection::Global,
        })
    }

    fn selection(&self) -> Selection {
        let added = self.add.iter().map(|name| name.trim().to_owned()).unique().collect_vec();
        match &self.preset {
            None if added.is_empty() => Selection::Update,
            None => Selection::Add(added),
            preset => Selection::Exactly(Choice { preset: preset.clone(), added }, Unlisted::Goes),
        }
    }
}

/// The collection at the root, else the built-in one.
pub(super) fn default_origin(env: &Env) -> Result<SourceAddress> {
    let collection = env.find_root()?.filter(|root| crate::model::root::has_module(root));
    Ok(collection.map_or(SourceAddress::BuiltIn, SourceAddress::Folder))
}
