//! The result must be the same object: of the same kind, in the same namespace.

use inlay_budget::Budget;
use inlay_json::Kind;

use crate::Error;
use crate::identity::equal;
use crate::node::{Node, Scalar};

pub(crate) fn envelope(before: &Node, after: &Node, budget: &Budget) -> Result<(), Error> {
    if after.kind() != Kind::Object {
        return Err(Error::new(
            "the patch replaces the whole object with something that is not a map",
        ));
    }
    for key in ["apiVersion", "kind"] {
        unchanged(key, before, after, budget)?;
    }
    let old = before.member("metadata", budget)?;
    let new = after.member("metadata", budget)?;
    let (old, new) = (
        old.as_deref().unwrap_or(&Node::NULL),
        new.as_deref().unwrap_or(&Node::NULL),
    );
    if old.kind() == Kind::Object && new.kind() != Kind::Object {
        return Err(Error::new(
            "must stay a map; if nothing is to change in it, leave it out of the patch",
        )
        .under("metadata"));
    }
    unchanged("namespace", old, new, budget).map_err(|error| error.under("metadata"))
}

fn unchanged(key: &str, before: &Node, after: &Node, budget: &Budget) -> Result<(), Error> {
    let (old, new) = (before.member(key, budget)?, after.member(key, budget)?);
    let (old, new) = (
        old.as_deref().unwrap_or(&Node::NULL),
        new.as_deref().unwrap_or(&Node::NULL),
    );
    let is_same_node =
        matches!((old, new), (Node::Kept(old), Node::Moved(new)) if old.is_same_node(new));
    if is_same_node
        || matches!(new, Node::Kept(_))
        || (is_blank(old, budget)? && is_blank(new, budget)?)
        || equal(old, new, budget)?
    {
        return Ok(());
    }
    Err(Error::new("a patch may not change or remove this field; leave it as it is").under(key))
}

fn is_blank(node: &Node, budget: &Budget) -> Result<bool, Error> {
    Ok(match node.scalar(budget)? {
        Some(Scalar::String(string)) => string.is_empty(),
        scalar => scalar == Some(Scalar::Null),
    })
}
