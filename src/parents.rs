//! Presents a Scale or an Eviction to the rules as an update or a deletion of its parent object.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{Cluster, GroupVersionKind, Operation, Reference};
use inlay_patch::is_built_in_group;
use serde_json::json;

use crate::gate::Gate;
use crate::object::metadata::text_at;
use crate::object::path;
use crate::problem::Problem;
use crate::render::Context;
use crate::report::Report;
use crate::request::{AdmissionRequest, Request};
use crate::rules::{self, Selected};
use crate::settings::{RawSettings, SCALE};

const REPLICAS: &str = "/spec/replicas";

/// Runs `rules` on the parent, and returns the request's `object` with any change of replicas.
pub(crate) fn admit(
    (received, settings): (&AdmissionRequest<'_>, &RawSettings<'_>),
    cluster: &mut dyn Cluster,
    report: &mut Report,
    rules: &[Selected],
    object: Json,
    budget: &Budget,
) -> Result<Json, Vec<Problem>> {
    let Some((kind, rule)) = rules
        .first()
        .and_then(|it| Some((it.parent.as_ref()?, &it.rule)))
    else {
        return Ok(object);
    };
    let only = |problem: Problem| vec![problem.about(&rule.origin(""))];
    let own = Request::new(received, object.clone(), settings).map_err(only)?;
    let change = Change::of(
        &own,
        kind,
        &mut Gate::new(cluster, settings, &own, false, budget),
        budget,
    );
    let Some(change) = change.map_err(only)? else {
        return Ok(object);
    };
    let request = Request {
        operation: change.operation,
        kind,
        subresource: "",
        sent: change.sent.clone(),
        stored: Some(change.stored),
        ..own
    };
    let gate = Gate::new(cluster, settings, &request, false, budget);
    let mut context = Context::new(&request, gate);
    let result = rules::admit(&mut context, report, rules, change.sent.clone(), budget)?;
    if result.is_same_node(&change.sent) {
        return Ok(object);
    }
    let replicas = path::find(&result, &change.replicas, budget).map_err(only)?;
    path::with(&object, REPLICAS, replicas.cloned(), budget).map_err(only)
}

/// What the request amounts to for the parent.
struct Change {
    operation: Operation,
    stored: Json,
    sent: Json,
    /// The JSON pointer to the parent's replica count.
    replicas: String,
}

impl Change {
    /// Returns `None` for the eviction of a Pod that does not exist.
    fn of(
        request: &Request<'_>,
        kind: &GroupVersionKind,
        gate: &mut Gate<'_>,
        budget: &Budget,
    ) -> Result<Option<Self>, Problem> {
        let name = text_at(&request.sent, ["metadata", "name"], budget)?;
        let api_version = kind.api_version();
        let parent = gate.parent(&Reference::new(
            &api_version,
            &kind.kind,
            request.namespace,
            &name,
        ))?;
        if request.subresource != SCALE {
            return Ok(parent.map(|pod| Self {
                operation: Operation::Delete,
                stored: pod.clone(),
                sent: pod,
                replicas: String::new(),
            }));
        }
        let metadata = json!({"namespace": request.namespace, "name": name});
        let bare = || {
            Json::from(&json!({"apiVersion": api_version, "kind": kind.kind, "metadata": metadata}))
        };
        let (parent, replicas) = (
            parent.unwrap_or_else(bare),
            replicas_pointer(request, kind, gate, budget)?,
        );
        let scaled = |scale: Option<&Json>| {
            let count = scale
                .map(|it| path::find(it, REPLICAS, budget))
                .transpose()?
                .flatten();
            // A Scale omits `spec.replicas` when the count is zero.
            let count = count.cloned().unwrap_or_else(|| Json::from(&json!(0)));
            path::with(&parent, &replicas, Some(count), budget)
        };
        Ok(Some(Self {
            operation: Operation::Update,
            stored: scaled(request.stored.as_ref())?,
            sent: scaled(Some(&request.sent))?,
            replicas,
        }))
    }
}

fn replicas_pointer(
    request: &Request<'_>,
    kind: &GroupVersionKind,
    gate: &mut Gate<'_>,
    budget: &Budget,
) -> Result<String, Problem> {
    let crd = match is_built_in_group(&kind.group) {
        true => None,
        false => gate.crd(request.resource, &kind.group)?,
    };
    let field = format!(
        "/spec/versions/name={}/subresources/scale/specReplicasPath",
        kind.version
    );
    let named = crd
        .as_ref()
        .map(|crd| path::find(crd, &field, budget))
        .transpose()?
        .flatten();
    Ok(named
        .and_then(Json::as_str)
        .map_or(REPLICAS.to_owned(), |it| it.replace('.', "/")))
}
