//! Strict JSON that remembers where each value stands, so a finding can point at it.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMapExt;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use regex::{Captures, Regex};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::base::diagnostic::{Diagnostic, Source, Span, rules};
use crate::base::git::conflict::first_marker;

rules! {
    /// A JSON file does not parse.
    ///
    /// Comments, trailing commas and single quotes are not JSON. Claude Code drops a whole settings
    /// file for any of them.
    SYNTAX: Error = "json-syntax";

    /// A key stands twice in one JSON object.
    ///
    /// Readers keep the last value and lose the first without a word.
    DUPLICATE_KEY: Error = "json-duplicate-key";
}

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Node {
    pub(crate) span: Span,
    pub(crate) kind: NodeKind,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum NodeKind {
    /// Null, a boolean, a number or a string.
    Scalar(Value),
    Array(Vec<Node>),
    Object(Vec<Member>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    pub(crate) key: String,
    /// Includes the quotes.
    pub(crate) key_span: Span,
    pub(crate) value: Node,
}

/// Parses a file. Syntax faults give `None`; they and repeated keys are added to `findings`.
pub(crate) fn parse(source: &Source, findings: &mut Vec<Diagnostic>) -> Option<Node> {
    let text = without_lone_surrogates(&source.text);
    match syntax_tree(&text, source) {
        Ok(value) => Some(convert(&value, source, findings)),
        Err(fault) => {
            let conflict = first_marker(&source.text).map(|span| {
                let help = "keep the lines that you want, and remove the three markers";
                SYNTAX.at_span(source, span, "the file has a merge conflict", help)
            });
            findings.push(conflict.unwrap_or(fault));
            None
        }
    }
}

/// Deserializes JSON that Claude Code wrote, which may hold half of a surrogate pair.
pub(crate) fn from_slice<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(json).or_else(|error| {
        let text = str::from_utf8(json).map_err(|_| error)?;
        serde_json::from_str(&without_lone_surrogates(text))
    })
}

/// The items of an array, or else the value itself, for a format that allows either.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Every string at any depth of `value`. Keys do not count.
pub(crate) fn strings_mut(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(strings_mut).collect(),
        Value::Object(members) => members.values_mut().flat_map(strings_mut).collect(),
        _ => Vec::new(),
    }
}

/// `value` with every string in it passed through `change`.
pub(crate) fn map_strings(value: &Value, change: impl Fn(&str) -> String) -> Value {
    let mut changed = value.clone();
    for text in strings_mut(&mut changed) {
        *text = change(text);
    }
    changed
}

/// JavaScript writes an escape such as `\ud83d` when it cuts a string inside an emoji, and reads it
/// back. A Rust string cannot hold that, so it becomes `\ufffd`, which leaves every span as it is.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    /// An escaped backslash, a whole pair, or else the half that is captured.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let half = |second_digit| format!(r"\\u[dD][{second_digit}][[:xdigit:]]{{2}}");
        let (high, low) = (half("89abAB"), half("c-fC-F"));
        Regex::new(&format!(r"\\\\|{high}{low}|({high}|{low})")).expect("the pattern is valid")
    });
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return Cow::Borrowed(json);
    }
    ESCAPE.replace_all(json, |found: &Captures<'_>| {
        if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned()
    })
}

/// `text` stands for the text of `source`.
fn syntax_tree<'a>(text: &'a str, source: &Source) -> Result<ast::Value<'a>, Diagnostic> {
    let help = "write strict JSON: double quotes, no comments, no trailing commas";
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &STRICT).map_err(|error| {
            let span = error.range().start..error.range().end;
            SYNTAX.at_span(source, span, error.kind().to_string(), help)
        })?;
    let Some(value) = parsed.value else {
        let help = "write a JSON value, or remove the file";
        return Err(SYNTAX.for_file(&source.path, "the file is empty", help));
    };
    // jsonc-parser lets a few things through that JSON forbids, such as a raw line break in a string.
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        let before: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
        let at = (before + error.column()).saturating_sub(1);
        return Err(SYNTAX.at_span(source, at..at, error.to_string(), help));
    }
    Ok(value)
}

fn convert(value: &ast::Value<'_>, source: &Source, findings: &mut Vec<Diagnostic>) -> Node {
    let span = value.start()..value.end();
    let kind = match value {
        ast::Value::NullKeyword(_) => NodeKind::Scalar(Value::Null),
        ast::Value::BooleanLit(flag) => NodeKind::Scalar(flag.value.into()),
        ast::Value::NumberLit(number) => NodeKind::Scalar(number.value.parse().unwrap_or_default()),
        ast::Value::StringLit(text) => NodeKind::Scalar(text.value.as_ref().into()),
        ast::Value::Array(array) => NodeKind::Array(
            array.elements.iter().map(|item| convert(item, source, findings)).collect(),
        ),
        ast::Value::Object(object) => {
            let mut members = Vec::<Member>::with_capacity(object.properties.len());
            let mut positions = foldhash::HashMap::with_capacity(object.properties.len());
            for ast::ObjectProp { name, value, .. } in &object.properties {
                let (key, key_span) = (name.as_str(), name.start()..name.end());
                let value = convert(value, source, findings);
                let member = Member { key: key.to_owned(), key_span: key_span.clone(), value };
                let position = *positions.entry(key).or_insert(members.len());
                let Some(earlier) = members.get_mut(position) else {
                    members.push(member);
                    continue;
                };
                let (line, _) = source.position(earlier.key_span.start);
                let message = format!("`{key}` is given twice");
                let help = format!("keep one; the other is on line {line}");
                findings.push(DUPLICATE_KEY.at_span(source, key_span, message, help));
                *earlier = member;
            }
            NodeKind::Object(members)
        }
    };
    Node { span, kind }
}

impl Node {
    pub(crate) fn as_scalar(&self) -> Option<&Value> {
        if let NodeKind::Scalar(value) = &self.kind { Some(value) } else { None }
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        self.as_scalar()?.as_str()
    }

    pub(crate) fn as_array(&self) -> Option<&[Self]> {
        if let NodeKind::Array(items) = &self.kind { Some(items) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&[Member]> {
        if let NodeKind::Object(members) = &self.kind { Some(members) } else { None }
    }

    pub(crate) fn is_true(&self) -> bool {
        self.as_scalar() == Some(&Value::Bool(true))
    }

    /// The items of an array. Anything else has none.
    pub(crate) fn items(&self) -> &[Self] {
        self.as_array().unwrap_or_default()
    }

    /// The members of an object. Anything else has none.
    pub(crate) fn members(&self) -> &[Member] {
        self.as_object().unwrap_or_default()
    }

    /// The values directly inside an array or an object.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.members().iter().map(|member| &member.value))
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.member(key).map(|member| &member.value)
    }

    /// The string under `key`.
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The items of the array under `key`, if there is one.
    pub(crate) fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The members of the object under `key`, if there is one.
    pub(crate) fn members_of(&self, key: &str) -> &[Member] {
        self.get(key).map_or(&[], Self::members)
    }

    /// What kind of value this is, for a message: "an array".
    pub(crate) fn describe(&self) -> &'static str {
        match &self.kind {
            NodeKind::Array(_) => "an array",
            NodeKind::Object(_) => "an object",
            NodeKind::Scalar(Value::String(_)) => "a string",
            NodeKind::Scalar(Value::Number(_)) => "a number",
            NodeKind::Scalar(Value::Bool(_)) => "a boolean",
            NodeKind::Scalar(_) => "null",
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::Array(items) => items.iter().map(Self::to_value).collect(),
            NodeKind::Object(members) => {
                members.iter().map(|member| (&member.key, member.value.to_value())).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_read_as_the_replacement_character() {
        let text = r#"["a\ud83d", "\uDE00\ud83d\uDE00", "\\ud83d"]"#;
        let expected = serde_json::json!(["a\u{fffd}", "\u{fffd}😀", r"\ud83d"]);
        let node = parse(&Source::new("a.json", text), &mut Vec::new()).unwrap();
        assert_eq!(node.to_value(), expected);
        assert_eq!(from_slice::<Value>(text.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn faults_are_reported_at_their_line() {
        for (text, rule, line) in [
            ("{\n\"a\": 1,\n}", "json-syntax", 2),
            ("{\n// note\n}", "json-syntax", 2),
            ("{\n\"a\": \"x\ty\"}", "json-syntax", 2),
            ("", "json-syntax", 1),
            ("{\"a\": 1,\n\"a\": 2}", "json-duplicate-key", 2),
        ] {
            let mut findings = Vec::new();
            parse(&Source::new("a.json", text), &mut findings);
            assert_eq!((findings[0].rule.id, findings[0].line), (rule, line), "{text}");
        }
    }
}
