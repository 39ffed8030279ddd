use camino::Utf8Path;

use crate::catalog::Catalog;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Rule};

pub(crate) const RULES: &[&[&Rule]] = &[];

pub(crate) fn check(_root: &Utf8Path, _catalog: &Catalog, _config: &Config) -> Vec<Diagnostic> {
    Vec::new()
}
