//! A new module: a manifest, a README, one rule and a test of its hooks, valid as they are.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::{Scaffold, schema};
use crate::base::refusal::refuse;
use crate::base::text::{capitalised, first_free, template};
use crate::base::{fs, tree};
use crate::model::catalog::{Catalog, ModuleName, hook_tests};
use crate::model::layout::collection;
use crate::model::records::slug;

const MAX_NAME_BYTES: usize = 100;

/// Creates `modules/NAME` and returns that path.
pub(crate) fn create(root: &Utf8Path, name: &str) -> Result<Utf8PathBuf> {
    if ModuleName::new(name).is_none() || name.len() > MAX_NAME_BYTES {
        refuse!(
            "{name:?} cannot name a module: use up to {MAX_NAME_BYTES} ASCII letters, digits and \
             hyphens, as in `{}`",
            slug(name)
        );
    }
    let _lock = fs::lock(root)?;
    let taken = fs::list(&root.join("modules"))?;
    if let Some(other) = taken.iter().find(|other| other.eq_ignore_ascii_case(name)) {
        refuse!("modules/{other} exists already; choose another name");
    }
    let mut scaffold = Scaffold::new(root.to_owned(), false, false);
    let catalog = collection::outline(&tree::Folder::new(root));
    for (path, text) in files(name, &catalog, schema::module_link(root))? {
        scaffold.create(&path, &text)?;
    }
    let tests = template!("module/hook-tests.toml").source;
    scaffold.create(&format!("modules/{name}/{}", hook_tests::FILE), tests)?;
    scaffold.finish();
    Ok(Utf8Path::new("modules").join(name))
}

/// Each file by its root-relative path. The rule gets a target that no other module has.
pub(super) fn files(
    name: &str,
    catalog: &Catalog,
    schema: Option<String>,
) -> Result<[(String, String); 3]> {
    let others = catalog.modules().filter(|module| module.name.as_str() != name);
    let entries = others.flat_map(|module| module.manifest.files.values());
    let rule = first_free(|suffix| {
        let rule = format!("rules/{name}{suffix}.md");
        entries
            .clone()
            .all(|entry| !entry.target.as_str().eq_ignore_ascii_case(&rule))
            .then_some(rule)
    });
    let title = capitalised(&name.replace(['-', '_'], " "));
    let context = json!({ "schema": schema, "name": name, "title": title, "rule": rule });
    let path = |file: &str| format!("modules/{name}/{file}");
    Ok([
        (path(&rule), template!("module/rule.md").render(&context)?),
        (path("README.md"), template!("module/README.md").render(&context)?),
        (path("module.json"), template!("module/module.json").render(&context)?),
    ])
}
