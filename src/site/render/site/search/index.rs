//! An inverted index in small files, so that a query downloads only the parts that it needs.
//!
//! The text of all pages is cut into passages, which are numbered in order. The files are:
//!
//! - `index.json`: how many passages each page has, and where each of the other files starts.
//! - `terms-N.json`: a range of the sorted terms, each with the passages that have it.
//! - `text-N.json`: a range of the passages, from which results get their titles and excerpts.
//!
//! Besides single words there are two kinds of term. `a b` says that two words stand side by side
//! in a title, a heading or a setting. `a b=` says that they are the whole of one of these.
//! `templates/assets/search-index.js` reads all this.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::base::text::words::{term, words};
use crate::site::render::Artefact;
use crate::site::render::site::entry::SEARCH;

/// The size at which a file is closed. A query loads one for each word and one for each result.
const FILE_BYTES: usize = 16_000;
/// A longer section is cut into several passages.
const MAX_PASSAGE_BYTES: usize = 4_000;
/// Anything longer is encoded data, which no one searches for.
const MAX_TERM_BYTES: usize = 120;

// How much a term says about a passage. A word of the text weighs from 1 to `MAX_IN_TEXT`, and the
// weights of a heading or a title are added to that.
const MAX_IN_TEXT: f32 = 5.5;
const IN_HEADING: u8 = 4;
const IN_TITLE: u8 = 7;
const IN_MODULE_TITLE: u8 = 11;
const WHOLE_HEADING: u8 = 12;
const WHOLE_PHRASE: u8 = 14;
/// Only a module's name has this weight, by which the browser puts that module first.
const IN_NAME: u8 = 15;

/// A page with its text.
#[derive(Debug)]
pub(super) struct SearchPage<'a> {
    /// From the top of the site.
    pub(super) url: String,
    pub(super) title: &'a str,
    /// Where the page belongs, as a hint beside its title.
    pub(super) place: &'a str,
    /// The name of the module whose page this is.
    pub(super) name: Option<&'a str>,
    pub(super) passages: Vec<Passage<'a>>,
}

/// A part of a page that a result can lead to.
#[derive(Debug)]
pub(super) struct Passage<'a> {
    pub(super) id: &'a str,
    pub(super) heading: &'a str,
    pub(super) text: Cow<'a, str>,
    pub(super) role: SearchRole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchRole {
    /// What stands above the first heading. It is also found by the page's title.
    Top,
    Section,
    /// Settings or commands, one on each line. Each line can be found as a whole.
    List,
}

pub(super) fn build<'a>(
    documents: impl Iterator<Item = SearchPage<'a>>,
) -> serde_json::Result<Vec<Artefact>> {
    let (mut terms, mut texts, mut pages) =
        (TermTable::default(), JsonFiles::new("text"), Vec::new());
    for document in documents {
        let (SearchPage { url, title, place, .. }, first) = (&document, terms.passage);
        for passage in &document.passages {
            for (at, text) in pieces(&passage.text).enumerate() {
                let row = (url, title, place, passage.id, passage.heading, text.trim());
                texts.push(terms.passage, &row)?;
                terms.add_text(text, passage.role);
                if at == 0 {
                    terms.add_labels(&document, passage);
                }
                terms.finish_passage();
            }
        }
        pages.push(terms.passage - first);
    }
    let mut lists = JsonFiles::new("terms");
    for (term, &id) in terms.ids.iter().sorted_unstable() {
        lists.push(term, &(term, &terms.postings[id].encoded))?;
    }
    let index = json!({ "pages": pages, "terms": lists.starts, "text": texts.starts });
    let index = Artefact::new(format!("{SEARCH}index.json"), serde_json::to_vec(&index)?);
    Ok(lists.finish().chain(texts.finish()).chain([index]).collect())
}

/// `text` in one or more pieces of at most [`MAX_PASSAGE_BYTES`], cut at a line or else a space.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        if text.len() <= MAX_PASSAGE_BYTES {
            return Some(text);
        }
        let most = &text[..text.floor_char_boundary(MAX_PASSAGE_BYTES)];
        let late = |gap| most.rfind(gap).filter(|&at| at > MAX_PASSAGE_BYTES / 2);
        let (piece, after) = text.split_at(late('\n').or_else(|| late(' ')).unwrap_or(most.len()));
        rest = Some(after);
        Some(piece)
    })
}

/// Rows of JSON that are spread over numbered files, each file an array.
struct JsonFiles<K> {
    name: &'static str,
    contents: Vec<Vec<u8>>,
    /// The key of each file's first row.
    starts: Vec<K>,
}

impl<K> JsonFiles<K> {
    fn new(name: &'static str) -> Self {
        Self { name, contents: Vec::new(), starts: Vec::new() }
    }

    fn push(&mut self, key: K, row: &impl Serialize) -> serde_json::Result<()> {
        let row = serde_json::to_vec(row)?;
        match self.contents.last_mut().filter(|file| file.len() + row.len() < FILE_BYTES) {
            Some(file) => {
                file.push(b',');
                file.extend(row);
            }
            None => {
                self.contents.push([b"[", &row[..]].concat());
                self.starts.push(key);
            }
        }
        Ok(())
    }

    fn finish(self) -> impl Iterator<Item = Artefact> {
        self.contents.into_iter().enumerate().map(move |(number, mut file)| {
            file.push(b']');
            Artefact::new(format!("{SEARCH}{}-{number}.json", self.name), file)
        })
    }
}

/// The terms of all passages so far.
#[derive(Default)]
struct TermTable {
    /// The number of the passage that is being read.
    passage: usize,
    /// Each term's position in `postings`.
    ids: HashMap<String, usize>,
    /// The same for each word as it is written, so that a word is stemmed only once.
    spellings: HashMap<String, usize>,
    postings: Vec<Postings>,
    /// The terms that the current passage has.
    current: Vec<usize>,
    /// How many words the current passage has.
    length: usize,
}

/// The passages that have one term.
#[derive(Default)]
struct Postings {
    encoded: String,
    last_passage: usize,
    /// How often the term is in the text of the current passage, and its weight apart from that.
    count: u16,
    weight: u8,
}

impl TermTable {
    fn add_text(&mut self, text: &str, role: SearchRole) {
        for word in words(text).filter(|word| word.len() <= MAX_TERM_BYTES) {
            let id = self.spellings.get(word).copied().unwrap_or_else(|| {
                let id = self.id(term(word));
                self.spellings.insert(word.to_owned(), id);
                id
            });
            self.visit(id).count += 1;
            self.length += 1;
        }
        if role == SearchRole::List {
            text.lines().for_each(|line| self.add_phrase(line, IN_HEADING, WHOLE_PHRASE));
        }
    }

    /// Adds the heading of a passage, or the names of its page.
    fn add_labels(&mut self, document: &SearchPage<'_>, passage: &Passage<'_>) {
        if passage.role != SearchRole::Top {
            return self.add_phrase(passage.heading, IN_HEADING, WHOLE_HEADING);
        }
        self.add_phrase(document.title, IN_TITLE, WHOLE_PHRASE);
        if let Some(name) = document.name {
            self.add_phrase(name, IN_NAME, IN_NAME);
            self.add_phrase(document.title, IN_MODULE_TITLE, IN_NAME);
        }
    }

    /// Adds the words of a short text, each pair of neighbours, and the text as a whole.
    fn add_phrase(&mut self, phrase: &str, weight: u8, as_a_whole: u8) {
        let terms = words(phrase).map(term).collect_vec();
        let pairs = terms.windows(2).map(|pair| pair.join(" "));
        let whole = (terms.join(" ") + "=", as_a_whole);
        let all = terms.iter().cloned().chain(pairs).map(|term| (term, weight)).chain([whole]);
        for (term, weight) in all.filter(|(term, _)| term.len() <= MAX_TERM_BYTES) {
            let id = self.id(term);
            let postings = self.visit(id);
            postings.weight = postings.weight.max(weight);
        }
    }

    fn id(&mut self, term: String) -> usize {
        *self.ids.entry(term).or_insert_with(|| {
            self.postings.push(Postings::default());
            self.postings.len() - 1
        })
    }

    fn visit(&mut self, id: usize) -> &mut Postings {
        let postings = &mut self.postings[id];
        if (postings.count, postings.weight) == (0, 0) {
            self.current.push(id);
        }
        postings
    }

    /// Appends the passage to the postings of each of its terms.
    fn finish_passage(&mut self) {
        // As in BM25, repeating a word helps less each time, and less in a long passage.
        let damping = 0.3 + std::mem::take(&mut self.length) as f32 / 90.0;
        for id in self.current.drain(..) {
            let Postings { encoded, last_passage, count, weight } = &mut self.postings[id];
            let count = f32::from(std::mem::take(count));
            let in_text = (MAX_IN_TEXT * count / (count + damping)).ceil() as u8;
            let weight = match std::mem::take(weight) {
                IN_NAME => IN_NAME,
                weight => (weight + in_text).min(WHOLE_PHRASE),
            };
            let gap = self.passage - std::mem::replace(last_passage, self.passage);
            push_number(encoded, gap << 4 | usize::from(weight));
        }
        self.passage += 1;
    }
}

/// Writes a number five bits at a time, the lowest first. The last digit is a character from `#`
/// on, and any other a character from `]` on, so that JSON has to escape none of them.
fn push_number(text: &mut String, mut number: usize) {
    while number >= 32 {
        text.push(char::from(b']' + (number % 32) as u8));
        number /= 32;
    }
    text.push(char::from(b'#' + number as u8));
}
