//! Base64 and base32. As in Sprig, text that does not decode gives Go's message as the result.

use data_encoding::{BASE32, BASE64, Encoding};

use super::Context;
use crate::error::Result;
use crate::flaw::FlawKind;
use crate::value::Str;

functions! {
    "b64enc" => encode_base64: plain,
    "b32enc" => encode_base32: plain,
    "b64dec" => decode_base64,
    "b32dec" => decode_base32,
}

fn encode_base64(context: &Context, bytes: Str) -> Result<String> {
    encode(context, &BASE64, &bytes)
}

fn encode_base32(context: &Context, bytes: Str) -> Result<String> {
    encode(context, &BASE32, &bytes)
}

fn encode(context: &Context, encoding: &Encoding, bytes: &[u8]) -> Result<String> {
    context.budget.allocate(bytes.len().saturating_mul(2))?;
    Ok(encoding.encode(bytes))
}

fn decode_base64(context: &Context, text: Str) -> Result<Vec<u8>> {
    context.budget.scan(text.len().saturating_mul(2))?;
    let mut symbols = text
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, byte)| !is_line_break(byte));
    let mut bits = Bits::default();
    let stop = symbols.find(|&(_, symbol)| {
        base64_digit(symbol)
            .map(|digit| bits.push(digit, 6))
            .is_none()
    });
    let in_group = bits.digits % 4;
    let fault = match stop {
        None => (in_group > 0).then(|| text.len() - in_group),
        Some((_, b'=')) if in_group == 3 => symbols.next().map(|(offset, _)| offset),
        Some((_, b'=')) if in_group == 2 => match symbols.next() {
            Some((_, b'=')) => symbols.next().map(|(offset, _)| offset),
            Some((offset, _)) => Some(offset - 1),
            None => Some(text.len()),
        },
        Some((offset, _)) => Some(offset),
    };
    Ok(bits.finish(context, "base64", fault))
}

/// Offsets here count without the line breaks, as Go's do.
fn decode_base32(context: &Context, text: Str) -> Result<Vec<u8>> {
    context.budget.scan(text.len().saturating_mul(3))?;
    let symbols: Vec<u8> = text
        .iter()
        .copied()
        .filter(|&byte| !is_line_break(byte))
        .collect();
    let mut bits = Bits::default();
    symbols
        .iter()
        .map_while(|&symbol| base32_digit(symbol))
        .for_each(|digit| bits.push(digit, 5));
    let (offset, in_group) = (bits.digits, bits.digits % 8);
    let fault = match symbols.get(offset..).unwrap_or_default() {
        [] => (in_group > 0).then(|| offset - in_group),
        padding @ [b'=', ..] if in_group >= 2 && padding.len() <= 8 => {
            match padding.get(..8 - in_group) {
                None => Some(symbols.len()),
                Some(needed) => {
                    let stray = needed.iter().position(|&symbol| symbol != b'=');
                    stray
                        .map(|stray| offset + stray - 1)
                        .or(matches!(in_group, 3 | 6).then_some(offset))
                }
            }
        }
        _ => Some(offset),
    };
    Ok(bits.finish(context, "base32", fault))
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn base64_digit(symbol: u8) -> Option<u8> {
    /// A table, since branching on random symbols is several times slower.
    const DIGITS: [u8; 128] = {
        let mut digits = [u8::MAX; 128];
        let mut rest: &mut [u8] = &mut digits;
        let mut symbol = 0;
        while let [digit, after @ ..] = rest {
            *digit = match symbol {
                b'A'..=b'Z' => symbol - b'A',
                b'a'..=b'z' => symbol - b'a' + 26,
                b'0'..=b'9' => symbol - b'0' + 52,
                b'+' => 62,
                b'/' => 63,
                _ => u8::MAX,
            };
            (rest, symbol) = (after, symbol + 1);
        }
        digits
    };
    DIGITS
        .get(usize::from(symbol))
        .copied()
        .filter(|&digit| digit != u8::MAX)
}

fn base32_digit(symbol: u8) -> Option<u8> {
    match symbol {
        b'A'..=b'Z' => Some(symbol - b'A'),
        b'2'..=b'7' => Some(symbol - b'2' + 26),
        _ => None,
    }
}

/// Packs digits into bytes. Bits that fill no byte are dropped, whatever they are.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    digits: usize,
    pending: u32,
    pending_count: u32,
}

impl Bits {
    fn push(&mut self, digit: u8, width: u32) {
        self.digits += 1;
        self.pending = self.pending << width | u32::from(digit);
        self.pending_count += width;
        if self.pending_count >= 8 {
            self.pending_count -= 8;
            self.bytes.push((self.pending >> self.pending_count) as u8);
        }
    }

    fn finish(self, context: &Context, encoding: &str, fault: Option<usize>) -> Vec<u8> {
        fault.map_or(self.bytes, |offset| {
            context.flag(FlawKind::Unreadable);
            format!("illegal {encoding} data at input byte {offset}").into()
        })
    }
}
