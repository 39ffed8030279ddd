//! What authors write for the site: `site/*.md`, `site/diagrams/*.md`, `docs/*.md`, and the files
//! in `site/static/`.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;

use crate::base::diagnostic::{Diagnostic, Source, rules, suggest};
use crate::base::tree::{self, FileTree};
use crate::base::{fs, private};
use crate::check::lint::credentials::{self, Exposure};
use crate::model::config::{Config, Layout};
use crate::model::records::{RecordKind, Records};
use crate::site::diagram::Diagram;
use crate::site::markdown::Document;

rules! {
    /// A file of the site is a link to something that must not be published.
    ///
    /// A page or a static file may be a link to another file of the root, but not to one outside
    /// it, in `.git`, in `founder/` or in `interviews/`. Nor may a record be a link into those folders.
    PRIVATE: Error = "page-not-public";

    /// A template of the root's `templates/` does not parse, or fails on a page.
    ///
    /// HTML templates are Tera 2 and text templates are MiniJinja. In both, a name that is not
    /// defined is an error.
    pub(crate) INVALID_TEMPLATE: Error = "template-invalid";
}

const TEMPLATE_ENDINGS: [&str; 7] = ["html", "md", "txt", "xml", "css", "js", "svg"];

#[derive(Debug, Default)]
pub(crate) struct Pages {
    /// Each list is in reading order.
    pub(crate) site: Vec<Document>,
    pub(crate) docs: Vec<Document>,
    pub(crate) diagrams: Vec<Diagram>,
    /// Usually `site/static`.
    pub(crate) static_folder: Utf8PathBuf,
    /// Relative to `static_folder`, sorted.
    pub(crate) statics: Vec<Utf8PathBuf>,
    /// The HTML among the static files, whose links are audited.
    pub(crate) static_html: Vec<Source>,
    /// Usually `templates`.
    pub(crate) template_folder: Utf8PathBuf,
    /// The text files of `templates/`, which replace those of the theme.
    pub(crate) templates: Vec<Source>,
    pub(super) faults: Vec<Diagnostic>,
}

impl Pages {
    pub(crate) fn read(tree: &dyn FileTree, config: &Config, layout: Layout) -> Self {
        let folders = &config.folders;
        let mut reader = PageReader { tree, faults: Vec::new() };
        let mut pages = Self::default();
        if let Some(folder) = folders.docs(layout) {
            pages.docs = reader.documents(folder);
            // A README's table of its docs is the order that their author had in mind.
            let readme =
                tree.source("README.md".into()).map(|readme| readme.text).unwrap_or_default();
            let grouped = || config.site.sidebar.values().flatten();
            pages.docs.sort_by_cached_key(|page| {
                let in_sidebar = grouped().position(|name| name == page.name());
                let in_readme = readme.rfind(page.source.path.as_str());
                (in_sidebar.unwrap_or(usize::MAX), page.order(), in_readme.unwrap_or(usize::MAX))
            });
            for name in grouped().filter(|name| !tree.exists(&folder.join(format!("{name}.md")))) {
                let known = pages.docs.iter().map(Document::name);
                let help = suggest(name, known, "write the page's file name without `.md`");
                let message = format!("there is no page `{folder}/{name}.md`");
                reader.faults.push(config.invalid(name, message, help));
            }
        }
        if let Some(folder) = folders.site(layout) {
            pages.site = reader.documents(folder);
            let diagrams = reader.documents(&folder.join("diagrams"));
            pages.diagrams = diagrams.into_par_iter().map(Diagram::new).collect();
            let folder = folder.join("static");
            pages.statics = reader.public_files(&folder, |_| true);
            let html = pages.statics.iter().filter(|file| file.extension() == Some("html"));
            pages.static_html =
                html.filter_map(|file| tree.source(&folder.join(file)).ok()).collect();
            pages.static_folder = folder;
        }
        if let Some(folder) = folders.templates(layout) {
            pages.templates = reader.templates(folder);
            pages.template_folder = folder.to_owned();
        }
        Self { faults: reader.faults, ..pages }
    }

    /// How many pages the authors have written.
    pub(crate) fn count(&self) -> usize {
        self.documents().count()
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = &Document> {
        let diagrams = self.diagrams.iter().map(|diagram| &diagram.document);
        self.site.iter().chain(&self.docs).chain(diagrams)
    }

    /// An error for each secret in a page, which is published as it is written.
    pub(super) fn secrets(&self) -> impl Iterator<Item = Diagnostic> {
        self.documents().flat_map(|page| credentials::check(&page.source, Exposure::Verbatim))
    }

    /// The diagram pages that parse, without reading their flowcharts: all that INDEX.md needs.
    pub(crate) fn diagram_pages(root: &Utf8Path) -> Vec<Document> {
        let tree = &tree::Folder::new(root);
        PageReader { tree, faults: Vec::new() }.documents("site/diagrams".into())
    }
}

struct PageReader<'a> {
    tree: &'a dyn FileTree,
    faults: Vec<Diagnostic>,
}

impl PageReader<'_> {
    fn documents(&mut self, folder: &Utf8Path) -> Vec<Document> {
        let tree = self.tree;
        let entries = self.listing(folder, tree.list(folder)).into_iter();
        let names = entries
            .map(|entry| entry.name)
            .filter(|name| name.ends_with(".md") && !name.starts_with('.'));
        let read = |name: String| {
            let path = folder.join(name);
            public(tree, &path)?;
            Document::parse(tree.source(&path)?)
        };
        let mut documents = Vec::from_iter(names.filter_map(|name| self.keep(read(name))));
        documents.sort_by_key(Document::order);
        documents
    }

    fn templates(&mut self, folder: &Utf8Path) -> Vec<Source> {
        let is_text = |file: &Utf8Path| TEMPLATE_ENDINGS.contains(&file.extension().unwrap_or(""));
        let files = self.public_files(folder, is_text);
        files.iter().filter_map(|file| self.keep(self.tree.source(&folder.join(file)))).collect()
    }

    /// The `wanted` files below a folder that may be published, relative to that folder.
    fn public_files(
        &mut self,
        folder: &Utf8Path,
        wanted: fn(&Utf8Path) -> bool,
    ) -> Vec<Utf8PathBuf> {
        let mut files = self.listing(folder, self.tree.walk(folder));
        files.retain(|file| {
            wanted(file) && self.keep(public(self.tree, &folder.join(file))).is_some()
        });
        files
    }

    fn listing<T>(&mut self, folder: &Utf8Path, listed: fs::Result<Vec<T>>) -> Vec<T> {
        self.keep(listed.map_err(|error| Source::unreadable(folder, &error))).unwrap_or_default()
    }

    /// The value that was read. A fault is noted, so that reading can go on.
    fn keep<T>(&mut self, read: Result<T, Diagnostic>) -> Option<T> {
        read.map_err(|fault| self.faults.push(fault)).ok()
    }
}

/// An error for each record that would be published and is a link to a private file. Unlike a page,
/// a record may live outside the root.
pub(super) fn private_records(tree: &dyn FileTree, records: &Records) -> Vec<Diagnostic> {
    let published = records.iter().filter(|record| record.kind != RecordKind::Interview);
    let linked = published.map(|record| &record.source.path).filter(|&path| {
        let real = tree.real_path(path);
        real != *path && tree::is_inside(&real)
    });
    linked.filter_map(|path| public(tree, path).err()).collect()
}

/// Passes a regular file that may be published, wherever links take it.
pub(super) fn public(tree: &dyn FileTree, path: &Utf8Path) -> Result<(), Diagnostic> {
    if private::is_reached(tree, &tree.real_path(path)) {
        let message = format!("`{path}` leads outside the root or to a private file");
        let help = "put a copy of the file there, or remove the link";
        return Err(PRIVATE.for_file(path, message, help));
    }
    tree.ensure_readable(path).map_err(|error| Source::unreadable(path, &error))
}
