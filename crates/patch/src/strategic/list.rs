//! Lists under a strategic merge patch.

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::Value;

use super::directive::{Marker, PATCH, is_deletion, marker};
use super::fresh::Fresh;
use super::named_items::refuse_loss;
use super::order::{Ranks, arrange, fill_gaps, keep_places};
use crate::identity::{Identity, Item, Required, identify, identify_all};
use crate::node::{Node, charge_list, describe};
use crate::schema::{ListType, Shape};
use crate::{Error, PatchType, Schema};

/// Merges one list.
pub(super) struct ListMerge<'s> {
    schema: &'s Schema,
    list_type: ListType<'s>,
    budget: &'s Budget,
}

/// A patch's list, with its items grouped by what they ask for.
#[derive(Default)]
struct Request<'a> {
    replaces: bool,
    deleted: Vec<Identity>,
    /// The items to merge or add, each with its index in the patch.
    given: Vec<(usize, Identity, &'a Value)>,
}

/// Whether the patch has a `$setElementOrder` for the list.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Stated,
    Implied,
}

struct Merged<'a> {
    items: Vec<Item<'a>>,
    /// The earlier order, as `$setElementOrder` sees it. As in kubectl, one new item is appended to
    /// this order for each deleted item.
    before: Vec<Identity>,
}

impl<'s> ListMerge<'s> {
    pub(super) fn new(schema: &'s Schema, budget: &'s Budget) -> Self {
        let list_type = schema.list_type(PatchType::Strategic);
        Self {
            schema,
            list_type,
            budget,
        }
    }

    pub(super) fn merge<'a>(
        &self,
        current: Node<'a>,
        patch: &'a [Value],
    ) -> Result<Node<'a>, Error> {
        match self.list_type {
            ListType::Whole => {
                let items = self.replacement(patch)?;
                if self.schema.is_undescribed() {
                    refuse_loss(current, patch, self.budget)?;
                }
                Ok(Node::List(items))
            }
            _ => Ok(to_list(self.unite(current, patch, Order::Implied)?.items)),
        }
    }

    /// Merges, then obeys `$setElementOrder`. Either list may be absent.
    pub(super) fn merge_in_order<'a>(
        &self,
        current: Option<Node<'a>>,
        patch: Option<&'a Value>,
        order: &[Value],
    ) -> Result<Option<Node<'a>>, Error> {
        let patch = patch
            .map(|patch| patch.as_array().map(Vec::as_slice).ok_or_else(not_a_list))
            .transpose()?;
        if current
            .as_ref()
            .is_some_and(|current| current.kind() != Kind::List)
        {
            return Err(not_a_list());
        }
        if current.is_none() && patch.is_none() {
            return Ok(None);
        }
        let order = self.read_order(order)?;
        self.check_order(patch.unwrap_or_default(), &order)?;
        let merged = match (current, patch) {
            (Some(current), Some(patch)) if !matches!(self.list_type, ListType::Whole) => {
                self.unite(current, patch, Order::Stated)?
            }
            (Some(current), Some(patch)) if self.schema.is_undescribed() => {
                refuse_loss(current.clone(), patch, self.budget)?;
                self.choose(Some(current), Some(patch))?
            }
            (current, patch) => self.choose(current, patch)?,
        };
        if merged.before.is_empty()
            && patch.is_none_or(<[_]>::is_empty)
            && merged.items.is_empty()
            && self.schema.shape() == Shape::List
            && !self.schema.is_custom()
        {
            return Err(Error::new(
                "$setElementOrder has no item to order; leave it out",
            ));
        }
        let (wanted, before) = (
            Ranks::new(&mut order.iter()),
            Ranks::new(&mut merged.before.iter()),
        );
        Ok(Some(to_list(arrange(merged.items, &wanted, &before))))
    }

    /// Obeys `$deleteFromPrimitiveList`.
    pub(super) fn without<'a>(
        &self,
        current: Node<'a>,
        unwanted: &[Value],
    ) -> Result<Node<'a>, Error> {
        let mut identities = Vec::new();
        for (index, value) in unwanted.iter().enumerate() {
            if value.is_object() || value.is_array() {
                let message =
                    "this directive takes strings and numbers; delete a map with `$patch: delete`";
                return Err(Error::new(message).under(index));
            }
            identities.push(identify(
                &Node::Given(value),
                &ListType::Set,
                Required::Nothing,
                self.budget,
            )?);
        }
        let unwanted = Ranks::new(&mut identities.iter());
        let current = current.into_items(self.budget)?;
        let mut items = identify_all(current, &ListType::Set, Required::Nothing, self.budget)?;
        items.retain(|item| unwanted.get(&item.identity).is_none());
        Ok(to_list(items))
    }

    /// The items that replace a list which does not merge.
    fn replacement<'a>(&self, patch: &'a [Value]) -> Result<Vec<Node<'a>>, Error> {
        // This list is replaced whole, so `$patch: delete` would silently drop other items too.
        match patch.iter().position(is_deletion) {
            Some(index) => Err(cannot_delete().under(index)),
            None => Fresh::WHOLE.items(patch, self.budget),
        }
    }

    /// The patch's list if there is one, else the object's.
    fn choose<'a>(
        &self,
        current: Option<Node<'a>>,
        patch: Option<&'a [Value]>,
    ) -> Result<Merged<'a>, Error> {
        let fresh = match patch {
            Some(patch) if current.is_some() => Some(self.replacement(patch)?),
            Some(patch) => Some(Fresh::ORDERED_LIST.items(patch, self.budget)?),
            None => None,
        };
        let current = self.own_items(current.unwrap_or(Node::NULL))?;
        let before = identities(&current);
        let items = match fresh {
            Some(fresh) => self.own_items(Node::List(fresh))?,
            None => current,
        };
        Ok(Merged { items, before })
    }

    fn unite<'a>(
        &self,
        current: Node<'a>,
        patch: &'a [Value],
        order: Order,
    ) -> Result<Merged<'a>, Error> {
        let request = self.read_request(patch)?;
        if request.replaces {
            return self.replace(current, &request);
        }
        let mut items = self.own_items(current)?;
        let length = items.len();
        if !request.deleted.is_empty() {
            let deleted = Ranks::new(&mut request.deleted.iter());
            items.retain(|item| deleted.get(&item.identity).is_none());
        }
        let deleted = length - items.len();
        let given = || request.given.iter().map(|(_, identity, _)| identity);
        let mut before = identities(&items);
        if matches!(self.list_type, ListType::Set) && !self.schema.is_custom() {
            drop_repeats(&mut items);
            if items.len() < length {
                fill_gaps(&mut before, &mut given());
            }
        }
        let (items_kept, places_kept) = (items.len(), before.len());
        self.merge_items(&mut items, &request)?;

        let appended = items.iter().skip(before.len()).take(deleted);
        before.extend(appended.map(|item| item.identity.clone()));
        let surviving = || Ranks::new(&mut before.iter().take(places_kept));
        if self.schema.is_environment() && order == Order::Implied {
            if items.len() > items_kept {
                items = keep_places(items, given(), &surviving());
            }
        } else if !self.schema.is_custom() {
            items = arrange(items, &Ranks::new(&mut given()), &surviving());
        }
        Ok(Merged { items, before })
    }

    /// Merges each given item into the first with its identity, or appends it.
    fn merge_items<'a>(
        &self,
        items: &mut Vec<Item<'a>>,
        request: &Request<'a>,
    ) -> Result<(), Error> {
        let schema = self.schema.item();
        let fresh = if self.schema.is_custom() {
            Fresh::CUSTOM_ITEM
        } else {
            Fresh::WHOLE
        };
        let mut positions = Ranks::of_items(items);
        for &(index, ref identity, value) in &request.given {
            let located = |error: Error| error.under(index);
            let position = positions.note(identity, items.len());
            match items.get_mut(position) {
                Some(_) if matches!(self.list_type, ListType::Set) => {}
                Some(item) => {
                    let current = std::mem::replace(&mut item.node, Node::NULL);
                    item.node =
                        super::merge(current, value, &schema, self.budget).map_err(located)?;
                }
                None => {
                    let node = fresh.content(value, self.budget).map_err(located)?;
                    items.push(Item {
                        identity: identity.clone(),
                        node,
                    });
                }
            }
        }
        Ok(())
    }

    /// Obeys `$patch: replace`.
    fn replace<'a>(&self, current: Node<'a>, request: &Request<'a>) -> Result<Merged<'a>, Error> {
        let mut items = Vec::new();
        for &(index, ref identity, value) in &request.given {
            let node = Fresh::WHOLE
                .content(value, self.budget)
                .map_err(|error| error.under(index))?;
            items.push(Item {
                identity: identity.clone(),
                node,
            });
        }
        let current = current.into_items(self.budget)?;
        let before = identities(&identify_all(
            current,
            &self.list_type,
            Required::Nothing,
            self.budget,
        )?);
        let own_order = Ranks::of_items(&items);
        Ok(Merged {
            items: arrange(items, &own_order, &own_order),
            before,
        })
    }

    fn read_request<'a>(&self, patch: &'a [Value]) -> Result<Request<'a>, Error> {
        charge_list(patch.len().saturating_mul(2), self.budget)?;
        let mut request = Request::default();
        for (index, value) in patch.iter().enumerate() {
            self.read_item(index, value, &mut request)
                .map_err(|error| error.under(index))?;
        }
        Ok(request)
    }

    fn read_item<'a>(
        &self,
        index: usize,
        value: &'a Value,
        request: &mut Request<'a>,
    ) -> Result<(), Error> {
        let is_set = matches!(self.list_type, ListType::Set);
        let kind = Node::Given(value).kind();
        if is_set
            && !self.schema.is_custom()
            && matches!(kind, Kind::Object | Kind::List | Kind::Null)
        {
            return Err(Error::new(format!(
                "this list holds plain values, not {}; remove items with $deleteFromPrimitiveList",
                describe(kind)
            )));
        }
        match marker(value)? {
            Some(Marker::Replace) => request.replaces = true,
            Some(Marker::Delete) if is_set => return Err(cannot_delete()),
            Some(Marker::Delete) => request.deleted.push(self.identify(value)?),
            None => request.given.push((index, self.identify(value)?, value)),
        }
        Ok(())
    }

    fn read_order(&self, order: &[Value]) -> Result<Vec<Identity>, Error> {
        if !matches!(self.list_type, ListType::Keyed(_)) && order.iter().any(Value::is_object) {
            // Without a schema the keys are unknown, and the list keeps the order that it is given.
            return match self.schema.shape() {
                Shape::Anything => Ok(Vec::new()),
                _ => Err(Error::new(
                    "this list has no merge key for $setElementOrder to go by; give the whole list in order",
                )),
            };
        }
        let read = |(index, value)| match self.identify(value) {
            Err(error) if error.limit().is_none() => Err(Error::new(format!(
                "entry {index} of its $setElementOrder: {error}"
            ))),
            result => result,
        };
        order.iter().enumerate().map(read).collect()
    }

    /// Checks that `order` names every item of the patch, in the patch's order.
    fn check_order(&self, patch: &[Value], order: &[Identity]) -> Result<(), Error> {
        let mut rest = order.iter();
        for (index, value) in patch.iter().enumerate() {
            if order.is_empty() || is_deletion(value) {
                continue;
            }
            let fits = if value.get(PATCH).is_some() {
                rest.len() > 0
            } else {
                let identity = self.identify(value).map_err(|error| error.under(index))?;
                rest.any(|next| *next == identity)
            };
            if !fits {
                let message =
                    "$setElementOrder must name every item that the patch gives, in the same order";
                return Err(Error::new(message).under(index));
            }
        }
        Ok(())
    }

    fn identify(&self, value: &Value) -> Result<Identity, Error> {
        identify(
            &Node::Given(value),
            &self.list_type,
            Required::EveryKey,
            self.budget,
        )
    }

    fn own_items<'a>(&self, list: Node<'a>) -> Result<Vec<Item<'a>>, Error> {
        // A custom resource is validated only after admission, so tolerate items that lack a key.
        let required = if self.schema.is_custom() {
            Required::Nothing
        } else {
            Required::EveryKey
        };
        let nodes = list.into_items(self.budget)?;
        identify_all(nodes, &self.list_type, required, self.budget)
    }
}

fn drop_repeats(items: &mut Vec<Item>) {
    let first = Ranks::of_items(items);
    let mut positions = 0..;
    items.retain(|item| first.get(&item.identity) == positions.next());
}

fn identities(items: &[Item]) -> Vec<Identity> {
    items.iter().map(|item| item.identity.clone()).collect()
}

fn to_list(items: Vec<Item>) -> Node {
    Node::List(items.into_iter().map(|item| item.node).collect())
}

fn not_a_list() -> Error {
    Error::new(
        "$setElementOrder names this field, so it must be a list in both the object and the patch",
    )
}

fn cannot_delete() -> Error {
    Error::new(
        "this list has no known merge key, so `$patch: delete` cannot pick an item; \
         give the whole list without the item, or use a JSON patch",
    )
}
