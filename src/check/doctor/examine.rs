//! Gathers the findings about a machine.

use camino::Utf8Path;
use itertools::Itertools;
use rayon::prelude::*;

use super::report::DoctorReport;
use super::{health, hooks, loads, repeats, servers};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::tree::Folder;
use crate::base::{fs, git};
use crate::check::diff;
use crate::check::lint::machine::{MEMORY_CUT, PLUGIN_MISSING, SAFE_MODE};
use crate::check::lint::{self, combination};
use crate::check::repository;
use crate::model::claude::{losses, plugin, settings};
use crate::model::config::{self, Config};
use crate::model::layout::Layout;
use crate::model::session::machine::EnabledPlugin;
use crate::model::session::{Layer, Machine, Origin, Session, Status};

/// What a session in `machine.folder` would load, and what is wrong with it. `findings` are those
/// that the caller has made about the machine, with absolute paths.
pub(crate) fn examine(machine: &Machine, mut findings: Vec<Diagnostic>) -> DoctorReport {
    let (root, config) = read_config(&machine.folder, &mut findings);
    let layers = machine.read();
    let (session, plugins) = (layers.session(), &layers.plugins);
    // A plugin that the client rejects is checked too, since that shows why.
    let of_plugins = plugins.enabled.iter().flat_map(|plugin| &plugin.layer);
    let all = layers.own.iter().chain(of_plugins).collect_vec();

    findings.par_extend(all.par_iter().flat_map_iter(|layer| check_layer(layer, &config)));
    findings.extend(combination::check(&session));
    findings.extend(switched_off(&session, machine));
    findings.extend(cut_memory(&session));
    let hooks = session.hooks();
    findings.extend(hooks::cannot_start(&hooks, &session.helpers(), &session, machine));
    findings.extend(health::check(&hooks, &session, machine));
    findings.extend(hooks::features_off(&hooks, &session));
    findings.extend(repeats::check(&hooks, &session, machine));
    findings.extend(servers::check(&session, machine));
    findings.extend(plugins.faults.iter().cloned());
    findings.extend(diff::unreviewed_updates(plugins));
    findings.extend(plugins.enabled.iter().filter_map(|plugin| missing(plugin, &session)));
    findings.extend(over_budget(&session, root, &config));

    // The paths in `ccgm.toml` start at its own folder, and those of the report at the session's.
    for finding in &mut findings {
        finding.path = finding.path.strip_prefix(root).unwrap_or(&finding.path).to_owned();
    }
    let mut findings = config.settle(&Folder::new(root), findings);
    for finding in &mut findings {
        finding.path = machine.relative(&root.join(&finding.path)).to_owned();
        // People paste this report into issues, and personal settings are full of credentials.
        finding.snippet = None;
    }
    let files = all.iter().flat_map(|layer| layer.modules()).flat_map(|module| module.files());
    DoctorReport {
        loads: loads::of(&session, plugins),
        tokens: session.tokens(),
        findings,
        files: files.map(|file| file.path()).unique().count(),
        mode: session.mode(),
        is_trusted: session.is_trusted(),
        transcripts: None,
    }
}

/// The `ccgm.toml` in the folder or at the top of its repository, with the folder that holds it.
fn read_config<'f>(folder: &'f Utf8Path, findings: &mut Vec<Diagnostic>) -> (&'f Utf8Path, Config) {
    let mut folders = [folder].into_iter().chain(git::top_of(folder));
    let root = folders.find(|folder| folder.join(config::FILE).exists()).unwrap_or(folder);
    let config = Config::load(root).unwrap_or_else(|fault| {
        findings.push(Diagnostic { path: root.join(config::FILE), ..fault });
        Config::default()
    });
    (root, config)
}

/// The budget of a project is for its own files. That of a collection is for its modules.
fn over_budget(session: &Session<'_>, root: &Utf8Path, config: &Config) -> Option<Diagnostic> {
    let limit = config.budget.module?;
    if Layout::of(&Folder::new(root), config, root.file_name()?) != Some(Layout::Project) {
        return None;
    }
    let mut loads = session.loads();
    loads.retain(|load| load.file.root == root && load.file.origin != Origin::User);
    lint::budget::check_module(&loads, limit)
}

/// The findings about a layer's files, with absolute paths. Personal files are shared with nobody,
/// so they may name the home folder, and a secret in one is only a note.
fn check_layer(layer: &Layer, config: &Config) -> Vec<Diagnostic> {
    let mut findings = layer.catalog.check(config);
    findings.extend(lint::check_files(&layer.catalog, &lint::Cache::default()));
    findings.extend(repository::check(&layer.catalog, &Folder::new(&layer.root), &layer.root));
    findings.retain_mut(|finding| {
        let origin = layer.origin.of_file(&finding.path);
        let is_shared = matches!(origin, Origin::Project | Origin::Plugin);
        finding.path = fs::normalize(&layer.root.join(&finding.path));
        if !is_shared && lint::credentials::RULES.contains(&finding.rule) {
            finding.severity = Severity::Note;
        }
        is_shared || finding.rule != lint::supply_chain::HOME_PATH
    });
    findings
}

/// A finding for a variable that keeps the client from loading instructions, or anything at all.
fn switched_off(session: &Session<'_>, machine: &Machine) -> Option<Diagnostic> {
    let (cause, lost) = match session.why_nothing_loads() {
        Some(cause) => (cause, "instructions, skills, agents, hooks or servers"),
        None => (session.memory_switch()?, "CLAUDE.md, rules or auto memory"),
    };
    let message = format!("{}, so Claude Code loads no {lost}", cause.reason);
    Some(match cause.at {
        Some(at) => at.finding(SAFE_MODE, message, "remove this line"),
        None => SAFE_MODE.for_file(&machine.folder, message, "unset it in your shell"),
    })
}

fn cut_memory(session: &Session<'_>) -> Option<Diagnostic> {
    let mut loaded = session.memory().into_iter().filter(|found| found.loads_at_start());
    let index = loaded.find(|found| !found.lost_lines.is_empty())?;
    let (first, last) = (index.lost_lines.start, index.lost_lines.end - 1);
    let message = format!("Claude Code does not load lines {first} to {last} of its memory index");
    let help = "shorten the index, and move the detail into files beside it";
    let line = u32::try_from(first).ok()?;
    Some(Diagnostic { line, end_line: line, ..MEMORY_CUT.for_file(&index.location, message, help) })
}

fn missing(plugin: &EnabledPlugin, session: &Session<'_>) -> Option<Diagnostic> {
    let (id, missing) = (&plugin.id, plugin.missing.as_ref()?);
    let message = format!("the plugin `{id}` {}", missing.problem);
    Some(match session.settings.get(&["enabledPlugins", id]) {
        Some(setting) => setting.at().finding(PLUGIN_MISSING, message, &missing.fix),
        None => {
            PLUGIN_MISSING.for_file(&plugin.folder()?.join(plugin::MANIFEST), message, &missing.fix)
        }
    })
}

/// Why the hooks in the `settings.json` of a Claude folder would not all run, if that is so.
pub(crate) fn why_hooks_fail(machine: &Machine, claude_folder: &Utf8Path) -> Option<String> {
    let path = claude_folder.join(settings::FILE);
    let layers = machine.read_settings();
    let session = layers.session();
    let is_wanted = |candidate: &Utf8Path| fs::resolve(candidate) == fs::resolve(&path);
    let found = session.settings.files.iter().find(|settings| is_wanted(&settings.file.path()))?;
    if !found.status.is_active() {
        losses::describe(&found.file.file.source.as_ref()?.text)?;
        return Some(format!("Claude Code ignores {}", machine.show(&path)));
    }
    let mut hooks = session.hooks();
    hooks.retain(|hook| hook.at.file.is(found.file));
    let disabled = hooks.iter().find_map(|hook| match &hook.status {
        Status::Disabled(cause) => Some(cause),
        _ => None,
    });
    if let Some(cause) = disabled {
        let place = cause.at.as_ref().map(|at| format!(" ({})", session.place(at)));
        return Some(format!("{}{}", cause.reason, place.unwrap_or_default()));
    }
    let failures = hooks::cannot_start(&hooks, &[], &session, machine);
    failures.into_iter().find(Diagnostic::is_error).map(|failure| failure.message)
}
