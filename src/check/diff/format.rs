//! Writes changes for a terminal, or as Markdown.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::account::Account;
use super::changes::{ChangeStatus, Changes, ItemChange, Tokens};
use super::inventory::ItemKind;
use super::permissions::ChangedCall;
use super::report::DiffReport;
use super::subject::SubjectReport;
use crate::base::text::{self, count};

const SAFETY: &str = "Changes that matter for safety";
const NOT_ANALYSED: &str = "Not analysed, so read these yourself";
const OTHER: &str = "Other changes";
const TOKENS: &str = "Estimated tokens per session";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Medium {
    /// Plain text with ANSI styles.
    Terminal,
    Markdown,
}

impl Display for Changes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return Ok(());
        }
        f.write_str(&Medium::Terminal.sections(&[(None, self)]).join("\n"))
    }
}

impl Display for DiffReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&Medium::Terminal.report(self))
    }
}

impl DiffReport {
    /// The report for a pull request. Everything that an author wrote is in a code span, so it can
    /// become neither HTML, a link nor a mention.
    pub(crate) fn to_markdown(&self) -> String {
        format!("## Changes to the Claude Code set-up\n\n{}", Medium::Markdown.report(self))
    }
}

impl Medium {
    fn report(self, report: &DiffReport) -> String {
        let parts = report.subjects.iter().map(|part| (Some(self.subject(part)), &part.changes));
        let unread = (report.not_analysed())
            .map(|(path, why)| self.entry(&self.quote(&format!("{path} {why}"))));
        let mut blocks = Vec::from_iter(self.section(NOT_ANALYSED, unread.collect()));
        blocks.extend(self.sections(&parts.collect_vec()));
        let warnings = report.warnings.iter().map(|warning| self.entry(&self.quote(warning)));
        blocks.extend(self.section("Warnings", warnings.collect()));
        blocks.push(self.summary(report));
        blocks.join("\n")
    }

    fn summary(self, report: &DiffReport) -> String {
        let since = match (&report.revision, &report.commit) {
            (None, _) => "in the plugin updates that could be compared".to_owned(),
            (Some(revision), Some(_)) => format!("since {}", self.quote(revision)),
            (Some(_), None) => "since the empty repository".to_owned(),
        };
        let listed = report.subjects.iter().map(|subject| subject.changes.changes.len().max(1));
        let total = count(listed.sum::<usize>() + report.not_analysed().count(), "change");
        let verdict = match report.safety_count() {
            _ if report.is_empty() => format!("No changes {since}.\n"),
            0 => format!("{total} {since}; none matters for safety.\n"),
            1 => format!("{total} {since}; 1 matters for safety.\n"),
            several => format!("{total} {since}; {several} matter for safety.\n"),
        };
        match report.paths.iter().filter(|path| path.account == Account::Outside).count() {
            0 => verdict,
            1 => format!("{verdict}1 changed file lies outside the set-up.\n"),
            several => format!("{verdict}{several} changed files lie outside the set-up.\n"),
        }
    }

    /// The changes of all subjects that matter for safety, then the others, and then the tokens.
    fn sections(self, parts: &[(Option<String>, &Changes)]) -> Vec<String> {
        let list = |safety: bool| {
            let lists = parts.iter().filter_map(|(subject, changes)| {
                let lines = self.list(changes, safety);
                let is_shown = !lines.is_empty() || (!safety && changes.is_empty());
                let heading = subject.iter().map(|subject| match self {
                    Self::Terminal => format!("{subject}\n"),
                    Self::Markdown => format!("#### {subject}\n\n"),
                });
                is_shown.then(|| heading.chain([lines]).collect::<String>())
            });
            lists.collect_vec().join(if self == Self::Markdown { "\n" } else { "" })
        };
        let tokens = parts.iter().filter_map(|(subject, changes)| {
            let Tokens { before, after } = changes.tokens;
            let subject = subject.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            let growth = after.cast_signed() - before.cast_signed();
            (growth != 0).then(|| self.entry(&format!("{subject}{before} → {after} ({growth:+})")))
        });
        let sections = [(SAFETY, list(true)), (OTHER, list(false)), (TOKENS, tokens.collect())];
        sections.into_iter().filter_map(|(title, body)| self.section(title, body)).collect()
    }

    /// The changes that matter for safety, or else the others.
    fn list(self, changes: &Changes, safety: bool) -> String {
        let groups = changes.changes.chunk_by(ItemChange::is_grouped_with);
        let mut lines = String::new();
        for group in groups.filter(|group| group[0].safety == safety) {
            if !changes.length.counts(group) {
                lines.extend(group.iter().map(|change| self.change(change)));
                continue;
            }
            let ItemChange { kind, status, .. } = group[0];
            let noun =
                if kind == ItemKind::Code { "code file".to_owned() } else { kind.to_string() };
            let counted = count(group.len(), &noun);
            lines += &self.entry(&format!("{counted} {status}; `--dry-run` lists them"));
        }
        lines
    }

    fn section(self, title: &str, body: String) -> Option<String> {
        let bold = Style::new().bold();
        (!body.is_empty()).then(|| match self {
            Self::Terminal => format!("{bold}{title}{bold:#}\n{body}"),
            Self::Markdown => format!("### {title}\n\n{body}"),
        })
    }

    fn subject(self, SubjectReport { subject, status, .. }: &SubjectReport) -> String {
        let name = subject.name.as_ref().map(|name| self.quote(name));
        let status = (*status != ChangeStatus::Changed).then(|| format!("({status})"));
        [subject.kind.to_string()].into_iter().chain(name).chain(status).join(" ")
    }

    fn change(self, change: &ItemChange) -> String {
        let ItemChange { status, kind, name, within, file, .. } = change;
        // A file's path in the repository says all that its shorter name does.
        let is_file = matches!(
            kind,
            ItemKind::HookScript | ItemKind::GateSettings | ItemKind::Code | ItemKind::File
        );
        let name = if is_file && file.ends_with(name) { file } else { name };
        let mut line = kind.to_string();
        line.extend((*kind != ItemKind::Version).then(|| format!(" {}", self.quote(name))));
        line.extend(within.as_ref().map(|within| format!(" in {}", self.quote(within))));
        let mut details = self.values(change);
        // A value that has no keys of its own fits on the same line.
        line.extend(details.shift_remove("").map(|value| format!(": {value}")));
        let remarks = (file != name && !file.is_empty()).then(|| self.quote(file));
        let remarks = remarks.into_iter().chain(change.note.clone()).join("; ");
        let remarks = if remarks.is_empty() { remarks } else { format!(" ({remarks})") };
        let (mark, colour) = match status {
            ChangeStatus::Added => ('+', AnsiColor::Green.on_default()),
            ChangeStatus::Changed => ('~', AnsiColor::Yellow.on_default()),
            ChangeStatus::Removed => ('-', AnsiColor::Red.on_default()),
        };
        let dim = Style::new().dimmed();
        let (line, indent) = match self {
            Self::Terminal => {
                (format!("{colour}{mark}{colour:#} {line}{dim}{remarks}{dim:#}"), "    ")
            }
            Self::Markdown => (format!("**{status}** {line}{remarks}"), "  "),
        };
        let details = (details.iter()).map(|(key, value)| {
            format!("{indent}{}", self.entry(&format!("{}: {value}", self.quote(key))))
        });
        let call =
            change.call.iter().map(|call| format!("{indent}{}", self.entry(&self.call(call))));
        [self.entry(&line)].into_iter().chain(details).chain(call).collect()
    }

    fn call(self, ChangedCall { tool, input, before, after }: &ChangedCall) -> String {
        let call = match tool.as_str() {
            "Bash" => self.quote(input),
            _ => self.quote(format!("{tool} {input}").trim_end()),
        };
        let tick = if self == Self::Terminal { "`" } else { "" };
        format!("{tick}{call}{tick} was {before}, is now {after}")
    }

    /// Each part of an item's value by its key, as `old → new` where it has changed.
    fn values(self, change: &ItemChange) -> IndexMap<String, String> {
        if change.kind == ItemKind::Module && change.status != ChangeStatus::Changed {
            return IndexMap::new();
        }
        let [before, after] = [&change.before, &change.after].map(|value| {
            IndexMap::<_, _>::from_iter(value.iter().flat_map(|value| leaves(String::new(), value)))
        });
        let show = |value: Option<&&Value>| match value {
            None => "unset".to_owned(),
            Some(Value::String(text)) if !text.trim().is_empty() => self.quote(text),
            Some(other) => self.quote(&other.to_string()),
        };
        let values = after.keys().chain(before.keys()).filter_map(|key| {
            let (old, new) = (before.get(key), after.get(key));
            let value = match change.status {
                ChangeStatus::Changed if old != new => format!("{} → {}", show(old), show(new)),
                // Nearly every hook has this type, and its `command` says so already.
                _ if key == "type" && new.or(old).is_some_and(|kind| **kind == "command") => {
                    return None;
                }
                _ => show(new.or(old)),
            };
            Some((key.clone(), value))
        });
        values.collect()
    }

    /// One line of a list.
    fn entry(self, text: &str) -> String {
        format!("{}{text}\n", if self == Self::Markdown { "- " } else { "  " })
    }

    /// An author's text, with escapes for line breaks and for characters that cannot be seen. It is
    /// never cut short, since the end of a command matters as much as its start.
    fn quote(self, written: &str) -> String {
        let mut visible = String::new();
        for c in written.chars() {
            match c {
                '"' | '\'' | '\\' => visible.push(c),
                _ => visible.extend(c.escape_debug()),
            }
        }
        match self {
            _ if visible.trim().is_empty() => "\"\"".to_owned(),
            Self::Terminal => visible,
            Self::Markdown => text::code(&visible),
        }
    }
}

/// The values inside nested objects, each with a path such as `env.PORT`.
fn leaves(path: String, value: &Value) -> Vec<(String, &Value)> {
    let Value::Object(members) = value else { return vec![(path, value)] };
    let dot = if path.is_empty() { "" } else { "." };
    members.iter().flat_map(|(key, member)| leaves(format!("{path}{dot}{key}"), member)).collect()
}
