//! Puts a module's files where Claude Code would find them, in a scratch home and project.

use anyhow::Result;
use itertools::Itertools;

use super::Suite;
use super::reason::FailureReason;
use super::scratch::{self, Scratch};
use crate::base::fs;
use crate::install::{ANSWERS, AnswerInputs, ClaudeFolder, FolderAnswers};
use crate::model::catalog::plan::{Answers, ResolvedPlan};
use crate::model::catalog::{Module, Scope};
use crate::model::layout::Layout;

/// The plan that was set up, or why the cases cannot run.
type SetUp<'a> = Result<ResolvedPlan<'a>, Vec<FailureReason>>;

impl<'a> Suite<'a> {
    pub(super) fn set_up(self, scratch: &mut Scratch, inputs: &AnswerInputs) -> Result<SetUp<'a>> {
        let obstacles = self.obstacles();
        if !obstacles.is_empty() {
            return Ok(Err(obstacles));
        }
        for path in self.tests.shared.copy.iter().map(|path| path.get_ref().as_str()) {
            self.copy(&self.module.dir.join(path), &scratch.project.join(path))?;
        }
        match self.module.layout {
            Layout::Collection => return self.module_with_dependencies(scratch, inputs),
            Layout::Plugin | Layout::Marketplace => self.plugin(scratch)?,
            Layout::ClaudeFolder => self.copy("".into(), &scratch.home.join(".claude"))?,
            Layout::Project | Layout::Skills => {
                let named = self.module.files.iter().map(|file| file.origin.as_path());
                let outside = named.filter(|path| !path.starts_with(".claude"));
                for path in outside.chain([".claude".into()]) {
                    self.copy(path, &scratch.project.join(path))?;
                }
            }
        }
        Ok(Ok(self.module.resolve(Answers::NONE)))
    }

    /// The faults that stop an install, or for which the client drops a file of hooks.
    fn obstacles(self) -> Vec<FailureReason> {
        let modules = self.catalog.closure(self.module).modules;
        let faults = modules.iter().flat_map(|module| &module.faults).filter(|fault| {
            let is_json =
                fault.path.extension() == Some("json") && !fault.path.ends_with(".mcp.json");
            fault.is_error() && (is_json || !self.module.layout.is_in_place())
        });
        let faults = faults.map(|fault| {
            FailureReason::new(
                format!("{}:{}: {}", fault.path, fault.line, fault.message),
                &fault.help,
            )
        });
        let dependencies = modules.iter().flat_map(|module| &module.manifest.dependencies);
        let unknown = dependencies.filter(|name| self.catalog.module(name).is_none()).map(|name| {
            FailureReason::new(
                format!("the dependency `{name}` cannot be read"),
                "run `ccgm check`",
            )
        });
        let folder = self.root.join(&self.module.dir);
        let missing =
            self.tests.shared.copy.iter().filter(|path| !folder.join(path.get_ref()).exists());
        let missing = missing.map(|path| {
            let help = format!("`copy` takes paths in {folder}");
            FailureReason::new(
                format!("`{path}` cannot be copied, because it does not exist"),
                help,
            )
        });
        faults.chain(unknown).chain(missing).collect()
    }

    /// Writes what `ccgm install` would: globally, unless a module is only for projects.
    fn module_with_dependencies(
        self,
        scratch: &Scratch,
        inputs: &AnswerInputs,
    ) -> Result<SetUp<'a>> {
        let plan = self.catalog.closure(self.module);
        let scope = if plan.needs_project_scope() { Scope::Project } else { Scope::Global };
        let place = match scope {
            Scope::Global => ClaudeFolder::global(&scratch.home, None),
            Scope::Project => ClaudeFolder::project(&scratch.project),
        };
        let mut inputs = AnswerInputs { home: Some(scratch.home.clone()), ..inputs.clone() };
        for (key, value) in &self.tests.shared.answers {
            let mut names =
                plan.modules.iter().rev().map(|module| format!("{}.{key}", module.name));
            let value = scratch.expand(value);
            if !names.any(|name| inputs.set(self.catalog, &name, &value).is_ok()) {
                let help = "use the `key` of a prompt in `configPrompts`";
                return Ok(Err(vec![FailureReason::new(
                    format!("nothing asks for `{key}`"),
                    help,
                )]));
            }
        }
        let answers = FolderAnswers::read(&place, &inputs)?;
        let lookup = |module: &Module, name: &str| answers.value(self.catalog, module, name);
        let resolved = plan.resolve(scope, Answers::new(&lookup));
        if !resolved.unanswered.is_empty() {
            let reasons = resolved.unanswered.iter().map(|(module, name)| {
                let help = format!("add `answers.{name} = \"...\"` above the first test");
                FailureReason::new(format!("`{}` needs a value for `{name}`", module.name), help)
            });
            return Ok(Err(reasons.collect()));
        }
        for file in &resolved.files {
            let path = place.dir.join(&file.file.entry.target);
            scratch::write(&path, &file.content, file.file.executable)?;
        }
        for target in
            resolved.fragments.iter().map(|fragment| fragment.file.entry.target.as_str()).unique()
        {
            let text = format!("{:#}\n", resolved.merged(target));
            scratch::write(&place.dir.join(target), text.as_bytes(), false)?;
        }
        scratch::write(&place.dir.join(ANSWERS), answers.text(&plan).as_bytes(), false)?;
        Ok(Ok(resolved))
    }

    /// The client runs a plugin from a copy of its folder, so a file outside it is missing there.
    fn plugin(self, scratch: &mut Scratch) -> Result<()> {
        let [root, data] = ["cache", "data"]
            .map(|kind| scratch.home.join(format!(".claude/plugins/{kind}/{}", self.module.name)));
        self.copy(&self.module.dir, &root)?;
        fs::create_dir_all(&data)?;
        let variables = [("CLAUDE_PLUGIN_ROOT", root), ("CLAUDE_PLUGIN_DATA", data)];
        scratch.set_variables(variables.map(|(name, dir)| (name.into(), dir.into_string())));
        Ok(())
    }
}
