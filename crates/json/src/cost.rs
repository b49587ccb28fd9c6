//! What a tree would cost, measured on the text before any of it is built.

use inlay_budget::{Limit, MAX_NESTING};

/// A map's first entry allocates a whole B-tree node.
const MAP_SIZE: usize = 448;
/// The memory of one value, with its key and its allocation headers.
const VALUE_SIZE: usize = 64;

/// Estimates the bytes that valid JSON `text` takes as a tree, such as a `serde_json::Value`.
///
/// Fails if the text nests deeper than [`MAX_NESTING`].
pub fn tree_size(text: &str) -> Result<usize, Limit> {
    let mut size = text.len();
    let mut depth = 0_usize;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes),
            b'{' | b'[' => {
                depth += 1;
                if depth > MAX_NESTING {
                    return Err(Limit::Nesting);
                }
                let container = if byte == b'{' { MAP_SIZE } else { VALUE_SIZE };
                size = size.saturating_add(container);
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => size = size.saturating_add(VALUE_SIZE),
            _ => {}
        }
    }
    Ok(size)
}

fn skip_string(bytes: &mut std::str::Bytes<'_>) {
    while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
        bytes.next();
    }
}
