//! Guesses a kind's plural, which only the cluster knows for sure.

/// The plurals that a kind is likely to have, the usual one first.
pub fn likely_plurals(kind: &str) -> Vec<String> {
    let singular = kind.to_ascii_lowercase();
    let after_consonant = |stem: &&str| !stem.ends_with(['a', 'e', 'i', 'o', 'u']);
    if let Some(stem) = singular.strip_suffix('y').filter(after_consonant) {
        vec![format!("{stem}ies"), format!("{singular}s")]
    } else if singular.ends_with('s') {
        vec![format!("{singular}es"), singular]
    } else if ["x", "z", "ch", "sh"]
        .iter()
        .any(|end| singular.ends_with(end))
    {
        vec![format!("{singular}es"), format!("{singular}s")]
    } else {
        vec![format!("{singular}s")]
    }
}
