//! Gives findings the levels that `[check]` sets for their rules.

use std::collections::BTreeMap;

use super::{Config, INVALID, Level, PathGlob, UNKNOWN_RULE};
use crate::base::diagnostic::{Diagnostic, Rule, Severity, Source};
use crate::base::tree::FileTree;

impl Config {
    /// Applies the configured levels, drops what is excused or was found twice, and sorts by place.
    /// `tree` holds the files that the findings name.
    pub(crate) fn settle(&self, tree: &dyn FileTree, findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
        self.settle_with(tree, &[], findings)
    }

    /// The same, for a caller that has `read` some of those files.
    pub(crate) fn settle_with(
        &self,
        tree: &dyn FileTree,
        read: &[&Source],
        mut findings: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let levels = Levels::new(self, &mut findings);
        findings.retain_mut(|finding| {
            levels.severity(finding).inspect(|&severity| finding.severity = severity).is_some()
        });
        findings.sort_by(|a, b| order(a).cmp(&order(b)));
        findings.dedup_by(|a, b| order(a) == order(b));
        self.without_excused(tree, read, findings)
    }

    /// A warning for each id in `[check]` for which `find` gives advice in place of a rule.
    pub(crate) fn unknown_rules(
        &self,
        find: impl Fn(&str) -> Result<&'static Rule, String>,
    ) -> Vec<Diagnostic> {
        let ids = self.check.paths.values().chain([&self.check.rules]).flat_map(BTreeMap::keys);
        let unknown = ids.filter_map(|id| {
            let help = find(id).err()?;
            Some(self.finding(UNKNOWN_RULE, id, format!("there is no rule `{id}`"), help))
        });
        unknown.collect()
    }
}

fn order(finding: &Diagnostic) -> impl Ord {
    (&finding.path, finding.line, finding.column, finding.rule.id, &finding.message)
}

/// The `[check]` section, with its globs compiled.
struct Levels<'a> {
    everywhere: &'a BTreeMap<String, Level>,
    by_path: Vec<(PathGlob, &'a BTreeMap<String, Level>)>,
}

impl<'a> Levels<'a> {
    fn new(config: &'a Config, findings: &mut Vec<Diagnostic>) -> Self {
        let super::CheckConfig { rules, paths, .. } = &config.check;
        let mut by_path = Vec::new();
        for (pattern, levels) in paths {
            match PathGlob::try_from(pattern.clone()) {
                Ok(glob) => by_path.push((glob, levels)),
                Err(message) => findings.push(config.invalid(
                    pattern,
                    message,
                    "write a path from the root, such as \"modules/legacy/**\"",
                )),
            }
        }
        Self { everywhere: rules, by_path }
    }

    /// `None` where the rule is off. `ccgm.toml` cannot switch off the findings about itself.
    fn severity(&self, finding: &Diagnostic) -> Option<Severity> {
        let id = finding.rule.id;
        let for_path = self
            .by_path
            .iter()
            .rev()
            .find_map(|(glob, levels)| levels.get(id).filter(|_| glob.covers(&finding.path)));
        match for_path.or(self.everywhere.get(id)).filter(|_| id != INVALID.id) {
            None => Some(finding.severity),
            Some(Level::Error) => Some(Severity::Error),
            Some(Level::Warning) => Some(Severity::Warning),
            Some(Level::Note) => Some(Severity::Note),
            Some(Level::Off) => None,
        }
    }
}
