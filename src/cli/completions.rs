//! `ccgm completions SHELL`

use std::process::ExitCode;

use clap::CommandFactory;

use super::console::out;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm completions fish > ~/.config/fish/completions/ccgm.fish")]
pub(super) struct Args {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

impl Args {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "ccgm", &mut script);
        out!("{}", String::from_utf8(script)?);
        Ok(ExitCode::SUCCESS)
    }
}
