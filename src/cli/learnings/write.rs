//! `ccgm learnings log`, and the commands that change a learning.

use std::process::ExitCode;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::base::jsonl;
use crate::builtin::learnings::event::{Confidence, LearningKind, LearningSource};
use crate::builtin::learnings::write::{Author, Denied, Draft, Dwell, Grounds, LearningChange};
use crate::builtin::learnings::{PlainName, Store};
use crate::cli::Env;
use crate::cli::console::{self, errln, outln};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Record a learning
    #[command(after_help = "Example:
  ccgm learnings log --type pitfall --tag db --content 'Quote the column named order'")]
    #[command(group = clap::ArgGroup::new("input").required(true).args(["content", "from_json", "stdin"]))]
    Log {
        /// What was learned, in a sentence or two
        #[arg(long, value_name = "TEXT", requires = "kind", allow_hyphen_values = true)]
        content: Option<String>,
        /// The learning as a JSON object: type, content, source, confidence, tags, files, key
        #[arg(long, value_name = "JSON", conflicts_with = "Details")]
        from_json: Option<String>,
        /// Read that JSON object from standard input
        #[arg(long, conflicts_with = "Details")]
        stdin: bool,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        by: By,
    },
    /// Note that a learning held, which renews it
    #[command(after_help = "Example:\n  ccgm learnings verify 3f9c2a71b0de")]
    Verify(TargetArgs),
    /// Note that a learning did not hold, which lowers its confidence
    #[command(after_help = "Example:\n  ccgm learnings contradict 3f9c2a71b0de")]
    Contradict(TargetArgs),
    /// Replace a learning, keeping its type, confidence, tags and files unless they are given
    #[command(after_help = "Example:
  ccgm learnings supersede 3f9c2a71b0de --content 'Use bun' --expected-sha SHA256")]
    Supersede {
        /// The new text
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        content: String,
        /// The hash of the old text, from `ccgm learnings show`
        #[arg(long, value_name = "SHA256")]
        expected_sha: String,
        /// Why it changed
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        details: Details,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Retire a learning that has no replacement
    #[command(
        after_help = "Example:\n  ccgm learnings deprecate 3f9c2a71b0de --expected-sha SHA256"
    )]
    Deprecate {
        /// The hash of its text, from `ccgm learnings show`
        #[arg(long, value_name = "SHA256")]
        expected_sha: String,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Cancel a delayed write that has not taken effect yet, by the id of its event
    #[command(after_help = "Example:\n  ccgm learnings withdraw 8d41c07e5a92")]
    #[command(mut_arg("dwell_hours", |arg| arg.hide(true)))]
    Withdraw(TargetArgs),
}

#[derive(Debug, clap::Args)]
pub(super) struct Details {
    /// What kind of learning it is
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<LearningKind>,
    /// Where it came from, least trusted first [default: observed]
    #[arg(long)]
    source: Option<LearningSource>,
    /// From 1 to 10 [default: 5]
    #[arg(long, value_name = "N")]
    confidence: Option<Confidence>,
    /// A word to find it by; repeatable
    #[arg(long)]
    tag: Vec<String>,
    /// A file that it is about, relative to the repository; repeatable
    #[arg(long, value_name = "PATH")]
    file: Vec<String>,
    /// A search shows the newest learning of each key and type [default: a hash of the text]
    #[arg(long)]
    key: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct TargetArgs {
    /// The id, from `ccgm learnings search` or `show`
    id: String,
    #[command(flatten)]
    by: By,
}

#[derive(Debug, clap::Args)]
pub(super) struct By {
    /// The project to write to, or _global [default: the one this folder belongs to]
    #[arg(long, value_name = "NAME")]
    project: Option<PlainName>,
    /// The Claude Code session that this comes from
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A session that supports it; repeatable
    #[arg(long, value_name = "ID")]
    evidence_session: Vec<String>,
    /// Mark the write as unattended; such a verify does not renew the learning
    #[arg(long)]
    auto: bool,
    /// Take effect only after this long, and allow `withdraw` until then
    #[arg(long, value_name = "HOURS")]
    dwell_hours: Option<Dwell>,
}

/// The object of `--from-json` and `--stdin`.
#[derive(Debug, Deserialize)]
struct Given {
    #[serde(flatten)]
    draft: Draft,
    project: Option<PlainName>,
    source_session: Option<String>,
    evidence_sessions: Option<Vec<String>>,
}

impl Command {
    pub(super) fn run(self, env: &Env, store: &Store) -> Result<ExitCode> {
        let (change, by) = self.into_change(env)?;
        let now = Timestamp::now();
        let writer = Author {
            project: by.project.unwrap_or_else(|| env.project_at(&env.cwd)),
            agent: env.agent()?,
            may_write_global: env.flag("CCGM_LEARNINGS_ADMIN"),
            provenance: Grounds {
                session: by.session,
                evidence_sessions: by.evidence_session,
                auto: by.auto,
                dwell_until: by.dwell_hours.map(|dwell| dwell.end(now)),
                ..Grounds::default()
            },
        };
        let (written, slug) = match store.write(&change, &writer, now) {
            Ok(written) => (written, writer.project),
            Err(error) => return error.downcast().map(report),
        };
        if let LearningChange::Withdraw(event) = &change {
            env.dreaming()?.note_withdrawal(event, &slug)?;
        }
        let receipt = match change {
            LearningChange::Add(_) => {
                json!({ "id": written.id, "path": written.path, "slug": slug })
            }
            LearningChange::Supersede { id, .. } => {
                json!({ "id": written.id, "supersedes": id, "slug": slug })
            }
            other => json!({ "id": written.id, "target_id": other.target(), "slug": slug }),
        };
        outln!("{receipt}");
        Ok(ExitCode::SUCCESS)
    }

    fn into_change(self, env: &Env) -> Result<(LearningChange, By)> {
        Ok(match self {
            Self::Log { content: Some(content), details, by, .. } => {
                (LearningChange::Add(details.draft(content)), by)
            }
            Self::Log { from_json, mut by, .. } => {
                let json = from_json.map_or_else(|| env.stdin(), |json| Ok(json.into_bytes()))?;
                let given: Given = serde_json::from_slice(jsonl::trim(&json)).context(
                    r#"give one object such as {"type": "tool", "content": "Use pnpm"}"#,
                )?;
                by.project = by.project.or(given.project);
                by.session = by.session.or(given.source_session);
                by.evidence_session.extend(given.evidence_sessions.unwrap_or_default());
                (LearningChange::Add(given.draft), by)
            }
            Self::Verify(TargetArgs { id, by }) => (LearningChange::Verify(id), by),
            Self::Contradict(TargetArgs { id, by }) => (LearningChange::Contradict(id), by),
            Self::Withdraw(TargetArgs { id, by }) => {
                (LearningChange::Withdraw(id), By { dwell_hours: None, ..by })
            }
            Self::Supersede {
                content,
                expected_sha,
                reason,
                details,
                target: TargetArgs { id, by },
            } => {
                let draft = details.draft(content);
                (LearningChange::Supersede { id, expected: Some(expected_sha), draft, reason }, by)
            }
            Self::Deprecate { expected_sha, target: TargetArgs { id, by } } => {
                (LearningChange::Deprecate { id, expected: Some(expected_sha) }, by)
            }
        })
    }
}

impl Details {
    fn draft(self, content: String) -> Draft {
        let Self { kind, source, confidence, tag: tags, file: files, key } = self;
        Draft { kind, source, content, confidence, tags, files, key }
    }
}

/// Scripts retry on a changed learning, so that refusal is JSON.
fn report(denied: Denied) -> ExitCode {
    let message = denied.to_string();
    match denied {
        Denied::Changed { current_id, current_sha256, .. } => {
            let report = json!({
                "error": message, "current_id": current_id, "current_sha256": current_sha256,
            });
            errln!("{report}");
            ExitCode::from(3)
        }
        Denied::Global => {
            console::error(message);
            ExitCode::from(4)
        }
    }
}
