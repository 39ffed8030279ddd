//! A page that someone wrote for the site: Markdown with optional YAML front matter.

use serde_json::{Map, Value};

use super::outline::Outline;
use crate::base::diagnostic::{Diagnostic, Source, Span, rules};
use crate::base::text::{Spanned, excerpt};
use crate::model::claude::yaml;

rules! {
    /// The front matter of a page or a diagram is not valid.
    ///
    /// It is YAML between two `---` lines. ccgm reads `title` and `description`, which are text,
    /// and `order`, a whole number that sorts the page among its neighbours. Other keys are left
    /// for other tools.
    FRONT_MATTER: Error = "page-front-matter";
}

#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) source: Source,
    pub(crate) fields: Map<String, Value>,
    pub(crate) outline: Outline,
    /// The byte at which the body starts.
    pub(crate) body_start: usize,
}

impl Document {
    pub(crate) fn parse(source: Source) -> Result<Self, Diagnostic> {
        let text = Spanned::new(&source.text);
        let (block, body) = split(text).unwrap_or(text.split_at(0));
        let fault = |line: usize, why: String| {
            let span = block.lines().take(line + 1).last().map_or(0..3, Spanned::span);
            let help = "write `key: value` lines, and quote a value that holds `: ` or ` #`";
            let message = format!("the front matter does not parse: {why}");
            FRONT_MATTER.at_span(&source, span, message, help)
        };
        let fields = match yaml::parse(&block) {
            Ok(Value::Object(fields)) => fields,
            Ok(Value::Null) => Map::new(),
            Ok(_) => return Err(fault(0, "it has no keys".to_owned())),
            Err(yaml::Error::Syntax(line, why)) => return Err(fault(line, why)),
            Err(yaml::Error::Limit(why)) => return Err(fault(0, why)),
        };
        let (outline, body_start) = (Outline::of(&body), body.span().start);
        let document = Self { source, fields, outline, body_start };
        document.expect("title", "text", Value::is_string)?;
        document.expect("description", "text", Value::is_string)?;
        document.expect("order", "a whole number", Value::is_i64)?;
        Ok(document)
    }

    fn expect(&self, key: &str, kind: &str, fits: fn(&Value) -> bool) -> Result<(), Diagnostic> {
        if self.fields.get(key).is_none_or(|value| value.is_null() || fits(value)) {
            return Ok(());
        }
        let help = "put text in quotes, and write a number without them";
        let message = format!("`{key}` must be {kind}");
        Err(FRONT_MATTER.at_span(&self.source, self.key_span(key), message, help))
    }

    pub(crate) fn body(&self) -> &str {
        &self.source.text[self.body_start..]
    }

    /// The file's name without `.md`.
    pub(crate) fn name(&self) -> &str {
        self.source.path.file_stem().unwrap_or_default()
    }

    pub(crate) fn field(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub(crate) fn title(&self) -> &str {
        let heading = self.outline.title().map(|heading| heading.title.trim());
        self.field("title").or(heading.filter(|title| !title.is_empty())).unwrap_or(self.name())
    }

    /// `description`, else the start of the first paragraph.
    pub(crate) fn description(&self) -> String {
        self.field("description").map_or_else(|| excerpt(&self.outline.summary, 200), str::to_owned)
    }

    /// Pages with an `order` come first.
    pub(crate) fn order(&self) -> i64 {
        self.fields.get("order").and_then(Value::as_i64).unwrap_or(i64::MAX)
    }

    pub(crate) fn key_span(&self, key: &str) -> Span {
        let mut lines = Spanned::new(&self.source.text).slice(..self.body_start).lines();
        lines.find(|line| line.starts_with(key)).map_or(0..3, |line| line.slice(..key.len()).span())
    }
}

/// The text between the fences, and what follows them.
fn split(text: Spanned<'_>) -> Option<(Spanned<'_>, Spanned<'_>)> {
    let is_fence = |line: &Spanned<'_>| line.trim_end() == "---";
    let mut lines = text.trim_start().whole_lines();
    let opening = lines.next().filter(is_fence)?.span();
    let closing = lines.find(is_fence)?.span();
    Some((text.slice(opening.end..closing.start), text.slice(closing.end..)))
}
