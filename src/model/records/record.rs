//! One record that parsed. Its fields are slices of the file's text, so loading copies nothing and
//! a finding can point at any of them.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::civil::Date;

use super::date::{self, parse_date};
use super::front_matter::{self, FieldSpans, FieldValue, RecordFrontMatter};
use super::{ExperimentStatus, IdeaStatus, RecordKind, SignalStatus};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::text::Spanned;

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) kind: RecordKind,
    pub(crate) source: Source,
    front_matter: RecordFrontMatter,
}

/// A key with its text or its list.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field<'a> {
    file: &'a str,
    entry: &'a FieldSpans,
}

impl Record {
    pub(super) fn parse(kind: RecordKind, source: Source) -> Result<Self, Diagnostic> {
        Ok(Self { kind, front_matter: front_matter::parse(&source)?, source })
    }

    /// The Markdown below the front matter.
    pub(crate) fn body(&self) -> &str {
        &self.source.text[self.front_matter.end..]
    }

    /// In the order of the file.
    pub(crate) fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.front_matter.entries.iter().map(|entry| Field { file: &self.source.text, entry })
    }

    /// A field that is there and not empty.
    pub(crate) fn field(&self, key: &str) -> Option<Field<'_>> {
        self.fields().find(|field| field.has_key(key)).filter(|field| !field.is_empty())
    }

    /// As written, well formed or not.
    pub(crate) fn id(&self) -> Option<&str> {
        self.text("id")
    }

    /// A field's text, unless it is absent, empty or a list.
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.field(key)?.text()
    }

    /// The text of the first of these fields that has one.
    pub(crate) fn first_text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.text(key))
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.first_text(&["title", "hypothesis", "segment"])
    }

    pub(crate) fn items(&self, key: &str) -> impl Iterator<Item = &str> {
        self.field(key).into_iter().flat_map(Field::items)
    }

    /// [`Self::text`] with its place, for a finding to point at.
    pub(super) fn written(&self, key: &str) -> Option<Spanned<'_>> {
        self.field(key).filter(|field| field.text().is_some())?.written_items().next()
    }

    /// [`Self::items`] with their places.
    pub(super) fn written_items(&self, key: &str) -> impl Iterator<Item = Spanned<'_>> {
        self.field(key).into_iter().flat_map(Field::written_items)
    }

    /// A field for display: a list is joined by commas, and an absent field is empty.
    pub(crate) fn shown(&self, key: &str) -> Cow<'_, str> {
        self.field(key).map(Field::shown).unwrap_or_default()
    }

    pub(crate) fn integer(&self, key: &str) -> Option<u64> {
        integer(self.text(key)?)
    }

    pub(crate) fn date(&self, key: &str) -> Option<Date> {
        parse_date(self.text(key)?)
    }

    /// When each of an idea's kill criteria falls due. One that names a period is due at its end.
    pub(super) fn kill_dates(&self) -> impl Iterator<Item = Date> {
        let due = |text| date::words(text).filter_map(|(_, word)| parse_date(word)).max();
        self.items("kill_criteria").filter_map(due)
    }

    /// The deadline of an experiment that is not done, or the first kill date of a validating idea.
    pub(crate) fn due_date(&self) -> Option<Date> {
        match self.kind {
            RecordKind::Experiment if !self.is(ExperimentStatus::Done) => self.date("deadline"),
            RecordKind::Idea if self.is(IdeaStatus::Validating) => self.kill_dates().min(),
            _ => None,
        }
    }

    /// Whether a signal is neither used by an idea nor dismissed.
    pub(crate) fn is_open_signal(&self) -> bool {
        matches!(self.status(), Some(SignalStatus::New | SignalStatus::Clustered))
    }

    pub(crate) fn is<S: FromStr + PartialEq>(&self, status: S) -> bool {
        self.status() == Some(status)
    }

    /// The `status`, if it is one of `S`.
    pub(crate) fn status<S: FromStr>(&self) -> Option<S> {
        self.text("status")?.parse().ok()
    }
}

impl<'a> Field<'a> {
    pub(crate) fn key(self) -> &'a str {
        &self.file[self.entry.key.clone()]
    }

    pub(super) fn written_key(self) -> Spanned<'a> {
        Spanned::new(self.file).slice(self.entry.key.clone())
    }

    /// Compares lengths first: this runs some two hundred times for each record.
    fn has_key(self, key: &str) -> bool {
        self.entry.key.len() == key.len() && self.key() == key
    }

    /// `None` for a list.
    pub(crate) fn text(self) -> Option<&'a str> {
        match &self.entry.value {
            FieldValue::Text(span) => Some(&self.file[span.clone()]),
            FieldValue::List(_) => None,
        }
    }

    /// The items of a list. Text counts as one item, unless it is empty.
    pub(crate) fn items(self) -> impl Iterator<Item = &'a str> {
        self.written_items().map(Spanned::as_str)
    }

    pub(super) fn written_items(self) -> impl Iterator<Item = Spanned<'a>> {
        let spans = match &self.entry.value {
            FieldValue::Text(span) if span.is_empty() => &[],
            FieldValue::Text(span) => std::slice::from_ref(span),
            FieldValue::List(spans) => spans.as_slice(),
        };
        spans.iter().map(move |span| Spanned::new(self.file).slice(span.clone()))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.items().next().is_none()
    }

    pub(crate) fn shown(self) -> Cow<'a, str> {
        self.text().map_or_else(|| itertools::join(self.items(), ", ").into(), Cow::from)
    }
}

/// ASCII digits only. A number too large to hold is as good as the largest.
pub(super) fn integer(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX))
}
