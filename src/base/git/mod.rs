//! Git: the program, the checkout around a path, and the address of a remote.

mod address;
mod conditional;
pub(crate) mod conflict;
mod discovery;
mod history;
mod objects;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use sha1::{Digest, Sha1};

use crate::base::secrets;
pub(crate) use address::{RemoteAddress, RemoteUrl};
pub(crate) use discovery::{
    common_dir_of, git_dir_of, is_top, main_checkout_of, top_of, tops_around,
};
pub(crate) use history::FileChange;
pub(crate) use objects::Objects;

/// Git sets these for its own hooks, where they would override the folder that was asked for.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// Files in a git directory that mean that an operation is half done, and the operation's name.
/// These are files whichever way the repository stores its refs.
const OPERATION_FILES: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("BISECT_LOG", "bisect"),
    ("sequencer", "cherry-pick or revert"),
];
/// Refs that mean the same. A reftable repository has no file for them, so git must be asked.
const OPERATION_REFS: [(&str, &str); 2] =
    [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

/// A file in the Claude folder that holds a JSON array of further protected branches.
pub(crate) const PROTECTED_BRANCHES_FILE: &str = "git-flow-protected-branches.json";
const PROTECTED_BRANCHES: [&str; 10] = [
    "dev",
    "develop",
    "main",
    "master",
    "prod",
    "production",
    "release",
    "stag",
    "staging",
    "trunk",
];

#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("cannot run git: {0}")]
    Start(#[from] std::io::Error),
    #[error("`git {command}` failed: {stderr}")]
    Failed { command: String, code: Option<i32>, stderr: String },
}

impl GitError {
    /// Whether git refused the repository because another user owns it and `safe.directory` does
    /// not list it. `git config` never fails in this way; it acts as if there were no repository.
    pub(crate) fn is_unsafe_repository(&self) -> bool {
        // The message quotes the command that lifts the refusal, which no translation changes.
        matches!(self, Self::Failed { stderr, .. } if stderr.contains("--add safe.directory"))
    }
}

/// The id that git gives a file with this content, in a repository that uses SHA-1.
pub(crate) fn blob_id(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    hex::encode(Sha1::new_with_prefix(header).chain_update(bytes).finalize())
}

/// Whether a file is the few lines that Git LFS commits in place of a large file.
pub(crate) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    const MAX_BYTES: usize = 1024;
    let Some(Ok(text)) = (bytes.len() < MAX_BYTES).then(|| str::from_utf8(bytes)) else {
        return false;
    };
    text.lines().next() == Some("version https://git-lfs.github.com/spec/v1")
        && text.contains("\noid sha256:")
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Git {
    dir: Utf8PathBuf,
    variables: Vec<(String, String)>,
}

impl Git {
    pub(crate) fn at(dir: &Utf8Path) -> Self {
        Self { dir: dir.to_owned(), variables: Vec::new() }
    }

    /// Sets these environment variables for every command.
    pub(crate) fn with_variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, text)| (name.into(), text.into())));
        self
    }

    /// Keeps a partial clone from downloading the objects that it lacks.
    pub(crate) fn offline(self) -> Self {
        self.with_variables([("GIT_NO_LAZY_FETCH", "1")])
    }

    /// Takes the folder for a checkout of `git_dir`, whatever its own `.git` says.
    pub(crate) fn with_git_dir(self, git_dir: &Utf8Path) -> Self {
        let folder = self.dir.to_string();
        self.with_variables([("GIT_DIR", git_dir.to_string()), ("GIT_WORK_TREE", folder)])
    }

    /// What the command printed, without the last newline.
    pub(crate) fn run(&self, args: &[&str]) -> Result<String, GitError> {
        let stdout = self.pipe(args, b"")?;
        Ok(String::from_utf8_lossy(&stdout).trim_end_matches('\n').to_owned())
    }

    /// Like [`Self::run`], for a command that answers "no" with exit code 1, as `merge-base` does.
    pub(crate) fn query(&self, args: &[&str]) -> Result<Option<String>, GitError> {
        match self.run(args) {
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The address of the remote `origin`, as the configuration spells it.
    pub(crate) fn origin(&self) -> Option<String> {
        self.run(&["config", "--get", "remote.origin.url"]).ok()
    }

    /// The top of the checkout as git finds it. Unlike [`top_of`], this follows `core.worktree`.
    pub(crate) fn top(&self) -> Option<Utf8PathBuf> {
        self.run(&["rev-parse", "--show-toplevel"]).ok().map(Utf8PathBuf::from)
    }

    /// Whether a full name such as `refs/heads/main` exists.
    pub(crate) fn has_ref(&self, name: &str) -> bool {
        self.run(&["show-ref", "--verify", "--quiet", name]).is_ok()
    }

    /// The full name of the default branch, without fetching: what `origin/HEAD` points to, else
    /// `main` or `master` of `origin`, else a local one.
    pub(crate) fn default_ref(&self) -> Option<String> {
        let head = self.run(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        let usual = ["remotes/origin/main", "remotes/origin/master", "heads/main", "heads/master"];
        (head.into_iter().chain(usual.map(|name| format!("refs/{name}"))))
            .find(|name| self.has_ref(name))
    }

    /// The rebase, merge or the like that is half done in this checkout.
    pub(crate) fn operation_in_progress(&self) -> Result<Option<&'static str>, GitError> {
        let git_dir = Utf8PathBuf::from(self.run(&["rev-parse", "--absolute-git-dir"])?);
        // The full name tells the ref from a branch or a tag that happens to be called the same.
        let is_set = |name| {
            let first_match = ["-c", "core.warnAmbiguousRefs=false"];
            let full_name = ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", name];
            self.run(&[&first_match[..], &full_name].concat()).is_ok_and(|found| found == name)
        };
        let by_file = OPERATION_FILES.into_iter().find(|(file, _)| git_dir.join(file).exists());
        let found = by_file.or_else(|| OPERATION_REFS.into_iter().find(|(name, _)| is_set(name)));
        Ok(found.map(|(_, operation)| operation))
    }

    /// A command that has not been started, for a caller that talks to git while it runs.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir).args(args);
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The bytes that the command printed for `input`.
    pub(crate) fn pipe(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let mut command = self.command(args);
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let started = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // Git may stop reading early; its exit status then tells why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })?;
        self.log_run(args, started);
        if output.status.success() {
            return Ok(output.stdout);
        }
        let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        // The subcommand comes after any options such as `-c name=value`.
        let command = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('='));
        let command = command.copied().unwrap_or_default().to_owned();
        Err(GitError::Failed { command, code: output.status.code(), stderr })
    }

    fn log_run(&self, args: &[&str], started: Instant) {
        let shown = || secrets::redact(&args.join(" "));
        log::info!("ran `git {}` in {} ({:.1?})", shown(), self.dir, started.elapsed());
    }
}

/// Whether `name` is a long-lived branch, which the gate guards and a sweep never deletes.
/// `extra` holds the names from [`PROTECTED_BRANCHES_FILE`].
pub(crate) fn is_protected_branch(name: &str, extra: &[String]) -> bool {
    let mut protected = PROTECTED_BRANCHES.into_iter().chain(extra.iter().map(|name| name.trim()));
    protected.any(|branch| branch.eq_ignore_ascii_case(name))
}

/// The `main` of `refs/heads/main` and of `refs/remotes/origin/main`.
pub(crate) fn branch_name(full: &str) -> &str {
    (full.strip_prefix("refs/heads/").or(full.strip_prefix("refs/remotes/origin/"))).unwrap_or(full)
}
