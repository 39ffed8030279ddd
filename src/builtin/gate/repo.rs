//! Which repository each git command of a line would find, and on which branch.
//!
//! `git switch -c fix && git commit` commits on `fix` whatever is checked out now, so the line is
//! replayed from its start. With `;` in place of `&&` the switch may have failed, and both count.

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::git_command::GitCommand;
use crate::base::fs;
use crate::base::git::{self, Git, RemoteAddress};
use crate::base::shell::{ShellCommand, Word};

const MAX_OTHER_BRANCHES: usize = 16;

/// A working tree as it is before the line runs. Git is asked only on demand.
#[derive(Debug, Default)]
pub(super) struct RepoState {
    pub(super) root: Utf8PathBuf,
    pub(super) git: Git,
    /// Whether git has refused to look at it, because it belongs to another user.
    is_refused: Cell<bool>,
    origin: OnceCell<Option<String>>,
    default_ref: OnceCell<Option<String>>,
    branches: OnceCell<String>,
    deleted_files: OnceCell<String>,
}

impl RepoState {
    /// The working tree around a path, which need not exist yet. This starts no process.
    pub(super) fn around(path: &Utf8Path) -> Option<Self> {
        let root = git::top_of(&fs::resolve(path))?.to_owned();
        Some(Self { git: Git::at(&root), root, ..Self::default() })
    }

    /// `None` when HEAD is detached.
    pub(super) fn branch(&self) -> Option<String> {
        let head = self.git.run(&["symbolic-ref", "--quiet", "HEAD"]);
        self.is_refused.set(head.as_ref().is_err_and(git::GitError::is_unsafe_repository));
        Some(git::branch_name(&head.ok()?).into())
    }

    /// What to tell the model if git refused to answer [`Self::branch`].
    pub(super) fn refusal_notice(&self) -> Option<String> {
        self.is_refused.get().then(|| {
            format!(
                "git refuses the repository {} because another user owns it, so its branch and \
                 its unsaved work were not checked. Tell the user. If they trust it, they can run \
                 `git config --global --add safe.directory {}`.",
                self.root,
                shlex::try_quote(self.root.as_str()).unwrap_or_default()
            )
        })
    }

    pub(super) fn has_branch(&self, name: &str) -> bool {
        self.branches().any(|branch| branch == name)
    }

    pub(super) fn origin(&self) -> Option<&str> {
        self.origin.get_or_init(|| self.git.origin()).as_deref()
    }

    pub(super) fn address(&self) -> Option<RemoteAddress<'_>> {
        self.origin().map(RemoteAddress::new)
    }

    pub(super) fn default_branch(&self) -> Option<&str> {
        self.default_ref.get_or_init(|| self.git.default_ref()).as_deref().map(git::branch_name)
    }

    pub(super) fn branches(&self) -> impl Iterator<Item = &str> {
        let list = || self.git.run(&["for-each-ref", "--format=%(refname)", "refs/heads"]);
        self.branches.get_or_init(|| list().unwrap_or_default()).lines().map(git::branch_name)
    }

    /// Whether `git checkout NAME` would restore files and stay on the branch.
    fn takes_for_path(&self, dir: &Utf8Path, name: &str) -> bool {
        let path = fs::normalize(&fs::resolve(dir).join(name));
        let list = || self.git.run(&["ls-files", "--deleted", "-z"]).unwrap_or_default();
        let was_deleted = || {
            let mut files = self.deleted_files.get_or_init(list).split_terminator('\0');
            files.any(|file| self.root.join(file).starts_with(&path))
        };
        !self.has_branch(name) && (name.contains(['*', ':']) || path.exists() || was_deleted())
    }
}

/// A repository as one command would find it.
#[derive(Debug, Clone)]
pub(super) struct Checkout {
    pub(super) repo: Rc<RepoState>,
    /// If every switch so far has worked. `None` when HEAD is detached or the branch is computed.
    branch: Option<Rc<str>>,
    /// Where it is if one has not.
    others: Vec<Rc<str>>,
    /// The branch that the line last switched away from.
    left: Option<Rc<str>>,
}

impl Checkout {
    /// The branches that may be checked out.
    pub(super) fn candidates(&self) -> impl Iterator<Item = &str> {
        self.branch.iter().chain(&self.others).map(|branch| &**branch)
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        !self.others.is_empty()
    }

    fn switch(&mut self, branch: Option<&str>) {
        self.left = std::mem::replace(&mut self.branch, branch.map(Rc::from));
        self.others.clear();
    }

    fn switch_to(&mut self, name: &Word) {
        self.switch(name.is_known().then_some(&name.text));
    }

    /// Adds the branches of an earlier state, which a failure would have left as it was.
    fn may_be_as(&mut self, earlier: Self) {
        let all = earlier.others.into_iter().chain(earlier.branch).chain(self.others.drain(..));
        let others = all.filter(|other| Some(other) != self.branch.as_ref()).unique();
        self.others = others.take(MAX_OTHER_BRANCHES).collect();
    }

    /// Whether git would refuse this switch: the branch to make exists, or the one to enter does not.
    fn would_refuse(&self, git: &GitCommand<'_>) -> bool {
        match git.new_branch() {
            Some(name) => !git.options.has("-B -C") && self.repo.has_branch(&name.text),
            None => !self.repo.has_branch(git.verb()),
        }
    }

    fn follow(&mut self, git: &GitCommand<'_>, dir: &Utf8Path) {
        let options = &git.options;
        if let Some(name) = git.new_branch() {
            return self.switch_to(&name);
        }
        let ends_with_separator = git.args.last().is_some_and(|word| word.text == "--");
        match (git.subcommand, &options.operands[..]) {
            ("checkout" | "switch", _) if options.has("-d --detach") => self.switch(None),
            ("checkout" | "switch", [name]) if name.text == "-" => {
                let before = || self.repo.git.run(&["rev-parse", "--abbrev-ref", "@{-1}"]).ok();
                self.switch(self.left.clone().or_else(|| before().map(Rc::from)).as_deref());
            }
            ("checkout", [_]) if options.separator.is_some() && !ends_with_separator => {}
            ("branch", [name]) if options.has("-m -M --move") => self.switch_to(name),
            ("rebase", [_, name]) => self.switch_to(name),
            ("checkout", [name]) if self.repo.takes_for_path(dir, &name.text) => {}
            ("checkout" | "switch", [name]) => {
                let is_tracked = options.has("-t --track");
                let local =
                    name.text.split_once('/').filter(|_| is_tracked).map(|(_, branch)| branch);
                self.switch(name.is_known().then(|| local.unwrap_or(&name.text)));
            }
            _ => {}
        }
    }
}

/// What the commands so far have done to the disk.
#[derive(Default)]
struct Replay<'a> {
    checkouts: HashMap<Utf8PathBuf, Checkout>,
    /// The file names that were given to `mkdir`, and those given to other programs.
    plain_folders: HashSet<&'a str>,
    mentioned: HashSet<&'a str>,
    has_made_repo: bool,
    /// What each command found, until the index from which that command may have failed.
    undo: Vec<(usize, Checkout)>,
}

/// The checkout of each command that runs in a repository.
pub(super) fn checkouts(commands: &[ShellCommand], cwd: &Utf8Path) -> Vec<Option<Checkout>> {
    let mut replay = Replay::default();
    let step = |(index, command)| {
        replay.mark_uncertain(index);
        let found = replay.step(command, cwd);
        replay.undo.extend(command.unchecked_from.zip(found.clone()));
        found
    };
    commands.iter().enumerate().map(step).collect()
}

impl<'a> Replay<'a> {
    /// Allows for the failure of each command that the one at `index` does not depend on.
    fn mark_uncertain(&mut self, index: usize) {
        while let Some((_, earlier)) = self.undo.pop_if(|(from, _)| *from <= index) {
            if let Some(checkout) = self.checkouts.get_mut(&earlier.repo.root) {
                checkout.may_be_as(earlier);
            }
        }
    }

    fn step(&mut self, command: &'a ShellCommand, cwd: &Utf8Path) -> Option<Checkout> {
        if command.is_remote {
            return None;
        }
        let Some(git) = GitCommand::of(command) else {
            let dir = self.settle(command.dir.clone(), cwd);
            let found = dir.and_then(|dir| self.checkout(&dir).cloned());
            self.note(command, cwd);
            return found;
        };
        self.has_made_repo |= matches!(git.subcommand, "init" | "clone")
            || git.runs("worktree") && git.verb() == "add";
        let dir = self.settle(git.dir(), cwd)?;
        let checkout = self.checkout(&dir)?;
        let found = checkout.clone();
        checkout.follow(&git, &dir);
        if command.is_presumed_to_succeed
            && checkout.branch != found.branch
            && checkout.would_refuse(&git)
        {
            checkout.may_be_as(found.clone());
        }
        Some(found)
    }

    fn note(&mut self, command: &'a ShellCommand, cwd: &Utf8Path) {
        let names = command.args().iter().filter_map(|arg| Utf8Path::new(&arg.text).file_name());
        match (command.program(), command.args()) {
            ("cd" | "pushd", _) => {}
            ("mkdir", _) => self.plain_folders.extend(names),
            ("ccgm", [noun, verb, ..]) if noun.text == "worktree" && verb.text == "start" => {
                self.has_made_repo = true;
            }
            ("gh", [pr, verb, ..]) if pr.text == "pr" && verb.text == "checkout" => {
                if let Some(checkout) = self.checkout(command.dir.as_deref().unwrap_or(cwd)) {
                    checkout.switch(None);
                }
            }
            _ => self.mentioned.extend(names),
        }
    }

    /// The folder whose repository stands in for that of `dir`. There is none when the line seems
    /// to make a new one there. A computed folder, or one that will not exist, leaves `cwd`.
    fn settle(&self, dir: Option<Utf8PathBuf>, cwd: &Utf8Path) -> Option<Utf8PathBuf> {
        let name = dir.as_deref().and_then(Utf8Path::file_name).unwrap_or_default();
        if dir.as_deref().is_some_and(Utf8Path::exists) {
            dir
        } else if self.has_made_repo || self.mentioned.contains(name) {
            None
        } else if self.plain_folders.contains(name) {
            dir
        } else {
            Some(cwd.into())
        }
    }

    fn checkout(&mut self, dir: &Utf8Path) -> Option<&mut Checkout> {
        let repo = RepoState::around(dir)?;
        Some(self.checkouts.entry(repo.root.clone()).or_insert_with(|| Checkout {
            branch: repo.branch().map(Rc::from),
            others: Vec::new(),
            left: None,
            repo: Rc::new(repo),
        }))
    }
}
