//! Runs the cases of `hook-tests.toml`. This is the only code in ccgm that runs a hook. `policy`
//! gives the tests of `permission-tests.toml` the same kind of result.
//!
//! Each case gets a `scratch` home and project, in which `setup` puts the module's files. `event`
//! builds the hooks' input, `hooks` picks those that apply, `launch` and `process` run them, and
//! `verdict` compares their replies with what the case expects.

mod copy;
mod event;
mod hooks;
mod launch;
pub(crate) mod policy;
mod process;
mod reason;
pub(crate) mod report;
mod run;
mod scratch;
mod setup;
mod verdict;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text::one_line;
use crate::install::AnswerInputs;
use crate::model::catalog::hook_tests::{self, HookTest, HookTests};
use crate::model::catalog::{Catalog, Module, TEST_FILES, permission_tests};
use crate::model::session::Session;
use event::Input;
use process::{End, Finished, Limits};
use reason::FailureReason;
use run::Run;
use scratch::Scratch;
pub(crate) use verdict::Verdict;

/// How long a case's `setup` script may run.
const SETUP_TIMEOUT: Duration = Duration::from_secs(60);

/// All that a hook inherits from the machine, and the limits that the user has set.
#[derive(Debug)]
pub(crate) struct Host<'a> {
    pub(crate) inputs: AnswerInputs,
    /// The value of PATH.
    pub(crate) path: String,
    /// Shortens every timeout that is longer.
    pub(crate) max_timeout: Option<Duration>,
    /// Set on Ctrl-C.
    pub(crate) interrupted: &'a AtomicBool,
}

impl Host<'_> {
    fn limits(&self, timeout: Duration) -> Limits<'_> {
        let timeout = self.max_timeout.map_or(timeout, |max| max.min(timeout));
        Limits { timeout, interrupted: self.interrupted }
    }
}

/// The tests of one module.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Suite<'a> {
    root: &'a Utf8Path,
    catalog: &'a Catalog,
    module: &'a Module,
    pub(crate) tests: &'a HookTests,
}

impl<'a> Suite<'a> {
    pub(crate) fn all(root: &'a Utf8Path, catalog: &'a Catalog) -> impl Iterator<Item = Self> {
        catalog.modules().filter_map(move |module| {
            Some(Self { root, catalog, module, tests: module.hook_tests.as_ref()? })
        })
    }

    pub(crate) fn cases(&self, filter: &str) -> Vec<&'a HookTest> {
        self.tests
            .cases
            .iter()
            .filter(|case| is_selected(filter, self.module, case.name.get_ref()))
            .collect()
    }

    /// Runs one case. An error is a fault of the machine, such as a full disk, and not of the case.
    pub(crate) fn run(&self, case: &'a HookTest, host: &Host<'_>) -> Result<Verdict<'a>> {
        let verdict =
            Verdict::new(self.module, &self.tests.source, &case.name, case.expect.to_string())
                .on_event(case.event.get_ref());
        let mut scratch = Scratch::new(host.inputs.binary.as_deref(), &host.path)?;
        let shared = &self.tests.shared;
        let plan = match self.set_up(&mut scratch, &host.inputs)? {
            Ok(plan) => plan,
            Err(reasons) => return Ok(verdict.not_run(reasons)),
        };
        let session = Session::of_plans([&plan]);
        if let Some(reason) = hooks::why_none_run(&session) {
            return Ok(verdict.not_run(vec![reason]));
        }
        scratch.set_variables(session.settings.variables());
        scratch.set_variables(shared.env.clone().into_iter().chain(case.env.clone()));
        for (path, text) in shared.files.iter().chain(&case.files) {
            scratch.supply(path, text)?;
        }
        for script in shared.setup.iter().chain(&case.setup) {
            let mut command = scratch.command("/bin/sh");
            command.args(["-ec", script]);
            let Finished { end, stderr, .. } =
                process::run(command, b"", host.limits(SETUP_TIMEOUT))?;
            if end != End::Exited(0) {
                let reason =
                    FailureReason::plain(one_line(&format!("`setup` {end}. {stderr}"), 1000));
                return Ok(verdict.not_run(vec![reason]));
            }
        }
        let event = Input::new(case, &scratch);
        let (selected, skipped) = hooks::select(&session, &event, &scratch);
        // The client starts all the hooks of an event at once.
        let runs = std::thread::scope(|scope| {
            let threads = Vec::from_iter(selected.iter().map(|hook| {
                scope.spawn(|| Run::of(hook, &event, &scratch, host.limits(hook.timeout())))
            }));
            let runs = threads.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            runs.collect::<Result<_>>()
        })?;
        let says = case.says.as_deref().map(|text| scratch.expand(text));
        Ok(verdict.judge(case, runs, skipped, says.as_deref()))
    }
}

/// Whether `filter` names the module, or is part of a test's `name` in any letter case.
fn is_selected(filter: &str, module: &Module, name: &str) -> bool {
    module.name.as_str() == filter || name.to_lowercase().contains(&filter.to_lowercase())
}

/// What keeps whole files of tests from running: a fault in one, or in its module's manifest.
pub(crate) fn faults(root: &Utf8Path, catalog: &Catalog) -> Vec<Diagnostic> {
    let in_modules = catalog.modules().flat_map(|module| &module.faults);
    let in_tests = in_modules
        .filter(|fault| [hook_tests::INVALID, permission_tests::INVALID].contains(&fault.rule));
    let in_manifests = catalog.faults.iter().filter(|fault| {
        let is_beside = |name: &&str| root.join(&fault.path).with_file_name(name).exists();
        fault.is_error() && TEST_FILES.iter().any(is_beside)
    });
    let as_error = |fault: &Diagnostic| Diagnostic { severity: Severity::Error, ..fault.clone() };
    in_tests.chain(in_manifests).map(as_error).collect()
}
