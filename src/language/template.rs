//! The functions that the policy adds to Go templates.

use inlay_budget::Budget;
use inlay_template::{HostFunction, Library, Template};

use crate::problem::Problem;

const FUNCTIONS: [HostFunction; 8] = [
    HostFunction {
        max_arguments: None,
        ..taking(4, "lookup")
    },
    taking(3, "fromConfigMap"),
    taking(3, "fromSecret"),
    taking(0, "request"),
    taking(0, "object"),
    taking(0, "oldObject"),
    taking(1, "warn"),
    taking(2, "invalid"),
];

const fn taking(arguments: usize, name: &'static str) -> HostFunction {
    HostFunction {
        name,
        min_arguments: arguments,
        max_arguments: Some(arguments),
    }
}

/// Parses a template as admission does, with `lookup` and the policy's other functions known.
pub fn parse_template(source: &str, budget: &Budget) -> Result<Template, Problem> {
    Ok(Template::parse(source, &FUNCTIONS, budget)?)
}

/// Finds the first fault in the settings' `templates`.
pub(crate) fn check_library(source: &str) -> Result<(), Problem> {
    Ok(Library::new(source).check(&FUNCTIONS, &Budget::new())?)
}

/// False only if the template surely calls no definition.
pub(crate) fn may_call_definitions(source: &str) -> bool {
    ["include", "template", "tpl"]
        .iter()
        .any(|word| source.contains(word))
}
