//! One run of a hook: what the client makes of it, and what went wrong.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Serialize;

use super::event::Input;
use super::launch;
use super::process::{self, End, Finished, Limits};
use super::reason::FailureReason;
use super::scratch::Scratch;
use crate::model::claude::hook::MAX_CONTEXT_CHARS;
use crate::model::claude::reply::{self, Effect, Ignored, Outcome};
use crate::model::session::Hook;

/// How much of a text that is longer than [`MAX_CONTEXT_CHARS`] the model is shown.
const PREVIEW_CHARS: usize = 2_000;

#[derive(Debug, Default, Serialize)]
pub(super) struct Run {
    pub(super) command: String,
    /// `None` if it did not exit by itself.
    pub(super) status: Option<i32>,
    pub(super) stdout: String,
    pub(super) stderr: String,
    /// Whether it crashed, timed out, or printed a reply that the client rejects.
    pub(super) failed: bool,
    #[serde(skip)]
    pub(super) effect: Effect,
    #[serde(skip)]
    pub(super) shown: Vec<String>,
    #[serde(skip)]
    pub(super) reasons: Vec<FailureReason>,
}

impl Run {
    /// Sends `event` to a hook. An error is a fault of the machine, and not of the hook.
    pub(super) fn of(
        hook: &Hook<'_>,
        event: &Input<'_>,
        scratch: &Scratch,
        limits: Limits<'_>,
    ) -> Result<Self> {
        let shown = launch::shown(hook);
        let mut run = match launch::process(hook, event, scratch) {
            Ok(command) => {
                let input = format!("{}\n", event.json);
                Self::read(shown, event.name, process::run(command, input.as_bytes(), limits)?)
            }
            Err(reason) => {
                Self { command: shown, failed: true, reasons: vec![reason], ..Self::default() }
            }
        };
        run.apply_options(hook, event.name);
        run.cut_long_texts();
        Ok(run)
    }

    fn read(command: String, event: &str, finished: Finished) -> Self {
        let Finished { end, stdout, stderr } = finished;
        let status = if let End::Exited(status) = end { Some(status) } else { None };
        let Outcome { effect, shown, ends_turn, is_error, ignored } = match status {
            Some(status) => Outcome::of(event, status, &stdout, &stderr),
            None => Outcome { is_error: true, ..Outcome::default() },
        };
        // The client follows a valid reply whatever the status is.
        let failed = is_error && effect == Effect::Pass;
        let reasons = Vec::new();
        let mut run = Self { command, status, stdout, stderr, failed, effect, shown, reasons };
        if failed && status != Some(0) {
            run.reasons.push(run.crash(&end));
        } else if status == Some(2) && run.did_not_start() {
            run.failed = true;
            let message = "the hook's script is missing or does not parse, and its interpreter \
                           exits with status 2, which Claude Code takes for a block";
            run.reasons.push(FailureReason::plain(message));
        }
        for Ignored { because, help } in ignored {
            let message =
                format!("the hook {}, but Claude Code ignores it because {because}", run.attempt());
            // Plain output is often meant for the log, but a reply is always meant for the client.
            let is_notable = run.stdout.contains('{');
            run.reasons.push(FailureReason { is_notable, ..FailureReason::new(message, help) });
        }
        if ends_turn && event == "PreToolUse" && effect < Effect::Deny {
            let message = "`\"continue\": false` ends the turn, but only after the tool has run";
            run.reasons
                .push(FailureReason::new(message, "exit with status 2 to stop the call").notable());
        }
        run
    }

    fn crash(&self, end: &End) -> FailureReason {
        let cannot_open = |device: &str| {
            self.stderr.lines().any(|line| line.contains(device) && line.contains("No such device"))
        };
        let help = match end {
            _ if cannot_open("/dev/tty") => "a hook has no terminal; print to stderr instead",
            _ if cannot_open("/dev/std") => {
                "a hook cannot open /dev/stdin, /dev/stdout or /dev/stderr; use `cat` and `>&2`"
            }
            End::Exited(126) => "make the script executable with `chmod +x`",
            End::Exited(127) | End::NotStarted(_) => {
                "check the path, and that the program is installed; a file that the set-up does \
                 not name needs a place in `copy`"
            }
            End::Exited(_) => "Claude Code carries on after any status but 2; exit with 2 to block",
            End::TimedOut(_) => "make the hook faster, or raise its `timeout`, which is in seconds",
            End::Signalled(_) | End::TooMuchOutput => "run the command by hand to see why",
        };
        FailureReason::new(format!("the hook {end}"), help)
    }

    /// Whether the status came from Python or a shell that could not read the hook's own script. A
    /// hook that reports a syntax error in some other file has done its job.
    fn did_not_start(&self) -> bool {
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            let missing =
                r"\S+: (?:can't open file '(.+)': \[Errno|0: (?:cannot|Can't) open ([^:]+))";
            let broken = r"(.+?): (?:-c: )?(?:line )?\d+: (?:[Ss]yntax error|unexpected EOF|.*Illegal option)";
            Regex::new(&format!("(?m)^(?:{missing}|{broken})")).expect("the pattern is valid")
        });
        COMPLAINT.captures_iter(&self.stderr).any(|found| {
            let path = found.iter().skip(1).flatten().next().map_or("", |path| path.as_str());
            let mut names = self.command.split(['/', ' ', '"', '\'', ';']);
            path == "/bin/sh" || names.any(|name| path.rsplit('/').next() == Some(name))
        })
    }

    /// What the hook seems to have meant, to complete "the hook ...".
    fn attempt(&self) -> &'static str {
        let meanings = [
            ("\"deny\"", "printed a deny"),
            ("\"block\"", "printed a block"),
            ("\"ask\"", "printed an ask"),
            ("\"allow\"", "printed an allow"),
            ("additionalContext", "printed context"),
            ("{", "printed a reply"),
        ];
        match meanings.into_iter().find(|(mark, _)| self.stdout.contains(mark)) {
            _ if self.status == Some(2) => "exited with status 2",
            Some((_, meaning)) => meaning,
            None => "printed text",
        }
    }

    fn apply_options(&mut self, hook: &Hook<'_>, event: &str) {
        let in_background = if hook.is_async() {
            Some(("is `async`", "remove `async`"))
        } else if reply::after_async_line(&self.stdout).is_some() {
            Some((r#"first prints `{"async": true}`"#, "do not print that line"))
        } else {
            None
        };
        if let Some((cause, help)) = in_background {
            if self.effect > Effect::Context {
                (self.effect, self.shown) = (Effect::Pass, Vec::new());
                let message =
                    format!("the hook {cause}, so Claude Code does not wait for its decision");
                self.reasons.push(FailureReason::new(message, help).notable());
            }
        } else if hook.blocks_on_failure()
            && self.failed
            && matches!(event, "PreToolUse" | "UserPromptSubmit")
        {
            self.effect = Effect::Block;
        }
    }

    fn cut_long_texts(&mut self) {
        for text in self.shown.iter_mut().filter(|text| text.chars().count() > MAX_CONTEXT_CHARS) {
            *text = text.chars().take(PREVIEW_CHARS).collect();
            let message = format!(
                "the hook's text is over {MAX_CONTEXT_CHARS} characters long, so the model is shown \
                 only the first {PREVIEW_CHARS} or so"
            );
            self.reasons.push(FailureReason::new(message, "shorten it").notable());
        }
    }
}
