//! Findings as people and programs read them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Diagnostic, Severity, Summary};

/// Each finding with its source line, in colour.
pub(crate) fn human(findings: &[Diagnostic]) -> String {
    findings.iter().map(|finding| Renderer::styled().render(&[report(finding)]) + "\n\n").join("")
}

fn report(finding: &Diagnostic) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(&finding.message).id(finding.rule.id);
    let group = match &finding.snippet {
        Some(snippet) => title.element(
            Snippet::source(&snippet.text)
                .path(finding.path.as_str())
                .line_start(finding.line as usize)
                .annotation(AnnotationKind::Primary.span(snippet.span.clone())),
        ),
        None => title.element(Origin::path(finding.path.as_str())),
    };
    group.element(Level::HELP.message(&finding.help))
}

/// One line for each finding.
pub(crate) fn short(findings: &[Diagnostic]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).join("")
}

pub(crate) fn json(findings: &[Diagnostic]) -> Value {
    let diagnostics = findings.iter().map(|finding| {
        json!({
            "rule": finding.rule.id,
            "severity": finding.severity,
            "path": finding.path,
            "line": finding.line,
            "column": finding.column,
            "message": finding.message,
            "help": finding.help,
        })
    });
    json!({ "diagnostics": diagnostics.collect_vec(), "summary": Summary::of(findings) })
}
