//! Decides whether the patch runs, and with whose rights. `docs/life-cycle.md` says it in words.

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::Annotated;
use super::authentication::Authenticator;
use super::delivery::{Delivery, Update};
use super::guard;
use super::receipt::Receipt;
use crate::gate::Rights;
use crate::object::metadata::{self, with_annotation};
use crate::problem::Problem;
use crate::render::{Renderer, tokens};
use crate::request::{Request, Requester};
use crate::trace::Reason;

pub(super) enum Plan {
    /// The patch does not run. `undone` is a field of the patch that the request changes.
    Skip {
        reason: Reason,
        undone: Option<String>,
    },
    /// The object keeps the values that it came with, and gets this receipt.
    Copy {
        receipt: Receipt,
        trust: Trust,
    },
    /// The manifest has the default type. The object has lost its own, and is to be planned again.
    DropType,
    Run(RunPlan),
}

/// How far the receipt that a copy brings is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// This object has held it before.
    Whole,
    /// Its reads count as far as the requester may make them.
    Reviewed,
    None,
}

pub(super) struct RunPlan {
    pub reason: Reason,
    /// That of the patch to run.
    pub digest: String,
    /// Whether the requester has written the patch, and so lends it all their rights.
    pub is_author: bool,
    /// Whether a failure refuses the request. If not, the request goes through with a warning.
    pub is_required: bool,
    pub delivery: Delivery,
    /// Whether the stored object has this same patch.
    pub is_same_patch: bool,
    /// The stored receipt, which is that of another patch unless `is_same_patch`.
    pub stored_receipt: Option<Receipt>,
}

impl RunPlan {
    /// `author` is the stored receipt's, with whether a review that denies them is conclusive.
    pub fn rights<'r>(
        &'r self,
        author: Option<&'r (Requester, bool)>,
        request: &Request<'_>,
    ) -> Rights<'r> {
        let reads = self
            .stored_receipt
            .as_ref()
            .map_or(&[][..], |receipt| &receipt.reads);
        match author {
            _ if self.is_author => Rights::Requester,
            // The receipt has been authenticated only if the patch is the stored one.
            Some((author, _)) if request.is_unattended && self.is_same_patch => {
                Rights::Author { reads, author }
            }
            Some((author, true)) => Rights::Receipt {
                reads,
                author: Some(author),
            },
            _ => Rights::Receipt {
                reads,
                author: None,
            },
        }
    }

    /// For a new copy that someone has put a token into.
    pub fn on_copy(receipt: Receipt) -> Self {
        Self {
            reason: Reason::PatchedFieldChanged,
            digest: receipt.digest.clone(),
            is_author: false,
            is_required: true,
            delivery: Delivery::Edit,
            is_same_patch: true,
            stored_receipt: Some(receipt),
        }
    }
}

/// What to do, and the object to do it with: the one that was sent, with the stored receipt.
pub(super) fn decide(
    renderer: &mut Renderer<'_>,
    sent: &Json,
    patch: &Annotated<'_>,
    budget: &Budget,
) -> Result<(Plan, Json), Problem> {
    let (request, keys) = (renderer.request, &renderer.settings.annotations);
    let digest = &patch.digest(budget)?;
    let Some(stored) = &request.stored else {
        return Ok((on_create(request, patch, digest, budget)?, sent.clone()));
    };
    let earlier = Annotated::read(stored, keys, budget)?;
    let is_same_patch = earlier.as_ref().is_some_and(|it| it.has_same_patch(patch));
    let stored_receipt = match &earlier {
        Some(earlier) if is_same_patch => receipt_for(earlier, digest),
        Some(earlier) => receipt_for(earlier, &earlier.digest(budget)?),
        None => None,
    };
    let update = Update {
        request,
        keys,
        stored,
        sent,
        patch,
        patched_paths: stored_receipt
            .as_ref()
            .map_or(&[], |receipt| &receipt.paths),
        budget,
    };
    let delivery = update.delivery()?;
    if delivery == Delivery::Manifest && update.leaves_stray_type()? {
        return Ok((
            Plan::DropType,
            with_annotation(sent, &keys.type_key(), None, budget)?,
        ));
    }
    let required = RunPlan {
        reason: Reason::Applied,
        digest: digest.to_owned(),
        is_author: true,
        is_required: true,
        delivery,
        is_same_patch,
        stored_receipt,
    };
    let stored_text = metadata::annotation(stored, &keys.receipt_key(), budget)?;
    let object = with_annotation(sent, &keys.receipt_key(), stored_text.as_deref(), budget)?;
    let plan = match &earlier {
        Some(earlier) if is_same_patch => {
            let is_refresh = earlier.refresh != patch.refresh || request.is_refresh();
            on_same_patch(renderer, (stored, &object), is_refresh, required, budget)?
        }
        // A receipt that is merely left over from a removed patch makes no copy.
        _ => {
            let brought = patch
                .receipt()
                .filter(|_| patch.receipt_text != stored_text);
            on_new_patch(patch, earlier.as_ref(), brought, digest, required)
        }
    };
    Ok((plan, object))
}

/// A receipt that is stored beside another patch than its own gives that patch no rights.
pub(super) fn receipt_for(stored: &Annotated<'_>, digest: &str) -> Option<Receipt> {
    stored
        .receipt()
        .map(|receipt| match receipt.digest == digest {
            true => receipt,
            false => Receipt {
                paths: receipt.paths,
                ..Receipt::unknown(digest.to_owned())
            },
        })
}

fn on_create(
    request: &Request<'_>,
    patch: &Annotated<'_>,
    digest: &str,
    budget: &Budget,
) -> Result<Plan, Problem> {
    let own = patch.receipt().filter(|receipt| receipt.digest == digest);
    // A selector is immutable, so this shows a Deployment's ReplicaSet even without its owner.
    let hash = ["spec", "selector", "matchLabels", "pod-template-hash"];
    let was_revision =
        request.kind.is("apps", "ReplicaSet") && request.sent.at(hash, budget)?.is_some();
    Ok(match own {
        own if was_revision => Plan::Copy {
            receipt: own.unwrap_or_else(|| Receipt::unknown(digest.to_owned())),
            trust: Trust::None,
        },
        Some(receipt) => Plan::Copy {
            receipt,
            trust: Trust::Reviewed,
        },
        None => Plan::Run(RunPlan {
            reason: Reason::Applied,
            digest: digest.to_owned(),
            is_author: true,
            is_required: true,
            delivery: Delivery::Manifest,
            is_same_patch: false,
            stored_receipt: None,
        }),
    })
}

fn on_new_patch(
    patch: &Annotated<'_>,
    earlier: Option<&Annotated<'_>>,
    brought: Option<Receipt>,
    digest: &str,
    required: RunPlan,
) -> Plan {
    let own = brought.filter(|receipt| receipt.digest == digest);
    if own.is_none() && required.delivery != Delivery::Rollback {
        // An apply can be made to remove the type from a patch that its manifest does not hold.
        let only_removes_type =
            patch.written_type.is_none() && earlier.is_some_and(|it| it.template == patch.template);
        let is_author = required.delivery == Delivery::Manifest || !only_removes_type;
        return Plan::Run(RunPlan {
            is_author,
            ..required
        });
    }
    let receipt = own.unwrap_or_else(|| Receipt::unknown(digest.to_owned()));
    let stored = required.stored_receipt;
    let is_known = stored
        .as_ref()
        .is_some_and(|it| it.earlier.contains(&receipt.fingerprint()));
    let (receipt, trust) = match is_known {
        true => (receipt, Trust::Whole),
        false => (receipt.without_rights(), Trust::None),
    };
    let earlier = stored.map(|it| it.history()).unwrap_or_default();
    Plan::Copy {
        receipt: Receipt { earlier, ..receipt },
        trust,
    }
}

fn on_same_patch(
    renderer: &mut Renderer<'_>,
    (stored, object): (&Json, &Json),
    is_refresh: bool,
    required: RunPlan,
    budget: &Budget,
) -> Result<Plan, Problem> {
    let request = renderer.request;
    let requester = &request.requester;
    if required.delivery == Delivery::Manifest {
        return Ok(Plan::Run(required));
    }
    let receipt = required.stored_receipt.as_ref();
    let is_terminating =
        metadata::is_terminating(stored, budget)? || metadata::is_terminating(object, budget)?;
    let paths = receipt.map_or(&[][..], |receipt| &receipt.paths);
    let paths = paths
        .iter()
        .filter(|path| !is_terminating || !guard::is_finalizer(path));
    let mut undone = guard::first_changed(paths, stored, object, budget)?.cloned();
    if let Some(receipt) = receipt.filter(|receipt| undone.is_none() && !receipt.tokens.is_empty())
    {
        undone = tokens::first_sent(
            receipt.tokens.keys(),
            request,
            renderer.settings,
            (stored, object),
            budget,
        )?;
    }
    let skip = |reason, undone| Ok(Plan::Skip { reason, undone });
    if is_terminating {
        return skip(Reason::Terminating, undone);
    }
    if requester.is_kubernetes_controller() {
        return skip(Reason::SystemRequest, undone);
    }
    let Some(receipt) = receipt else {
        return without_receipt(request, (stored, object), is_refresh, required, budget);
    };
    if request.is_unattended && !Authenticator::new(renderer, stored, budget)?.verifies(receipt) {
        return skip(Reason::Unauthenticated, undone);
    }
    let is_author = !request.is_unattended && receipt.author.as_ref() == Some(&requester.username);
    let may_read_object = receipt.reads_object || !receipt.is_complete();
    let reason = if undone.is_some() {
        Reason::PatchedFieldChanged
    } else if is_refresh {
        Reason::Refreshed
    } else if is_author {
        Reason::UpdatedByAuthor
    } else if required.delivery.may_be_manifest() {
        Reason::Applied
    } else if may_read_object
        && metadata::is_changed_besides(&["finalizers"], stored, object, budget)?
    {
        Reason::ObjectChanged
    } else {
        return skip(Reason::Unaffected, None);
    };
    let is_required = undone.is_some();
    Ok(Plan::Run(RunPlan {
        reason,
        is_author,
        is_required,
        ..required
    }))
}

/// The object is older than the policy, so nobody knows who wrote its patch.
fn without_receipt(
    request: &Request<'_>,
    (stored, object): (&Json, &Json),
    is_refresh: bool,
    required: RunPlan,
    budget: &Budget,
) -> Result<Plan, Problem> {
    let skip = Plan::Skip {
        reason: Reason::NoReceipt,
        undone: None,
    };
    let optional = |reason, is_author, plan| {
        Plan::Run(RunPlan {
            reason,
            is_author,
            is_required: false,
            ..plan
        })
    };
    let is_changed = metadata::differ_besides(&["metadata"], stored, object, budget)?;
    Ok(if request.is_unattended {
        skip
    } else if required.delivery == Delivery::ManifestTool {
        Plan::Run(required)
    } else if is_refresh {
        optional(Reason::Refreshed, true, required)
    } else if is_changed {
        // What a preview sends is a manifest.
        optional(Reason::ObjectChanged, request.is_preview(), required)
    } else {
        skip
    })
}
