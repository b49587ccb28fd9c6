//! A fast reader for the YAML that people and `toYaml` usually write.
//!
//! It reads one document of maps, lists and scalars, in block or flow style. It declines all else:
//! anchors, tags, tabs, further documents and every mistake. libyaml then reads the text, so
//! errors have one source. A test holds both readers to the same trees.

mod block_scalar;
mod cursor;
mod scalar;
#[cfg(test)]
mod tests;

use std::ops::Range;

use inlay_budget::{Budget, MAX_NESTING};

use crate::{Content, Entry, Node, Scalar, Style};
use cursor::Cursor;

/// A node in a list of the exact length, and the header of its allocation, in the module.
const NODE_BYTES: usize = 56;
const STEPS_PER_NODE: usize = 2;
/// libyaml does not look further than 1,024 characters for a key's colon.
const LONGEST_KEY: usize = 1000;

/// The document in `text`, or `None` if libyaml has to read it.
pub(crate) fn read(text: &str, budget: &Budget) -> Option<Node> {
    budget.scan(text.len().saturating_mul(2)).ok()?;
    let mut reader = Reader {
        cursor: Cursor::at_document(text)?,
        budget,
        depth: 0,
        items: Vec::new(),
        entries: Vec::new(),
    };
    let root = reader.node(0, true)?;
    reader.cursor.is_at_end().then_some(root)
}

struct Reader<'t> {
    cursor: Cursor<'t>,
    budget: &'t Budget,
    depth: usize,
    /// The children of all open collections. Each collection takes its own when it ends.
    items: Vec<Node>,
    entries: Vec<Entry>,
}

impl Reader<'_> {
    /// Reads a node outside brackets, and moves to the first token on a later line.
    ///
    /// `margin` is the least column of the node's further lines. A node that follows its key on
    /// the same line may not open a block.
    fn node(&mut self, margin: usize, may_open_block: bool) -> Option<Node> {
        let column = self.cursor.column();
        let node = match self.cursor.peek() {
            b'-' if self.cursor.is_at_dash() => {
                return may_open_block.then(|| self.block_list(column))?;
            }
            b'[' | b'{' => self.flow_node()?,
            b'|' | b'>' => {
                let (span, scalar) = block_scalar::read(&mut self.cursor, margin)?;
                self.scalar(span, scalar)?
            }
            _ => {
                let (mut span, mut scalar) = scalar::read(&mut self.cursor, false)?;
                if self.cursor.skip_colon(span.start, false) {
                    let key = self.key(span, scalar).filter(|_| may_open_block)?;
                    return self.block_map(column, key);
                }
                if scalar.style == Style::Plain {
                    span.end = scalar::fold(&mut self.cursor, margin, &mut scalar.text, span.end);
                }
                self.scalar(span, scalar)?
            }
        };
        let is_on_later_line = self.cursor.skip_to_token()? || self.cursor.is_at_end();
        is_on_later_line.then_some(node)
    }

    /// The cursor is after the colon of the first key.
    fn block_map(&mut self, column: usize, mut key: Node) -> Option<Node> {
        let (start, first) = (key.span.start, self.entries.len());
        self.open()?;
        loop {
            let value = self.block_value(column, true)?;
            let end = value.span.end;
            self.push_entry(key, value)?;
            if self.cursor.is_at_end() || self.cursor.column() < column {
                let entries = self.entries.split_off(first);
                return self.close(start..end, Content::Mapping(entries));
            }
            key = self.next_key(column)?;
        }
    }

    fn next_key(&mut self, column: usize) -> Option<Node> {
        (self.cursor.column() == column).then_some(())?;
        let (span, scalar) = scalar::read(&mut self.cursor, false)?;
        self.cursor.skip_colon(span.start, false).then_some(())?;
        self.key(span, scalar)
    }

    fn block_list(&mut self, column: usize) -> Option<Node> {
        let (start, first) = (self.cursor.offset(), self.items.len());
        self.open()?;
        loop {
            self.cursor.skip(1);
            let item = self.block_value(column, false)?;
            let end = item.span.end;
            self.push_item(item)?;
            if self.cursor.column() != column || !self.cursor.is_at_dash() {
                let items = self.items.split_off(first);
                return self.close(start..end, Content::Sequence(items));
            }
        }
    }

    /// What follows a colon or a dash in a collection at `column`.
    fn block_value(&mut self, column: usize, follows_key: bool) -> Option<Node> {
        let start = self.cursor.offset();
        let is_on_later_line = self.cursor.skip_to_token()?;
        if self.cursor.is_at_end() {
            self.scalar(start..start, Scalar::plain(""))
        } else if !is_on_later_line {
            self.node(column + 1, !follows_key)
        } else if self.cursor.column() > column {
            self.node(column + 1, true)
        } else if follows_key && self.cursor.column() == column && self.cursor.is_at_dash() {
            self.block_list(column)
        } else {
            self.scalar(start..start, Scalar::plain(""))
        }
    }

    /// Reads a node inside brackets, or the brackets themselves.
    fn flow_node(&mut self) -> Option<Node> {
        let closing = match self.cursor.peek() {
            b'[' => b']',
            b'{' => b'}',
            _ => {
                let (span, scalar) = scalar::read(&mut self.cursor, true)?;
                return self.scalar(span, scalar);
            }
        };
        let start = self.cursor.offset();
        let (first_item, first_entry) = (self.items.len(), self.entries.len());
        self.open()?;
        self.cursor.skip(1);
        self.cursor.skip_to_token()?;
        while self.cursor.peek() != closing {
            self.flow_child(closing == b'}')?;
            self.cursor.skip_to_token()?;
            if self.cursor.peek() != closing {
                (self.cursor.peek() == b',').then(|| self.cursor.skip(1))?;
                self.cursor.skip_to_token()?;
            }
        }
        self.cursor.skip(1);
        let content = match closing {
            b']' => Content::Sequence(self.items.split_off(first_item)),
            _ => Content::Mapping(self.entries.split_off(first_entry)),
        };
        self.close(start..self.cursor.offset(), content)
    }

    fn flow_child(&mut self, has_key: bool) -> Option<()> {
        if !has_key {
            let item = self.flow_node()?;
            return self.push_item(item);
        }
        let (span, scalar) = scalar::read(&mut self.cursor, true)?;
        self.cursor.skip_colon(span.start, true).then_some(())?;
        let key = self.key(span, scalar)?;
        self.cursor.skip_to_token()?;
        let value = self.flow_node()?;
        self.push_entry(key, value)
    }

    /// The cursor is after the key's colon.
    fn key(&self, span: Range<usize>, scalar: Scalar) -> Option<Node> {
        let is_ordinary = scalar.text != "<<" && self.cursor.offset() - span.start <= LONGEST_KEY;
        self.scalar(span, scalar).filter(|_| is_ordinary)
    }

    fn scalar(&self, span: Range<usize>, scalar: Scalar) -> Option<Node> {
        self.charge(scalar.text.capacity())?;
        let content = Content::Scalar(scalar);
        Some(Node { span, content })
    }

    fn push_item(&mut self, item: Node) -> Option<()> {
        self.charge_growth(&self.items, 1)?;
        self.items.push(item);
        Some(())
    }

    fn push_entry(&mut self, key: Node, value: Node) -> Option<()> {
        self.charge_growth(&self.entries, 2)?;
        let merged = false;
        self.entries.push(Entry { key, value, merged });
        Some(())
    }

    fn open(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_NESTING).then_some(())
    }

    fn close(&mut self, span: Range<usize>, content: Content) -> Option<Node> {
        self.depth -= 1;
        self.charge(0)?;
        Some(Node { span, content })
    }

    fn charge(&self, text_bytes: usize) -> Option<()> {
        self.budget.steps(STEPS_PER_NODE).ok()?;
        self.budget.allocate(NODE_BYTES + text_bytes).ok()
    }

    /// A full stack doubles.
    fn charge_growth<T>(&self, stack: &Vec<T>, nodes_each: usize) -> Option<()> {
        if stack.len() < stack.capacity() {
            return Some(());
        }
        let bytes = 2 * stack.len() * nodes_each * NODE_BYTES;
        self.budget.allocate(bytes).ok()
    }
}
