//! Hooks and helper commands that cannot start on this machine, or that start and do nothing.

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Rule, Severity};
use crate::base::text::is_on;
use crate::check::lint::launch::{NOT_EXECUTABLE, SCRIPT_MISSING};
use crate::check::lint::machine::{CCGM_MOVED, FEATURE_OFF, PROGRAM_MISSING};
use crate::model::claude::command::CommandLine;
use crate::model::session::launch::{self, MachineView, Obstacle};
use crate::model::session::{Hook, LayerModule, Machine, Program, Session, Status};

/// A feature of ccgm that an environment variable switches.
struct Feature {
    /// The `ccgm hook` that provides it.
    hook: &'static str,
    title: &'static str,
    variable: &'static str,
    /// Whether setting the variable switches the feature on, or off.
    is_opt_in: bool,
}

const FEATURES: [Feature; 2] = [
    Feature {
        hook: "learnings-inject",
        title: "learnings injection",
        variable: "CCGM_LEARNINGS_INJECT",
        is_opt_in: true,
    },
    Feature {
        hook: "branch-guard",
        title: "the branch guard",
        variable: "ALLOW_MAIN_COMMIT",
        is_opt_in: false,
    },
];

/// The first obstacle of a command.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Failure {
    obstacle: Obstacle,
    /// With `||`, the author has provided for a failure.
    has_fallback: bool,
}

impl Failure {
    /// `consequence` is a clause such as "this hook fails".
    fn report(
        &self,
        consequence: &str,
        machine: &Machine,
        finding: impl FnOnce(&'static Rule, String, String) -> Diagnostic,
    ) -> Diagnostic {
        let (problem, help) = self.obstacle.describe(|path| machine.show(path));
        let message = format!("{problem}, so {consequence}");
        let finding = match &self.obstacle {
            Obstacle::Missing(path) if path.ends_with("ccgm") => finding(
                CCGM_MOVED,
                format!("ccgm is no longer at `{}`, so its hooks fail", machine.show(path)),
                "run `ccgm install`, which writes the new path".to_owned(),
            ),
            Obstacle::Missing(_) => finding(SCRIPT_MISSING, message, help),
            Obstacle::NotExecutable(_) => finding(NOT_EXECUTABLE, message, help),
            _ => finding(PROGRAM_MISSING, message, help),
        };
        let severity = if self.has_fallback { Severity::Warning } else { finding.severity };
        Diagnostic { severity, ..finding }
    }
}

/// The hooks and helpers that cannot start. Each cause is reported once for a file.
pub(super) fn cannot_start(
    hooks: &[Hook<'_>],
    helpers: &[Program<'_>],
    session: &Session<'_>,
    machine: &Machine,
) -> Vec<Diagnostic> {
    let failure = |command: &CommandLine<'_>, owner: LayerModule<'_>| {
        let view = MachineView::new(session, machine, owner);
        let obstacle = launch::obstacles(command, &view).into_iter().next()?;
        let has_fallback = matches!(command, CommandLine::Shell(line) if line.contains("||"));
        Some(Failure { obstacle, has_fallback })
    };
    let wanted = hooks.iter().filter(|hook| !matches!(hook.status, Status::Hidden(_)));
    let failing = wanted.filter_map(|hook| {
        Some(((hook.at.file.path(), failure(&hook.command()?, hook.at.file.owner())?), hook))
    });
    let of_hooks = failing.into_group_map().into_iter().map(|((_, failure), hooks)| {
        let consequence = match hooks.len() {
            1 => "this hook fails".to_owned(),
            several => format!("{several} hooks of this file fail"),
        };
        failure.report(&consequence, machine, |rule, message, help| {
            hooks[0].at.finding(rule, message, help)
        })
    });
    let of_helpers =
        helpers.iter().filter(|helper| helper.status.is_active()).filter_map(|helper| {
            let failure = failure(helper.command.as_ref()?, helper.owner)?;
            let consequence = format!("`{}` fails", helper.name);
            Some(failure.report(&consequence, machine, |rule, message, help| {
                helper.finding(rule, message, help)
            }))
        });
    of_hooks.chain(of_helpers).sorted_by_key(|finding| (finding.line, finding.column)).collect()
}

/// ccgm's own hooks that run and then do nothing.
pub(super) fn features_off(hooks: &[Hook<'_>], session: &Session<'_>) -> Vec<Diagnostic> {
    let findings =
        FEATURES.iter().filter_map(|&Feature { hook: name, title, variable, is_opt_in }| {
            let hook =
                hooks.iter().find(|hook| hook.status.is_active() && hook.runs_built_in(name))?;
            let is_set = session.variable(variable).is_some_and(|value| is_on(&value));
            let help = match (is_opt_in, is_set) {
                (true, false) => format!("add \"{variable}\": \"1\" to `env` in your settings"),
                (false, true) => format!("remove `{variable}` from your settings or your shell"),
                _ => return None,
            };
            let message = format!("{title} is installed, but switched off");
            Some(hook.at.finding(FEATURE_OFF, message, help))
        });
    findings.collect()
}
