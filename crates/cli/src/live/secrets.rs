//! Hides a Secret's values in a diff.

use inlay_tools::fields::Fields;
use serde_json::Value;

/// Tools keep copies of a Secret's data in its annotations, so those are hidden too.
const HIDDEN: [&str; 3] = ["/data", "/stringData", "/metadata/annotations"];

/// Replaces each value as `kubectl diff` does, so that the diff shows only which keys change.
pub fn mask(before: &mut Value, after: &mut Value) {
    for field in HIDDEN {
        let (old, new) = (
            before.pointer(field).cloned(),
            after.pointer(field).cloned(),
        );
        for (object, other, changed) in [
            (&mut *before, new, "*** (before)"),
            (&mut *after, old, "*** (after)"),
        ] {
            for (key, value) in object.map_mut(field).into_iter().flatten() {
                let other = other.as_ref().and_then(|other| other.get(key));
                let differs = other.is_some_and(|other| other != value);
                *value = if differs { changed } else { "***" }.into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_keys_and_their_changes_are_left() {
        let secret = |data: Value, copy: &str| json!({"data": data, "metadata": {"annotations": {"copy": copy}}});
        let mut before = secret(
            json!({"same": "YQ==", "changed": "Yg==", "removed": "Yw=="}),
            "b",
        );
        let mut after = secret(
            json!({"same": "YQ==", "changed": "ZA==", "added": "ZQ=="}),
            "b",
        );
        mask(&mut before, &mut after);
        let old = json!({"same": "***", "changed": "*** (before)", "removed": "***"});
        let new = json!({"same": "***", "changed": "*** (after)", "added": "***"});
        assert_eq!((before, after), (secret(old, "***"), secret(new, "***")));
    }
}
