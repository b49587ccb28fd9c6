//! What a receipt remembers of a patch of type `replace`, whose tokens are gone once it has run.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::Value;

use super::guard::MOST_BYTES;
use super::receipt::{self, Receipt};
use crate::object::condense::OVERHEAD;
use crate::object::metadata::with_annotation;
use crate::problem::Problem;
use crate::render::{Notes, Renderer, tokens};

/// As many hexadecimal digits as a list item's digest has.
const DIGEST_LENGTH: usize = 12;

/// What one run did with its tokens.
#[derive(Default)]
pub(super) struct Replacements {
    /// Each token, with whether the run has replaced it.
    tokens: BTreeMap<String, bool>,
    /// A digest of each text that it has put in, unless that may be from a Secret.
    texts: BTreeMap<String, String>,
}

impl Replacements {
    /// `None` if the tokens cannot be guarded: they are secret, too many, or still in the result
    /// because a text holds one.
    pub fn of(notes: &Notes) -> Option<Self> {
        let tokens = || notes.tokens.iter().map(|(token, _)| token);
        let size: usize = tokens().map(|token| token.len() + OVERHEAD).sum();
        let is_in_text = |token: &String| notes.tokens.iter().any(|(_, text)| text.contains(token));
        if notes.has_secret_tokens || size > MOST_BYTES || tokens().any(is_in_text) {
            return None;
        }
        let mut found = Self::default();
        for (token, text) in &notes.tokens {
            let is_replaced = notes.replaced_tokens.contains(token);
            found.tokens.insert(token.clone(), is_replaced);
            if is_replaced && !notes.has_secret_keys {
                found.texts.insert(token.clone(), digest(token, text));
            }
        }
        Some(found)
    }

    /// Only a manifest brings every token, so after any other write the earlier texts still stand.
    pub fn record(&self, receipt: &mut Receipt, is_from_manifest: bool) {
        let (mut tokens, mut texts) = (self.tokens.clone(), self.texts.clone());
        for (token, is_replaced) in &mut tokens {
            if !*is_replaced && !is_from_manifest && receipt.tokens.get(token) == Some(&true) {
                *is_replaced = true;
                texts.extend(receipt.texts.remove_entry(token));
            }
        }
        (receipt.tokens, receipt.texts) = (tokens, texts);
    }
}

fn digest(token: &str, text: &str) -> String {
    let mut digest = receipt::digest([token, text]);
    digest.truncate(DIGEST_LENGTH);
    digest
}

/// Fails if a token that was replaced has another text now than `result` got. A refresh cannot bring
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
        let is_same_text = match receipt.texts.get(token) {
            Some(recorded) => *recorded == digest(token, text),
            // A text from a Secret leaves no digest, and is unlikely to be in the object by chance.
            None => object.contains(escaped),
        };
        if receipt.tokens.get(token) == Some(&true) && !is_same_text {
            return Err(Problem::new(format!(
                "the text for the token {token} has changed, and the object no longer holds the \
                 token; apply its manifest again"
            )));
        }
    }
    Ok(())
}
