//! Writes a text as a JSON string.

/// Checks every byte without stopping early, so that the compiler can vectorise the loop.
#[inline]
fn needs_escapes(text: &str) -> bool {
    let needs_escape = |byte| matches!(byte, ..b' ' | b'"' | b'\\');
    text.bytes()
        .fold(false, |any, byte| any | needs_escape(byte))
}

/// Escapes by hand, which is faster than serde_json for text with many quotes, such as a receipt.
/// serde_json makes a separate copy call for each run between two quotes.
fn escaped(text: &str) -> String {
    if text.bytes().fold(false, |any, byte| any | (byte < b' ')) {
        return serde_json::to_string(text).unwrap_or_default();
    }
    let is_special = |character: char| character == '"' || character == '\\';
    let count = text.bytes().filter(|&byte| is_special(byte.into())).count();
    let mut quoted = String::with_capacity(text.len() + count + 2);
    quoted.push('"');
    for character in text.chars() {
        if is_special(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted.push('"');
    quoted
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_written_as_serde_json_writes_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let characters = (0..random.usize(..6))
                .flat_map(|_| random.choice(['a', '"', '\\', '/', '\n', '\x7f', 'é']));
            let text = String::from_iter(characters);
            let expected = serde_json::to_string(&text).unwrap();
            assert_eq!(
                (quoted_size(&text), quoted(&text)),
                (expected.len(), expected)
            );
        }
    }
}
