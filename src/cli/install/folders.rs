//! Finds and locks the Claude folders, and gathers what the installer has to know about this machine.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::fs;
use crate::base::http::Network;
use crate::base::refusal::refuse;
use crate::cli::Env;
use crate::cli::console::{errln, warn};
use crate::install::fetch::{Fetcher, SourceCache};
use crate::install::project::Declaration;
use crate::install::{
    AnswerInputs, ClaudeFolder, InstallPolicy, LockedFolder, Overwrite, ScopeSelection, Terms,
};

/// Locks a folder that is going to be changed.
pub(super) fn open(folder: &ClaudeFolder) -> Result<LockedFolder> {
    Ok(announce(folder.open(|| waiting(folder))?))
}

/// Locks a folder that is only read.
pub(in crate::cli) fn inspect(folder: &ClaudeFolder) -> Result<LockedFolder> {
    Ok(announce(folder.inspect(|| waiting(folder))?))
}

fn announce(folder: LockedFolder) -> LockedFolder {
    folder.recovered.iter().for_each(warn);
    folder
}

fn waiting(folder: &ClaudeFolder) {
    errln!("Waiting for another ccgm to finish with {}", folder.dir);
}

/// The Claude folders of these scopes, the global one first, which is the order of locking.
pub(in crate::cli) fn of(
    env: &Env,
    scopes: ScopeSelection,
    project: &Utf8Path,
) -> Result<Vec<ClaudeFolder>> {
    let dir = fs::normalize(&env.claude_dir()?);
    let usual = env.home().ok().map(|home| home.join(".claude"));
    let home_folder = usual
        .map(|usual| if fs::resolve(&usual) == fs::resolve(&dir) { dir.clone() } else { usual });
    let global = match env.var("CLAUDE_CONFIG_DIR") {
        Some(_) => ClaudeFolder::global(&env.home().unwrap_or_default(), Some(&dir)),
        None => ClaudeFolder::global(&fs::normalize(&env.home()?), None),
    };
    let [global, project] = [global, ClaudeFolder::project(project)]
        .map(|folder| folder.with_home_folder(home_folder.clone()));
    let is_one_folder = fs::resolve(&project.dir) == fs::resolve(&global.dir);
    if is_one_folder && scopes == ScopeSelection::Project {
        refuse!(
            "{} is the global Claude folder; for `--scope project`, go to a project",
            global.dir
        );
    }
    let all = [global].into_iter().chain((!is_one_folder).then_some(project));
    Ok(all.filter(|folder| scopes.includes(folder.scope)).collect())
}

/// Those of the folders that hold an install.
pub(in crate::cli) fn installs(
    env: &Env,
    scopes: Option<ScopeSelection>,
    project: &Utf8Path,
) -> Result<Vec<ClaudeFolder>> {
    let mut folders = of(env, scopes.unwrap_or(ScopeSelection::Both), project)?;
    folders.retain(ClaudeFolder::has_install);
    Ok(folders)
}

/// The project that an existing install is looked for in: the current folder, or else the root.
pub(in crate::cli) fn project(env: &Env) -> Result<Utf8PathBuf> {
    let is_here = env.cwd.join(".claude").is_dir();
    Ok(env.find_root()?.filter(|_| !is_here).unwrap_or_else(|| env.cwd.clone()))
}

/// The root, if its `ccgm.toml` has `[project]`.
pub(in crate::cli) fn declared_root(env: &Env) -> Result<Option<Utf8PathBuf>> {
    Ok(env.find_root()?.filter(|root| Declaration::is_in(root)))
}

/// Ends any change that was cut short, whatever the command at hand is.
pub(in crate::cli) fn recover(env: &Env) {
    let folders = of(env, ScopeSelection::Both, &env.cwd).unwrap_or_default();
    for folder in folders.iter().filter(|folder| folder.needs_recovery()) {
        if let Err(error) = inspect(folder) {
            warn(error);
        }
    }
}

/// The facts about this machine that fill placeholders.
pub(in crate::cli) fn answer_inputs(env: &Env) -> Result<AnswerInputs> {
    let binary = std::env::current_exe().context("cannot find this program's own path")?;
    let (home, binary) = (env.home().ok(), Some(binary.try_into()?));
    Ok(AnswerInputs { home, binary, ..AnswerInputs::default() })
}

pub(in crate::cli) fn terms(env: &Env, force: bool) -> Result<Terms> {
    let overwrite = if force { Overwrite::Edited } else { Overwrite::Foreign };
    let policy = InstallPolicy { overwrite, ..InstallPolicy::default() };
    Ok(Terms { inputs: answer_inputs(env)?, policy, now: jiff::Timestamp::now() })
}

pub(in crate::cli) fn fetcher(env: &Env) -> Fetcher {
    Fetcher {
        cache: SourceCache::at(env.cache_dir()),
        network: Network::read(|name| env.var(name)),
        folder: env.folder().unwrap_or_else(|_| env.cwd.clone()),
        has_terminal: has_terminal(),
        announce: Some(|address| errln!("Fetching {address}")),
    }
}

pub(super) fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}
