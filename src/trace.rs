//! What admission did with a request and why, as data. A trace holds no looked-up value.
//!
//! Native callers get a trace from [`admit_traced`](crate::admit_traced). A cluster returns it in
//! the annotation [`ANNOTATION`] of a dry run whose field manager is [`TRACE_MANAGER`].

use std::fmt;

use serde::{Deserialize, Serialize};

use inlay_kubernetes::Reference;

/// The annotation that holds the [`Trace`] in the result of a dry run. It is never stored.
pub const ANNOTATION: &str = "inlay/trace";
/// The field manager of a dry run that asks for a trace.
pub const TRACE_MANAGER: &str = "inlay-trace";
/// The value of [`ANNOTATION`] that makes the policy admit a traced dry run unchanged.
pub const STAND_ASIDE: &str = "stand-aside";
/// The field manager of the empty patch that refreshes an object. The policy ignores this name.
pub const REFRESH_MANAGER: &str = "inlay-refresh";

/// What each policy of an install did, in the order in which they ran.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// One entry for each policy that was sent the request.
    pub policies: Vec<PolicyTrace>,
}

/// What one policy did.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PolicyTrace {
    /// The version of the policy.
    pub version: String,
    /// The annotation, if the object has one, and then each rule for the object's kind.
    pub steps: Vec<Step>,
    /// Whether the policy changed the object. A change to the receipt alone counts.
    pub changed: bool,
    /// Why the policy refuses the request. A dry run that asks for a trace is admitted unchanged
    /// all the same, so that the trace comes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<String>,
}

/// The annotation's or one rule's part in a request.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The annotation or the rule.
    pub subject: Subject,
    /// Why the step ran or did not run.
    pub reason: Reason,
    /// Whose rights the step read with. `None` if the step did not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rights: Option<Rights>,
    /// What the step read or tried to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<Read>,
    /// JSON pointers to the changed fields. In a large change, a parent stands for its children.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// JSON pointers to the fields that the patch sets, even if they already had that value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sets: Vec<String>,
    /// JSON pointers to the fields that hold, or held before this step, a value from a Secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret: Vec<String>,
    /// The immutable fields that keep their stored value, although the patch gives another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<String>,
    /// Why the step failed, even if the failure does not refuse the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// What a [`Step`] is about.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Subject {
    /// The patch in the annotation with this key.
    Annotation(String),
    /// The rule with this name.
    Rule(String),
}

/// Why a step ran or did not. Its `Display` is a sentence for people.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Reason {
    /// The object carries the patch, which runs at every write.
    Applied,
    /// The object's controller has copied the patch from the object's owner.
    Copy,
    /// The request removes the patch.
    PatchRemoved,
    /// The object is a revision of a workload.
    Revision,
    /// The object is being deleted.
    Terminating,
    /// The request comes from one of Kubernetes' own controllers or nodes.
    SystemRequest,
    /// The rule matches the request.
    Matched,
    /// The rule is not for the request's operation.
    OtherOperation,
    /// The rule is for another version of the kind.
    OtherVersion,
    /// The rule's `exclude` names the request.
    Excluded,
    /// The rule is for another namespace.
    OtherNamespace,
    /// The rule is for another name.
    OtherName,
    /// The rule's `labelSelector` does not match.
    LabelSelector,
    /// The rule's `annotationSelector` does not match.
    AnnotationSelector,
    /// The rule's `namespaceSelector` does not match.
    NamespaceSelector,
    /// The rule is for pod templates, and the object has none.
    NoPodTemplate,
    /// The request changes only the finalizers of an object that is being deleted.
    OnlyFinalizers,
    /// The rule's `follow` is not set, and the request comes from Inlay's controller.
    NotFollowed,
    /// The rule is for the request, but its mode is `Warn`.
    OnlyWarns,
    /// A reason that only a later release knows.
    #[serde(other)]
    Unknown,
}

/// Whose rights a template read with. What is public is open to all.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Rights {
    /// Everything that the policy may read. Rules have these rights.
    Policy,
    /// What the object's namespace has, and what is shared with this user.
    Shares(String),
}

/// One object or list that a step asked for.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Read {
    /// The object or list. `None` if its name was made from a Secret's value, or if a rule read it
    /// and the requester may not.
    pub source: Option<Reference>,
    /// Whether the read was allowed, and why.
    pub access: Access,
    /// Whether the source exists. `None` if the source was not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<bool>,
    /// How current the host's copy of a list was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Listed>,
}

/// A summary of a whole list as the host returned it, before any selector was applied.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Listed {
    /// The highest resource version of its items.
    pub newest: u64,
    /// The number of its items.
    pub count: usize,
}

/// The gate's decision about a [`Read`].
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Access {
    /// Allowed, because a rule's reads need no access review.
    Rule,
    /// Allowed by `lookups.public`.
    Public,
    /// Allowed, as the object's namespace has the source or was given it.
    Reviewed,
    /// Refused. The step's `failure` says why.
    Denied,
}

impl Trace {
    /// Reads the value of [`ANNOTATION`].
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// The steps of every policy, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.policies.iter().flat_map(|policy| &policy.steps)
    }
}

impl From<Vec<PolicyTrace>> for Trace {
    fn from(policies: Vec<PolicyTrace>) -> Self {
        Self { policies }
    }
}

impl Step {
    pub(crate) fn new(subject: Subject, reason: Reason) -> Self {
        Self {
            subject,
            reason,
            rights: None,
            reads: Vec::new(),
            changed: Vec::new(),
            sets: Vec::new(),
            secret: Vec::new(),
            held: Vec::new(),
            failure: None,
        }
    }

    /// Whether the step's templates were run.
    pub fn ran(&self) -> bool {
        self.rights.is_some()
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Annotation(key) => write!(f, "annotation {key}"),
            Self::Rule(name) => write!(f, "rule \"{name}\""),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Applied => "a patch runs at every write of its object",
            Self::Copy => {
                "the object's controller copied the patch from its owner, where it has run"
            }
            Self::PatchRemoved => "the request removes the patch",
            Self::Revision => "the object is a revision, which follows its workload",
            Self::Terminating => "the object is being deleted",
            Self::SystemRequest => "the request comes from a controller or node of Kubernetes",
            Self::Matched => "it is for this object",
            Self::OtherOperation => "its operations leave out the request's",
            Self::OtherVersion => "it is for another version of the kind",
            Self::Excluded => "its exclude names the request",
            Self::OtherNamespace => "it is for another namespace",
            Self::OtherName => "it is for another name",
            Self::LabelSelector => "its labelSelector does not match",
            Self::AnnotationSelector => "its annotationSelector does not match",
            Self::NamespaceSelector => "its namespaceSelector does not match",
            Self::NoPodTemplate => "the object has no pod template",
            Self::OnlyFinalizers => {
                "the request changes only the finalizers of an object that is being deleted"
            }
            Self::NotFollowed => "it does not have follow: true",
            Self::OnlyWarns => "its mode is Warn",
            Self::Unknown => "the policy is newer than this program, and gave another reason",
        })
    }
}

impl fmt::Display for Rights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy => f.write_str("the policy's rights"),
            Self::Shares(user) => write!(f, "what is shared with {user}"),
        }
    }
}
