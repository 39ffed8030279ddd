//! What would keep an install from working, and is not ccgm's to change.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::content::{Content, Fingerprint};
use super::folder::{RECEIPT, SERVERS};
use super::proposal::{Proposal, TargetChange, Verb};
use crate::base::fs::{self, Confined};
use crate::base::text::count;
use crate::base::tree::{FileTree, Folder};
use crate::check::doctor::repeats;
use crate::check::lint::combination;
use crate::model::catalog::Scope;
use crate::model::claude::command::CommandLine;
use crate::model::claude::component::{Component, Kind};
use crate::model::claude::{mcp, settings};
use crate::model::session::launch::{self, MachineView, Presence, View};
use crate::model::session::{Layer, LayerModule, Machine, Origin, Session, Status};

const START_UP_FILES: [&str; 5] =
    [".bashrc", ".bash_profile", ".bash_aliases", ".zshrc", ".profile"];

/// The shell installer's alias, which hides this program in interactive shells.
pub(crate) fn aliases(home: &Utf8Path) -> Vec<String> {
    let mut warnings = Vec::new();
    for path in START_UP_FILES.map(|name| home.join(name)) {
        let bytes = fs::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().positions(|line| line.trim_start().starts_with("alias ccgm="));
        warnings.extend(lines.map(|index| {
            format!(
                "{path}:{}: `alias ccgm=` hides this program in your shell; remove the line",
                index + 1
            )
        }));
    }
    warnings
}

/// What will not work as meant in one proposal's folder, once `all` have been carried out.
pub(crate) fn afterwards(
    proposal: &Proposal<'_>,
    all: &[Proposal<'_>],
    machine: &Machine,
) -> Vec<String> {
    let folder = proposal.folder;
    let project = folder.dir.parent().filter(|_| folder.scope == Scope::Project);
    let machine =
        &Machine { folder: project.map_or(machine.folder.clone(), fs::resolve), ..machine.clone() };
    let future = Future::of(all);
    // A project's servers take their variables from the user's settings.
    let user = project.map(|_| Layer::of_user_settings(&machine.claude_dir));
    let own = future.layer(proposal);
    let with_user = Session::new(user.iter().chain([&own]).flat_map(Layer::modules)).on(machine);
    let session = Session::new(own.modules()).on(machine);

    let mut warnings = failing_commands(&session, machine, proposal, &future);
    if !proposal.report.changes.is_empty() {
        warnings.extend(failing_servers(&with_user));
        let mut findings = repeats::check(&session.hooks(), &session, machine);
        findings.extend(combination::hidden_prompts(&session.prompts(), &session));
        warnings.extend(findings.iter().map(|finding| {
            format!("{}: {}; {}", machine.show(&finding.path), finding.message, finding.help)
        }));
        warnings.extend(partly_ignored(proposal));
    }
    warnings
}

/// The machine's files as they will be.
struct Future<'p> {
    /// By absolute path.
    changes: HashMap<Utf8PathBuf, &'p TargetChange>,
    /// The real paths of the folders that change.
    folders: Vec<Utf8PathBuf>,
}

impl<'p> Future<'p> {
    fn of(all: &'p [Proposal<'_>]) -> Self {
        let folders = all.iter().map(|proposal| fs::resolve(&proposal.folder.dir)).collect_vec();
        let changes = all.iter().zip(&folders).flat_map(|(Proposal { report, .. }, dir)| {
            report.changes.iter().map(move |change| (dir.join(&change.target), change))
        });
        Self { changes: changes.collect(), folders }
    }

    fn change(&self, path: &Utf8Path) -> Option<&'p TargetChange> {
        let linked = || {
            let claude_folder = path.ancestors().find(|folder| folder.ends_with(".claude"))?;
            if self.folders.iter().any(|real| real == claude_folder) {
                return None;
            }
            self.changes
                .get(&fs::resolve(claude_folder).join(path.strip_prefix(claude_folder).ok()?))
        };
        self.changes.get(path).or_else(linked).copied()
    }

    fn read(&self, path: &Utf8Path) -> Option<Vec<u8>> {
        match self.change(path).map(|change| change.new.as_ref()) {
            Some(Some(Content { fingerprint: Fingerprint::Link(to), .. })) => {
                fs::read(&path.with_file_name(to)).ok()
            }
            Some(new) => Some(new?.bytes.clone()),
            None => fs::read(path).ok(),
        }
    }

    fn presence(&self, path: &Utf8Path) -> Presence {
        match self.change(path).map(|change| change.new.as_ref()) {
            Some(Some(Content { fingerprint: Fingerprint::Link(to), .. })) => {
                Presence::on_disk(&path.with_file_name(to))
            }
            Some(Some(new)) => Presence::of(&new.bytes, new.mode.is_executable()),
            Some(None) => Presence::Missing,
            None => Presence::on_disk(path),
        }
    }

    /// The parts of a folder that a change can break: its settings, its servers if they change, and
    /// each skill and command that has the name of a new one.
    fn layer(&self, Proposal { folder, report, .. }: &Proposal<'_>) -> Layer {
        let dir = fs::resolve(&folder.dir);
        let added = report.changes.iter().filter(|change| !change.replaces());
        let components = added.filter_map(|change| Component::at(&change.target));
        let invoked = components.filter(|found| matches!(found.kind, Kind::Skill | Kind::Command));
        let names = invoked.map(|found| found.name);
        let pairs = names.unique().filter_map(|name| {
            let pair = [format!("skills/{name}/SKILL.md"), format!("commands/{name}.md")];
            let exists =
                |target: &String| !matches!(self.presence(&dir.join(target)), Presence::Missing);
            pair.iter().all(exists).then_some(pair)
        });
        let local = (folder.scope == Scope::Project).then_some(settings::LOCAL_FILE);
        let targets =
            [settings::FILE].into_iter().chain(local).map(String::from).chain(pairs.flatten());
        let files = targets
            .filter_map(|target| Some((target.parse().ok()?, self.read(&dir.join(&target))?)));
        let servers = report.changes.iter().find(|change| change.target.as_str() == SERVERS);
        let servers = servers.and_then(|change| change.new.as_ref());
        let servers = servers.map(|new| (Confined::known(mcp::FILE), new.bytes.clone()));
        let origin = if folder.scope == Scope::Global { Origin::User } else { Origin::Project };
        Layer::of_contents(origin, &dir, files.chain(servers))
    }
}

struct FutureView<'v> {
    now: MachineView<'v>,
    future: &'v Future<'v>,
}

impl View for FutureView<'_> {
    /// A global hook may name a file that only some projects have.
    fn locate(&self, word: &str) -> Option<Utf8PathBuf> {
        let is_relative = !word.starts_with(['/', '~', '$']) || word.contains("CLAUDE_PROJECT_DIR");
        self.now.locate(word).filter(|_| !is_relative || self.now.owner.origin != Origin::User)
    }

    fn file(&self, path: &Utf8Path) -> Presence {
        self.future.presence(path)
    }

    fn lacks_program(&self, name: &str) -> bool {
        self.now.lacks_program(name)
    }
}

/// The hooks and helpers that will not start. Python exits with 2 for a missing script, which
/// blocks every call that the hook sees.
fn failing_commands(
    session: &Session<'_>,
    machine: &Machine,
    proposal: &Proposal<'_>,
    future: &Future<'_>,
) -> Vec<String> {
    let problem = |command: CommandLine<'_>, owner: LayerModule<'_>| {
        // A file that goes is worth a warning however the command uses it.
        let mut named = proposal.folder.paths_in(&command.to_string()).into_iter();
        if let Some(path) =
            named.find(|path| future.change(path).is_some_and(|change| change.new.is_none()))
        {
            return Some(format!("`{}` is removed", machine.show(&path)));
        }
        let view = FutureView { now: MachineView::new(session, machine, owner), future };
        let obstacles = launch::obstacles(&command, &view);
        obstacles.first().map(|obstacle| obstacle.describe(|path| machine.show(path)).0)
    };
    let hooks =
        session.hooks().into_iter().filter(|hook| hook.status.is_active()).filter_map(|hook| {
            let subject =
                format!("a {} hook in {}", hook.event, machine.show(&hook.at.file.path()));
            Some((problem(hook.command()?, hook.at.file.owner())?, subject))
        });
    let helpers =
        session.helpers().into_iter().filter(|helper| helper.status.is_active()).filter_map(
            |helper| {
                let subject = format!("`{}` in {}", helper.name, machine.show(&helper.path()));
                Some((problem(helper.command?, helper.owner)?, subject))
            },
        );
    let by_problem = hooks.chain(helpers).unique().into_group_map().into_iter().sorted();
    by_problem
        .map(|(problem, subjects)| format!("{problem}, so {} will fail", subjects.join(" and ")))
        .collect()
}

/// The MCP servers that the client will skip, or that need a variable which is not set.
fn failing_servers(session: &Session<'_>) -> Vec<String> {
    let (mut warnings, mut unset) = (Vec::new(), Vec::new());
    for server in session.servers() {
        if let Status::Dropped(cause) = &server.status {
            warnings.extend(cause.fault.as_ref().map(|fault| {
                format!("{}, so Claude Code will not start it; {}", fault.message, fault.help)
            }));
        }
        let names = session.unset_variables(&server).into_iter();
        unset.extend(names.map(|(_, name)| (name, format!("`{}`", server.name))));
    }
    warnings
        .extend(unset.into_iter().into_group_map().into_iter().sorted().map(|(name, servers)| {
        let servers = servers.join(", ");
        format!(
            "{name} is not set; set it before you start Claude Code, for the MCP server {servers}"
        )
    }));
    warnings
}

/// A project that commits its Claude folder may have a pattern, such as `lib/`, that keeps some of
/// the new files from its clones.
fn partly_ignored(Proposal { folder, report, .. }: &Proposal<'_>) -> Option<String> {
    let project = folder.dir.parent().filter(|_| folder.scope == Scope::Project)?;
    let top = Utf8Path::new(folder.dir.file_name()?);
    let added =
        report.changes.iter().filter(|change| change.verb == Verb::Copy && !change.replaces());
    let paths =
        added.map(|change| change.target.as_str()).chain([RECEIPT]).map(|target| top.join(target));
    let paths = paths.collect_vec();
    let ignored = Folder::new(project).ignored(&paths.iter().map(AsRef::as_ref).collect_vec());
    let first = ignored.first().filter(|_| !ignored.contains(&top.join(RECEIPT)))?;
    Some(format!(
        "git ignores {} of this install, such as {first}, so a clone would be incomplete; \
         `git check-ignore -v {first}` shows the pattern",
        count(ignored.len(), "file")
    ))
}
