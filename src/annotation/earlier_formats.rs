//! Upgrades receipts of versions 1 and 2 to version 3.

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

/// Converts `receipt`, which was parsed from `text`, to the current format. Older formats record no
/// placeholders, so only their additions can be undone.
///
/// `templates` are the template texts that the patch may run.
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
    // Do not undo a key that `replace` renamed, or a field that a field manager has since written.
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
    // Older releases wrote no author on a copy. The empty name matches no object.
    receipt.object = earlier.author.is_none().then(String::new);
    (receipt.version, receipt.partial) = (FORMAT_VERSION, true);
    Ok(receipt)
}
