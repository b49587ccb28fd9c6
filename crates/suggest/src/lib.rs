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
///
/// A swap of neighbours is one edit, and a change of case is none.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = (name.len() / 3).min(2);
    let lower = name.to_ascii_lowercase();
    let edits = |candidate: &str| strsim::osa_distance(&lower, &candidate.to_ascii_lowercase());
    candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .filter(|&candidate| candidate.len().abs_diff(name.len()) <= allowed && candidate != name)
        .map(|candidate| (edits(candidate), candidate))
        .filter(|&(edits, _)| edits <= allowed)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}
