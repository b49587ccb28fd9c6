//! Turns results into text: YAML, JSON and diffs.

use inlay_budget::Budget;
use serde_json::Value;
use similar::TextDiff;

/// Text with its control characters spelt out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Indented JSON, with a final line break.
pub fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

/// YAML as kubectl writes it.
pub fn yaml(value: &Value) -> String {
    inlay_yaml::to_string(value, &Budget::times(usize::MAX)).unwrap_or_else(|_| json_as_yaml(value))
}

/// One YAML document for each value.
pub fn yaml_documents(values: &[Value]) -> String {
    values.iter().map(yaml).collect::<Vec<_>>().join("---\n")
}

/// For the few characters that Kubernetes' YAML writer refuses. JSON is YAML once they are escaped.
fn json_as_yaml(value: &Value) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    json(value).chars().map(escape).collect()
}

/// A unified diff of two objects as YAML, each with its heading. It is empty if they are equal.
pub fn diff(before: (&str, &Value), after: (&str, &Value)) -> String {
    let (old, new) = (yaml(before.1), yaml(after.1));
    TextDiff::from_lines(old.as_str(), new.as_str())
        .unified_diff()
        .header(&printable(before.0), &printable(after.0))
        .to_string()
}

/// `1 case`, `2 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
