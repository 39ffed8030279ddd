//! `ccgm check`

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::console::{errln, outln};
use super::{Env, exit_code, rules};
use crate::base::diagnostic::fix::Risk;
use crate::base::diagnostic::{Diagnostic, Summary, fix, format};
use crate::base::fs::{self, At};
use crate::base::git;
use crate::base::text::count;
use crate::builtin::gate;
use crate::check::checker::{self, Baseline, Coverage};
use crate::check::lint::{self, budget::Costs, fix_risk};
use crate::install::project::lock;
use crate::model::catalog::Module;
use crate::model::config::{self, Config};
use crate::model::root::Root;
use crate::model::session::tokens;
use crate::site::output::trial;
use crate::site::publication::{Addresses, Publication};

/// One fix can uncover another, as when front matter is first read. No chain is this long.
const MAX_FIX_PASSES: usize = 8;

/// Find what Claude Code would ignore, with the line and a fix
///
/// It reads a project, a plugin, a marketplace, a folder of skills, a collection or an idea
/// workspace. It runs no hook, and changes nothing unless you give --fix.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm check --strict --format short")]
pub(super) struct Args {
    /// Report, and fix, only the findings in this file or folder; can be repeated
    #[arg(long, value_name = "PATH")]
    file: Vec<Utf8PathBuf>,
    /// Report, and fix, only the findings that this branch, tag or commit did not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Fix the findings that have one certain fix, and report the rest
    #[arg(long)]
    fix: bool,
    /// Instead of findings, list the tokens that each preset and module loads into every session
    #[arg(long, conflicts_with_all = ["file", "since", "strict", "fix"])]
    tokens: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With source lines, and repeats grouped
    Human,
    /// One line for each finding
    Short,
    /// One JSON object
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Args {
    pub(super) fn run(self, env: &Env) -> Result<ExitCode> {
        let root = env.root()?;
        if self.tokens {
            return print_tokens(&Costs::of(&Root::load(&root).catalog), self.format);
        }
        let only: Vec<_> =
            self.file.iter().map(|file| locate(file, &env.cwd, &root)).try_collect()?;
        let baseline = self.since.as_ref().map(|revision| {
            Baseline::at_revision(&root, revision, |tree| {
                Ok(check_everything(&Arc::new(Root::read(Arc::new(tree), &root)))?.0)
            })
        });
        let baseline = baseline.transpose()?;
        // Without its configuration, a check knows neither the severities nor what is switched off.
        let is_configured = Config::load(&root).is_ok();
        let check = || {
            let (mut findings, coverage) = check_folder(&root)?;
            if let Some(baseline) = &baseline {
                baseline.retain_new(&mut findings);
            }
            if !only.is_empty() {
                findings.retain(|Diagnostic { path, .. }| {
                    let real = fs::resolve(&root.join(path));
                    only.iter().any(|wanted| real.starts_with(wanted))
                        || !is_configured && path == config::FILE
                });
            }
            let withheld = withhold_unsafe(&root, &mut findings);
            if self.fix {
                for (index, risk) in withheld {
                    findings[index].help += &format!(" (not fixed, since {risk})");
                }
            }
            Ok((findings, coverage))
        };
        let (findings, coverage) =
            if self.fix && is_configured { fix_all(&root, check)? } else { check()? };
        let summary = Summary::of(&findings);
        // Scripts read these formats line by line, so their standard output stays as it is.
        if matches!(self.format, Format::Short | Format::Github) {
            errln!("{coverage}");
        }
        match self.format {
            Format::Human => {
                outln!("{}{coverage}\n{summary}{}", format::human(&findings), hint(&findings))
            }
            Format::Short => outln!("{}{summary}", format::short(&findings)),
            Format::Json => {
                let mut report = format::json(&findings);
                report["summary"]["files"] = coverage.files.into();
                report["summary"]["unchecked"] = coverage.unchecked.into();
                outln!("{report:#}");
            }
            Format::Github => outln!("{}{summary}", format::github(&findings, base(&root))),
            Format::Sarif => outln!("{:#}", format::sarif(&findings, base(&root))),
        }
        Ok(exit_code(summary.fails(self.strict)))
    }
}

type Report = (Vec<Diagnostic>, Coverage);

/// Checks the root that the user named. It is an error if that holds nothing to check.
fn check_folder(path: &Utf8Path) -> Result<Report> {
    // The process ends soon, so freeing the root would only delay the answer.
    let root = ManuallyDrop::new(Arc::new(Root::load(path)));
    let publication = publication(&root);
    match &*publication {
        Some(publication) => publication.ensure_recognised()?,
        None => root.ensure_not_hollow()?,
    }
    check_with(&root, publication.as_ref())
}

/// Checks every set-up in a root, and its site if it is meant to have one.
pub(super) fn check_everything(root: &Arc<Root>) -> Result<Report> {
    check_with(root, publication(root).as_ref())
}

fn publication(root: &Arc<Root>) -> ManuallyDrop<Option<Publication>> {
    let publication = || Publication::new(Arc::clone(root), Addresses::default());
    ManuallyDrop::new(root.has_site().then(publication))
}

fn check_with(root: &Root, publication: Option<&Publication>) -> Result<Report> {
    let offered = || match publication {
        Some(publication) => publication.findings(),
        None => checker::offered(root, &lint::Cache::default()),
    };
    let unpublished = || {
        let others = root.unpublished();
        let (mut findings, coverage) = checker::unpublished(root, &others);
        let modules = root.catalog.modules().chain(others.modules());
        findings.extend(modules.flat_map(|module| gate::diagnose::in_module(module, &*root.tree)));
        (findings, coverage, others)
    };
    // The short job goes first, so that it does not come to run alone at the end.
    let ((unpublished, mut coverage, others), mut findings) = rayon::join(unpublished, offered);
    let modules = root.catalog.modules().chain(others.modules());
    let mut sources = Vec::from_iter(modules.flat_map(Module::sources));
    sources.extend(root.records.iter().map(|record| &record.source));
    let mut not_run = lint::machine::RULES.to_vec();
    if let Some(publication) = publication {
        findings.extend(trial::run(publication, || root.settle(findings.clone()))?);
        coverage.add_pages(publication.pages.count());
        let pages = publication.pages.site.iter().chain(&publication.pages.docs);
        sources.extend(pages.map(|page| &page.source));
    } else {
        not_run.extend(rules::OF_SITE.concat());
    }
    findings.extend(unpublished);
    let Root { config, tree, .. } = root;
    findings.extend(lock::check(&**tree).err());
    findings.extend(config.unknown_rules(rules::find));
    findings.extend(config.unused_excuses(&**tree, &sources, &findings, rules::find, &not_run));
    Ok((root.settle(findings), coverage))
}

/// Takes away the fixes that may grant a permission or weaken a restriction.
pub(super) fn withhold_unsafe(root: &Utf8Path, findings: &mut [Diagnostic]) -> Vec<(usize, Risk)> {
    fix::withhold_unsafe(root, findings, |path, before, after| {
        fix_risk::of(path, before, after, &|path| root.join(path).exists())
    })
}

/// Applies fixes until there are none, and returns the findings that are left.
fn fix_all(root: &Utf8Path, check: impl Fn() -> Result<Report>) -> Result<Report> {
    let mut report = check()?;
    let mut totals = BTreeMap::<_, usize>::new();
    for _ in 0..MAX_FIX_PASSES {
        let fixed = fix::apply(root, &report.0)?;
        if fixed.is_empty() {
            break;
        }
        for (path, edits) in fixed {
            *totals.entry(path.to_string()).or_default() += edits;
        }
        report = check()?;
    }
    for (path, edits) in totals {
        errln!("fixed {} in {}", count(edits, "finding"), path.escape_debug());
    }
    Ok(report)
}

fn hint(findings: &[Diagnostic]) -> String {
    match findings.iter().filter(|finding| finding.fix.is_some()).count() {
        0 => String::new(),
        fixable => format!("; `ccgm check --fix` fixes {}", count(fixable, "finding")),
    }
}

fn print_tokens(costs: &Costs<'_>, format: Format) -> Result<ExitCode> {
    match format {
        Format::Json => outln!("{}", serde_json::to_string_pretty(costs)?),
        Format::Human | Format::Short => {
            for (kind, rows) in [("preset", &costs.presets), ("module", &costs.modules)] {
                for (name, tokens) in rows.iter().sorted_by(|a, b| b.1.cmp(a.1)) {
                    outln!("{tokens:>8}  {kind}  {name}");
                }
            }
            outln!("\n{}", tokens::METHOD);
        }
        Format::Github | Format::Sarif => bail!("`--tokens` prints `human` or `json`"),
    }
    Ok(ExitCode::SUCCESS)
}

/// The root's path in its repository, which is where CI systems look for a finding's file.
pub(super) fn base(root: &Utf8Path) -> &Utf8Path {
    git::top_of(root).and_then(|top| root.strip_prefix(top).ok()).unwrap_or("".into())
}

/// The real path of `--file`, which may be relative to the current folder or to the root.
fn locate(file: &Utf8Path, cwd: &Utf8Path, root: &Utf8Path) -> Result<Utf8PathBuf> {
    let real = match cwd.join(file).canonicalize_utf8() {
        Ok(real) if real.starts_with(root) => real,
        here => root.join(file).canonicalize_utf8().or(here).at("find", file)?,
    };
    Some(real)
        .filter(|real| real.starts_with(root))
        .with_context(|| format!("{file} is outside the root {root}"))
}
