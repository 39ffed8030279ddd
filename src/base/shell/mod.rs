//! Reads Bash. Nothing is run.
//!
//! [`parse`] gives the syntax tree of a script, with a span for each command, word and redirection.
//! `grammar` and `lexer` build the tree, `search` finds things in it, and `needs` says what the
//! script needs in order to work.
//!
//! [`analyse`] goes on to the commands that a line would run. `walk` and `flow` follow the tree in
//! the order of execution, `expand` gives words the values that the line itself fixes, `output`
//! knows what a few commands print, and `wrappers` finds the command inside another.
//!
//! The parser is our own because the gate sees every command, so it has to be linear in time and
//! must know a here-document inside `$(...)`, which is how the model writes a commit message.
//! brush-parser 0.4 takes the text of such a message for commands, and is exponential in `(((`.

mod command;
mod expand;
mod flow;
mod grammar;
mod lexer;
mod needs;
mod options;
mod output;
mod parser;
mod search;
mod state;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;
mod wrappers;

use camino::Utf8Path;

pub(crate) use command::{Role, ShellCommand, Word, WordOrigin};
pub(crate) use grammar::{leading_words, parse};
pub(crate) use needs::{is_built_in, is_shell_script};
pub(crate) use options::Options;
pub(crate) use search::Surroundings;
pub(crate) use syntax::{
    Expansion, Operand, Quoting, Script, Segment, SimpleCommand, Statement, Stream, Token,
    is_name_char, name_length, split_variable,
};
pub(crate) use wrappers::{launched, launched_in_place};

const MAX_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 100;
const MAX_COMMANDS: usize = 10_000;
/// In bytes, counting every copy that a loop, a function or a variable makes.
const MAX_EXPANSION: usize = 16 << 20;

/// A line so far beyond real use that it is refused unread.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error("it is longer than {} MiB", MAX_BYTES >> 20)]
    Length,
    #[error("it nests more than {MAX_NESTING} levels deep")]
    Nesting,
    #[error("it holds more than {MAX_COMMANDS} commands")]
    Commands,
    #[error("it expands to more than {} MiB", MAX_EXPANSION >> 20)]
    Expansion,
}

/// Where a line starts to run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LineStart<'a> {
    pub(crate) cwd: &'a Utf8Path,
    pub(crate) home: &'a Utf8Path,
    /// Settles whether a `cd` can fail.
    pub(crate) is_dir: fn(&Utf8Path) -> bool,
}

/// What a line would do.
#[derive(Debug, Default)]
pub(crate) struct Analysis {
    /// In the order of execution. A wrapper comes before the command that it runs, and a command
    /// that may run in several folders stands once for each.
    pub(crate) commands: Vec<ShellCommand>,
    /// Why the line may also run something that is not among `commands`.
    pub(crate) blind_spot: Option<String>,
    /// Whether it does something that no command's words show: it reads a file through `<`, or a
    /// loop sets a variable such as `PATH`.
    pub(crate) has_side_effect: bool,
}

/// Finds the commands of `line`, in time that is linear in the limits above.
pub(crate) fn analyse(line: &str, start: LineStart<'_>) -> Result<Analysis, Limit> {
    if line.len() > MAX_BYTES {
        return Err(Limit::Length);
    }
    walk::line(line, start)
}

/// [`analyse`] from a fixed place, where every folder but `missing` exists.
#[cfg(test)]
pub(crate) fn analyse_text(line: &str) -> Result<Analysis, Limit> {
    let is_dir = |dir: &Utf8Path| !dir.ends_with("missing");
    analyse(line, LineStart { cwd: "/work".into(), home: "/home/me".into(), is_dir })
}
