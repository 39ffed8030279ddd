//! Takes private values out of recorded settings, and finds them again.
//!
//! A value that a module replaced is written as [`MARK`]. An answer is written as its placeholder.

use std::collections::HashSet;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::model::catalog::placeholder;

/// Stands for a value that is not known here.
pub(super) const MARK: &str = "(withheld by ccgm)";

/// The user's settings `own` with nothing that `public` does not show already.
pub(super) fn conceal(own: &Value, public: &Value, levels: usize) -> Value {
    match (own, public) {
        _ if own == public => own.clone(),
        (Value::Object(own), Value::Object(public)) if levels > 0 => (own.iter())
            .filter_map(|(key, value)| Some((key, conceal(value, public.get(key)?, levels - 1))))
            .collect(),
        (Value::Array(own), Value::Array(public)) => {
            let public: HashSet<_> = public.iter().collect();
            own.iter().filter(|item| public.contains(item)).cloned().collect()
        }
        _ => MARK.into(),
    }
}

/// Replaces each mark by what `known` has in the same place.
pub(super) fn reveal(concealed: &mut Value, known: &Value) {
    match concealed {
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, value)| reveal(value, &known[key]));
        }
        mark if *mark == MARK && !known.is_null() => *mark = known.clone(),
        _ => {}
    }
}

/// Removes the marks, and returns their places, such as `env.TOKEN`.
pub(super) fn take_marks(settings: &mut Value) -> Vec<String> {
    let mut places = Vec::new();
    let Value::Object(members) = settings else { return places };
    members.retain(|key, value| {
        let mut is_marked = *value == MARK;
        if let Value::Array(items) = value {
            is_marked = items.extract_if(.., |item| *item == MARK).count() > 0;
        }
        if is_marked {
            places.push(key.clone());
        }
        places.extend(take_marks(value).iter().map(|place| format!("{key}.{place}")));
        *value != MARK
    });
    places
}

/// `value` with a placeholder wherever `answer` matches.
pub(super) fn without_answers(value: &Value, answer: &Regex) -> Value {
    let blank = |text| answer.replace_all(text, "__ANSWER__").into_owned();
    match value {
        Value::String(text) => blank(text).into(),
        Value::Array(items) => items.iter().map(|item| without_answers(item, answer)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (blank(key), without_answers(value, answer)))
            .collect(),
        _ => value.clone(),
    }
}

/// What `template` became when it was merged into `file`. A part with a placeholder is left out
/// unless exactly one thing in the file fits it, so that nothing is taken for ours on a guess.
pub(super) fn recognise(template: &Value, file: &Value, levels: usize) -> Option<Value> {
    match template {
        _ if !has_placeholder(&template.to_string()) => Some(template.clone()),
        Value::Object(members) if levels > 0 => {
            let found = members.iter().filter_map(|(key, value)| {
                let present = file.as_object().into_iter().flat_map(|members| members.keys());
                let key = match has_placeholder(key) {
                    true => present.filter(|name| fits_text(key, name)).exactly_one().ok()?,
                    false => key,
                };
                Some((key, recognise(value, &file[key], levels - 1)?))
            });
            Some(found.collect())
        }
        Value::Array(items) => {
            let found = items.iter().filter_map(|item| {
                if !has_placeholder(&item.to_string()) {
                    return Some(item);
                }
                let present = file.as_array().into_iter().flatten();
                present.filter(|entry| fits(item, entry)).exactly_one().ok()
            });
            Some(found.cloned().collect())
        }
        _ => fits(template, file).then(|| file.clone()),
    }
}

fn fits(template: &Value, found: &Value) -> bool {
    match (template, found) {
        (Value::String(template), Value::String(text)) => fits_text(template, text),
        (Value::Array(items), Value::Array(found)) => {
            items.len() == found.len() && items.iter().zip(found).all(|(a, b)| fits(a, b))
        }
        (Value::Object(members), Value::Object(present)) => {
            members.len() == present.len()
                && members.iter().all(|(key, value)| fits(value, &found[key]))
        }
        _ => template == found,
    }
}

fn fits_text(template: &str, text: &str) -> bool {
    if !has_placeholder(template) {
        return template == text;
    }
    let pattern = placeholder::expand(&regex::escape(template), |_| Some(".+".to_owned()));
    Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}

fn has_placeholder(text: &str) -> bool {
    placeholder::find(text).next().is_some()
}
