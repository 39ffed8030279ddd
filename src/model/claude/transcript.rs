//! The transcripts of sessions, which hold one JSON row a line. Most rows are of no interest, and
//! many are of no known type.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::base::jsonl::Lines;
use crate::base::{fs, json};

/// Every `PROJECT/SESSION.jsonl` and `PROJECT/SESSION/subagents/**/*.jsonl` in `projects`.
pub(crate) fn all_in(projects: &Utf8Path) -> fs::Result<Vec<Utf8PathBuf>> {
    let mut paths = Vec::new();
    for project in fs::list(projects)?.iter().map(|name| projects.join(name)) {
        for path in fs::list(&project)?.iter().map(|name| project.join(name)) {
            let subagents = path.join("subagents");
            if subagents.is_dir() {
                paths.extend(fs::walk(&subagents)?.into_iter().map(|file| subagents.join(file)));
            }
            paths.push(path);
        }
    }
    paths.retain(|path| path.extension() == Some("jsonl"));
    Ok(paths)
}

/// Which session a transcript records, and where it ran.
#[derive(Debug, Deserialize)]
pub(crate) struct TranscriptStart {
    #[serde(rename = "sessionId")]
    pub(crate) session: Option<String>,
    pub(crate) cwd: Utf8PathBuf,
}

/// From the first row that names a folder. A transcript opens with rows that name none.
pub(crate) fn origin(transcript: &Utf8Path) -> fs::Result<Option<TranscriptStart>> {
    let mut lines = Lines::open(transcript)?;
    while let Some((_, line)) = lines.next()? {
        if let Ok(origin) = json::from_slice(line) {
            return Ok(Some(origin));
        }
    }
    Ok(None)
}

/// The row about one run of a hook. A run that succeeds and prints nothing has none.
#[derive(Debug)]
pub(crate) struct HookRow<'a> {
    pub(crate) event: Option<&'a str>,
    /// The event and what it was about, as in `PreToolUse:Bash`.
    pub(crate) name: Option<&'a str>,
    /// The hook's `statusMessage`, or else its command. The row of an async hook has neither.
    pub(crate) label: Option<&'a str>,
    pub(crate) status: Option<i64>,
    pub(crate) outcome: HookOutcome,
    pub(crate) error: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HookOutcome {
    /// The client saw nothing wrong. It does not look at the status of an async hook.
    Ended,
    Failed,
    TimedOut,
    Blocked,
}

impl<'a> HookRow<'a> {
    pub(crate) fn of(row: &'a Value) -> Option<Self> {
        let hook = &row["attachment"];
        let (outcome, error) = match hook["type"].as_str()? {
            "hook_success" | "async_hook_response" => (HookOutcome::Ended, text(&hook["stderr"])),
            "hook_non_blocking_error" => (HookOutcome::Failed, text(&hook["stderr"])),
            // Without `timedOut`, the user has interrupted it.
            "hook_cancelled" if hook["timedOut"] == true => {
                let seconds = hook["timeoutMs"].as_f64().unwrap_or_default() / 1000.0;
                (HookOutcome::TimedOut, format!("no answer within {seconds} s"))
            }
            "hook_blocking_error" => {
                (HookOutcome::Blocked, text(&hook["blockingError"]["blockingError"]))
            }
            _ => return None,
        };
        let [event, name, label] =
            ["hookEvent", "hookName", "command"].map(|key| hook[key].as_str());
        Some(Self { event, name, label, status: hook["exitCode"].as_i64(), outcome, error })
    }
}

/// The blocks of one type, such as `tool_use`, in the content of a message.
pub(crate) fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// Content is a string or a list of blocks.
pub(crate) fn text(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(_) => blocks(content, "text").map(|block| text(&block["text"])).join("\n"),
        other => other.to_string(),
    }
}
