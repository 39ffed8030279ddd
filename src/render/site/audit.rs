//! What shows only in the finished pages: a flowchart that could not be laid out, and a link that
//! a template or a static page breaks. Authors' links were checked before they were rendered.

use std::collections::{HashMap, HashSet};
use std::sync::PoisonError;

use itertools::Itertools;
use memchr::memmem::Finder;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::Site;
use crate::diagnostic::Diagnostic;
use crate::diagram::NOT_DRAWN;
use crate::pipeline::verify::BROKEN;
use crate::pipeline::{Route, rules};
use crate::render::Artefact;

/// The text of each HTML page, and nothing for any other file, by path.
type Files<'a> = HashMap<&'a str, &'a str>;

impl Site<'_> {
    /// One finding for each address that leads nowhere, however many pages have it.
    pub(crate) fn audit(&self, artefacts: &[Artefact]) -> Vec<Diagnostic> {
        let files: Files<'_> =
            artefacts.iter().map(|file| (file.path.as_str(), self.markup(file))).collect();
        let base = self.project.base_url.local("");
        let broken: Vec<_> = (artefacts.par_iter().map(|file| file.path.as_str()))
            .flat_map_iter(|page| {
                broken_links(page, &files, &base).map(move |address| (page, address))
            })
            .collect();
        let findings = broken.into_iter().unique_by(|(_, address)| address.trim_start_matches(['.', '/'])).map(|(page, address)| {
            let message = format!("the page `{page}` links to `{address}`, which the site does not have");
            BROKEN.on("templates".into(), message, "mend the link in the template or the static page, or add the file to site/static")
        });
        let undrawn =
            std::mem::take(&mut *self.undrawn.lock().unwrap_or_else(PoisonError::into_inner));
        rules::settle(findings.chain(undrawn).collect(), &self.project.config)
    }

    pub(super) fn note_undrawn(&self, route: &Route<'_>, mermaid: &str, error: &anyhow::Error) {
        let Some(prose) = &route.prose else { return };
        let fence = prose.outline().mermaid.iter().find(|fence| fence.code == mermaid);
        let first_line = fence.and_then(|fence| prose.body.get(fence.locate(prose.body, &(0..1))));
        let span = prose.source.span_of(first_line.unwrap_or(prose.body));
        let message = format!("the flowchart cannot be laid out: {error}");
        let finding = NOT_DRAWN.at(
            prose.source,
            span,
            message,
            "simplify it, and keep its labels to plain text",
        );
        self.undrawn.lock().unwrap_or_else(PoisonError::into_inner).push(finding);
    }

    /// A module's own HTML file, which a plugin carries, is no page of the site.
    fn markup<'f>(&self, file: &'f Artefact) -> &'f str {
        let is_page = file.path.extension() == Some("html") && self.has(file.path.as_str());
        is_page.then(|| str::from_utf8(&file.bytes).ok()).flatten().unwrap_or_default()
    }
}

fn broken_links<'a>(page: &'a str, files: &Files<'a>, base: &str) -> impl Iterator<Item = &'a str> {
    let html = files[page];
    let own_ids: HashSet<_> = values(html, " id=\"").collect();
    let addresses = values(html, " href=\"").chain(values(html, " src=\""));
    addresses.filter(move |address| {
        let (path, anchor) = address.split_once('#').unwrap_or((address, ""));
        let path = path.split('?').next().unwrap_or_default();
        let anchor = percent_decode_str(anchor).decode_utf8_lossy();
        if path.is_empty() {
            return !anchor.is_empty() && !own_ids.contains(&*anchor);
        }
        let Some(target) = resolve(page, path, base) else { return false };
        let found = files
            .get(&*target)
            .or_else(|| files.get(format!("{target}/index.html").trim_start_matches('/')));
        found.is_none_or(|html| {
            !anchor.is_empty() && !html.is_empty() && !values(html, " id=\"").contains(&*anchor)
        })
    })
}

/// The path in the site that an address names. `None` for one that leaves the site.
fn resolve(page: &str, address: &str, base: &str) -> Option<String> {
    if address.starts_with("//") || address.split('/').next()?.contains(':') {
        return None;
    }
    let (mut parts, rest) = match address.starts_with('/') {
        true => (Vec::new(), address.strip_prefix(base)?),
        false => (page.split('/').dropping_back(1).collect(), address),
    };
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The values of an attribute. Text has its `<` escaped, so the last bracket tells tags from text.
fn values<'a>(html: &'a str, opening: &'static str) -> impl Iterator<Item = &'a str> {
    let starts = Finder::new(opening).find_iter(html.as_bytes()).into_owned();
    starts.filter_map(move |at| {
        let bracket = memchr::memrchr2(b'<', b'>', &html.as_bytes()[..at])?;
        html[bracket..].starts_with('<').then(|| html[at + opening.len()..].split('"').next())?
    })
}
