//! Prompts, placeholders and `.ccgm.env`.

use super::*;
use crate::sandbox::Output;

/// `remote` needs a host, `deploy` needs `remote`, and the preset has them and `base`.
fn with_prompts() -> Sandbox {
    let sandbox = collection();
    let fragment = r#"{ "env": { "HOST": "__HOST__", "CODE": "__CODE_DIR__" },
        "permissions": { "defaultMode": "__DEFAULT_MODE__" } }"#;
    let files = [
        ("a.md", "ssh __HOST__"),
        ("a.json", r#"["__HOST__"]"#),
        ("b.md", "__HOST__"),
        ("s", fragment),
    ];
    let manifest = json!({
        "files": {
            "a.md": { "target": "a.md", "template": true },
            "a.json": { "target": "a.json", "template": true },
            "b.md": { "target": "b.md" },
            "s": { "target": "settings.json", "template": true, "merge": true },
        },
        "configPrompts": [
            { "key": "__HOST__", "prompt": "Host?", "default": "" },
            { "key": "defaultMode", "prompt": "Mode?", "default": "ask", "options": ["ask", "dontAsk"] },
            { "key": "autoUpdateCheck", "prompt": "Check?", "default": "yes", "options": ["yes", "no"] },
        ],
    });
    sandbox
        .module("remote", &files, manifest)
        .module("deploy", &[("commands/deploy.md", "Go.")], json!({ "dependencies": ["remote"] }))
        .file("presets/standard.json", r#"["base", "deploy"]"#);
    sandbox
}

#[test]
fn an_answer_arrives_intact_and_is_kept_private_for_the_next_run() {
    let sandbox = with_prompts();
    let host = r#" a&b "c" 'd' \1 $e=|__HOME__ é "#;
    sandbox.ccgm("install --yes --set").arg(format!("remote.__HOST__={host}")).assert().success();
    assert_has(&sandbox.run("install --yes").success().stdout(), "nothing to change");
    assert_eq!(sandbox.read("~/.claude/a.md"), format!("ssh {host}"));
    assert_eq!(sandbox.read("~/.claude/b.md"), "__HOST__");
    assert_eq!(sandbox.json("~/.claude/a.json"), json!([host]));
    let settings = sandbox.json(SETTINGS);
    assert_eq!(settings["env"], json!({ "HOST": host, "CODE": sandbox.path("~/code") }));
    assert_eq!(settings["permissions"]["defaultMode"], "default");
    assert_has(&sandbox.read(ANSWERS), &format!("\nCCGM_MODULE_remote____HOST__={host}\n"));
    assert_has(&sandbox.read(ANSWERS), "\nCCGM_AUTO_UPDATE_CHECK=true\n");
    assert_eq!(mode(&sandbox, ANSWERS), 0o600);
}

#[test]
fn an_unanswered_module_is_left_out_with_its_dependants_or_refused_by_name() {
    let sandbox = with_prompts();
    let set = "--set remote.__HOST__=VALUE";
    assert_has(&sandbox.run("install --add deploy --yes").code(1).stderr(), set);
    assert!(!sandbox.exists("~/.claude"));
    sandbox.run("install --yes").success().stderr_eq(format!(
        "warning: left out `remote`, which needs an answer; pass {set}\n\
         warning: left out `deploy`, which needs an answer; pass {set}\n"
    ));
    assert_eq!(sandbox.json(MANIFEST)["modules"], json!(["base"]));
    sandbox.run("status").success();
    sandbox.run("install --set remote.HOST=mini --yes").success();
    assert_eq!(sandbox.json(MANIFEST)["modules"], json!(["base", "remote", "deploy"]));
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let sandbox = with_prompts();
    sandbox.file(
        ANSWERS,
        "\u{feff}# mine\r\nCCGM_CODE_DIR=/src\r\nCCGM_MODULE_remote____HOST__=file\r\n",
    );
    (sandbox.ccgm("install --yes --set remote.defaultMode=dontAsk"))
        .env("CCGM_MODULE_remote____HOST__", "env")
        .env("CCGM_DEFAULT_MODE", "ask")
        .assert()
        .success();
    let settings = sandbox.json(SETTINGS);
    assert_eq!(settings["env"], json!({ "HOST": "env", "CODE": "/src" }));
    assert_eq!(settings["permissions"]["defaultMode"], "dontAsk");
    assert!(sandbox.read(ANSWERS).starts_with("# mine\nCCGM_CODE_DIR=/src\n"));
}

#[test]
fn a_bad_answer_is_refused() {
    let sandbox = with_prompts();
    for (set, expected) in [
        ("remote.defaultMod=ask", "did you mean `remote.defaultMode`?"),
        ("remote.autoUpdateCheck=maybe", "give one of: yes, no"),
        ("remote.HOST=a\nCCGM_HOME=/", "line break"),
    ] {
        assert_has(
            &sandbox.ccgm("install --yes --set").arg(set).assert().code(1).stderr(),
            expected,
        );
        assert!(!sandbox.exists("~/.claude"));
    }
}
