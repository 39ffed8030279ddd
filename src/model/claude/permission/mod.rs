//! Permission rules such as `Bash(git *)` and `Edit(~/notes/**)`: their syntax and what they match.
//!
//! The gate tries a thousand rules on every Bash call, so a rule borrows its text and commands are
//! matched without a regular expression.

mod index;
pub(crate) mod line;
mod mode;
mod opacity;
mod paths;
pub(crate) mod programs;
mod protected;
mod readers;

use std::borrow::Cow;

use camino::Utf8Path;

use super::hook::Decision;
use crate::base::fs;
pub(crate) use index::Index;
pub(crate) use mode::Mode;
pub(crate) use opacity::Opacity;
use paths::is_glob;
pub(crate) use paths::{Paths, glob_matches};
pub(crate) use protected::is_protected;
pub(crate) use readers::Reader;

/// `Tool` or `Tool(specifier)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PermissionRule<'a> {
    pub(crate) tool: &'a str,
    /// `None` means every use of the tool, as `Tool(*)` does.
    pub(crate) specifier: Option<&'a str>,
}

/// Why Claude Code drops a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("names no tool")]
    NoTool,
    #[error("has a space in the name of its tool")]
    SpaceInTool,
    #[error("has unbalanced parentheses")]
    Unbalanced,
    #[error("goes on after its closing parenthesis")]
    TrailingText,
    #[error("has nothing between its parentheses")]
    EmptySpecifier,
}

/// The folders that path rules start from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Anchors<'a> {
    /// For `~/path`.
    pub(crate) home: &'a Utf8Path,
    /// For `path` and `./path`.
    pub(crate) cwd: &'a Utf8Path,
    /// For `/path`: the folder that the settings file belongs to. `//path` is absolute.
    pub(crate) source: &'a Utf8Path,
}

impl<'a> PermissionRule<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let text = text.trim();
        let (mut open, mut before) = (0, 0);
        for byte in text.bytes() {
            if before != b'\\' {
                open += i32::from(byte == b'(') - i32::from(byte == b')');
            }
            before = byte;
        }
        if open != 0 {
            return Err(SyntaxError::Unbalanced);
        }
        let (tool, specifier) = match text.bytes().position(|byte| byte == b'(') {
            Some(at) => {
                let inside = text[at + 1..].strip_suffix(')').ok_or(SyntaxError::TrailingText)?;
                (&text[..at], Some(inside))
            }
            None => (text, None),
        };
        if tool.is_empty() {
            Err(SyntaxError::NoTool)
        } else if tool.contains(char::is_whitespace) {
            Err(SyntaxError::SpaceInTool)
        } else if specifier.is_some_and(|specifier| specifier.trim_start().is_empty()) {
            Err(SyntaxError::EmptySpecifier)
        } else {
            Ok(Self { tool, specifier: specifier.filter(|&specifier| specifier != "*") })
        }
    }

    /// A rule that the client keeps in the list for `decision`, or else what is wrong with it.
    pub(crate) fn accepted(text: &'a str, decision: Decision) -> Result<Self, String> {
        let rule = Self::parse(text).map_err(|error| error.to_string())?;
        // `Task` is the earlier name of the tool.
        let rule = if rule.tool == "Task" { Self { tool: "Agent", ..rule } } else { rule };
        let server = rule.tool.strip_prefix("mcp__");
        let scope =
            server.and_then(|name| name.split_once("__")).map_or(rule.tool, |(name, _)| name);
        let problem = match (rule.tool, rule.specifier.unwrap_or_default()) {
            (tool, _) if tool.starts_with(char::is_lowercase) && !tool.contains('_') => {
                "does not start with a capital letter"
            }
            ("Bash", ":*") => "has no command before `:*`",
            ("Read" | "Edit" | "Write" | "Glob", path) if path.ends_with(":*") => {
                "uses `:*`, which only Bash rules know"
            }
            ("WebFetch", site) if !site.is_empty() && !site.starts_with("domain:") => {
                "does not name its site as `domain:HOST`"
            }
            ("WebSearch", terms) if terms.contains(['*', '?']) => "has a wildcard in a search",
            _ if decision != Decision::Allow => return Ok(rule),
            _ if scope.contains('*') => {
                "has a wildcard for its tool, which an allow rule may have only after `mcp__SERVER__`"
            }
            _ if server.and(rule.specifier).is_some() => {
                "has parentheses, which an MCP allow rule may not have"
            }
            _ => return Ok(rule),
        };
        Err(problem.to_owned())
    }

    /// Whether this is a `Bash` rule that matches one simple command.
    pub(crate) fn matches_command(&self, command: &str) -> bool {
        self.specifier.is_none_or(|pattern| starts_alike(pattern, command))
            && self.tool == "Bash"
            && self.specifier.map(unescape).is_none_or(|pattern| match command_prefix(&pattern) {
                Some(prefix) => starts_with_words(command, prefix),
                None if self.has_wildcard() => wildcard(&pattern, command),
                None => pattern == command,
            })
    }

    /// Whether it has a `*` that no backslash makes plain.
    pub(crate) fn has_wildcard(&self) -> bool {
        let pattern = self.specifier.unwrap_or_default();
        pattern.match_indices('*').any(|(at, _)| !pattern[..at].ends_with('\\'))
    }

    /// Whether its path has a `..`. The client does not resolve that, so it matches no file.
    pub(crate) fn climbs(&self) -> bool {
        self.specifier.is_some_and(|pattern| pattern.split('/').any(|name| name == ".."))
    }

    /// Whether an allow rule names an absolute, normalised path. Letter case is ignored.
    pub(crate) fn grants(&self, path: &Utf8Path, anchors: Anchors<'_>) -> bool {
        if self.climbs() || !self.may_name(path) {
            return false;
        }
        let pattern = self.specifier.map(str::to_lowercase);
        let mut paths =
            PermissionRule { tool: self.tool, specifier: pattern.as_deref() }.paths(anchors);
        paths.base = paths.base.as_str().to_lowercase().into();
        paths.contains(Utf8Path::new(&path.as_str().to_lowercase()))
    }

    /// A quick test that most of a thousand rules fail: the path holds each word of the pattern.
    fn may_name(&self, path: &Utf8Path) -> bool {
        let pattern = self.specifier.unwrap_or_default().as_bytes();
        let plain = pattern.split(|byte| b"[{\\".contains(byte)).next().unwrap_or_default();
        let path = path.as_str().as_bytes();
        let is_held =
            |word: &[u8]| path.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
        let words = plain.split(|byte| !byte.is_ascii_alphanumeric());
        words.filter(|word| !word.is_empty()).all(is_held)
    }

    /// The same as [`Self::grants`] for a deny or an ask rule, to which `NAME/**` is a folder at
    /// any depth.
    pub(crate) fn restricts(&self, path: &Utf8Path, anchors: Anchors<'_>) -> bool {
        let is_name = |name: &&str| !name.contains('/') && !matches!(*name, "" | "." | ".." | "~");
        let name = self.specifier.and_then(|pattern| without_dot(pattern).strip_suffix("/**"));
        PermissionRule { specifier: name.filter(is_name).or(self.specifier), ..*self }
            .grants(path, anchors)
    }

    /// Whether this is a `!pattern` that takes a path out of an `earlier` rule of its list. As in a
    /// `.gitignore`, it cannot take a file out of a folder that the earlier rule names whole.
    pub(crate) fn excepts(&self, earlier: &Self, path: &Utf8Path, anchors: Anchors<'_>) -> bool {
        let Some(pattern) = self.specifier.and_then(|text| text.strip_prefix('!')) else {
            return false;
        };
        let is_anchored = |pattern: &str| pattern.starts_with('/') || pattern.starts_with("~/");
        let folder = path.parent().filter(|folder| *folder != anchors.cwd);
        self.tool == earlier.tool
            && !(is_anchored(pattern) || pattern.starts_with("./"))
            && !earlier.specifier.is_some_and(is_anchored)
            && PermissionRule { specifier: Some(pattern), ..*self }.restricts(path, anchors)
            && !folder.is_some_and(|folder| earlier.restricts(folder, anchors))
    }

    /// The specifier read as a gitignore-style pattern, whatever the tool.
    pub(crate) fn paths(&self, anchors: Anchors<'_>) -> Paths<'a> {
        let pattern = without_dot(self.specifier.unwrap_or("//"));
        let starts = [("//", "/".into()), ("~/", anchors.home), ("/", anchors.source)];
        let (start, below) = (starts.into_iter())
            .find_map(|(mark, start)| Some((start, pattern.strip_prefix(mark)?)))
            .unwrap_or((anchors.cwd, pattern));
        let mut globs: Vec<_> = below.split('/').filter(|name| !name.is_empty()).collect();
        if !pattern.trim_end_matches('/').contains('/') && below == pattern {
            globs.insert(0, "**");
        }
        let literal = globs.iter().take_while(|name| !is_glob(name)).count();
        let mut base = start.to_owned();
        base.extend(globs.drain(..literal));
        Paths { base: fs::normalize(&base), globs }
    }

    /// Whether this rule matches everything that `other` does. In doubt, it does not.
    pub(crate) fn covers(&self, other: &PermissionRule<'_>) -> bool {
        let is_server = self.tool.strip_prefix("mcp__").is_some_and(|name| !name.contains("__"));
        let in_server = other.tool.strip_prefix(self.tool).is_some_and(|t| t.starts_with("__"));
        if !(wildcard(self.tool, other.tool) || is_server && in_server) {
            return false;
        }
        let (Some(wide), Some(narrow)) = (self.specifier, other.specifier) else {
            return self.specifier.is_none();
        };
        // Only a `*` of the wide pattern can match a `*` of the narrow one, read as plain text.
        match self.tool {
            _ if wide == narrow => true,
            "Bash" => match command_prefix(&unescape(narrow)) {
                Some(prefix) => {
                    self.matches_command(prefix) && self.matches_command(&format!("{prefix} *"))
                }
                None => self.matches_command(&unescape(narrow)),
            },
            "Read" | "Edit" | "Write" => {
                let (home, cwd, source) = ("/\0home".into(), "/\0cwd".into(), "/\0source".into());
                let anchors = Anchors { home, cwd, source };
                self.paths(anchors).covers(&other.paths(anchors))
            }
            _ => wildcard(wide, narrow),
        }
    }
}

impl std::fmt::Display for PermissionRule<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.specifier {
            Some(specifier) => write!(f, "{}({specifier})", self.tool),
            None => f.write_str(self.tool),
        }
    }
}

/// Whether a `Bash` pattern may match `command`. Most of a thousand rules differ from a command in
/// their first few letters, and need no closer look.
pub(crate) fn starts_alike(pattern: &str, command: &str) -> bool {
    let mut pairs = pattern.bytes().zip(command.bytes());
    let difference = pairs.find(|&(ours, theirs)| ours != theirs || matches!(ours, b'*' | b'\\'));
    difference.is_none_or(|(ours, _)| !ours.is_ascii_alphanumeric())
}

/// A command as a rule spells it, with a backslash before each parenthesis and backslash.
pub(crate) fn escape(command: &str) -> String {
    command.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)")
}

fn unescape(pattern: &str) -> Cow<'_, str> {
    if !pattern.contains('\\') {
        return pattern.into();
    }
    pattern.replace(r"\(", "(").replace(r"\)", ")").replace(r"\\", "\\").into()
}

/// The client drops a leading `./`, so that `./.env` too is a name at any depth.
fn without_dot(pattern: &str) -> &str {
    pattern.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(pattern)
}

/// The `git log` of `git log:*` and `git log *`. Both also match the bare command.
fn command_prefix(pattern: &str) -> Option<&str> {
    (pattern.strip_suffix(":*")).or(pattern.strip_suffix(" *").filter(|rest| !rest.contains('*')))
}

fn starts_with_words(command: &str, prefix: &str) -> bool {
    command.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// Whether `pattern` matches all of `text`, where `*` stands for any run of characters.
fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    (text.strip_prefix(first).and_then(|text| text.strip_suffix(last)))
        .and_then(|text| {
            middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> PermissionRule<'_> {
        PermissionRule::parse(text).unwrap()
    }

    #[test]
    fn malformed_rules_say_what_is_wrong() {
        for (text, error) in [
            ("", SyntaxError::NoTool),
            ("(ls)", SyntaxError::NoTool),
            ("git status", SyntaxError::SpaceInTool),
            ("Bash(ls", SyntaxError::Unbalanced),
            ("Bash(ls))", SyntaxError::Unbalanced),
            ("Bash(ls):*", SyntaxError::TrailingText),
            ("Bash()", SyntaxError::EmptySpecifier),
        ] {
            assert_eq!(PermissionRule::parse(text), Err(error), "{text}");
        }
        assert_eq!(rule("Bash(echo (a))").specifier, Some("echo (a)"));
    }

    #[test]
    fn a_command_prefix_ends_at_a_word() {
        for (text, command, expected) in [
            ("Bash", "anything", true),
            ("Bash(*)", "anything", true),
            ("Read", "ls", false),
            ("Bash(ls:*)", "ls", true),
            ("Bash(ls *)", "ls -l", true),
            ("Bash(ls:*)", "lsof", false),
            ("Bash(ls*)", "lsof", true),
            ("Bash(ls)", "ls -l", false),
            ("Bash(LS:*)", "ls", false),
            ("Bash(git * main)", "git push origin main", true),
            ("Bash(git * main)", "git main", false),
            ("Bash(git:* push)", "git x push", false),
        ] {
            assert_eq!(rule(text).matches_command(command), expected, "{text} on {command}");
        }
    }

    #[test]
    fn paths_match_as_in_gitignore() {
        let anchors = Anchors { home: "/h".into(), cwd: "/p".into(), source: "/s".into() };
        for (text, path, expected) in [
            ("Edit", "/any/file", true),
            ("Edit(//tmp/**)", "/tmp/a/b", true),
            ("Edit(//tmp/**)", "/tmpfile", false),
            ("Edit(/tmp/**)", "/tmp/a", false),
            ("Edit(/tmp/**)", "/s/tmp/a", true),
            ("Edit(~/x/*.md)", "/h/x/a.md", true),
            ("Edit(~/x/*.md)", "/h/x/y/a.md", false),
            ("Read(.env)", "/p/app/.env", true),
            ("Read(./.env)", "/p/app/.env", true),
            ("Read(./app/.env)", "/p/web/app/.env", false),
            ("Read(./secrets)", "/p/secrets/key", true),
            ("Read(src/**/v[0-9].?s)", "/p/src/a/b/v1.ts", true),
        ] {
            assert_eq!(rule(text).paths(anchors).contains(path.into()), expected, "{text} {path}");
        }
    }

    #[test]
    fn a_rule_covers_only_what_it_always_matches() {
        for (wide, narrow, expected) in [
            ("Bash", "Bash(ls)", true),
            ("Bash(ls)", "Bash", false),
            ("Bash(git:*)", "Bash(git push *)", true),
            ("Bash(git *)", "Bash(git:*)", true),
            ("Bash(git:*)", "Bash(git*)", false),
            ("Bash(git push)", "Bash(git push:*)", false),
            ("Bash(rm -r:*)", "Bash(rm -rf:*)", false),
            ("Read(~/a/**)", "Read(~/a/b/*.md)", true),
            ("Read(~/a/*.md)", "Read(~/a/**/b.md)", false),
            ("Read(.env)", "Read(./app/.env)", true),
            ("Read(~/a/**)", "Edit(~/a/b)", false),
            ("mcp__db", "mcp__db__query", true),
            ("mcp__db__*", "mcp__db__query", true),
            ("mcp__db", "mcp__dbx__query", false),
            ("WebFetch(domain:*.a.org)", "WebFetch(domain:b.a.org)", true),
        ] {
            assert_eq!(rule(wide).covers(&rule(narrow)), expected, "{wide} over {narrow}");
        }
    }
}
