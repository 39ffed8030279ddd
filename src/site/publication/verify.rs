//! The check that every link and every diagram's reference leads somewhere.

use itertools::Itertools;
use rayon::prelude::*;

use super::answer;
use super::links::{Broken, Target};
use super::{Page, Prose, Route, Sitemap};
use crate::base::diagnostic::{Diagnostic, Rule, Source, Span, rules};
use crate::base::text::count;
use crate::site::diagram::{Diagram, NOT_DRAWN};
use crate::site::repo::{Missing, Pin, Reference};

rules! {
    /// A diagram names a path, a glob, a line or a word that does not exist.
    ///
    /// A reference is `PATH`, `FOLDER/`, a glob, `PATH#L10-L20` or `PATH#word`, from the root.
    /// A file in Rust, Go, Python, JavaScript, TypeScript or the shell must define the word.
    MISSING: Error = "reference-missing";

    /// A link leads to nothing, or to an address that is not safe to follow.
    ///
    /// The site shows its label as text. A relative link starts from its own file, an anchor is a
    /// heading's id as GitHub makes it, and the schemes are http, https, mailto and tel.
    pub(crate) BROKEN: Warning = "link-broken";

    /// Two pages would have the same address.
    ///
    /// `site/docs.md` and `docs/index.md`, for example, both introduce the docs.
    pub(crate) CLASH: Error = "page-address-taken";

    /// What a link or a reference names exists only in the working tree.
    ///
    /// Links to source are pinned to HEAD, so it shows as text until it is committed.
    UNCOMMITTED: Warning = "reference-uncommitted";

    /// There is no forge to link to, so references to source show as text.
    ///
    /// Links need a git commit and a repository's address: `--repo-url`, `site.repo_url` in
    /// `ccgm.toml`, or the remote `origin`. A remote is not used when its host may be an SSH alias,
    /// or when neither the host's name nor `site.forge` tells what kind of forge it is.
    UNPINNED: Note = "reference-unpinned";

    /// A diagram's source changed after the diagram last did.
    ///
    /// Check that the diagram is still correct. Any commit that touches the diagram clears the note.
    STALE: Note = "diagram-stale";
}

impl Sitemap<'_> {
    pub(super) fn verify(&self) -> Vec<Diagnostic> {
        let mut findings: Vec<_> = answer::gather(self)
            .par_iter()
            .flat_map_iter(|route| self.verify_page(route))
            .collect();
        // Someone who checks a project or a plugin may never publish it, and needs no advice on that.
        if self.publication.root.layout.is_in_place() {
            findings.retain(|finding| finding.rule != UNPINNED && finding.rule != UNCOMMITTED);
        }
        // The same cause lies behind all of them, so one note will do.
        let mut is_first = true;
        findings.retain(|finding| finding.rule != UNPINNED || std::mem::take(&mut is_first));
        findings.extend(self.clashes());
        findings
    }

    /// Only a page that someone wrote can be at fault. Records with one id have a rule of their own.
    fn clashes(&self) -> impl Iterator<Item = Diagnostic> {
        let written = self
            .routes
            .iter()
            .filter(|route| matches!(route.page, Page::Document(..) | Page::Diagram(_)));
        written
            .filter(|&route| self.at(&route.url).is_some_and(|first| !std::ptr::eq(first, route)))
            .filter_map(|route| {
                let message = format!("another page has the address `{}`", route.url);
                Some(CLASH.for_file(
                    &route.prose.as_ref()?.source.path,
                    message,
                    "rename this file, or merge the two",
                ))
            })
    }

    fn verify_page(&self, route: &Route<'_>) -> Vec<Diagnostic> {
        let Some(prose) = &route.prose else { return Vec::new() };
        let mut findings = Vec::new();
        if let Page::Diagram(diagram) = route.page {
            let cited = diagram
                .citations
                .iter()
                .map(|one| (self.reference(&one.reference), one.span.clone()));
            findings.extend(
                cited.filter_map(|(target, span)| report(target, MISSING, prose.source, span)),
            );
            findings.extend(self.stale(diagram));
        }
        findings.extend(self.verify_links(route, prose));
        findings.extend(self.verify_diagrams(route, prose));
        findings
    }

    fn verify_links(&self, route: &Route<'_>, prose: &Prose<'_>) -> Vec<Diagnostic> {
        let offset = prose.body_start();
        let links = prose.outline().links.iter();
        let links =
            links.filter(|link| !link.is_image || self.image(route, &link.destination).is_none());
        let findings =
            links.filter_map(|link| match (self.link(route, &link.destination), route.page) {
                // An installed file's paths are judged by the linter, where the file is installed.
                (Err(Broken::Missing(Missing { is_fragment: false, .. })), Page::File(..)) => None,
                (target, _) => report(
                    target,
                    BROKEN,
                    prose.source,
                    offset + link.span.start..offset + link.span.end,
                ),
            });
        findings.collect()
    }

    /// A diagram page has reported its flowcharts' syntax and references already, as errors.
    fn verify_diagrams(&self, route: &Route<'_>, prose: &Prose<'_>) -> Vec<Diagnostic> {
        let (source, offset) = (prose.source, prose.body_start());
        let reported = match route.page {
            Page::Diagram(diagram) => Some(&diagram.findings),
            _ => None,
        };
        let mut findings = Vec::new();
        for fence in &prose.outline().mermaid {
            let place = |span: &Span| fence.locate(span, offset);
            match (&*self.drawing(&fence.code), reported) {
                (Some(Ok(picture)), None) => {
                    let clicks = picture.chart.boxes.iter().filter_map(|node| node.click.as_ref());
                    findings.extend(clicks.filter_map(|(written, span)| {
                        report(self.reference(written), BROKEN, source, place(span))
                    }));
                }
                (Some(Err(failure)), _)
                    if reported.is_none_or(|all| {
                        all.iter().all(|finding| finding.message != failure.message)
                    }) =>
                {
                    findings.push(failure.finding(NOT_DRAWN, source, place(&failure.span)));
                }
                _ => {}
            }
        }
        findings
    }

    fn stale(&self, diagram: &Diagram) -> Option<Diagnostic> {
        let source = &diagram.document.source;
        let changed = diagram
            .citations
            .iter()
            .filter(|one| self.publication.repo.has_moved_on(&source.path, &one.reference))
            .collect_vec();
        let span = changed.first()?.span.clone();
        let paths = changed.iter().map(|one| Reference::parse(&one.reference).path).unique();
        let what = match paths.collect_vec().as_slice() {
            [only] => format!("`{only}`"),
            [first, others @ ..] => format!("`{first}` and {}", count(others.len(), "other file")),
            [] => return None,
        };
        let message = format!("{what} changed after this diagram last did");
        Some(STALE.at_span(source, span, message, "check that the diagram is still correct"))
    }
}

fn report(
    target: Result<Target<'_>, Broken>,
    broken: &'static Rule,
    source: &Source,
    span: Span,
) -> Option<Diagnostic> {
    Some(match target {
        Ok(Target::Source(Pin::Uncommitted)) => {
            UNCOMMITTED.at_span(source, span, "this exists only in the working tree, so it shows as text", "commit it")
        }
        Ok(Target::Source(Pin::NoForge)) => UNPINNED.at_span(
            source,
            span,
            "references to source show as text, since there is no commit on a forge to pin them to",
            "commit the root to git, and set `site.repo_url` in ccgm.toml unless the remote `origin` is on a known forge",
        ),
        Ok(_) => return None,
        Err(Broken::Missing(Missing { message, help, .. })) => {
            broken.at_span(source, span, message, help)
        }
        Err(Broken::Scheme(scheme)) => broken.at_span(
            source,
            span,
            format!("a `{scheme}:` address is not linked"),
            "use an http, https, mailto or tel address, or write it as code",
        ),
    })
}
