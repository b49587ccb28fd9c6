//! Reads text into trees: with the fast reader if it accepts the text, and otherwise with libyaml.

use inlay_budget::Budget;

use crate::{Error, Node, common, load};

/// Reads the one document in `text`; `None` if there is none.
///
/// Empty documents before and after it do not count. Anything else after it is an error.
pub fn parse(text: &str, budget: &Budget) -> Result<Option<Node>, Error> {
    common::read(text, budget).map_or_else(|| load::parse(text, budget), |node| Ok(Some(node)))
}

/// Reads the first document and, as Go does, ignores all that follows; `None` if it is empty.
pub fn parse_first(text: &str, budget: &Budget) -> Result<Option<Node>, Error> {
    let node = common::read(text, budget);
    node.map_or_else(|| load::parse_first(text, budget), |node| Ok(Some(node)))
}

/// Reads every document that is not empty.
pub fn parse_all(text: &str, budget: &Budget) -> Result<Vec<Node>, Error> {
    common::read(text, budget).map_or_else(|| load::parse_all(text, budget), |node| Ok(vec![node]))
}
