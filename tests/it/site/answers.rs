//! What the site of a set-up says that a session does.

use serde_json::json;

use super::assert_has;
use crate::sandbox::{Output, Sandbox};

const BUILD: &str = "build --out dist --keep-going";
const PAGE: &str = "modules/project.md";

fn prompt(front_matter: &str) -> String {
    format!("---\ndescription: Works.\n{front_matter}\n---\nDo the work.\n")
}

#[test]
fn skills_can_be_typed_unless_they_are_only_for_claude() {
    let sandbox = Sandbox::new();
    sandbox
        .file(".claude/commands/ship.md", prompt(""))
        .file(".claude/skills/start/SKILL.md", prompt("disable-model-invocation: true"))
        .file(".claude/skills/style/SKILL.md", prompt("user-invocable: false"))
        .file("web/.claude/skills/lint/SKILL.md", prompt(""))
        .file("web/CLAUDE.md", "Be brief.")
        .file(".claude/skills/off/SKILL.md", prompt(""))
        .file(".claude/settings.json", r#"{ "skillOverrides": { "off": "off" } }"#)
        .run(BUILD);
    let answers = [
        "#ui.commands): /ship, /start, /lint (in web/)\n",
        "#ui.skills): /style, /lint (in web/)\n",
    ];
    assert_has(&sandbox, "index.md", &answers);
}

#[test]
fn a_hook_shows_its_condition_its_type_its_file_and_its_script() {
    let sandbox = Sandbox::new();
    let handler = json!({ "type": "prompt", "prompt": "Is it safe?", "if": "Edit(*.tsx)" });
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } });
    let hooks =
        json!({ "Stop": [{ "hooks": [{ "type": "command", "command": "sh ./bin/end.sh" }] }] });
    sandbox
        .file(".claude/settings.json", settings.to_string())
        .file(".claude/skills/go/SKILL.md", prompt(&format!("hooks: {hooks}")))
        .file(".claude/skills/go/bin/end.sh", "true\n")
        .run(BUILD);
    assert_has(
        &sandbox,
        PAGE,
        &[
            "| PreToolUse | if `Edit(*.tsx)` | `Is it safe?` | prompt | .claude/settings.json |",
            "| Stop | while /go is in use | `sh ./bin/end.sh` ([end.sh](/modules/project/files/",
            "| command | [.claude/skills/go/SKILL.md](",
        ],
    );
}

#[test]
fn a_hooks_script_is_linked_though_its_variable_has_a_default() {
    let sandbox = Sandbox::new();
    let command = "bash \"${CLAUDE_PLUGIN_ROOT:-.}/hooks/end.sh\"";
    let hooks = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": command }] }] });
    sandbox
        .file(".claude-plugin/plugin.json", r#"{ "name": "p" }"#)
        .file("hooks/hooks.json", json!({ "hooks": hooks }).to_string())
        .file("hooks/end.sh", "true\n")
        .run(BUILD)
        .success();
    assert_has(&sandbox, "modules/p.md", &["([end.sh](/modules/p/files/hooks/end.sh.md))"]);
}

#[test]
fn permissions_include_the_mode_the_folders_and_what_prompts_grant_themselves() {
    let sandbox = Sandbox::new();
    let permissions = json!({
        "allow": ["Bash(make)"], "defaultMode": "bypassPermissions", "additionalDirectories": ["../docs"],
    });
    sandbox
        .file(".claude/settings.json", json!({ "permissions": permissions }).to_string())
        .file(".claude/skills/go/SKILL.md", prompt("allowed-tools: Bash(git push:*), Read"))
        .file(".claude/agents/a.md", prompt("name: a\ntools: Read, Grep\npermissionMode: plan"))
        .run(BUILD);
    assert_has(
        &sandbox,
        PAGE,
        &[
            "- There is no deny rule in force.",
            "- Mode: `default` (Claude Code does not take `bypassPermissions` from",
            "- Extra folders: `../docs`",
            "SKILL.md): allow `Bash(git push:*)`, `Read`\n",
            "a.md): only `Read`, `Grep`; mode `plan`\n",
        ],
    );
}

#[test]
fn everyday_calls_have_the_verdicts_of_the_shared_rules() {
    let sandbox = Sandbox::new();
    let permissions = json!({ "allow": ["Bash(git *)"], "deny": ["Bash(git push --force:*)"] });
    sandbox
        .file(".claude/settings.json", json!({ "permissions": permissions }).to_string())
        .file(".claude/settings.local.json", r#"{ "permissions": { "allow": ["Edit"] } }"#)
        .run(BUILD);
    assert_has(
        &sandbox,
        PAGE,
        &[
            "| Bash `git push` | allow | `Bash(git *)` |",
            "| Bash `git push --force` | deny | `Bash(git push --force:*)` |",
            "| Edit `README.md` | ask |",
        ],
    );
}

const PERMISSION_TESTS: &str = r#"
[[test]]
name = "No forced push"
commands = ["git push origin --force", "git push --force", "git push --force origin"]
expect = "deny"

[[test]]
name = "Edits"
tool = "Edit"
inputs = ["a.js"]
mode = "acceptEdits"
expect = "allow"
"#;

#[test]
fn the_teams_permission_tests_come_first_and_a_failing_one_says_so() {
    let permissions = json!({ "allow": ["Bash(git *)"], "deny": ["Bash(git push --force:*)"] });
    let settings = json!({ "permissions": permissions }).to_string();
    let table = "| No forced push: Bash `git push --force`, `git push --force origin` | deny | `Bash(git push --force:*)` |\n\
        | No forced push: Bash `git push origin --force` | allow (the test fails: it expects deny) | `Bash(git *)` |\n\
        | Edits: Edit `a.js` in acceptEdits mode | allow |";
    let project = Sandbox::new();
    project
        .file(".claude/settings.json", &settings)
        .file(".claude/permission-tests.toml", PERMISSION_TESTS)
        .run(BUILD);
    let page = project.read(&format!("dist/{PAGE}"));
    let (tests, _) = page.split_once("Everyday calls").unwrap();
    assert!(tests.contains(table), "{page}");

    let collection = Sandbox::new();
    collection.module("policy", &[("settings.json", &settings)], json!({}));
    collection.file("modules/policy/permission-tests.toml", PERMISSION_TESTS).run(BUILD);
    assert_has(&collection, "modules/policy.md", &[table]);
    assert_has(&collection, "modules/policy/index.html", &["This test fails: it expects deny."]);
}

#[test]
fn a_skill_whose_description_does_not_fit_the_listing_says_so() {
    let sandbox = Sandbox::new();
    sandbox
        .file(".claude/skills/go/SKILL.md", prompt(""))
        .file(".claude/settings.json", r#"{ "env": { "SLASH_COMMAND_TOOL_CHAR_BUDGET": "100" } }"#)
        .run(BUILD);
    assert_has(&sandbox, PAGE, &["(Claude sees only its name: the listing is full; "]);
}

#[test]
fn nothing_of_an_ignored_settings_file_looks_active() {
    let sandbox = Sandbox::new();
    let settings = json!({
        "cleanupPeriodDays": "soon",
        "permissions": { "deny": ["Read(./.env)"] },
        "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "echo bye" }] }] },
    });
    sandbox.file(".claude/settings.json", settings.to_string()).run(BUILD).code(1);
    assert_has(
        &sandbox,
        PAGE,
        &[
            "Claude Code ignores .claude/settings.json, because",
            "| Read `.env` | allow |",
            "- There is no deny rule in force.",
            "is not valid: deny `Read(./.env)`",
            "| Stop | never | `echo bye` (does not run, because",
        ],
    );
    assert_has(&sandbox, "index.md", &["Denied (no rule)", "#ui.hooks): This set-up adds nothing"]);
}

#[test]
fn the_tokens_are_those_that_doctor_counts_and_each_has_a_line() {
    let sandbox = Sandbox::new();
    sandbox
        .file("CLAUDE.md", "Be brief. @src/price.ts\n")
        .file("src/price.ts", "a".repeat(400))
        .file(".claude/output-styles/terse.md", "---\nname: terse\n---\nFew words.\n")
        .file(".claude/settings.json", r#"{ "outputStyle": "terse" }"#)
        .run(BUILD)
        .success();
    let report = sandbox.run("doctor --format json").stdout();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let rows = report["loads"]["memory"].as_array().unwrap().iter();
    let tokens: u64 = rows.map(|row| row["tokens"].as_u64().unwrap()).sum();
    assert_has(
        &sandbox,
        PAGE,
        &[
            &format!("- Tokens in every session: {tokens}\n"),
            "(output style; ",
            "- src/price.ts (imported; text not shown; 100 tokens in every session)\n",
        ],
    );
}

#[test]
fn a_rule_is_described_only_by_a_paragraph_that_opens_it() {
    let sandbox = Sandbox::new();
    sandbox
        .file(".claude/rules/a.md", "# A\n\nKeep it short.\n")
        .file(".claude/rules/b.md", "# B\n\n- Be quick.\n\nCorrect:\n\n    go()\n")
        .run(BUILD);
    assert_has(&sandbox, PAGE, &["every session): Keep it short.\n", "every session)\n"]);
}

#[test]
fn a_project_is_named_after_its_remote_or_else_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.file("shop/CLAUDE.md", "Be brief.\n").run("build --root shop --out dist").success();
    assert_has(&sandbox, PAGE, &["# shop\n"]);
    sandbox.commit().git("remote add origin git@work:acme/bakery.git");
    sandbox.run("build --root shop --out dist").success();
    assert_has(&sandbox, "index.html", &["<title>bakery</title>"]);
}

#[test]
fn a_plugin_has_its_own_licence_or_else_its_repositorys() {
    let sandbox = Sandbox::new();
    let plugins = ["named", "filed", "plain"].map(|name| {
        sandbox.file(&format!("{name}/commands/go.md"), prompt(""));
        json!({ "name": name, "source": format!("./{name}") })
    });
    let marketplace = json!({ "name": "tools", "owner": { "name": "o" }, "plugins": plugins });
    sandbox
        .file(".claude-plugin/marketplace.json", marketplace.to_string())
        .file("named/.claude-plugin/plugin.json", r#"{ "name": "named", "license": "ISC" }"#)
        .file("filed/LICENSE.txt", "All rights reserved.")
        .run(BUILD);
    assert_has(&sandbox, "modules/plain.md", &["- Licence: not stated\n"]);
    sandbox.file("LICENSE", "\n   Apache License\n Version 2.0, January 2004\n").run(BUILD);
    for (name, licence) in
        [("named", "ISC"), ("filed", "LICENSE.txt"), ("plain", "Apache-2.0 (of the repository)")]
    {
        assert_has(&sandbox, &format!("modules/{name}.md"), &[&format!("- Licence: {licence}\n")]);
    }
}

#[test]
fn nothing_of_a_rejected_plugin_is_shown_as_loaded() {
    let sandbox = Sandbox::new();
    let hooks = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": "true" }] }] });
    sandbox
        .file(".claude-plugin/plugin.json", r#"{ "name": "p", "version": 1 }"#)
        .file("skills/go/SKILL.md", prompt(""))
        .file("hooks/hooks.json", json!({ "hooks": hooks }).to_string())
        .file(".mcp.json", r#"{ "db": { "command": "db" } }"#)
        .run(BUILD)
        .code(1);
    assert_has(
        &sandbox,
        "modules/p.md",
        &[
            "- Tokens in every session: 0\n",
            "(not loaded: Claude Code rejects the plugin): Works.",
            "(does not run, because Claude Code rejects the plugin)",
            "(does not start, because Claude Code rejects the plugin)",
        ],
    );
    assert_has(
        &sandbox,
        "modules/p/index.html",
        &["None of these runs, because Claude Code rejects"],
    );
    assert!(!sandbox.read("dist/index.md").contains("Which skills can Claude use?"));
    assert!(!sandbox.exists("dist/diagrams"));
    let costs = sandbox.run("check --tokens");
    assert!(costs.stdout().contains(" 0  "), "{}", costs.stdout());
}

#[test]
fn a_modules_page_names_the_hook_that_its_plugin_drops() {
    let sandbox = Sandbox::new();
    let handler = json!({ "type": "command", "command": "cat __HOME__/.claude/notes/today.txt" });
    let settings = json!({ "hooks": { "SessionStart": [{ "hooks": [handler] }] } }).to_string();
    let files = json!({
        "commands/go.md": { "target": "commands/go.md" },
        "settings.json": { "target": "settings.json", "merge": true, "template": true },
    });
    let contents = [("commands/go.md", "Go."), ("settings.json", &settings)];
    sandbox.module("m", &contents, json!({ "files": files })).run(BUILD).success();
    assert!(sandbox.exists("dist/marketplace/plugins/m/commands/go.md"));
    assert!(!sandbox.exists("dist/marketplace/plugins/m/hooks/hooks.json"));
    assert_has(
        &sandbox,
        "modules/m.md",
        &["leaves out: a SessionStart hook, which needs an answer"],
    );
}
