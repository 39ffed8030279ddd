//! A flowchart as inline SVG.
//!
//! merman lays it out. Of its output only geometry and text are kept, by allow-list, so the
//! theme's stylesheet gives the colours and nothing that an author wrote can become markup.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use merman::{OperationControl, RenderOutput, RenderRequest, SvgRequest};

use super::{Flowchart, Node, flowchart, label};
use crate::markdown::{escape, push_escaped};

const ELEMENTS: &str = "g path rect circle ellipse line polygon polyline text tspan marker";
const GEOMETRY: &str = "transform d x y dx dy x1 y1 x2 y2 cx cy r rx ry width height points \
    viewBox refX refY orient markerUnits markerWidth markerHeight font-weight font-style";
const CLASSES: &str = "node concept accent cluster cluster-label edgeLabel background marker \
    flowchart-link edge-pattern-dotted edge-thickness-thick edge-thickness-invisible";
const MARKERS: [&str; 2] = ["marker-start", "marker-end"];

/// What a picture needs from the page that it stands in.
pub(crate) struct Setting<'a> {
    /// Starts every id, to keep them apart from those of the page's other pictures.
    pub(crate) id: &'a str,
    pub(crate) title: &'a str,
    pub(crate) description: &'a str,
    pub(crate) link: &'a dyn Fn(&Node) -> Option<String>,
}

impl Flowchart {
    pub(crate) fn to_svg(&self, setting: &Setting<'_>) -> Result<String> {
        let request =
            RenderRequest::svg(&self.drawable, OperationControl::new(), SvgRequest::default());
        let RenderOutput::Svg(Some(drawn)) = flowchart::renderer().render(request)? else {
            bail!("the flowchart has no picture");
        };
        let document = roxmltree::Document::parse(drawn.svg())?;
        let root = document.root_element();
        let frame = root.attribute("viewBox").unwrap_or_default();
        let (_, _, width, height) =
            frame.split(' ').collect_tuple().context("the picture has no size")?;
        let Setting { id, title, description, .. } = setting;
        let svg = format!(
            "<svg class=\"flowchart\" viewBox=\"{frame}\" width=\"{width}\" height=\"{height}\" \
             role=\"group\" aria-labelledby=\"{id}.title\" aria-describedby=\"{id}.desc\">\
             <title id=\"{id}.title\">{}</title><desc id=\"{id}.desc\">{}</desc>",
            escape(title),
            escape(description),
        );
        let ends = root.descendants().flat_map(|node| MARKERS.map(|end| marker(node, end)));
        let mut copy =
            Copy { chart: self, setting, markers: ends.flatten().unique().collect(), svg };
        copy.children(root);
        Ok(copy.svg + "</svg>")
    }
}

struct Copy<'a> {
    chart: &'a Flowchart,
    setting: &'a Setting<'a>,
    /// merman's ids of the arrowheads that are in use.
    markers: Vec<&'a str>,
    svg: String,
}

impl Copy<'_> {
    fn children(&mut self, parent: roxmltree::Node<'_, '_>) {
        for node in parent.children() {
            let name = node.tag_name().name();
            let is_unused = name == "marker" && self.marker_id(node.attribute("id")).is_none();
            if node.is_text() {
                push_escaped(&mut self.svg, &label::restore(node.text().unwrap_or_default()));
            } else if listed(ELEMENTS, name) && !is_unused {
                self.element(node, name);
            } else if name == "defs" {
                self.children(node);
            }
        }
    }

    fn element(&mut self, node: roxmltree::Node<'_, '_>, name: &str) {
        let url = self.box_of(node).and_then(self.setting.link);
        if let Some(url) = &url {
            self.svg.push_str("<a");
            self.attribute("href", url);
            self.svg.push('>');
        }
        self.svg.extend(["<", name]);
        for attribute in node.attributes().filter(|attribute| listed(GEOMETRY, attribute.name())) {
            let moved = (attribute.name() == "transform").then(|| title_place(node)).flatten();
            self.attribute(attribute.name(), moved.as_deref().unwrap_or(attribute.value()));
        }
        let classes = node.attribute("class").unwrap_or_default().split_whitespace();
        self.attribute("class", &classes.filter(|class| listed(CLASSES, class)).unique().join(" "));
        self.attribute("id", &self.marker_id(node.attribute("id")).unwrap_or_default());
        for end in MARKERS {
            let url = self.marker_id(marker(node, end)).map(|id| format!("url(#{id})"));
            self.attribute(end, &url.unwrap_or_default());
        }
        self.svg.push('>');
        self.children(node);
        self.svg.extend(["</", name, ">", if url.is_some() { "</a>" } else { "" }]);
    }

    fn attribute(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.svg.extend([" ", name, "=\""]);
            push_escaped(&mut self.svg, value);
            self.svg.push('"');
        }
    }

    fn marker_id(&self, theirs: Option<&str>) -> Option<String> {
        let number = self.markers.iter().position(|&id| Some(id) == theirs)?;
        Some(format!("{}.end{number}", self.setting.id))
    }

    /// merman calls a box's group `…flowchart-ID-NUMBER`.
    fn box_of(&self, node: roxmltree::Node<'_, '_>) -> Option<&Node> {
        let (id, _) = node.attribute("id")?.split_once("flowchart-")?.1.rsplit_once('-')?;
        let is_box = listed(node.attribute("class")?, "node");
        self.chart.boxes.iter().find(|one| is_box && one.id == id)
    }
}

/// Moves a subgraph's title to the corner of its frame, since arrows cross the middle.
fn title_place(node: roxmltree::Node<'_, '_>) -> Option<String> {
    let frame =
        node.prev_sibling_element().filter(|_| node.attribute("class") == Some("cluster-label"))?;
    let (x, y) = (frame.attribute("x")?, frame.attribute("y")?);
    Some(format!("translate({x},{y}) translate(10,5)"))
}

fn marker<'a>(node: roxmltree::Node<'a, '_>, end: &str) -> Option<&'a str> {
    node.attribute(end)?.strip_prefix("url(#")?.strip_suffix(')')
}

fn listed(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_geometry_text_and_our_links_are_kept() {
        let code = "%%{init: {'htmlLabels': true, 'flowchart': {'htmlLabels': true}}}%%\nflowchart LR\n\
                    my-a[\"one <img src=x onerror=y>\"] --> b\nstyle b fill:red\nclick b \"javascript:x\"";
        let link = |node: &Node| (node.id == "my-a").then(|| "a\".html".to_owned());
        let setting = Setting { id: "fig.1", title: "<T>", description: "D", link: &link };
        let svg = Flowchart::parse(code).unwrap().unwrap().to_svg(&setting).unwrap();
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
        for (written, shown) in [
            ("a/<name>/b Vec<T>".to_owned(), "a/<name>/b Vec<T>"),
            ("$$ a < b > c $$".to_owned(), "$$ a < b > c $$"),
            ("#quot;x#quot; #35;1 & y".to_owned(), "\"x\" #1 & y"),
            ("one<br>two -> three".to_owned(), "one two -> three"),
            ("__HOME__ a_b *.md".to_owned(), "__HOME__ a_b *.md"),
            (label::literal(awkward), awkward),
        ] {
            let chart = Flowchart::parse(&format!("graph TB\na[\"{written}\"]")).unwrap().unwrap();
            let setting = Setting { id: "fig.1", title: "", description: "", link: &|_| None };
            let svg = chart.to_svg(&setting).unwrap();
            let picture = roxmltree::Document::parse(&svg).unwrap();
            let texts = picture.descendants().filter(|node| node.is_text());
            let text: String = texts.filter_map(|node| node.text()).collect();
            assert_eq!(text.replace(' ', ""), shown.replace(' ', ""));
        }
    }
}
