//! The scripts that a module's hooks run: whether they can start, and what they do.

use std::collections::HashMap;

use itertools::Itertools;

use super::check::SettingsCheck;
use super::syntax;
use crate::base::diagnostic::{Diagnostic, Severity, Source, rules};
use crate::base::json::Node;
use crate::base::shell;
use crate::check::lint::inspection::{PathReference, Usage};
use crate::model::catalog::{Module, ModuleFile};
use crate::model::claude::interpreter::Interpreter;

rules! {
    /// A hook's script cannot start.
    ///
    /// The hook fails, and the call that it was to guard goes ahead. The usual cause is Windows line
    /// endings, which add a carriage return to the name of the interpreter and to every shell
    /// command. The line `*.sh text eol=lf` in `.gitattributes` prevents them.
    ///
    /// A script that is run directly must also begin with `#!` and the full path of its
    /// interpreter, unless it is a shell script. On Linux, `#!/usr/bin/env` takes no options after
    /// the interpreter without `-S`; that is only a warning, because it works on macOS.
    CANNOT_START: Error = "hook-script-cannot-start";
}

/// Checks the files of `module` that `references`, which are places in `settings`, run.
pub(super) fn check(
    module: &Module,
    settings: &Node,
    references: &[PathReference],
) -> Vec<Diagnostic> {
    let events = settings.members_of("hooks");
    let runs =
        references.iter().filter(|named| matches!(named.usage, Usage::Program | Usage::Script));
    let runs: HashMap<_, _> = runs.into_group_map_by(|run| run.target.as_str());
    if runs.is_empty() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for file in &module.files {
        let (Some(runs), Some(source)) = (runs.get(file.entry.target.as_str()), &file.source)
        else {
            continue;
        };
        findings.extend(cannot_start(
            file,
            source,
            runs.iter().any(|run| run.usage == Usage::Program),
        ));
        let event_of = |run: &&PathReference| {
            let event = events.iter().find(|event| event.value.span.contains(&run.span.start));
            event.map(|event| event.key.as_str())
        };
        let events = runs.iter().filter_map(event_of).unique().collect_vec();
        let extension = file.entry.target.extension();
        let is_other_language = extension.and_then(interpreter_for).is_some()
            && !shell::is_shell_script(source.path.extension(), &source.text);
        let script = shell::parse(if is_other_language { "" } else { &source.text });
        findings.extend(syntax::check(source, &script));
        // The status line runs a script too, but is no hook.
        if !events.is_empty() {
            let mut check = SettingsCheck::new(source);
            check.hook_script(&events, &script);
            findings.extend(check.findings);
        }
    }
    findings
}

fn cannot_start(file: &ModuleFile, source: &Source, is_run_directly: bool) -> Option<Diagnostic> {
    let bytes = file.bytes();
    let first = source.text.lines().next().unwrap_or_default();
    let finding =
        |message: &str, help: &str| CANNOT_START.at_span(source, 0..first.len(), message, help);
    let extension = file.entry.target.extension().unwrap_or_default();
    let has_crlf = memchr::memchr(b'\n', bytes).is_some_and(|at| bytes[..at].ends_with(b"\r"));
    let shebang = first.strip_prefix("#!").filter(|_| is_run_directly && bytes.starts_with(b"#!"));
    if has_crlf && (shebang.is_some() || matches!(extension, "sh" | "bash")) {
        let help = "save it with LF line endings";
        return Some(finding("this script has Windows line endings, so its hook fails", help));
    }
    let Some(shebang) = shebang else {
        // The shell runs a file that has nothing but comments, whatever its language.
        let has_code = source.text.lines().any(|line| !line.is_empty() && !line.starts_with('#'));
        let interpreter = interpreter_for(extension).filter(|_| is_run_directly && has_code)?;
        let message = "this script does not begin with `#!`, so it is run as a shell script";
        let help = format!(
            "put `#!/usr/bin/env {interpreter}` first, with no blank line or byte-order mark before it"
        );
        return Some(finding(message, &help));
    };
    match shebang.split_whitespace().collect_vec()[..] {
        [program, ..] if !program.starts_with(['/', '.', '_']) => Some(finding(
            &format!("`{program}` is not a full path, so this script cannot start"),
            "write `#!/usr/bin/env` and the name of the interpreter",
        )),
        ["/usr/bin/env", name, _, ..] if !name.starts_with('-') => {
            let message = "Linux looks for one program named by all the words after `env`";
            let finding = finding(message, &format!("write `#!/usr/bin/env -S {name} ...`"));
            Some(Diagnostic { severity: Severity::Warning, ..finding })
        }
        _ => None,
    }
}

/// The program that runs a script with this extension, unless that is the shell.
fn interpreter_for(extension: &str) -> Option<&'static str> {
    let other = Interpreter::of_ending(extension).filter(|found| *found != Interpreter::SHELL)?;
    other.names.first().copied()
}
