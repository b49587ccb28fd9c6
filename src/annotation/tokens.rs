//! Checks the tokens of a `replace` patch where the undo record does not cover them.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_json::{Json, Members};
use serde_json::Value;

use super::annotated::Annotated;
use super::receipt::Receipt;
use crate::object::{digest, path};
use crate::patching::{Effects, tokens};
use crate::problem::Problem;
use crate::request::Request;
use crate::undo::{FieldTest, Mode};

/// Returns a field where the second of `objects` has a token and the first, stored one does not.
/// The patch has not run, so tokens are taken from the receipt and from the template's keys.
pub(super) fn first_sent(
    request: &Request<'_>,
    (patch, receipt): (&Annotated<'_>, Option<&Receipt>),
    objects: (&Json, &Json),
    budget: &Budget,
) -> Result<Option<String>, Problem> {
    if patch.mode() != Mode::Replace {
        return Ok(None);
    }
    let written = patch
        .template
        .lines()
        .filter_map(|line| line.split_once(": "));
    let written = written.map(|(token, _)| token.trim().trim_matches(['"', '\'']));
    let written = written
        .filter(|token| !token.is_empty() && !token.contains("{{") && !token.starts_with('#'));
    let recorded = receipt
        .iter()
        .flat_map(|it| &it.undo.tokens)
        .map(String::as_str);
    let all: BTreeSet<&str> = recorded.chain(written).collect();
    tokens::first_sent(all.into_iter(), request, objects, budget)
}

/// Returns the tokens that are still spent: replaced in `before`, and not restored by the undo.
/// Fails if the text for a spent token has changed, because the run cannot update that text.
///
/// `may_be_spent` means that an earlier run may be unrecorded. A token then counts as spent if the
/// object holds its text.
pub(super) fn check_spent(
    request: &Request<'_>,
    (spent, may_be_spent): (&BTreeMap<String, String>, bool),
    effects: &Effects,
    (before, is_manifests): (&Json, FieldTest<'_>),
    budget: &Budget,
) -> Result<BTreeMap<String, String>, Problem> {
    let mut still_spent = BTreeMap::new();
    let is_in_doubt = |(token, _): &&(String, String)| {
        spent.contains_key(token) || (may_be_spent && !effects.replaced_tokens.contains(token))
    };
    if !effects.tokens.iter().any(|it| is_in_doubt(&it)) {
        return Ok(still_spent);
    }
    let object = tokens::searched_text(request, before, budget)?;
    let stored = request
        .stored
        .clone()
        .unwrap_or_else(|| Members::default().into());
    for (token, text) in effects.tokens.iter().filter(is_in_doubt) {
        let recorded = spent.get(token);
        let quoted = Value::from(text.as_str()).to_string();
        budget.scan(object.len())?;
        let is_there = object.contains(quoted.get(1..quoted.len() - 1).unwrap_or_default());
        let is_current = match recorded.filter(|digest| !digest.is_empty()) {
            Some(recorded) => *recorded == digest::short([&**token, text]),
            None => is_there,
        };
        let first_sent = || {
            let objects = (&stored, &request.sent);
            tokens::first_sent([token.as_str()].into_iter(), request, objects, budget)
        };
        if is_current && is_there {
            // Applying the manifest restores every token, so the token is then no longer spent.
            let field = first_sent()?.map(|it| path::from_pointer(&request.sent, &it, budget));
            if !field.transpose()?.is_some_and(|it| is_manifests(&it)) {
                still_spent.insert(token.clone(), recorded.cloned().unwrap_or_default());
            }
        } else if !is_current && recorded.is_some() && first_sent()?.is_none() {
            return Err(Problem::new(format!(
                "the text for the token {token} has changed, and the receipt does not say where \
                 the token was; apply the object's manifest again"
            )));
        }
    }
    Ok(still_spent)
}
