//! Admits many objects, as `kubectl apply` would send them.

use std::collections::BTreeSet;

use inlay_kubernetes::{Cluster, GroupVersionKind};
use inlay_policy::trace::Trace;
use serde_json::Value;

use crate::checks::check_own_kind;
use crate::input::embedded::embedded_in;
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Result};
use crate::simulate::{Action, Request, Simulator, User, WithNamespace};

/// Admits objects one after another, and makes each note about a kind only once.
pub struct Preview<'a> {
    simulator: &'a Simulator,
    guessed_scopes: BTreeSet<GroupVersionKind>,
}

/// What became of one object.
pub struct Previewed {
    /// The object as the first webhook saw it.
    pub sent: Value,
    /// The object as it is admitted; `None` if it is refused.
    pub admitted: Option<Value>,
    /// Notes, warnings and the reasons for a refusal. Each names the object.
    pub diagnostics: Vec<Diagnostic>,
    /// What each policy did. It is empty unless the simulator traces.
    pub trace: Trace,
    /// How messages name it.
    pub title: String,
    /// What becomes of the Pods and the like that a controller makes from it, if their template
    /// carries a patch. Their diagnostics are among its own.
    pub made_from_it: Vec<Previewed>,
    /// What rules create in it, if it is a Namespace, by the rule's name. Their diagnostics are
    /// among its own too.
    pub created_in_it: Vec<(String, Previewed)>,
}

impl<'a> Preview<'a> {
    /// A preview in which nothing has been admitted yet.
    pub fn new(simulator: &'a Simulator) -> Self {
        Self {
            simulator,
            guessed_scopes: BTreeSet::new(),
        }
    }

    /// Admits one object, and then what its templates carry a patch for.
    pub fn admit(&mut self, request: Request, cluster: &mut dyn Cluster) -> Result<Previewed> {
        let is_write = !matches!(request.action, Action::Delete) && request.subresource.is_none();
        let (title, workload) = (
            request.object.value.title(),
            request.object.with_value(Value::Null),
        );
        let mut result = self.admit_as(title, request, cluster)?;
        let Some(admitted) = result.admitted.take() else {
            return Ok(result);
        };
        let workload = workload.with_value(admitted);
        let settings = self
            .simulator
            .policies
            .iter()
            .map(|policy| &policy.settings);
        for made in embedded_in(&workload, settings) {
            if self
                .simulator
                .policies
                .iter()
                .any(|policy| policy.runs_annotation_of(&made.object.value))
            {
                let request = Request::new(
                    made.object,
                    Action::Create,
                    User::new(Some(&made.creator), &[]),
                );
                let mut made = self.admit_as(made.title, request, cluster)?;
                result.diagnostics.append(&mut made.diagnostics);
                result.made_from_it.push(made);
            }
        }
        for (rule, request) in self
            .simulator
            .creations(&workload)
            .into_iter()
            .filter(|_| is_write)
        {
            let cluster = &mut WithNamespace::new(&workload.value, cluster);
            let mut made = self.admit_as(request.object.value.title(), request, cluster)?;
            result.diagnostics.append(&mut made.diagnostics);
            result.created_in_it.push((rule, made));
        }
        result.admitted = Some(workload.value);
        Ok(result)
    }

    fn admit_as(
        &mut self,
        title: String,
        request: Request,
        cluster: &mut dyn Cluster,
    ) -> Result<Previewed> {
        let admission = self.simulator.admit(&request, cluster)?;
        let of_kind = check_own_kind(&request.object).map(|warning| warning.about(&title));
        let sent = request.object.value;
        let is_touched = admission.is_changed || admission.object.is_none();
        let mut diagnostics =
            Vec::from_iter(is_touched.then(|| self.guessed_scope(&sent)).flatten());
        diagnostics.extend(of_kind);
        diagnostics.extend(admission.findings.into_iter().map(|finding| {
            let verdict = if finding.diagnostic.is_error() {
                " is refused"
            } else {
                ""
            };
            finding.diagnostic.about(&format!("{title}{verdict}"))
        }));
        Ok(Previewed {
            sent,
            admitted: admission.object,
            diagnostics,
            trace: admission.trace,
            title,
            made_from_it: Vec::new(),
            created_in_it: Vec::new(),
        })
    }

    fn guessed_scope(&mut self, object: &Value) -> Option<Diagnostic> {
        let kind = object.kind();
        let is_new_guess =
            self.simulator.kinds.scope(&kind).is_none() && self.guessed_scopes.insert(kind);
        let kind = object.text("/kind");
        is_new_guess.then(|| {
            Diagnostic::note(match object.namespace() {
                "" => format!(
                    "{kind} is taken to be cluster-scoped; if it is not, give -n or its CRD"
                ),
                _ => format!("{kind} is taken to be namespaced; if it is not, give its CRD"),
            })
        })
    }
}
