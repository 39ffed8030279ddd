//! Mermaid source that parses: its kind, its boxes, and the reference that `click` gives a box.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::failure::ChartFailure;
use super::kind::{self, ChartKind};
use super::label::{self, Region, Shielded};
use super::{engine, unclosed};
use crate::base::diagnostic::{Span, suggest};
use crate::base::text::{Spanned, is_word_char};

/// Layout time grows faster than size, and a picture stops being readable long before these.
pub(crate) const MAX_BOXES: usize = 200;
const MAX_ARROWS: usize = 400;
const MAX_BYTES: usize = 48 << 10;

#[derive(Debug, Clone)]
pub(crate) struct Chart {
    pub(crate) kind: ChartKind,
    /// Only a flowchart's boxes are listed, since only those can be links.
    pub(crate) boxes: Vec<ChartBox>,
    /// From `accTitle` and `accDescr`.
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    /// Where the source names its kind.
    pub(super) keyword: Span,
    /// The source without its `click` lines, since ccgm makes the links.
    pub(super) drawable: String,
    /// The id of each subgraph, inner ones first, with the ids of what it holds.
    pub(super) groups: Vec<(String, Vec<String>)>,
    pub(super) is_horizontal: bool,
}

/// A box of a flowchart.
#[derive(Debug, Clone)]
pub(crate) struct ChartBox {
    pub(crate) id: String,
    pub(crate) label: String,
    /// Whether it has the class `concept`, and so names nothing in the repository.
    pub(crate) is_concept: bool,
    /// Where the source first names it.
    pub(crate) span: Span,
    pub(crate) click: Option<(String, Span)>,
}

impl Chart {
    /// `None` for a kind of diagram that ccgm does not draw.
    pub(crate) fn parse(code: &str) -> Option<Result<Self, ChartFailure>> {
        let keyword = kind::keyword(code);
        if let Some(kind) = ChartKind::named(&keyword) {
            return Some(Self::read(code, kind, keyword.span()));
        }
        let help = format!("did you mean `{}`?", kind::meant(&keyword)?);
        let message = format!("`{keyword}` is not a kind of diagram");
        Some(Err(ChartFailure::new(keyword.span(), message, help)))
    }

    fn read(code: &str, kind: ChartKind, keyword: Span) -> Result<Self, ChartFailure> {
        let too_large = |limit: String| {
            let message = format!("the {kind} has more than {limit}");
            ChartFailure::new(keyword.clone(), message, "split it into several diagrams")
        };
        if code.len() > MAX_BYTES {
            return Err(too_large(format!("{} KiB of source", MAX_BYTES >> 10)));
        }
        // `a & b --> c & d` draws every pair, so the parser would run out of memory before the count.
        if code.matches('&').count() > MAX_ARROWS {
            return Err(too_large(format!("{MAX_ARROWS} arrows")));
        }
        let regions = label::regions_of(code);
        let clicks = if kind == ChartKind::Flowchart { clicks(code, &regions) } else { Vec::new() };
        let mut unclicked = code.to_owned();
        for Click { statement, .. } in &clicks {
            unclicked.replace_range(statement.span(), &" ".repeat(statement.len()));
        }
        let shielded = Shielded::new(&unclicked, kind);
        let model = engine::parse(&shielded.code).map_err(|(why, span)| {
            let place = span.map(|span| shielded.locate(&span));
            ChartFailure::of_syntax(&unclicked, kind, keyword.clone(), (why, place))
        })?;
        // The parser takes a class that follows an open one for a member, where Mermaid fails.
        if kind == ChartKind::Class
            && code.matches('{').count() > code.matches('}').count()
            && let Some(open) = unclosed::block(code, kind)
        {
            return Err(ChartFailure::of_unclosed(open, kind, keyword));
        }

        let groups = Vec::from_iter(
            items(&model["subgraphs"])
                .map(|group| (text(&group["id"]), items(&group["nodes"]).map(text).collect())),
        );
        let (boxes, arrows) = kind.model_keys();
        let is_box = |node: &&Value| groups.iter().all(|(id, _)| node["id"] != *id);
        let nodes = Vec::from_iter(items(&model[boxes]).filter(is_box));
        if nodes.len() + groups.len() > MAX_BOXES || items(&model[arrows]).count() > MAX_ARROWS {
            return Err(too_large(format!("{MAX_BOXES} boxes or {MAX_ARROWS} arrows")));
        }
        let places = first_places(code, &regions);
        let nodes = nodes.into_iter().filter(|_| kind == ChartKind::Flowchart);
        let about =
            |key| Some(label::restore(model[key].as_str()?)).filter(|text| !text.is_empty());
        let mut chart = Self {
            kind,
            boxes: nodes.map(|node| ChartBox::new(node, &places)).collect(),
            title: about("accTitle"),
            description: about("accDescr"),
            keyword,
            drawable: shielded.code,
            groups,
            is_horizontal: matches!(model["direction"].as_str(), Some("LR" | "RL")),
        };
        clicks.iter().try_for_each(|click| chart.attach(click))?;
        Ok(chart)
    }

    fn attach(&mut self, &Click { id, rest, .. }: &Click<'_>) -> Result<(), ChartFailure> {
        let quoted = rest.strip_prefix("href").unwrap_or(rest).trim_start().strip_prefix("\"");
        let Some((reference, _)) = quoted.and_then(|quoted| quoted.split_once("\"")) else {
            let message = "`click` takes a reference in double quotes";
            let help = format!("write `click {id} \"path/to/file\"`");
            return Err(ChartFailure::new(rest.span(), message, help));
        };
        let Some(node) = self.boxes.iter_mut().find(|node| id == node.id.as_str()) else {
            let ids = self.boxes.iter().map(|node| node.id.as_str());
            let help = suggest(&id, ids, "name a box by its id, not by its label");
            return Err(ChartFailure::new(
                id.span(),
                format!("the flowchart has no box `{id}`"),
                help,
            ));
        };
        node.click = Some((reference.to_string(), reference.span()));
        Ok(())
    }
}

impl ChartBox {
    fn new(node: &Value, places: &HashMap<&str, usize>) -> Self {
        let id = text(&node["id"]);
        let first_word = id.split(|c| !is_word_char(c)).next().unwrap_or_default();
        Self {
            label: label::restore(node["label"].as_str().unwrap_or(&id)),
            is_concept: items(&node["classes"]).any(|class| *class == json!("concept")),
            span: places.get(&*id).or(places.get(first_word)).map_or(0..0, |&at| at..at + id.len()),
            click: None,
            id,
        }
    }
}

/// Where each word outside the labels first stands. Words are also listed with their hyphens.
fn first_places<'a>(code: &'a str, regions: &[Region]) -> HashMap<&'a str, usize> {
    let code = Spanned::new(code);
    let hyphenated = code.split(|c| !is_word_char(c) && c != '-').flat_map(between_links);
    let mut places = HashMap::new();
    for word in hyphenated.chain(code.split(|c| !is_word_char(c))).filter(|word| !word.is_empty()) {
        let start = word.span().start;
        if regions[start] == Region::Statement {
            places.entry(word.as_str()).or_insert(start);
        }
    }
    places
}

/// `a-b` and `c` for `a-b--c`.
fn between_links(words: Spanned<'_>) -> impl Iterator<Item = Spanned<'_>> {
    let mut rest = Some(words);
    std::iter::from_fn(move || {
        let words = rest?;
        let (word, after) = words.split_once("--").unzip();
        rest = after;
        Some(word.unwrap_or(words))
    })
}

/// A `click ID REST` statement.
struct Click<'a> {
    statement: Spanned<'a>,
    id: Spanned<'a>,
    rest: Spanned<'a>,
}

fn clicks<'a>(code: &'a str, regions: &[Region]) -> Vec<Click<'a>> {
    let ends = code.match_indices([';', '\n']).filter(|&(at, _)| regions[at] == Region::Statement);
    let mut start = 0;
    let statements = ends
        .map(|(at, _)| at + 1)
        .chain([code.len()])
        .map(|end| Spanned::new(code).slice(std::mem::replace(&mut start, end)..end).trim());
    let clicks = statements.filter_map(|statement| {
        let rest = statement.strip_prefix("click").filter(|rest| rest.starts_with([' ', '\t']))?;
        let rest = rest.trim_start();
        let (id, rest) = rest.split_at(rest.find([' ', '\t'])?);
        // A box may itself be called `click`.
        id.starts_with(is_word_char).then_some(Click { statement, id, rest: rest.trim_start() })
    });
    clicks.collect()
}

/// The items of an array or the values of an object.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let values = value.as_object().into_iter().flat_map(|object| object.values());
    value.as_array().into_iter().flatten().chain(values)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_carry_their_class_and_their_reference() {
        let code = "flowchart TB\nsubgraph g\na[\"b c\"] --> b:::concept\nend\nx --> g\nclick a href \"s/*.rs\" _blank";
        let chart = Chart::parse(code).unwrap().unwrap();
        let boxes = Vec::from_iter(chart.boxes.iter().map(|node| (&*node.id, node.is_concept)));
        assert_eq!(boxes, [("a", false), ("b", true), ("x", false)]);
        assert_eq!(&code[chart.boxes[0].click.clone().unwrap().1], "s/*.rs");
        assert!(code[chart.boxes[1].span.start..].starts_with("b:::"));
    }

    #[test]
    fn clicks_may_share_a_line_and_are_not_found_in_comments_or_labels() {
        let code = "graph TD; a-->b; click a \"x;y\"; click\tb \"z\";\n%% c; click c \"gone\nb[\"Now\nclick the button\"]";
        let boxes = Chart::parse(code).unwrap().unwrap().boxes;
        assert_eq!(
            Vec::from_iter(boxes.into_iter().map(|node| node.click.unwrap().0)),
            ["x;y", "z"]
        );
    }

    #[test]
    fn the_kind_is_found_below_front_matter_comments_and_directives() {
        assert!(Chart::parse("pie\n\"a\": 1").is_none());
        assert!(Chart::parse("%% only a comment").is_none());
        let code = "---\ntitle: x\n---\n%% note\n%%{\ninit: {}\n}%%\ngraph LR;a-->b";
        assert_eq!(Chart::parse(code).unwrap().unwrap().kind, ChartKind::Flowchart);
    }

    #[test]
    fn an_error_is_placed_on_its_line() {
        for (code, line) in [
            ("graph TB\na[\"<b>x</b> <y>\"] --> b\n  b --> c(foo (x))\nc --> d\nd --> e\n", 3),
            ("graph TB\na[\"<x>\"]\nb[c\nd\n", 3),
            ("sequenceDiagram\na->>b: x\nb-->>-a: y\na->>b: z\n", 3),
            ("stateDiagram\na --> b\nb -> c ->\nc --> d\n", 3),
        ] {
            let failure = Chart::parse(code).unwrap().unwrap_err();
            assert_eq!(code[..=failure.span.start].lines().count(), line, "{failure:?}");
        }
    }

    #[test]
    fn a_chart_past_the_limit_is_refused() {
        let boxes = String::from_iter((0..=MAX_BOXES).map(|n| format!("n{n}\n")));
        for keyword in ["graph TB", "stateDiagram", "erDiagram"] {
            let failure = Chart::parse(&format!("{keyword}\n{boxes}")).unwrap().unwrap_err();
            assert!(failure.message.contains("200 boxes"), "{failure:?}");
        }
        let side = "a & ".repeat(5000);
        assert!(Chart::parse(&format!("graph TB\n{side}b --> {side}c")).unwrap().is_err());
    }
}
