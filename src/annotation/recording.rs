//! Writes the receipt of a run: who may read what, and whether the policy vouches for that.

use std::collections::BTreeSet;

use inlay_budget::{Budget, MAX_READS};
use inlay_json::Json;
use inlay_kubernetes::Reference;

use super::annotated::Annotated;
use super::authentication::Authenticator;
use super::plan::RunPlan;
use super::receipt::Receipt;
use crate::object::metadata::with_annotation;
use crate::problem::Problem;
use crate::render::Renderer;
use crate::trace::Reason;

/// The receipt with its rights brought up to date, before the run's footprint goes in.
pub(super) fn rights(
    renderer: &Renderer<'_>,
    plan: &RunPlan,
    reads: &BTreeSet<Reference>,
) -> Receipt {
    let (request, digest) = (renderer.request, plan.digest.clone());
    let mut receipt = match plan.stored_receipt.clone() {
        Some(stored) if plan.is_same_patch || !plan.is_author => Receipt { digest, ..stored },
        // What an earlier patch added still counts as added, if this one goes on setting it.
        Some(stored) => Receipt {
            earlier: match request.kind.is("apps", "Deployment") {
                true => stored.history(),
                false => Vec::new(),
            },
            added: stored.added,
            ..Receipt::new(digest)
        },
        None => Receipt::new(digest),
    };
    if !plan.is_author {
        return receipt;
    }
    let requester = &request.requester;
    let author = Some(requester.username.clone()).filter(|name| !name.is_empty());
    // A template that guards a lookup reads nothing the second time, yet may need it again.
    let earlier = receipt
        .reads
        .iter()
        .filter(|read| receipt.author == author && !reads.contains(read));
    let all: BTreeSet<&Reference> = reads.iter().chain(earlier).take(MAX_READS).collect();
    receipt.reads = all.into_iter().cloned().collect();
    let remembered = renderer.settings.remembered_groups();
    let (groups, others): (BTreeSet<_>, BTreeSet<_>) = requester
        .further_groups()
        .partition(|group| remembered.contains(group));
    receipt.groups = groups.into_iter().cloned().collect();
    receipt.has_all_groups =
        others.is_empty() && author.is_some() && !requester.is_service_account();
    receipt.author = author;
    receipt
}

/// The `result` of `patch`, with its receipt.
pub(super) fn store(
    renderer: &mut Renderer<'_>,
    plan: &RunPlan,
    patch: &Annotated<'_>,
    mut receipt: Receipt,
    result: &Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let keys = &renderer.settings.annotations;
    // A patch may change or remove itself.
    let Some(left) = Annotated::read(result, keys, budget)? else {
        return with_annotation(result, &keys.receipt_key(), None, budget);
    };
    if !left.has_same_patch(patch) {
        receipt.digest = left.digest(budget)?;
    }
    receipt.mac = mac(
        &Authenticator::new(renderer, result, budget)?,
        plan,
        &receipt,
    );
    with_annotation(
        result,
        &keys.receipt_key(),
        Some(&receipt.to_text()),
        budget,
    )
}

/// The policy vouches for a receipt if its author has brought the patch or asked for it to be run,
/// or if it has vouched for it before.
fn mac(authenticator: &Authenticator, plan: &RunPlan, receipt: &Receipt) -> Option<String> {
    let stored = plan.stored_receipt.as_ref().filter(|_| plan.is_same_patch);
    let is_asked_for = plan.is_author && matches!(plan.reason, Reason::Applied | Reason::Refreshed);
    if authenticator.has_key()
        && (is_asked_for || stored.is_some_and(|it| authenticator.verifies(it)))
    {
        return authenticator.sign(receipt);
    }
    // The key may be out of reach only for now.
    let stored = stored?;
    stored
        .mac
        .clone()
        .filter(|_| stored.rights_text() == receipt.rights_text())
}
