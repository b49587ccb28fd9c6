//! Turns one of a ResourceLocker's `resources` into a rule that creates it.

use inlay_kubernetes::names::is_label_value;
use serde_json::{Map, Value, json};

use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;
use crate::output::format;

/// The operator never changes this back, whatever `excludedPaths` says.
const ALWAYS_EXCLUDED: &str = ".spec.replicas";
/// A rule's name must fit a label value (63 characters), with room for a numeric suffix.
const LONGEST_NAME: usize = 58;

/// The rule, and what does not carry over. After an error there is no rule.
pub fn convert(name: &str, entry: &Document, kinds: &Kinds) -> (Value, Vec<Diagnostic>) {
    let (object, mut findings) = (
        entry.value.get("object").unwrap_or(&Value::Null),
        Vec::new(),
    );
    let mut target = Map::new();
    for (field, pointer) in [
        ("apiVersion", "/apiVersion"),
        ("kind", "/kind"),
        ("name", "/metadata/name"),
    ] {
        target.insert(field.into(), object.text(pointer).into());
    }
    match object.namespace() {
        _ if kinds.is_cluster_scoped(&object.kind()) => {}
        // A rule with no namespace would create the object in all of them.
        "" => findings.push(entry.error(
            "the object names no namespace; give it one, or give its CRD if it is cluster-scoped",
        )),
        namespace => drop(target.insert("namespace".into(), namespace.into())),
    }
    let whole = content(object);
    let mut locked = whole.clone();
    let excluded = entry
        .value
        .items("/excludedPaths")
        .iter()
        .filter_map(Value::as_str);
    for path in excluded.chain([ALWAYS_EXCLUDED]) {
        if path.contains(['[', '*', '\\']) {
            let message = format!(
                "the excluded path {path} does not carry over, so an edit of it is overruled"
            );
            findings.push(entry.warning(message));
        }
        let pointer = format!("/{}", path.trim_start_matches('.').replace('.', "/"));
        if let Some((parent, field)) = pointer.rsplit_once('/') {
            locked.map_mut(parent).map(|it| it.remove(field));
        }
    }
    let patch = match locked == whole {
        true => literal(whole, object),
        false => format!(
            "{{{{- if oldObject }}}}\n{}{{{{- else }}}}\n{}{{{{- end }}}}\n",
            literal(locked, object),
            literal(whole, object)
        ),
    };
    let rule = json!({
        "name": name,
        "create": true,
        "targetObjectRef": target,
        "patchType": "application/merge-patch+json",
        "patch": patch,
    });
    (rule, findings)
}

/// The rule's name, before any suffix that makes it unique.
pub fn name(locker: &Value, entry: &Value) -> String {
    let (kind, name) = (
        entry.text("/object/kind"),
        entry.text("/object/metadata/name"),
    );
    let name = format!("{}-{}-{name}", locker.name(), kind.to_lowercase());
    let plain = name.chars().map(|c| {
        if is_label_value(&format!("a{c}a")) {
            c
        } else {
            '-'
        }
    });
    let short: String = plain.take(LONGEST_NAME).collect();
    short.trim_matches(['-', '.', '_']).to_owned()
}

/// What a user sets of the object, apart from its names.
fn content(object: &Value) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !["apiVersion", "kind", "status"].contains(&key.as_str()));
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.retain(|key, _| {
            ["labels", "annotations", "finalizers", "ownerReferences"].contains(&key.as_str())
        });
    }
    fields.retain(|key, value| key != "metadata" || *value != json!({}));
    fields.into()
}

/// A template that prints the fields as they are, even if they hold a template's braces.
fn literal(mut fields: Value, object: &Value) -> String {
    // A rule that gives no field creates nothing.
    if fields == json!({}) {
        fields = json!({"metadata": {"name": object.name()}});
    }
    match format::yaml(&fields) {
        yaml if !yaml.contains("{{") => yaml,
        _ => format!(
            "{{{{ {} | fromJson | toJson }}}}\n",
            Value::from(fields.to_string())
        ),
    }
}
