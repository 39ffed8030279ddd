//! Reads one module of a collection: its manifest, its README and the files that it declares.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::manifest::{ManifestReader, SOURCE_ESCAPES};
use crate::base::diagnostic::{Diagnostic, Source, Span, rules, suggest};
use crate::base::fs::{Confined, Optional};
use crate::base::tree::{self, Entry, File, FileKind, FileTree};
use crate::base::{json, private};
use crate::model::catalog::{FileEntry, Module, ModuleFile, ModuleName, TEST_FILES};
use crate::model::claude::component::Component;

rules! {
    /// A module's folder has a name that cannot be used.
    ///
    /// The name appears in URLs, commands and `.ccgm.env`, so it is made of ASCII letters, digits,
    /// `-`, `_` and `.`, and starts with a letter or a digit.
    INVALID_NAME: Error = "module-name-invalid";

    /// A folder in `modules/` has no `module.json`.
    ///
    /// Nothing in it is checked, shown or installed.
    NO_MANIFEST: Warning = "module-no-manifest";

    /// A file that a manifest names does not exist.
    ///
    /// The install would stop there. Paths are relative to the module's folder, and letter case
    /// matters.
    SOURCE_MISSING: Error = "source-missing";
}

/// Each suggestion looks at every file of the module, so only its first faults get one.
const MAX_SUGGESTIONS: usize = 20;
/// A file in one of these folders is probably meant to be installed.
const LOADED_FOLDERS: [&str; 5] = ["agents", "commands", "hooks", "rules", "skills"];

/// Reads the manifest in `modules/FOLDER`. A stray file in `modules/` is no module.
pub(super) fn read_manifest(
    tree: &dyn FileTree,
    folder: &str,
) -> Result<Option<Module>, Vec<Diagnostic>> {
    let dir = Utf8Path::new("modules").join(folder);
    let path = dir.join("module.json");
    let source = tree.source(&path);
    if source.is_err() && !tree.exists(&path) && tree.kind(&dir) != Some(FileKind::Link) {
        if tree.walk(&dir).unwrap_or_default().is_empty() {
            return Ok(None);
        }
        let help = "add a module.json, or move the folder out of modules/";
        return Err(vec![NO_MANIFEST.for_file(&dir, format!("`{dir}` has no module.json"), help)]);
    }
    let source = source.map_err(|fault| vec![fault])?;
    let Some(name) = ModuleName::new(folder) else {
        let message = format!("`{folder}` cannot be a module's name");
        let help = "rename the folder, using only ASCII letters, digits and hyphens";
        return Err(vec![INVALID_NAME.for_file(&path, message, help)]);
    };
    let mut faults = Vec::new();
    let Some(json) = json::parse(&source, &mut faults) else { return Err(faults) };
    let mut reader = ManifestReader { source: &source, findings: &mut faults };
    let Some(manifest) = reader.manifest(&json, &name) else { return Err(faults) };
    let mut module = Module::new(dir, manifest, source, json);
    module.faults = faults;
    Ok(Some(module))
}

/// Adds the README and the declared files to a module that has only its manifest.
pub(super) fn read_files(tree: &dyn FileTree, mut module: Module) -> Module {
    let mut reader = Files { tree, module: &module, linked: HashSet::new(), faults: Vec::new() };
    let declared = module.manifest.files.iter();
    let mut files = Vec::with_capacity(declared.len());
    files.extend(declared.filter_map(|(path, entry)| reader.declared(path, entry)));
    let readme = reader.readme();
    let script = module.manifest.post_install.as_ref();
    let script = script.and_then(|path| reader.required(path, || module.span("postInstall")));
    let top = tree.list(&module.dir).unwrap_or_default();
    let undeclared = reader.undeclared(&top);
    let Files { linked, faults, .. } = reader;
    module.faults.extend(faults);
    module.has_links = !linked.is_empty();
    (module.files, module.readme, module.undeclared) = (files, readme, undeclared);
    module.post_install = script.map(|script| script.bytes);
    if top.iter().any(|entry| TEST_FILES.contains(&entry.name.as_str())) {
        module.read_tests(tree, "".into());
    }
    module
}

struct Files<'a> {
    tree: &'a dyn FileTree,
    module: &'a Module,
    /// Where the links among the files that have been read lead.
    linked: HashSet<Utf8PathBuf>,
    faults: Vec<Diagnostic>,
}

impl Files<'_> {
    fn declared(&mut self, path: &Confined, entry: &FileEntry) -> Option<ModuleFile> {
        let module = self.module;
        let file = self.required(path, || module.source_span(path))?;
        let (origin, component) = (module.dir.join(path), Component::at(&entry.target));
        ModuleFile::new(path.clone(), origin, entry.clone(), component, file, &mut self.faults)
            .map_err(|fault| self.faults.push(fault))
            .ok()
    }

    fn readme(&mut self) -> Option<Source> {
        let path = self.module.dir.join("README.md");
        let readme = self.optional(&path, || 0..1).transpose()?;
        let readme = readme.and_then(|file| Source::decode(&path, file.bytes));
        readme.map_err(|fault| self.faults.push(fault)).ok()
    }

    fn required(&mut self, path: &Confined, declared_at: impl Fn() -> Span) -> Option<File> {
        let file = self.optional(&self.module.dir.join(path), &declared_at);
        let file = file.and_then(|file| file.ok_or_else(|| self.missing(path, declared_at())));
        file.map_err(|fault| self.faults.push(fault)).ok()
    }

    /// Reads a file, if it exists, unless a link takes it out of the collection.
    fn optional(
        &mut self,
        path: &Utf8Path,
        declared_at: impl Fn() -> Span,
    ) -> Result<Option<File>, Diagnostic> {
        if let Some(file) = self.tree.read_without_links(path) {
            return Ok(Some(file));
        }
        let real = self.tree.real_path(path);
        if real != path {
            self.linked.insert(real.clone());
            if private::is_reached(self.tree, &real) {
                let inside = tree::is_inside(&real);
                let how = if inside { "to a private file" } else { "that leaves the collection" };
                let message = format!("`{path}` is a link {how}");
                let (source, help) = (&self.module.source, "copy the file into the module");
                return Err(SOURCE_ESCAPES.at_span(source, declared_at(), message, help));
            }
        }
        self.tree.read(&real).optional().map_err(|error| Source::unreadable(path, &error))
    }

    fn missing(&self, path: &Confined, span: Span) -> Diagnostic {
        let Module { dir, source, .. } = self.module;
        let may_suggest = self.faults.len() < MAX_SUGGESTIONS;
        let present = may_suggest.then(|| self.tree.walk(dir).ok()).flatten().unwrap_or_default();
        let undeclared = present.iter().filter(|file| !self.is_declared(file));
        let otherwise = format!("create {}, or remove this entry", dir.join(path));
        let help = suggest(path.as_str(), undeclared.map(|file| file.as_str()), otherwise);
        SOURCE_MISSING.at_span(source, span, format!("`{path}` does not exist in the module"), help)
    }

    /// A file that a declared link leads to is installed through that link, so it is not listed.
    /// `top` is the listing of the module's folder.
    fn undeclared(&self, top: &[Entry]) -> Vec<Utf8PathBuf> {
        let dir = &self.module.dir;
        let is_file = |entry: &&Entry| match entry.kind {
            FileKind::Link => !self.tree.is_folder(&dir.join(&entry.name)),
            kind => kind == FileKind::File,
        };
        let at_top = top.iter().filter(is_file).map(|entry| Utf8PathBuf::from(&entry.name));
        let folders = top.iter().filter(|entry| LOADED_FOLDERS.contains(&entry.name.as_str()));
        let below = folders.flat_map(|Entry { name, .. }| {
            let files = self.tree.walk(&dir.join(name)).unwrap_or_default();
            files.into_iter().map(move |file| Utf8Path::new(name).join(file))
        });
        let mut files = Vec::from_iter(at_top.filter(|path| !self.is_declared(path)));
        files.extend(
            below.filter(|path| !self.is_declared(path) && !self.tree.is_folder(&dir.join(path))),
        );
        if !self.linked.is_empty() {
            files.retain(|path| !self.linked.contains(&self.tree.real_path(&dir.join(path))));
        }
        files
    }

    fn is_declared(&self, path: &Utf8Path) -> bool {
        let manifest = &self.module.manifest;
        path.as_str().parse().is_ok_and(|path: Confined| {
            manifest.files.contains_key(&path) || manifest.post_install.as_ref() == Some(&path)
        })
    }
}
