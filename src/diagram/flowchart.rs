//! A Mermaid flowchart: its boxes, and the reference that each box's `click` line gives it.

use std::ops::Not;

use merman::{
    Engine, MermaidConfig, OperationControl, RenderError, RenderOutput, RenderRequest, Renderer,
};
use serde_json::{Value, json};

use super::label;
use crate::diagnostic::Span;
use crate::text::one_line;

/// Layout time grows faster than size, and a picture stops being readable long before these.
pub(crate) const MAX_BOXES: usize = 200;
const MAX_ARROWS: usize = 400;
const MAX_BYTES: usize = 48 << 10;

#[derive(Debug, Clone)]
pub(crate) struct Flowchart {
    pub(crate) boxes: Vec<Node>,
    /// From `accTitle` and `accDescr`.
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    /// The source without its `click` lines, since ccgm makes the links.
    pub(super) drawable: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) id: String,
    pub(crate) label: String,
    /// Whether it has the class `concept`, and so names nothing in the repository.
    pub(crate) is_concept: bool,
    /// Where the source first names it.
    pub(crate) span: Span,
    pub(crate) click: Option<(String, Span)>,
}

/// Why a flowchart cannot be drawn.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) help: String,
}

impl Flowchart {
    /// `None` for another kind of Mermaid diagram.
    pub(crate) fn parse(code: &str) -> Option<Result<Self, Fault>> {
        let body = code.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
        let mut lines = body.map_or(code, |(_, body)| body).lines().map(str::trim);
        let header = lines.find(|line| !line.is_empty() && !line.starts_with("%%"))?;
        let kind = header.split([' ', '\t', ';']).next();
        matches!(kind, Some("flowchart" | "graph")).then(|| Self::read(code, span_of(code, header)))
    }

    fn read(code: &str, header: Span) -> Result<Self, Fault> {
        let too_large = |limit: String| Fault {
            span: header.clone(),
            message: format!("the flowchart has more than {limit}"),
            help: "split it into several diagrams".to_owned(),
        };
        if code.len() > MAX_BYTES {
            return Err(too_large(format!("{} KiB of source", MAX_BYTES >> 10)));
        }
        // `a & b --> c & d` draws every pair, so the parser would run out of memory before the count.
        if code.matches('&').count() > MAX_ARROWS {
            return Err(too_large(format!("{MAX_ARROWS} arrows")));
        }
        let mut unclicked = code.to_owned();
        for statement in statements(code).filter(|statement| click(statement).is_some()) {
            unclicked.replace_range(span_of(code, statement), &" ".repeat(statement.len()));
        }
        let drawable = label::shield(&unclicked);
        let model = model(&drawable).map_err(|error| {
            let (span, why) = explain(&error);
            Fault {
                span: span.map_or(header.clone(), |span| {
                    label::unshield_span(&unclicked, &drawable, span)
                }),
                message: format!(
                    "the flowchart does not parse: {}",
                    one_line(&label::restore(&why), 160)
                ),
                help: "mend this line; a label with punctuation goes in double quotes".to_owned(),
            }
        })?;
        let list = |key| model[key].as_array().map(Vec::as_slice).unwrap_or_default();
        let is_group =
            |node: &&Value| list("subgraphs").iter().any(|group| group["id"] == node["id"]);
        let nodes = Vec::from_iter(list("nodes").iter().filter(|node| is_group(node).not()));
        if nodes.len() + list("subgraphs").len() > MAX_BOXES || list("edges").len() > MAX_ARROWS {
            return Err(too_large(format!("{MAX_BOXES} boxes or {MAX_ARROWS} arrows")));
        }
        let text =
            |key: &str| model[key].as_str().filter(|text| !text.is_empty()).map(label::restore);
        let mut chart = Self {
            boxes: nodes.into_iter().map(|node| Node::new(node, code)).collect(),
            title: text("accTitle"),
            description: text("accDescr"),
            drawable,
        };
        statements(code)
            .filter_map(click)
            .try_for_each(|(id, rest)| chart.attach(code, id, rest))?;
        Ok(chart)
    }

    fn attach(&mut self, code: &str, id: &str, rest: &str) -> Result<(), Fault> {
        let quoted = rest.strip_prefix("href").unwrap_or(rest).trim_start().strip_prefix('"');
        let Some((reference, _)) = quoted.and_then(|quoted| quoted.split_once('"')) else {
            return Err(Fault {
                span: span_of(code, rest),
                message: "`click` takes a reference in double quotes".to_owned(),
                help: format!("write `click {id} \"path/to/file\"`"),
            });
        };
        let Some(node) = self.boxes.iter_mut().find(|node| node.id == id) else {
            let ids = self.boxes.iter().map(|node| node.id.as_str());
            return Err(Fault {
                span: span_of(code, id),
                message: format!("the flowchart has no box `{id}`"),
                help: crate::diagnostic::suggest(id, ids, "name a box by its id, not by its label"),
            });
        };
        node.click = Some((reference.to_owned(), span_of(code, reference)));
        Ok(())
    }
}

impl Node {
    fn new(node: &Value, code: &str) -> Self {
        let id = node["id"].as_str().unwrap_or_default();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut places = code.match_indices(id).map(|(at, _)| at..at + id.len());
        let stands_alone = |span: &Span| {
            let before = &code[..span.start];
            let in_label =
                before.rsplit('\n').next().unwrap_or_default().matches('"').count() % 2 == 1;
            !in_label && !before.ends_with(is_word) && !code[span.end..].starts_with(is_word)
        };
        Self {
            id: id.to_owned(),
            label: label::restore(node["label"].as_str().unwrap_or(id)),
            is_concept: node["classes"]
                .as_array()
                .is_some_and(|all| all.contains(&json!("concept"))),
            span: places.find(stands_alone).unwrap_or_default(),
            click: None,
        }
    }
}

/// Each line that is no comment, cut after every semicolon outside quotes.
fn statements(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter(|line| !line.trim_start().starts_with("%%")).flat_map(|line| {
        let mut is_quoted = false;
        line.split_inclusive(move |c| {
            is_quoted ^= c == '"';
            c == ';' && !is_quoted
        })
    })
}

/// The box and the rest of a `click` statement.
fn click(statement: &str) -> Option<(&str, &str)> {
    let (_, rest) =
        statement.trim().split_once([' ', '\t']).filter(|(word, _)| *word == "click")?;
    let (id, rest) = rest.trim_start().split_once([' ', '\t'])?;
    // A box may itself be called `click`.
    id.starts_with(|c: char| c.is_alphanumeric() || c == '_').then_some((id, rest.trim_start()))
}

fn span_of(code: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - code.as_ptr().addr();
    start..start + part.len()
}

/// The keys under `secure` are those that a diagram's own `init` directive cannot change.
pub(super) fn renderer() -> Renderer {
    let config = json!({
        "layout": "dagre",
        "look": "classic",
        "theme": "base",
        "htmlLabels": false,
        "securityLevel": "strict",
        "fontFamily": "Arial",
        "themeVariables": { "fontFamily": "Arial", "fontSize": "14px" },
        "flowchart": {
            "htmlLabels": false,
            "wrappingWidth": 190,
            "minNodeWidth": 0,
            "padding": 10,
            "nodeSpacing": 22,
            "rankSpacing": 42,
            "subGraphTitleMargin": { "top": 6, "bottom": 4 },
        },
        "secure": [
            "secure", "securityLevel", "maxTextSize", "maxEdges", "layout", "look", "theme",
            "themeVariables", "htmlLabels", "fontFamily", "fontSize", "defaultRenderer",
        ],
    });
    Renderer::new().with_engine(Engine::new().with_site_config(MermaidConfig::from_value(config)))
}

fn model(code: &str) -> Result<Value, RenderError> {
    Ok(match renderer().render(RenderRequest::semantic(code, OperationControl::new()))? {
        RenderOutput::Semantic(Some(parsed)) => Value::clone(&*parsed.compatibility_json()?),
        _ => Value::Null,
    })
}

fn explain(error: &RenderError) -> (Option<Span>, String) {
    match error {
        RenderError::Parse(fault) => (
            fault.terminal_diagnostic_details().span.map(|span| span.start..span.end),
            fault.terminal_safe_message(),
        ),
        other => (None, other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_carry_their_class_and_their_reference() {
        let code = "flowchart TB\nsubgraph g\na[\"b c\"] --> b:::concept\nend\nx --> g\nclick a href \"s/*.rs\" _blank";
        let chart = Flowchart::parse(code).unwrap().unwrap();
        let boxes = Vec::from_iter(chart.boxes.iter().map(|node| (&*node.id, node.is_concept)));
        assert_eq!(boxes, [("a", false), ("b", true), ("x", false)]);
        assert_eq!(&code[chart.boxes[0].click.clone().unwrap().1], "s/*.rs");
        assert!(code[chart.boxes[1].span.start..].starts_with("b:::"));
    }

    #[test]
    fn clicks_may_share_a_line() {
        let code = "graph TD; a-->b; click a \"x;y\"; click\tb \"z\";\n%% c; click c \"gone\"";
        let boxes = Flowchart::parse(code).unwrap().unwrap().boxes;
        assert_eq!(Vec::from_iter(boxes.into_iter().map(|it| it.click.unwrap().0)), ["x;y", "z"]);
    }

    #[test]
    fn another_kind_of_diagram_is_not_a_fault() {
        assert!(Flowchart::parse("sequenceDiagram\na->>b: hi").is_none());
        assert!(Flowchart::parse("---\ntitle: x\n---\n%% note\ngraph LR;a-->b").unwrap().is_ok());
    }

    #[test]
    fn a_chart_past_the_limit_is_refused() {
        let boxes = String::from_iter((0..=MAX_BOXES).map(|n| format!("n{n}\n")));
        let fault = Flowchart::parse(&format!("graph TB\n{boxes}")).unwrap().unwrap_err();
        assert!(fault.message.contains("200 boxes"), "{fault:?}");
        let side = "a & ".repeat(5000);
        assert!(Flowchart::parse(&format!("graph TB\n{side}b --> {side}c")).unwrap().is_err());
    }
}
