//! The three-way merge of ccgm's entries into a JSON file that is also the user's.
//!
//! The sides are what the modules merged last time (`old`), what they merge now (`new`) and the
//! file. Installing has no `old` and uninstalling no `new`. With no `old` the result is that of
//! [`crate::claude::settings::merge`].

use std::collections::HashSet;
use std::mem::{discriminant, take};

use itertools::Itertools;
use serde_json::{Map, Value};

/// One place in the file.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Slot {
    pub(super) now: Option<Value>,
    /// What the user had here. Where theirs and ours are both objects or both arrays, only the
    /// part that the two share; otherwise all of the value that ours replaced.
    pub(super) before: Option<Value>,
}

/// The merged slot, and the places where the user has changed or removed one of our entries. Those
/// stay as the user made them, unless `force` is set.
pub(super) fn reconcile(
    slot: Slot,
    old: Option<&Value>,
    new: Option<&Value>,
    force: bool,
) -> (Slot, Vec<String>) {
    let mut merge = Merge { force, path: Vec::new(), edited: Vec::new() };
    (merge.slot(slot, Sides { old, new }), merge.edited)
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    old: Option<&'a Value>,
    new: Option<&'a Value>,
}

struct Merge<'a> {
    force: bool,
    path: Vec<&'a str>,
    edited: Vec<String>,
}

impl<'a> Merge<'a> {
    fn slot(&mut self, slot: Slot, sides: Sides<'a>) -> Slot {
        match (sides.old, sides.new) {
            (Some(old), Some(new)) if emptied(old) != emptied(new) => {
                let slot = self.slot(slot, Sides { new: None, ..sides });
                self.slot(slot, Sides { old: None, ..sides })
            }
            (old, new) => match new.or(old).and_then(emptied) {
                Some(empty) => self.container(slot, &empty, sides),
                None => self.scalar(slot, sides),
            },
        }
    }

    fn scalar(&mut self, Slot { now, before }: Slot, Sides { old, new }: Sides<'_>) -> Slot {
        let is_untouched = now.as_ref() == old;
        if new.is_none() {
            Slot { now: if is_untouched && old.is_some() { before } else { now }, before: None }
        } else if old.is_none() {
            Slot { now: new.cloned(), before: now }
        } else if is_untouched || now.as_ref() == new {
            Slot { now: new.cloned(), before }
        } else if self.force {
            Slot { now: new.cloned(), before: now.or(before) }
        } else {
            self.report();
            Slot { now, before }
        }
    }

    fn container(&mut self, slot: Slot, empty: &Value, sides: Sides<'a>) -> Slot {
        let fits = |value: &Value| discriminant(value) == discriminant(empty);
        let is_first = sides.old.is_none();
        let stays_away = slot.now.is_none() && !is_first && !(self.force && sides.new.is_some());
        let (mut now, mut before) = match slot.now {
            Some(now) if fits(&now) => {
                (now, if is_first { Some(empty.clone()) } else { slot.before })
            }
            None => (empty.clone(), slot.before.filter(|_| !is_first)),
            Some(other) if sides.new.is_none() => return Slot { now: Some(other), before: None },
            Some(other) if is_first || self.force => (empty.clone(), Some(other)),
            Some(_) => {
                self.report();
                return slot;
            }
        };
        let is_shared = before.as_ref().is_some_and(fits);
        let mut had = before.take_if(|before| fits(before)).unwrap_or_else(|| empty.clone());
        match (&mut now, &mut had) {
            (Value::Object(now), Value::Object(had)) => self.members(now, had, sides),
            (Value::Array(now), Value::Array(had)) => self.items(now, had, sides),
            _ => {}
        }
        let is_empty = now == *empty;
        let now = Some(now).filter(|_| !(is_empty && stays_away));
        match sides.new {
            None if is_empty && !is_shared => Slot { now: before, before: None },
            None => Slot { now, before: None },
            Some(_) if is_shared || had != *empty => Slot { now, before: Some(had) },
            Some(_) => Slot { now, before },
        }
    }

    fn members(
        &mut self,
        now: &mut Map<String, Value>,
        had: &mut Map<String, Value>,
        sides: Sides<'a>,
    ) {
        let [old, new] = [sides.old, sides.new].map(|side| side.and_then(Value::as_object));
        for key in new.into_iter().chain(old).flat_map(Map::keys).unique() {
            let slot = Slot { now: now.get_mut(key).map(take), before: had.get_mut(key).map(take) };
            let [old, new] = [old, new].map(|side| side?.get(key));
            self.path.push(key);
            let slot = self.slot(slot, Sides { old, new });
            self.path.pop();
            for (members, value) in [(&mut *now, slot.now), (&mut *had, slot.before)] {
                match value {
                    Some(value) => members.insert(key.clone(), value),
                    None => members.shift_remove(key),
                };
            }
        }
    }

    fn items(&mut self, now: &mut Vec<Value>, had: &mut Vec<Value>, sides: Sides<'_>) {
        let [old, new] = [sides.old, sides.new].map(|side| {
            side.and_then(Value::as_array).into_iter().flatten().collect::<indexmap::IndexSet<_>>()
        });
        let present: HashSet<Value> = now.iter().cloned().collect();
        let is_ours = |item: &Value| old.contains(item) || new.contains(item);
        // New versions of hook groups for which the user's edit of the old one stands.
        let mut overruled = Vec::new();
        for &item in old.difference(&new).filter(|item| !had.contains(item)) {
            if let Some(at) = now.iter().rposition(|found| found == item) {
                now.remove(at);
                continue;
            }
            let is_exempt = |group: &Value| is_ours(group) || had.contains(group);
            let successors = new.difference(&old).filter(|it| !self.force && overlap(it, item));
            match successors.find_or_first(|it| it["matcher"] == item["matcher"]) {
                Some(&next) if keep_edit(now, item, next, is_exempt) => overruled.push(next),
                _ => withdraw_handlers(now, item, is_exempt),
            }
        }
        let mut is_edited = false;
        for &item in &new {
            let is_known = old.contains(item) || overruled.contains(&item);
            match (is_known, present.contains(item)) {
                (false, true) => had.push(item.clone()),
                (false, false) => now.push(item.clone()),
                (true, false) if self.force => {
                    had.retain(|own| own != item);
                    withdraw_handlers(now, item, |group| is_ours(group) || had.contains(group));
                    now.push(item.clone());
                }
                (true, is_present) => is_edited |= !is_present,
            }
            // A like group that is here before ours is the user's, never an edited copy of ours.
            if !is_known && item.get("hooks").is_some() {
                had.extend(
                    now.iter().filter(|group| overlap(group, item) && !is_ours(group)).cloned(),
                );
            }
        }
        let is_relevant =
            |own: &Value| new.contains(own) || new.iter().any(|item| overlap(own, item));
        *had = take(had).into_iter().filter(is_relevant).unique().collect();
        if is_edited {
            self.report();
        }
    }

    fn report(&mut self) {
        self.edited.push(self.path.join("."));
    }
}

/// An object or an array without its contents. Any other value has none.
fn emptied(value: &Value) -> Option<Value> {
    match value {
        Value::Object(_) => Some(Value::Object(Map::new())),
        Value::Array(_) => Some(Value::Array(Vec::new())),
        _ => None,
    }
}

/// Whether the user has changed or removed the hook group `ours`, which becomes `next`. Their copy
/// then stays, and only loses and gains the commands that the group does.
fn keep_edit(
    groups: &mut Vec<Value>,
    ours: &Value,
    next: &Value,
    is_exempt: impl Fn(&Value) -> bool,
) -> bool {
    let gained = handlers(next).iter().filter(|handler| !runs(ours, handler)).collect_vec();
    let Some(at) = groups.iter().rposition(|group| overlap(group, ours) && !is_exempt(group))
    else {
        return gained.is_empty();
    };
    let copy = &mut groups[at];
    let own = handlers(copy).iter().filter(|handler| runs(ours, handler));
    if copy["matcher"] == ours["matcher"] && own.eq(handlers(ours)) {
        return false;
    }
    let kept = handlers(copy).iter().filter(|it| runs(next, it) || !runs(ours, it));
    copy["hooks"] = kept.chain(gained.into_iter().filter(|it| !runs(copy, it))).cloned().collect();
    if handlers(copy).is_empty() {
        groups.remove(at);
    }
    true
}

/// Takes our handlers out of a hook group that the user has edited or added to. Left there, they
/// would run scripts that are gone.
fn withdraw_handlers(groups: &mut Vec<Value>, ours: &Value, is_exempt: impl Fn(&Value) -> bool) {
    let Some(at) = groups.iter().rposition(|group| overlap(group, ours) && !is_exempt(group))
    else {
        return;
    };
    if let Value::Array(handlers) = &mut groups[at]["hooks"] {
        handlers.retain(|handler| !runs(ours, handler));
        if handlers.is_empty() {
            groups.remove(at);
        }
    }
}

/// Whether two hook groups run a command in common.
pub(super) fn overlap(group: &Value, other: &Value) -> bool {
    handlers(group).iter().any(|handler| runs(other, handler))
}

fn handlers(group: &Value) -> &[Value] {
    group["hooks"].as_array().map_or(&[], Vec::as_slice)
}

fn runs(group: &Value, handler: &Value) -> bool {
    let is_same = |own: &Value| ["command", "args"].iter().all(|key| own[key] == handler[key]);
    handler["command"].is_string() && handlers(group).iter().any(is_same)
}

#[cfg(test)]
mod tests;
