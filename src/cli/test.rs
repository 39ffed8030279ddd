//! `ccgm test`

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::console::{out, outln};
use super::{Env, check, exit_code, install};
use crate::base::diagnostic::format;
use crate::install::hook_test::report::{self, Totals};
use crate::install::hook_test::{self, Host, Suite, Verdict, policy};
use crate::model::catalog::TEST_FILES;
use crate::model::config::Config;
use crate::model::root::Root;

/// Each hook has a process group of its own, so Ctrl-C reaches only ccgm, which has to pass it on.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

const AFTER_HELP: &str = r#"Write hook-tests.toml in a module, a plugin or a .claude folder:

  [[test]]
  name = "blocks a write to .env"
  event = "PreToolUse"
  tool = "Write"
  input = { file_path = ".env", content = "x" }
  expect = "block"    # or deny, ask, allow, context, pass
  says = "secrets"    # optional: text that the model must be shown

A test may also have `prompt`, `fields`, `files`, `env` and `setup`. Above the first test, the file
may have `files`, `env`, `setup`, `copy` and `answers`.

Write permission-tests.toml in a module or a .claude folder:

  [[test]]
  name = "never pushes"
  commands = ["git push", "git -C . push"]
  expect = "deny"     # or allow, ask, or a list such as ["ask", "deny"]

For another tool than Bash, write `tool` and `inputs` in place of `commands`. A test may set `mode`.

Example:
  ccgm test .env --format github"#;

/// Test your hooks and your permission rules
///
/// It runs the cases in hook-tests.toml, and judges the calls in permission-tests.toml. This is the
/// only command that runs the repository's code.
#[derive(Debug, clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// Run only the cases whose name holds this text, or those of the module with this name
    filter: Option<String>,
    /// Kill a hook after this long, even if its own timeout is longer
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line for each case, and the reasons for each failure
    Human,
    /// One JSON object
    Json,
    /// Annotations for GitHub Actions
    Github,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let root = env.root()?;
        // The configuration may name the layout, and so decide which tests there are.
        Config::load(&root)?;
        let loaded = Root::load(&root);
        let catalogs = [&loaded.catalog, &loaded.unpublished()];
        let faults =
            catalogs.iter().flat_map(|catalog| hook_test::faults(&root, catalog)).collect_vec();
        let suites = catalogs.iter().flat_map(|catalog| Suite::all(&root, catalog)).collect_vec();
        let modules = || {
            catalogs
                .into_iter()
                .flat_map(|catalog| catalog.modules().map(move |module| (catalog, module)))
        };
        let has_policy = modules().any(|(_, module)| module.permission_tests.is_some());
        let [hooks, permissions] = TEST_FILES;
        ensure!(
            has_policy || !suites.is_empty() || !faults.is_empty(),
            "no module, plugin or .claude folder in {root} has a {hooks} or a {permissions}; a \
             project keeps them at .claude/{hooks} and .claude/{permissions}, and \
             `ccgm test --help` shows examples"
        );
        ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
        let host = Host {
            inputs: install::folders::answer_inputs(env)?,
            path: env.var("PATH").unwrap_or_else(|| "/usr/bin:/bin".to_owned()),
            max_timeout: self.timeout.map(Duration::from_secs),
            interrupted: &INTERRUPTED,
        };
        let filter = self.filter.as_deref().unwrap_or_default();
        let mut verdicts = Vec::<Verdict<'_>>::new();
        let of_permissions =
            modules().flat_map(|(catalog, module)| policy::run(catalog, module, filter));
        let of_hooks = suites
            .iter()
            .flat_map(|suite| suite.cases(filter).into_iter().map(|case| suite.run(case, &host)));
        for verdict in of_permissions.map(Ok).chain(of_hooks) {
            let verdict = verdict?;
            if self.format == Format::Human {
                if verdicts.last().is_none_or(|last| last.path != verdict.path) {
                    outln!("{}", verdict.path.as_str().escape_debug());
                }
                out!("{}", report::human(&verdict));
            }
            verdicts.push(verdict);
        }
        let is_typo = self.filter.is_some() && verdicts.is_empty() && faults.is_empty();
        ensure!(
            !is_typo,
            "no test has `{filter}` in its name, and no module with tests has that name"
        );
        let totals = Totals::of(&verdicts, &faults);
        match self.format {
            Format::Human => outln!("\n{}{totals}", format::human(&faults)),
            Format::Json => outln!("{:#}", report::json(&verdicts, &faults)),
            Format::Github => {
                let findings =
                    verdicts.iter().filter_map(report::finding).chain(faults).collect_vec();
                outln!("{}{totals}", format::github(&findings, check::base(&root)));
            }
        }
        Ok(exit_code(totals.fails()))
    }
}
