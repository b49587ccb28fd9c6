//! Keeps watch over the tokens of a patch of type `replace` that its record does not cover.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::Value;

use super::annotated::Annotated;
use super::receipt::Receipt;
use crate::object::digest;
use crate::problem::Problem;
use crate::render::{Notes, Renderer, tokens};
use crate::undo::Mode;

/// A place where `object` has one of the patch's tokens and `stored` does not. The patch has
/// failed, so its tokens are the receipt's and those that start its lines.
pub(super) fn first_sent(
    renderer: &Renderer<'_>,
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
    tokens::first_sent(
        all.into_iter(),
        renderer.request,
        renderer.settings,
        objects,
        budget,
    )
}

/// The tokens that are still `spent` after a run that gave `result`. Fails if the text of one has
/// changed: the run cannot bring that text, so it must not pass for having done so.
///
/// With no record of an earlier run, `may_be_spent`, a token whose text is there counts as spent.
pub(super) fn check_spent(
    renderer: &Renderer<'_>,
    (spent, may_be_spent): (&BTreeMap<String, String>, bool),
    notes: &Notes,
    result: &Json,
    budget: &Budget,
) -> Result<BTreeMap<String, String>, Problem> {
    let unused = notes
        .tokens
        .iter()
        .filter(|(token, _)| !notes.replaced_tokens.contains(token));
    let mut still_spent = BTreeMap::new();
    let mut object = None;
    for (token, text) in unused.filter(|(token, _)| may_be_spent || spent.contains_key(token)) {
        let recorded = spent.get(token);
        let is_current = match recorded.filter(|digest| !digest.is_empty()) {
            Some(recorded) => *recorded == digest::short([&**token, text]),
            None => {
                let object = match &object {
                    Some(object) => object,
                    None => object.insert(tokens::searched_text(renderer, result, budget)?),
                };
                let quoted = Value::from(text.as_str()).to_string();
                budget.scan(object.len())?;
                object.contains(quoted.get(1..quoted.len() - 1).unwrap_or_default())
            }
        };
        if is_current {
            still_spent.insert(token.clone(), recorded.cloned().unwrap_or_default());
        } else if recorded.is_some() {
            return Err(Problem::new(format!(
                "the text for the token {token} has changed, and the receipt does not say where the \
                 token was; apply the object's manifest again"
            )));
        }
    }
    Ok(still_spent)
}
