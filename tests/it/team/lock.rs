//! `ccgm.lock` in a merge, and together with `ccgm.toml` in a restore.

use super::*;

const SETTINGS: &str = ".claude/settings.json";

/// Runs `ours` on `main` and `theirs` on a branch, and merges the branch, which must conflict.
fn merge(source: &Sandbox, theirs: impl Fn(&Sandbox), ours: impl Fn(&Sandbox)) -> Sandbox {
    let project = project(&local_git(source.commit()));
    project.file(".gitignore", ".claude/\n").run("install").success();
    project.commit().git("checkout -qb topic");
    theirs(&project);
    project.commit().git("checkout -q main");
    ours(&project);
    project.commit().command("git").args(["merge", "topic"]).assert().code(1);
    has(&project.read("ccgm.lock"), "<<<<<<<");
    project
}

fn update(source: &Sandbox, project: &Sandbox, rule: &str) {
    allow(source, &[rule]).file("modules/style/rules/style.md", rule).commit();
    project.run("update --yes").success();
}

#[test]
fn a_merge_keeps_one_sides_update_and_the_other_sides_module() {
    let source = collection();
    let add = |project: &Sandbox| drop(project.run("add team/review").success());
    let project = merge(&source, add, |project| update(&source, project, "Bash(make:*)"));
    allow(&source, &["Bash(unreviewed:*)"]).commit();
    has(&project.run("status").code(1).stdout(), "it has a merge conflict");
    fails(&project, "install --locked", 1, "it has a merge conflict");
    project.run("install").success();
    has(&project.read(SETTINGS), "Bash(make:*)");
    assert!(project.exists(".claude/commands/review.md"));
    teammate(&project).run("install --locked").success();
}

#[test]
fn a_committed_receipt_is_merged_with_the_lock() {
    const RECEIPT: &str = ".claude/.ccgm-manifest.json";
    let source = collection();
    let project = project(&local_git(source.commit()));
    project.run("install").success();
    project.commit().git("checkout -qb topic");
    project.file(".claude/commands/review.md", "Our own.\n");
    project.run("add team/review --yes").success();
    project.commit().git("checkout -q main");
    update(&source, &project, "Bash(make:*)");
    project.commit().command("git").args(["merge", "topic"]).assert().code(1);
    has(&project.read(RECEIPT), "<<<<<<<");
    has(&project.run("status").code(1).stdout(), "it has a merge conflict");

    project.run("install").success();
    assert_eq!(project.json(RECEIPT)["modules"].as_array().unwrap().len(), 3);
    project.run("status").success();
    project.commit().run("remove team/review --yes").success();
    assert_eq!(project.read(".claude/commands/review.md"), "Our own.\n");
    assert_eq!(project.read(".claude/rules/style.md"), "Bash(make:*)");
}

#[test]
fn a_conflict_in_the_settings_is_named_as_one() {
    let project = project(&local_git(collection().commit()));
    project.file(SETTINGS, "<<<<<<< a\n{}\n=======\n{ }\n>>>>>>> b\n");
    has(&project.run("check").code(1).stdout(), "the file has a merge conflict");
}

#[test]
fn check_names_the_line_and_the_fix_of_a_lock_that_cannot_be_used() {
    let project = project(&local_git(collection().commit()));
    let lock = "# Written by ccgm.\nversion = 1\n";
    let conflict = format!("{lock}<<<<<<< a\n[modules]\n=======\n>>>>>>> b\n");
    for (text, line, fix) in [
        (conflict.clone(), 3, "run `ccgm install`"),
        (format!("\u{feff}{}", conflict.replace('\n', "\r\n")), 3, "run `ccgm install`"),
        (format!("{lock}\n=======\n"), 4, "restore the file from git"),
        (format!("{lock}[modules]\nstyle = 1\n"), 4, "restore the file from git"),
        (String::new(), 1, "restore the file from git"),
        (lock.replace('1', "2"), 1, "upgrade"),
    ] {
        let report = project.file("ccgm.lock", text).run("check --format short").code(1).stdout();
        for part in [&format!("ccgm.lock:{line}:"), "error[lock-invalid]", fix] {
            has(&report, part);
        }
    }
    project.file("ccgm.lock", lock).run("check --strict").success();
}

#[test]
fn an_update_keeps_the_scope_of_a_receipt_that_has_a_conflict() {
    const RECEIPT: &str = ".claude/.ccgm-manifest.json";
    let (source, project) = (collection(), Sandbox::new());
    let from = source.project.display();
    project.run(&format!("install --from '{from}' --add style --scope project --yes")).success();
    let receipt = project.read(RECEIPT);
    project.file(RECEIPT, format!("<<<<<<< a\n{receipt}=======\n{receipt}>>>>>>> b\n"));
    project.run("update --yes").success();
    assert_eq!(project.json(RECEIPT)["scope"], "project");
}

#[test]
fn an_update_of_both_scopes_takes_a_source_of_either() {
    let (team, personal) = (collection(), collection());
    let (project, address) = (project(&local_git(team.commit())), personal.project.display());
    project.run("install").success();
    project.run(&format!("install --from '{address}' --add tools --scope global --yes")).success();
    allow(&team, &["Bash(make:*)"]).commit();
    allow(&personal, &["Bash(just:*)"]);
    let lock = project.read("ccgm.lock");
    has(&project.run(&format!("update '{address}' --scope both --yes")).success().stdout(), "just");
    assert_eq!(project.read("ccgm.lock"), lock);
    project.run("update team --scope both --yes").success();
    has(&project.read(SETTINGS), "Bash(make:*)");
}

#[test]
fn a_source_takes_the_side_that_moved_it() {
    let source = collection();
    let project = project(&local_git(source.commit()));
    project.run("install").success();
    let old = project.read("ccgm.lock");
    update(&source, &project, "Bash(make:*)");
    let new = project.read("ccgm.lock");
    for (ours, theirs) in [(&old, &new), (&new, &old)] {
        let conflict = format!("<<<<<<< a\n{ours}||||||| b\n{old}=======\n{theirs}>>>>>>> c\n");
        project.file("ccgm.lock", conflict).run("install").success();
        assert_eq!(project.read("ccgm.lock"), new);
    }
}

#[test]
fn a_source_that_both_sides_moved_is_refused_until_it_is_updated() {
    let source = collection();
    let project = merge(
        &source,
        |project| update(&source, project, "Bash(make:*)"),
        |project| update(&source, project, "Bash(just:*)"),
    );
    fails(&project, "install", 1, "both sides may have moved the source `team`");
    project.run("update --yes").success();
    has(&project.read("ccgm.lock"), &source.git("rev-parse HEAD"));
    project.run("status --strict").success();
}

#[test]
fn a_restore_brings_back_the_declaration_and_the_lock() {
    let source = collection();
    let project = project(&local_git(source.commit()));
    project.run("install").success();
    let state = || ["ccgm.toml", "ccgm.lock", SETTINGS].map(|path| project.read(path));
    let before = state();
    update(&source, &project, "Bash(bad:*)");
    project.run("add team/review").success();
    let listing = project.run("restore").success().stdout();
    has(&listing, "../ccgm.lock");
    project.run(&format!("restore {} --yes", listing.split(' ').next().unwrap())).success();
    assert_eq!(state(), before);
    assert!(!project.exists(".claude/commands/review.md"));
    has(&project.run("install --locked").success().stdout(), "nothing to change");
}
