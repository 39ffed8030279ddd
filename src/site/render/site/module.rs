//! The page of a module that ccgm installs, and the pages of any module's files.

use camino::Utf8Path;
use serde::Serialize;

use super::entry::{PageFormat, raw_path};
use super::facts::Loading;
use super::install::Install;
use super::overview::{self, ModuleOverview};
use super::page::{LinkedText, PageRenderer};
use super::preset;
use super::settings::{self, SettingRow, shown};
use crate::base::text::longest_backticks;
use crate::model::catalog::plan::Answers;
use crate::model::catalog::{Action, ConfigPrompt, Maturity, Module, ModuleFile, Scope};
use crate::model::claude::component::Kind;
use crate::model::session::Session;
use crate::site::markdown::highlight;
use crate::site::render::marketplace::{self, ModulePlugin};

#[derive(Debug, Serialize)]
pub(super) struct InstallableView<'s> {
    #[serde(flatten)]
    overview: ModuleOverview<'s>,
    category: &'s str,
    status: Maturity,
    scope: &'s [Scope],
    /// The languages and kinds of task that the manifest says it is for.
    applies_to: Vec<&'s str>,
    install: Install,
    post_install: Option<&'s str>,
    /// `None` when a plugin could carry nothing of use.
    plugin: Option<String>,
    plugin_install: Install,
    /// Whether the page offers the plugin first, because a visitor can install it without ccgm.
    leads_with_plugin: bool,
    not_in_plugin: Vec<String>,
    tokens_with_dependencies: usize,
    files: Vec<FileRow<'s>>,
    dependants: Vec<LinkedText>,
    presets: Vec<LinkedText>,
    settings: Vec<SettingRow>,
    prompts: Vec<QuestionRow<'s>>,
}

/// A file, and what the installer does with it.
#[derive(Debug, Serialize)]
struct FileRow<'s> {
    link: LinkedText,
    target: &'s str,
    action: Action,
    template: bool,
    kind: Option<Kind>,
    tokens: usize,
    /// Why Claude Code does not load it.
    inactive: Option<String>,
}

#[derive(Debug, Serialize)]
struct QuestionRow<'s> {
    key: &'s str,
    prompt: &'s str,
    default: Option<&'s str>,
    options: &'s [String],
}

#[derive(Debug, Serialize)]
pub(super) struct FileView<'s> {
    #[serde(flatten)]
    installed: FileRow<'s>,
    module: LinkedText,
    executable: bool,
    raw: String,
    /// Where the file is in the repository, if Claude Code loads it from there.
    in_place: Option<&'s Utf8Path>,
    /// The exact text of a Markdown file, whose page shows it rendered.
    source: &'s str,
    /// The front matter, as Claude Code reads it.
    fields: Vec<(&'s str, String)>,
    /// What is not Markdown: its highlighted lines, or in the Markdown version one fenced block.
    code: Vec<String>,
    /// The file as a JSON string, if the page cannot show it exactly. Copy then takes this.
    exact: Option<String>,
    /// For a skill, the other files in its folder.
    own_files: Vec<LinkedText>,
    /// The files that it imports, each with whether its text is withheld.
    imports: Vec<(LinkedText, bool)>,
}

pub(super) fn module<'s>(page: &PageRenderer<'s>, module: &'s Module) -> InstallableView<'s> {
    let (site, manifest, name) = (page.site, &module.manifest, module.name.as_str());
    let closure = site.publication.catalog.closure(module);
    let applies_to =
        manifest.applicability.iter().flat_map(|to| to.langs.iter().chain(&to.task_types));
    let id = format!("{name}@{}", marketplace::name(&site.publication.title));
    let plugin = ModulePlugin::new(&site.publication.catalog, module);
    // A plugin that lacks a part is second best, unless the visitor has no way to get ccgm.
    let leads_with_plugin = plugin.is_useful()
        && marketplace::is_published(&site.publication.base_url)
        && (plugin.left_out.is_empty() || site.ccgm_url().is_none());
    InstallableView {
        overview: overview::of(page, module, &Session::after_loading(module)),
        category: &manifest.category,
        status: manifest.status,
        scope: &manifest.scope,
        applies_to: applies_to.map(String::as_str).collect(),
        install: page.install_module(module, &closure),
        post_install: manifest.post_install.as_ref().map(|script| script.as_str()),
        plugin_install: page.install_as_plugin(&id),
        plugin: plugin.is_useful().then_some(id),
        leads_with_plugin,
        not_in_plugin: plugin.left_out,
        tokens_with_dependencies: preset::session(&closure).tokens(),
        files: module.files.iter().map(|file| installed(page, module, file)).collect(),
        dependants: site.dependants(module).map(|other| page.module_link(&other.name)).collect(),
        presets: site.presets_with(module).map(|preset| page.preset_link(preset)).collect(),
        settings: settings::listed(&module.resolve(Answers::NONE).settings()),
        prompts: manifest.config_prompts.iter().map(question).collect(),
    }
}

pub(super) fn file<'s>(
    page: &PageRenderer<'s>,
    module: &'s Module,
    file: &'s ModuleFile,
) -> FileView<'s> {
    let fields = file.front_matter.fields.iter().filter(|(key, _)| *key != "description");
    let text = file.source.as_ref().map(|source| source.text.as_str());
    let code = match (text.filter(|_| !file.is_markdown()), page.format) {
        (Some(code), PageFormat::Html) => highlight::file(&file.entry.target, code),
        (Some(code), _) => vec![fenced(code, file.path.extension().unwrap_or_default())],
        (None, _) => Vec::new(),
    };
    FileView {
        installed: installed(page, module, file),
        module: page.module_link(&module.name),
        executable: file.executable,
        raw: page.file(&raw_path(module, file)),
        source: text.filter(|_| file.is_markdown()).unwrap_or_default(),
        in_place: module.layout.is_in_place().then_some(&file.origin),
        fields: fields.map(|(key, value)| (key.as_str(), shown(value).join(", "))).collect(),
        code,
        exact: exact(file).filter(|_| page.format == PageFormat::Html),
        own_files: own_files(page, module, file),
        imports: imports(page, module, file),
    }
}

/// A page has no byte order mark and no carriage returns, and ends each line of code.
fn exact(file: &ModuleFile) -> Option<String> {
    let (shown, text) = (&file.source.as_ref()?.text, str::from_utf8(file.bytes()).ok()?);
    let is_exact =
        shown == text && !text.contains('\r') && (file.is_markdown() || text.ends_with('\n'));
    (!is_exact).then(|| serde_json::Value::from(text).to_string())
}

fn own_files(page: &PageRenderer<'_>, module: &Module, skill: &ModuleFile) -> Vec<LinkedText> {
    let folder = skill.origin.parent().filter(|_| skill.kind() == Some(Kind::Skill));
    let Some(folder) = folder else { return Vec::new() };
    let others = module.files.iter().filter(|file| file.component.is_none() && !file.entry.merge);
    let links = others.filter_map(|file| {
        let path = file.origin.strip_prefix(folder).ok()?;
        Some(page.file_link(&file.origin).named(path.as_str()))
    });
    links.collect()
}

fn imports(
    page: &PageRenderer<'_>,
    module: &Module,
    importer: &ModuleFile,
) -> Vec<(LinkedText, bool)> {
    let paths = page.site.facts(module).imports.get(&importer.path).into_iter().flatten();
    let files = paths.filter_map(|path| module.files.iter().find(|file| file.path == *path));
    files.map(|file| (page.file_link(&file.origin), file.is_withheld)).collect()
}

fn installed<'s>(page: &PageRenderer<'s>, module: &Module, file: &'s ModuleFile) -> FileRow<'s> {
    let Loading { tokens, inactive, .. } = page.site.facts(module).loading(file);
    FileRow {
        link: page.link(file.path.as_str(), page.site.map.showing(&file.origin)),
        target: file.entry.target.as_str(),
        action: file.action(false),
        template: file.entry.template,
        kind: file.kind(),
        tokens,
        inactive,
    }
}

fn question(prompt: &ConfigPrompt) -> QuestionRow<'_> {
    let ConfigPrompt { key, prompt, default, options } = prompt;
    QuestionRow { key, prompt, default: default.as_deref(), options }
}

/// A Markdown code block that nothing in `code` can close.
fn fenced(code: &str, language: &str) -> String {
    let fence = "`".repeat(longest_backticks(code).max(2) + 1);
    let (language, code) = (language.replace(['`', '\n'], ""), code.trim_end_matches('\n'));
    format!("{fence}{language}\n{code}\n{fence}")
}
