//! Which programs and scripts a hook runs. A command that is too complex to tell is skipped.

use camino::Utf8Path;

use super::interpreter::Interpreter;
use crate::base::diagnostic::Span;
use crate::base::json::Node;
use crate::base::shell::{self, Quoting, Statement, Surroundings, Token};
use crate::base::text::replace;

/// Programs that take a script first, as an [`Interpreter`] does.
const RUNNERS: [&str; 3] = [".", "source", "uv"];
/// Other programs that may be given a script, though not always as the next word.
const STARTERS: [&str; 8] = ["bunx", "npx", "pnpm", "poetry", "ts-node", "tsx", "uvx", "yarn"];
/// Options with which a program starts in another folder.
const FOLDER_OPTIONS: [&str; 5] = ["--cwd", "--dir", "--directory", "--prefix", "-C"];
/// After one of these, a line may have tested for its script, or may be in another folder.
const GUARDS: [&str; 6] = ["[", "[[", "cd", "command", "pushd", "test"];
/// An interpreter's options that take code, a module or another folder to start in.
#[rustfmt::skip]
const NO_SWITCHES: [&str; 9] =
    ["-m", "-e", "-r", "--cwd", "--directory", "--import", "--loader", "--project", "--require"];
/// The variables that hold the path of a folder, which may have a space in it.
pub(crate) const FOLDERS: [&str; 3] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];
/// Wrappers around wrappers, as in `env nice timeout 5 x`, are followed only this deep.
const MAX_WRAPPERS: usize = 8;

/// How a file uses a path that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// `~/.claude/...` anywhere in the text.
    Mention,
    /// A relative Markdown link.
    Link,
    /// The first word of a hook's command.
    Program,
    /// What a hook's command hands to an interpreter.
    Script,
}

impl Usage {
    pub(crate) fn is_run(self) -> bool {
        matches!(self, Self::Program | Self::Script)
    }
}

/// One program that a handler starts. Its texts have no quotes, and keep their variables.
#[derive(Debug, Clone, Default)]
pub(crate) struct Call {
    /// `NAME=value` before the program.
    pub(crate) assignments: Vec<String>,
    /// The program and its arguments. A bare assignment has none.
    pub(crate) words: Vec<String>,
    pub(crate) surroundings: Surroundings,
}

impl Call {
    pub(crate) fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Its words, and then those of the command inside each wrapper, such as `timeout`.
    pub(crate) fn unwrapped(&self) -> impl Iterator<Item = &[String]> {
        std::iter::successors(Some(&self.words[..]), |words| shell::launched_in_place(words))
            .take(MAX_WRAPPERS)
    }

    /// Paths are judged from the project's folder, so a `cd` to it changes nothing.
    pub(crate) fn goes_to_project(&self) -> bool {
        let [program, folder] = &self.words[..] else { return false };
        let name = folder.trim_start_matches(['$', '{']).trim_end_matches(['}', '/']);
        program == "cd" && name.trim_end_matches(":-.") == "CLAUDE_PROJECT_DIR"
    }

    pub(crate) fn of(command: &shell::SimpleCommand, surroundings: Surroundings) -> Self {
        let texts = |tokens: &[Token]| tokens.iter().map(Token::text).collect();
        Self {
            assignments: texts(&command.assignments),
            words: texts(&command.words),
            surroundings,
        }
    }
}

/// What a hook, a server or a helper runs.
#[derive(Debug, Clone)]
pub(crate) enum CommandLine<'a> {
    Shell(&'a str),
    /// A program and its arguments, which are started without a shell.
    Direct(Vec<&'a str>),
}

impl<'a> CommandLine<'a> {
    /// The `command` of a handler. One that has `args` has no shell, and ccgm cannot read PowerShell.
    pub(crate) fn of(handler: &'a Node) -> Option<Self> {
        if handler.get("args").is_some() {
            return Self::without_shell(handler);
        }
        let is_readable = handler.text("shell") != Some("powershell");
        handler.text("command").filter(|_| is_readable).map(Self::Shell)
    }

    /// The `command` and the `args` of a server.
    pub(crate) fn without_shell(entry: &'a Node) -> Option<Self> {
        let args = entry.items_of("args").iter().filter_map(Node::as_str);
        Some(Self::Direct([entry.text("command")?].into_iter().chain(args).collect()))
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        match self {
            Self::Shell(line) => split(line),
            Self::Direct(words) => {
                vec![Call {
                    words: words.iter().map(|&word| word.into()).collect(),
                    ..Call::default()
                }]
            }
        }
    }
}

/// As a shell would have it.
impl std::fmt::Display for CommandLine<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Shell(line) => f.write_str(line),
            Self::Direct(words) => {
                f.write_str(&shlex::try_join(words.iter().copied()).unwrap_or_default())
            }
        }
    }
}

/// The calls of a hook handler.
pub(crate) fn calls(handler: &Node) -> Vec<Call> {
    CommandLine::of(handler).map(|command| command.calls()).unwrap_or_default()
}

/// The calls of a command line, as far as it parses. A `$(...)` stays part of its word.
pub(crate) fn split(line: &str) -> Vec<Call> {
    let script = shell::parse(line);
    let commands = script.commands().filter(|(_, around)| !around.is_in_substitution);
    commands.map(|(command, around)| Call::of(command, around)).collect()
}

/// The program of each call, the script of each interpreter, and any other argument in a Claude
/// folder.
pub(crate) fn scripts(calls: &[Call]) -> Vec<(&str, Usage)> {
    let mut found = Vec::new();
    let certain = calls.iter().take_while(|call| !call.surroundings.is_in_test);
    for call in certain.filter(|call| !call.goes_to_project()) {
        let mut args: &[String] = &[];
        let mut name = "";
        for (program, rest) in call.unwrapped().filter_map(<[String]>::split_first) {
            if GUARDS.contains(&program.as_str()) {
                return found;
            }
            (name, args) = (program.rsplit('/').next().unwrap_or(program), rest);
            if !matches!(name, "env" | "exec") {
                found.push((program.as_str(), Usage::Program));
            }
        }
        let mut args = args.iter().map(String::as_str);
        if is_interpreter(name) {
            let ends_options = |word: &str| match Interpreter::named(name) {
                // For a shell, `-e` stops at errors and takes no code.
                Some(Interpreter::SHELL) => !is_switch(word) && word != "-e",
                // Its options look like switches, and many of them take a value.
                Some(Interpreter::POWERSHELL) => {
                    let word = word.to_lowercase();
                    word.ends_with(".ps1") || word == "-command" || word == "-c"
                }
                _ => !is_switch(word) && word != "run",
            };
            let script = args.clone().position(ends_options).and_then(|at| args.nth(at));
            found.extend(script.map(|script| (script, Usage::Script)));
        }
        let mentions = args.filter(|word| word.contains(".claude/"));
        found.extend(mentions.map(|word| (word, Usage::Mention)));
    }
    found
}

/// The programs that the calls start, and the scripts that they hand to an interpreter.
pub(crate) fn started(calls: &[Call]) -> impl Iterator<Item = &str> {
    scripts(calls).into_iter().filter(|(_, usage)| usage.is_run()).map(|(word, _)| word)
}

/// Whether the program of this name runs the script that it is given first.
pub(crate) fn is_interpreter(name: &str) -> bool {
    RUNNERS.contains(&name) || Interpreter::named(name).is_some()
}

pub(crate) fn is_script(path: &Utf8Path) -> bool {
    path.extension().is_some_and(is_script_ending)
}

pub(crate) fn is_script_ending(ending: &str) -> bool {
    ending == "cmd" || Interpreter::of_ending(ending).is_some()
}

/// The programs and scripts that are looked for from whichever folder the calls start in.
pub(crate) fn relative_scripts(calls: &[Call]) -> Vec<&str> {
    let changes_folder = |call: &Call| {
        let mut options = call.words.iter().filter_map(|word| word.split('=').next());
        matches!(call.program(), "cd" | "pushd") || options.any(|o| FOLDER_OPTIONS.contains(&o))
    };
    let is_relative = |word: &&str| {
        word.starts_with(|c: char| c.is_alphanumeric() || c == '.')
            && !word.contains(['$', '`', '*', ':', '=', '(', '\n'])
    };
    let mut found = Vec::new();
    for call in calls.iter().take_while(|call| !changes_folder(call)) {
        let Some([program, args @ ..]) = call.unwrapped().last() else { continue };
        let name = program.rsplit('/').next().unwrap_or(program).trim_end_matches(".exe");
        let takes_script = is_interpreter(name) || STARTERS.contains(&name);
        // After these comes code or a module, and then its own arguments.
        let args = args.iter().take_while(|word| !matches!(word.as_str(), "-c" | "-m" | "-lc"));
        let mut paths = args.map(String::as_str).filter(|word| !word.starts_with('-'));
        let script = paths.find(|&word| is_script(word.into()) || word.contains(".claude/hooks/"));
        found.extend([program.as_str()].into_iter().filter(|program| program.contains('/')));
        found.extend(script.filter(|script| takes_script && !script.contains(' ')));
    }
    found.retain(is_relative);
    found
}

/// Whether a word is an option that leaves the script to be the next word, at its own path.
fn is_switch(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    let takes_code = !word.starts_with("--") && word.ends_with('c');
    word.starts_with('-') && !takes_code && !NO_SWITCHES.contains(&name)
}

/// Each folder variable that the shell would split at a space.
pub(crate) fn unquoted_folders(line: &str) -> Vec<Span> {
    let script = shell::parse(line);
    let statements = script.statements().into_iter();
    let statements = statements.filter(|(_, around)| !around.is_in_substitution);
    let words = statements.flat_map(|(statement, _)| split_words(statement));
    let segments = words.flat_map(|word| &word.segments);
    let variables = segments.filter(|segment| segment.expansion.is_some());
    variables
        .filter(|variable| variable.quoting == Quoting::Bare && is_folder(&variable.text))
        .map(|variable| variable.span.clone())
        .collect()
}

/// `line` with double quotes around each of its [`unquoted_folders`].
pub(crate) fn quote_folders(line: &str) -> String {
    let quote = |span: Span| (span.clone(), format!("\"{}\"", &line[span]));
    replace(line, unquoted_folders(line).into_iter().map(quote))
}

/// The words of a statement that a space in a variable would break apart.
fn split_words(statement: &Statement) -> &[Token] {
    // The shell does not split the words of these, except for `echo`, which joins them again.
    const KEPT_WHOLE: [&str; 6] = ["[[", "declare", "echo", "export", "local", "readonly"];
    match statement {
        Statement::Simple(command) => match command.words.first() {
            Some(program) if KEPT_WHOLE.contains(&&*program.typed) => &[],
            _ => &command.words,
        },
        Statement::For { values, .. } => values,
        _ => &[],
    }
}

/// Whether an expansion is `$FOLDER`, `${FOLDER}` or `${FOLDER:-.}`.
fn is_folder(expansion: &str) -> bool {
    let inside = expansion.trim_start_matches(['$', '{']).trim_end_matches('}');
    FOLDERS.contains(&inside.trim_end_matches(":-."))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_is_run_counts_as_a_script() {
        for (command, expected) in [
            ("A=1 x --log y", "Program x"),
            ("/usr/bin/env python3 x", "Program python3, Script x"),
            ("env python3 -u 'x y' z", "Program python3, Script x y"),
            ("export A=1; uv run x | y", "Program export, Program uv, Script x, Program y"),
            ("cat -n .claude/x", "Program cat, Mention .claude/x"),
            ("[ -x x ] && x", ""),
            ("timeout 5 bash -e x", "Program timeout, Program bash, Script x"),
            ("pwsh -ExecutionPolicy Bypass -File x.ps1", "Program pwsh, Script x.ps1"),
            ("pwsh -File 'my x.PS1'", "Program pwsh, Script my x.PS1"),
            ("pwsh .claude/x", "Program pwsh, Mention .claude/x"),
            ("python3.13t x", "Program python3.13t, Script x"),
            ("python3.12 x", "Program python3.12, Script x"),
            ("timeout -k 1 5 x", "Program timeout, Program x"),
            ("x|y&&sh z<a", "Program x, Program y, Program sh, Script z"),
            ("# lint\nsh x # y", "Program sh, Script x"),
            ("cat <<E >log\nx\nE\ny", "Program cat, Program y"),
            ("{ x; } 2>&1; for f in a; do y; done", "Program x, Program y"),
            (r"find . -exec x \; -print", "Program find"),
            ("x $(y); if z; then w; fi; v", "Program x"),
        ] {
            let calls = split(command);
            let found =
                scripts(&calls).into_iter().map(|(word, usage)| format!("{usage:?} {word}"));
            assert_eq!(found.format(", ").to_string(), expected);
        }
    }

    #[test]
    fn only_a_folder_that_would_be_split_is_quoted() {
        for (line, expected) in [
            ("sh $DIR/a && cd ${DIR:-.}", r#"sh "$DIR"/a && cd "${DIR:-.}""#),
            ("A=$DIR x --in=${DIR}", r#"A=$DIR x --in="${DIR}""#),
            ("# a\nfor f in $DIR/*; do :; done", "# a\nfor f in \"$DIR\"/*; do :; done"),
            (r#"sh "$DIR/a" '$DIR' \$DIR $DIRS "$(ls "$DIR")""#, ""),
            ("[[ -d $DIR ]] && echo $DIR # $DIR", ""),
            ("if x; then echo $DIR; fi; cat <<E\n$DIR\nE", ""),
        ] {
            let full = |text: &str| text.replace("DIR", "CLAUDE_PROJECT_DIR");
            let expected = if expected.is_empty() { line } else { expected };
            assert_eq!(quote_folders(&full(line)), full(expected));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoting_twice_changes_nothing(line in r#"(\$CLAUDE_PROJECT_DIR|\$\(|[é a='"`)|&<>#\\]){0,12}"#) {
            let once = quote_folders(&line);
            prop_assert_eq!(quote_folders(&once), once);
        }
    }
}
