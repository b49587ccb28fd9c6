//! The payload of `validate`. The objects stay raw JSON, and no error quotes any of it.

use inlay_json::{Json, Kind, bytes};
use inlay_kubernetes::{GroupVersionKind, Operation};
use serde::Deserialize;
use serde_json::error::Category;
use serde_json::value::RawValue;

use crate::language::decoding::{Map, map, map_or_default, or_default};
use crate::problem::Problem;
use crate::settings::{RawSettings, Settings};
use crate::trace::TRACE_MANAGER;

#[derive(Deserialize)]
pub(crate) struct Payload<'a> {
    #[serde(borrow, deserialize_with = "map")]
    pub request: AdmissionRequest<'a>,
    /// Rules are decoded one by one, and only if they are for the request's kind.
    #[serde(borrow, default, deserialize_with = "map_or_default")]
    pub settings: RawSettings<'a>,
}

/// The parts of Kubernetes' `AdmissionRequest` that the policy uses.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AdmissionRequest<'a> {
    pub operation: Operation,
    #[serde(deserialize_with = "map")]
    pub kind: GroupVersionKind,
    #[serde(default, deserialize_with = "map_or_default")]
    pub resource: GroupVersionResource,
    #[serde(default, deserialize_with = "or_default")]
    pub sub_resource: String,
    #[serde(default, deserialize_with = "or_default")]
    pub namespace: String,
    #[serde(default, deserialize_with = "or_default")]
    pub dry_run: bool,
    options: Option<Map<Options>>,
    #[serde(borrow)]
    pub user_info: Option<&'a RawValue>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    old_object: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub(crate) struct GroupVersionResource {
    #[serde(default)]
    pub group: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub resource: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    #[serde(default, deserialize_with = "or_default")]
    field_manager: String,
}

impl<'a> Payload<'a> {
    pub fn decode(payload: &'a [u8]) -> Result<Self, Problem> {
        let text = str::from_utf8(payload).map_err(|_| malformed("it is not UTF-8"))?;
        let Map(payload) = serde_json::from_str(text).map_err(|_| explain(text))?;
        Ok(payload)
    }
}

/// Decodes again, part by part, to tell where the fault is.
fn explain(text: &str) -> Problem {
    #[derive(Deserialize)]
    struct Parts<'a> {
        #[serde(borrow, rename = "request")]
        _request: Map<AdmissionRequest<'a>>,
        #[serde(borrow)]
        settings: Option<&'a RawValue>,
    }

    let mut deserializer = serde_json::Deserializer::from_str(text);
    let error = match serde_path_to_error::deserialize(&mut deserializer) {
        Ok(Map(Parts { settings, .. })) => {
            let faults = settings.and_then(|raw| Settings::from_json(raw.get()).err());
            let first = faults.into_iter().flatten().next();
            return first.unwrap_or_else(|| malformed("text follows the JSON"));
        }
        Err(error) => error,
    };
    let (path, error) = (error.path().to_string(), error.into_inner());
    if error.classify() != Category::Data {
        return malformed(&inlay_json::Error::from(error).to_string());
    }
    // Of serde's messages only this one never quotes the input.
    let detail = error.to_string();
    match detail.split_once(" at line ") {
        Some((missing, _)) if missing.starts_with("missing field") => malformed(missing),
        _ => malformed(&format!("{path} has the wrong type or value")),
    }
}

fn malformed(detail: &str) -> Problem {
    Problem::new(format!("the admission request is malformed: {detail}"))
}

impl AdmissionRequest<'_> {
    pub fn asks_for_trace(&self) -> bool {
        let is_named = |Map(options): &Map<Options>| options.field_manager == TRACE_MANAGER;
        self.dry_run && self.options.as_ref().is_some_and(is_named) && self.sub_resource.is_empty()
    }

    /// The object to admit; for a DELETE, the one to remove.
    pub fn object(&self) -> Result<Json, Problem> {
        match self.operation {
            Operation::Delete => required(self.old_object, "oldObject"),
            _ => required(self.object, "object"),
        }
    }

    /// The stored object, unless this is a CREATE.
    pub fn old_object(&self) -> Result<Option<Json>, Problem> {
        match self.operation {
            Operation::Create | Operation::Connect => Ok(None),
            _ => required(self.old_object, "oldObject").map(Some),
        }
    }

    /// False only if neither the written object nor the stored one can have this annotation.
    pub fn may_concern(&self, annotation: &str) -> bool {
        if self.operation == Operation::Delete || !self.sub_resource.is_empty() {
            return false;
        }
        let name = annotation.rsplit(['/']).next().unwrap_or(annotation);
        let object = self.object.filter(|raw| raw.get().starts_with('{'));
        object.is_none_or(|object| may_hold(object, name))
            || self.old_object.is_some_and(|old| may_hold(old, name))
    }
}

/// Whether JSON may hold a word, spelt out or in escapes. This is quicker than decoding it.
pub(crate) fn may_hold(json: &RawValue, word: &str) -> bool {
    bytes::holds(json.get(), word) || bytes::holds(json.get(), "\\u")
}

fn required(raw: Option<&RawValue>, name: &str) -> Result<Json, Problem> {
    raw.map(Json::from)
        .filter(|object| object.kind() == Kind::Object)
        .ok_or_else(|| malformed(&format!("request.{name} is missing or not an object")))
}
