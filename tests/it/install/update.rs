//! Installing over an earlier install, and `ccgm status`.

use snapbox::str;

use super::*;
use crate::sandbox::Output;

fn installed(flags: &str) -> Sandbox {
    let sandbox = collection();
    sandbox.run(&format!("install --yes {flags}")).success();
    sandbox
}

#[test]
fn the_review_names_no_run_bit_that_stays_as_the_user_set_it() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    let version = |rule| {
        sandbox.module("m", &[("hooks/a.sh", "true\n"), ("rules/a.md", rule)], json!({}));
    };
    version("One.\n");
    sandbox.run("install --add m --scope project --yes").success();
    let script = sandbox.project.join(".claude/hooks/a.sh");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    version("Two.\n");
    let review = sandbox.run("install --yes").success().stdout();
    assert!(review.contains("rules/a.md") && !review.contains("hooks/a.sh"), "{review}");
}

#[test]
fn an_edited_file_is_kept_until_forced_and_then_backed_up() {
    let sandbox = installed("");
    sandbox.file("~/.claude/rules/base.md", "edited").file("modules/base/rules/base.md", "new");
    assert_has(&sandbox.run("install --yes").success().stderr(), "kept rules/base.md");
    assert_eq!(sandbox.read("~/.claude/rules/base.md"), "edited");
    sandbox.run("install --yes --force").success();
    assert_eq!(sandbox.read("~/.claude/rules/base.md"), "new");
    assert!(backed_up(&sandbox).contains(&("rules/base.md".into(), "edited".into())));
}

#[test]
fn what_a_module_drops_goes_and_the_users_keys_order_and_modes_stay() {
    let sandbox = collection();
    sandbox.file(SETTINGS, r#"{"z":1,"permissions":{"allow":["Mine","Read"]},"a":2}"#);
    sandbox.run("install --yes").success();
    sandbox
        .command("chmod")
        .arg("660")
        .args([SETTINGS, "~/.claude/rules/base.md"].map(|it| sandbox.path(it)))
        .assert()
        .success();
    let fragment = r#"{ "permissions": { "allow": ["Grep"] } }"#;
    sandbox
        .module("base", &[("rules/base.md", "new"), ("settings.json", fragment)], json!({}))
        .file("presets/standard.json", r#"["base"]"#);
    sandbox.run("install --yes").success();
    let expected = r#"{"z":1,"permissions":{"allow":["Mine","Read","Grep"]},"a":2}"#;
    assert_eq!(sandbox.json(SETTINGS).to_string(), expected);
    assert_eq!(mode(&sandbox, SETTINGS), 0o660);
    assert_eq!(live(&sandbox)["rules/base.md"], "660 new");
    assert!(!sandbox.exists("~/.claude/hooks"));
}

#[test]
fn a_preset_takes_out_other_modules_but_not_an_edited_file_or_a_workspace() {
    let sandbox = installed("--preset standard --add extra");
    sandbox.file("~/.claude/commands/extra.md", "edited").file("presets/small.json", r#"["base"]"#);
    sandbox.run("install --preset small --yes").success();
    assert!(sandbox.exists("~/.claude/commands/extra.md") && !sandbox.exists("~/.claude/hooks"));

    sandbox.run("init --workspace").success();
    sandbox.run("install --preset small --scope project --yes").success();
    assert_eq!(
        sandbox.json(".claude/.ccgm-manifest.json")["modules"],
        json!(["base", "idea-engine"])
    );
}

#[test]
fn a_module_whose_manifest_broke_is_never_pruned() {
    let sandbox = installed("--preset standard --add extra");
    sandbox.file("modules/extra/module.json", "{");
    assert_has(&sandbox.run("install --yes").success().stderr(), "`extra` cannot be read");
    sandbox.file("modules/base/module.json", "{");
    sandbox.run("install --yes").code(1);
    assert!(
        sandbox.exists("~/.claude/commands/extra.md") && sandbox.exists("~/.claude/rules/base.md")
    );
}

#[test]
fn add_inherits_link_mode_and_dangling_links_are_pruned() {
    let sandbox = installed("--link");
    sandbox
        .symlink("~/.claude/skills/a/SKILL.md", "/gone")
        .symlink("~/.claude/projects/a", "/gone");
    sandbox.run("install --add extra --yes").success();
    let link = sandbox.path("~/.claude/commands/extra.md").read_link().unwrap();
    assert_eq!(link, sandbox.path("modules/extra/commands/extra.md"));
    assert!(
        !sandbox.exists("~/.claude/skills/a/SKILL.md") && sandbox.exists("~/.claude/projects/a")
    );
    assert!(!sandbox.path(SETTINGS).is_symlink());
}

#[test]
fn an_update_keeps_each_modules_link_mode_unless_told_otherwise() {
    let sandbox = installed("");
    sandbox.run("install --add extra --link --yes").success();
    assert_has(&sandbox.run("install --yes").success().stdout(), "nothing to change");
    assert!(sandbox.path("~/.claude/commands/extra.md").is_symlink());
    sandbox.run("install --copy --yes").success();
    assert!(!sandbox.path("~/.claude/commands/extra.md").is_symlink());
}

#[test]
fn status_names_what_is_edited_missing_or_outdated() {
    let sandbox = installed("--preset standard --add extra");
    assert_has(&sandbox.run("status").success().stdout(), "4 files, no drift");
    std::fs::remove_file(sandbox.path("~/.claude/hooks/guard.sh")).unwrap();
    sandbox
        .file("~/.claude/rules/base.md", "edited")
        .file(SETTINGS, sandbox.read(SETTINGS).replace("opus", "haiku"))
        .file("modules/extra/commands/extra.md", "new");
    sandbox.run("status").code(1).stdout_eq(str![[r#"
[..]/.claude (global): preset standard, from [..]/my café
  3 modules: base, guard, extra
  edited   rules/base.md (base)
  edited   settings.json (model)
  missing  hooks/guard.sh (guard)
  outdated commands/extra.md (extra)
  `ccgm install` updates and keeps your edits; with `--force` it replaces them.
  installed hooks will not run: `~/.claude/hooks/guard.sh` does not exist, so this hook fails; run `ccgm doctor` for the fix

"#]]);
    let status = sandbox.run("status --format json").code(1).json();
    let missing =
        json!({ "state": "missing", "path": "hooks/guard.sh", "module": "guard", "detail": null });
    assert_eq!((&status["drift"], &status["installs"][0]["drift"][2]), (&json!(true), &missing));
    sandbox.run("install --force --yes").success();
    sandbox.run("status").success();
}

#[test]
fn status_sees_a_changed_fragment_and_a_preset_that_grew() {
    let sandbox = installed("");
    sandbox
        .file("modules/base/settings.json", "{}")
        .file("presets/standard.json", r#"["guard", "extra"]"#);
    let status = sandbox.run("status").code(1).stdout();
    assert_has(&status, "outdated commands/extra.md (extra: not installed yet)");
    assert_has(&status, "outdated settings.json (base)");
}

#[test]
fn a_lost_run_bit_is_drift_which_force_restores() {
    let sandbox = installed("");
    let script = sandbox.path("~/.claude/hooks/guard.sh");
    sandbox.command("chmod").arg("640").arg(script).assert().success();
    assert_has(&sandbox.run("status").code(1).stdout(), "(guard: no longer executable)");
    sandbox.run("install --force --yes").success();
    assert_eq!(mode(&sandbox, "~/.claude/hooks/guard.sh"), 0o750);
}

#[test]
fn away_from_the_source_status_names_it_and_an_update_from_another_says_so() {
    let (sandbox, other) = (installed(""), collection());
    let elsewhere = |args| sandbox.ccgm(args).current_dir(&other.project).assert();
    let source = sandbox.project.display();
    sandbox.file("modules/base/rules/base.md", "new");
    assert_has(&elsewhere("status").code(1).stdout(), &format!("`ccgm install --from {source}`"));
    let warnings = elsewhere("install --dry-run").success().stderr();
    assert_has(&warnings, &format!("what was installed from {source}"));
}
