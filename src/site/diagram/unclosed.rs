//! Finds what a diagram opens and never closes.
//!
//! A parser notices a missing `end` or `]` only later, and so blames a line that is correct.

use itertools::Itertools;

use super::kind::ChartKind;
use super::label::Region;
use crate::base::diagnostic::Span;
use crate::base::text::{Spanned, one_line};

const SEQUENCE_BLOCKS: [&str; 9] =
    ["alt", "box", "break", "critical", "loop", "opt", "par", "par_over", "rect"];
/// These start another branch of a sequence diagram's block.
const BRANCHES: [&str; 3] = ["and", "else", "option"];

#[derive(Debug)]
pub(super) struct Unclosed {
    /// `None` if several places could be the one.
    pub(super) span: Option<Span>,
    /// How a message names what was opened.
    pub(super) opener: String,
    pub(super) closer: &'static str,
}

/// The first quote or bracket of a flowchart that is left open.
pub(super) fn label(code: &str, regions: &[Region]) -> Option<Unclosed> {
    let (mut brackets, mut quotes) = (Vec::new(), Vec::new());
    for (at, mark) in code.char_indices().filter(|&(at, _)| regions[at] != Region::Prose) {
        match mark {
            '"' => quotes.push(at),
            _ if quotes.len() % 2 == 1 => {}
            '[' => brackets.push((at, "]")),
            '(' => brackets.push((at, ")")),
            '{' => brackets.push((at, "}")),
            ']' | ')' | '}' => {
                if let Some(open) = brackets.iter().rposition(|(_, end)| end.starts_with(mark)) {
                    brackets.remove(open);
                }
            }
            _ => {}
        }
    }
    if quotes.len() % 2 == 0 {
        let &(at, closer) = brackets.first()?;
        let opener = format!("this `{}`", &code[at..=at]);
        return Some(Unclosed { span: Some(at..at + 1), opener, closer });
    }
    // A label may span lines, so only a single line with a quote too many is certain.
    let lines = Spanned::new(code).lines().filter_map(|line| {
        let own = quotes.iter().filter(|at| line.span().contains(at)).collect_vec();
        (own.len() % 2 == 1).then(|| line.trim().span())
    });
    let span = lines.exactly_one().ok();
    let opener = if span.is_some() { "a quote on this line" } else { "a quote" };
    Some(Unclosed { span, opener: opener.to_owned(), closer: "\"" })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Nesting {
    Opens,
    Branches,
    Closes,
    Stays,
}

struct ChartStatement<'a> {
    text: Spanned<'a>,
    indent: usize,
    nesting: Nesting,
}

/// The block that lacks its `end` or its `}`, if more are opened than closed.
pub(super) fn block(code: &str, kind: ChartKind) -> Option<Unclosed> {
    let statements = statements(code, kind);
    let having = |nesting| statements.iter().positions(move |one| one.nesting == nesting);
    let (opened, closed) = (having(Nesting::Opens).count(), having(Nesting::Closes).count());
    if opened <= closed {
        return None;
    }
    // An `end` could belong to any block before it, unless the indentation says to which.
    let outdented = having(Nesting::Opens).filter(|&at| is_left_open(&statements[at..]));
    let outdented = outdented.collect_vec();
    let last_end = having(Nesting::Closes).next_back();
    let certain = if outdented.len() == opened - closed {
        outdented.first().copied()
    } else {
        having(Nesting::Opens).find(|&at| Some(at) > last_end)
    };
    let text = certain.map(|at| statements[at].text);
    let has_braces = !matches!(kind, ChartKind::Flowchart | ChartKind::Sequence);
    Some(Unclosed {
        span: text.map(Spanned::span),
        opener: text.map_or("a block".to_owned(), |text| format!("`{}`", one_line(&text, 40))),
        closer: if has_braces { "}" } else { "end" },
    })
}

/// Whether the first statement opens a block whose indented body stops without being closed.
fn is_left_open(statements: &[ChartStatement<'_>]) -> bool {
    let [opener, first, rest @ ..] = statements else { return false };
    let is_inside = |statement: &ChartStatement<'_>| {
        statement.indent > opener.indent
            || (statement.indent == opener.indent && statement.nesting == Nesting::Branches)
    };
    let after = rest.iter().find(|statement| !is_inside(statement));
    is_inside(first)
        && after.is_none_or(|next| (next.nesting, next.indent) != (Nesting::Closes, opener.indent))
}

fn statements(code: &str, kind: ChartKind) -> Vec<ChartStatement<'_>> {
    let lines = Spanned::new(code).lines().filter(|line| !line.trim().starts_with("%%"));
    let statements = lines.flat_map(|line| {
        let indent = line.len() - line.trim_start().len();
        let texts = line.split(|c| c == ';').map(Spanned::trim).filter(|text| !text.is_empty());
        texts.map(move |text| ChartStatement { text, indent, nesting: nesting(&text, kind) })
    });
    statements.collect()
}

fn nesting(statement: &str, kind: ChartKind) -> Nesting {
    let word = statement.split_whitespace().next().unwrap_or_default();
    match kind {
        ChartKind::Flowchart | ChartKind::Sequence if word == "end" => Nesting::Closes,
        ChartKind::Flowchart if word == "subgraph" => Nesting::Opens,
        ChartKind::Sequence if SEQUENCE_BLOCKS.contains(&word) => Nesting::Opens,
        ChartKind::Sequence if BRANCHES.contains(&word) => Nesting::Branches,
        ChartKind::Flowchart | ChartKind::Sequence => Nesting::Stays,
        _ if statement.ends_with('{') => Nesting::Opens,
        _ if statement.ends_with('}') && !statement.contains('{') => Nesting::Closes,
        _ => Nesting::Stays,
    }
}
