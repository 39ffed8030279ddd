//! Which files a redirection, `cp`, `mv`, `tee` or the like would overwrite, and with what.

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use super::places;
use super::removal::RSYNC_VALUED;
use crate::base::fs;
use crate::base::shell::{Options, Role, ShellCommand, Word, WordOrigin};
use crate::builtin::gate::git_command::GitCommand;
use crate::builtin::gate::line::Case;

/// How many files of a folder that is copied are looked at.
const MAX_COPIED_FILES: usize = 2000;
const WGET_OUTPUT: &str = "-O --output-document";
const CURL_VALUED: &str = "-o -A -b -c -d -e -F -H -m -T -u -w -x -X --output";

/// A file that exists, and whose content a command would replace.
pub(super) struct OverwrittenFile {
    pub(super) path: Utf8PathBuf,
    pub(super) content: NewContent,
    /// The file that is copied over it.
    pub(super) source: Option<Word>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NewContent {
    /// What a program makes. The file most likely holds the same from an earlier run.
    Output,
    /// The next version of the file: text that the line spells out, or a temporary copy.
    Revision,
    /// Nothing, another file, or an older version.
    Unrelated,
}

impl OverwrittenFile {
    pub(super) fn all_of(case: &Case<'_>) -> Vec<Self> {
        let command = case.command;
        let redirected = command.overwrites.iter();
        let mut all: Vec<_> =
            redirected.flat_map(|file| Self::by_printing(case, command, file)).collect();
        let args = command.args();
        let is_git_mv = case.git.as_ref().is_some_and(|git| git.subcommand == "mv");
        let (files, content) = match if is_git_mv { "mv" } else { command.program() } {
            "cp" | "mv" | "install" | "ln" | "scp" | "rsync" => {
                all.extend(Self::by_copying(case));
                return all;
            }
            "tee" => {
                let options = Options::parse(args, "");
                let printer = case.upstream().last().unwrap_or(command);
                let files = options.operands.iter().filter(|_| !options.has("-a --append"));
                all.extend(files.flat_map(|file| Self::by_printing(case, printer, file)));
                return all;
            }
            "truncate" => (truncated(args), NewContent::Unrelated),
            "dd" => (args.iter().filter_map(dd_output).collect(), NewContent::Unrelated),
            "curl" => (values(args, CURL_VALUED, "-o --output"), NewContent::Output),
            "wget" => (values(args, WGET_OUTPUT, WGET_OUTPUT), NewContent::Output),
            // It asks before it replaces a key, so only an answer that the line supplies lets it.
            "ssh-keygen" if command.input.is_some() || !case.upstream().is_empty() => {
                let options = Options::parse(args, "-b -C -f -N -t");
                let key = options.value("-f").filter(|_| options.has_only("-b -C -f -N -q -t"));
                (Vec::from_iter(key), NewContent::Unrelated)
            }
            "openssl" => {
                let pairs =
                    args.windows(2).filter(|pair| matches!(&*pair[0].text, "-out" | "-keyout"));
                (pairs.map(|pair| pair[1].clone()).collect(), NewContent::Output)
            }
            _ => return all,
        };
        let paths = files.iter().flat_map(|file| existing(case, file));
        all.extend(paths.map(|path| Self { path, content, source: None }));
        all
    }

    /// What `printer` prints goes to `file`, which is a glob in the body of `for file in *.md`.
    fn by_printing(case: &Case<'_>, printer: &ShellCommand, file: &Word) -> Vec<Self> {
        // The shell empties the file before `sort notes > notes` can read it.
        let is_read = case.command.path_of(file).is_some_and(|path| {
            let mut readers = case.upstream().iter().chain([printer]);
            readers.any(|reader| reader.program() != "tee" && names(reader, &path))
        });
        let appends =
            |later: &ShellCommand| later.writes.contains(file) && !later.overwrites.contains(file);
        let args = printer.args();
        let overwrite = |path: Utf8PathBuf| {
            let content = match (printer.program(), args) {
                _ if is_read || prints_old_version(printer, &path) => NewContent::Unrelated,
                // A log is often started afresh, and then added to.
                _ if case.later().any(appends) => NewContent::Output,
                ("" | ":" | "true", _) if printer.role == Role::Program => NewContent::Unrelated,
                ("cat", []) | ("tee", _) if printer.input.is_some() => NewContent::Revision,
                ("cat", [source]) if !source.is_glob() => return Self::copy(case, source, path),
                ("echo" | "printf", _) if args.iter().all(Word::is_known) => echoed(args, &path),
                _ => NewContent::Output,
            };
            Self { path, content, source: None }
        };
        existing(case, file).into_iter().map(overwrite).collect()
    }

    fn by_copying(case: &Case<'_>) -> Vec<Self> {
        let Some(copy) = Transfer::of(case.command).filter(|copy| copy.replaces) else {
            return Vec::new();
        };
        let git_dir = case.git.as_ref().map(GitCommand::dir);
        let dir = git_dir.as_ref().unwrap_or(&case.command.dir).as_deref();
        let Some(destination) = copy.destination.path_from(dir) else { return Vec::new() };
        let is_cp = case.command.program() == "cp";
        // `cp` writes through a link. The others replace the link, and leave what it points to.
        let is_hit = |path: &Utf8Path| path.is_file() && (is_cp || !path.is_symlink());
        if !destination.is_dir() {
            let source = copy.sources.first().filter(|_| is_hit(&destination));
            return Vec::from_iter(source.map(|source| Self::copy(case, source, destination)));
        }
        let mut all = Vec::new();
        for source in &copy.sources {
            let paths = source.path_from(dir).map(|pattern| places::matches(&pattern));
            for path in paths.unwrap_or_default() {
                // `cp -r a/. b` copies what is in `a`, and `cp -r a b` makes `b/a`.
                let is_merged = copy.is_onto_folder || source.base_name() == ".";
                let base = if is_merged { &path } else { path.parent().unwrap_or(&path) };
                let walk =
                    WalkDir::new(&path).max_depth(if copy.is_recursive { usize::MAX } else { 0 });
                let target = |file: &std::path::Path| {
                    Some(destination.join(Utf8Path::from_path(file.strip_prefix(base).ok()?)?))
                };
                let collisions = walk.into_iter().filter_entry(|entry| {
                    target(entry.path()).is_some_and(|target| target.exists())
                });
                for entry in collisions.flatten().take(MAX_COPIED_FILES) {
                    let file = Word::new(entry.path().to_string_lossy(), WordOrigin::Expanded);
                    let target = target(entry.path()).filter(|target| is_hit(target));
                    all.extend(target.map(|target| Self::copy(case, &file, target)));
                }
            }
        }
        all
    }

    fn copy(case: &Case<'_>, source: &Word, path: Utf8PathBuf) -> Self {
        let content = match case.command.path_of(source) {
            Some(from) if places::is_built(&from, case.caller) => NewContent::Output,
            Some(from) if from.starts_with("/dev") => NewContent::Unrelated,
            Some(from) if from.exists() && !places::is_scratch(&from, case.caller) => {
                NewContent::Unrelated
            }
            _ => NewContent::Revision,
        };
        Self { path, content, source: Some(source.clone()) }
    }
}

/// The arguments of a program that copies, moves or links files.
struct Transfer<'a> {
    sources: Vec<&'a Word>,
    destination: Word,
    is_recursive: bool,
    /// `-T`: a folder takes the place of the destination, and does not go into it.
    is_onto_folder: bool,
    /// Whether a file that is in the way goes without a question and without a backup.
    replaces: bool,
}

impl<'a> Transfer<'a> {
    fn of(command: &'a ShellCommand) -> Option<Self> {
        let git = GitCommand::of(command);
        let program = command.program();
        let valued = match program {
            "rsync" => RSYNC_VALUED,
            "scp" => "-c -F -i -J -l -o -P -S",
            _ => "-t -S -m -o -g --target-directory --suffix --mode --owner --group",
        };
        let options = Options::parse(git.as_ref().map_or(command.args(), |git| git.args), valued);
        let mut sources = options.operands.clone();
        let destination =
            options.value("-t --target-directory").or_else(|| sources.pop().cloned())?;
        let keeps = options
            .has("-b --backup --interactive --no-clobber --ignore-existing --dry-run")
            || options.value("--update").is_some_and(|which| which.text.starts_with("none"));
        let replaces = match program {
            "ln" | "git" => options.has("-f --force"),
            "rsync" | "scp" => !options.has("-n"),
            _ => !options.has("-n -i"),
        };
        Some(Self {
            sources,
            destination,
            // Bringing a mirror up to date is what `rsync` is for, so only a named file counts.
            is_recursive: program == "cp" && options.has("-r -R -a --recursive --archive"),
            is_onto_folder: program != "rsync" && options.has("-T --no-target-directory"),
            replaces: replaces && !keeps,
        })
    }
}

/// Whether the line copies or moves `path` away before this command, which runs only if that works.
pub(super) fn is_saved_first(case: &Case<'_>, path: &Utf8Path) -> bool {
    let saves = |command: &ShellCommand| {
        let Some(copy) = Transfer::of(command) else { return false };
        let holds_path = |source: &&Word| {
            let Some(source) = command.path_of(source) else { return false };
            // `FOLDER/*` leaves the hidden files behind.
            let is_all_visible = || {
                fs::list(path).is_ok_and(|names| !names.iter().any(|name| name.starts_with('.')))
            };
            path.starts_with(&source) || source == path.join("*") && is_all_visible()
        };
        let stays_inside =
            command.path_of(&copy.destination).is_some_and(|to| to.starts_with(path));
        copy.sources.iter().any(holds_path) && !stays_inside
    };
    (case.earlier().filter(|command| matches!(command.program(), "cp" | "mv")))
        .any(|command| case.depends_on(command) && saves(command))
}

/// Whether `path` is one of a command's arguments, or its input.
pub(super) fn names(command: &ShellCommand, path: &Utf8Path) -> bool {
    let words = command.args().iter().chain(&command.reads);
    let mut paths = words.filter_map(|arg| command.path_of(arg));
    paths.any(|named| named == path)
}

/// The files that a word stands for.
fn existing(case: &Case<'_>, file: &Word) -> Vec<Utf8PathBuf> {
    let paths = case.command.path_of(file).map(|pattern| places::matches(&pattern));
    paths.into_iter().flatten().filter(|path| path.is_file()).collect()
}

fn values(args: &[Word], valued: &str, names: &str) -> Vec<Word> {
    Options::parse(args, valued).values(names).collect()
}

fn dd_output(arg: &Word) -> Option<Word> {
    Some(Word::new(arg.text.strip_prefix("of=")?, arg.origin))
}

/// The files that `truncate` may shorten.
fn truncated(args: &[Word]) -> Vec<Word> {
    let options = Options::parse(args, "-s -r --size --reference");
    if options.value("-s --size").is_some_and(|size| size.text.starts_with(['+', '>'])) {
        return Vec::new();
    }
    options.operands.into_iter().cloned().collect()
}

/// A line or two in place of a long file is a `>` that was meant to be `>>`.
fn echoed(args: &[Word], path: &Utf8Path) -> NewContent {
    let length: u64 = args.iter().map(|arg| arg.text.len() as u64 + 1).sum();
    let is_short = path.metadata().is_ok_and(|old| 2 * length < old.len());
    if is_short { NewContent::Unrelated } else { NewContent::Revision }
}

/// Whether this is `git show REVISION:FILE` for the file that it overwrites.
fn prints_old_version(command: &ShellCommand, path: &Utf8Path) -> bool {
    let Some(git) = GitCommand::of(command) else { return false };
    let mut files = git.args.iter().filter_map(|arg| arg.text.split_once(':'));
    matches!(git.subcommand, "show" | "cat-file")
        && files.any(|(_, file)| path.ends_with(fs::normalize(file.into())))
}
