//! `ccgm uninstall`

use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;

use super::Env;
use super::console::outln;
use super::install::consent::{Consent, Unattended};
use super::install::folders;
use crate::base::diagnostic::suggest;
use crate::base::refusal::refuse;
use crate::install::{ScopeSelection, uninstall};

/// Remove what ccgm installed, and restore what it replaced
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ccgm uninstall --dry-run\n  ccgm uninstall worktrees --yes")]
pub(super) struct Args {
    /// The modules to remove [default: all]
    #[arg(value_name = "MODULE")]
    modules: Vec<String>,
    /// Which install to change [default: the only one]
    #[arg(long, value_enum)]
    scope: Option<ScopeSelection>,
    /// Also remove files that you have edited, after a backup
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let places = folders::installs(env, self.scope, &folders::project(env)?)?;
        let terms = &folders::terms(env, self.force)?;
        let mut folders = Vec::new();
        let mut known = Vec::new();
        for folder in self.consent.open(&places)? {
            let installed = folder.modules(&terms.inputs)?;
            if self.modules.is_empty() || self.modules.iter().any(|name| installed.contains(name)) {
                folders.push(folder);
            }
            known.extend(installed);
        }
        if let Some(name) = self.modules.iter().find(|name| !known.contains(name)) {
            let help =
                suggest(name, known.iter().map(String::as_str), "`ccgm status` lists what is");
            refuse!("`{name}` is not installed; {help}");
        }
        match &folders[..] {
            [] => outln!("Nothing is installed."),
            [global, project]
                if self.scope.is_none() && places[1].scopes() != Some(ScopeSelection::Both) =>
            {
                refuse!(
                    "{} and {} are separate installs; choose with `--scope`",
                    global.dir,
                    project.dir
                )
            }
            _ => {}
        }
        let proposals: Vec<_> = folders
            .iter()
            .map(|folder| uninstall::propose(folder, &self.modules, terms))
            .try_collect()?;
        self.consent.carry_out(env, &proposals, Unattended::Nothing)?;
        Ok(ExitCode::SUCCESS)
    }
}
