//! An existing Claude folder, plugin or folder of skills as a module.
//!
//! The module is put together in memory and appears in one step, and the source is only read.
//! Whatever is not taken is listed with the reason.

mod layout;
mod plugin;
mod private;
mod relocate;
mod setup;
mod tree;

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Map, Value, json};

use crate::catalog::{FileType, ModuleName, Scope};
use crate::claude::component::{Component, Kind};
use crate::claude::folder::{self, Folder};
use crate::claude::settings;
use crate::fs::{self, At};
use crate::records;
use crate::refusal::refuse;
use crate::text::template;
pub(crate) use layout::Layout;
use tree::{File, Tree};

const FRAGMENT: &str = "settings.partial.json";

#[derive(Debug)]
pub(crate) struct Options<'a> {
    pub(crate) name: Option<ModuleName>,
    /// Also copy what links outside the source lead to.
    pub(crate) follow_links: bool,
    pub(crate) home: Option<&'a Utf8Path>,
}

/// A module that has not been written yet.
#[derive(Debug)]
pub(crate) struct Import {
    pub(crate) name: ModuleName,
    pub(crate) layout: Layout,
    /// What stayed behind, relative to the source, and why.
    pub(crate) left: BTreeMap<String, String>,
    draft: Draft,
}

/// What a source gives.
#[derive(Debug, Default)]
struct Draft {
    description: Option<String>,
    tags: Vec<String>,
    /// By target, which is also the path in the module.
    files: BTreeMap<Utf8PathBuf, File>,
    /// A second target for a file, and the file's own.
    links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// Kept in the module and not installed, such as a licence.
    papers: BTreeMap<Utf8PathBuf, File>,
    settings: Map<String, Value>,
}

impl Import {
    /// Reads `source`, a folder with no links in its path.
    pub(crate) fn read(source: &Utf8Path, options: Options<'_>) -> Result<Self> {
        let (layout, dir) = Layout::of(source)?;
        let mut tree = Tree::new(&dir, options.follow_links);
        let manifest = match layout {
            Layout::Plugin => tree.json(plugin::MANIFEST.into())?.unwrap_or_default(),
            Layout::Setup | Layout::Skills => Value::Null,
        };
        let name = match options.name {
            Some(name) => name,
            None => default_name(manifest["name"].as_str(), source, options.home)?,
        };
        let mut draft = match layout {
            Layout::Plugin => plugin::read(&mut tree, &manifest, &name)?,
            Layout::Setup => setup::read(&mut tree, options.home)?,
            Layout::Skills => layout::read_skills(&mut tree, &name)?,
        };
        private::prune(&mut draft.settings, &mut tree.left);
        if draft.files.is_empty() && draft.settings.is_empty() {
            let left = tree.left.iter().map(|(path, why)| format!("\n  {path:?}: {why}"));
            refuse!("nothing in {source} can be imported{}", left.collect::<String>());
        }
        if dir != source && source.join("CLAUDE.md").exists() {
            tree.leave("../CLAUDE.md", "describes its own project");
        }
        Ok(Self { name, layout, left: tree.left, draft })
    }

    /// The module's folder, relative to the root.
    pub(crate) fn dir(&self) -> Utf8PathBuf {
        Utf8Path::new("modules").join(self.name.as_str())
    }

    /// Everything that the module installs, with the label for it.
    pub(crate) fn targets(&self) -> impl Iterator<Item = (&Utf8Path, FileType)> {
        let Draft { files, links, settings, .. } = &self.draft;
        let fragment =
            (!settings.is_empty()).then_some((settings::FILE.into(), FileType::Settings));
        let files = files.keys().chain(links.keys());
        files.map(|target| (target.as_path(), label(target))).chain(fragment)
    }

    pub(crate) fn ensure_free(&self, root: &Utf8Path) -> Result<()> {
        if root.join(self.dir()).symlink_metadata().is_ok() {
            refuse!("{} already exists; choose another name with `--name`", self.dir());
        }
        Ok(())
    }

    /// Fails, and changes nothing, if the module's folder holds anything.
    pub(crate) fn write(&self, root: &Utf8Path) -> Result<()> {
        let modules = root.join("modules");
        fs::create_dir_all(&modules)?;
        let staging = tempfile::Builder::new().prefix(".ccgm-").tempdir_in(&modules);
        let staging = staging.at("write in", &modules)?;
        let dir = <&Utf8Path>::try_from(staging.path())?.join("module");
        let Draft { files, links, papers, settings, .. } = &self.draft;
        for (path, file) in papers.iter().chain(files) {
            let mode = if file.executable { 0o755 } else { 0o644 };
            fs::write_atomic(&dir.join(path), &file.bytes, mode)?;
        }
        for (link, original) in links {
            let path = dir.join(link);
            fs::create_dir_all(path.parent().unwrap_or(&dir))?;
            std::os::unix::fs::symlink(relocate::relative(link, original), &path)
                .at("link", &path)?;
        }
        let manifest = self.manifest();
        let write = |name, text: String| fs::write_new(&dir.join(name), text.as_bytes(), 0o644);
        write("module.json", format!("{manifest:#}\n"))?;
        if !settings.is_empty() {
            write(FRAGMENT, serde_json::to_string_pretty(settings)? + "\n")?;
        }
        if !dir.join("README.md").exists() {
            write("README.md", template!("text/imported_readme.md").render(&manifest)?)?;
        }
        let destination = root.join(self.dir());
        Ok(std::fs::rename(&dir, &destination).at("create", &destination)?)
    }

    fn manifest(&self) -> Value {
        let files = self.targets().map(|(target, kind)| match kind {
            FileType::Settings => {
                (FRAGMENT, json!({ "target": target, "type": kind, "merge": true }))
            }
            _ => (target.as_str(), json!({ "target": target, "type": kind })),
        });
        let imported = || format!("Imported from {}.", self.layout);
        json!({
            "name": self.name,
            "displayName": self.name,
            "description": self.draft.description.clone().unwrap_or_else(imported),
            "category": "workflow",
            "scope": self.draft.scopes(),
            "dependencies": [],
            "tags": self.draft.tags,
            "files": files.collect::<Value>(),
        })
    }
}

impl Draft {
    /// Both scopes, unless the module looks for its own files in one Claude folder. What the
    /// settings say counts first.
    fn scopes(&self) -> &'static [Scope] {
        let commands = relocate::commands(&self.settings);
        let texts =
            commands.iter().map(String::as_str).chain(self.files.values().filter_map(File::text));
        let is_own = |target: &str| self.files.keys().any(|file| file.as_str().starts_with(target));
        let own = texts.flat_map(folder::mentions).find(|found| {
            found.target.trim_end_matches('/').contains(['/', '.']) && is_own(found.target)
        });
        match own.map(|found| found.folder) {
            Some(Folder::Home) => &[Scope::Global],
            Some(Folder::Project) => &[Scope::Project],
            None => &[Scope::Global, Scope::Project],
        }
    }
}

/// The plugin's name, else the folder's. A `.claude` is named after its project.
fn default_name(
    given: Option<&str>,
    source: &Utf8Path,
    home: Option<&Utf8Path>,
) -> Result<ModuleName> {
    let folder = source.ancestors().find(|dir| !dir.ends_with(".claude"));
    let folder =
        if folder == home { Some("personal") } else { folder.and_then(Utf8Path::file_name) };
    let name = given.or(folder).unwrap_or_default();
    match ModuleName::new(name).or_else(|| ModuleName::new(&records::slug(name))) {
        Some(name) => Ok(name),
        None => refuse!("`{name}` makes no module name; give one with `--name`"),
    }
}

fn label(target: &Utf8Path) -> FileType {
    match (Component::at(target).map(|component| component.kind), target.iter().next()) {
        (Some(Kind::Rule), _) => FileType::Rule,
        (Some(Kind::Command), _) => FileType::Command,
        (Some(Kind::Agent), _) => FileType::Agent,
        (Some(Kind::Skill), _) => FileType::Skill,
        (Some(Kind::Memory), _) => FileType::Doc,
        (None, Some("skills")) if target.iter().count() > 2 && !target.ends_with("SKILL.md") => {
            FileType::SkillReference
        }
        (None, Some("hooks")) => FileType::Hook,
        (None, Some("lib")) => FileType::Lib,
        (None, Some("scripts" | "bin")) => FileType::Script,
        (None, _) => FileType::Content,
    }
}
