//! Installs that the shell installer made.

use super::*;
use crate::sandbox::Output;

/// What the shell installer leaves for `standard`, and a script that the collection has since lost.
fn inherited() -> Sandbox {
    let sandbox = collection();
    let old_hook = json!({ "hooks": [{ "type": "command", "command": "python3 $HOME/.claude/hooks/old.py" }] });
    let own_hook = json!({ "hooks": [{ "type": "command", "command": "say done" }] });
    let settings = json!({
        "hooks": { "Stop": [guard_hook(), old_hook, own_hook] },
        "model": "opus",
        "permissions": { "allow": ["Bash(ls:*)", "Mine", "Read"], "defaultMode": "ask" },
    });
    let files =
        ["rules/base.md", "settings.json", "hooks/guard.sh", "hooks/old.py", "settings.json"];
    let manifest = json!({
        "version": "1.0.0", "installedAt": "2026-01-01T00:00:00Z", "preset": "standard",
        "scope": "global", "linkMode": false, "ccgmRoot": sandbox.project,
        "modules": ["base", "guard"], "backups": [],
        "files": files.map(|file| sandbox.path("~/.claude").join(file)),
    });
    sandbox
        .file(SETTINGS, settings.to_string())
        .file(MANIFEST, manifest.to_string())
        .file(ANSWERS, "# CCGM configuration\n\nCCGM_USERNAME=me\n")
        .file("~/.claude/rules/base.md", "Be brief.\n")
        .script("~/.claude/hooks/guard.sh", "#!/bin/sh\nexit 0\n")
        .file("~/.claude/hooks/old.py", "")
        .file("~/.zshrc", "export A=1\nalias ccgm=\"claude /startup\"\n");
    sandbox
}

fn stop_hooks(sandbox: &Sandbox) -> Vec<Value> {
    let settings = sandbox.json(SETTINGS);
    let groups = settings["hooks"]["Stop"].as_array().unwrap();
    groups.iter().map(|group| group["hooks"][0]["command"].clone()).collect()
}

#[test]
fn an_install_takes_over_repairs_the_mode_and_warns_about_the_alias() {
    let sandbox = inherited();
    let start_up = sandbox.read("~/.zshrc");
    assert_has(&sandbox.run("status").code(1).stdout(), "`defaultMode` is \"ask\"");
    assert_has(&sandbox.run("install --yes").success().stderr(), ".zshrc:2: `alias ccgm=`");
    assert_eq!(sandbox.read("~/.zshrc"), start_up);
    assert_eq!(sandbox.json(SETTINGS)["permissions"]["defaultMode"], "default");
    assert_eq!(stop_hooks(&sandbox), ["$HOME/.claude/hooks/guard.sh", "say done"]);
    assert!(!sandbox.exists("~/.claude/hooks/old.py"));
    assert!(sandbox.read(ANSWERS).starts_with("# CCGM configuration\n\nCCGM_USERNAME=me\n"));
    assert_eq!(mode(&sandbox, ANSWERS), 0o600);
    sandbox.run("status").success();
}

#[test]
fn the_collections_history_tells_an_outdated_file_from_an_edited_one() {
    let sandbox = inherited();
    sandbox
        .commit()
        .file("modules/base/rules/base.md", "newer")
        .file("~/.claude/hooks/guard.sh", "edited");
    assert_has(&sandbox.run("install --yes").success().stderr(), "kept hooks/guard.sh");
    assert_eq!(sandbox.read("~/.claude/rules/base.md"), "newer");
}

#[test]
fn uninstall_takes_out_the_shell_installers_files_and_entries() {
    let sandbox = inherited();
    sandbox.run("uninstall --yes").success();
    assert_eq!(Vec::from_iter(live(&sandbox).keys()), ["settings.json"]);
    assert_eq!(stop_hooks(&sandbox), ["say done"]);
    assert_eq!(sandbox.json(SETTINGS)["permissions"]["allow"], json!(["Mine"]));
}

#[test]
fn no_hook_outlives_its_script_when_the_old_collection_is_gone() {
    let sandbox = inherited();
    std::fs::remove_dir_all(sandbox.path("modules")).unwrap();
    sandbox.run("install --add module-authoring --yes").success();
    assert_eq!(stop_hooks(&sandbox).len(), 3);
    assert_eq!(sandbox.json(SETTINGS)["permissions"]["defaultMode"], "default");
    sandbox.run("install --preset standard --yes").success();
    assert_eq!(stop_hooks(&sandbox), ["say done"]);
    assert!(backed_up(&sandbox).contains(&("rules/base.md".into(), "Be brief.\n".into())));
}

#[test]
fn its_links_saved_fragments_and_backup_are_understood() {
    let sandbox = inherited();
    let at = |path: &str| sandbox.path("~/.claude").join(path);
    let mut manifest = sandbox.json(MANIFEST);
    manifest["linkMode"] = true.into();
    manifest["backups"] = json!([at("backups/ccgm-20260101-000000")]);
    manifest["mergedFiles"] =
        json!([{ "target": at("settings.json"), "partial": at(".ccgm-merged/a.json") }]);
    std::fs::remove_file(at("rules/base.md")).unwrap();
    sandbox
        .file(MANIFEST, manifest.to_string())
        .symlink("~/.claude/rules/base.md", sandbox.path("modules/base/rules/base.md"))
        .file("~/.claude/.ccgm-merged/a.json", r#"{ "permissions": { "allow": ["Mine"] } }"#)
        .file("~/.claude/backups/ccgm-20260101-000000/rules/base.md", "original")
        .file("~/.claude/backups/ccgm-20260101-000000/settings.json", r#"{ "model": "haiku" }"#);
    sandbox.run("install --preset standard --yes").success();
    assert!(!at("rules/base.md").is_symlink() && !at(".ccgm-merged").exists());
    assert_eq!(sandbox.json(SETTINGS)["permissions"]["allow"], json!(["Bash(ls:*)", "Read"]));
    sandbox.run("uninstall --yes").success();
    assert_eq!(sandbox.read("~/.claude/rules/base.md"), "original");
    assert_eq!(sandbox.json(SETTINGS)["model"], "haiku");
}

#[test]
fn an_edit_is_kept_in_a_module_that_lacks_an_answer() {
    let sandbox = inherited();
    let mut manifest = sandbox.json("modules/guard/module.json");
    manifest["configPrompts"] = json!([{ "key": "__HOST__", "prompt": "Host?" }]);
    manifest["files"]["hooks/guard.sh"]["template"] = true.into();
    sandbox
        .file("modules/guard/module.json", manifest.to_string())
        .script("modules/guard/hooks/guard.sh", "ping __HOST__")
        .script("~/.claude/hooks/guard.sh", "ping filled-in-by-hand");
    assert_has(&sandbox.run("install --yes").success().stderr(), "kept hooks/guard.sh");
    assert_eq!(sandbox.read("~/.claude/hooks/guard.sh"), "ping filled-in-by-hand");
}

#[test]
fn an_entry_that_the_user_may_have_removed_does_not_return_unannounced() {
    let sandbox = inherited();
    let warning = "`permissions.allow` in settings.json lacks";
    assert!(!sandbox.run("install --dry-run").success().stderr().contains("lacks"));
    sandbox.file(SETTINGS, sandbox.read(SETTINGS).replace(r#""Bash(ls:*)","#, ""));
    assert_has(&sandbox.run("install --yes").success().stderr(), warning);
}
