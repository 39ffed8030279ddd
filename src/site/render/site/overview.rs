//! What the page of every module shows, whether ccgm installs it or Claude Code loads it in place.

use itertools::Itertools;
use serde::Serialize;

use super::calls::{self, CallGroup};
use super::hooks::{self, EventRows, HookExample};
use super::page::{LinkedText, PageRenderer};
use crate::model::catalog::Module;
use crate::model::session::Session;

#[derive(Debug, Serialize)]
pub(super) struct ModuleOverview<'s> {
    name: &'s str,
    tags: &'s [String],
    /// The modules or the plugins that are installed with this one.
    dependencies: Vec<LinkedText>,
    pub(super) tokens: usize,
    pub(super) events: Vec<EventRows>,
    examples: Vec<HookExample<'s>>,
    /// Tool calls with their verdicts, first those of the module's permission tests.
    pub(super) calls: Vec<CallGroup>,
    json: String,
}

pub(super) fn of<'s>(
    page: &PageRenderer<'_>,
    module: &'s Module,
    session: &Session<'_>,
) -> ModuleOverview<'s> {
    let catalog = &page.site.publication.catalog;
    let plugins = module.plugin.iter().flat_map(|names| &names.dependencies).unique();
    let dependencies = module.manifest.dependencies.iter().chain(plugins);
    ModuleOverview {
        name: module.name.as_str(),
        tags: &module.manifest.tags,
        dependencies: dependencies.map(|name| page.module_link(name)).collect(),
        tokens: page.site.facts(module).tokens(),
        events: hooks::events(page, session, &catalog.closure(module)),
        examples: hooks::examples(page, module),
        calls: Vec::from_iter(calls::tested(catalog, module)),
        json: page.file(&format!("modules/{}.json", module.name)),
    }
}
