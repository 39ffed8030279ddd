//! `ccgm add`, `ccgm remove` and `ccgm update`

use std::process::ExitCode;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::Env;
use super::console::outln;
use super::install::sync::{Goal, SyncOptions};
use super::install::{ask, folders};
use crate::base::fs;
use crate::base::refusal::refuse;
use crate::base::text::one_line;
use crate::install::fetch::Fetcher;
use crate::install::project::{self, Declaration, Pinning, ProjectList};
use crate::install::{Collection, Request, ScopeSelection, Selection, SourceAddress, Unlisted};
use crate::model::catalog::Scope;
use crate::model::config::{Config, QualifiedName};
use crate::model::root;

/// Add a module or a preset to ccgm.toml, and install it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ccgm add team/backend --from https://example.org/acme/setup.git#v2
  ccgm add team/review
  ccgm add --from https://example.org/acme/setup.git  # see what it offers
  ccgm add tools/documents:pdf  # one skill of a plugin")]
pub(super) struct AddArgs {
    /// What to add, with the name of its source [default: list what --from offers]
    #[arg(value_name = "SOURCE/NAME", required_unless_present = "from")]
    names: Vec<QualifiedName>,
    /// Also declare the source: a git URL with an optional #REF, a site, a bundle or a folder
    #[arg(long, value_name = "DIR|BUNDLE|URL")]
    from: Option<String>,
    /// Take the preset, where a module has the same name
    #[arg(long)]
    preset: bool,
    #[command(flatten)]
    options: SyncOptions,
}

impl AddArgs {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let root = folders::declared_root(env)?.map_or_else(|| new_root(env), Ok)?;
        let names = match &self.from {
            Some(from) if self.names.is_empty() => self.choose(env, &root, from)?,
            _ => {
                let list = self.preset.then_some(ProjectList::Presets);
                self.names.iter().map(|name| (name.clone(), list)).collect()
            }
        };
        if names.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        let add = |declaration: &mut Declaration, fetcher: &Fetcher| {
            let named = names.iter().map(|(name, _)| name.source.as_str()).unique().collect_vec();
            match (&self.from, &named[..]) {
                (Some(from), [name]) => {
                    let origin = SourceAddress::parse(from, &env.cwd, fetcher)?;
                    declaration.declare(name, project::source_for(&origin, &root)?)?;
                }
                (Some(_), _) => {
                    refuse!("`--from` declares one source; add the others separately")
                }
                (None, _) => named.iter().try_for_each(|name| {
                    declaration.ensure_declared(name, "declare it with `--from ADDRESS`")
                })?,
            }
            let sources = declaration.fetch(fetcher, Pinning::Keep)?;
            for (name, list) in &names {
                declaration.add(name, list.unwrap_or_else(|| sources.list_for(name)))?;
            }
            Ok(sources)
        };
        self.options.sync_project(env, &root, Unlisted::Stays, add)
    }

    /// Lets the user choose among what a source offers. Without a terminal, it only lists that.
    fn choose(
        &self,
        env: &Env,
        root: &Utf8Path,
        from: &str,
    ) -> Result<Vec<(QualifiedName, Option<ProjectList>)>> {
        let fetcher = &folders::fetcher(env);
        let origin = SourceAddress::parse(from, &env.cwd, fetcher)?;
        let source = Declaration::read(root)?.name_for(&origin)?;
        let collection = Collection::fetch(origin, fetcher, Scope::Project)?;
        let (offers, origin) = (collection.offers(), &collection.origin);
        let Some(first) = offers.first() else {
            refuse!("{origin} offers nothing for a project; see `ccgm install --from`");
        };
        if !self.options.consent.will_ask(env) {
            outln!("{origin} offers:");
            for offer in &offers {
                outln!("  {source}/{}", one_line(&offer.to_string(), ask::WIDTH));
            }
            let (name, origin) = (first.name, origin.to_string());
            outln!(
                "Add one with `ccgm add {source}/{name} --from {}`.",
                shlex::try_quote(&origin)?
            );
            return Ok(Vec::new());
        }
        let chosen = ask::offers(&offers)?;
        if chosen.is_empty() {
            outln!("Nothing was ticked, so nothing is added.");
        }
        let chosen = chosen.into_iter().map(|offer| {
            let list = if offer.is_preset { ProjectList::Presets } else { ProjectList::Modules };
            (QualifiedName { source: source.clone(), name: offer.name.to_owned() }, Some(list))
        });
        Ok(chosen.collect())
    }
}

/// Where a project's first `ccgm add` writes: in the `ccgm.toml` that declares sources, or beside
/// the project's `.claude`, or else in the current folder.
fn new_root(env: &Env) -> Result<Utf8PathBuf> {
    let here = fs::resolve(&env.cwd);
    let found = || root::find_setup(&here, env.home().ok().as_deref());
    let has_sources =
        |root: &Utf8PathBuf| Config::load(root).is_ok_and(|config| !config.sources.is_empty());
    Ok(env.given_root()?.or(env.find_root()?.filter(has_sources)).or_else(found).unwrap_or(here))
}

/// Remove a module or a preset from ccgm.toml, and uninstall it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm remove team/review")]
pub(super) struct RemoveArgs {
    /// What to remove, as ccgm.toml lists it
    #[arg(value_name = "SOURCE/NAME", required = true)]
    names: Vec<QualifiedName>,
    #[command(flatten)]
    options: SyncOptions,
}

impl RemoveArgs {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let Some(root) = folders::declared_root(env)? else {
            refuse!("there is no ccgm.toml with `[project]` here; use `ccgm uninstall MODULE`");
        };
        let remove = |declaration: &mut Declaration, fetcher: &Fetcher| {
            self.names.iter().unique().try_for_each(|name| declaration.remove(name))?;
            declaration.fetch(fetcher, Pinning::Keep)
        };
        self.options.sync_project(env, &root, Unlisted::GoesIfOwn, remove)
    }
}

/// Review and install the newest revision of each source
///
/// In a project whose ccgm.toml has a [project] section, it also rewrites ccgm.lock. Elsewhere it
/// updates each installed module from the source that it came from.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ccgm update --dry-run\n  ccgm update team --yes")]
pub(super) struct UpdateArgs {
    /// The sources to update, by their names in ccgm.toml or else by address [default: all]
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// Which install to update [default: the project if it has [project], else both]
    #[arg(long, value_enum)]
    scope: Option<ScopeSelection>,
    #[command(flatten)]
    options: SyncOptions,
}

impl UpdateArgs {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let root = folders::declared_root(env)?;
        let Some(root) = root.filter(|_| self.scope != Some(ScopeSelection::Global)) else {
            return self.installs(env, self.scope, &self.sources);
        };
        let mut names = self.sources.clone();
        if self.scope == Some(ScopeSelection::Both) {
            // A name that `ccgm.toml` does not have is the address of a global source.
            let declared = Config::load(&root)?.sources;
            let addresses = names.extract_if(.., |name| !declared.contains_key(name)).collect_vec();
            if self.sources.is_empty() || !addresses.is_empty() {
                self.installs(env, Some(ScopeSelection::Global), &addresses)?;
            }
            if names.is_empty() && !addresses.is_empty() {
                return Ok(ExitCode::SUCCESS);
            }
        }
        self.options.sync_project(env, &root, Unlisted::GoesIfOwn, |declaration, fetcher| {
            declaration.fetch(fetcher, Pinning::Update(names))
        })
    }

    /// Updates the installs that only their receipts declare, from these `addresses` or from all.
    fn installs(
        &self,
        env: &Env,
        scopes: Option<ScopeSelection>,
        addresses: &[String],
    ) -> Result<ExitCode> {
        let installs = folders::installs(env, scopes, &folders::project(env)?)?;
        let opened = self.options.consent.open(&installs)?;
        let inputs = folders::answer_inputs(env)?;
        let recorded: Vec<_> = opened.iter().map(|folder| folder.sources(&inputs)).try_collect()?;
        let is_known =
            |name: &String| recorded.iter().flatten().any(|source| source.is_called(name));
        if let Some(name) = addresses.iter().find(|name| !is_known(name)) {
            refuse!("nothing was installed from `{name}`; `ccgm status` shows the sources");
        } else if opened.is_empty() {
            outln!("Nothing is installed; start with `ccgm install`.");
        }
        let is_asked = |source: &SourceAddress| {
            addresses.is_empty() || addresses.iter().any(|name| source.is_called(name))
        };
        let (fetcher, mut fetched) = (&folders::fetcher(env), Vec::new());
        for (folder, sources) in opened.iter().zip(recorded) {
            let collections = sources.into_iter().filter(is_asked).map(|source| {
                outln!("Updating from {source}");
                Collection::fetch(source, fetcher, folder.scope)
            });
            fetched.push((folder, collections.collect::<Result<Vec<_>>>()?));
        }
        fetched.retain(|(_, collections)| !collections.is_empty());
        let requests = fetched.iter().map(|(folder, collections)| {
            let scopes = folder.scopes().unwrap_or_default();
            let update = |collection| Request::new(collection, Selection::Update, scopes);
            (*folder, collections.iter().map(update).collect())
        });
        self.options.sync(env, Goal { requests: requests.collect(), ..Goal::default() })
    }
}
