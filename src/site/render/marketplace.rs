//! `marketplace/`: each module as a Claude Code plugin, for those who would rather not run ccgm.
//!
//! A plugin keeps its module's layout, so a path into the Claude folder becomes the same path into
//! the plugin. What a plugin cannot carry is listed in [`ModulePlugin::left_out`].

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::Artefact;
use crate::base::json::strings_mut;
use crate::base::text::sha256;
use crate::model::catalog::plan::{Answers, ResolvedFile, ResolvedPlan};
use crate::model::catalog::{Catalog, Module, ModuleFile, Validity};
use crate::model::claude::component::Kind;
use crate::model::claude::plugin::{self, Location, Marketplace, Metadata, Person, Plugin};
use crate::model::claude::{folder, mcp, settings};
use crate::site::publication::BaseUrl;

/// Front matter that the client ignores in a plugin's agent.
const AGENT_KEYS_LOST: [&str; 3] = ["hooks", "mcpServers", "permissionMode"];

/// The marketplace that is added by its address. The client then downloads nothing but this file,
/// so each entry names an archive of its plugin.
pub(crate) const PUBLISHED: &str = "marketplace/marketplace.json";

/// Everything below `marketplace/`. A module that an error touches is left out, and so is one
/// whose plugin would do nothing.
pub(crate) fn artefacts(
    title: &str,
    base_url: &BaseUrl,
    catalog: &Catalog,
    validity: &Validity<'_>,
) -> Result<Vec<Artefact>> {
    let modules = validity.modules().collect_vec();
    if modules.is_empty() {
        return Ok(Vec::new());
    }
    let plugins = modules.into_par_iter().map(|module| ModulePlugin::new(catalog, module));
    let plugins: Vec<_> = plugins.filter(ModulePlugin::is_useful).collect();
    let modules = plugins.iter().map(|plugin| plugin.module).collect_vec();
    let published = modules.iter().map(|module| module.name.as_str()).collect();
    let entries = modules.iter().map(|module| Plugin {
        name: module.name.to_string(),
        source: Some(Location::Local(format!("./plugins/{}", module.name))),
        description: Some(module.manifest.description.clone()),
        category: Some(module.manifest.category.clone()),
        ..Plugin::default()
    });
    let mut index = Marketplace {
        name: name(title),
        owner: Person { name: title.to_owned() },
        metadata: Metadata { description: Some(format!("The modules of {title}, as plugins.")) },
        plugins: entries.collect(),
    };
    let mut files = vec![Artefact::json(format!("marketplace/{}", plugin::MARKETPLACE), &index)?];
    let plugins = plugins.into_par_iter().map(|plugin| plugin.artefacts(title, &published));
    let plugins: Vec<_> = plugins.collect::<Result<_>>()?;
    if is_published(base_url) {
        let archives = index.plugins.par_iter_mut().zip(&plugins).map(|(entry, files)| {
            let path = format!("marketplace/archives/{}.zip", entry.name);
            let (url, bytes) = (base_url.join(&path), archive(files)?);
            let source = json!({ "source": "archive", "url": url, "sha256": sha256(&bytes) });
            entry.source = Some(Location::Remote(source));
            Ok(Artefact::new(path, bytes))
        });
        files.extend(archives.collect::<Result<Vec<_>>>()?);
        files.push(Artefact::json(PUBLISHED, &index)?);
    }
    for (module, own) in modules.iter().zip(plugins) {
        let dir = Utf8Path::new("marketplace/plugins").join(module.name.as_str());
        files.extend(own.into_iter().map(|file| Artefact { path: dir.join(&file.path), ..file }));
    }
    Ok(files)
}

/// Whether the site has [`PUBLISHED`]. The client takes archives only over https.
pub(crate) fn is_published(base_url: &BaseUrl) -> bool {
    base_url.join("").starts_with("https://")
}

/// A plugin as a zip file. It has no times, so the same files give the same bytes. It is not
/// compressed, because plugins are small and every build would pay for it.
fn archive(files: &[Artefact]) -> Result<Vec<u8>> {
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    for file in files {
        let mode = if file.executable { 0o100755 } else { 0o100644 };
        let (mut entry, config) =
            zip.new_file(file.path.as_str()).unix_permissions(mode).start()?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(&file.bytes)?;
        let (_, checksum) = writer.finish()?;
        entry.finish(checksum)?;
    }
    Ok(zip.finish()?)
}

/// The marketplace's name: the title in kebab case, without the words that the client reserves.
pub(crate) fn name(title: &str) -> String {
    let ascii = deunicode::deunicode(title).to_lowercase();
    let is_reserved = |word: &str| word.contains("claude") || word.contains("anthropic");
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty() && !is_reserved(word)).chain(["modules"]).dedup().join("-")
}

/// What becomes of one module as a plugin. The marketplace holds it, and the module's page tells it.
pub(crate) struct ModulePlugin<'a> {
    catalog: &'a Catalog,
    module: &'a Module,
    /// The module's files that the plugin carries, and then the scripts of dependencies that it runs.
    files: Vec<ResolvedFile<'a>>,
    hooks: Map<String, Value>,
    servers: Map<String, Value>,
    /// What the module installs and the plugin cannot carry, in short phrases.
    pub(crate) left_out: Vec<String>,
}

impl<'a> ModulePlugin<'a> {
    pub(crate) fn new(catalog: &'a Catalog, module: &'a Module) -> Self {
        let (files, hooks, servers, left_out) = Default::default();
        let mut plugin = Self { catalog, module, files, hooks, servers, left_out };
        let plan = resolve(module);
        plugin.add_files(&plan);
        plugin.add_settings(&plan);
        plugin.add_servers(&plan);
        plugin
    }

    /// Whether it would do anything by itself. That of a module with nothing but rules would not.
    pub(crate) fn is_useful(&self) -> bool {
        let is_found = |ResolvedFile { file, .. }: &ResolvedFile<'_>| {
            file.component.is_some()
                || file.is_output_style()
                || file.entry.target.starts_with("bin")
        };
        self.files.iter().any(is_found) || !self.hooks.is_empty() || !self.servers.is_empty()
    }

    fn add_files(&mut self, plan: &ResolvedPlan<'a>) {
        for resolved @ ResolvedFile { file, .. } in &plan.files {
            match why_left_out(plan, resolved) {
                Some(phrase) => self.left_out.push(phrase),
                None => self.files.push(resolved.clone()),
            }
            if let Some(agent) = file.component.as_ref().filter(|found| found.kind == Kind::Agent) {
                let lost = AGENT_KEYS_LOST.iter();
                let lost = lost.filter(|&&key| file.front_matter.fields.contains_key(key));
                self.left_out.extend(lost.map(|key| format!("{key} of the agent {}", agent.name)));
            }
        }
        let merged = plan.fragments.iter().map(|fragment| fragment.file.entry.target.as_str());
        let merged = merged.filter(|target| ![settings::FILE, mcp::FILE].contains(target));
        self.left_out.extend(merged.map(|target| format!("the entries merged into {target}")));
    }

    /// Of the settings, a plugin can have only the hooks.
    fn add_settings(&mut self, plan: &ResolvedPlan<'a>) {
        let mut settings = plan.settings();
        for key in settings.as_object().into_iter().flat_map(Map::keys) {
            match key.as_str() {
                "hooks" | "$schema" => {}
                "permissions" => self.left_out.push("permissions".to_owned()),
                key => self.left_out.push(format!("the setting {key}")),
            }
        }
        settings::retain_handlers(&mut settings, |event, handler| {
            let has_shell = handler.get("args").is_none();
            let moved = self.relocate(plan, handler, has_shell);
            moved.map_err(|why| self.left_out.push(format!("a {event} hook, which {why}"))).is_ok()
        });
        self.hooks = settings["hooks"].as_object().cloned().unwrap_or_default();
    }

    fn add_servers(&mut self, plan: &ResolvedPlan<'a>) {
        let servers = plan.merged(mcp::FILE)[mcp::KEY].as_object().cloned();
        for (name, mut server) in servers.unwrap_or_default() {
            match self.relocate(plan, &mut server, false) {
                Ok(()) => drop(self.servers.insert(name, server)),
                Err(why) => self.left_out.push(format!("the MCP server {name}, which {why}")),
            }
        }
    }

    /// Points a hook or a server at the plugin's own files, or says why it cannot work in a plugin.
    fn relocate(
        &mut self,
        plan: &ResolvedPlan<'_>,
        entry: &mut Value,
        has_shell: bool,
    ) -> Result<(), String> {
        let is_left_out = |target: &str| {
            file_at(&plan.files, target).is_some_and(|file| why_left_out(plan, file).is_some())
        };
        for (key, value) in entry.as_object_mut().into_iter().flatten() {
            let is_shell = has_shell && key == "command";
            for text in strings_mut(value) {
                if let Some(script) = folder::mentions(text).find(|path| is_left_out(path.target)) {
                    return Err(format!("runs {}", script.target));
                }
                *text = folder::relocate(text, plugin::ROOT, is_shell, &mut |mention| {
                    self.obtain(mention.target)
                });
                if let Some(name) = unanswered(plan, text) {
                    return Err(format!("needs an answer for {name}"));
                }
            }
        }
        Ok(())
    }

    /// Whether the plugin has the file at `target`. It cannot reach into another plugin, so it takes
    /// a copy of a dependency's file.
    fn obtain(&mut self, target: &str) -> bool {
        if file_at(&self.files, target).is_none() {
            let mut needed = self.catalog.closure(self.module).modules.into_iter();
            let owner = needed.find(|module| module.file_at(target.into()).is_some());
            let Some(plan) = owner.map(resolve) else { return false };
            let file = file_at(&plan.files, target);
            self.files.extend(file.filter(|file| why_left_out(&plan, file).is_none()).cloned());
        }
        file_at(&self.files, target).is_some()
    }

    /// Its files, by their paths in the plugin.
    fn artefacts(self, owner: &str, published: &HashSet<&str>) -> Result<Vec<Artefact>> {
        let Self { catalog, module, files, hooks, servers, .. } = self;
        let mut files = files.iter().map(carried).collect_vec();
        for (path, key, entries) in
            [(plugin::HOOKS, "hooks", hooks), (mcp::FILE, mcp::KEY, servers)]
        {
            if !entries.is_empty() {
                files.push(Artefact::json(path, &json!({ key: entries }))?);
            }
        }
        let about = &module.manifest;
        let manifest = Plugin {
            name: module.name.to_string(),
            version: Some(version(module, &files)),
            description: Some(about.description.clone()),
            author: Some(Person { name: about.author.as_deref().unwrap_or(owner).to_owned() }),
            license: about.license.clone(),
            keywords: Some(about.tags.clone()),
            dependencies: dependencies(catalog, module, published),
            ..Plugin::default()
        };
        files.push(Artefact::json(plugin::MANIFEST, &manifest)?);
        Ok(files)
    }
}

/// A plugin asks no questions, so only defaults fill its placeholders.
fn resolve(module: &Module) -> ResolvedPlan<'_> {
    let default = |module: &Module, name: &str| {
        let prompt = module.manifest.config_prompts.iter().find(|prompt| prompt.key == name);
        let default = prompt.and_then(|prompt| prompt.default.clone());
        let program = (name == "__CCGM__").then(|| "ccgm".to_owned());
        program.or(default).filter(|text| !text.is_empty())
    };
    module.resolve(Answers::new(&default))
}

fn file_at<'f, 'a>(files: &'f [ResolvedFile<'a>], target: &str) -> Option<&'f ResolvedFile<'a>> {
    files.iter().find(|resolved| resolved.file.entry.target.as_str() == target)
}

/// The plugins that a module needs. A dependency that has none is replaced by what it needs itself.
fn dependencies(catalog: &Catalog, module: &Module, published: &HashSet<&str>) -> Vec<String> {
    let needed = module.manifest.dependencies.iter().flat_map(|name| {
        if published.contains(name.as_str()) {
            return vec![name.as_str()];
        }
        catalog.plan([name.as_str()]).modules.iter().map(|other| other.name.as_str()).collect()
    });
    needed.filter(|name| published.contains(name)).unique().map(str::to_owned).collect()
}

/// The client updates a plugin when its version changes, so the version follows the content.
fn version(module: &Module, files: &[Artefact]) -> String {
    let content = Sha256::new_with_prefix(&module.source.text);
    let content = files.iter().fold(content, |hash, file| {
        hash.chain_update([u8::from(file.executable)]).chain_update(&file.bytes)
    });
    format!("1.0.0+{}", hex::encode(&content.finalize()[..6]))
}

/// The phrase for a file that a plugin cannot carry.
fn why_left_out(plan: &ResolvedPlan<'_>, resolved: &ResolvedFile<'_>) -> Option<String> {
    let ResolvedFile { file, content, .. } = resolved;
    let target = &file.entry.target;
    let is_reserved = [plugin::HOOKS, settings::FILE].contains(&target.as_str())
        || target.starts_with(plugin::FOLDER);
    match file.component.as_ref().map(|component| (component.kind, &component.name)) {
        Some((Kind::Rule, name)) => Some(format!("the rule {name}")),
        Some((Kind::Memory, name)) => Some(name.clone()),
        _ if is_reserved => Some(format!("the file {target}")),
        _ if !file.entry.template => None,
        _ => {
            let text = relocate_prose(&String::from_utf8_lossy(content), resolved);
            unanswered(plan, &text)
                .map(|name| format!("{target}, which needs an answer for {name}"))
        }
    }
}

/// The file as the plugin holds it.
fn carried(resolved @ ResolvedFile { file, content, .. }: &ResolvedFile<'_>) -> Artefact {
    let text = str::from_utf8(content).map(|text| relocate_prose(text, resolved));
    let bytes = text.map_or_else(|_| content.to_vec(), String::into_bytes);
    Artefact { executable: file.executable, ..Artefact::new(file.entry.target.as_str(), bytes) }
}

/// A placeholder that has no default and still stands in `text`.
fn unanswered<'a>(plan: &'a ResolvedPlan<'_>, text: &str) -> Option<&'a str> {
    plan.unanswered.iter().map(|(_, name)| name.as_str()).find(|name| text.contains(name))
}

/// Points a prompt at the scripts, the references and the agents that its plugin holds.
fn relocate_prose(text: &str, resolved: &ResolvedFile<'_>) -> String {
    let ResolvedFile { module, file, .. } = resolved;
    if file.component.is_none() {
        return text.to_owned();
    }
    let is_plain =
        |file: &&ModuleFile| file.component.is_none() && !file.entry.merge && !file.entry.template;
    let plain =
        module.files.iter().filter(is_plain).map(|file| file.entry.target.as_str()).collect_vec();
    let text = folder::relocate(text, plugin::ROOT, false, &mut |found| {
        // A folder counts only inside a skill, since others, such as `hooks/`, are shared.
        let is_folder =
            found.target.starts_with("skills/") && found.target.matches('/').count() > 1;
        let is_it = |file: &&str| {
            *file == found.target || (is_folder && Utf8Path::new(file).starts_with(found.target))
        };
        plain.iter().any(is_it)
    });
    // In a plugin, an agent is found only by its name with the plugin's prefix.
    let agents = module.files.iter().filter(|file| file.kind() == Some(Kind::Agent));
    agents.filter_map(ModuleFile::client_name).fold(text, |text, agent| {
        let prefixed = format!("{}:{agent}", module.name);
        let spellings =
            ["Agent(@)", "Task(@)", "`@` agent", "subagent_type: \"@\"", "\nagent: @\n"];
        spellings.iter().fold(text, |text, spelling| {
            text.replace(&spelling.replace('@', &agent), &spelling.replace('@', &prefixed))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_kebab_case_and_never_reserved() {
        for (title, expected) in [
            ("ccgm", "ccgm-modules"),
            ("Zoë's Modules", "zoe-s-modules"),
            ("Claude Code Plugins", "code-plugins-modules"),
            ("", "modules"),
        ] {
            assert_eq!(name(title), expected);
        }
    }
}
