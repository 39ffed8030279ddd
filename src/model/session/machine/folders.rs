//! Which parts of which folders a session reads.

use camino::{Utf8Path, Utf8PathBuf};

use super::view::PartialFolder;
use super::{CheckoutTops, Machine};
use crate::base::fs;
use crate::base::tree::{FileTree, Folder};
use crate::model::claude::{mcp, settings};
use crate::model::layout::Layout;
use crate::model::layout::project::{FALLBACK_MEMORY, MEMORY};
use crate::model::session::{Layer, Origin};

const RULES: &str = ".claude/rules";
const PROMPTS: [&str; 4] =
    [".claude/skills", ".claude/commands", ".claude/agents", ".claude/output-styles"];
const SETTINGS: &str = ".claude/settings.json";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

const MANAGED_SETTINGS: &str = "managed-settings.json";
const MANAGED_DROP_INS: &str = "managed-settings.d";
const MANAGED_SERVERS: &str = "managed-mcp.json";

/// The user's folder, the project's folders from the outermost inwards, and the managed folder.
pub(super) fn read_whole(machine: &Machine, repository: Option<&CheckoutTops>) -> Vec<Layer> {
    let read = |origin, layout: Layout, root: &Utf8Path, hidden| Layer {
        origin,
        root: root.to_owned(),
        catalog: layout.read(&PartialFolder::new(root, hidden), ""),
    };
    let mut layers = vec![read(Origin::User, Layout::ClaudeFolder, &machine.claude_dir, vec![])];
    for (folder, hidden) in project_folders(machine, repository) {
        layers.push(read(Origin::Project, Layout::Project, folder, hidden));
    }
    if machine.managed_dir.is_dir() {
        let hidden = [&[SETTINGS, LOCAL_SETTINGS, mcp::FILE], &FALLBACK_MEMORY[..]].concat();
        layers.push(read(Origin::Managed, Layout::Project, &machine.managed_dir, hidden));
        layers.push(managed_files(&machine.managed_dir));
    }
    layers
}

/// The same folders as [`read_whole`] gives, with nothing but their settings.
pub(super) fn read_settings(machine: &Machine, repository: Option<&CheckoutTops>) -> Vec<Layer> {
    let mut layers = vec![Layer::of_user_settings(&machine.claude_dir)];
    let main =
        repository.map(|repository| &*repository.main).filter(|main| *main != machine.folder);
    for folder in main.into_iter().chain([&*machine.folder]) {
        let hidden = unread(machine, repository, folder);
        let files =
            [(SETTINGS, settings::FILE), (LOCAL_SETTINGS, settings::LOCAL_FILE)].into_iter();
        let files = files.filter(|(path, _)| !hidden.contains(path));
        layers.push(Layer::of_json(
            Origin::Project,
            folder,
            files.map(|(path, target)| (path.into(), target)),
        ));
    }
    layers.push(managed_files(&machine.managed_dir));
    layers
}

/// Each folder that supplies something to the project, with the paths that it does not supply.
fn project_folders<'a>(
    machine: &'a Machine,
    repository: Option<&'a CheckoutTops>,
) -> Vec<(&'a Utf8Path, Vec<&'static str>)> {
    let start = &*machine.folder;
    let mut folders = Vec::from_iter(start.ancestors());
    let main = repository.map(|repository| &*repository.main);
    folders.extend(main.filter(|main| !start.starts_with(main)));
    let unread = |folder: &'a Utf8Path| (folder, unread(machine, repository, folder));
    let mut folders = Vec::from_iter(folders.into_iter().rev().map(unread));
    let has_memory = |(folder, hidden): &(&Utf8Path, Vec<&str>)| {
        MEMORY.iter().any(|path| !hidden.contains(path) && folder.join(path).exists())
    };
    // One CLAUDE.md in any of the folders keeps every AGENTS.md from loading.
    if folders.iter().any(has_memory) {
        for folder in folders.iter_mut().filter(|folder| !has_memory(folder)) {
            folder.1.extend(FALLBACK_MEMORY);
        }
    }
    folders
}

fn unread(
    machine: &Machine,
    repository: Option<&CheckoutTops>,
    folder: &Utf8Path,
) -> Vec<&'static str> {
    let (start, mut hidden) = (&*machine.folder, Vec::new());
    let is_main = repository.is_some_and(|repository| repository.main == folder);
    if folder != start {
        hidden.push(SETTINGS);
        hidden.extend((!is_main).then_some(LOCAL_SETTINGS));
    }
    if !start.starts_with(folder) {
        hidden.push(mcp::FILE);
    }
    match repository.filter(|repository| !folder.starts_with(&repository.top)) {
        // A worktree has its own copy of the instructions. It borrows only the prompts that it lacks.
        Some(CheckoutTops { top, main }) if folder.starts_with(main) => {
            hidden.extend(MEMORY.into_iter().chain(FALLBACK_MEMORY).chain([RULES]));
            hidden.extend(PROMPTS.into_iter().filter(|path| !is_main || top.join(path).exists()));
        }
        Some(_) => hidden.extend(PROMPTS),
        None if machine.home.starts_with(folder) && start.starts_with(&machine.home) => {
            hidden.extend(PROMPTS);
        }
        None => {}
    }
    // The user's own folder is read once, as the user's.
    if fs::resolve(&folder.join(".claude")) == fs::resolve(&machine.claude_dir) {
        let memory = MEMORY.into_iter().chain(FALLBACK_MEMORY);
        hidden.extend(memory.filter(|path| path.starts_with(".claude/")));
        hidden.extend([RULES, SETTINGS].into_iter().chain(PROMPTS));
    }
    hidden
}

/// The managed settings with their drop-ins in order, and the managed MCP servers.
fn managed_files(root: &Utf8Path) -> Layer {
    let entries = Folder::new(root).list(MANAGED_DROP_INS.into()).unwrap_or_default().into_iter();
    let drop_ins =
        entries.filter(|entry| entry.name.ends_with(".json") && !entry.name.starts_with('.'));
    let drop_ins = drop_ins.map(|entry| Utf8Path::new(MANAGED_DROP_INS).join(entry.name));
    let paths = [Utf8PathBuf::from(MANAGED_SETTINGS)].into_iter().chain(drop_ins);
    let paths =
        paths.map(|path| (path, settings::FILE)).chain([(MANAGED_SERVERS.into(), mcp::FILE)]);
    Layer::of_json(Origin::Managed, root, paths)
}
