//! The three-way merge of ccgm's entries into a JSON file that is also the user's.
//!
//! The sides are what the modules merged last time (`old`), what they merge now (`new`) and the
//! file. Installing has no `old` and uninstalling no `new`. With no `old` the result is that of
//! [`crate::model::claude::settings::merge_all`].

use std::collections::HashSet;
use std::mem::{discriminant, take};

use camino::Utf8Path;
use indexmap::IndexSet;
use itertools::Either::{Left, Right};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::folder::SERVERS;

/// One place in the file.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Slot {
    pub(super) now: Option<Value>,
    /// What the user had here. Where theirs and ours are both objects or both arrays, only the
    /// part that the two share; otherwise all of the value that ours replaced.
    pub(super) before: Option<Value>,
}

/// The merged slot, and the places where the user has changed or removed one of our entries that
/// are `asked` for. Those stay as the user made them, unless `force` is set.
pub(super) fn reconcile(
    target: &Utf8Path,
    slot: Slot,
    sides: Ours<'_>,
    force: bool,
) -> (Slot, Vec<String>) {
    let mut merge =
        Reconciler { force, levels: levels(target), path: Vec::new(), edited: Vec::new() };
    (merge.slot(slot, sides), merge.edited)
}

/// The places where `file` no longer holds what `ours` put there.
pub(super) fn changed_places(target: &Utf8Path, file: Value, ours: Option<&Value>) -> Vec<String> {
    let sides = Ours { old: ours, new: ours, asked: ours };
    reconcile(target, Slot { now: Some(file), before: None }, sides, false).1
}

/// How many levels of a target are merged key by key. An MCP server is one value, since half of two
/// servers is no server.
pub(super) fn levels(target: &Utf8Path) -> usize {
    if target == SERVERS { 2 } else { usize::MAX }
}

/// The modules' entries at one place in the file.
#[derive(Clone, Copy)]
pub(super) struct Ours<'a> {
    pub(super) old: Option<&'a Value>,
    pub(super) new: Option<&'a Value>,
    /// The part of `new` that belongs to the modules that the command is about.
    pub(super) asked: Option<&'a Value>,
}

struct Reconciler<'a> {
    force: bool,
    levels: usize,
    path: Vec<&'a str>,
    edited: Vec<String>,
}

impl<'a> Reconciler<'a> {
    fn slot(&mut self, slot: Slot, sides: Ours<'a>) -> Slot {
        match (sides.old, sides.new) {
            _ if self.path.len() == self.levels => self.scalar(slot, sides),
            (Some(old), Some(new)) if emptied(old) != emptied(new) => {
                let slot = self.slot(slot, Ours { new: None, asked: None, ..sides });
                self.slot(slot, Ours { old: None, ..sides })
            }
            (old, new) => match new.or(old).and_then(emptied) {
                Some(empty) => self.container(slot, &empty, sides),
                None => self.scalar(slot, sides),
            },
        }
    }

    fn scalar(&mut self, Slot { now, before }: Slot, Ours { old, new, asked }: Ours<'_>) -> Slot {
        let is_untouched = now.as_ref() == old;
        if new.is_none() {
            Slot { now: if is_untouched && old.is_some() { before } else { now }, before: None }
        } else if old.is_none() {
            Slot { now: new.cloned(), before: now }
        } else if is_untouched || now.as_ref() == new {
            Slot { now: new.cloned(), before }
        } else if self.force && asked.is_some() {
            Slot { now: new.cloned(), before: now.or(before) }
        } else {
            self.report(asked.is_some());
            Slot { now, before }
        }
    }

    fn container(&mut self, slot: Slot, empty: &Value, sides: Ours<'a>) -> Slot {
        let fits = |value: &Value| discriminant(value) == discriminant(empty);
        let is_first = sides.old.is_none();
        let is_forced = self.force && sides.asked.is_some();
        let stays_away = slot.now.is_none() && !is_first && !is_forced;
        let (mut now, mut before) = match slot.now {
            Some(now) if fits(&now) => {
                (now, if is_first { Some(empty.clone()) } else { slot.before })
            }
            None => (empty.clone(), slot.before.filter(|_| !is_first)),
            Some(other) if sides.new.is_none() => return Slot { now: Some(other), before: None },
            Some(other) if is_first || is_forced => (empty.clone(), Some(other)),
            Some(_) => {
                self.report(sides.asked.is_some());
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
        sides: Ours<'a>,
    ) {
        let sides = [sides.old, sides.new, sides.asked].map(|side| side.and_then(Value::as_object));
        let mut gone = [HashSet::new(), HashSet::new()];
        for key in sides[1].into_iter().chain(sides[0]).flat_map(Map::keys).unique() {
            let slot = Slot { now: now.get_mut(key).map(take), before: had.get_mut(key).map(take) };
            let [old, new, asked] = sides.map(|side| side?.get(key));
            self.path.push(key);
            let slot = self.slot(slot, Ours { old, new, asked });
            self.path.pop();
            let results = [(&mut *now, slot.now), (&mut *had, slot.before)];
            for ((members, value), gone) in results.into_iter().zip(&mut gone) {
                match value {
                    Some(value) => drop(members.insert(key.clone(), value)),
                    None => drop(gone.insert(key)),
                }
            }
        }
        now.retain(|key, _| !gone[0].contains(key));
        had.retain(|key, _| !gone[1].contains(key));
    }

    fn items(&mut self, now: &mut Vec<Value>, before: &mut Vec<Value>, sides: Ours<'_>) {
        let [old, new, asked] = [sides.old, sides.new, sides.asked].map(|side| {
            side.and_then(Value::as_array).into_iter().flatten().collect::<IndexSet<_>>()
        });
        let mut had: IndexSet<Value> = take(before).into_iter().collect();
        let present: HashSet<Value> = now.iter().cloned().collect();
        let is_ours = |item: &Value| old.contains(item) || new.contains(item);
        let is_forced = |item: &Value| self.force && asked.contains(item);

        let dropped = old.difference(&new).copied().filter(|&item| !had.contains(item));
        let (mut intact, edited): (HashSet<_>, Vec<_>) = dropped
            .partition_map(|item| if present.contains(item) { Left(item) } else { Right(item) });
        // Of two equal items, ours is the later one.
        *now = take(now).into_iter().rev().filter(|item| !intact.remove(item)).collect();
        now.reverse();
        // The new versions of hook groups for which the user's edit of the old version stands.
        let mut overruled = HashSet::new();
        for item in edited.into_iter().filter(|item| !handlers(item).is_empty()) {
            let is_exempt = |group: &Value| is_ours(group) || had.contains(group);
            let successors =
                new.difference(&old).filter(|next| !is_forced(next) && overlap(next, item));
            match successors.find_or_first(|next| next["matcher"] == item["matcher"]) {
                Some(&next) if keep_edit(now, item, next, is_exempt) => {
                    overruled.extend([next]);
                }
                _ => withdraw_handlers(now, item, is_exempt),
            }
        }

        let is_known = |item: &Value| old.contains(item) || overruled.contains(item);
        // A similar group that is here before ours is the user's, never an edited copy of ours.
        let arriving = commands(new.iter().copied().filter(|item| !is_known(item)));
        had.extend(now.iter().filter(|item| !is_ours(item) && runs_any(item, &arriving)).cloned());
        let mut is_edited = false;
        for &item in &new {
            match (is_known(item), present.contains(item)) {
                (false, true) => drop(had.insert(item.clone())),
                (false, false) => now.push(item.clone()),
                (true, false) if is_forced(item) => {
                    had.shift_remove(item);
                    withdraw_handlers(now, item, |group| is_ours(group) || had.contains(group));
                    now.push(item.clone());
                }
                (true, is_present) => is_edited |= !is_present && asked.contains(item),
            }
        }
        let ours = commands(new.iter().copied());
        before.extend(had.into_iter().filter(|own| new.contains(own) || runs_any(own, &ours)));
        self.report(is_edited);
    }

    fn report(&mut self, is_reported: bool) {
        self.edited.extend(is_reported.then(|| self.path.join(".")));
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
    let kept = handlers(copy).iter().filter(|hook| runs(next, hook) || !runs(ours, hook));
    copy["hooks"] =
        kept.chain(gained.into_iter().filter(|hook| !runs(copy, hook))).cloned().collect();
    if handlers(copy).is_empty() {
        groups.remove(at);
    }
    true
}

/// Takes our handlers out of a hook group that the user has edited or added to. Left there, they
/// would run scripts that are gone.
fn withdraw_handlers(groups: &mut Vec<Value>, ours: &Value, is_exempt: impl Fn(&Value) -> bool) {
    if handlers(ours).is_empty() {
        return;
    }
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

/// What a handler runs: its `command` and its `args`.
type HandlerCommand<'v> = (&'v str, &'v Value);

fn command(handler: &Value) -> Option<HandlerCommand<'_>> {
    Some((handler["command"].as_str()?, &handler["args"]))
}

fn commands<'v>(groups: impl Iterator<Item = &'v Value>) -> HashSet<HandlerCommand<'v>> {
    groups.flat_map(handlers).filter_map(command).collect()
}

fn runs_any(group: &Value, commands: &HashSet<HandlerCommand<'_>>) -> bool {
    handlers(group).iter().filter_map(command).any(|command| commands.contains(&command))
}

fn runs(group: &Value, handler: &Value) -> bool {
    command(handler).is_some()
        && handlers(group).iter().any(|other| command(other) == command(handler))
}

#[cfg(test)]
mod tests;
