//! `hook-tests.toml`: examples of what a module's hooks do. `ccgm test` runs them, and the site
//! shows them. The file is never installed.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use crate::base::diagnostic::{Diagnostic, Source, Span, rules, suggest};
use crate::base::fs::Confined;
use crate::model::claude::hook::{EVENTS, TOOL_EVENTS};
use crate::model::claude::reply::Effect;

pub(crate) const FILE: &str = "hook-tests.toml";

rules! {
    /// A `hook-tests.toml` is not valid.
    ///
    /// `ccgm test` fails without running its cases, and the site shows none of them. Each
    /// `[[test]]` needs a `name` of its own, an `event` and an `expect`, and an event about a tool
    /// call also needs a `tool`. The file is never installed, so the module itself still works.
    pub(crate) INVALID: Warning = "hook-tests-invalid";
}

pub(super) const SYNTAX_HELP: &str = "correct this line; `ccgm test --help` lists the keys";

/// A valid `hook-tests.toml`.
#[derive(Debug)]
pub(crate) struct HookTests {
    pub(crate) source: Source,
    pub(crate) shared: Shared,
    pub(crate) cases: Vec<HookTest>,
}

/// The keys at the top of the file, which apply to every case.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Shared {
    /// Files and folders of the repository that the scratch project needs too.
    pub(crate) copy: Vec<Spanned<String>>,
    /// The text for each placeholder, such as `__HOST__`.
    pub(crate) answers: IndexMap<String, String>,
    pub(crate) files: IndexMap<ScratchPath, String>,
    pub(crate) env: IndexMap<String, String>,
    pub(crate) setup: Option<String>,
    /// Moved to [`HookTests::cases`] once the file is parsed.
    test: Vec<HookTest>,
}

/// One event, and what the hooks must make of it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HookTest {
    pub(crate) name: Spanned<String>,
    pub(crate) event: Spanned<String>,
    pub(crate) tool: Option<Spanned<String>>,
    #[serde(default)]
    pub(crate) input: Map<String, Value>,
    pub(crate) prompt: Option<Spanned<String>>,
    /// Keys to add to the event, or to replace in it.
    #[serde(default)]
    pub(crate) fields: Map<String, Value>,
    #[serde(default)]
    pub(crate) files: IndexMap<ScratchPath, String>,
    #[serde(default)]
    pub(crate) env: IndexMap<String, String>,
    /// A shell script that prepares the scratch project.
    pub(crate) setup: Option<String>,
    pub(crate) expect: Effect,
    /// Text that the model must be shown.
    pub(crate) says: Option<String>,
}

/// Where a case puts a file. It cannot leave the scratch folders.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum ScratchPath {
    Home(Confined),
    Project(Confined),
}

impl TryFrom<String> for ScratchPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = match text.strip_prefix("~/") {
            Some(below) => below.parse().map(Self::Home),
            None => text.parse().map(Self::Project),
        };
        path.map_err(|_| format!("`{text}` is not a file in the project or below `~/`"))
    }
}

impl HookTests {
    pub(crate) fn parse(source: Source) -> Result<Self, Vec<Diagnostic>> {
        let mut shared: Shared =
            source.parse_toml(INVALID, SYNTAX_HELP).map_err(|fault| vec![fault])?;
        let tests = Self { cases: std::mem::take(&mut shared.test), shared, source };
        let faults = tests.faults();
        if faults.is_empty() { Ok(tests) } else { Err(faults) }
    }

    fn faults(&self) -> Vec<Diagnostic> {
        let repeats = self.cases.iter().map(|case| &case.name).duplicates().map(|name| {
            (name.span(), format!("two tests are named `{name}`"), "rename this one".to_owned())
        });
        let outside = self.shared.copy.iter().filter_map(|path| {
            path.get_ref().parse::<Confined>().err()?;
            let help = "write a relative path without `..`".to_owned();
            Some((path.span(), format!("`{path}` is not inside the set-up's folder"), help))
        });
        let faults = self.cases.iter().filter_map(HookTest::fault).chain(repeats).chain(outside);
        faults
            .map(|(span, message, help)| INVALID.at_span(&self.source, span, message, help))
            .collect()
    }
}

impl HookTest {
    /// The value that tells this case from others of its event: a command, a path or a prompt.
    pub(crate) fn subject(&self) -> Option<&str> {
        let keys = ["command", "file_path", "notebook_path", "url", "pattern", "query"];
        let input = keys.into_iter().find_map(|key| self.input.get(key)?.as_str());
        input.or(self.prompt.as_ref().map(|prompt| prompt.get_ref().as_str()))
    }

    /// The place, the message and the help for keys that do not fit the event.
    fn fault(&self) -> Option<(Span, String, String)> {
        let event = self.event.get_ref().as_str();
        let fault = |span, message, help: &str| Some((span, message, help.to_owned()));
        let (at_event, has_call) = (self.event.span(), self.tool.is_some());
        if !EVENTS.contains(&event) {
            let help = suggest(event, EVENTS.iter().copied(), "name an event such as `PreToolUse`");
            fault(at_event, format!("`{event}` is not a hook event"), &help)
        } else if TOOL_EVENTS.contains(&event) && !has_call {
            fault(at_event, format!("a {event} test needs a `tool`"), "add `tool = \"Bash\"`")
        } else if !TOOL_EVENTS.contains(&event) && (has_call || !self.input.is_empty()) {
            let help = "remove `tool` and `input`; other keys of the event go in `fields`";
            fault(at_event, format!("{event} is not about a tool call"), help)
        } else {
            let prompt = self.prompt.as_ref().filter(|_| !event.starts_with("UserPrompt"))?;
            let help = "remove it, or test the event `UserPromptSubmit`";
            fault(prompt.span(), format!("{event} has no `prompt`"), help)
        }
    }
}
