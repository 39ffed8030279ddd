//! The question about a line that cannot be read in full, and mentions something that is guarded.

use itertools::Itertools;

use super::Caller;
use super::finding::{CheckName, Finding, GateAnswer};
use super::git_command::GitCommand;
use super::settings::GateSettings;
use crate::base::shell::{Role, ShellCommand, WordOrigin};
use crate::base::text::{is_listed, one_line};
use crate::model::claude::hook::Decision;

const GUARDED: &str = "rm mkfs dd shred wipefs push commit --hard --force -rf -fr \
                       drop truncate delete --delete -delete destroy prune rmi";
const GUARDED_IN_GIT: &str = "reset clean checkout restore branch stash reflog";
/// Options whose value is a filter or a message, whatever the program.
const TEXT_OPTIONS: [&str; 8] =
    ["-k", "-m", "-g", "-run", "--grep", "--filter", "--message", "--title"];

pub(super) fn question(
    line: &str,
    commands: &[ShellCommand],
    why: &str,
    caller: &Caller<'_>,
    settings: &GateSettings<'_>,
) -> Option<Finding> {
    let has_git = words(line).any(|word| word.eq_ignore_ascii_case("git"));
    let reads_rules = !caller.is_unattended() && settings.is_on(CheckName::Pattern);
    let denied = reads_rules
        .then(|| settings.permissions().rules(Decision::Deny).map(|(_, rule)| rule).collect_vec());
    let team = settings.team_rules(caller).filter(|_| settings.is_on(CheckName::TeamRules));
    let programs = team.filter_map(|rule| words(&rule.command.program).next()).collect_vec();
    let is_guarded = |word: &str| {
        word == "-D"
            || programs.contains(&word)
            || is_listed(GUARDED, word)
            || has_git && is_listed(GUARDED_IN_GIT, word)
            || denied.iter().flatten().any(|rule| rule.matches_command(word))
    };
    let written = commands.iter().unique_by(|command| &command.typed);
    let (mentions, understood) =
        (words(line).counts(), written.flat_map(understood_texts).flat_map(words).counts());
    let is_in_doubt = |word: &&str| mentions.get(word) > understood.get(word);
    let word = words(line).unique().filter(is_in_doubt).find(|word| is_guarded(word))?;
    Some(GateAnswer::Confirm.because(format!(
        "ccgm gate: this line mentions `{}` and cannot be judged, because {why}. Write each \
         command out in full so that it can be.",
        one_line(word, 40)
    )))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_break = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_');
    text.split(is_break).filter(|word| !word.is_empty())
}

/// The parts of a command that hide nothing. In `$PYTHON -m pytest -k push && git commit`, the
/// `push` is a filter, and the checks have judged the commit.
fn understood_texts(command: &ShellCommand) -> Vec<&str> {
    if command.role == Role::Computed {
        let pairs = command.args().iter().tuple_windows();
        let texts = pairs.filter(|(option, _)| TEXT_OPTIONS.contains(&&*option.text));
        return texts.map(|(_, text)| &*text.text).collect();
    }
    let is_judged = command.program() == "rm" || GitCommand::of(command).is_some();
    // A command inside `$(...)` is listed by itself, and must not count twice.
    let known = command.words.iter().filter(|word| is_judged && word.origin == WordOrigin::Typed);
    known.map(|word| &*word.text).collect()
}
