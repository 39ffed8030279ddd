use std::process::ExitCode;

use super::Env;

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, _env: &Env) -> anyhow::Result<ExitCode> {
        anyhow::bail!("not written yet")
    }
}
