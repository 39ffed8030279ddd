//! The programs and git subcommands that Claude Code counts as only reading, with their options.
//! Each option was put to the client. For one that is in no list, the answer is not known.

use crate::base::shell::{Options, Word};

#[derive(Debug)]
pub(crate) struct Reader {
    names: &'static str,
    /// For the few that the gate may approve: the options under which it shows no file's contents.
    quiet: Option<&'static str>,
    /// Its other options without a value, or `*` if the client accepts any.
    flags: &'static str,
    valued: &'static str,
    /// Common options with which the client asks. `--stat=` is `--stat` with a value.
    refused: &'static str,
    pub(super) operands: Operands,
}

/// What the operands of a program are to the client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    /// With one, it no longer counts as only reading.
    Forbidden,
    Text,
    Files,
    /// A pattern or a script, and then files.
    PatternAndFiles,
}

use Operands::{Files, Forbidden, PatternAndFiles, Text};

/// `-20` is a count, and reads as a cluster of these.
const DIGITS: &str = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9";

#[rustfmt::skip]
const PROGRAMS: &[Reader] = &[
    row("ls", "*", "", Files).quiet("-a -A -d -F -h -l -r -S -t --all --color"),
    row("cd", "*", "", Files).quiet(""),
    row("wc", "*", "", Files).quiet("-c -l -w"),
    row("head tail", "*", "-n -c", Files).quiet("-n"),
    row("echo true", "*", "", Text).quiet("-n -e"),
    row("pwd", "", "", Forbidden).quiet(""),
    row("cat stat diff cmp comm nl tac rev expand unexpand od hexdump strings", "*", "", Files),
    row("cut paste column fold fmt pr", "*", "-d -f -c -s -w --delimiter", Files),
    row("du df tr basename dirname realpath readlink which type id groups uname cal uptime free nproc \
         locale seq expr test [ [[ false sleep printf numfmt tsort", "*", "", Text),
    row("whoami arch", "", "", Forbidden),
    row("grep egrep fgrep",
        "-r -R -n -i -l -L -v -c -o -q -s -w -x -E -F -G -P -h -H -I -a -b -T -U -z -Z --color --recursive \
         --line-number --ignore-case --count --files-with-matches --files-without-match --fixed-strings \
         --extended-regexp --perl-regexp --word-regexp --line-regexp --invert-match --only-matching --quiet \
         --silent --no-filename --with-filename --no-messages --null --text --line-buffered",
        "-e -f -A -B -C -m --include --exclude --exclude-dir --context --after-context --before-context \
         --max-count --regexp --binary-files", PatternAndFiles),
    row("rg",
        "-n -i -l -v -c -o -q -w -F -S -u -a -H -L --hidden --no-heading --no-ignore --json --count \
         --line-number --ignore-case --smart-case --fixed-strings --word-regexp --invert-match --only-matching \
         --files-with-matches --files-without-match --heading --column --stats --follow --quiet --type-list",
        "-e -f -A -B -C -m -g -t -T -d --glob --type --type-not --max-depth --max-count --context \
         --after-context --before-context --color --regexp", PatternAndFiles)
        .refusing("-s -N -I -P -U -x -z -p -0 -r -M --files --count-matches --no-line-number --case-sensitive \
         --multiline --pcre2 --vimgrep --no-filename --with-filename --no-messages --trim --sort --iglob \
         --replace --max-columns"),
    row("jq", "-r -c -e -s -n -S -j -M -a -C -R --raw-output --tab --compact-output --slurp --null-input \
         --exit-status --sort-keys --raw-input --join-output", "--indent --arg --argjson", PatternAndFiles)
        .refusing("--slurpfile --rawfile"),
    row("sort", "-r -n -u -h -f -V -b -s -g -d -i -M -R -c -m -z --reverse --unique --numeric-sort \
         --human-numeric-sort --version-sort --ignore-case --stable", "-k -t --key --field-separator", Files),
    row("uniq", "-c -d -u -i -D --count --repeated --unique", "-f -s -w", Files),
    row("file", "-b -i -L -h -k --brief --mime --mime-type --mime-encoding", "", Files).refusing("-z"),
    row("base64", "-d -D --decode", "-w", Files),
    row("md5sum sha1sum sha256sum", "-b -c --check --quiet --status --tag", "", Files),
    row("tree", "-a -d -f -h -s -p -i -C -F -l -t -r -D -J --dirsfirst --noreport --prune --gitignore --du",
        "-L -I -P --filelimit --charset", Text),
    row("fd fdfind", "-H -I -i -a -g -F -s -L -p --hidden --no-ignore --glob",
        "-e -t -d -E --type --extension --exclude --max-depth", Text).refusing("-u -l"),
    row("date", "-u -I -R --utc --rfc-email", "-d -r --date", Text),
    row("ps", "-e -f -A -a -l -w -F -H --forest --no-headers", "-p -u -C --sort", Text).refusing("-o"),
    row("pgrep", "-f -l -a -x -c -i -n -o", "-u -P", Text),
    row("lsof", "-i -n -P -t -l -a", "-p -c -u", Text),
    row("netstat", "-i -n -t -l -a -r -s", "", Text).refusing("-p -u"),
    row("ss", "-n -t -l -p -u -a", "", Forbidden),
    row("hostname", "-f -s -I", "", Forbidden),
    row("man help tput ifconfig history", "", "", Text),
];

#[rustfmt::skip]
const GIT: &[Reader] = &[
    row("status", "-v --ignored --long --verbose --no-renames --ahead-behind --column", "--untracked-files", Text)
        .quiet("-s -b --short --branch --porcelain").refusing("-u -z --show-stash --porcelain="),
    row("log",
        "-p -s --patch --no-patch --name-only --name-status --numstat --shortstat --merges --no-merges --reverse \
         --follow --first-parent --no-decorate --branches --tags --remotes --color --no-color --abbrev-commit \
         --relative-date --no-ext-diff --left-right --cherry-pick --topo-order --date-order --full-history \
         --ancestry-path --source --no-walk --walk-reflogs --pickaxe-regex",
        "-n -S -G --format --pretty --author --committer --since --until --after --before --grep --date \
         --max-count --skip --diff-filter", Text)
        .quiet("-n --oneline --graph --decorate --all --stat")
        .refusing("-w -b -M -U -z -g -i -E -L --summary --raw --word-diff --color-words --quiet --unified \
         --all-match --invert-grep --show-signature --parents --not --decorate= --stat="),
    row("diff",
        "-p -u -s -M -C -B -D -R --numstat --shortstat --summary --check --quiet --exit-code --color --no-color \
         --word-diff --color-words --no-index --no-ext-diff --ignore-all-space --ignore-space-change \
         --ignore-space-at-eol --ignore-blank-lines --patience --histogram --minimal --no-renames \
         --find-renames --dirstat --full-index --binary --function-context",
        "-S -G --diff-filter --diff-algorithm", Files)
        .quiet("--stat --name-only --name-status --cached --staged")
        .refusing("-w -b -z -U -W --raw --patch --no-patch --unified --compact-summary --merge-base --no-prefix \
         --color-moved --submodule --color= --stat="),
    row("branch", "-l -i --list --verbose --color --no-color --column --no-abbrev",
        "--contains --no-contains --merged --no-merged --sort --points-at", Text)
        .quiet("-a -r -v --all --remotes --show-current").refusing("--format"),
    row("rev-parse",
        "--verify --git-dir --git-common-dir --absolute-git-dir --show-prefix --show-cdup --is-inside-work-tree \
         --is-inside-git-dir --is-bare-repository --is-shallow-repository --symbolic --symbolic-full-name", "", Text)
        .quiet("--abbrev-ref --short --show-toplevel").refusing("-q --quiet --git-path"),
    row("show",
        "-p -s -m --patch --no-patch --oneline --graph --decorate --no-decorate --stat --numstat --shortstat \
         --name-only --name-status --raw --color --no-color --abbrev-commit --relative-date --no-ext-diff \
         --word-diff --color-words --first-parent --quiet", "--format --pretty --date --diff-filter", Text)
        .refusing("-w -b -M -U -z --summary --unified --show-signature"),
    row("grep", "-n -i -l -w -E -c -F -P -v -h -H -L -o -q --cached --untracked --line-number --ignore-case \
         --count --files-with-matches --heading --break --no-color", "-e -A -B -C", PatternAndFiles)
        .refusing("-I -p -W --name-only"),
    row("tag", "-l -i --list", "--contains --no-contains --merged --no-merged --points-at --sort", Text)
        .refusing("-n"),
    row("remote", "-v --verbose", "", Text),
    row("rev-list", "--count --all --reverse --first-parent --merges --no-merges --oneline --branches --tags \
         --remotes", "-n --max-count --max-parents --since --until --author --grep", Text)
        .refusing("--left-right --objects --parents"),
    row("blame", "-w -p -s -e -l -t -n -f -M -C --porcelain --line-porcelain --show-email", "-L --date", Text),
    row("ls-files", "-m -o -s -c -d -i -u -k -t -v -z --others --exclude-standard --cached --modified --deleted \
         --ignored --stage --unmerged --full-name --error-unmatch --directory --eol", "--exclude", Text),
    row("describe", "--tags --always --dirty --long --exact-match --contains", "--abbrev --match", Text)
        .refusing("--all --first-parent"),
    row("shortlog", "-s -n -e --all --no-merges --summary --numbered --email", "--since --until --author", Text),
    row("cat-file", "-p -t -s -e --batch-check", "", Text).refusing("--batch"),
    row("config", "--get --global --local --show-origin", "", Text),
    row("stash", "-p --patch --stat --name-only --name-status --oneline", "-n --date", Text),
    row("ls-remote", "--heads --tags --refs --get-url", "", Forbidden),
    row("merge-base", "--is-ancestor --fork-point --all --octopus", "", Text),
    row("for-each-ref", "", "--format --sort --count --contains --merged --points-at", Text),
    row("reflog", "--all --oneline", "-n --date --since", Text),
    row("worktree", "-v --porcelain", "", Text),
];

const fn row(
    names: &'static str,
    flags: &'static str,
    valued: &'static str,
    operands: Operands,
) -> Reader {
    Reader { names, quiet: None, flags, valued, refused: "", operands }
}

impl Reader {
    const fn quiet(self, options: &'static str) -> Self {
        Self { quiet: Some(options), ..self }
    }

    const fn refusing(self, options: &'static str) -> Self {
        Self { refused: options, ..self }
    }

    pub(crate) fn of_program(name: &str) -> Option<&'static Self> {
        Self::find(PROGRAMS, name)
    }

    pub(crate) fn of_git(subcommand: &str) -> Option<&'static Self> {
        Self::find(GIT, subcommand)
    }

    fn find(table: &'static [Self], name: &str) -> Option<&'static Self> {
        table.iter().find(|reader| has_word(reader.names, name))
    }

    pub(crate) fn options<'w>(&self, args: &'w [Word]) -> Options<'w> {
        Options::parse(args, self.valued)
    }

    pub(super) fn takes_any_option(&self) -> bool {
        self.flags == "*"
    }

    /// Whether the client is known to accept each of the options.
    pub(super) fn accepts(&self, options: &Options<'_>) -> bool {
        let quiet = self.quiet.unwrap_or_default();
        self.takes_any_option()
            || options.has_only(&format!("{quiet} {} {} {DIGITS}", self.flags, self.valued))
    }

    /// Whether the client is known to ask because of one of the options.
    pub(super) fn refuses(&self, args: &[Word]) -> bool {
        let is_refused = |arg: &Word| match arg.text.split_once('=') {
            Some((name, _)) => {
                has_word(self.refused, name) || has_word(self.refused, &arg.text[..=name.len()])
            }
            None => has_word(self.refused, &arg.text) || names_short_option(arg, self.refused),
        };
        // Only a search may have a number joined to its option, as in `-A3`.
        let is_count = |arg: &&Word| {
            self.operands == PatternAndFiles
                && arg.text.get(2..).is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        let args = args.iter().take_while(|arg| arg.text != "--");
        !self.takes_any_option()
            && (args.clone().any(is_refused)
                || has_joined_value(args.filter(|arg| !is_count(arg)), self.valued))
    }

    /// Whether the options are certain to show no file's contents. Its operands still may.
    pub(crate) fn is_quiet(&self, options: &Options<'_>) -> bool {
        self.quiet.is_some_and(|quiet| options.has_only(&format!("{quiet} {DIGITS}")))
    }
}

/// Whether one of the short options in `valued` shares its word with its value or another option.
pub(super) fn has_joined_value<'w>(args: impl IntoIterator<Item = &'w Word>, valued: &str) -> bool {
    args.into_iter().any(|arg| arg.text.len() > 2 && names_short_option(arg, valued))
}

/// Whether a word such as `-la` holds one of `options`.
fn names_short_option(arg: &Word, options: &str) -> bool {
    let letters = arg.text.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
    let mut letters = letters.unwrap_or_default().chars().take_while(char::is_ascii_alphabetic);
    letters.any(|letter| has_word(options, &format!("-{letter}")))
}

/// Unlike a file's name, an option differs from the same letters in another case.
fn has_word(list: &str, word: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|listed| listed == word)
}
