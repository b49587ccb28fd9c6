//! The interface through which the policy reads the cluster.

use serde_json::Value;

use crate::field_mask::FieldMask;
use crate::kind::split_api_version;
use crate::reference::Reference;

/// Reads objects with the policy's own rights, and checks the requester's rights.
///
/// Every [`Reference`] that it is given has valid names.
pub trait Cluster {
    /// The object, as JSON. A namespace given for a cluster-scoped kind is ignored.
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError>;

    /// Returns a JSON object whose `items` are in the namespace, or in all if that is empty.
    /// An implementation that holds whole objects must pass its reply through [`Extent::cut`].
    fn list(&mut self, objects: &Reference, extent: Extent<'_>) -> Result<String, ClusterError>;

    /// Whether the cluster's authorizer allows the request.
    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError>;

    /// A seed that makes generated values repeatable. Only a preview has a seed.
    fn seed(&self) -> Option<u64> {
        None
    }
}

/// How much of a list is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Extent<'a> {
    /// The fields of each item, unless all are wanted.
    pub mask: Option<&'a FieldMask>,
    /// A larger reply is [`ClusterError::TooLarge`].
    pub most_bytes: usize,
}

impl Extent<'_> {
    /// Every field, at any size.
    pub const WHOLE: Self = Self {
        mask: None,
        most_bytes: usize::MAX,
    };

    /// Applies the mask and the size limit to a whole list, as Kubewarden would.
    pub fn cut(self, mut reply: String) -> Result<String, ClusterError> {
        if let Some(mask) = self.mask
            && let Ok(mut list) = serde_json::from_str::<Value>(&reply)
            && let Some(Value::Array(items)) = list.get_mut("items")
        {
            items.iter_mut().for_each(|item| mask.apply(item));
            reply = list.to_string();
        }
        match reply.len() {
            bytes if bytes > self.most_bytes => Err(ClusterError::TooLarge(bytes)),
            _ => Ok(reply),
        }
    }
}

/// Asks whether the requester may make a read. Fields that do not apply are empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessReview<'a> {
    /// The requester.
    pub user: &'a str,
    /// The requester's groups, in the request's order.
    pub groups: &'a [String],
    /// `get` or `list`.
    pub verb: &'a str,
    /// The API group.
    pub group: &'a str,
    /// The API version.
    pub version: &'a str,
    /// The plural, or `*` if it is not known.
    pub resource: &'a str,
    /// The namespace.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
}

impl<'a> AccessReview<'a> {
    /// Asks whether a user may make `read`, whose kind has the plural `resource`.
    pub fn new(
        user: &'a str,
        groups: &'a [String],
        read: &'a Reference,
        resource: &'a str,
    ) -> Self {
        let (group, version) = split_api_version(&read.api_version);
        Self {
            user,
            groups,
            verb: read.verb(),
            group,
            version,
            resource,
            namespace: &read.namespace,
            name: &read.name,
        }
    }
}

/// Why a [`Cluster`] gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClusterError {
    /// There is no such object.
    ObjectAbsent,
    /// The cluster does not serve the kind.
    KindAbsent,
    /// A get of a namespaced kind named no namespace.
    NeedsNamespace,
    /// The kind is not in the policy's `contextAwareResources`.
    KindNotGranted,
    /// The policy lacks this host capability.
    CapabilityNotGranted(String),
    /// The API server refuses the policy's own account.
    Forbidden,
    /// The request's calls have taken all of `lookups.timeoutMilliseconds`.
    OutOfTime,
    /// The reply takes this many bytes, which is more than was allowed for.
    TooLarge(usize),
    /// Anything else, in one line.
    Failed(String),
}
