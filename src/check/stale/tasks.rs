//! Commands that name a task, such as `npm run lint`, against the tasks that the repository has.

use std::collections::HashMap;

use camino::Utf8Path;
use itertools::Itertools;

use super::code::PromptText;
use super::definitions::{TaskFile, TaskKind};
use crate::base::diagnostic::{Diagnostic, MAX_PER_FILE, Severity, Source, Span, rules, suggest};
use crate::base::shell::{self, Token};
use crate::base::tree::FileTree;
use crate::model::catalog::Module;
use crate::model::claude::hook::Decision;
use crate::model::session::{FileSpan, Origin, Session};

rules! {
    /// A prompt, a hook or a permission rule names a task that the repository does not define.
    ///
    /// A task is a package script, a make target or a just recipe. Claude runs the command, fails,
    /// and has to guess. A task counts as defined if any package.json, Makefile or justfile in the
    /// repository has it, unless the command selects one workspace. A sentence that says "if", "not"
    /// or "for example" is passed over.
    ///
    /// It is only a note where little is lost: in a personal or a deny rule, and in a skill, a
    /// command or an agent that seems to be written for any repository.
    UNDEFINED: Warning = "task-undefined";
}

const RUNNERS: [&str; 6] = ["npm", "pnpm", "yarn", "bun", "make", "just"];
/// `yarn NAME` may also run a package's program or a command of yarn's own. These names are neither.
#[rustfmt::skip]
const USUAL_SCRIPTS: [&str; 11] = [
    "build", "clean", "coverage", "dev", "e2e", "format", "lint", "preview", "test", "type-check",
    "typecheck",
];
/// Words that show a name to be an example, or `make` and `just` to be English.
#[rustfmt::skip]
const STAND_INS: [&str; 17] = [
    "a", "command", "foo", "it", "my", "name", "recipe", "script", "something", "sure", "target",
    "task", "the", "this", "x", "xxx", "your",
];

/// A task that a command names.
#[derive(Debug, Clone)]
struct Task {
    kind: TaskKind,
    name: String,
    /// Of the name, in the command's line.
    span: Span,
    /// The value of an option such as `--workspace`.
    workspace: Option<String>,
    /// Whether a permission rule's wildcard follows the name.
    is_prefix: bool,
}

pub(super) fn check(
    project: &Module,
    prompts: &[PromptText<'_>],
    tree: &dyn FileTree,
) -> Vec<Diagnostic> {
    let mut repository = TaskFiles { tree, files: HashMap::new() };
    let mut findings = Vec::new();
    for prompt in prompts {
        findings.extend(in_prompt(prompt, &mut repository));
    }
    let session = Session::of_modules([project]);
    let mut report = |task: &Task, at: &FileSpan<'_>| {
        repository.report(task, at.file.file.source.as_ref()?, at.span.clone())
    };
    for hook in session.hooks().iter().filter(|hook| hook.status.is_active()) {
        let line = hook.command().map(|command| command.to_string()).unwrap_or_default();
        // A hook that tests something first may be testing for its task.
        if !["if ", "[ ", "grep "].iter().any(|test| line.contains(test)) {
            let tasks = named_in(&line, tree).0.into_iter();
            findings.extend(tasks.filter_map(|task| report(&task, &hook.at)));
        }
    }
    for permission in session.permissions() {
        let rule = permission.rule.filter(|rule| rule.tool == "Bash");
        let Some(pattern) = rule.and_then(|rule| rule.specifier) else { continue };
        let line = pattern.trim_end_matches('*').trim_end_matches([':', ' ']);
        let is_minor =
            permission.decision == Decision::Deny || permission.at.file.origin == Origin::Local;

        for task in named_in(line, tree).0 {
            let task = Task { is_prefix: line != pattern && task.span.end == line.len(), ..task };
            findings.extend(report(&task, &permission.at).map(|finding| finding.note_if(is_minor)));
        }
    }
    findings
}

fn in_prompt(prompt: &PromptText<'_>, repository: &mut TaskFiles<'_>) -> Vec<Diagnostic> {
    let mut named = Vec::new();
    for code in &prompt.code {
        for line in &code.lines {
            let line = line.strip_prefix("$ ").unwrap_or(*line);
            let (tasks, has_left) = named_in(&line, repository.tree);
            if !tasks.is_empty() && !prompt.hedges(code) {
                named.extend(tasks.into_iter().map(|task| (line.slice(task.span.clone()), task)));
            }
            if has_left {
                break;
            }
        }
    }
    let named = named.iter().unique_by(|(_, task)| (task.kind, &task.name, &task.workspace));
    let (mut findings, mut defined) = (Vec::new(), 0);
    for (name, task) in named {
        match repository.report(task, prompt.source, name.span()) {
            Some(finding) => findings.push(finding),
            None => defined += 1,
        }
    }
    // A prompt that was written for this repository has most of its tasks right.
    if !prompt.is_instructions && defined <= findings.len() {
        findings.iter_mut().for_each(|finding| finding.severity = Severity::Note);
    }
    findings.truncate(MAX_PER_FILE);
    findings
}

/// The tasks of a command line, and whether it ends in a folder that the repository does not have.
fn named_in(line: &str, tree: &dyn FileTree) -> (Vec<Task>, bool) {
    let mut tasks = Vec::new();
    if !line.split([' ', ';', '(', '&']).any(|word| word == "cd" || RUNNERS.contains(&word)) {
        return (tasks, false);
    }
    for (command, _) in shell::parse(line).commands() {
        match &command.words[..] {
            [program, folder] if program.typed == "cd" => {
                let folder = folder.text();
                let is_known = folder.contains("CLAUDE_PROJECT_DIR")
                    || (!folder.starts_with(['/', '.']) && tree.is_folder(Utf8Path::new(&folder)));
                if !is_known {
                    return (tasks, true);
                }
            }
            [program, args @ ..] => tasks.extend(Task::of(&program.typed, args)),
            [] => {}
        }
    }
    (tasks, false)
}

impl Task {
    fn of(program: &str, args: &[Token]) -> Option<Self> {
        let (mut operands, mut workspace) = (Vec::new(), None);
        let mut args = args.iter().take_while(|arg| arg.typed != "--");
        while let Some(arg) = args.next() {
            let (option, value) = arg.typed.split_once('=').unzip();
            match (program, option.unwrap_or(&arg.typed)) {
                ("npm", "-w" | "--workspace")
                | ("pnpm" | "bun", "-F" | "--filter")
                | ("yarn", "workspace") => {
                    workspace = value.map(str::to_owned).or_else(|| args.next().map(Token::text));
                }
                (_, "-s" | "--silent") | ("pnpm", "-r" | "--recursive" | "-w") => {}
                // These look elsewhere, or do not mind that the task is missing.
                (_, "--if-present" | "--prefix" | "-C" | "-f" | "--directory" | "--file") => {
                    return None;
                }
                (_, word) if word.starts_with('-') && operands.len() < 2 => {
                    let has_name =
                        operands.first().is_some_and(|first: &&Token| first.typed != "run");
                    if !has_name {
                        return None;
                    }
                }
                ("make" | "just", _) if value.is_some() => {}
                _ => operands.push(arg),
            }
        }
        let is_script =
            |name: &Token| name.typed.contains(':') || USUAL_SCRIPTS.contains(&&*name.typed);
        let is_run = |word: &Token| matches!(&*word.typed, "run" | "run-script");
        let (kind, name) = match (program, &operands[..]) {
            ("npm" | "pnpm", &[run, name, ..]) if is_run(run) => (TaskKind::Script, name),
            ("yarn" | "bun", &[run, name, ..]) if is_run(run) && is_script(name) => {
                (TaskKind::Script, name)
            }
            ("npm", &[name, ..]) if name.typed == "test" => (TaskKind::Script, name),
            ("pnpm" | "yarn", &[name, ..]) if is_script(name) => (TaskKind::Script, name),
            // With more words than these, it may be a sentence.
            ("make", &[name] | &[name, _]) => (TaskKind::Target, name),
            ("just", &[name] | &[name, _]) if !name.typed.contains(':') => (TaskKind::Recipe, name),
            _ => return None,
        };
        let text = &name.typed;
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
            && text.starts_with(|c: char| c.is_ascii_lowercase())
            && !text.ends_with([':', '-'])
            && !text.split(['-', ':']).all(|word| STAND_INS.contains(&word));
        is_plain.then(|| Self {
            kind,
            name: text.clone(),
            span: name.span.clone(),
            workspace,
            is_prefix: false,
        })
    }

    fn may_be_in(&self, file: &TaskFile) -> bool {
        let is_meant =
            |task: &String| *task == self.name || (self.is_prefix && task.starts_with(&self.name));
        file.tasks.as_ref().is_none_or(|tasks| tasks.iter().any(is_meant))
    }
}

/// Which of a repository's task files are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Top,
    Everywhere,
}

/// Reads task files when they are first asked for.
struct TaskFiles<'t> {
    tree: &'t dyn FileTree,
    files: HashMap<(TaskKind, Reach), Vec<TaskFile>>,
}

impl TaskFiles<'_> {
    fn files(&mut self, kind: TaskKind, reach: Reach) -> &[TaskFile] {
        let tree = self.tree;
        self.files.entry((kind, reach)).or_insert_with(|| {
            let paths = match reach {
                Reach::Top => kind.file_names().iter().map(Into::into).collect(),
                Reach::Everywhere => tree.find(kind.file_names()),
            };
            let paths = paths.into_iter().filter(|path| tree.is_file(path));
            paths.map(|path| TaskFile::read(kind, tree, path)).collect()
        })
    }

    /// A finding at `span`, if the task is not defined. The whole repository is searched only for
    /// a task that its top folder lacks.
    fn report(&mut self, task: &Task, source: &Source, span: Span) -> Option<Diagnostic> {
        let Task { kind, name, workspace, .. } = task;
        let top = self.files(*kind, Reach::Top);
        if workspace.is_none() && top.iter().any(|file| task.may_be_in(file)) {
            return None;
        }
        // Without a file at the top, the command may be meant for another repository.
        if top.is_empty() || (*kind == TaskKind::Target && self.tree.exists(name.as_ref())) {
            return None;
        }
        let mut files = self.files(*kind, Reach::Everywhere).iter().collect_vec();
        if let Some(selector) = workspace
            && files.iter().any(|file| file.is_selected_by(selector))
        {
            files.retain(|file| file.is_selected_by(selector));
        }
        if files.iter().any(|file| task.may_be_in(file)) {
            return None;
        }
        let message = match files[..] {
            [] => return None,
            [only] => format!("{} has no {kind} `{name}`", only.path),
            _ => format!("this repository has no {kind} `{name}`"),
        };
        let defined = files.iter().flat_map(|file| file.tasks.iter().flatten());
        let help = suggest(name, defined.map(String::as_str), "name one that exists, or define it");
        Some(UNDEFINED.at_span(source, span, message, help))
    }
}
