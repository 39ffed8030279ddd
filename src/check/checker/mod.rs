//! Runs every check of a root that needs no site. The findings have their rules' own severities
//! until [`Config::settle`](crate::model::config::Config::settle) gives them the configured ones.

mod baseline;
mod coverage;
pub(crate) mod releases;

use crate::base::diagnostic::Diagnostic;
use crate::check::lint;
use crate::check::lint::credentials::{self, Exposure};
use crate::check::repository;
use crate::model::catalog::Catalog;
use crate::model::records::RecordKind;
use crate::model::root::{Root, timed};
pub(crate) use baseline::Baseline;
pub(crate) use coverage::Coverage;

/// The findings about what the root offers. These are the ones that can fail a build.
pub(crate) fn offered(root: &Root, cache: &lint::Cache) -> Vec<Diagnostic> {
    let Root { config, catalog, records, config_fault, .. } = root;
    let (mut findings, in_records) = rayon::join(
        || timed("checked the modules", || modules(root, catalog, cache)),
        || records.check(&config.workspace),
    );
    findings.extend(in_records);
    let shared = records
        .iter()
        .filter(|record| record.kind != RecordKind::Interview || config.site.publish_interviews);
    findings
        .extend(shared.flat_map(|record| credentials::check(&record.source, Exposure::Verbatim)));
    findings.extend(config_fault.clone());
    findings.extend(lint::budget::check(catalog, config));
    findings
}

/// The findings about the root's other set-ups and about the history of its plugins, and what both
/// checks cover together.
pub(crate) fn unpublished(root: &Root, catalog: &Catalog) -> (Vec<Diagnostic>, Coverage) {
    let ((mut findings, coverage), kept_versions) = rayon::join(
        || {
            rayon::join(
                || modules(root, catalog, &lint::Cache::default()),
                || Coverage::of(root, catalog),
            )
        },
        || releases::check(root, catalog),
    );
    findings.extend(kept_versions);
    (findings, coverage)
}

fn modules(root: &Root, catalog: &Catalog, cache: &lint::Cache) -> Vec<Diagnostic> {
    let ((declared, compared), linted) = rayon::join(
        || (catalog.check(&root.config), repository::check(catalog, &*root.tree, &root.path)),
        || lint::check(catalog, cache),
    );
    [declared, linted, compared].concat()
}
