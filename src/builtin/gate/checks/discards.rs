//! Git commands that discard work, judged by what the repository holds right now.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::places;
use super::unsaved::{self, FileStatus};
use crate::base::shell::{ShellCommand, Word};
use crate::base::{fs, git};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::git_command::{GitCommand, PushTarget, RefChange};
use crate::builtin::gate::line::Case;

const STASH_FIRST: &str = "`git stash` keeps them.";

/// A git command, with the means to ask what it would lose.
pub(super) struct GitInspection<'a> {
    pub(super) case: &'a Case<'a>,
    pub(super) git: &'a GitCommand<'a>,
}

/// The question for a command that would lose `what`, unless that is nothing.
fn loses(what: Option<String>, sentence: impl FnOnce(&str) -> String) -> Option<Finding> {
    match what {
        Some(what) => (!what.is_empty()).then(|| GateAnswer::Loss.because(sentence(&what))),
        None => Some(GateAnswer::Loss.because(
            "can discard work, and git could not be asked whether there is any. Name the \
             repository in full, or keep the work with `git stash -u`.",
        )),
    }
}

/// The paths to ask git about. A computed one may be any file, so then there are none.
fn pathspecs<'a>(paths: &[&'a Word]) -> Vec<&'a str> {
    let known: Option<_> =
        paths.iter().map(|path| path.is_known().then_some(&*path.text)).collect();
    known.unwrap_or_default()
}

impl GitInspection<'_> {
    pub(super) fn question(&self) -> Option<Finding> {
        let git = self.git;
        let is_forced = || git.options.has("-f --force");
        let is_at_once = |when: Word| matches!(&*when.text, "now" | "all");
        let always = |reason: &str| Some(GateAnswer::Loss.because(reason));
        match (git.subcommand, git.verb()) {
            (subcommand, _) if !git.runs(subcommand) => None,
            ("checkout" | "restore", _) if git.options.has("-p --patch") => None,
            ("checkout" | "switch", _) => self.checkout().or_else(|| self.moved_branch()),
            ("branch", _) => self.moved_branch(),
            ("restore", _) => self.restore(),
            ("reset", _) if git.is_hard_reset() => self.overwrite(&[], FileStatus::is_edit),
            ("read-tree", _) if git.options.has("--reset") && git.options.has("-u") => {
                self.edits(&[], FileStatus::is_edit)
            }
            ("checkout-index", _) if is_forced() => {
                self.edits(&git.options.operands, FileStatus::is_unstaged)
            }
            ("rm", _) if is_forced() && !git.options.has("--cached") => {
                self.edits(&git.options.operands, FileStatus::is_edit)
            }
            ("submodule", "deinit") if is_forced() => {
                self.edits(&git.options.operands[1..], FileStatus::is_edit)
            }
            // With `clean.requireForce` turned off, it needs no `-f`.
            ("clean", _) if !git.options.has("-i --interactive") => self.clean(),
            ("stash", "clear" | "drop") => self.stash(),
            ("worktree", "remove") => self.worktree(is_forced()),
            ("push", _) => self.push(),
            ("update-ref", name) if git.options.has("-d") => self.unique_commits(name, None),
            ("reflog", "expire" | "delete" | "drop") => always(
                "erases the reflog, which is the only way back to commits that were amended, \
                 rebased or reset away. Git expires old entries by itself.",
            ),
            ("gc", _) if !git.options.value("--prune").is_some_and(is_at_once) => None,
            ("gc" | "prune", _) => always(
                "deletes unreachable commits at once, such as a dropped stash. A plain `git gc` \
                 keeps them for two weeks.",
            ),
            ("filter-branch" | "filter-repo", _) if !git.options.has("--analyze --dry-run") => {
                always("rewrites the whole history. Run it in a fresh clone.")
            }
            _ => None,
        }
    }

    /// The folder that git would run in. `None` if the gate cannot look at the same repository.
    pub(super) fn dir(&self) -> Option<Utf8PathBuf> {
        let command = self.git.command;
        let is_redirected = self.git.globals.has("--git-dir --work-tree")
            || ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]
                .iter()
                .any(|name| command.assigned(name).is_some());
        self.case.checkout().filter(|_| !is_redirected)?;
        self.git.dir()
    }

    /// A folder that does not exist yet, such as a clone that the line makes, holds nobody's work.
    pub(super) fn is_in_new_folder(&self) -> bool {
        let enters_new_folder = |command: &ShellCommand| {
            command.args().iter().any(|arg| arg.text.starts_with("$(mktemp"))
        };
        let last_cd = self
            .case
            .earlier()
            .find(|command| matches!(command.program(), "cd" | "pushd" | "popd"));
        match self.git.dir() {
            _ if self.git.command.is_remote => false,
            Some(dir) => !dir.exists(),
            None => {
                self.git.globals.has_only("")
                    && last_cd.is_some_and(|cd| enters_new_folder(cd) && self.case.depends_on(cd))
            }
        }
    }

    pub(super) fn ask(&self, args: &[&str]) -> Option<String> {
        self.case.ask_git(&self.dir()?, args)
    }

    /// The last `git stash` before this command, if this one runs only after it has succeeded.
    fn earlier_stash(&self) -> Option<GitCommand<'_>> {
        let stash = self.case.earlier().filter_map(GitCommand::of).find(|git| git.runs("stash"))?;
        (self.case.depends_on(stash.command) && stash.dir() == self.git.dir()).then_some(stash)
    }

    /// The files with edits that are `lost`, as a phrase.
    pub(super) fn edited(&self, paths: &[&Word], lost: fn(&FileStatus) -> bool) -> Option<String> {
        let stash = self.earlier_stash();
        match stash.as_ref().map(|stash| (stash.verb(), &stash.options)) {
            Some(("pop" | "apply", _)) => return None,
            Some(("" | "push", options))
                if options.operands.len() <= 1
                    && options
                        .has_only("-m -q -u -a --message --quiet --include-untracked --all") =>
            {
                return Some(String::new());
            }
            _ => {}
        }
        Some(unsaved::files(&unsaved::changes(self.case, &self.dir()?, &pathspecs(paths))?, lost))
    }

    fn edits(&self, paths: &[&Word], lost: fn(&FileStatus) -> bool) -> Option<Finding> {
        if self.is_in_new_folder() {
            return None;
        }
        loses(self.edited(paths, lost), |files| {
            format!("would discard the uncommitted changes to {files}. {STASH_FIRST}")
        })
    }

    /// An earlier command of the line may make edits, so discarding everything is always a question.
    fn overwrite(&self, paths: &[&Word], lost: fn(&FileStatus) -> bool) -> Option<Finding> {
        let is_everything =
            |path: &&Word| matches!(&*path.text, "." | "./" | ".." | ":/" | "*" | "./*");
        self.edits(paths, lost).or_else(|| {
            let is_broad = paths.is_empty() || paths.iter().any(is_everything);
            is_broad.then(|| {
                GateAnswer::Routine.because(format!("discards uncommitted changes. {STASH_FIRST}"))
            })
        })
    }

    fn restore(&self) -> Option<Finding> {
        let options = &self.git.options;
        let is_staged = options.has("-S --staged");
        if is_staged && !options.has("-W --worktree") {
            return None;
        }
        // Without `--staged`, what the index holds stays there.
        self.overwrite(
            &options.operands,
            if is_staged { FileStatus::is_edit } else { FileStatus::is_unstaged },
        )
    }

    fn checkout(&self) -> Option<Finding> {
        let GitCommand { options, subcommand, .. } = self.git;
        let operands = &options.operands[..];
        let is_switch = *subcommand == "switch" || self.git.new_branch().is_some();
        let is_commit = |word: &Word| {
            let commit = format!("{}^{{commit}}", word.text);
            if !word.is_known() {
                // A computed word on its own is a branch, unless git lists files for it.
                let source =
                    self.case.source_of(word).and_then(|(source, _)| GitCommand::of(source));
                return source.is_none_or(|git| !matches!(git.subcommand, "diff" | "ls-files"));
            }
            word.text == "-" || self.ask(&["rev-parse", "--verify", "--quiet", &commit]).is_some()
        };
        let sources = match (options.separator, operands) {
            _ if is_switch => operands.len(),
            (Some(before), _) => before,
            (None, [first, ..]) if first.text != "." => {
                usize::from(self.dir().is_none() || is_commit(first))
            }
            _ => 0,
        };
        match operands.split_at(sources) {
            (_, []) if options.has("-f --force --discard-changes --pathspec-from-file") => {
                self.overwrite(&[], FileStatus::is_edit)
            }
            (_, []) => None,
            // Choosing a side of a conflict is routine, but a file without one loses its edits.
            (_, paths) if options.has("--ours --theirs") => {
                self.edits(paths, FileStatus::is_unstaged)
            }
            // From a commit, the index is overwritten too.
            ([], paths) => self.overwrite(paths, FileStatus::is_unstaged),
            (_, paths) => self.overwrite(paths, FileStatus::is_edit),
        }
    }

    /// `checkout -B`, `switch -C` and `branch -f` point a branch that exists at another commit.
    fn moved_branch(&self) -> Option<Finding> {
        let options = &self.git.options;
        let (name, start) = match (self.git.subcommand, &options.operands[..]) {
            ("branch", [.., name]) if options.has("-M -C") => (name.text.clone(), None),
            ("branch", [name, start @ ..])
                if options.has("-f --force") && !options.has("-d -D --delete") =>
            {
                (name.text.clone(), start.first())
            }
            ("branch", _) => return None,
            (_, start) => (options.value("-B -C --force-create")?.text, start.first()),
        };
        self.case.checkout().filter(|checkout| checkout.repo.has_branch(&name))?;
        self.unique_commits(&name, Some(start.map_or("HEAD", |start| &start.text)))
    }

    /// The commits of a branch that neither `kept` nor any other branch or tag holds, as a phrase.
    pub(super) fn held_only_by(&self, branch: &str, kept: Option<&str>) -> Option<String> {
        let exclude = format!("--exclude={}", branch.trim_start_matches("refs/heads/"));
        let mut revisions = vec![branch, "--not", &exclude, "--branches", "--remotes", "--tags"];
        revisions.extend(kept.filter(|kept| !kept.starts_with('-')));
        unsaved::commits(self.case, &self.dir().filter(|_| !branch.starts_with('-'))?, &revisions)
    }

    fn unique_commits(&self, branch: &str, kept: Option<&str>) -> Option<Finding> {
        loses(self.held_only_by(branch, kept), |commits| {
            format!("would leave {commits} on no branch. Give them a branch of their own first.")
        })
    }

    fn clean(&self) -> Option<Finding> {
        let options = &self.git.options;
        let is_stashed = self.earlier_stash().is_some_and(|stash| {
            let takes_untracked =
                stash.options.has("-u --include-untracked") && !options.has("-x -X");
            matches!(stash.verb(), "" | "push")
                && stash.options.operands.len() <= 1
                && (takes_untracked || stash.options.has("-a --all"))
        });
        if is_stashed || self.is_in_new_folder() {
            return None;
        }
        let mut list = vec!["ls-files", "-z", "--others", "--directory", "--no-empty-directory"];
        list.extend((!options.has("-x")).then_some("--exclude-standard"));
        list.extend(options.has("-X").then_some("--ignored"));
        let spared = options
            .values("-e --exclude")
            .map(|pattern| format!("--exclude={}", pattern.text))
            .collect_vec();
        list.extend(spared.iter().filter(|_| !options.has("-X")).map(String::as_str));
        list.push("--");
        list.extend(pathspecs(&options.operands));
        let takes_folders = options.has("-d") || !options.operands.is_empty();
        let files = self.ask(&list).map(|listing| {
            let paths =
                listing.split_terminator('\0').filter(|path| takes_folders || !path.ends_with('/'));
            unsaved::phrase("file", paths.filter(|path| !places::is_artefact(path)))
        });
        let advice = "`git clean -n` lists them, and `git stash -u` keeps them.";
        loses(files, |files| format!("would delete {files} that git cannot bring back. {advice}"))
            .or_else(|| {
                options.operands.is_empty().then(|| {
                    GateAnswer::Routine
                        .because(format!("deletes untracked files for good. {advice}"))
                })
            })
    }

    fn stash(&self) -> Option<Finding> {
        let is_drop = self.git.verb() == "drop";
        let named =
            |git: &GitCommand<'_>| git.options.operands.get(1).map(|entry| entry.text.clone());
        let earlier = self.earlier_stash();
        if is_drop
            && earlier
                .as_ref()
                .is_some_and(|stash| stash.verb() == "apply" && named(stash) == named(self.git))
        {
            return None;
        }
        if earlier.is_some_and(|stash| matches!(stash.verb(), "" | "push" | "save")) {
            return Some(GateAnswer::Loss.because(
                "would delete the changes that this line has just stashed. Leave the stash in place.",
            ));
        }
        let position = named(self.git)
            .map_or(Some(0), |name| name.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok());
        let entries = self.ask(&["stash", "list"]).map(|listing| {
            let all = listing.lines().enumerate();
            let dropped = all
                .filter(|&(at, _)| !is_drop || position.is_none_or(|dropped: usize| dropped == at));
            unsaved::phrase("stashed change", dropped.map(|(_, entry)| entry))
        });
        loses(entries, |entries| {
            format!("would delete {entries}. `git stash branch NAME` keeps one as a branch.")
        })
    }

    fn worktree(&self, is_forced: bool) -> Option<Finding> {
        let name = self.git.options.operands.get(1)?;
        let path =
            name.path_from(self.git.dir().as_deref()).filter(|_| !self.git.command.is_remote);
        // Git also accepts the end of a worktree's path.
        let registered = |path: Utf8PathBuf| {
            let listing = self.ask(&["worktree", "list", "--porcelain"]).unwrap_or_default();
            let mut all = listing.lines().filter_map(|line| line.strip_prefix("worktree "));
            all.find(|path| Utf8Path::new(path).ends_with(&name.text)).map_or(path, Into::into)
        };
        let path = path.map(|path| if path.exists() { path } else { registered(path) });
        if path.as_ref().is_some_and(|path| !git::is_top(path)) {
            return None;
        }
        let changes = path.as_ref().and_then(|path| unsaved::changes(self.case, path, &[]));
        let work = changes.map(|changes| unsaved::files(&changes, FileStatus::is_work));
        if work.as_deref() != Some("") {
            // Unless it is forced, git refuses by itself.
            return loses(work, |files| {
                format!(
                    "would delete the uncommitted work in {files}. Commit it first; `ccgm worktree \
                     sweep` removes only worktrees that hold nothing unsaved."
                )
            })
            .filter(|_| is_forced);
        }
        self.ignored_in_worktree(&path?)
    }

    /// Git deletes a worktree's ignored files without a word. Many are copies from the main checkout.
    fn ignored_in_worktree(&self, worktree: &Utf8Path) -> Option<Finding> {
        let main = git::main_checkout_of(worktree);
        let is_copy = |path: &str| {
            let own = worktree.join(path.trim_end_matches('/'));
            let original = fs::read(&main.join(path)).ok();
            own.is_symlink() || original.is_some_and(|bytes| fs::read(&own).ok() == Some(bytes))
        };
        let ignored = unsaved::ignored(self.case, worktree, &[])?;
        let lost = ignored.iter().map(String::as_str).filter(|path| !is_copy(path));
        loses(Some(unsaved::phrase("ignored file", lost)), |files| {
            format!("would delete {files} that git has no copy of. Move what you need out first.")
        })
    }

    fn push(&self) -> Option<Finding> {
        use RefChange::{Delete, FastForward, Force, ForceWithLease};
        if self.git.options.has("--prune --mirror") {
            return Some(GateAnswer::Loss.because(
                "deletes every branch on the remote that this clone does not have, other people's \
                 too. Delete one by name with `git push origin --delete NAME`.",
            ));
        }
        let questions = self.git.updates().into_iter().filter_map(|update| {
            let is_routine_question = match update.change {
                FastForward => return None,
                Force => true,
                ForceWithLease | Delete => self.case.protected_target(&update).is_some(),
            };
            let commits =
                self.only_on_remote(update.target).filter(|_| update.change != ForceWithLease);
            let loss = loses(Some(commits.unwrap_or_default()), |commits| {
                format!(
                    "would remove {commits} from the remote, and no local branch has them. Fetch \
                     and merge them first, or use `--force-with-lease` after a rebase."
                )
            });
            let routine = "overwrites history on the remote. Do that only on a branch of your own, \
                           and with `--force-with-lease`.";
            loss.or_else(|| is_routine_question.then(|| GateAnswer::Routine.because(routine)))
        });
        questions.max_by_key(|finding| finding.answer)
    }

    /// The commits that only the remote's copy of a branch holds, as of the last fetch.
    fn only_on_remote(&self, target: PushTarget<'_>) -> Option<String> {
        let branch = match target {
            PushTarget::Named(name) => name,
            PushTarget::Current => self.case.checkout()?.candidates().next()?,
            PushTarget::All => return None,
        };
        let remote = Some(self.git.verb()).filter(|remote| !remote.is_empty()).unwrap_or("origin");
        let (tip, exclude) =
            (format!("refs/remotes/{remote}/{branch}"), format!("--exclude={remote}/{branch}"));
        unsaved::commits(
            self.case,
            &self.dir()?,
            &[&tip, "--not", "--branches", &exclude, "--remotes"],
        )
    }
}
