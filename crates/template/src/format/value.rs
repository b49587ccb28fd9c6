//! One value of any type under one verb.

use super::spec::Spec;
use super::{float, integer, string};
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::value::{Data, Depth, List, Map, Str, Value};
use crate::writer::Writer;

/// The steps of printing one value, besides its digits or characters.
const VALUE_STEPS: usize = 2;

/// What `toString` gives: Go's `%v`.
pub(crate) fn to_text(value: &Value, mut out: Writer<'_>) -> Result<Str> {
    if let Some(string) = value.as_string() {
        return Ok(string.clone());
    }
    write_value(&mut out, value)?;
    Ok(out.finish())
}

/// Writes Go's `%v`.
pub(crate) fn write_value(out: &mut Writer<'_>, value: &Value) -> Result<()> {
    write_argument(out, value, &Spec::PLAIN)
}

/// Go's `Sprint`, which puts a space between two values if neither is a string.
pub(crate) fn write_all(out: &mut Writer<'_>, values: &[Value]) -> Result<()> {
    let mut follows_string = true;
    for value in values {
        let is_string = value.as_string().is_some();
        if !is_string && !follows_string {
            out.push(" ")?;
        }
        write_value(out, value)?;
        follows_string = is_string;
    }
    Ok(())
}

pub(super) fn write_argument(out: &mut Writer<'_>, value: &Value, spec: &Spec) -> Result<()> {
    match spec.verb {
        'v' | 'T' if value.is_nil() => Ok(spec.pad(out, b"<nil>")?),
        'T' => Ok(string::write_plain(
            out,
            value.type_name().as_bytes(),
            spec,
        )?),
        'p' if !value.is_nil() && value.holds_values() => {
            Err(Error::evaluation("an address cannot be printed"))
        }
        verb if verb == 'w' || value.is_nil() => write_bad_verb(out, value, spec),
        _ => write(out, value, spec, Depth::default()),
    }
}

fn write(out: &mut Writer<'_>, value: &Value, spec: &Spec, depth: Depth) -> Result<()> {
    let budget = out.budget();
    budget.steps(VALUE_STEPS)?;
    match &value.0 {
        Data::List(list) => write_list(out, list, value.type_name(), spec, depth.deeper(budget)?),
        Data::Map(map) => write_map(out, map, value.type_name(), spec, depth.deeper(budget)?),
        _ => write_scalar(out, value, spec),
    }
}

fn write_scalar(out: &mut Writer<'_>, value: &Value, spec: &Spec) -> Result<()> {
    let suits_verb = match (&value.0, value.as_integer()) {
        (Data::Object(object), _) if "vsxXq".contains(spec.verb) && !spec.go_syntax => {
            string::write(out, object.charged_text(out.budget())?.as_bytes(), spec)?
        }
        (Data::Uint8(_) | Data::Uint64(_), Some(number)) if spec.go_syntax && spec.verb == 'v' => {
            integer::write(
                out,
                number,
                &Spec {
                    verb: 'x',
                    sharp: true,
                    ..*spec
                },
            )?
        }
        (_, Some(number)) => integer::write(out, number, spec)?,
        (Data::Object(_), None) => {
            return Err(Error::evaluation(format!(
                "{} can be printed only as text",
                value.described()
            )));
        }
        (Data::String(text), _) if spec.leaves_text_as_it_is() => return Ok(out.push_string(text)?),
        (Data::String(text), _) => string::write(out, text, spec)?,
        (Data::Float(number), _) => float::write(out, *number, spec)?,
        (Data::Bool(truth), _) if matches!(spec.verb, 't' | 'v') => {
            return Ok(spec.pad(out, if *truth { b"true" } else { b"false" })?);
        }
        (Data::Missing(_) | Data::Nil(_), _) => {
            return Ok(out.push(if spec.go_syntax {
                "interface {}(nil)"
            } else {
                "<nil>"
            })?);
        }
        _ => false,
    };
    if suits_verb {
        Ok(())
    } else {
        write_bad_verb(out, value, spec)
    }
}

/// Go reports a verb that does not suit its value in the text: `%!d(string=a)`.
fn write_bad_verb(out: &mut Writer<'_>, value: &Value, spec: &Spec) -> Result<()> {
    if out.formatting.is_redacting.get() && !value.is_nil() {
        return write_value(out, value);
    }
    spec.write_complaint(out, "(")?;
    let is_named_integer =
        matches!(&value.0, Data::Object(object) if object.as_integer().is_some());
    let verb = if is_named_integer { 'd' } else { 'v' };
    write_with_type(out, value, &Spec { verb, ..*spec })?;
    Ok(out.push(")")?)
}

pub(super) fn write_with_type(out: &mut Writer<'_>, value: &Value, spec: &Spec) -> Result<()> {
    out.push(value.type_name())?;
    if !value.is_nil() {
        out.push("=")?;
        write(out, value, spec, Depth::default())?;
    }
    Ok(())
}

/// Opens a list or a map, and gives the texts that separate its items and close it.
fn open(
    out: &mut Writer<'_>,
    plain: &str,
    type_name: &str,
    is_nil: bool,
    spec: &Spec,
) -> Result<[&'static str; 2]> {
    if !spec.go_syntax {
        out.push(plain)?;
        return Ok([" ", "]"]);
    }
    out.push(type_name)?;
    out.push(if is_nil { "(nil" } else { "{" })?;
    Ok([", ", if is_nil { ")" } else { "}" }])
}

fn write_list(
    out: &mut Writer<'_>,
    list: &List,
    type_name: &str,
    spec: &Spec,
    depth: Depth,
) -> Result<()> {
    match list.items().len() {
        0 => {}
        1 => out.formatting.flag(FlawKind::SingleItemList),
        _ => out.formatting.flag(FlawKind::ListNotation),
    }
    let [separator, closing] = open(out, "[", type_name, list.is_nil(), spec)?;
    for (index, item) in list.items().iter().enumerate() {
        out.push(if index > 0 { separator } else { "" })?;
        write(out, item, spec, depth)?;
    }
    Ok(out.push(closing)?)
}

fn write_map(
    out: &mut Writer<'_>,
    map: &Map,
    type_name: &str,
    spec: &Spec,
    depth: Depth,
) -> Result<()> {
    out.formatting.flag(FlawKind::MapNotation);
    let [separator, closing] = open(out, "map[", type_name, map.is_nil(), spec)?;
    for (index, (key, item)) in map.entries(out.budget())?.into_iter().enumerate() {
        out.push(if index > 0 { separator } else { "" })?;
        write(out, &Str::from(key).into(), spec, depth)?;
        out.push(":")?;
        write(out, &item, spec, depth)?;
    }
    Ok(out.push(closing)?)
}
