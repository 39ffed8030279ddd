//! A build that writes nothing, to learn what a real one would find.

use anyhow::Result;

use crate::base::diagnostic::Diagnostic;
use crate::site::publication::Publication;
use crate::site::render::site::{self, Site};
use crate::site::render::theme::has_own_markup;

/// What building the site would find, beyond the `findings` of [`Publication::check`].
///
/// The built-in templates cannot fail, so pages are rendered only for a root that has templates or
/// HTML pages of its own. For any other root this only compares paths.
pub(crate) fn run(
    publication: &Publication,
    findings: impl FnOnce() -> Vec<Diagnostic>,
) -> Result<Vec<Diagnostic>> {
    if !has_own_markup(publication) {
        return Ok(site::path_faults(publication, findings));
    }
    let findings = findings();
    let site = Site::new(publication, publication.background(), &findings);
    site.and_then(|site| site.render_all(|_| Ok(()))).or_else(|error| Ok(vec![error.downcast()?]))
}
