//! The site's search: which text of each page can be found. The theme searches the small files
//! that [`index`] builds from that text.

mod index;

use std::borrow::Cow;

use anyhow::Result;
use itertools::Itertools;

use super::model::Site;
use super::settings;
use crate::base::text::url_path;
use crate::model::claude::plugin::Plugin;
use crate::site::publication::{Page, Route};
use crate::site::render::Artefact;
use index::{Passage, SearchPage, SearchRole};

/// A longer file that is not Markdown is usually data, such as a schema. Only its start is searched.
const MAX_CODE_BYTES: usize = 50_000;

/// The files of the search index.
pub(super) fn index(site: &Site<'_>) -> Result<Vec<Artefact>> {
    let routes = site.map.routes.iter().filter(|route| !matches!(route.page, Page::NotFound));
    let remote = site.publication.catalog.remote_plugins().map(remote_plugin);
    Ok(index::build(routes.map(|route| document(site, route)).chain(remote))?)
}

/// A remote plugin has no page, so its result leads to its card in the catalogue.
fn remote_plugin(plugin: &Plugin) -> SearchPage<'_> {
    let text = plugin.description.iter().chain(plugin.keywords.iter().flatten()).join(" ");
    SearchPage {
        url: format!("modules/#ui.plugin.{}", url_path(&plugin.name)),
        title: &plugin.name,
        place: "Remote plugins",
        name: Some(&plugin.name),
        passages: vec![Passage { id: "", heading: "", text: text.into(), role: SearchRole::Top }],
    }
}

fn document<'s>(site: &'s Site<'_>, route: &'s Route<'_>) -> SearchPage<'s> {
    let outline = route.prose.as_ref().map(|prose| prose.outline());
    let section = route.page.section().and_then(|section| site.map.section(section));
    let section = section.map_or("", |route| &route.title);
    let (place, facts) = match route.page {
        Page::Module(module) => {
            let words = module.manifest.tags.iter().chain(&module.manifest.author).join(" ");
            (section, format!("{} {words}", module.name))
        }
        Page::File(module, file) => {
            let code = if outline.is_some() { "" } else { file.body() };
            let code = &code[..code.floor_char_boundary(MAX_CODE_BYTES)];
            (module.name.as_str(), format!("{} {code}", file.entry.target))
        }
        Page::Record(record) => {
            let items = record.fields().flat_map(|field| field.items());
            (record.kind.name(), items.map(|item| site.map.redact(item)).join(" · "))
        }
        _ => (section, String::new()),
    };
    let description = Some(site.describe(route)).filter(|text| !route.opens_with(text));
    let top = [
        description.as_deref().unwrap_or_default(),
        &facts,
        outline.map_or("", |outline| &outline.preamble),
    ];
    let mut passages =
        vec![Passage { id: "", heading: "", text: top.join(" ").into(), role: SearchRole::Top }];
    passages.extend(outline.into_iter().flat_map(|outline| &outline.headings).map(|heading| {
        let text = Cow::from(&heading.text);
        Passage { id: &heading.id, heading: &heading.title, text, role: SearchRole::Section }
    }));
    let mut name = None;
    if let Page::Module(module) = route.page {
        name = Some(module.name.as_str());
        let lists = settings::searchable(module).into_iter().filter(|(.., text)| !text.is_empty());
        passages.extend(lists.map(|(id, heading, text)| Passage {
            id,
            heading,
            text: text.into(),
            role: SearchRole::List,
        }));
    }
    SearchPage { url: url_path(&route.url), title: &route.title, place, name, passages }
}
