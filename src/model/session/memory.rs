//! The instructions that Claude is given whole: CLAUDE.md, rules, what those import, the output
//! style and the index of its auto memory.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;

use super::{Cause, FileSpan, LayerFile, Origin, Session, Status, tokens};
use crate::base::diagnostic::Span;
use crate::base::fs;
use crate::model::claude::front_matter::FrontMatter;
use crate::model::claude::memory::{self, MAX_BYTES, MAX_HOPS};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstructionsKind {
    /// CLAUDE.md, AGENTS.md or a rule.
    File,
    /// A file that this many `@path` imports lead to.
    Import(usize),
    OutputStyle,
    /// The `MEMORY.md` in which Claude keeps its own notes about a project.
    AutoMemory,
}

#[derive(Debug, Clone)]
pub(crate) struct Instructions<'a> {
    pub(crate) kind: InstructionsKind,
    pub(crate) origin: Origin,
    /// Where the client finds it.
    pub(crate) location: Utf8PathBuf,
    /// `None` for a file of the machine that lies in no layer.
    pub(crate) file: Option<LayerFile<'a>>,
    /// The `@path` or the setting that brings it in, if that stands in a layer.
    pub(crate) named_at: Option<FileSpan<'a>>,
    pub(crate) status: Status<'a>,
    /// Whether it loads only once Claude works on certain files.
    pub(crate) is_deferred: bool,
    /// The numbers of the lines at its end that the client leaves out.
    pub(crate) lost_lines: Range<usize>,
    /// How many of its characters reach the model.
    chars: usize,
}

impl<'a> Instructions<'a> {
    /// What it adds to every session.
    pub(crate) fn tokens(&self) -> usize {
        if self.loads_at_start() { tokens::of_chars(self.chars) } else { 0 }
    }

    pub(crate) fn loads_at_start(&self) -> bool {
        self.status.is_active() && !self.is_deferred
    }

    fn new(kind: InstructionsKind, origin: Origin, location: Utf8PathBuf) -> Self {
        let status = Status::Active;
        Self {
            kind,
            origin,
            location,
            file: None,
            named_at: None,
            status,
            is_deferred: false,
            lost_lines: 0..0,
            chars: 0,
        }
    }

    fn of_file(kind: InstructionsKind, file: LayerFile<'a>) -> Self {
        let empty = Self::new(kind, file.origin, file.location());
        Self { file: Some(file), chars: file.file.loaded_chars(), ..empty }
    }
}

/// Follows imports breadth first, so that each file is reached by its fewest hops.
struct MemoryReader<'s, 'a> {
    session: &'s Session<'a>,
    excluded: GlobSet,
    /// Why no instructions load, if that is so.
    switched_off: Option<Cause<'a>>,
    /// Filled when the first import is followed.
    by_location: HashMap<Utf8PathBuf, LayerFile<'a>>,
    seen: HashSet<Utf8PathBuf>,
    /// The imports that have not been followed yet, each with its number of hops.
    pending: VecDeque<(Instructions<'a>, usize)>,
    found: Vec<Instructions<'a>>,
}

impl<'a> Session<'a> {
    pub(crate) fn memory(&self) -> Vec<Instructions<'a>> {
        let patterns = self.settings.list(&["claudeMdExcludes"]).filter_map(|glob| {
            GlobBuilder::new(glob.node.as_str()?).literal_separator(true).build().ok()
        });
        let mut reader = MemoryReader {
            session: self,
            excluded: GlobSet::new(patterns).unwrap_or_default(),
            switched_off: self.memory_switch(),
            by_location: HashMap::new(),
            seen: HashSet::new(),
            pending: VecDeque::new(),
            found: Vec::new(),
        };
        let files = self.files().filter(|found| found.file.is_instructions());
        let (nested, top): (Vec<_>, Vec<_>) = files.partition(|found| found.file.is_nested());
        reader.read(top);
        reader.read(nested);
        reader.found.into_iter().chain(self.output_style()).chain(self.auto_memory()).collect()
    }

    /// Why no CLAUDE.md, rule or auto memory loads, if that is so.
    pub(crate) fn memory_switch(&self) -> Option<Cause<'a>> {
        self.why_nothing_loads().or_else(|| self.switch("CLAUDE_CODE_DISABLE_CLAUDE_MDS", |_| true))
    }

    /// The style that `outputStyle` selects, unless it is a built-in one. The project's beats the
    /// user's.
    fn output_style(&self) -> Option<Instructions<'a>> {
        let setting = self.settings.get(&["outputStyle"])?;
        let is_selected = |found: &LayerFile<'_>| {
            let own = found.file.front_matter.text("name").or(found.file.path.file_stem());
            let name = found.module.plugin_name().into_iter().chain(own).join(":");
            found.file.is_output_style() && setting.node.as_str() == Some(&name)
        };
        let file = self.files().filter(is_selected).max_by_key(|found| found.origin)?;
        Some(Instructions {
            named_at: Some(setting.at()),
            status: self.why_nothing_loads().map_or(Status::Active, Status::Disabled),
            ..Instructions::of_file(InstructionsKind::OutputStyle, file)
        })
    }

    fn auto_memory(&self) -> Option<Instructions<'a>> {
        let (machine, state) = (self.machine?, self.state?);
        let folder = match self.settings.text(&["autoMemoryDirectory"]) {
            Some(folder) => fs::expand_home(folder, &machine.home),
            None => machine.project_data(&state.project).join("memory"),
        };
        let location = folder.join("MEMORY.md");
        let text = fs::read_text(&location).ok()?;
        let loaded = memory::loaded_index(text.trim());
        let chars = loaded.chars().count();
        let blank_lines = text[..text.len() - text.trim_start().len()].matches('\n').count();
        let lost_lines =
            blank_lines + loaded.lines().count() + 1..text.trim_end().lines().count() + 1;
        let setting = self.settings.get(&["autoMemoryEnabled"]).filter(|set| !set.is_true());
        let cause = (self.memory_switch())
            .or_else(|| self.switch("CLAUDE_CODE_DISABLE_AUTO_MEMORY", |_| true))
            .or_else(|| Some(Cause::new("`autoMemoryEnabled` is off", Some(setting?.at()))));
        let status = cause.map_or(Status::Active, Status::Disabled);
        let empty = Instructions::new(InstructionsKind::AutoMemory, Origin::Local, location);
        Some(Instructions { status, lost_lines, chars, ..empty })
    }
}

impl<'a> MemoryReader<'_, 'a> {
    /// Adds files of instructions, and then all that they import.
    fn read(&mut self, files: Vec<LayerFile<'a>>) {
        for found in files {
            let mut instructions = Instructions::of_file(InstructionsKind::File, found);
            instructions.is_deferred = found.file.is_nested();
            instructions.status = self.status(&instructions, found.file.bytes().len());
            // A rule with `paths` waits for a matching file, but its imports load at once.
            self.queue_imports(&instructions, 1, found.file.import_paths());
            instructions.is_deferred = found.file.is_deferred();
            if instructions.is_deferred || self.is_new(&instructions.location) {
                self.found.push(instructions);
            }
        }
        while let Some((import, hops)) = self.pending.pop_front() {
            self.follow(import, hops);
        }
    }

    fn follow(&mut self, mut instructions: Instructions<'a>, hops: usize) {
        if !self.is_new(&instructions.location) {
            return;
        }
        if self.by_location.is_empty() {
            self.by_location.extend(self.session.files().map(|found| (found.location(), found)));
        }
        if let Some(&found) = self.by_location.get(&instructions.location) {
            (instructions.file, instructions.chars) = (Some(found), found.file.loaded_chars());
            instructions.status = self.status(&instructions, found.file.bytes().len());
            self.queue_imports(&instructions, hops + 1, found.file.import_paths());
        } else {
            let on_disk = self.session.machine.map(|_| fs::read_text(&instructions.location));
            let Some(Ok(text)) = on_disk else { return };
            let body = &text[FrontMatter::parse(&text).body_start..];
            instructions.chars = memory::loaded_chars(body);
            instructions.status = self.status(&instructions, text.len());
            let imports =
                memory::imports(body).into_iter().map(|path| (path.span(), path.as_str()));
            self.queue_imports(&instructions, hops + 1, imports);
        }
        self.found.push(instructions);
    }

    fn queue_imports<'t>(
        &mut self,
        importer: &Instructions<'a>,
        hops: usize,
        imports: impl Iterator<Item = (Span, &'t str)>,
    ) {
        if !importer.status.is_active() {
            return;
        }
        let home = self.session.home();
        self.pending.extend(imports.map(|(span, written)| {
            let location = memory::locate(&importer.location, written, home);
            let instructions = Instructions {
                named_at: importer.file.map(|file| file.at(&span)),
                is_deferred: importer.is_deferred,
                ..Instructions::new(InstructionsKind::Import(hops), importer.origin, location)
            };
            (instructions, hops)
        }));
    }

    /// Whether the file at `location` is met for the first time, by this path or through a link.
    fn is_new(&mut self, location: &Utf8Path) -> bool {
        let is_on_disk = self.session.machine.is_some();
        self.seen.insert(if is_on_disk { fs::resolve(location) } else { location.to_owned() })
    }

    fn status(&self, instructions: &Instructions<'a>, bytes: usize) -> Status<'a> {
        let Instructions { kind, origin, location, named_at, .. } = instructions;
        let cause = |reason: &str| Cause::new(reason, named_at.clone());
        if let Some(cause) = &self.switched_off {
            Status::Disabled(cause.clone())
        } else if *origin != Origin::Managed && self.excluded.is_match(location) {
            let setting = self.session.settings.get(&["claudeMdExcludes"]);
            let at = setting.map(|setting| setting.at());
            Status::Disabled(Cause::new("`claudeMdExcludes` leaves it out", at))
        } else if bytes > MAX_BYTES {
            Status::Dropped(cause("it is too large"))
        } else if matches!(kind, InstructionsKind::Import(hops) if *hops > MAX_HOPS) {
            Status::Dropped(cause("it is too many imports deep"))
        } else if *kind != InstructionsKind::File && !self.may_import(*origin, location) {
            Status::Disabled(cause("an import from outside the project needs approval"))
        } else {
            Status::Active
        }
    }

    fn may_import(&self, origin: Origin, location: &Utf8Path) -> bool {
        let Some((machine, state)) = self.session.machine.zip(self.session.state) else {
            return true;
        };
        origin == Origin::User
            || location.starts_with(&machine.folder)
            || state.is_set("hasClaudeMdExternalIncludesApproved")
    }
}
