//! Finds the name that a misspelt one was meant to be.
//!
//! ```
//! assert_eq!(inlay_suggest::nearest("replcas", ["paused", "replicas"]), Some("replicas"));
//! assert_eq!(inlay_suggest::nearest("size", ["paused", "replicas"]), None);
//! ```

/// These bound the cost of one search.
const LONGEST_NAME: usize = 64;
const MOST_CANDIDATES: usize = 1000;

/// The candidate that is fewest edits away from `name`, if any is close. It is never `name` itself.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = (name.len() / 3).min(2);
    candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|&candidate| candidate.len().abs_diff(name.len()) <= allowed && candidate != name)
        .map(|candidate| (distance(name.as_bytes(), candidate.as_bytes()), candidate))
        .filter(|&(edits, _)| edits <= allowed)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// Counts insertions, deletions, substitutions and swaps of neighbours, up to three. Case is free.
fn distance(a: &[u8], b: &[u8]) -> usize {
    (0..3).find(|&edits| is_within(a, b, edits)).unwrap_or(3)
}

fn is_within(a: &[u8], b: &[u8], edits: usize) -> bool {
    let shared = a
        .iter()
        .zip(b)
        .take_while(|(x, y)| x.eq_ignore_ascii_case(y))
        .count();
    let (a, b) = (
        a.get(shared..).unwrap_or_default(),
        b.get(shared..).unwrap_or_default(),
    );
    let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) else {
        return a.len() + b.len() <= edits;
    };
    let Some(left) = edits.checked_sub(1) else {
        return false;
    };
    let swapped = match (after_x, after_y) {
        ([next_x, a @ ..], [next_y, b @ ..]) => {
            x.eq_ignore_ascii_case(next_y)
                && y.eq_ignore_ascii_case(next_x)
                && is_within(a, b, left)
        }
        _ => false,
    };
    swapped
        || is_within(after_x, after_y, left)
        || is_within(after_x, b, left)
        || is_within(a, after_y, left)
}
