//! A block that was cut out of a Markdown text, and the way back to its place there.

use crate::base::diagnostic::Span;

/// The content of a code fence or of raw HTML.
///
/// In a list or a quote, each line of the source has a prefix that the content lacks, so a position
/// cannot simply be shifted.
#[derive(Debug, Clone)]
pub(crate) struct Excerpt {
    pub(crate) code: String,
    /// Where each line ends in `code`, and where it ends in the text.
    line_ends: Vec<(usize, usize)>,
}

impl Excerpt {
    /// `code` is what the parser made of the bytes `span` of `text`.
    pub(super) fn new(code: String, text: &str, span: Span) -> Self {
        let ends = |text: &str, start: usize| {
            let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
            Vec::from_iter(breaks.chain([text.len()]).map(|end| start + end))
        };
        let line_ends = std::iter::zip(ends(&code, 0), ends(&text[span.clone()], span.start));
        Self { code, line_ends: line_ends.collect() }
    }

    /// Where a span of the code stands in a file, in which the text starts at `offset`.
    pub(crate) fn locate(&self, span: &Span, offset: usize) -> Span {
        let position = |at: usize| {
            let line = self.line_ends.partition_point(|&(end, _)| end < at);
            let ends = self.line_ends.get(line).or(self.line_ends.last());
            offset + ends.map_or(0, |&(own, outer)| outer.saturating_sub(own.saturating_sub(at)))
        };
        let start = position(span.start);
        start..position(span.end).max(start)
    }
}
