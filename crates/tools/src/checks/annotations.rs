//! Checks the annotations of an object, and of the templates in it.

use inlay_policy::patch_type;
use inlay_policy::settings::{Annotations, Lookups, Settings};
use serde_json::Value;

use super::reach::reaches_no_webhook;
use super::template::{Dot, Usage, check_template};
use crate::diagnostic::Diagnostic;
use crate::embedded::embedded_in;
use crate::fields::Fields;
use crate::input::Document;

/// What was found in one object.
#[derive(Default)]
pub(crate) struct Checked {
    pub findings: Vec<Diagnostic>,
    /// How many patches it holds.
    pub patches: usize,
}

pub(crate) fn check_object(object: &Document, settings: &Settings) -> Checked {
    let (mut checked, keys) = (Checked::default(), &settings.annotations);
    checked.add(object, &object.value.title(), keys, None);
    for made in embedded_in(object) {
        checked.add(&made.object, &made.title, keys, Some(&settings.lookups));
    }
    checked
}

impl Checked {
    fn add(
        &mut self,
        object: &Document,
        title: &str,
        keys: &Annotations,
        only_public: Option<&Lookups>,
    ) {
        let annotations = object
            .value
            .pointer("/metadata/annotations")
            .and_then(Value::as_object);
        self.patches += usize::from(object.value.annotation(&keys.key).is_some());
        for (key, value) in annotations.into_iter().flatten() {
            let findings = check_annotation(object, key, value, keys, only_public).into_iter();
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
    keys: &Annotations,
    only_public: Option<&Lookups>,
) -> Vec<Diagnostic> {
    let place = || object.place.annotation(key);
    let error = |message: String| Diagnostic::error(message).at(place().location());
    let warning = |message: String| Diagnostic::warning(message).at(place().location());
    let (type_key, has_patch) = (
        keys.type_key(),
        object.value.annotation(&keys.key).is_some(),
    );
    let finding = match value {
        Value::Null => None,
        _ if key == keys.receipt_key() => Some(warning(
            "the policy writes the receipt, and takes a manifest that has one for a copy of another \
             object; remove it from the file".into(),
        )),
        _ if key != keys.key && key != type_key => {
            let meant = meant_key(key, keys).filter(|meant| object.value.annotation(meant).is_none());
            meant.map(|meant| warning(format!("Inlay does not read this key; did you mean {meant}?")))
        }
        Value::String(source) if key == keys.key => {
            let type_name = object.value.annotation(&type_key).map_or("", |name| name.text(""));
            let usage = Usage {
                patch_type: Some(patch_type(type_name).unwrap_or_default()),
                dot: Dot::Object,
                runs_on_create: true,
                runs_on_update: true,
                only_public,
            };
            let mut findings = check_template(source, &place(), usage);
            findings.extend(reaches_no_webhook(&object.value.reference()).map(warning));
            return findings;
        }
        Value::String(name) if has_patch => patch_type(name).err().map(|problem| error(problem.message)),
        Value::String(_) => Some(warning("there is no patch beside it".into())),
        _ => Some(error("must be a string; write `|` after the key".into())),
    };
    Vec::from_iter(finding)
}

/// Which of Inlay's keys another key is a slip for.
fn meant_key(key: &str, keys: &Annotations) -> Option<String> {
    let (patch, patch_type) = (keys.key.as_str(), keys.type_key());
    let near = inlay_suggest::nearest(key, [patch_type.as_str(), patch]);
    // With a short key, a near one is as likely to be another program's.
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
