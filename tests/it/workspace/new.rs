//! `ccgm new signal|idea|experiment|interview`

use std::collections::BTreeSet;

use crate::sandbox::{Output, Sandbox};

/// The path and the text of a new record.
fn new(sandbox: &Sandbox, kind: &str, title: &str) -> (String, String) {
    let path = sandbox.ccgm("new").args([kind, title]).assert().success().stdout();
    (path.trim_end().into(), sandbox.read(path.trim_end()))
}

fn field<'a>(text: &'a str, key: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap()
}

#[test]
fn each_type_gets_its_name_and_lacks_only_what_its_author_must_say() {
    let sandbox = Sandbox::example_workspace();
    let (path, text) = new(&sandbox, "signal", "Большие счета");
    assert_eq!(path, format!("signals/{}-bolshie-scheta.md", field(&text, "captured")));
    assert_eq!([field(&text, "id"), field(&text, "title")], ["sig-0005", "Большие счета"]);
    assert_eq!(new(&sandbox, "idea", "发票").0, "ideas/fa-piao/idea.md");
    assert_eq!(new(&sandbox, "idea", "发票").0, "ideas/fa-piao-2/idea.md");
    assert_eq!(new(&sandbox, "experiment", "Ask ten").0, "experiments/exp-0003-ask-ten.md");
    let (path, text) = new(&sandbox, "interview", "A baker");
    assert_eq!(path, format!("interviews/{}-a-baker.md", field(&text, "date")));
    assert!(text.contains("\n# A baker\n"));

    let report = sandbox.run("check --format json").code(1).json();
    for finding in report["diagnostics"].as_array().unwrap() {
        assert_eq!(finding["rule"], "record-placeholder", "{finding}");
    }
}

#[test]
fn eight_calls_at_once_give_eight_ids_and_eight_files() {
    let sandbox = Sandbox::example_workspace();
    let ids: BTreeSet<_> = std::thread::scope(|scope| {
        let calls = [(); 8].map(|()| scope.spawn(|| new(&sandbox, "signal", "Same title").1));
        calls.map(|call| field(&call.join().unwrap(), "id").to_owned()).into()
    });
    assert_eq!(ids, (5..13).map(|number| format!("sig-{number:04}")).collect());
    assert_eq!(sandbox.read("INDEX.md").matches("| Same title |").count(), 8);
}

#[test]
fn a_title_stays_text() {
    let sandbox = Sandbox::example_workspace();
    for (title, shown) in [
        ("[a, b]", "[a, b]"),
        ("'quoted'", "'quoted'"),
        ("x\nstatus: go\n---", "x status: go ---"),
        ("{{ id }}", "{{ id }}"),
    ] {
        new(&sandbox, "idea", title);
        assert!(sandbox.read("INDEX.md").contains(&format!("| {shown} | shaped |")), "{title}");
    }
    sandbox.run("new idea ' '").code(1);
}

#[test]
fn the_workspaces_own_template_and_limit_are_used() {
    let sandbox = Sandbox::example_workspace();
    let template = "\u{feff}---\r\ncreated: <day>\r\ndeadline: <day>\r\n---\r\nMine\r\n";
    sandbox.file("templates/experiment.md", template);
    sandbox.file("ccgm.toml", "workspace.max_experiment_days = 3");
    let (_, text) = new(&sandbox, "experiment", "Short");
    let day = |key| field(&text, key).parse::<jiff::civil::Date>().unwrap();
    assert_eq!((day("deadline") - day("created")).get_days(), 3);
    assert!(text.starts_with("---\nid: exp-0003\n") && text.ends_with("---\nMine\n"), "{text}");

    let said = sandbox.file("templates/idea.md", "Notes").run("new idea X").code(1).stderr();
    assert!(said.contains("templates/idea.md has no front matter"), "{said}");
}
