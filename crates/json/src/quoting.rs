//! Writes a text as a JSON string.

/// Looks at every byte, which lets the compiler take many at once.
#[inline]
fn needs_escapes(text: &str) -> bool {
    let needs_escape = |byte| matches!(byte, ..b' ' | b'"' | b'\\');
    text.bytes()
        .fold(false, |any, byte| any | needs_escape(byte))
}

fn escaped(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

#[inline]
pub(crate) fn quoted_size(text: &str) -> usize {
    match needs_escapes(text) {
        true => escaped(text).len(),
        false => text.len() + 2,
    }
}

pub(crate) fn push_quoted(out: &mut String, text: &str) {
    if needs_escapes(text) {
        return out.push_str(&escaped(text));
    }
    out.push('"');
    out.push_str(text);
    out.push('"');
}

pub(crate) fn quoted(text: &str) -> String {
    match needs_escapes(text) {
        true => escaped(text),
        false => ["\"", text, "\""].concat(),
    }
}
