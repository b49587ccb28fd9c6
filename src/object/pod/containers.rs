//! Where a Pod's spec has the containers that it is created with.

/// In the order in which they start.
pub(super) const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];
