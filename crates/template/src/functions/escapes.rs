//! Go's escapers for HTML, JavaScript and URL queries.

use super::{Context, Rest};
use crate::error::{Error, Result};
use crate::format::write_all;
use crate::utf8::is_printable;
use crate::value::{Str, Value};
use crate::writer::Escape;

functions! {
    "html" => html,
    "js" => js,
    "urlquery" => url_query,
}

/// The steps of a character's test for being printable, or of writing its escape.
const ESCAPE_STEPS: usize = 20;

fn html(context: &Context, values: Rest<Value>) -> Result<Str> {
    escaped(
        context,
        values,
        |byte| !b"\0\"'&<>".contains(&byte),
        &|out, character, _| {
            out.push(match character {
                '"' => "&#34;",
                '\'' => "&#39;",
                '&' => "&amp;",
                '<' => "&lt;",
                '>' => "&gt;",
                _ => "\u{fffd}",
            })
        },
    )
}

fn js(context: &Context, values: Rest<Value>) -> Result<Str> {
    let is_plain = |byte| (b' '..=0x7f).contains(&byte) && !b"\\'\"<>&=".contains(&byte);
    escaped(context, values, is_plain, &|out, character, spelling| {
        out.budget().steps(ESCAPE_STEPS)?;
        out.flag_if_invalid(character, spelling);
        match (character, spelling) {
            ('\\' | '\'' | '"', &[byte]) => out.push([b'\\', byte]),
            _ if !character.is_ascii() && is_printable(character) => out.push(spelling),
            _ => out.push(format!("\\u{:04X}", u32::from(character))),
        }
    })
}

fn url_query(context: &Context, values: Rest<Value>) -> Result<Str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    escaped(context, values, is_plain, &|out, character, spelling| {
        if character == ' ' {
            return out.push("+");
        }
        out.budget().steps(3 * spelling.len())?;
        spelling
            .iter()
            .try_for_each(|byte| out.push(format!("%{byte:02X}")))
    })
}

fn escaped(
    context: &Context,
    Rest(values): Rest<Value>,
    is_plain: fn(u8) -> bool,
    escape: &Escape<'_>,
) -> Result<Str> {
    // Go would escape the words `<no value>`.
    if values.iter().any(Value::is_nil) {
        return Err(Error::evaluation("there is no value to escape"));
    }
    let mut text = context.writer();
    write_all(&mut text, &values)?;
    context.budget.scan(text.len().saturating_mul(2))?;
    let mut out = context.writer();
    out.push_escaped(text.as_bytes(), is_plain, escape)?;
    Ok(out.finish())
}
