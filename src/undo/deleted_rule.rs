//! Takes back what a rule added, for when no policy has the rule any more.

use inlay_budget::Budget;
use inlay_json::Json;

use super::claims::Claims;
use super::rules_receipt::{RuleEntry, RulesReceipt};
use crate::object::managed_fields::{Manager, Ownership, managers};
use crate::object::metadata::with_annotation;
use crate::object::path;
use crate::problem::Problem;
use crate::settings::RULES_RECEIPT;

/// An object without one rule's additions.
#[derive(Debug)]
pub struct TakenBack {
    /// Its receipt no longer names the rule.
    pub object: Json,
    /// The additions that stay, since somebody has edited them.
    pub edited: Vec<String>,
    /// Whether some addition could not be found again, and so may still be there.
    pub is_incomplete: bool,
}

/// Undoes the rule's entry in the receipt of a stored object, if it has one.
///
/// Replaced tokens and generated values stay, and so does what others have written since.
pub fn take_back_rule(stored: &Json, rule: &str) -> Result<Option<TakenBack>, Problem> {
    let budget = &Budget::new();
    let receipt = RulesReceipt::of(stored, budget)?;
    let Some(entry) = receipt.entry(rule) else {
        return Ok(None);
    };
    let claims = Claims::new(stored, RULES_RECEIPT, budget);
    let bare = with_annotation(stored, RULES_RECEIPT, None, budget)?;
    let (mut unedited, edited) = without_edits(entry, &bare, &claims, budget)?;
    let mut object = bare.clone();
    let all = entry.undo_additions((&mut unedited, &mut object), &claims, budget)?;
    for undone in &all {
        object = undone.with_others_work(object, budget)?;
    }
    for field in &entry.generated.fields {
        if path::find(&object, field, budget)?.is_none() {
            object = path::copy_into(&object, &bare, field, budget)?;
        }
    }
    let others = receipt.rules.iter().filter(|it| it.name != rule);
    Ok(Some(TakenBack {
        object: RulesReceipt::store(others.cloned().collect(), &object, budget)?,
        is_incomplete: all.iter().any(|it| it.is_incomplete),
        edited,
    }))
}

/// `object` without what others have written into the additions, and the additions that had any.
///
/// No policy has seen the edits made since the rule was deleted. But fields added at admission have
/// no field manager, so a field with a manager was edited. An undo that is given the result as the
/// stored object treats those fields as the requester's.
fn without_edits(
    entry: &RuleEntry,
    object: &Json,
    claims: &Claims,
    budget: &Budget,
) -> Result<(Json, Vec<String>), Problem> {
    let mut editors = Vec::new();
    for manager in managers(object, budget)? {
        // A manager that owns the receipt has restored an export, additions included: not an edit.
        if !manager.owns_annotation(RULES_RECEIPT, budget)? {
            editors.push(manager);
        }
    }
    let all = entry.undo_additions((&mut object.clone(), &mut object.clone()), claims, budget)?;
    let (mut unedited, mut edited) = (object.clone(), Vec::new());
    for (addition, is_secret) in all.iter().flat_map(|undone| undone.additions()) {
        for field in owned_within(addition, &editors, object, budget)? {
            unedited = path::with(&unedited, &field, None, budget)?;
            edited.push(match is_secret {
                true => path::outermost_field(addition).to_owned(),
                false => path::shown(&field).to_owned(),
            });
        }
    }
    edited.dedup();
    Ok((unedited, edited))
}

/// The places at or below `field` that an editor owns, a list's last items first.
fn owned_within(
    field: &str,
    editors: &[Manager],
    object: &Json,
    budget: &Budget,
) -> Result<Vec<String>, Problem> {
    let (mut owned, mut unseen) = (Vec::new(), vec![field.to_owned()]);
    while let Some(field) = unseen.pop() {
        let mut most = Ownership::None;
        for editor in editors {
            most = most.max(editor.ownership(object, &field, budget)?);
        }
        match (most, path::find(object, &field, budget)?) {
            (Ownership::InSet | Ownership::Whole, _) => owned.push(field),
            (Ownership::Part, Some(value)) => {
                if let Some(members) = value.members(budget)? {
                    unseen.extend(members.iter().map(|(key, _)| path::join(&field, key)));
                }
                let length = value.items(budget)?.map_or(0, <[_]>::len);
                unseen.extend((0..length).map(|index| path::join(&field, &index.to_string())));
            }
            _ => {}
        }
    }
    Ok(owned)
}
