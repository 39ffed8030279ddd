//! A `.claude` folder. It is full of private state, so only what is known to be configuration is
//! taken, and then the scripts and imports that this names.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::Value;

use super::{Draft, File, Tree, private, relocate};
use crate::claude::{folder, memory, settings};
use crate::fs::{self, Confined};

#[rustfmt::skip]
const CONFIGURATION: [&str; 10] = [
    "CLAUDE.md", "agents", "bin", "commands", "hooks", "lib", "output-styles", "rules", "scripts",
    "skills",
];
const SCRIPT_ENDINGS: [&str; 9] = ["bash", "cjs", "js", "mjs", "pl", "py", "rb", "sh", "ts"];

pub(super) fn read(tree: &mut Tree, home: Option<&Utf8Path>) -> Result<Draft> {
    let mut draft = Draft::default();
    if let Some(Value::Object(settings)) = tree.json(settings::FILE.into())? {
        draft.settings = settings;
    }
    let absolute = home.map(|home| home.join(".claude")).into_iter().chain([tree.dir.clone()]);
    let absolute = absolute.map(|folder| format!("{folder}/")).collect_vec();
    let spellings = absolute.iter().map(String::as_str).collect_vec();
    relocate::each_handler(&mut draft.settings, |handler| {
        relocate::handler(handler, &spellings, &|rest| format!(".claude/{rest}"));
    });
    let commands = relocate::commands(&draft.settings);
    let mut wanted = scripts(&tree.dir, commands.iter().flat_map(|command| mentioned(command)));
    wanted.extend(CONFIGURATION.map(Into::into));
    while let Some(path) = wanted.pop() {
        let is_inside = path.as_str().parse::<Confined>().is_ok();
        if !is_inside || private::why(&path).is_some() || path == settings::FILE {
            continue;
        }
        for (path, file) in tree.take(&path)? {
            if path.extension() == Some("jsonl") && !path.starts_with("skills") {
                tree.leave(path, "history");
                continue;
            }
            wanted.extend(named_by(&tree.dir, &path, &file));
            draft.files.insert(path, file);
        }
    }
    draft.papers = tree.papers()?;
    tree.leave_the_rest("is not configuration, nor a script or import of it")?;
    Ok(draft)
}

/// The scripts that a file runs and the files that it imports.
fn named_by(dir: &Utf8Path, path: &Utf8Path, file: &File) -> Vec<Utf8PathBuf> {
    let text = file.text().unwrap_or_default();
    let imports = if path.extension() == Some("md") { memory::imports(text) } else { Vec::new() };
    let imports = imports.into_iter().filter_map(|import| memory::resolve(path, import));
    let imports = imports.filter(|import| dir.join(import).is_file());
    // As in `. "$(dirname "$0")/../utils/log.sh"`.
    let words = text.split(|c: char| c.is_whitespace() || "\"'`(){};".contains(c));
    let upward = words.map(|word| word.trim_start_matches('/')).filter(|it| it.starts_with("../"));
    let beside = upward.map(|word| path.with_file_name(word));
    imports.chain(scripts(dir, mentioned(text).chain(beside))).collect()
}

fn mentioned(text: &str) -> impl Iterator<Item = Utf8PathBuf> {
    folder::mentions(text).map(|found| found.target.into())
}

/// Any other file that a text names may be its private data.
fn scripts(dir: &Utf8Path, named: impl Iterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    let is_script = |path: &Utf8PathBuf| {
        let has_ending = path.extension().is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending));
        dir.join(path)
            .metadata()
            .is_ok_and(|file| file.is_file() && (has_ending || fs::is_executable(&file)))
    };
    named.map(|path| fs::normalize(&path)).filter(is_script).collect()
}
