//! Percent-encoding, which differs from one part of a URL to another.

use data_encoding::{HEXUPPER, HEXUPPER_PERMISSIVE};

#[derive(Clone, Copy)]
pub(super) enum UrlPart {
    Userinfo,
    Host,
    Path,
    Fragment,
}

impl UrlPart {
    /// Whether the byte is written as it is.
    pub(super) fn allows(self, byte: u8) -> bool {
        let signs: &[u8] = match self {
            Self::Userinfo => b"-_.~$&+,;=",
            Self::Host => b"-_.~$&+,;=:!'()*[]<>\"",
            Self::Path => b"-_.~$&+,;=:/@",
            Self::Fragment => b"-_.~$&+,;=:/@?!()*",
        };
        byte.is_ascii_alphanumeric() || signs.contains(&byte)
    }
}

pub(super) fn escape(text: &[u8], part: UrlPart) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for &byte in text {
        if part.allows(byte) {
            escaped.push(byte);
        } else {
            let mut digits = [0; 2];
            HEXUPPER.encode_mut(&[byte], &mut digits);
            escaped.push(b'%');
            escaped.extend(digits);
        }
    }
    escaped
}

/// `None` if an escape is malformed, or stands for a byte that may not be escaped.
pub(super) fn unescape(text: &[u8], may_be_escaped: fn(u8) -> bool) -> Option<Vec<u8>> {
    let mut runs = text.split(|&byte| byte == b'%');
    let mut plain = runs.next()?.to_vec();
    for run in runs {
        let (digits, rest) = run.split_first_chunk::<2>()?;
        let mut byte = [0];
        HEXUPPER_PERMISSIVE.decode_mut(digits, &mut byte).ok()?;
        plain.push(byte.into_iter().find(|&byte| may_be_escaped(byte))?);
        plain.extend_from_slice(rest);
    }
    Some(plain)
}
