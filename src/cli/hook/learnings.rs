use crate::claude::hook::Reply;
use crate::cli::Env;

#[derive(Debug, clap::Subcommand)]
pub(in crate::cli) enum Hook {
    LearningsInject,
}

impl Hook {
    pub(super) fn run(self, _env: &Env, _input: &[u8]) -> anyhow::Result<Reply> {
        anyhow::bail!("not written yet")
    }
}
