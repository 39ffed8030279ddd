//! What the client reads in a Markdown file: its text, its imports and its shell commands.

use camino::Utf8PathBuf;

use super::{FileType, ModuleFile};
use crate::base::diagnostic::Span;
use crate::model::claude::component::Kind;
use crate::model::claude::{inline_command, memory};
use crate::model::config::Layout;

/// A file's body read as instructions. Every session that holds the file shares one reading.
#[derive(Debug, Clone, Default)]
pub(super) struct MemoryText {
    chars: usize,
    /// Each `@path`, with its text.
    paths: Vec<(Span, String)>,
    imports: Vec<Import>,
}

/// An `@path` that stays inside the Claude folder.
#[derive(Debug, Clone)]
pub(crate) struct Import {
    pub(crate) span: Span,
    pub(crate) target: Utf8PathBuf,
}

impl ModuleFile {
    /// The text below the front matter. A binary file has none.
    pub(crate) fn body(&self) -> &str {
        self.source.as_ref().map_or("", |source| &source.text[self.front_matter.body_start..])
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        self.component.as_ref().map(|component| component.kind)
    }

    /// Whether the client reads this file as instructions, and so follows its imports.
    pub(crate) fn is_instructions(&self) -> bool {
        matches!(self.kind(), Some(Kind::Memory | Kind::Rule))
    }

    pub(crate) fn is_output_style(&self) -> bool {
        if self.layout.is_in_place() {
            return self.entry.kind == Some(FileType::Content);
        }
        self.entry.target.starts_with("output-styles") && self.is_markdown()
    }

    /// Whether it belongs to a subfolder of a project.
    pub(crate) fn is_nested(&self) -> bool {
        self.component.as_ref().is_some_and(|component| component.nested_in.is_some())
    }

    /// Whether the client loads it only once Claude works on certain files.
    pub(crate) fn is_deferred(&self) -> bool {
        let may_have_paths = matches!(self.kind(), Some(Kind::Rule | Kind::Skill));
        self.is_nested() || (may_have_paths && self.front_matter.is_scoped())
    }

    /// How many characters reach the model when the file is loaded whole.
    pub(crate) fn loaded_chars(&self) -> usize {
        self.memory().chars
    }

    /// Each `@path` as it is written, wherever it leads.
    pub(crate) fn import_paths(&self) -> impl Iterator<Item = (Span, &str)> {
        self.memory().paths.iter().map(|(span, path)| (span.clone(), path.as_str()))
    }

    pub(crate) fn imports(&self) -> &[Import] {
        &self.memory().imports
    }

    /// The shell commands that run when this skill or command is invoked.
    pub(crate) fn inline_commands(&self) -> impl Iterator<Item = (Span, &str)> {
        let spans = self.inline_commands.get_or_init(|| inline_command::spans(self.body()));
        spans.iter().map(|span| (self.span_in_file(span.clone()), &self.body()[span.clone()]))
    }

    pub(super) fn memory(&self) -> &MemoryText {
        self.memory.get_or_init(|| {
            if self.bytes().len() > memory::MAX_BYTES {
                return MemoryText::default();
            }
            let paths = memory::imports(self.body()).into_iter();
            let paths = Vec::from_iter(
                paths.map(|path| (self.span_in_file(path.span()), path.to_string())),
            );
            // A project's own files say nothing of what the user's Claude folder holds.
            let inside = paths
                .iter()
                .filter(|(_, path)| self.layout != Layout::Project || !path.starts_with('~'));
            let imports = inside.filter_map(|(span, path)| {
                Some(Import {
                    span: span.clone(),
                    target: memory::resolve(&self.entry.target, path)?,
                })
            });
            MemoryText {
                chars: memory::loaded_chars(self.body()),
                imports: imports.collect(),
                paths,
            }
        })
    }
}
