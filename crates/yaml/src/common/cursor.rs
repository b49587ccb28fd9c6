//! A position in the text that knows its column.

use std::ops::Range;

/// What [`Cursor::peek`] gives at the end. The text itself holds no control character.
pub(super) const END: u8 = 0;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    offset: usize,
    line_start: usize,
}

pub(super) fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether the byte is a space, a line break or [`END`].
pub(super) fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

impl<'t> Cursor<'t> {
    /// At the first token, unless there is none or the text has an unusual character.
    pub fn at_document(text: &'t str) -> Option<Self> {
        has_usual_characters(text).then_some(())?;
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut cursor = Self {
            text,
            offset: start,
            line_start: start,
        };
        if cursor.skip_to_token().is_none() {
            cursor.rest().starts_with(b"---").then(|| cursor.skip(3))?;
            cursor.skip_to_token()?.then_some(())?;
        }
        (!cursor.is_at_end()).then_some(cursor)
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// In bytes. Only spaces and dashes stand before a token whose column matters.
    pub fn column(&self) -> usize {
        self.offset - self.line_start
    }

    pub fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.offset..).unwrap_or_default()
    }

    pub fn text_in(&self, span: Range<usize>) -> &'t str {
        self.text.get(span).unwrap_or_default()
    }

    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    pub fn peek_at(&self, distance: usize) -> u8 {
        let byte = self.text.as_bytes().get(self.offset + distance);
        byte.copied().unwrap_or(END)
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    /// Whether a list item starts here.
    pub fn is_at_dash(&self) -> bool {
        self.peek() == b'-' && is_blank(self.peek_at(1))
    }

    /// Whether a line starts here with `---` or `...`.
    pub fn is_at_document_marker(&self) -> bool {
        self.column() == 0
            && matches!(self.rest().first_chunk(), Some(b"---" | b"..."))
            && is_blank(self.peek_at(3))
    }

    /// Moves within the line.
    pub fn skip(&mut self, bytes: usize) {
        self.offset += bytes;
    }

    /// Moves within the line to the first byte that `stops`, and gives the text on the way.
    pub fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'t str {
        let (start, rest) = (self.offset, self.rest());
        let stops = |&byte: &u8| byte < b' ' || stops(byte);
        self.offset += rest.iter().position(stops).unwrap_or(rest.len());
        self.text_in(start..self.offset)
    }

    pub fn skip_spaces(&mut self) {
        self.offset += self.rest().iter().take_while(|&&it| it == b' ').count();
    }

    /// Tells whether there was a line break to skip.
    pub fn skip_break(&mut self) -> bool {
        match self.rest() {
            [b'\r', b'\n', ..] => self.offset += 2,
            [b'\r' | b'\n', ..] => self.offset += 1,
            _ => return false,
        }
        self.line_start = self.offset;
        true
    }

    /// Skips spaces and line breaks, and counts the breaks.
    pub fn skip_blanks(&mut self) -> usize {
        let mut breaks = 0;
        loop {
            self.skip_spaces();
            if !self.skip_break() {
                return breaks;
            }
            breaks += 1;
        }
    }

    /// Skips blanks and comments, and tells whether the line has changed. `None` at a document
    /// marker.
    pub fn skip_to_token(&mut self) -> Option<bool> {
        let (start, line_start) = (self.offset, self.line_start);
        self.skip_blanks();
        while self.peek() == b'#' && (self.offset > start || self.column() == 0) {
            self.take_until(|_| false);
            self.skip_blanks();
        }
        (!self.is_at_document_marker()).then_some(self.line_start != line_start)
    }

    /// Skips the colon that makes a key of the scalar from `start`, if there is one.
    pub fn skip_colon(&mut self, start: usize, is_in_brackets: bool) -> bool {
        let mut ahead = *self;
        ahead.skip_spaces();
        let is_colon = ahead.peek() == b':' && (is_in_brackets || is_blank(ahead.peek_at(1)));
        let is_key = is_colon && start >= self.line_start;
        if is_key {
            self.offset = ahead.offset + 1;
        }
        is_key
    }
}

/// Whether the text has no tab, no control character and no line break of Unicode's own.
fn has_usual_characters(text: &str) -> bool {
    let is_usual_ascii = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\r');
    let is_usual = |character: char| match character {
        ..='\u{7f}' => is_usual_ascii(character as u8),
        '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => false,
        _ => !matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}'),
    };
    text.trim_start_matches('\u{feff}').chars().all(is_usual)
}
