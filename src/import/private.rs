//! What is never imported: credentials, history, local settings, and what tools regenerate.

use std::collections::BTreeMap;

use camino::Utf8Path;
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::secrets;

const CREDENTIALS: &str = "credentials";
const HISTORY: &str = "history";
const LOCAL: &str = "local settings";

/// Why a path in a Claude folder is private, if it is.
pub(super) fn why(path: &Utf8Path) -> Option<&'static str> {
    why_anywhere(path).or_else(|| match path.iter().next()? {
        "projects" | "sessions" | "file-history" | "todos" | "tasks" | "plans" | "logs"
        | "debug" | "paste-cache" | "shell-snapshots" | "session-env" | "agent-memory" => {
            Some(HISTORY)
        }
        "backups" | "cache" | "ide" | "statsig" | "telemetry" | "local" => {
            Some("Claude Code's own state")
        }
        "plugins" => Some("installed plugins, which can be imported one by one"),
        _ => None,
    })
}

/// Why a path is private in whatever folder it lies, going by the names in it.
pub(super) fn why_anywhere(path: &Utf8Path) -> Option<&'static str> {
    path.iter().find_map(|name| {
        let name = name.to_lowercase();
        let (stem, ending) = name.trim_start_matches('.').rsplit_once('.').unwrap_or((&name, ""));
        let is_data = matches!(ending, "json" | "txt" | "yaml" | "yml" | "toml" | "ini");
        let last_word = stem.rsplit(['-', '_', '.']).next().unwrap_or(stem);
        match (name.as_str(), ending) {
            (".git" | ".hg" | ".svn", _) => Some("version control"),
            ("node_modules" | "__pycache__" | ".venv" | "venv" | ".ds_store", _) | (_, "pyc") => {
                Some("generated")
            }
            (".claude.json", _) => Some(LOCAL),
            _ if stem.ends_with(".local") => Some(LOCAL),
            ("history.jsonl", _) | (_, "log") => Some(HISTORY),
            (_, "example" | "sample" | "template") => None,
            (".envrc" | ".netrc" | ".npmrc" | ".pypirc" | ".ssh" | ".aws" | ".token", _)
            | ("id_rsa" | "id_ecdsa" | "id_ed25519" | ".git-credentials" | ".secrets", _)
            | (_, "env" | "pem" | "key" | "p12" | "pfx") => Some(CREDENTIALS),
            _ if name == ".env" || name.starts_with(".env.") => Some(CREDENTIALS),
            _ if is_data && SECRET_FILES.contains(&last_word) => Some(CREDENTIALS),
            _ => None,
        }
    })
}

const SECRET_FILES: [&str; 8] =
    ["auth", "cookies", "credentials", "key", "password", "secret", "secrets", "token"];
/// Words that give a variable's name away.
const SECRET_WORDS: [&str; 9] =
    ["AUTH", "COOKIE", "DSN", "HEADERS", "KEY", "PASS", "PAT", "PWD", "WEBHOOK"];
/// These do so also as the end of a word, as in `PGPASSWORD`.
#[rustfmt::skip]
const SECRET_ENDINGS: [&str; 8] = [
    "APIKEY", "CREDENTIAL", "CREDENTIALS", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN",
];
/// Settings that say how one person signs in.
#[rustfmt::skip]
const SIGN_IN: [&str; 6] = [
    "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod",
    "forceLoginOrgUUID", "otelHeadersHelper",
];

/// Removes each variable, permission rule, hook and other setting that may hold a credential. The
/// entries in `left` name the place and never the value.
pub(super) fn prune(settings: &mut Map<String, Value>, left: &mut BTreeMap<String, String>) {
    let mut keep = |place: String, is_secret: bool| {
        left.extend(
            is_secret.then(|| (format!("settings: {place}"), "may hold a credential".into())),
        );
        !is_secret
    };
    settings.retain(|key, value| match (key.as_str(), value) {
        ("env", Value::Object(variables)) => {
            variables
                .retain(|name, value| keep(format!("env.{name}"), is_secret_variable(name, value)));
            !variables.is_empty()
        }
        ("permissions", Value::Object(lists)) => {
            for (list, rules) in lists {
                retain(rules, |n, rule| {
                    keep(format!("permissions.{list}[{n}]"), holds_secret(rule))
                });
            }
            true
        }
        ("hooks", Value::Object(events)) => {
            for (event, groups) in events {
                retain(groups, |g, group| {
                    let place = format!("hooks.{event}[{g}]");
                    let Some(handlers) = group.get_mut("hooks") else {
                        return keep(place, holds_secret(group));
                    };
                    retain(handlers, |n, hook| {
                        keep(format!("{place}.hooks[{n}]"), holds_secret(hook))
                    });
                    handlers.as_array().is_none_or(|handlers| !handlers.is_empty())
                });
            }
            true
        }
        (key, value) => keep(key.to_owned(), SIGN_IN.contains(&key) || holds_secret(value)),
    });
}

/// Keeps the items of an array that `wanted` accepts, given with their first position.
fn retain(array: &mut Value, mut wanted: impl FnMut(usize, &mut Value) -> bool) {
    if let Value::Array(items) = array {
        let mut positions = 0..;
        items.retain_mut(|item| wanted(positions.next().unwrap_or_default(), item));
    }
}

fn is_secret_variable(name: &str, value: &Value) -> bool {
    let is_switch =
        value.as_str().is_none_or(|text| matches!(text, "" | "0" | "1" | "true" | "false"));
    let is_named_so = name.to_uppercase().split('_').any(|word| {
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    });
    (is_named_so && !is_switch) || holds_secret(value)
}

fn holds_secret(value: &Value) -> bool {
    match value {
        Value::String(text) => secrets::may_hold_credential(text),
        // In a list of arguments, it is the one before that gives a secret away.
        Value::Array(items) => {
            secrets::may_hold_credential(&items.iter().filter_map(Value::as_str).join(" "))
                || items.iter().any(holds_secret)
        }
        Value::Object(members) => members.iter().any(|(key, value)| {
            let pair = value.as_str().map(|text| format!("{key}: {text} {key}={text}"));
            pair.is_some_and(|pair| secrets::may_hold_credential(&pair)) || holds_secret(value)
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn private_files_are_known_by_name() {
        for (path, expected) in [
            (".credentials.json", Some(CREDENTIALS)),
            ("skills/x/.env", Some(CREDENTIALS)),
            ("skills/x/.env.production", Some(CREDENTIALS)),
            ("hooks/slack-token.txt", Some(CREDENTIALS)),
            ("settings.local.json", Some(LOCAL)),
            ("CLAUDE.local.md", Some(LOCAL)),
            ("projects/a/b.jsonl", Some(HISTORY)),
            ("skills/x/.env.example", None),
            ("skills/x/design-tokens.json", None),
            ("skills/secrets/SKILL.md", None),
            ("hooks/block-secrets.py", None),
        ] {
            assert_eq!(why(path.into()), expected, "{path}");
        }
    }

    #[test]
    fn a_variable_is_secret_by_its_name_however_that_is_run_together() {
        let is_secret = |name| is_secret_variable(name, &json!("hunter2"));
        assert!(["PGPASSWORD", "MYSQL_PWD", "DB_PASSWD", "apiToken"].into_iter().all(is_secret));
        assert!(!["MAX_OUTPUT_TOKENS", "GIT_AUTHOR", "HOTKEY", "PATH"].into_iter().any(is_secret));
    }

    #[test]
    fn only_the_setting_that_holds_a_credential_goes() {
        let hook = |header| json!({ "type": "http", "headers": { "Authorization": header } });
        let Value::Object(mut settings) = json!({
            "env": { "GH_TOKEN": "a", "MAX_THINKING_TOKENS": "9000", "DB": "pg://a:b@c" },
            "permissions": { "allow": ["Bash(mysql --password=hunter2)", "Bash(mail a@b.org)"] },
            "hooks": { "Stop": [{ "hooks": [hook("Bearer abc.def"), hook("Bearer $TOKEN")] }] },
            "apiKeyHelper": "x",
            "statusLine": { "command": "show", "args": ["--api-key", "9f8e7d"] },
        }) else {
            unreachable!()
        };
        let mut left = BTreeMap::new();
        prune(&mut settings, &mut left);
        let expected = json!({
            "env": { "MAX_THINKING_TOKENS": "9000" },
            "permissions": { "allow": ["Bash(mail a@b.org)"] },
            "hooks": { "Stop": [{ "hooks": [hook("Bearer $TOKEN")] }] },
        });
        assert_eq!((Value::from(settings), left.len()), (expected, 6));
    }
}
