//! Subresources, such as `status` and `scale`.

use std::str::FromStr;

use inlay_kubernetes::{GroupVersionKind, Operation, names};

/// The subresource that a request writes. It is parsed from `NAME` or `APIVERSION/KIND/NAME`.
#[derive(Clone, Debug)]
pub struct Subresource {
    pub(crate) name: String,
    /// The kind that it belongs to, if the sent object is of another, as a Scale is.
    pub(crate) parent: Option<GroupVersionKind>,
}

impl FromStr for Subresource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match *text.rsplitn(3, '/').collect::<Vec<_>>() {
            [name] => Some((name, None)),
            [name, kind, api_version]
                if names::is_api_version(api_version) && names::is_kind(kind) =>
            {
                Some((name, Some(GroupVersionKind::new(api_version, kind))))
            }
            _ => None,
        };
        let (name, parent) = parsed.filter(|(name, _)| names::is_dns_label(name)).ok_or(
            "write NAME or APIVERSION/KIND/NAME, as in status or apps/v1/Deployment/scale",
        )?;
        Ok(Self {
            name: name.to_owned(),
            parent,
        })
    }
}

/// The operation of every write of one of Kubernetes' own subresources.
pub(crate) fn only_operation(name: &str) -> Option<Operation> {
    match name {
        "approval" | "ephemeralcontainers" | "finalize" | "resize" | "scale" | "status" => {
            Some(Operation::Update)
        }
        "binding" | "eviction" | "token" => Some(Operation::Create),
        _ => None,
    }
}

/// As a webhook's rule and RBAC name it: `pods` or `pods/status`.
pub(crate) fn resource_path(plural: &str, subresource: &str) -> String {
    match subresource {
        "" => plural.to_owned(),
        _ => format!("{plural}/{subresource}"),
    }
}
