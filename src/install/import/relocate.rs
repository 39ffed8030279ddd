//! Rewrites the paths by which commands and prompts find their files, so that they lead into
//! `~/.claude` or a project's `.claude` on any machine, also where the path has a space in it.

use std::collections::HashMap;

use camino::Utf8Path;
use serde_json::{Map, Value};

use crate::base::shell::{self, Quoting};
use crate::base::text::{self, Spanned};
use crate::model::claude::folder::FolderKind;
use crate::model::claude::{plugin, settings};
use crate::site::markdown::{self, Dialect, Outline};

/// Which paths move, and where to.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    /// How the old paths start.
    pub(super) starts: &'a [&'a str],
    pub(super) to: FolderKind,
    /// Given the rest of a path after its old start, the new path from the home or project folder.
    pub(super) path: &'a dyn Fn(&str) -> String,
}

/// The shell variable for the folder that holds this Claude folder.
pub(super) fn variable(folder: FolderKind) -> &'static str {
    match folder {
        FolderKind::Home => "$HOME",
        FolderKind::Project => "$CLAUDE_PROJECT_DIR",
    }
}

/// Every command that these settings run.
pub(super) fn commands(settings: &Map<String, Value>) -> Vec<String> {
    let settings = Value::from(settings.clone());
    let hooks = settings::hook_commands(&settings);
    hooks.chain(settings["statusLine"]["command"].as_str()).map(str::to_owned).collect()
}

/// Visits each hook handler, and the status line.
pub(super) fn each_handler(
    settings: &mut Map<String, Value>,
    mut visit: impl FnMut(&mut Map<String, Value>),
) {
    let events = settings.get_mut("hooks").and_then(Value::as_object_mut);
    let groups =
        events.into_iter().flat_map(Map::values_mut).filter_map(Value::as_array_mut).flatten();
    let handlers = groups.filter_map(|group| group.get_mut("hooks")?.as_array_mut()).flatten();
    handlers.filter_map(Value::as_object_mut).for_each(&mut visit);
    settings.get_mut("statusLine").and_then(Value::as_object_mut).map(visit);
}

/// Rewrites a handler. One with `args` has no shell to expand `$HOME`, so it becomes a command line.
pub(super) fn handler(handler: &mut Map<String, Value>, moved: Move<'_>) {
    if let Some(Value::String(prompt)) = handler.get_mut("prompt") {
        *prompt = prose(prompt, moved);
    }
    let Some(command) = handler.get("command").and_then(Value::as_str) else { return };
    let line = match handler.get("args").and_then(Value::as_array) {
        Some(args) => itertools::join(
            [command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(quote),
            " ",
        ),
        None => command.to_owned(),
    };
    let rewritten = shell(&line, moved);
    if rewritten != line {
        handler.shift_remove("args");
        handler.insert("command".to_owned(), rewritten.into());
    }
}

/// One word for the shell, in which only the client's own variables are still expanded.
fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=".contains(c)) {
        return word.to_owned();
    }
    let escaped = ['\\', '"', '`', '$']
        .iter()
        .fold(word.to_owned(), |word, c| word.replace(*c, &format!("\\{c}")));
    format!("\"{}\"", escaped.replace("\\${CLAUDE_", "${CLAUDE_"))
}

fn shell(line: &str, moved: Move<'_>) -> String {
    let variable = variable(moved.to);
    replace(line, moved, |line, at| match shell::parse(line).quoting_at(at) {
        Quoting::Double => variable.to_owned(),
        Quoting::Single => format!("'\"{variable}\"'"),
        Quoting::Bare => format!("\"{variable}\""),
    })
}

/// Markdown is read by the model, whose file tools know `~`. The shell does not, after a quote.
pub(super) fn prose(text: &str, moved: Move<'_>) -> String {
    replace(text, moved, |text, at| match moved.to {
        FolderKind::Project => ".",
        FolderKind::Home if text[..at].ends_with(['"', '=']) => "$HOME",
        FolderKind::Home => "~",
    })
}

/// A string in an MCP server's entry. The client expands `${HOME}` there, and never `~`.
pub(super) fn server(text: &str, moved: Move<'_>) -> String {
    let top = if moved.to == FolderKind::Home { "${HOME}" } else { "${CLAUDE_PROJECT_DIR:-.}" };
    replace(text, moved, |_, _| top)
}

/// The relative path of each link and image in Markdown or in its HTML.
pub(super) fn link_paths(text: &str) -> impl Iterator<Item = Spanned<'_>> {
    let may_point = Outline::may_point(text, Dialect::Readme);
    let destinations = may_point.then(|| markdown::destinations(text)).into_iter().flatten();
    let paths = destinations.filter_map(|url| url.split(|c| matches!(c, '#' | '?')).next());
    paths.filter(|path| {
        !path.is_empty() && !path.contains(':') && !path.starts_with(['/', '~', '$'])
    })
}

/// Markdown in which each relative link has been given to `moved`.
pub(super) fn links(text: &str, moved: impl Fn(&str) -> Option<String>) -> String {
    text::replace(text, link_paths(text).filter_map(|path| Some((path.span(), moved(&path)?))))
}

/// A prompt in which each `plugin:name` that is a key of `renamed` has been replaced.
pub(super) fn names(text: &str, plugin: &str, renamed: &HashMap<String, String>) -> String {
    let found = plugin::references(text, |prefix| prefix == plugin);
    let edits =
        found.filter_map(|name| Some((name.whole.span(), renamed.get(&*name.whole)?.clone())));
    text::replace(text, edits)
}

/// The way from one file to another, both given from the same folder.
pub(super) fn relative(from: &Utf8Path, to: &Utf8Path) -> String {
    "../".repeat(from.iter().skip(1).count()) + to.as_str()
}

/// `top` spells the home or project folder for a byte of a text.
fn replace<T: AsRef<str>>(text: &str, moved: Move<'_>, top: impl Fn(&str, usize) -> T) -> String {
    moved.starts.iter().fold(text.to_owned(), |text, start| {
        let edits = text.match_indices(start).map(|(at, _)| {
            let after = &text[at + start.len()..];
            // `"${ROOT}"/skills/x` names the same file as `"${ROOT}/skills/x"`.
            let closing = usize::from(after.starts_with("\"/"));
            let rest = after[closing..]
                .split(|c: char| !c.is_alphanumeric() && !"._-+/".contains(c))
                .next();
            let rest = rest.unwrap_or_default().trim_end_matches('.');
            let (top, path) = (top(&text, at), (moved.path)(rest));
            let end = at + start.len() + closing + rest.len();
            (at..end, format!("{}{}/{path}", top.as_ref(), &after[..closing]))
        });
        text::replace(&text, edits)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TO_HOME: Move<'_> = Move {
        starts: &["${CLAUDE_PLUGIN_ROOT}"],
        to: FolderKind::Home,
        path: &|rest| format!(".claude/p{rest}"),
    };

    #[test]
    fn a_name_that_the_plugin_has_is_rewritten_in_plain_prose_too() {
        let renamed = HashMap::from([("kit:plan".to_owned(), "plan".to_owned())]);
        let text = "Use kit:plan, /kit:plan, kit:other and toolkit:plan.";
        assert_eq!(names(text, "kit", &renamed), "Use plan, /plan, kit:other and toolkit:plan.");
    }

    #[test]
    fn only_real_links_are_moved() {
        let text =
            "[a](x.md#y) `[b](x.md)` [c][r] <img src='x.md'> [x.md](<x.md> \"t\")\n\n[r]: x.md";
        assert_eq!(
            links(text, |path| Some(format!("../{path}"))),
            "[a](../x.md#y) `[b](x.md)` [c][r] <img src='../x.md'> [x.md](<../x.md> \"t\")\n\n[r]: ../x.md"
        );
    }

    #[test]
    fn the_home_folder_is_quoted_whatever_quotes_are_open() {
        for (line, expected) in [
            ("${CLAUDE_PLUGIN_ROOT}/a -v", r#""$HOME"/.claude/p/a -v"#),
            (r#"sh "${CLAUDE_PLUGIN_ROOT}/a b""#, r#"sh "$HOME/.claude/p/a b""#),
            (r#""${CLAUDE_PLUGIN_ROOT}"/a"#, r#""$HOME"/.claude/p/a"#),
            ("# it's\nsh ${CLAUDE_PLUGIN_ROOT}/a", "# it's\nsh \"$HOME\"/.claude/p/a"),
            ("sh '${CLAUDE_PLUGIN_ROOT}/a'", r#"sh ''"$HOME"'/.claude/p/a'"#),
        ] {
            assert_eq!(shell(line, TO_HOME), expected);
        }
    }

    #[test]
    fn arguments_stay_words_when_they_become_a_command_line() {
        let mut hook =
            json!({ "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/a.js", "$(x) \"y\""] });
        handler(hook.as_object_mut().unwrap(), TO_HOME);
        assert_eq!(hook, json!({ "command": r#"node "$HOME/.claude/p/a.js" "\$(x) \"y\"""# }));
    }
}
