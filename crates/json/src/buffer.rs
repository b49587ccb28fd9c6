//! Valid JSON text, and where its values end.
//!
//! serde_json has already validated the text, so finding a value's end needs only quotes and
//! brackets. One pass records the ends of all long values. After that, the cost of splitting a
//! level does not depend on the size of its children.

use std::cell::OnceCell;
use std::ops::Range;

use inlay_budget::{Budget, Limit};

use crate::bytes::{Word, position};

/// The length from which a value's end is recorded. Shorter values are scanned again.
const LONG: usize = 48;

pub(crate) struct Buffer {
    pub text: String,
    /// The long strings, lists and objects, in the order of their starts.
    long_values: OnceCell<Vec<Range<usize>>>,
}

impl Buffer {
    pub fn new(text: String) -> Self {
        let long_values = OnceCell::new();
        Self { text, long_values }
    }

    /// The end of the value that starts at `start`.
    pub fn value_end(&self, start: usize, budget: &Budget) -> Result<usize, Limit> {
        let bytes = self.text.as_bytes();
        if !matches!(bytes.get(start), Some(b'"' | b'[' | b'{')) {
            let rest = bytes.get(start..).unwrap_or_default().iter();
            let is_literal = |byte: &&u8| !matches!(byte, b',' | b']' | b'}' | ..=b' ');
            return Ok(start + rest.take_while(is_literal).count());
        }
        // Most values are short strings, which are quicker to scan than to look up.
        let near = bytes.get(..start + LONG).unwrap_or(bytes);
        if bytes.get(start) == Some(&b'"')
            && let Some(end) = plain_string_end(near, start)
        {
            return Ok(end);
        }
        let long_values = self.long_values(budget)?;
        let found = long_values.binary_search_by_key(&start, |value| value.start);
        let long = found.ok().and_then(|index| long_values.get(index));
        Ok(long.map_or_else(|| short_value_end(bytes, start), |value| value.end))
    }

    fn long_values(&self, budget: &Budget) -> Result<&[Range<usize>], Limit> {
        if let Some(values) = self.long_values.get() {
            return Ok(values);
        }
        // This scan validates nothing, so it is twice as fast as a parser.
        budget.scan(self.text.len() / 2)?;
        let values = find_long_values(self.text.as_bytes());
        budget.allocate(2 * size_of_val(values.as_slice()))?;
        Ok(self.long_values.get_or_init(|| values))
    }
}

fn find_long_values(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut values: Vec<Range<usize>> = Vec::new();
    let mut open = Vec::new();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                at = string_end(bytes, start);
                if at - start >= LONG {
                    values.push(start..at);
                }
            }
            b'[' | b'{' => {
                open.push(values.len());
                values.push(start..at);
            }
            b']' | b'}' => match open.pop().and_then(|index| values.get_mut(index)) {
                Some(value) if at - value.start >= LONG => value.end = at,
                // Drop the short value. It contains no long value, so it is the last entry.
                _ => drop(values.pop()),
            },
            _ => {}
        }
    }
    values
}

fn short_value_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0_usize);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
        if depth == 0 {
            break;
        }
    }
    at
}

/// The end of the string whose opening quote is at `start`.
#[inline]
pub(crate) fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(special) = next_quote_or_escape(bytes, at) {
        if bytes.get(special) == Some(&b'"') {
            return special + 1;
        }
        at = special + 2;
    }
    bytes.len()
}

/// Like [`string_end`], if the string holds no escape.
#[inline]
pub(crate) fn plain_string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let special = next_quote_or_escape(bytes, start + 1)?;
    (bytes.get(special) == Some(&b'"')).then_some(special + 1)
}

#[inline]
fn next_quote_or_escape(bytes: &[u8], from: usize) -> Option<usize> {
    let marks = |word: Word| word.equal_to(b'"') | word.equal_to(b'\\');
    Some(from + position(bytes.get(from..)?, marks)?)
}
