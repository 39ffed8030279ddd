//! The YAML front matter of rules, commands, agents and skills.

use serde_json::{Map, Value};

/// What the client gets from the top of a Markdown file.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct FrontMatter {
    /// Empty when there is no front matter or it does not parse.
    pub(crate) fields: Map<String, Value>,
    /// The byte at which the body starts.
    pub(crate) body_start: usize,
}

impl FrontMatter {
    pub(crate) fn parse(text: &str) -> Self {
        let Some((yaml, body)) =
            text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"))
        else {
            return Self::default();
        };
        Self {
            fields: serde_yaml_ng::from_str(yaml).unwrap_or_default(),
            body_start: text.len() - body.len(),
        }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }
}
