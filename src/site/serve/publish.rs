//! Checks a publication and puts its site, or its errors, on the stage.

use std::sync::Arc;

use camino::Utf8PathBuf;

use super::event::{Reporter, ServerEvent};
use super::stage::{Built, Stage};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::model::catalog::Validity;
use crate::site::output::trial;
use crate::site::publication::{Publication, Sitemap};
use crate::site::render::site::Site;

pub(super) struct Publisher<'a> {
    stage: &'a Stage,
    report: Reporter<'a>,
    /// The templates and pages that were last rendered in full, and what that found.
    trial: Option<(Trial, Vec<Diagnostic>)>,
}

/// A root's own template can fail on any page, and its author should not have to find that page.
/// So the whole site is rendered whenever one of these changes, but not on every save.
#[derive(PartialEq)]
struct Trial {
    markup: Vec<Source>,
    pages: Vec<String>,
}

impl<'a> Publisher<'a> {
    pub(super) fn new(stage: &'a Stage, report: Reporter<'a>) -> Self {
        Self { stage, report, trial: None }
    }

    pub(super) fn publish(&mut self, publication: &Arc<Publication>, changed: &[Utf8PathBuf]) {
        let mut findings = Vec::new();
        let built = Built::try_new(Arc::clone(publication), |publication| {
            let background;
            (findings, background) =
                rayon::join(|| publication.check(), || publication.background());
            let site = Site::new(publication, background, &findings)?;
            findings.extend(self.try_pages(publication, &findings)?);
            anyhow::Ok(site)
        });
        let built = built.map_err(|error| match error.downcast() {
            Ok(finding) => findings.push(finding),
            Err(error) => (self.report)(ServerEvent::Failed(&error)),
        });
        self.stage.show(built.ok(), &findings);
        (self.report)(ServerEvent::Checked { changed, findings: &findings });
    }

    /// What `ccgm build` would find beyond `findings`.
    fn try_pages(
        &mut self,
        publication: &Publication,
        findings: &[Diagnostic],
    ) -> anyhow::Result<Vec<Diagnostic>> {
        let markup = [&publication.pages.templates[..], &publication.pages.static_html].concat();
        let run =
            || anyhow::Ok(publication.root.settle(trial::run(publication, || findings.to_vec())?));
        if markup.is_empty() {
            return run();
        }
        let map = Sitemap::new(publication, &Validity::new(&publication.catalog, findings));
        let trial =
            Trial { markup, pages: map.routes.into_iter().map(|route| route.url).collect() };
        // An edit to a page may be what fixes a failure, so a trial that failed is always repeated.
        let known = self.trial.take().filter(|(last, found)| {
            *last == trial
                && !found.iter().any(Diagnostic::is_error)
                && !self.stage.has_broken_template()
        });
        let found = known.map_or_else(run, |(_, found)| Ok(found))?;
        self.trial = Some((trial, found.clone()));
        Ok(found)
    }
}
