//! The parts of CEL expressions.
//!
//! A condition that fails to evaluate refuses the request, so each field is tested before it is read.

use inlay_kubernetes::wildcard::ANY;

use crate::objects::selector::Requirement;

/// The words that cannot follow a dot.
const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

pub(super) const USER: &str = "(has(request.userInfo.username) ? request.userInfo.username : '')";

/// A field under a variable.
#[derive(Clone)]
pub(super) struct Path {
    text: String,
    /// The tests that each field on the way exists.
    guards: Vec<String>,
    /// Whether a field from here on may be null, as in the unchecked part of a custom resource.
    may_be_null: bool,
}

impl Path {
    pub fn of(variable: &str) -> Self {
        Self {
            text: variable.to_owned(),
            guards: Vec::new(),
            may_be_null: false,
        }
    }

    pub fn nullable(self) -> Self {
        Self {
            may_be_null: true,
            ..self
        }
    }

    pub fn field(&self, name: &str) -> Self {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric())
            && !RESERVED.contains(&name);
        let (mut path, parent, key) = (self.clone(), &self.text, quoted(name));
        if is_identifier {
            path.text = format!("{parent}.{name}");
            path.guards.push(format!("has({})", path.text));
        } else {
            path.text = format!("{parent}[{key}]");
            path.guards.push(format!("{key} in {parent}"));
        }
        path.guards
            .extend(self.may_be_null.then(|| format!("{} != null", path.text)));
        path
    }

    /// Whether the field exists, and passes the test that is made of its expression.
    pub fn passes(&self, test: impl FnOnce(&str) -> String) -> String {
        format!("{} && {}", self.guards.join(" && "), test(&self.text))
    }

    /// The value, or `otherwise` if the field is absent.
    pub fn or(&self, otherwise: &str) -> String {
        format!(
            "({} ? {} : {otherwise})",
            self.guards.join(" && "),
            self.text
        )
    }

    /// Whether this map of labels or annotations meets a requirement.
    pub fn meets(&self, requirement: &Requirement) -> String {
        let (key, values) = (quoted(&requirement.key), &requirement.values);
        let test = self.passes(|map| match values.is_empty() {
            true => format!("{key} in {map}"),
            false => format!(
                "{key} in {map} && {}",
                one_of(&format!("{map}[{key}]"), values.iter().map(String::as_str))
            ),
        });
        negated_if(requirement.is_negated, test)
    }
}

/// Whether a string matches any of some patterns, in which `*` is any text.
pub(super) fn matches_any<'a>(
    subject: &str,
    patterns: impl IntoIterator<Item = &'a str>,
) -> String {
    let (wild, literal): (Vec<&str>, Vec<&str>) =
        patterns.into_iter().partition(|it| it.contains(ANY));
    let literal = (!literal.is_empty()).then(|| one_of(subject, literal));
    let wild = wild
        .into_iter()
        .map(|pattern| match *pattern.split(ANY).collect::<Vec<_>>() {
            [start, ""] => format!("{subject}.startsWith({})", quoted(start)),
            ["", end] => format!("{subject}.endsWith({})", quoted(end)),
            ref parts => {
                let parts: Vec<String> = parts.iter().map(|part| escaped_for_regex(part)).collect();
                format!(
                    "{subject}.matches({})",
                    quoted(&format!("(?s)^{}$", parts.join(".*")))
                )
            }
        });
    any(literal.into_iter().chain(wild).collect())
}

fn escaped_for_regex(text: &str) -> String {
    let escape = |c: char| {
        c.is_ascii_punctuation()
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    text.chars().flat_map(escape).collect()
}

pub(super) fn one_of<'a>(subject: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    match Vec::from_iter(values.into_iter().map(quoted)).as_slice() {
        [only] => format!("{subject} == {only}"),
        several => format!("{subject} in [{}]", several.join(", ")),
    }
}

/// Whether any of the tests holds.
pub(super) fn any(tests: Vec<String>) -> String {
    match tests.as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join(" || ")),
    }
}

/// Whether all the tests hold.
pub(super) fn all(tests: &[String]) -> String {
    match tests {
        [] => "true".to_owned(),
        _ => format!("({})", tests.join(" && ")),
    }
}

pub(super) fn negated_if(is_negated: bool, test: String) -> String {
    if is_negated {
        format!("!({test})")
    } else {
        test
    }
}

pub(super) fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}
