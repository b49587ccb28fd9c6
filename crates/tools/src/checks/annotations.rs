//! Checks the annotations of an object, and of the templates in it.

use inlay_patch::PatchType;
use inlay_policy::annotation_patch_type;
use inlay_policy::settings::{Annotations, Lookups, RULES_RECEIPT, Settings};
use serde_json::Value;

use super::defaulted::Subject;
use super::near_misses::near_misses;
use super::reach::{cannot_exist, reaches_no_webhook};
use super::template::{Usage, check_template};
use super::unset::Dot;
use crate::input::Document;
use crate::input::embedded::embedded_in;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;
use crate::templates::definitions::Definitions;

/// What was found in one object.
#[derive(Default)]
pub(crate) struct Checked {
    pub findings: Vec<Diagnostic>,
    /// How many patches it holds.
    pub patches: usize,
}

/// What the annotations of one object are checked against.
#[derive(Clone, Copy)]
struct Scope<'a> {
    keys: &'a Annotations,
    definitions: Option<&'a Definitions>,
    only_public: Option<&'a Lookups>,
}

/// `definitions` is `None` if no settings were given.
pub(crate) fn check_object(
    object: &Document,
    settings: &Settings,
    definitions: Option<&Definitions>,
) -> Checked {
    let mut checked = Checked::default();
    let scope = Scope {
        keys: &settings.annotations,
        definitions,
        only_public: None,
    };
    checked.add(object, &object.value.title(), scope);
    for made in embedded_in(object, [settings]) {
        checked.add(
            &made.object,
            &made.title,
            Scope {
                only_public: Some(&settings.lookups),
                ..scope
            },
        );
    }
    checked
}

/// A misspelt kind matches no rule and has no schema, and the API server would refuse it.
pub(crate) fn check_own_kind(object: &Document) -> Option<Diagnostic> {
    let fault = cannot_exist(&object.value.kind())?;
    Some(Diagnostic::warning(fault).at(object.place.child("kind").location()))
}

impl Checked {
    fn add(&mut self, object: &Document, title: &str, scope: Scope<'_>) {
        let annotations = object
            .value
            .pointer("/metadata/annotations")
            .and_then(Value::as_object);
        self.patches += usize::from(object.value.annotation(&scope.keys.key).is_some());
        for (key, value) in annotations.into_iter().flatten() {
            let findings = check_annotation(object, key, value, scope).into_iter();
            self.findings.extend(
                findings.map(|finding| finding.about(&format!("{title}: annotation {key}"))),
            );
        }
    }
}

fn check_annotation(
    object: &Document,
    key: &str,
    value: &Value,
    scope: Scope<'_>,
) -> Vec<Diagnostic> {
    let keys = scope.keys;
    let place = || object.place.annotation(key);
    let error = |message: String| Diagnostic::error(message).at(place().location());
    let warning = |message: String| Diagnostic::warning(message).at(place().location());
    let (type_key, has_patch) = (
        keys.type_key(),
        object.value.annotation(&keys.key).is_some(),
    );
    let finding = match value {
        Value::Null => None,
        _ if key == keys.receipt_key() || key == RULES_RECEIPT => Some(warning(
            "the policy writes the receipt, so this manifest was saved from a cluster and holds that \
             cluster's values; remove it from the file, and put the placeholders back".into(),
        )),
        _ if key != keys.key && key != type_key => {
            let meant = meant_key(key, keys).filter(|meant| object.value.annotation(meant).is_none());
            meant.map(|meant| warning(format!("Inlay does not read this key; did you mean {meant}?")))
        }
        Value::String(source) if key == keys.key => {
            let type_name = object.value.annotation(&type_key).map_or("", |name| name.text(""));
            let kinds = [object.value.kind()];
            let usage = Usage {
                patch_type: Some(annotation_patch_type(type_name).unwrap_or_default()),
                subject: Subject { kinds: &kinds, for_each: None, is_also_template: false },
                dot: Dot::Object,
                runs_on_create: true,
                runs_again: false,
                runs_on_update: true,
                only_public: scope.only_public,
                definitions: scope.definitions,
            };
            let mut findings = check_template(source, &place(), usage);
            if usage.patch_type == Some(PatchType::Replace) {
                findings.extend(near_misses(source, object, keys));
            }
            findings.extend(kinds.iter().filter_map(reaches_no_webhook).map(warning));
            findings.extend(check_own_kind(object));
            return findings;
        }
        Value::String(name) if has_patch => annotation_patch_type(name).err().map(|problem| error(problem.message)),
        Value::String(_) => Some(warning("there is no patch beside it".into())),
        _ => Some(error("must be a string; write `|` after the key".into())),
    };
    Vec::from_iter(finding)
}

/// The Inlay annotation key that `key` is probably a misspelling of.
fn meant_key(key: &str, keys: &Annotations) -> Option<String> {
    let (patch, patch_type) = (keys.key.as_str(), keys.type_key());
    let near = inlay_suggest::nearest(key, [patch_type.as_str(), patch]);
    // If Inlay's key has no prefix, a similar key may well be another program's.
    let near = near.filter(|_| patch.contains('/')).map(str::to_owned);
    let suffix = key
        .strip_prefix(patch)
        .map(|rest| rest.trim_start_matches(['-', '_', '.']));
    let has_near_suffix = suffix
        .is_some_and(|rest| rest == "type" || inlay_suggest::nearest(rest, ["type"]).is_some());
    if has_near_suffix {
        Some(patch_type)
    } else {
        near
    }
}
