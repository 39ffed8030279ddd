//! What one module puts into a folder, with its placeholders filled.

use camino::Utf8Path;
use indexmap::IndexSet;
use serde_json::Value;

use super::answers::{self, Answers};
use super::content::{Content, Mode};
use crate::catalog::{Action, Catalog, Module, ModuleFile, Plan, placeholder};
use crate::fs::Confined;

#[derive(Debug)]
pub(super) struct Payload {
    pub(super) module: String,
    pub(super) files: Vec<(Confined, Content)>,
    pub(super) fragments: Vec<(Confined, Value)>,
    /// A `--set` for each placeholder that is still in there. Such a payload is never installed.
    pub(super) unanswered: IndexSet<String>,
}

impl Payload {
    /// With `link`, the root of the collection, plain files become links into it.
    pub(super) fn render(
        catalog: &Catalog,
        module: &Module,
        answers: &Answers<'_>,
        link: Option<&Utf8Path>,
    ) -> Self {
        let closure = catalog.closure(module);
        let mut filler = Filler { module, closure, answers, unanswered: IndexSet::new() };
        let (mut files, mut fragments) = (Vec::new(), Vec::new());
        for file in &module.files {
            let target = file.entry.target.clone();
            match (file.action(link.is_some()), link) {
                (Action::Merge, _) => {
                    fragments.extend(filler.fragment(file).map(|it| (target, it)))
                }
                (Action::Link, Some(root)) => {
                    files.push((target, Content::link(root.join(&file.origin))))
                }
                _ => files.push((target, filler.copy(file))),
            }
        }
        Self { module: module.name.to_string(), files, fragments, unanswered: filler.unanswered }
    }
}

struct Filler<'a> {
    module: &'a Module,
    closure: Plan<'a>,
    answers: &'a Answers<'a>,
    unanswered: IndexSet<String>,
}

impl Filler<'_> {
    fn copy(&mut self, file: &ModuleFile) -> Content {
        let mode = Mode::Usual { executable: file.executable };
        if !file.entry.template {
            return Content::file(file.bytes(), mode);
        }
        let is_json = file.entry.target.extension() == Some("json");
        let text = String::from_utf8_lossy(file.bytes());
        Content::file(self.text(&text, if is_json { json_escaped } else { Into::into }), mode)
    }

    fn fragment(&mut self, file: &ModuleFile) -> Option<Value> {
        let value = file.fragment.as_ref()?.to_value();
        Some(if file.entry.template { self.json(value) } else { value })
    }

    /// Strings are filled after parsing, so an answer needs no escaping and cannot add structure.
    fn json(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text, Into::into).into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(members) => (members.into_iter())
                .map(|(key, value)| (self.text(&key, Into::into), self.json(value)))
                .collect(),
            other => other,
        }
    }

    fn text(&mut self, text: &str, escape: fn(String) -> String) -> String {
        placeholder::expand(text, |name| {
            let value = self.answers.value(name, &self.closure);
            if value.is_none() {
                self.unanswered.insert(answers::set_hint(name, self.module, &self.closure));
            }
            value.map(escape)
        })
    }
}

/// `text` as it stands between the quotes of a JSON string.
fn json_escaped(text: String) -> String {
    let quoted = Value::String(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
