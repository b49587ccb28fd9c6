//! Reads and writes an object's `metadata` without touching the rest of it.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use inlay_kubernetes::GroupVersionKind;
use serde::Serialize;

use super::path;
use crate::problem::Problem;

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const ANNOTATIONS: &str = "/metadata/annotations";
/// What the API server changes in `metadata` on any update, or fills in after admission.
pub(crate) const BOOKKEEPING: [&str; 5] = [
    "managedFields",
    "resourceVersion",
    "generation",
    "uid",
    "creationTimestamp",
];

/// The string that `keys` lead to, or the empty one.
pub(crate) fn text_at<'j, const N: usize>(
    object: &'j Json,
    keys: [&str; N],
    budget: &Budget,
) -> Result<Cow<'j, str>, Problem> {
    let found = object.at(keys, budget)?;
    Ok(found.and_then(Json::as_str).unwrap_or_default())
}

/// The items of the list that `keys` lead to, or none.
pub(crate) fn items_at<'j, const N: usize>(
    object: &'j Json,
    keys: [&str; N],
    budget: &Budget,
) -> Result<&'j [Json], Problem> {
    let found = object.at(keys, budget)?.map(|list| list.items(budget));
    Ok(found.transpose()?.flatten().unwrap_or_default())
}

pub(crate) fn field<'j>(
    object: &'j Json,
    name: &str,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    let found = object.at(["metadata", name], budget)?;
    Ok(found.filter(|value| value.kind() != Kind::Null))
}

pub(crate) fn annotation<'j>(
    object: &'j Json,
    key: &str,
    budget: &Budget,
) -> Result<Option<Cow<'j, str>>, Problem> {
    let value = encoded_annotation(object, key, budget)?;
    value
        .map(|it| it.as_str().ok_or_else(|| not_a_string(key)))
        .transpose()
}

fn encoded_annotation<'j>(
    object: &'j Json,
    key: &str,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    let value = object.at(["metadata", "annotations", key], budget)?;
    match value.map_or(Kind::Null, Json::kind) {
        Kind::Null => Ok(None),
        Kind::String => Ok(value),
        _ => Err(not_a_string(key)),
    }
}

fn not_a_string(key: &str) -> Problem {
    Problem::new(format!("the value of {key} must be a string"))
}

/// Sets or removes an annotation. Gives back the same node if that changes nothing.
pub(crate) fn with_annotation(
    object: &Json,
    key: &str,
    value: Option<&str>,
    budget: &Budget,
) -> Result<Json, Problem> {
    let is_unchanged = match value {
        Some(_) => annotation(object, key, budget)?.as_deref() == value,
        // A receipt is long, and need not be decoded to be removed.
        None => encoded_annotation(object, key, budget)?.is_none(),
    };
    if is_unchanged {
        return Ok(object.clone());
    }
    set_annotation(object, key, value.map(Json::string), budget)
}

/// Like [`with_annotation`], for an annotation that holds JSON.
pub(crate) fn with_json_annotation(
    object: &Json,
    key: &str,
    value: &impl Serialize,
    budget: &Budget,
) -> Result<Json, Problem> {
    let value = Json::string_holding(value)?;
    match annotation(object, key, budget)? {
        Some(text) if value.as_str().as_ref() == Some(&text) => Ok(object.clone()),
        _ => set_annotation(object, key, Some(value), budget),
    }
}

fn set_annotation(
    object: &Json,
    key: &str,
    value: Option<Json>,
    budget: &Budget,
) -> Result<Json, Problem> {
    let object = path::with(object, &path::join(ANNOTATIONS, key), value, budget)?;
    // The API server sends no empty map.
    match field(&object, "annotations", budget)?.is_some_and(|all| all.size() == "{}".len()) {
        true => path::with(&object, ANNOTATIONS, None, budget),
        false => Ok(object),
    }
}

/// The owner reference that has `controller: true`.
pub(crate) fn controller<'j>(
    object: &'j Json,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    for owner in items_at(object, ["metadata", "ownerReferences"], budget)? {
        let flag = owner.get("controller", budget)?;
        if flag.is_some_and(|flag| flag.text() == "true") {
            return Ok(Some(owner));
        }
    }
    Ok(None)
}

pub(crate) fn controller_kind<'j>(
    object: &'j Json,
    budget: &Budget,
) -> Result<Option<Cow<'j, str>>, Problem> {
    controller(object, budget)?
        .map(|owner| text_at(owner, ["kind"], budget))
        .transpose()
}

/// Whether two maps differ in a member that is not among `ignored`.
pub(crate) fn differ_besides(
    ignored: &[&str],
    one: &Json,
    other: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let (Some(ones), Some(others)) = (one.members(budget)?, other.members(budget)?) else {
        return Ok(true);
    };
    budget.steps(ones.len() + others.len())?;
    let counts = |member: &(&std::rc::Rc<str>, &Json)| !ignored.contains(&&**member.0);
    let mut others = others.iter().filter(counts);
    for (key, value) in ones.iter().filter(counts) {
        match others.next() {
            Some((other_key, other)) if key == other_key && value.equals(other, budget)? => {}
            _ => return Ok(true),
        }
    }
    Ok(others.next().is_some())
}

/// Whether an update changes more than the API server's bookkeeping and the `ignored` members of
/// `metadata`.
pub(crate) fn is_changed_besides(
    ignored: &[&str],
    stored: &Json,
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let (Some(old), Some(new)) = (
        stored.get("metadata", budget)?,
        object.get("metadata", budget)?,
    ) else {
        return Ok(true);
    };
    let ignored = [ignored, &BOOKKEEPING].concat();
    Ok(differ_besides(&ignored, old, new, budget)?
        || differ_besides(&["metadata"], stored, object, budget)?)
}

pub(crate) fn is_terminating(object: &Json, budget: &Budget) -> Result<bool, Problem> {
    Ok(field(object, "deletionTimestamp", budget)?.is_some())
}

/// Whether a controller keeps the object as a revision of its owner, annotations included.
pub(crate) fn is_revision(
    kind: &GroupVersionKind,
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    Ok(kind.is_revision(controller_kind(object, budget)?.as_deref()))
}

/// The manifest that client-side apply last sent, if the object has one that can be read.
pub(crate) fn last_applied(object: &Json, budget: &Budget) -> Result<Option<Json>, Problem> {
    let Some(text) = annotation(object, LAST_APPLIED, budget)? else {
        return Ok(None);
    };
    budget.scan(2 * text.len())?;
    budget.allocate(text.len())?;
    Ok(Json::parse(text.into_owned()).ok())
}
