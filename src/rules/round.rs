//! One round of the rules' patches: undo, patch in order, keep immutable fields, then record.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;

use super::ledger::Ledger;
use super::matching;
use super::pipeline::Pipeline;
use super::selection::Selected;
use super::turn::Turns;
use crate::object::metadata::{self, with_annotation};
use crate::patching::immutability;
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::{RULES_RECEIPT, Rule};
use crate::undo::{Claims, RuleEntry, RulesReceipt};

/// `object` after the patch of each rule that `is_run` marks.
pub(super) fn apply(
    pipeline: &mut Pipeline<'_, '_>,
    is_run: &[bool],
    object: &Json,
) -> Result<Json, Problem> {
    let (request, rules, budget) = (pipeline.context.request, pipeline.rules, &Budget::new());
    let receipts = Receipts::read(request, object, budget)?;
    let claims = Claims::new(object, RULES_RECEIPT, budget);
    let mut recorded = Vec::new();
    for (selected, is_run) in rules.iter().zip(is_run) {
        let is_recorded = *is_run && matching::is_recorded(request, selected, budget)?;
        recorded.push(is_recorded.then_some(&selected.rule));
    }
    let keeps_receipt = recorded.iter().any(Option::is_some);
    let bare = |object: &Json| match keeps_receipt {
        true => with_annotation(object, RULES_RECEIPT, None, budget),
        false => Ok(object.clone()),
    };

    let sent = bare(object)?;
    let (last, base, is_brought) = receipts.last_run(&recorded, request, object);
    let (mut result, ledgers) = undo(
        &recorded,
        (last, is_brought),
        (bare(base)?, sent.clone()),
        &claims,
        budget,
    )?;
    let has_undone = !result.is_same_node(&sent);

    pipeline.steps.clear();
    let mut turns = Turns {
        pipeline,
        sent: sent.clone(),
        claims: &claims,
        budget,
    };
    let mut entries = Vec::new();
    let each = rules.iter().zip(ledgers).zip(is_run.iter().zip(&recorded));
    for (index, ((selected, ledger), (is_run, recorded))) in each.enumerate() {
        let entry;
        (result, entry) = turns.take((index, selected), ledger, *is_run, result)?;
        entries.extend(match recorded {
            Some(_) => entry,
            None => receipts.existing_entry(&selected.rule),
        });
    }

    if has_undone {
        let held;
        (result, held) = immutability::hold(request, &sent, result, budget)?;
        pipeline.report.warn_of_all(immutability::warning(&held));
    }

    let entries = receipts.with_other_policies(entries, rules);
    let is_as_sent = result.is_unchanged_from(&sent, budget) == Ok(true);
    let result = if is_as_sent { object } else { &result };
    if !keeps_receipt || (is_as_sent && receipts.still_holds(&entries, request, object, budget)?) {
        return Ok(result.clone());
    }
    RulesReceipt::store(entries, result, budget)
}

/// Undoes the `last` run of the `recorded` rules, from the last rule to the first. Gives what is
/// left of `sent`, and a ledger for each rule, in the rules' order.
fn undo<'l>(
    recorded: &[Option<&'l Rule>],
    (last, is_brought): (&'l RulesReceipt, bool),
    (mut base, mut sent): (Json, Json),
    claims: &'l Claims,
    budget: &'l Budget,
) -> Result<(Json, Vec<Ledger<'l>>), Problem> {
    let mut ledgers = Vec::new();
    for rule in recorded.iter().rev() {
        ledgers.push(match rule {
            Some(rule) => {
                let last = last.entry(&rule.name);
                let past = (last, last.is_none() || is_brought);
                Ledger::open(rule, past, (&mut base, &mut sent), claims, budget)?
            }
            None => Ledger::none(&base, claims, budget),
        });
    }
    ledgers.reverse();
    Ok((sent, ledgers))
}

/// The rules' receipt on the sent object, and on the stored one.
struct Receipts {
    sent: RulesReceipt,
    stored: Option<RulesReceipt>,
}

impl Receipts {
    fn read(request: &Request<'_>, object: &Json, budget: &Budget) -> Result<Self, Problem> {
        let stored = request
            .stored
            .as_ref()
            .map(|it| RulesReceipt::of(it, budget));
        Ok(Self {
            sent: RulesReceipt::of(object, budget)?,
            stored: stored.transpose()?,
        })
    }

    fn stored_entry(&self, rule: &Rule) -> Option<&RuleEntry> {
        self.stored.as_ref()?.entry(&rule.name)
    }

    fn existing_entry(&self, rule: &Rule) -> Option<RuleEntry> {
        self.stored_entry(rule)
            .or(self.sent.entry(&rule.name))
            .cloned()
    }

    /// The `own` entries of these `rules`, with those of the other policies that share the receipt.
    /// Unless a rule is new, the entries keep their order.
    fn with_other_policies(&self, own: Vec<RuleEntry>, rules: &[Selected]) -> Vec<RuleEntry> {
        let is_own = |entry: &RuleEntry| rules.iter().any(|it| it.rule.name == entry.name);
        let place = |entry: &RuleEntry| self.sent.rules.iter().position(|it| it.name == entry.name);
        let mut entries = Vec::from_iter(self.sent.rules.iter().filter(|it| !is_own(it)).cloned());
        let is_shared = !entries.is_empty();
        entries.extend(own);
        if is_shared && entries.iter().all(|entry| place(entry).is_some()) {
            entries.sort_by_key(place);
        }
        entries
    }

    /// The receipt to undo, the object that it describes, and whether the request brought it. A
    /// restore or a rollback brings a receipt of its own.
    fn last_run<'j>(
        &self,
        recorded: &[Option<&Rule>],
        request: &'j Request<'_>,
        object: &'j Json,
    ) -> (&RulesReceipt, &'j Json, bool) {
        let is_brought = recorded.iter().flatten().any(|rule| {
            let entry = self.sent.entry(&rule.name);
            entry.is_some() && entry != self.stored_entry(rule)
        });
        match self.stored.as_ref().zip(request.stored.as_ref()) {
            Some((receipt, stored)) if !is_brought => (receipt, stored, false),
            _ => (&self.sent, object, is_brought),
        }
    }

    /// Whether an update changes nothing, and the same rules have run. Their new `entries` may
    /// differ only because a later webhook has moved items, which must not cause a write.
    fn still_holds(
        &self,
        entries: &[RuleEntry],
        request: &Request<'_>,
        object: &Json,
        budget: &Budget,
    ) -> Result<bool, Problem> {
        let Some(stored) = request.updated() else {
            return Ok(false);
        };
        let names = |all: &[RuleEntry]| {
            BTreeSet::from_iter(all.iter().map(|it| (it.name.clone(), it.digest.clone())))
        };
        Ok(names(entries) == names(&self.sent.rules)
            && !metadata::is_changed_besides(&[], stored, object, budget)?)
    }
}
