//! Splits a command or a script into the steps that may name a file.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::base::shell::{self, SimpleCommand, Statement, Stream, Surroundings};
use crate::check::stale::TaskKind;
use crate::model::claude::command::{self, Call};

pub(super) const PYTHON: &[&str] = &["py", "pyc"];
/// The endings of each language in which a script imports a file without naming it in full.
const LANGUAGES: [&[&str]; 5] = [
    PYTHON,
    &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"],
    &["rb"],
    &["php"],
    &["pl", "pm"],
];
/// Programs that take their commands from a file which they find by themselves.
pub(super) const TASK_RUNNERS: [(&str, &[&str]); 4] = [
    ("make", TaskKind::Target.file_names()),
    ("just", TaskKind::Recipe.file_names()),
    ("task", &["Taskfile.yaml", "Taskfile.yml"]),
    ("pre-commit", &[".pre-commit-config.yaml"]),
];
/// Python and JavaScript need one of these to run a file without importing it.
#[rustfmt::skip]
const STARTING_WORDS: [&str; 14] = [
    "$`", "Command", "Worker", "child_process", "eval", "exec", "import(", "importlib", "popen",
    "require(", "runpy", "spawn", "subprocess", "system",
];
const MESSAGES: [&str; 4] = ["console.", "print(", "raise ", "throw "];
/// Programs that only show the files that they are given.
const VIEWERS: [&str; 9] = ["[", "cat", "echo", "git", "head", "ls", "tail", "test", "wc"];

/// A command or the text of a script, and the file that holds it.
#[derive(Debug)]
pub(in crate::check::diff) struct Runnable {
    pub(in crate::check::diff) file: Utf8PathBuf,
    pub(in crate::check::diff) text: String,
    pub(in crate::check::diff) form: RunnableForm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::check::diff) enum RunnableForm {
    Command,
    /// The command of a server, whose code is the whole folder in which it is started.
    Server,
    Script,
}

/// One command of a shell, or one statement of another language.
#[derive(Debug, Default)]
pub(super) struct RunStep {
    pub(super) text: String,
    /// The programs that it starts, and the scripts that it hands to an interpreter.
    pub(super) started: Vec<String>,
    /// Whether it only asks if its files exist.
    pub(super) is_test: bool,
    /// Whether a script that it names may be run. Otherwise that is only a name, as in a list of
    /// protected files.
    pub(super) may_start: bool,
}

impl Runnable {
    /// The endings of the files that it can import.
    pub(super) fn endings(&self) -> &'static [&'static str] {
        let interpreter = self.text.lines().next().filter(|line| line.starts_with("#!"));
        let ending = match interpreter {
            Some(line) if line.contains("python") || line.contains("uv ") => Some("py"),
            Some(line) if ["node", "bun", "deno"].iter().any(|name| line.contains(name)) => {
                Some("js")
            }
            _ => self.file.extension(),
        };
        let mut languages = LANGUAGES.into_iter();
        languages.find(|all| ending.is_some_and(|own| all.contains(&own))).unwrap_or_default()
    }

    pub(super) fn is_task_file(&self) -> bool {
        TASK_RUNNERS.iter().flat_map(|(_, files)| *files).any(|name| self.file.ends_with(name))
    }

    pub(super) fn steps(&self) -> Vec<RunStep> {
        let is_command = self.form != RunnableForm::Script;
        if !is_command && !shell::is_shell_script(self.file.extension(), &self.text) {
            return self.lines();
        }
        let script = shell::parse(&self.text);
        if script.error.is_some() {
            return self.lines();
        }
        if is_command && script.commands().all(|(command, _)| VIEWERS.contains(&program(command))) {
            return Vec::new();
        }
        let statements = script.statements().into_iter();
        statements.filter_map(|(statement, around)| RunStep::of(statement, around)).collect()
    }

    /// Each line that is no remark. Python may spread the names of an import over several.
    fn lines(&self) -> Vec<RunStep> {
        let is_remark = |line: &&str| {
            ["#", "//", "/*", "* ", "\"\"\""].iter().any(|mark| line.starts_with(mark))
                || (MESSAGES.iter().any(|call| line.starts_with(call))
                    && line.matches('(').count() == 1)
        };
        let mut lines = self.text.lines().map(str::trim).filter(|line| !is_remark(line));
        let is_task_file = self.is_task_file();
        let may_start = !matches!(self.endings(), ["py" | "js", ..])
            || STARTING_WORDS.iter().any(|word| self.text.contains(word));
        let may_start_runner =
            may_start && TASK_RUNNERS.iter().any(|(runner, _)| self.text.contains(runner));
        let mut steps = Vec::new();
        while let Some(line) = lines.next() {
            // These marks only tell a task runner how to treat the command.
            let line = if is_task_file { line.trim_start_matches(['@', '-', '+']) } else { line };
            let mut text = line.to_owned();
            if line.contains('(') && !line.contains(')') && line.contains(" import (") {
                text.push(' ');
                text += &lines.by_ref().take_while_inclusive(|line| !line.contains(')')).join(" ");
            }
            let started = if is_task_file {
                started(&command::split(line))
            } else if may_start_runner {
                let quoted = line.split(['"', '\'']).skip(1).step_by(2);
                let programs = quoted.filter_map(|text| text.split(' ').next());
                let is_runner = |name: &&str| TASK_RUNNERS.iter().any(|(runner, _)| runner == name);
                programs.filter(is_runner).map(str::to_owned).collect()
            } else {
                Vec::new()
            };
            steps.push(RunStep { text, started, is_test: false, may_start });
        }
        steps
    }
}

impl RunStep {
    /// `None` for a statement that can neither run nor read a file.
    fn of(statement: &Statement, around: Surroundings) -> Option<Self> {
        let mut step = Self { may_start: true, ..Self::default() };
        match statement {
            Statement::Case { .. } => return None,
            Statement::Simple(command) if is_message(command, around) => return None,
            Statement::Simple(command) => match program(command) {
                "git" | "ls" | "wc" => return None,
                "[" | "[[" | "test" => step.is_test = true,
                _ => step.started = started(&[Call::of(command, Surroundings::default())]),
            },
            _ => {}
        }
        let written = statement.redirects().iter().filter_map(|redirect| match &redirect.stream {
            Stream::Overwrite(file) | Stream::Write(file) => Some(&file.span),
            _ => None,
        });
        let written = written.collect_vec();
        let read = statement.tokens().filter(|token| !written.contains(&&token.span));
        step.text = read.map(|token| &token.typed).join(" ");
        Some(step)
    }

    /// Everything that could be a path or a name. A quoted path may have spaces in it.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        let is_mark = |c| matches!(c, '.' | '_' | '-' | '+' | '/' | '$' | '~' | '*' | '@');
        let is_separator = move |c: char| !c.is_alphanumeric() && !is_mark(c);
        let with_paths = if self.text.contains('/') { &*self.text } else { "" };
        let quoted = with_paths.split(['"', '\'']).skip(1).step_by(2);
        let quoted = quoted.filter(|text| text.contains(' ') && text.contains('/'));
        self.text.split(is_separator).filter(|word| !word.is_empty()).chain(quoted)
    }

    pub(super) fn starts(&self, word: &str) -> bool {
        self.started.iter().any(|started| Utf8Path::new(started).ends_with(word.trim_matches('/')))
    }
}

fn program(command: &SimpleCommand) -> &str {
    command.words.first().map_or("", |word| &word.typed)
}

fn started(calls: &[Call]) -> Vec<String> {
    command::started(calls).map(str::to_owned).collect()
}

/// Whether a command prints a text of its own, which no other command receives.
fn is_message(command: &SimpleCommand, around: Surroundings) -> bool {
    let mut streams = command.redirects.iter().map(|redirect| &redirect.stream);
    let prints = match program(command) {
        "echo" | "printf" => true,
        "cat" => streams.clone().any(|stream| matches!(stream, Stream::Text(_))),
        _ => false,
    };
    prints
        && (!around.is_output_diverted
            || streams.any(|stream| matches!(stream, Stream::Descriptor)))
}
