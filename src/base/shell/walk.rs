//! Follows a parsed line in the order that a shell would run it, and lists its commands.
//!
//! Every branch is taken, and a command has succeeded only where `&&` or `if` says so. The folder,
//! the variables and the functions are tracked as far as the line spells them out; what it does not
//! spell out is unknown, never guessed. This file follows simple commands, and `flow` the rest.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::output::output;
use super::state::ShellState;
use super::syntax::{ParseError, Redirect, SimpleCommand, Statement, Stream, assignment};
use super::wrappers::{self, Wrapped, WrapperReach, Wrapping};
use super::{
    Analysis, Limit, LineStart, MAX_COMMANDS, MAX_EXPANSION, MAX_NESTING, Role, ShellCommand, Word,
    WordOrigin, grammar,
};
use crate::base::text::one_line;

pub(super) type Walked<T> = Result<T, Limit>;

/// What a statement prints, if that is known.
pub(super) type Printed = Walked<Option<Word>>;

/// How many turns of a loop and calls of a function are followed with their own values. Past that,
/// a body is judged just once, with its variables unknown.
const MAX_REPEATS: usize = 256;

#[derive(Debug)]
pub(super) struct Walker {
    pub(super) analysis: Analysis,
    pub(super) functions: HashMap<String, Rc<Statement>>,
    /// The indices of the commands that must have succeeded for the walk to get here.
    pub(super) succeeded: Vec<usize>,
    is_dir: fn(&Utf8Path) -> bool,
    /// What `mkdir` was given.
    made_dirs: HashSet<Utf8PathBuf>,
    depth: usize,
    spent: usize,
    repeats: usize,
}

pub(super) fn line(line: &str, start: LineStart<'_>) -> Walked<Analysis> {
    let mut state = ShellState { dir: Some(start.cwd.into()), ..ShellState::default() };
    state.variables.insert("HOME".into(), Word::new(start.home.as_str(), WordOrigin::Expanded));
    let mut walker = Walker {
        analysis: Analysis::default(),
        functions: HashMap::new(),
        succeeded: Vec::new(),
        is_dir: start.is_dir,
        made_dirs: HashSet::new(),
        depth: 0,
        spent: 0,
        repeats: 0,
    };
    walker.script(line, &mut state)?;
    Ok(walker.analysis)
}

impl Walker {
    /// Counts `bytes` against [`MAX_EXPANSION`].
    pub(super) fn spend(&mut self, bytes: usize) -> Walked<()> {
        self.spent += bytes;
        if self.spent > MAX_EXPANSION { Err(Limit::Expansion) } else { Ok(()) }
    }

    /// Follows commands in a shell of their own, whose changes do not last and whose failure stops
    /// nothing.
    pub(super) fn apart(&mut self, statement: &Statement, state: &ShellState) -> Printed {
        let mut state = self.copy(state)?;
        self.unchecked(statement, &mut state)
    }

    /// Every recursion of the walk goes through here.
    pub(super) fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Printed) -> Printed {
        self.spend(16)?;
        if self.depth >= MAX_NESTING {
            return Err(Limit::Nesting);
        }
        self.depth += 1;
        let printed = walk(self);
        self.depth -= 1;
        printed
    }

    pub(super) fn may_repeat(&mut self, times: usize) -> bool {
        let fits = self.repeats + times <= MAX_REPEATS;
        self.repeats += if fits { times } else { 0 };
        fits
    }

    pub(super) fn copy(&mut self, state: &ShellState) -> Walked<ShellState> {
        self.spend(state.cost())?;
        Ok(state.clone())
    }

    pub(super) fn record(&mut self, command: ShellCommand) -> Walked<()> {
        if self.analysis.commands.len() >= MAX_COMMANDS {
            return Err(Limit::Commands);
        }
        // A check may join any word to the folder.
        let dir = command.dir.as_ref().map_or(0, |dir| dir.as_str().len());
        let words =
            command.words.iter().chain(&command.assignments).chain(command.input.as_deref());
        self.spend(words.map(|word| word.cost() + dir).sum())?;
        self.succeeded.push(self.analysis.commands.len());
        self.analysis.commands.push(command);
        Ok(())
    }

    fn cannot_see(&mut self, why: String) {
        self.analysis.blind_spot.get_or_insert(why);
    }

    fn script(&mut self, text: &str, state: &mut ShellState) -> Printed {
        self.spend(text.len())?;
        let script = grammar::parse(text);
        match script.error {
            Some(ParseError::Limit(limit)) => return Err(limit),
            Some(error) => self.cannot_see(format!("it does not parse ({error})")),
            None => {}
        }
        self.statement(&script.body, state)
    }

    pub(super) fn redirected(
        &mut self,
        statement: &Statement,
        redirects: &[Redirect],
        state: &mut ShellState,
    ) -> Printed {
        let mut command =
            ShellCommand { assignments: Vec::new(), role: Role::Group, ..state.command() };
        self.redirect(&mut command, redirects, state)?;
        let outer = std::mem::replace(&mut state.input, command.input.take());
        if !command.writes.is_empty() {
            self.record(command)?;
        }
        let printed = self.statement(statement, state);
        state.input = outer;
        printed
    }

    fn redirect(
        &mut self,
        command: &mut ShellCommand,
        all: &[Redirect],
        state: &ShellState,
    ) -> Walked<()> {
        for redirect in all {
            match &redirect.stream {
                Stream::Descriptor => {}
                Stream::Read(token) => {
                    let file = self.whole(token, state)?;
                    self.analysis.has_side_effect |= file.text != "/dev/null";
                    command.reads.push(file);
                }
                Stream::Write(token) | Stream::Overwrite(token) => {
                    let file = self.whole(token, state)?;
                    if !matches!(&*file.text, "/dev/null" | "/dev/stdout" | "/dev/stderr") {
                        if matches!(redirect.stream, Stream::Overwrite(_)) {
                            command.overwrites.push(file.clone());
                        }
                        command.writes.push(file);
                    }
                }
                Stream::Text(text) => {
                    let text = text.get().map(|token| self.whole(token, state)).transpose()?;
                    command.input = text.map(Rc::new);
                }
            }
        }
        Ok(())
    }

    pub(super) fn simple(&mut self, simple: &SimpleCommand, state: &mut ShellState) -> Printed {
        let mut command = state.command();
        command.words = self.fields(&simple.words, state)?;
        command.typed = simple.words.iter().map(|token| &token.typed).join(" ");
        self.spend(command.typed.len())?;
        for token in &simple.assignments {
            let word = self.whole(token, state)?;
            if simple.words.is_empty() {
                state.assign(&word);
            }
            command.assignments.push(word);
        }
        self.redirect(&mut command, &simple.redirects, state)?;
        // A `cd` is judged by its folder, and a `mkdir` is trusted to make one.
        let may_fail = !matches!(command.program(), "cd" | "pushd" | "mkdir");
        let printed = self.run(command, state)?;
        state.may_fail(|_| may_fail);
        Ok(printed)
    }

    fn run(&mut self, mut command: ShellCommand, state: &mut ShellState) -> Printed {
        if let Some(program) = command.words.first().filter(|program| is_computed(program)) {
            self.cannot_see(match program.origin {
                WordOrigin::Expanded => "a program's name comes from a variable".into(),
                _ => format!("the program `{}` is computed", one_line(&program.text, 40)),
            });
            self.record(ShellCommand { role: Role::Computed, ..command })?;
            return Ok(None);
        }
        let wrapping = wrappers::wrapping(&command);
        if wrapping.as_ref().is_some_and(|wrapping| wrapping.is_transparent) {
            command.role = Role::Transparent;
        }
        for dir in std::iter::once(&state.dir).chain(&state.other_dirs) {
            let is_in_fallback_dir = *dir != state.dir;
            self.record(ShellCommand { dir: dir.clone(), is_in_fallback_dir, ..command.clone() })?;
        }
        // The function is out of the table while it runs, so recursion is followed only once.
        if self.functions.contains_key(command.program())
            && self.may_repeat(1)
            && let Some((name, body)) = self.functions.remove_entry(command.program())
        {
            let outer = state.arguments.replace(command.args().into());
            self.statement(&body, state)?;
            state.arguments = outer;
            self.functions.insert(name, body);
        }
        match wrapping {
            Some(wrapping) => self.nested(|walker| walker.enter_wrapper(wrapping, &command, state)),
            None => {
                self.follow(&command, state);
                Ok(output(&command))
            }
        }
    }

    fn follow(&mut self, command: &ShellCommand, state: &mut ShellState) {
        if command.program() == "mkdir" {
            let made = command.args().iter().filter_map(|arg| arg.path_from(state.dir.as_deref()));
            self.made_dirs.extend(made);
        }
        state.follow_builtin(command, |dir| self.made_dirs.contains(dir) || (self.is_dir)(dir));
    }

    fn enter_wrapper(
        &mut self,
        wrapping: Wrapping,
        wrapper: &ShellCommand,
        state: &mut ShellState,
    ) -> Printed {
        let mut inner = self.copy(state)?;
        inner.inherited.clone_from(&wrapper.assignments);
        inner.input.clone_from(&wrapper.input);
        if let Some(dir) = &wrapping.dir {
            inner.enter(dir);
        }
        if wrapping.reach == WrapperReach::Remote {
            (inner.dir, inner.other_dirs, inner.is_remote) = (None, Vec::new(), true);
        }
        let mut printed = None;
        for payload in wrapping.payloads {
            printed = self.payload(payload, wrapper, &mut inner)?;
        }
        if wrapping.reach == WrapperReach::Shell {
            let inherited = std::mem::take(&mut state.inherited);
            *state = ShellState { inherited, input: state.input.take(), ..inner };
        }
        Ok(printed)
    }

    fn payload(
        &mut self,
        payload: Wrapped,
        wrapper: &ShellCommand,
        state: &mut ShellState,
    ) -> Printed {
        let script = match payload {
            Wrapped::Command(mut words) => {
                let mut command = state.command();
                let assigned =
                    words.iter().take_while(|word| assignment(&word.text).is_some()).count();
                command.assignments.extend(words.drain(..assigned));
                return self.run(ShellCommand { words, ..command }, state);
            }
            Wrapped::Script(script, arguments) => {
                if let Some(arguments) = arguments {
                    state.arguments = (!arguments.is_empty()).then(|| arguments.into());
                }
                Some(Rc::new(script))
            }
            Wrapped::Input => state.input.take(),
        };
        if !script.as_deref().is_some_and(Word::is_known) {
            self.cannot_see(format!("`{}` runs text that is computed", wrapper.program()));
        }
        wrapper.assignments.iter().for_each(|word| state.assign(word));
        script.map_or(Ok(None), |script| self.script(&script.text, state))
    }
}

/// Whether the program's base name is anything but typed-out text.
fn is_computed(program: &Word) -> bool {
    let name = program.base_name();
    let is_glob = name.contains(['*', '?']) || name.contains('[') && name.contains(']');
    is_glob
        || match program.origin {
            WordOrigin::Typed => false,
            WordOrigin::Expanded => !program.text.contains('/'),
            WordOrigin::Unknown => {
                !program.text.contains('/') || name.contains(['$', '`', ')', '}'])
            }
        }
}
