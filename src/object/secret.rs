//! Moves a Secret's values between `stringData` and `data`.

use std::borrow::Cow;

use data_encoding::BASE64;
use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};
use serde_json::Value;

use super::{path, registry_login};
use crate::problem::Problem;

/// Whether this field of a Secret may hold its data. kubectl copies the data to an annotation.
pub(crate) fn may_hold_data(pointer: &str) -> bool {
    !pointer.starts_with("/metadata/")
        || pointer == "/metadata/annotations"
        || pointer.ends_with("last-applied-configuration")
}

/// The text in a value of `data`.
pub(crate) fn decode(encoded: &str) -> Option<String> {
    let text = String::from_utf8(BASE64.decode(encoded.as_bytes()).ok()?).ok()?;
    Some(registry_login::open(text))
}

fn encode(text: String) -> String {
    BASE64.encode(registry_login::close(text).as_bytes())
}

/// The text of a JSON string. Set `is_encoded` for a base64 value from a Secret's `data`.
pub(crate) fn text_of<'j>(
    value: &'j Json,
    is_encoded: bool,
    budget: &Budget,
) -> Result<Option<Cow<'j, str>>, Problem> {
    budget.allocate(2 * value.size())?;
    Ok(match is_encoded {
        true => value.as_str().and_then(|it| decode(&it)).map(Cow::Owned),
        false => value.as_str(),
    })
}

/// The reverse of [`text_of`].
pub(crate) fn value_of(text: String, is_encoded: bool) -> Json {
    Json::from(&Value::from(match is_encoded {
        true => encode(text),
        false => text,
    }))
}

/// Moves `stringData` into `data`. The API server does so only after admission, which would let one
/// patch's `stringData` override every later patch's `data`.
pub(crate) fn fold_string_data(secret: Json, budget: &Budget) -> Result<Json, Problem> {
    let Some(strings) = secret.get("stringData", budget)? else {
        return Ok(secret);
    };
    let data = secret.get("data", budget)?;
    let data = data.map(|data| data.members(budget)).transpose()?.flatten();
    let data = data.into_iter().flat_map(Members::iter);
    let mut folded: Vec<_> = data
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    for (key, value) in strings.members(budget)?.into_iter().flat_map(Members::iter) {
        budget.scan(3 * value.size())?;
        budget.allocate(3 * value.size() + 128)?;
        let text = match value.kind() {
            Kind::Null => Some("".into()),
            _ => value.as_str(),
        };
        let text = text.ok_or_else(|| Problem::new("a value of stringData must be a string"))?;
        let encoded = Value::from(encode(text.into_owned()));
        folded.push((key.clone(), Json::from(&encoded)));
    }
    let data = (!folded.is_empty()).then(|| folded.into_iter().collect::<Members>().into());
    let secret = path::with(&secret, "/stringData", None, budget)?;
    path::with(&secret, "/data", data, budget)
}

/// The Secret with its text values moved to `stringData`. Binary values stay in `data`.
pub(crate) fn unfold_data(secret: &Json, budget: &Budget) -> Result<Json, Problem> {
    let secret = fold_string_data(secret.clone(), budget)?;
    let data = secret.get("data", budget)?.map(|data| data.members(budget));
    let (mut strings, mut binary) = (Vec::new(), Vec::new());
    for (key, value) in data
        .transpose()?
        .flatten()
        .into_iter()
        .flat_map(Members::iter)
    {
        budget.scan(3 * value.size())?;
        budget.allocate(6 * value.size() + 128)?;
        match value.as_str().and_then(|encoded| decode(&encoded)) {
            Some(text) => strings.push((key.clone(), Json::from(&Value::from(text)))),
            None => binary.push((key.clone(), value.clone())),
        }
    }
    let map = |members: Vec<_>| Some(members.into_iter().collect::<Members>().into());
    let unfolded = path::with(&secret, "/stringData", map(strings), budget)?;
    path::with(&unfolded, "/data", map(binary), budget)
}

/// Takes the keys that the `secret` has in `data` out of the `stringData` of some `defaults`.
pub(crate) fn keep_existing_keys(
    defaults: &mut Value,
    secret: &Json,
    budget: &Budget,
) -> Result<(), Problem> {
    let data = secret.get("data", budget)?.map(|data| data.members(budget));
    if let (Some(data), Some(Value::Object(strings))) =
        (data.transpose()?.flatten(), defaults.get_mut("stringData"))
    {
        strings.retain(|key, _| data.get(key).is_none_or(|value| value.kind() == Kind::Null));
    }
    Ok(())
}
