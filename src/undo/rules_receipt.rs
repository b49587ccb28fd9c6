//! The annotation in which rules record their additions.

use inlay_budget::Budget;
use inlay_json::Json;
use serde::{Deserialize, Serialize};

use super::claims::Claims;
use super::record::{Generated, Mode, Record};
use super::undone::Undone;
use crate::object::metadata::{annotation, with_annotation, with_json_annotation};
use crate::problem::Problem;
use crate::settings::RULES_RECEIPT;

const FORMAT_VERSION: u32 = 3;

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct RulesReceipt {
    v: u32,
    /// In the order in which they ran.
    pub rules: Vec<RuleEntry>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(crate) struct RuleEntry {
    pub name: String,
    /// Identifies the rule's templates.
    pub digest: String,
    /// One for each of its templates that changed something, in order.
    pub undo: Vec<Record>,
    #[serde(default, skip_serializing_if = "Generated::is_empty")]
    pub generated: Generated,
}

impl RulesReceipt {
    /// The object's receipt. A receipt that cannot be decoded counts as empty.
    pub fn of(object: &Json, budget: &Budget) -> Result<Self, Problem> {
        let Some(text) = annotation(object, RULES_RECEIPT, budget)? else {
            return Ok(Self::default());
        };
        budget.allocate(8 * text.len())?;
        let receipt = serde_json::from_str::<Self>(&text).ok();
        Ok(receipt
            .filter(|it| it.v == FORMAT_VERSION)
            .unwrap_or_default())
    }

    pub fn entry(&self, name: &str) -> Option<&RuleEntry> {
        self.rules.iter().find(|entry| entry.name == name)
    }

    /// `object` with these entries as its receipt, or with no receipt if there are none.
    pub fn store(rules: Vec<RuleEntry>, object: &Json, budget: &Budget) -> Result<Json, Problem> {
        if rules.is_empty() {
            return with_annotation(object, RULES_RECEIPT, None, budget);
        }
        let v = FORMAT_VERSION;
        with_json_annotation(object, RULES_RECEIPT, &Self { v, rules }, budget)
    }
}

impl RuleEntry {
    /// Removes the rule's additions from both `stored` and `sent`; replaced tokens stay replaced.
    /// Returns what was undone in `sent`, in the order of the rule's templates.
    pub fn undo_additions(
        &self,
        (stored, sent): (&mut Json, &mut Json),
        claims: &Claims,
        budget: &Budget,
    ) -> Result<Vec<Undone<'_>>, Problem> {
        let mut all = Vec::new();
        for record in self.undo.iter().rev().filter(|it| it.mode != Mode::Replace) {
            let undone = record.undo((stored, sent), claims, budget)?;
            *stored = match stored.is_same_node(sent) {
                true => undone.object.clone(),
                false => record.undo((stored, stored), claims, budget)?.object,
            };
            sent.clone_from(&undone.object);
            all.insert(0, undone);
        }
        Ok(all)
    }
}
