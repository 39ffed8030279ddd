//! What several pages say of one module: what a session makes of it, and its errors. The site
//! works this out once, when the first page asks.

use std::collections::{HashMap, HashSet};

use crate::base::diagnostic::Diagnostic;
use crate::base::fs::Confined;
use crate::model::catalog::{Module, ModuleFile};
use crate::model::claude::component::Kind;
use crate::model::claude::plugin::MARKETPLACE;
use crate::model::session::Session;

#[derive(Debug, Default)]
pub(super) struct ModuleFacts {
    files: HashMap<Confined, Loading>,
    /// For each file of instructions, the files that it imports.
    pub(super) imports: HashMap<Confined, Vec<Confined>>,
    /// How many hooks run.
    pub(super) hooks: usize,
    /// How many MCP servers start.
    pub(super) servers: usize,
    /// A module that is read in place is never packed, so with `--keep-going` it keeps its page,
    /// and the page says what is wrong.
    pub(super) errors: Vec<Diagnostic>,
    /// A finding may quote its file, so those in private files are only counted.
    pub(super) unpublished_errors: usize,
}

/// What a session makes of one file.
#[derive(Debug, Clone, Default)]
pub(super) struct Loading {
    /// What it adds to every session.
    pub(super) tokens: usize,
    /// Why it is not loaded.
    pub(super) inactive: Option<String>,
    pub(super) is_user_only: bool,
    pub(super) is_model_only: bool,
    /// Whether the listing has no room for its description.
    pub(super) is_over_budget: bool,
}

impl ModuleFacts {
    /// `errors` are those of the whole root, and `is_alone` says that it has no other module.
    pub(super) fn new(module: &Module, errors: &[Diagnostic], is_alone: bool) -> Self {
        let session = Session::after_loading(module);
        let mut facts = Self {
            hooks: session.hooks().iter().filter(|hook| hook.status.is_active()).count(),
            servers: session.servers().iter().filter(|server| server.status.is_active()).count(),
            ..Self::default()
        };
        facts.add_files(&session);
        if module.layout.is_in_place() && !errors.is_empty() {
            facts.add_errors(module, errors, is_alone);
        }
        facts
    }

    /// What the module alone adds to every session.
    pub(super) fn tokens(&self) -> usize {
        self.files.values().map(|file| file.tokens).sum()
    }

    pub(super) fn loading(&self, file: &ModuleFile) -> Loading {
        self.files.get(&file.path).cloned().unwrap_or_default()
    }

    pub(super) fn error_count(&self) -> usize {
        self.errors.len() + self.unpublished_errors
    }

    fn add_files(&mut self, session: &Session<'_>) {
        for prompt in session.prompts() {
            let loading = Loading {
                tokens: prompt.tokens(),
                inactive: prompt.status.reason(),
                is_user_only: !prompt.is_for_model,
                is_model_only: !prompt.is_for_user && prompt.kind != Kind::Agent,
                is_over_budget: prompt.is_over_budget,
            };
            self.files.insert(prompt.file.file.path.clone(), loading);
        }
        for instructions in session.memory() {
            let Some(path) = instructions.file.map(|found| &found.file.path) else { continue };
            if let Some(at) = &instructions.named_at {
                self.imports.entry(at.file.file.path.clone()).or_default().push(path.clone());
            }
            let loading = self.files.entry(path.clone()).or_default();
            loading.tokens += instructions.tokens();
            loading.inactive = instructions.status.reason();
        }
    }

    fn add_errors(&mut self, module: &Module, errors: &[Diagnostic], is_alone: bool) {
        let texts = module.readme.iter().chain([&module.source]).map(|source| &source.path);
        let shown = module.files.iter().filter(|file| !file.is_withheld).map(|file| &file.origin);
        // Hooks that are written in marketplace.json do not make all of that file this module's.
        let own: HashSet<_> =
            shown.filter(|path| !path.ends_with(MARKETPLACE)).chain(texts).collect();
        let same = |a: &Diagnostic, b: &Diagnostic| {
            (a.rule.id, &a.path, a.line) == (b.rule.id, &b.path, b.line)
        };
        for error in errors {
            if own.contains(&error.path) || module.faults.iter().any(|fault| same(fault, error)) {
                self.errors.push(error.clone());
            } else if error.path.starts_with(&module.dir) && (is_alone || module.dir != "") {
                self.unpublished_errors += 1;
            }
        }
    }
}
