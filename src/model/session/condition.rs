//! Whether a hook's `if`, which is one permission rule, applies to a tool call.
//!
//! It differs from a rule in the settings, as observed on the client. It names exactly one tool, so
//! `Edit(*.md)` does not cover Write. `/path` always starts at the project. And for a line
//! that it does not follow, the client runs the hook to be safe.

use camino::Utf8Path;
use serde_json::Value;

use crate::model::claude::permission::line::{Line, Step};
use crate::model::claude::permission::{Anchors, Opacity, PermissionRule, glob_matches};

pub(super) fn applies(condition: &str, tool: &str, input: &Value, anchors: Anchors<'_>) -> bool {
    let Some(rule) = PermissionRule::parse(condition).ok().filter(|rule| rule.tool == tool) else {
        return false;
    };
    let Some(pattern) = rule.specifier else { return true };
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).unwrap_or_default();
    match tool {
        "Bash" => matches_line(rule, text(&["command"])),
        "Read" | "Edit" | "Write" | "NotebookEdit" => {
            let path = Utf8Path::new(text(&["file_path", "notebook_path"]));
            // A bare name matches outside the project too.
            let is_named =
                !pattern.contains('/') && path.iter().any(|part| glob_matches(pattern, part));
            is_named || rule.paths(anchors).contains(path)
        }
        "Glob" | "Grep" => {
            PermissionRule { tool: "Bash", ..rule }.matches_command(text(&["pattern"]))
        }
        "WebFetch" => url::Url::parse(text(&["url"])).is_ok_and(|url| {
            let domain = format!("domain:{}", url.host_str().unwrap_or_default());
            rule.covers(&PermissionRule { specifier: Some(&domain), ..rule })
        }),
        _ => rule
            .covers(&PermissionRule { specifier: Some(text(&["subagent_type", "skill"])), ..rule }),
    }
}

fn matches_line(rule: PermissionRule<'_>, line: &str) -> bool {
    let pattern = rule.specifier.unwrap_or_default();
    let has_arguments = pattern.trim_end_matches(['*', ':', ' ']).contains(' ');
    let line = Line::read(line);
    let is_ignored = match line.opacity {
        None | Some(Opacity::EarlyRedirection) => false,
        Some(Opacity::ComputedArgument) => has_arguments,
        Some(_) => true,
    };
    let mut spellings = line.steps.iter().flat_map(Step::condition_spellings);
    is_ignored || spellings.any(|spelling| rule.matches_command(&spelling))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_seen_wherever_it_stands_and_text_is_not() {
        let rule = PermissionRule::parse("Bash(git push *)").unwrap();
        for (line, expected) in [
            ("# publish\ngit push origin x", true),
            ("cat <<'E'\nx\nE\ngit push origin x", true),
            ("for r in a b; do timeout -s KILL 5 git push origin x; done", true),
            ("case a in a) ls;; esac", true),
            ("ls \"in $(pwd)\"", false),
            ("git status # git push origin x", false),
            ("git commit -m \"$(cat <<'E'\ngit push origin x\nE\n)\"", false),
        ] {
            assert_eq!(matches_line(rule, line), expected, "{line}");
        }
    }
}
