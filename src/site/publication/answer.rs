//! Fills [`Gathered`](super::gather::Gathered): the one step of checking links that does I/O.

use std::collections::HashSet;

use camino::Utf8Path;
use itertools::Itertools;
use rayon::prelude::*;

use super::gather::{GatheredAnswers, Question};
use super::links::Resolver;
use super::sitemap::{Page, Prose, Route, Sitemap};
use super::{Publication, pages};
use crate::base::fs;
use crate::site::markdown::Outline;
use crate::site::repo::{FragmentLines, Reference, Text};

/// Lays out the diagrams of every page, and looks up what its links lead to. Returns the pages that
/// may have either.
pub(super) fn gather<'m, 'a>(map: &'m Sitemap<'a>) -> Vec<&'m Route<'a>> {
    let publication @ Publication { gathered, tree, repo, .. } = map.publication;
    let pointing = map.routes.par_iter().filter_map(|route| {
        let prose = route.prose.as_ref()?;
        let may_point = prose.may_point() || matches!(route.page, Page::Diagram(_));
        may_point.then(|| (route, prose.outline()))
    });
    let pointing: Vec<_> = pointing.collect();
    let fences = pointing.iter().flat_map(|(_, outline)| &outline.mermaid);
    gathered.draw_all(fences.map(|fence| fence.code.as_str()).collect());

    let files = map.routes.iter().rev().filter_map(|route| route.page.try_as_file());
    let installed = files.map(|(_, file)| (file.entry.target.to_path_buf(), file.origin.clone()));
    let mut answers =
        GatheredAnswers { installed: installed.collect(), ..GatheredAnswers::default() };
    let asked = pointing.par_iter().flat_map_iter(|&(route, outline)| {
        questions(Resolver::with(map, &answers), map, route, outline)
    });
    let mut asked: HashSet<_> = asked.collect();
    if let Some(logo) = &publication.root.config.site.logo {
        asked.insert(Question::Image(fs::normalize(logo.as_str().trim_start_matches('/').into())));
    }
    let (mut sources, mut sections) = (Vec::new(), Vec::new());
    for question in asked {
        match question {
            Question::Source(reference) => sources.push(reference),
            Question::Section(reference) => sections.push(reference),
            Question::Image(path) if pages::public(&**tree, &path).is_ok() => {
                answers.images.insert(path);
            }
            Question::Image(_) => {}
        }
    }
    answers.sources = repo.pin_all(&**tree, sources);
    for (path, references) in
        sections.into_iter().into_group_map_by(|reference| reference.path.clone())
    {
        find_sections(map, &path, references, &mut answers);
    }
    // A second check of the same publication finds them there already.
    let _ = gathered.answers.set(answers);
    pointing.into_iter().map(|(route, _)| route).collect()
}

fn questions<'m>(
    mut resolver: Resolver<'m>,
    map: &Sitemap<'_>,
    route: &'m Route<'m>,
    outline: &Outline,
) -> Vec<Question> {
    for link in &outline.links {
        // A link may lead to an image, and an image that cannot be carried becomes a link.
        resolver.image(route, &link.destination);
        let _ = resolver.link(route, &link.destination);
    }
    for fence in &outline.mermaid {
        let drawing = map.drawing(&fence.code);
        let boxes = Option::iter(&drawing).flatten().flat_map(|picture| &picture.chart.boxes);
        for (written, _) in boxes.filter_map(|node| node.click.as_ref()) {
            let _ = resolver.reference(written);
        }
    }
    if let Page::Diagram(diagram) = route.page {
        for citation in &diagram.citations {
            let _ = resolver.reference(&citation.reference);
        }
    }
    resolver.open
}

/// Finds the id that each reference to `path` leads to, on the page that shows that file.
fn find_sections(
    map: &Sitemap<'_>,
    path: &Utf8Path,
    references: Vec<Reference>,
    into: &mut GatheredAnswers,
) {
    let route = map.showing(path);
    let prose = route.and_then(|route| route.prose.as_ref());
    let source = match route.map(|route| route.page) {
        Some(Page::File(_, file)) => file.source.as_ref(),
        Some(Page::Module(module)) if path == module.source.path => Some(&module.source),
        _ => prose.map(|prose| prose.source),
    };
    let text = Text::new(path, source.map_or("", |source| &source.text));
    let id = |FragmentLines { lines, .. }| match (prose, route?.page) {
        (Some(prose), _) if prose.source.path == path => {
            heading_above(prose, &text, *lines.start())
        }
        (None, Page::File(..)) => Some(format!("L{}", lines.start())),
        _ => None,
    };
    into.sections.extend(references.into_iter().filter_map(|reference| {
        let found = text.locate(reference.fragment.as_ref()?).map(id);
        Some((reference, found))
    }));
}

/// The id of the section that holds a line of the page's file.
fn heading_above(prose: &Prose<'_>, file: &Text<'_>, line: usize) -> Option<String> {
    let end = (file.line_start(line + 1) - 1).checked_sub(prose.body_start())?;
    Some(prose.outline().heading_above(end)?.id.clone())
}
