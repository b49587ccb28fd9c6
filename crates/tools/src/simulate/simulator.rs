//! Sends a request to each policy in turn, as the API server does.

use std::collections::BTreeMap;

use inlay_policy::{Cause, Cluster, Operation, Outcome, Problem, Reference, admit};
use serde_json::Value;

use super::api_server::{fold_string_data, label_with_name, selects_by_name_label};
use super::host::PolicyView;
use super::request::{Action, Request};
use super::user::User;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::fields::{Fields, NAMESPACE_NAME_LABEL, is_crd};
use crate::input::Document;
use crate::kinds::{DEFAULT_NAMESPACE, Kinds};
use crate::policy::{Policy, webhook};
use crate::selector::Selector;

/// The answer of all the policies.
pub struct Admission {
    /// The object as it is admitted; `None` if it is refused.
    pub object: Option<Value>,
    /// The warnings, and the reasons for a refusal.
    pub findings: Vec<Finding>,
}

/// A warning or, if it is an error, a reason for the refusal.
pub struct Finding {
    /// Its words and its place.
    pub diagnostic: Diagnostic,
    /// Its sort.
    pub cause: Cause,
}

/// An API server with some instances of the policy as its only webhooks.
pub struct Simulator {
    /// The instances, in the order in which they run.
    pub policies: Vec<Policy>,
    /// What is known of each kind.
    pub kinds: Kinds,
    /// The namespace that the user gave for objects that name none.
    given_namespace: Option<String>,
    /// The Namespaces and CRDs among the inputs, which are applied before the rest.
    applied_first: BTreeMap<Reference, Value>,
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
        let all = others.into_iter().chain(inputs).map(|object| &object.value);
        let mut simulator = Self {
            kinds: Kinds::new(&policies, all),
            labels_namespaces: selects_by_name_label(&policies),
            policies,
            given_namespace,
            applied_first: BTreeMap::new(),
        };
        for Document { value, .. } in inputs {
            if value.is("", "Namespace") || is_crd(&value.reference()) {
                let object = simulator.as_stored(value.clone());
                simulator.applied_first.insert(object.reference(), object);
            }
        }
        simulator
    }

    /// Makes an object what a webhook is sent. One of unknown scope is put in a namespace only if
    /// the user gave one.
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
            Request {
                object,
                action: old.map_or(Action::Create, Action::Update),
                user: user.clone(),
            }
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
        let mut admission = self.send(request, cluster)?;
        admission.findings.extend(self.missed_by_webhook(request));
        let changed = admission.object.as_ref();
        let Some(result) = changed.filter(|result| **result != request.object.value) else {
            return Ok(admission);
        };
        if admission.findings.iter().any(Finding::is_not_idempotent) {
            return Ok(admission);
        }
        let next_update = Request {
            object: request.object.with_value(result.clone()),
            action: Action::Update(result.clone()),
            user: request.user.clone(),
        };
        let again = self.send(&next_update, cluster)?;
        for mut finding in again
            .findings
            .into_iter()
            .filter(Finding::is_not_idempotent)
        {
            let when = match finding.diagnostic.is_error() {
                true => "its next update would be refused",
                false => "at its next update",
            };
            finding.diagnostic = finding.diagnostic.about(when);
            finding.diagnostic.severity = Severity::Warning;
            admission.findings.push(finding);
        }
        Ok(admission)
    }

    /// Sends one request to each policy whose webhook covers it.
    pub(crate) fn send(&self, request: &Request, cluster: &mut dyn Cluster) -> Result<Admission> {
        let (mut object, mut findings) = (request.object.value.clone(), Vec::new());
        let subject = object.reference();
        let plural = self.kinds.plural(&subject);
        for policy in self
            .policies
            .iter()
            .filter(|policy| self.is_sent(policy, request))
        {
            if !self.is_in_selected_namespace(policy, &object, cluster) {
                continue;
            }
            let mut view = PolicyView {
                cluster,
                policy,
                applied_first: &self.applied_first,
                subject: &subject,
            };
            let verdict = admit(
                request.payload(&object, &plural, &policy.text).as_bytes(),
                &mut view,
            );
            let mut report = |severity, problems: &[Problem]| {
                findings.extend(problems.iter().map(|problem| {
                    Finding {
                        diagnostic: Diagnostic::new(severity, problem.to_string())
                            .at(policy.locate(problem, &request.object.place)),
                        cause: problem.cause,
                    }
                }));
            };
            report(Severity::Warning, &verdict.warnings);
            match verdict.outcome {
                Outcome::Unchanged => {}
                Outcome::Patched(patched) => {
                    object = serde_json::from_str(&patched.text()).map_err(|error| {
                        request
                            .object
                            .error(format!("the patched object cannot be read: {error}"))
                    })?;
                }
                Outcome::Refused(problems) => {
                    report(Severity::Error, &problems);
                    let object = None;
                    return Ok(Admission { object, findings });
                }
            }
        }
        if object.is("", "Secret") {
            fold_string_data(&mut object);
        }
        let object = Some(object);
        Ok(Admission { object, findings })
    }

    fn is_sent(&self, policy: &Policy, request: &Request) -> bool {
        let subject = request.object.value.reference();
        let plural = self.kinds.plural(&subject);
        webhook::covers(policy.spec(), request.operation(), subject.group(), &plural)
    }

    /// Whether the webhook's `namespaceSelector` matches. If the Namespace cannot be read the answer
    /// is yes, so that a rule with a selector can report that.
    fn is_in_selected_namespace(
        &self,
        policy: &Policy,
        object: &Value,
        cluster: &mut dyn Cluster,
    ) -> bool {
        let mut selector = Selector::at(policy.spec(), "/namespaceSelector");
        let is_namespace = object.is("", "Namespace");
        let name = if is_namespace {
            object.name()
        } else {
            object.namespace()
        };
        let by_name = Vec::from_iter(
            selector
                .0
                .extract_if(.., |each| each.key == NAMESPACE_NAME_LABEL),
        );
        if name.is_empty() {
            return true;
        } else if !by_name.iter().all(|each| each.holds(Some(name))) {
            return false;
        }
        let selects = |namespace: &Value| {
            selector.matches(
                namespace
                    .pointer("/metadata/labels")
                    .unwrap_or(&Value::Null),
            )
        };
        if is_namespace || selector.0.is_empty() {
            return selects(object);
        }
        let reference = Reference::new("v1", "Namespace", "", name);
        let stored = cluster
            .get(&reference)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok());
        stored
            .as_ref()
            .or(self.applied_first.get(&reference))
            .is_none_or(selects)
    }

    /// Warns of an annotation or a rule that is for the request, but whose policy is not sent it.
    fn missed_by_webhook(&self, request: &Request) -> Option<Finding> {
        let (object, operation) = (&request.object, request.operation());
        let subject = object.value.reference();
        let is_sent = |policy: &&Policy| self.is_sent(policy, request);
        let (called, missed): (Vec<_>, Vec<_>) = self.policies.iter().partition(is_sent);
        let runs_patch = |policy: &&Policy| {
            operation != Operation::Delete && policy.runs_annotation_of(&object.value)
        };
        let has_rule = |policy: &&Policy| {
            let rules = policy.targeted();
            let mut kinds = rules.iter().flat_map(|rule| &rule.kinds);
            kinds.any(|each| each.matches(&subject) && each.operations.contains(&operation))
        };
        let is_patch_run = called.iter().any(runs_patch);
        let mut missed = missed.into_iter();
        let policy = missed.find(|each| has_rule(each) || (runs_patch(each) && !is_patch_run))?;
        let message = format!(
            "ClusterAdmissionPolicy {} does not see it: its spec.rules lack {} of {}",
            policy.name(),
            operation.as_str(),
            self.kinds.plural(&subject),
        );
        Some(Finding {
            diagnostic: object.warning(message),
            cause: Cause::Other,
        })
    }
}

impl Admission {
    /// The reasons for a refusal.
    pub fn refusals(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.diagnostics().filter(|each| each.is_error())
    }

    /// The warnings.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.diagnostics().filter(|each| !each.is_error())
    }

    fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.findings.iter().map(|finding| &finding.diagnostic)
    }
}

impl Finding {
    pub(crate) fn is_not_idempotent(&self) -> bool {
        self.cause == Cause::Unsettled
    }
}
