//! The corrections that `ccgm check --fix` makes to hooks and permission rules.
//!
//! The rules write their fixes with these functions. The installer uses [`entry`] to recognise the
//! user's own copy of an entry that a module has since had fixed.

use serde_json::Value;

use super::hook::EVENTS;
use super::matcher::{MatchedBy, Matcher};
use super::permission::PermissionRule;
use super::schema::Object;
use super::settings_table::{GROUP, HANDLERS, PERMISSIONS};
use super::{command, names};

/// An item of the list `settings[section][key]`, and that key, as `--fix` would write them.
pub(crate) fn entry(section: &str, key: &str, item: &Value) -> (String, Value) {
    if section == "hooks" {
        let event = names::respell(key, EVENTS);
        return (event.to_owned(), group(event, item));
    }
    let list = names::respell(key, &Vec::from_iter(PERMISSIONS.names()));
    let Some(rule) = item.as_str().map(respell_tool) else {
        return (list.to_owned(), item.clone());
    };
    // Correcting the path of an allow rule would grant access, so it stays a different rule.
    let denies = PermissionRule::parse(&rule).ok().filter(|_| matches!(list, "ask" | "deny"));
    (list.to_owned(), denies.and_then(live_path_rule).unwrap_or(rule).into())
}

/// A permission rule with the letter case of its tool corrected.
pub(crate) fn respell_tool(rule: &str) -> String {
    let tool = rule.split('(').next().unwrap_or(rule);
    format!("{}{}", names::respell(tool, names::TOOLS), &rule[tool.len()..])
}

fn group(event: &str, group: &Value) -> Value {
    let mut group = respell_keys(group, &GROUP);
    if let Some(Value::String(matcher)) = group.get_mut("matcher")
        && let Matcher::Names(list) = Matcher::parse(matcher)
    {
        *matcher = MatchedBy::of(event).respell(list);
    }
    for handler in group.get_mut("hooks").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some((_, object)) = HANDLERS.iter().find(|(kind, _)| handler["type"] == *kind) {
            *handler = respell_keys(handler, object);
        }
        if let Some(seconds) = seconds(&handler["timeout"]) {
            handler["timeout"] = seconds;
        }
        if let Some(line) = handler["command"].as_str().filter(|_| runs_in_shell(handler)) {
            handler["command"] = command::quote_folders(line).into();
        }
    }
    group
}

fn runs_in_shell(handler: &Value) -> bool {
    handler.get("args").is_none() && handler["shell"] != "powershell"
}

fn respell_keys(value: &Value, object: &Object) -> Value {
    let Some(members) = value.as_object() else { return value.clone() };
    let known = Vec::from_iter(object.names());
    let respelt = members.iter().map(|(key, value)| {
        let name = Some(names::respell(key, &known)).filter(|&name| !members.contains_key(name));
        (name.unwrap_or(key), value.clone())
    });
    respelt.collect()
}

/// A timeout in seconds, if it looks like milliseconds: a multiple of 500, from 1000 up.
pub(crate) fn seconds(timeout: &Value) -> Option<Value> {
    let written = timeout.as_u64().filter(|&n| n >= 1000 && n.is_multiple_of(500))?;
    Some(match written % 1000 {
        0 => Value::from(written / 1000),
        _ => Value::from(written as f64 / 1000.0),
    })
}

/// Folders at the top of a disk. After any other name, one slash may well mean the project.
#[rustfmt::skip]
const DISK_FOLDERS: [&str; 14] = [
    "Applications", "Library", "Users", "Volumes", "etc", "home", "mnt", "opt", "private", "proc",
    "root", "tmp", "usr", "var",
];

/// The rule that was meant by a path rule that never matches the files it names.
pub(crate) fn live_path_rule(rule: PermissionRule<'_>) -> Option<String> {
    let tool = match rule.tool {
        "Read" | "Glob" => "Read",
        "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => "Edit",
        _ => return None,
    };
    let path = rule.specifier.filter(|path| !path.ends_with(":*"))?;
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let from_disk = first.is_empty() && DISK_FOLDERS.contains(&rest.split('/').next()?);
    match first {
        "$HOME" | "${HOME}" => Some(format!("{tool}(~/{rest})")),
        _ if from_disk || matches!(first, "__HOME__" | "__CODE_DIR__") => {
            Some(format!("{tool}(/{path})"))
        }
        _ => (tool != rule.tool).then(|| format!("{tool}({path})")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_is_written_as_the_fixes_write_it() {
        let handler = |timeout, command| json!([{ "type": "command", "command": command, "timeout": timeout }]);
        let wrong =
            json!({ "Matcher": "edit, NewTool", "hooks": handler(5000, "$CLAUDE_PROJECT_DIR/a") });
        let right =
            json!({ "matcher": "Edit, NewTool", "hooks": handler(5, "\"$CLAUDE_PROJECT_DIR\"/a") });
        assert_eq!(entry("hooks", "post_tool_use", &wrong), ("PostToolUse".into(), right));
        let rule = json!("write(/etc/**)");
        assert_eq!(entry("permissions", "Deny", &rule), ("deny".into(), json!("Edit(//etc/**)")));
        assert_eq!(entry("permissions", "allow", &rule), ("allow".into(), json!("Write(/etc/**)")));
    }
}
