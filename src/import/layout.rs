//! What kind of folder is being imported, and the plainest kind: skills.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Draft, Tree, plugin, private};
use crate::catalog::ModuleName;
use crate::claude::front_matter::FrontMatter;
use crate::fs;
use crate::refusal::refuse;

const SKILL: &str = "SKILL.md";
/// How far below the source a skill's folder is looked for.
const MAX_SKILL_DEPTH: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum Layout {
    #[strum(to_string = "a Claude folder")]
    Setup,
    #[strum(to_string = "a plugin")]
    Plugin,
    #[strum(to_string = "a folder of skills")]
    Skills,
}

impl Layout {
    /// The layout, and the folder that has it: `source` or its `.claude`.
    pub(super) fn of(source: &Utf8Path) -> Result<(Self, Utf8PathBuf)> {
        let has = |path: &str| source.join(path).exists();
        let is_setup = |dir: &Utf8Path| {
            ["rules", "commands", "agents", "skills", "settings.json"]
                .iter()
                .any(|name| dir.join(name).exists())
        };
        let inner = fs::resolve(&source.join(".claude"));
        let layout = if source.ends_with(".claude") {
            Self::Setup
        } else if has(plugin::MANIFEST) || has(plugin::HOOKS) {
            Self::Plugin
        } else if has(SKILL) {
            Self::Skills
        } else if is_setup(&inner) {
            return Ok((Self::Setup, inner));
        } else if is_setup(source) {
            Self::Setup
        } else if has(".claude-plugin/marketplace.json") && has("plugins") {
            refuse!(
                "{source} is a marketplace; import its plugins one by one, from {source}/plugins"
            );
        } else if !skills(source, "".into()).is_empty() {
            Self::Skills
        } else if has("CLAUDE.md") {
            Self::Setup
        } else {
            refuse!("{source} is not a `.claude` folder, a plugin or a folder of skills");
        };
        Ok((layout, source.to_owned()))
    }
}

/// The outermost folders at or below `below` that hold a skill.
fn skills(dir: &Utf8Path, below: &Utf8Path) -> Vec<Utf8PathBuf> {
    if dir.join(below).join(SKILL).exists() {
        return vec![below.to_owned()];
    }
    if below.iter().count() == MAX_SKILL_DEPTH {
        return Vec::new();
    }
    let inside =
        fs::list(&dir.join(below)).unwrap_or_default().into_iter().map(|name| below.join(name));
    inside
        .filter(|path| private::why_anywhere(path).is_none())
        .flat_map(|path| skills(dir, &path))
        .collect()
}

/// One skill, or any number in folders of any grouping. Each keeps all that is in its folder.
pub(super) fn read_skills(tree: &mut Tree, name: &ModuleName) -> Result<Draft> {
    let mut draft = Draft::default();
    let folders = skills(&tree.dir, "".into());
    for folder in &folders {
        let skill = folder.file_name().or(tree.dir.file_name()).unwrap_or(name.as_str());
        let target = Utf8Path::new("skills").join(skill);
        if draft.files.contains_key(&target.join(SKILL)) {
            tree.leave(folder, "another skill has this name");
            continue;
        }
        for (path, file) in tree.take(folder)? {
            draft.files.insert(target.join(path.strip_prefix(folder)?), file);
        }
        if let ([_], Some(file)) = (&folders[..], draft.files.get(&target.join(SKILL))) {
            let front = FrontMatter::parse(&fs::clean(file.text().unwrap_or_default().to_owned()));
            draft.description = front.text("description").map(|text| text.trim().to_owned());
        }
    }
    draft.papers = tree.papers()?;
    tree.leave_the_rest("is not part of a skill")?;
    Ok(draft)
}
