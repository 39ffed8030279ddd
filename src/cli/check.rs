//! `ccgm check`

use std::process::ExitCode;

use anstream::{print, println};
use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::{Env, exit_code};
use crate::diagnostic::{Summary, format};
use crate::fs::{self, At};
use crate::pipeline::Project;

/// Validate modules, presets, records and diagrams
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm check --strict --format short")]
pub(super) struct Args {
    /// Report only the findings in this file or folder
    #[arg(long, value_name = "PATH")]
    file: Option<Utf8PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Short,
    Json,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let root = env.root()?;
        let only = self.file.as_deref().map(|file| locate(file, &env.cwd, &root)).transpose()?;
        let mut findings = Project::load(&root).check();
        if let Some(only) = only {
            findings.retain(|finding| fs::resolve(&root.join(&finding.path)).starts_with(&only));
        }
        let summary = Summary::of(&findings);
        match self.format {
            Format::Human => println!("{}{summary}", format::human(&findings)),
            Format::Short => print!("{}{summary}\n", format::short(&findings)),
            Format::Json => println!("{:#}", format::json(&findings)),
        }
        Ok(exit_code(summary.fails(self.strict)))
    }
}

/// The real path of `--file`, which may be relative to the current folder or to the root.
fn locate(file: &Utf8Path, cwd: &Utf8Path, root: &Utf8Path) -> Result<Utf8PathBuf> {
    let real = (cwd.join(file).canonicalize_utf8().ok().filter(|real| real.starts_with(root)))
        .map_or_else(|| root.join(file).canonicalize_utf8().at("find", file), Ok)?;
    Some(real)
        .filter(|real| real.starts_with(root))
        .with_context(|| format!("{file} is outside the root {root}"))
}
