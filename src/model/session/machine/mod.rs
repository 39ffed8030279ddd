//! The layers of a session that starts on this machine. Nothing here is started or written.

mod folders;
mod plugins;
mod state;
mod store;
mod view;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Layer, Session};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::git;
use crate::base::tree::{FileTree, Folder};
pub(crate) use plugins::{EnabledPlugin, Plugins};
pub(super) use state::ProjectState;

/// Where a session would start. Every path is absolute.
#[derive(Debug, Clone)]
pub(crate) struct Machine {
    /// The folder that Claude Code is started in.
    pub(crate) folder: Utf8PathBuf,
    pub(crate) home: Utf8PathBuf,
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    pub(crate) claude_dir: Utf8PathBuf,
    /// `~/.claude.json`, which holds the user's MCP servers and approvals.
    pub(crate) state_file: Utf8PathBuf,
    /// The folder in which an administrator puts `managed-settings.json`.
    pub(crate) managed_dir: Utf8PathBuf,
    /// Looks up an environment variable.
    pub(crate) variable: fn(&str) -> Option<String>,
    pub(crate) now: jiff::Timestamp,
}

/// Everything that has been read from a machine.
#[derive(Debug)]
pub(crate) struct Layers<'m> {
    pub(crate) machine: &'m Machine,
    /// The user's folder, the project's folders, the policy, and the servers of the state file.
    pub(crate) own: Vec<Layer>,
    pub(crate) plugins: Plugins,
    state: ProjectState,
}

impl Machine {
    /// Reads all that a session loads.
    pub(crate) fn read(&self) -> Layers<'_> {
        self.read_with(folders::read_whole)
    }

    /// Reads only the settings, the state file and the plugins, which takes a fraction of the time.
    pub(crate) fn read_settings(&self) -> Layers<'_> {
        self.read_with(folders::read_settings)
    }

    fn read_with(&self, read: fn(&Self, Option<&CheckoutTops>) -> Vec<Layer>) -> Layers<'_> {
        let repository = CheckoutTops::around(&self.folder);
        let project = repository.as_ref().map_or(&self.folder, |repository| &repository.main);
        let mut own = read(self, repository.as_ref());
        let (state, servers) = ProjectState::read(&self.state_file, project);
        let session = Session::new(own.iter().flat_map(Layer::modules)).on(self);
        let plugins = Plugins::read(&session, &state, self);
        own.extend(servers);
        Layers { machine: self, own, plugins, state }
    }

    /// A path for programs: relative inside the session's folder, and absolute elsewhere.
    pub(crate) fn relative<'p>(&self, path: &'p Utf8Path) -> &'p Utf8Path {
        let inside = path.strip_prefix(&self.folder).ok().filter(|inside| *inside != "");
        inside.filter(|_| self.folder.parent().is_some()).unwrap_or(path)
    }

    /// A path for people. It is like [`Self::relative`], with `~` for the home folder.
    pub(crate) fn show(&self, path: &Utf8Path) -> String {
        let is_above_home = self.home.starts_with(&self.folder);
        let path = if is_above_home { path } else { self.relative(path) };
        match path.strip_prefix(&self.home) {
            Ok(rest) if rest == "" => "~".to_owned(),
            Ok(rest) => format!("~/{rest}"),
            Err(_) => path.to_string(),
        }
    }

    /// The folder in which the client keeps the transcripts and the auto memory of a project.
    pub(crate) fn project_data(&self, project: &Utf8Path) -> Utf8PathBuf {
        let name = project.as_str().chars().flat_map(|c| {
            let kept = if c.is_ascii_alphanumeric() { c } else { '-' };
            std::iter::repeat_n(kept, c.len_utf16())
        });
        self.claude_dir.join("projects").join(String::from_iter(name))
    }
}

impl Layers<'_> {
    pub(crate) fn session(&self) -> Session<'_> {
        let layers = self.own.iter().chain(self.plugins.loaded());
        let session = Session::new(layers.flat_map(Layer::modules)).on(self.machine);
        Session { state: Some(&self.state), ..session }
    }
}

/// Reads a text file by its absolute path, if it exists.
fn read_source(path: &Utf8Path) -> Option<Result<Source, Diagnostic>> {
    path.exists().then(|| Folder::new("/".into()).source(path))
}

/// The git repository around a session's folder.
#[derive(Debug)]
struct CheckoutTops {
    /// The top of the checkout.
    top: Utf8PathBuf,
    /// The top of the main checkout. It differs from `top` in a linked worktree.
    main: Utf8PathBuf,
}

impl CheckoutTops {
    fn around(folder: &Utf8Path) -> Option<Self> {
        let top = git::top_of(folder)?;
        Some(Self { top: top.to_owned(), main: git::main_checkout_of(top) })
    }
}
