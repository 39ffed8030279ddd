//! The state of one shell, and the builtins that change it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::syntax::{assignment, name_length};
use super::{Options, ShellCommand, Word, WordOrigin};

const MAX_OTHER_DIRS: usize = 7;

/// A folder or a variable that is absent here is unknown.
#[derive(Debug, Clone, Default)]
pub(super) struct ShellState {
    pub(super) dir: Option<Utf8PathBuf>,
    /// Where the shell is instead, if a branch with a `cd` in it has run, or a `cd` has failed.
    pub(super) other_dirs: Vec<Option<Utf8PathBuf>>,
    /// Where the shell stays if one of the commands that must succeed to get here does not.
    pub(super) dirs_on_failure: Vec<Option<Utf8PathBuf>>,
    /// For `cd -`.
    pub(super) last_dir: Option<Utf8PathBuf>,
    /// For `popd`.
    pub(super) pushed_dirs: Vec<Option<Utf8PathBuf>>,
    pub(super) variables: BTreeMap<String, Word>,
    /// `$1` and so on.
    pub(super) arguments: Option<Rc<[Word]>>,
    /// The assignments on the wrappers around this shell.
    pub(super) inherited: Vec<Word>,
    pub(super) input: Option<Rc<Word>>,
    pub(super) upstream: Range<usize>,
    pub(super) is_remote: bool,
    /// Whether `set -e` is on.
    pub(super) exits_on_error: bool,
}

impl ShellState {
    /// A command in this shell, without its words.
    pub(super) fn command(&self) -> ShellCommand {
        ShellCommand {
            assignments: self.inherited.clone(),
            input: self.input.clone(),
            upstream: self.upstream.clone(),
            dir: self.dir.clone(),
            is_remote: self.is_remote,
            ..ShellCommand::default()
        }
    }

    /// What a copy counts against [`super::MAX_EXPANSION`].
    pub(super) fn cost(&self) -> usize {
        let lists = [&self.pushed_dirs, &self.other_dirs, &self.dirs_on_failure];
        let dirs = lists.into_iter().flatten().chain([&self.dir, &self.last_dir]);
        (dirs.map(|dir| dir.as_ref().map_or(8, |dir| dir.as_str().len())))
            .chain(self.variables.iter().map(|(name, value)| name.len() + value.cost()))
            .chain(self.inherited.iter().map(Word::cost))
            .sum()
    }

    pub(super) fn variable(&self, name: &str) -> Option<Word> {
        let folder = |dir: &Utf8PathBuf| Word::new(dir.as_str(), WordOrigin::Expanded);
        match (name, name.parse::<usize>()) {
            ("PWD", _) => self.dir.as_ref().map(folder),
            ("OLDPWD", _) => self.last_dir.as_ref().map(folder),
            ("@" | "*", _) => self.arguments.as_deref().map(Word::join),
            (_, Ok(position)) => self.arguments.as_ref()?.get(position.checked_sub(1)?).cloned(),
            _ => self.variables.get(name).cloned(),
        }
    }

    /// Follows `NAME=value`. Any other word that starts with a name makes that variable unknown,
    /// and so does an empty value, which stands for "not yet set" and is filled in unseen ways.
    pub(super) fn assign(&mut self, word: &Word) {
        let name = &word.text[..name_length(&word.text)];
        match assignment(&word.text) {
            Some((target, value)) if target == name && !value.is_empty() => {
                self.variables.insert(name.into(), Word::new(value, word.origin))
            }
            _ => self.variables.remove(name),
        };
    }

    /// After a branch that may have run, a variable that it changed is unknown, one that only it
    /// sets has its value, and the shell is in either folder.
    pub(super) fn merge(&mut self, branch: Self) {
        let before = std::mem::replace(&mut self.variables, branch.variables);
        self.variables.retain(|name, value| before.get(name).is_none_or(|old| old == value));
        self.may_be_in(branch.other_dirs.into_iter().chain([branch.dir]));
    }

    pub(super) fn may_be_in(&mut self, dirs: impl IntoIterator<Item = Option<Utf8PathBuf>>) {
        self.other_dirs.extend(dirs);
        self.tidy_dirs();
    }

    /// Notes that a command may fail in those of the shell's folders that `is_risky`.
    pub(super) fn may_fail(&mut self, is_risky: impl Fn(Option<&Utf8Path>) -> bool) {
        let dirs = self.other_dirs.iter().chain([&self.dir]).filter(|dir| is_risky(dir.as_deref()));
        let all = self.dirs_on_failure.drain(..).chain(dirs.cloned());
        self.dirs_on_failure = all.unique().take(MAX_OTHER_DIRS).collect();
    }

    /// Changes to `target` from each folder that the shell may be in.
    pub(super) fn enter(&mut self, target: &Word) {
        for dir in self.other_dirs.iter_mut().chain([&mut self.dir]) {
            *dir = target.path_from(dir.as_deref());
        }
        self.tidy_dirs();
    }

    fn tidy_dirs(&mut self) {
        let others = self.other_dirs.drain(..).filter(|dir| *dir != self.dir);
        self.other_dirs = others.unique().take(MAX_OTHER_DIRS).collect();
    }

    pub(super) fn follow_builtin(
        &mut self,
        command: &ShellCommand,
        is_dir: impl Fn(&Utf8Path) -> bool,
    ) {
        let operands = || Options::leading(command.args(), "").1;
        match command.program() {
            "cd" => self.change_dir(operands().first(), is_dir),
            "pushd" => {
                self.pushed_dirs.push(self.dir.clone());
                self.change_dir(operands().first(), is_dir);
            }
            "popd" => self.dir = self.pushed_dirs.pop().unwrap_or_else(|| self.dir.take()),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                let assignments = operands().iter().filter(|word| word.text.contains('='));
                assignments.for_each(|word| self.assign(word));
            }
            "read" | "unset" | "mapfile" | "getopts" => {
                operands().iter().for_each(|word| self.assign(word));
            }
            "shift" => self.arguments = None,
            "set" => {
                self.arguments = None;
                self.exits_on_error =
                    command.sets_option('e', "errexit").unwrap_or(self.exits_on_error);
            }
            _ => {}
        }
    }

    fn change_dir(&mut self, target: Option<&Word>, is_dir: impl Fn(&Utf8Path) -> bool) {
        let target = match target {
            Some(target) if target.text == "-" => self.variable("OLDPWD"),
            Some(target) => Some(target.clone()),
            None => self.variable("HOME"),
        };
        let target = target.unwrap_or(Word::new("", WordOrigin::Unknown));
        self.may_fail(|dir| target.path_from(dir).is_some_and(|path| !is_dir(&path)));
        self.last_dir.clone_from(&self.dir);
        self.enter(&target);
    }
}
