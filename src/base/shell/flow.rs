//! Control flow: which commands may be skipped, and which must have succeeded for the next to run.

use std::rc::Rc;

use super::state::ShellState;
use super::syntax::{CaseArm, Conditional, Operand, Statement, Token};
use super::walk::{Printed, Walker};
use super::{Role, ShellCommand, Word, WordOrigin};

impl Walker {
    pub(super) fn statement(&mut self, statement: &Statement, state: &mut ShellState) -> Printed {
        self.nested(|walker| match statement {
            Statement::Simple(simple) => walker.simple(simple, state),
            Statement::List(statements) => walker.list(statements, state),
            Statement::AndOr(operands) => walker.and_or(operands, state),
            Statement::Pipeline(stages) => walker.pipeline(stages, state),
            Statement::Negated(inner) => walker.unchecked(inner, state),
            Statement::Background(inner) => walker.apart(inner, state),
            Statement::Group(inner) => walker.statement(inner, state),
            Statement::Subshell(inner) => walker.subshell(inner, state),
            Statement::If { branches, otherwise } => {
                walker.if_clause(branches, otherwise.as_deref(), state)
            }
            Statement::While(branch) => {
                walker.unchecked(&branch.condition, state)?;
                walker.maybe(&branch.body, state)
            }
            Statement::For { name, values, body } => walker.for_loop(name, values, body, state),
            Statement::Case { subject, arms } => walker.case(subject, arms, state),
            Statement::Function { name, body } => walker.define(name, body, state),
            Statement::Redirected(inner, redirects) => walker.redirected(inner, redirects, state),
        })
    }

    /// Walks a statement that may have failed at any point by the time that the next one runs.
    pub(super) fn unchecked(&mut self, statement: &Statement, state: &mut ShellState) -> Printed {
        self.fallible(state, false, |walker, state| walker.statement(statement, state))
    }

    /// Like [`Self::unchecked`], for any walk. See [`ShellCommand::is_presumed_to_succeed`].
    fn fallible(
        &mut self,
        state: &mut ShellState,
        is_presumed: bool,
        walk: impl FnOnce(&mut Self, &mut ShellState) -> Printed,
    ) -> Printed {
        let (before, outer) = (self.succeeded.len(), std::mem::take(&mut state.dirs_on_failure));
        let printed = walk(self, state)?;
        let commands = &mut self.analysis.commands;
        if is_presumed {
            for &index in &self.succeeded[before..] {
                commands[index].is_presumed_to_succeed = true;
            }
        } else {
            let next = commands.len();
            for index in self.succeeded.drain(before..) {
                commands[index].unchecked_from = Some(next);
            }
        }
        let dirs = std::mem::replace(&mut state.dirs_on_failure, outer);
        state.may_be_in(dirs);
        Ok(printed)
    }

    /// Walks a statement that may not run at all.
    fn maybe(&mut self, statement: &Statement, state: &mut ShellState) -> Printed {
        self.optional(state, |walker, state| walker.statement(statement, state))
    }

    /// Like [`Self::maybe`], for any walk.
    fn optional(
        &mut self,
        state: &mut ShellState,
        walk: impl FnOnce(&mut Self, &mut ShellState) -> Printed,
    ) -> Printed {
        let mut branch = self.copy(state)?;
        self.fallible(&mut branch, false, walk)?;
        state.merge(branch);
        Ok(None)
    }

    fn list(&mut self, statements: &[Statement], state: &mut ShellState) -> Printed {
        concatenate(statements.iter().enumerate().map(|(index, statement)| {
            if index + 1 == statements.len() || statement.exits_on_failure() {
                return self.statement(statement, state);
            }
            // `set -e` ignores a failure in the middle of `a && b`.
            let is_single =
                matches!(statement.ungrouped(), Statement::Simple(_) | Statement::Pipeline(_));
            let is_presumed = state.exits_on_error && is_single;
            self.fallible(state, is_presumed, |walker, state| walker.statement(statement, state))
        }))
    }

    /// `||` starts a new attempt, which runs although the one before it has failed. `|| exit` does
    /// not, because nothing runs after it.
    fn and_or(&mut self, operands: &[Operand], state: &mut ShellState) -> Printed {
        let attempts: Vec<_> =
            operands.chunk_by(|_, next| !next.is_fallback || next.statement.gives_up()).collect();
        concatenate(attempts.iter().enumerate().map(|(index, attempt)| {
            let is_retry = matches!(
                attempts[..index],
                [.., [before]] if attempt[0].statement.retries(&before.statement)
            );
            if index + 1 == attempts.len() {
                return self.attempt(attempt, is_retry, state);
            }
            self.fallible(state, false, |walker, state| walker.attempt(attempt, is_retry, state))
        }))
    }

    /// A retry reaches the same end as the attempt before it, so it counts as having run.
    fn attempt(&mut self, operands: &[Operand], is_retry: bool, state: &mut ShellState) -> Printed {
        concatenate(operands.iter().enumerate().map(|(index, operand)| {
            if !operand.is_fallback || is_retry && index == 0 {
                self.statement(&operand.statement, state)
            } else {
                self.maybe(&operand.statement, state)
            }
        }))
    }

    fn pipeline(&mut self, stages: &[Statement], state: &mut ShellState) -> Printed {
        state.may_fail(|_| true);
        let mut input = state.input.clone();
        let is_filtered = stages.iter().skip(1).all(Statement::is_output_filter);
        let first = self.analysis.commands.len();
        for stage in stages {
            let mut inside = ShellState { input, ..self.copy(state)? };
            if self.analysis.commands.len() > first {
                inside.upstream = first..self.analysis.commands.len();
            }
            let walk = |walker: &mut Self, state: &mut ShellState| walker.statement(stage, state);
            input = self.fallible(&mut inside, is_filtered, walk)?.map(Rc::new);
        }
        Ok(input.map(Rc::unwrap_or_clone))
    }

    fn subshell(&mut self, body: &Statement, state: &mut ShellState) -> Printed {
        state.may_fail(|_| true);
        let mut inside = self.copy(state)?;
        self.statement(body, &mut inside)
    }

    fn if_clause(
        &mut self,
        branches: &[Conditional],
        otherwise: Option<&Statement>,
        state: &mut ShellState,
    ) -> Printed {
        for (index, branch) in branches.iter().enumerate() {
            let walk = |walker: &mut Self, state: &mut ShellState| {
                walker.statement(&branch.condition, state)?;
                walker.maybe(&branch.body, state)
            };
            // Only the first condition is sure to be tested.
            if index == 0 {
                self.fallible(state, false, walk)?;
            } else {
                self.optional(state, walk)?;
            }
        }
        otherwise.map_or(Ok(None), |body| self.maybe(body, state))
    }

    fn case(&mut self, subject: &Token, arms: &[CaseArm], state: &mut ShellState) -> Printed {
        self.whole(subject, state)?;
        for arm in arms {
            self.fields(&arm.patterns, state)?;
            self.maybe(&arm.body, state)?;
        }
        Ok(None)
    }

    fn for_loop(
        &mut self,
        name: &str,
        values: &[Token],
        body: &Statement,
        state: &mut ShellState,
    ) -> Printed {
        let values = self.fields(values, state)?;
        self.analysis.has_side_effect |= name.contains(char::is_uppercase);
        if values.is_empty() || !self.may_repeat(values.len()) {
            state.variables.remove(name);
            return self.maybe(body, state);
        }
        for value in values {
            self.spend(name.len())?;
            state.variables.insert(name.into(), value);
            self.unchecked(body, state)?;
        }
        Ok(None)
    }

    /// A function's body is judged where it is defined, and again with the arguments of each call.
    fn define(&mut self, name: &str, body: &Rc<Statement>, state: &ShellState) -> Printed {
        if body.forks(name, false) {
            let words = vec![Word::new(format!("{name}()"), WordOrigin::Typed)];
            self.record(ShellCommand { words, role: Role::ForkBomb, ..state.command() })?;
        }
        self.functions.remove(name);
        let mut inside = ShellState { arguments: None, ..self.copy(state)? };
        self.unchecked(body, &mut inside)?;
        self.spend(name.len())?;
        self.functions.insert(name.into(), Rc::clone(body));
        Ok(None)
    }
}

/// What several statements print together, if each one's output is known.
fn concatenate(outputs: impl Iterator<Item = Printed>) -> Printed {
    let mut all = Some(Word::default());
    for printed in outputs {
        match (printed?, &mut all) {
            (Some(printed), Some(all)) => all.push(&printed.text, printed.origin),
            _ => all = None,
        }
    }
    Ok(all)
}

/// The idioms from which the walk tells what a line is meant to do.
impl Statement {
    fn ungrouped(&self) -> &Self {
        if let Self::Group(inner) = self { inner.ungrouped() } else { self }
    }

    /// A simple command's words as they were typed.
    fn typed_words(&self) -> Vec<&str> {
        let Self::Simple(simple) = self.ungrouped() else { return Vec::new() };
        simple.words.iter().map(|word| &*word.typed).collect()
    }

    /// Whether this is `exit`, perhaps after a message.
    fn gives_up(&self) -> bool {
        let steps: Vec<_> = match self.ungrouped() {
            Self::List(statements) => statements.iter().collect(),
            Self::AndOr(operands) if !operands.iter().any(|operand| operand.is_fallback) => {
                operands.iter().map(|operand| &operand.statement).collect()
            }
            single => return matches!(single.typed_words()[..], ["exit", ..]),
        };
        let is_message = |step: &&Self| matches!(step.typed_words()[..], ["echo", ..]);
        steps
            .split_last()
            .is_some_and(|(last, before)| last.gives_up() && before.iter().all(is_message))
    }

    /// Whether the shell gets past this only if it succeeds, as with `cd app || exit`.
    fn exits_on_failure(&self) -> bool {
        let Self::AndOr(operands) = self.ungrouped() else { return false };
        operands.last().is_some_and(|last| last.is_fallback && last.statement.gives_up())
    }

    /// Whether this is a second way to the same end, as in `git switch -c x || git switch x`.
    fn retries(&self, first: &Self) -> bool {
        let (ours, theirs) = (self.typed_words(), first.typed_words());
        let [program, verb, .., goal] = ours[..] else { return false };
        theirs.starts_with(&[program, verb]) && theirs.contains(&goal)
    }

    /// Whether this only shortens or copies the output that is piped into it.
    fn is_output_filter(&self) -> bool {
        matches!(self.typed_words()[..], ["tail" | "head" | "cat" | "tee", ..])
    }

    /// Whether this always calls `function` in a new process, with no argument that could end the
    /// recursion.
    fn forks(&self, function: &str, is_apart: bool) -> bool {
        match self {
            Self::Simple(_) => is_apart && self.typed_words() == [function],
            Self::List(statements) => statements.iter().any(|next| next.forks(function, is_apart)),
            Self::AndOr(operands) => (operands.iter())
                .any(|operand| !operand.is_fallback && operand.statement.forks(function, is_apart)),
            Self::Pipeline(stages) => stages.iter().any(|stage| stage.forks(function, true)),
            Self::If { branches, .. } => branches[0].condition.forks(function, is_apart),
            Self::While(looped) => looped.condition.forks(function, is_apart),
            Self::Background(inner) => inner.forks(function, true),
            Self::Group(inner)
            | Self::Subshell(inner)
            | Self::Negated(inner)
            | Self::Redirected(inner, _) => inner.forks(function, is_apart),
            _ => false,
        }
    }
}
