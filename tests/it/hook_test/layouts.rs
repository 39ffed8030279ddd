//! Where each layout keeps its tests, and what their hooks find in the scratch folders.

use serde_json::json;

use super::{TESTS, assert_fails, assert_passes, case, project, settings};
use crate::sandbox::{Output, Sandbox};

fn at_start(command: &str) -> String {
    settings("SessionStart", "", [json!({ "command": command })]).to_string()
}

fn saying(text: &str) -> String {
    case("greets", &format!("event = 'SessionStart'\nsays = {text:?}"), "context")
}

#[test]
fn the_built_in_modules_pass_their_tests() {
    let sandbox = Sandbox::new();
    let run = sandbox.ccgm("test --format json --root").arg(env!("CARGO_MANIFEST_DIR")).assert();
    let report = run.json();
    let tests = report["tests"].as_array().unwrap();
    assert_eq!(report["diagnostics"], json!([]));
    for test in tests {
        assert!(test["passed"] == true && test["hooks"] != json!([]), "{test:#}");
    }
    for module in
        ["branch-guard", "check-on-edit", "hooks", "idea-engine", "learnings", "module-authoring"]
    {
        assert!(tests.iter().any(|test| test["module"] == module), "{module}");
    }
}

#[test]
fn a_new_module_has_a_test_that_passes() {
    let sandbox = Sandbox::new();
    sandbox.run("init").success();
    sandbox.run("new module review").success();
    assert_passes(&sandbox, 1);
    let example = sandbox.read("modules/review/hook-tests.toml");
    let (_, commented) = example.split_once("#\n").unwrap();
    let uncommented = Vec::from_iter(commented.lines().map(|line| &line[2..])).join("\n");
    sandbox.file("modules/review/hook-tests.toml", uncommented);
    assert_fails(&sandbox, "no hook is registered for PreToolUse");
}

#[test]
fn a_module_is_tested_as_installed_but_its_tests_are_not_installed() {
    let sandbox = Sandbox::new();
    let entry = |target, merge| json!({ "target": target, "merge": merge, "template": true });
    let library = json!({
        "files": { "name.txt": entry("name.txt", false) },
        "configPrompts": [{ "key": "__WHO__", "prompt": "Who?" }],
    });
    sandbox.module("base", &[("name.txt", "hello __WHO__")], library);
    let hook = at_start("cat __HOME__/.claude/name.txt");
    let manifest =
        json!({ "dependencies": ["base"], "files": { "s.json": entry("settings.json", true) } });
    sandbox.module("app", &[("s.json", &hook)], manifest);
    let tests = "modules/app/hook-tests.toml";
    assert_fails(sandbox.file(tests, saying("hello")), "add `answers.__WHO__ = ");
    let answering = |key| format!("answers.{key} = 'world'\n{}", saying("hello world"));
    assert_fails(sandbox.file(tests, answering("__WHOM__")), "nothing asks for `__WHOM__`");
    assert_passes(sandbox.file(tests, answering("__WHO__")), 1);
    assert!(!sandbox.exists("~/.claude"));

    sandbox.run("install --add app --from . --yes --set base.WHO=me").success();
    let found = sandbox.command("find").arg(&sandbox.home).assert().success().stdout();
    assert!(found.contains("name.txt") && !found.contains("hook-tests"), "{found}");

    assert_fails(sandbox.file("modules/app/s.json", "{"), "modules/app/s.json:1: ");
    assert_fails(sandbox.file("modules/app/module.json", "{"), "0 passed, 0 failed, 1 error");
}

#[test]
fn a_plugin_runs_from_a_copy_of_its_folder_and_the_project_beside_it_is_tested_too() {
    let sandbox = Sandbox::new();
    let marketplace = json!({
        "name": "shop", "owner": { "name": "Shop" }, "plugins": [{ "name": "p", "source": "./p" }],
    });
    let command = r#"cd "$CLAUDE_PLUGIN_ROOT" && cat */*.txt node_modules/a && touch made && ls -d "$CLAUDE_PLUGIN_DATA""#;
    (sandbox.file(".claude-plugin/marketplace.json", marketplace.to_string()))
        .file("p/.claude-plugin/plugin.json", r#"{"name": "p"}"#)
        .file("p/hooks/hooks.json", at_start(command))
        .file("p/data/greeting.txt", "hello ")
        .file("p/node_modules/a", "package ")
        .symlink("p/data/loop", "..")
        .file("p/hook-tests.toml", saying("hello package __HOME__/.claude/plugins/data/p"))
        .file(".claude/settings.json", at_start("echo contributors"))
        .file(TESTS, saying("contributors"));
    assert_passes(&sandbox, 2);
    assert!(!sandbox.exists("p/made"));
    sandbox.run("test --root p").success();
}

#[test]
fn a_project_gets_its_set_up_and_what_it_asks_to_copy() {
    let hook = at_start("sh scripts/list.sh").parse().unwrap();
    let sandbox = project(&hook, &format!("copy = ['config']\n{}", saying("[")));
    assert_fails(&sandbox, "`config` cannot be copied");
    sandbox.file("scripts/list.sh", "echo [ $(find . -type f | LC_ALL=C sort) ]");
    for path in ["config/a", "config/.env", "src/b", ".claude/lib/c", ".claude/worktrees/d"] {
        sandbox.file(path, "");
    }
    let listing = "[ ./.claude/lib/c ./.claude/settings.json ./config/a ./scripts/list.sh ]";
    assert_passes(sandbox.file(TESTS, format!("copy = ['config']\n{}", saying(listing))), 1);
}

#[test]
fn a_claude_folder_becomes_the_scratch_homes_own_without_its_credentials() {
    let sandbox = Sandbox::new();
    let command = "~/.claude/hooks/hi.sh && [ ! -e ~/.claude/.credentials.json ]";
    (sandbox.file("~/.claude/settings.json", at_start(command)))
        .script("~/.claude/hooks/hi.sh", "#!/bin/sh\necho hi from $0")
        .file("~/.claude/.credentials.json", "{}")
        .file("~/.claude/hook-tests.toml", saying("hi from __HOME__/.claude/hooks/hi.sh"));
    sandbox.run("test --root ../home/.claude").success();
}

/// A plugin with one SessionStart hook.
fn plugin(handler: serde_json::Value, tests: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    (sandbox.file(".claude-plugin/plugin.json", r#"{"name": "p"}"#))
        .file("hooks/hooks.json", settings("SessionStart", "", [handler]).to_string())
        .file("hook-tests.toml", tests);
    sandbox
}

#[test]
fn a_hook_of_a_plugin_that_the_client_rejects_does_not_pass() {
    let sandbox = plugin(json!({ "command": "echo hello" }), &saying("hello"));
    assert_passes(&sandbox, 1);
    sandbox.file(".claude-plugin/plugin.json", r#"{"name": "p", "agents": ["./hooks/"]}"#);
    assert_fails(&sandbox, "Claude Code rejects the whole plugin");
}

#[test]
fn a_plugins_options_are_filled_into_args() {
    let hook = json!({ "command": "echo", "args": ["<${user_config.max_level}>", "${other}"] });
    let tests = saying("<strict> ${other}");
    assert_fails(&plugin(hook.clone(), &tests), "env.CLAUDE_PLUGIN_OPTION_MAX_LEVEL");
    let tests = format!("env.CLAUDE_PLUGIN_OPTION_MAX_LEVEL = 'strict'\n{tests}");
    assert_passes(&plugin(hook, &tests), 1);
}

#[test]
fn installed_packages_work_in_the_copy_and_cannot_change_the_original() {
    let command = r#"cd "$CLAUDE_PLUGIN_ROOT" && node_modules/.bin/tool && .venv/bin/pip &&
        [ -L .venv/bin/python ] && cat vendor/ca.pem &&
        for file in vendor/ca.pem node_modules/*/index.js; do echo changed > "$file"; done &&
        rm -r node_modules/*"#;
    let sandbox = plugin(json!({ "command": command }), &saying("tool\ninstalled\ncertificate"));
    let pip = format!("#!/bin/sh\necho installed | tee '{}/new'", sandbox.path(".venv").display());
    (sandbox.script(
        "node_modules/tool/cli",
        "#!/bin/sh\ncat \"$(dirname \"$(readlink \"$0\")\")\"/index.js",
    ))
    .file("node_modules/tool/index.js", "tool\n")
    .symlink("node_modules/.bin/tool", "../tool/cli")
    .file("~/linked/index.js", "linked")
    .symlink("node_modules/linked", sandbox.path("~/linked"))
    .file("vendor/ca.pem", "certificate")
    .file(".venv/pyvenv.cfg", "")
    .script(".venv/bin/pip", &pip)
    .symlink(".venv/bin/python", "/bin/sh");
    assert_passes(&sandbox, 1);
    let originals = ["node_modules/tool/index.js", "~/linked/index.js", "vendor/ca.pem"];
    assert_eq!(originals.map(|path| sandbox.read(path)), ["tool\n", "linked", "certificate"]);
    assert!(!sandbox.exists(".venv/new"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_copied() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = project(&at_start("cat .claude/caf*").parse().unwrap(), &saying("latte"));
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.txt");
    std::fs::write(sandbox.path(".claude").join(name), "latte").unwrap();
    assert_passes(&sandbox, 1);
}
