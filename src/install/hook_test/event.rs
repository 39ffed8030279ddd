//! The JSON that Claude Code would send to the hooks of a case.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::scratch::{SESSION_ID, Scratch};
use crate::base::fs;
use crate::base::json::map_strings;
use crate::model::catalog::hook_tests::HookTest;
use crate::model::claude::hook::TOOL_EVENTS;

/// The keys of a tool's input that the client makes absolute before any hook sees them.
const PATH_KEYS: [&str; 2] = ["file_path", "notebook_path"];
const PROMPT_ID: &str = "00000000-0000-4000-8000-000000000002";
const TOOL_USE_ID: &str = "toolu_test0001";

/// The input of the hooks of one case.
#[derive(Debug)]
pub(super) struct Input<'a> {
    /// The name of the event.
    pub(super) name: &'a str,
    /// The folder that the session is in.
    pub(super) cwd: Utf8PathBuf,
    pub(super) json: Value,
}

impl<'a> Input<'a> {
    pub(super) fn new(case: &'a HookTest, scratch: &Scratch) -> Self {
        let name = case.event.get_ref().as_str();
        let expanded = |table: Value| map_strings(&table, |text| scratch.expand(text));
        let mut fields = expanded(case.fields.clone().into());
        let absolute = |base: &Utf8Path, path: &str| {
            fs::normalize(&base.join(fs::expand_home(path, &scratch.home)))
        };
        let cwd = absolute(&scratch.project, fields["cwd"].as_str().unwrap_or_default());
        fields["cwd"] = cwd.as_str().into();
        let mut json = json!({
            "session_id": SESSION_ID,
            "transcript_path": scratch.transcript,
            "cwd": cwd,
        });
        overlay(&mut json, turn(name));
        json["hook_event_name"] = name.into();
        if let Some(tool) = &case.tool {
            let mut input = expanded(case.input.clone().into());
            for key in PATH_KEYS {
                if let Some(Value::String(path)) = input.get_mut(key) {
                    *path = absolute(&cwd, path).into_string();
                }
            }
            if tool.get_ref() == "Edit" && input.get("replace_all").is_none() {
                input["replace_all"] = false.into();
            }
            overlay(&mut json, json!({ "tool_name": tool.get_ref(), "tool_input": input }));
        }
        let prompt = case.prompt.as_ref().map(|prompt| scratch.expand(prompt.get_ref()));
        let own = own_fields(name, &json, &prompt.unwrap_or_default());
        overlay(&mut json, own);
        overlay(&mut json, fields);
        Self { name, cwd, json }
    }

    /// The value that the event compares its matchers with, unless it runs all of its hooks.
    pub(super) fn subject(&self) -> Option<&str> {
        let key = match self.name {
            name if TOOL_EVENTS.contains(&name) => "tool_name",
            "SessionStart" | "ConfigChange" => "source",
            "SessionEnd" => "reason",
            "Setup" | "PreCompact" | "PostCompact" => "trigger",
            "SubagentStart" | "SubagentStop" => "agent_type",
            "Notification" => "notification_type",
            "InstructionsLoaded" => "load_reason",
            "StopFailure" => "error",
            "UserPromptExpansion" => "command_name",
            "Elicitation" | "ElicitationResult" => "mcp_server_name",
            "FileChanged" => return self.json["file_path"].as_str()?.rsplit('/').next(),
            _ => return None,
        };
        Some(self.json[key].as_str().unwrap_or_default())
    }
}

/// Objects are joined key by key. Any other value of `top` replaces the one in `base`.
fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}

/// What an event says about the turn that it happens in.
fn turn(event: &str) -> Value {
    let is_models = matches!(event, "PostToolBatch" | "Stop" | "SubagentStop");
    match event {
        _ if is_models || TOOL_EVENTS.contains(&event) => json!({
            "prompt_id": PROMPT_ID,
            "permission_mode": "default",
            "effort": { "level": "medium" },
            "model": "claude-test",
            "context_window": { "context_window_size": 200_000 },
        }),
        "UserPromptSubmit" | "UserPromptExpansion" => {
            json!({ "prompt_id": PROMPT_ID, "permission_mode": "default" })
        }
        "SessionStart" | "Setup" | "InstructionsLoaded" => json!({}),
        _ => json!({ "prompt_id": PROMPT_ID }),
    }
}

/// The keys that only this event has, with their most usual values.
fn own_fields(event: &str, so_far: &Value, prompt: &str) -> Value {
    match event {
        "PreToolUse" => json!({ "tool_use_id": TOOL_USE_ID }),
        "PermissionRequest" => json!({ "permission_suggestions": [] }),
        "PermissionDenied" => json!({ "tool_use_id": TOOL_USE_ID, "reason": "" }),
        "PostToolUse" => json!({
            "tool_response": response(&so_far["tool_name"], &so_far["tool_input"]),
            "tool_use_id": TOOL_USE_ID,
            "duration_ms": 1,
        }),
        "PostToolUseFailure" => json!({
            "tool_use_id": TOOL_USE_ID, "error": "Exit code 1", "is_interrupt": false, "duration_ms": 1,
        }),
        "PostToolBatch" => json!({ "tool_calls": [] }),
        "UserPromptSubmit" | "UserPromptExpansion" => json!({ "prompt": prompt }),
        "SessionStart" => json!({ "source": "startup" }),
        "SessionEnd" => json!({ "reason": "other" }),
        "Setup" => json!({ "trigger": "init" }),
        "Stop" => json!({
            "stop_hook_active": false, "last_assistant_message": "Done.",
            "background_tasks": [], "session_crons": [],
        }),
        "SubagentStart" => json!({ "agent_id": "a0001", "agent_type": "general-purpose" }),
        "SubagentStop" => json!({
            "stop_hook_active": false, "agent_id": "a0001", "agent_type": "general-purpose",
            "agent_transcript_path": so_far["transcript_path"], "last_assistant_message": "Done.",
        }),
        "PreCompact" => json!({ "trigger": "manual", "custom_instructions": null }),
        "PostCompact" => json!({ "trigger": "manual", "compact_summary": "" }),
        "Notification" => json!({
            "message": "Claude is waiting for your input", "notification_type": "idle_prompt",
        }),
        "InstructionsLoaded" => json!({
            "file_path": format!("{}/CLAUDE.md", so_far["cwd"].as_str().unwrap_or_default()),
            "memory_type": "Project", "load_reason": "session_start",
        }),
        _ => json!({}),
    }
}

/// What a tool answers when it succeeds and has nothing to report.
fn response(tool: &Value, input: &Value) -> Value {
    match tool.as_str() {
        Some("Bash") => json!({
            "stdout": "", "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": false,
        }),
        Some("Write") => json!({
            "type": "create", "filePath": input["file_path"], "content": input["content"],
            "structuredPatch": [], "originalFile": null, "userModified": false,
        }),
        Some("Edit") => json!({
            "filePath": input["file_path"], "oldString": input["old_string"],
            "newString": input["new_string"], "originalFile": input["old_string"],
            "structuredPatch": [], "userModified": false, "replaceAll": input["replace_all"],
        }),
        _ => json!({}),
    }
}
