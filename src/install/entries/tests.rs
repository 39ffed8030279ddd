use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::claude::settings;

/// A file and the record of it, taken through one fragment after another.
struct File {
    slot: Slot,
    applied: Option<Value>,
}

impl File {
    fn new(user: Value) -> Self {
        Self { slot: Slot { now: Some(user), before: None }, applied: None }
    }

    fn apply(&mut self, fragment: Option<&Value>, force: bool) -> Vec<String> {
        let ours = Ours { old: self.applied.as_ref(), new: fragment, asked: fragment };
        let (slot, edited) = reconcile(settings::FILE.into(), take(&mut self.slot), ours, force);
        (self.slot, self.applied) = (slot, fragment.cloned());
        edited
    }

    fn now(&mut self) -> &mut Value {
        self.slot.now.as_mut().unwrap()
    }
}

fn group(commands: &[&str]) -> Value {
    let handlers = commands.iter().map(|command| json!({ "type": "command", "command": command }));
    json!({ "matcher": "Bash", "hooks": handlers.collect::<Value>() })
}

#[test]
fn an_update_drops_and_adds_entries_and_leaves_the_users() {
    let mut file = File::new(json!({ "z": 1, "allow": ["mine", "shared"] }));
    file.apply(Some(&json!({ "allow": ["shared", "a", "b"], "env": { "A": "1" } })), false);
    file.now()["allow"].as_array_mut().unwrap().push("later".into());
    file.apply(Some(&json!({ "allow": ["c", "b"] })), false);
    assert_eq!(file.now().to_string(), r#"{"z":1,"allow":["mine","shared","b","later","c"]}"#);
}

#[test]
fn what_the_user_changed_or_removed_stays_so_until_forced() {
    let ours = json!({ "model": "a", "p": { "allow": ["x", "y"] } });
    let theirs = json!({ "model": "b", "p": { "allow": ["y"] } });
    let mut file = File::new(json!({}));
    file.apply(Some(&ours), false);
    *file.now() = theirs.clone();
    assert_eq!(file.apply(Some(&ours), false), ["model", "p.allow"]);
    assert_eq!(*file.now(), theirs);
    assert_eq!(file.apply(Some(&ours), true), [""; 0]);
    assert_eq!(*file.now(), json!({ "model": "a", "p": { "allow": ["y", "x"] } }));
    file.apply(None, false);
    assert_eq!(*file.now(), json!({ "model": "b" }));
}

#[test]
fn our_handler_leaves_a_group_that_the_user_added_to() {
    let mut file = File::new(json!({}));
    file.apply(Some(&json!({ "Stop": [group(&["ours"])] })), false);
    file.now()["Stop"][0] = group(&["ours", "theirs"]);
    file.apply(None, false);
    assert_eq!(*file.now(), json!({ "Stop": [group(&["theirs"])] }));
}

#[test]
fn the_users_edit_of_a_hook_outlives_a_new_version_of_it() {
    let stop = |commands: &[&str], timeout: u64| {
        let mut group = group(commands);
        group["hooks"][0]["timeout"] = timeout.into();
        json!({ "Stop": [group] })
    };
    let none = || json!({ "Stop": [] });
    for (edited, next, kept) in [
        (stop(&["a", "b"], 9), stop(&["a", "b"], 7), stop(&["a", "b"], 9)),
        (stop(&["a", "b"], 9), stop(&["a", "c"], 5), stop(&["a", "c"], 9)),
        (none(), stop(&["a", "b"], 7), none()),
    ] {
        let mut file = File::new(json!({}));
        file.apply(Some(&stop(&["a", "b"], 5)), false);
        *file.now() = edited;
        for _ in 0..2 {
            assert_eq!(file.apply(Some(&next), false), ["Stop"]);
            assert_eq!(*file.now(), kept);
        }
        file.apply(Some(&next), true);
        assert_eq!(*file.now(), next);
    }
}

#[test]
fn a_handler_of_the_users_does_not_hold_up_a_new_version_of_ours() {
    let mut file = File::new(json!({}));
    file.apply(Some(&json!({ "Stop": [group(&["a"])] })), false);
    file.now()["Stop"][0] = group(&["a", "theirs"]);
    assert_eq!(file.apply(Some(&json!({ "Stop": [group(&["a", "b"])] })), false), [""; 0]);
    assert_eq!(*file.now(), json!({ "Stop": [group(&["theirs"]), group(&["a", "b"])] }));
}

#[test]
fn a_like_group_that_the_user_had_first_is_theirs() {
    let user = json!({ "Stop": [group(&["ours", "theirs"])] });
    let mut file = File::new(user.clone());
    file.apply(Some(&json!({ "Stop": [group(&["ours"])] })), false);
    *file.now() = user.clone();
    file.apply(None, false);
    assert_eq!(*file.now(), user);
}

/// Few keys and values, so that the sides collide in every way.
fn any_object() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        (0..2).prop_map(Value::from),
        "[ab]".prop_map(Value::from),
        prop::sample::subsequence(vec!["x", "y"], 1..=2).prop_map(|commands| group(&commands)),
    ];
    let object = |inner| prop::collection::vec(("[a-c]", inner), 0..4).prop_map(Value::from_iter);
    let value = leaf.prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

/// The value without repeats in its arrays.
fn distinct(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().unique().cloned().collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key, distinct(value))).collect()
        }
        other => other.clone(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        cases: 2000,
        ..Default::default()
    })]

    #[test]
    fn install_updates_and_uninstall_restore_any_settings(
        user in any_object(),
        fragments in prop::collection::vec(any_object(), 1..4),
    ) {
        let mut file = File::new(user.clone());
        for fragment in &fragments {
            prop_assert_eq!(file.apply(Some(fragment), false), [""; 0]);
            let once = (file.now().to_string(), file.slot.before.clone());
            file.apply(Some(fragment), false);
            prop_assert_eq!((file.now().to_string(), file.slot.before.clone()), once);
        }
        file.apply(None, false);
        prop_assert_eq!(file.now().to_string(), user.to_string());
    }

    #[test]
    fn a_first_install_is_the_merge_that_the_site_shows(
        user in any_object(),
        fragment in any_object(),
    ) {
        let mut file = File::new(distinct(&user));
        file.apply(Some(&fragment), false);
        prop_assert_eq!(file.now().to_string(), settings::merge_all([user, fragment]).to_string());
    }
}
