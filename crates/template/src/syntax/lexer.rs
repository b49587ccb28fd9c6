//! Splits the source into text and the tokens of actions.

use inlay_budget::Budget;

use super::{Origin, Span};
use crate::error::{Error, ErrorKind, Result};

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];
/// The memory that the tree takes for one token, and the steps of making it.
const TOKEN_SIZE: usize = 128;
const TOKEN_STEPS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A function's name, a keyword, a boolean or `nil`.
    Word,
    Dot,
    Field,
    Variable,
    Number,
    Character,
    String,
    Declare,
    Assign,
    Comma,
    Pipe,
    OpenParenthesis,
    CloseParenthesis,
    CloseAction,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
    pub(super) follows_space: bool,
}

/// What stands between actions.
pub(super) enum Item {
    Text(Span),
    /// A `{{`, after which tokens are read up to its `}}`.
    OpenAction(Span),
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub(super) source: &'a str,
    pub(super) origin: Origin,
    pub(super) budget: &'a Budget,
    offset: usize,
    /// The `{{` of the action that is being read.
    opening: Span,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str, offset: usize, origin: Origin, budget: &'a Budget) -> Self {
        Self {
            source,
            origin,
            budget,
            offset,
            opening: Span { start: 0, end: 0 },
        }
    }

    #[cold]
    pub(super) fn error(&self, span: Span, cause: &str) -> Error {
        self.origin
            .place(Error::new(ErrorKind::Syntax, cause), span, self.source)
    }

    pub(super) fn item(&mut self) -> Result<Item> {
        while !self.rest().is_empty() {
            self.charge_token()?;
            if !self.rest().starts_with("{{") {
                let text = self.text();
                if text.start < text.end {
                    return Ok(Item::Text(text));
                }
                continue;
            }
            self.opening = self.advance(if trims_before(self.rest()) { 4 } else { 2 });
            if !self.rest().starts_with("/*") {
                return Ok(Item::OpenAction(self.opening));
            }
            self.comment()?;
        }
        Ok(Item::End)
    }

    pub(super) fn token(&mut self) -> Result<Token> {
        self.charge_token()?;
        let follows_space = self.skip_space();
        let rest = self.rest();
        let (kind, span) = if rest.starts_with("}}") || (follows_space && rest.starts_with("-}}")) {
            (Kind::CloseAction, self.close_action())
        } else {
            let (kind, length) = self.measure(rest)?;
            (kind, self.advance(length))
        };
        Ok(Token {
            kind,
            span,
            follows_space,
        })
    }

    fn charge_token(&self) -> Result<()> {
        self.budget.steps(TOKEN_STEPS)?;
        Ok(self.budget.allocate(TOKEN_SIZE)?)
    }

    fn rest(&self) -> &'a str {
        self.source.get(self.offset..).unwrap_or_default()
    }

    fn ahead(&self, length: usize) -> Span {
        Span {
            start: self.offset,
            end: self.offset + length,
        }
    }

    fn advance(&mut self, length: usize) -> Span {
        let span = self.ahead(length);
        self.offset = span.end;
        span
    }

    fn skip_space(&mut self) -> bool {
        let length = self.rest().len() - self.rest().trim_start_matches(SPACE).len();
        self.offset += length;
        length > 0
    }

    fn text(&mut self) -> Span {
        let length = self.rest().find("{{").unwrap_or(self.rest().len());
        let mut text = self.advance(length);
        if trims_before(self.rest()) {
            text.end = text.start + text.of(self.source).trim_end_matches(SPACE).len();
        }
        text
    }

    fn comment(&mut self) -> Result<()> {
        let start = self.advance(2);
        let length = self
            .rest()
            .find("*/")
            .ok_or_else(|| self.error(start, "the comment has no */"))?;
        self.offset += length;
        let end = self.advance(2);
        if self
            .rest()
            .strip_prefix(SPACE)
            .is_some_and(|rest| rest.starts_with("-}}"))
        {
            self.offset += 1;
        } else if !self.rest().starts_with("}}") {
            return Err(self.error(end, "}} must follow the comment directly"));
        }
        self.close_action();
        Ok(())
    }

    fn close_action(&mut self) -> Span {
        let trims = self.rest().starts_with('-');
        let span = self.advance(2 + usize::from(trims));
        if trims {
            self.skip_space();
        }
        span
    }

    /// The kind and the length of the token that starts `rest`.
    fn measure(&self, rest: &str) -> Result<(Kind, usize)> {
        match rest.as_bytes() {
            [] => Err(self.error(self.opening, "the action has no }}")),
            [b':', b'=', ..] => Ok((Kind::Declare, 2)),
            [b'=', ..] => Ok((Kind::Assign, 1)),
            [b',', ..] => Ok((Kind::Comma, 1)),
            [b'|', ..] => Ok((Kind::Pipe, 1)),
            [b'(', ..] => Ok((Kind::OpenParenthesis, 1)),
            [b')', ..] => Ok((Kind::CloseParenthesis, 1)),
            [b'"' | b'`', ..] => Ok((Kind::String, self.quoted(rest)?)),
            [b'\'', ..] => Ok((Kind::Character, self.quoted(rest)?)),
            [b'+' | b'-' | b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                Ok((Kind::Number, number_length(rest)))
            }
            [b'$', ..] => Ok((Kind::Variable, self.name(rest, 1)?)),
            [b'.', ..] => self
                .name(rest, 1)
                .map(|length| (if length == 1 { Kind::Dot } else { Kind::Field }, length)),
            _ if rest.starts_with(is_name_character) => Ok((Kind::Word, self.name(rest, 0)?)),
            _ => Err(self.stray_character(rest, 0)),
        }
    }

    fn name(&self, rest: &str, sigil: usize) -> Result<usize> {
        let after = rest
            .get(sigil..)
            .unwrap_or_default()
            .trim_start_matches(is_name_character);
        let length = rest.len() - after.len();
        let ends = after.starts_with(SPACE) || after.starts_with(['.', ',', '|', ':', '(', ')']);
        if ends || after.is_empty() || after.starts_with("}}") {
            return Ok(length);
        }
        Err(self.stray_character(after, length))
    }

    /// The error for the character that starts `rest`, after `name_length` bytes of a name.
    fn stray_character(&self, rest: &str, name_length: usize) -> Error {
        let character = rest.chars().next().unwrap_or_default();
        let advice = match character {
            '-' | '/' if name_length > 0 => "; to read a key that holds it, use index",
            '[' => "; to read an item, use index",
            '=' => "; put a space before it",
            '&' | '!' | '<' | '>' | '*' => {
                "; operators are functions, such as and, not, lt and mul"
            }
            '“' | '”' | '‘' | '’' => "; use straight quotes",
            '}' => "; an action ends with }}",
            _ if character.is_whitespace() || character == '\u{feff}' => {
                "; it is invisible, but not a plain space"
            }
            _ => "",
        };
        self.error(
            self.ahead(name_length + character.len_utf8()),
            &format!("unexpected character{advice}"),
        )
    }

    fn quoted(&self, rest: &str) -> Result<usize> {
        let mut bytes = rest.bytes().enumerate();
        let quote = bytes.next().map(|(_, quote)| quote);
        let is_raw = quote == Some(b'`');
        while let Some((index, byte)) = bytes.next() {
            match byte {
                _ if Some(byte) == quote => return Ok(index + 1),
                b'\\' if !is_raw && matches!(bytes.next(), Some((_, b'\n'))) => break,
                b'\n' if !is_raw => break,
                _ => {}
            }
        }
        Err(self.error(self.ahead(1), "the quote is not closed"))
    }
}

fn trims_before(text: &str) -> bool {
    text.strip_prefix("{{-")
        .is_some_and(|rest| rest.starts_with(SPACE))
}

fn is_name_character(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// Takes all that could belong to a number, and leaves judging it to the parser.
fn number_length(text: &str) -> usize {
    let mut has_point = text.starts_with('.');
    let end = text
        .char_indices()
        .skip(1)
        .find(|&(_, character)| match character {
            '.' => std::mem::replace(&mut has_point, true),
            '+' | '-' => false,
            _ => !is_name_character(character),
        });
    end.map_or(text.len(), |(index, _)| index)
}
