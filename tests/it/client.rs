//! The real Claude Code client, driven offline by a scripted Messages API.
//!
//! `CCGM_TEST_CLIENT` names the client; PATH is never searched for one. It runs with a sandbox's
//! HOME and cleared environment, in a network namespace that has only loopback.

use std::collections::VecDeque;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};
use snapbox::cmd::OutputAssert;

use crate::sandbox::{Output, Sandbox};

/// Set in the copy of the test binary that runs inside the namespace.
const INSIDE: &str = "CCGM_TEST_ISOLATED";

/// Runs `test` with the client. It must be the whole body of a `real_client_*` test, because that
/// test is started again, alone, in a new network namespace.
pub(crate) fn isolated(test: impl FnOnce(&Client)) {
    let program = std::env::var("CCGM_TEST_CLIENT").expect("CCGM_TEST_CLIENT names the client");
    if std::env::var_os(INSIDE).is_none() {
        return rerun_in_namespace();
    }
    let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
    let names = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    assert_eq!(names.collect::<Vec<_>>(), ["lo"], "the client may only run on loopback");
    test(&Client { program });
}

fn rerun_in_namespace() {
    let name = std::thread::current().name().unwrap().to_owned();
    let output = Command::new("unshare")
        .arg(if rustix::process::geteuid().is_root() { "-n" } else { "-rn" })
        .args(["sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--include-ignored", "--exact", &name])
        .env(INSIDE, "1")
        .output()
        .expect("unshare starts");
    let run = OutputAssert::new(output);
    assert!(run.stdout().contains("ok. 1 passed"), "{}{}", run.stdout(), run.stderr());
}

pub(crate) struct Client {
    program: String,
}

impl Client {
    /// The client in the sandbox's project, for subcommands that need no model: `plugin validate .`
    pub(crate) fn cli(&self, sandbox: &Sandbox, args: &str) -> snapbox::cmd::Command {
        let temp = sandbox.home.with_file_name("tmp");
        std::fs::create_dir_all(&temp).unwrap();
        (sandbox.command("timeout").args(["180", &self.program]).args(shlex::split(args).unwrap()))
            .env("TMPDIR", temp)
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .stdin("")
    }

    /// One `claude -p go ARGS`, in which the model takes the turns of `script` and then says "done".
    pub(crate) fn run(&self, sandbox: &Sandbox, args: &str, script: &[Turn]) -> Session {
        Session::record(self.cli(sandbox, &format!("-p go {args}")), script)
    }
}

/// One answer of the scripted model.
#[derive(Debug, Clone)]
pub(crate) enum Turn {
    /// Final text, which ends the model's turn.
    Say(&'static str),
    /// A tool's name and its input.
    Call(&'static str, Value),
}

/// What happened in one run of the client.
pub(crate) struct Session {
    /// The body of each request that offered tools, in order.
    pub(crate) requests: Vec<Value>,
    /// The client's `stream-json` output, hook events included.
    pub(crate) stream: Vec<Value>,
}

/// The outcome of a tool call, as the model is told it.
#[derive(Debug)]
pub(crate) struct ToolResult {
    pub(crate) text: String,
    pub(crate) is_error: bool,
}

impl Session {
    /// Runs a [`Client::cli`] command that has `-p PROMPT`, for tests that need their own prompt or
    /// environment.
    pub(crate) fn record(command: snapbox::cmd::Command, script: &[Turn]) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let command = command
            .args(["--output-format", "stream-json", "--verbose", "--include-hook-events"])
            .env("ANTHROPIC_BASE_URL", format!("http://{}", server.server_addr()))
            .env("ANTHROPIC_API_KEY", "dummy");
        let (output, requests) = std::thread::scope(|scope| {
            let api = scope.spawn(|| serve(&server, script.iter().collect()));
            let output = command.output();
            server.unblock();
            (output.unwrap(), api.join().unwrap())
        });
        let stdout = OutputAssert::new(output).success().stdout();
        let stream = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Self { requests, stream }
    }

    /// All text that the model had been shown when it took turn `index` of the script.
    pub(crate) fn shown_at(&self, index: usize) -> String {
        strings(&self.requests[index])
    }

    /// All text that the model had been shown by the end.
    pub(crate) fn shown(&self) -> String {
        self.shown_at(self.requests.len() - 1)
    }

    /// The opening line, which lists `slash_commands`, `skills`, `agents` and `permissionMode`.
    pub(crate) fn init(&self) -> &Value {
        self.stream.iter().find(|line| line["subtype"] == "init").expect("the client started")
    }

    /// One result for each [`Turn::Call`], in order.
    pub(crate) fn results(&self) -> Vec<ToolResult> {
        (self.stream.iter().filter(|line| line["type"] == "user"))
            .filter_map(|line| line["message"]["content"].as_array())
            .flatten()
            .filter(|block| block["type"] == "tool_result")
            .map(|block| ToolResult {
                text: strings(&block["content"]),
                is_error: block["is_error"] == true,
            })
            .collect()
    }
}

/// Every string in `value`, unescaped and one to a line.
fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

/// Answers until the server is unblocked. Only requests that offer tools use up the script.
fn serve(server: &tiny_http::Server, mut script: VecDeque<&Turn>) -> Vec<Value> {
    let mut requests = Vec::new();
    for mut request in server.incoming_requests() {
        if request.url().split('?').next() != Some("/v1/messages") {
            respond(request, "404 Not Found", "application/json", "{}");
            continue;
        }
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let turn = script.pop_front_if(|_| has_tools).unwrap_or(&Turn::Say("done"));
        let events = turn.events(requests.len(), &body["model"]);
        let stream =
            events.map(|e| format!("event: {}\ndata: {e}\n\n", e["type"].as_str().unwrap()));
        respond(request, "200 OK", "text/event-stream", &stream.concat());
        requests.extend(has_tools.then_some(body));
    }
    requests
}

/// tiny_http stalls on parallel keep-alive connections, and only its raw writer can close one.
fn respond(request: tiny_http::Request, status: &str, kind: &str, body: &str) {
    let headers = format!("Content-Type: {kind}\r\nContent-Length: {}", body.len());
    let response = format!("HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{body}");
    let mut writer = request.into_writer();
    // The client may have hung up on a side request; the test's own assertions judge the run.
    let _ = writer.write_all(response.as_bytes()).and_then(|()| writer.flush());
}

impl Turn {
    /// This turn as the server-sent events of the Messages API.
    fn events(&self, number: usize, model: &Value) -> [Value; 6] {
        let (block, delta, stop_reason) = match self {
            Self::Say(text) => (
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": text }),
                "end_turn",
            ),
            Self::Call(name, input) => (
                json!({ "type": "tool_use", "id": format!("toolu_{number:04}"), "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            ),
        };
        let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
        let message = json!({
            "id": format!("msg_{number:04}"), "type": "message", "role": "assistant",
            "model": model, "content": [], "usage": usage,
        });
        [
            json!({ "type": "message_start", "message": message }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
            json!({ "type": "message_stop" }),
        ]
    }
}

#[test]
#[ignore = "needs CCGM_TEST_CLIENT"]
fn real_client_follows_the_script_in_the_sandbox() {
    isolated(|client| {
        let sandbox = Sandbox::new();
        sandbox.file("CLAUDE.md", "Say \"pumpernickel\".");
        let call = Turn::Call("Bash", json!({ "command": "echo $HOME; ccgm slug A b" }));
        let session = client.run(&sandbox, "--allowedTools Bash", &[call, Turn::Say("bye")]);
        let results = session.results();
        assert_eq!(results[0].text, format!("{}\na-b\n", sandbox.home.display()));
        assert!(!results[0].is_error);
        assert!(session.shown_at(0).contains("Say \"pumpernickel\"."));
        assert!(session.shown().contains("\na-b"));
        assert_eq!(session.init()["cwd"], sandbox.project.to_str().unwrap());
    });
}
