//! `ccgm dream`: mining without a model, and the whole loop.

mod api;
mod months;
mod review;

use serde_json::{Value, json};

use crate::client::{Turn, isolated};
use crate::learnings::{PROJECT, found, injected, rows};
use crate::sandbox::{Output, Sandbox, real_data};

const WATERMARKS: &str = "~/.claude/dreaming/state/last-dreamed.json";
const LESSON: &str = "`npm test` fails here (no lockfile). Use `pnpm test` instead.";

/// Writes a session in the project that ran each command, with its error if it has one.
fn transcript(sandbox: &Sandbox, session: &str, commands: &[(&str, &str)]) {
    let row = |kind: &str, block: Value| {
        let message = json!({ "content": [block] });
        json!({ "type": kind, "sessionId": session, "cwd": sandbox.project, "message": message })
    };
    let mut text = String::from("{\"type\":\"of-a-later-version\"}\nnot json\n");
    for (command, error) in commands {
        let input = json!({ "command": command });
        let call = json!({ "type": "tool_use", "id": "t", "name": "Bash", "input": input });
        let result = json!({
            "type": "tool_result", "tool_use_id": "t", "content": error, "is_error": !error.is_empty(),
        });
        text += &format!("{}\n{}\n", row("assistant", call), row("user", result));
    }
    sandbox.file(&format!("~/.claude/projects/p/{session}.jsonl"), text);
}

fn fixed_session(sandbox: &Sandbox, session: &str) {
    transcript(sandbox, session, &[("npm test", "Exit code 1\nno lockfile"), ("pnpm test", "")]);
}

fn proposals(sandbox: &Sandbox) -> Vec<Value> {
    rows(&sandbox.run("dream list --all --json").success().stdout())
}

fn configure(sandbox: &Sandbox, settings: &Value) {
    sandbox.file("~/.claude/dreaming/config.json", settings.to_string());
}

#[test]
fn a_failure_that_recurs_on_a_later_night_is_proposed_once() {
    let sandbox = Sandbox::new();
    fixed_session(&sandbox, "monday");
    sandbox.run("dream run").success().stdout_eq("No new proposals.\n");
    sandbox.run("dream run").success().stdout_eq("No new transcripts in [..]\n");
    fixed_session(&sandbox, "tuesday");
    assert!(sandbox.run("dream run --dry-run").success().stdout().contains(LESSON));
    assert!(proposals(&sandbox).is_empty());
    sandbox.run("dream run").success().stdout_eq("Added 1 proposal to [..]\n");
    sandbox.run("dream list").stdout_eq(snapbox::str![[r#"
[..]  add in my-caf, confidence 6, pending
  proposed  [pitfall] `npm test` fails here (no lockfile). Use `pnpm test` instead.
  because   It failed in 2 sessions, and the same command fixed it in 2.
  evidence  tuesday: $ npm test → Exit code 1 no lockfile → then `pnpm test` worked
            monday: $ npm test → Exit code 1 no lockfile → then `pnpm test` worked


"#]]);
    assert!(found(&sandbox, "").is_empty());

    transcript(&sandbox, "wednesday", &[("npm test", "worded anew"), ("yarn test", "")]);
    std::fs::remove_dir_all(sandbox.path("~/.claude/dreaming/state")).unwrap();
    sandbox.run("dream run").success().stdout_eq("No new proposals.\n");
}

#[test]
fn a_mined_lesson_opens_the_next_session_once_it_is_applied() {
    let sandbox = Sandbox::new();
    sandbox.commit().git("remote add origin git@example.org:Acme/API.git");
    fixed_session(&sandbox, "a");
    fixed_session(&sandbox, "b");
    sandbox.run("dream run").success();
    let proposal = &proposals(&sandbox)[0];
    assert_eq!(proposal["project"], "acme-api");
    sandbox.run(&format!("dream apply {}", proposal["id"])).success();
    assert!(injected(&sandbox).contains(LESSON));
}

#[test]
fn a_key_that_is_no_setting_is_named_and_stops_nothing() {
    let sandbox = Sandbox::new();
    let price = json!({ "input_per_million": 1, "output_per_million": 2 });
    let mut settings = json!({
        "scopes": null, "cost_pricing": { "own": price }, "optimistic_integration": { "dwell_hours": 1 },
    });
    configure(&sandbox, &settings);
    sandbox.run("dream run").success().stderr_eq("");

    settings["daily_cost_cap"] = json!(1);
    settings["optimistic_integration"]["enable"] = json!(true);
    settings["eligibility"] = json!({ "enabled": true });
    configure(&sandbox, &settings);
    for command in ["dream run", "dream status"] {
        sandbox.run(command).success().stderr_eq(snapbox::str![[r#"
warning: `optimistic_integration.enable` in [..]/config.json is ignored; did you mean `enabled`?
warning: `daily_cost_cap` in [..]/config.json is ignored; ccgm has no such setting
warning: `eligibility` in [..]/config.json is ignored; ccgm has no such setting

"#]]);
    }
}

#[test]
fn one_session_or_no_remedy_proposes_nothing() {
    let sandbox = Sandbox::new();
    let steps = [("npm test", "no"), ("pnpm test", ""), ("make", "no")];
    transcript(&sandbox, "a", &[steps, steps].concat());
    transcript(&sandbox, "b", &steps[2..]);
    sandbox.command("mkfifo").arg(sandbox.path("~/.claude/projects/p/c.jsonl")).assert().success();
    let run = sandbox.run("dream run").success().stdout_eq("No new proposals.\n");
    assert!(run.stderr().contains("c.jsonl: it is not a regular file"));
}

#[test]
fn scopes_and_slugs_choose_the_projects() {
    let sandbox = Sandbox::new();
    fixed_session(&sandbox, "a");
    configure(&sandbox, &json!({ "scopes": ["other"], "not_ours": 1 }));
    sandbox.run("dream run").success().stdout_eq("No new transcripts in [..]\n");
    sandbox.run("dream run --slugs other,my-caf").success();
    assert!(sandbox.json(WATERMARKS)[PROJECT].is_string());
}

#[test]
fn a_schedule_carries_the_folders_and_never_the_key() {
    let sandbox = Sandbox::new();
    let schedule = sandbox.ccgm("dream schedule cron --at 04:05").env("CCGM_DREAMING_DIR", "night");
    let entry = schedule.env("ANTHROPIC_API_KEY", "not-for-cron").assert().success().stdout();
    assert!(!entry.contains("not-for-cron"));
    fixed_session(&sandbox, "a");
    let command = entry.lines().last().unwrap().strip_prefix("5 4 * * * ").unwrap();
    sandbox.command("sh").args(["-c", command]).current_dir("/").assert().success();
    assert!(sandbox.exists("night/state/last-dreamed.json"));
}

#[test]
fn a_schedule_carries_the_proxy_and_never_its_password() {
    let sandbox = Sandbox::new();
    let schedule =
        (sandbox.ccgm("dream schedule cron").env("HTTPS_PROXY", "http://proxy.test:3128"))
            .env("ALL_PROXY", "socks5://ann:hunter2@proxy.test")
            .env("SSL_CERT_FILE", "/etc/corp.pem");
    let run = schedule.assert().success();
    let (entry, warning) = (run.stdout(), run.stderr());
    assert!(
        entry.contains("HTTPS_PROXY=http://proxy.test:3128") && entry.contains("=/etc/corp.pem")
    );
    assert!(warning.contains("leaves out ALL_PROXY") && !(entry + &warning).contains("hunter2"));
}

#[test]
#[ignore = "needs CCGM_TEST_DATA"]
fn real_data_transcript_yields_its_three_failures() {
    let sandbox = Sandbox::new();
    let text = std::fs::read(real_data("hook-events/transcript.jsonl")).unwrap();
    sandbox.file("~/.claude/projects/p/real.jsonl", text).run("dream run").success();
    let evidence = sandbox.json("~/.claude/dreaming/state/evidence/project.json");
    let clusters = evidence["clusters"].as_object().unwrap().values();
    assert_eq!(
        clusters.map(|cluster| cluster["failure"]["subject"].as_str().unwrap()).collect::<Vec<_>>(),
        [
            "ls missing.txt",
            "String to replace not found in file. String: absent",
            "touch other.txt"
        ]
    );
}

#[test]
#[ignore = "needs CCGM_TEST_CLIENT"]
fn real_client_learns_from_its_own_transcripts() {
    isolated(|client| {
        let sandbox = Sandbox::new();
        sandbox.file("~/.claude/settings.json", r#"{"env": {"CCGM_LEARNINGS_INJECT": "1"}}"#);
        sandbox.run("install --add dreaming --yes").success();
        sandbox.script("check", "#!/bin/sh\n[ -n \"$1\" ] || { echo no network; exit 1; }\n");
        let bash = |command: &str| Turn::Call("Bash", json!({ "command": command }));
        for _ in 0..2 {
            client.run(
                &sandbox,
                "--allowedTools Bash",
                &[bash("./check"), bash("./check --local")],
            );
        }
        sandbox.run("dream run").success();
        let apply = format!("dream apply {}", proposals(&sandbox)[0]["id"].as_str().unwrap());
        let lesson = "`./check` fails here (no network). Use `./check --local` instead.";

        let review = client.run(&sandbox, "", &[bash("ccgm dream list")]);
        assert!(review.results()[0].text.contains(lesson));
        let unasked =
            client.run(&sandbox, "--allowedTools Bash", &[bash(&format!("ccgm {apply}"))]);
        assert!(unasked.results()[0].is_error && !unasked.shown().contains(lesson));
        assert!(
            unasked.init()["slash_commands"].as_array().unwrap().contains(&json!("dream-apply"))
        );

        sandbox.run(&apply).success();
        assert_eq!(found(&sandbox, ""), [lesson]);
        assert!(client.run(&sandbox, "", &[]).shown_at(0).contains(lesson));
    });
}
