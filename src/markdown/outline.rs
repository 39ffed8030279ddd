//! What a text offers and what it points at: headings with their ids, links and Mermaid blocks.
//!
//! The link check, the page and the search index all take heading ids from here, so they agree.

use std::collections::HashMap;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

use crate::diagnostic::Span;

#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The plain text above the first heading.
    pub(crate) preamble: String,
    /// The plain text of the first paragraph.
    pub(crate) summary: String,
    pub(crate) headings: Vec<Heading>,
    pub(crate) links: Vec<Link>,
    pub(crate) mermaid: Vec<Fence>,
    /// Comments and link definitions: source that no reader sees.
    unseen: Vec<Span>,
}

#[derive(Debug)]
pub(crate) struct Heading {
    /// From 2, without gaps, whatever was written. Only a heading that opens the text has 1.
    pub(crate) level: usize,
    /// As GitHub makes it, so that links written for a forge keep working.
    pub(crate) id: String,
    pub(crate) title: String,
    /// The plain text up to the next heading.
    pub(crate) text: String,
    pub(crate) start: usize,
}

#[derive(Debug)]
pub(crate) struct Link {
    pub(crate) destination: String,
    pub(crate) is_image: bool,
    pub(crate) span: Span,
    label: Span,
}

/// A fenced block: its content, and the byte of the text at which that starts.
#[derive(Debug, Clone)]
pub(crate) struct Fence {
    pub(crate) code: String,
    start: usize,
}

impl Fence {
    /// Where a span of the code stands in `text`. In a list or a quote each line there has a prefix.
    pub(crate) fn locate(&self, text: &str, span: &Span) -> Span {
        let (before, from) = self.code.split_at(self.code.floor_char_boundary(span.start));
        let lines = text[self.start..].split('\n').take(before.matches('\n').count() + 1);
        let line_end = self.start + lines.map(|line| line.len() + 1).sum::<usize>() - 1;
        let start = line_end.saturating_sub(from.find('\n').unwrap_or(from.len()));
        start..start + span.len()
    }
}

impl Outline {
    pub(crate) fn of(text: &str) -> Self {
        let events = super::parser(text).into_offset_iter();
        let definitions = events.reference_definitions().iter().map(|(_, one)| one.span.clone());
        let outline = Self { unseen: definitions.collect(), ..Self::default() };
        let mut reader = Reader { outline, ..Reader::default() };
        for (event, span) in events {
            reader.read(event, span, text);
        }
        reader.outline
    }

    /// Whether parsing `text` could find a link or a Mermaid block.
    pub(crate) fn may_point(text: &str) -> bool {
        ["](", "]:", "mermaid"].iter().any(|mark| text.contains(mark))
    }

    /// The heading that opens the text.
    pub(crate) fn title(&self) -> Option<&Heading> {
        self.headings.first().filter(|heading| heading.level == 1)
    }

    pub(crate) fn heading(&self, id: &str) -> Option<&Heading> {
        let id = id.to_lowercase();
        self.headings.iter().find(|heading| heading.id == id)
    }

    /// `text` below its title and without comments, each link leading where `destination` says.
    /// A link that it has no place for becomes its label.
    pub(crate) fn rewrite(
        &self,
        text: &str,
        destination: impl Fn(&Link) -> Option<String>,
    ) -> String {
        let mut edits: Vec<_> =
            self.unseen.iter().map(|span| (span.clone(), String::new())).collect();
        if let Some(title) = self.title().filter(|title| text[title.start..].starts_with('#')) {
            let end = text[title.start..].find('\n').map_or(text.len(), |end| title.start + end);
            edits.push((title.start..end, String::new()));
        }
        for link in &self.links {
            let (opening, closing) =
                (link.span.start..link.label.start, link.label.end..link.span.end);
            match destination(link) {
                Some(url) if url == link.destination && text[closing.clone()].starts_with("](") => {
                }
                Some(url) => edits.push((closing, format!("](<{}>)", url.replace(['<', '>'], "")))),
                None => edits.extend([(opening, String::new()), (closing, String::new())]),
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut rewritten, mut copied) = (String::with_capacity(text.len()), 0);
        for (span, replacement) in edits {
            if span.start >= copied {
                rewritten.extend([&text[copied..span.start], &replacement]);
                copied = span.end;
            }
        }
        (rewritten + &text[copied..]).trim_start_matches('\n').trim_end().to_owned()
    }
}

#[derive(Debug, Default)]
struct Reader {
    outline: Outline,
    place: Place,
    /// The written levels of the headings that enclose this point.
    levels: Vec<usize>,
    /// How often each id has been asked for.
    ids: HashMap<String, usize>,
    /// The links that are open here; `None` for an autolink, which needs no attention.
    open_links: Vec<Option<Link>>,
    paragraphs: usize,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Nothing that a reader sees has come yet.
    #[default]
    Start,
    Heading,
    Summary,
    Mermaid,
    Body,
}

impl Reader {
    fn read(&mut self, event: Event<'_>, span: Span, text: &str) {
        if let Event::End(TagEnd::Link | TagEnd::Image) = event {
            self.outline.links.extend(self.open_links.pop().flatten());
        }
        if let Some(Some(link)) = self.open_links.last_mut() {
            link.label.end = link.label.end.max(span.end);
        }
        match event {
            Event::Start(tag) => self.open(tag, span, text),
            Event::End(TagEnd::Heading(_)) => self.close_heading(),
            Event::End(
                TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::Item | TagEnd::TableCell,
            ) => {
                self.place = Place::Body;
                self.words(" ");
            }
            Event::Text(code) if self.place == Place::Mermaid => {
                if let Some(fence) = self.outline.mermaid.last_mut() {
                    fence.start = if fence.code.is_empty() { span.start } else { fence.start };
                    fence.code.push_str(&code);
                }
            }
            Event::Text(words) | Event::Code(words) => self.words(&words),
            Event::SoftBreak | Event::HardBreak => self.words(" "),
            Event::InlineHtml(html) if html.starts_with("<!--") => self.outline.unseen.push(span),
            Event::InlineHtml(html) => self.words(&html),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>, span: Span, text: &str) {
        let link = |destination: &str, mark: &str| {
            let label = span.start + mark.len();
            let (destination, span) = (destination.to_owned(), span.clone());
            Link { destination, is_image: mark == "![", span, label: label..label }
        };
        match tag {
            Tag::Heading { level, .. } => self.open_heading(level as usize, span.start),
            Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => {
                self.open_links.push(None);
            }
            Tag::Link { dest_url, .. } => self.open_links.push(Some(link(&dest_url, "["))),
            Tag::Image { dest_url, .. } => self.open_links.push(Some(link(&dest_url, "!["))),
            Tag::CodeBlock(CodeBlockKind::Fenced(info))
                if super::html::language(&info) == "mermaid" =>
            {
                self.place = Place::Mermaid;
                self.outline.mermaid.push(Fence { code: String::new(), start: span.start });
            }
            Tag::HtmlBlock => {
                let comments = super::comments(&text[span.clone()]);
                self.outline
                    .unseen
                    .extend(comments.map(|at| span.start + at.start..span.start + at.end));
            }
            Tag::Paragraph => {
                self.paragraphs += 1;
                self.place = if self.paragraphs == 1 { Place::Summary } else { Place::Body };
            }
            _ if self.place == Place::Start => self.place = Place::Body,
            _ => {}
        }
    }

    fn open_heading(&mut self, written: usize, start: usize) {
        let level = if written == 1 && self.place == Place::Start {
            1
        } else {
            self.levels.retain(|&outer| outer < written);
            self.levels.push(written);
            (self.levels.len() + 1).min(6)
        };
        let (id, title, text) = Default::default();
        self.outline.headings.push(Heading { level, id, title, text, start });
        self.place = Place::Heading;
    }

    fn close_heading(&mut self) {
        self.place = Place::Body;
        let Some(heading) = self.outline.headings.last_mut() else { return };
        let slug = slug(&heading.title);
        heading.id.clone_from(&slug);
        while self.ids.contains_key(&heading.id) {
            let repeats = self.ids.entry(slug.clone()).or_default();
            *repeats += 1;
            heading.id = format!("{slug}-{repeats}");
        }
        self.ids.insert(heading.id.clone(), 0);
    }

    fn words(&mut self, words: &str) {
        let Outline { preamble, summary, headings, .. } = &mut self.outline;
        if self.place == Place::Summary {
            summary.push_str(words);
        }
        match headings.last_mut() {
            Some(heading) if self.place == Place::Heading => heading.title.push_str(words),
            Some(heading) => heading.text.push_str(words),
            None => preamble.push_str(words),
        }
    }
}

/// A slug has no dot, so it never equals an id of the theme, which all have one.
fn slug(title: &str) -> String {
    let kept = title.trim().chars().filter_map(|c| match c {
        ' ' => Some('-'),
        c => (c.is_alphanumeric() || "-_".contains(c)).then_some(c),
    });
    let slug = kept.collect::<String>().to_lowercase();
    if slug.is_empty() { "section".to_owned() } else { slug }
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
    fn rewriting_changes_only_links_and_what_readers_never_see() {
        let text =
            "# T\n[*a*](x) [b][r] [![i](p)](x) <http://k> `[c](x)`<!-- no -->\n\n[r]: secret\n";
        let moved =
            |link: &Link| (link.destination != "secret").then(|| format!("/{}", link.destination));
        assert_eq!(
            Outline::of(text).rewrite(text, moved),
            "[*a*](</x>) b [![i](</p>)](</x>) <http://k> `[c](x)`"
        );
    }
}
