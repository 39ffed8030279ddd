//! A plugin. Its commands, agents and skills go where the client finds them. Everything else keeps
//! its shape below `lib/NAME/`, which stands in for the plugin's root, so that its scripts still
//! find each other and two plugins never clash.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::{Draft, File, Tree, relocate};
use crate::catalog::ModuleName;
use crate::claude::settings;
use crate::fs::{self, Confined};

pub(super) const MANIFEST: &str = ".claude-plugin/plugin.json";
pub(super) const HOOKS: &str = "hooks/hooks.json";
const VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";
const DATA: &str = "CLAUDE_PLUGIN_DATA";
const SPELLINGS: [&str; 2] = ["${CLAUDE_PLUGIN_ROOT}", "$CLAUDE_PLUGIN_ROOT"];
/// Each folder of components, and the key of `plugin.json` that names more of them.
const COMPONENTS: [(&str, &str); 4] = [
    ("commands", "commands"),
    ("agents", "agents"),
    ("skills", "skills"),
    ("output-styles", "outputStyles"),
];

/// What is for those who work on a plugin, unless the plugin itself names it.
#[rustfmt::skip]
const FOR_AUTHORS: [&str; 8] = [
    "AGENTS.md", "CHANGELOG.md", "CLAUDE.md", "CONTRIBUTING.md", "docs", "examples", "test", "tests",
];

pub(super) fn read(tree: &mut Tree, manifest: &Value, name: &ModuleName) -> Result<Draft> {
    let places = Places::new(&tree.dir, manifest, name);
    let description = manifest["description"].as_str().filter(|text| !text.trim().is_empty());
    let mut draft = Draft {
        description: description.map(Into::into),
        tags: strings(&manifest["keywords"]).map(Into::into).collect(),
        settings: hooks(tree, &manifest["hooks"])?,
        papers: tree.papers()?,
        ..Draft::default()
    };
    for key in ["mcpServers", "lspServers", "userConfig", "dependencies"] {
        if !manifest[key].is_null() {
            tree.leave(format!("plugin.json: {key}"), "has no counterpart in a module");
        }
    }
    let commands = relocate::commands(&draft.settings);
    let files = take(tree, &places, &commands)?;
    let code =
        || files.iter().filter(|(path, _)| !is_prose(path)).filter_map(|(_, file)| file.text());
    let reads_root = code().any(|text| text.contains(VARIABLE));
    if code().chain(commands.iter().map(String::as_str)).any(|text| text.contains(DATA)) {
        tree.leave(format!("${DATA}"), "is set only for plugins; give its users another folder");
    }
    let folders = COMPONENTS.iter().map(|&(folder, _)| folder);
    let read_by_code =
        folders.filter(|folder| code().any(|text| names_folder(text, folder))).collect_vec();
    for (path, mut file) in files {
        let target = places.target(&path);
        if draft.files.contains_key(&target) {
            tree.leave(path, format!("another file becomes {target}"));
            continue;
        }
        if let Some(text) = file.text().filter(|_| is_prose(&path)) {
            file.bytes = places.prose(text, &path, &tree.dir).into_bytes();
        }
        // Scripts look for these below the root, and the client does not.
        if read_by_code.iter().any(|folder| path.starts_with(folder)) {
            draft.links.insert(places.root.join(&path), target.clone());
        }
        draft.files.insert(target, file);
    }
    relocate::each_handler(&mut draft.settings, |handler| {
        relocate::handler(handler, &SPELLINGS, &|rest| places.below_home(rest));
        if handler.get("args").is_none()
            && let Some(Value::String(command)) = handler.get_mut("command")
            && (reads_root || command.contains(VARIABLE))
        {
            *command = format!("export {VARIABLE}=\"$HOME/.claude/{}\"; {command}", places.root);
        }
    });
    Ok(draft)
}

/// Every file that the plugin may need when it runs.
fn take(tree: &mut Tree, places: &Places, commands: &[String]) -> Result<Vec<(Utf8PathBuf, File)>> {
    let mut files = Vec::new();
    for (path, _) in &places.components {
        files.extend(tree.take(path)?);
    }
    let (optional, others): (Vec<_>, Vec<_>) = (fs::list(&tree.dir)?.into_iter())
        .partition(|entry| entry.starts_with('.') || FOR_AUTHORS.contains(&entry.as_str()));
    for entry in others {
        files.extend(tree.take(entry.as_str().into())?);
    }
    for entry in optional {
        let paths = SPELLINGS.map(|root| format!("{root}/{entry}"));
        let mut texts = files
            .iter()
            .filter_map(|(_, file)| file.text())
            .chain(commands.iter().map(String::as_str));
        if matches!(entry.as_str(), ".mcp.json" | ".lsp.json") {
            tree.leave(entry, "servers are not installed by modules");
        } else if texts.any(|text| paths.iter().any(|path| text.contains(path))) {
            files.extend(tree.take(entry.as_str().into())?);
        }
    }
    tree.leave_the_rest("is for working on the plugin")?;
    Ok(files)
}

fn is_prose(path: &Utf8Path) -> bool {
    path.extension() == Some("md")
}

/// Whether a script has a folder's name in a path, or as a string of its own.
fn names_folder(text: &str, folder: &str) -> bool {
    text.match_indices(folder).any(|(at, _)| {
        text[..at].ends_with(['/', '"', '\''])
            && text[at + folder.len()..].starts_with(['/', '"', '\''])
    })
}

/// `hooks/hooks.json` and whatever `plugin.json` adds, as a settings fragment.
fn hooks(tree: &mut Tree, declared: &Value) -> Result<Map<String, Value>> {
    let mut files = vec![declared.clone()];
    for path in paths(declared).chain([HOOKS.into()]) {
        files.extend(tree.json(&path)?);
    }
    let mut events = Value::Null;
    for file in files.iter().filter(|file| file.is_object()) {
        settings::merge(&mut events, file.get("hooks").unwrap_or(file));
    }
    Ok(Map::from_iter((!events.is_null()).then(|| ("hooks".to_owned(), events))))
}

/// A string, or the strings of an array.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(Value::as_str)
}

fn paths(value: &Value) -> impl Iterator<Item = Utf8PathBuf> {
    let inside =
        strings(value).filter_map(|path| path.trim_end_matches('/').parse::<Confined>().ok());
    inside.map(|path| path.to_path_buf())
}

/// Where each part of the plugin is installed.
struct Places {
    /// From a path in the plugin to its target. The first that fits counts.
    components: Vec<(Utf8PathBuf, Utf8PathBuf)>,
    root: Utf8PathBuf,
}

impl Places {
    fn new(dir: &Utf8Path, manifest: &Value, name: &ModuleName) -> Self {
        let mut components = Vec::new();
        for (folder, key) in COMPONENTS {
            for path in paths(&manifest[key]) {
                let is_one = dir.join(&path).is_file() || dir.join(&path).join("SKILL.md").exists();
                let own_name = path.file_name().filter(|_| is_one);
                components.push((path.clone(), [folder].into_iter().chain(own_name).collect()));
            }
            components.push((folder.into(), folder.into()));
        }
        Self { components, root: Utf8Path::new("lib").join(name.as_str()) }
    }

    fn target(&self, path: &Utf8Path) -> Utf8PathBuf {
        let component = self
            .components
            .iter()
            .find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        fs::normalize(&component.unwrap_or_else(|| self.root.join(path)))
    }

    /// The Markdown at `path` in the plugin `dir`, with its paths and links leading to where their
    /// files are installed.
    fn prose(&self, text: &str, path: &Utf8Path, dir: &Utf8Path) -> String {
        let target = self.target(path);
        let relinked = relocate::links(text, |link| {
            let linked = fs::normalize(&path.parent()?.join(link));
            let moved = self.target(&linked);
            let is_torn = fs::normalize(&target.parent()?.join(link)) != moved;
            (is_torn && !linked.starts_with("..") && dir.join(&linked).exists())
                .then(|| relocate::relative(&target, &moved))
        });
        relocate::prose(&relinked, &SPELLINGS, &|rest| self.below_home(rest))
    }

    /// What follows the plugin's root in a text, as a path from the home folder.
    fn below_home(&self, rest: &str) -> String {
        let path = Utf8Path::new(rest.trim_start_matches('/'));
        let slash = if rest.ends_with('/') { "/" } else { "" };
        format!(".claude/{}{slash}", self.target(path))
    }
}
