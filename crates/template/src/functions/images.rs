//! `parseImage`: a container image's reference, normalised as container runtimes do.
//!
//! The grammar is that of <https://pkg.go.dev/github.com/distribution/reference>. The `oci-spec`
//! crate reads it with a large regular expression, which each request would have to compile.

use super::Context;
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::value::{Str, Value};

functions! {
    "parseImage" => parse_image,
}

const DEFAULT_REGISTRY: &str = "docker.io";
const LONGEST_REPOSITORY: usize = 255;
const LONGEST_TAG: usize = 128;
/// The hexadecimal digits of each algorithm's digest.
const DIGESTS: [(&str, usize); 3] = [("sha256", 64), ("sha384", 96), ("sha512", 128)];
const PARSE_STEPS: usize = 40;

fn parse_image(context: &Context, image: Str) -> Result<Value> {
    context.budget.steps(PARSE_STEPS + image.len() / 2)?;
    let image = image.to_str_lossy();
    if !image.is_empty() && image.trim().is_empty() {
        // A pod template has such an image until a trigger fills it in. It is of no registry.
        context.flag(FlawKind::BlankImage);
        return Ok(parts("", "", "", ""));
    }
    let (name, digest) = match image.split_once('@') {
        Some((name, digest)) => (name, Some(digest)),
        None => (&*image, None),
    };
    let (registry, rest) = match name.split_once('/') {
        Some(("index.docker.io", rest)) => (DEFAULT_REGISTRY, rest),
        Some((first, rest)) if names_registry(first) => (first, rest),
        _ => (DEFAULT_REGISTRY, name),
    };
    let (path, tag) = match rest.split_once(':') {
        Some((path, tag)) => (path, Some(tag)),
        None => (rest, None),
    };
    let repository = match registry == DEFAULT_REGISTRY && !path.contains('/') {
        true => format!("library/{path}"),
        false => path.to_owned(),
    };
    let is_repository = repository.len() <= LONGEST_REPOSITORY && path.split('/').all(is_component);
    let checks = [
        (!is_hexadecimal(&image, 64), "it is an image's ID"),
        (
            is_registry(registry),
            "the registry is not a host with an optional port",
        ),
        (
            is_repository,
            "the repository is not lower-case letters and digits with . _ - or / between them",
        ),
        (
            tag.is_none_or(is_tag),
            "the tag is not up to 128 letters, digits and . _ -",
        ),
        (
            digest.is_none_or(is_digest),
            "the digest is not sha256, sha384 or sha512 with all its digits",
        ),
    ];
    if let Some((_, fault)) = checks.iter().find(|(holds, _)| !holds) {
        return Err(Error::evaluation(format!(
            "the text is not an image reference: {fault}"
        )));
    }
    let default_tag = if digest.is_some() { "" } else { "latest" };
    let (tag, digest) = (tag.unwrap_or(default_tag), digest.unwrap_or_default());
    Ok(parts(registry, &repository, tag, digest))
}

fn parts(registry: &str, repository: &str, tag: &str, digest: &str) -> Value {
    Value::map([
        ("registry", registry.into()),
        ("repository", repository.into()),
        ("tag", tag.into()),
        ("digest", digest.into()),
    ])
}

/// Whether what stands before the first slash is a registry, not a part of the repository.
fn names_registry(first: &str) -> bool {
    first == "localhost" || first.contains(|it: char| it == '.' || it == ':' || it.is_uppercase())
}

fn is_registry(registry: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|it| it.is_ascii_digit());
    let host = match registry.rsplit_once(':') {
        Some((host, port)) if is_port(port) => host,
        _ => registry,
    };
    let is_label = |label: &str| {
        let inner = label.trim_matches('-');
        !label.is_empty()
            && inner == label
            && label
                .bytes()
                .all(|it| it == b'-' || it.is_ascii_alphanumeric())
    };
    match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(address) => {
            !address.is_empty()
                && address
                    .bytes()
                    .all(|it| it == b':' || it.is_ascii_hexdigit())
        }
        None => host.split('.').all(is_label),
    }
}

fn is_component(component: &str) -> bool {
    let is_word = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_separator = |it: &str| matches!(it, "." | "_" | "__") || it.bytes().all(|it| it == b'-');
    component.starts_with(is_word)
        && component.ends_with(is_word)
        && component.split(is_word).all(is_separator)
}

fn is_tag(tag: &str) -> bool {
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    tag.len() <= LONGEST_TAG
        && tag.starts_with(is_word)
        && tag.chars().all(|it| is_word(it) || it == '.' || it == '-')
}

fn is_digest(digest: &str) -> bool {
    let (algorithm, digits) = digest.split_once(':').unwrap_or_default();
    DIGESTS
        .iter()
        .any(|&(known, length)| known == algorithm && is_hexadecimal(digits, length))
}

fn is_hexadecimal(text: &str, length: usize) -> bool {
    text.len() == length
        && text
            .bytes()
            .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
}
