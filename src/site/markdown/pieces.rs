//! Parses a text into Markdown events and HTML tags, each with its place in the text.

use std::collections::HashMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use super::element::{self, Element};
use super::excerpt::Excerpt;
use super::tags::{self, Markup};
use crate::base::diagnostic::Span;

/// Elements that a block of HTML loses together with their content.
const REMOVED: [&str; 8] =
    ["script", "style", "iframe", "object", "svg", "template", "noscript", "form"];
/// Elements that need no end tag, and so do not nest however many are left open.
const UNNESTED: [&str; 14] =
    ["a", "br", "col", "dd", "dt", "hr", "img", "li", "p", "source", "td", "th", "tr", "wbr"];
/// How deep an element may nest in itself. The sanitiser's time is quadratic in the depth.
const MAX_DEPTH: usize = 64;

/// Who a text is written for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// People, who would read it on GitHub.
    #[default]
    Readme,
    /// The model. A reader must see what it sees, so tags, comments and `__NAMES__` stay as written.
    Prompt,
}

#[derive(Debug)]
pub(super) enum Piece<'a> {
    /// Any event but raw HTML.
    Markdown(Event<'a>),
    Open(Element),
    Close(&'static str),
    /// A block that is shown as it is written.
    Raw(String),
    /// A comment, a script or a link definition, which no reader sees.
    Unseen,
}

pub(super) fn parse(text: &str, dialect: Dialect) -> Vec<(Piece<'_>, Span)> {
    // Smart punctuation stays off, since it would change the quotes and dashes of commands.
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    let events = Parser::new_ext(text, extensions).into_offset_iter();
    let mut definitions =
        Vec::from_iter(events.reference_definitions().iter().map(|(_, one)| one.span.clone()));
    definitions.sort_by_key(|span| span.start);

    let is_prompt = dialect == Dialect::Prompt;
    let mut out = Pieces { text, list: Vec::new(), depths: HashMap::new() };
    let mut block = None;
    for (event, span) in TextMergeWithOffset::new(events) {
        match (event, &mut block) {
            (Event::Start(Tag::HtmlBlock), _) => block = Some(String::new()),
            (Event::Html(line) | Event::Text(line), Some(html)) => html.push_str(&line),
            (Event::End(TagEnd::HtmlBlock), _) => match block.take().unwrap_or_default() {
                html if is_prompt => out.list.push((Piece::Raw(html), span)),
                html => out.block(html, span),
            },
            (event, _) if is_prompt => out.as_written(event, span),
            (Event::InlineHtml(html), _) => out.tags(html.into_string(), span, &[]),
            (event, _) => out.event(event, span),
        }
    }
    out.list.extend(definitions.into_iter().map(|span| match dialect {
        Dialect::Prompt => (Piece::Raw(text[span.clone()].to_owned()), span),
        Dialect::Readme => (Piece::Unseen, span),
    }));
    out.list
}

/// The first word of a fence's info string.
pub(super) fn language(info: &str) -> &str {
    info.split([' ', ',', '{', '\t']).next().unwrap_or_default()
}

/// Whether Markdown has mistaken the stars of a glob, such as `src/**/*.ts`, for emphasis. `written`
/// is the emphasis with its stars, and `before` is the text in front of it.
fn is_glob(before: &str, written: &str) -> bool {
    let inside = written.trim_matches('*');
    before.ends_with('/') && inside.starts_with(['/', '.'])
        || inside.starts_with('/') && inside.ends_with('/')
}

struct Pieces<'a> {
    text: &'a str,
    list: Vec<(Piece<'a>, Span)>,
    /// How many elements of each name are open.
    depths: HashMap<&'static str, usize>,
}

impl<'a> Pieces<'a> {
    fn event(&mut self, event: Event<'a>, span: Span) {
        self.list.push((Piece::Markdown(event), span));
    }

    /// Adds an event of a prompt, together with any characters that Markdown would drop from it.
    fn as_written(&mut self, event: Event<'a>, span: Span) {
        let (before, written) = (&self.text[..span.start], &self.text[span.clone()]);
        let last = self.list.last_mut();
        let event = match (event, last) {
            (Event::InlineHtml(tag), last) => {
                // A tag on a line of its own, such as one that ends a list, stays there.
                if let Some((Piece::Markdown(line_break @ Event::SoftBreak), _)) = last {
                    *line_break = Event::HardBreak;
                }
                Event::Text(tag)
            }
            (Event::Start(Tag::Strong) | Event::End(TagEnd::Strong), _)
                if written.starts_with("__") || is_glob(before, written) =>
            {
                Event::Text(written[..2].into())
            }
            (Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis), _)
                if is_glob(before, written) =>
            {
                Event::Text(written[..1].into())
            }
            (
                code @ Event::Text(_),
                Some((Piece::Markdown(Event::Start(Tag::CodeBlock(_))), _)),
            ) => code,
            (Event::Text(_), _) if before.ends_with('\\') || written.contains('\\') => {
                let start = span.start - usize::from(before.ends_with('\\'));
                Event::Text(self.text[start..span.end].into())
            }
            (end @ Event::End(TagEnd::TableRow), Some((_, last_cell))) => {
                // A row with more cells than the header would lose the rest.
                let rest = last_cell.end.clamp(span.start, span.end)..span.end;
                let words = self.text[rest.clone()].trim_end_matches(['|', ' ', '\r', '\n']);
                if !words.is_empty() {
                    let piece = Piece::Markdown(Event::Text(format!(" {words}").into()));
                    self.list.insert(self.list.len() - 1, (piece, rest));
                }
                end
            }
            (event, _) => event,
        };
        self.event(event, span);
    }

    /// A block without any real element, such as `<example>…</example>`, keeps its line breaks.
    fn block(&mut self, html: String, span: Span) {
        let first = self.list.len();
        self.tags(html, span.clone(), &REMOVED);
        if self.list[first..]
            .iter()
            .any(|(piece, _)| matches!(piece, Piece::Open(_) | Piece::Close(_)))
        {
            return;
        }
        let mut raw = String::new();
        for (piece, span) in self.list.split_off(first) {
            match piece {
                Piece::Markdown(Event::Text(text)) => raw.push_str(&text),
                piece => self.list.push((piece, span)),
            }
        }
        if !raw.trim().is_empty() {
            self.list.push((Piece::Raw(raw), span));
        }
    }

    /// Splits raw HTML into pieces. A tag that authors may not write stays text, because it is
    /// nearly always a placeholder such as `<name>`.
    fn tags(&mut self, html: String, span: Span, removed: &[&str]) {
        let html = Excerpt::new(html, self.text, span);
        let mut tokens = tags::tokens(&html.code).into_iter();
        while let Some((token, mut span)) = tokens.next() {
            let piece = match token {
                Markup::Start { name, .. } if removed.contains(&&*name) => {
                    let end = Markup::End { name };
                    let end = tokens.find(|(token, _)| *token == end);
                    span.end = end.map_or(html.code.len(), |(_, span)| span.end);
                    Some(Piece::Unseen)
                }
                Markup::Start { name, attributes } => Element::read(&name, attributes)
                    .filter(|element| self.enter(element.name))
                    .map(Piece::Open),
                Markup::End { name } => {
                    element::allowed(&name).inspect(|name| self.leave(name)).map(Piece::Close)
                }
                Markup::Comment => Some(Piece::Unseen),
                Markup::Text => None,
            };
            let text = || htmlize::unescape(&html.code[span.clone()]).into_owned();
            let piece = piece.unwrap_or_else(|| Piece::Markdown(Event::Text(text().into())));
            let Span { start, end } = html.locate(&span, 0);
            let span = self.text.floor_char_boundary(start)..self.text.floor_char_boundary(end);
            self.list.push((piece, span));
        }
    }

    /// Whether one more element of this name may be opened.
    fn enter(&mut self, name: &'static str) -> bool {
        let depth = self.depths.entry(name).or_default();
        let may_open = *depth < MAX_DEPTH;
        *depth += usize::from(may_open && !UNNESTED.contains(&name));
        may_open
    }

    fn leave(&mut self, name: &'static str) {
        self.depths.entry(name).and_modify(|depth| *depth = depth.saturating_sub(1));
    }
}
