//! Where in an object `replace` looks for its tokens.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;
use inlay_patch::{Patch, Schema};

use crate::object::metadata::{BOOKKEEPING, LAST_APPLIED};
use crate::object::{path, secret};
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::RawSettings;

/// A token could occur by chance in the base64 of `binaryData`.
const FIELDS: [&str; 5] = [
    "/apiVersion",
    "/kind",
    "/metadata/namespace",
    "/status",
    "/binaryData/*",
];

/// JSON pointers to what `replace` does not touch, from the `item` of an object or of its
/// `pod_template`. Either pointer may be empty.
pub(super) fn left_alone(
    request: &Request<'_>,
    settings: &RawSettings<'_>,
    pod_template: &str,
    item: &str,
) -> Vec<String> {
    let keys = &settings.annotations;
    let own = [
        keys.key.clone(),
        keys.type_key(),
        keys.refresh_key(),
        keys.receipt_key(),
    ];
    let mut all: Vec<String> = FIELDS.map(str::to_owned).into();
    all.extend(BOOKKEEPING.map(|field| format!("/metadata/{field}")));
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
        all.extend(
            own.iter()
                .map(|key| path::join(&format!("{holder}/metadata/annotations"), key)),
        );
    }
    if item.is_empty() {
        // Unfolding a Secret leaves only what is not text in `data`.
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

/// The object with its values as their reader sees them.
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
    tokens: impl Iterator<Item = &'t String>,
    request: &Request<'_>,
    settings: &RawSettings<'_>,
    (stored, object): (&Json, &Json),
    budget: &Budget,
) -> Result<Option<String>, Problem> {
    // Marking each token shows where they all are, and makes no two keys collide.
    let marks: serde_json::Value = tokens
        .map(|token| (token.clone(), format!("{token}\0")))
        .collect();
    let patch = Patch::replace(marks, left_alone(request, settings, "", ""))?;
    let (stored, object) = (
        decoded(request, stored, budget)?,
        decoded(request, object, budget)?,
    );
    for pointer in patch.apply(&object, &Schema::schemaless(), budget)?.changed {
        if !path::same_at(&pointer, &stored, &object, budget)? {
            return Ok(Some(pointer));
        }
    }
    Ok(None)
}
