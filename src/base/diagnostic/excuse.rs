//! An excuse is a comment that silences one rule on the next line:
//! `<!-- ccgm-ignore RULE: reason -->` in Markdown, and `# ccgm-ignore RULE: reason` in front matter
//! or a script.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Diagnostic, Source, Span};
use crate::base::text::Spanned;

const MARKER: &str = "ccgm-ignore";

#[derive(Debug)]
pub(crate) struct Comment<'a> {
    pub(crate) span: Span,
    pub(crate) rule: &'a str,
    /// Without a reason, the comment excuses nothing.
    pub(crate) has_reason: bool,
    lines: RangeInclusive<u32>,
}

impl Comment<'_> {
    /// Whether this excuses a finding of its own file.
    pub(crate) fn covers(&self, finding: &Diagnostic) -> bool {
        self.has_reason && finding.rule.id == self.rule && self.lines.contains(&finding.line)
    }
}

pub(super) fn has_marker(text: &str) -> bool {
    static SEARCH: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(MARKER));
    SEARCH.find(text.as_bytes()).is_some()
}

/// The excuses of a file, in order. One that Markdown only shows as code does not count.
pub(crate) fn comments(source: &Source) -> Vec<Comment<'_>> {
    if !source.may_excuse {
        return Vec::new();
    }
    let text = Spanned::new(&source.text);
    let (found, blocks) = match source.path.extension() {
        Some("md") => in_markdown(text),
        _ => (in_script(text), Vec::new()),
    };
    let mut comments = Vec::new();
    // Several excuses may stand above one line, so each needs the line of the one after it.
    let mut below: Option<(usize, usize)> = None;
    for (span, words) in found.into_iter().rev() {
        let rest = text.slice(span.end..);
        let rest = rest.split_once("\n").map_or(text.slice(text.len()..), |(_, rest)| rest);
        let mut next = rest.trim_start().span().start;
        if let Some((_, excused)) = below.filter(|&(start, _)| start == next) {
            next = excused;
        }
        below = Some((span.start, next));
        // No comment can stand inside a code block or a table.
        let block = blocks.iter().find(|block| block.contains(&next));
        let last = source.position(block.map_or(next, |block| block.end - 1)).0;
        // Nor can one stand above `---` or `#!`.
        let first = if source.position(span.start).0 <= 2 { 1 } else { source.position(next).0 };
        let (rule, reason) = words.split_once(':').unwrap_or((words, ""));
        let has_reason = !reason.trim().is_empty();
        comments.push(Comment { span, rule: rule.trim(), has_reason, lines: first..=last });
    }
    comments.reverse();
    comments
}

/// The place of a comment, and its words after the marker.
type Found<'a> = (Span, &'a str);

fn in_script(text: Spanned<'_>) -> Vec<Found<'_>> {
    let found = text.lines().map(Spanned::trim).filter_map(|line| {
        let comment = line.strip_prefix("#").or(line.strip_prefix("//"))?;
        Some((line.span(), after_marker(comment.as_str())?))
    });
    found.collect()
}

/// The excuses, and the places of the code blocks and tables.
fn in_markdown(text: Spanned<'_>) -> (Vec<Found<'_>>, Vec<Span>) {
    let (mut found, mut blocks) = (Vec::new(), Vec::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, span) in Parser::new_ext(text.as_str(), options).into_offset_iter() {
        match event {
            Event::Start(Tag::MetadataBlock(_)) => found.extend(in_script(text.slice(span))),
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_)) => blocks.push(span),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let html = text.slice(span).trim();
                let comment = html.strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
                let words = comment.and_then(|(comment, _)| after_marker(comment.as_str()));
                found.extend(words.map(|words| (html.span(), words)));
            }
            _ => {}
        }
    }
    (found, blocks)
}

fn after_marker(comment: &str) -> Option<&str> {
    let words = comment.trim().strip_prefix(MARKER)?;
    (!words.starts_with(|c: char| c.is_alphanumeric() || c == '-')).then_some(words)
}
