//! Patterns for names, in which `*` stands for any text.

/// Matches any text, including empty text.
pub const ANY: &str = "*";

/// Whether `pattern` matches all of `text`.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once(ANY) else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let inside = text.strip_prefix(head).and_then(|it| it.strip_suffix(tail));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    let mut parts = middle.split(ANY);
    let rest = inside
        .and_then(|inside| parts.try_fold(inside, |text, part| text.get(after(text, part)?..)));
    rest.is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_matches_any_text_and_no_character_twice() {
        for (pattern, text, expected) in [
            ("web", "web", true),
            ("web", "web-1", false),
            ("web-*", "web-", true),
            ("*-db", "shop-db", true),
            ("*", "", true),
            ("a*a", "a", false),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*b*c", "a-b-c", false),
            ("system:*:web", "system:serviceaccount:shop:web", true),
        ] {
            assert_eq!(super::matches(pattern, text), expected, "{pattern} {text}");
        }
    }
}
