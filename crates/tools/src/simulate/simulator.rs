//! Sends a request to each policy in turn, as the API server does.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_kubernetes::{Cluster, Reference};
use inlay_policy::trace::Step;
use inlay_policy::{Cause, Outcome, Problem, Verdict, admit, admit_traced};
use serde_json::Value;

use super::admission::{Admission, Finding, add_idle_steps};
use super::api_server::{fold_string_data, label_with_name, selects_by_name_label};
use super::host::PolicyView;
use super::payload::Payload;
use super::request::{Action, Request};
use super::routing::{is_covered, is_in_selected_namespace, missed_policy};
use super::user::User;
use crate::input::{Document, Objects};
use crate::objects::fields::Fields;
use crate::objects::kinds::{DEFAULT_NAMESPACE, Kinds};
use crate::output::diagnostic::{Diagnostic, Result, Severity};
use crate::policy::{Policy, webhook};

/// An API server with some instances of the policy as its only webhooks.
pub struct Simulator {
    /// The instances, in the order in which they run.
    pub policies: Vec<Policy>,
    /// What is known of each kind.
    pub kinds: Kinds,
    /// Whether each admission comes with its trace.
    pub is_traced: bool,
    /// Makes generated values repeat. Whoever knows it can compute them.
    pub seed: Option<u64>,
    /// The namespace that the user gave for objects that name none.
    given_namespace: Option<String>,
    /// The inputs, for the Namespaces and CRDs that are applied before the other objects.
    inputs: Vec<Rc<Objects>>,
    labels_namespaces: bool,
}

impl Simulator {
    /// `others` are the stored objects, which may describe kinds as `inputs` may.
    pub fn new<'a>(
        policies: Vec<Policy>,
        given_namespace: Option<String>,
        inputs: &'a [Document],
        others: impl IntoIterator<Item = &'a Document>,
    ) -> Self {
        let first = inputs.iter().filter(|it| is_applied_first(&it.value));
        let first = Objects::new(first.cloned().collect());
        let described = others.into_iter().chain(inputs);
        Self::of_sources(policies, given_namespace, vec![first.into()], described)
    }

    /// Like [`Self::new`], for inputs that simulators share. Kinds come from `described` alone.
    pub(crate) fn of_sources<'a>(
        policies: Vec<Policy>,
        given_namespace: Option<String>,
        inputs: Vec<Rc<Objects>>,
        described: impl Iterator<Item = &'a Document>,
    ) -> Self {
        let settings = policies.iter().map(|policy| &policy.settings);
        Self {
            kinds: Kinds::new(settings, described.map(|object| &object.value)),
            labels_namespaces: selects_by_name_label(&policies),
            policies,
            is_traced: false,
            seed: None,
            given_namespace,
            inputs,
        }
    }

    /// A Namespace or a CRD among the inputs.
    pub(super) fn applied_first(&self, wanted: &Reference) -> Option<Value> {
        let inputs = self.inputs.iter();
        let namesakes = inputs.flat_map(|inputs| inputs.find(None, Some(&wanted.name)));
        let first = namesakes.filter(|it| is_applied_first(&it.value));
        let mut stored = first.map(|it| self.as_stored(it.value.clone()));
        stored.rfind(|object| object.reference() == *wanted)
    }

    /// Prepares an object as the API server does for a webhook. An object of unknown scope is put
    /// in a namespace only if the user gave a namespace.
    pub fn prepare(&self, object: &mut Value) {
        self.decode(object, self.given_namespace.is_some());
    }

    /// A request for each object: an UPDATE if `stored` has it, in any version, and else a CREATE.
    pub fn requests(
        &self,
        objects: Vec<Document>,
        stored: Vec<Document>,
        user: &User,
    ) -> Vec<Request> {
        let identity = |object: &Value| {
            let reference = object.reference();
            (
                reference.group().to_owned(),
                reference.kind,
                reference.namespace,
                reference.name,
            )
        };
        let stored = stored.into_iter().map(|Document { mut value, .. }| {
            self.prepare(&mut value);
            (identity(&value), value)
        });
        let stored: BTreeMap<_, _> = stored.collect();
        let requests = objects.into_iter().map(|mut object| {
            self.prepare(&mut object.value);
            let old = stored.get(&identity(&object.value)).cloned();
            Request::new(
                object,
                old.map_or(Action::Create, Action::Update),
                user.clone(),
            )
        });
        requests.collect()
    }

    /// An object as lookups find it.
    pub(super) fn as_stored(&self, mut object: Value) -> Value {
        self.decode(&mut object, false);
        if self.labels_namespaces && object.is("", "Namespace") {
            label_with_name(&mut object);
        }
        object
    }

    fn decode(&self, object: &mut Value, namespaced_if_unknown: bool) {
        let namespace = self.given_namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
        self.kinds
            .put_in_scope(object, namespace, namespaced_if_unknown);
        if object.is("", "Secret") {
            fold_string_data(object);
        }
    }

    /// Admits a prepared object, and warns of a patch that is not idempotent.
    pub fn admit(&self, request: &Request, cluster: &mut dyn Cluster) -> Result<Admission> {
        let mut payload = self.payload(request);
        let mut admission = self.send_payload(&mut payload, cluster)?;
        let missed = missed_policy(&payload, &self.policies);
        admission.findings.extend(missed.map(|diagnostic| Finding {
            diagnostic,
            cause: Cause::Other,
        }));
        if self.is_traced {
            add_idle_steps(
                &mut admission.trace,
                self.steps_regardless_of_webhooks(request, cluster),
            );
        }
        if admission.is_changed && !admission.findings.iter().any(Finding::is_not_idempotent) {
            let again = self
                .run_policies(&mut payload.into_next_update(), cluster)
                .findings
                .into_iter();
            admission
                .findings
                .extend(again.filter(Finding::is_not_idempotent).map(at_next_update));
        }
        Ok(admission)
    }

    /// What each rule for the request's kind would do if its policy were sent the request. A trace
    /// has no word of a rule whose webhook keeps the request from it.
    pub fn steps_regardless_of_webhooks(
        &self,
        request: &Request,
        cluster: &mut dyn Cluster,
    ) -> Vec<Step> {
        let payload = self.payload(request);
        let with_webhooks = self
            .policies
            .iter()
            .filter(|policy| policy.manifest.is_some() && !policy.settings.rules.is_empty());
        let traces = with_webhooks
            .filter_map(|policy| self.call(admit_traced, policy, &payload, cluster).trace);
        traces.flat_map(|trace| trace.steps).collect()
    }

    /// Sends one request to each policy whose webhook covers it.
    pub fn send(&self, request: &Request, cluster: &mut dyn Cluster) -> Result<Admission> {
        self.send_payload(&mut self.payload(request), cluster)
    }

    fn payload<'a>(&self, request: &'a Request) -> Payload<'a> {
        Payload::new(request, self.kinds.plural(&request.kind()))
    }

    fn send_payload(
        &self,
        payload: &mut Payload<'_>,
        cluster: &mut dyn Cluster,
    ) -> Result<Admission> {
        let (mut admission, sent) = (self.run_policies(payload, cluster), &payload.request.object);
        if admission.refusals().next().is_none() {
            let unreadable =
                |error| sent.error(format!("the patched object cannot be read: {error}"));
            let object: Value = serde_json::from_str(&payload.object).map_err(unreadable)?;
            admission.is_changed = object != sent.value;
            admission.object = Some(object);
        }
        Ok(admission)
    }

    /// The admitted object is left in `payload`.
    fn run_policies(&self, payload: &mut Payload<'_>, cluster: &mut dyn Cluster) -> Admission {
        let (mut admission, place) = (Admission::default(), &payload.request.object.place);
        let admit = if self.is_traced { admit_traced } else { admit };
        let is_routed = self.policies.iter().any(|it| it.manifest.is_some());
        let updated = is_routed.then(|| payload.updated()).flatten();
        for policy in &self.policies {
            if !is_covered(payload, policy)
                || webhook::is_left_to_another(policy.spec(), updated.as_ref())
                || !is_in_selected_namespace(payload, policy, |name| self.namespace(name, cluster))
            {
                continue;
            }
            let verdict = self.call(admit, policy, payload, cluster);
            let mut report = |severity, problems: &[Problem]| {
                admission.findings.extend(problems.iter().map(|problem| {
                    Finding {
                        diagnostic: Diagnostic::new(severity, problem.to_string())
                            .at(policy.locate(problem, place)),
                        cause: problem.cause,
                    }
                }));
            };
            report(Severity::Warning, &verdict.warnings);
            admission.trace.policies.extend(verdict.trace);
            match verdict.outcome {
                Outcome::Unchanged => {}
                Outcome::Patched(patched) => payload.object = patched.text().into(),
                Outcome::Refused(problems) => {
                    report(Severity::Error, &problems);
                    break;
                }
            }
        }
        admission
    }

    fn call(
        &self,
        admit: fn(&[u8], &mut dyn Cluster) -> Verdict,
        policy: &Policy,
        payload: &Payload<'_>,
        cluster: &mut dyn Cluster,
    ) -> Verdict {
        let mut view = PolicyView {
            cluster,
            policy,
            applied_first: &|wanted| self.applied_first(wanted),
            subject: &payload.request.object.value,
            seed: self.seed,
        };
        admit(payload.for_policy(&policy.text).as_bytes(), &mut view)
    }

    fn namespace(&self, name: &str, cluster: &mut dyn Cluster) -> Option<Value> {
        let reference = Reference::new("v1", "Namespace", "", name);
        let stored = cluster
            .get(&reference)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok());
        stored.or_else(|| self.applied_first(&reference))
    }
}

fn is_applied_first(object: &Value) -> bool {
    object.is("", "Namespace") || object.is_crd()
}

fn at_next_update(Finding { diagnostic, cause }: Finding) -> Finding {
    let when = match diagnostic.is_error() {
        true => "its next update would be refused",
        false => "at its next update",
    };
    let diagnostic = Diagnostic {
        severity: Severity::Warning,
        ..diagnostic.about(when)
    };
    Finding { diagnostic, cause }
}
