//! One module in memory: its manifest, its README and the files that it declares.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};

use super::hook_tests::HookTests;
use super::instructions::MemoryText;
use super::links::Link;
use super::permission_tests::PermissionTests;
use super::{Extension, FileEntry, FileType, Manifest, ModuleName};
use crate::base::diagnostic::{Diagnostic, Source, Span, rules};
use crate::base::fs::{self, Confined};
use crate::base::json::{self, Member, Node};
use crate::base::tree::File;
use crate::model::claude::command;
use crate::model::claude::component::{Component, Kind};
use crate::model::claude::folder::{self, FolderKind};
use crate::model::claude::front_matter::FrontMatter;
use crate::model::claude::losses;
use crate::model::claude::settings;
use crate::model::claude::shape::{self, Fault};
use crate::model::config::Layout;

/// How the names start of the files and folders at a plugin's top that no session uses.
const FOR_AUTHORS: [&str; 5] = [".", "CHANGELOG", "CONTRIBUTING", "LICEN", "README"];

rules! {
    /// A file that is merged is not a JSON object, or a template is not text.
    ///
    /// `merge` joins two JSON objects by key, and `template` replaces words in text.
    WRONG_CONTENT: Error = "source-wrong-content";
}

#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) name: ModuleName,
    /// How the module's own files are arranged. Each plugin of a marketplace is a `Plugin`.
    pub(crate) layout: Layout,
    pub(crate) plugin: Option<PluginNames>,
    /// The module's folder, such as `modules/NAME`. It is empty for a module that fills its root.
    pub(crate) dir: Utf8PathBuf,
    pub(crate) manifest: Manifest,
    /// The text of `module.json` or `plugin.json` and its JSON, for findings that point into it.
    /// Both are empty for a module that has no manifest.
    pub(crate) source: Source,
    pub(crate) json: Node,
    pub(crate) readme: Option<Source>,
    /// The module's `hook-tests.toml`, if it has a valid one.
    pub(crate) hook_tests: Option<HookTests>,
    /// The module's `permission-tests.toml`, if it has a valid one.
    pub(crate) permission_tests: Option<PermissionTests>,
    /// The declared files that could be read, in the manifest's order.
    pub(crate) files: Vec<ModuleFile>,
    /// What a plugin brings beyond prompts, hooks and MCP servers.
    pub(crate) extensions: Vec<Extension>,
    /// The `postInstall` script, which need not be one of `files`.
    pub(crate) post_install: Option<Vec<u8>>,
    /// The files at its top and in the folders of prompts and hooks that the manifest does not
    /// declare, relative to the module.
    pub(crate) undeclared: Vec<Utf8PathBuf>,
    /// In a module that is read in place: the paths that its files run, import or link to, and that
    /// exist or that a build creates. They need not be among `files`.
    pub(crate) present: BTreeSet<Utf8PathBuf>,
    /// Whether a file was reached through a link, and so may change elsewhere.
    pub(crate) has_links: bool,
    /// Whether an administrator supplies it. The client keeps the valid parts of such settings.
    pub(crate) is_policy: bool,
    /// What went wrong while the module was read.
    pub(crate) faults: Vec<Diagnostic>,
}

/// What a plugin is called.
#[derive(Debug, Clone)]
pub(crate) struct PluginNames {
    /// What the client puts before the names of its commands, agents and skills.
    pub(crate) prefix: String,
    /// Its name in the marketplace, by which people install it.
    pub(crate) listed_as: Option<String>,
    /// The plugins that the client installs with it.
    pub(crate) dependencies: Vec<String>,
}

/// A declared file with its content.
#[derive(Debug)]
pub(crate) struct ModuleFile {
    /// Relative to the module.
    pub(crate) path: Confined,
    /// Relative to the root.
    pub(crate) origin: Utf8PathBuf,
    pub(crate) entry: FileEntry,
    /// The layout of its module.
    pub(crate) layout: Layout,
    pub(crate) executable: bool,
    /// What Claude Code takes it for at its target.
    pub(crate) component: Option<Component>,
    /// Whether the site names the file and leaves its content out.
    pub(crate) is_withheld: bool,
    /// `None` for a binary file, and for one that is withheld.
    pub(crate) source: Option<Source>,
    /// Empty unless the file is Markdown.
    pub(crate) front_matter: FrontMatter,
    /// The object to merge, when the entry has `merge` and the file is valid JSON.
    pub(crate) fragment: Option<Node>,
    /// The bytes on disk, where they are not simply the text of `source`.
    raw: Option<Vec<u8>>,
    pub(super) memory: OnceLock<MemoryText>,
    pub(super) links: OnceLock<Vec<Link>>,
    settings_faults: OnceLock<Vec<Fault>>,
    pub(super) inline_commands: OnceLock<Vec<Span>>,
}

impl ModuleFile {
    /// Parses a file as what its entry and `component` say that it is. Faults in JSON are added to
    /// `faults`, and leave the file without a fragment.
    pub(crate) fn new(
        path: Confined,
        origin: Utf8PathBuf,
        entry: FileEntry,
        component: Option<Component>,
        File { bytes, executable }: File,
        faults: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let must_be_text = entry.merge || entry.template || component.is_some();
        let (source, raw) = decode(&origin, bytes);
        let source = if must_be_text { Some(source?) } else { source.ok() };
        let merged = source.as_ref().filter(|_| entry.merge);
        let mut file = Self {
            fragment: merged.and_then(|source| parse_object(source, &entry, faults)),
            front_matter: FrontMatter::default(),
            raw,
            memory: OnceLock::new(),
            links: OnceLock::new(),
            settings_faults: OnceLock::new(),
            inline_commands: OnceLock::new(),
            is_withheld: false,
            layout: Layout::Collection,
            path,
            origin,
            entry,
            executable,
            component,
            source,
        };
        if let Some(source) = file.source.as_ref().filter(|_| file.is_markdown()) {
            file.front_matter = FrontMatter::parse(&source.text);
        }
        Ok(file)
    }

    /// A fragment that is written inside a plugin's manifest.
    pub(crate) fn inline(path: Confined, entry: FileEntry, manifest: &Source, node: Node) -> Self {
        Self {
            path,
            origin: manifest.path.clone(),
            entry,
            layout: Layout::Plugin,
            executable: false,
            component: None,
            source: Some(manifest.clone()),
            front_matter: FrontMatter::default(),
            fragment: Some(node),
            raw: None,
            memory: OnceLock::new(),
            links: OnceLock::new(),
            settings_faults: OnceLock::new(),
            inline_commands: OnceLock::new(),
            is_withheld: false,
        }
    }

    /// The name of a command, an agent or a skill as the client spells it, such as `plugin:review`.
    pub(crate) fn client_name(&self) -> Option<String> {
        let Component { kind, name, plugin, .. } = self.component.as_ref()?;
        let own = match (kind, self.front_matter.text("name")) {
            (Kind::Memory | Kind::Rule, _) => return None,
            // An agent names itself. In a plugin it keeps the folders that it lies in.
            (Kind::Agent, Some(own)) => format!("{}{own}", name.trim_end_matches(|c| c != ':')),
            _ => name.clone(),
        };
        Some(plugin.as_ref().map_or_else(|| own.clone(), |plugin| format!("{plugin}:{own}")))
    }

    /// Forgets the file's content, but not what it costs and what it imports.
    pub(crate) fn withhold(&mut self) {
        self.memory();
        (self.source, self.raw, self.fragment) = (None, None, None);
        self.front_matter = FrontMatter::default();
        self.links.take();
        self.settings_faults.take();
        self.inline_commands.take();
        self.is_withheld = true;
    }

    /// What the client rejects in `json`, which is this file's settings. Many sessions share the
    /// file, so the answer is kept unless `json` has had placeholders filled.
    pub(crate) fn settings_faults(&self, json: &Node) -> Vec<Fault> {
        let check = || shape::check(json).faults;
        let is_as_written = self.fragment.as_ref().is_some_and(|own| std::ptr::eq(own, json));
        if is_as_written { self.settings_faults.get_or_init(check).clone() } else { check() }
    }

    /// Exactly what is on disk.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.raw
            .as_deref()
            .or(self.source.as_ref().map(|source| source.text.as_bytes()))
            .unwrap_or_default()
    }

    /// The name that people know the file by: `/review` for a command, else its own.
    pub(crate) fn title(&self) -> String {
        match &self.component {
            Some(Component { kind: Kind::Command | Kind::Skill, .. }) => {
                format!("/{}", self.client_name().unwrap_or_default())
            }
            Some(Component { name, .. }) => name.clone(),
            None => self.path.file_name().unwrap_or_default().to_owned(),
        }
    }

    /// Whether the client reads the file by itself, and not only when another file names it.
    pub(crate) fn is_loaded(&self) -> bool {
        self.component.is_some() || self.entry.merge || self.entry.kind == Some(FileType::Content)
    }

    /// Whether the file is a skill's own material. Its name then means nothing to the client, even
    /// if it is `settings.json`.
    pub(crate) fn is_skill_material(&self) -> bool {
        self.layout.is_in_place() && self.entry.kind == Some(FileType::SkillReference)
    }

    /// Whether the client reads the file as settings. In place, those are all fragments.
    pub(crate) fn is_settings(&self) -> bool {
        matches!(self.entry.target.as_str(), settings::FILE | settings::LOCAL_FILE)
            && (self.entry.merge || !self.layout.is_in_place())
    }

    pub(crate) fn is_markdown(&self) -> bool {
        self.entry.target.as_str().ends_with(".md") || self.path.as_str().ends_with(".md")
    }
}

impl Module {
    /// A module that has its manifest and no files yet.
    pub(crate) fn new(dir: Utf8PathBuf, manifest: Manifest, source: Source, json: Node) -> Self {
        Self {
            name: manifest.name.clone(),
            layout: Layout::Collection,
            plugin: None,
            present: BTreeSet::new(),
            dir,
            manifest,
            source,
            json,
            readme: None,
            hook_tests: None,
            permission_tests: None,
            files: Vec::new(),
            extensions: Vec::new(),
            post_install: None,
            undeclared: Vec::new(),
            has_links: false,
            is_policy: false,
            faults: Vec::new(),
        }
    }

    /// A module that has no manifest of ccgm's, and no files yet.
    pub(crate) fn in_place(layout: Layout, dir: Utf8PathBuf, manifest: Manifest) -> Self {
        let (source, json) = (Source::new(&dir, ""), json::NodeKind::Object(Vec::new()));
        Self { layout, ..Self::new(dir, manifest, source, Node { span: 0..0, kind: json }) }
    }

    /// The prefix of the module's components, if it is a plugin.
    pub(crate) fn plugin_name(&self) -> Option<&str> {
        self.plugin.as_ref().map(|names| names.prefix.as_str())
    }

    /// Whether a root-relative file of a plugin is one that no session uses, such as its README.
    pub(crate) fn is_for_authors(&self, file: &Utf8Path) -> bool {
        let top = file.strip_prefix(&self.dir).unwrap_or(file).iter().next().unwrap_or_default();
        let is_named = match top {
            ".lsp.json" | ".mcp.json" => false,
            "docs" | "examples" | "test" | "tests" => true,
            _ => FOR_AUTHORS.iter().any(|start| top.starts_with(start)),
        };
        // A plugin that is one skill has every file of its folder, whatever the file is for.
        let is_one_skill = || self.files.iter().any(|own| own.path.as_str() == "SKILL.md");
        let is_read = |own: &ModuleFile| own.fragment.is_some() || !is_one_skill();
        is_named && !self.files.iter().any(|own| own.origin == file && is_read(own))
    }

    /// The file that is installed at `target`.
    pub(crate) fn file_at(&self, target: &Utf8Path) -> Option<&ModuleFile> {
        self.files.iter().find(|file| *file.entry.target == *target)
    }

    /// The root-relative form of a path that starts in the module's folder.
    pub(crate) fn origin_of(&self, path: &Utf8Path) -> Utf8PathBuf {
        fs::normalize(&self.dir.join(path))
    }

    /// The text of its README and of each of its files that has one.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().flat_map(|file| &file.source).chain(&self.readme)
    }

    /// The root-relative path of each file that was read for the module. A path may repeat.
    pub(crate) fn origins(&self) -> impl Iterator<Item = &Utf8Path> {
        let declaring = self.extensions.iter().map(|extension| &extension.source);
        let texts = self.readme.iter().chain([&self.source]).chain(declaring);
        let texts = texts.filter(|source| !source.text.is_empty()).map(|source| &*source.path);
        self.files.iter().map(|file| &*file.origin).chain(texts)
    }

    /// The target that one word of a command names, if that can be told. In a plugin, for example,
    /// `${CLAUDE_PLUGIN_ROOT}/hooks/a.sh` is `hooks/a.sh`.
    pub(crate) fn path_in(&self, word: &str) -> Option<Utf8PathBuf> {
        // Git Bash and the interpreters of Windows take a quoted backslash for a separator.
        if word.contains('\\') && !word.contains('/') && command::is_script(word.into()) {
            return self.path_in(&word.replace('\\', "/"));
        }
        let below = |variable: &str| {
            let rest = word.strip_prefix('$')?;
            // The client sets the variable, so a default after `:-` never counts.
            let braced = || {
                let (default, path) =
                    rest.strip_prefix('{')?.strip_prefix(variable)?.split_once("}/")?;
                (default.is_empty() || default.starts_with(":-")).then_some(path)
            };
            braced().or_else(|| rest.strip_prefix(variable)?.strip_prefix('/'))
        };
        // A hook starts in the project's top folder.
        let is_relative = word.starts_with("./")
            || word.starts_with(".claude/")
            || (word.starts_with(char::is_alphanumeric)
                && word.contains('/')
                && !word.contains(':')
                && Utf8Path::new(word).extension().is_some());
        let path = match self.layout {
            Layout::Collection => folder::split(word)?.1,
            Layout::ClaudeFolder => {
                folder::split(word).filter(|split| split.0 == FolderKind::Home)?.1
            }
            Layout::Project => below("CLAUDE_PROJECT_DIR").or(is_relative.then_some(word))?,
            Layout::Plugin | Layout::Marketplace => below("CLAUDE_PLUGIN_ROOT")?,
            Layout::Skills => return None,
        };
        let is_plain = !path.contains(['$', '*', '{', '`', '\\']) && !path.contains("__");
        is_plain.then(|| fs::normalize(path.trim_start_matches('/').into()))
    }

    /// Whether a change to these root-relative paths can have changed the module.
    pub(crate) fn is_touched_by(&self, changed: &[Utf8PathBuf]) -> bool {
        let overlaps =
            |path: &Utf8PathBuf| path.starts_with(&self.dir) || self.dir.starts_with(path);
        changed.iter().any(overlaps) || self.has_links
    }

    /// Where the value of a top-level key stands in the manifest; its first brace if it has none.
    pub(crate) fn span(&self, key: &str) -> Span {
        self.json
            .get(key)
            .map_or(self.json.span.start..self.json.span.start + 1, |value| value.span.clone())
    }

    pub(crate) fn dependency_span(&self, name: &str) -> Span {
        let items = self.json.items_of("dependencies");
        let item = items.iter().find(|item| item.as_str().map(str::trim) == Some(name));
        item.map_or_else(|| self.span("dependencies"), |item| item.span.clone())
    }

    /// Where a file is declared in the manifest.
    pub(crate) fn source_span(&self, path: &Confined) -> Span {
        self.member(path).map_or_else(|| self.span("files"), |member| member.key_span.clone())
    }

    pub(crate) fn target_span(&self, path: &Confined) -> Span {
        let target = self.member(path).and_then(|member| member.value.get("target"));
        target.map_or_else(|| self.span("files"), |target| target.span.clone())
    }

    fn member(&self, path: &Confined) -> Option<&Member> {
        let files = self.json.get("files")?;
        let is_same = |member: &&Member| member.key.parse().as_ref() == Ok(path);
        files.member(path.as_str()).or_else(|| files.members().iter().find(is_same))
    }
}

/// A file's text, and its bytes unless they are exactly that text.
fn decode(path: &Utf8Path, bytes: Vec<u8>) -> (Result<Source, Diagnostic>, Option<Vec<u8>>) {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if fs::is_plain(text.as_bytes()) => return (Ok(Source::new(path, text)), None),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let source = Source::decode(path, bytes.clone()).and_then(|source| {
        if !bytes.contains(&0) {
            return Ok(source);
        }
        Err(WRONG_CONTENT.for_file(path, "the file holds NUL bytes", "save it as UTF-8 text"))
    });
    (source, Some(bytes))
}

fn parse_object(source: &Source, entry: &FileEntry, faults: &mut Vec<Diagnostic>) -> Option<Node> {
    let is_settings = matches!(entry.target.as_str(), settings::FILE | settings::LOCAL_FILE);
    let Some(node) = json::parse(source, faults) else {
        if let Some(fault) = faults.last_mut().filter(|_| is_settings) {
            fault.message += &format!(", so Claude Code {}", losses::of_ignoring(&source.text));
        }
        return None;
    };
    if node.as_object().is_none() {
        let message = format!("a merged file must be an object, not {}", node.describe());
        let help = "write it as { \"key\": ... }";
        faults.push(WRONG_CONTENT.at_span(source, node.span, message, help));
        return None;
    }
    Some(node)
}
