//! The values of words, as far as the line itself fixes them.

use super::state::ShellState;
use super::syntax::{Expansion, Quoting, Segment, Token};
use super::walk::{Walked, Walker};
use super::{Word, WordOrigin};

/// Past this many alternatives, a word with braces counts as unknown.
const MAX_ALTERNATIVES: usize = 64;

impl Walker {
    /// The arguments that tokens become.
    pub(super) fn fields(&mut self, tokens: &[Token], state: &ShellState) -> Walked<Vec<Word>> {
        let mut fields = Vec::new();
        for token in tokens {
            let is_bare = |segment: &&Segment| {
                segment.expansion.is_none() && segment.quoting == Quoting::Bare
            };
            let has =
                |c| token.segments.iter().filter(is_bare).any(|segment| segment.text.contains(c));
            let has_braces = has('{') && has(',');
            for field in self.split(token, state)? {
                if has_braces {
                    self.spend(field.text.len() * MAX_ALTERNATIVES)?;
                    fields.extend(alternatives(field));
                } else {
                    fields.push(field);
                }
            }
        }
        Ok(fields)
    }

    /// A token that stays one word: an assignment, a redirection's target or a here-document.
    pub(super) fn whole(&mut self, token: &Token, state: &ShellState) -> Walked<Word> {
        let mut word = Word::default();
        for segment in &token.segments {
            let value = self.value(segment, state)?;
            word.push(&value.text, value.origin);
        }
        Ok(word)
    }

    fn split(&mut self, token: &Token, state: &ShellState) -> Walked<Vec<Word>> {
        if let (Some(arguments), "\"$@\"" | "\"${@}\"") = (&state.arguments, &*token.typed) {
            self.spend(arguments.iter().map(Word::cost).sum())?;
            return Ok(arguments.to_vec());
        }
        let (mut fields, mut open) = (Vec::new(), None::<Word>);
        for segment in &token.segments {
            let value = self.value(segment, state)?;
            let is_split =
                segment.quoting == Quoting::Bare && segment.expansion != Some(Expansion::Home);
            if !is_split || value.origin != WordOrigin::Expanded {
                open.get_or_insert_default().push(&value.text, value.origin);
                continue;
            }
            for (index, piece) in value.text.split(char::is_whitespace).enumerate() {
                fields.extend(open.take_if(|_| index > 0));
                if !piece.is_empty() {
                    self.spend(size_of::<Word>())?;
                    open.get_or_insert_default().push(piece, value.origin);
                }
            }
        }
        fields.extend(open);
        Ok(fields)
    }

    fn value(&mut self, segment: &Segment, state: &ShellState) -> Walked<Word> {
        let mut output = None;
        for statement in &segment.substitutions {
            output = self.apart(statement, state)?;
        }
        let value = match &segment.expansion {
            None => Some(Word::new(&segment.text, WordOrigin::Typed)),
            Some(Expansion::Variable(name)) => state.variable(name),
            Some(Expansion::Home) => state.variable("HOME"),
            Some(Expansion::Output) => {
                output.map(|printed| Word::new(printed.text.trim_end_matches('\n'), printed.origin))
            }
            Some(Expansion::Other) => None,
        };
        let mut value = value.unwrap_or_else(|| Word::new(&segment.text, WordOrigin::Unknown));
        if segment.expansion.is_some() {
            value.origin = value.origin.max(WordOrigin::Expanded);
        }
        self.spend(value.cost())?;
        Ok(value)
    }
}

impl Word {
    /// What a copy counts against [`super::MAX_EXPANSION`].
    pub(super) fn cost(&self) -> usize {
        self.text.len() + 8
    }
}

/// `a{b,c}` as `ab` and `ac`.
fn alternatives(word: Word) -> Vec<Word> {
    fn innermost(text: &str) -> Option<(&str, &str, &str)> {
        let (inside, after) = text.split_once('}')?;
        let (before, list) = inside.rsplit_once('{')?;
        list.contains(',').then_some((before, list, after))
    }
    let (mut done, mut pending) = (Vec::new(), vec![word.text.clone()]);
    while let Some(text) = pending.pop() {
        let Some((before, list, after)) = innermost(&text) else {
            done.push(Word::new(text, word.origin));
            continue;
        };
        let items = list.rsplit(',').take(MAX_ALTERNATIVES + 1);
        pending.extend(items.map(|item| format!("{before}{item}{after}")));
        if done.len() + pending.len() > MAX_ALTERNATIVES {
            return vec![Word { origin: WordOrigin::Unknown, ..word }];
        }
    }
    done
}
