//! Text that is charged before it grows, and knows its column.

use inlay_budget::{Budget, Limit};

use super::style::is_break;

pub(super) struct Output<'a> {
    text: String,
    /// The capacity that has been charged.
    room: usize,
    column: usize,
    budget: &'a Budget,
}

impl<'a> Output<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            text: String::new(),
            room: 0,
            column: 0,
            budget,
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn budget(&self) -> &Budget {
        self.budget
    }

    /// The characters on the current line.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Appends text that holds no line break.
    pub fn push(&mut self, text: &str) -> Result<(), Limit> {
        self.reserve(text.len())?;
        self.text.push_str(text);
        self.column += text.chars().count();
        Ok(())
    }

    pub fn push_char(&mut self, character: char) -> Result<(), Limit> {
        self.reserve(character.len_utf8())?;
        self.text.push(character);
        self.column = if is_break(character) {
            0
        } else {
            self.column + 1
        };
        Ok(())
    }

    /// Ends the current line, unless it is empty, and indents the next.
    pub fn start_line(&mut self, indent: usize) -> Result<(), Limit> {
        if self.column > 0 {
            self.push_char('\n')?;
        }
        self.budget.scan(indent)?;
        self.reserve(indent)?;
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
        Ok(())
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Limit> {
        let needed = self.text.len() + bytes;
        if needed > self.room {
            self.room = needed.max(2 * self.room).max(64);
            self.budget.allocate(self.room)?;
            self.text.reserve_exact(self.room - self.text.len());
        }
        Ok(())
    }
}
