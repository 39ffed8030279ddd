//! How often each skill, command, agent and MCP server was used, going by the transcripts.

use std::collections::HashMap;

use camino::Utf8Path;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use rayon::prelude::*;
use serde_json::Value;

use super::loads::{Loads, RowKind};
use crate::base::jsonl::Lines;
use crate::base::{fs, json};
use crate::model::claude::{mcp, transcript};
use crate::model::session::tokens;

pub(super) const DAYS: i64 = 30;
/// A row without any of these is not parsed. Most of a transcript is the results of tools.
const MARKS: [&str; 5] =
    ["\"tool_use\"", "command-name", "_delta\"", "\"content\":\"/", "\"text\":\"/"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Used {
    /// A skill or a command.
    Prompt(String),
    Agent(String),
    /// By the name that its tools have.
    Server(String),
}

impl Used {
    fn server(name: &str) -> Self {
        Self::Server(mcp::name_in_tools(None, name))
    }

    /// A tool's name, or a command with its arguments. A server may offer either.
    fn prompt(written: &str) -> Option<Self> {
        let name = written.split_whitespace().next()?.trim_start_matches('/');
        Some(
            mcp::split_tool(name)
                .map_or_else(|| Self::Prompt(name.into()), |parts| Self::server(parts.0)),
        )
    }
}

/// What one transcript records.
#[derive(Debug, Default)]
struct RecordedUses {
    /// Each use with its row's id and its place in the row. A resumed session repeats earlier rows.
    uses: Vec<(Option<(String, usize)>, Used)>,
    /// The characters that a server added to the context: its tools' names, or its instructions.
    listings: Vec<((Used, ServerPart), usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum ServerPart {
    Tools,
    Instructions,
}

/// Sets `uses` on the items, and `tokens` on the servers that a transcript has seen. The result is
/// the number of transcripts that were read, and why each of the others could not be.
pub(super) fn count(
    folder: &Utf8Path,
    now: Timestamp,
    loads: &mut Loads,
) -> (usize, Vec<fs::FileError>) {
    let since = now - SignedDuration::from_hours(24 * DAYS);
    let (mut paths, mut errors) = match transcript::all_in(folder) {
        Ok(paths) => (paths, Vec::new()),
        Err(error) => (Vec::new(), vec![error]),
    };
    paths.retain(|path| fs::modified(path).is_ok_and(|time| time >= since));
    let read: Vec<_> = paths.par_iter().map(|path| RecordedUses::read(path, since)).collect();
    let (transcripts, failed): (Vec<_>, Vec<_>) = read.into_iter().partition_result();
    errors.extend(failed);

    let all = || transcripts.iter().flat_map(|transcript| &transcript.uses);
    let identified = all().filter(|(id, _)| id.is_some()).unique();
    let uses =
        identified.chain(all().filter(|(id, _)| id.is_none())).map(|(_, used)| used).counts();
    let uses = |used: Used| uses.get(&used).copied().unwrap_or(0);
    let listings = transcripts.iter().flat_map(|transcript| transcript.listings.iter().cloned());
    let listings: HashMap<_, _> = listings.into_grouping_map().max();
    for (kind, rows) in loads {
        for row in rows {
            row.uses = match kind {
                RowKind::Skills | RowKind::Commands => {
                    let names = row.alias.iter().chain([&row.name]);
                    Some(names.map(|name| uses(Used::Prompt(name.clone()))).sum())
                }
                RowKind::Agents => Some(uses(Used::Agent(row.name.clone()))),
                RowKind::McpServers => {
                    let chars = [ServerPart::Tools, ServerPart::Instructions]
                        .map(|part| listings.get(&(Used::server(&row.name), part)).copied());
                    row.tokens = chars.into_iter().flatten().sum1().map(tokens::of_chars);
                    Some(uses(Used::server(&row.name)))
                }
                _ => None,
            };
        }
    }
    (transcripts.len(), errors)
}

impl RecordedUses {
    fn read(path: &Utf8Path, since: Timestamp) -> fs::Result<Self> {
        let marks = MARKS.map(memmem::Finder::new);
        let (mut transcript, mut lines) = (Self::default(), Lines::open(path)?);
        while let Some((_, line)) = lines.next()? {
            if marks.iter().all(|mark| mark.find(line).is_none()) {
                continue;
            }
            let row: Value = json::from_slice(line).unwrap_or_default();
            let time = row["timestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
            if time.is_none_or(|time| time >= since) {
                transcript.row(&row);
            }
        }
        Ok(transcript)
    }

    fn row(&mut self, row: &Value) {
        let content = &row["message"]["content"];
        let blocks = json::one_or_many(content);
        let read = match row["type"].as_str() {
            Some("assistant") => called,
            // The client repeats a skill's name in a meta row when the model calls it.
            Some("user") if row["isMeta"] != true => typed,
            Some("attachment") => return self.attachment(&row["attachment"]),
            _ => return,
        };
        self.uses.extend(blocks.iter().enumerate().filter_map(|(index, block)| {
            Some((row["uuid"].as_str().map(|id| (id.to_owned(), index)), read(block)?))
        }));
    }

    fn attachment(&mut self, attachment: &Value) {
        let texts =
            |key| attachment[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        let (part, listed) = match attachment["type"].as_str() {
            Some("deferred_tools_delta") => (ServerPart::Tools, "addedLines"),
            Some("mcp_instructions_delta") => (ServerPart::Instructions, "addedBlocks"),
            _ => return,
        };
        let sizes = texts("addedNames").zip(texts(listed)).filter_map(|(name, text)| {
            let server = if part == ServerPart::Tools { mcp::split_tool(name)?.0 } else { name };
            Some(((Used::server(server), part), text.chars().count() + "\n".len()))
        });
        self.listings.extend(sizes.into_grouping_map().sum());
    }
}

/// What a block of the model's message calls.
fn called(block: &Value) -> Option<Used> {
    let input = |key: &str| block["input"][key].as_str();
    match block["name"].as_str().filter(|_| block["type"] == "tool_use")? {
        "Skill" | "SlashCommand" => Used::prompt(input("skill").or(input("command"))?),
        "Agent" | "Task" => Some(Used::Agent(input("subagent_type")?.to_owned())),
        "ReadMcpResourceTool" => input("server").map(Used::server),
        tool => mcp::split_tool(tool).map(|(server, _)| Used::server(server)),
    }
}

/// The command that a user typed. The client records it in tags at the start of the prompt, or as
/// it was typed if the skill has `context: fork`.
fn typed(block: &Value) -> Option<Used> {
    let text = block.as_str().or(block["text"].as_str())?;
    if text.starts_with('/') {
        return Used::prompt(text);
    }
    let text = Some(text).filter(|text| text.starts_with("<command-"))?;
    Used::prompt(text.split_once("<command-name>")?.1.split_once("</command-name>")?.0)
}
