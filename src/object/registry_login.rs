//! A registry login holds `user:password` in base64 once more, as `auth`, and the kubelet prefers
//! that to `username` and `password`. So tokens are replaced in its decoded text too.

use data_encoding::BASE64;

const KEY: &str = "\"auth\"";
/// Code points that Unicode reserves for a program's own use. They enclose a decoded `auth`.
const OPENING: char = '\u{FDD1}';
const CLOSING: char = '\u{FDD2}';

/// `text` with each `auth` decoded, if it is a registry login. [`close`] gives `text` again.
pub(super) fn open(text: String) -> String {
    if !is_login(&text) || text.contains([OPENING, CLOSING]) {
        return text;
    }
    let decoded = |rest: &str| {
        let value = rest
            .trim_start()
            .strip_prefix(':')?
            .trim_start()
            .strip_prefix('"')?;
        let (encoded, _) = value.split_once('"')?;
        let login = String::from_utf8(BASE64.decode(encoded.as_bytes()).ok()?).ok()?;
        let is_plain = login.contains(':') && !login.contains([OPENING, CLOSING]);
        is_plain.then(|| rest.replacen(encoded, &format!("{OPENING}{login}{CLOSING}"), 1))
    };
    let mut parts = text.split(KEY);
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |opened, rest| {
        opened + KEY + decoded(rest).as_deref().unwrap_or(rest)
    })
}

/// `text` with each `auth` that [`open`] has decoded in base64 again.
pub(super) fn close(text: String) -> String {
    if !is_login(&text) {
        return text;
    }
    let mut parts = text.split(OPENING);
    let mut closed = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(CLOSING) {
            Some((login, rest)) => closed.extend([&BASE64.encode(login.as_bytes()), rest]),
            None => closed.extend([&OPENING.to_string(), part]),
        }
    }
    closed
}

fn is_login(text: &str) -> bool {
    text.trim_start().starts_with('{') && text.contains(KEY)
}
