//! Adds to `ccgm.toml` and removes from it, keeping its comments and its layout.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Value};

use super::declaration::Declaration;
use super::sources::Sources;
use crate::base::diagnostic::suggest;
use crate::base::refusal::{Refusal, refuse};
use crate::base::text::first_free;
use crate::base::tree::Memory;
use crate::install::address::SourceAddress;
use crate::install::fetch::address;
use crate::model::config::{self, Config, DeclaredSource, QualifiedName, SourceTable};
use crate::model::records::slug;

/// One of the two lists in `[project]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ProjectList {
    Presets,
    Modules,
}

impl Sources {
    /// The list that a name belongs in. A module wins over a preset of the same name.
    pub(crate) fn list_for(&self, entry: &QualifiedName) -> ProjectList {
        let has = |path: String| self.by_name[&entry.source].files.tree.exists(path.as_ref());
        let name = &entry.name;
        let is_preset = has(format!("presets/{name}.json")) && !has(format!("modules/{name}"));
        if is_preset { ProjectList::Presets } else { ProjectList::Modules }
    }
}

/// How to declare what `--from` names. A path becomes relative to `root`, so that it works in a clone.
pub(crate) fn source_for(origin: &SourceAddress, root: &Utf8Path) -> Result<DeclaredSource> {
    let relative = |path: &Utf8Path| {
        let shared = root.iter().zip(path).take_while(|(one, other)| one == other).count();
        let steps = root.iter().skip(shared).map(|_| "..").chain(path.iter().skip(shared));
        let path: Utf8PathBuf = steps.collect();
        if path == "" { ".".to_owned() } else { path.into_string() }
    };
    let empty = SourceTable::default();
    let table = match (origin, origin.repository()) {
        (_, Some((address, reference))) => SourceTable {
            git: Some(if address::is_path(address) {
                relative(address.into())
            } else {
                address.into()
            }),
            reference: reference.map(Into::into),
            ..empty
        },
        (SourceAddress::Url(url), _) => SourceTable { url: Some(url.clone()), ..empty },
        (SourceAddress::Folder(path) | SourceAddress::Bundle(path), _) => {
            SourceTable { path: Some(relative(path)), ..empty }
        }
        _ => empty,
    };
    table.try_into().map_err(|why| Refusal(format!("cannot declare {origin}: {why}")).into())
}

impl Declaration {
    /// Declares a source. Credentials in its address serve this command, and are not written.
    pub(crate) fn declare(&mut self, name: &str, source: DeclaredSource) -> Result<()> {
        let SourceTable { git, reference, url, path } = source.to_table();
        let [git, url] =
            [git, url].map(|remote| remote.as_deref().map(address::without_credentials));
        let public = SourceTable { git, reference, url, path };
        match self.config.sources.get(name) {
            Some(known) if *known == source || known.to_table() == public => {}
            Some(_) => refuse!(
                "{} already has another source `{name}`; change it there, or choose another name",
                config::FILE
            ),
            None => self.edit(|document| {
                let SourceTable { git, reference, url, path } = public;
                let pairs = [("git", git), ("ref", reference), ("url", url), ("path", path)];
                let pairs = pairs.into_iter().filter_map(|(key, value)| Some((key, value?)));
                section(document, "sources")[name] = InlineTable::from_iter(pairs).into();
                Ok(())
            })?,
        }
        self.config.sources.insert(name.to_owned(), source);
        Ok(())
    }

    /// The name under which `origin` is declared, or else a free one that fits it.
    pub(crate) fn name_for(&self, origin: &SourceAddress) -> Result<String> {
        let (source, declared) = (source_for(origin, &self.root)?, &self.config.sources);
        if let Some((name, _)) = declared.iter().find(|&(_, known)| *known == source) {
            return Ok(name.clone());
        }
        let own = if origin.name().is_empty() { "team".to_owned() } else { slug(origin.name()) };
        let is_free = |name: &String| !declared.contains_key(name);
        Ok(first_free(|suffix| Some(format!("{own}{suffix}")).filter(is_free)))
    }

    pub(crate) fn add(&mut self, entry: &QualifiedName, list: ProjectList) -> Result<()> {
        self.edit(|document| {
            let names =
                section(document, "project")[<&str>::from(list)].or_insert(Array::new().into());
            let names = names.as_array_mut().context("`[project]` holds lists of names")?;
            if position(names, entry).is_none() {
                push(names, &entry.to_string());
            }
            Ok(())
        })
    }

    pub(crate) fn remove(&mut self, entry: &QualifiedName) -> Result<()> {
        let listed = Vec::from_iter(self.project().names().map(ToString::to_string));
        if !listed.contains(&entry.to_string()) {
            let otherwise = "a module that a preset or another module brings can only go with it";
            let help = suggest(&entry.to_string(), listed.iter().map(String::as_str), otherwise);
            refuse!("`[project]` in {} does not list `{entry}`; {help}", config::FILE);
        }
        self.edit(|document| {
            let lists = section(document, "project").as_table_like_mut().into_iter();
            for names in
                lists.flat_map(|table| table.iter_mut()).filter_map(|(_, list)| list.as_array_mut())
            {
                while let Some(index) = position(names, entry) {
                    remove(names, index);
                }
            }
            Ok(())
        })
    }

    fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let old = self.config.source.as_ref().map_or("", |source| &source.text);
        let mut document: DocumentMut = old.parse()?;
        change(&mut document)?;
        let new = document.to_string();
        self.is_edited |= new != old;
        let mut config = Config::read(&Memory::from_iter([(config::FILE, new.as_str())]))?;
        // These may have credentials that the text lacks.
        config.sources.append(&mut self.config.sources);
        self.config = config;
        Ok(())
    }
}

/// A table of the document. A new one goes after any comment that ends the file.
fn section<'d>(document: &'d mut DocumentMut, name: &str) -> &'d mut Item {
    if !document.contains_key(name) {
        let mut table = toml_edit::Table::new();
        let ending = raw(Some(document.trailing())).trim_end().to_owned();
        if !ending.is_empty() {
            table.decor_mut().set_prefix(ending + "\n\n");
            document.set_trailing("");
        }
        document.insert(name, table.into());
    }
    &mut document[name]
}

fn position(names: &Array, entry: &QualifiedName) -> Option<usize> {
    names
        .iter()
        .position(|name| name.as_str().is_some_and(|text| text.parse().as_ref() == Ok(entry)))
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

/// Appends a name, on a line of its own if the last one has one.
///
/// toml_edit keeps the comment at the end of a line with whatever comes next, so it has to be moved.
fn push(names: &mut Array, name: &str) {
    let Some(last) = names.iter().last().map(|last| last.decor().clone()) else {
        return names.push(name);
    };
    let Some((_, indent)) = raw(last.prefix()).rsplit_once('\n') else { return names.push(name) };
    let ending = format!("{}{}", raw(last.suffix()), raw(Some(names.trailing())));
    let (comments, before_bracket) = ending.rsplit_once('\n').unwrap_or_default();
    names.iter_mut().last().into_iter().for_each(|last| last.decor_mut().set_suffix(""));
    names.push_formatted(Value::from(name).decorated(format!("{comments}\n{indent}"), ""));
    names.set_trailing(format!("\n{before_bracket}"));
    names.set_trailing_comma(true);
}

/// Removes a name, and keeps the comments on both sides of it.
fn remove(names: &mut Array, index: usize) {
    let removed = names.remove(index);
    let (before, suffix) = (raw(removed.decor().prefix()), raw(removed.decor().suffix()));
    let next = names.get(index).map(|next| next.decor().prefix());
    let after = format!("{suffix}{}", raw(next.unwrap_or(Some(names.trailing()))));
    let joined = match (before.rsplit_once('\n'), after.split_once('\n')) {
        (Some((above, _)), Some((end, below))) if end.trim().is_empty() => {
            format!("{above}\n{below}")
        }
        (Some(_), _) => format!("{before}{}", after.trim_start()),
        (None, None) if next.is_some() => before.to_owned(),
        (None, _) => after,
    };
    match names.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(joined),
        None => names.set_trailing(joined),
    }
}
