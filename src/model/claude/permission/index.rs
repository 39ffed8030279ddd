//! Looking rules up by their words, so that a long list need not be tried one by one.

use foldhash::{HashMap, HashSet, HashSetExt};
use itertools::Itertools;

use super::PermissionRule;

/// Finds which of many rules covers another, without trying each of them.
///
/// Whatever a rule covers has the rule's literal words in it, at the start of a word of its own. So
/// each rule is filed under the one of its words that has the fewest rules so far, and only the rules
/// under matching words are tried.
#[derive(Debug)]
pub(crate) struct Index<'a> {
    by_word: HashMap<&'a str, Vec<(usize, PermissionRule<'a>)>>,
    /// For each first letter, a bit for each length that a word of `by_word` has.
    lengths: [u64; 128],
}

impl<'a> Index<'a> {
    /// A word is cut to this many bytes, which bounds the look-ups for a long one.
    const MAX_WORD: usize = 64;

    pub(crate) fn new(rules: impl Iterator<Item = PermissionRule<'a>>) -> Self {
        let (mut by_word, mut lengths) = (HashMap::<_, Vec<_>>::default(), [0; 128]);
        let mut seen = HashSet::with_capacity(rules.size_hint().1.unwrap_or_default());
        for (position, rule) in rules.enumerate().filter(|&(_, rule)| seen.insert(rule)) {
            let crowd = |word: &&str| by_word.get(word).map_or(0, Vec::len);
            // `..` takes a word out of a path, so such a path has none.
            let specifier = rule.specifier.filter(|text| !text.contains("..")).unwrap_or_default();
            let emptiest = |text| Self::literal_words(text).min_by_key(crowd);
            let word = emptiest(specifier).or_else(|| emptiest(rule.tool)).unwrap_or_default();
            if let Some(first) = word.bytes().next() {
                lengths[usize::from(first)] |= 1 << (word.len() - 1);
            }
            by_word.entry(word).or_default().push((position, rule));
        }
        Self { by_word, lengths }
    }

    /// The position of the first rule that [covers](PermissionRule::covers) `other`.
    pub(crate) fn find_covering(&self, other: &PermissionRule<'_>) -> Option<usize> {
        let covering = (self.lists(other.tool, other.specifier.unwrap_or_default()))
            .filter_map(|rules| rules.iter().find(|(_, rule)| rule.covers(other)));
        covering.map(|&(position, _)| position).min()
    }

    /// The positions of the rules that may match a line in which no quote splits a word.
    pub(crate) fn candidates(&self, line: &str) -> Vec<usize> {
        self.lists("Bash", line).flatten().map(|&(position, _)| position).sorted().collect()
    }

    /// The rules that are filed under the start of a word of `tool` or of `text`.
    fn lists<'t>(
        &self,
        tool: &'t str,
        text: &'t str,
    ) -> impl Iterator<Item = &[(usize, PermissionRule<'a>)]> {
        let words = Self::words(tool).chain(Self::words(text));
        let starts = words.flat_map(|(_, word)| {
            let lengths = self.lengths[usize::from(word.as_bytes()[0])];
            let filed = (0..word.len()).filter(move |last| lengths & (1 << last) != 0);
            filed.map(move |last| &word[..=last])
        });
        let lists = starts.chain([""]).filter_map(|start| self.by_word.get_key_value(start));
        let mut seen = HashSet::default();
        lists.filter(move |&(word, _)| seen.insert(word)).map(|(_, rules)| &rules[..])
    }

    /// Each word, after the text that stands before it.
    fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end + text[end..].bytes().position(|byte| byte.is_ascii_alphanumeric())?;
            end = start + text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
            Some((&text[..start], &text[start..end.min(start + Self::MAX_WORD)]))
        })
    }

    /// The words that no wildcard runs into.
    fn literal_words(text: &str) -> impl Iterator<Item = &str> {
        Self::words(text).filter(|(before, _)| !before.ends_with('*')).map(|(_, word)| word)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_index_finds_what_trying_every_rule_finds(
            texts in prop::collection::vec(r"(Bash|Read)\([ab*~.][ab* /:.?]{0,4}\)|mcp__[ab*]{1,2}(__[a*])?|\*", 1..40),
        ) {
            let rules = texts.iter().map(|text| PermissionRule::parse(text).unwrap()).collect_vec();
            let index = Index::new(rules.iter().copied());
            for other in &rules {
                prop_assert_eq!(index.find_covering(other), rules.iter().position(|rule| rule.covers(other)));
            }
        }
    }
}
