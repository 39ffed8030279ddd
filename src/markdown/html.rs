//! Markdown to HTML. Raw HTML is shown as text, and only the [`Host`] can supply an address.

use std::collections::HashMap;

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{
    CodeBlockKind, CowStr, Event, LinkType, Parser, Tag, TagEnd, TextMergeStream,
};

use super::{Heading, Outline, comments, escape, highlight};

/// The page that a text is rendered for.
pub(crate) trait Host {
    /// Where a link leads. `None` leaves its label as text.
    fn link(&self, destination: &str) -> Option<String>;
    /// Where the site has this image. `None` makes it a link, so that a page loads nothing remote.
    fn image(&self, destination: &str) -> Option<String>;
    /// The markup of a Mermaid block. `None` shows it as code.
    fn figure(&self, mermaid: &str) -> Option<String>;
}

/// The HTML of `text` below its title, which the page shows in its own place.
pub(crate) fn to_html(text: &str, outline: &Outline, host: &impl Host) -> String {
    let mut safe = Safe {
        events: TextMergeStream::new(super::parser(text)),
        host,
        headings: outline.headings.iter(),
        closings: Vec::new(),
        links: 0,
        notes: HashMap::new(),
        ready: Vec::new(),
    };
    while let Some(event) = safe.events.next() {
        safe.take(event);
    }
    let mut html = String::with_capacity(text.len() * 2);
    pulldown_cmark::html::push_html(&mut html, safe.ready.into_iter());
    // A header cell without words would be announced as the name of its column.
    html.replace("<th></th>", "<td></td>")
}

/// The first word of a fence's info string.
pub(super) fn language(info: &str) -> &str {
    info.split([' ', ',', '{', '\t']).next().unwrap_or_default()
}

struct Safe<'a, H> {
    events: TextMergeStream<'a, Parser<'a>>,
    host: &'a H,
    headings: std::slice::Iter<'a, Heading>,
    /// What ends each heading, link and image that is open.
    closings: Vec<Option<Event<'a>>>,
    /// How many of those are links in the output, where links cannot nest.
    links: usize,
    /// A number for each footnote's label.
    notes: HashMap<String, usize>,
    ready: Vec<Event<'a>>,
}

impl<'a, H: Host> Safe<'a, H> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::Start(Tag::Heading { .. }) => self.heading(),
            Event::Start(Tag::Link { link_type: LinkType::Email, dest_url, title, .. }) => {
                self.link(&format!("mailto:{dest_url}"), title);
            }
            Event::Start(Tag::Link { dest_url, title, .. }) => self.link(&dest_url, title),
            Event::Start(Tag::Image { dest_url, title, link_type, id }) => {
                let Some(source) = self.host.image(&dest_url) else {
                    return self.link(&dest_url, title);
                };
                self.ready.push(Event::Start(Tag::Image {
                    dest_url: source.into(),
                    title,
                    link_type,
                    id,
                }));
                self.closings.push(Some(Event::End(TagEnd::Image)));
            }
            Event::End(TagEnd::Heading(_) | TagEnd::Link | TagEnd::Image) => self.close(),
            Event::Start(Tag::CodeBlock(kind)) => self.code(&kind),
            Event::Text(text) if self.closings.is_empty() && text.contains("://") => {
                self.addresses(&text)
            }
            Event::Start(Tag::HtmlBlock) => self.raw_block(),
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            Event::InlineHtml(html) | Event::Html(html) => self.ready.push(Event::Text(html)),
            Event::Start(Tag::Table(_)) => {
                self.markup(r#"<div class="scroll" tabindex="0">"#);
                self.ready.push(event);
            }
            Event::End(TagEnd::Table) => {
                self.ready.push(event);
                self.markup("</div>\n");
            }
            Event::TaskListMarker(is_done) => self.markup(if is_done {
                r#"<input type="checkbox" aria-label="Done" disabled checked> "#
            } else {
                r#"<input type="checkbox" aria-label="To do" disabled> "#
            }),
            Event::FootnoteReference(label) => {
                let id = self.note(&label);
                self.ready.push(Event::FootnoteReference(id));
            }
            Event::Start(Tag::FootnoteDefinition(label)) => {
                let id = self.note(&label);
                self.ready.push(Event::Start(Tag::FootnoteDefinition(id)));
            }
            event => self.ready.push(event),
        }
    }

    fn markup(&mut self, html: impl Into<CowStr<'a>>) {
        self.ready.push(Event::Html(html.into()));
    }

    fn heading(&mut self) {
        let shown = self.headings.next().filter(|heading| heading.level > 1);
        let Some(Heading { level, id, .. }) = shown else {
            self.text_until(|end| matches!(end, TagEnd::Heading(_)));
            return;
        };
        self.markup(format!(r#"<h{level} id="{id}">"#));
        let anchor =
            format!(r##"<a class="anchor" href="#{id}" aria-label="Link to this section"></a>"##);
        self.closings.push(Some(Event::Html(format!("{anchor}</h{level}>\n").into())));
    }

    fn link(&mut self, destination: &str, title: CowStr<'a>) {
        let url = self.host.link(destination).filter(|_| self.links == 0);
        self.closings.push(url.as_ref().map(|_| Event::End(TagEnd::Link)));
        if let Some(url) = url {
            let (link_type, id) = (LinkType::Inline, "".into());
            self.ready.push(Event::Start(Tag::Link { link_type, dest_url: url.into(), title, id }));
            self.links += 1;
        }
    }

    /// Text with its bare web addresses as links.
    fn addresses(&mut self, text: &str) {
        for part in LinkFinder::new().kinds(&[LinkKind::Url]).spans(text) {
            let is_address = part.kind().is_some() && part.as_str().starts_with("http");
            if is_address {
                self.link(part.as_str(), "".into());
            }
            self.ready.push(Event::Text(part.as_str().to_owned().into()));
            if is_address {
                self.close();
            }
        }
    }

    fn close(&mut self) {
        let Some(closing) = self.closings.pop().flatten() else { return };
        if closing == Event::End(TagEnd::Link) {
            self.links -= 1;
            // A link without a label, such as a remote image without words, shows its address.
            if let Some(Event::Start(Tag::Link { dest_url, .. })) = self.ready.last() {
                self.ready.push(Event::Text(dest_url.clone()));
            }
        }
        self.ready.push(closing);
    }

    fn code(&mut self, kind: &CodeBlockKind<'_>) {
        let code = self.text_until(|end| end == TagEnd::CodeBlock);
        let language = match kind {
            CodeBlockKind::Fenced(info) => language(info),
            CodeBlockKind::Indented => "",
        };
        let figure = (language == "mermaid").then(|| self.host.figure(&code)).flatten();
        self.markup(figure.unwrap_or_else(|| {
            let (code, language) = (highlight::block(&code, language), escape(language));
            format!("<pre tabindex=\"0\" data-language=\"{language}\"><code>{code}</code></pre>\n")
        }));
    }

    fn raw_block(&mut self) {
        let mut html = self.text_until(|end| end == TagEnd::HtmlBlock);
        for comment in comments(&html).collect::<Vec<_>>().into_iter().rev() {
            html.replace_range(comment, "");
        }
        if !html.trim().is_empty() {
            self.markup(format!("<p class=\"raw\">{}</p>\n", escape(html.trim())));
        }
    }

    /// Takes the events up to an end tag, and returns their text.
    fn text_until(&mut self, is_end: impl Fn(TagEnd) -> bool) -> String {
        let mut text = String::new();
        for event in &mut self.events {
            match event {
                Event::End(end) if is_end(end) => break,
                Event::Text(part) | Event::Html(part) => text.push_str(&part),
                _ => {}
            }
        }
        text
    }

    fn note(&mut self, label: &str) -> CowStr<'a> {
        let next = self.notes.len() + 1;
        format!("note.{}", self.notes.entry(label.to_lowercase()).or_insert(next)).into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    struct OnlyHttps;

    impl Host for OnlyHttps {
        fn link(&self, destination: &str) -> Option<String> {
            destination.starts_with("https:").then(|| destination.to_owned())
        }

        fn image(&self, _: &str) -> Option<String> {
            None
        }

        fn figure(&self, _: &str) -> Option<String> {
            None
        }
    }

    fn html(text: &str) -> String {
        to_html(text, &Outline::of(text), &OnlyHttps).replace('\n', "")
    }

    #[test]
    fn an_authors_text_stays_text() {
        for (text, expected) in [
            ("a <b>c</b><!-- d -->", "<p>a &lt;b&gt;c&lt;/b&gt;</p>"),
            ("<!--\nhidden\n\nstill\n--><i>", r#"<p class="raw">&lt;i&gt;</p>"#),
            ("[a](javascript:x) <javascript:y>", "<p>a javascript:y</p>"),
            ("![](https://x/a.png)", r#"<p><a href="https://x/a.png">https://x/a.png</a></p>"#),
            ("[![b](https://x/b)](https://y)", r#"<p><a href="https://y">b</a></p>"#),
            (
                "See https://x.org/a_b_c.",
                r#"<p>See <a href="https://x.org/a_b_c">https://x.org/a_b_c</a>.</p>"#,
            ),
            ("# Title\n{{ x }}", "<p>{{ x }}</p>"),
        ] {
            assert_eq!(html(text), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_yields_a_script_or_breaks_a_rewrite(
            text in r#"(<script>|<!--|-->|```|\[|\]|\(|\)|!|\^|: |# |> |- |\||-|"|é|\\|https://x|\n| ){0,40}"#
        ) {
            prop_assert!(!html(&text).contains("<script"));
            prop_assert!(Outline::of(&text).rewrite(&text, |_| None).len() <= text.len());
        }
    }
}
