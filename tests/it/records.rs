//! `brief`, `next-id` and `slug`, and records as `check` and `index` see them.

use snapbox::str;

use crate::sandbox::{Output, Sandbox, real_data};

#[test]
fn the_brief_says_where_the_workspace_stands() {
    Sandbox::example_workspace().run("brief --today 2026-03-12").success().stdout_eq(str![[r#"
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
    let sandbox = Sandbox::example_workspace();
    let title = format!("\u{1b}[2J\u{202e}{}", "long ".repeat(900));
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
    assert!(brief.len() < 800 && !brief.contains(['\u{1b}', '\u{202e}']), "{brief}");
}

#[test]
fn the_brief_of_an_empty_workspace_points_to_the_scout() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("brief --root .").success().stdout().contains("/scout-online"));
    sandbox.run("brief --root . --today 2026-02-30").code(2);
}

#[test]
fn next_id_reads_quoted_ids_and_broken_files_but_no_bodies() {
    let sandbox = Sandbox::example_workspace();
    sandbox.run("next-id sig").success().stdout_eq("sig-0005\n");
    sandbox.file("signals/a.md", "---\nid: 'sig-0041'\n---\nid: sig-0900\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-0042\n");
    sandbox.file("signals/b.md", b"---\nid: sig-9999\nNot a key \xe9\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-10000\n");
    sandbox.file("signals/c.md", "---\nid: sig-10000\n---\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-10001\n");
    sandbox.file("signals/d.md", "```yaml\n---\nid: sig-10001\n---\nid: sig-20000\n");
    sandbox.run("next-id sig").success().stdout_eq("sig-10002\n");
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

const STALLS: &str = "signals/2026-03-09-market-stalls-guess-how-much-to-bake.md";

fn index(sandbox: &Sandbox) -> String {
    sandbox.run("index").success();
    sandbox.read("INDEX.md").split_once('\n').unwrap().1.to_owned()
}

#[test]
fn the_index_lists_each_type_in_its_order() {
    snapbox::assert_data_eq!(
        index(&Sandbox::example_workspace()),
        str![[r#"

# Idea engine index

## Ideas (2)

| id | title | status | shape | score | next |
|---|---|---|---|---|---|
| [idea-0001](ideas/standing-order-desk/idea.md) | An order desk for wholesale bakeries | validating | hybrid | 19 | exp-0002 |
| [idea-0002](ideas/allergen-labels/idea.md) | Labels that follow ingredient changes | parked | product | 12 |  |

## Experiments (2)

| id | idea | method | status | deadline |
|---|---|---|---|---|
| [exp-0002](experiments/exp-0002-sell-a-paid-trial-week.md) | idea-0001 | concierge | running | 2026-03-20 |
| [exp-0001](experiments/exp-0001-ask-ten-bakeries.md) | idea-0001 | outreach | done | 2026-03-10 |

## Signals (4)

new 1 · clustered 0 · promoted 3 · dismissed 0

Open signals (new and clustered):

| id | title | evidence | status | cluster |
|---|---|---|---|---|
| [sig-0004](signals/2026-03-09-market-stalls-guess-how-much-to-bake.md) | Market stalls guess how much to bake | 1 | new |  |

## Interviews (1)

Latest five:

| date | segment | channel | file |
|---|---|---|---|
| 2026-03-04 | wholesale bakeries with 10 to 40 café customers | in-person | [interviews/2026-03-04-wholesale-bakery.md](interviews/2026-03-04-wholesale-bakery.md) |

"#]]
    );
}

#[test]
fn html_and_links_in_a_title_stay_text_in_the_index() {
    let sandbox = Sandbox::example_workspace();
    let text = "---\nid: sig-0009\ntitle: <b>a</b> | [c](d) e\nstatus: new\n---\n";
    let index = index(sandbox.file("signals/a (1).md", text));
    let row = r"| [sig-0009](signals/a%20%281%29.md) | \<b>a\</b> \| \[c\](d) e |  | new |  |";
    assert!(index.contains(row), "{index}");
}

#[test]
fn a_record_as_editors_save_it_reads_like_a_clean_one() {
    let sandbox = Sandbox::example_workspace();
    let (clean, expected) = (sandbox.read(STALLS), index(&sandbox));
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\n"),
        clean.replace(": ", ":\u{a0} "),
    ] {
        sandbox.file(STALLS, &saved).run("check --strict").success();
        assert_eq!(index(&sandbox), expected, "{saved:?}");
    }
}

#[test]
fn each_file_that_is_not_loaded_is_named() {
    let sandbox = Sandbox::example_workspace();
    let signal = sandbox.read(STALLS);
    sandbox.file("signals/old/a.md", &signal).file("ideas/b.md", &signal);
    sandbox
        .file("signals/latin.md", b"---\ntitle: caf\xe9\n")
        .symlink("signals/loop.md", "loop.md");
    sandbox.command("mkfifo").arg("signals/pipe.md").assert().success();
    let report = sandbox.run("check --format json").code(1).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let found: Vec<_> =
        found.map(|one| ["path", "rule"].map(|key| one[key].as_str().unwrap())).collect();
    assert_eq!(
        found,
        [
            ["ideas/b.md", "record-misplaced"],
            ["signals/latin.md", "file-encoding"],
            ["signals/loop.md", "file-unreadable"],
            ["signals/old/a.md", "record-misplaced"],
            ["signals/pipe.md", "file-unreadable"],
        ]
    );
}

#[test]
fn check_takes_any_spelling_of_a_file_and_no_missing_one() {
    let sandbox = Sandbox::example_workspace();
    sandbox.file("signals/broken.md", "no front matter");
    let absolute = sandbox.path("signals/broken.md");
    for path in ["./signals//broken.md", "ideas/../signals/broken.md", absolute.to_str().unwrap()] {
        let output = sandbox.ccgm("check --file").arg(path).assert().code(1).stdout();
        assert!(output.contains("record-syntax"), "{output}");
    }
    sandbox.run(&format!("check --file {STALLS}")).success();
    sandbox.run("check --file signals/missing.md").code(2);
}

#[test]
#[ignore = "needs CCGM_TEST_DATA"]
fn real_data_workspace_is_valid_and_reproduces_its_index() {
    let sandbox = Sandbox::copy_of(real_data("first-scout-run"));
    let expected = sandbox.read("INDEX.md");
    std::fs::remove_file(sandbox.path("INDEX.md")).unwrap();
    assert_eq!(index(&sandbox), expected.split_once('\n').unwrap().1);
    sandbox.run("check").success();
    sandbox.run("next-id sig").success().stdout_eq("sig-0023\n");
}
