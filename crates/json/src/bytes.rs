//! Compares and searches text eight bytes at a time, inline. In wasm the standard library takes one
//! or four at a time, and for a short text its function call takes longer than the work.

use std::cmp::Ordering;

const ONES: u64 = u64::MAX / 0xff;

/// Eight bytes of a text, the first in the lowest bits.
#[derive(Clone, Copy)]
pub struct Word(u64);

impl Word {
    /// Marks the bytes below `bound`, which is at most 128. Only the first mark is reliable.
    #[inline]
    pub fn below(self, bound: u8) -> u64 {
        self.0.wrapping_sub(ONES * u64::from(bound)) & !self.0 & (ONES << 7)
    }

    /// Marks the bytes that equal `byte`. Only the first mark is reliable.
    #[inline]
    pub fn equal_to(self, byte: u8) -> u64 {
        Self(self.0 ^ (ONES * u64::from(byte))).below(1)
    }
}

/// The offset of the first byte that `marks` marks.
#[inline]
pub fn position(bytes: &[u8], marks: impl Fn(Word) -> u64) -> Option<usize> {
    let offset = |marks: u64| marks.trailing_zeros() as usize / 8;
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        match marks(Word(u64::from_le_bytes(*word))) {
            0 => rest = after,
            found => return Some(bytes.len() - rest.len() + offset(found)),
        }
    }
    let found = offset(marks(Word(padded(rest))));
    (found < rest.len()).then(|| bytes.len() - rest.len() + found)
}

/// Fewer than eight bytes as a word. Its two halves may overlap.
#[inline]
fn padded(bytes: &[u8]) -> u64 {
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let half = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
        return half(first) | half(last) << (8 * (bytes.len() - 4));
    }
    match *bytes {
        [a, b, c] => u32::from_le_bytes([a, b, c, 0]).into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a] => a.into(),
        _ => 0,
    }
}

/// Whether `text` holds `byte`.
#[inline]
pub fn contains(text: &str, byte: u8) -> bool {
    position(text.as_bytes(), |word| word.equal_to(byte)).is_some()
}

/// Whether `text` holds `part`, which is short. It tests eight offsets at a time for the part's
/// first and last bytes.
pub fn holds(text: &str, part: &str) -> bool {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let (Some(&first), Some(&last)) = (part.first(), part.last()) else {
        return true;
    };
    let is_at = |at: usize| text.get(at..).is_some_and(|rest| rest.starts_with(part));
    let others = |word: &[u8; 8], byte: u8| u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
    let lasts = text.get(part.len() - 1..).unwrap_or_default();
    let mut at = 0;
    for (firsts, lasts) in text.as_chunks().0.iter().zip(lasts.as_chunks().0) {
        let has_both = Word(others(firsts, first) | others(lasts, last)).below(1) != 0;
        if has_both && (at..at + 8).any(is_at) {
            return true;
        }
        at += 8;
    }
    (at..at + 8).any(is_at)
}

/// `one == other`.
#[inline]
pub fn is_same(one: &str, other: &str) -> bool {
    let (ones, one_rest) = one.as_bytes().as_chunks();
    let (others, other_rest) = other.as_bytes().as_chunks();
    let is_same_word =
        |(one, other): (&[u8; 8], &[u8; 8])| u64::from_ne_bytes(*one) == u64::from_ne_bytes(*other);
    one.len() == other.len()
        && padded(one_rest) == padded(other_rest)
        && ones.iter().zip(others).all(is_same_word)
}

/// `one.cmp(other)`. It goes byte by byte, as most keys differ in their first.
#[inline]
pub fn order(one: &str, other: &str) -> Ordering {
    one.bytes().cmp(other.bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_found_where_the_standard_library_finds_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |most| String::from_iter((0..random.usize(..most)).map(|_| random.char('a'..='c')));
        for _ in 0..10_000 {
            let (text, part) = (text(40), text(6));
            assert_eq!(
                holds(&text, &part),
                text.contains(&part),
                "{part} in {text}"
            );
        }
    }

    #[test]
    fn searching_and_comparing_agree_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let letters = ['a', 'a', 'a', 'a', '"', '#', '\0', '\x01', ' ', 'é'];
            let text =
                String::from_iter((0..random.usize(..20)).flat_map(|_| random.choice(letters)));
            let found = position(text.as_bytes(), |word| {
                word.equal_to(b'"') | word.below(b' ')
            });
            assert_eq!(found, text.find(|it| it == '"' || it < ' '), "{text:?}");
            assert_eq!(contains(&text, b'#'), text.contains('#'), "{text:?}");
            for other in [text.replacen('#', "a", 1), format!("{text}\0")] {
                assert_eq!(is_same(&text, &other), text == other, "{text:?}");
            }
        }
    }
}
