//! Puts items that were patched one by one back into their object.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, pointer};

use crate::node::{Node, charge_list};
use crate::{Error, Patched, changes, check, write};

/// The tokens of an item's pointer, and its new value.
type Edit<'a> = (Vec<Cow<'a, str>>, Option<&'a Json>);

/// `object` with a new value at each JSON pointer, or without the item where that is `None`.
///
/// Every pointer refers to the original `object`, so a removal does not shift the other items.
pub fn with_items(
    object: &Json,
    items: &[(String, Option<Json>)],
    budget: &Budget,
) -> Result<Patched, Error> {
    let mut edits: Vec<Edit<'_>> = Vec::with_capacity(items.len());
    for (pointer, item) in items {
        let tokens: Vec<_> = pointer::tokens(pointer).collect();
        charge_list(2 + tokens.len(), budget)?;
        if tokens.len() > MAX_NESTING {
            return Err(budget.exceed(Limit::Nesting).into());
        }
        edits.push((tokens, item.as_ref()));
    }
    edits.sort_by(|one, other| one.0.cmp(&other.0));
    let result = edit(Node::Kept(object), &edits, 0, budget)?;
    let result = result.ok_or_else(|| Error::new("the whole object cannot be removed"))?;
    if !changes::is_changed(object, &result, budget)? {
        return Patched::new(object.clone(), false, budget);
    }
    check::envelope(&Node::Kept(object), &result, budget)?;
    Patched::new(write::to_json(&result, budget)?, true, budget)
}

/// Makes the sorted `edits`, whose first `depth` tokens lead to `node`.
fn edit<'a>(
    node: Node<'a>,
    edits: &[Edit<'a>],
    depth: usize,
    budget: &Budget,
) -> Result<Option<Node<'a>>, Error> {
    let ends_here = |edit: &Edit<'_>| edit.0.len() == depth;
    match (edits.first(), edits.last()) {
        (Some(_), Some(last)) if ends_here(last) => return Ok(last.1.map(Node::Moved)),
        (Some(first), Some(_)) if ends_here(first) => {
            return Err(Error::new(
                "one changed item lies inside another; select items that do not overlap",
            ));
        }
        (None, _) | (_, None) => return Ok(Some(node)),
        _ => {}
    }
    let absent = || Error::new("an item to change is not in the object");
    let groups = edits.chunk_by(|one, other| one.0.get(depth) == other.0.get(depth));
    let mut groups = groups.filter_map(|group| Some((&**group.first()?.0.get(depth)?, group)));
    match node.into_opened(budget)? {
        Node::Map(mut fields) => {
            for (token, group) in groups {
                let member = fields.remove(token).ok_or_else(absent)?;
                if let Some(new) = edit(member, group, depth + 1, budget)? {
                    fields.insert(token, new);
                }
            }
            Ok(Some(Node::Map(fields)))
        }
        Node::List(items) => {
            let mut items: Vec<_> = items.into_iter().map(Some).collect();
            groups.try_for_each(|(token, group)| {
                let slot = token
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get_mut(index));
                let slot = slot.ok_or_else(absent)?;
                *slot = edit(slot.take().ok_or_else(absent)?, group, depth + 1, budget)?;
                Ok::<_, Error>(())
            })?;
            Ok(Some(Node::List(items.into_iter().flatten().collect())))
        }
        _ => Err(absent()),
    }
}
