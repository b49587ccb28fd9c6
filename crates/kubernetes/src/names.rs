//! The syntax of Kubernetes' names.

use crate::kind::split_api_version;

const MAX_LABEL_LENGTH: usize = 63;
const MAX_NAME_LENGTH: usize = 253;

/// Letters and digits, with `inner` characters between them.
fn is_word(text: &str, longest: usize, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(u8::is_ascii_alphanumeric)
        && bytes.last().is_some_and(u8::is_ascii_alphanumeric)
        && bytes
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || inner.contains(byte))
}

fn is_lower_case(text: &str) -> bool {
    !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether `text` is a DNS label, as a namespace, a version or a plural must be.
pub fn is_dns_label(text: &str) -> bool {
    is_word(text, MAX_LABEL_LENGTH, b"-") && is_lower_case(text)
}

fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_NAME_LENGTH
        && is_lower_case(text)
        && text
            .split('.')
            .all(|part| is_word(part, MAX_NAME_LENGTH, b"-"))
}

/// An `apiVersion`, with or without a group.
pub fn is_api_version(text: &str) -> bool {
    let (group, version) = split_api_version(text);
    is_dns_label(version) && (version == text || is_dns_subdomain(group))
}

/// The name of a kind.
pub fn is_kind(text: &str) -> bool {
    is_word(text, MAX_LABEL_LENGTH, b"-")
}

/// Whether `text` can name an object. Allows more than a DNS name, for roles and users.
pub fn is_object_name(text: &str) -> bool {
    text.len() <= MAX_NAME_LENGTH
        && !matches!(text, "" | "." | "..")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._:@+=,~".contains(&byte))
}

/// The key of a label or an annotation.
pub fn is_qualified_name(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, name)) if is_dns_subdomain(prefix) => name,
        Some(_) => return false,
        None => text,
    };
    is_word(name, MAX_LABEL_LENGTH, b"-_.")
}

/// A label's value, which may be empty.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, MAX_LABEL_LENGTH, b"-_.")
}
