//! Keeps watch over the tokens of a patch of type `replace` that its record does not cover.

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

/// A place where `object` has one of the patch's tokens and `stored` does not. The patch has
/// failed, so its tokens are the receipt's and those that start its lines.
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

/// The tokens that are still `spent` in the undone object, `before`. Fails if the text of one has
/// changed: the run cannot bring that text, so it must not pass for having done so.
///
/// With no record of an earlier run, `may_be_spent`, a token whose text is there counts as spent.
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
            // A manifest brings every token back, so the text that is still there is another's.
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
