//! Markdown as people write it for GitHub or for a model, turned into HTML that is safe to publish.
//!
//! `pieces` parses a text. `outline` collects its headings, links and diagrams from those pieces,
//! and `html` renders the same pieces, so the link check and the page always agree.

mod document;
mod element;
mod emoji;
mod escape;
mod excerpt;
mod footnotes;
pub(crate) mod highlight;
mod html;
mod ids;
mod outline;
mod pieces;
mod rewrite;
mod sanitize;
mod tags;
#[cfg(test)]
mod tests;

pub(crate) use document::{Document, RULES};
pub(crate) use escape::{escape, push_escaped};
pub(crate) use html::{HostPage, to_html};
pub(crate) use outline::{Heading, Outline};
pub(crate) use pieces::Dialect;
pub(crate) use rewrite::destinations;
