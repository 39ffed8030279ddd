//! What goes wrong only in the combination of files: one hides, overrides or switches off another.
//!
//! These rules read a [`Session`]. `check` gives them each way of installing a repository's modules,
//! and `doctor` gives them a whole machine.

use itertools::Itertools;
use serde_json::Value;

use super::settings::permissions::SHADOWED;
use super::{inline_commands, listing};
use crate::base::diagnostic::{Diagnostic, Severity, rules};
use crate::base::text::count;
use crate::model::claude::component::Kind;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::Index;
use crate::model::claude::settings::DISABLE_HOOKS;
use crate::model::session::{
    Hook, LayerFile, Origin, Overridden, Permission, Prompt, Session, permission_lists,
};

rules! {
    /// Two fragments that are installed together set one value differently.
    ///
    /// Objects merge and arrays join, but of two plain values the later fragment's wins, so the
    /// order of installing decides. Set it in one module.
    CONFLICT: Warning = "settings-conflict";

    /// A stronger settings file gives the same key another value.
    ///
    /// Managed settings beat local ones, which beat the project's, which beat the user's. This is
    /// often intended. Lists, such as permission rules and hooks, are joined instead.
    OVERRIDDEN: Note = "settings-overridden";

    /// A skill hides a command of the same name.
    ///
    /// `/NAME` runs the skill, and the command's text is never read. Remove the command, or rename
    /// one of them. Inside a plugin it is the other way round: the command hides the skill.
    COMMAND_HIDDEN: Warning = "command-hidden";

    /// A skill, a command, an agent or an MCP server never loads, because another has its name.
    ///
    /// A skill beats a command, except inside a plugin. The user's skill or command beats the
    /// project's, but the project's agent or server beats the user's. A folder beats its parent
    /// folders. An exact copy is not reported, and a hidden server is only a note.
    HIDDEN: Warning = "component-hidden";

    /// A setting or a variable switches hooks off.
    ///
    /// `disableAllHooks` in any settings file stops the hooks of the user, of the project and of
    /// every plugin. `false` in `.claude/settings.local.json` undoes it, but `false` in the project's
    /// `settings.json` does not. `allowManagedHooksOnly` in the managed settings has the same effect.
    HOOKS_DISABLED: Warning = "hooks-disabled";

    /// A later copy of a hook replaces it, and cannot block as this one does.
    ///
    /// Of the hooks that see an event with the same command, Claude Code runs only the last, with
    /// that one's `async` and `onFailure`. A project's copy comes after the user's.
    REPLACED: Warning = "hook-replaced";

    /// A plugin's hook has `${user_config.KEY}` in a shell command, so Claude Code never starts it.
    ///
    /// The client fills in a user's answer only where no shell reads it. Pass it in `args`, or read
    /// the variable `CLAUDE_PLUGIN_OPTION_KEY` in the script.
    USER_CONFIG: Error = "hook-user-config-in-shell";
}

pub(crate) fn check(session: &Session<'_>) -> Vec<Diagnostic> {
    [check_prompts(session), check_settings(session), check_permissions(session)].concat()
}

/// The part of [`check`] that is about skills, commands and agents.
pub(super) fn check_prompts(session: &Session<'_>) -> Vec<Diagnostic> {
    let prompts = session.prompts();
    let mut findings = hidden_prompts(&prompts, session);
    findings.extend(listing::check(&prompts, session));
    findings.extend(inline_commands::check(session));
    findings
}

/// The part of [`check`] that is about permission rules.
pub(super) fn check_permissions(session: &Session<'_>) -> Vec<Diagnostic> {
    let permissions = session.permissions();
    let across_files = shadowed(session, &permissions, |allowing, denying| !allowing.is(denying));
    [across_files, super::policy::check(session, &permissions)].concat()
}

/// The part of [`check`] that depends on other settings, hooks and servers alone.
pub(super) fn check_settings(session: &Session<'_>) -> Vec<Diagnostic> {
    let hooks = session.hooks();
    let overrides = session.settings.overrides();
    let mut findings = Vec::from_iter(overrides.iter().map(|lost| overridden(lost, session)));
    findings.extend(hooks_disabled(&hooks, session));
    findings.extend(hooks.iter().filter_map(|hook| replaced(hook, &hooks, session)));
    findings.extend(hooks.iter().filter(|hook| hook.has_user_config_in_shell()).map(|hook| {
        let message = "Claude Code does not start a shell command that holds `${user_config.…}`";
        hook.at.finding(
            USER_CONFIG,
            message,
            "give the program in `command`, and the value in `args`",
        )
    }));
    findings.extend(hidden_servers(session));
    findings
}

pub(crate) fn hidden_prompts(prompts: &[Prompt<'_>], session: &Session<'_>) -> Vec<Diagnostic> {
    prompts.iter().filter_map(|prompt| hidden_prompt(prompt, session)).collect()
}

fn hidden_prompt(loser: &Prompt<'_>, session: &Session<'_>) -> Option<Diagnostic> {
    let winner = loser.status.hidden_by()?.file;
    let (name, kind, winning_kind) = (&loser.name, loser.kind, winner.file.kind()?);
    let (at, path) = (loser.file.whole(), session.show(&winner.path()));
    let is_beside = (winner.origin, winner.root) == (loser.file.origin, loser.file.root);
    if is_beside && kind != winning_kind {
        let message = format!("the {winning_kind} `{name}` hides this {kind}");
        let remove = if kind == Kind::Command { "this command" } else { "it" };
        let help = format!("`/{name}` runs {path}; remove {remove}, or rename one of them");
        return Some(at.finding(COMMAND_HIDDEN, message, help));
    }
    // Nothing is lost to an exact copy, and the catalogue reports two modules with one target.
    let is_clash = is_beside && winner.file.entry.target == loser.file.file.entry.target;
    if is_clash || winner.file.bytes() == loser.file.file.bytes() {
        return None;
    }
    let message = if is_beside {
        format!("{path} is also named `{name}`, and Claude Code loads only one of the two")
    } else {
        format!("the {} {winning_kind} `{name}` in {path} hides this {kind}", winner.origin)
    };
    Some(at.finding(HIDDEN, message, "rename one of them, or remove one"))
}

fn hidden_servers(session: &Session<'_>) -> Vec<Diagnostic> {
    let servers = session.servers();
    let findings = servers.iter().filter_map(|server| {
        let at = server.status.hidden_by()?;
        let winner = servers.iter().find(|other| other.at == *at && other.name == server.name)?;
        if winner.member.value.to_value() == server.member.value.to_value() {
            return None;
        }
        let (origin, place) = (at.file.origin, session.place(at));
        let message = format!("the {origin} server `{}` in {place} hides this one", server.name);
        let finding = server.at.finding(HIDDEN, message, "to have both, rename one of them");
        // Replacing a server is the usual way to give it one's own credentials.
        Some(Diagnostic { severity: Severity::Note, ..finding })
    });
    findings.collect()
}

fn overridden(
    Overridden { keys, lost, winner }: &Overridden<'_>,
    session: &Session<'_>,
) -> Diagnostic {
    let key = keys.join(".");
    if lost.file.is_merged_with(winner.file) {
        let [here, there] = [winner, lost].map(|setting| setting.node.to_value());
        let message = format!("`{key}` is {here} here, and {there} in another fragment");
        let help = format!("this one wins over {}; keep one", session.place(&lost.at()));
        return winner.at().finding(CONFLICT, message, help);
    }
    // Any value but a switch or a short word may be a secret.
    let is_word = |text: &str| {
        text.len() <= 32 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    let shown = match (&keys[..], winner.node.as_scalar()) {
        (_, Some(flag @ Value::Bool(_))) => format!(" with {flag}"),
        ([_] | ["permissions", _], Some(word)) if word.as_str().is_none_or(is_word) => {
            format!(" with {word}")
        }
        _ => String::new(),
    };
    let message = format!("`{key}` is overridden{shown} by {}", session.place(&winner.at()));
    let help = "if this is the value that you want here, remove the other";
    lost.at().finding(OVERRIDDEN, message, help)
}

/// Allow rules that a deny rule of their own file covers.
pub(super) fn shadowed_within_files(session: &Session<'_>) -> Vec<Diagnostic> {
    shadowed(session, &session.permissions(), |allowing, denying| allowing.is(denying))
}

/// Allow rules that a deny rule covers. `counts` picks the files whose deny rules are tried on the
/// allow rules of a file.
fn shadowed(
    session: &Session<'_>,
    permissions: &[Permission<'_>],
    counts: fn(LayerFile<'_>, LayerFile<'_>) -> bool,
) -> Vec<Diagnostic> {
    let denials = permissions
        .iter()
        .filter(|deny| deny.decision == Decision::Deny && deny.status.is_active());
    let denials = denials.filter_map(|deny| Some((deny, deny.rule?))).collect_vec();
    let mut findings = Vec::new();
    for list in permission_lists(permissions).filter(|list| list[0].decision == Decision::Allow) {
        let file = list[0].at.file;
        let denied = denials.iter().filter(|(deny, _)| counts(file, deny.at.file)).collect_vec();
        if denied.is_empty() || !session.settings.in_force().any(|other| other.is(file)) {
            continue;
        }
        let index = Index::new(denied.iter().map(|&&(_, rule)| rule));
        for (allow, allowed) in list.iter().filter_map(|allow| Some((allow, allow.rule?))) {
            let Some((deny, denied)) = index.find_covering(&allowed).map(|at| denied[at]) else {
                continue;
            };
            let message =
                format!("allowing `{allowed}` has no effect, because `{denied}` is denied");
            let help = format!("remove it, or narrow the deny rule at {}", session.place(&deny.at));
            findings.push(allow.at.finding(SHADOWED, message, help));
        }
    }
    findings
}

/// A finding for the setting that switches hooks off. It is only a note if it stops none.
fn hooks_disabled(hooks: &[Hook<'_>], session: &Session<'_>) -> Option<Diagnostic> {
    let cause = session.hooks_switch(Origin::User)?;
    let at = cause.at?;
    let help = match at.file.origin {
        Origin::Managed => "only the administrator of this machine can change it".to_owned(),
        Origin::Local => "remove this line".to_owned(),
        _ => format!(
            "remove this line, or set `{DISABLE_HOOKS}` to false in .claude/settings.local.json"
        ),
    };
    let is_stopped =
        |hook: &&Hook<'_>| hook.status.cause().is_some_and(|why| why.at.as_ref() == Some(&at));
    let stopped = hooks.iter().filter(is_stopped).count();
    let message = match stopped {
        0 => format!("{}, so a hook that you add will not run", cause.reason),
        _ => format!("{}, which stops {} from running", cause.reason, count(stopped, "hook")),
    };
    Some(at.finding(HOOKS_DISABLED, message, help).note_if(stopped == 0))
}

fn replaced(hook: &Hook<'_>, all: &[Hook<'_>], session: &Session<'_>) -> Option<Diagnostic> {
    let at = hook.status.hidden_by()?;
    let winner = all.iter().find(|other| other.at == *at)?;
    let weakness = if hook.is_async() {
        return None;
    } else if winner.is_async() {
        "is `async` and cannot block"
    } else if hook.blocks_on_failure() && !winner.blocks_on_failure() {
        "does not block when it fails"
    } else {
        return None;
    };
    let place = session.place(at);
    let message = format!("the same command in {place} replaces this hook, and {weakness}");
    Some(hook.at.finding(REPLACED, message, "remove one of them"))
}
