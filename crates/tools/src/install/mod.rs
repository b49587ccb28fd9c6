//! Plans an install: the policy's instances, and the RBAC that their reads need.

mod instance;
mod namespaces;
mod needs;
mod rbac;

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::input::Document;
use crate::kinds::Kinds;
use crate::lint::check_annotations;
use crate::policy::{Policy, Sources, settings_in};
use instance::{Instance, Planner};
use needs::Needs;
pub use rbac::Account;

/// What the files do not say about an install.
pub struct Options {
    /// What the names of the written objects start with.
    pub name: String,
    /// The OCI reference of the module.
    pub module: String,
    /// The PolicyServer that runs the policy.
    pub policy_server: String,
    /// That server's service account.
    pub service_account: Account,
    /// Whether annotations run on every kind.
    pub any_kind: bool,
}

/// What to apply, and what to know before applying it.
pub struct Plan {
    /// The objects. The rights come first, so that they exist when the policy starts.
    pub objects: Vec<Value>,
    /// Warnings and notes.
    pub findings: Vec<Diagnostic>,
}

/// Plans the install for `sources`. `crds` give the plurals and scopes of custom kinds.
pub fn plan(sources: &Sources, crds: &[Document], options: &Options) -> Result<Plan> {
    let objects = &sources.objects;
    let policy = Policy::joined(&Vec::from_iter(
        sources.settings.iter().filter_map(settings_in),
    ))?;
    let keys = &policy.settings.annotations;
    let findings = objects
        .iter()
        .filter(|_| keys.enabled)
        .flat_map(|object| check_annotations(object, keys));
    Diagnostics::check(findings.filter(Diagnostic::is_error))?;
    let described = crds.iter().chain(objects).map(|object| &object.value);
    let kinds = Kinds::new(std::slice::from_ref(&policy), described);
    let (annotations, rules) = (
        Needs::of_annotations(objects, &policy),
        Needs::of_rules(&policy, &kinds),
    );

    let mut planner = Planner::new(&policy, &kinds, [&annotations, &rules]);
    let mut instances = Vec::new();
    if keys.enabled && (options.any_kind || !annotations.targets.is_empty()) {
        instances.push(planner.for_annotations(&annotations, options.any_kind));
    }
    if !rules.targets.is_empty() {
        instances.push(planner.for_rules(&rules));
    }
    if instances.is_empty() {
        return Err(Diagnostic::error(format!(
            "there is nothing to install: no object carries an enabled annotation {}, and \
             there are no rules; --any-kind installs the policy for objects to come",
            keys.key
        ))
        .into());
    }
    let (rbac, guesses) = planner.finish();
    let scheme = if options.module.contains("://") {
        ""
    } else {
        "registry://"
    };
    let mut objects = rbac.objects(
        &format!("{}-reader", options.name),
        &options.service_account,
    );
    objects.extend(instances.into_iter().map(|Instance { suffix, mut spec }| {
        spec.insert(
            "module".into(),
            format!("{scheme}{}", options.module).into(),
        );
        spec.insert("policyServer".into(), options.policy_server.as_str().into());
        json!({
            "apiVersion": "policies.kubewarden.io/v1",
            "kind": "ClusterAdmissionPolicy",
            "metadata": {"name": format!("{}-{suffix}", options.name)},
            "spec": spec,
        })
    }));
    let findings = [annotations.warnings, rules.warnings, guesses].concat();
    Ok(Plan { objects, findings })
}
