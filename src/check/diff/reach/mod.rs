//! The files that commands can run: the scripts that they name, what those name or could import,
//! and the package scripts that any of them starts.
//!
//! A script can build a path in any way, so nothing is evaluated. Every word is tried as a path from
//! each folder that the script could start at. That may find too much, which is the safe mistake.

mod recipes;
mod runnable;
mod starts;

use std::collections::{BTreeMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::Value;

use super::file::is_markdown;
use crate::base::tree::FileTree;
use crate::model::claude::command::is_script;
use crate::model::claude::interpreter::Interpreter;
use runnable::{PYTHON, RunStep, TASK_RUNNERS};
pub(super) use runnable::{Runnable, RunnableForm};
use starts::{Listings, StartFolders};

const PACKAGE: &str = "package.json";
const IMPORT_WORDS: [&str; 7] =
    ["from", "import", "include", "load", "require", "require_relative", "use"];
const PACKAGE_RUNNERS: [&str; 8] =
    ["bun", "npm", "npm-run-all", "pnpm", "run", "run-p", "run-s", "yarn"];
/// Each of these can choose the shell or the code that runs a package script.
const PACKAGE_RUNNER_SETTINGS: [&str; 5] =
    [".npmrc", ".pnpmfile.cjs", ".yarnrc", ".yarnrc.yml", "bunfig.toml"];
/// After one of these words, a folder is a program.
const BEFORE_FOLDER: [&str; 5] = ["node", "python", "python3", "run", "run-parts"];
/// The options that name the folder in which a server is started.
const SERVER_FOLDER: [&str; 4] = ["--cwd", "--directory", "--prefix", "--project"];
/// Code that uses one of these may import modules which it does not name.
const LISTS_MODULES: [&str; 4] = ["__import__", "importlib", "pkgutil", "readdir"];
const PICTURES: [&str; 7] = ["gif", "ico", "jpeg", "jpg", "png", "svg", "webp"];
/// Scripts name these to learn what kind of project they are in, or to protect them.
#[rustfmt::skip]
const PROJECT_FILES: [&str; 13] = [
    ".gitignore", "Cargo.toml", "Dockerfile", "Gemfile", "Makefile", "go.mod", "go.sum",
    "package-lock.json", PACKAGE, "pnpm-lock.yaml", "pyproject.toml", "requirements.txt",
    "tsconfig.json",
];

#[derive(Debug, Default)]
pub(super) struct Reachable {
    pub(super) files: HashSet<Utf8PathBuf>,
    /// The files of which a script only asks whether they exist.
    tested: HashSet<Utf8PathBuf>,
    /// The command of each package script, by its `package.json` and its name.
    pub(super) package_scripts: BTreeMap<(Utf8PathBuf, String), String>,
    /// Every name in every path that was tried, whether or not it led to a file.
    pub(super) names: HashSet<String>,
}

impl Reachable {
    pub(super) fn of(tree: &dyn FileTree, commands: Vec<Runnable>) -> Self {
        let (followed, expanded, reach) = Default::default();
        let mut search = ReachSearch { tree, pending: commands, followed, expanded, reach };
        let mut listings = Listings::default();
        while let Some(code) = search.pending.pop() {
            search.read(&code, &mut listings);
        }
        search.reach
    }

    /// Adds each tested file that the `other` version lacks, since such a file can switch a hook off.
    pub(super) fn add_switches(&mut self, other: &dyn FileTree) {
        self.files.extend(self.tested.drain().filter(|path| !other.exists(path)));
    }
}

struct ReachSearch<'a> {
    tree: &'a dyn FileTree,
    pending: Vec<Runnable>,
    followed: HashSet<Utf8PathBuf>,
    /// The programs, patterns and tasks for which other files have been added.
    expanded: HashSet<String>,
    reach: Reachable,
}

impl ReachSearch<'_> {
    fn read(&mut self, code: &Runnable, listings: &mut Listings) {
        let steps = code.steps();
        let starts = StartFolders::of(self.tree, listings, &code.file, &steps);
        if LISTS_MODULES.iter().any(|name| code.text.contains(name)) {
            self.add_neighbours(code);
        }
        let (is_task_file, endings) = (code.is_task_file(), code.endings());
        for step in &steps {
            let words = step.words().collect_vec();
            if step.is_test {
                self.reach.tested.extend(words.iter().flat_map(|word| starts.existing(word)));
                continue;
            }
            for (before, word) in [""].into_iter().chain(words.iter().copied()).tuple_windows() {
                // A task file names every source of the application.
                if !is_task_file || is_script(word.into()) {
                    self.add_named(word, before, step, &starts, code.form);
                }
            }
            // `python -m` starts a module. Any other import is made in the script's own language.
            let started = words.iter().skip_while(|&&word| word != "-m").nth(1);
            let mut modules =
                started.map_or(Vec::new(), |&name| imported(&[name], PYTHON, &starts));
            if words.iter().any(|word| IMPORT_WORDS.contains(word)) {
                modules.extend(imported(&words, endings, &starts));
            }
            for module in modules {
                self.start(module, code.form != RunnableForm::Script);
            }
            if words.iter().any(|word| PACKAGE_RUNNERS.contains(word)) {
                self.add_package_scripts(&step.text, &starts);
            }
            let runners = TASK_RUNNERS.iter().filter(|(runner, _)| step.starts(runner));
            for name in runners.flat_map(|(_, files)| *files) {
                starts
                    .existing(name)
                    .into_iter()
                    .for_each(|file| self.add_task_file(file, &step.text));
            }
        }
    }

    fn add_named(
        &mut self,
        word: &str,
        before: &str,
        step: &RunStep,
        starts: &StartFolders<'_>,
        form: RunnableForm,
    ) {
        if word.contains('/') {
            self.reach.names.extend(word.split('/').map(str::to_owned));
        } else if starts.existing(word).is_empty() {
            return;
        }
        // After an interpreter, a file is run, whatever its name.
        let is_run = step.starts(word) || Interpreter::named(before).is_some();
        if let Some((folder, name)) = word.rsplit_once('/')
            && name.contains(['*', '$'])
        {
            let is_named = folder
                .rsplit('/')
                .next()
                .is_some_and(|last| last.starts_with(char::is_alphanumeric));
            let ending = Utf8Path::new(name).extension();
            if matches!(ending, Some("sh" | "bash")) || (ending.is_none() && (is_named || is_run)) {
                for folder in starts.existing(&format!("{folder}/.")) {
                    self.add_any_script(&folder, ending);
                }
            }
            return;
        }
        let may_be_program_folder = (BEFORE_FOLDER.contains(&before) && word.contains('/'))
            || (form == RunnableForm::Server && SERVER_FOLDER.contains(&before));
        if !word.contains(['.', '/']) && !may_be_program_folder && !is_run {
            return;
        }
        for path in starts.existing(word) {
            let name = path.file_name().unwrap_or_default();
            if self.tree.is_folder(&path) {
                // The top of the project is the application, whatever is run in it.
                if may_be_program_folder && !name.is_empty() {
                    let files = self.tree.walk(&path).into_iter().flatten();
                    let files = files.filter(|file| !is_markdown(file));
                    self.reach.files.extend(files.map(|file| path.join(file)));
                }
            } else if is_markdown(&path) || PROJECT_FILES.contains(&name) || name.ends_with(".lock")
            {
                if is_run {
                    self.follow(path);
                }
            } else if step.may_start && (is_script(&path) || path.extension().is_none() || is_run) {
                let is_program = form != RunnableForm::Script || is_run || name.ends_with(".py");
                self.start(path, is_program);
            } else if !is_script(&path) && !PICTURES.contains(&path.extension().unwrap_or_default())
            {
                self.reach.files.insert(path);
            }
        }
    }

    /// `checks/*.sh` and `checks/$name` may be any such script in that folder.
    fn add_any_script(&mut self, folder: &Utf8Path, ending: Option<&str>) {
        if !self.expanded.insert(format!("{folder}/*.{}", ending.unwrap_or_default())) {
            return;
        }
        for file in self.files_in(folder) {
            let is_wanted = match ending {
                Some(_) => file.extension() == ending,
                None => self.tree.read(&file).is_ok_and(|file| file.executable),
            };
            if is_wanted {
                self.follow(file);
            }
        }
    }

    /// Reads only the recipes that `asked` can start, since the others build the application.
    fn add_task_file(&mut self, path: Utf8PathBuf, asked: &str) {
        if matches!(path.extension(), Some("yaml" | "yml")) {
            return self.follow(path);
        }
        if self.expanded.insert(format!("{path} {asked}"))
            && let Some(file) = self.read_script(&path)
        {
            self.pending.push(Runnable { text: recipes::needed(&file.text, asked), ..file });
        }
        self.reach.files.insert(path);
    }

    /// A script can import any file of its language beside it. In Python, such a file even takes
    /// the place of a standard module.
    fn add_neighbours(&mut self, script: &Runnable) {
        let (folder, endings) = (script.file.parent().unwrap_or(&script.file), script.endings());
        if !self.expanded.insert(format!("{folder}/ {endings:?}")) {
            return;
        }
        for path in self.files_in(folder) {
            let package = path.join("__init__.py");
            if path.extension().is_some_and(|ending| endings.contains(&ending)) {
                self.reach.files.insert(path);
            } else if endings.contains(&"py") && self.tree.is_file(&package) {
                self.reach.files.insert(package);
            }
        }
    }

    fn add_package_scripts(&mut self, line: &str, starts: &StartFolders<'_>) {
        let named = line.split(|c: char| !c.is_alphanumeric() && !"_-.:*".contains(c));
        let mut named = named.collect_vec();
        if named.iter().any(|word| matches!(*word, "ci" | "i" | "install")) {
            named.extend(["install", "prepare"]);
        }
        let is_named = |name: &str| {
            let matches = |word: &&str| match word.strip_suffix('*') {
                Some(start) => !start.is_empty() && name.starts_with(start),
                None => *word == name,
            };
            named.iter().any(matches)
        };
        let mut is_any_started = false;
        for file in starts.existing(PACKAGE) {
            let package = self.tree.source(&file).ok();
            let package: Option<Value> = package.and_then(|source| source.text.parse().ok());
            let scripts = package.as_ref().and_then(|package| package["scripts"].as_object());
            for (name, command) in scripts.into_iter().flatten() {
                let main = name.strip_prefix("pre").or(name.strip_prefix("post"));
                let is_started =
                    is_named(name) || main.is_some_and(|main| !main.is_empty() && is_named(main));
                let (key, text) =
                    ((file.clone(), name.clone()), command.as_str().unwrap_or_default());
                if is_started && self.reach.package_scripts.insert(key, text.to_owned()).is_none() {
                    let (file, text) = (file.clone(), text.to_owned());
                    self.pending.push(Runnable { file, text, form: RunnableForm::Command });
                    is_any_started = true;
                }
            }
        }
        for name in PACKAGE_RUNNER_SETTINGS.iter().filter(|_| is_any_started) {
            self.reach.files.extend(starts.existing(name));
        }
    }

    /// Follows a script. One that `is_program`, and not only imported, brings its neighbours.
    fn start(&mut self, path: Utf8PathBuf, is_program: bool) {
        if is_program
            && self.expanded.insert(path.to_string())
            && let Some(script) = self.read_script(&path)
        {
            self.add_neighbours(&script);
        }
        self.follow(path);
    }

    fn follow(&mut self, path: Utf8PathBuf) {
        if self.followed.insert(path.clone()) {
            self.pending.extend(self.read_script(&path));
            self.reach.files.insert(path);
        }
    }

    /// A script finds its imports beside its real path.
    fn read_script(&self, path: &Utf8Path) -> Option<Runnable> {
        let bytes = self.tree.read(path).ok().filter(|file| !file.bytes.contains(&0))?.bytes;
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Some(Runnable { file: self.tree.real_path(path), text, form: RunnableForm::Script })
    }

    fn files_in(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        self.tree.list(folder).into_iter().flatten().map(|entry| folder.join(entry.name)).collect()
    }
}

/// The files that a line such as `from core.engine import run` may import.
fn imported(words: &[&str], endings: &[&str], starts: &StartFolders<'_>) -> Vec<Utf8PathBuf> {
    let is_python = endings.contains(&"py");
    let as_path = |word: &&str| match word.rsplit_once('.') {
        _ if is_python => word.trim_start_matches('.').replace('.', "/"),
        // TypeScript imports `a.ts` as `a.js`.
        Some((stem, ending)) if endings.contains(&ending) => stem.to_owned(),
        _ => (*word).to_owned(),
    };
    let mut modules = words.iter().map(as_path).filter(|path| !path.is_empty()).collect_vec();
    if let [from, package, _, names @ ..] = &modules.clone()[..]
        && is_python
        && from == "from"
    {
        modules.extend(names.iter().map(|name| format!("{package}/{name}")));
    }
    if is_python {
        // Each package above a module is imported before it.
        let above = modules.iter().flat_map(|module| Utf8Path::new(module).ancestors().skip(1));
        let above = above.filter(|package| *package != "").map(ToString::to_string);
        let above = above.unique().collect_vec();
        modules.extend(above);
    }
    modules.retain(|module| starts.may_hold(module, endings));
    let forms = ["", "/index", "/__init__", "/__main__"];
    let files = itertools::iproduct!(&modules, forms, endings)
        .map(|(module, form, ending)| format!("{module}{form}.{ending}"));
    files.flat_map(|file| starts.existing(&file)).collect()
}
