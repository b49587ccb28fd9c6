//! What a receipt remembers of a patch of type `replace`, whose tokens are gone once it has run.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::Value;

use super::guard::MOST_BYTES;
use super::receipt::Receipt;
use crate::object::condense::OVERHEAD;
use crate::object::metadata::with_annotation;
use crate::problem::Problem;
use crate::render::{Notes, Renderer, tokens};

/// Each token, with whether the run has replaced it. `None` if the tokens cannot be guarded: they
/// are secret, too many, or still in the result because a text holds one.
pub(super) fn tokens_to_guard(
    notes: &Notes,
    given: &Json,
    result: &Json,
) -> Option<BTreeMap<String, bool>> {
    let tokens = || notes.tokens.iter().map(|(token, _)| token);
    let size: usize = tokens().map(|token| token.len() + OVERHEAD).sum();
    let is_in_text = |token: &String| notes.tokens.iter().any(|(_, text)| text.contains(token));
    if notes.has_secret_tokens || size > MOST_BYTES || tokens().any(is_in_text) {
        return None;
    }
    let (given, result) = (given.text(), result.text());
    let is_replaced = |token: &str| given.matches(token).count() > result.matches(token).count();
    Some(
        tokens()
            .map(|token| (token.clone(), is_replaced(token)))
            .collect(),
    )
}

/// Fails if a token that was replaced has a text now that `result` lacks. A refresh cannot bring
/// that text, so it must not pass for having done so.
pub(super) fn check_is_current(
    renderer: &Renderer<'_>,
    receipt: &Receipt,
    texts: &[(String, String)],
    result: &Json,
    budget: &Budget,
) -> Result<(), Problem> {
    if receipt.tokens.is_empty() {
        return Ok(());
    }
    let object = with_annotation(
        result,
        &renderer.settings.annotations.receipt_key(),
        None,
        budget,
    )?;
    // Written anew, so that the object and the texts have the same escapes.
    let object = tokens::decoded(renderer.request, &object, budget)?
        .to_value(budget)?
        .to_string();
    for (token, text) in texts {
        let quoted = Value::from(text.as_str()).to_string();
        let escaped = quoted.get(1..quoted.len() - 1).unwrap_or_default();
        budget.scan(object.len())?;
        if receipt.tokens.get(token) == Some(&true) && !object.contains(escaped) {
            return Err(Problem::new(format!(
                "the text for the token {token} has changed, and the object no longer holds the \
                 token; apply its manifest again"
            )));
        }
    }
    Ok(())
}
