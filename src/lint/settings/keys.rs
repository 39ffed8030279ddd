//! Keys that the client does not read where they stand.

use itertools::Itertools;

use super::Check;
use crate::claude::shape::{self, Keys, members};
use crate::diagnostic::rules;
use crate::json::{Member, Node};
use crate::lint::names;

rules! {
    /// A settings key is misspelt, or stands in the wrong object.
    ///
    /// Claude Code passes over keys that it does not know, so the setting has no effect. `--fix`
    /// mends a key that differs only in letter case, hyphens or underscores.
    MISSPELT: Warning = "settings-misspelt-key";

    /// A settings key is not one that ccgm knows, and resembles none.
    ///
    /// It may be newer than this release of ccgm. If it is not, Claude Code passes over it.
    UNKNOWN: Note = "settings-unknown-key";
}

impl Check<'_> {
    pub(super) fn keys(&mut self, object: &Node, keys: Keys) {
        let known = names_of(keys);
        // An event out of its place is a fault of shape.
        let is_known = |key: &str| known.contains(&key) || shape::EVENTS.contains(&key);
        for Member { key, key_span, .. } in members(object).iter().filter(|m| !is_known(&m.key)) {
            let message = format!("Claude Code does not read `{key}` here");
            if let Some(meant) = names::meant(key, &known) {
                let is_free = meant.is_certain && object.get(meant.name).is_none();
                let mended = is_free.then_some(meant.name);
                self.report_with(MISSPELT, key_span, message, meant.help(), mended);
            } else if let Some(place) = rightful_place(key, keys) {
                self.report(MISSPELT, key_span, message, format!("move it {place}"));
            } else {
                let help = "if Claude Code does not know it either, remove it";
                self.report(UNKNOWN, key_span, format!("unknown key `{key}`"), help);
            }
        }
    }
}

fn names_of(keys: Keys) -> Vec<&'static str> {
    keys.iter().flat_map(|(_, names)| *names).copied().collect_vec()
}

/// Where a key belongs that stands one level too high or too low, among `keys`.
fn rightful_place(key: &str, keys: Keys) -> Option<&'static str> {
    let neighbours = [
        (shape::SETTINGS, shape::PERMISSIONS, "into \"permissions\""),
        (shape::PERMISSIONS, shape::SETTINGS, "to the top level"),
        (shape::GROUP, shape::HANDLER, "into a handler, beside \"type\""),
        (shape::HANDLER, shape::GROUP, "up one level, beside \"hooks\""),
    ];
    let (_, other, place) = neighbours.into_iter().find(|(here, ..)| *here == keys)?;
    names_of(other).contains(&key).then_some(place)
}
