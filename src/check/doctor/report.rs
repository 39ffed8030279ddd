//! The result of an examination, for people and for programs.

use anstyle::Style;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::loads::{LoadRow, Loads, RowKind};
use super::usage;
use crate::base::diagnostic::{Diagnostic, Summary, format};
use crate::base::fs;
use crate::base::text::{count, first_few, one_line, printable};
use crate::model::session::{Machine, Mode, Origin};

/// How many characters of names one row of the overview has room for.
const NAMES_WIDTH: usize = 52;
/// More plugins than this share one row of the overview.
const MAX_PLUGIN_ROWS: usize = 3;
/// A longer cell pushes the rest of its own row to the right, and no other.
const MAX_COLUMN_WIDTH: usize = 32;
const BOLD: Style = Style::new().bold();

#[derive(Debug)]
pub(crate) struct DoctorReport {
    pub(super) loads: Loads,
    /// The estimate for all files. What hooks print and what servers offer is not known.
    pub(super) tokens: usize,
    /// Sorted. A path is relative inside the session's folder, and absolute elsewhere.
    pub(crate) findings: Vec<Diagnostic>,
    pub(super) mode: Mode,
    /// Whether the user has trusted the folder, without which its allow rules do not apply.
    pub(super) is_trusted: bool,
    /// How many files were checked.
    pub(super) files: usize,
    /// How many transcripts were read, if the uses have been counted.
    pub(super) transcripts: Option<usize>,
}

/// How much is said about what loads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// A row for each kind and origin.
    Overview,
    /// A row for each item.
    All,
}

impl DoctorReport {
    /// Adds the uses in recent transcripts, and returns why any of those could not be read.
    pub(crate) fn count_uses(&mut self, machine: &Machine, now: Timestamp) -> Vec<fs::FileError> {
        let folder = machine.claude_dir.join("projects");
        let (transcripts, errors) = usage::count(&folder, now, &mut self.loads);
        self.transcripts = Some(transcripts);
        errors
    }

    pub(crate) fn json(&self) -> Value {
        let mut checked = format::json(&self.findings);
        checked["summary"]["files"] = self.files.into();
        json!({
            "formatVersion": 1,
            "tokens": self.tokens,
            "permissionMode": self.mode,
            "trusted": self.is_trusted,
            "diagnostics": checked["diagnostics"],
            "summary": checked["summary"],
            "loads": self.loads,
        })
    }

    /// The problems, then what loads, then the totals.
    pub(crate) fn human(&self, detail: Detail, machine: &Machine) -> String {
        let findings = self.findings.iter().cloned().map(|finding| Diagnostic {
            path: machine.show(&machine.folder.join(&finding.path)).into(),
            ..finding
        });
        let problems = format::human_from("doctor", &findings.collect_vec());
        let folder = one_line(&machine.show(&machine.folder), usize::MAX);
        let mut lines = Vec::new();
        if self.sections().next().is_none() {
            lines.push(format!("In {folder}, Claude Code loads nothing but what is built in."));
        } else {
            lines.push(format!("{BOLD}In {folder}, Claude Code loads:{BOLD:#}"));
            lines.extend(match (detail, self.transcripts) {
                (Detail::Overview, None) => table(self.overview(), [2, 3]),
                (_, None) => table(self.each_item(detail, machine), [2, 2]),
                (_, Some(_)) => table(self.each_item(detail, machine), [2, 3]),
            });
            lines.push(String::new());
            lines.extend(self.transcripts.map(|transcripts| self.unused(transcripts)));
            let tokens = count(self.tokens, "token");
            lines.push(format!("Every session starts with about {tokens} from these files."));
        }
        let trust = if self.is_trusted {
            "trusted"
        } else {
            "not trusted yet, so the project's allow rules do not apply"
        };
        lines.push(format!("The permission mode is `{}`. This folder is {trust}.", self.mode));
        format!("{problems}{}\n{}", lines.join("\n"), Summary::of(&self.findings))
    }

    fn sections(&self) -> impl Iterator<Item = (&RowKind, &Vec<LoadRow>)> {
        self.loads.iter().filter(|(_, rows)| !rows.is_empty())
    }

    fn overview(&self) -> Vec<Vec<String>> {
        let mut rows = vec![["", "from", "count", "tokens", ""].map(String::from).into()];
        for (section, items) in self.sections() {
            let mut title = section.to_string();
            let plugins = items.iter().filter_map(|item| item.plugin.as_ref()).unique().count();
            let by_origin = items.iter().into_group_map_by(|item| match origin(item) {
                (key @ (true, _), _) if plugins > MAX_PLUGIN_ROWS => {
                    (key, count(plugins, "plugin"))
                }
                own => own,
            });
            for ((_, origin), items) in by_origin.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
                let tokens = items.iter().filter_map(|item| item.tokens).reduce(|a, b| a + b);
                let names = items.iter().map(|item| match section {
                    RowKind::Memory => item.path.file_name().unwrap_or_default(),
                    RowKind::Hooks => item.name.split(':').next().unwrap_or_default(),
                    _ => &item.name,
                });
                let names = if *section == RowKind::Permissions {
                    let lists = items.iter().filter_map(|item| item.decision).dedup_with_count();
                    lists.map(|(rules, decision)| format!("{rules} {decision}")).join(", ")
                } else {
                    abridged(&names.unique().collect_vec())
                };
                let title = std::mem::take(&mut title);
                rows.push(vec![title, origin, items.len().to_string(), number(tokens), names]);
            }
        }
        rows
    }

    /// With uses, what costs most for the least use comes first.
    fn each_item(&self, detail: Detail, machine: &Machine) -> Vec<Vec<String>> {
        let row = |title: &str, origin: &str, [tokens, uses]: [String; 2], name: &str, path| {
            let uses = self.transcripts.map(|_| uses);
            let cells = [title.to_owned(), origin.to_owned(), tokens].into_iter().chain(uses);
            cells.chain([name.to_owned(), path]).collect_vec()
        };
        let file = if detail == Detail::All { "file" } else { "" };
        let mut rows =
            vec![row("", "from", ["tokens", "uses"].map(Into::into), "name", file.into())];
        for (section, items) in self.sections() {
            let mut title = section.to_string();
            let shown = items.iter().filter(|item| detail == Detail::All || item.uses.is_some());
            let cost =
                |item: &LoadRow| item.uses.map(|uses| (uses, std::cmp::Reverse(item.tokens)));
            for item in shown.sorted_by_key(|item| cost(item)) {
                let path = Some(machine.show(&item.path)).filter(|path| *path != item.name);
                let path = path.filter(|_| detail == Detail::All).unwrap_or_default();
                let numbers = [item.tokens, item.uses].map(number);
                rows.push(row(
                    &std::mem::take(&mut title),
                    &origin(item).1,
                    numbers,
                    &label(item),
                    path,
                ));
            }
        }
        rows
    }

    fn unused(&self, transcripts: usize) -> String {
        let days = usage::DAYS;
        if transcripts == 0 {
            return format!("There is no transcript of the last {days} days to count uses in.");
        }
        let items = self.sections().flat_map(|(_, items)| items);
        let unused = items.filter(|item| item.uses == Some(0)).collect_vec();
        let tokens: usize = unused.iter().filter_map(|item| item.tokens).sum();
        format!(
            "Not used in {} of the last {days} days: {}, at about {} a session.",
            count(transcripts, "transcript"),
            count(unused.len(), "item"),
            count(tokens, "token"),
        )
    }
}

/// An item's name with all that qualifies it.
fn label(item: &LoadRow) -> String {
    let parts = [
        item.decision.map(|decision| decision.to_string()),
        Some(item.name.clone()),
        item.runs.clone(),
        item.within.as_ref().map(|prompt| format!("(in {prompt})")),
        item.needs_approval.then(|| "(needs approval)".to_owned()),
    ];
    parts.iter().flatten().map(|part| one_line(part, NAMES_WIDTH)).join("  ")
}

/// An item's origin in words, with a key that sorts plugins last.
fn origin(item: &LoadRow) -> ((bool, Origin), String) {
    let words = match &item.plugin {
        Some(plugin) => format!("plugin {plugin}"),
        None => item.origin.to_string(),
    };
    ((item.plugin.is_some(), item.origin), words)
}

fn number(number: Option<usize>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

/// As many names as fit into a row, and the number of the others.
fn abridged(names: &[&str]) -> String {
    let widths = names.iter().scan(0, |width, name| {
        *width += name.chars().count() + ", ".len();
        Some(*width)
    });
    first_few(names, widths.take_while(|&width| width <= NAMES_WIDTH).count().max(1))
}

/// Aligns the cells of each column. Those of the two `numeric` columns go to the right.
fn table(rows: Vec<Vec<String>>, numeric: [usize; 2]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = (0..rows[0].len()).filter_map(width).collect_vec();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            // A name comes from a file, and must not send commands to the terminal.
            let cell = printable(cell);
            let width = width.min(MAX_COLUMN_WIDTH);
            if numeric.contains(&column) {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        });
        format!("  {}", cells.format("  ")).trim_end().to_owned()
    });
    lines.collect()
}
