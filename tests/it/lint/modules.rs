//! Modules as they are installed together, and their context budget.

use serde_json::json;

use super::{PASSES, findings, ids};
use crate::sandbox::{Output, Sandbox};

const SKILL: &str = "---\ndescription: Ships it.\n---\n";

#[test]
fn a_path_of_another_module_needs_the_dependency() {
    let sandbox = Sandbox::new();
    let uses = "Run `python3 ~/.claude/lib/track.py`, then ~/.claude/lib/track.py again.";
    let tests_first = "[ -f \"$HOME/.claude/lib/track.py\" ] && python3 ~/.claude/lib/track.py";
    sandbox
        .module("tools", &[("lib/track.py", ""), ("CLAUDE.md", "")], json!({}))
        .module("between", &[], json!({ "dependencies": ["tools"] }))
        .module("direct", &[("rules/a.md", uses)], json!({ "dependencies": ["between"] }))
        .module("careful", &[("rules/b.md", tests_first)], json!({}))
        .module("general", &[("rules/c.md", "~/.claude/CLAUDE.md, ~/.claude/notes.md")], json!({}))
        .module("sloppy", &[("rules/d.md", uses)], json!({}));
    let found = findings(&sandbox);
    assert_eq!((found.len(), ids(&found, "modules/sloppy")), (1, "dependency-undeclared".into()));
    assert_eq!(found[0]["help"], "add \"tools\" to `dependencies` in modules/sloppy/module.json");
}

#[test]
fn an_installable_file_must_be_declared() {
    let sandbox = Sandbox::new();
    sandbox.module("m", &[("skills/a/SKILL.md", SKILL), ("rules/linked.md", "")], json!({}));
    std::fs::remove_file(sandbox.path("modules/m/rules/linked.md")).unwrap();
    sandbox.symlink("modules/m/rules/linked.md", "original.md");
    for stays in ["rules/original.md", "rules/README.md", "skills/a/tests/x.py", "lib/build.sh"] {
        sandbox.file(&format!("modules/m/{stays}"), "");
    }
    assert_eq!(ids(&findings(&sandbox), ""), PASSES);
    sandbox.file("modules/m/rules/b.md", "").file("modules/m/skills/a/notes.md", "");
    assert_eq!(ids(&findings(&sandbox), ""), "file-undeclared file-undeclared");
}

#[test]
fn a_dependency_must_be_current_and_in_every_scope() {
    let sandbox = Sandbox::new();
    sandbox
        .module("global", &[], json!({ "scope": ["global"] }))
        .module("old", &[], json!({ "status": "deprecated" }))
        .module("older", &[], json!({ "status": "deprecated", "dependencies": ["old"] }))
        .module("fits", &[], json!({ "scope": ["global"], "dependencies": ["global"] }))
        .module("m", &[], json!({ "dependencies": ["global", "old"] }))
        .file("presets/p.json", r#"["fits", "old"]"#);
    let found = findings(&sandbox);
    assert_eq!(ids(&found, "modules/m/"), "dependency-scope dependency-deprecated");
    assert_eq!((found.len(), ids(&found, "presets")), (3, "dependency-deprecated".into()));
}

#[test]
fn modules_clash_only_once_something_installs_them_together() {
    let first =
        r#"{ "model": "opus", "language": "en", "permissions": { "allow": ["Bash(git log)"] } }"#;
    let second =
        r#"{ "model": "haiku", "language": "en", "permissions": { "deny": ["Bash(git *)"] } }"#;
    let sandbox = Sandbox::new();
    sandbox
        .module("a", &[("settings.json", first), ("commands/ship.md", "Ship.")], json!({}))
        .module("b", &[("settings.json", second), ("skills/ship/SKILL.md", SKILL)], json!({}));
    assert_eq!(ids(&findings(&sandbox), ""), PASSES);
    sandbox.file("presets/p.json", r#"["a", "b"]"#).file("presets/q.json", r#"["a", "b"]"#);
    let found = findings(&sandbox);
    assert_eq!(ids(&found, "modules/a"), "command-hidden permission-shadowed");
    assert_eq!(ids(&found, "modules/b"), "settings-conflict");
}

fn costly() -> Sandbox {
    let sandbox = Sandbox::new();
    let scoped = format!("---\npaths: src/**\n---\n{}", "x".repeat(4000));
    let big = format!("@../lib/more.md {}", "x".repeat(384));
    sandbox
        .module(
            "big",
            &[("rules/a.md", &big), ("lib/more.md", &"x".repeat(200)), ("rules/b.md", &scoped)],
            json!({}),
        )
        .module("small", &[("skills/abc/SKILL.md", SKILL)], json!({ "dependencies": ["big"] }))
        .file("presets/p.json", r#"["small"]"#);
    sandbox
}

#[test]
fn tokens_follow_the_loading_table() {
    let costs = costly().run("check --tokens --format json").success().json();
    assert_eq!(costs["modules"], json!({ "big": 150, "small": 3 }));
    assert_eq!(costs["presets"], json!({ "p": 153 }));
    assert!(costs["method"].as_str().unwrap().contains("four characters"));
}

#[test]
fn a_budget_fails_the_check_and_names_the_largest_parts() {
    let sandbox = costly();
    sandbox.file("ccgm.toml", "[budget]\nmodule = 150\npreset = 1\npresets = { p = 153 }\n");
    sandbox.run("check --strict").success();
    sandbox.file("ccgm.toml", "[budget]\nmodule = 149\npreset = 152\npresets = { q = 1 }\n");
    let output = sandbox.run("check --format short").code(1).stdout();
    assert_eq!(output.matches("error[budget-exceeded]").count(), 2);
    assert!(output.contains("budget of 149 (largest: rules/a.md 100, lib/more.md 50)"), "{output}");
    assert!(output.contains("budget of 152 (largest: big 150, small 3)"), "{output}");
    assert!(
        output.contains("ccgm.toml:4:13: error[config-invalid]: there is no preset `q`"),
        "{output}"
    );
}
