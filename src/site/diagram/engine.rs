//! merman, which parses Mermaid source and lays it out, with ccgm's settings.

use std::sync::LazyLock;

use merman::{
    Engine, MermaidConfig, OperationControl, RenderError, RenderOutput, RenderRequest, Renderer,
    SvgRequest,
};
use serde_json::{Value, json};

use crate::base::diagnostic::Span;
use crate::base::text::Spanned;

/// The colour in which merman is told to fill solid shapes, such as a fork of a state diagram.
pub(super) const SOLID: &str = "#010101";

/// The keys under `secure` are those that a diagram's own `init` directive cannot change.
static RENDERER: LazyLock<Renderer> = LazyLock::new(|| {
    let config = json!({
        "layout": "dagre",
        "look": "classic",
        "theme": "base",
        "htmlLabels": false,
        "securityLevel": "strict",
        "fontFamily": "Arial",
        "fontSize": 14,
        "themeVariables": {
            "fontFamily": "Arial",
            "fontSize": "14px",
            "lineColor": SOLID,
            "specialStateColor": SOLID,
        },
        "flowchart": {
            "htmlLabels": false,
            "wrappingWidth": 190,
            "minNodeWidth": 0,
            "padding": 10,
            "nodeSpacing": 22,
            "rankSpacing": 42,
        },
        "sequence": { "width": 110, "actorMargin": 36, "diagramMarginX": 10 },
        "state": { "minNodeWidth": 0, "wrappingWidth": 190 },
        "secure": [
            "secure", "securityLevel", "maxTextSize", "maxEdges", "layout", "look", "theme",
            "themeVariables", "htmlLabels", "fontFamily", "fontSize", "defaultRenderer",
        ],
    });
    Renderer::new().with_engine(Engine::new().with_site_config(MermaidConfig::from_value(config)))
});

/// What the source describes, as Mermaid's JSON. An error comes with its place, if one is found.
pub(super) fn parse(code: &str) -> Result<Value, (String, Option<Span>)> {
    model(code).map_err(|(why, span)| {
        // Any cut of the source may end too soon, so no line can be blamed for that.
        let is_cut_short = why.contains("end of input");
        let span =
            if is_cut_short { None } else { span.or_else(|| first_failing_line(code, &why)) };
        (why, span)
    })
}

pub(super) fn lay_out(code: &str) -> Result<String, String> {
    let request = RenderRequest::svg(code, OperationControl::new(), SvgRequest::default());
    match RENDERER.render(request).map_err(|error| explain(&error).0)? {
        RenderOutput::Svg(Some(drawn)) => Ok(drawn.into_parts().0),
        _ => Err("it has no picture".to_owned()),
    }
}

fn model(code: &str) -> Result<Value, (String, Option<Span>)> {
    let parsed = RENDERER.prepare_semantic(code, OperationControl::new());
    let json = parsed.and_then(|parsed| parsed.ok_or(RenderError::NoDiagram)?.compatibility_json());
    json.map(|json| Value::clone(&json)).map_err(|error| explain(&error))
}

fn explain(error: &RenderError) -> (String, Option<Span>) {
    let RenderError::Parse(error) = error else { return (error.to_string(), None) };
    let message = error.terminal_safe_message();
    let why = message.strip_prefix("Diagram parse error").and_then(|rest| rest.split_once(": "));
    let span = error.terminal_diagnostic_details().span.map(|span| span.start..span.end);
    // An empty span is merman's guess, and is usually the end of the source.
    (why.map_or(&*message, |(_, why)| why).to_owned(), span.filter(|span| !span.is_empty()))
}

/// Finds the line of an error that has no place, by parsing ever closer cuts of the source.
fn first_failing_line(code: &str, why: &str) -> Option<Span> {
    let lines = Vec::from_iter(Spanned::new(code).whole_lines().map(|line| line.trim().span()));
    let fails = |line: &Span| model(&code[..line.end]).is_err_and(|(own, _)| own == why);
    lines.get(lines.partition_point(|line| !fails(line))).cloned()
}
