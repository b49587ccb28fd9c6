//! Finds the definitions in shared text without parsing them.

use std::collections::BTreeMap;

use inlay_budget::{Budget, Limit};
use memchr::memmem::Finder;

use super::literal;
use crate::value::Key;

/// The memory charged for a name in the outline, besides its bytes.
const NAME_SIZE: usize = 128;

/// For each name, the offset of every `define` that gives it, or that holds a `block` which does.
pub(crate) type Outline = BTreeMap<Key, Vec<usize>>;

/// Text that does not parse gives an outline too, whose definitions then fail to parse.
pub(crate) fn outline(source: &str, budget: &Budget) -> Result<Outline, Limit> {
    budget.scan(source.len())?;
    let openings = Finder::new("{{");
    let mut outline = Outline::new();
    let (mut rest, mut enclosing) = (source, None);
    while let Some(found) = openings.find(rest.as_bytes()) {
        budget.steps(2)?;
        let start = source.len() - rest.len() + found;
        let action = rest.get(found + 2..).unwrap_or_default();
        let action = action
            .strip_prefix('-')
            .unwrap_or(action)
            .trim_ascii_start();
        if let Some(comment) = action.strip_prefix("/*") {
            rest = comment.split_once("*/").unwrap_or_default().1;
            continue;
        }
        let defined = name_after("define", action).inspect(|_| enclosing = Some(start));
        if let Some((name, offset)) = defined
            .or_else(|| name_after("block", action))
            .zip(enclosing)
        {
            budget.allocate(NAME_SIZE + name.len())?;
            outline.entry(name).or_default().push(offset);
        }
        rest = after_action(action);
    }
    Ok(outline)
}

fn name_after(keyword: &str, action: &str) -> Option<Key> {
    let rest = action.strip_prefix(keyword)?.trim_ascii_start();
    let length = rest
        .starts_with(['"', '`'])
        .then(|| quoted_length(rest.as_bytes()))?;
    literal::string(rest.get(..length)?).map(Key::from)
}

/// What follows the `}}` that closes the action.
fn after_action(action: &str) -> &str {
    let mut rest = action.as_bytes();
    loop {
        let length = match rest {
            [] | [b'}', b'}', ..] => break,
            [b'"' | b'`' | b'\'', ..] => quoted_length(rest),
            _ => 1,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    action
        .get(action.len() - rest.len() + 2..)
        .unwrap_or_default()
}

/// The length of the quoted text that starts `text`, with both its quotes.
fn quoted_length(text: &[u8]) -> usize {
    let quote = text.first();
    let mut bytes = text.iter().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        if Some(byte) == quote {
            return index + 1;
        } else if *byte == b'\\' && quote != Some(&b'`') {
            bytes.next();
        }
    }
    text.len()
}
