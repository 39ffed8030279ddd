//! Variables that may be empty, which turns `"$DIR"/*` into `/*`.

use std::collections::HashSet;

use super::Caller;
use crate::base::shell::{ShellCommand, Word, WordOrigin, name_length, split_variable};

/// What a line does to make sure that its variables have values.
#[derive(Debug, Default)]
pub(super) struct Variables {
    /// The names that it sets or tests.
    assured: HashSet<String>,
    /// Whether it has `set -u`.
    rejects_unset: bool,
}

impl Variables {
    pub(super) fn of(commands: &[ShellCommand]) -> Self {
        let mut found = Self::default();
        for command in commands {
            found.rejects_unset |= command.sets_option('u', "nounset") == Some(true);
            // `DIR=x rm -r $DIR/*` sets the variable too late, so only a bare assignment counts.
            let words = match command.program() {
                "" => &command.assignments,
                "export" | "local" | "declare" | "typeset" | "readonly" | "read" | "[" | "[["
                | "test" | ":" => command.args(),
                _ => &[],
            };
            let texts = words.iter().map(|word| word.text.trim_start_matches(['$', '{']));
            let names =
                texts.filter(|text| !text.ends_with('=')).map(|text| &text[..name_length(text)]);
            found.assured.extend(names.map(String::from));
        }
        found
    }

    /// What `word` is if nothing has set its variables, with the name of one of them. `None` if it
    /// has no such variable, or any other part that is computed.
    pub(super) fn if_unset<'w>(
        &self,
        word: &'w Word,
        caller: &Caller<'_>,
    ) -> Option<(Word, &'w str)> {
        if word.is_known() || self.rejects_unset {
            return None;
        }
        let mut pieces = word.text.split('$');
        let (mut text, mut unset) = (pieces.next()?.to_owned(), None);
        for piece in pieces {
            let (name, rest) = split_variable(piece);
            let name = name.trim_end_matches("%/").trim_end_matches(":-");
            let is_bare = !name.is_empty() && name_length(name) == name.len();
            if !is_bare || self.assured.contains(name) || name.ends_with("PWD") {
                return None;
            }
            match (caller.variable)(name) {
                Some(value) => text.push_str(&value),
                None => unset = unset.or(Some(name)),
            }
            text.push_str(rest);
        }
        Some((Word::new(text, WordOrigin::Expanded), unset?))
            .filter(|(word, _)| !word.text.is_empty())
    }
}
