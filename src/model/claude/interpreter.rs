//! The programs that run a script, and the endings of the scripts that each one reads.

/// Programs that read one language and are started alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interpreter {
    /// The first is the one to suggest.
    pub(crate) names: &'static [&'static str],
    pub(crate) endings: &'static [&'static str],
    /// The argument after which it takes code in place of a script.
    pub(crate) code_option: &'static str,
}

impl Interpreter {
    pub(crate) const SHELL: Self =
        row(&["sh", "bash", "dash", "zsh"], &["sh", "bash", "zsh"], "-c");
    pub(crate) const POWERSHELL: Self = row(&["pwsh", "powershell"], &["ps1"], "-Command");

    /// The interpreter that a program is, whatever its folder and its version.
    pub(crate) fn named(program: &str) -> Option<Self> {
        let name = program.rsplit(['/', '\\']).next()?;
        let name = name.strip_suffix(".exe").unwrap_or(name);
        // A version may end in a letter, as `python3.13t` does.
        let is_versioned = |rest: &&str| rest.ends_with(|c: char| c.is_ascii_digit());
        let name = name.strip_suffix('t').filter(is_versioned).unwrap_or(name);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        ALL.iter().find(|known| known.names.contains(&name)).copied()
    }

    /// The interpreter for a script whose name has this ending.
    pub(crate) fn of_ending(ending: &str) -> Option<Self> {
        ALL.iter().find(|known| known.endings.contains(&ending)).copied()
    }
}

static ALL: [Interpreter; 11] = [
    Interpreter::SHELL,
    Interpreter::POWERSHELL,
    row(&["python3", "python", "py"], &["py"], "-c"),
    row(&["node"], &["js", "cjs", "mjs"], "-e"),
    row(&["bun"], &["ts", "mts"], "-e"),
    row(&["deno"], &[], "eval"),
    row(&["fish"], &[], "-c"),
    row(&["osascript"], &[], "-e"),
    row(&["perl"], &["pl"], "-e"),
    row(&["php"], &["php"], "-r"),
    row(&["ruby"], &["rb"], "-e"),
];

type Words = &'static [&'static str];

const fn row(names: Words, endings: Words, code_option: &'static str) -> Interpreter {
    Interpreter { names, endings, code_option }
}
