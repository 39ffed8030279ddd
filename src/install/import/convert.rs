//! Decides which files of a source the module takes, and rewrites what they say about each other.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::draft::Imported;
use super::intake::{Intake, text};
use super::places::{COMPONENT_FOLDERS, Places};
use super::relocate::Move;
use super::{companions, credentials, relocate};
use crate::base::refusal::refuse;
use crate::base::tree::{File, FileTree};
use crate::base::{fs, json};
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Module, ModuleName, TEST_FILES};
use crate::model::claude::command;
use crate::model::claude::component::Kind;
use crate::model::claude::folder::FolderKind;
use crate::model::claude::{folder, mcp, memory, plugin, settings};
use crate::model::layout::{Layout, named, private};
use crate::model::session::{Hook, Session};

const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";
const DATA_VARIABLE: &str = "CLAUDE_PLUGIN_DATA";
const ROOT_SPELLINGS: [&str; 2] = [plugin::ROOT, "$CLAUDE_PLUGIN_ROOT"];
/// The folders of a Claude folder that are taken whole.
const CONFIGURATION: [&str; 9] =
    ["agents", "bin", "commands", "hooks", "lib", "output-styles", "rules", "scripts", "skills"];
/// What is for those who work on a plugin, unless the plugin itself names it.
#[rustfmt::skip]
const FOR_AUTHORS: [&str; 8] = [
    "AGENTS.md", "CHANGELOG.md", "CLAUDE.md", "CONTRIBUTING.md", "docs", "examples", "test", "tests",
];
const UNINSTALLED_DOCS: [&str; 4] = ["README", "LICENSE", "LICENCE", "NOTICE"];

#[derive(Debug, Default)]
pub(crate) struct ImportOptions {
    /// Without it, the module has the name of the source's first module.
    pub(crate) name: Option<ModuleName>,
    /// Take only this skill of a plugin, with the files that it names.
    pub(crate) only_skill: Option<String>,
    /// Make a plugin find its files in a project's `.claude`, and not in `~/.claude`.
    pub(crate) for_project: bool,
    /// Also copy what links outside the source lead to.
    pub(crate) follow_links: bool,
    /// Also install the rest of a plugin, and the licence.
    pub(crate) with_companions: bool,
    /// How hooks may spell the source's Claude folder on this machine.
    pub(crate) absolute_paths: Vec<Utf8PathBuf>,
}

/// Makes one module of a collection from `modules`, which were read in place from `tree`. There is
/// more than one only for a folder of skills.
pub(crate) fn convert(
    tree: &dyn FileTree,
    modules: &[&Module],
    options: ImportOptions,
) -> Result<Imported> {
    let Some(&first) = modules.first() else { refuse!("there is nothing to import") };
    let mut faults = modules.iter().flat_map(|module| &module.faults);
    if let Some(fault) =
        faults.find(|fault| fault.rule.id == "json-syntax" && !private::is_personal(&fault.path))
    {
        return Err(fault.clone().into());
    }
    let top = match (first.layout, modules) {
        (Layout::Project, _) => ".claude".into(),
        (_, [only]) => only.dir.clone(),
        _ => Utf8PathBuf::new(),
    };
    let name = options.name.clone().unwrap_or_else(|| first.name.clone());
    let mut conversion = Conversion {
        places: Places::new(modules, &top, &name),
        intake: Intake::new(tree, top, first.layout, options.follow_links),
        import: Imported::new(name, first, modules.len() == 1),
        taken: BTreeMap::new(),
        module: first,
        destination: if options.for_project { FolderKind::Project } else { FolderKind::Home },
    };
    let wanted = match &options.only_skill {
        Some(skill) => vec![skill_folder(first, skill)?],
        None => {
            conversion.take_settings(&options.absolute_paths);
            conversion.wanted(modules)?
        }
    };
    let own = options.only_skill.as_ref().map_or(&first.dir, |_| &wanted[0]).clone();
    conversion.take_with_what_they_name(wanted)?;
    conversion.take_docs()?;
    if options.with_companions {
        let is_whole_plugin = conversion.is_plugin() && options.only_skill.is_none();
        conversion.import.companions =
            companions::of(tree, first, &own, is_whole_plugin, &conversion.places)?;
    }
    conversion.finish()
}

fn skill_folder(module: &Module, name: &str) -> Result<Utf8PathBuf> {
    let skills = module.files.iter().filter(|file| file.kind() == Some(Kind::Skill));
    let skills =
        skills.filter_map(|file| Some((&*file.component.as_ref()?.name, file.origin.parent()?)));
    let skills: BTreeMap<_, _> = skills.collect();
    match skills.get(name) {
        Some(&folder) => Ok(folder.to_owned()),
        None => {
            refuse!("`{}` has no skill `{name}`; it has: {}", module.name, skills.keys().join(", "))
        }
    }
}

struct Conversion<'a> {
    module: &'a Module,
    intake: Intake<'a>,
    places: Places,
    destination: FolderKind,
    /// The files to install, by their paths in the source's tree.
    taken: BTreeMap<Utf8PathBuf, File>,
    import: Imported,
}

impl Conversion<'_> {
    fn is_plugin(&self) -> bool {
        self.module.layout == Layout::Plugin
    }

    /// The settings and the MCP servers, without credentials.
    fn take_settings(&mut self, absolute_paths: &[Utf8PathBuf]) {
        let mut plan = self.module.resolve(Answers::NONE);
        let is_wanted = |target: &str| [settings::FILE, mcp::FILE].contains(&target);
        plan.fragments.retain(|fragment| {
            let origin = fragment.file.origin.as_path();
            is_wanted(fragment.file.entry.target.as_str())
                && self.intake.admit(origin)
                && self.intake.leave_ignored(&[origin]).is_empty()
        });
        let object = |value: Value| value.as_object().cloned().unwrap_or_default();
        let Self { import, intake, .. } = self;
        import.settings = object(plan.settings());
        import.servers = object(plan.merged(mcp::FILE)[mcp::KEY].take());
        credentials::prune_settings(&mut import.settings, &mut intake.left);
        credentials::prune_servers(&mut import.servers, &mut intake.left);
        let spellings = absolute_paths.iter().map(|folder| format!("{folder}/")).collect_vec();
        let spellings = spellings.iter().map(String::as_str).collect_vec();
        relocate::each_handler(&mut import.settings, |handler| {
            let path = &|rest: &str| format!(".claude/{rest}");
            relocate::handler(handler, Move { starts: &spellings, to: FolderKind::Home, path });
        });
    }

    /// What the client loads, and the folders around it that the set-up may need when it runs.
    fn wanted(&mut self, modules: &[&Module]) -> Result<Vec<Utf8PathBuf>> {
        let top = self.intake.top.clone();
        let mut wanted = match self.module.layout {
            Layout::Skills => return Ok(modules.iter().map(|module| module.dir.clone()).collect()),
            Layout::Plugin => {
                let is_needed = |name: &String| {
                    !name.starts_with('.') && !FOR_AUTHORS.contains(&name.as_str()) && !is_doc(name)
                };
                let names = self.intake.names(&top)?.into_iter().filter(is_needed);
                // A marketplace's entry may pick some of the skills that lie in a shared folder.
                names.filter(|name| name != "skills").map(|name| top.join(name)).collect_vec()
            }
            _ => CONFIGURATION.map(|folder| top.join(folder)).to_vec(),
        };
        for file in self.module.files.iter().filter(|file| !file.entry.merge) {
            let is_skill = file.kind() == Some(Kind::Skill);
            wanted.push(file.origin.parent().filter(|_| is_skill).unwrap_or(&file.origin).into());
        }
        let mut commands = relocate::commands(&self.import.settings);
        let session = Session::of_modules([self.module]);
        let in_prompts = session.hooks().into_iter().filter(Hook::is_in_prompt);
        commands.extend(in_prompts.filter_map(|hook| Some(hook.command()?.to_string())));
        for command in &commands {
            let named = [self.paths_in(command), self.scripts_below_top(command)].concat();
            self.note_hook_scripts(&named);
            wanted.extend(named);
        }
        Ok(wanted)
    }

    /// The scripts that a command finds through `CLAUDE_CONFIG_DIR`, or after a `cd` to the folder.
    fn scripts_below_top(&self, command: &str) -> Vec<Utf8PathBuf> {
        if self.is_plugin()
            || !(command.contains(".claude") || command.contains("CLAUDE_CONFIG_DIR"))
        {
            return Vec::new();
        }
        let scripts = named::scripts_in(command).filter_map(|word| word.rsplit("}/").next());
        let scripts = scripts.map(|script| fs::normalize(&self.intake.top.join(script)));
        scripts.filter(|path| self.intake.tree.is_file(path)).collect()
    }

    fn note_hook_scripts(&mut self, named: &[Utf8PathBuf]) {
        self.intake
            .hook_scripts
            .extend(named.iter().filter(|path| command::is_script(path)).cloned());
    }

    fn take_with_what_they_name(&mut self, mut wanted: Vec<Utf8PathBuf>) -> Result<()> {
        while let Some(path) = wanted.pop() {
            if self.places.target(&path).is_none() || !path.starts_with(&self.intake.top) {
                self.intake.leave_if_present(
                    &path,
                    "lies outside `.claude`, so it stays with the project",
                );
                continue;
            }
            for (path, file) in self.intake.take(&path)? {
                let named = self.named_by(&path, text(&file).unwrap_or_default());
                if self.intake.hook_scripts.contains(&path) {
                    self.note_hook_scripts(&named);
                }
                wanted.extend(named);
                self.taken.insert(path, file);
            }
        }
        Ok(())
    }

    /// The files that a prompt names, and the scripts that a script names. Any other file that a
    /// script names may be its private data, except in a plugin, which is all public.
    fn named_by(&self, origin: &Utf8Path, text: &str) -> Vec<Utf8PathBuf> {
        let beside = |path: &str| fs::normalize(&origin.with_file_name(path));
        let mut paths = self.paths_in(text);
        if is_prose(origin) {
            let imports =
                memory::imports(text).into_iter().filter(|path| !path.starts_with(['~', '/']));
            paths.extend(
                imports.chain(relocate::link_paths(text)).map(|path| beside(path.as_str())),
            );
        } else {
            paths.extend(named::scripts_in(text).map(beside));
            paths.retain(|path| self.is_plugin() || command::is_script(path));
        }
        // A folder is named whole only by a plugin, and never its top.
        let is_whole_folder = |path: &Utf8Path| self.is_plugin() && path != self.intake.top;
        paths.retain(|path| self.intake.tree.is_file(path) || is_whole_folder(path));
        paths
    }

    /// The paths in a text that start at the top of the source.
    fn paths_in(&self, text: &str) -> Vec<Utf8PathBuf> {
        let top = &self.intake.top;
        let own =
            named::paths(self.module, text).into_iter().map(|path| self.module.dir.join(path));
        // A copy of a project's `.claude` may be given by itself, so either spelling counts.
        let plain = text.replace("${CLAUDE_PROJECT_DIR:-.}", ".");
        let mentioned = folder::mentions(&plain).filter(|_| !self.is_plugin());
        let mentioned = mentioned.map(|found| top.join(found.target));
        own.chain(mentioned).map(|path| fs::normalize(&path)).filter(|path| path != top).collect()
    }

    /// The README with what it links to, the licence and the hook tests. The module keeps them
    /// without installing them. A plugin without a licence of its own has that of its repository.
    fn take_docs(&mut self) -> Result<()> {
        let top = self.intake.top.clone();
        let mut wanted = self.intake.names(&top)?;
        wanted.retain(|name| is_doc(name));
        let has_licence = wanted.iter().any(|name| name.starts_with("LICEN"));
        let mut wanted = wanted.iter().map(|name| top.join(name)).collect_vec();
        while let Some(path) = wanted.pop() {
            let installed = self.taken.get(&path).filter(|_| path.parent() == Some(&top));
            let installed = installed.map(|file| (path.clone(), file.clone()));
            for (path, file) in installed.into_iter().chain(self.intake.take(&path)?) {
                if path == top.join("README.md") {
                    let linked = relocate::link_paths(text(&file).unwrap_or_default());
                    let linked = linked.map(|link| fs::normalize(&top.join(link.as_str())));
                    let is_new = |link: &Utf8PathBuf| {
                        link.starts_with(&top) && *link != top && *link != path
                    };
                    wanted.extend(linked.filter(|path| is_new(path) && !self.is_taken(path)));
                }
                self.import.docs.insert(path.strip_prefix(&top)?.to_owned(), file);
            }
        }
        let mut shared = self.intake.names("".into())?.into_iter();
        if let Some(name) = shared.find(|name| !has_licence && name.starts_with("LICEN")) {
            let file = self.intake.tree.read(name.as_ref()).ok();
            self.import.docs.extend(file.map(|file| (name.into(), file)));
        }
        Ok(())
    }

    /// Whether a file, or any file of a folder, is installed.
    fn is_taken(&self, path: &Utf8Path) -> bool {
        self.taken.range(path.to_owned()..).next().is_some_and(|(first, _)| first.starts_with(path))
    }

    fn finish(mut self) -> Result<Imported> {
        if let Some(mut readme) = self.import.docs.remove(Utf8Path::new("README.md")) {
            self.rewrite(&mut readme, &self.intake.top.join("README.md"), "README.md".into());
            self.import.docs.insert("README.md".into(), readme);
        }
        if self.is_plugin() {
            self.leave_the_plugin();
        }
        for (origin, mut file) in self.taken.clone() {
            let Some(target) = self.places.target(&origin) else { continue };
            if self.import.files.contains_key(&target) {
                self.intake.leave(&origin, format!("another file becomes {target}"));
                continue;
            }
            if is_prose(&origin) {
                self.rewrite(&mut file, &origin, &target);
            }
            self.import.files.insert(target, file);
        }
        self.intake.leave_the_rest(match self.module.layout {
            Layout::Plugin => "is for working on the plugin",
            Layout::Skills => "is not part of a skill",
            _ => "is not configuration, and no hook or prompt names it",
        })?;
        let Self { mut import, intake, .. } = self;
        import.left = intake.left;
        let Imported { companions, files, links, .. } = &mut import;
        companions.retain(|target, _| !files.contains_key(target) && !links.contains_key(target));
        if import.targets().next().is_none() {
            let left = import.left.iter().map(|(path, why)| format!("\n  {path:?}: {why}"));
            refuse!("nothing in `{}` can be imported{}", import.name, left.collect::<String>());
        }
        Ok(import)
    }

    /// Makes the paths, links and `plugin:name` references in the Markdown from `origin` lead to
    /// the same things from `target`.
    fn rewrite(&self, file: &mut File, origin: &Utf8Path, target: &Utf8Path) {
        let Some(text) = text(file) else { return };
        let mut text = relocate::links(text, |link| {
            let linked = fs::normalize(&origin.with_file_name(link));
            let moved = self.places.target(&linked).filter(|_| self.is_taken(&linked))?;
            let is_torn = fs::normalize(&target.with_file_name(link)) != moved;
            is_torn.then(|| relocate::relative(target, &moved))
        });
        if let Some(prefix) = self.module.plugin_name() {
            text = self.with_move(|moved| relocate::prose(&text, moved));
            text = relocate::names(&text, prefix, &unprefixed_names(self.module));
        }
        file.bytes = text.into_bytes();
    }

    /// Gives hooks, servers and scripts what they had from the client as parts of a plugin.
    fn leave_the_plugin(&mut self) {
        let code = self.taken.iter().filter(|(path, _)| !is_prose(path));
        let code = code.filter_map(|(_, file)| text(file)).collect_vec();
        let commands = relocate::commands(&self.import.settings);
        if code
            .iter()
            .copied()
            .chain(commands.iter().map(String::as_str))
            .any(|text| text.contains(DATA_VARIABLE))
        {
            let why = "is set only for plugins; give its users another folder";
            self.intake.left.insert(format!("${DATA_VARIABLE}"), why.to_owned());
        }
        for key in ["lspServers", "userConfig", "dependencies"] {
            let entry =
                (format!("plugin.json: {key}"), "has no counterpart in a module".to_owned());
            self.intake.left.extend(self.module.json.get(key).map(|_| entry));
        }
        // Scripts look for these folders below the plugin's top, and the client does not.
        let is_read = |folder: &&str| code.iter().any(|text| names_folder(text, folder));
        for folder in COMPONENT_FOLDERS.into_iter().filter(is_read) {
            let inside = self.taken.keys().filter_map(|origin| {
                let path = origin
                    .strip_prefix(&self.intake.top)
                    .ok()
                    .filter(|path| path.starts_with(folder))?;
                Some((self.places.library.join(path), self.places.target(origin)?))
            });
            self.import.links.extend(inside);
        }
        let reads_root = code.iter().any(|text| text.contains(ROOT_VARIABLE));
        let mut settings = std::mem::take(&mut self.import.settings);
        relocate::each_handler(&mut settings, |handler| self.move_handler(handler, reads_root));
        let mut servers = std::mem::take(&mut self.import.servers);
        for text in servers.values_mut().flat_map(json::strings_mut) {
            *text = self.with_move(|moved| relocate::server(text, moved));
        }
        (self.import.settings, self.import.servers) = (settings, servers);
    }

    fn move_handler(&self, handler: &mut Map<String, Value>, reads_root: bool) {
        self.with_move(|moved| relocate::handler(handler, moved));
        if handler.get("args").is_none()
            && let Some(Value::String(command)) = handler.get_mut("command")
            && (reads_root || command.contains(ROOT_VARIABLE))
        {
            let (top, library) = (relocate::variable(self.destination), &self.places.library);
            *command = format!("export {ROOT_VARIABLE}=\"{top}/.claude/{library}\"; {command}");
        }
    }

    /// Calls `rewrite` with the move from the plugin's folder to the Claude folder.
    fn with_move<T>(&self, rewrite: impl FnOnce(Move<'_>) -> T) -> T {
        let path = &|rest: &str| {
            let origin = self.intake.top.join(rest.trim_start_matches('/'));
            let slash = if rest.ends_with('/') { "/" } else { "" };
            format!(".claude/{}{slash}", self.places.target(&origin).unwrap_or_default())
        };
        rewrite(Move { starts: &ROOT_SPELLINGS, to: self.destination, path })
    }
}

/// The name that each command, agent and skill of a plugin has outside it, by its name inside.
fn unprefixed_names(plugin: &Module) -> HashMap<String, String> {
    let names = plugin.files.iter().filter_map(|file| {
        let whole = file.client_name()?;
        let (_, own) = match file.kind() {
            Some(Kind::Agent) => whole.rsplit_once(':')?,
            _ => whole.split_once(':')?,
        };
        Some((whole.clone(), own.to_owned()))
    });
    names.collect()
}

fn is_prose(path: &Utf8Path) -> bool {
    path.extension() == Some("md")
}

/// Whether a file at the top of the source is kept in the module without being installed.
fn is_doc(name: &str) -> bool {
    TEST_FILES.contains(&name) || UNINSTALLED_DOCS.iter().any(|stem| name.starts_with(stem))
}

/// Whether a script has a folder's name in a path, or as a string of its own.
fn names_folder(text: &str, folder: &str) -> bool {
    text.match_indices(folder).any(|(at, _)| {
        text[..at].ends_with(['/', '"', '\''])
            && text[at + folder.len()..].starts_with(['/', '"', '\''])
    })
}
