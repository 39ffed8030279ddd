//! The code that a session can run besides its hooks and its MCP servers.

use camino::Utf8PathBuf;

use super::{Cause, FileSpan, LayerModule, Session, Setting, Status};
use crate::base::diagnostic::{Diagnostic, Rule, Source, Span};
use crate::base::fs;
use crate::model::catalog::ExtensionKind;
use crate::model::claude::command::CommandLine;
use crate::model::claude::component::Kind;

/// The settings whose value is a command, or an object that has one.
#[rustfmt::skip]
const HELPERS: [&str; 11] = [
    "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "customHeadersHelper",
    "fileSuggestion", "gcpAuthRefresh", "otelHeadersHelper", "processWrapper", "proxyAuthHelper",
    "statusLine", "subagentStatusLine",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ProgramKind {
    /// A command that a setting such as `statusLine`, or a server's `headersHelper`, names.
    Helper,
    /// A `` !`COMMAND` `` in a skill or a command. It runs when that is invoked, and no PreToolUse
    /// hook sees it.
    InlineCommand,
    #[strum(serialize = "LSP server")]
    LspServer,
    Monitor,
    /// Code of a plugin that the client loads into itself.
    #[strum(serialize = "hook module")]
    HookModule,
    /// A file in a plugin's `bin/`, which joins the PATH of the Bash tool.
    Executable,
}

#[derive(Debug, Clone)]
pub(crate) struct Program<'a> {
    pub(crate) kind: ProgramKind,
    pub(crate) status: Status<'a>,
    /// The key of its setting, the name of its prompt, or its own name.
    pub(crate) name: String,
    /// `None` for a file that is itself the program.
    pub(crate) command: Option<CommandLine<'a>>,
    pub(crate) owner: LayerModule<'a>,
    pub(crate) source: &'a Source,
    pub(crate) span: Span,
}

impl<'a> Program<'a> {
    /// Such as "statusLine" or "LSP server go".
    pub(crate) fn title(&self) -> String {
        match self.kind {
            ProgramKind::Helper => self.name.clone(),
            ProgramKind::InlineCommand => format!("command in /{}", self.name),
            kind => format!("{kind} {}", self.name),
        }
    }

    /// The file that declares it.
    pub(crate) fn path(&self) -> Utf8PathBuf {
        fs::normalize(&self.owner.root.join(&self.source.path))
    }

    pub(crate) fn finding(&self, rule: &'static Rule, message: String, help: String) -> Diagnostic {
        Diagnostic {
            path: self.path(),
            ..rule.at_span(self.source, self.span.clone(), message, help)
        }
    }

    fn in_shell(
        kind: ProgramKind,
        name: &str,
        line: &'a str,
        at: FileSpan<'a>,
        status: Status<'a>,
    ) -> Option<Self> {
        Some(Self {
            kind,
            status,
            name: name.to_owned(),
            command: Some(CommandLine::Shell(line)),
            owner: at.file.owner(),
            source: at.file.file.source.as_ref()?,
            span: at.span,
        })
    }
}

impl<'a> Session<'a> {
    pub(crate) fn programs(&self) -> Vec<Program<'a>> {
        let mut programs = self.helpers();
        programs.extend(self.headers_helpers());
        programs.extend(self.inline_commands());
        programs.extend(self.extensions());
        programs
    }

    /// The commands that the settings name.
    pub(crate) fn helpers(&self) -> Vec<Program<'a>> {
        let mut programs = Vec::new();
        for settings in &self.settings.files {
            for key in HELPERS {
                let file = settings.file;
                let Some(value) = file.get(&[key]) else { continue };
                let node = value.get("command").unwrap_or(value);
                let status = settings.status.clone().or(|| {
                    let winner = self.settings.get(&[key]).filter(|set| !set.file.is(file));
                    let at = winner.map(Setting::at)?;
                    Some(Status::Hidden(Cause::new("a stronger file sets it too", Some(at))))
                });
                let Some(line) = node.as_str() else { continue };
                let at = file.at(&node.span);
                programs.extend(Program::in_shell(ProgramKind::Helper, key, line, at, status));
            }
        }
        programs
    }

    fn headers_helpers(&self) -> impl Iterator<Item = Program<'a>> {
        self.servers().into_iter().filter_map(|server| {
            let node = server.member.value.get("headersHelper")?;
            let (name, line) = (format!("headersHelper of {}", server.name), node.as_str()?);
            let at = server.at.file.at(&node.span);
            Program::in_shell(ProgramKind::Helper, &name, line, at, server.status)
        })
    }

    fn inline_commands(&self) -> Vec<Program<'a>> {
        let switch = self.settings.switch("disableSkillShellExecution");
        let mut programs = Vec::new();
        for prompt in self.prompts().into_iter().filter(|prompt| prompt.kind != Kind::Agent) {
            let status = prompt.status.or(|| switch.clone().map(Status::Disabled));
            for (span, line) in prompt.file.file.inline_commands() {
                let (kind, at) = (ProgramKind::InlineCommand, prompt.file.at(&span));
                programs.extend(Program::in_shell(kind, &prompt.name, line, at, status.clone()));
            }
        }
        programs
    }

    /// What only a plugin can bring.
    fn extensions(&self) -> Vec<Program<'a>> {
        let status = self.why_nothing_loads().map_or(Status::Active, Status::Disabled);
        let mut programs = Vec::new();
        for &owner in &self.modules {
            for extension in &owner.module.extensions {
                let node = &extension.node;
                let command = CommandLine::of(node);
                let (kind, command) = match extension.kind {
                    ExtensionKind::LspServer => {
                        (ProgramKind::LspServer, CommandLine::without_shell(node))
                    }
                    ExtensionKind::Monitor => (ProgramKind::Monitor, command),
                    ExtensionKind::HookModule => (ProgramKind::HookModule, None),
                    ExtensionKind::Program => (ProgramKind::Executable, None),
                    ExtensionKind::Setting if command.is_some() => (ProgramKind::Helper, command),
                    ExtensionKind::Setting => continue,
                };
                let (name, source) = (extension.name.clone(), &extension.source);
                let span = node.get("command").unwrap_or(node).span.clone();
                programs.push(Program {
                    kind,
                    status: status.clone(),
                    name,
                    command,
                    owner,
                    source,
                    span,
                });
            }
        }
        programs
    }
}
