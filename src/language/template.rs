//! The functions that the policy adds to Go templates.

use inlay_budget::Budget;
use inlay_json::bytes;
use inlay_template::{HostFunction, Library, Template};

use crate::problem::Problem;

/// The random functions must come last, because they are identified by position.
const FUNCTIONS: [HostFunction; 9 + RANDOM_FUNCTIONS] = [
    HostFunction {
        max_arguments: None,
        ..taking(4, "lookup")
    },
    taking(3, "fromConfigMap"),
    taking(3, "fromSecret"),
    taking(0, "request"),
    taking(0, "object"),
    taking(0, "oldObject"),
    taking(1, "warn"),
    taking(2, "invalid"),
    taking(0, "configDigest"),
    random(1, "randAlpha"),
    random(1, "randAlphaNum"),
    random(1, "randAscii"),
    random(1, "randBytes"),
    random(2, "randInt"),
    random(1, "randNumeric"),
    random(0, "uuidv4"),
];
const RANDOM_FUNCTIONS: usize = 7;

const fn taking(arguments: usize, name: &'static str) -> HostFunction {
    HostFunction {
        name,
        min_arguments: arguments,
        max_arguments: Some(arguments),
        takes_integers: false,
    }
}

const fn random(arguments: usize, name: &'static str) -> HostFunction {
    HostFunction {
        takes_integers: true,
        ..taking(arguments, name)
    }
}

pub(crate) fn is_random(name: &str) -> bool {
    let mut random = FUNCTIONS.iter().rev().take(RANDOM_FUNCTIONS);
    random.any(|function| function.name == name)
}

pub(crate) const ONLY_IN_DEFAULTS: &str = "this function is not available: it is random, so its result does not repeat; only defaults may call it";

/// Fails if the template calls a random function. Use it on every template except defaults.
pub fn check_repeats(template: &Template) -> Result<(), Problem> {
    let random = FUNCTIONS.iter().rev().take(RANDOM_FUNCTIONS);
    match random
        .flat_map(|function| template.calls(function.name))
        .next()
    {
        Some(call) => Err(Problem::new(ONLY_IN_DEFAULTS).at(Some(call.position))),
        None => Ok(()),
    }
}

/// Parses a template as admission does, with `lookup` and the policy's other functions known.
pub fn parse_template(source: &str, budget: &Budget) -> Result<Template, Problem> {
    Ok(Template::parse(source, &FUNCTIONS, budget)?)
}

/// Finds the first fault in the settings' `templates`.
pub(crate) fn check_library(source: &str) -> Result<(), Problem> {
    Ok(Library::new(source).check(&FUNCTIONS, &Budget::new())?)
}

/// Whether the template may call a named template. `.spec.template` and `template:` are not calls.
pub(crate) fn may_call_definitions(source: &str) -> bool {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let is_call = |(at, word): (usize, &str)| {
        let (before, after) = (source.get(..at), source.get(at + word.len()..));
        !before.is_some_and(|text| text.ends_with(|it| is_in_name(it) || it == '.' || it == '$'))
            && !after.is_some_and(|text| text.starts_with(|it| is_in_name(it) || it == ':'))
    };
    let mut words = ["include", "template", "tpl"].into_iter();
    words.any(|word| bytes::holds(source, word) && source.match_indices(word).any(is_call))
}

/// The texts that may run with a template: its own, and the settings' `definitions` if it calls any.
pub(crate) fn texts_that_may_run<'t>(source: &'t str, definitions: &'t str) -> [&'t str; 2] {
    match may_call_definitions(source) {
        true => [source, definitions],
        false => [source, ""],
    }
}

/// Whether `word` occurs in a template, or in the `definitions` that it may call.
pub fn may_use(word: &str, source: &str, definitions: &str) -> bool {
    let texts = texts_that_may_run(source, definitions);
    texts.iter().any(|text| text.contains(word))
}

#[cfg(test)]
mod tests {
    use super::may_use;

    #[test]
    fn definitions_count_however_they_are_called() {
        let uses = |source| may_use("replicas", source, "{{ .spec.replicas }}");
        for call in [
            r#"{{template"a"}}"#,
            "{{ template\n`a` . }}",
            "{{ .|include `a` }}",
            "{{ (tpl .a .) }}",
        ] {
            assert!(uses(call), "{call}");
        }
        for other in [
            "{{ .spec.template }}",
            "template: {{ $template }}",
            "included: true",
        ] {
            assert!(!uses(other), "{other}");
        }
    }
}
