//! Writes a value in one normal form, for digests.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit, MAX_NESTING};

use crate::quoting::push_quoted;
use crate::{Error, Json};

impl Json {
    /// The text that serde_json writes for this value, whatever its spacing, escapes and order of
    /// keys.
    pub fn normal_text(&self, budget: &Budget) -> Result<String, Error> {
        budget.allocate(self.size())?;
        let mut text = String::with_capacity(self.size());
        write(self, 0, &mut text, budget)?;
        Ok(text)
    }
}

fn write(value: &Json, depth: usize, out: &mut String, budget: &Budget) -> Result<(), Error> {
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    if let Some(members) = value.members(budget)? {
        out.push('{');
        for (index, (key, member)) in members.iter().enumerate() {
            out.extend((index > 0).then_some(','));
            push_quoted(out, key);
            out.push(':');
            write(member, depth + 1, out, budget)?;
        }
        out.push('}');
    } else if let Some(items) = value.items(budget)? {
        out.push('[');
        for (index, item) in items.iter().enumerate() {
            out.extend((index > 0).then_some(','));
            write(item, depth + 1, out, budget)?;
        }
        out.push(']');
    } else {
        match value.as_str() {
            Some(Cow::Borrowed(_)) => value.write_to(out),
            Some(Cow::Owned(text)) => push_quoted(out, &text),
            None => out.push_str(&serde_json::to_string(&value.to_value(budget)?)?),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_normal_text_is_what_serde_json_writes() {
        for text in [
            r#"{ "b" : [ 1.50, 1e2, -0, true, null, {}, [] ], "a": "\u0079\/\n\"é", "\u0061\t": 1 }"#,
            r#"{"a":1,"a":{"z":"\u003c","y":18446744073709551616}}"#,
            r#""plain""#,
        ] {
            let expected = serde_json::from_str::<Value>(text).unwrap().to_string();
            let value = Json::parse(text.to_owned()).unwrap();
            assert_eq!(value.normal_text(&Budget::new()), Ok(expected));
        }
    }
}
