//! A `git` command line: the repository that it means, its subcommand, and what a push would do.

use camino::Utf8PathBuf;

use crate::base::shell::{Options, ShellCommand, Word};

const GLOBALS: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

/// The options that take a value, for the subcommands that the checks read.
fn valued(subcommand: &str) -> &'static str {
    match subcommand {
        "commit" => {
            "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author \
             --date --fixup --squash --cleanup --trailer"
        }
        "push" => "-o --push-option --repo --receive-pack --exec",
        "branch" => "-u --set-upstream-to --sort --format --points-at",
        "checkout" => "-b -B --orphan",
        "switch" => "-c -C --create --force-create --orphan",
        "rebase" => "-s -X -x --onto --strategy --strategy-option --exec",
        "restore" => "-s --source",
        "clean" => "-e --exclude",
        "stash" => "-m --message",
        _ => "",
    }
}

#[derive(Debug)]
pub(super) struct GitCommand<'a> {
    pub(super) command: &'a ShellCommand,
    pub(super) globals: Options<'a>,
    pub(super) subcommand: &'a str,
    /// What follows the subcommand.
    pub(super) args: &'a [Word],
    pub(super) options: Options<'a>,
}

/// One ref that a push would change.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct RefUpdate<'a> {
    pub(super) target: PushTarget<'a>,
    pub(super) change: RefChange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PushTarget<'a> {
    /// The branch that is checked out.
    Current,
    Named(&'a str),
    /// Every local branch.
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RefChange {
    FastForward,
    ForceWithLease,
    Force,
    Delete,
}

impl<'a> GitCommand<'a> {
    /// `None` for another program, and where git would only print its help.
    pub(super) fn of(command: &'a ShellCommand) -> Option<Self> {
        let (globals, subcommand, args) = match command.program().strip_prefix("git")? {
            "" => {
                let (globals, words) = Options::leading(command.args(), GLOBALS);
                (globals, &*words.first()?.text, &words[1..])
            }
            // Each subcommand is also a program of its own, such as `git-reset`.
            dashed => (Options::default(), dashed.strip_prefix('-')?, command.args()),
        };
        let options = Options::parse(args, valued(subcommand));
        let is_help = globals.has("-h --help") || args.first().is_some_and(is_help);
        (!is_help).then_some(Self { command, globals, subcommand, args, options })
    }

    /// The folder that decides the repository, unless it is computed.
    pub(super) fn dir(&self) -> Option<Utf8PathBuf> {
        let change = |dir: Option<Utf8PathBuf>, to: Word| to.path_from(dir.as_deref());
        let dir = self.globals.values("-C").fold(self.command.dir.clone(), change);
        let git_dir = self.globals.value("--git-dir").or_else(|| self.command.assigned("GIT_DIR"));
        git_dir.into_iter().fold(dir, change)
    }

    /// Whether this is `subcommand`, and not a rehearsal of it.
    pub(super) fn runs(&self, subcommand: &str) -> bool {
        let rehearsals = match subcommand {
            "commit" => "--dry-run",
            "apply" if !self.options.has("--apply") => "--check --stat --numstat --summary",
            "add" | "stage" | "push" | "clean" | "rm" | "reflog" | "prune" => "-n --dry-run",
            _ => "",
        };
        self.subcommand == subcommand && !self.options.has(rehearsals)
    }

    /// The first operand, such as the `drop` of `git stash drop`.
    pub(super) fn verb(&self) -> &'a str {
        self.options.operands.first().map_or("", |word| &word.text)
    }

    pub(super) fn is_hard_reset(&self) -> bool {
        self.runs("reset") && self.options.has("--hard")
    }

    /// The branch that `checkout -b` or `switch -c` makes.
    pub(super) fn new_branch(&self) -> Option<Word> {
        match self.subcommand {
            "checkout" | "switch" => self.options.value(valued(self.subcommand)),
            _ => None,
        }
    }

    /// What a push would change. Any other command changes nothing.
    pub(super) fn updates(&self) -> Vec<RefUpdate<'a>> {
        if !self.runs("push") {
            return Vec::new();
        }
        let options = &self.options;
        let change = if options.has("-d --delete") {
            RefChange::Delete
        } else if options.has("-f --force --mirror") {
            RefChange::Force
        } else if options.has("--force-with-lease") {
            RefChange::ForceWithLease
        } else {
            RefChange::FastForward
        };
        match options.operands.get(1..).unwrap_or_default() {
            _ if options.has("--all --branches --mirror") => {
                vec![RefUpdate { target: PushTarget::All, change }]
            }
            [] if options.has("--tags") => Vec::new(),
            [] => vec![RefUpdate { target: PushTarget::Current, change }],
            [tag, _] if tag.text == "tag" => Vec::new(),
            refspecs => refspecs.iter().map(|refspec| RefUpdate::parse(refspec, change)).collect(),
        }
    }
}

fn is_help(word: &Word) -> bool {
    matches!(&*word.text, "-h" | "--help")
}

impl<'a> RefUpdate<'a> {
    /// Reads `[+]SOURCE[:DESTINATION]`.
    fn parse(refspec: &'a Word, change: RefChange) -> Self {
        let (spec, change) = match refspec.text.strip_prefix('+') {
            Some(spec) => (spec, RefChange::Force),
            None => (&*refspec.text, change),
        };
        let (source, destination) = spec.rsplit_once(':').unwrap_or((spec, spec));
        let name = destination.strip_prefix("refs/").unwrap_or(destination);
        let asks_git = name.starts_with(['$', '`'])
            && (name.contains("--show-current") || name.contains(" HEAD"));
        let target = match name.strip_prefix("heads/").unwrap_or(name) {
            "" | "*" => PushTarget::All,
            "HEAD" | "@" => PushTarget::Current,
            _ if asks_git => PushTarget::Current,
            name => PushTarget::Named(name),
        };
        let is_deletion = source.is_empty() && !destination.is_empty();
        Self { target, change: if is_deletion { RefChange::Delete } else { change } }
    }
}
