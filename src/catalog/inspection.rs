//! What can be learnt from one module's files alone. It is kept with the module, so that checking
//! again after a save reads only the module that changed.

use camino::Utf8PathBuf;

use crate::diagnostic::{Diagnostic, Span};

#[derive(Debug, Default)]
pub(crate) struct Inspection {
    pub(crate) findings: Vec<Diagnostic>,
    /// What the files expect to find once installed. Only the whole catalogue can say if they will.
    pub(crate) references: Vec<Reference>,
}

/// A place in a file that names a path in the Claude folder.
#[derive(Debug)]
pub(crate) struct Reference {
    /// An index into the module's `files`.
    pub(crate) file: usize,
    pub(crate) span: Span,
    pub(crate) target: Utf8PathBuf,
    pub(crate) usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// `~/.claude/...` anywhere in the text.
    Mention,
    /// A relative Markdown link.
    Link,
    /// The first word of a hook's command.
    Program,
    /// What a hook's command hands to an interpreter.
    Script,
}
