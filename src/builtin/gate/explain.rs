//! `ccgm gate explain`: a verdict with its working shown.

use itertools::Itertools;
use serde_json::{Value, json};

use super::verdict::{CheckOutcome, Judged};
use super::{Caller, GateResponse, branch_guard, checks, verdict};
use crate::base::text::{one_line, template};

pub(crate) fn report(line: &str, caller: &Caller<'_>) -> Result<String, minijinja::Error> {
    let verdict = verdict::judge(line, caller);
    let GateResponse { decision, advice, .. } = &verdict.response;
    template!("text/gate_explain.txt").render(&json!({
        "commands": verdict.commands.iter().map(|judged| command(judged, caller)).collect_vec(),
        "blind_spot": verdict.blind_spot,
        "decision": decision.as_ref().map_or("pass", |decision| decision.answer.into()),
        "reason": decision.as_ref().map(|decision| &decision.reason),
        "because": verdict.because,
        "advice": advice,
        "branch_guard": branch_guard::command(line, caller).decision.map(|stop| stop.reason),
    }))
}

fn command(judged: &Judged, caller: &Caller<'_>) -> Value {
    let Judged { command, outcomes } = judged;
    let place = match &command.dir {
        _ if command.is_remote => Some("on another host or in a container".into()),
        None => Some("in a computed folder".into()),
        Some(dir) => (*dir != caller.cwd).then(|| format!("in {}", one_line(dir.as_str(), 200))),
    };
    let winner = judged.winner().map(|(name, _)| name);
    let checks = checks::CHECKS.iter().zip(outcomes).map(|(check, (name, outcome))| {
        let (said, reason) = match outcome {
            CheckOutcome::Passed => ("pass", ""),
            CheckOutcome::Found(finding) => (finding.answer.into(), &*finding.reason),
            CheckOutcome::SwitchedOff => ("-", "switched off"),
            CheckOutcome::Unattended => ("-", "skipped, because nobody is asked in this mode"),
            CheckOutcome::NotNeeded => ("-", "skipped, because an earlier check has decided"),
        };
        let mark = if winner == Some(*name) { '>' } else { ' ' };
        let row =
            format!("{mark} {:>2} {name:<20} {said:<6} {}", check.priority, first_sentence(reason));
        row.trim_end().to_owned()
    });
    json!({ "text": one_line(&command.to_string(), 200), "place": place, "checks": checks.collect_vec() })
}

fn first_sentence(text: &str) -> &str {
    text.split(". ").next().unwrap_or(text).trim_end_matches('.')
}
