//! Sets a workspace up: the founder's starting files, and the module `idea-engine` through the
//! installer.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;
use strum::VariantArray;

use super::draft;
use crate::claude::settings;
use crate::install::{self, Verb};
use crate::records::Kind;
use crate::scaffold::{Folder, Outcome, Step};
use crate::text::{Template, count, template};
use crate::{config, fs};

const MODULE: &str = "idea-engine";
const CLAUDE_DIR: &str = ".claude";

const FILES: [(&str, Template); 8] = [
    (config::FILE, template!("workspace/config.toml")),
    ("CLAUDE.md", template!("workspace/instructions.md")),
    (".gitignore", template!("workspace/gitignore")),
    ("founder/README.md", template!("workspace/founder/README.md")),
    ("founder/profile.md", template!("workspace/founder/profile.md")),
    ("founder/constraints.md", template!("workspace/founder/constraints.md")),
    ("founder/channels.md", template!("workspace/founder/channels.md")),
    ("library/README.md", template!("workspace/library.md")),
];

pub(crate) fn init(folder: &Folder, now: Timestamp) -> Result<Vec<Step>> {
    // The installer goes first: it alone may refuse, and then nothing has been written.
    let installed = install_module(folder, now)?;
    let files = FILES.into_iter().map(|(path, template)| (path, template.source));
    let files = files.chain(Kind::VARIANTS.iter().copied().map(draft::template));
    let mut steps =
        files.map(|(path, text)| folder.seed(path, text)).collect::<Result<Vec<_>>>()?;
    steps.extend(installed);
    steps.push(folder.index()?);
    Ok(steps)
}

fn install_module(folder: &Folder, now: Timestamp) -> Result<Vec<Step>> {
    if folder.is_linked(CLAUDE_DIR) {
        return Ok(vec![Step { path: CLAUDE_DIR.into(), outcome: Outcome::LINKED }]);
    }
    let &Folder { ref root, force, dry_run } = folder;
    let swapped = python_hooks(&root.join(CLAUDE_DIR).join(settings::FILE));
    let options = install::Options { force, dry_run, now, obsolete_hook: is_python_hook };
    let report = install::built_in_module(MODULE, root, &options)?;

    let step =
        |target: &Utf8Path, outcome| Step { path: Utf8Path::new(CLAUDE_DIR).join(target), outcome };
    let backup = report.backup.as_deref().map(|dir| dir.strip_prefix(root).unwrap_or(dir));
    // The installer's own manifest is no news.
    let changes = report.changes.iter().filter(|change| change.verb != Verb::Write);
    let changed = changes.map(|change| {
        let swap = (swapped > 0 && change.target.as_str() == settings::FILE)
            .then(|| format!("replaces {} of the Python engine", count(swapped, "hook")));
        let remark =
            swap.into_iter().chain(backup.map(|dir| format!("backup in {dir}"))).join("; ");
        let outcome = match change.verb {
            Verb::Remove => Outcome::Updated(format!("removed; {remark}")),
            _ if change.replaces() => Outcome::Updated(remark),
            _ => Outcome::Added,
        };
        step(&change.target, outcome)
    });
    let kept = report.kept.iter().map(|target| {
        let is_linked = folder.is_linked(&format!("{CLAUDE_DIR}/{target}"));
        step(target, if is_linked { Outcome::LINKED } else { Outcome::NEEDS_FORCE })
    });
    Ok(changed.chain(kept).collect())
}

/// How many hooks of the Python engine are registered. The installer reports unreadable settings.
fn python_hooks(file: &Utf8Path) -> usize {
    let text = fs::read_text(file).unwrap_or_default();
    let value: Value = serde_json::from_str(&text).unwrap_or_default();
    settings::registrations(&value).iter().filter(|hook| is_python_hook(hook.runs)).count()
}

/// Whether a hook's command is one of the Python engine's four, which ours replace.
fn is_python_hook(command: &str) -> bool {
    let calls = |name| command.contains(&format!(" hook {name}"));
    command.contains("engine.py")
        && ["session-start", "pre-write", "post-write", "stop"].into_iter().any(calls)
}
