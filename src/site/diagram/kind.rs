//! The kinds of Mermaid diagram that ccgm draws.

use crate::base::text::{Spanned, nearest};

/// Its text form is what messages call it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum ChartKind {
    #[strum(to_string = "flowchart")]
    Flowchart,
    #[strum(to_string = "sequence diagram")]
    Sequence,
    #[strum(to_string = "state diagram")]
    State,
    #[strum(to_string = "class diagram")]
    Class,
    #[strum(to_string = "entity-relationship diagram")]
    EntityRelationship,
}

/// Each may also end in `-v2`.
const KEYWORDS: [(&str, ChartKind); 7] = [
    ("flowchart", ChartKind::Flowchart),
    ("flowchart-elk", ChartKind::Flowchart),
    ("graph", ChartKind::Flowchart),
    ("sequenceDiagram", ChartKind::Sequence),
    ("stateDiagram", ChartKind::State),
    ("classDiagram", ChartKind::Class),
    ("erDiagram", ChartKind::EntityRelationship),
];

impl ChartKind {
    pub(super) fn named(keyword: &str) -> Option<Self> {
        let keyword = keyword.trim_end_matches("-v2");
        KEYWORDS.into_iter().find(|&(known, _)| known == keyword).map(|(_, kind)| kind)
    }

    /// The class of the `<svg>` element.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Flowchart => "flowchart",
            Self::Sequence => "sequence-diagram",
            Self::State => "state-diagram",
            Self::Class => "class-diagram",
            Self::EntityRelationship => "er-diagram",
        }
    }

    /// The keys under which merman's model lists the boxes and the arrows.
    pub(super) fn model_keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Flowchart | Self::State => ("nodes", "edges"),
            Self::Sequence => ("actors", "messages"),
            Self::Class => ("classes", "relations"),
            Self::EntityRelationship => ("entities", "relationships"),
        }
    }
}

/// The keyword that an unknown word is a near miss of. It may be misspelt, cut short as the `flow`
/// of `flow chart` is, or joined to what follows as in `graph-TD`.
pub(super) fn meant(word: &str) -> Option<&'static str> {
    let (known, word) = (KEYWORDS.map(|(known, _)| known), word.to_lowercase());
    let starts_alike = |known: &&str| {
        let known = known.to_lowercase();
        word.len() > 1 && (known.starts_with(&word) || word.starts_with(&known))
    };
    nearest(word.trim_end_matches("-v2"), known).or_else(|| known.into_iter().find(starts_alike))
}

/// The word that says what kind of diagram Mermaid source is, such as `flowchart` or `pie`.
pub(crate) fn keyword(code: &str) -> Spanned<'_> {
    let mut body = Spanned::new(code).trim_start();
    if let Some((_, rest)) = body.strip_prefix("---").and_then(|rest| rest.split_once("\n---")) {
        body = rest.trim_start();
    }
    while body.starts_with("%%") {
        // A directive may span lines, and a comment may not.
        let end = if body.starts_with("%%{") { "}%%" } else { "\n" };
        body = body.split_once(end).map_or(body.slice(body.len()..), |(_, rest)| rest.trim_start());
    }
    body.split(|c| " \t\n;:".contains(c)).next().unwrap_or(body)
}
