//! Describes the JSON that Claude Code accepts, and compares a file with such a description.
//!
//! Settings, MCP servers and hook replies are each described once as a [`Schema`]. The same value
//! checks a file and becomes a JSON Schema for editors.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::base::diagnostic::{Span, suggest};
use crate::base::json::{Member, Node, NodeKind};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Schema {
    Any,
    Null,
    Flag,
    Text,
    Url,
    Number(Range),
    OneOf(&'static [&'static str]),
    List(&'static Self),
    /// An object whose keys are chosen by the user.
    Map(&'static Self),
    Object(Object),
    Tagged(Kinds),
    /// Alternatives that differ in their JSON type.
    Either(&'static [Self]),
    /// Says what a fault inside this value costs. Elsewhere it costs the whole file.
    Costs(Loss, &'static Self),
    /// A part that is used in many places, and is written only once in the JSON Schema.
    Named(&'static str, &'static Self),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Object {
    pub(crate) required: &'static [&'static str],
    /// Every key, grouped by what it may hold.
    pub(crate) keys: &'static [(Schema, &'static [&'static str])],
}

/// Several kinds of object, which one key tells apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Kinds {
    /// The key that names the kind.
    pub(crate) tag: &'static str,
    pub(crate) kinds: &'static [(&'static str, Object)],
    /// What the name of an unknown kind costs, if that differs from the other faults.
    pub(crate) unknown: Option<Loss>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    pub(crate) is_whole: bool,
    /// The number must be greater than this.
    pub(crate) above: Option<i32>,
    pub(crate) min: Option<i32>,
    pub(crate) max: Option<i32>,
}

/// What the client throws away because of a fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Loss {
    File,
    /// One hook or one MCP server.
    Entry,
    /// One setting.
    Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) loss: Loss,
    pub(crate) span: Span,
    /// The path of the value, such as `permissions.defaultMode`.
    pub(crate) place: String,
    /// What is wrong, as a sentence that names the place.
    pub(crate) message: String,
    pub(crate) help: String,
}

/// A key that the schema does not list. The client ignores it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UnknownKey<'a> {
    pub(crate) member: &'a Member,
    pub(crate) parent: &'a Node,
    /// The description of `parent`.
    pub(crate) object: &'static Object,
}

/// The result of comparing a value with a schema.
#[derive(Debug, Default)]
pub(crate) struct SchemaReport<'a> {
    pub(crate) faults: Vec<Fault>,
    pub(crate) unknown_keys: Vec<UnknownKey<'a>>,
}

impl Fault {
    pub(crate) fn new(loss: Loss, span: &Span, place: &str, problem: &str, help: String) -> Self {
        let subject = if place.is_empty() { "the file".to_owned() } else { format!("`{place}`") };
        let message = format!("{subject} {problem}");
        Self { loss, span: span.clone(), place: place.to_owned(), message, help }
    }
}

impl Object {
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.keys.iter().flat_map(|(_, names)| *names).copied()
    }

    /// The JSON Schema of a file that holds this object. It allows unknown keys, as the client does.
    pub(crate) fn json_schema(self, title: &str) -> Value {
        let mut definitions = Map::new();
        let mut schema = Schema::Object(self).to_json(&mut definitions);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = title.into();
        schema["definitions"] = definitions.into();
        schema
    }

    fn get(&self, key: &str) -> Option<&'static Schema> {
        self.keys.iter().find(|(_, names)| names.contains(&key)).map(|(schema, _)| schema)
    }

    /// Compares `node`, which is at the path `place`, with this description.
    pub(crate) fn check<'a>(
        &'static self,
        node: &'a Node,
        place: &str,
        loss: Loss,
    ) -> SchemaReport<'a> {
        let mut report = SchemaReport::default();
        match node.as_object() {
            Some(_) => report.object(self, node, place, loss),
            None => report.mismatch(&Schema::Object(*self), node, place, loss),
        }
        report
    }
}

impl Schema {
    /// Compares `node`, which is at the path `place`, with this schema.
    pub(crate) fn check<'a>(&'static self, node: &'a Node, place: &str) -> SchemaReport<'a> {
        let mut report = SchemaReport::default();
        report.value(self, node, place, Loss::File);
        report
    }

    /// Whether a value has the right JSON type, whatever is inside it.
    fn has_type_of(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Costs(_, inner) | Self::Named(_, inner), _) => inner.has_type_of(node),
            (Self::Either(all), _) => all.iter().any(|one| one.has_type_of(node)),
            (Self::Any, _)
            | (Self::Null, NodeKind::Scalar(Value::Null))
            | (Self::Flag, NodeKind::Scalar(Value::Bool(_)))
            | (Self::Number(_), NodeKind::Scalar(Value::Number(_)))
            | (Self::Text | Self::Url | Self::OneOf(_), NodeKind::Scalar(Value::String(_)))
            | (Self::List(_), NodeKind::Array(_))
            | (Self::Map(_) | Self::Object(_) | Self::Tagged(..), NodeKind::Object(_)) => true,
            _ => false,
        }
    }

    /// Whether a plain value is surely right. Most are, and then nobody needs their paths.
    fn is_met(&self, node: &Node) -> bool {
        matches!(self, Self::Any | Self::Flag | Self::Text) && self.has_type_of(node)
    }

    /// What to write instead of a wrong value.
    fn describe(&self) -> String {
        match self {
            Self::Any => "any value".to_owned(),
            Self::Null => "null".to_owned(),
            Self::Flag => "true or false".to_owned(),
            Self::Text => "a string".to_owned(),
            Self::Url => "a full URL, such as \"https://example.org/path\"".to_owned(),
            Self::Number(range) => range.describe(),
            Self::OneOf(words) => choices(words.iter().copied()),
            Self::List(Self::Text) => "an array of strings".to_owned(),
            Self::List(_) => "an array".to_owned(),
            Self::Map(_) | Self::Object(_) | Self::Tagged(..) => "an object".to_owned(),
            Self::Either(all) => {
                all.iter().filter(|&one| *one != Self::Null).map(Self::describe).join(", or ")
            }
            Self::Costs(_, inner) | Self::Named(_, inner) => inner.describe(),
        }
    }

    /// This schema as JSON Schema draft 7. Each named part is added to `definitions`.
    pub(crate) fn to_json(self, definitions: &mut Map<String, Value>) -> Value {
        match self {
            Self::Any => json!({}),
            Self::Null => json!({ "type": "null" }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Text => json!({ "type": "string" }),
            Self::Url => json!({ "type": "string", "format": "uri" }),
            Self::Number(Range { is_whole, above, min, max }) => {
                let bounds = [("exclusiveMinimum", above), ("minimum", min), ("maximum", max)];
                let bounds = bounds.into_iter().filter_map(|(key, n)| Some((key, json!(n?))));
                let kind = ("type", json!(if is_whole { "integer" } else { "number" }));
                [kind].into_iter().chain(bounds).collect()
            }
            Self::OneOf(words) => json!({ "type": "string", "enum": words }),
            Self::List(item) => json!({ "type": "array", "items": item.to_json(definitions) }),
            Self::Map(value) => {
                json!({ "type": "object", "additionalProperties": value.to_json(definitions) })
            }
            Self::Object(Object { required, keys }) => {
                let mut schema = json!({ "type": "object", "properties": {} });
                for (value, names) in keys {
                    let value = value.to_json(definitions);
                    names.iter().for_each(|name| schema["properties"][name] = value.clone());
                }
                if !required.is_empty() {
                    schema["required"] = json!(required);
                }
                schema
            }
            Self::Tagged(Kinds { tag, kinds, .. }) => {
                let kinds = kinds.iter().map(|&(kind, object)| {
                    let mut schema = Self::Object(object).to_json(definitions);
                    schema["properties"][tag] = json!({ "type": "string", "enum": [kind] });
                    schema["required"] = json!([&[tag], object.required].concat());
                    schema
                });
                json!({ "anyOf": kinds.collect_vec() })
            }
            Self::Either(all) => {
                json!({ "anyOf": all.iter().map(|one| one.to_json(definitions)).collect_vec() })
            }
            Self::Costs(_, inner) => inner.to_json(definitions),
            Self::Named(name, inner) => {
                let schema = inner.to_json(definitions);
                definitions.insert(name.to_owned(), schema);
                json!({ "$ref": format!("#/definitions/{name}") })
            }
        }
    }
}

impl Range {
    pub(crate) const ANY: Self = Self { is_whole: false, above: None, min: None, max: None };
    pub(crate) const WHOLE: Self = Self { is_whole: true, ..Self::ANY };

    fn contains(self, number: f64) -> bool {
        (!self.is_whole || number.fract() == 0.0)
            && self.above.is_none_or(|above| number > f64::from(above))
            && self.min.is_none_or(|min| number >= f64::from(min))
            && self.max.is_none_or(|max| number <= f64::from(max))
    }

    fn describe(self) -> String {
        let bounds = [("above", self.above), ("from", self.min), ("up to", self.max)];
        let bounds = bounds.into_iter().filter_map(|(word, n)| Some(format!(" {word} {}", n?)));
        format!("a {}number{}", if self.is_whole { "whole " } else { "" }, bounds.format(""))
    }
}

impl<'a> SchemaReport<'a> {
    fn value(&mut self, schema: &'static Schema, node: &'a Node, place: &str, loss: Loss) {
        let is_valid = match (schema, &node.kind) {
            (Schema::Costs(loss, inner), _) => return self.value(inner, node, place, *loss),
            (Schema::Named(_, inner), _) => return self.value(inner, node, place, loss),
            (Schema::Either(all), _) => match all.iter().find(|one| one.has_type_of(node)) {
                Some(one) => return self.value(one, node, place, loss),
                None => false,
            },
            (Schema::List(item), NodeKind::Array(items)) => {
                for (index, node) in items.iter().enumerate().filter(|(_, node)| !item.is_met(node))
                {
                    self.value(item, node, &format!("{place}[{index}]"), loss);
                }
                true
            }
            (Schema::Map(schema), NodeKind::Object(members)) => {
                for Member { key, value, .. } in members {
                    self.value(schema, value, &join(place, key), loss);
                }
                true
            }
            (Schema::Object(object), NodeKind::Object(_)) => {
                return self.object(object, node, place, loss);
            }
            (Schema::Tagged(kinds), NodeKind::Object(_)) => {
                return self.tagged(kinds, node, place, loss);
            }
            (Schema::OneOf(words), NodeKind::Scalar(Value::String(word))) => {
                words.contains(&&**word)
            }
            (Schema::Url, NodeKind::Scalar(Value::String(url))) => url.contains(':'),
            (Schema::Number(range), NodeKind::Scalar(Value::Number(number))) => {
                number.as_f64().is_some_and(|number| range.contains(number))
            }
            _ => schema.has_type_of(node),
        };
        if !is_valid {
            self.mismatch(schema, node, place, loss);
        }
    }

    fn object(&mut self, object: &'static Object, node: &'a Node, place: &str, loss: Loss) {
        for key in object.required.iter().filter(|key| node.get(key).is_none()) {
            let help = match (*key, object.get(key)) {
                ("hooks", _) => {
                    r#"write { "hooks": [{ "type": "command", "command": "..." }] }"#.to_owned()
                }
                (_, Some(value)) => format!("add \"{key}\" with {}", value.describe()),
                (_, None) => format!("add \"{key}\""),
            };
            self.faults.push(Fault::new(loss, &node.span, place, &format!("has no `{key}`"), help));
        }
        for member in node.as_object().unwrap_or_default() {
            match object.get(&member.key) {
                Some(schema) if schema.is_met(&member.value) => {}
                Some(schema) => self.value(schema, &member.value, &join(place, &member.key), loss),
                None => self.unknown_keys.push(UnknownKey { member, parent: node, object }),
            }
        }
    }

    fn tagged(&mut self, kinds: &Kinds, node: &'a Node, place: &str, loss: Loss) {
        let Kinds { tag, kinds, unknown } = *kinds;
        let names = kinds.iter().map(|&(name, _)| name);
        let Some(written) = node.get(tag) else {
            let help = format!("add \"{tag}\" with {}", choices(names));
            let fault = Fault::new(loss, &node.span, place, &format!("has no `{tag}`"), help);
            return self.faults.push(fault);
        };
        if let Some((_, object)) = kinds.iter().find(|(name, _)| written.as_str() == Some(name)) {
            self.object(object, node, place, loss);
        } else {
            let help = format!("write {}", choices(names.clone()));
            let help = suggest(written.as_str().unwrap_or_default(), names, help);
            let problem = format!("cannot be {}", quote(written));
            let loss = written.as_str().and(unknown).unwrap_or(loss);
            self.faults.push(Fault::new(loss, &written.span, &join(place, tag), &problem, help));
        }
    }

    fn mismatch(&mut self, schema: &Schema, node: &Node, place: &str, loss: Loss) {
        let help = format!("write {}", schema.describe());
        let unquoted = node.as_str().and_then(|text| text.parse::<Value>().ok());
        let unquoted = unquoted.filter(|value| value.is_boolean() || value.is_number());
        let unquoted = unquoted.map(|value| Node { span: 0..0, kind: NodeKind::Scalar(value) });
        let help = match (schema, node.as_str()) {
            (Schema::OneOf(words), Some(word)) => suggest(word, words.iter().copied(), help),
            _ if unquoted.is_some_and(|value| schema.has_type_of(&value)) => {
                help + ", without quotes"
            }
            _ => help,
        };
        // Text is quoted only where the schema lists its choices, because it could be a secret.
        let is_quoted = schema.has_type_of(node) && *schema != Schema::Url;
        let problem = match schema {
            _ if is_quoted => format!("cannot be {}", quote(node)),
            Schema::Url => "is not a URL".to_owned(),
            _ => format!("cannot be {}", node.describe()),
        };
        self.faults.push(Fault::new(loss, &node.span, place, &problem, help));
    }
}

fn quote(node: &Node) -> String {
    match node.as_scalar() {
        Some(Value::String(word)) => format!("`{word}`"),
        Some(other) => other.to_string(),
        None => node.describe().to_owned(),
    }
}

fn choices<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!("\"{word}\"")).join(" or ")
}

pub(super) fn join(place: &str, key: &str) -> String {
    if place.is_empty() { key.to_owned() } else { format!("{place}.{key}") }
}
