//! A diagram page: a flowchart whose boxes name things that exist, and the text around it.

use serde::Deserialize;

use super::chart::{Chart, ChartBox};
use super::kind::{ChartKind, keyword};
use super::label::plain;
use crate::base::diagnostic::{Diagnostic, Span, rules};
use crate::site::markdown::Document;

rules! {
    /// A diagram page lacks a part, or its flowchart cannot be drawn.
    ///
    /// `site/diagrams/NAME.md` needs `title` and `description` in its front matter, and a `mermaid`
    /// block with a flowchart of at most 200 boxes and 400 arrows. Each item of `sources` has a
    /// `path` and may have a `role`.
    INVALID: Error = "diagram-invalid";

    /// A box of a diagram has no reference.
    ///
    /// Give it a `click` line that names its source, or the class `concept` if it stands for
    /// something outside the repository.
    UNLINKED: Warning = "diagram-box-unlinked";

    /// A Mermaid diagram does not parse, is too large, or cannot be laid out.
    ///
    /// The page shows the reason and the source in place of the picture. This covers flowcharts and
    /// sequence, state, class and entity-relationship diagrams. Other kinds are not checked.
    pub(crate) NOT_DRAWN: Warning = "flowchart-not-drawn";
}

/// `site/diagrams/NAME.md`.
#[derive(Debug)]
pub(crate) struct Diagram {
    pub(crate) document: Document,
    /// What it was drawn from: the boxes' references, then `sources`.
    pub(crate) citations: Vec<Citation>,
    pub(crate) findings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Citation {
    pub(crate) reference: String,
    /// The label of the box, or the `role` of the source.
    pub(crate) role: String,
    /// Where the reference stands in the page.
    pub(crate) span: Span,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `path` and a `role`")]
struct ListedSource {
    path: String,
    #[serde(default)]
    role: String,
}

impl Diagram {
    pub(crate) fn new(document: Document) -> Self {
        let (mut citations, mut findings) = (Vec::new(), Vec::new());
        let source = &document.source;
        for key in ["title", "description"].into_iter().filter(|key| document.field(key).is_none())
        {
            let help = format!("add `{key}: ...` to the front matter");
            let message = format!("the diagram has no `{key}`");
            findings.push(INVALID.at_span(source, 0..3, message, help));
        }
        let mut has_chart = false;
        for fence in &document.outline.mermaid {
            let place = |span: &Span| fence.locate(span, document.body_start);
            let kind = ChartKind::named(&keyword(&fence.code));
            // The other kinds have no references, and are checked as in any page.
            let is_other = kind.is_some_and(|kind| kind != ChartKind::Flowchart);
            let flowchart = if is_other { None } else { Chart::parse(&fence.code) };
            has_chart |= is_other || flowchart.is_some();
            let boxes = match flowchart {
                Some(Ok(chart)) => chart.boxes,
                Some(Err(failure)) => {
                    findings.push(failure.finding(INVALID, source, place(&failure.span)));
                    continue;
                }
                None => continue,
            };
            for ChartBox { id, label, is_concept, span, click } in boxes {
                if let Some((reference, span)) = click {
                    citations.push(Citation { reference, role: plain(&label), span: place(&span) });
                } else if !is_concept {
                    let message = format!("the box `{id}` has no reference");
                    let help =
                        format!("add `click {id} \"path/to/file\"`, or mark it `:::concept`");
                    findings.push(UNLINKED.at_span(source, place(&span), message, help));
                }
            }
        }
        if !has_chart {
            let help = "add a `mermaid` block that starts with `flowchart TB`";
            findings.push(INVALID.for_file(&source.path, "the page has no flowchart", help));
        }
        match listed_sources(&document) {
            Ok(listed) => citations.extend(listed),
            Err(finding) => findings.push(finding),
        }
        Self { document, citations, findings }
    }
}

fn listed_sources(document: &Document) -> Result<Vec<Citation>, Diagnostic> {
    let Some(sources) = document.fields.get("sources").filter(|value| !value.is_null()) else {
        return Ok(Vec::new());
    };
    let key = document.key_span("sources");
    let listed = Vec::<ListedSource>::deserialize(sources).map_err(|error| {
        let help = "write each source as `- path: PATH`, with an optional `role` below it";
        INVALID.at_span(&document.source, key.clone(), format!("`sources`: {error}"), help)
    })?;
    let mut from = key.end;
    let cite = |ListedSource { path, role }| {
        let found =
            document.source.text[from..].find(&path).map(|at| from + at..from + at + path.len());
        from = found.as_ref().map_or(from, |span| span.end);
        Citation { span: found.unwrap_or(key.clone()), reference: path, role }
    };
    Ok(listed.into_iter().map(cite).collect())
}
