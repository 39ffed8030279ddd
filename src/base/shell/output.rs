//! What a command prints, for the few whose output can be read off the line.

use super::syntax::unescape;
use super::{Options, ShellCommand, Word, WordOrigin};

pub(super) fn output(command: &ShellCommand) -> Option<Word> {
    let args = command.args();
    match command.program() {
        "echo" => {
            let is_option =
                |word: &&Word| matches!(&*word.text, "-n" | "-e" | "-ne" | "-en" | "-E");
            let (options, words) = args.split_at(args.iter().take_while(is_option).count());
            let Word { text, origin } = Word::join(words);
            let decodes = Options::parse(options, "").has("-e");
            Some(Word::new(if decodes { unescape(&text) } else { text } + "\n", origin))
        }
        "printf" => printf(args),
        "cat" if args.iter().all(|arg| arg.text == "-") => command.input.as_deref().cloned(),
        "tee" => command.input.as_deref().cloned(),
        "pwd" => command.dir.as_ref().map(|dir| Word::new(dir.as_str(), WordOrigin::Expanded)),
        "git" => repository_top(command),
        // Their script only sets the shell up, so `eval` of it hides no command.
        _ if prints_shell_setup(command) => Some(Word::new(":", WordOrigin::Expanded)),
        _ => None,
    }
}

/// What `git rev-parse --show-toplevel` prints, in a folder that exists before the line runs.
fn repository_top(git: &ShellCommand) -> Option<Word> {
    let is_asked = git.args().iter().map(|arg| &arg.text).eq(["rev-parse", "--show-toplevel"]);
    let dir = git.dir.as_ref().filter(|dir| is_asked && !git.is_remote && dir.is_dir())?;
    let top = crate::base::git::top_of(dir)?;
    Some(Word::new(top.as_str(), WordOrigin::Expanded))
}

fn prints_shell_setup(command: &ShellCommand) -> bool {
    matches!(
        (command.program(), command.args().first().map_or("", |arg| &*arg.text)),
        ("ssh-agent", "" | "-s")
            | ("brew", "shellenv")
            | ("pyenv" | "rbenv" | "nodenv", "init")
            | ("direnv", "export" | "hook")
            | ("fnm" | "opam" | "mise", "env")
            | ("mise", "activate")
            | ("conda", "shell.bash" | "shell.zsh")
            | ("minikube", "docker-env")
    )
}

/// Formats whose only directive is `%s`: once for each value, or once with as many as there are.
fn printf(args: &[Word]) -> Option<Word> {
    let (format, values) =
        args.split_first().filter(|(format, _)| !format.text.starts_with('-'))?;
    let text = unescape(&format.text);
    let pieces: Vec<_> = text.split("%s").collect();
    let slots = pieces.len() - 1;
    let repeats = slots == 1 && values.len() > 1 && text.len() < 16;
    if pieces.iter().any(|piece| piece.contains('%')) || slots != values.len() && !repeats {
        return None;
    }
    let mut printed = Word::new(pieces[0], format.origin);
    for (index, value) in values.iter().enumerate() {
        if repeats && index > 0 {
            printed.text.push_str(pieces[0]);
        }
        printed.push(&value.text, value.origin);
        printed.text.push_str(pieces[index % slots + 1]);
    }
    Some(printed)
}
