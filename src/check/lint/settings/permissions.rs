//! Permission rules that the client drops, or keeps and never applies.

use std::cell::LazyCell;

use super::check::SettingsCheck;
use crate::base::diagnostic::rules;
use crate::base::json::Node;
use crate::model::claude::hook::Decision;
use crate::model::claude::names::{self, TOOLS};
use crate::model::claude::normalize;
use crate::model::claude::permission::{Index, PermissionRule};
use crate::model::config::Layout;

rules! {
    /// A permission rule is malformed, so Claude Code drops it.
    ///
    /// A rule is `Tool` or `Tool(specifier)`, and the tool's name starts with a capital unless it
    /// is `mcp__server__tool`. `WebFetch` takes `domain:HOST`, and `:*` belongs to `Bash` alone.
    SYNTAX: Error = "permission-syntax";

    /// A path rule never matches the files that it names.
    ///
    /// In `Read(...)` and `Edit(...)` one leading slash means the folder of the settings file. An
    /// absolute path takes two, as in `Edit(//tmp/**)`, and the home folder is `~/`. Paths count in
    /// those two rules only: `Edit` covers `Write`, and `Read` covers `Glob`.
    ///
    /// `--fix` corrects `deny` and `ask` rules. It leaves `allow` rules to you, because correcting
    /// one grants access that is not granted now. It also leaves `Read(/private/**)` if the project has
    /// a folder `private`, since the rule protects that folder as it is.
    ///
    /// It is only a note if the same list also has a rule that does the job.
    DEAD_PATH: Warning = "permission-dead-path";

    /// A permission rule never matches.
    ///
    /// Its tool is misspelt, or it has the `.*` of a regular expression in the name of an MCP tool, or
    /// it has `:*` before its end. There, Claude Code looks for a real colon. That is right for a
    /// script's name, as in `Bash(npm run test:* --watch)`, so such a rule passes. A path with `..`
    /// in it matches no file either.
    NEVER_MATCHES: Warning = "permission-never-matches";

    /// An allow rule has no effect, because a deny rule covers it.
    ///
    /// Deny comes before allow, however specific the allow rule is, so there are no exceptions to a
    /// deny rule. Narrow that one instead. Rules of modules that are installed together count too.
    pub(in crate::check::lint) SHADOWED: Warning = "permission-shadowed";

    /// Project settings set a permission mode that only user settings can select.
    ///
    /// `auto` and `bypassPermissions` count only in the user's own settings. Give a module that sets
    /// one of them the scope `global` alone.
    PROJECT_MODE: Warning = "settings-project-mode";
}

/// After one of these words, a colon is part of the name of a script, an image or a host.
#[rustfmt::skip]
const TAKES_COLONS: [&str; 22] = [
    "artisan", "bun", "composer", "console", "exec", "gradle", "gradlew", "heroku", "just", "make",
    "mise", "mvn", "nx", "pnpm", "pull", "rails", "rake", "run", "run-script", "scp", "task", "yarn",
];

impl SettingsCheck<'_> {
    pub(super) fn permissions(&mut self, permissions: &Node) {
        for list in ["allow", "ask", "deny"] {
            let rules = permissions.items_of(list);
            // Only rules for paths are looked up, and most of a long list is for commands.
            let index = LazyCell::new(|| {
                let texts = rules.iter().filter_map(Node::as_str);
                let others = texts.filter(|text| !text.starts_with("Bash("));
                let rules = Vec::from_iter(others.flat_map(PermissionRule::parse));
                (Index::new(rules.iter().copied()), rules)
            });
            let covering = |wanted: &str| {
                let (index, rules) = &*index;
                Some(rules[index.find_covering(&PermissionRule::parse(wanted).ok()?)?].to_string())
            };
            for node in rules {
                self.permission(node, &covering, list == "allow");
            }
        }
    }

    pub(super) fn project_mode(&mut self, permissions: &Node, layout: Layout) {
        if let Some(node) = permissions.get("defaultMode")
            && let Some(mode @ ("auto" | "bypassPermissions")) = node.as_str()
        {
            let message = format!("a project's settings cannot select the mode `{mode}`");
            let help = match layout {
                Layout::Collection => "remove \"project\" from the module's `scope`",
                _ => "set it in ~/.claude/settings.json instead",
            };
            self.report(PROJECT_MODE, &node.span, message, help);
        }
    }

    /// `covering` gives the rule of the same list that matches all that another rule would.
    fn permission(&mut self, node: &Node, covering: &dyn Fn(&str) -> Option<String>, grants: bool) {
        let help = "write `Tool` or `Tool(specifier)`, such as `Bash(git *)` or `Edit(src/**)`";
        let Some(text) = node.as_str() else {
            let message = format!("a permission rule cannot be {}", node.describe());
            return self.report(SYNTAX, &node.span, message, help);
        };
        let decision = if grants { Decision::Allow } else { Decision::Deny };
        let rule = match PermissionRule::accepted(text, decision) {
            Ok(rule) => rule,
            Err(problem) => {
                let message = format!("`{text}` {problem}, so Claude Code drops it");
                let help =
                    corrected(text).map_or(help.to_owned(), |rule| format!("write `{rule}`"));
                let fixed =
                    Some(normalize::respell_tool(text)).filter(|fixed| !grants && fixed != text);
                return self.report_with(SYNTAX, &node.span, message, help, fixed);
            }
        };
        if let Some(live) = normalize::live_path_rule(rule) {
            let message = format!("`{text}` {}", dead_path_reason(rule, &live));
            let stand_in = covering(&live);
            let help = match &stand_in {
                Some(other) => format!("remove it, since `{other}` does its job"),
                None => format!("write `{live}`"),
            };
            self.report_with(DEAD_PATH, &node.span, message, help, (!grants).then_some(live));
            self.demote_if(stand_in.is_some());
        } else if let Some(help) = never_matches(rule) {
            self.report(NEVER_MATCHES, &node.span, format!("`{text}` never matches"), help);
        }
    }
}

/// The rule that was meant by `Edit:*`, by a lower-case tool, or by a bare site or URL.
fn corrected(text: &str) -> Option<String> {
    if let Some(tool) = text.strip_suffix(":*").filter(|tool| TOOLS.contains(tool)) {
        return Some(tool.to_owned());
    }
    let rule = PermissionRule::parse(text).ok()?;
    let tool = names::meant(rule.tool, TOOLS).map_or(rule.tool, |meant| meant.name);
    let meant = match (tool, rule.specifier) {
        ("WebFetch", Some(url)) if !url.starts_with("domain:") => {
            let site = url.split_once("://").map_or(url, |(_, rest)| rest);
            format!("WebFetch(domain:{})", site.split(['/', ':']).next()?)
        }
        _ => text.replacen(rule.tool, tool, 1),
    };
    (meant != text && PermissionRule::accepted(&meant, Decision::Deny).is_ok()).then_some(meant)
}

/// Why a path rule never matches, given the `live` rule that was meant.
fn dead_path_reason(rule: PermissionRule<'_>, live: &str) -> String {
    match live.split('(').next() {
        Some(tool) if tool != rule.tool => {
            format!("is ignored, because only `{tool}` rules take a path")
        }
        _ if live.contains("(~/") => "holds a variable, which is not expanded".to_owned(),
        _ => "is taken as relative to the settings file".to_owned(),
    }
}

/// What to write instead of a rule that never matches.
fn never_matches(rule: PermissionRule<'_>) -> Option<String> {
    match (rule.tool, rule.specifier) {
        ("Bash", Some(pattern)) => early_colon_star(pattern),
        ("Read" | "Edit", _) if rule.climbs() => {
            Some("Claude Code does not follow `..`; start the path with `~/` or `//`".to_owned())
        }
        (tool, _) if tool.starts_with("mcp__") => tool.contains(".*").then(|| {
            format!("a rule is not a regular expression; write `{}`", tool.replace(".*", "*"))
        }),
        (tool, _) if tool.contains('*') => None,
        (tool, _) => names::meant(tool, TOOLS).map(names::Meant::help),
    }
}

/// `:*` means "and any arguments" only at the end of a rule. Elsewhere the colon must be typed.
fn early_colon_star(pattern: &str) -> Option<String> {
    let (before, after) = pattern.split_once(":*").filter(|(_, after)| !after.is_empty())?;
    let mut words = before.split(' ');
    let word = words.next_back()?;
    let is_command = word.contains(char::is_alphabetic)
        && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
        && !matches!(word, "http" | "https" | "localhost");
    let takes_colons =
        words.any(|word| TAKES_COLONS.contains(&word.rsplit('/').next().unwrap_or(word)));
    (word == before || is_command && !takes_colons).then(|| match after.strip_prefix(' ') {
        Some(rest) => {
            format!("write two rules: `Bash({before} {rest})` and `Bash({before} * {rest})`")
        }
        None => format!("write `Bash({before} *{after})`"),
    })
}
