//! Reads what receipts of versions 1 and 2 say beyond the fields that version 3 shares with them.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use serde::Deserialize;

use super::receipt::{FORMAT_VERSION, Receipt};
use crate::object::managed_fields::{Ownership, managers};
use crate::object::path;
use crate::problem::Problem;
use crate::undo::{Mode, Record};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Earlier {
    author: Option<String>,
    added: Vec<String>,
    /// Each token, with whether the object held it.
    tokens: BTreeMap<String, bool>,
    texts: BTreeMap<String, String>,
}

/// The `receipt` of `object`, read from `text`, as the present version has it. It has no
/// placeholders, so only its additions can be undone.
///
/// `templates` are those that the patch may run.
pub(super) fn upgrade(
    mut receipt: Receipt,
    (text, object): (&str, &Json),
    mode: Mode,
    templates: [&str; 2],
    budget: &Budget,
) -> Result<Receipt, Problem> {
    let mut earlier: Earlier = serde_json::from_str(text).unwrap_or_default();
    let managers = managers(object, budget)?;
    let mut added = Vec::new();
    // A key that a token made is no addition. Nor is a field that someone has since written.
    for field in earlier.added.iter().filter(|_| mode != Mode::Replace) {
        let mut is_own = true;
        for manager in managers.iter().filter(|_| !path::is_by_digest(field)) {
            is_own &= manager.ownership(object, field, budget)? <= Ownership::InWhole;
        }
        added.extend(is_own.then_some(field));
    }
    receipt.undo = Record::of_added(mode, &added);
    let is_added = |field: &String| added.contains(&field);
    receipt
        .paths
        .retain(|it| !is_added(it) && !it.ends_with("/-"));
    for (token, was_held) in earlier.tokens {
        if was_held {
            let digest = earlier.texts.remove(&token).unwrap_or_default();
            receipt.spent.insert(token.clone(), digest);
        }
        receipt.undo.tokens.push(token);
    }
    let mut words = templates
        .iter()
        .flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
    receipt.history = words.any(|word| word == "request" || word == "oldObject");
    receipt.undo.secret = receipt.reads.iter().any(|read| read.is_secret());
    // A copy was left with no author.
    receipt.object = earlier.author.is_none().then(String::new);
    (receipt.version, receipt.partial) = (FORMAT_VERSION, true);
    Ok(receipt)
}
