//! What `preview --live` takes from the cluster beside lookups: the policies, the stored objects
//! and, where the caller's own rights are not enough, the API server's verdict.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use inlay_cluster::{FailedRequest, Live};
use inlay_kubernetes::Reference;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::policy::Policy;
use inlay_tools::preview::Previewed;
use inlay_tools::simulate::{Action, Request};

use super::policies::Installed;
use crate::terminal::Show;

/// When to have the cluster's own policy admit an object, in a dry run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AskServer {
    /// The preview is of settings, stored objects or a requester that the user gave.
    Never,
    /// When the caller may not read what the policy may.
    IfReadFails,
    /// The settings are not known, so a refusal may be wrong too.
    IfRefused,
    /// The settings are hidden from the caller, so any result may be wrong.
    Always,
}

pub struct LivePreview {
    ask_server: AskServer,
    stored: BTreeSet<Reference>,
}

impl LivePreview {
    /// Without given settings, the policies are the installed ones.
    ///
    /// `is_hypothetical` is whether the request differs from one that the caller could send.
    pub fn new(
        cluster: &Live,
        given: Option<Vec<Policy>>,
        is_hypothetical: bool,
    ) -> Result<(Self, Vec<Policy>)> {
        let (ask_server, policies) = match given {
            Some(policies) => (AskServer::Never, policies),
            None => match Installed::from_list(cluster.installed_policies())? {
                Installed::Found(policies) => (AskServer::IfReadFails, policies),
                unknown => {
                    let note = format!("{}, so its settings are not known", unknown.why_unknown());
                    Diagnostic::note(note).show();
                    let ask_server = match unknown {
                        Installed::Forbidden => AskServer::Always,
                        _ => AskServer::IfRefused,
                    };
                    (ask_server, Policy::all(Vec::new())?)
                }
            },
        };
        let preview = Self {
            ask_server: if is_hypothetical {
                AskServer::Never
            } else {
                ask_server
            },
            stored: BTreeSet::new(),
        };
        Ok((preview, policies))
    }

    /// Makes the request an UPDATE if the cluster has its object.
    pub fn find_stored(&mut self, cluster: &mut Live, request: &mut Request) -> Result<()> {
        let name = request.object.value.reference();
        match cluster.stored(&name) {
            Err(error) if error.is_forbidden() => {
                let note = format!("you may not read {name}, so it is previewed as a CREATE");
                Diagnostic::note(note).show();
            }
            stored => {
                if let Some(stored) = stored.with_context(|| format!("cannot read {name}"))? {
                    request.action = Action::Update(stored);
                    self.stored.insert(name);
                }
            }
        }
        Ok(())
    }

    /// Corrects a result that the caller's rights may have spoilt. Tells whether doubt remains.
    pub fn review(&self, cluster: &mut Live, result: &mut Previewed) -> bool {
        let failed_requests = cluster.take_failed_requests();
        let has_failed_request = failed_requests
            .iter()
            .any(|each| !matches!(each, FailedRequest::CrdForbidden(_)));
        let should_ask = match self.ask_server {
            AskServer::Never => false,
            AskServer::IfReadFails => !failed_requests.is_empty(),
            AskServer::IfRefused => !failed_requests.is_empty() || result.admitted.is_none(),
            AskServer::Always => true,
        };
        if should_ask && self.ask_server(cluster, result) {
            return false;
        }
        result
            .diagnostics
            .extend(failed_requests.into_iter().map(describe));
        has_failed_request
    }

    /// Replaces the result with the cluster's, and tells whether there is one.
    fn ask_server(&self, cluster: &mut Live, result: &mut Previewed) -> bool {
        let (name, title) = (result.sent.reference(), result.sent.title());
        let traced = match cluster.dry_run(&name, &result.sent, self.stored.contains(&name)) {
            Ok(traced) => traced,
            Err(error) => {
                let error = error.without_values();
                let note = format!("cannot ask the installed policy in a dry run: {error}");
                result
                    .diagnostics
                    .push(Diagnostic::note(note).about(&title));
                return false;
            }
        };
        let Some(trace) = &traced.trace else {
            return false;
        };
        let note = "this is a dry run through the cluster's own admission, with its defaults";
        let warnings = traced.warnings.iter().map(Diagnostic::warning);
        let findings = [Diagnostic::note(note)].into_iter().chain(warnings);
        result.diagnostics = findings.map(|each| each.about(&title)).collect();
        for (_, made) in std::mem::take(&mut result.created_in_it) {
            let note = "it is not previewed, since a dry run of a Namespace creates nothing";
            result
                .diagnostics
                .push(Diagnostic::note(note).about(&made.title));
        }
        for made in std::mem::take(&mut result.made_from_it) {
            let note = "it is not previewed, since a dry run of a workload makes nothing";
            result
                .diagnostics
                .push(Diagnostic::note(note).about(&made.title));
        }
        result.trace = trace.clone();
        let refusals = trace.policies.iter().flat_map(|policy| &policy.refusals);
        let refused = format!("{title} is refused");
        let refusals = refusals.map(|refusal| Diagnostic::error(refusal).about(&refused));
        result.diagnostics.extend(refusals);
        let is_refused = result.diagnostics.iter().any(Diagnostic::is_error);
        result.admitted = (!is_refused).then(|| {
            let mut object = traced.content();
            if let Some(metadata) = object.map_mut("/metadata") {
                metadata.remove("uid");
                metadata.remove("creationTimestamp");
            }
            object
        });
        true
    }
}

fn describe(request: FailedRequest) -> Diagnostic {
    const AS_YOU: &str = "--live asks as the kubeconfig's user";
    Diagnostic::warning(match request {
        FailedRequest::CrdForbidden(crd) => {
            format!("you may not read {crd}, so the preview does without it")
        }
        FailedRequest::Read(read, error) if error.is_forbidden() => {
            format!("{AS_YOU}, and you may not read {read}; the installed policy may be able to")
        }
        FailedRequest::Read(read, error) => format!("{AS_YOU}, and cannot read {read}: {error}"),
        FailedRequest::Review(kind, error) => {
            format!("{AS_YOU}, and cannot make a {kind}: {error}")
        }
    })
}
