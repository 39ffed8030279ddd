//! Searching a text for several fixed strings at once.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

/// Fixed strings, each with a value that says what it stands for.
///
/// The search is fastest for up to about thirty strings. Beyond that, two searches beat one.
pub(crate) struct Literals<T> {
    search: AhoCorasick,
    values: Vec<T>,
}

impl<T: Copy> Literals<T> {
    pub(crate) fn new(literals: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let (literals, values): (Vec<_>, _) = literals.into_iter().unzip();
        // The vector search does nearly all the work, so the automaton is the one that builds fastest.
        let search = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(literals);
        Self { search: search.expect("the literals are constants"), values }
    }

    /// The longest literal that starts at each place of `text`. One may start inside another.
    pub(crate) fn find(&self, text: &str) -> impl Iterator<Item = (T, Range<usize>)> {
        let from = move |start| self.search.find(Input::new(text).range(start..));
        let matches = std::iter::successors(from(0), move |found| from(found.start() + 1));
        matches.map(|found| (self.values[found.pattern()], found.range()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_wins_and_another_may_start_inside_it() {
        let literals = Literals::new([("sk-", 1), ("sk-ant", 2), ("-ant", 3)]);
        assert_eq!(
            Vec::from_iter(literals.find("é sk-ant sk-")),
            [(2, 3..9), (3, 5..9), (1, 10..13)]
        );
    }
}
