//! Paths in the Claude folder that a module's files rely on, against what is installed with it.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, Source, Span, rules, suggest};
use crate::check::lint::inspection::{PathReference, Usage};
use crate::model::catalog::{Catalog, Module, ModuleFile, Plan, Scope};
use crate::model::claude::component::Kind;
use crate::model::claude::folder::{self, FolderKind};

rules! {
    /// A relative link in installed Markdown leads to nothing once it is installed.
    ///
    /// Links are followed from the file's target, among the files of the module and its
    /// dependencies. Links in code, and stand-ins such as `[title](url)`, are not judged.
    LINK_BROKEN: Warning = "installed-link-broken";

    /// A file uses `~/.claude/...` from a module that its own module does not depend on.
    ///
    /// It works where both happen to be installed, and nowhere else. CLAUDE.md and merged files
    /// belong to everyone and do not count, nor does a path that the file first tests with
    /// `[ -f ... ]`, one in a comment or a message of a script, or one whose module depends on
    /// this one.
    UNDECLARED_DEPENDENCY: Warning = "dependency-undeclared";
}

/// Notes the links and the mentions of `~/.claude` in the module's file number `index`.
pub(super) fn collect(
    module: &Module,
    index: usize,
    source: &Source,
    into: &mut Vec<PathReference>,
) {
    let file = &module.files[index];
    let reference = |usage, (span, target)| PathReference { file: index, span, target, usage };
    // Settings are read for their commands alone, since what they allow or deny need not exist.
    if !file.is_settings() && !module.layout.is_in_place() {
        into.extend(
            mentions(source, file.is_markdown()).map(|found| reference(Usage::Mention, found)),
        );
    }
    // Beside a skill lie templates and examples, whose links are not meant to lead anywhere.
    if file.component.is_some() || !module.layout.is_in_place() {
        let links = file.links().iter().cloned();
        into.extend(links.map(|link| reference(Usage::Link, (link.span, link.target))));
    }
}

/// The first mention of each path that the file uses and does not test for.
fn mentions(source: &Source, is_prompt: bool) -> impl Iterator<Item = (Span, Utf8PathBuf)> {
    let all = folder::mentions(&source.text).filter(|found| found.folder == FolderKind::Home);
    let all = all.filter(|found| is_prompt || !is_in_a_sentence(found.before));
    let (tested, used): (Vec<_>, Vec<_>) = all.partition(|found| {
        let before = found.before.trim_end_matches(['"', '\'']);
        [" -f ", " -e ", " -x ", " -r "].iter().any(|test| {
            before
                .strip_suffix(test)
                .is_some_and(|rest| rest.ends_with(['[', '!']) || rest.ends_with("test"))
        })
    });
    let mut seen: HashSet<_> = tested.iter().map(|found| found.target).collect();
    (used.into_iter().filter(move |found| seen.insert(found.target)))
        .map(|found| (found.before.len()..found.end, found.target.into()))
}

/// Whether a script's text ends inside a comment or a message, where a path is named and not used.
fn is_in_a_sentence(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before).trim_start();
    let quoted = ['"', '\''].into_iter().find(|&quote| line.matches(quote).count() % 2 == 1);
    let string = quoted.and_then(|quote| line.rsplit(quote).next()).unwrap_or_default();
    let is_word = |word: &&str| word.trim_end_matches([':', ',']).chars().all(char::is_alphabetic);
    let is_message = string.split_whitespace().filter(is_word).count() >= 2
        && !string.contains(['&', '|', ';', '$', '`']);
    is_message || line.starts_with("# ") || line.starts_with("// ")
}

/// Who installs each target.
pub(super) struct Installers<'a> {
    pub(super) catalog: &'a Catalog,
    by_target: HashMap<&'a str, Vec<(&'a Module, &'a ModuleFile)>>,
}

impl<'a> Installers<'a> {
    pub(super) fn new(catalog: &'a Catalog) -> Self {
        let files = catalog.modules().flat_map(|module| {
            module.files.iter().map(move |file| (file.entry.target.as_str(), (module, file)))
        });
        Self { catalog, by_target: files.into_group_map_with_hasher(Default::default()) }
    }

    pub(super) fn check(
        &self,
        module: &Module,
        closure: &Plan<'_>,
        references: &[PathReference],
        findings: &mut Vec<Diagnostic>,
    ) {
        if module.layout.is_in_place() {
            let broken = references.iter().filter_map(|link| broken_in_place(module, link));
            return findings.extend(broken);
        }
        let mut named = HashSet::new();
        for PathReference { file, span, target, usage } in references {
            let Some(source) = &module.files[*file].source else { continue };
            let installers = self.by_target.get(target.as_str()).map_or(&[][..], Vec::as_slice);
            let installed =
                installers.iter().find(|(owner, _)| closure.contains(owner.name.as_str()));
            let help = || self.advice(target, module, closure);
            match (usage, installed, installers.first()) {
                (_, Some(_), _) => {}
                // The catalogue has said why a declared file could not be read.
                _ if closure.declares(target) => {}
                // Above a project's Claude folder is the project, which may hold anything.
                (Usage::Link, None, _)
                    if target.starts_with("..")
                        && module.manifest.scope.contains(&Scope::Project) => {}
                (Usage::Link, None, _) => {
                    let message = format!("this link leads to `{target}`, which is not installed");
                    findings.push(LINK_BROKEN.at_span(source, span.clone(), message, help()));
                }
                (Usage::Mention, None, Some(&(owner, used)))
                    if self.could_depend(module, owner, used)
                        && named.insert((file, &owner.name)) =>
                {
                    let message = format!(
                        "`{}` uses `{target}` without depending on `{}`",
                        module.name, owner.name
                    );
                    let shared = "the two use each other; move what they share into a third module";
                    let help = if self.uses(owner, module) { shared.to_owned() } else { help() };
                    findings.push(UNDECLARED_DEPENDENCY.at_span(
                        source,
                        span.clone(),
                        message,
                        help,
                    ));
                }
                (_, None, _) => {}
            }
        }
    }

    /// Whether any module installs this target.
    pub(super) fn offer(&self, target: &Utf8Path) -> bool {
        self.by_target.contains_key(target.as_str())
    }

    /// How `module` can get a target that its `closure` lacks.
    pub(super) fn advice(&self, target: &Utf8Path, module: &Module, closure: &Plan<'_>) -> String {
        if module.layout.is_in_place() {
            return advice_in_place(target, module);
        }
        let manifest = &module.source.path;
        if let Some((owner, _)) = self.by_target.get(target.as_str()).and_then(|all| all.first()) {
            return format!("add \"{}\" to `dependencies` in {manifest}", owner.name);
        }
        let folder = target.parent().map_or("", Utf8Path::as_str);
        let siblings = closure.files().filter_map(|(_, file)| {
            let name = file.entry.target.as_str().strip_prefix(folder)?.trim_start_matches('/');
            (!name.contains('/')).then_some(name)
        });
        let otherwise = format!("declare a file with this target in {manifest}");
        suggest(target.file_name().unwrap_or_default(), siblings, otherwise)
    }

    /// Whether `user` or one of its dependencies mentions a file of `used`, so that a dependency of
    /// `used` on `user` would end in a cycle.
    fn uses(&self, user: &Module, used: &Module) -> bool {
        let closure = self.catalog.closure(user);
        let texts = closure.files().filter(|(_, file)| !file.is_settings());
        let texts = texts.filter_map(|(_, file)| Some((file.source.as_ref()?, file.is_markdown())));
        let mut targets = texts.flat_map(|(source, is_prompt)| mentions(source, is_prompt));
        targets.any(|(_, target)| {
            let mut installers = self.by_target.get(target.as_str()).into_iter().flatten();
            installers.any(|(owner, file)| owner.name == used.name && !file.entry.merge)
        })
    }

    /// Whether a dependency on `owner` is the way to get `used`.
    fn could_depend(&self, module: &Module, owner: &Module, used: &ModuleFile) -> bool {
        let is_everyones = used.entry.merge || used.kind() == Some(Kind::Memory);
        !is_everyones && !self.catalog.closure(owner).contains(module.name.as_str())
    }
}

/// A module that is read in place has no dependencies, so a path either exists or does not.
fn broken_in_place(module: &Module, reference: &PathReference) -> Option<Diagnostic> {
    let PathReference { file, span, target, usage } = reference;
    let path = module.origin_of(target);
    if *usage != Usage::Link || module.present.contains(target) || path.starts_with("..") {
        return None;
    }
    let message = format!("this link leads to `{path}`, which does not exist");
    let source = module.files[*file].source.as_ref()?;
    Some(LINK_BROKEN.at_span(source, span.clone(), message, advice_in_place(target, module)))
}

fn advice_in_place(target: &Utf8Path, module: &Module) -> String {
    let below =
        module.files.iter().filter_map(|file| file.path.strip_prefix(target.parent()?).ok());
    if let Ok(moved) = below.filter(|path| path.file_name() == target.file_name()).exactly_one() {
        return format!("did you mean `{moved}`?");
    }
    let beside = module.files.iter().filter(|file| file.path.parent() == target.parent());
    let names = beside.filter_map(|file| file.path.file_name());
    suggest(target.file_name().unwrap_or_default(), names, "create it, or correct the path")
}
