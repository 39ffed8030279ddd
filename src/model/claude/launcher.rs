//! Which package, image or script a command line starts, as `npx -y PACKAGE` and `node SCRIPT` do.

/// Programs that start what their first operand names. That operand is published, so a name counts
/// only if it is listed here exactly, and not for being an interpreter.
#[rustfmt::skip]
const LAUNCHERS: [&str; 25] = [
    "bash", "bun", "bunx", "cmd", "deno", "docker", "dotnet", "go", "java", "node", "npm", "npx",
    "php", "pipx", "pnpm", "podman", "pwsh", "python", "python3", "ruby", "sh", "uv", "uvx", "yarn",
    "zsh",
];
/// Their subcommands, and their options that take no value or take the package itself.
#[rustfmt::skip]
const LEAD_INS: [&str; 20] = [
    "--", "--from", "--init", "--interactive", "--package", "--quiet", "--rm", "--yes", "-A", "-i",
    "-jar", "-m", "-q", "-u", "-y", "/c", "dlx", "exec", "run", "tool",
];
/// Their options that take the next word as a value.
#[rustfmt::skip]
const OPTIONS: [&str; 14] = [
    "--directory", "--env", "--env-file", "--mount", "--name", "--network", "--project", "--python",
    "--registry", "--volume", "--with", "-e", "-p", "-v",
];

/// What one argument of a program is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Argument {
    /// A subcommand or a switch of a launcher, or another launcher that it starts.
    LeadIn,
    /// What the launcher starts. It may be written `--package=NAME` or `--from=NAME`.
    Package,
    Other,
}

/// What each of the `arguments` of `program` is. After an unfamiliar option, which may or may not
/// take a value, no word is taken for the package.
pub(crate) fn arguments(program: &str, arguments: &[&str]) -> Vec<Argument> {
    let mut roles = vec![Argument::Other; arguments.len()];
    let Some(mut current) = program.rsplit('/').next().and_then(launcher) else { return roles };
    let mut words = arguments.iter().copied().zip(&mut roles);
    while let Some((word, role)) = words.next() {
        let is_container = matches!(current, "docker" | "podman");
        if LEAD_INS.contains(&word) || (current, word) == ("npx", "-p") {
            *role = Argument::LeadIn;
        } else if word == "-e" && !is_container {
            // An interpreter runs the code that follows, and no script.
            break;
        } else if OPTIONS.contains(&word) {
            words.next();
        } else if let Some(next) = launcher(word).filter(|_| !is_container) {
            (current, *role) = (next, Argument::LeadIn);
        } else if !word.starts_with('-')
            || word.starts_with("--package=")
            || word.starts_with("--from=")
        {
            // What holds a space is a command line of its own.
            if !word.contains(' ') || word.starts_with(['/', '$', '~', '.']) {
                *role = Argument::Package;
            }
            break;
        } else if !word.contains('=') {
            break;
        }
    }
    roles
}

fn launcher(program: &str) -> Option<&str> {
    // The name of a package may have a slash too, as `@acme/node` has.
    let is_path = program.starts_with(['/', '$', '~', '.']);
    let name = if is_path { program.rsplit('/').next()? } else { program };
    LAUNCHERS.contains(&name).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_a_package_is_never_taken_for_one() {
        for package in ["@acme/node", "@acme/fish", "acme/uv", "perl5"] {
            let roles = arguments("npx", &["-y", package, "secret"]);
            assert_eq!(roles, [Argument::LeadIn, Argument::Package, Argument::Other], "{package}");
        }
        assert_eq!(arguments("venv/bin/python", &["server.py"]), [Argument::Package]);
    }
}
