//! A diagram that has been laid out, ready to be written into any page as inline SVG.
//!
//! Of merman's output only geometry and text are kept, by allow-list, so the theme's stylesheet
//! gives the colours and nothing that an author wrote can become markup.

use itertools::Itertools;

use super::chart::{Chart, ChartBox};
use super::failure::ChartFailure;
use super::kind::ChartKind;
use super::label::Style;
use super::{engine, tidy};
use crate::base::text::one_line;
use crate::site::markdown::{escape, push_escaped};

const ELEMENTS: &str = "g path rect circle ellipse line polygon polyline text tspan marker";
const GEOMETRY: &str = "transform d x y dx dy x1 y1 x2 y2 cx cy r rx ry width height points \
    viewBox refX refY orient markerUnits markerWidth markerHeight";
/// merman writes these as attributes or in `style`.
const TEXT_STYLES: &str =
    "font-weight font-style font-size text-anchor text-decoration dominant-baseline";
const CLASSES: &str = "node concept accent cluster cluster-label edgeLabel background marker \
    flowchart-link edge-pattern-dotted edge-pattern-dashed edge-thickness-thick \
    edge-thickness-invisible \
    actor actor-man actor-line activation0 activation1 activation2 note rect loopLine labelBox \
    messageLine0 messageLine1 sequenceNumber \
    transition note-edge state-start statediagram-note statediagram-cluster outer-path divider \
    relation aggregation extension lollipop edgeTerminals noteLabel \
    relationshipLine er row-rect-even name \
    flowchartTitleText statediagramTitleText classDiagramTitleText erDiagramTitleText";
const MARKERS: [&str; 2] = ["marker-start", "marker-end"];

#[derive(Debug)]
pub(crate) struct Picture {
    pub(crate) chart: Chart,
    /// The attributes that give its size.
    frame: String,
    parts: Vec<SvgPart>,
}

#[derive(Debug)]
enum SvgPart {
    Markup(String),
    /// Where [`Placement::id`] goes.
    Id,
    /// The start of a box, by its position among the chart's.
    BoxStart(usize),
    BoxEnd,
}

/// What a picture needs from the page that it stands in.
pub(crate) struct Placement<'a> {
    /// Starts every id, to keep them apart from those of the page's other pictures.
    pub(crate) id: &'a str,
    pub(crate) title: &'a str,
    pub(crate) description: &'a str,
    pub(crate) link: &'a dyn Fn(&ChartBox) -> Option<String>,
}

impl Picture {
    /// `None` for a kind of diagram that ccgm does not draw.
    pub(crate) fn draw(code: &str) -> Option<Result<Self, ChartFailure>> {
        Some(Chart::parse(code)?.and_then(Self::lay_out))
    }

    fn lay_out(chart: Chart) -> Result<Self, ChartFailure> {
        let failure = |why: String| {
            let message = format!("the {} cannot be laid out: {}", chart.kind, one_line(&why, 160));
            let help = "simplify it, and keep its labels to plain text";
            ChartFailure::new(chart.keyword.clone(), message, help)
        };
        let svg = engine::lay_out(&chart.drawable).map_err(failure)?;
        let document = roxmltree::Document::parse(&svg).map_err(|why| failure(why.to_string()))?;
        let root = document.root_element();
        let ends = root.descendants().flat_map(|node| MARKERS.map(|end| marker(node, end)));
        let mut copier = SvgCopier {
            chart: &chart,
            changes: match chart.kind {
                ChartKind::Flowchart => tidy::changes(root, &chart),
                _ => tidy::AttributeEdits::default(),
            },
            markers: ends.flatten().unique().collect(),
            style: Style::default(),
            markup: String::new(),
            parts: Vec::new(),
        };
        let view = escape(copier.value(root, "viewBox").unwrap_or_default());
        let Some((_, _, width, height)) = view.split(' ').collect_tuple() else {
            return Err(failure("it has no size".to_owned()));
        };
        let frame = format!(r#"viewBox="{view}" width="{width}" height="{height}""#);
        copier.children(root);
        let SvgCopier { mut parts, markup, .. } = copier;
        parts.push(SvgPart::Markup(markup));
        Ok(Self { chart, frame, parts })
    }

    pub(crate) fn to_svg(&self, placement: &Placement<'_>) -> String {
        let Placement { id, title, description, link } = placement;
        let mut svg = format!(
            "<svg class=\"{}\" {} role=\"group\" aria-labelledby=\"{id}.title\" \
             aria-describedby=\"{id}.desc\">\
             <title id=\"{id}.title\">{}</title><desc id=\"{id}.desc\">{}</desc>",
            self.chart.kind.class(),
            self.frame,
            escape(title),
            escape(description),
        );
        let mut url = None;
        for part in &self.parts {
            match *part {
                SvgPart::Markup(ref markup) => svg.push_str(markup),
                SvgPart::Id => svg.push_str(id),
                SvgPart::BoxStart(at) => {
                    url = link(&self.chart.boxes[at]);
                    svg.extend(url.iter().map(|url| format!("<a href=\"{}\">", escape(url))));
                }
                SvgPart::BoxEnd => svg.extend(url.take().map(|_| "</a>")),
            }
        }
        svg + "</svg>"
    }
}

struct SvgCopier<'a> {
    chart: &'a Chart,
    changes: tidy::AttributeEdits,
    /// merman's ids of the arrowheads that are in use.
    markers: Vec<&'a str>,
    style: Style,
    /// What has been written since the last of `parts`.
    markup: String,
    parts: Vec<SvgPart>,
}

impl SvgCopier<'_> {
    fn children(&mut self, parent: roxmltree::Node<'_, '_>) {
        for node in parent.children() {
            let name = node.tag_name().name();
            let is_unused = name == "marker" && self.marker_number(node.attribute("id")).is_none();
            if node.is_text() {
                self.text(node.text().unwrap_or_default());
            } else if listed(ELEMENTS, name) && !is_unused {
                self.element(node, name);
            } else if name == "defs" || name == "a" {
                self.children(node);
            }
        }
    }

    fn text(&mut self, text: &str) {
        for (style, run) in self.style.runs(text) {
            if style == Style::default() {
                push_escaped(&mut self.markup, &run);
            } else {
                let weight = if style.is_bold { " font-weight=\"bold\"" } else { "" };
                let slant = if style.is_italic { " font-style=\"italic\"" } else { "" };
                self.markup.extend(["<tspan", weight, slant, ">", &escape(&run), "</tspan>"]);
            }
        }
    }

    fn element(&mut self, node: roxmltree::Node<'_, '_>, name: &str) {
        let id = tidy::box_id(node);
        let position = id.and_then(|id| self.chart.boxes.iter().position(|one| one.id == id));
        if let Some(position) = position {
            self.push(SvgPart::BoxStart(position));
        }
        self.markup.extend(["<", name]);
        self.attributes(node);
        self.markup.push('>');
        self.children(node);
        self.markup.extend(["</", name, ">"]);
        if name == "text" {
            self.style = Style::default();
        }
        if position.is_some() {
            self.push(SvgPart::BoxEnd);
        }
    }

    fn attributes(&mut self, node: roxmltree::Node<'_, '_>) {
        let names = node.attributes().map(|attribute| attribute.name());
        for name in names.filter_map(|name| GEOMETRY.split(' ').find(|known| *known == name)) {
            let value = self.value(node, name).unwrap_or_default().to_owned();
            self.attribute(name, &value);
        }
        let declared = node.attribute("style").unwrap_or_default().split(';');
        let declared = declared.filter_map(|declaration| declaration.split_once(':'));
        let styles = declared
            .chain(node.attributes().map(|attribute| (attribute.name(), attribute.value())));
        let styles =
            styles.map(|(name, value)| (name.trim(), value.trim_end_matches("!important").trim()));
        let styles = styles.filter(|&(name, value)| listed(TEXT_STYLES, name) && value != "normal");
        for (name, value) in styles.unique_by(|&(name, _)| name) {
            self.attribute(name, value);
        }
        let paint = match (node.attribute("fill"), node.attribute("stroke")) {
            (Some("none"), _) => Some("hollow"),
            (Some(engine::SOLID), _) => Some("solid"),
            (Some(_), Some("none")) => Some("unstroked"),
            _ => None,
        };
        let classes = node.attribute("class").unwrap_or_default().split_whitespace();
        let classes = classes.filter(|class| listed(CLASSES, class)).unique();
        self.attribute("class", &classes.chain(paint).join(" "));
        if let Some(number) = self.marker_number(node.attribute("id")) {
            self.with_id(" id=\"", &format!(".end{number}\""));
        }
        for end in MARKERS {
            if let Some(number) = self.marker_number(marker(node, end)) {
                self.with_id(&format!(" {end}=\"url(#"), &format!(".end{number})\""));
            }
        }
    }

    fn value<'n>(&'n self, node: roxmltree::Node<'n, '_>, name: &'static str) -> Option<&'n str> {
        self.changes.get(&(node.id(), name)).map(String::as_str).or(node.attribute(name))
    }

    fn attribute(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.markup.extend([" ", name, "=\""]);
            push_escaped(&mut self.markup, value);
            self.markup.push('"');
        }
    }

    fn with_id(&mut self, before: &str, after: &str) {
        self.markup.push_str(before);
        self.push(SvgPart::Id);
        self.markup.push_str(after);
    }

    fn push(&mut self, part: SvgPart) {
        self.parts.extend([SvgPart::Markup(std::mem::take(&mut self.markup)), part]);
    }

    fn marker_number(&self, id: Option<&str>) -> Option<usize> {
        self.markers.iter().position(|&used| Some(used) == id)
    }
}

fn marker<'a>(node: roxmltree::Node<'a, '_>, end: &str) -> Option<&'a str> {
    node.attribute(end)?.strip_prefix("url(#")?.strip_suffix(')')
}

fn listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::super::label::literal;
    use super::*;

    fn svg(code: &str) -> String {
        let placement = Placement { id: "fig.1", title: "", description: "", link: &|_| None };
        Picture::draw(code).unwrap().unwrap().to_svg(&placement)
    }

    /// The characters that a picture shows, without spaces.
    fn shown(code: &str) -> String {
        let svg = svg(code);
        let picture = roxmltree::Document::parse(&svg).unwrap();
        let texts = picture.descendants().filter(|node| node.is_text());
        texts.filter_map(|node| node.text()).flat_map(str::split_whitespace).collect()
    }

    #[test]
    fn only_geometry_text_and_our_links_are_kept() {
        let code = "%%{init: {'htmlLabels': true, 'flowchart': {'htmlLabels': true}}}%%\nflowchart LR\n\
                    my-a[\"one <img src=x onerror=y>\"] --> b\nstyle b fill:red\nclick b \"javascript:x\"";
        let link = |node: &ChartBox| (node.id == "my-a").then(|| "a\".html".to_owned());
        let placement = Placement { id: "fig.1", title: "<T>", description: "D", link: &link };
        let svg = Picture::draw(code).unwrap().unwrap().to_svg(&placement);
        for kept in ["<a href=\"a&quot;.html\">", ">one<", "&lt;T&gt;", "url(#fig.1.end0)"] {
            assert!(svg.contains(kept), "{kept} in {svg}");
        }
        for dropped in ["<img", "<style", " style=", "javascript", "foreignObject", "merman"] {
            assert!(!svg.contains(dropped), "{dropped} in {svg}");
        }
    }

    #[test]
    fn a_label_keeps_every_character() {
        let awkward = "__a__ *b* `c` <d> \"$$\" #35; &lt; |";
        for (written, expected) in [
            ("a/<name>/b Vec<T>".to_owned(), "a/<name>/b Vec<T>"),
            ("$$ a < b > c $$".to_owned(), "$$ a < b > c $$"),
            ("#quot;x#quot; #35;1 & y".to_owned(), "\"x\" #1 & y"),
            ("one<br>two -> three".to_owned(), "one two -> three"),
            ("__HOME__ a_b *.md".to_owned(), "__HOME__ a_b *.md"),
            ("green\n  tea".to_owned(), "green tea"),
            ("`- a\n  - **b**`".to_owned(), "- a - b"),
            ("<u>a</u> <code> <span class='x'>b</span>".to_owned(), "a <code> b"),
            (literal(awkward), awkward),
        ] {
            let code = format!("graph TB\na[\"{written}\"] --> z");
            assert_eq!(shown(&code), expected.replace(' ', "") + "z");
        }
    }

    #[test]
    fn bold_and_italic_tags_style_their_words() {
        let svg = svg("graph TB\na[<b>Big pot</b><br/><i>hot</i> tea]");
        for run in ["\"bold\">Big<", "\"bold\"> pot<", "\"italic\">hot<", "<tspan> tea<"] {
            assert!(svg.contains(run), "{run} in {svg}");
        }
    }

    #[test]
    fn every_kind_is_drawn_with_its_words() {
        for (code, expected) in [
            ("sequenceDiagram\na->>b: <x> $$y$$ <b>z</b>", "<x>$$y$$z"),
            ("stateDiagram-v2\nstate c <<choice>>\n[*] --> c: __HOME__ Vec<T>", "__HOME__Vec<T>"),
            (
                "classDiagram\nclass A {\n<<interface>>\n+__init__(a)\n}\nA <|-- B",
                "«interface»A+__init__(a)",
            ),
            ("classDiagram\nclass A\nclick A href \"https://x\"", "A"),
            ("erDiagram\nA ||--o{ B : \"has <n>\"", "has<n>"),
        ] {
            assert!(shown(code).contains(expected), "{expected} in {}", shown(code));
            assert!(!svg(code).contains("<a"));
        }
    }
}
