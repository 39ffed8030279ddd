//! The commands that install a module, a preset, a plugin or a skill.

use camino::Utf8Path;
use itertools::Itertools;
use serde::Serialize;

use super::model::Site;
use super::page::PageRenderer;
use crate::model::catalog::{Module, Plan, PluginNames, Preset, Scope};
use crate::model::claude::plugin::MARKETPLACE;
use crate::model::config::Layout;
use crate::site::render::marketplace;

#[derive(Debug, Default, Serialize)]
pub(super) struct Install {
    command: String,
    /// Whether the command names no source, and so has to be run in the root.
    needs_checkout: bool,
    /// Whether the command installs into a project too, and so has to be run in that project.
    needs_project: bool,
    /// Plugins and skills can be installed without ccgm.
    needs_ccgm: bool,
    /// Where visitors can get ccgm.
    ccgm_url: Option<String>,
    /// Whether the command names no commit, because the page shows edits that no commit has.
    has_edits: bool,
    /// A second way, which needs ccgm and no checkout.
    alternative: Option<Box<Install>>,
}

impl Site<'_> {
    /// The modules and files whose install commands name no commit, because they have been edited.
    pub(crate) fn edited(&self) -> Vec<String> {
        let modules = self.edits.modules.iter().map(ToString::to_string);
        modules.chain(self.edits.lists.iter().map(ToString::to_string)).sorted().collect()
    }

    /// Whether pages lead with commands that need ccgm, and do not say where to get it.
    pub(crate) fn lacks_ccgm_url(&self) -> bool {
        self.publication.root.has_downloads() && self.ccgm_url().is_none()
    }

    /// Where visitors can get ccgm.
    pub(super) fn ccgm_url(&self) -> Option<&str> {
        let configured = self.publication.root.config.site.ccgm_url.as_deref();
        let url = configured.unwrap_or(env!("CARGO_PKG_REPOSITORY")).trim();
        ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme)).then_some(url)
    }

    fn has_edits(&self, modules: &[&Module]) -> bool {
        modules.iter().any(|module| self.edits.modules.contains(&module.name))
    }
}

impl PageRenderer<'_> {
    /// The command that installs a module with all of its dependencies.
    pub(super) fn install_module(&self, module: &Module, closure: &Plan<'_>) -> Install {
        let fits_project = |module: &&Module| module.manifest.scope.contains(&Scope::Project);
        let scope = if closure.modules.iter().all(fits_project) { "project" } else { "both" };
        let scope = closure.needs_project_scope().then_some(scope);
        let has_edits = self.site.has_edits(&closure.modules);
        self.install(&format!("--add {}", module.name), scope, &module.source.path, has_edits)
    }

    /// The command that installs every module of a preset.
    pub(super) fn install_preset(&self, preset: &Preset, plan: &Plan<'_>) -> Install {
        let scope = plan.needs_project_scope().then_some("both");
        let file = &preset.source.path;
        let has_edits = self.site.edits.lists.contains(file) || self.site.has_edits(&plan.modules);
        self.install(&format!("--preset {}", preset.name), scope, file, has_edits)
    }

    /// The commands that install the plugin which a build makes of a module, named `MODULE@MARKET`.
    pub(super) fn install_as_plugin(&self, plugin: &str) -> Install {
        let base_url = &self.site.publication.base_url;
        if marketplace::is_published(base_url) {
            let address = quote(&base_url.join(marketplace::PUBLISHED));
            let command =
                format!("claude plugin marketplace add {address}\nclaude plugin install {plugin}");
            return Install { command, ..Install::default() };
        }
        let out = self.site.publication.root.config.folders.out(Layout::Collection);
        let marketplace = quote(&format!("./{out}/marketplace"));
        let command = format!(
            "ccgm build\nclaude plugin marketplace add {marketplace}\nclaude plugin install {plugin}"
        );
        Install { command, needs_checkout: true, ..Install::default() }
    }

    /// How to get a plugin or a skill. A project's set-up needs no installing.
    pub(super) fn install_in_place(&self, module: &Module) -> Option<Install> {
        let folder = if module.dir == "" { ".".into() } else { quote(module.dir.as_str()) };
        let has_edits = self.site.has_edits(&[module]);
        let command = match (module.layout, &module.plugin) {
            (_, Some(PluginNames { listed_as: Some(name), .. })) => {
                let add = self.marketplace_command(has_edits)?;
                let command = format!("{}\n{}", add.command, self.install_plugin(name)?);
                return Some(Install { command, ..add });
            }
            (_, Some(_)) => format!("claude --plugin-dir {folder}"),
            (Layout::Skills, _) => {
                let name = quote(module.dir.file_name().unwrap_or(module.name.as_str()));
                format!(
                    "mkdir -p ~/.claude/skills/{name}\ncp -R {folder}/. ~/.claude/skills/{name}"
                )
            }
            _ => return None,
        };
        let from = self.git_source(module).filter(|_| !has_edits);
        let alternative = from
            .map(|from| self.with_ccgm(&format!("--add {}", module.name), None, Some(from)).into());
        let in_checkout = Install { command, needs_checkout: true, ..Install::default() };
        Some(Install { has_edits, alternative, ..in_checkout })
    }

    /// The command that makes the root's marketplace known to Claude Code.
    pub(super) fn add_marketplace(&self) -> Option<Install> {
        self.marketplace_command(!self.site.edits.modules.is_empty())
    }

    fn marketplace_command(&self, has_edited_plugin: bool) -> Option<Install> {
        self.site.publication.catalog.marketplace.as_ref()?;
        let has_edits =
            has_edited_plugin || self.site.edits.lists.contains(Utf8Path::new(MARKETPLACE));
        let source = self.remote(MARKETPLACE.into()).filter(|_| !has_edits).map(|(url, _)| {
            url.strip_prefix("https://github.com/")
                .map_or_else(|| format!("{url}.git"), str::to_owned)
        });
        let address = quote(source.as_deref().unwrap_or("./"));
        let command = format!("claude plugin marketplace add {address}");
        Some(Install { command, needs_checkout: source.is_none(), has_edits, ..Install::default() })
    }

    /// The command that installs an entry of the root's marketplace, once that is known.
    pub(super) fn install_plugin(&self, name: &str) -> Option<String> {
        let marketplace = &self.site.publication.catalog.marketplace.as_ref()?.name;
        Some(format!("claude plugin install {}", quote(&format!("{name}@{marketplace}"))))
    }

    /// The address of the repository and the commit that the site shows, if a forge has `file` at
    /// that commit and the root is the top of its repository.
    fn remote(&self, file: &Utf8Path) -> Option<(&str, &str)> {
        let provenance = &self.site.provenance;
        let head = provenance.head.filter(|head| head.prefix.as_str().is_empty())?;
        let forge = provenance.url(file).and(provenance.forge)?;
        Some((&forge.url, &head.sha))
    }

    /// The `--from` for a plugin or a skill. A skill at the top of a repository is named after its
    /// folder, so there the repository must have the same name.
    fn git_source(&self, module: &Module) -> Option<String> {
        let (url, sha) = self.remote(&module.files.first()?.origin)?;
        let has_own_name = module.dir != "" || module.plugin.is_some();
        let is_named = has_own_name || url.ends_with(&format!("/{}", module.name));
        is_named.then(|| format!("{url}.git#{sha}"))
    }

    /// The command for a part of a collection. It names the site, or else the repository.
    fn install(
        &self,
        selection: &str,
        scope: Option<&str>,
        file: &Utf8Path,
        has_edits: bool,
    ) -> Install {
        let site = self.site.publication.bundle_source().map(|address| quote(&address));
        let commit =
            self.remote(file).filter(|_| !has_edits).map(|(url, sha)| format!("{url}.git#{sha}"));
        Install { has_edits, ..self.with_ccgm(selection, scope, site.or(commit)) }
    }

    fn with_ccgm(&self, selection: &str, scope: Option<&str>, from: Option<String>) -> Install {
        let from = from.map(|from| format!(" --from {from}"));
        // A command that runs in the project cannot also run in the checkout.
        let from = from.or_else(|| scope.map(|_| " --from PATH/TO/CHECKOUT".to_owned()));
        let flag = scope.map(|scope| format!(" --scope {scope}")).unwrap_or_default();
        Install {
            needs_checkout: from.is_none(),
            needs_project: scope.is_some(),
            needs_ccgm: true,
            ccgm_url: self.site.ccgm_url().map(str::to_owned),
            command: format!("ccgm install {selection}{flag}{}", from.unwrap_or_default()),
            ..Install::default()
        }
    }
}

/// A name from a manifest as one word of a shell command.
fn quote(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "@./:_-".contains(c));
    if is_plain { word.to_owned() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
}
