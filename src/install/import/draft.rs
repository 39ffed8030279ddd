//! A converted module, before it is written.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Map, Value, json};

use super::intake::text;
use super::relocate;
use crate::base::fs::{self, At};
use crate::base::refusal::refuse;
use crate::base::text::template;
use crate::base::tree::{File, Memory};
use crate::model::catalog::{FileType, Manifest, Module, ModuleName, Scope};
use crate::model::claude::component::Component;
use crate::model::claude::folder::{self, FolderKind};
use crate::model::claude::{mcp, settings};
use crate::model::layout::Layout;

#[derive(Debug)]
pub(crate) struct Imported {
    pub(crate) name: ModuleName,
    /// What the source was, such as "a plugin".
    pub(crate) kind: &'static str,
    /// What stayed behind, relative to the source, and why.
    pub(crate) left: BTreeMap<String, String>,
    /// The address of the JSON Schema that `module.json` names for editors.
    pub(crate) schema: Option<String>,
    /// What the source says of itself: its description, author, licence and the like.
    about: Option<Manifest>,
    /// By target, which is also the path in the module.
    pub(super) files: BTreeMap<Utf8PathBuf, File>,
    /// Further files to install, which have no say in the module's scope. See [`super::companions`].
    pub(crate) companions: BTreeMap<Utf8PathBuf, File>,
    /// A second target for a file, and the file's own.
    pub(super) links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// Kept in the module and not installed, such as a licence.
    pub(super) docs: BTreeMap<Utf8PathBuf, File>,
    pub(super) settings: Map<String, Value>,
    /// The MCP servers, by name.
    pub(super) servers: Map<String, Value>,
}

impl Imported {
    /// `is_alone` says that `source` is all that is imported, so that its description fits.
    pub(super) fn new(name: ModuleName, source: &Module, is_alone: bool) -> Self {
        let (kind, describes_itself) = match source.layout {
            Layout::Plugin => ("a plugin", true),
            Layout::Skills => ("a folder of skills", is_alone),
            Layout::Project => ("a project", false),
            _ => ("a Claude folder", false),
        };
        Self {
            name,
            kind,
            left: BTreeMap::new(),
            schema: None,
            about: describes_itself.then(|| source.manifest.clone()),
            files: BTreeMap::new(),
            companions: BTreeMap::new(),
            links: BTreeMap::new(),
            docs: BTreeMap::new(),
            settings: Map::new(),
            servers: Map::new(),
        }
    }

    /// The module's folder, relative to the root.
    pub(crate) fn dir(&self) -> Utf8PathBuf {
        Utf8Path::new("modules").join(self.name.as_str())
    }

    /// Everything that the module installs.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &Utf8Path> {
        let files = self.files.keys().chain(self.links.keys()).map(AsRef::as_ref);
        files.chain(self.fragments().into_iter().map(|(_, target, _)| target.into()))
    }

    pub(crate) fn ensure_free(&self, root: &Utf8Path) -> Result<()> {
        if root.join(self.dir()).symlink_metadata().is_ok() {
            refuse!("{} already exists; choose another name with `--name`", self.dir());
        }
        Ok(())
    }

    /// Adds the module to a collection in memory.
    pub(crate) fn add_to(&self, collection: &mut Memory) -> Result<()> {
        for (path, file) in self.contents()? {
            collection.add_file(&self.dir().join(path), file.bytes, file.executable);
        }
        for (link, original) in &self.links {
            collection
                .add_link(&self.dir().join(link), relocate::relative(link, original).as_ref());
        }
        Ok(())
    }

    /// Writes the module into a collection on disk. It fails, and changes nothing, if the module's
    /// folder holds anything.
    pub(crate) fn write(&self, root: &Utf8Path) -> Result<()> {
        let modules = root.join("modules");
        fs::create_dir_all(&modules)?;
        let staging = tempfile::Builder::new().prefix(".ccgm-").tempdir_in(&modules);
        let staging = staging.at("write in", &modules)?;
        let dir = <&Utf8Path>::try_from(staging.path())?.join("module");
        for (path, file) in self.contents()? {
            let mode = if file.executable { 0o755 } else { 0o644 };
            fs::write_new(&dir.join(path), &file.bytes, mode)?;
        }
        for (link, original) in &self.links {
            let path = dir.join(link);
            fs::create_dir_all(path.parent().unwrap_or(&dir))?;
            std::os::unix::fs::symlink(relocate::relative(link, original), &path)
                .at("link", &path)?;
        }
        let destination = root.join(self.dir());
        Ok(std::fs::rename(&dir, &destination).at("create", &destination)?)
    }

    /// Every regular file of the module, by its path there.
    fn contents(&self) -> Result<BTreeMap<Utf8PathBuf, File>> {
        let plain = |text: String| File { bytes: text.into(), executable: false };
        let manifest = self.manifest();
        let readme = template!("text/imported_readme.md").render(&manifest)?;
        let mut contents = BTreeMap::from([("README.md".into(), plain(readme))]);
        contents.extend(self.docs.clone().into_iter().chain(self.files.clone()));
        contents.extend(self.companions.clone());
        contents.insert("module.json".into(), plain(format!("{manifest:#}\n")));
        for (path, _, value) in self.fragments() {
            contents.insert(path.into(), plain(format!("{value:#}\n")));
        }
        Ok(contents)
    }

    /// The path, the target and the content of each file that is merged.
    fn fragments(&self) -> Vec<(&'static str, &'static str, Value)> {
        let settings = ("settings.partial.json", settings::FILE, self.settings.clone().into());
        let servers = ("mcp.partial.json", mcp::FILE, json!({ mcp::KEY: self.servers }));
        let all = [(&self.settings, settings), (&self.servers, servers)];
        all.into_iter()
            .filter(|(content, _)| !content.is_empty())
            .map(|(_, fragment)| fragment)
            .collect()
    }

    fn manifest(&self) -> Value {
        let whole = self.files.keys().chain(self.links.keys()).chain(self.companions.keys()).map(
            |target| {
                let kind =
                    FileType::of(target, Component::at(target).map(|component| component.kind));
                (
                    target.as_str(),
                    json!({ "target": target, "type": kind.unwrap_or(FileType::Content) }),
                )
            },
        );
        let merged = self.fragments().into_iter().map(|(path, target, _)| {
            let kind = if target == settings::FILE { FileType::Settings } else { FileType::Config };
            (path, json!({ "target": target, "type": kind, "merge": true }))
        });
        let about = self.about.as_ref();
        let description =
            about.map(|about| about.description.clone()).filter(|text| !text.is_empty());
        let mut manifest = json!({
            "$schema": self.schema,
            "name": self.name,
            "displayName": self.name,
            "description": description.unwrap_or_else(|| format!("Imported from {}.", self.kind)),
            "author": about.and_then(|about| about.author.as_ref()),
            "license": about.and_then(|about| about.license.as_ref()),
            "version": about.and_then(|about| about.version.as_ref()),
            "category": "workflow",
            "scope": self.scopes(),
            "dependencies": [],
            "tags": about.map_or(&[][..], |about| &about.tags),
            "files": whole.chain(merged).collect::<Value>(),
        });
        manifest
            .as_object_mut()
            .into_iter()
            .for_each(|members| members.retain(|_, value| !value.is_null()));
        manifest
    }

    /// Both scopes, unless the module looks for its own files in one Claude folder. What the
    /// settings say counts first.
    fn scopes(&self) -> &'static [Scope] {
        let mut commands = relocate::commands(&self.settings);
        commands.push(Value::from(self.servers.clone()).to_string());
        let commands = commands.join("\n").replace("${CLAUDE_PROJECT_DIR:-.}", ".");
        let texts = [commands.as_str()].into_iter().chain(self.files.values().filter_map(text));
        let is_own = |target: &str| self.files.keys().any(|file| file.as_str().starts_with(target));
        let own = texts.flat_map(folder::mentions).find(|found| {
            found.target.trim_end_matches('/').contains(['/', '.']) && is_own(found.target)
        });
        match own.map(|found| found.folder) {
            Some(FolderKind::Home) => &[Scope::Global],
            Some(FolderKind::Project) => &[Scope::Project],
            None => &[Scope::Global, Scope::Project],
        }
    }
}
