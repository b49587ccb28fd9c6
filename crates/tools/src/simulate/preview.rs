//! Admits many objects, as `kubectl apply` would send them.

use std::collections::BTreeSet;

use inlay_policy::{Cluster, Reference};
use serde_json::Value;

use super::request::Request;
use super::simulator::Simulator;
use crate::diagnostic::{Diagnostic, Result};
use crate::fields::{Fields, kind_of};

/// Admits objects one after another, and makes each note about a kind only once.
pub struct Preview<'a> {
    simulator: &'a Simulator,
    guessed_scopes: BTreeSet<Reference>,
}

/// What became of one object.
pub struct Previewed {
    /// The object as the first webhook saw it.
    pub sent: Value,
    /// The object as it is admitted; `None` if it is refused.
    pub admitted: Option<Value>,
    /// Notes, warnings and the reasons for a refusal. Each names the object.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Preview<'a> {
    /// A preview in which nothing has been admitted yet.
    pub fn new(simulator: &'a Simulator) -> Self {
        Self {
            simulator,
            guessed_scopes: BTreeSet::new(),
        }
    }

    /// Admits one object.
    pub fn admit(&mut self, request: Request, cluster: &mut dyn Cluster) -> Result<Previewed> {
        let admission = self.simulator.admit(&request, cluster)?;
        let sent = request.object.value;
        let is_touched = admission.object.as_ref() != Some(&sent);
        let mut diagnostics =
            Vec::from_iter(is_touched.then(|| self.guessed_scope(&sent)).flatten());
        diagnostics.extend(admission.findings.into_iter().map(|finding| {
            let verdict = if finding.diagnostic.is_error() {
                " is refused"
            } else {
                ""
            };
            finding
                .diagnostic
                .about(&format!("{}{verdict}", sent.title()))
        }));
        Ok(Previewed {
            sent,
            admitted: admission.object,
            diagnostics,
        })
    }

    fn guessed_scope(&mut self, object: &Value) -> Option<Diagnostic> {
        let kind = kind_of(&object.reference());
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
