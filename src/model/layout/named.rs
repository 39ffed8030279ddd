//! The other files that a file of a set-up names: its imports, the scripts that it runs, and the
//! targets of its links.

use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem;

use super::{Layout, private};
use crate::base::fs;
use crate::base::json::Node;
use crate::base::text::lines_with;
use crate::base::tree::{self, FileTree};
use crate::model::catalog::{ExtensionKind, FileType, Module, ModuleFile};
use crate::model::claude::command::{self, CommandLine, is_script, is_script_ending};

/// The named files that belong to the set-up, relative to the module. They need not exist.
pub(super) fn by(module: &Module, file: &ModuleFile) -> Vec<Utf8PathBuf> {
    let mut named = run_by(module, file);
    named.retain(|path| module.layout == Layout::Plugin || !private::is_build_output(path));
    let Some(source) = &file.source else { return named };
    let is_wanted = |path: &Utf8PathBuf| belongs_to_setup(module, path);
    if file.entry.merge {
        let commands = file.fragment.iter().flat_map(commands);
        let words = commands.flat_map(|command| paths(module, &command.to_string()));
        named.extend(words.filter(|path| is_script(path) || is_wanted(path)));
    } else if file.is_markdown() {
        if file.is_instructions() || is_imported(module, file) {
            named.extend(file.imports().iter().map(|import| import.target.clone()));
        }
        named.extend(paths(module, &source.text).into_iter().filter(is_wanted));
        named.extend(file.links().iter().map(|link| link.target.clone()).filter(is_wanted));
    } else if is_script(&file.path) || file.executable {
        let beside =
            scripts_in(&source.text).map(|name| fs::normalize(&file.path.with_file_name(name)));
        let all = beside.chain(paths(module, &source.text));
        // Any other file that a script names may be its private data.
        named.extend(
            all.filter(|path| module.layout == Layout::Plugin || is_script(path)).filter(is_wanted),
        );
    }
    named.retain(|path| !path.starts_with(".."));
    named
}

/// The programs and scripts that the hooks of a settings file, or of front matter, run.
pub(super) fn run_by(module: &Module, file: &ModuleFile) -> Vec<Utf8PathBuf> {
    let in_front_matter = || file.front_matter.settings.as_ref()?.get("hooks");
    let settings = file.fragment.as_ref().or_else(in_front_matter);
    let mut run = Vec::new();
    for line in settings.into_iter().flat_map(commands) {
        let calls = line.calls();
        run.extend(command::started(&calls).filter_map(|word| module.path_in(word)));
        if module.layout == Layout::Plugin {
            let relative = command::relative_scripts(&calls).into_iter();
            run.extend(relative.flat_map(|word| meant_in_plugin(file, word)));
        }
    }
    run
}

/// The files of a plugin that the author of `file` may mean by a relative path: one from the top,
/// one beside that file, and one that was in `.claude` before the set-up became a plugin.
pub(crate) fn meant_in_plugin(file: &ModuleFile, word: &str) -> Vec<Utf8PathBuf> {
    let path = fs::normalize(word.into());
    let moved = path.strip_prefix(".claude").ok().map(Into::into);
    let all = [path, fs::normalize(&file.path.with_file_name(word))].into_iter().chain(moved);
    all.filter(|path| tree::is_inside(path)).collect()
}

/// The missing paths that a fresh clone is expected to lack: what a build creates, personal files,
/// the files of a submodule, and what git ignores. Each path comes after the file that names it.
pub(super) fn absent_by_design(
    tree: &dyn FileTree,
    layout: Layout,
    mut missing: Vec<(Utf8PathBuf, Utf8PathBuf)>,
) -> Vec<Utf8PathBuf> {
    missing.retain(|(_, path)| tree::is_inside(path) && path != "");
    if missing.is_empty() {
        return Vec::new();
    }
    let listed = tree.source(".gitmodules".into()).ok();
    let settings =
        listed.iter().flat_map(|file| file.text.lines()).filter_map(|line| line.split_once('='));
    let submodules = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim());
    let not_fetched = Vec::from_iter(
        submodules.filter(|&path| tree.list(path.into()).is_ok_and(|files| files.is_empty())),
    );
    // Git answers nothing if one path leads through a link or out of the repository.
    let asked =
        missing.iter().flat_map(|(namer, path)| [namer, path]).map(|path| tree.real_path(path));
    let asked = Vec::from_iter(asked.filter(|path| tree::is_inside(path)));
    let ignored = tree.ignored(&Vec::from_iter(asked.iter().map(Utf8PathBuf::as_path)));
    let is_ignored = |path: &Utf8Path| ignored.contains(&tree.real_path(path));
    let expected = missing.into_iter().filter(|(namer, path)| {
        // A file that git ignores exists on this machine alone, and so must what it names.
        (is_ignored(path) && !is_ignored(namer))
            || private::is_build_output(path)
            || private::is_personal(path)
            || private::is_client_state(path, layout)
            || not_fetched.iter().any(|folder| path.starts_with(folder))
            || (layout == Layout::ClaudeFolder && is_made_by_chezmoi(tree, path))
    });
    expected.map(|(_, path)| path).collect()
}

/// Among dotfiles that chezmoi manages, a file's name also says how it is installed.
fn is_made_by_chezmoi(tree: &dyn FileTree, path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let beside = tree.list(path.parent().unwrap_or(path)).unwrap_or_default();
    beside.iter().any(|entry| {
        let prefixes = ["private_", "readonly_", "executable_", "symlink_"];
        let source = entry.name.trim_end_matches(".tmpl");
        prefixes.iter().fold(source, |rest, prefix| rest.trim_start_matches(*prefix)) == name
    })
}

/// The command line of every hook, status line and MCP server at any depth of `node`. One for
/// PowerShell is among them, since its script belongs to the set-up too.
fn commands(node: &Node) -> Vec<CommandLine<'_>> {
    let own = CommandLine::of(node).or_else(|| node.text("command").map(CommandLine::Shell));
    own.into_iter().chain(node.children().flat_map(commands)).collect()
}

/// The paths in a text that start at the top of the module, such as `${CLAUDE_PLUGIN_ROOT}/a.sh`.
pub(crate) fn paths(module: &Module, text: &str) -> Vec<Utf8PathBuf> {
    let lines = lines_with(text, [".claude/", "CLAUDE_P"]);
    let lines = Vec::from_iter(lines.map(|line| line.replace("\"/", "/")));
    let words = lines.iter().flat_map(|line| words(line));
    words.filter_map(|word| module.path_in(word.trim_end_matches('.'))).collect()
}

/// The scripts that a script may find beside itself, as in `. "$(dirname "$0")/../lib/log.sh"`.
pub(crate) fn scripts_in(text: &str) -> impl Iterator<Item = &str> {
    // Going from dot to dot is many times faster than looking at every word.
    let ends = memchr::memchr_iter(b'.', text.as_bytes()).filter_map(|dot| {
        let (ending, after) = text[dot + 1..]
            .split_at(text[dot + 1..].bytes().take_while(u8::is_ascii_alphanumeric).count());
        let ends_word = after.chars().next().is_none_or(parts_words);
        (ends_word && is_script_ending(ending)).then_some(text.len() - after.len())
    });
    let words =
        ends.filter_map(|end| text[..end].rsplit(parts_words).next()).map(|word| {
            match word.strip_prefix('$') {
                Some(variable) => variable.split_once('/').map_or("", |(_, path)| path),
                None => word,
            }
        });
    words.map(|word| word.trim_start_matches('/')).filter(|&word| is_script(word.into()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(parts_words)
}

fn parts_words(c: char) -> bool {
    !c.is_ascii_alphanumeric() && (c.is_whitespace() || "\"'`()[]<>=;,|&@!*".contains(c))
}

/// A plugin is all set-up. Elsewhere, a named file may be the application's or hold private data,
/// so only scripts and Markdown in the Claude folder count.
fn belongs_to_setup(module: &Module, path: &Utf8Path) -> bool {
    let is_code_or_prose = is_script(path) || path.extension() == Some("md");
    match module.layout {
        Layout::Project => is_code_or_prose && path.iter().any(|part| part == ".claude"),
        Layout::ClaudeFolder => is_code_or_prose,
        _ => true,
    }
}

/// Whether instructions import this file, so that the client follows its imports too.
fn is_imported(module: &Module, file: &ModuleFile) -> bool {
    let may_import = |other: &&ModuleFile| other.is_instructions() || other.component.is_none();
    let mut importers = module.files.iter().filter(may_import).filter(|other| other.is_markdown());
    file.component.is_none()
        && matches!(module.layout, Layout::Project | Layout::ClaudeFolder)
        && !file.imports().is_empty()
        && importers.any(|other| other.imports().iter().any(|import| import.target == *file.path))
}

/// The files that the client loads or runs, and those that they name, directly or through each other.
pub(super) fn needed(module: &Module) -> Vec<&Utf8Path> {
    let is_run = |file: &ModuleFile| {
        module.extensions.iter().any(|extension| match extension.kind {
            ExtensionKind::Program => extension.source.path == file.origin,
            ExtensionKind::HookModule => extension.name == file.path.as_str(),
            _ => extension.command().is_some_and(|line| line.contains(file.path.as_str())),
        })
    };
    let (mut needed, mut rest): (Vec<_>, Vec<_>) =
        module.files.iter().partition(|file| file.is_loaded() || is_run(file));
    let mut next = 0;
    while let Some(&namer) = needed.get(next) {
        needed.extend(rest.extract_if(.., |file| names(namer, file)));
        next += 1;
    }
    needed.into_iter().map(|file| file.origin.as_path()).collect()
}

/// Whether one file holds the name of another, or of the whole folder that the other is in.
fn names(namer: &ModuleFile, file: &ModuleFile) -> bool {
    let text = namer.bytes();
    let is_name =
        |byte: Option<&u8>| byte.is_some_and(|&c| c.is_ascii_alphanumeric() || b"_-".contains(&c));
    let has_word = |word: &str| {
        memmem::find_iter(text, word)
            .any(|at| !is_name(text[..at].last()) && !is_name(text.get(at + word.len())))
    };
    let folder = file.path.parent().filter(|folder| !namer.path.starts_with(folder));
    let is_skill_material = file.entry.kind == Some(FileType::SkillReference);
    // A script imports another without its ending.
    let is_code = is_script(&namer.path) && is_script(&file.path);
    file.path.file_name().is_some_and(has_word)
        || (is_code && file.path.file_stem().is_some_and(has_word))
        || (is_skill_material
            && folder
                .and_then(Utf8Path::file_name)
                .is_some_and(|name| has_word(&format!("{name}/"))))
}
