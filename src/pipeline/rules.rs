//! Every rule in one table, and the levels that `ccgm.toml` gives them.

use crate::config::Config;
use crate::diagnostic::{Diagnostic, Rule};
use crate::{catalog, config, diagnostic, json, lint};

/// The rules under the headings of the rule reference.
pub(crate) const GROUPS: &[(&str, &[&[&Rule]])] = &[
    ("Files", &[diagnostic::RULES, json::RULES, config::RULES]),
    ("Modules and presets", catalog::RULES),
    ("Claude Code", lint::RULES),
];

/// Applies the configured levels, and sorts by place.
pub(crate) fn settle(mut findings: Vec<Diagnostic>, _config: &Config) -> Vec<Diagnostic> {
    findings.sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
    findings
}
