//! What a text offers and what it points at: headings and anchors, links and Mermaid blocks.
//!
//! The link check, the page and the search index all take their ids from here, so they agree.

use std::collections::HashMap;

use memchr::memmem;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

use super::element::{self, Element};
use super::emoji;
use super::excerpt::Excerpt;
use super::ids::{Anchor, AnchorIds};
use super::pieces::{self, Dialect, Piece};
use crate::base::diagnostic::Span;

#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The plain text above the first heading.
    pub(crate) preamble: String,
    /// The plain text of the first paragraph that has words of its own, unlike a row of badges.
    /// A prompt has one only if it opens with that paragraph.
    pub(crate) summary: String,
    pub(crate) headings: Vec<Heading>,
    pub(crate) links: Vec<MarkdownLink>,
    pub(crate) mermaid: Vec<Excerpt>,
    pub(super) dialect: Dialect,
    pub(super) has_html: bool,
    /// The id of each tag that has one, by where the tag starts.
    pub(super) tag_ids: HashMap<usize, String>,
    /// Comments, scripts and link definitions.
    pub(super) unseen: Vec<Span>,
    ids: AnchorIds,
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct Heading {
    /// From 2, without gaps, whatever was written. Only a heading that opens the text has 1.
    pub(crate) level: usize,
    /// As GitHub makes it, so that links written for a forge keep working.
    pub(crate) id: String,
    pub(crate) title: String,
    /// The plain text up to the next heading.
    #[serde(skip)]
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) start: usize,
}

/// A link or an image.
#[derive(Debug)]
pub(crate) struct MarkdownLink {
    pub(crate) destination: String,
    pub(crate) is_image: bool,
    pub(crate) span: Span,
    pub(super) syntax: LinkSyntax,
}

#[derive(Debug)]
pub(super) enum LinkSyntax {
    Markdown { label: Span },
    Html(Element),
}

impl Outline {
    /// Reads a text that is written for people, as GitHub would.
    pub(crate) fn of(text: &str) -> Self {
        Self::read(text, Dialect::Readme)
    }

    pub(crate) fn read(text: &str, dialect: Dialect) -> Self {
        let mut reader =
            Outliner { outline: Self { dialect, ..Self::default() }, ..Outliner::default() };
        for (piece, span) in pieces::parse(text, dialect) {
            reader.read(piece, span, text);
        }
        reader.finish()
    }

    /// Whether parsing `text` could find a Mermaid block, or a link or an image that is not on the web.
    pub(crate) fn may_point(text: &str, dialect: Dialect) -> bool {
        let is_pointing_tag = |at: usize| {
            let mut names = ["a", "img", "source", "video", "audio"].into_iter();
            names.any(|name| {
                let tag = text.as_bytes()[at + 1..].get(..=name.len()).and_then(<[u8]>::split_last);
                tag.is_some_and(|(after, tag)| {
                    tag.eq_ignore_ascii_case(name.as_bytes()) && after.is_ascii_whitespace()
                })
            })
        };
        let is_link = |at: usize| match text[at + 1..].split_at_checked(1) {
            Some(("(", address)) => !address.starts_with("https://"),
            next => matches!(next, Some((":", _))),
        };
        let bytes = text.as_bytes();
        memchr::memchr_iter(b']', bytes).any(is_link)
            || memmem::find(bytes, b"mermaid").is_some()
            || dialect == Dialect::Readme && memchr::memchr_iter(b'<', bytes).any(is_pointing_tag)
    }

    /// The heading that opens the text.
    pub(crate) fn title(&self) -> Option<&Heading> {
        self.headings.first().filter(|heading| heading.level == 1)
    }

    /// The heading or the named anchor that `#name` leads to.
    pub(crate) fn anchor(&self, name: &str) -> Option<&Anchor> {
        self.ids.find(name)
    }

    /// The last heading that starts at or before a byte of the text.
    pub(crate) fn heading_above(&self, at: usize) -> Option<&Heading> {
        self.headings[..self.headings.partition_point(|heading| heading.start <= at)].last()
    }
}

#[derive(Debug, Default)]
struct Outliner {
    outline: Outline,
    sink: Sink,
    /// Whether words have come yet. A logo or a comment may stand above the title.
    has_words: bool,
    /// The written levels of the headings that enclose this point.
    levels: Vec<usize>,
    /// The links that are open here; `None` for an autolink, which needs no attention.
    open_links: Vec<Option<MarkdownLink>>,
    /// The anchors that authors named, with where their tags start.
    names: Vec<(String, usize)>,
    /// The code of the Mermaid block that is open, and its place.
    mermaid: Option<(String, Span)>,
}

/// Where the words that are being read belong.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Sink {
    #[default]
    Body,
    Heading,
    Summary,
}

impl Outliner {
    fn read(&mut self, piece: Piece<'_>, span: Span, text: &str) {
        if let Piece::Markdown(Event::End(TagEnd::Link | TagEnd::Image)) = piece {
            self.outline.links.extend(self.open_links.pop().flatten());
        }
        if let Some(Some(MarkdownLink { syntax: LinkSyntax::Markdown { label }, .. })) =
            self.open_links.last_mut()
        {
            label.end = label.end.max(span.end);
        }
        match piece {
            Piece::Markdown(event) => self.event(event, span, text),
            Piece::Open(element) => self.element(element, span),
            Piece::Close(name) => {
                self.outline.has_html = true;
                if name == "p" || element::heading_level(name).is_some() {
                    self.end_block();
                }
            }
            Piece::Raw(raw) => self.body().extend([&raw, " "]),
            Piece::Unseen => self.outline.unseen.push(span),
        }
    }

    fn event(&mut self, event: Event<'_>, span: Span, text: &str) {
        match (event, &mut self.mermaid) {
            (Event::Text(line), Some((code, place))) => {
                *place = if code.is_empty() { span } else { place.start..span.end };
                code.push_str(&line);
            }
            (Event::End(_), mermaid @ Some(_)) => {
                let block = mermaid.take().map(|(code, place)| Excerpt::new(code, text, place));
                self.outline.mermaid.extend(block);
            }
            (Event::Start(tag), _) => self.open(tag, span),
            (Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::CodeBlock), _)
            | (Event::End(TagEnd::Item | TagEnd::TableCell), _) => self.end_block(),
            (Event::Text(words), _) => {
                let has_emoji = self.outline.dialect == Dialect::Readme && self.sink != Sink::Body;
                self.words(
                    &words,
                    &if has_emoji { emoji::expand(&words) } else { (*words).into() },
                );
            }
            (Event::Code(code), _) => self.words(&code, &code),
            (Event::SoftBreak | Event::HardBreak, _) => self.words(" ", " "),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>, span: Span) {
        let link = |destination: &str, mark: &str| {
            let label = span.start + mark.len();
            let (destination, span) = (destination.to_owned(), span.clone());
            let syntax = LinkSyntax::Markdown { label: label..label };
            MarkdownLink { destination, is_image: mark == "![", span, syntax }
        };
        match tag {
            Tag::Heading { level, .. } => self.open_heading(level as usize, span.start),
            Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => {
                self.open_links.push(None);
            }
            Tag::Link { dest_url, .. } => self.open_links.push(Some(link(&dest_url, "["))),
            Tag::Image { dest_url, .. } => self.open_links.push(Some(link(&dest_url, "!["))),
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) if pieces::language(&info) == "mermaid" => {
                self.has_words = true;
                self.mermaid = Some((String::new(), span.start..span.start));
            }
            Tag::Paragraph => self.open_paragraph(),
            _ => {}
        }
    }

    fn element(&mut self, element: Element, span: Span) {
        self.outline.has_html = true;
        self.names.extend(element.anchor.clone().map(|name| (name, span.start)));
        match (element.name, element::heading_level(element.name)) {
            (_, Some(level)) => self.open_heading(level, span.start),
            ("p", _) => self.open_paragraph(),
            ("br" | "li" | "td" | "th" | "dt" | "dd" | "div", _) => self.words("", " "),
            _ => {}
        }
        if let Some(address) = &element.address {
            let (destination, is_image) = (address.destination.clone(), address.is_image);
            let syntax = LinkSyntax::Html(element);
            self.outline.links.push(MarkdownLink { destination, is_image, span, syntax });
        }
    }

    fn open_paragraph(&mut self) {
        if self.sink != Sink::Heading {
            let Outline { summary, preamble, headings, dialect, .. } = &self.outline;
            // A prompt often opens with a list, and a later paragraph then speaks of a detail.
            let mut above = headings.iter().map(|heading| &heading.text).chain([preamble]);
            let is_first = summary.trim().is_empty()
                && (*dialect != Dialect::Prompt || above.all(|text| text.trim().is_empty()));
            self.sink = if is_first { Sink::Summary } else { Sink::Body };
        }
    }

    fn open_heading(&mut self, written: usize, start: usize) {
        let level = if written == 1 && !self.has_words && self.outline.headings.is_empty() {
            1
        } else {
            self.levels.retain(|&outer| outer < written);
            self.levels.push(written);
            (self.levels.len() + 1).min(6)
        };
        let (id, title, text) = Default::default();
        self.outline.headings.push(Heading { level, id, title, text, start });
        self.sink = Sink::Heading;
    }

    fn end_block(&mut self) {
        if std::mem::take(&mut self.sink) != Sink::Heading {
            self.body().push(' ');
        }
    }

    /// Takes in words, which may be `shown` differently from how they are `written`.
    fn words(&mut self, written: &str, shown: &str) {
        if let Some(Some(MarkdownLink { is_image: true, .. })) = self.open_links.last() {
            return self.body().push_str(shown);
        }
        self.has_words = self.has_words || !shown.trim().is_empty();
        match (self.sink, self.outline.headings.last_mut()) {
            (Sink::Heading, Some(heading)) => {
                // Until `finish`, the id holds the words that it will be made from.
                heading.id.push_str(written);
                return heading.title.push_str(shown);
            }
            (Sink::Summary, _) => self.outline.summary.push_str(shown),
            _ => {}
        }
        self.body().push_str(shown);
    }

    /// The plain text of the current section.
    fn body(&mut self) -> &mut String {
        let Outline { headings, preamble, .. } = &mut self.outline;
        headings.last_mut().map_or(preamble, |heading| &mut heading.text)
    }

    /// Headings choose their ids first, so that a named anchor cannot change one.
    fn finish(self) -> Outline {
        let mut outline = self.outline;
        for heading in &mut outline.headings {
            heading.id = outline.ids.heading(&heading.id, heading.start);
            heading.title = heading.title.trim().to_owned();
        }
        for (name, start) in self.names {
            outline.tag_ids.extend(outline.ids.named(&name, start).map(|id| (start, id)));
        }
        outline.summary = outline.summary.trim().to_owned();
        outline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_unique_and_levels_have_no_gaps() {
        let outline = Outline::of("<!-- x -->\n# T\n### A `b`!\n# A b\n#### A b-1\n## ?\n");
        let found = Vec::from_iter(outline.headings.iter().map(|one| (one.level, &*one.id)));
        assert_eq!(found, [(1, "t"), (2, "a-b"), (2, "a-b-1"), (3, "a-b-1-1"), (3, "section")]);
    }

    #[test]
    fn a_logo_and_badges_are_neither_the_title_nor_the_summary() {
        let outline = Outline::of(
            "![Logo](a.png)\n\n<h1 align=center>\n:tea: Tea\n</h1>\n\n[![CI](b)](c)\n\n<p>Hot <b>water</b></p>",
        );
        let title = outline.title().unwrap();
        assert_eq!((&*title.title, &*title.id), ("🍵 Tea", "tea-tea"));
        assert_eq!(outline.summary, "Hot water");
    }

    #[test]
    fn anchors_are_found_by_the_names_that_work_on_github() {
        let outline = Outline::of("<a name=ui.main></a><a id=Brew></a>\n\n## Brew\n\n## ⚠️ Hot");
        for (name, id) in [
            ("ui.main", "ui-main"),
            ("BREW", "brew"),
            ("user-content-brew", "brew"),
            ("\u{fe0f}-hot", "-hot"),
        ] {
            assert_eq!(outline.anchor(name).map(|anchor| &*anchor.id), Some(id));
        }
    }
}
