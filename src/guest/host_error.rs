//! Classifies Kubewarden's host errors, which are plain text.
//!
//! An error quotes the names that were sent, so errors are told apart by how they begin.

use inlay_kubernetes::{ClusterError, Reference};

const NO_ROUTE: &str = "ApiError: 404 page not found";
const NO_VERSION: &str = "ApiError: the server could not find the requested resource: NotFound";
const MAX_DETAIL_LENGTH: usize = 300;

/// Classifies the error of a host call. `read` is `None` for an access review.
pub(super) fn classify(error: &str, read: Option<&Reference>) -> ClusterError {
    let error = without(error, "Callback evaluation failure: ");
    let line = error.lines().next().unwrap_or_default();
    let line = line.split_once(" (Status {").map_or(line, |cut| cut.0);
    if let Some(known) = read.and_then(|read| about_read(line, read)) {
        return known;
    }
    if let Some(rest) = line.strip_prefix("Policy has not been granted access to the '") {
        let capability = rest.split('\'').next().unwrap_or_default();
        return ClusterError::CapabilityNotGranted(capability.to_owned());
    }
    if line.starts_with("ApiError: ") && line.contains(" is forbidden: ") {
        return ClusterError::Forbidden;
    }
    ClusterError::Failed(line.chars().take(MAX_DETAIL_LENGTH).collect())
}

fn about_read(line: &str, read: &Reference) -> Option<ClusterError> {
    let (version, kind, name) = (&read.api_version, &read.kind, &read.name);
    let discovery = line.strip_prefix(&format!("error finding resource {version} / {kind}: "));
    if line.starts_with(&format!("Cannot find {version}/{kind} named '{name}' ")) {
        Some(ClusterError::ObjectAbsent)
    } else if line == format!("Cannot find resource {version}/{kind}")
        || line.starts_with(NO_ROUTE)
        || discovery.is_some_and(|why| why.starts_with(NO_ROUTE) || why.starts_with(NO_VERSION))
    {
        Some(ClusterError::KindAbsent)
    } else if line.starts_with(&format!("Resource {version}/{kind} is namespaced")) {
        Some(ClusterError::NeedsNamespace)
    } else if line.starts_with("Policy has not been granted access to Kubernetes ") {
        Some(ClusterError::KindNotGranted)
    } else {
        None
    }
}

fn without<'t>(text: &'t str, prefix: &str) -> &'t str {
    text.strip_prefix(prefix).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn recorded_errors_are_told_apart() {
        let recorded =
            include_str!("../../test_data/host-recordings/errors-as-the-guest-sees-them.json");
        let recorded: Vec<Value> = serde_json::from_str(recorded).unwrap();
        let sorted: Vec<ClusterError> = recorded.iter().map(classify_recorded).collect();
        let cluster_wide =
            "resource v1/Namespace is cluster wide. Cannot search for it inside of a namespace";
        let expected = [
            ClusterError::ObjectAbsent,
            ClusterError::ObjectAbsent,
            ClusterError::KindAbsent,
            ClusterError::Forbidden,
            ClusterError::NeedsNamespace,
            ClusterError::Failed(cluster_wide.to_owned()),
        ];
        assert_eq!(sorted, expected);
    }

    fn classify_recorded(call: &Value) -> ClusterError {
        let part = |key: &str| call["payload"][key].as_str().unwrap_or_default();
        let (version, kind) = (part("api_version"), part("kind"));
        let read = Reference::new(version, kind, part("namespace"), part("name"));
        classify(call["error"].as_str().unwrap(), Some(&read))
    }

    #[test]
    fn failed_discovery_does_not_mean_absent() {
        let read = Reference::new("example.com/v1", "Widget", "", "w");
        let line = "error finding resource example.com/v1 / Widget: ServiceError: client error";
        let error =
            format!("Callback evaluation failure: {line}\n\nCaused by:\n 404 page not found");
        let expected = ClusterError::Failed(line.to_owned());
        assert_eq!(classify(&error, Some(&read)), expected);
    }
}
