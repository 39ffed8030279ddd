//! Programs that run other commands, and where in their arguments those commands stand.

use super::syntax::assignment;
use super::{Options, ShellCommand, Word, WordOrigin};

/// What a wrapper starts.
#[derive(Debug, Default)]
pub(super) struct Wrapping {
    pub(super) payloads: Vec<Wrapped>,
    pub(super) reach: WrapperReach,
    /// The folder that the wrapper changes to first.
    pub(super) dir: Option<Word>,
    /// See [`super::Role::Transparent`].
    pub(super) is_transparent: bool,
}

#[derive(Debug)]
pub(super) enum Wrapped {
    Command(Vec<Word>),
    /// Shell text, with the values of `$1` and so on where it gets its own.
    Script(Word, Option<Vec<Word>>),
    /// Shell text on standard input.
    Input,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum WrapperReach {
    /// The payload runs in this shell, so its `cd` lasts.
    Shell,
    #[default]
    Child,
    Remote,
}

const SUDO: &str =
    "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot";
const SSH: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w";
const XARGS: &str = "-a -d -E -I -J -L -n -P -R -s -j --arg-file --delimiter --max-args --max-procs \
                     --max-chars --jobs";
const CONTAINER: &str = "-e -u -w -v -p -c -n -h -l -m --env --env-file --user --workdir --volume \
                         --publish --name --network --mount --platform --entrypoint --container \
                         --namespace --context";
/// The options that `docker`, `docker compose` and `kubectl` take before a subcommand.
const CONTAINER_GLOBALS: &str = "-H -c -l -f -p -n -s --host --context --config \
    --log-level --file --project-name --profile --env-file --namespace --kubeconfig --cluster \
    --user --server --token --as";

pub(super) fn wrapping(command: &ShellCommand) -> Option<Wrapping> {
    let args = command.args();
    let after = |valued| Options::leading(args, valued).1;
    let transparent = |words| Wrapping { is_transparent: true, ..Wrapping::command(words) };
    let wrapping = match command.program() {
        "command" if Options::leading(args, "").0.has("-v -V") => return None,
        "command" | "builtin" | "noglob" => {
            Wrapping { reach: WrapperReach::Shell, ..transparent(after("")) }
        }
        "exec" => transparent(after("-a")),
        "nohup" | "setsid" | "chronic" | "unbuffer" => transparent(after("")),
        "nice" | "ionice" => transparent(after("-n -c --adjustment --class --classdata")),
        "stdbuf" => transparent(after("-i -o -e --input --output --error")),
        "caffeinate" => transparent(after("-t -w")),
        "timeout" | "gtimeout" => transparent(after("-k -s --kill-after --signal").get(1..)?),
        "time" => Wrapping::command(after("-f -o --format --output")),
        "strace" | "ltrace" => Wrapping::command(after("-e -o -p -s -u -E -P")),
        "taskset" | "chrt" | "chroot" => Wrapping::command(after("").get(1..)?),
        "busybox" | "cross-env" => Wrapping::command(args),
        "npx" | "bunx" | "pnpx" | "uvx" => Wrapping::command(after("-p --package --from --with")),
        "npm" | "pnpm" | "yarn" | "bundle" => {
            Wrapping::command(subcommand(after("-C -F --dir --filter --prefix"), &["exec", "dlx"])?)
        }
        "dotenv" => Wrapping::command(after("-e -f -v")),
        "direnv" => Wrapping::command(subcommand(args, &["exec"])?.get(1..)?),
        "uv" | "poetry" | "pipenv" | "pipx" | "pdm" | "hatch" | "pixi" | "conda" => {
            Wrapping::command(subcommand(args, &["run"])?)
        }
        "bun" => Wrapping::command(subcommand(args, &["x"])?),
        // These supply secrets or tools to the command that follows their own arguments.
        "op" | "doppler" | "infisical" | "dotenvx" | "aws-vault" | "chamber" | "mise" => {
            Wrapping::command(following(args, &["--"])?)
        }
        "nix" => Wrapping::command(following(args, &["-c", "--command"])?),
        "sudo" | "doas" => sudo(args),
        "env" => env(args),
        "xargs" | "parallel" => xargs(command),
        "find" => find(args),
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" => shell(args)?,
        "source" | "." => Wrapping { reach: WrapperReach::Shell, ..script_file(args.first()?)? },
        "eval" => Wrapping { reach: WrapperReach::Shell, ..Wrapping::script(after("")) },
        "trap" => {
            Wrapping::script(after("").get(..2)?.get(..1).filter(|action| action[0].text != "-")?)
        }
        "watch" => Wrapping::script(after("-n --interval")),
        "su" if command_option(args).is_none() => Wrapping::of(Wrapped::Input),
        "su" | "runuser" | "script" => Wrapping::script(&[command_option(args)?]),
        "flock" => flock(after("-w -E --timeout").get(1..)?),
        "ssh" => ssh(after(SSH).get(1..)?),
        "docker" | "docker-compose" | "podman" | "kubectl" => container(after(CONTAINER_GLOBALS))?,
        "git" => submodules(args)?,
        _ => return None,
    };
    let is_empty =
        |payload: &Wrapped| matches!(payload, Wrapped::Command(words) if words.is_empty());
    (!wrapping.payloads.iter().all(is_empty)).then_some(wrapping)
}

/// The last of `words` that any wrapper at their start runs: `make test` for `sudo make test`.
pub(crate) fn launched(words: &[Word]) -> Option<&[Word]> {
    let wrapper = ShellCommand { words: words.to_vec(), ..ShellCommand::default() };
    Some(&words[wrapping(&wrapper)?.start_in(&wrapper)?..])
}

/// Like [`launched`], but only for a wrapper that runs the command from PATH and in the same folder.
pub(crate) fn launched_in_place(words: &[String]) -> Option<&[String]> {
    let typed = words.iter().map(|word| Word::new(word, WordOrigin::Typed)).collect();
    let wrapper = ShellCommand { words: typed, ..ShellCommand::default() };
    let wrapping = wrapping(&wrapper).filter(|wrapping| wrapping.dir.is_none())?;
    let [Wrapped::Command(inner)] = &wrapping.payloads[..] else { return None };
    let is_plain = wrapping.is_transparent || matches!(wrapper.program(), "env" | "time" | "xargs");
    let start = wrapping.start_in(&wrapper).filter(|_| is_plain && inner[0].is_known())?;
    Some(&words[start..])
}

impl Wrapping {
    fn of(payload: Wrapped) -> Self {
        Self { payloads: vec![payload], ..Self::default() }
    }

    fn command(words: &[Word]) -> Self {
        Self::of(Wrapped::Command(words.to_vec()))
    }

    fn script(words: &[Word]) -> Self {
        Self::of(Wrapped::Script(Word::join(words), None))
    }

    /// The index of the word of `wrapper` from which on its words are those of the payload.
    fn start_in(&self, wrapper: &ShellCommand) -> Option<usize> {
        let length = match &self.payloads[..] {
            // Its payload has the input among its words.
            _ if wrapper.program() == "xargs" => Options::leading(wrapper.args(), XARGS).1.len(),
            [Wrapped::Command(inner)] if matches!(wrapper.program(), "env" | "sudo") => {
                inner.iter().skip_while(|word| assignment(&word.text).is_some()).count()
            }
            [Wrapped::Command(inner)] => inner.len(),
            [Wrapped::Script(script, None)] => script.text.split(' ').count(),
            _ => return None,
        };
        (1..wrapper.words.len()).contains(&length).then(|| wrapper.words.len() - length)
    }
}

/// The command after `run` in `uv run --frozen pytest`.
fn subcommand<'a>(args: &'a [Word], names: &[&str]) -> Option<&'a [Word]> {
    let (name, rest) = args.split_first()?;
    let valued = "-n -p --name --package --with --python";
    names.contains(&&*name.text).then(|| Options::leading(rest, valued).1)
}

/// The words after the first of `markers`.
fn following<'a>(args: &'a [Word], markers: &[&str]) -> Option<&'a [Word]> {
    args.get(args.iter().position(|arg| markers.contains(&&*arg.text))? + 1..)
}

fn command_option(args: &[Word]) -> Option<Word> {
    Options::parse(args, "-c --command").value("-c --command")
}

fn sudo(args: &[Word]) -> Wrapping {
    let (options, words) = Options::leading(args, SUDO);
    if words.is_empty() && options.has("-s -i --shell --login") {
        return Wrapping::of(Wrapped::Input);
    }
    Wrapping { dir: options.value("-D --chdir"), ..Wrapping::command(words) }
}

fn env(args: &[Word]) -> Wrapping {
    let (options, words) = Options::leading(args, "-u -C -S -P --unset --chdir --split-string");
    let words = &words[words.iter().take_while(|word| word.text == "-").count()..];
    let wrapping = match options.value("-S --split-string") {
        Some(start) => Wrapping::script(&[&[start], words].concat()),
        None => Wrapping::command(words),
    };
    Wrapping { dir: options.value("-C --chdir"), ..wrapping }
}

fn flock(words: &[Word]) -> Wrapping {
    match words {
        [flag, script @ ..] if matches!(&*flag.text, "-c" | "--command") => {
            Wrapping::script(script)
        }
        words => Wrapping::command(words),
    }
}

fn xargs(command: &ShellCommand) -> Wrapping {
    let (options, words) = Options::leading(command.args(), XARGS);
    let items: Vec<_> = match &command.input {
        Some(input) => {
            input.text.split_whitespace().map(|item| Word::new(item, input.origin)).collect()
        }
        None => vec![Word::new("{}", WordOrigin::Unknown)],
    };
    let marker = options.value("-I -J").map_or_else(|| "{}".into(), |marker| marker.text);
    let mut filled = Vec::new();
    let mut items = Some(items);
    for word in words {
        match items.take_if(|_| word.text == marker) {
            Some(items) => filled.extend(items),
            None => filled.push(with_placeholder(word, &marker)),
        }
    }
    let is_appended = !words.is_empty() && !words.iter().any(|word| word.text.contains(&marker));
    filled.extend(items.filter(|_| is_appended).into_iter().flatten());
    Wrapping::of(Wrapped::Command(filled))
}

fn with_placeholder(word: &Word, marker: &str) -> Word {
    Word::new(
        &word.text,
        if word.text.contains(marker) { WordOrigin::Unknown } else { word.origin },
    )
}

fn find(args: &[Word]) -> Wrapping {
    let starts = |word: &Word| matches!(&*word.text, "-exec" | "-execdir" | "-ok" | "-okdir");
    let payloads =
        args.split_inclusive(|word| matches!(&*word.text, ";" | "+")).filter_map(|part| {
            let words = part.get(part.iter().position(starts)? + 1..part.len() - 1)?;
            Some(Wrapped::Command(words.iter().map(|word| with_placeholder(word, "{}")).collect()))
        });
    Wrapping { payloads: payloads.collect(), ..Wrapping::default() }
}

fn shell(args: &[Word]) -> Option<Wrapping> {
    // `+e` and `+o NAME` are options too, which `-c` may follow.
    let as_option = |word: &Word| match word.text.strip_prefix('+') {
        Some(letters) => Word::new(format!("-{letters}"), word.origin),
        None => word.clone(),
    };
    let args: Vec<_> = args.iter().map(as_option).collect();
    let (options, words) = Options::leading(&args, "-o -O --rcfile --init-file");
    match words {
        _ if options.has("-n --version --help") => None,
        [script, rest @ ..] if options.has("-c") => {
            let arguments = rest.get(1..).map(<[Word]>::to_vec);
            Some(Wrapping::of(Wrapped::Script(script.clone(), Some(arguments.unwrap_or_default()))))
        }
        [file, ..] if !options.has("-s") => script_file(file),
        _ => Some(Wrapping::of(Wrapped::Input)),
    }
}

/// A script in a file is a program like any other, unless the line itself writes its text.
fn script_file(file: &Word) -> Option<Wrapping> {
    if let Some(commands) = file.text.strip_prefix("<(") {
        return Some(Wrapping::script(&[Word::new(format!("eval \"$({commands}\""), file.origin)]));
    }
    matches!(&*file.text, "-" | "/dev/stdin").then(|| Wrapping::of(Wrapped::Input))
}

fn ssh(after_host: &[Word]) -> Wrapping {
    let wrapping = match Options::leading(after_host, SSH).1 {
        [] => Wrapping::of(Wrapped::Input),
        words => Wrapping::script(words),
    };
    Wrapping { reach: WrapperReach::Remote, ..wrapping }
}

/// `exec` and `run`, whose command follows the name of a container, an image or a pod.
fn container(mut words: &[Word]) -> Option<Wrapping> {
    if matches!(&*words.first()?.text, "compose" | "container") {
        words = Options::leading(&words[1..], CONTAINER_GLOBALS).1;
    }
    let (_, rest) =
        words.split_first().filter(|(verb, _)| matches!(&*verb.text, "exec" | "run"))?;
    let after_name = Options::leading(rest, CONTAINER).1.get(1..)?;
    let words = Options::leading(after_name, CONTAINER).1;
    Some(Wrapping { reach: WrapperReach::Remote, ..Wrapping::command(words) })
}

fn submodules(args: &[Word]) -> Option<Wrapping> {
    let at = args
        .windows(2)
        .position(|pair| pair[0].text == "submodule" && pair[1].text == "foreach")?;
    Some(Wrapping::script(Options::leading(&args[at + 2..], "").1))
}
