//! What the files do not say about an install.

use inlay_kubernetes::GroupVersionKind;
use inlay_patch::{built_in_kinds, check_kind};

use super::rbac::Account;
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;

/// Where Kubewarden's chart installs, and what it calls its PolicyServer's account.
const DEFAULT_NAMESPACE: &str = "kubewarden";
const DEFAULT_ACCOUNT: &str = "policy-server";

/// What the files do not say about an install.
pub struct Options {
    /// What the names of the written objects start with.
    pub name: String,
    /// The OCI reference of the module.
    pub module: String,
    /// The controller's image.
    pub controller_image: String,
    /// The PolicyServer that runs the policy.
    pub policy_server: String,
    /// That server's service account, if the user named it.
    pub service_account: Option<Account>,
    /// The namespace of objects that name none, if the user gave one.
    pub namespace: Option<String>,
    /// Whether the shares are written, and not only listed.
    pub writes_shares: bool,
    /// Whether the install provides for annotations that are not in the input, on any kind.
    pub any_kind: bool,
    /// Whether the controller comes with a PodMonitor and a PrometheusRule.
    pub alerts: bool,
    /// The kinds that annotations may read whole, each as `KIND` or `APIVERSION/KIND`.
    pub grants: Vec<String>,
}

impl Options {
    /// The account that was named, or else the PolicyServer's, or else the chart's. An assumed
    /// account comes with a message. A PolicyServer in a folder of `objects` is ignored: it may be
    /// a tenant's, and must not choose who gets the rights.
    pub(super) fn account(
        &self,
        cluster: &[Document],
        objects: &[Document],
    ) -> (Account, Option<Diagnostic>) {
        if let Some(named) = &self.service_account {
            return (named.clone(), None);
        }
        let name = &self.policy_server;
        let named_directly = objects.iter().filter(|each| !each.is_from_folder);
        let server = cluster.iter().chain(named_directly).find(|each| {
            each.value.is("policies.kubewarden.io", "PolicyServer") && each.value.name() == name
        });
        let account = Account {
            namespace: DEFAULT_NAMESPACE.to_owned(),
            name: match server.map(|server| server.value.text("/spec/serviceAccountName")) {
                Some("") => "default",
                stated => stated.unwrap_or(DEFAULT_ACCOUNT),
            }
            .to_owned(),
        };
        let cure = "give it with --service-account NAMESPACE/NAME";
        let doubt = match server.is_none() && name != "default" {
            true => Diagnostic::warning(format!(
                "the rights go to {account}, the default PolicyServer's account; if PolicyServer \
                 {name} has another spec.serviceAccountName, {cure}"
            )),
            false => Diagnostic::note(format!(
                "the rights go to the account {account}; if the policy server has another, as \
                 Rancher's in cattle-kubewarden-system does, {cure}"
            )),
        };
        (account, Some(doubt))
    }

    pub(super) fn whole_kinds(&self) -> Result<Vec<GroupVersionKind>, Diagnostic> {
        let kinds = self.grants.iter().map(|text| {
            parse_kind(text).map_err(|fault| Diagnostic::error(format!("--grant {text}: {fault}")))
        });
        kinds.collect()
    }

    pub(super) fn module_url(&self) -> String {
        let scheme = if self.module.contains("://") {
            ""
        } else {
            "registry://"
        };
        format!("{scheme}{}", self.module)
    }
}

fn parse_kind(text: &str) -> Result<GroupVersionKind, String> {
    const FORM: &str =
        "write APIVERSION/KIND, as in v1/ConfigMap or config.openshift.io/v1/Infrastructure";
    let Some((api_version, kind)) = text.rsplit_once('/') else {
        let named = built_in_kinds().filter(|(_, kind, resource)| {
            kind.eq_ignore_ascii_case(text) || resource.plural == text
        });
        return match Vec::from_iter(named).as_slice() {
            [(api_version, kind, _)] => Ok(GroupVersionKind::new(api_version, kind)),
            _ => Err(FORM.to_owned()),
        };
    };
    check_kind(api_version, kind).map_err(|fault| fault.to_string())?;
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let is_sound = kind.starts_with(|c: char| c.is_ascii_uppercase())
        && kind
            .chars()
            .chain(version.chars())
            .all(|c| c.is_ascii_alphanumeric())
        && !version.is_empty();
    is_sound
        .then(|| GroupVersionKind::new(api_version, kind))
        .ok_or_else(|| FORM.to_owned())
}
