//! Keeps an object that a rule creates from being stored empty.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{Operation, Reference};
use serde_json::Value;

use crate::object::metadata::{self, text_at};
use crate::object::path;
use crate::patching::Effects;
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::Rule;
use crate::settings::creation::{CREATED_BY, UNFILLED};

/// The fields that do not count as content, because an empty object has them too.
const FRAME: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// Whether the object's label says that this rule created it.
pub(super) fn is_marked(
    request: &Request<'_>,
    rule: &Rule,
    budget: &Budget,
) -> Result<bool, Problem> {
    let label = ["metadata", "labels", CREATED_BY];
    Ok(rule.create && text_at(&request.sent, label, budget)? == rule.name)
}

/// The rule's result, ready to be stored. `missing` is a source that the rule did not find.
pub(super) fn finish(
    request: &Request<'_>,
    rule: &Rule,
    (before, after): (&Json, Json),
    (effects, missing): (&Effects, Option<Reference>),
    budget: &Budget,
) -> Result<Json, Problem> {
    if effects.named.is_empty() && after.is_same_node(before) {
        return Err(Problem::new(
            "the rule gives the object no field, and it is not stored empty; choose the namespaces \
             with namespaceSelector",
        ));
    }
    let needs_content = !request.kind.is("", "ServiceAccount") && !request.kind.is("", "Namespace");
    if let Some(source) = missing.filter(|_| needs_content)
        && !has_content((before, &after), effects, budget)?
    {
        return Err(Problem::new(format!(
            "{source} was not found, and the object is not stored empty"
        )));
    }
    if request.operation != Operation::Create {
        return Ok(after);
    }
    let label = |key| path::join("/metadata/labels", key);
    // The patch may have replaced all labels.
    let name = Json::from(&Value::from(rule.name.as_str()));
    let marked = path::with(&after, &label(CREATED_BY), Some(name), budget)?;
    path::with(&marked, &label(UNFILLED), None, budget)
}

/// Whether the patch gives the object content. A field counts even if it already had that value.
fn has_content(
    (before, after): (&Json, &Json),
    effects: &Effects,
    budget: &Budget,
) -> Result<bool, Problem> {
    let is_filled = |value: &Json| !["null", "{}", "[]", "\"\""].contains(&&*value.text());
    for field in &effects.named {
        let is_frame = path::steps(field)
            .next()
            .is_none_or(|it| FRAME.contains(&&*it));
        if !is_frame && path::find(after, field, budget)?.is_some_and(is_filled) {
            return Ok(true);
        }
    }
    // A JSON patch names no fields.
    Ok(effects.named.is_empty() && metadata::differ_besides(&FRAME, before, after, budget)?)
}
