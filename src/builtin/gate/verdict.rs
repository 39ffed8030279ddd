//! `ccgm hook bash-dispatch`: every check on every command, and the one answer that follows.

use itertools::Itertools;

use super::checks::{CHECKS, GateCheck, is_waived};
use super::finding::{CheckName, Finding, GateAnswer};
use super::line::{BashCall, Case};
use super::settings::GateSettings;
use super::{Caller, GateResponse, unread};
use crate::base::shell::{Limit, Role, ShellCommand, Word};
use crate::base::text::one_line;

/// What the log has in place of a check, for a line that cannot be read in full.
const UNREADABLE: &str = "unreadable_line";

/// How a line was judged.
#[derive(Debug)]
pub(crate) struct LineVerdict {
    pub(super) commands: Vec<Judged>,
    pub(super) blind_spot: Option<String>,
    pub(crate) response: GateResponse,
    /// The rule of precedence that gave the response.
    pub(super) because: &'static str,
}

/// One command, and what became of each check on it.
#[derive(Debug)]
pub(super) struct Judged {
    pub(super) command: ShellCommand,
    pub(super) outcomes: Vec<(CheckName, CheckOutcome)>,
}

#[derive(Debug)]
pub(super) enum CheckOutcome {
    Passed,
    Found(Finding),
    SwitchedOff,
    /// Nobody is there to read its advice or to answer its question.
    Unattended,
    /// An earlier check had the last word.
    NotNeeded,
}

pub(crate) fn judge(text: &str, caller: &Caller<'_>) -> LineVerdict {
    let settings = GateSettings::new(&caller.claude_dir);
    let line = match BashCall::read(text, caller, &settings) {
        Ok(line) => line,
        Err(limit) => return LineVerdict::past(limit),
    };
    let outcomes = line.cases().map(|case| run_checks(&case)).collect_vec();
    let notices = line.refusal_notices();
    let may_allow = !line.analysis.has_side_effect;
    let blind_spot = line.analysis.blind_spot;
    let doubt = (blind_spot.as_ref())
        .map(|why| unread::question(text, &line.analysis.commands, why, caller, &settings));
    let commands = (line.analysis.commands.into_iter().zip(outcomes))
        .map(|(command, outcomes)| Judged { command, outcomes })
        .collect_vec();
    let (mut response, because) = objection(&commands).unwrap_or_else(|| match doubt {
        Some(question) => (
            GateResponse::of(UNREADABLE, question),
            "a line that cannot be read in full is never allowed",
        ),
        None => approval(&commands, may_allow),
    });
    let faults =
        settings.faults().into_iter().chain(notices).map(|fault| format!("ccgm gate: {fault}"));
    let advice = (commands.iter().flat_map(Judged::findings))
        .filter(|(_, finding)| finding.answer == GateAnswer::Advice)
        .map(|(_, finding)| finding.reason.clone())
        .chain(faults);
    response.advice = advice.unique().collect();
    LineVerdict { commands, blind_spot, response, because }
}

fn run_checks(case: &Case<'_>) -> Vec<(CheckName, CheckOutcome)> {
    let mut is_settled = false;
    let outcome = |check: &GateCheck| {
        let outcome = if !case.settings.is_on(check.name) {
            CheckOutcome::SwitchedOff
        } else if case.caller.is_unattended() && !check.runs_unattended {
            CheckOutcome::Unattended
        } else if is_settled {
            CheckOutcome::NotNeeded
        } else {
            (check.run)(case).map_or(CheckOutcome::Passed, |finding| weigh(finding, case))
        };
        is_settled |= check.short_circuit && matches!(outcome, CheckOutcome::Found(_));
        (check.name, outcome)
    };
    CHECKS.iter().map(outcome).collect()
}

/// What becomes of a question, given the user's allow rules and whether anybody is there.
fn weigh(finding: Finding, case: &Case<'_>) -> CheckOutcome {
    let is_unattended = case.caller.is_unattended();
    CheckOutcome::Found(match finding.answer {
        GateAnswer::Routine if is_unattended => return CheckOutcome::Unattended,
        GateAnswer::Loss if is_waived(case) => {
            GateAnswer::Defer.because("cannot be undone, but an allow rule names exactly this.")
        }
        GateAnswer::Loss if is_unattended => GateAnswer::Block.because(format!(
            "{} Nobody is asked in this permission mode, so take the safe way, or leave the \
             command to the user.",
            finding.reason
        )),
        _ => finding,
    })
}

impl Judged {
    fn findings(&self) -> impl Iterator<Item = (CheckName, &Finding)> {
        self.outcomes.iter().filter_map(|(name, outcome)| match outcome {
            CheckOutcome::Found(finding) => Some((*name, finding)),
            _ => None,
        })
    }

    /// The strongest decision, and the earliest of equals.
    pub(super) fn winner(&self) -> Option<(CheckName, &Finding)> {
        (self.findings().filter(|(_, finding)| finding.answer != GateAnswer::Advice))
            .min_by_key(|(_, finding)| std::cmp::Reverse(finding.answer))
    }

    fn answer(&self) -> Option<GateAnswer> {
        self.winner().map(|(_, finding)| finding.answer)
    }

    /// Whether it stands in the way of allowing the line. A transparent wrapper does nothing but
    /// run the next command, unless it is a script of the same name such as `./timeout`.
    fn needs_approval(&self) -> bool {
        let ShellCommand { role, words, .. } = &self.command;
        let is_covered = *role == Role::Transparent
            && self.command.is_plain()
            && words.iter().all(Word::is_known)
            && !words[0].text.contains('/');
        !is_covered && self.answer() != Some(GateAnswer::Allow)
    }

    /// The winner, with the check and the command in its reason.
    fn response(&self) -> Option<GateResponse> {
        let (check, Finding { answer, reason }) = self.winner()?;
        let command = one_line(&self.command.to_string(), 200);
        let decision = answer.because(format!("ccgm gate ({check}): `{command}` {reason}"));
        Some(GateResponse::of(check.into(), Some(decision)))
    }
}

/// A response, and the rule of precedence behind it.
type Conclusion = (GateResponse, &'static str);

fn first(commands: &[Judged], answer: GateAnswer) -> Option<GateResponse> {
    commands.iter().find(|judged| judged.answer() == Some(answer))?.response()
}

fn objection(commands: &[Judged]) -> Option<Conclusion> {
    let precedence = [
        (GateAnswer::Block, "a block on any command stops the line"),
        (GateAnswer::Deny, "a deny on any command stops the line"),
        (GateAnswer::Loss, "a command would lose something for good"),
        (GateAnswer::Confirm, "a command needs your consent in spite of allow rules"),
        (GateAnswer::Routine, "a command is risky, and no allow rule covers it"),
    ];
    precedence.into_iter().find_map(|(answer, because)| Some((first(commands, answer)?, because)))
}

fn approval(commands: &[Judged], may_allow: bool) -> Conclusion {
    let is_certain = may_allow && !commands.iter().any(Judged::needs_approval);
    match is_certain.then(|| first(commands, GateAnswer::Allow)).flatten() {
        Some(allow) => (allow, "every command is allowed and certain to be harmless"),
        None => (
            GateResponse::default(),
            "no check objects, and the gate approves only what is certain to be harmless",
        ),
    }
}

impl LineVerdict {
    /// Past a limit nothing can be ruled out, so that padding cannot carry a command through.
    fn past(limit: Limit) -> Self {
        let reason = format!(
            "ccgm gate: this line cannot be judged, because {limit}. Split it up, and write long \
             text to a file with the Write tool."
        );
        Self {
            commands: Vec::new(),
            blind_spot: Some(limit.to_string()),
            response: GateResponse::of(UNREADABLE, Some(GateAnswer::Block.because(reason))),
            because: "a line past the limits is refused",
        }
    }
}
