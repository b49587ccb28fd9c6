//! Decides whether a write may go through although its patch has failed. The write must not store a
//! placeholder, or remove a value that the patch set.

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::annotated::{Annotated, Past, object_name};
use super::receipt::Receipt;
use super::tokens;
use crate::object::{comparison, diff, metadata, path};
use crate::problem::Problem;
use crate::render::Context;
use crate::request::Request;
use crate::undo::Mode;

/// Fails with `problem` and a remedy, unless the update leaves the patched fields unchanged.
pub(super) fn excuse_update(
    request: &Request<'_>,
    patch: &Annotated<'_>,
    past: &Past,
    problem: &Problem,
    budget: &Budget,
) -> Result<(), Problem> {
    let refuse = |why: &str| Err(problem.clone().followed_by(why));
    let Some(stored) = request
        .stored
        .as_ref()
        .filter(|_| past.stored_patch_is_same == Some(true))
    else {
        return Err(problem.clone());
    };
    if let Some(field) = first_undone(request, patch, past, budget)? {
        let hides_paths = past.stored.as_ref().is_some_and(|it| it.undo.secret);
        let field = if hides_paths {
            path::outermost_field(&field)
        } else {
            path::shown(&field)
        };
        return refuse(&format!(
            "the write changes {field}, which the patch sets, so it needs the patch to run"
        ));
    }
    if is_patched(request, patch, past, budget)?
        || is_write_to_other_metadata(patch, (stored, &request.sent), budget)?
    {
        return Ok(());
    }
    refuse(
        "no receipt shows that the object is patched, so until the patch can run, only a write to its other metadata goes through",
    )
}

/// Whether a receipt shows that the stored object holds this patch's values.
pub(super) fn is_patched(
    request: &Request<'_>,
    patch: &Annotated<'_>,
    past: &Past,
    budget: &Budget,
) -> Result<bool, Problem> {
    let receipt = past
        .stored_for(&patch.digest)
        .filter(|it| !says_nothing(it));
    let (Some(stored), Some(receipt)) = (&request.stored, receipt) else {
        return Ok(false);
    };
    Ok(!receipt.undo.finds_placeholder(stored, budget)?
        && !has_token(request, (patch, Some(receipt)), stored, budget)?)
}

/// Fails with `problem`, unless the new object is a restore that holds values and no placeholder.
/// Returns the restore's receipt, keeping only the reads that the requester may make.
pub(super) fn excuse_restore(
    context: &mut Context<'_>,
    patch: &Annotated<'_>,
    past: &Past,
    problem: &Problem,
    budget: &Budget,
) -> Result<Receipt, Problem> {
    let (request, Some(receipt)) = (context.request, &past.brought) else {
        return Err(problem.clone());
    };
    let knows_placeholders = !(receipt.partial || receipt.history) || receipt.paths.is_empty();
    if says_nothing(receipt)
        || !knows_placeholders
        || !receipt.undo.finds_its_values(&request.sent, budget)?
        || has_token(request, (patch, Some(receipt)), &request.sent, budget)?
    {
        return Err(problem.clone().followed_by(
            "the object brings a receipt, but may hold a placeholder, so it needs the patch to run",
        ));
    }
    let mut reads = Vec::new();
    for read in &receipt.reads {
        reads.extend(context.gate.requester_may(read)?.then(|| read.clone()));
    }
    Ok(Receipt {
        object: Some(object_name(request.kind, &request.sent, budget)?),
        reads,
        secret_reads: Default::default(),
        ..receipt.clone()
    })
}

/// Returns the first patched field that the update changes, or a field where it sends a token.
pub(super) fn first_undone(
    request: &Request<'_>,
    patch: &Annotated<'_>,
    past: &Past,
    budget: &Budget,
) -> Result<Option<String>, Problem> {
    let (sent, Some(stored)) = (&request.sent, &request.stored) else {
        return Ok(None);
    };
    let receipt = past.stored.as_ref();
    // `replace` does not own the fields that it filled, so for `replace` only tokens are checked.
    if let Some(receipt) = receipt.filter(|it| it.undo.mode != Mode::Replace) {
        let fields = receipt.undo.fields(stored, budget)?;
        let fields = fields
            .iter()
            .chain(&receipt.paths)
            .chain(&receipt.generated.fields);
        if let Some(field) = comparison::first_changed(fields, stored, sent, budget)? {
            return Ok(Some(field.clone()));
        }
    }
    tokens::first_sent(request, (patch, receipt), (stored, sent), budget)
}

fn has_token(
    request: &Request<'_>,
    patch: (&Annotated<'_>, Option<&Receipt>),
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let objects = (&Members::default().into(), object);
    Ok(tokens::first_sent(request, patch, objects, budget)?.is_some())
}

/// Whether the receipt records nothing. Older releases left an empty receipt on a copied object.
fn says_nothing(receipt: &Receipt) -> bool {
    receipt.partial
        && receipt.undo.is_empty()
        && receipt.paths.is_empty()
        && receipt.undo.tokens.is_empty()
}

/// Whether the write changes only metadata that the patch does not mention.
/// A write that changes nothing does not count: it may be an apply that brings a placeholder.
fn is_write_to_other_metadata(
    patch: &Annotated<'_>,
    (stored, sent): (&Json, &Json),
    budget: &Budget,
) -> Result<bool, Problem> {
    if metadata::differ_besides(&["metadata"], stored, sent, budget)?
        || !metadata::is_changed_besides(&[], stored, sent, budget)?
    {
        return Ok(false);
    }
    let without_managers = |object| path::with(object, "/metadata/managedFields", None, budget);
    for field in diff::fields(&without_managers(stored)?, &without_managers(sent)?, budget)? {
        let Some(key) = path::steps(&field).nth(2) else {
            continue;
        };
        let is_word = |text: &str| text.trim_matches(['"', '\'']) == key;
        let mut words = patch
            .template
            .split(|it: char| it.is_whitespace() || ":,{}".contains(it));
        if key == metadata::LAST_APPLIED || words.any(|word| is_word(word) || word.contains(&field))
        {
            return Ok(false);
        }
    }
    Ok(true)
}
