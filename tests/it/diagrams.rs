//! Diagram pages: every box names something that exists, and links to it at one commit.

use serde_json::json;
use snapbox::str;

use crate::sandbox::{Output, Sandbox};

const CODE: &str = "// run it\nfn helper() {}\nfn run() {}\n";

fn page(references: &[&str]) -> String {
    let boxes =
        references.iter().zip(0..).map(|(to, n)| format!("  b{n}\n  click b{n} \"{to}\"\n"));
    format!(
        "---\ntitle: Flow\ndescription: How it goes.\n---\nClaim.\n\n```mermaid\nflowchart TB\n{}```\n",
        String::from_iter(boxes)
    )
}

fn repository(references: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.module("m", &[("bin/tool.sh", "#!/bin/sh\ngo() {\n  :\n}\n")], json!({}));
    sandbox.file("src/a b.rs", CODE).file("site/diagrams/flow.md", page(references)).commit();
    sandbox.git("remote add origin https://user:secret@github.com/o/r.git");
    sandbox
}

/// Where the boxes lead, with the commit as `SHA`.
fn links(sandbox: &Sandbox, dist: &str) -> Vec<String> {
    let html = sandbox
        .read(&format!("{dist}/diagrams/flow/index.html"))
        .replace(&sandbox.git("rev-parse HEAD"), "SHA");
    let svg =
        html.split("<svg class=\"flowchart\"").nth(1).unwrap().split("</svg>").next().unwrap();
    svg.split("<a href=\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
fn boxes_link_to_the_commit_or_to_the_site() {
    let sandbox = repository(&[
        "src/a b.rs#run",
        "src/a b.rs#L1-L2",
        "src/",
        "src/*.rs",
        "modules/m/bin/tool.sh#go",
        "modules/m/module.json",
    ]);
    sandbox.file("src/a b.rs", format!("\n\n\n{CODE}"));
    sandbox.run("build --strict").success();
    assert_eq!(
        links(&sandbox, "dist"),
        [
            "https://github.com/o/r/blob/SHA/src/a%20b.rs#L3",
            "https://github.com/o/r/blob/SHA/src/a%20b.rs#L1-L2",
            "https://github.com/o/r/tree/SHA/src",
            "https://github.com/o/r/tree/SHA/src",
            "../../modules/m/files/bin/tool.sh.html#L2",
            "../../modules/m/",
        ]
    );
}

#[test]
fn a_reference_that_does_not_exist_is_an_error_at_its_line() {
    let sandbox =
        repository(&["scr/a b.rs", "src/*.py", "src/a b.rs#L9", "src/a b.rs#helpr", "../../x"]);
    sandbox.run("check --format short").code(1).stdout_eq(str![[r#"
site/diagrams/flow.md:10:13: error[reference-missing]: `scr/a b.rs` does not exist (did you mean `src/a b.rs`?)
site/diagrams/flow.md:12:13: error[reference-missing]: nothing matches `src/*.py` ([..])
site/diagrams/flow.md:14:13: error[reference-missing]: `src/a b.rs` has 3 lines ([..])
site/diagrams/flow.md:16:13: error[reference-missing]: `helpr` does not occur in `src/a b.rs` (did you mean `helper`?)
site/diagrams/flow.md:18:13: error[reference-missing]: `../../x` is outside the repository ([..])
5 errors, 0 warnings

"#]]);
}

#[test]
fn what_is_not_committed_is_text_with_a_warning() {
    let sandbox = repository(&["src/new.rs", "src/a b.rs#fresh"]);
    sandbox.file("src/new.rs", "").file("src/a b.rs", "fn fresh() {}");
    let built = sandbox.run("build").success();
    assert_eq!(built.stderr().matches("warning[reference-uncommitted]").count(), 2);
    assert_eq!(links(&sandbox, "dist"), [""; 0]);
}

#[test]
fn without_git_references_are_still_checked_and_there_is_one_note() {
    let sandbox = repository(&["src/", "src/a b.rs#run", "src/a b.rs#gone"]);
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.run("check --format short").code(1).stdout_eq(
        "[..]note[reference-unpinned][..]\n[..]:14:13: error[..]\n1 error, 0 warnings\n",
    );
}

#[test]
fn the_root_may_be_a_subfolder_a_worktree_or_a_shallow_detached_clone() {
    let sandbox = Sandbox::new();
    sandbox
        .file("set up/ccgm.toml", "[site]\nrepo_url = \"git@gitlab.com:g/r.git\"\n")
        .file("top.rs", CODE);
    sandbox
        .file("set up/a.rs", CODE)
        .file("set up/site/diagrams/flow.md", page(&["a.rs#L1-L2", "../top.rs#run"]));
    sandbox.commit().commit();
    sandbox.git("worktree add -q --detach ../linked");
    sandbox.git(&format!("clone -q --depth 1 'file://{}' ../shallow", sandbox.project.display()));
    sandbox.git("-C ../shallow checkout -q --detach");
    for root in ["set up", "../linked/set up", "../shallow/set up"] {
        sandbox.run(&format!("build --strict --root '{root}'")).success();
        let blob = "https://gitlab.com/g/r/-/blob/SHA";
        assert_eq!(
            links(&sandbox, &format!("{root}/dist")),
            [format!("{blob}/set%20up/a.rs#L1-2"), format!("{blob}/top.rs#L3")]
        );
    }
}

#[test]
fn a_source_that_changed_after_the_diagram_is_marked() {
    let sandbox = repository(&["src/*.rs", "modules/m/"]);
    sandbox.run("check").stdout_eq("...\n0 errors, 0 warnings\n");
    sandbox.file("src/a b.rs", "").commit();
    let built = sandbox.run("build --strict").success();
    assert!(built.stderr().contains("`src/*.rs` changed after this diagram last did"));
    assert_eq!(sandbox.read("dist/diagrams/flow/index.html").matches(">changed since<").count(), 1);
}

#[test]
fn faults_of_the_page_itself_are_reported_at_their_place() {
    let sandbox = Sandbox::new();
    let chart = |body: &str| {
        format!("---\ntitle: T\ndescription: D\n---\n```mermaid\nflowchart TB\n{body}\n```\n")
    };
    sandbox
        .file("ccgm.toml", "")
        .file("site/diagrams/a.md", chart("one:::concept --> two"))
        .file("site/diagrams/b.md", chart("one\nclick ome \"ccgm.toml\""))
        .file("site/diagrams/c.md", chart("one\ntwo --> [x"))
        .file("site/diagrams/d.md", "---\ntitle: T\nsources:\n  - pth: x\n---\n")
        .file("site/diagrams/e.md", "---\ntitle: T\norder: first\n---\n");
    sandbox.run("check --format short").code(1).stdout_eq(str![[r#"
site/diagrams/a.md:7:19: warning[diagram-box-unlinked]: the box `two` has no reference ([..])
site/diagrams/b.md:8:7: error[diagram-invalid]: the flowchart has no box `ome` (did you mean `one`?)
site/diagrams/c.md:8:[..]: error[diagram-invalid]: the flowchart does not parse: [..]
site/diagrams/d.md:1:1: error[diagram-invalid]: the diagram has no `description` ([..])
site/diagrams/d.md:1:1: error[diagram-invalid]: the page has no flowchart ([..])
site/diagrams/d.md:3:1: error[diagram-invalid]: `sources`: unknown field `pth`, [..]
site/diagrams/e.md:3:1: error[page-front-matter]: `order` must be a whole number ([..])
6 errors, 1 warning

"#]]);
}

#[test]
fn a_box_may_name_a_heading_or_the_lines_of_a_markdown_file() {
    let sandbox = repository(&[
        "NOTES.md#hot-tea",
        "NOTES.md#L1-L2",
        "NOTES.md#Hot tea",
        "modules/n/rules/n.md#b-c",
    ]);
    sandbox.module("n", &[("rules/n.md", "---\npaths: [a]\n---\n# N\n## A\n## B c\n")], json!({}));
    sandbox.file("NOTES.md", "# Notes\n## Hot tea\n").commit();
    sandbox.run("build").success();
    assert_eq!(
        links(&sandbox, "dist"),
        [
            "https://github.com/o/r/blob/SHA/NOTES.md#hot-tea",
            "https://github.com/o/r/blob/SHA/NOTES.md?plain=1#L1-L2",
            "https://github.com/o/r/blob/SHA/NOTES.md?plain=1#L2",
            "../../modules/n/files/rules/n.html#b-c",
        ]
    );
}

#[test]
fn a_remote_is_linked_to_only_where_its_address_is_certain() {
    let sandbox = repository(&["src/"]);
    sandbox.git("config url.https://bitbucket.org/.insteadOf bb:");
    sandbox.git("config url.git@work:.insteadOf https://github.com/");
    for (remote, setting, expected) in [
        ("bb:o/r", "", "https://bitbucket.org/o/r/src/SHA/src"),
        ("https://github.com/o/r", "", "https://github.com/o/r/tree/SHA/src"),
        ("git@github-work:o/r", "", ""),
        ("git@git.example.org:o/r", "", ""),
        (
            "git@git.example.org:o/r",
            "site.forge = 'gitlab'",
            "https://git.example.org/o/r/-/tree/SHA/src",
        ),
    ] {
        sandbox.git(&format!("remote set-url origin {remote}"));
        let built = sandbox.file("ccgm.toml", setting).run("build").success();
        assert_eq!(links(&sandbox, "dist").concat(), expected, "{remote}");
        assert_eq!(built.stderr().contains("reference-unpinned"), expected.is_empty());
    }
}

#[test]
fn check_finds_a_diagram_that_cannot_be_drawn_and_the_page_says_why() {
    let sandbox = Sandbox::new();
    let blocks = [
        "graph TB\nsubgraph a\nsubgraph b\na\nend\nend",
        "graph TB\na --> b\nb --> c(foo (x))\nc --> d",
        "sequenceDiagram\na->>b: hello\nfoo bar",
        "pie\n\"a\": 1",
    ];
    let page = String::from_iter(blocks.map(|code| format!("```mermaid\n{code}\n```\n")));
    sandbox.file("ccgm.toml", "").file("docs/a.md", page);
    sandbox.run("check --format short").stdout_eq(str![[r#"
docs/a.md:2:1: warning[flowchart-not-drawn]: the flowchart cannot be laid out: [..]
docs/a.md:12:1: warning[flowchart-not-drawn]: the flowchart does not parse: [..]
docs/a.md:18:[..]: warning[flowchart-not-drawn]: the sequence diagram does not parse: [..]
...
"#]]);
    sandbox.run("build").success();
    let html = sandbox.read("dist/docs/a/index.html");
    assert_eq!(html.matches("class=\"undrawn\"").count(), 4);
    assert!(html.contains("does not draw <code>pie</code> diagrams"));
}

#[test]
fn a_near_miss_of_a_kind_is_reported_and_a_kind_that_is_not_drawn_passes() {
    let sandbox = Sandbox::new();
    let first_lines =
        ["flow chart TB", "graph-TD", "sequence diagram", "ER diagram", "statediagram-v2"];
    let others =
        ["gitGraph", "pie chart", "gantt", "eventmodeling", "sankey-beta", "C4Context", "f"];
    let blocks = first_lines.iter().chain(&others).map(|line| format!("```mermaid\n{line}\n```\n"));
    sandbox.file("ccgm.toml", "").file("docs/a.md", String::from_iter(blocks));
    sandbox.file("site/diagrams/flow.md", page(&[]).replace("flowchart", "flow chart"));
    sandbox.run("check --format short").code(1).stdout_eq(str![[r#"
docs/a.md:2:1: warning[flowchart-not-drawn]: `flow` is not a kind of diagram (did you mean `flowchart`?)
docs/a.md:5:1: warning[flowchart-not-drawn]: `graph-TD` is not a kind of diagram (did you mean `graph`?)
docs/a.md:8:1: warning[flowchart-not-drawn]: `sequence` is not a kind of diagram (did you mean `sequenceDiagram`?)
docs/a.md:11:1: warning[flowchart-not-drawn]: `ER` is not a kind of diagram (did you mean `erDiagram`?)
docs/a.md:14:1: warning[flowchart-not-drawn]: `statediagram-v2` is not a kind of diagram (did you mean `stateDiagram`?)
site/diagrams/flow.md:8:1: error[diagram-invalid]: `flow` is not a kind of diagram (did you mean `flowchart`?)
...
"#]]);
}
