//! Telling a misspelt name from a new one.

use crate::diagnostic::{Diagnostic, Span};

/// The client's tools, past ones included. It is used only to recognise misspellings.
#[rustfmt::skip]
pub(super) const TOOLS: &[&str] = &[
    "Agent", "AskUserQuestion", "Bash", "BashOutput", "CronCreate", "CronDelete", "CronList",
    "Edit", "EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep",
    "KillShell", "LS", "LSP", "ListAgents", "Monitor", "MultiEdit", "NotebookEdit", "NotebookRead",
    "PowerShell", "Read", "ScheduleWakeup", "SendMessage", "Skill", "SlashCommand", "Task",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoRead",
    "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Workflow", "Write",
];

/// The known name that an unknown one was probably meant to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Meant<'a> {
    pub(super) name: &'a str,
    /// Only letter case, hyphens or underscores differ, so the fix is mechanical.
    pub(super) is_certain: bool,
}

/// `None` for a known name, and for one that resembles none.
pub(super) fn meant<'a>(written: &str, known: &[&'a str]) -> Option<Meant<'a>> {
    if known.contains(&written) {
        return None;
    }
    let fold = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let written = fold(written);
    let tolerance = |name: &str| match written.len() {
        0..3 => 0,
        // Names this short resemble each other, so only a dropped letter counts.
        3 => usize::from(name.len() == 4),
        4..9 => 1,
        _ => 2,
    };
    let distances = known.iter().map(|&name| (strsim::osa_distance(&written, &fold(name)), name));
    let (distance, name) =
        distances.min().filter(|&(distance, name)| distance <= tolerance(name))?;
    Some(Meant { name, is_certain: distance == 0 })
}

impl Meant<'_> {
    pub(super) fn help(self) -> String {
        format!("did you mean `{}`?", self.name)
    }

    /// Gives `finding` the fix that writes this name at `span`, if there is no doubt about it.
    pub(super) fn mend(self, finding: Diagnostic, span: Span) -> Diagnostic {
        if self.is_certain { finding.with_fix(span, self.name) } else { finding }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_a_misspelling() {
        for (written, expected) in [
            ("Bash", None),
            ("web_fetch", Some(("WebFetch", true))),
            ("Bsah", Some(("Bash", false))),
            ("Bsh", Some(("Bash", false))),
            ("CronUpdate", None),
            ("LSX", None),
        ] {
            let found = meant(written, TOOLS).map(|meant| (meant.name, meant.is_certain));
            assert_eq!(found, expected, "{written}");
        }
    }
}
