//! Which of a session's hooks a case runs, and what it says about the others.

use super::event::Input;
use super::launch;
use super::reason::FailureReason;
use super::scratch::Scratch;
use crate::model::claude::permission::Anchors;
use crate::model::session::{Cause, Hook, Origin, Session, Skip, Status, Trigger};

/// Why the client would lose a whole file of hooks, which no case can be meant to pass.
pub(super) fn why_none_run(session: &Session<'_>) -> Option<FailureReason> {
    if let Some(cause) = session.settings.files.iter().find_map(|file| file.status.cause()) {
        let place = cause.at.as_ref().map(|at| session.place(at)).unwrap_or_default();
        return Some(explain(cause, |why| {
            format!("{place}: {why}, so Claude Code ignores the file and its hooks")
        }));
    }
    let cause = session.hooks_switch(Origin::Project)?;
    Some(FailureReason::new(
        format!("{}, which switches every hook off", cause.reason),
        "remove it",
    ))
}

/// The hooks to run, and why the event's other hooks are not run.
pub(super) fn select<'a>(
    session: &Session<'a>,
    event: &Input<'_>,
    scratch: &Scratch,
) -> (Vec<Hook<'a>>, Vec<FailureReason>) {
    let anchors = Anchors { home: &scratch.home, cwd: &event.cwd, source: &scratch.project };
    let input = &event.json["tool_input"];
    let trigger = Trigger { event: event.name, subject: event.subject(), input, anchors };
    let (mut selected, mut skipped) = (Vec::new(), Vec::new());
    for (hook, skip) in session.hooks_for(trigger) {
        match why_skipped(&hook, skip, session) {
            Some(reason) => skipped.push(reason.about(launch::shown(&hook))),
            None => selected.push(hook),
        }
    }
    (selected, skipped)
}

fn why_skipped(
    hook: &Hook<'_>,
    skip: Option<Skip>,
    session: &Session<'_>,
) -> Option<FailureReason> {
    let did_not_run = |why| FailureReason::plain(format!("the hook did not run, because {why}"));
    Some(match (skip, &hook.status) {
        (Some(Skip::NoMatch(why)), _) => did_not_run(why),
        (_, Status::Hidden(cause)) => did_not_run(format!(
            "the same command in {} replaces it",
            session.place(cause.at.as_ref()?)
        )),
        (_, Status::Dropped(cause) | Status::Disabled(cause)) => {
            explain(cause, |why| format!("Claude Code drops the hook, because {why}")).notable()
        }
        (_, Status::Active) => {
            let kind = hook.text("type").filter(|&kind| kind != "command")?;
            FailureReason::plain(format!("the hook is not tested, because its type is `{kind}`"))
                .notable()
        }
    })
}

/// A reason whose `sentence` holds the fault behind a cause, if there is one.
fn explain(cause: &Cause<'_>, sentence: impl FnOnce(&str) -> String) -> FailureReason {
    match &cause.fault {
        Some(fault) => FailureReason::new(sentence(&fault.message), &fault.help),
        None => FailureReason::plain(sentence(&cause.reason)),
    }
}
