//! The user's own settings entries that a module has in another spelling.
//!
//! `ccgm import` makes a hook's path portable, and `check --fix` mends letter case and timeouts.
//! Merged beside its original, such a hook would run twice, so the original is set aside for as
//! long as the module has it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Folder;
use crate::catalog::Scope;
use crate::claude::folder;

const HOOKS: &str = "hooks";
const SECTIONS: [&str; 2] = [HOOKS, "permissions"];

/// An item of the list `section.key`, and where it stood.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Original {
    pub(super) section: String,
    pub(super) key: String,
    key_index: usize,
    index: usize,
    value: Value,
}

/// What the modules merged into a folder's settings last time, and what they merge now.
pub(super) struct Twins<'a> {
    pub(super) folder: &'a Folder,
    pub(super) old: &'a Value,
    pub(super) new: &'a Value,
    /// What the user had where `old` went.
    pub(super) before: &'a Value,
}

impl Twins<'_> {
    /// Takes out the user's entries that have a twin.
    pub(super) fn set_aside(&self, settings: &mut Value) -> Vec<Original> {
        let mut originals = Vec::new();
        for section in SECTIONS {
            let Some(Value::Object(lists)) = settings.get_mut(section) else { continue };
            let mut key_index = 0;
            lists.retain(|key, list| {
                let taken = originals.len();
                let mut index = 0;
                if let Value::Array(items) = list {
                    items.retain(|value| {
                        let is_replaced = self.is_replaced(section, key, value);
                        if is_replaced {
                            let (section, key, value) =
                                (section.to_owned(), key.clone(), value.clone());
                            originals.push(Original { section, key, key_index, index, value });
                        }
                        index += usize::from(!is_replaced);
                        !is_replaced
                    });
                }
                // A misspelt event goes with its last hook.
                let stays =
                    originals.len() == taken || index > 0 || self.new[section][key] != Value::Null;
                key_index += usize::from(stays);
                stays
            });
        }
        originals
    }

    /// Returns to the settings the originals whose twin is gone.
    pub(super) fn put_back(&self, settings: &mut Value, originals: &mut Vec<Original>) {
        let is_due = |it: &mut Original| !self.has_twin(self.new, &it.section, &it.key, &it.value);
        let due: Vec<_> = originals.extract_if(.., is_due).collect();
        for Original { section, key, key_index, index, value } in due.into_iter().rev() {
            let Some(Value::Object(lists)) = settings.get_mut(&section) else { continue };
            if !lists.contains_key(&key) {
                lists.shift_insert(key_index.min(lists.len()), key.clone(), json!([]));
            }
            if let Value::Array(items) = &mut lists[&key]
                && !items.contains(&value)
            {
                items.insert(index.min(items.len()), value);
            }
        }
    }

    fn is_replaced(&self, section: &str, key: &str, item: &Value) -> bool {
        let holds =
            |side: &Value| side[section][key].as_array().is_some_and(|it| it.contains(item));
        // What resembles an earlier entry of ours is that entry, unless the user had it first.
        !holds(self.new)
            && self.has_twin(self.new, section, key, item)
            && (holds(self.before) || !self.has_twin(self.old, section, key, item))
    }

    fn has_twin(&self, ours: &Value, section: &str, key: &str, item: &Value) -> bool {
        let plain = |item| if section == HOOKS { self.plain_group(item) } else { plain_rule(item) };
        let lists = ours[section].as_object().into_iter().flatten();
        let alike = lists.filter(|(name, _)| fold(name) == fold(key));
        let item = plain(item);
        alike.filter_map(|(_, list)| list.as_array()).flatten().any(|ours| plain(ours) == item)
    }

    /// A hook group without the differences that importing and fixing make.
    fn plain_group(&self, group: &Value) -> Value {
        let mut group = group.clone();
        if let Some(Value::String(matcher)) = group.get_mut("matcher") {
            *matcher = matcher.to_lowercase();
        }
        for handler in group.get_mut(HOOKS).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(command) = handler["command"].as_str() {
                handler["command"] = words(command, self.folder).into();
            }
            if let Some(timeout) = handler["timeout"].as_f64() {
                handler["timeout"] =
                    json!(if timeout < 1000.0 { timeout } else { timeout / 1000.0 });
            }
        }
        group
    }
}

/// A permission rule with the capital that its tool needs.
fn plain_rule(rule: &Value) -> Value {
    let parts = rule.as_str().and_then(|text| text.split_at_checked(1));
    parts.map_or_else(|| rule.clone(), |(first, rest)| (first.to_uppercase() + rest).into())
}

fn fold(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

/// The words of a hook's command, with each path into the folder made absolute.
pub(super) fn words(command: &str, folder: &Folder) -> Vec<String> {
    let absolute = |word: String| match (folder::split(&word), folder.scope) {
        (Some((folder::Folder::Home, target)), Scope::Global)
        | (Some((folder::Folder::Project, target)), Scope::Project) => {
            folder.dir.with_file_name(".claude").join(target).into_string()
        }
        _ => word,
    };
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    words.into_iter().map(absolute).collect()
}
