//! A JSON file that a person also edits. It is written back in their layout: what did not change
//! keeps its text.

use std::collections::HashMap;

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use serde_json::Value;

use super::content::Content;
use crate::base::diagnostic::Source;
use crate::base::fs;
use crate::base::json::{self, Node};
use crate::base::refusal::refuse;

#[derive(Debug)]
pub(super) struct JsonDocument {
    pub(super) content: Content,
    pub(super) source: Source,
    pub(super) node: Node,
    /// Always an object.
    pub(super) value: Value,
}

impl JsonDocument {
    /// The file at `path`, or behind a link there. One that does not parse is refused at its line.
    pub(super) fn read(path: &Utf8Path) -> Result<Option<Self>> {
        let Some(content) = Content::read(&fs::resolve(path))? else { return Ok(None) };
        if content.is_link() {
            refuse!("{path} is a loop of links; point it at a file, or remove it");
        }
        Self::parse(path, content).map(Some)
    }

    pub(super) fn parse(path: &Utf8Path, content: Content) -> Result<Self> {
        let mut source = Source::decode(path, content.bytes.clone())?;
        if source.text.trim().is_empty() {
            source.text = "{}".to_owned();
        }
        let mut faults = Vec::new();
        let Some(node) = json::parse(&source, &mut faults) else {
            return Err(faults.swap_remove(0).into());
        };
        if node.as_object().is_none() {
            refuse!("{path}:1: the file holds {}; write it as {{ \"key\": ... }}", node.describe());
        }
        Ok(Self { content, value: node.to_value(), source, node })
    }
}

/// `value` as the content of a file that was `model` until now.
pub(super) fn print(value: &Value, model: Option<&JsonDocument>) -> Content {
    let text = model.map_or("", |model| &model.source.text);
    let indents =
        text.lines().map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
    let printed = Printer { text, indent }.value(value, model.map(|model| &model.node), 0) + "\n";
    Content::in_place_of(model.map(|model| &model.content), &printed)
}

struct Printer<'a> {
    text: &'a str,
    indent: &'a str,
}

impl Printer<'_> {
    fn value(&self, value: &Value, old: Option<&Node>, depth: usize) -> String {
        if let Some(old) = old.filter(|old| old.to_value() == *value) {
            return self.text[old.span.clone()].to_owned();
        }
        match value {
            Value::Object(members) if !members.is_empty() => {
                let old = old.and_then(Node::as_object).unwrap_or_default();
                let old: HashMap<_, _> = old.iter().map(|member| (&member.key, member)).collect();
                let lines = members.iter().map(|(key, value)| {
                    let old = old.get(key);
                    let value = self.value(value, old.map(|old| &old.value), depth + 1);
                    match old {
                        Some(old) => format!("{}: {value}", &self.text[old.key_span.clone()]),
                        None => format!("{}: {value}", Value::from(key.as_str())),
                    }
                });
                format!("{{{}}}", self.block(lines, depth))
            }
            Value::Array(items) if !items.is_empty() => {
                let old = old.and_then(Node::as_array).unwrap_or_default();
                // An item that has only moved keeps its text too.
                let mut unused = old.iter().map(|node| (node.to_value(), node)).into_group_map();
                unused.values_mut().for_each(|alike| alike.reverse());
                let lines = items.iter().enumerate().map(|(at, item)| {
                    let same = unused.get_mut(item).and_then(Vec::pop);
                    self.value(item, same.or(old.get(at)), depth + 1)
                });
                format!("[{}]", self.block(lines, depth))
            }
            _ => value.to_string(),
        }
    }

    fn block(&self, mut lines: impl Iterator<Item = String>, depth: usize) -> String {
        let (outer, inner) = (self.indent.repeat(depth), self.indent.repeat(depth + 1));
        format!("\n{inner}{}\n{outer}", lines.join(&format!(",\n{inner}")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::install::content::FileMode;

    #[test]
    fn half_a_surrogate_pair_is_kept_in_a_key_and_in_an_item_that_moves() {
        let text = r#"{"a\ud83d": ["x", "\uD83D", "\ude00"]}"#;
        let old =
            JsonDocument::parse("a.json".into(), Content::file(text, FileMode::PLAIN)).unwrap();
        let mut value = old.value.clone();
        value["a\u{fffd}"].as_array_mut().unwrap().remove(0);
        let printed = String::from_utf8(print(&value, Some(&old)).bytes).unwrap();
        assert_eq!(printed.replace([' ', '\n'], ""), r#"{"a\ud83d":["\uD83D","\ude00"]}"#);
    }

    #[test]
    fn what_did_not_change_keeps_its_text() {
        let text = "{\r\n\t\"a\": [1e3, \"\\u00e9\"],\r\n\t\"b\": {}\r\n}\r\n";
        let old =
            JsonDocument::parse("a.json".into(), Content::file(text, FileMode::PLAIN)).unwrap();
        let mut value = old.value.clone();
        value["b"]["c"] = json!([true]);
        assert_eq!(
            str::from_utf8(&print(&value, Some(&old)).bytes).unwrap(),
            text.replace("{}", "{\r\n\t\t\"c\": [\r\n\t\t\ttrue\r\n\t\t]\r\n\t}")
        );
    }
}
