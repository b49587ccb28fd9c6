//! Breaks a payload: mostly within its templates, else in its structure or its bytes.

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "{{", "}}", "{{ end }}", "{{ else }}", "{{ range 3 }}", "{{ . }}", "{{ toYaml . }}", "(", ")", "|", "$",
    "\"", "'", "`", "\\", "\n", "\r\n", "\t", "  ", "- ", ": ", "? ", "# ", "[", "]", "{", "}", ",", "/", "~",
    "&a ", "*a", "<<: ", "!!binary ", "|+\n", "\n---\n", "$patch: delete", "null", "-1", "1e999",
    "9223372036854775807", "4294967296", "\0", "\u{85}", "\u{feff}", "é", "\u{10ffff}",
];

pub fn damage(payload: &[u8], rng: &mut Rng) -> Result<Vec<u8>> {
    if rng.u8(..10) == 0 {
        let (start, end) = (rng.usize(..payload.len()), rng.usize(..payload.len()));
        return Ok([&payload[..start], &[rng.u8(..)], &payload[end.max(start)..]].concat());
    }
    let mut document: Value = serde_json::from_slice(payload)?;
    let in_template = rng.u8(..3) > 0;
    for _ in 0..rng.u8(1..4) {
        let mut places = Vec::new();
        collect_places(&document, String::new(), in_template, &mut places);
        let place = rng.choice(places);
        if let Some(value) = place.and_then(|place| document.pointer_mut(&place)) {
            *value = match value.as_str() {
                Some(text) if in_template || rng.bool() => edited(text, rng).into(),
                _ => odd_value(rng),
            };
        }
    }
    Ok(serde_json::to_vec(&document)?)
}

/// The pointer to every value, or only to the patches.
fn collect_places(value: &Value, place: String, only_patches: bool, places: &mut Vec<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        let step = key.replace('~', "~0").replace('/', "~1");
        collect_places(member, format!("{place}/{step}"), only_patches, places);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect_places(item, format!("{place}/{index}"), only_patches, places);
    }
    if !only_patches || (place.ends_with("patch") && value.is_string()) {
        places.push(place);
    }
}

/// The text with a few characters dropped, repeated or replaced.
fn edited(text: &str, rng: &mut Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    let start = rng.usize(..=characters.len());
    let end = characters.len().min(start + rng.usize(..8));
    let replacement = match rng.u8(..4) {
        0 => Vec::new(),
        1 => characters[start..end].repeat(rng.usize(2..200)),
        _ => FRAGMENTS[rng.usize(..FRAGMENTS.len())].chars().collect(),
    };
    characters.splice(start..end, replacement);
    characters.into_iter().collect()
}

fn odd_value(rng: &mut Rng) -> Value {
    let deep = (0..110).fold(json!(0), |value, _| json!([value]));
    let mut values = json!([null, true, -1, 1e308, u64::MAX, "", [], {}, [null], {"": {}}, deep]);
    let count = values.as_array().map_or(1, Vec::len);
    values[rng.usize(..count)].take()
}
