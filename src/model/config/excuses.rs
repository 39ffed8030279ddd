//! Drops the findings that a comment or `[[check.ignore]]` excuses, and reports the excuses that
//! match nothing.

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{Config, INVALID, UNUSED_EXCUSE};
use crate::base::diagnostic::{Diagnostic, MAX_PER_FILE, Rule, Source, excuse};
use crate::base::fs;
use crate::base::tree::FileTree;

/// An excuse for one finding in a file that cannot hold a comment.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Excuse {
    /// The id of the rule.
    #[schemars(with = "String")]
    rule: Spanned<String>,
    /// The path from the root.
    #[schemars(with = "String")]
    file: Utf8PathBuf,
    /// A piece of the text that the finding points at, or of its message.
    text: String,
    /// Why the finding is acceptable, for the next reader.
    reason: Option<String>,
}

impl Excuse {
    /// `source` is the text of the finding's file, if that can be read.
    fn covers(&self, finding: &Diagnostic, source: Option<&Source>) -> bool {
        if self.rule.get_ref() != finding.rule.id || fs::normalize(&self.file) != finding.path {
            return false;
        }
        let is_pointed_at = |source: &Source| {
            source.text.match_indices(&self.text).any(|(start, text)| {
                source.position(start) < (finding.end_line, finding.end_column)
                    && source.position(start + text.len()) > (finding.line, finding.column)
            })
        };
        finding.message.contains(&self.text) || source.is_some_and(is_pointed_at)
    }
}

impl Config {
    /// `findings` must be sorted by path. Of the files that they name, those that are not
    /// `read` yet come from `tree`.
    pub(super) fn without_excused(
        &self,
        tree: &dyn FileTree,
        read: &[&Source],
        findings: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let read: foldhash::HashMap<_, _> =
            read.iter().map(|&source| (source.path.as_str(), source)).collect();
        let mut kept = Vec::new();
        for (path, in_file) in &findings.into_iter().chunk_by(|finding| finding.path.clone()) {
            let source = read.get(path.as_str()).copied().map(Cow::Borrowed);
            let source = source.or_else(|| tree.source(&path).ok().map(Cow::Owned));
            let comments = source.as_deref().map(excuse::comments).unwrap_or_default();
            let is_excused = |finding: &Diagnostic| {
                comments.iter().any(|comment| comment.covers(finding))
                    || (self.check.ignore.iter())
                        .any(|excuse| excuse.covers(finding, source.as_deref()))
            };
            kept.extend(in_file.filter(|finding| finding.rule == INVALID || !is_excused(finding)));
        }
        kept
    }

    /// A warning for each excuse, here or in `sources`, that matches none of `findings`.
    ///
    /// `find` gives a rule or advice for an id. An excuse for a rule in `not_run` is left alone.
    pub(crate) fn unused_excuses(
        &self,
        tree: &dyn FileTree,
        sources: &[&Source],
        findings: &[Diagnostic],
        find: impl Fn(&str) -> Result<&'static Rule, String>,
        not_run: &[&Rule],
    ) -> Vec<Diagnostic> {
        let by_place =
            findings.iter().into_group_map_by(|finding| (finding.path.as_path(), finding.rule.id));
        let fault = |path: &Utf8Path,
                     id: &str,
                     covers: &dyn Fn(&Diagnostic) -> bool,
                     help: &str| {
            let rule = match find(id) {
                Ok(rule) => rule,
                Err(advice) => return Some((format!("there is no rule `{id}` to excuse"), advice)),
            };
            let found = by_place.get(&(path, rule.id)).map_or(&[][..], Vec::as_slice);
            // Some rules stop at this many findings, and the excused one may come later.
            let is_unknown = not_run.contains(&rule) || found.len() >= MAX_PER_FILE;
            if is_unknown || found.iter().any(|finding| covers(finding)) {
                return None;
            }
            Some((format!("this excuse matches no finding of `{id}`"), help.to_owned()))
        };

        let mut unused = Vec::new();
        for source in sources {
            for comment in excuse::comments(source) {
                let fault = if comment.has_reason && !comment.rule.is_empty() {
                    let help = "remove it, or move it directly above the line of the finding";
                    fault(&source.path, comment.rule, &|finding| comment.covers(finding), help)
                } else {
                    let message = "an excuse needs a rule and a reason";
                    Some((message.to_owned(), "write `ccgm-ignore RULE: reason`".to_owned()))
                };
                unused.extend(fault.map(|(message, help)| {
                    UNUSED_EXCUSE.at_span(source, comment.span, message, help)
                }));
            }
        }
        let Some(config) = &self.source else { return unused };
        for excuse in &self.check.ignore {
            let path = fs::normalize(&excuse.file);
            let source = tree.source(&path).ok();
            let covers = |finding: &Diagnostic| excuse.covers(finding, source.as_ref());
            let help = "remove it, or correct its `file` and `text`";
            unused.extend(fault(&path, excuse.rule.get_ref(), &covers, help).map(
                |(message, help)| UNUSED_EXCUSE.at_span(config, excuse.rule.span(), message, help),
            ));
        }
        unused
    }
}
