//! Markdown as people write it for a forge, turned into HTML in which their text stays text.

mod document;
pub(crate) mod highlight;
mod html;
mod outline;

use pulldown_cmark::{Options, Parser};

pub(crate) use document::{Document, RULES};
pub(crate) use html::{Host, to_html};
pub(crate) use outline::{Fence, Heading, Outline};

/// Smart punctuation stays off, since it would change the quotes and dashes of commands.
fn parser(text: &str) -> Parser<'_> {
    let extensions = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    Parser::new_ext(text, extensions)
}

/// Text as it may stand between tags or in a quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    push_escaped(&mut escaped, text);
    escaped
}

pub(crate) fn push_escaped(html: &mut String, text: &str) {
    // Writing to a `String` cannot fail.
    let _ = pulldown_cmark_escape::escape_html(html, text);
}

/// The spans of the `<!-- comments -->` in raw HTML. One that is not closed runs to the end.
fn comments(html: &str) -> impl Iterator<Item = crate::diagnostic::Span> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + html[from..].find("<!--")?;
        from = html[start + 2..].find("-->").map_or(html.len(), |end| start + end + 5);
        Some(start..from)
    })
}
