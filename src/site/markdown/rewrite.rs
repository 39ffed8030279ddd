//! Points the links of a text elsewhere, as for the Markdown version of a page.

use pulldown_cmark::Parser;

use super::outline::{LinkSyntax, MarkdownLink, Outline};
use super::pieces::Dialect;
use crate::base::diagnostic::Span;
use crate::base::text::{Spanned, replace};

/// Where each link, image and link definition of a text has its destination written, in order.
/// The text may be a README or a prompt. A destination that is spelled with escapes is left out.
pub(crate) fn destinations(text: &str) -> Vec<Spanned<'_>> {
    let find = |destination: &str, within: Span, marks: &[char]| {
        let within = Spanned::new(text).slice(within);
        let mut places = within.match_indices(destination).map(|(at, _)| at);
        let at = places.find(|&at| within[..at].trim_end().ends_with(marks))?;
        Some(within.slice(at..at + destination.len()))
    };
    let dialects = [Dialect::Readme, Dialect::Prompt].into_iter();
    let links = dialects.flat_map(|dialect| Outline::read(text, dialect).links);
    let mut found = Vec::from_iter(links.filter_map(|link| match link.syntax {
        LinkSyntax::Markdown { label } => {
            find(&link.destination, label.end..link.span.end, &['(', '<'])
        }
        LinkSyntax::Html(_) => find(&link.destination, link.span, &['=', '"', '\'']),
    }));
    for (_, definition) in Parser::new(text).reference_definitions().iter() {
        found.extend(find(&definition.dest, definition.span.clone(), &[':', '<']));
    }
    found.sort_by_key(|destination| destination.span().start);
    found.dedup_by_key(|destination| destination.span().start);
    found
}

impl Outline {
    /// `text` below its title and without what no reader sees, each link leading where
    /// `destination` says. A link that it has no place for becomes its label.
    pub(crate) fn rewrite(
        &self,
        text: &str,
        destination: impl Fn(&MarkdownLink) -> Option<String>,
    ) -> String {
        let mut edits: Vec<_> =
            self.unseen.iter().map(|span| (span.clone(), String::new())).collect();
        if let Some(title) = self.title().filter(|title| text[title.start..].starts_with('#')) {
            let end = text[title.start..].find('\n').map_or(text.len(), |end| title.start + end);
            edits.push((title.start..end, String::new()));
        }
        for link in &self.links {
            let url = destination(link);
            let is_unchanged = url.as_ref() == Some(&link.destination);
            let label = match &link.syntax {
                LinkSyntax::Markdown { label } => label,
                LinkSyntax::Html(_) if is_unchanged => continue,
                LinkSyntax::Html(element) => {
                    edits.push((link.span.clone(), element.to_html(url.as_deref())));
                    continue;
                }
            };
            let (opening, closing) = (link.span.start..label.start, label.end..link.span.end);
            match url {
                Some(_) if is_unchanged && text[closing.clone()].starts_with("](") => {}
                Some(url) => edits.push((closing, format!("](<{}>)", url.replace(['<', '>'], "")))),
                None => edits.extend([(opening, String::new()), (closing, String::new())]),
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        replace(text, edits).trim_start_matches('\n').trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(link: &MarkdownLink) -> Option<String> {
        (link.destination != "secret").then(|| format!("/{}", link.destination))
    }

    #[test]
    fn rewriting_changes_only_links_and_what_readers_never_see() {
        for (text, expected) in [
            (
                "# T\n[*a*](x) [b][r] [![i](p)](x) <http://k> `[c](x)`<!-- no -->\n\n[r]: secret\n",
                "[*a*](</x>) b [![i](</p>)](</x>) <http://k> `[c](x)`",
            ),
            (
                "> <p>é\n> <a href=secret>é</a><!-- no --><img\n> src='p' width=9></p>",
                "> <p>é\n> <a>é</a><img src=\"/p\" width=\"9\" /></p>",
            ),
        ] {
            assert_eq!(Outline::of(text).rewrite(text, moved), expected);
        }
    }

    #[test]
    fn a_prompt_keeps_its_comments() {
        let text = "<!-- a -->\n\nb <!-- c -->";
        assert_eq!(Outline::read(text, Dialect::Prompt).rewrite(text, moved), text);
    }
}
