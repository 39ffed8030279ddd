//! A command as a rule describes it: a program, and words among its arguments.

use itertools::Itertools;

use crate::base::shell::{ShellCommand, Word};
use crate::model::claude::interpreter::Interpreter;

/// Like an [`Interpreter`], these run the program that their first argument names, as in `pnpm prisma`.
const RUNNERS: [&str; 4] = ["pnpm", "sail", "source", "yarn"];
/// A runner's arguments that are followed by a package or a folder, and not by the program.
const SELECTORS: [&str; 6] = ["workspace", "-C", "-F", "--cwd", "--dir", "--filter"];

/// The program and the arguments of a command, and then those of the program that it runs by name.
pub(super) fn readings(command: &ShellCommand) -> impl Iterator<Item = (&str, &[Word])> {
    let (program, args) = (command.program(), command.args());
    let is_selector = |at: usize| SELECTORS.contains(&&*args[at].text);
    let is_program = |&at: &usize| {
        let is_selection = is_selector(at) || at.checked_sub(1).is_some_and(is_selector);
        !is_selection && !args[at].text.starts_with('-') && args[at].text != "run"
    };
    // A Mac finds a program in any letter case.
    let name = program.to_ascii_lowercase();
    let is_runner = RUNNERS.contains(&&*name) || Interpreter::named(&name).is_some();
    let inner = (0..args.len()).find(is_program).filter(|_| is_runner);
    let all = [(program, args)]
        .into_iter()
        .chain(inner.map(|at| (args[at].base_name(), &args[at + 1..])));
    // `npx prisma@5` names a version.
    all.map(|(program, args)| (program.split('@').next().unwrap_or(program), args))
}

/// Whether `word` is an argument, a side of `--name=value`, or a short option in a group such as
/// `-fv`.
pub(super) fn is_among(word: &str, args: &[Word]) -> bool {
    let letter = word.strip_prefix('-').filter(|letter| letter.len() == 1);
    args.iter().any(|Word { text, .. }| {
        let sides = text.split_once('=').filter(|_| text.starts_with('-'));
        let group = text
            .strip_prefix('-')
            .filter(|letters| letters.chars().all(|c| c.is_ascii_alphabetic()));
        text == word
            || sides.is_some_and(|(name, value)| name == word || value == word)
            || group.zip(letter).is_some_and(|(group, letter)| group.contains(letter))
    })
}

/// The `command` of a team rule.
#[derive(Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub(super) struct CommandPattern {
    pub(super) program: String,
    words: Vec<String>,
}

impl TryFrom<String> for CommandPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let words = shlex::split(&text).ok_or("`command` has a quote that is not closed")?;
        let (program, words) = words.split_first().ok_or("`command` must name a program")?;
        // `--env=production` and `-rf` must also match `--env production` and `-f -r`.
        let parts = |word: &String| match (word.strip_prefix('-'), word.split_once('=')) {
            (Some(_), Some((name, value))) => vec![name.to_owned(), value.to_owned()],
            (Some(group), None) if group.len() > 1 && group.chars().all(char::is_alphabetic) => {
                group.chars().map(|letter| format!("-{letter}")).collect()
            }
            _ => vec![word.clone()],
        };
        let program = program.rsplit('/').next().unwrap_or(program).to_owned();
        Ok(Self { program, words: words.iter().flat_map(parts).collect_vec() })
    }
}

impl CommandPattern {
    pub(super) fn matches(&self, command: &ShellCommand) -> bool {
        readings(command).any(|(program, args)| {
            program == self.program && self.words.iter().all(|word| is_among(word, args))
        })
    }
}
