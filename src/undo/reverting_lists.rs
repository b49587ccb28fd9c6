//! Undoes a run in a list, whose items others may have moved, added or removed.

use inlay_budget::Budget;
use inlay_json::Json;

use super::align;
use super::locate::{Items, item_step};
use super::record::{Before, Change, Mode, Step};
use super::reverting::{Place, Walk};
use super::undone::{Action, Taken};
use crate::object::path;
use crate::problem::Problem;

/// An item of a list that is being undone.
struct Slot {
    item: Json,
    /// Whether the stored list lacks it.
    is_new: bool,
}

impl<'r> Walk<'_, 'r> {
    /// `None` if nothing is undone.
    pub(super) fn items(
        &mut self,
        change: &'r Change,
        (stored, sent): (&[Json], &[Json]),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let (budget, key) = (self.budget, change.item_key());
        let pairs = align::items((stored, sent), key, budget)?;
        if self.is_manifests_list((stored, sent), place)? {
            return Ok(None);
        }
        let slot = |item: &Json| {
            Some(Slot {
                item: item.clone(),
                is_new: true,
            })
        };
        let mut slots: Vec<Option<Slot>> = sent.iter().map(slot).collect();
        for &index in pairs.iter().flatten() {
            if let Some(Some(slot)) = slots.get_mut(index) {
                slot.is_new = false;
            }
        }
        let (taken, mut own) = (self.undone.taken.len(), Vec::new());
        let mut items = Items::new(stored, key, budget)?;
        for (step, child) in change.within.iter().filter(|(_, it)| !it.is_removed()) {
            let found = self.undone.found(items.find(step, child, budget)?);
            let Some((old, index)) = found.and_then(|it| stored.get(it).zip(*pairs.get(it)?))
            else {
                continue;
            };
            let Some(new) = sent.get(index) else {
                continue;
            };
            let name = item_step(new, index, key, child, budget)?;
            let is_secret = matches!(step, Step::Placed(it) if it.digest.is_none() && (key.is_some() || child.within.is_empty()));
            let inner = place.child(&name, Some(index), is_secret);
            let mut earlier = self.value(child, (Some(old), Some(new)), &inner)?;
            own.extend(earlier.is_none().then_some(index));
            if let Some(item) = &earlier
                && !is_same_item(item, new, key, budget)?
                && self.record.mode == Mode::Replace
            {
                // An apply merges the manifest's item into a list that has the replaced one.
                match has_item(&slots, item, key, budget)? {
                    true => earlier = None,
                    false => {
                        let name = item_step(item, index, key, child, budget)?;
                        self.log(&place.child(&name, Some(index), false), Action::Renamed);
                    }
                }
            }
            if let Some(slot) = slots.get_mut(index) {
                *slot = earlier.map(|item| Slot {
                    item,
                    is_new: false,
                });
            }
        }
        if !own.is_empty() && !self.has_new_claimed_item(&slots, key, place)? {
            let (items, key) = (sent.to_vec(), key);
            self.log(place, Action::Ordered { items, own, key });
        }
        self.restore_removed(change, &mut slots, place)?;
        let mut earlier: Vec<Json> = slots.into_iter().flatten().map(|slot| slot.item).collect();
        if let Some(key) =
            key.filter(|_| !change.order.is_empty() && pairs.iter().flatten().is_sorted())
        {
            earlier = in_order(earlier, &change.order, key, budget)?;
        } else if self.undone.taken.len() == taken && earlier.len() == sent.len() {
            let is_same = earlier
                .iter()
                .zip(sent)
                .all(|(one, other)| one.is_same_node(other));
            if is_same {
                return Ok(None);
            }
        }
        Ok(Some(Json::list(&earlier, budget)?))
    }

    /// Whether the list is sent just as the manifest has it, and so holds nothing of a run's.
    fn is_manifests_list(
        &self,
        (stored, sent): (&[Json], &[Json]),
        place: &Place,
    ) -> Result<bool, Problem> {
        if place.is_unclaimed || sent.is_empty() {
            return Ok(false);
        }
        let is_same = |(one, other): (&Json, &Json)| one.equals(other, self.budget) == Ok(true);
        let is_edited = stored.len() != sent.len() || !stored.iter().zip(sent).all(is_same);
        Ok(self.claims.has_last_applied(self.sent, &place.path)?
            || (is_edited && self.claims.has_applied(self.sent, &place.path)?))
    }

    fn has_new_claimed_item(
        &self,
        slots: &[Option<Slot>],
        key: Option<&str>,
        place: &Place,
    ) -> Result<bool, Problem> {
        for (slot, key) in slots
            .iter()
            .flatten()
            .filter(|it| it.is_new)
            .zip(key.iter().cycle())
        {
            let step = path::step_by_key(&slot.item, key, self.budget)?;
            if self
                .claims
                .names(self.sent, &path::join(&place.path, &step))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Puts each removed item back at its index, unless the request already has that item or has
    /// put another item there.
    fn restore_removed(
        &mut self,
        change: &'r Change,
        slots: &mut Vec<Option<Slot>>,
        place: &Place,
    ) -> Result<(), Problem> {
        let (budget, key) = (self.budget, change.item_key());
        slots.retain(Option::is_some);
        let length = slots.len();
        for (step, child) in &change.within {
            let Before::Removed { was, at } = &child.before else {
                continue;
            };
            let (item, index) = (Json::from(was), at.unwrap_or_default().min(slots.len()));
            budget.allocate(item.size() + size_of::<Taken<'_>>())?;
            let is_filled = matches!(slots.get(index), Some(Some(slot)) if slot.is_new);
            // The whole list may have been rewritten while the policy was down.
            let is_whole = matches!(step, Step::Placed(it) if length >= it.of);
            let is_there = |slot: &Slot| slot.item.equals(&item, budget) == Ok(true);
            if is_whole && slots.iter().flatten().any(is_there) {
                continue;
            }
            if is_filled || has_item(slots, &item, key, budget)? {
                continue;
            }
            let name = item_step(&item, index, key, child, budget)?;
            let action = Action::Restored {
                sent: None,
                earlier: item.clone(),
            };
            self.log(&place.child(&name, Some(index), false), action);
            slots.insert(
                index,
                Some(Slot {
                    item,
                    is_new: false,
                }),
            );
        }
        Ok(())
    }
}

fn is_same_item(
    one: &Json,
    other: &Json,
    key: Option<&str>,
    budget: &Budget,
) -> Result<bool, Problem> {
    match key {
        Some(key) => path::same(one.get(key, budget)?, other.get(key, budget)?, budget),
        None => Ok(one.equals(other, budget)?),
    }
}

/// Whether `slots` has `item`. A list without keys may repeat items, so there only new ones count.
fn has_item(
    slots: &[Option<Slot>],
    item: &Json,
    key: Option<&str>,
    budget: &Budget,
) -> Result<bool, Problem> {
    budget.steps(slots.len() / 4)?;
    for slot in slots
        .iter()
        .flatten()
        .filter(|it| it.is_new || key.is_some())
    {
        if is_same_item(&slot.item, item, key, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The items that `order` names take that order among themselves. The others keep their places.
fn in_order(
    items: Vec<Json>,
    order: &[String],
    key: &str,
    budget: &Budget,
) -> Result<Vec<Json>, Problem> {
    let mut indexes = path::by_step(&items, key, budget)?;
    let wanted: Vec<usize> = order
        .iter()
        .filter_map(|step| indexes.remove(step))
        .collect();
    let mut places = wanted.clone();
    places.sort_unstable();
    let mut ordered = items.clone();
    for (place, index) in places.into_iter().zip(wanted) {
        if let Some((slot, item)) = ordered.get_mut(place).zip(items.get(index)) {
            *slot = item.clone();
        }
    }
    Ok(ordered)
}
