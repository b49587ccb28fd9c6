//! Checks the annotations of one object.

use inlay_budget::Budget;
use inlay_policy::settings::Annotations;
use inlay_policy::{parse_template, patch_type};
use inlay_template::Position;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::input::{Document, Place};
use crate::policy::Policy;

/// What is wrong with an object's patch and its type.
pub fn check_annotations(object: &Document, keys: &Annotations) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut check = |key: &str, check_text: fn(&str, &Place) -> Option<Diagnostic>| {
        let place = object.place.annotation(key);
        let finding = match object.value.annotation(key) {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => check_text(text, &place),
            Some(_) => {
                let message = "must be a string; write `|` after the key";
                Some(Diagnostic::error(message).at(place.location()))
            }
        };
        let subject = format!("{}: annotation {key}", object.value.title());
        findings.extend(finding.map(|finding| finding.about(&subject)));
    };
    check(&keys.key, check_patch);
    match object.value.annotation(&keys.key) {
        Some(_) => check(&keys.type_key(), |name, place| {
            let problem = patch_type(name).err()?;
            Some(Diagnostic::error(problem.message).at(place.location()))
        }),
        None => check(&keys.type_key(), |_, place| {
            Some(Diagnostic::warning("there is no patch beside it").at(place.location()))
        }),
    }
    findings
}

fn check_patch(source: &str, place: &Place) -> Option<Diagnostic> {
    match parse_template(source, &Budget::new()) {
        Ok(_) => check_plain_patch(source, place),
        Err(problem) => {
            Some(Diagnostic::error(problem.message).at(place.in_template(problem.position)))
        }
    }
}

/// A patch with no action in it is its own rendering, so its YAML can be checked too.
fn check_plain_patch(source: &str, place: &Place) -> Option<Diagnostic> {
    if source.contains("{{") {
        return None;
    }
    let error = inlay_yaml::parse(source, &Budget::new()).err()?;
    let position = Position {
        line: error.line(),
        column: error.column(),
        offset: error.offset(),
        length: 0,
    };
    let message = format!("the patch is not valid YAML: {}", error.message());
    Some(Diagnostic::error(message).at(place.in_template(Some(position))))
}

pub fn check_plain_rules(policy: &Policy) -> impl Iterator<Item = Diagnostic> {
    policy.settings.rules.iter().filter_map(|rule| {
        let (field, source) = match &rule.patch {
            Some(source) => ("patch", source),
            None => ("patchTemplate", rule.patch_template.as_ref()?),
        };
        let finding = check_plain_patch(source, &policy.place_of_rule(&rule.name)?.child(field))?;
        Some(finding.about(&format!("rule \"{}\", {field}", rule.name)))
    })
}
