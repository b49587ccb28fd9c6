//! Turns one patch of patch-operator into a rule.

use inlay_patch::built_in_resource;
use serde_json::{Map, Value};

use crate::input::Document;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;

const ENTRY_FIELDS: [&str; 4] = [
    "targetObjectRef",
    "sourceObjectRefs",
    "patchType",
    "patchTemplate",
];
const TARGET_FIELDS: [&str; 6] = [
    "apiVersion",
    "kind",
    "namespace",
    "name",
    "labelSelector",
    "annotationSelector",
];
const SOURCE_FIELDS: [&str; 5] = ["apiVersion", "kind", "namespace", "name", "fieldPath"];
/// Fields that never decided what a patch does.
const IGNORED_FIELDS: [&str; 3] = ["id", "uid", "resourceVersion"];

/// The rule, and warnings of what does not carry over.
pub fn convert(name: &str, entry: &Document) -> (Value, Vec<Diagnostic>) {
    let mut warnings = Vec::new();
    let mut rule = keep(entry, &ENTRY_FIELDS, &mut warnings);
    rule.insert("name".into(), name.into());
    // The operator patched an object once it was stored, so a patch that failed blocked no write.
    rule.insert("failurePolicy".into(), "Ignore".into());
    if let Some(target) = entry.child("targetObjectRef") {
        rule.insert(
            "targetObjectRef".into(),
            convert_target(&target, &mut warnings).into(),
        );
    }
    if let Some(sources) = entry
        .child("sourceObjectRefs")
        .filter(|all| all.value.is_array())
    {
        let sources = sources.children().into_iter();
        let sources = sources.map(|source| keep(&source, &SOURCE_FIELDS, &mut warnings));
        rule.insert("sourceObjectRefs".into(), sources.collect());
    }
    if let Some(template) = entry.child("patchTemplate")
        && names_status(template.value.text(""))
    {
        warnings.push(template.warning(
            "it patches status, and where that is a subresource this part has no effect; move it to a \
             rule whose targetObjectRef has `subresource: status`",
        ));
    }
    (rule.into(), warnings)
}

fn convert_target(target: &Document, warnings: &mut Vec<Diagnostic>) -> Map<String, Value> {
    let mut kept = keep(target, &TARGET_FIELDS, warnings);
    let (api_version, kind) = (target.value.text("/apiVersion"), target.value.text("/kind"));
    // The operator ignores the namespace of a cluster-scoped target; a rule would never match.
    if built_in_resource(api_version, kind).is_some_and(|resource| !resource.namespaced) {
        kept.remove("namespace");
    }
    if target.value.is("", "Pod") {
        warnings.push(target.warning("a rule patches a Pod only when it is created"));
    }
    kept
}

fn keep(map: &Document, fields: &[&str], warnings: &mut Vec<Diagnostic>) -> Map<String, Value> {
    let mut kept = map.value.as_object().cloned().unwrap_or_default();
    kept.retain(|field, value| {
        let is_set = !value.is_null() && *value != "";
        let is_known = fields.contains(&field.as_str());
        if is_set && !is_known && !IGNORED_FIELDS.contains(&field.as_str()) {
            let warning = Diagnostic::warning(format!("{field} does not carry over"));
            warnings.push(warning.at(map.place.child(field).location()));
        }
        is_set && is_known
    });
    kept
}

/// Whether a merge patch has `status` at its top, or a JSON patch has it in a path.
fn names_status(template: &str) -> bool {
    template.lines().any(|line| {
        let bare = line.replace(['"', '\'', '{'], "");
        bare.starts_with("status:") || bare.replace(' ', "").contains("path:/status")
    })
}
