//! What becomes of ignored files: deleted, put into the trash, or kept with their worktree.

use jiff::ToSpan;
use snapbox::str;

use super::safety::{ignoring, shell};
use super::{sweep, unit};
use crate::sandbox::{Output, Sandbox};

const TRASH: &str = ".git/ccgm-trash";
const IGNORED: &str = "out\nbuild\nvendor\n/target/*\nnode_modules\n.venv\ncache\ndata\n*.o\n";
/// A shell function that writes files, each with its own path as its text.
const WRITE: &str = r#"write() { for f; do mkdir -p "$(dirname "$f")"; echo "$f" > "$f"; done; }"#;
/// Makes the marked folders of each tool, as they were left long ago.
const INSTALL: &str = "site=.venv/lib/python3.13/site-packages
    write target/.rustc_info.json target/debug/app target/fast/.cargo-lock target/fast/deps/a.rlib
    write node_modules/.package-lock.json node_modules/a/index.js node_modules/a/test/key.pem
    write .venv/pyvenv.cfg .venv/bin/pip $site/a/b.py $site/certifi/cacert.pem cache/v1/entry
    echo 'Signature: 8a477f597d28d172789f06886806bc55' > cache/CACHEDIR.TAG
    find target node_modules .venv -exec touch -t 202001010000 {} +";

/// Runs `script` in a new worktree and sweeps it away. Returns the paths that went into the trash.
fn trashed_after(sandbox: &Sandbox, script: &str) -> Vec<String> {
    shell(sandbox, &unit(sandbox, "unit", &[]), &format!("{WRITE}\n{script}"));
    let report =
        |command| sandbox.run(&format!("worktree {command} --format json")).success().json();
    let (foretold, report) = (report("list"), report("sweep"));
    assert_eq!(foretold["worktrees"], report["worktrees"]);
    let swept = &report["worktrees"][0];
    assert_eq!(swept["action"], "removed", "{swept}");
    let Some(folder) = swept["trashed"]["path"].as_str() else { return Vec::new() };
    let files = shell(sandbox, folder, "find . ! -type d | cut -c3- | LC_ALL=C sort");
    assert_eq!(swept["trashed"]["files"], files.lines().count());
    files.lines().map(Into::into).collect()
}

#[test]
fn every_file_of_a_folder_without_a_mark_goes_into_the_trash() {
    let sandbox = ignoring(IGNORED);
    let files = [
        "build/.env",
        "build/CACHEDIR.TAG",
        "build/deploy/release.sh",
        "docs/main.o",
        "node_modules/a/index.js",
        "out/run1/model.pt",
        "target/debug/app",
        "vendor/mylib/patch.go",
    ];
    assert_eq!(trashed_after(&sandbox, &format!("write {}", files.join(" "))), files);
    let model = shell(&sandbox, TRASH, "cat */unit/out/run1/model.pt");
    assert_eq!(model, "out/run1/model.pt");
    assert_eq!(sandbox.git("status --porcelain"), "");

    // The second worktree of that name gets a folder of its own.
    let script = "mkdir out; ln -s nowhere out/link; mkfifo out/pipe; cp docs/intro.md out";
    assert_eq!(trashed_after(&sandbox, script), ["out/intro.md", "out/link"]);
    assert_eq!(shell(&sandbox, TRASH, "cat */unit/out/run1/model.pt"), model);
}

#[test]
fn of_a_marked_folder_only_what_its_tool_did_not_write_goes_into_the_trash() {
    let sandbox = ignoring(IGNORED);
    let routine = "write $site/a/__pycache__/b.pyc target/debug/build/a/out/bindings.rs
        write node_modules/a/patched.js; touch -t 202001010001 node_modules/a/patched.js";
    assert_eq!(trashed_after(&sandbox, &format!("{INSTALL}\n{routine}")), [""; 0]);
    let own = [
        ".venv/lib/python3.13/site-packages/a/b.py",
        ".venv/run",
        ".venv/scripts/train.py",
        "cache/plan.txt",
        "cache/v1/notes.md",
        "node_modules/.env",
        "node_modules/a/index.js",
        "target/debug/.env.local",
        "target/scratch/trace.json",
        "target/trace.json",
    ];
    assert_eq!(trashed_after(&sandbox, &format!("{INSTALL}\nwrite {}", own.join(" "))), own);
}

#[test]
fn an_ignored_file_outside_the_build_folders_keeps_its_worktree() {
    let sandbox = ignoring(IGNORED);
    let files = ["build", "data/vendor/prices.json", "data/pyvenv.cfg data/train.py"];
    for (number, files) in files.iter().enumerate() {
        let dir = unit(&sandbox, &format!("w{number}"), &[]);
        shell(&sandbox, &dir, &format!("{WRITE}\nwrite out/a.js {files}"));
    }
    assert_eq!(sweep(&sandbox, ""), [0, 1, 2].map(|n| format!("w{n}: preserved ignored-files")));
    assert!(!sandbox.exists(TRASH));
}

#[test]
fn a_worktree_stays_whole_if_the_trash_cannot_take_its_files() {
    let sandbox = ignoring(IGNORED);
    let result = format!("{}/out/result", unit(&sandbox, "unit", &[]));
    sandbox.file(&result, "mine").file(TRASH, "in the way");
    assert_eq!(sweep(&sandbox, ""), ["unit: preserved error"]);
    assert_eq!(sandbox.read(&result), "mine");
}

#[test]
#[cfg(target_os = "linux")]
fn a_worktree_on_another_disk_is_copied_into_the_trash() {
    let sandbox = ignoring(IGNORED);
    let disk = tempfile::tempdir_in("/dev/shm").unwrap();
    let dir = disk.path().join("far").display().to_string();
    sandbox.git(&format!("worktree add -q {dir}"));
    shell(&sandbox, &dir, r"mkdir out; echo mine > out/$(printf '\377')");
    assert_eq!(sweep(&sandbox, "--all")[0], "far: removed clean");
    assert_eq!(shell(&sandbox, TRASH, "cat */far/out/*"), "mine");
}

#[test]
fn the_trash_is_reported_expires_and_can_be_emptied() {
    let sandbox = ignoring(IGNORED);
    sandbox.run("worktree trash").success().stdout_eq("The trash is empty.\n");
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
    let [expired, recent] = [31, 29].map(|age| format!("{TRASH}/{}/old/a", today - age.days()));
    sandbox.file(&expired, "").file(&recent, "");
    sandbox.file(&format!("{}/out/result", unit(&sandbox, "unit", &[])), vec![1; 2_000_000]);
    let list = sandbox.run("worktree list").success().stdout();
    assert!(list.contains("would move 1 ignored file (2.0 MB) to the trash\n"), "{list}");
    sandbox.run("worktree sweep --dry-run").success();
    assert!(sandbox.exists(&expired));

    sandbox.run("worktree sweep").success().stdout_eq(str![[r#"
Worktree sweep
Default ref: origin/main

REMOVED (1, [..] KB)
  [..]/unit [unit] -> clean, [..] KB
    1 ignored file (2.0 MB) went to [..]/.git/ccgm-trash/[..]/unit
    branch deleted (at [..]): contained in origin/main

TRASH
  2 ignored files (2.0 MB) in [..]/.git/ccgm-trash
  A sweep deletes them after 30 days, and `ccgm worktree trash --empty` does it now.

1 removed, 0 pruned, 0 preserved, 0 skipped, 1 branch deleted

"#]]);
    assert!(!sandbox.exists(&expired) && sandbox.exists(&recent));
    let listing = "1 file (0 bytes) in [..]/old\n1 file (2.0 MB) in [..]/unit\n";
    sandbox.run("worktree trash").success().stdout_eq(listing);
    sandbox.run("worktree trash --empty").success().stdout_eq("Deleted 2 files (2.0 MB) in [..]\n");
    assert_eq!(shell(&sandbox, TRASH, "ls"), "");
}
