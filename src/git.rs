//! The `git` program, run in one folder.

use std::io::Write;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

/// Git sets these for its own hooks, where they would override the folder that was asked for.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot run git: {0}")]
    Start(#[from] std::io::Error),
    #[error("`git {command}` failed: {stderr}")]
    Failed { command: String, stderr: String },
}

#[derive(Debug, Clone)]
pub(crate) struct Git {
    dir: Utf8PathBuf,
}

impl Git {
    pub(crate) fn at(dir: &Utf8Path) -> Self {
        Self { dir: dir.to_owned() }
    }

    /// What the command printed, without the last newline.
    pub(crate) fn run(&self, args: &[&str]) -> Result<String, Error> {
        let stdout = self.pipe(args, b"")?;
        Ok(String::from_utf8_lossy(&stdout).trim_end_matches('\n').to_owned())
    }

    /// The bytes that the command printed for `input`.
    pub(crate) fn pipe(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir).args(args);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // Git may stop reading early; its exit status then tells why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        Err(Error::Failed { command: args.first().copied().unwrap_or_default().to_owned(), stderr })
    }
}
