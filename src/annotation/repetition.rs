//! Keeps a patch that is not idempotent, such as an unguarded append, from doing its work twice.
//!
//! Such a patch is right only on a field that it has not patched yet. An update may bring the field
//! fresh from a manifest, or with the work of an earlier run in it.

use inlay_budget::Budget;
use inlay_json::Json;

use super::plan::RunPlan;
use super::receipt::Receipt;
use crate::object::path;
use crate::problem::Problem;

/// What to do about one field that the patch changes every time.
pub(super) enum Remedy {
    /// The field is fresh, so the patch's result stands.
    None,
    /// These items are an earlier run's. They go, and the patch runs again.
    Remove(Vec<String>),
    /// The field holds an earlier run's work, and stays as it was sent.
    KeepAsSent,
    /// Nothing tells whether the field is fresh.
    Refuse,
}

pub(super) struct Repetition<'r> {
    pub plan: &'r RunPlan,
    /// The receipt that the request brings, which after a rollback is that of its revision.
    pub sent_receipt: Option<&'r Receipt>,
    pub stored: &'r Json,
    pub given: &'r Json,
    /// Whether the client names a field manager, which no `rollout undo` does.
    pub names_manager: bool,
    pub budget: &'r Budget,
}

impl Repetition<'_> {
    /// `result` is the object after one run.
    pub fn remedy(&self, field: &str, result: &Json) -> Result<Remedy, Problem> {
        let (plan, budget) = (self.plan, self.budget);
        let Some(given) = path::find(self.given, field, budget)? else {
            return Ok(Remedy::None);
        };
        let receipts = plan.stored_receipt.iter().chain(self.sent_receipt);
        let added = receipts.clone().flat_map(|receipt| &receipt.added);
        let (mut earlier_items, mut is_recognisable) = (Vec::new(), false);
        for item in added.filter(|item| path::parent(item) == Some(field)) {
            is_recognisable |= path::find(self.stored, item, budget)?.is_some();
            if path::find(self.given, item, budget)?.is_some() && !earlier_items.contains(item) {
                earlier_items.push(item.clone());
            }
        }
        let is_as_stored = path::same_at(field, self.stored, self.given, budget)?;
        let knows_additions =
            plan.stored_receipt.is_some() && receipts.clone().all(Receipt::is_complete);
        if earlier_items.is_empty() && is_as_stored && !knows_additions {
            earlier_items = self.repeated_items(field, given, result)?;
        }
        let is_from_manifest = plan.delivery.may_be_manifest();
        Ok(if !earlier_items.is_empty() {
            Remedy::Remove(earlier_items)
        } else if !plan.is_same_patch {
            Remedy::None
        } else if is_as_stored {
            Remedy::KeepAsSent
        } else if is_from_manifest || (is_recognisable && knows_additions) {
            Remedy::None
        } else if self.names_manager {
            Remedy::Refuse
        } else {
            Remedy::KeepAsSent
        })
    }

    /// The items of the `given` list that one run has added a second time, by key or by value.
    fn repeated_items(
        &self,
        field: &str,
        given: &Json,
        result: &Json,
    ) -> Result<Vec<String>, Problem> {
        let budget = self.budget;
        let patched = path::find(result, field, budget)?.map(|list| list.items(budget));
        let (Some(given), Some(patched)) = (given.items(budget)?, patched.transpose()?.flatten())
        else {
            return Ok(Vec::new());
        };
        let key = path::item_key(&[given], budget)?;
        let mut found = Vec::new();
        for item in given {
            let step = match key {
                Some(key) => path::step_by_key(item, key, budget)?,
                None => path::step_by_digest(item, budget)?,
            };
            if path::select(patched, &step, budget)?.len()
                > path::select(given, &step, budget)?.len()
            {
                found.push(path::join(field, &step));
            }
        }
        found.dedup();
        Ok(found)
    }
}
