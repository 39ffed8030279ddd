//! Makes the inventory of resolved plans.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use itertools::Itertools;
use serde_json::{Value, json};

use super::file::{WholeFile, is_prose};
use super::inventory::{Inventory, ItemKind, ItemSource, why_inactive};
use super::settings::separate_keys;
use crate::base::tree::{self, File};
use crate::model::catalog::Module;
use crate::model::catalog::plan::{ResolvedFile, ResolvedPlan};
use crate::model::claude::{component, memory};
use crate::model::config::Layout;
use crate::model::session::Session;

const MANUAL_ONLY: &str = "disable-model-invocation";

impl<'a> Inventory<'a> {
    /// What one Claude folder holds once all of `plans` are installed in it.
    pub(super) fn of(plans: &'a [ResolvedPlan<'a>]) -> Self {
        let session = Arc::new(Session::of_plans(plans).unless_rejected());
        let mut inventory = Self::new(Arc::clone(&session));
        let prompts = session.prompts();
        for prompt in prompts.iter().filter(|prompt| !prompt.is_for_model) {
            if prompt.file.file.front_matter.fields.contains_key(MANUAL_ONLY) {
                let source = ItemSource::of(prompt.file, &prompt.status);
                inventory.item(ItemKind::Restriction, MANUAL_ONLY, MANUAL_ONLY, &source);
            }
        }
        let inactive: HashMap<_, _> = (prompts.iter().filter(|prompt| !prompt.status.is_active()))
            .map(|prompt| (&*prompt.file.file.origin, why_inactive(&prompt.status)))
            .collect();
        for plan in plans {
            plan.modules.iter().for_each(|module| inventory.add_module(module));
            for file in &plan.files {
                let why = inactive.get(&*file.file.origin).cloned().flatten();
                inventory.add_outside_imports(file);
                inventory.add_resolved_file(
                    file,
                    ItemSource { inactive: why, ..ItemSource::new(&file.file.origin) },
                );
            }
        }
        inventory.add_session(&session);
        inventory
    }

    /// Adds a file that the client does not load by itself. `origin` is its path from the root.
    pub(super) fn add_other_file(&mut self, module: &Module, origin: &'a Utf8Path, file: &'a File) {
        let target = origin.strip_prefix(&module.dir).unwrap_or(origin);
        let is_in_setup = is_in_setup(module, target);
        let File { bytes, executable } = file;
        let file =
            WholeFile { target, bytes, executable: *executable, is_in_setup, separate_keys: &[] };
        self.add_file(module, origin, file);
    }

    fn add_file(&mut self, module: &Module, origin: &'a Utf8Path, file: WholeFile<'a>) {
        let id = file_id(module, file.target);
        self.item(ItemKind::File, &id, file.target.as_str(), &ItemSource::new(origin)).file =
            Some(file);
    }

    fn add_module(&mut self, module: &'a Module) {
        let (manifest, source) = (&module.manifest, ItemSource::new(&module.source.path));
        for name in module.plugin.iter().flat_map(|plugin| &plugin.dependencies) {
            self.item(ItemKind::Plugin, name, name, &source);
        }
        if module.layout.is_in_place() {
            return;
        }
        let name = module.name.as_str();
        let scope = json!({ "scope": manifest.scope.iter().sorted().join(", ") });
        self.item(ItemKind::Module, name, name, &source).values.insert(scope);
        for prompt in &manifest.config_prompts {
            let item = self.item(ItemKind::Question, &prompt.key, &prompt.key, &source);
            item.keys = vec![prompt.key.clone()];
            item.values.extend(prompt.default.as_deref().map(Value::from));
        }
        if let (Some(path), Some(bytes)) = (&manifest.post_install, &module.post_install) {
            let name = format!("{name}/{path}");
            let file = WholeFile {
                target: path,
                bytes,
                executable: false,
                is_in_setup: true,
                separate_keys: &[],
            };
            self.item(ItemKind::File, &name, &name, &source).file = Some(file);
        }
    }

    /// What such an import loads can change, or be private, without any change here.
    fn add_outside_imports(&mut self, &ResolvedFile { module, file, .. }: &ResolvedFile<'a>) {
        let is_imported = || {
            let mut imports = module
                .files
                .iter()
                .filter(|other| other.is_markdown())
                .flat_map(|other| other.imports());
            imports.any(|import| import.target == *file.entry.target)
        };
        let has_claude_folder = matches!(module.layout, Layout::Collection | Layout::ClaudeFolder);
        if !is_prose(&file.origin) {
            return;
        }
        for (span, written) in file.import_paths() {
            let is_installed = file.imports().iter().any(|import| import.span == span);
            let path = memory::locate(&file.origin, written, "~".into());
            let leaves = path.starts_with("~") || !tree::is_inside(&path);
            if leaves
                && !(has_claude_folder && is_installed)
                && (file.component.is_some() || is_imported())
            {
                let id = format!("{written} {}", file_id(module, &file.entry.target));
                let source = ItemSource::new(&file.origin);
                self.item(ItemKind::OutsideImport, &id, &format!("@{written}"), &source);
            }
        }
    }

    fn add_resolved_file(&mut self, resolved: &'a ResolvedFile<'_>, source: ItemSource<'a>) {
        let (module, file) = (resolved.module, resolved.file);
        let whole = WholeFile {
            target: &file.entry.target,
            bytes: &resolved.content,
            executable: file.executable,
            is_in_setup: is_in_setup(module, &file.entry.target),
            separate_keys: separate_keys(file.kind()),
        };
        let kind = match file.kind() {
            None => return self.add_file(module, &file.origin, whole),
            Some(component::Kind::Memory) => ItemKind::Instructions,
            Some(component::Kind::Rule) => ItemKind::Rule,
            Some(component::Kind::Command) => ItemKind::Command,
            Some(component::Kind::Agent) => ItemKind::Agent,
            Some(component::Kind::Skill) => ItemKind::Skill,
        };
        let title = file.title();
        let id = format!("{title} {}", file_id(module, whole.target));
        self.item(kind, &id, &title, &source).file = Some(whole);
        let source = ItemSource { within: Some(title.clone()), ..source };
        if kind == ItemKind::Agent {
            self.add_agent_powers(&file.front_matter, &source);
        }
        self.components.insert(title);
    }
}

/// Of a project's files, only those in a `.claude` folder are set-up by where they lie.
fn is_in_setup(module: &Module, target: &Utf8Path) -> bool {
    module.layout != Layout::Project || target.iter().any(|folder| folder == ".claude")
}

/// Plugins and skills each have a folder of their own, so their targets may be alike.
fn file_id(module: &Module, target: &Utf8Path) -> String {
    match module.layout {
        Layout::Plugin | Layout::Skills => format!("{}/{target}", module.name),
        _ => target.to_string(),
    }
}
