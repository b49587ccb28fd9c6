//! One attempt at parsing the rendered text.

use inlay_budget::Budget;
use inlay_yaml::Node;

use crate::Error;
use crate::mask::{Masked, Plan};

/// The text, masked by a plan and parsed.
pub(crate) struct Parsed<'r> {
    pub plan: Plan<'r>,
    pub masked: Masked<'r>,
    pub root: Option<Node>,
}

impl<'r> Parsed<'r> {
    pub fn of(plan: Plan<'r>, budget: &Budget) -> Result<Self, Error> {
        let masked = plan.mask(budget)?;
        let root = inlay_yaml::parse(&masked.text, budget);
        let root = root.map_err(|error| masked.yaml_error(&error, error.offset()))?;
        Ok(Self { plan, masked, root })
    }
}
