//! Finds the modules in the folder that `ccgm import` was given.

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

use super::{ImportOptions, Imported, convert};
use crate::base::refusal::refuse;
use crate::base::tree::Folder;
use crate::model::catalog::ModuleName;
use crate::model::claude::{plugin, state_file};
use crate::model::layout::Layout;
use crate::model::records;

/// Converts `source`, a folder with no links in its path.
pub(crate) fn read(
    source: &Utf8Path,
    home: Option<&Utf8Path>,
    options: ImportOptions,
) -> Result<Imported> {
    let folder_name = source.file_name().unwrap_or_default();
    let absolute = home.map(|home| home.join(".claude")).into_iter();
    let own = if source.join(".claude").is_dir() { source.join(".claude") } else { source.into() };
    let options = ImportOptions { absolute_paths: absolute.chain([own]).collect(), ..options };

    // A marketplace knows more about its plugins than they do, such as their licence.
    let marketplace = source.ancestors().find(|dir| dir.join(plugin::MARKETPLACE).is_file());
    if let Some(top) = marketplace {
        let tree = &Folder::new(top);
        let catalog = Layout::Marketplace.read(tree, folder_name);
        let inside = catalog.modules().filter(|module| top.join(&module.dir).starts_with(source));
        let inside = inside.collect_vec();
        let here = inside.iter().filter(|module| top.join(&module.dir) == source).exactly_one();
        match (here, &inside[..]) {
            (Ok(plugin), _) | (_, [plugin]) => return convert(tree, &[plugin], options),
            (_, [first, ..]) if top == source && first.dir != "" => refuse!(
                "{source} is a marketplace; import its plugins one by one, such as {}",
                source.join(&first.dir)
            ),
            _ => {}
        }
    }

    let tree = &Folder::new(source);
    let Some(layout) = Layout::to_import(tree, folder_name) else {
        refuse!("{source} is not a `.claude` folder, a plugin or a folder of skills");
    };
    let catalog = layout.read(tree, folder_name);
    let name = match options.name {
        None if layout != Layout::Plugin => Some(default_name(source, home)?),
        name => name,
    };
    let mut import =
        convert(tree, &catalog.modules().collect_vec(), ImportOptions { name, ..options })?;
    if layout == Layout::ClaudeFolder && source.with_file_name(state_file::NAME).exists() {
        let why = "holds your login and is not read, so your MCP servers there are not copied";
        import.left.insert(format!("../{}", state_file::NAME), why.to_owned());
    }
    Ok(import)
}

/// The folder's name. A `.claude` is named after its project.
fn default_name(source: &Utf8Path, home: Option<&Utf8Path>) -> Result<ModuleName> {
    let folder = source.ancestors().find(|dir| !dir.ends_with(".claude"));
    let name = if folder == home { Some("personal") } else { folder.and_then(Utf8Path::file_name) };
    let name = name.unwrap_or_default();
    match ModuleName::new(name).or_else(|| ModuleName::new(&records::slug(name))) {
        Some(name) => Ok(name),
        None => refuse!("`{name}` makes no module name; give one with `--name`"),
    }
}
