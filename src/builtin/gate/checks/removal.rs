//! What `rm`, `find -delete` and `rsync --delete` would remove, in one shape.

use camino::Utf8Path;

use super::places;
use crate::base::shell::{Options, ShellCommand, Word, WordOrigin};
use crate::builtin::gate::git_command::GitCommand;
use crate::builtin::gate::line::Case;
use crate::builtin::gate::repo::RepoState;

pub(super) const RSYNC_VALUED: &str = "-e -f -B -M -T --rsh --exclude --include --filter --exclude-from \
    --include-from --files-from --chmod --chown --log-file --link-dest --backup-dir --port --timeout";
const RSYNC_DELETES: &str = "--delete-before --delete-during --delete-delay --delete-after \
                             --delete-excluded";

pub(super) struct Removal {
    pub(super) targets: Vec<Word>,
    pub(super) extent: RemovalExtent,
    /// Whether it is `rm -rf`.
    pub(super) is_forced: bool,
}

/// How much of each target goes.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum RemovalExtent {
    /// The target, if it is a file.
    File,
    /// The target and all that is in it.
    Tree,
    /// The files below the target that pass the tests of `find`. If those tests are by name, each
    /// file matches one of these globs.
    Matches(Vec<String>),
}

impl Removal {
    pub(super) fn of(case: &Case<'_>) -> Option<Self> {
        let args = case.command.args();
        match case.command.program() {
            "rm" | "grm" | "unlink" | "rimraf" | "shred" => Self::of_rm(case),
            "find" if args.iter().any(|arg| arg.text == "-delete") => Self::of_find(args),
            "rsync" => Self::of_rsync(args),
            _ => None,
        }
    }

    fn unforced(targets: Vec<Word>, extent: RemovalExtent) -> Self {
        Self { targets, extent, is_forced: false }
    }

    fn of_rm(case: &Case<'_>) -> Option<Self> {
        let options = Options::parse(case.command.args(), "");
        if options.has("--help --version") {
            return None;
        }
        let is_recursive = options.has("-r -R --recursive") || case.command.program() == "rimraf";
        let is_forced = is_recursive && options.has("-f --force");
        let extent = if is_recursive { RemovalExtent::Tree } else { RemovalExtent::File };
        let targets = options.operands.into_iter().cloned().collect();
        let removal = Self { targets, extent, is_forced };
        let source = match &removal.targets[..] {
            [only] => case.source_of(only),
            _ => None,
        };
        match source {
            Some((source, is_filtered)) => removal.fed_by(source, is_filtered, case),
            None => Some(removal),
        }
    }

    /// The removal of the paths that `source` prints, as in `ls | xargs rm` or `rm $(find ...)`.
    fn fed_by(self, source: &ShellCommand, is_filtered: bool, case: &Case<'_>) -> Option<Self> {
        if is_filtered && case.earlier().take(3).any(selects_disposable) {
            return None;
        }
        let some = || RemovalExtent::Matches(Vec::new());
        let listed = match (source.program(), GitCommand::of(source)) {
            ("find", _) => {
                let found = Self::of_find(source.args())?;
                let is_narrowed = is_filtered && !matches!(found.extent, RemovalExtent::Matches(_));
                return Some(if is_narrowed { Self { extent: some(), ..found } } else { found });
            }
            ("ls", _) => Options::parse(source.args(), "-I --ignore").operands,
            (_, Some(git)) if git.subcommand == "ls-files" => git.options.operands,
            (_, Some(git)) if git.subcommand == "rev-parse" => {
                let folder = repository_folder(&git).map(|folder| vec![folder]);
                return Some(Self { targets: folder.unwrap_or(self.targets), ..self });
            }
            _ => return Some(self),
        };
        let listed: Vec<_> = listed.into_iter().cloned().collect();
        Some(Self { targets: or_here(&listed), extent: some(), ..self })
    }

    /// `None` if it selects only what is empty or can be made again.
    fn of_find(args: &[Word]) -> Option<Self> {
        let (targets, tests) = find_arguments(args);
        let has = |test: [&str; 2]| tests.windows(2).any(|pair| pair == test);
        if selects_everything(&tests) && has(["-maxdepth", "1"]) && has(["-type", "f"]) {
            let files =
                targets.iter().map(|folder| Word::new(format!("{}/*", folder.text), folder.origin));
            return Some(Self::unforced(files.collect(), RemovalExtent::File));
        }
        if selects_everything(&tests) {
            return Some(Self::unforced(targets, RemovalExtent::Tree));
        }
        let mut alternatives: Vec<_> = tests.split(|test| matches!(*test, "-o" | "-or")).collect();
        // In `-path ./x -prune -o ...`, the first alternative only keeps a folder out.
        let last = alternatives.pop()?;
        alternatives.retain(|tests| !tests.contains(&"-prune"));
        alternatives.push(last);
        alternatives.retain(|tests| !tests.contains(&"-empty") || is_negated(tests, "-empty"));
        let names: Option<Vec<_>> = alternatives.into_iter().map(required_name).collect();
        // On the whole disk, even `*.log` names files that someone needs.
        if names.as_ref().is_some_and(|names| names.iter().all(|name| places::is_disposable(name)))
            && targets.iter().all(|target| target.text != "/")
        {
            return None;
        }
        Some(Self::unforced(targets, RemovalExtent::Matches(names.unwrap_or_default())))
    }

    fn of_rsync(args: &[Word]) -> Option<Self> {
        let options = Options::parse(args, RSYNC_VALUED);
        let (destination, sources) = options.operands.split_last()?;
        if !options.has(RSYNC_DELETES) || options.has("-n --dry-run --list-only") {
            return None;
        }
        // `src/` is mirrored onto the destination, and `src` onto a folder `src` inside it.
        // `src/*` names the files one by one, so nothing else in the destination goes.
        let targets = sources.iter().filter(|source| !source.text.ends_with('*')).map(|source| {
            let path = source.text.rsplit(':').next().unwrap_or_default();
            let name = Utf8Path::new(path).file_name().filter(|_| !path.ends_with("/."));
            let name = name.filter(|_| !path.ends_with('/')).unwrap_or("*");
            Word::new(Utf8Path::new(&destination.text).join(name), destination.origin)
        });
        Some(Self::unforced(targets.collect(), RemovalExtent::Tree))
    }
}

/// The folders that `find` starts in, and the tests that a file must pass to reach its action.
fn find_arguments(args: &[Word]) -> (Vec<Word>, Vec<&str>) {
    let is_link_option = |arg: &&Word| matches!(&*arg.text, "-H" | "-L" | "-P");
    let args = &args[args.iter().take_while(is_link_option).count()..];
    let paths = args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!']));
    let (folders, expression) = args.split_at(paths.count());
    let tests = (expression.iter().map(|word| &*word.text))
        .take_while(|word| !matches!(*word, "-delete" | "-exec" | "-execdir"));
    (or_here(folders), tests.collect())
}

/// The folders of which `word` stands for every file or every subfolder, by way of `find`.
pub(super) fn found_whole(case: &Case<'_>, word: &Word) -> Option<Vec<Word>> {
    let (source, is_filtered) = case.source_of(word)?;
    let (folders, tests) = find_arguments(source.args());
    let is_whole = selects_everything(&tests) || tests == ["-type", "d"];
    (source.program() == "find" && is_whole && !is_filtered).then_some(folders)
}

fn or_here(paths: &[Word]) -> Vec<Word> {
    if paths.is_empty() { vec![Word::new(".", WordOrigin::Typed)] } else { paths.to_vec() }
}

/// Whether this is a `grep` that lets only disposable files through, as `grep '\.log$'` does.
fn selects_disposable(command: &ShellCommand) -> bool {
    let options = Options::parse(command.args(), "");
    let is_disposable = |pattern: &&Word| places::is_disposable(pattern.text.trim_end_matches('$'));
    command.program() == "grep"
        && !options.has("-v --invert-match")
        && options.operands.first().is_some_and(is_disposable)
}

/// The folder that `git rev-parse` prints, if it is asked for the repository's.
fn repository_folder(git: &GitCommand<'_>) -> Option<Word> {
    let repo = RepoState::around(&git.dir()?)?;
    let folder = if git.options.has("--git-dir --git-common-dir --absolute-git-dir") {
        repo.root.join(".git")
    } else if git.options.has("--show-toplevel") {
        repo.root
    } else {
        return None;
    };
    Some(Word::new(folder, WordOrigin::Expanded))
}

/// Whether rsync reads a word as `host:path`.
pub(super) fn is_on_another_host(target: &Word, command: &ShellCommand) -> bool {
    command.is_remote
        || command.program() == "rsync"
            && target.text.split('/').next().is_some_and(|first| first.contains(':'))
}

fn selects_everything(mut tests: &[&str]) -> bool {
    loop {
        tests = match tests {
            ["-depth" | "-xdev" | "-print" | "-print0", rest @ ..]
            | ["-mindepth" | "-maxdepth", _, rest @ ..]
            | ["-type", "f", rest @ ..]
            | ["-name", "*", rest @ ..] => rest,
            rest => return rest.is_empty(),
        };
    }
}

fn is_negated(tests: &[&str], test: &str) -> bool {
    tests
        .windows(2)
        .any(|pair| matches!(pair[0], "!" | "-not") && (pair[1] == test || pair[1] == "("))
}

/// The glob that the name of a file, or of a folder around it, must match to pass all of `tests`.
fn required_name(tests: &[&str]) -> Option<String> {
    let mut required = tests.windows(2).filter(|test| !is_negated(tests, test[0]));
    let name = required.find_map(|test| match test[0] {
        "-name" | "-iname" => Some(test[1]),
        "-path" => test[1].split('/').find(|name| places::is_disposable(name)),
        _ => None,
    });
    name.map(Into::into)
}
