//! Distinguishes a kind that no cluster can have from a kind that this cluster may just lack.

use std::fmt;

use crate::{built_in_kinds, built_in_resource, is_built_in_group};

/// Kinds of the core group that are served only as subresources.
const CORE_SUBRESOURCE_KINDS: [&str; 8] = [
    "NodeProxyOptions",
    "PodAttachOptions",
    "PodExecOptions",
    "PodLogOptions",
    "PodPortForwardOptions",
    "PodProxyOptions",
    "ServiceProxyOptions",
    "EphemeralContainers",
];

/// A kind that Kubernetes does not have in that API version. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoSuchKind {
    api_version: String,
    kind: String,
    suggestion: Option<(&'static str, &'static str)>,
}

impl NoSuchKind {
    /// The API version and the kind that were probably meant.
    pub fn suggestion(&self) -> Option<(&'static str, &'static str)> {
        self.suggestion
    }
}

/// Fails for a kind that cannot exist in a built-in API group.
///
/// Other Kubernetes releases have other kinds and versions, and templates probe for them. So an
/// unknown kind fails only in the core group, which gains no kinds, or if it looks like a mistake.
///
/// ```
/// use inlay_patch::check_kind;
///
/// let error = check_kind("v1", "Deployment").unwrap_err();
/// assert_eq!(error.suggestion(), Some(("apps/v1", "Deployment")));
/// assert!(check_kind("policy/v1beta1", "PodSecurityPolicy").is_ok());
/// ```
pub fn check_kind(api_version: &str, kind: &str) -> Result<(), NoSuchKind> {
    let group = group_of(api_version);
    // Kubernetes' documentation calls the core group `core`, and no CRD may have that name.
    let is_core = matches!(group, "" | "core");
    if built_in_resource(api_version, kind).is_some()
        || !(is_core || is_built_in_group(group))
        || (api_version == "v1" && CORE_SUBRESOURCE_KINDS.contains(&kind))
    {
        return Ok(());
    }
    let group = if is_core { "" } else { group };
    let is_in_group = |known: &(&str, &str, _)| group_of(known.0) == group && known.1 == kind;
    if !is_core && built_in_kinds().any(|known| is_in_group(&known)) {
        return Ok(());
    }
    let suggestion = suggest(api_version, group, kind);
    if suggestion.is_none() && !is_core && kind.starts_with(|first: char| first.is_uppercase()) {
        return Ok(());
    }
    Err(NoSuchKind {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        suggestion,
    })
}

fn suggest(api_version: &str, group: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    let singular = kind.strip_suffix("List").unwrap_or(kind);
    let named = built_in_kinds().find(|(_, known, resource)| {
        known.eq_ignore_ascii_case(singular) || resource.plural.eq_ignore_ascii_case(kind)
    });
    let misspelt = || {
        let in_group = built_in_kinds().filter(|known| group_of(known.0) == group);
        inlay_suggest::nearest(kind, in_group.map(|known| known.1))
    };
    let meant = named.map(|known| known.1).or_else(misspelt)?;
    let versions = built_in_kinds().filter(|known| known.1 == meant);
    let closest = versions.min_by_key(|known| (known.0 != api_version, group_of(known.0) != group));
    closest.map(|known| (known.0, known.1))
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for NoSuchKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            api_version, kind, ..
        } = self;
        write!(f, "Kubernetes has no kind \"{kind}\" in {api_version}; ")?;
        match self.suggestion {
            Some((meant_version, meant)) => write!(f, "did you mean {meant} in {meant_version}?"),
            None => f.write_str("give the apiVersion and the kind as in the object's manifest"),
        }
    }
}

impl std::error::Error for NoSuchKind {}
