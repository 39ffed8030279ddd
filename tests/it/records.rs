//! `brief`, `next-id` and `slug`, and records as `check` and `index` see them.

use snapbox::str;

use crate::sandbox::{Output, Sandbox};

pub(crate) fn example() -> Sandbox {
    Sandbox::copy_of(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/workspace"))
}

#[test]
fn the_brief_says_where_the_workspace_stands() {
    example().run("brief --today 2026-03-12").success().stdout_eq(str![[r#"
Idea engine — 2026-03-12
Signals: 4 (1 new) · Ideas: 2 (1/3 validating) · Experiments: 1 running, 0 planned
- idea-0001 An order desk for wholesale bakeries → exp-0002 (deadline 2026-03-20)
Days since last signal: 3
Days since last log entry: 1
Weekly floor: scout once, and make two or more contacts for each running experiment.

"#]]);
}

#[test]
fn the_brief_names_what_is_late_or_unparsable_and_tames_titles() {
    let sandbox = example();
    let title = format!("\u{1b}[2J{}", "long ".repeat(900));
    let idea = format!("---\nid: idea-0003\ntitle: {title}\nstatus: validating\n---\n");
    sandbox.file("ideas/loud/idea.md", idea).file("signals/broken.md", "no front matter");
    let brief = sandbox.run("brief --today 2026-03-21").success().stdout();
    for line in [
        "… → no next (missing)\n",
        "\nOverdue: exp-0002 (2026-03-20)\n",
        "\nExpired kill dates: idea-0001 (2026-03-20)\n",
        "\nUnparsable, so not counted: signals/broken.md\n",
    ] {
        assert!(brief.contains(line), "{line} is not in {brief}");
    }
    assert!(brief.len() < 800 && !brief.contains('\u{1b}'), "{brief}");
}

#[test]
fn the_brief_of_an_empty_workspace_points_to_the_scout() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("brief --root .").success().stdout().contains("/scout-online"));
    sandbox.run("brief --root . --today 2026-02-30").code(2);
}

#[test]
fn next_id_reads_quoted_ids_and_broken_files_but_no_bodies() {
    let sandbox = example();
    sandbox.run("next-id sig").success().stdout_eq("sig-0005\n");
    sandbox.file("signals/a.md", "---\nid: 'sig-0041'\n---\nid: sig-0900\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-0042\n");
    sandbox.file("signals/b.md", b"---\nid: sig-9999\nNot a key \xe9\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-10000\n");
    sandbox.file("signals/c.md", "---\nid: sig-10000\n---\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-10001\n");
    sandbox.run("next-id idea").success().stdout_eq("idea-0003\n");
}

#[test]
fn only_a_record_with_its_type_makes_a_root() {
    let sandbox = Sandbox::new();
    sandbox.file("experiments/notes.md", "---\ntitle: Notes\n---\ntype: experiment\n");
    sandbox.run("next-id exp").code(2);
    sandbox.file("ideas/a/idea.md", "\u{feff}---\r\ntype: \"idea\"\r\n---\r\n");
    sandbox.run("next-id exp").success().stdout_eq("exp-0001\n");
}

#[test]
fn slug_joins_its_arguments() {
    Sandbox::new().run("slug Crème 'brûlée, to go'").success().stdout_eq("creme-brulee-to-go\n");
}
