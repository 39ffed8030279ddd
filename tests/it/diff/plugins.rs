//! A plugin's parts, its version, and the updates that a user has been given.

use serde_json::{Value, json};

use super::{changes, committed, report};
use crate::sandbox::{Output, Sandbox};

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const MANIFEST: &str = "own/.claude-plugin/plugin.json";

fn manifest(version: &str) -> String {
    json!({ "name": "own", "version": version }).to_string()
}

/// `own` has its version in its manifest, `listed` has it here, and `bare` has none.
fn listing(version: &str) -> String {
    let plugins = json!([
        { "name": "own", "source": "./own" },
        { "name": "listed", "source": "./listed", "version": version },
        { "name": "bare", "source": "./bare" },
    ]);
    json!({ "name": "acme", "owner": { "name": "Acme" }, "plugins": plugins }).to_string()
}

fn marketplace() -> Sandbox {
    let sandbox = committed(&[(MARKETPLACE, &listing("1.0.0")), (MANIFEST, &manifest("1.0.0"))]);
    write_commands(&sandbox, "Go.\n").git("add -A");
    sandbox.git("commit -q --amend -m first");
    sandbox
}

fn write_commands<'s>(sandbox: &'s Sandbox, text: &str) -> &'s Sandbox {
    for plugin in ["own", "listed", "bare"] {
        sandbox.file(&format!("{plugin}/commands/go.md"), text);
    }
    sandbox
}

fn kept_versions(sandbox: &Sandbox) -> usize {
    sandbox.run("check --format short").stdout().matches("[plugin-version-kept]").count()
}

#[test]
fn diff_tells_whether_a_version_moved() {
    let sandbox = marketplace();
    assert_eq!(report(sandbox.file("own/README.md", "Own.\n"))["warnings"], json!([]));
    write_commands(&sandbox, "Run.\n").file(MARKETPLACE, listing("1.1.0"));
    assert_eq!(
        report(&sandbox)["warnings"],
        json!([
            "plugin own keeps its version 1.0.0, so people who have it will not get this change"
        ])
    );
    let shown = sandbox.run("diff --fail-on safety").success().stdout();
    assert!(shown.contains("~ version: 1.0.0 → 1.1.0"), "{shown}");
}

#[test]
fn every_part_of_a_plugin_is_compared() {
    let server =
        |level| json!({ "go": { "command": "gopls", "env": { "LOG": level } } }).to_string();
    let sandbox = marketplace();
    sandbox.file("own/.lsp.json", server("a")).file("own/core/engine.py", "1").commit();
    sandbox
        .file("own/.lsp.json", server("b"))
        .file("own/core/engine.py", "2")
        .file("own/README.md", "Own.\n")
        .file(
            MANIFEST,
            json!({ "name": "own", "version": "1.0.0", "license": "MIT", "userConfig": {} })
                .to_string(),
        );
    assert_eq!(
        changes(&sandbox),
        [
            "own: changed code core/engine.py!",
            "own: changed program LSP server go!",
            "own: added manifest-key userConfig!",
            "own: added manifest-key license",
            "own: added file README.md",
        ]
    );
}

#[test]
fn check_warns_once_for_each_plugin_that_changed_since_its_version_moved() {
    let sandbox = marketplace();
    assert_eq!(kept_versions(sandbox.file("own/README.md", "Own.\n").commit()), 0);
    write_commands(&sandbox, "Run.\n").commit();
    assert_eq!(kept_versions(write_commands(&sandbox, "Walk.\n").commit()), 2);

    let shallow = Sandbox::new();
    shallow.git(&format!("clone -q --depth 2 'file://{}' .", sandbox.project.display()));
    assert_eq!(kept_versions(&shallow), 0);

    assert_eq!(kept_versions(sandbox.file(MARKETPLACE, listing("1.1.0")).commit()), 1);
    sandbox.git("switch -qc release");
    assert_eq!(kept_versions(sandbox.file(MANIFEST, manifest("1.1.0"))), 0);
    assert_eq!(kept_versions(sandbox.commit().file("own/commands/go.md", "Fly.\n").commit()), 0);
}

#[test]
fn the_last_update_of_an_installed_plugin_is_shown_and_doctor_points_to_it() {
    let (sandbox, plugins) = (Sandbox::new(), "~/.claude/plugins");
    let copy = |version: &str| format!("{plugins}/cache/acme/own/{version}");
    let clone = format!("{plugins}/marketplaces/acme");
    let installed =
        json!({ "plugins": { "own@acme": [{ "installPath": sandbox.path(&copy("2")) }] } });
    let known = json!({ "acme": { "installLocation": sandbox.path(&clone) } });
    sandbox
        .file("~/.claude/settings.json", r#"{ "enabledPlugins": { "own@acme": true } }"#)
        .file(&format!("{clone}/{MARKETPLACE}"), listing("1.0.0"))
        .file(&format!("{plugins}/installed_plugins.json"), installed.to_string())
        .file(&format!("{plugins}/known_marketplaces.json"), known.to_string());
    for version in ["1", "2"] {
        sandbox.file(&format!("{}/.claude-plugin/plugin.json", copy(version)), manifest(version));
    }
    let shown = sandbox.run("diff --plugins --exit-code").success().stdout();
    assert!(shown.contains("keeps no earlier version"), "{shown}");

    sandbox.file(&format!("{}/.orphaned_at", copy("1")), "1");
    let shown = sandbox.run("diff --plugins --fail-on safety").success().stdout();
    assert!(shown.contains("plugin own@acme\n  ~ version: 1 → 2"), "{shown}");
    assert!(!sandbox.run("doctor").stdout().contains("diff --plugins"));

    sandbox.file(&format!("{}/lib/run.py", copy("2")), "");
    let report: Value = sandbox.run("diff --plugins --fail-on safety --format json").code(1).json();
    assert_eq!(report["subjects"][0]["changes"][0]["name"], "lib/run.py");
    assert!(sandbox.run("doctor").stdout().contains("ccgm diff --plugins"));
}

#[test]
fn repairing_a_rejected_plugin_adds_its_hooks() {
    let hooks =
        json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "true" }] }] } });
    let path = ".claude-plugin/plugin.json";
    let rejected = r#"{ "name": "own", "agents": ["./hooks/"] }"#;
    let sandbox = committed(&[(path, rejected), ("hooks/hooks.json", &hooks.to_string())]);
    sandbox.file(path, r#"{ "name": "own" }"#);
    let changes = changes(&sandbox);
    assert!(changes.contains(&"own: added hook Stop!".to_owned()), "{changes:#?}");
}
