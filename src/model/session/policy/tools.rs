//! The tools that neither run a command nor name a file.

use super::{Answer, Part, Policy, ToolCall};
use crate::model::claude::component::Kind;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::{Mode, PermissionRule};

impl<'a> Policy<'_, 'a> {
    pub(super) fn other_tool(&self, call: &ToolCall) -> Part<'a> {
        let (tool, text) = (&*call.tool, call.text());
        let Some(subject) = subject(call) else {
            return Part::new(text, Answer::Unknown, "it is not a whole address with its scheme")
                .firm();
        };
        // The client passes over an ask rule that names a skill or an agent.
        let lists: &[_] = match tool {
            "WebFetch" => &[Decision::Deny, Decision::Ask, Decision::Allow],
            _ => &[Decision::Deny, Decision::Allow],
        };
        let by_rule = |&decision| self.find(decision, |rule, _| names(rule, tool, &subject));
        if let Some(rule) = lists.iter().find_map(by_rule) {
            return Part::by_rule(text, rule);
        }
        let unallowed = || Part::new(text, Answer::Ask, "no rule allows it");
        match tool {
            "Skill" => self.skill(&subject),
            "Agent" => Part::new(text, Answer::Allow, "starting an agent needs no approval"),
            "WebFetch" if may_be_documentation(&subject) => {
                unallowed().unless(tool, &subject).then(
                    Answer::Unknown,
                    "Claude Code has its own list of documentation sites that need none",
                )
            }
            "WebFetch" => unallowed().unless(tool, &subject),
            "WebSearch" => unallowed().unless(tool, ""),
            _ if tool.starts_with("mcp__") && self.mode == Mode::Plan => {
                Part::new(text, Answer::Unknown, "plan mode goes by what the server says of it")
                    .firm()
            }
            _ if tool.starts_with("mcp__") => unallowed().unless(tool, ""),
            _ => Part::new(text, Answer::Unknown, "ccgm does not know how this tool is checked"),
        }
    }

    fn skill(&self, name: &str) -> Part<'a> {
        let prompts = self.session.prompts();
        let skill = prompts.iter().find(|prompt| {
            prompt.kind != Kind::Agent && prompt.status.is_active() && prompt.name == name
        });
        let Some(skill) = skill else {
            return Part::new(name, Answer::Unknown, "no skill of the set-up has this name");
        };
        if !skill.is_for_model {
            return Part::new(name, Answer::Deny, "only the user may invoke it");
        }
        let fields = &skill.file.file.front_matter.fields;
        match ["allowed-tools", "hooks"].into_iter().find(|key| fields.contains_key(*key)) {
            Some(key) => {
                Part::new(name, Answer::Ask, format!("it has `{key}`")).unless("Skill", name)
            }
            None => Part::new(name, Answer::Allow, "it has neither `allowed-tools` nor `hooks`"),
        }
    }
}

/// The call as a rule would name it.
pub(super) fn subject(call: &ToolCall) -> Option<String> {
    if call.tool != "WebFetch" {
        return Some(call.input.trim_start_matches('/').to_owned());
    }
    Some(format!("domain:{}", url::Url::parse(&call.input).ok()?.host_str()?))
}

/// Whether a rule with a specifier matches a call of `tool`.
pub(super) fn names(rule: &PermissionRule<'_>, tool: &str, subject: &str) -> bool {
    let Some(specifier) = rule.specifier.filter(|_| rule.tool == tool) else { return false };
    match tool {
        "WebFetch" => rule.covers(&PermissionRule { tool, specifier: Some(subject) }),
        "Skill" => match specifier.strip_suffix(" *").or(specifier.strip_suffix(":*")) {
            Some(start) => subject.starts_with(start),
            None => specifier == subject,
        },
        _ => specifier == subject,
    }
}

/// The client's list is not published, so only a host that is plainly not on it is ruled out.
fn may_be_documentation(subject: &str) -> bool {
    let host = subject.trim_start_matches("domain:");
    let is_reserved =
        |name| matches!(name, "example" | "invalid" | "test" | "localhost" | "internal");
    host.parse::<std::net::IpAddr>().is_err() && !host.rsplit('.').take(2).any(is_reserved)
}
