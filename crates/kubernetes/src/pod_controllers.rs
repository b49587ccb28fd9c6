//! The kinds that make Pods and find them again by a selector.

/// The API version and the kind of each built-in controller of Pods.
pub const POD_CONTROLLERS: [(&str, &str); 5] = [
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("batch/v1", "Job"),
    ("v1", "ReplicationController"),
];
