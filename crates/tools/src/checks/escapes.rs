//! Finds text that is escaped by hand, as Helm needs it. Inlay stores a printed value as it is.

use inlay_template::{Call, Position, Template};
use inlay_yaml::Style;

use crate::templates::outline::Outline;

const STORED_AS_IT_IS: &str = "Inlay stores a printed value as it is";

pub(super) fn find(template: &Template, outline: &Outline<'_>) -> Vec<(Position, String)> {
    let mut found = Vec::new();
    let quote_around = |call: &Call| match outline.scalar_at(call.position.offset)?.0.style {
        Style::DoubleQuoted => Some('"'),
        Style::SingleQuoted => Some('\''),
        _ => None,
    };
    for call in template.calls("replace") {
        if let (Some(quote), [Some(old), Some(new), ..]) =
            (quote_around(&call), call.arguments.as_slice())
            && is_escape(quote, old, new)
        {
            let message = format!(
                "this replace escapes for YAML's quotes, but {STORED_AS_IT_IS}, escapes included; remove it"
            );
            found.push((call.position, message));
        }
    }
    for call in template.calls("join") {
        if let (Some(quote), [Some(separator), ..]) =
            (quote_around(&call), call.arguments.as_slice())
            && separator.matches(quote).count() >= 2
        {
            let message = format!(
                "this join ends one quoted item and starts the next, but {STORED_AS_IT_IS}, so the \
                 result is one string; print the list with toJson"
            );
            found.push((call.position, message));
        }
    }
    for call in template.calls("printf") {
        if let [Some(format), ..] = call.arguments.as_slice()
            && ['"', '\'']
                .iter()
                .any(|quote| is_wrapped_in(*quote, format))
            && is_whole_value(&call, outline)
        {
            let message = format!(
                "this printf adds quotes for YAML, but {STORED_AS_IT_IS}, quotes included; remove them, or use quote"
            );
            found.push((call.position, message));
        }
    }
    found
}

fn is_escape(quote: char, old: &str, new: &str) -> bool {
    match quote {
        '\'' => (old, new) == ("'", "''"),
        _ => matches!(
            (old, new),
            ("\n", "\\n") | ("\r", "\\r") | ("\t", "\\t") | ("\"", "\\\"") | ("\\", "\\\\")
        ),
    }
}

fn is_wrapped_in(quote: char, format: &str) -> bool {
    format
        .strip_prefix(quote)
        .is_some_and(|rest| rest.ends_with(quote))
}

/// Whether the call is the last step of an action that is a whole unquoted scalar.
fn is_whole_value(call: &Call, outline: &Outline<'_>) -> bool {
    let Position { offset, length, .. } = call.position;
    let found = outline.action_at(offset).zip(outline.scalar_at(offset));
    found.is_some_and(|(action, (scalar, span))| {
        scalar.style == Style::Plain
            && *span == action.range
            && offset + length >= action.code_start + action.code.len()
    })
}
