//! Mermaid diagrams, drawn when the site is built, and the pages that are made around one.
//!
//! Source is parsed into a `Chart`, which is laid out as a [`Picture`], which writes the SVG.

mod chart;
mod engine;
mod failure;
mod kind;
mod label;
mod page;
mod picture;
mod tidy;
mod unclosed;

pub(crate) use chart::{ChartBox, MAX_BOXES};
pub(crate) use failure::ChartFailure;
pub(crate) use kind::keyword;
pub(crate) use label::{literal, plain};
pub(crate) use page::{Citation, Diagram, NOT_DRAWN, RULES};
pub(crate) use picture::{Picture, Placement};
