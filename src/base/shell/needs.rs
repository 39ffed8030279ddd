//! What a script needs in order to work: syntax that Bash accepts, and programs on PATH.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use regex::regex;

use super::syntax::{ParseError, Script, SimpleCommand, Statement, Token, is_name_char};
use crate::base::diagnostic::Span;

#[rustfmt::skip]
const BUILT_IN: [&str; 63] = [
    "((", ".", ":", "[", "[[", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command",
    "compgen", "complete", "compopt", "continue", "declare", "dirs", "disown", "echo", "enable",
    "eval", "exec", "exit", "export", "false", "fc", "fg", "getopts", "hash", "help", "history",
    "jobs", "kill", "let", "local", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read",
    "readarray", "readonly", "return", "set", "shift", "shopt", "source", "test", "time", "times",
    "trap", "true", "type", "typeset", "ulimit", "umask", "unalias", "unset", "wait",
];

/// Rare forms that Bash accepts and the parser may not: a named coprocess, `$[...]`, `${ ...; }`,
/// aliases, `{name}>file`, `!` or `time` alone, a function whose body is a subshell or that has a
/// tab before its parentheses, and an array's index in parentheses.
fn has_unread_form(text: &str) -> bool {
    regex!(r"(?m)\bcoproc\b|\$\[|\$\{[\s|]|expand_aliases|\s\{\w+\}[<>]|(^|;)\s*(!|time)\s*(;|$)|function\s+[^\s(]+\s*\(\s*[^\s)]|\t\(\s*\)|\w\[[^\]\n]*\([^\]\n]*\]\+?=").is_match(text)
}

/// Whether the shell runs a command of this name itself.
pub(crate) fn is_built_in(name: &str) -> bool {
    BUILT_IN.contains(&name)
}

/// Whether a file is a script for `sh` or Bash. Its first line decides, or else its name's ending.
pub(crate) fn is_shell_script(ending: Option<&str>, text: &str) -> bool {
    match text.lines().next().and_then(|line| line.strip_prefix("#!")) {
        Some(line) => line.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash")),
        None => matches!(ending, Some("sh" | "bash")),
    }
}

impl Script {
    /// The error at which Bash is certain to give up on `text`, from which this was parsed.
    pub(crate) fn fatal_error(&self, text: &str) -> Option<(&str, Span)> {
        let Some(ParseError::Syntax { message, span, is_deferred: false }) = &self.error else {
            return None;
        };
        // The shell never reads what follows these, which may be data or another language.
        let ends_script = |statement: &Statement| match statement {
            Statement::Simple(command) => match program(command).as_deref() {
                Some("exec") => command.words.len() > 1,
                name => name == Some("exit"),
            },
            _ => false,
        };
        let has_ended = match &self.body {
            Statement::List(statements) => statements.iter().any(ends_script),
            only => ends_script(only),
        };
        if has_ended || has_unread_form(text) {
            return None;
        }
        Some((message, span.clone()))
    }

    /// The programs that the script takes from PATH on its main path. One that it runs only under
    /// a condition is left out. So is one that it also names in another way, as `command -v` does.
    pub(crate) fn needed_programs(&self) -> Vec<String> {
        let (mut search, mut named) = (Search::default(), HashSet::new());
        for (statement, _) in self.statements() {
            if let Statement::Function { name, body } = statement {
                search.functions.insert(name, Some(body));
            }
            let own = match statement {
                Statement::Simple(command) => command.words.first().map(|word| &word.span),
                _ => None,
            };
            let others = statement.tokens().filter(|token| Some(&token.span) != own);
            named.extend(others.map(Token::text));
        }
        if named.iter().any(|word| word.starts_with("PATH=") || word.starts_with("PATH+=")) {
            return Vec::new();
        }
        search.follow(&self.body, 0);
        search.programs.into_iter().unique().filter(|name| !named.contains(name)).collect()
    }
}

/// A walk along the main path of a script.
#[derive(Default)]
struct Search<'s> {
    /// The body of each function, until the walk has been through it.
    functions: HashMap<&'s str, Option<&'s Statement>>,
    programs: Vec<String>,
    /// The script has loaded other code or asked which system it is on, so the rest is unknown.
    is_lost: bool,
}

impl<'s> Search<'s> {
    fn follow(&mut self, statement: &'s Statement, depth: usize) {
        if self.is_lost || depth > super::MAX_NESTING {
            return;
        }
        let segments = statement.tokens().flat_map(|token| &token.segments);
        for substitution in segments.flat_map(|segment| &segment.substitutions) {
            self.follow(substitution, depth + 1);
        }
        self.is_lost |= statement.tokens().any(|token| token.typed.contains("OSTYPE"));
        let next: Vec<&Statement> = match statement {
            Statement::Simple(command) => self.run(command).into_iter().collect(),
            Statement::List(all) | Statement::Pipeline(all) => all.iter().collect(),
            Statement::AndOr(operands) => {
                let mut fallbacks = operands.iter().filter(|operand| operand.is_fallback);
                let has_substitute = fallbacks.any(|operand| runs_a_program(&operand.statement));
                let first = operands.first().filter(|_| !has_substitute);
                first.map(|operand| &operand.statement).into_iter().collect()
            }
            Statement::If { branches, .. } => {
                let only = branches.iter().exactly_one().ok();
                only.map(|branch| &branch.condition).into_iter().collect()
            }
            Statement::While(branch) => vec![&branch.condition],
            Statement::Negated(inner)
            | Statement::Background(inner)
            | Statement::Group(inner)
            | Statement::Subshell(inner)
            | Statement::Redirected(inner, _) => vec![inner],
            Statement::For { .. } | Statement::Case { .. } => Vec::new(),
            Statement::Function { .. } => return,
        };
        next.into_iter().for_each(|inner| self.follow(inner, depth + 1));
        self.is_lost |= !matches!(statement, Statement::List(_)) && hides_the_rest(statement);
    }

    /// Notes the program of a command, or returns the body of the function that it calls.
    fn run(&mut self, command: &SimpleCommand) -> Option<&'s Statement> {
        let name = program(command).filter(|_| !self.is_lost)?;
        if let Some(body) = self.functions.get_mut(name.as_str()) {
            return body.take();
        }
        if !is_built_in(&name) && name.chars().all(|c| is_name_char(c) || "-.+".contains(c)) {
            self.programs.push(name);
        }
        None
    }
}

fn program(command: &SimpleCommand) -> Option<String> {
    command.words.first().map(Token::text).filter(|name| !name.is_empty())
}

fn programs_in(statement: &Statement) -> impl Iterator<Item = String> {
    statement.commands().filter_map(|(command, _)| program(command))
}

fn runs_a_program(statement: &Statement) -> bool {
    programs_in(statement).any(|name| !is_built_in(&name))
}

fn hides_the_rest(statement: &Statement) -> bool {
    programs_in(statement).any(|name| matches!(&*name, "." | "source" | "eval" | "uname"))
}
