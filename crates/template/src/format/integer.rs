//! Integers under the verbs of `printf`.

use inlay_budget::Limit;

use super::spec::Spec;
use super::string::quote;
use crate::utf8::is_printable;
use crate::writer::Writer;

/// Writes `number`, unless the verb does not suit integers.
pub(super) fn write(out: &mut Writer<'_>, number: i128, spec: &Spec) -> Result<bool, Limit> {
    let character = || u32::try_from(number).ok().and_then(char::from_u32);
    let mut buffer = [0; 4];
    let mut spelling = || {
        character()
            .unwrap_or(char::REPLACEMENT_CHARACTER)
            .encode_utf8(&mut buffer)
            .to_owned()
    };
    match spec.verb {
        'v' | 'd' => write_digits::<10>(out, number, spec)?,
        'b' => write_digits::<2>(out, number, spec)?,
        'o' | 'O' => write_digits::<8>(out, number, spec)?,
        'x' | 'X' => write_digits::<16>(out, number, spec)?,
        'c' => spec.pad(out, spelling().as_bytes())?,
        'q' => {
            let mut quoted = out.scratch();
            quote(&mut quoted, spelling().as_bytes(), '\'', spec.plus)?;
            spec.pad(out, quoted.as_bytes())?;
        }
        'U' => write_code_point(out, number as u64, character(), spec)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn write_digits<const RADIX: u64>(
    out: &mut Writer<'_>,
    number: i128,
    spec: &Spec,
) -> Result<(), Limit> {
    let mut buffer = [0; 64];
    let digits = digits::<RADIX>(number.unsigned_abs() as u64, spec.verb == 'X', &mut buffer);
    out.budget().steps(digits.len() / 8)?;
    let sign = spec.sign(number < 0);
    let least_digits = match spec.precision {
        Some(0) if number == 0 => return out.fill(b' ', spec.width),
        Some(precision) => precision,
        None if spec.pads_with_zeros() => spec.width.saturating_sub(sign.len()),
        None => 0,
    };
    let zeros = least_digits.saturating_sub(digits.len());
    let needs_octal_zero = spec.sharp && zeros == 0 && number != 0;
    let prefix = match spec.verb {
        'b' if spec.sharp => "0b",
        'x' if spec.sharp => "0x",
        'X' if spec.sharp => "0X",
        'o' if needs_octal_zero => "0",
        'O' if needs_octal_zero => "0o0",
        'O' => "0o",
        _ => "",
    };
    spec.without_zeros().around(
        out,
        sign.len() + prefix.len() + zeros + digits.len(),
        &|out| {
            out.push(sign)?;
            out.push(prefix)?;
            out.fill(b'0', zeros)?;
            out.push(digits)
        },
    )
}

fn digits<const RADIX: u64>(mut number: u64, upper: bool, buffer: &mut [u8; 64]) -> &[u8] {
    let mut start = buffer.len();
    for place in buffer.iter_mut().rev() {
        let digit = (number % RADIX) as u8;
        *place = match digit {
            ..10 => b'0' + digit,
            _ => digit - 10 + if upper { b'A' } else { b'a' },
        };
        start -= 1;
        number /= RADIX;
        if number == 0 {
            break;
        }
    }
    buffer.get(start..).unwrap_or_default()
}

/// `U+00E9`, or `U+00E9 'é'`.
fn write_code_point(
    out: &mut Writer<'_>,
    code: u64,
    character: Option<char>,
    spec: &Spec,
) -> Result<(), Limit> {
    let mut buffer = [0; 64];
    let digits = digits::<16>(code, true, &mut buffer);
    let mut text = out.scratch();
    text.push("U+")?;
    text.fill(
        b'0',
        spec.precision
            .unwrap_or(0)
            .max(4)
            .saturating_sub(digits.len()),
    )?;
    text.push(digits)?;
    out.budget().steps(super::string::UNICODE_STEPS)?;
    if let Some(character) = character.filter(|&character| spec.sharp && is_printable(character)) {
        text.push(format!(" '{character}'"))?;
    }
    spec.without_zeros().pad(out, text.as_bytes())
}
