//! Bash lines. Each command is judged by the rules for its words, and then by the files it names.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Answer, Part, Policy};
use crate::base::shell::Word;
use crate::model::claude::hook::Decision;
use crate::model::claude::permission::line::{Line, Step};
use crate::model::claude::permission::programs::{self, PathUse, ReadOnly};
use crate::model::claude::permission::{Opacity, PermissionRule};
use crate::model::session::Permission;

/// How well the client knows the folder in which the commands of a line run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cd {
    /// No step leaves the project's top folder.
    Absent,
    /// The line is `cd /path && a && b`, or the same with `./path`. Its files are found from there.
    Followed,
    /// It starts with such a `cd`, and goes on in another way.
    Leading,
    Doubtful,
}

/// What the `cd` commands of a line mean for one of its steps.
#[derive(Debug, Clone, Copy)]
struct Whereabouts<'p> {
    /// The folder that the step runs in.
    folder: &'p Utf8Path,
    cd: Cd,
}

impl<'a> Policy<'_, 'a> {
    pub(super) fn line(&self, text: &str) -> Vec<Part<'a>> {
        let (text, line) = (text.trim(), Line::read(text));
        let mut parts = match line.opacity {
            Some(opacity) => self.unfollowed(text, &line, opacity),
            None => self.followed(text, &line),
        };
        let strictest = parts.iter().map(|part| part.answer).max();
        // A wildcard may span the commands of a pipeline that is not allowed as it stands.
        let may_span = line.opacity == Some(Opacity::Invalid)
            || line.is_pipeline && strictest != Some(Answer::Allow) && !text.contains(['<', '>']);
        let spans = |rule: &PermissionRule<'a>| {
            may_span && !line.steps.iter().any(|step| rule.matches_command(&step.text))
        };
        let piped = (line.is_pipeline && may_span)
            .then(|| itertools::join(line.steps.iter().map(|step| &step.text), " | "));
        let denial = self.find(Decision::Deny, |rule, _| {
            rule.specifier.is_some()
                && piped.as_deref().into_iter().chain([text]).any(|all| rule.matches_command(all))
                && (!rule.has_wildcard() || spans(rule))
        });
        if let Some(rule) = denial.filter(|_| strictest != Some(Answer::Deny)) {
            parts.push(Part::by_rule(text, rule));
        }
        parts
    }

    /// A line that the client does not check command by command.
    fn unfollowed(&self, text: &str, line: &Line, opacity: Opacity) -> Vec<Part<'a>> {
        let restricted = line.steps.iter().filter_map(|step| {
            let rule = self.command_rule(&step.deny_spellings(), |_| true);
            rule.map(|rule| Part::by_rule(&step.text, rule)).or_else(|| self.grave_removal(step))
        });
        let parts = Vec::from_iter(restricted);
        if !parts.is_empty() {
            return parts;
        }
        vec![match self.exact_rule(&[text.to_owned()]) {
            Some(rule) => Part::by_rule(text, rule),
            None if opacity == Opacity::Invalid => {
                Part::new(text, Answer::Unknown, opacity.to_string())
            }
            None => {
                let reason = format!("{opacity}, so no wildcard rule can allow it");
                Part::new(text, Answer::Ask, reason).unless("Bash", text)
            }
        }]
    }

    fn followed(&self, text: &str, line: &Line) -> Vec<Part<'a>> {
        let whole =
            self.exact_rule(&[text.to_owned()]).filter(|_| line.steps.len() > 1 && !line.has_pipe);
        // The client passes over a `cd` that spells out the folder where it already is.
        let stays = |step: &&Step| cd_target(step).is_some_and(|to| to.text == self.project);
        let steps = Vec::from_iter(line.steps.iter().filter(|step| !stays(step)));
        let targets = Vec::from_iter(steps.iter().copied().filter_map(cd_target));
        let cd = match targets[..] {
            _ if targets.iter().all(|to| self.locate(&self.project, &to.text) == self.project) => {
                Cd::Absent
            }
            [_] if is_plain_cd(steps[0]) && line.is_chain => Cd::Followed,
            [_] if is_plain_cd(steps[0]) => Cd::Leading,
            _ => Cd::Doubtful,
        };
        let (mut folder, mut parts) = (self.project.clone(), Vec::new());
        for step in &line.steps {
            let by_words = match (self.restricted(step, text), whole) {
                (Some(part), _) if part.answer == Answer::Deny => part,
                (_, Some(rule)) => Part::by_rule(&step.text, rule),
                (restricted, None) => restricted.unwrap_or_else(|| self.permitted(step, line)),
            };
            let by_files = self.surroundings(step, line, Whereabouts { folder: &folder, cd });
            parts.push(by_files.into_iter().fold(by_words, Part::and));
            if let Some(target) = cd_target(step) {
                folder = self.locate(&folder, &target.text);
            }
        }
        let wandering = (targets.len() > 1).then_some("it changes the folder more than once");
        parts.extend(line.detachment.or(wandering).map(|why| Part::new(text, Answer::Ask, why)));
        if parts.is_empty() {
            parts.push(Part::new(text, Answer::Allow, "it runs nothing"));
        }
        parts
    }

    /// The answer of a deny or an ask rule. An exact ask rule beats a deny rule with a wildcard.
    fn restricted(&self, step: &Step, line: &str) -> Option<Part<'a>> {
        let spellings = step.deny_spellings();
        // The client fills in the variables of a step, so only the whole line still spells one out.
        let is_filled_in = step.words.iter().any(|word| !word.is_known());
        let is_lost = |rule: &PermissionRule<'a>| {
            is_filled_in && rule.specifier.is_some_and(|text| text.contains('$'))
        };
        let is_exact = |rule: &PermissionRule<'a>| {
            !rule.has_wildcard() && (step.text == line || !is_lost(rule))
        };
        let is_wide = |rule: &PermissionRule<'a>| rule.has_wildcard() && !is_lost(rule);
        let exact = self.command_rule(&spellings, is_exact);
        let rule = exact.or_else(|| self.command_rule(&spellings, is_wide))?;
        Some(Part::by_rule(&step.text, rule))
    }

    /// The answer for the words of a step that no rule restricts.
    fn permitted(&self, step: &Step, line: &Line) -> Part<'a> {
        let (text, command) = (&*step.text, step.command());
        let ask = |reason: &str| Part::new(text, Answer::Ask, reason).unless("Bash", &step.typed);
        if let Some(rule) = self.exact_rule(&step.exact_spellings()) {
            return Part::by_rule(text, rule);
        }
        let is_find = command.first().is_some_and(|program| program.text == "find");
        if programs::needs_exact_rule(command) || is_find && step.has_glob {
            return ask("it can run other commands, so no wildcard rule can allow it");
        }
        let spellings = step.allow_spellings();
        let by_wildcard = self.find(Decision::Allow, |rule, _| {
            rule.has_wildcard() && spellings.iter().any(|spelling| rule.matches_command(spelling))
        });
        if let Some(rule) = by_wildcard {
            return Part::by_rule(text, rule);
        }
        match step.odd_variable() {
            Some(name) if !command.is_empty() || matches!(name, "PATH" | "HOME" | "IFS") => {
                return ask(&format!("it sets {name}, and no rule allows it with that"));
            }
            _ if command.is_empty() => return Part::new(text, Answer::Allow, "it runs nothing"),
            _ => {}
        }
        if self.accepts_edits() && step.assignments.is_empty() && programs::is_edit(&step.words) {
            return Part::new(text, Answer::Allow, format!("{} mode allows it", self.mode));
        }
        let mut substituted = line.steps.iter().filter(|other| other.is_in_substitution);
        let has_substitution =
            command.iter().any(|word| !word.is_known() && word.text.contains('('));
        match step.read_only() {
            ReadOnly::Yes
                if has_substitution
                    && substituted.any(|inner| inner.read_only() == ReadOnly::No) =>
            {
                ask("it takes the output of a command that does more than read")
            }
            ReadOnly::Yes if programs::reads_piped_names(command) && self.guards_reading() => {
                ask("the files that it reads may be denied ones")
            }
            ReadOnly::Yes if !step.writes.is_empty() && self.accepts_edits() => {
                Part::new(text, Answer::Allow, format!("{} mode allows it", self.mode))
            }
            ReadOnly::Yes => Part::new(text, Answer::Allow, "it only reads"),
            ReadOnly::No => ask("no rule allows it"),
            ReadOnly::Unsure => ask("no rule allows it")
                .then(Answer::Unknown, "Claude Code may count these arguments as only reading"),
        }
    }

    /// The answers for the files and the folder of a step, whatever rule allows its words.
    fn surroundings(
        &self,
        step: &Step,
        line: &Line,
        whereabouts: Whereabouts<'_>,
    ) -> Vec<Part<'a>> {
        let (text, command) = (&*step.text, step.file_command());
        let reads = step.reads.iter().map(|file| (PathUse::Read, file));
        let writes = step.writes.iter().map(|file| (PathUse::Write, file));
        let redirected = (reads.chain(writes))
            .map(|(access, file)| self.named_file(step, access, file, false, whereabouts));
        let redirected = Vec::from_iter(redirected);
        // Once the client has one of these questions, it no longer notices a protected operand.
        let is_distracted = line.detachment.is_some() || redirected.iter().any(Part::is_open);
        let mut parts = Vec::from_iter(self.grave_removal(step));
        for (access, file) in programs::files(command) {
            let part = self.named_file(step, access, &file, true, whereabouts);
            parts.push(if is_distracted { part.open() } else { part });
        }
        parts.extend(redirected);
        if programs::hides_files(command) {
            parts.retain(|part| part.answer == Answer::Deny);
            parts.push(Part::new(text, Answer::Ask, "its options may change where it writes"));
        }
        if whereabouts.cd != Cd::Absent
            && command.first().is_some_and(|program| program.text == "git")
        {
            parts.push(Part::new(text, Answer::Ask, "the line has both `cd` and git"));
        }
        parts
    }

    /// A file that a step names as an operand, or else in a redirection.
    fn named_file(
        &self,
        step: &Step,
        access: PathUse,
        file: &Word,
        is_operand: bool,
        Whereabouts { folder, cd }: Whereabouts<'_>,
    ) -> Part<'a> {
        let text = &*step.text;
        let ask = |reason: &str| Part::new(text, Answer::Ask, reason);
        // Unless it follows the `cd`, the client looks for the file from the project, and only for
        // a denial also from the new folder.
        let start = if cd == Cd::Followed { folder } else { &self.project };
        let in_home = file.text.strip_prefix("$HOME/").map(|rest| format!("~/{rest}"));
        let named = before_glob(in_home.as_ref().unwrap_or(&file.text));
        let paths: [Utf8PathBuf; 2] = [start, folder].map(|from| self.locate(from, named));
        if access == PathUse::Write && file.is_glob() {
            return ask("it changes files that a pattern names");
        }
        if (file.is_known() || in_home.is_some())
            && let Some(rule) =
                paths.iter().find_map(|path| self.restriction(Decision::Deny, access, path))
        {
            return Part::by_rule(text, rule);
        }
        if !file.is_known() {
            return ask("the shell computes the name of its file");
        }
        let is_relative = !file.text.starts_with(['/', '~']) && cd_target(step).is_none();
        let is_in_doubt = match cd {
            Cd::Absent | Cd::Followed => false,
            _ if access == PathUse::Write || is_relative && !is_operand => true,
            Cd::Leading => false,
            Cd::Doubtful => is_relative && self.guards_reading(),
        };
        if is_in_doubt {
            return ask("the line has a `cd`, so the place of its file is in doubt");
        }
        if climbs_back(&file.text) {
            return ask("its path goes into a folder and out again");
        }
        self.file(text, access, &paths[0], is_operand || self.accepts_edits())
    }

    /// Whether some files may not be read, so that the client asks when it cannot tell which are.
    fn guards_reading(&self) -> bool {
        let names_files = |rule: &PermissionRule<'a>, _: &Permission<'a>| {
            rule.tool == "Read" && rule.specifier.is_some()
        };
        self.find(Decision::Deny, names_files).is_some()
    }

    /// The client asks before the project, a folder around it or a system folder is removed.
    fn grave_removal(&self, step: &Step) -> Option<Part<'a>> {
        let command = step.file_command();
        command.first().filter(|program| matches!(&*program.text, "rm" | "rmdir"))?;
        let is_grave = |(_, file): &(PathUse, Word)| {
            let named =
                file.text.strip_suffix('*').filter(|rest| rest.is_empty() || rest.ends_with('/'));
            let named = named.unwrap_or(&file.text);
            if !file.is_known() {
                return named.starts_with('$') && named.ends_with('/');
            }
            let path = self.locate(&self.project, named);
            self.project.starts_with(&path) || path == self.home || path.iter().count() <= 2
        };
        let reason = "it removes the project or a folder that the system needs";
        let is_grave = programs::files(command).iter().any(is_grave);
        is_grave.then(|| Part::new(&step.text, Answer::Ask, reason).firm())
    }

    /// The first deny rule, or else ask rule, of the wanted kind that matches one of the spellings.
    fn command_rule(
        &self,
        spellings: &[String],
        is_wanted: impl Fn(&PermissionRule<'a>) -> bool,
    ) -> Option<&Permission<'a>> {
        let matches = |rule: &PermissionRule<'a>, _: &Permission<'a>| {
            rule.specifier.is_some()
                && spellings.iter().any(|text| rule.matches_command(text))
                && is_wanted(rule)
        };
        self.find(Decision::Deny, matches).or_else(|| self.find(Decision::Ask, matches))
    }

    fn exact_rule(&self, spellings: &[String]) -> Option<&Permission<'a>> {
        self.find(Decision::Allow, |rule, _| {
            rule.specifier.is_some()
                && spellings.iter().any(|text| rule.matches_command(text))
                && !rule.has_wildcard()
        })
    }
}

fn cd_target(step: &Step) -> Option<&Word> {
    let (program, args) = step.command().split_first()?;
    args.last().filter(|_| program.text == "cd")
}

/// Whether a step is `cd /path` or `cd ./path`, which no `CDPATH` can lead elsewhere.
fn is_plain_cd(step: &Step) -> bool {
    let is_plain = |to: &Word| to.text.starts_with('/') || to.text.starts_with("./");
    step.words.len() == 2 && step.text == step.typed && cd_target(step).is_some_and(is_plain)
}

/// The folder in which the first wildcard of a path stands, or else the path.
fn before_glob(path: &str) -> &str {
    let Some(wildcard) = path.find(['*', '?', '[']) else { return path };
    path[..wildcard].rfind('/').map_or("", |slash| &path[..=slash])
}

/// Whether `..` follows the name of a folder, which may be a link.
fn climbs_back(path: &str) -> bool {
    path.split('/').skip_while(|name| matches!(*name, "" | "." | "..")).any(|name| name == "..")
}
