//! Which files each commit has changed or renamed.

use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::process::Stdio;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Git, GitError};

/// One file that one commit has changed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FileChange<'a> {
    /// The commit, in the format that was asked for.
    pub(crate) commit: &'a str,
    /// A letter such as `A` for added or `D` for deleted. A rename counts as one of each.
    pub(crate) status: &'a str,
    /// Relative to the folder that git runs in.
    pub(crate) path: &'a Utf8Path,
}

impl Git {
    /// Visits the changes of `git log ARGS`, newest first, and reads no further than `visit` wants.
    /// Where git cannot answer, there are none.
    pub(crate) fn visit_changes(
        &self,
        format: &str,
        args: &[&str],
        mut visit: impl FnMut(FileChange<'_>) -> ControlFlow<()>,
    ) {
        let (started, format) = (Instant::now(), format!("--format=%x01{format}"));
        let mut command = self.command(&["--literal-pathspecs", "-c", "log.follow=false", "log"]);
        command.args(["-z", "--name-status", "--relative", "--no-renames", "--no-show-signature"]);
        command.arg(format).args(args).stdout(Stdio::piped()).stderr(Stdio::null());
        let Ok(mut child) = command.spawn() else { return };
        let fields = child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).split(0));
        let mut fields =
            fields.map_while(Result::ok).map(|field| String::from_utf8_lossy(&field).into_owned());
        let mut commit = String::new();
        while let Some(field) = fields.next() {
            let status = field.trim_start_matches('\n');
            if let Some(header) = status.strip_prefix('\u{1}') {
                header.clone_into(&mut commit);
            } else if let Some(path) = fields.next()
                && visit(FileChange { commit: &commit, status, path: path.as_ref() }).is_break()
            {
                break;
            }
        }
        // The rest of the history is of no use, and neither is git's exit status.
        let _ = child.kill().and_then(|()| child.wait());
        self.log_run(&[&["log"], args].concat(), started);
    }

    /// The old and the new path of each file that `git COMMAND REVISIONS` shows as renamed.
    pub(crate) fn renames(
        &self,
        command: &str,
        revisions: &[&str],
    ) -> Result<Vec<(Utf8PathBuf, Utf8PathBuf)>, GitError> {
        let diff = [command, "-r", "-z", "-M", "--relative", "--diff-filter=R", "--name-status"];
        let output = self.run(&[&diff, revisions, &["--"]].concat())?;
        Ok(output.split('\0').tuples().map(|(_, old, new)| (old.into(), new.into())).collect())
    }
}
