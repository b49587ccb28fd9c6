//! Takes a URL apart.

use std::net::Ipv6Addr;

use super::escape::{UrlPart, escape, unescape};

/// What is wrong, to follow "the URL has".
type Result<T> = std::result::Result<T, &'static str>;

const BAD_ESCAPE: &str = "a `%` that starts no escape";

#[derive(Default)]
pub(super) struct Url<'a> {
    pub(super) scheme: &'a [u8],
    pub(super) opaque: &'a [u8],
    /// Escaped, and no more than it must be.
    pub(super) userinfo: Option<Vec<u8>>,
    pub(super) host: Vec<u8>,
    pub(super) path: Vec<u8>,
    pub(super) query: &'a [u8],
    pub(super) fragment: Vec<u8>,
}

impl Url<'_> {
    /// The host without its port and brackets.
    pub(super) fn hostname(&self) -> &[u8] {
        let name = without_port(&self.host);
        unbracketed(name).unwrap_or(name)
    }
}

pub(super) fn parse(text: &[u8]) -> Result<Url<'_>> {
    let (text, fragment) = cut(text, b'#');
    if text.iter().any(u8::is_ascii_control) {
        return Err("a control character");
    }
    let (text, query) = cut(text, b'?');
    let (scheme, rest) = match cut(text, b':') {
        (scheme, Some(rest)) if is_scheme(scheme) => (scheme, rest),
        _ if looks_like_scheme(text) => return Err("a `:` but no valid scheme before it"),
        _ => (&[][..], text),
    };
    let mut url = Url {
        scheme,
        query: query.unwrap_or_default(),
        fragment: decode(fragment.unwrap_or_default())?,
        ..Url::default()
    };
    match rest.strip_prefix(b"//") {
        Some(rest) if !scheme.is_empty() || !rest.starts_with(b"/") => {
            let (authority, _) = cut(rest, b'/');
            let mut parts = authority.rsplitn(2, |&byte| byte == b'@');
            url.host = host(parts.next().unwrap_or_default())?;
            url.userinfo = parts.next().map(userinfo).transpose()?;
            url.path = decode(rest.get(authority.len()..).unwrap_or_default())?;
        }
        _ if !scheme.is_empty() && !rest.starts_with(b"/") => url.opaque = rest,
        _ => url.path = decode(rest)?,
    }
    Ok(url)
}

/// Whether a path has a colon in its first segment.
pub(super) fn looks_like_scheme(path: &[u8]) -> bool {
    cut(path, b'/').0.contains(&b':')
}

fn is_scheme(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}

fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |&byte| byte == separator);
    (parts.next().unwrap_or_default(), parts.next())
}

fn decode(text: &[u8]) -> Result<Vec<u8>> {
    unescape(text, |_| true).ok_or(BAD_ESCAPE)
}

fn userinfo(text: &[u8]) -> Result<Vec<u8>> {
    if !text
        .iter()
        .all(|&byte| UrlPart::Userinfo.allows(byte) || b":!'()*%@".contains(&byte))
    {
        return Err("a character in its user name or password that must be escaped");
    }
    let (user, password) = cut(text, b':');
    let mut userinfo = escape(&decode(user)?, UrlPart::Userinfo);
    if let Some(password) = password {
        userinfo.push(b':');
        userinfo.extend(escape(&decode(password)?, UrlPart::Userinfo));
    }
    Ok(userinfo)
}

fn without_port(host: &[u8]) -> &[u8] {
    let digits = host
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let before = host.get(..host.len() - digits).unwrap_or_default();
    before.strip_suffix(b":").unwrap_or(host)
}

fn unbracketed(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(b"[")?.strip_suffix(b"]")
}

fn host(text: &[u8]) -> Result<Vec<u8>> {
    if !text
        .iter()
        .all(|&byte| UrlPart::Host.allows(byte) || byte == b'%' || !byte.is_ascii())
    {
        return Err("a character that no host may have");
    }
    let name = without_port(text);
    if name.contains(&b'[') {
        if !unbracketed(name).is_some_and(is_ipv6_address) {
            return Err("brackets that hold no IPv6 address, or a bad port after them");
        }
        return decode(text);
    }
    if name.len() == text.len() && name.contains(&b':') {
        return Err("a port that is not a number");
    }
    unescape(text, |byte| byte == b'%' || !byte.is_ascii()).ok_or(BAD_ESCAPE)
}

/// An address may name its zone after an escaped `%`.
fn is_ipv6_address(text: &[u8]) -> bool {
    let (address, zone) = cut(text, b'%');
    let may_be_escaped = |byte| UrlPart::Host.allows(byte) || b"% ".contains(&byte);
    let is_zone = |name: &[u8]| {
        !name.is_empty() && !name.contains(&b'[') && unescape(name, may_be_escaped).is_some()
    };
    str::from_utf8(address).is_ok_and(|address| address.parse::<Ipv6Addr>().is_ok())
        && zone.is_none_or(|zone| zone.strip_prefix(b"25").is_some_and(is_zone))
}
