//! Why a diagram cannot be drawn, in words for its author.

use super::engine;
use super::kind::ChartKind;
use super::label::{self, Shielded};
use super::unclosed::{self, Unclosed};
use crate::base::diagnostic::{Diagnostic, Rule, Source, Span};
use crate::base::text::one_line;

#[derive(Debug, Clone)]
pub(crate) struct ChartFailure {
    /// In the Mermaid source.
    pub(crate) span: Span,
    pub(crate) message: String,
    help: String,
}

impl ChartFailure {
    pub(super) fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: help.into() }
    }

    /// `span` is the place in `source` that [`Self::span`] stands for.
    pub(crate) fn finding(&self, rule: &'static Rule, source: &Source, span: Span) -> Diagnostic {
        rule.at_span(source, span, &self.message, &self.help)
    }

    /// Explains why the parser rejects `code`, given its own reason and place. `keyword` stands for
    /// the whole diagram.
    pub(super) fn of_syntax(
        code: &str,
        kind: ChartKind,
        keyword: Span,
        (why, place): (String, Option<Span>),
    ) -> Self {
        let open = unclosed_label(code, kind, &why).or_else(|| unclosed::block(code, kind));
        if let Some(open) = open {
            return Self::of_unclosed(open, kind, keyword);
        }
        let Some(span) = place else {
            let help = "look for a statement that is not finished";
            return Self::unparsed(kind, None, keyword, "something is missing", help);
        };
        let problem = reword(&why, code.get(span.clone()).unwrap_or_default());
        let help = match kind {
            ChartKind::Flowchart => "fix this line; a label with punctuation goes in double quotes",
            _ => "fix this line",
        };
        Self::unparsed(kind, Some(span), keyword, &problem, help)
    }

    pub(super) fn of_unclosed(open: Unclosed, kind: ChartKind, keyword: Span) -> Self {
        let problem = format!("{} is never closed", open.opener);
        let help = format!("add the missing `{}`", open.closer);
        Self::unparsed(kind, open.span, keyword, &problem, &help)
    }

    fn unparsed(
        kind: ChartKind,
        span: Option<Span>,
        keyword: Span,
        problem: &str,
        help: &str,
    ) -> Self {
        let doubt = if span.is_some() { "" } else { ", and ccgm cannot tell on which line" };
        let message = format!("the {kind} does not parse: {problem}{doubt}");
        Self::new(span.unwrap_or(keyword), message, help)
    }
}

/// The text of an arrow may hold a lone bracket. So one is blamed only if the parser's complaint
/// goes away with it.
fn unclosed_label(code: &str, kind: ChartKind, why: &str) -> Option<Unclosed> {
    if kind != ChartKind::Flowchart {
        return None;
    }
    let regions = label::regions_of(code);
    let open = unclosed::label(code, &regions)?;
    let Some(span) = &open.span else { return Some(open) };
    let line_start = code[..span.start].rfind('\n').unwrap_or(0);
    let line_end = code[span.start..].find('\n').map_or(code.len(), |length| span.start + length);
    let mut without = code.to_owned();
    without.replace_range(line_start..line_end, &" ".repeat(line_end - line_start));
    let outcome = engine::parse(&Shielded::new(&without, kind).code);
    let is_same = outcome.is_err_and(|(other, _)| other == why);
    (!is_same).then_some(open)
}

/// The parser lists what it expected by the names of its own tokens, which mean nothing to an author.
fn reword(why: &str, written: &str) -> String {
    if !why.to_lowercase().contains("expect") {
        return one_line(&label::restore(why), 160);
    }
    match one_line(written, 40).as_str() {
        "" => "this line is not complete".to_owned(),
        text => format!("`{text}` is not valid here"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::chart::Chart;

    /// The line that is blamed, and the reason.
    fn blame(code: &str) -> (usize, String) {
        let failure = Chart::parse(code).unwrap().unwrap_err();
        let reason = failure.message.split_once(": ").map_or(&*failure.message, |(_, why)| why);
        (code[..=failure.span.start].lines().count(), reason.to_owned())
    }

    #[test]
    fn what_is_never_closed_is_blamed() {
        for (code, line, opener) in [
            ("graph TB\nsubgraph a\nx\nend\nsubgraph b\ny\n", 5, "`subgraph b`"),
            ("graph TB\nsubgraph a\n  x\nsubgraph b\n  y\nend\n", 2, "`subgraph a`"),
            ("graph TB\nsubgraph a\n  subgraph b\n    y\n  z\nend\n", 3, "`subgraph b`"),
            ("graph TB\na[One --> b\nb --> c[Two]\nc --> d[Three]\n", 2, "this `[`"),
            ("graph TB\na --> b\nb --> c{Two\nc --> d{Three}\n", 3, "this `{`"),
            ("graph TB\na[\"One] --> b\nc[\"Two\"]\n", 2, "a quote on this line"),
            ("sequenceDiagram\nalt x\n  a->>b: 1\nelse y\n  a->>b: 2\nb->>a: 3\n", 2, "`alt x`"),
            ("classDiagram\nclass A {\n  +go()\nclass B {\n  +stop()\n}\n", 2, "`class A {`"),
        ] {
            assert_eq!(blame(code), (line, format!("{opener} is never closed")), "{code}");
        }
    }

    #[test]
    fn where_the_line_is_uncertain_the_diagram_is_blamed() {
        let reason = "a block is never closed, and ccgm cannot tell on which line";
        assert_eq!(blame("graph TB\nsubgraph a\nx\nsubgraph b\ny\nend\n"), (1, reason.to_owned()));
    }

    #[test]
    fn the_authors_words_stand_in_for_the_parsers_tokens() {
        assert_eq!(blame("graph TB\na --> b\nend\n"), (3, "`end` is not valid here".to_owned()));
    }

    #[test]
    fn a_misspelt_kind_is_a_failure() {
        let failure = Chart::parse("flowchat TB\na --> b").unwrap().unwrap_err();
        assert_eq!((failure.span, &*failure.help), (0..8, "did you mean `flowchart`?"));
        for other in ["gitGraph", "gantt", "xychart", "requirementDiagram", "mindmap"] {
            assert!(Chart::parse(other).is_none(), "{other}");
        }
    }
}
