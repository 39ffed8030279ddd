//! A new record: its template with what ccgm knows filled in, under a name and an id that are free.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::ToSpan;
use jiff::civil::Date;

use crate::base::fs::{self, Optional};
use crate::base::refusal::refuse;
use crate::base::text::first_free;
use crate::base::text::{one_line, template};
use crate::model::config::Config;
use crate::model::records::{RecordId, RecordKind, is_placeholder, slug, written};

const MAX_TITLE_CHARS: usize = 1000;

#[derive(Debug)]
pub(crate) struct NewRecord {
    /// Relative to the root.
    pub(crate) path: Utf8PathBuf,
    pub(crate) id: Option<RecordId>,
}

/// Where a workspace keeps its own template of a record, and the one that it starts with.
pub(super) fn template(kind: RecordKind) -> (&'static str, &'static str) {
    let (path, built_in) = match kind {
        RecordKind::Signal => ("templates/signal.md", template!("workspace/records/signal.md")),
        RecordKind::Idea => ("templates/idea.md", template!("workspace/records/idea.md")),
        RecordKind::Experiment => {
            ("templates/experiment.md", template!("workspace/records/experiment.md"))
        }
        RecordKind::Interview => {
            ("templates/interview.md", template!("workspace/records/interview.md"))
        }
    };
    (path, built_in.source)
}

pub(crate) fn create(
    root: &Utf8Path,
    kind: RecordKind,
    title: &str,
    today: Date,
) -> Result<NewRecord> {
    let title = one_line(title, usize::MAX);
    if !(1..=MAX_TITLE_CHARS).contains(&title.chars().count()) {
        refuse!("a title has 1 to {MAX_TITLE_CHARS} characters");
    }
    let days = Config::load(root)?.workspace.max_experiment_days;
    let deadline = today.saturating_add(i64::from(days.min(u16::MAX.into())).days());
    let (own, built_in) = template(kind);
    let template = fs::read_text(&root.join(own)).optional()?.unwrap_or_else(|| built_in.into());

    // Held until the file exists, from when on its id and its name count as taken.
    let _lock = fs::lock(root)?;
    let id = kind.prefix().map(|prefix| RecordId::next(root, prefix));
    let Some(text) = (Known { id, title: &title, today, deadline }).fill(&template) else {
        refuse!("{own} has no front matter between two `---` lines; fix it, or remove it");
    };
    let slug = slug(&title);
    let path = first_free(|suffix| {
        let path = Utf8Path::new(kind.folder()).join(match (kind, id) {
            (RecordKind::Idea, _) => format!("{slug}{suffix}/idea.md"),
            (RecordKind::Experiment, Some(id)) => format!("{id}-{slug}{suffix}.md"),
            _ => format!("{today}-{slug}{suffix}.md"),
        });
        root.join(&path).symlink_metadata().is_err().then_some(path)
    });
    fs::write_new(&root.join(&path), text.as_bytes(), 0o644)?;
    Ok(NewRecord { path, id })
}

/// The values that need no author.
struct Known<'a> {
    id: Option<RecordId>,
    title: &'a str,
    today: Date,
    deadline: Date,
}

impl Known<'_> {
    /// `None` when the template has no front matter.
    fn fill(&self, template: &str) -> Option<String> {
        let lines: Vec<_> = template.split_inclusive('\n').collect();
        let mut fences = (0..lines.len()).filter(|&at| lines[at].trim() == "---");
        let end = fences.next().filter(|&at| at == 0).and(fences.next())?;
        let mut text = String::from("---\n");
        if let Some(id) = self.id {
            text += &format!("id: {id}\n");
        }
        for &line in lines[1..end].iter().filter(|line| !line.starts_with("id:")) {
            text += self.field(line).as_deref().unwrap_or(line);
        }
        Some(text + &lines[end..].concat().replace("<title>", self.title))
    }

    /// The line with its value, if it is a field that is known.
    fn field(&self, line: &str) -> Option<String> {
        let (key, value) = line.split_once(':')?;
        let value = match key {
            "title" => written(self.title).into_owned(),
            "captured" | "created" | "updated" | "date" => self.today.to_string(),
            "deadline" if is_placeholder(value) => self.deadline.to_string(),
            _ => return None,
        };
        Some(format!("{key}: {value}\n"))
    }
}
