//! What the fuzz targets share.

use inlay_budget::{Budget, MAX_MEMORY, MAX_STEPS};
use inlay_template::{Error, HostFunction};

/// One function of the host's, for templates to call.
pub const HOST_FUNCTIONS: &[HostFunction] = &[HostFunction {
    name: "lookup",
    min_arguments: 4,
    max_arguments: None,
    takes_integers: false,
}];

/// A budget that is mostly spent, so that runaways end soon and limits are met in every place.
pub fn small_budget() -> Budget {
    let budget = Budget::new();
    let spent = budget
        .allocate(MAX_MEMORY - MAX_MEMORY / 32)
        .and_then(|()| budget.steps(MAX_STEPS - MAX_STEPS / 32 - budget.steps_spent()));
    assert_eq!(spent, Ok(()));
    budget
}

/// An error is one line, and any position that it has lies in the source.
pub fn check_error(error: &Error, source: &str) {
    assert!(!error.message().contains(['\n', '\r']), "{error}");
    if let Some(at) = error.position() {
        assert!(
            source.get(at.offset..at.offset + at.length).is_some(),
            "{error}"
        );
    }
}
