//! Which allow rules waive the question about a real loss.
//!
//! Only a rule that spells out the danger does: `Bash(git:*)` was not written with
//! `git stash clear` in mind.

use super::tools;
use crate::base::shell::ShellCommand;
use crate::builtin::gate::line::Case;
use crate::model::claude::hook::Decision;

pub(in crate::builtin::gate) fn is_waived(case: &Case<'_>) -> bool {
    let command = case.command;
    // `npx prisma migrate reset` is judged as the command that `npx` runs.
    let wraps =
        |outer: &&ShellCommand| !command.words.is_empty() && outer.words.ends_with(&command.words);
    let layers: Vec<_> = [command].into_iter().chain(case.earlier().take_while(wraps)).collect();
    let plain = layers.iter().filter(|layer| layer.is_plain() && command.is_plain());
    let plain: Vec<_> = plain.flat_map(|layer| layer.spellings()).collect();

    // A rule for `psql` says nothing about the text that is fed to it.
    let mut exact = vec![case.line_text().trim().to_owned()];
    if command.input.is_none() && case.upstream().is_empty() {
        exact.extend(plain.iter().cloned().chain([command.to_string()]));
    }
    let rules = case.settings.permissions();
    rules
        .matching(Decision::Allow, &exact)
        .any(|rule| rule.specifier.is_some_and(|text| !text.contains('*')))
        || rules
            .matching(Decision::Allow, &plain)
            .any(|rule| rule.specifier.is_some_and(tools::is_named_by))
}
