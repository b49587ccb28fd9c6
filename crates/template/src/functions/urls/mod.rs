//! URLs as Go's `net/url` takes them apart and puts them together: nothing is normalised.

mod escape;
mod parse;

use super::Context;
use crate::error::{Error, Result};
use crate::value::{Map, Str, Value};
use escape::{UrlPart, escape};
use parse::parse;

functions! {
    "urlParse" => url_parse,
    "urlJoin" => url_join,
}

/// Charges a few passes over a text, and escaping every byte of it.
fn charge(context: &Context, text: &[u8]) -> Result<()> {
    context.budget.steps(10 + text.len())?;
    Ok(context.budget.allocate(text.len().saturating_mul(8))?)
}

fn url_parse(context: &Context, text: Str) -> Result<Value> {
    charge(context, &text)?;
    context.budget.steps(40)?;
    let url = parse(&text).map_err(|cause| Error::evaluation(format!("the URL has {cause}")))?;
    let fields: [(_, &[u8]); 8] = [
        ("scheme", &url.scheme.to_ascii_lowercase()),
        ("opaque", url.opaque),
        ("userinfo", url.userinfo.as_deref().unwrap_or_default()),
        ("host", &url.host),
        ("hostname", url.hostname()),
        ("path", &url.path),
        ("query", url.query),
        ("fragment", &url.fragment),
    ];
    Ok(Value::map(
        fields.map(|(key, text)| (key, Str::from(text).into())),
    ))
}

fn url_join(context: &Context, parts: Map) -> Result<Vec<u8>> {
    let field = |key: &str| -> Result<Str> {
        let text = match parts.get(key.as_bytes()) {
            Some(value) => value.as_string().cloned(),
            None => Some(Str::default()),
        };
        let text = text.ok_or_else(|| Error::evaluation(format!("`{key}` must be a string")))?;
        charge(context, &text).map(|()| text)
    };
    let (scheme, opaque) = (field("scheme")?, field("opaque")?);
    let (host, path) = (field("host")?, field("path")?);
    let userinfo = read_userinfo(&field("userinfo")?)?;

    let mut url = scheme.to_vec();
    url.extend((!scheme.is_empty()).then_some(b':'));
    if opaque.is_empty() {
        push_hierarchy(&mut url, userinfo, &host, &path);
    } else {
        url.extend_from_slice(&opaque);
    }
    let fragment = escape(&field("fragment")?, UrlPart::Fragment);
    for (sign, text) in [(b'?', &*field("query")?), (b'#', &fragment)] {
        url.extend((!text.is_empty()).then_some(sign));
        url.extend_from_slice(text);
    }
    Ok(url)
}

fn read_userinfo(text: &[u8]) -> Result<Option<Vec<u8>>> {
    if text.is_empty() {
        return Ok(None);
    }
    let url = [b"scheme://", text, b"@host"].concat();
    let url = parse(&url).map_err(|_| Error::evaluation("`userinfo` is not properly escaped"))?;
    Ok(url.userinfo)
}

/// Appends the authority and the path to a URL that has at most its scheme.
fn push_hierarchy(url: &mut Vec<u8>, userinfo: Option<Vec<u8>>, host: &[u8], path: &[u8]) {
    if !host.is_empty() || userinfo.is_some() || !(url.is_empty() || path.is_empty()) {
        url.extend_from_slice(b"//");
    }
    if let Some(userinfo) = userinfo {
        url.extend(userinfo);
        url.push(b'@');
    }
    url.extend(escape(host, UrlPart::Host));
    if !host.is_empty() && path.first().is_some_and(|&first| first != b'/') {
        url.push(b'/');
    }
    if url.is_empty() && parse::looks_like_scheme(path) {
        url.extend_from_slice(b"./");
    }
    match path {
        b"*" => url.push(b'*'),
        _ => url.extend(escape(path, UrlPart::Path)),
    }
}
