//! Says why a read was not made and what would allow it. No text depends on whether the object
//! exists.

use crate::problem::{Cause, Problem};
use inlay_kubernetes::share::Recipient;
use inlay_kubernetes::{ClusterError, Reference};

/// Why a read is refused.
pub(super) enum Refusal<'a> {
    NotListable,
    /// The read is new, and the requester's rights do not count, for this reason.
    NoRights(&'a str),
    OutsideNamespace,
    SecretOutsideNamespace,
    NotShared {
        recipient: &'a Recipient,
        plural: String,
    },
    Denied {
        user: &'a str,
        plural: String,
    },
    PluralUnknown {
        user: &'a str,
    },
}

impl Refusal<'_> {
    pub fn explain(&self, read: &Reference) -> Problem {
        let (verb, kind) = (read.verb(), kind_fields(read));
        let publish = format!("add {} to lookups.public", public_entry(read));
        Problem::new(match self {
            Self::NotListable => format!(
                "an empty name lists, and {} may not be listed; give a name, or add \
                 {{{kind}, list: true}} to lookups.kinds",
                read.kind
            ),
            Self::NoRights(why) => format!(
                "may not read {read}: the patch has not read it before, and {why}, so only public \
                 reads are open; have someone who may read it write the object, or {publish}"
            ),
            Self::OutsideNamespace => format!(
                "may not read {read}: it is outside the object's namespace and \
                 lookups.acrossNamespaces is Never; {publish}, or change that setting"
            ),
            Self::SecretOutsideNamespace => format!(
                "may not read {read}: a Secret outside the object's namespace must be public; \
                 {publish}, or set lookups.acrossNamespaces to Always and share it"
            ),
            Self::NotShared { recipient, plural } => format!(
                "may not read {read}: it is not shared with {recipient}; {publish}, or have its \
                 owner run `{}`",
                recipient.commands(read, plural).join(" && ")
            ),
            Self::Denied { user, plural } => format!(
                "user \"{user}\" may not {verb} {read}; grant them {}, or {publish}",
                rbac_rule(read, Some(plural), verb)
            ),
            Self::PluralUnknown { user } => format!(
                "cannot check whether user \"{user}\" may {verb} {read}, since the kind's plural \
                 is not known; add {{{kind}, resource: PLURAL, namespaced: {}}} to lookups.kinds",
                !read.namespace.is_empty()
            ),
        })
    }
}

pub(super) fn failed_read(read: &Reference, plural: Option<&str>, error: ClusterError) -> Problem {
    let cause = match error {
        ClusterError::NeedsNamespace => Cause::Other,
        _ => Cause::Host,
    };
    let why = match error {
        ClusterError::NeedsNamespace => "the kind is namespaced; give a namespace".to_owned(),
        ClusterError::KindNotGranted => format!(
            "the policy is not granted that kind; add {{{}}} to its contextAwareResources",
            kind_fields(read)
        ),
        ClusterError::Forbidden => {
            let verbs = if read.is_list() { "list, watch" } else { "get" };
            let rule = rbac_rule(read, plural, verbs);
            format!("it is forbidden to the policy server's service account; grant that {rule}")
        }
        other => failed_call(other),
    };
    Problem::new(format!("cannot read {read}: {why}")).caused_by(cause)
}

pub(super) fn failed_review(read: &Reference, error: ClusterError) -> Problem {
    let why = match error {
        ClusterError::Forbidden => "that is forbidden to the policy server's service account; \
            grant it the RBAC rule {apiGroups: [authorization.k8s.io], resources: \
            [subjectaccessreviews], verbs: [create]}"
            .to_owned(),
        other => failed_call(other),
    };
    Problem::new(format!(
        "cannot check with can_i who may read {read}: {why}"
    ))
    .caused_by(Cause::Host)
}

fn failed_call(error: ClusterError) -> String {
    match error {
        ClusterError::CapabilityNotGranted(capability) => format!(
            "the policy is not granted the host capability {capability}; add it to the \
             PolicyServer's namespacedPoliciesCapabilities"
        ),
        ClusterError::Failed(detail) => format!("the host call failed ({detail}); try again"),
        _ => "the host call failed; try again".to_owned(),
    }
}

fn kind_fields(read: &Reference) -> String {
    format!("apiVersion: {}, kind: {}", read.api_version, read.kind)
}

fn public_entry(read: &Reference) -> String {
    let mut fields = vec![kind_fields(read)];
    for (key, value) in [("namespace", &read.namespace), ("name", &read.name)] {
        if !value.is_empty() {
            fields.push(format!("{key}: {value}"));
        }
    }
    format!("{{{}}}", fields.join(", "))
}

fn rbac_rule(read: &Reference, plural: Option<&str>, verbs: &str) -> String {
    let names = match read.name.as_str() {
        "" => String::new(),
        name => format!(", resourceNames: [\"{name}\"]"),
    };
    let place = match read.namespace.as_str() {
        "" => "by a ClusterRoleBinding".to_owned(),
        namespace => format!("in namespace {namespace}"),
    };
    let (group, plural) = (read.group(), plural.unwrap_or("PLURAL"));
    format!(
        "the RBAC rule {{apiGroups: [\"{group}\"], resources: [{plural}]{names}, \
         verbs: [{verbs}]}} {place}"
    )
}
