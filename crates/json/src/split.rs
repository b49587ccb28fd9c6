//! Splits one level of a JSON container into the texts of its children.

use std::ops::Range;
use std::rc::Rc;

use inlay_budget::Budget;

use crate::buffer::{Buffer, plain_string_end, string_end};
use crate::{Error, SortedMembers, bytes};

/// The memory of one child's node, key and slot.
const CHILD_SIZE: usize = 112;
/// The cost of finding one child's end.
const CHILD_STEPS: usize = 3;

/// The items of the list at `range`, each made by `child` from its own range.
pub(crate) fn items<T>(
    buffer: &Buffer,
    range: Range<usize>,
    child: impl Fn(Range<usize>) -> T,
    budget: &Budget,
) -> Result<Vec<T>, Error> {
    let mut cursor = Cursor::inside(buffer, range, budget);
    let mut items = Vec::new();
    while cursor.finds_more() {
        items.push(child(cursor.value()?));
    }
    Ok(items)
}

/// Like [`items`], for an object.
pub(crate) fn members<T>(
    buffer: &Buffer,
    range: Range<usize>,
    child: impl Fn(Range<usize>) -> T,
    budget: &Budget,
) -> Result<SortedMembers<T>, Error> {
    let mut cursor = Cursor::inside(buffer, range, budget);
    let mut members = Vec::with_capacity((cursor.end - cursor.at).div_ceil(16).min(8));
    while cursor.finds_more() {
        let key = cursor.key()?;
        cursor.finds_more();
        members.push((key, child(cursor.value()?)));
    }
    if members.is_sorted_by(|one, next| bytes::order(&one.0, &next.0).is_lt()) {
        return Ok(SortedMembers(members));
    }
    let key_bytes: usize = members.iter().map(|(key, _)| key.len()).sum();
    let rounds = members.len().ilog2() as usize;
    budget.steps((2 * members.len() + key_bytes / 16).saturating_mul(rounds))?;
    Ok(members.into_iter().collect())
}

struct Cursor<'a> {
    buffer: &'a Buffer,
    at: usize,
    end: usize,
    budget: &'a Budget,
}

impl<'a> Cursor<'a> {
    fn inside(buffer: &'a Buffer, range: Range<usize>, budget: &'a Budget) -> Self {
        Self {
            buffer,
            at: range.start + 1,
            end: range.end,
            budget,
        }
    }

    /// Skips spaces and separators, and tells whether the container goes on.
    fn finds_more(&mut self) -> bool {
        let bytes = self.buffer.text.as_bytes();
        while let Some(b',' | b':' | ..=b' ') = bytes.get(self.at) {
            self.at += 1;
        }
        self.at + 1 < self.end
    }

    fn key(&mut self) -> Result<Rc<str>, Error> {
        let (text, start) = (&self.buffer.text, self.at);
        let plain_end = plain_string_end(text.as_bytes(), start);
        self.at = plain_end.unwrap_or_else(|| string_end(text.as_bytes(), start));
        self.budget.scan(self.at - start)?;
        self.budget.allocate(self.at - start)?;
        if let Some(end) = plain_end {
            return Ok(text.get(start + 1..end - 1).unwrap_or_default().into());
        }
        let quoted = text.get(start..self.at).unwrap_or_default();
        Ok(serde_json::from_str::<String>(quoted)?.into())
    }

    fn value(&mut self) -> Result<Range<usize>, Error> {
        self.budget.steps(CHILD_STEPS)?;
        self.budget.allocate(CHILD_SIZE)?;
        let start = self.at;
        self.at = self.buffer.value_end(start, self.budget)?;
        Ok(start..self.at)
    }
}
