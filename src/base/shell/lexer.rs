//! The small pieces of the grammar: operators, redirections, and words with their quotes and
//! expansions.

use std::rc::Rc;

use super::parser::{HereDocument, Parsed, Parser};
use super::syntax::{
    Expansion, Quoting, Redirect, Segment, Statement, Stream, Token, assignment, name_length,
    unescape,
};
use crate::base::diagnostic::Span;

/// An expansion, with the statements that run inside it.
type Expanding = (Expansion, Vec<Statement>);

/// The characters that end an unquoted word.
const BREAKS: [char; 10] = [' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'];

/// Where text stands, which decides what ends it and what is special in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Word,
    DoubleQuotes,
    HereDocument,
    /// `${...}`
    Braces,
    /// Arithmetic, or an extended glob.
    Parentheses,
    /// What follows `=~` in `[[ ... ]]`, where `|` and parentheses are part of the word.
    Regex,
}

impl Within {
    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::HereDocument)
    }

    fn ends_at(self, c: char) -> bool {
        match self {
            Self::Word => BREAKS.contains(&c),
            Self::DoubleQuotes => c == '"',
            Self::HereDocument => false,
            Self::Braces => c == '}',
            Self::Parentheses => c == ')',
            Self::Regex => c != '|' && BREAKS.contains(&c),
        }
    }

    /// Whether a byte surely stands for itself. Most do, and are read many at a time.
    fn is_plain(self, byte: u8) -> bool {
        match byte {
            b'$' | b'`' | b'\\' | b'"' => false,
            _ if self.is_quoted() => true,
            b'-' | b'.' | b'/' | b'_' => true,
            _ => byte.is_ascii_alphanumeric(),
        }
    }

    /// Whether a backslash takes the special meaning from `c`, rather than standing for itself.
    fn escapes(self, c: char) -> bool {
        !self.is_quoted() || matches!(c, '$' | '`' | '\\') || self.ends_at(c)
    }
}

impl<'a> Parser<'a> {
    /// Skips blanks, continued lines and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', after @ ..] | [b'\\', b'\n', after @ ..] = self.rest.as_bytes() {
            self.take(self.rest.len() - after.len());
        }
        if self.rest.starts_with('#') {
            self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
    }

    /// Skips line ends too, reading the here-documents that follow them.
    pub(super) fn skip_lines(&mut self) -> Parsed<()> {
        while self.operator("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.here_document(&document)?;
            }
        }
        Ok(())
    }

    pub(super) fn operator(&mut self, operator: &str) -> bool {
        self.skip_blanks();
        self.eat(operator)
    }

    pub(super) fn require(&mut self, operator: &str) -> Parsed<()> {
        self.skip_blanks();
        self.close(operator)
    }

    fn close(&mut self, closer: &str) -> Parsed<()> {
        if self.eat(closer) { Ok(()) } else { self.expected(&format!("`{closer}`")) }
    }

    /// The next word if it is short enough to be a reserved word or a function's name.
    pub(super) fn peek_word(&self) -> &'a str {
        let ahead = &self.rest[..self.rest.floor_char_boundary(100)];
        ahead.split(BREAKS).next().unwrap_or_default()
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.rest.starts_with(keyword) && self.peek_word() == keyword && self.eat(keyword)
    }

    pub(super) fn require_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.keyword(keyword) { Ok(()) } else { self.expected(&format!("`{keyword}`")) }
    }

    /// Whether `opener`, which ends in `((`, starts arithmetic and not a subshell in a subshell.
    pub(super) fn is_at_arithmetic(&self, opener: &str) -> bool {
        const LOOKAHEAD: usize = 1024;
        let Some(inside) = self.rest.strip_prefix(opener) else { return false };
        let mut depth = 1;
        let close = inside.bytes().take(LOOKAHEAD).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        close.is_some_and(|close| inside[close..].starts_with("))"))
    }

    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        const OPERATORS: [&str; 12] =
            ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        self.skip_blanks();
        let start = self.rest;
        let ahead = start.trim_start_matches(|c: char| c.is_ascii_digit());
        let operator = OPERATORS.into_iter().find(|operator| ahead.starts_with(operator));
        let Some(operator) = operator.filter(|_| !is_process_substitution(ahead)) else {
            return Ok(None);
        };
        let default = if operator.starts_with('<') { 0 } else { 1 };
        let descriptor = self.take(start.len() - ahead.len()).parse().unwrap_or(default);
        self.take(operator.len());
        let target = self.require_word()?;
        let is_descriptor = target.typed.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let stream = match operator {
            "<<<" => Stream::Text(Rc::new(target.into())),
            "<<" | "<<-" => {
                let text = Rc::default();
                self.pending.push(HereDocument {
                    delimiter: target.text(),
                    is_quoted: target.typed.contains(['\'', '"', '\\']),
                    strips_tabs: operator == "<<-",
                    text: Rc::clone(&text),
                });
                Stream::Text(text)
            }
            "<&" | ">&" if is_descriptor => Stream::Descriptor,
            "<" | "<&" => Stream::Read(target),
            ">>" | "&>>" | "<>" => Stream::Write(target),
            _ => Stream::Overwrite(target),
        };
        Ok(Some(Redirect { span: self.span_since(start), descriptor, stream }))
    }

    fn here_document(&mut self, document: &HereDocument) -> Parsed<()> {
        let mut body = self.cutting();
        while !self.rest.is_empty() {
            while document.strips_tabs && self.eat("\t") {
                body.skip_byte();
            }
            let after = self.rest.strip_prefix(&document.delimiter);
            // Bash also lets `EOF)` end a document, along with the substitution around it.
            let ends = |after: &&str| match after.chars().next() {
                Some(')') => self.is_in_substitution,
                next => next.is_none_or(|next| next == '\n'),
            };
            if let Some(after) = after.filter(ends) {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                break;
            }
            body.text += self.take(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1));
        }
        let mut parser = self.inner(&body);
        let token = if document.is_quoted {
            parser.literal(&body.text)?
        } else {
            parser.token(Within::HereDocument)?
        };
        document.text.get_or_init(|| token);
        Ok(())
    }

    /// Reads `text`, which has to come next, as a word.
    pub(super) fn literal(&mut self, text: &str) -> Parsed<Token> {
        let start = self.rest;
        self.close(text)?;
        Ok(Token::literal(text, self.span_since(start)))
    }

    pub(super) fn word(&mut self) -> Parsed<Option<Token>> {
        self.skip_blanks();
        Ok(Some(self.token(Within::Word)?).filter(|token| !token.typed.is_empty()))
    }

    pub(super) fn require_word(&mut self) -> Parsed<Token> {
        self.word()?.map_or_else(|| self.expected("a word"), Ok)
    }

    /// Reads as far as the character that ends text `within` such a place.
    pub(super) fn token(&mut self, within: Within) -> Parsed<Token> {
        let (start, mut segments) = (self.rest, Vec::new());
        let is_quoted = within.is_quoted();
        let quoting = if is_quoted { Quoting::Double } else { Quoting::Bare };
        while let Some(c) = self.rest.chars().next() {
            let here = self.rest;
            let plain = here.bytes().take_while(|&byte| within.is_plain(byte)).count();
            if plain > 0 {
                let text = self.take(plain);
                push_text(&mut segments, text, quoting, self.span_since(here));
                continue;
            }
            let expanding = match c {
                '$' | '`' => self.nested(|parser| parser.expansion(is_quoted))?,
                '~' | '(' | '<' | '>' => self.unquoted_expansion(within, self.since(start))?,
                _ => None,
            };
            if let Some((expansion, substitutions)) = expanding {
                let typed = Segment::literal(self.since(here), quoting, self.span_since(here));
                segments.push(Segment { expansion: Some(expansion), substitutions, ..typed });
            } else if within.ends_at(c) {
                break;
            } else if !is_quoted && here.strip_prefix('$').unwrap_or(here).starts_with(['"', '\''])
            {
                segments.extend(self.nested(Self::quoted)?);
            } else if !self.eat("\\\n") {
                let escaped = here[c.len_utf8()..].chars().next();
                let escaped = escaped.filter(|&next| c == '\\' && within.escapes(next));
                self.take(c.len_utf8() + escaped.map_or(0, char::len_utf8));
                let quoting =
                    if escaped.is_some() && !is_quoted { Quoting::Single } else { quoting };
                let text = &self.since(here)[usize::from(escaped.is_some())..];
                push_text(&mut segments, text, quoting, self.span_since(here));
            }
        }
        Ok(Token { span: self.span_since(start), typed: self.since(start).into(), segments })
    }

    /// `'...'`, `$'...'`, `"..."` or `$"..."`.
    fn quoted(&mut self) -> Parsed<Vec<Segment>> {
        let has_escapes = self.eat("$");
        if self.eat("'") {
            let start = self.rest;
            let text = self.until('\'', has_escapes);
            let text = if has_escapes { unescape(text) } else { text.to_owned() };
            let segment = Segment::literal(text, Quoting::Single, self.span_since(start));
            self.close("'")?;
            return Ok(vec![segment]);
        }
        self.close("\"")?;
        let Token { span, mut segments, .. } = self.token(Within::DoubleQuotes)?;
        self.close("\"")?;
        if segments.is_empty() {
            segments.push(Segment::literal("", Quoting::Double, span));
        }
        Ok(segments)
    }

    /// The text before `closer`, or all that is left.
    fn until(&mut self, closer: char, has_escapes: bool) -> &'a str {
        let mut is_escaped = false;
        let end = self.rest.find(|c| {
            let is_end = c == closer && !is_escaped;
            is_escaped = has_escapes && c == '\\' && !is_escaped;
            is_end
        });
        self.take(end.unwrap_or(self.rest.len()))
    }

    /// The statements after a backtick, and the closing one.
    fn backticks(&mut self, is_quoted: bool) -> Parsed<Statement> {
        let mut script = self.cutting();
        let mut chars = self.until('`', true).chars().peekable();
        self.close("`")?;
        let is_escapable = |next: &char| "`$\\".contains(*next) || is_quoted && *next == '"';
        while let Some(c) = chars.next() {
            let escaped = chars.next_if(|next| c == '\\' && is_escapable(next));
            if escaped.is_some() {
                script.skip_byte();
            }
            script.text.push(escaped.unwrap_or(c));
        }
        let mut parser = self.inner(&script);
        let statement = parser.list()?;
        parser.end()?;
        Ok(statement)
    }

    /// An expansion that starts with `$` or a backtick.
    fn expansion(&mut self, is_quoted: bool) -> Parsed<Option<Expanding>> {
        if self.eat("`") {
            return Ok(Some((Expansion::Output, vec![self.backticks(is_quoted)?])));
        }
        if self.is_at_arithmetic("$((") {
            self.take(1);
            return self.group().map(Some);
        }
        if self.eat("$(") {
            return Ok(Some((Expansion::Output, vec![self.substitution()?])));
        }
        if self.eat("${") {
            if self.rest.starts_with([' ', '\t', '\n', '|']) {
                return self.expected("a variable's name");
            }
            let inside = self.token(Within::Braces)?;
            self.close("}")?;
            return Ok(Some((braced_variable(&inside.typed), substitutions(inside))));
        }
        let after = &self.rest[1..];
        let is_special = after.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c));
        let length = name_length(after).max(is_special.into());
        if length == 0 {
            return Ok(None);
        }
        Ok(Some((Expansion::Variable(self.take(1 + length)[1..].into()), Vec::new())))
    }

    /// A tilde, a process substitution, an array or a group in parentheses, after the start of a
    /// word that is `before`.
    fn unquoted_expansion(&mut self, within: Within, before: &str) -> Parsed<Option<Expanding>> {
        if within.is_quoted() {
            return Ok(None);
        }
        if is_process_substitution(self.rest) && within != Within::Parentheses {
            self.take(2);
            return Ok(Some((Expansion::Other, vec![self.nested(Self::substitution)?])));
        }
        let is_value =
            before.len() < 200 && assignment(before).is_some_and(|(_, value)| value.is_empty());
        if (before.is_empty() || is_value) && self.eat("~") {
            let user = self.take(name_length(self.rest));
            let is_home = user.is_empty() && !self.rest.starts_with(['+', '-']);
            let expansion = if is_home { Expansion::Home } else { Expansion::Other };
            return Ok(Some((expansion, Vec::new())));
        }
        let is_glob = within == Within::Word && before.ends_with(['?', '*', '+', '@', '!']);
        if self.rest.starts_with('(')
            && (is_glob || matches!(within, Within::Parentheses | Within::Regex))
        {
            return self.nested(Self::group).map(Some);
        }
        if within == Within::Word && is_value && self.eat("(") {
            return self.nested(Self::array).map(Some);
        }
        Ok(None)
    }

    /// The commands after `$(`, `<(` or `>(`, and the closing parenthesis.
    fn substitution(&mut self) -> Parsed<Statement> {
        // The here-documents of the line around it start only after that line.
        let pending = std::mem::take(&mut self.pending);
        let was_in_substitution = std::mem::replace(&mut self.is_in_substitution, true);
        let statement = self.list()?;
        self.require(")")?;
        self.is_in_substitution = was_in_substitution;
        let opened_inside = std::mem::replace(&mut self.pending, pending);
        self.pending.extend(opened_inside);
        Ok(statement)
    }

    fn group(&mut self) -> Parsed<Expanding> {
        self.close("(")?;
        let inside = self.token(Within::Parentheses)?;
        self.close(")")?;
        Ok((Expansion::Other, substitutions(inside)))
    }

    fn array(&mut self) -> Parsed<Expanding> {
        let mut found = Vec::new();
        self.skip_lines()?;
        while let Some(element) = self.word()? {
            found.extend(substitutions(element));
            self.skip_lines()?;
        }
        self.close(")")?;
        Ok((Expansion::Other, found))
    }
}

fn is_process_substitution(text: &str) -> bool {
    text.starts_with("<(") || text.starts_with(">(")
}

fn substitutions(token: Token) -> Vec<Statement> {
    token.segments.into_iter().flat_map(|segment| segment.substitutions).collect()
}

fn push_text(segments: &mut Vec<Segment>, text: &str, quoting: Quoting, span: Span) {
    match segments.last_mut() {
        Some(last)
            if last.expansion.is_none()
                && last.quoting == quoting
                && last.span.end == span.start =>
        {
            last.text += text;
            last.span.end = span.end;
        }
        _ => segments.push(Segment::literal(text, quoting, span)),
    }
}

/// What `${inside}` expands to.
fn braced_variable(inside: &str) -> Expansion {
    let is_positional = inside.starts_with(|c: char| c.is_ascii_digit() || c == '@' || c == '*');
    let (name, operation) = inside.split_at(name_length(inside).max(is_positional.into()));
    let keeps_value = matches!(operation, "" | "%/")
        || operation.strip_prefix(':').unwrap_or(operation).starts_with(['?', '-', '=']);
    if keeps_value && !name.is_empty() {
        Expansion::Variable(name.into())
    } else {
        Expansion::Other
    }
}
