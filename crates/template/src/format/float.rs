//! Floats under the verbs of `printf`, and in JSON.

use inlay_budget::{Budget, Limit};

use super::spec::Spec;
use crate::writer::Writer;

/// Past this many digits every float has only zeros.
const MOST_EXACT_DIGITS: usize = 1100;
/// The steps of finding a float's shortest digits.
const FLOAT_STEPS: usize = 25;
/// The steps of one digit when a fixed number of them is asked for, which can take long division.
const EXACT_DIGIT_STEPS: usize = 5;
/// From here on JSON has an exponent too.
const LARGEST_IN_DIGITS: f64 = 1e21;
const FRACTION_BITS: u32 = 52;

/// Writes `number`, unless the verb does not suit floats.
pub(super) fn write(out: &mut Writer<'_>, number: f64, spec: &Spec) -> Result<bool, Limit> {
    if !"vbeEfFgGxX".contains(spec.verb) {
        return Ok(false);
    }
    let sign = spec.sign(number.is_sign_negative() && !number.is_nan());
    if !number.is_finite() {
        let sign = if sign.is_empty() && number.is_infinite() {
            "+"
        } else {
            sign
        };
        let name = if number.is_nan() { "NaN" } else { "Inf" };
        spec.without_zeros()
            .pad(out, [sign, name].concat().as_bytes())?;
        return Ok(true);
    }
    let is_whole = number.fract() == 0.0 && number.abs() < LARGEST_IN_DIGITS;
    let is_default_form = spec.verb == 'v' && spec.precision.is_none() && !spec.sharp;
    let text = if is_whole && is_default_form && out.formatting.keeps_values_exact {
        out.budget().steps(FLOAT_STEPS)?;
        let (mantissa, exponent) = shortest(number.abs());
        positional(&mantissa, exponent)
    } else {
        magnitude(number.abs(), spec, out.budget())?
    };
    let zeros = if spec.pads_with_zeros() {
        spec.width.saturating_sub(sign.len() + text.len())
    } else {
        0
    };
    spec.around(out, sign.len() + zeros + text.len(), &|out| {
        out.push(sign)?;
        out.fill(b'0', zeros)?;
        out.push(&text)
    })?;
    Ok(true)
}

/// Writes a finite number as Go's `encoding/json` does.
pub(crate) fn write_json_float(out: &mut Writer<'_>, number: f64) -> Result<(), Limit> {
    out.budget().steps(FLOAT_STEPS)?;
    out.push(if number.is_sign_negative() { "-" } else { "" })?;
    let (mantissa, exponent) = shortest(number.abs());
    if (-6..21).contains(&exponent) {
        return out.push(positional(&mantissa, exponent));
    }
    out.push(format!("{mantissa}e{exponent:+}"))
}

fn magnitude(number: f64, spec: &Spec, budget: &Budget) -> Result<String, Limit> {
    let precision = spec.precision.or("eEfF".contains(spec.verb).then_some(6));
    budget.steps(FLOAT_STEPS)?;
    if let Some(precision) = precision {
        let whole_digits = binary_parts(number).1.unsigned_abs() as usize / 3;
        budget.steps((precision.min(MOST_EXACT_DIGITS) + whole_digits) * EXACT_DIGIT_STEPS)?;
        budget.allocate(precision * 2)?;
    }
    let (mut mantissa, exponent) = match spec.verb {
        'b' => {
            let (mantissa, exponent) = binary_parts(number);
            return Ok(format!(
                "{mantissa}p{:+}",
                exponent - FRACTION_BITS.cast_signed()
            ));
        }
        'e' | 'E' => with_exponent(scientific(number, precision)),
        'f' | 'F' => (fixed(number, precision.unwrap_or(0)), String::new()),
        'x' | 'X' => hexadecimal(number, precision),
        _ => general(number, precision),
    };
    if spec.sharp {
        let least_digits = if "vgGx".contains(spec.verb) {
            precision.unwrap_or(6)
        } else {
            0
        };
        keep_point_and_zeros(&mut mantissa, least_digits);
    }
    mantissa += &exponent;
    if spec.verb.is_ascii_uppercase() {
        mantissa.make_ascii_uppercase();
    }
    Ok(mantissa)
}

/// The mantissa, with `precision` digits after its point or as few as identify it, and the exponent.
fn scientific(number: f64, precision: Option<usize>) -> (String, i32) {
    let Some(precision) = precision else {
        return shortest(number);
    };
    let text = format!("{number:.*e}", precision.min(MOST_EXACT_DIGITS));
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (
        with_inexact_zeros(mantissa.to_owned(), precision),
        exponent.parse().unwrap_or(0),
    )
}

/// `serde_json` breaks a tie in the last digit to even, as Go does; the standard library does not.
fn shortest(number: f64) -> (String, i32) {
    let text = serde_json::Value::from(number).to_string();
    let (decimal, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    let Some((first, rest)) = significant.trim_end_matches('0').split_at_checked(1) else {
        return ("0".to_owned(), 0);
    };
    let shift = significant.len() as i32 - fraction.len() as i32 - 1;
    let point = if rest.is_empty() { "" } else { "." };
    (
        [first, point, rest].concat(),
        exponent.parse().unwrap_or(0) + shift,
    )
}

fn fixed(number: f64, precision: usize) -> String {
    with_inexact_zeros(
        format!("{number:.*}", precision.min(MOST_EXACT_DIGITS)),
        precision,
    )
}

fn with_inexact_zeros(mut digits: String, precision: usize) -> String {
    digits.extend((MOST_EXACT_DIGITS..precision).map(|_| '0'));
    digits
}

fn with_exponent((mantissa, exponent): (String, i32)) -> (String, String) {
    (mantissa, format!("e{exponent:+03}"))
}

/// `%g`: scientific for very small and large numbers, with no trailing zeros.
fn general(number: f64, precision: Option<usize>) -> (String, String) {
    let significant = precision.map(|precision| precision.clamp(1, MOST_EXACT_DIGITS));
    let (mantissa, exponent) = scientific(number, significant.map(|digits| digits - 1));
    let mantissa = without_trailing_zeros(&mantissa);
    if !(-4..significant.map_or(6, |digits| digits as i32)).contains(&exponent) {
        return with_exponent((mantissa.to_owned(), exponent));
    }
    (positional(mantissa, exponent), String::new())
}

/// The same digits with no exponent.
fn positional(mantissa: &str, exponent: i32) -> String {
    let whole_digits = usize::try_from(exponent + 1).unwrap_or(0);
    let mut digits = mantissa.replace('.', "");
    if exponent < 0 {
        let zeros: String = (exponent..-1).map(|_| '0').collect();
        digits = format!("0.{zeros}{digits}");
    } else if digits.len() > whole_digits {
        digits.insert(whole_digits, '.');
    } else {
        digits.extend((digits.len()..whole_digits).map(|_| '0'));
    }
    digits
}

fn without_trailing_zeros(mantissa: &str) -> &str {
    if mantissa.contains('.') {
        mantissa.trim_end_matches('0').trim_end_matches('.')
    } else {
        mantissa
    }
}

/// The number as `mantissa` × 2^(`exponent` - 52).
fn binary_parts(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << FRACTION_BITS) - 1);
    match (number.to_bits() >> FRACTION_BITS) as i32 {
        0 => (fraction, -1022),
        biased => (fraction | 1 << FRACTION_BITS, biased - 1023),
    }
}

fn hexadecimal(number: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = FRACTION_BITS as usize / 4;
    let (mut mantissa, mut exponent) = binary_parts(number);
    if let Some(dropped_digits @ 1..) =
        precision.and_then(|precision| FRACTION_DIGITS.checked_sub(precision))
    {
        (mantissa, exponent) = normalised(mantissa, exponent);
        let unit = 1_u64 << (4 * dropped_digits);
        let is_odd = u64::from(mantissa & unit != 0);
        mantissa = (mantissa + unit / 2 - 1 + is_odd) & !(unit - 1);
    }
    (mantissa, exponent) = normalised(mantissa, exponent);
    let all_digits = format!(
        "{:x}.{:013x}",
        mantissa >> FRACTION_BITS,
        mantissa & ((1 << FRACTION_BITS) - 1)
    );
    let digits = match precision {
        None => without_trailing_zeros(&all_digits).to_owned(),
        Some(0) => all_digits.chars().take(1).collect(),
        Some(precision) => all_digits
            .chars()
            .chain(std::iter::repeat('0'))
            .take(precision + 2)
            .collect(),
    };
    (format!("0x{digits}"), format!("p{exponent:+03}"))
}

/// Moves the mantissa's first one to just before its fraction.
fn normalised(mantissa: u64, exponent: i32) -> (u64, i32) {
    match mantissa.checked_ilog2() {
        None => (0, 0),
        Some(first @ ..=FRACTION_BITS) => (
            mantissa << (FRACTION_BITS - first),
            exponent - (FRACTION_BITS - first).cast_signed(),
        ),
        Some(_) => (mantissa >> 1, exponent + 1),
    }
}

/// The `#` flag.
fn keep_point_and_zeros(mantissa: &mut String, least_digits: usize) {
    let significant = mantissa
        .trim_start_matches(['0', '.'])
        .bytes()
        .filter(|&byte| byte != b'.')
        .count();
    let present = if mantissa == "0" { 1 } else { significant };
    if !mantissa.contains('.') {
        mantissa.push('.');
    }
    mantissa.extend((present..least_digits).map(|_| '0'));
}
