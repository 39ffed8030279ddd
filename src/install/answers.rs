//! Answers to prompts: where they come from, which placeholder each fills, and `.ccgm.env`, which
//! keeps them for the next run.

use std::collections::HashMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use itertools::Itertools;

use super::folder::{ANSWERS, ClaudeFolder};
use crate::base::diagnostic::suggest;
use crate::base::fs::{self, Optional};
use crate::base::refusal::refuse;
use crate::model::catalog::placeholder::{self, BINARY, DEFAULT_MODE};
use crate::model::catalog::{Catalog, ConfigPrompt, Module, Plan, Scope};
use crate::model::claude::settings_table::MODES;

const HEADER: &str = "# ccgm answers, format 1. Personal: do not commit this file.\n";

/// A second variable in `.ccgm.env` for a prompt's answer, which scripts read.
struct SharedVariable {
    /// The prompt's key.
    key: &'static str,
    name: &'static str,
    /// Whether it holds `true` or `false` for the answers `yes` and `no`.
    is_boolean: bool,
}

const SHARED: [SharedVariable; 2] = [
    SharedVariable { key: "defaultMode", name: "CCGM_DEFAULT_MODE", is_boolean: false },
    SharedVariable { key: "autoUpdateCheck", name: "CCGM_AUTO_UPDATE_CHECK", is_boolean: true },
];

/// What this run knows without `.ccgm.env`.
#[derive(Debug, Clone, Default)]
pub(crate) struct AnswerInputs {
    /// By the names that they have in `.ccgm.env`.
    pub(crate) variables: HashMap<String, String>,
    pub(crate) home: Option<Utf8PathBuf>,
    /// The running program.
    pub(crate) binary: Option<Utf8PathBuf>,
}

impl AnswerInputs {
    /// Takes in `MODULE.KEY=VALUE`. The key is a prompt's, with or without its underscores, or a
    /// built-in placeholder.
    pub(crate) fn set(&mut self, catalog: &Catalog, name: &str, value: &str) -> Result<()> {
        let keyed = catalog.modules().filter_map(|module| {
            Some((module, name.strip_prefix(module.name.as_str())?.strip_prefix('.')?))
        });
        for (module, key) in keyed {
            let is_key = |candidate: &str| candidate == key || candidate.trim_matches('_') == key;
            if let Some(prompt) =
                module.manifest.config_prompts.iter().find(|prompt| is_key(&prompt.key))
            {
                self.answer(module, prompt, value);
                return Ok(());
            }
            if let Some(built_in) = answerable().find(|name| is_key(name)) {
                self.variables.insert(built_in_variable(built_in), value.to_owned());
                return Ok(());
            }
        }
        let every = Plan { modules: catalog.modules().collect() };
        let known =
            every.prompts().map(|(module, prompt)| set_name(module, &prompt.key)).collect_vec();
        let help = suggest(
            name,
            known.iter().map(String::as_str),
            "see `configPrompts` in its module.json",
        );
        refuse!("`--set {name}` answers no prompt; {help}")
    }

    pub(crate) fn answer(&mut self, module: &Module, prompt: &ConfigPrompt, value: &str) {
        self.variables.extend(variables_for(module, prompt, value));
    }
}

/// The answers for one folder: those given now, else those stored, else the defaults.
#[derive(Debug)]
pub(crate) struct FolderAnswers<'a> {
    inputs: &'a AnswerInputs,
    pub(super) scope: Scope,
    text: String,
    stored: HashMap<String, String>,
}

impl<'a> FolderAnswers<'a> {
    pub(crate) fn read(folder: &ClaudeFolder, inputs: &'a AnswerInputs) -> Result<Self> {
        let path = folder.dir.join(ANSWERS);
        let text = fs::read_text(&path).optional()?.unwrap_or_default();
        let mut stored = HashMap::new();
        for (index, line) in text.lines().enumerate() {
            if let Some((name, value)) = assignment(line) {
                stored.insert(name.to_owned(), value.to_owned());
            } else if line.trim_start().starts_with(|first| first != '#') {
                refuse!("{path}:{}: write KEY=value, or start the line with `#`", index + 1);
            }
        }
        Ok(Self { inputs, scope: folder.scope, text, stored })
    }

    /// What the user has said to a prompt, now or earlier.
    fn said(&self, module: &Module, prompt: &ConfigPrompt) -> Option<&str> {
        [&self.inputs.variables, &self.stored]
            .into_iter()
            .find_map(|all| lookup(all, module, prompt))
    }

    /// Whether a prompt is worth asking: it never was, or its placeholder still has no value.
    pub(crate) fn is_open(&self, module: &Module, prompt: &ConfigPrompt) -> bool {
        let is_placeholder = placeholder::find(&prompt.key).next().is_some();
        self.said(module, prompt).is_none_or(|answer| answer.is_empty() && is_placeholder)
    }

    /// Refuses an answer, given now, that its prompt does not offer or the file cannot hold.
    pub(super) fn check(&self, plan: &Plan<'_>) -> Result<()> {
        for (module, prompt) in plan.prompts().filter(|(_, prompt)| !prompt.options.is_empty()) {
            let Some(answer) = lookup(&self.inputs.variables, module, prompt) else {
                continue;
            };
            let is_mode = prompt.placeholder() == DEFAULT_MODE && MODES.contains(&answer);
            if !is_mode && !prompt.options.iter().any(|option| option == answer) {
                let (name, options) = (set_name(module, &prompt.key), prompt.options.join(", "));
                refuse!("`{answer}` is not an answer to {name}; give one of: {options}");
            }
        }
        match self.to_store(plan).iter().find(|(_, value)| value.contains(['\n', '\r'])) {
            Some((name, _)) => refuse!("the answer {name} has a line break; give it on one line"),
            None => Ok(()),
        }
    }

    /// The text for a placeholder in a module's files. An empty answer counts as no answer.
    pub(crate) fn value(&self, catalog: &Catalog, module: &Module, name: &str) -> Option<String> {
        if name == BINARY {
            let binary = self.inputs.binary.as_ref().filter(|_| self.scope == Scope::Global);
            return Some(
                shlex::try_quote(binary.map_or("ccgm", |path| path.as_str())).ok()?.into_owned(),
            );
        }
        let prompt = prompt_for(catalog, module, name);
        let value = (prompt.and_then(|(module, prompt)| self.said(module, prompt)))
            .or_else(|| {
                self.variable(&built_in_variable(answerable().find(|known| *known == name)?))
            })
            .or_else(|| prompt?.1.default.as_deref())
            .map(str::to_owned)
            .filter(|value| !value.is_empty())
            .or_else(|| self.fallback(name))?;
        // `ask` is not a permission mode, and makes Claude Code ignore the whole settings file.
        Some(if name == DEFAULT_MODE && value == "ask" { "default".to_owned() } else { value })
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.inputs.variables.get(name).or_else(|| self.stored.get(name)).map(String::as_str)
    }

    pub(super) fn home(&self) -> Option<Utf8PathBuf> {
        let said = self.variable("CCGM_HOME").filter(|home| !home.is_empty());
        said.map(Into::into).or_else(|| self.inputs.home.clone())
    }

    fn fallback(&self, name: &str) -> Option<String> {
        match name {
            "__HOME__" => self.home().map(Utf8PathBuf::into_string),
            "__CODE_DIR__" => self.home().map(|home| home.join("code").into_string()),
            DEFAULT_MODE => Some("ask".to_owned()),
            _ => None,
        }
    }

    fn to_store(&self, plan: &Plan<'_>) -> IndexMap<String, String> {
        let mut all = IndexMap::new();
        for name in answerable() {
            // Scripts read these two from the global file. A project's stays free of this machine.
            let is_expected = self.scope == Scope::Global && name != DEFAULT_MODE;
            let variable = built_in_variable(name);
            let value = self.variable(&variable).map(str::to_owned);
            let value = value.or_else(|| self.fallback(name).filter(|_| is_expected));
            all.extend(value.map(|value| (variable, value)));
        }
        for (module, prompt) in plan.prompts() {
            let answer = self.said(module, prompt).or(prompt.default.as_deref());
            all.extend(answer.into_iter().flat_map(|answer| variables_for(module, prompt, answer)));
        }
        all
    }

    /// `.ccgm.env` with the plan's answers. Its other lines stay as they are.
    pub(crate) fn text(&self, plan: &Plan<'_>) -> String {
        let all = self.to_store(plan);
        let line = |(name, value)| format!("{name}={value}\n");
        let kept = self.text.lines().map(|old| {
            let new = assignment(old).and_then(|(name, _)| all.get_key_value(name));
            new.map_or_else(|| format!("{old}\n"), line)
        });
        let added = all.iter().filter(|(name, _)| !self.stored.contains_key(*name)).map(line);
        let header = (self.text.is_empty() && !all.is_empty()).then(|| HEADER.to_owned());
        header.into_iter().chain(kept).chain(added).collect()
    }
}

/// Whether the user keeps variables of their own in the file.
pub(super) fn has_foreign_lines(folder: &ClaudeFolder) -> bool {
    let text = fs::read_text(&folder.dir.join(ANSWERS)).unwrap_or_default();
    text.lines().filter_map(assignment).any(|(name, _)| !name.starts_with("CCGM_"))
}

/// The answers that are stored in `dir` and that may have filled a placeholder.
pub(super) fn for_placeholders(dir: &Utf8Path) -> Vec<String> {
    let text = fs::read_text(&dir.join(ANSWERS)).unwrap_or_default();
    let fills =
        |name: &str| name.ends_with("__") || answerable().map(built_in_variable).contains(name);
    let answers = text
        .lines()
        .filter_map(assignment)
        .filter(|(name, value)| fills(name) && !value.is_empty());
    answers.map(|(_, value)| value.to_owned()).collect()
}

/// The `--set` that answers a placeholder in a module's files.
pub(super) fn set_hint(catalog: &Catalog, module: &Module, name: &str) -> String {
    let (module, key) = prompt_for(catalog, module, name)
        .map_or((module, name), |(owner, prompt)| (owner, &prompt.key));
    format!("--set {}=VALUE", set_name(module, key))
}

fn set_name(module: &Module, key: &str) -> String {
    format!("{}.{key}", module.name)
}

/// A module's own prompt comes before its dependencies'.
fn prompt_for<'c>(
    catalog: &'c Catalog,
    module: &'c Module,
    name: &str,
) -> Option<(&'c Module, &'c ConfigPrompt)> {
    let find =
        |plan: Plan<'c>| plan.prompts().filter(|(_, prompt)| prompt.placeholder() == name).last();
    find(Plan { modules: vec![module] }).or_else(|| find(catalog.closure(module)))
}

/// The lines of `.ccgm.env` that hold an answer to a prompt.
fn variables_for(module: &Module, prompt: &ConfigPrompt, answer: &str) -> Vec<(String, String)> {
    let shared = SHARED.iter().filter(|shared| shared.key == prompt.key).map(|shared| {
        let value = if shared.is_boolean { (answer == "yes").to_string() } else { answer.into() };
        (shared.name.to_owned(), value)
    });
    shared.chain([(prompt_variable(module, prompt), answer.to_owned())]).collect()
}

/// The inverse of [`variables_for`]. Where the two disagree, the shared one wins.
fn lookup<'v>(
    all: &'v HashMap<String, String>,
    module: &Module,
    prompt: &ConfigPrompt,
) -> Option<&'v str> {
    let own = all.get(&prompt_variable(module, prompt)).map(String::as_str);
    let shared = SHARED.iter().find(|shared| shared.key == prompt.key);
    match shared.and_then(|shared| Some((shared.is_boolean, all.get(shared.name)?.trim()))) {
        Some((false, value)) => Some(value),
        Some((true, "true")) => Some("yes"),
        Some((true, _)) => own.filter(|own| *own != "yes").or(Some("no")),
        None => own,
    }
}

fn answerable() -> impl Iterator<Item = &'static str> {
    placeholder::BUILT_IN.into_iter().filter(|name| *name != BINARY)
}

fn built_in_variable(placeholder: &str) -> String {
    format!("CCGM_{}", placeholder.trim_matches('_'))
}

fn prompt_variable(module: &Module, prompt: &ConfigPrompt) -> String {
    format!("CCGM_MODULE_{}__{}", module.name, prompt.key)
}

/// A value is the rest of its line, with no quoting.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    line.split_once('=')
        .filter(|_| !line.starts_with('#'))
        .map(|(name, value)| (name.trim_end(), value))
}
