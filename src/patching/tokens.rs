//! Decides where in an object `replace` looks for tokens, and which tokens are allowed.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;
use inlay_patch::{Patch, PatchType, Schema, token};

use super::effects::Effects;
use crate::object::metadata::{BOOKKEEPING, LAST_APPLIED, text_at};
use crate::object::{path, secret};
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::RULES_RECEIPT;
use crate::undo::Undone;

/// The most tokens that are reported as unused.
const MOST_UNUSED: usize = 5;
/// The fields that `replace` skips. A token could occur by chance in the base64 of `binaryData`.
const FIELDS: [&str; 5] = [
    "/apiVersion",
    "/kind",
    "/metadata/namespace",
    "/status",
    "/binaryData/*",
];

/// Returns JSON pointers to the fields that `replace` skips, relative to `item`.
/// `item` and `pod_template` are the scope's pointers, and either may be empty.
pub(super) fn left_alone(request: &Request<'_>, pod_template: &str, item: &str) -> Vec<String> {
    let (settings, keys) = (request.settings, &request.settings.annotations);
    let own = [
        keys.key.clone(),
        keys.type_key(),
        keys.refresh_key(),
        keys.regenerate_key(),
        keys.receipt_key(),
        RULES_RECEIPT.to_owned(),
    ];
    let mut all: Vec<String> = FIELDS.map(str::to_owned).into();
    all.extend(BOOKKEEPING.map(|field| ["/metadata/", field].concat()));
    all.push(path::join("/metadata/annotations", LAST_APPLIED));
    all.extend(
        (request.operation != Operation::Create && pod_template.is_empty())
            .then(|| "/metadata/name".to_owned()),
    );
    let may_hold_template =
        pod_template.is_empty() && settings.may_hold_pod_template(&request.kind.kind);
    let nested = may_hold_template
        .then(|| settings.pod_template_of(request.kind))
        .flatten();
    for holder in [String::new()].into_iter().chain(nested) {
        let annotations = holder + "/metadata/annotations";
        all.extend(own.iter().map(|key| path::join(&annotations, key)));
    }
    if item.is_empty() {
        // A Secret's text was decoded into `stringData`, so `data` holds only binary values.
        all.extend(request.kind.is("", "Secret").then(|| "/data/*".to_owned()));
        return all;
    }
    let from_item = |pointer: &String| match path::is_within(item, pointer) {
        true => Some(String::new()),
        false => pointer
            .strip_prefix(item)
            .filter(|_| path::is_within(pointer, item))
            .map(str::to_owned),
    };
    all.iter().filter_map(from_item).collect()
}

/// Returns the object, with its base64 data decoded if it is a Secret.
pub(crate) fn decoded(
    request: &Request<'_>,
    object: &Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    match request.kind.is("", "Secret") {
        true => secret::unfold_data(object, budget),
        false => Ok(object.clone()),
    }
}

/// A JSON pointer to a place where `object` has one of `tokens` and `stored` does not.
pub(crate) fn first_sent<'t>(
    tokens: impl Iterator<Item = &'t str>,
    request: &Request<'_>,
    (stored, object): (&Json, &Json),
    budget: &Budget,
) -> Result<Option<String>, Problem> {
    // Replace each token with itself plus a NUL, which finds them all and keeps keys distinct.
    let marks: serde_json::Value = tokens
        .map(|token| (token.to_owned(), format!("{token}\0")))
        .collect();
    let patch = Patch::new(PatchType::Replace, marks)?.leaving_alone(left_alone(request, "", ""));
    let (stored, object) = (
        decoded(request, stored, budget)?,
        decoded(request, object, budget)?,
    );
    for pointer in patch
        .apply(&object, &Schema::schemaless(), budget)?
        .replaced_at
    {
        if !path::same_at(&pointer, &stored, &object, budget)? {
            return Ok(Some(pointer));
        }
    }
    Ok(None)
}

/// Fails if a token was made from a Secret's data, which a receipt must not record.
pub(crate) fn check_none_is_secret(effects: &Effects) -> Result<(), Problem> {
    match effects
        .tokens
        .iter()
        .any(|(token, _)| effects.secrets.hides(token, true))
    {
        true => Err(Problem::new(
            "a token is made from a Secret's data, so the receipt cannot record it; write the \
             token in the patch, and take only its text from the Secret",
        )),
        false => Ok(()),
    }
}

/// Fails if a replacement text contains its own token. The field would grow with every edit.
pub(crate) fn check_none_is_in_text(effects: &Effects) -> Result<(), Problem> {
    for (token, text) in &effects.tokens {
        if !token::find_all(text, &[token]).is_empty() {
            return Err(Problem::new(format!(
                "the text for {token} holds the token {token}, so nothing would tell a patched \
                 object from one that is not; choose a token that occurs nowhere else"
            )));
        }
    }
    Ok(())
}

/// Puts the earlier text back for each token that the undo restored and the patch no longer has.
/// A token that the request itself has `sent` stays.
pub(crate) fn refill(
    undone: &Undone<'_>,
    effects: &Effects,
    sent: &Json,
    objects: [&mut Json; 2],
    budget: &Budget,
) -> Result<(), Problem> {
    let is_dropped = |token: &String| !effects.tokens.iter().any(|(known, _)| known == token);
    let dropped: Vec<_> = undone
        .texts()
        .filter(|(token, _)| is_dropped(token))
        .collect();
    if dropped.is_empty() {
        return Ok(());
    }
    let is_secret = text_at(sent, ["kind"], budget)? == "Secret";
    let left_alone = |object: &Json| {
        let keys = object
            .at(["metadata", "annotations"], budget)?
            .map(|it| it.members(budget));
        let keys = keys
            .transpose()?
            .flatten()
            .into_iter()
            .flat_map(|it| it.iter());
        let all = keys.map(|(key, _)| path::join("/metadata/annotations", key));
        let is_undone = |field: &String| undone.fields().any(|it| it == field);
        let others = ["/metadata/managedFields".to_owned(), "/status".to_owned()];
        Ok::<_, Problem>(
            all.filter(|it| !is_undone(it))
                .chain(others)
                .collect::<Vec<_>>(),
        )
    };
    let fill = |texts: serde_json::Value, object: &Json| {
        let given = if is_secret {
            secret::unfold_data(object, budget)?
        } else {
            object.clone()
        };
        Ok::<_, Problem>(
            Patch::new(PatchType::Replace, texts)?
                .leaving_alone(left_alone(sent)?)
                .apply(&given, &Schema::schemaless(), budget)?,
        )
    };
    let marks = dropped
        .iter()
        .map(|(token, _)| (token.as_str(), ""))
        .collect();
    let in_sent = fill(marks, sent)?.replaced_tokens;
    let mut texts = serde_json::Map::new();
    for (token, text) in dropped
        .into_iter()
        .filter(|(token, _)| !in_sent.contains(token))
    {
        let text = text.ok_or_else(|| {
            Problem::new(format!(
                "the patch no longer has the token {token}, which stood for several texts; apply \
                 a manifest that has none of it"
            ))
        })?;
        texts.insert(token.clone(), text.as_str().into());
    }
    for object in objects {
        let filled = fill(texts.clone().into(), object)?.object;
        *object = if is_secret {
            secret::fold_string_data(filled, budget)?
        } else {
            filled
        };
    }
    Ok(())
}

/// Returns the parts of `object` that `replace` searches, as JSON text with normalised escapes.
pub(crate) fn searched_text(
    request: &Request<'_>,
    object: &Json,
    budget: &Budget,
) -> Result<String, Problem> {
    let mut object = decoded(request, object, budget)?;
    for field in left_alone(request, "", "") {
        object = path::with(&object, &field, None, budget)?;
    }
    Ok(object.to_value(budget)?.to_string())
}

/// A warning for each of these tokens, which `object` does not hold.
pub(crate) fn unused_warnings(
    request: &Request<'_>,
    unused: &[&String],
    object: &Json,
    budget: &Budget,
) -> Result<Vec<Problem>, Problem> {
    if unused.is_empty() {
        return Ok(Vec::new());
    }
    // Quote a Secret's data only where it differs from the token just in case or separators.
    let is_secret = request.kind.is("", "Secret");
    let text = searched_text(request, object, budget)?;
    let plain = |text: &str| text.to_ascii_uppercase().replace(['_', '.'], "-");
    let plain_text = plain(&text);
    let warning = |token: &&String| {
        budget.scan(3 * text.len())?;
        let in_name = token::near_misses(&text, &[token])
            .first()
            .map(|(_, name)| *name);
        let respelt = plain_text
            .find(&plain(token))
            .and_then(|at| text.get(at..at + token.len()));
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
        let similar = match is_secret {
            true => respelt.filter(|it| it != token),
            false => in_name
                .or(respelt)
                .or_else(|| inlay_suggest::nearest(token, words)),
        };
        let problem = Problem::new(format!("the token {token} occurs nowhere in the object"));
        Ok(match similar {
            Some(similar) => {
                problem.followed_by(&format!("it has {similar}, which is not replaced"))
            }
            None => problem,
        })
    };
    unused.iter().take(MOST_UNUSED).map(warning).collect()
}
