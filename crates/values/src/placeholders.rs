//! Keeps an accidental null or string from replacing a map or a list.
//!
//! If the block under `labels:` prints nothing, YAML reads null, which would remove all labels. The
//! walk records each suspect scalar. This module uses the schema, or else the object, to decide
//! whether a map or a list was meant.

use inlay_budget::Budget;
use inlay_json::{Json, Kind, pointer};
use inlay_patch::{Expects, PatchType, PathStep};
use serde_json::Value;

use crate::Error;

const SERIALISED_TEXT: &str = "this takes a map or a list, but in a rule a function such as replace \
    turns serialised text into one string, so that no value can add keys; give tokens to the \
    rule's `replace`, or read the text with fromJson or fromYaml before it is serialised last";

/// A scalar of the patch that may stand where a map or a list was meant.
pub(crate) struct Placeholder {
    pub reason: Reason,
    pub expects: Expects,
    pub source: Option<usize>,
    /// Its path in the patch, last step first.
    pub reversed_path: Vec<PathStep>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The actions after a key printed nothing. The key is left out.
    PrintedNothing,
    /// A rule printed what a function made from serialised text. That is refused.
    SerialisedText,
}

pub(crate) fn resolve(
    placeholders: &[Placeholder],
    patch: &mut Value,
    patch_type: PatchType,
    target: &Json,
    budget: &Budget,
) -> Result<(), Error> {
    // Go backwards, so that removing an operation does not shift those still to be handled.
    for placeholder in placeholders.iter().rev() {
        let path: Vec<&PathStep> = placeholder.reversed_path.iter().rev().collect();
        let is_operations = patch_type == PatchType::Json;
        let is_container = match placeholder.expects {
            Expects::Map | Expects::List => true,
            Expects::Anything if is_operations => {
                operation_holds_container(patch, &path, target, budget)?
            }
            Expects::Anything => holds_container(target, &path, budget)?,
            _ => false,
        };
        match (placeholder.reason, path.as_slice()) {
            _ if !is_container => {}
            (Reason::SerialisedText, _) => {
                return Err(Error::new(SERIALISED_TEXT).at(placeholder.source));
            }
            (_, [PathStep::Index(index), _]) if is_operations => leave_out_operation(patch, *index),
            _ => {
                let target = Some(target).filter(|_| !is_operations);
                leave_out(patch, &path, target, budget)?;
            }
        }
    }
    Ok(())
}

/// Whether the object has a map or a list at `path`. A patch's item may merge with any item.
fn holds_container(target: &Json, path: &[&PathStep], budget: &Budget) -> Result<bool, Error> {
    budget.steps(2)?;
    let Some((step, rest)) = path.split_first() else {
        return Ok(matches!(target.kind(), Kind::Object | Kind::List));
    };
    let children = match step {
        PathStep::Key(key) => target
            .get(key, budget)?
            .map_or(&[][..], std::slice::from_ref),
        PathStep::Index(_) => target.items(budget)?.unwrap_or_default(),
    };
    for child in children {
        if holds_container(child, rest, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Like [`holds_container`], for a path in the `value` of one of a JSON patch's operations.
fn operation_holds_container(
    patch: &Value,
    path: &[&PathStep],
    target: &Json,
    budget: &Budget,
) -> Result<bool, Error> {
    let [PathStep::Index(index), _value, rest @ ..] = path else {
        return Ok(false);
    };
    let pointer = patch.get(index).and_then(|it| it.get("path")?.as_str());
    let Some(pointer) = pointer.filter(|it| pointer::tokens(it).next().is_some()) else {
        return Ok(false);
    };
    match target.at_pointer(pointer, budget)? {
        Some(current) => holds_container(current, rest, budget),
        None => Ok(false),
    }
}

/// Removes an `add` or a `replace`. A `test` stays, because with no value it tests for absence.
fn leave_out_operation(patch: &mut Value, index: usize) {
    let sets_value = |it: &Value| {
        matches!(
            it.get("op").and_then(Value::as_str),
            Some("add" | "replace")
        )
    };
    if let Value::Array(operations) = patch
        && operations.get(index).is_some_and(sets_value)
    {
        operations.remove(index);
    }
}

/// Removes the key at `path`, and tells whether that leaves the map `patch` empty.
///
/// Also removes a parent that becomes empty and that the object has, because an empty map in a
/// patch would replace an atomic map.
fn leave_out(
    patch: &mut Value,
    path: &[&PathStep],
    target: Option<&Json>,
    budget: &Budget,
) -> Result<bool, Error> {
    budget.steps(4)?;
    match (patch, path) {
        (Value::Object(members), [PathStep::Key(key), rest @ ..]) => {
            let current = target.map(|it| it.get(key, budget)).transpose()?.flatten();
            let goes = match members.get_mut(key) {
                // A repeated key may have set a real value later.
                Some(member) if rest.is_empty() => member.is_null() || member.is_string(),
                Some(member) => leave_out(member, rest, current, budget)? && current.is_some(),
                None => false,
            };
            Ok(goes && members.remove(key).is_some() && members.is_empty())
        }
        (Value::Array(items), [PathStep::Index(index), rest @ ..]) => {
            if let Some(item) = items.get_mut(*index) {
                leave_out(item, rest, None, budget)?;
            }
            Ok(false)
        }
        _ => Ok(false),
    }
}

/// Whether an action that could have printed a value comes next in a template's source.
///
/// If none does, the key before it was written with no value, which is YAML's null.
pub(crate) fn action_follows(mut source: &str, budget: &Budget) -> bool {
    loop {
        let length = source.len();
        source = source.trim_start();
        if source.starts_with('#') {
            source = source.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some(action) = source.strip_prefix("{{") {
            let (inside, rest) = action.split_once("}}").unwrap_or_default();
            match inside.trim_matches('-').split_whitespace().next() {
                Some("end") => source = rest,
                word => return word != Some("else"),
            }
        } else {
            return false;
        }
        if budget.scan(length - source.len()).is_err() {
            return true;
        }
    }
}
