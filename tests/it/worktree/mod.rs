//! `ccgm worktree`, on real repositories.

mod property;
mod safety;
mod trash;

use serde_json::Value;
use snapbox::str;

use crate::sandbox::{Output, Sandbox};

/// A checkout of `main` that is pushed to a bare `origin`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file("README.md", "hello\n")
        .file(".gitignore", ".env\n/data/\nnode_modules/\n")
        .commit();
    sandbox.git("init -q --bare -b main ../origin.git");
    sandbox.git("remote add origin ../origin.git");
    sandbox.git("push -q origin main");
    sandbox
}

/// Starts a worktree with one commit for each of `files`, and returns its path.
fn unit(sandbox: &Sandbox, name: &str, files: &[&str]) -> String {
    sandbox.run(&format!("worktree start {name} --no-fetch")).success();
    let dir = format!(".claude/worktrees/{name}");
    for file in files {
        commit(sandbox, &dir, file);
    }
    dir
}

fn commit(sandbox: &Sandbox, dir: &str, file: &str) {
    sandbox.file(&format!("{dir}/{file}"), format!("{dir}: {file}\n"));
    sandbox.git(&format!("-C {dir} add {file}"));
    sandbox.git(&format!("-C {dir} commit -q -m {file}"));
}

fn squash(sandbox: &Sandbox, branch: &str) {
    sandbox.git(&format!("merge -q --squash {branch}"));
    sandbox.git("commit -q -m squashed");
}

/// The report as `name: action reason` for each worktree, then `name deleted|kept reason`.
fn sweep(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let report = sandbox.run(&format!("worktree sweep --format json {flags}")).success().json();
    let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    let worktrees = report["worktrees"].as_array().unwrap().iter().map(|row| {
        let name = text(row, "path").rsplit('/').next().unwrap().to_owned();
        format!("{name}: {} {}", text(row, "action"), text(row, "reason"))
    });
    let branches = report["branches"].as_array().unwrap().iter().map(|row| {
        let fate = if row["deleted"] == true { "deleted" } else { "kept" };
        format!("{} {fate} {}", text(row, "name"), text(row, "reason"))
    });
    worktrees.chain(branches).collect()
}

fn branches(sandbox: &Sandbox) -> String {
    sandbox.git("branch --format=%(refname:short)").replace('\n', " ")
}

#[test]
fn start_cuts_a_branch_from_the_remote_default_and_leaves_the_checkout_clean() {
    let sandbox = repository();
    sandbox.git("clone -q ../origin.git ../other");
    sandbox.git("-C ../other switch -q -c trunk");
    commit(&sandbox, "../other", "theirs");
    sandbox.git("-C ../other push -q origin trunk");
    sandbox.git("-C ../origin.git symbolic-ref HEAD refs/heads/trunk");
    commit(&sandbox, ".", "unpushed");

    let dir = ".claude/worktrees/fix/login";
    let path = sandbox.run("worktree start fix/login").success().stdout();
    assert_eq!(path, format!("{}\n", sandbox.path(dir).display()));
    assert!(
        sandbox.exists(&format!("{dir}/theirs")) && !sandbox.exists(&format!("{dir}/unpushed"))
    );
    assert_eq!(sandbox.git(&format!("-C {dir} status -sb")), "## fix/login");
    assert_eq!(sandbox.git("status --porcelain"), "");

    sandbox.ccgm("worktree start second main").current_dir(sandbox.path(dir)).assert().success();
    assert!(sandbox.exists(".claude/worktrees/second/unpushed"));
    assert_eq!(sandbox.read(".git/info/exclude").matches("worktrees").count(), 1);
}

#[test]
fn start_refuses_what_is_taken_or_wrong_and_works_offline() {
    let sandbox = repository();
    sandbox.git("branch old");
    sandbox.git("remote set-url origin ../gone.git");
    for (args, message) in [
        ("old", "--reuse"),
        ("main", "is checked out in"),
        ("old/new", "cannot have both"),
        ("../up", "cannot name a branch"),
        ("new nowhere", "is not a commit"),
        ("new --reuse", "there is no branch"),
    ] {
        let stderr = sandbox.run(&format!("worktree start {args}")).code(1).stderr();
        assert!(stderr.contains(message), "{stderr}");
    }
    sandbox.run("worktree start old --reuse").success();
    assert!(sandbox.run("worktree start new").success().stderr().contains("warning"));
    assert_eq!(branches(&sandbox), "main new old");
}

#[test]
fn a_branch_is_deleted_only_when_the_default_branch_has_its_work() {
    let sandbox = repository();
    unit(&sandbox, "empty", &[]);
    unit(&sandbox, "merged", &["m"]);
    unit(&sandbox, "rebased", &["r1", "r2"]);
    unit(&sandbox, "squashed", &["s1", "s2"]);
    unit(&sandbox, "partly", &["p1", "p2"]);
    unit(&sandbox, "unpushed", &["u"]);
    let continued = unit(&sandbox, "continued", &["c1", "c2"]);
    commit(&sandbox, ".", "meanwhile");
    sandbox.git("merge -q --no-edit merged");
    sandbox.git("cherry-pick rebased~ rebased partly~");
    squash(&sandbox, "squashed");
    squash(&sandbox, "continued");
    commit(&sandbox, &continued, "c3");
    sandbox.git("push -q origin main");
    sandbox.git("merge -q --no-edit unpushed");

    let rehearsal = sweep(&sandbox, "--dry-run");
    assert!(sandbox.exists(".claude/worktrees/merged") && branches(&sandbox).contains("merged"));
    assert_eq!(sweep(&sandbox, ""), rehearsal);
    assert!(rehearsal[..7].iter().all(|row| row.ends_with("removed clean")));
    let fates = [
        "continued kept unmerged",
        "empty deleted ancestor",
        "merged deleted ancestor",
        "partly kept unmerged",
        "rebased deleted rebased",
        "squashed deleted squashed",
        "unpushed kept unmerged",
    ];
    assert_eq!(rehearsal[7..], fates);
    assert_eq!(branches(&sandbox), "continued main partly unpushed");
    assert_eq!(sandbox.git("worktree list").lines().count(), 1);
}

#[test]
fn a_change_made_in_a_merge_commit_keeps_its_branch() {
    let sandbox = repository();
    let dir = unit(&sandbox, "unit", &["a"]);
    commit(&sandbox, ".", "meanwhile");
    sandbox.git(&format!("-C {dir} merge -q --no-commit main"));
    commit(&sandbox, &dir, "only-in-the-merge");
    sandbox.git("cherry-pick unit~");
    sandbox.git("push -q origin main");
    assert_eq!(sweep(&sandbox, ""), ["unit: removed clean", "unit kept unmerged"]);
}

#[test]
fn unsaved_work_is_preserved_with_its_reason() {
    let sandbox = repository();
    sandbox.git("config status.showUntrackedFiles no");
    let write = |name, file| {
        let dir = unit(&sandbox, name, &[]);
        sandbox.file(&format!("{dir}/{file}"), "mine");
        dir
    };
    write("a-edited", "README.md");
    write("b-untracked", "notes.md");
    write("c-secret", ".env");
    write("d-data", "data/deep/rows.db");
    sandbox.git(&format!(
        "-C {} update-index --skip-worktree README.md",
        write("e-hidden", "README.md")
    ));
    sandbox.git(&format!("worktree lock --reason busy {}", unit(&sandbox, "f-locked", &[])));
    sandbox.git(&format!("-C {} bisect start", unit(&sandbox, "g-bisect", &[])));
    let rebasing = unit(&sandbox, "h-rebase", &["a"]);
    sandbox
        .command("git")
        .args(["-C", &rebasing, "rebase", "--exec", "false", "main"])
        .assert()
        .failure();
    let detached = unit(&sandbox, "i-detached", &[]);
    sandbox.git(&format!("-C {detached} switch -q --detach"));
    commit(&sandbox, &detached, "adrift");

    let expected = [
        "a-edited: preserved uncommitted",
        "b-untracked: preserved untracked",
        "c-secret: preserved ignored-files",
        "d-data: preserved ignored-files",
        "e-hidden: preserved uncommitted",
        "f-locked: preserved locked",
        "g-bisect: preserved in-progress",
        "h-rebase: preserved in-progress",
        "i-detached: preserved unreachable-commits",
    ];
    assert_eq!(sweep(&sandbox, ""), expected);
    assert_eq!(sandbox.git("worktree list").lines().count(), 10);
    assert_eq!(sandbox.read(".claude/worktrees/c-secret/.env"), "mine");
}

#[test]
fn build_folders_copies_and_a_reachable_detached_head_do_not_count() {
    let sandbox = repository();
    sandbox.file(".env", "KEY=1");
    sandbox.file(&format!("{}/node_modules/a/index.js", unit(&sandbox, "built", &[])), "");
    sandbox.file(&format!("{}/.env", unit(&sandbox, "changed", &[])), "KEY=2");
    sandbox.file(&format!("{}/.env", unit(&sandbox, "copied", &[])), "KEY=1");
    sandbox.symlink(&format!("{}/.env", unit(&sandbox, "linked", &[])), sandbox.path(".env"));
    sandbox.git("worktree add -q --detach .worktrees/detached");
    let expected = [
        "built: removed clean",
        "changed: preserved ignored-files",
        "copied: removed clean",
        "linked: removed clean",
        "detached: removed clean",
    ];
    assert_eq!(sweep(&sandbox, "")[..5], expected);
    assert_eq!(sandbox.read(".env"), "KEY=1");
}

#[test]
fn a_worktree_that_holds_unsaved_work_in_another_stays() {
    let sandbox = repository();
    let outer = unit(&sandbox, "outer", &[]);
    let inner = format!("{outer}/.claude/worktrees/inner");
    sandbox.git(&format!("worktree add -q {inner}"));
    sandbox.file(&format!("{inner}/notes.md"), "mine");
    assert_eq!(
        sweep(&sandbox, ""),
        ["outer: preserved ignored-files", "inner: preserved untracked"]
    );
}

#[test]
fn a_worktree_whose_folder_is_gone_is_pruned_unless_it_alone_holds_a_commit() {
    let sandbox = repository();
    unit(&sandbox, "gone", &[]);
    sandbox.git("worktree add -q --detach .claude/worktrees/adrift");
    commit(&sandbox, ".claude/worktrees/adrift", "a");
    std::fs::remove_dir_all(sandbox.path(".claude/worktrees")).unwrap();
    let kept = "adrift: preserved unreachable-commits";
    assert_eq!(sweep(&sandbox, ""), [kept, "gone: pruned gone", "gone deleted ancestor"]);
    assert_eq!(sweep(&sandbox, ""), [kept]);
}

#[test]
fn the_flags_widen_and_narrow_the_sweep() {
    let sandbox = repository();
    unit(&sandbox, "ahead", &["a"]);
    unit(&sandbox, "done", &[]);
    sandbox.git("worktree add -q ../outside");
    sandbox.git("switch -q -c here");
    let careful = [
        "ahead: preserved unmerged",
        "done: removed clean",
        "outside: skipped unmanaged",
        "done kept keep-branches",
    ];
    assert_eq!(sweep(&sandbox, "--conservative --keep-branches"), careful);
    let thorough = [
        "ahead: removed clean",
        "outside: removed clean",
        "ahead kept unmerged",
        "done deleted ancestor",
        "main kept default-branch",
        "outside deleted ancestor",
    ];
    assert_eq!(sweep(&sandbox, "--all --merged-branches"), thorough);
    assert_eq!(branches(&sandbox), "ahead here main");
}

#[test]
fn one_worktree_exits_1_if_it_stays_and_2_if_it_is_none() {
    let sandbox = repository();
    let (dir, other) = (unit(&sandbox, "unit", &[]), unit(&sandbox, "other", &[]));
    let only = format!("worktree sweep --worktree={dir}");
    sandbox.file(&format!("{dir}/notes.md"), "mine");
    sandbox.run(&only).code(1);
    std::fs::remove_file(sandbox.path(&format!("{dir}/notes.md"))).unwrap();
    sandbox.ccgm("worktree sweep --worktree .").current_dir(sandbox.path(&dir)).assert().code(1);
    sandbox.run(&only).success();
    assert!(!sandbox.exists(&dir) && sandbox.exists(&other));
    for path in [&dir, ".", ".claude"] {
        sandbox.run(&format!("worktree sweep --worktree {path}")).code(2);
    }
    Sandbox::new().run("worktree sweep").code(2);
}

#[test]
fn without_a_default_branch_every_branch_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.commit().git("branch -m solo");
    sandbox.git("worktree add -q .worktrees/unit");
    assert_eq!(sweep(&sandbox, ""), ["unit: removed clean", "unit kept no-default-branch"]);
}

#[test]
fn the_report_says_what_happened_and_how_to_go_on() {
    let sandbox = repository();
    unit(&sandbox, "open", &["a"]);
    sandbox.file(&format!("{}/.env", unit(&sandbox, "secret", &[])), "KEY=1");
    sandbox.git("branch stale");
    sandbox.run("worktree sweep --merged-branches").success().stdout_eq(str![[r#"
Worktree sweep
Default ref: origin/main

REMOVED (1, [..] KB)
  [..]/.claude/worktrees/open [open] -> clean, [..] KB
    branch kept (at [..]): has work that is not in origin/main
    restore: git worktree add '[..]/my café/.claude/worktrees/open' open

PRESERVED (1)
  [..]/.claude/worktrees/secret [secret] -> ignored files that exist only here: .env

BRANCHES
  [stale] -> deleted (at [..]): contained in origin/main

1 removed, 0 pruned, 1 preserved, 0 skipped, 1 branch deleted

"#]]);
}

#[test]
fn list_shows_what_a_sweep_would_do_and_changes_nothing() {
    let sandbox = repository();
    sandbox.run("worktree list").success().stdout_eq("This repository has no linked [..]\n");
    unit(&sandbox, "done", &[]);
    unit(&sandbox, "open", &["a"]);
    sandbox.file(&format!("{}/notes.md", unit(&sandbox, "unsaved", &[])), "mine");
    sandbox.git("branch develop");
    sandbox.run("worktree list --merged-branches").success().stderr_eq("").stdout_eq(str![[r#"
[..]/.claude/worktrees/done [done]
  would remove it: clean
  would delete the branch done: contained in origin/main
[..]/.claude/worktrees/open [open]
  would remove it: clean
  would keep the branch open: has work that is not in origin/main
[..]/.claude/worktrees/unsaved [unsaved]
  would keep it: untracked files: notes.md
Branches without a worktree
  would keep the branch develop: a protected branch

"#]]);
    let json = |command| sandbox.run(&format!("worktree {command} --format json")).success().json();
    assert_eq!(json("list"), json("sweep --dry-run"));
    assert_eq!(branches(&sandbox), "develop done main open unsaved");
}

#[test]
fn a_change_of_indentation_after_the_merge_keeps_the_branch() {
    let sandbox = repository();
    for (name, flags) in [("amended", "--amend --no-edit"), ("continued", "-m dedent")] {
        let dir = unit(&sandbox, name, &[]);
        let file = format!("{dir}/{name}.py");
        sandbox.file(&file, "if a:\n    b\n    c\n");
        sandbox.git(&format!("-C {dir} add ."));
        sandbox.git(&format!("-C {dir} commit -q -m first"));
        squash(&sandbox, name);
        sandbox.file(&file, "if a:\n    b\nc\n");
        sandbox.git(&format!("-C {dir} commit -q -a {flags}"));
    }
    sandbox.git("push -q origin main");
    assert_eq!(sweep(&sandbox, "")[2..], ["amended kept unmerged", "continued kept unmerged"]);
}

#[test]
fn an_ignored_file_among_sources_is_kept_whatever_their_folder_is_called() {
    let sandbox = repository();
    sandbox.file(".gitignore", "*.key\n*.o\n/dist/*\n!.gitkeep\n");
    sandbox.file("build/sign.sh", "").file("dist/.gitkeep", "").commit();
    sandbox.git("push -q origin main");
    let (key, output) = (unit(&sandbox, "key", &[]), unit(&sandbox, "output", &[]));
    sandbox.file(&format!("{key}/build/release.key"), "only here");
    sandbox.file(&format!("{output}/build/a.o"), "").file(&format!("{output}/dist/a.js"), "");
    assert_eq!(sweep(&sandbox, "")[..2], ["key: preserved ignored-files", "output: removed clean"]);
}

#[test]
fn a_change_that_is_made_again_after_its_revert_keeps_the_branch() {
    let sandbox = repository();
    let dir = unit(&sandbox, "again", &["flag"]);
    sandbox.git(&format!("-C {dir} revert --no-edit HEAD"));
    commit(&sandbox, ".", "other");
    sandbox.git("cherry-pick again~2..again");
    sandbox.git("push -q origin main");
    commit(&sandbox, &dir, "flag");
    assert_eq!(sweep(&sandbox, "")[1..], ["again kept unmerged"]);
}

#[test]
fn ignored_data_is_kept_even_in_a_folder_with_a_build_name() {
    let sandbox = repository();
    let dir = unit(&sandbox, "results", &[]);
    sandbox.file(&format!("{dir}/data/out/results.csv"), "only here");
    assert_eq!(sweep(&sandbox, ""), ["results: preserved ignored-files"]);
}

#[test]
fn a_swept_name_is_free_again() {
    let sandbox = repository();
    unit(&sandbox, "fix/login", &[]);
    sweep(&sandbox, "");
    assert!(sandbox.exists(&format!("{}/README.md", unit(&sandbox, "fix", &[]))));
}
