//! Takes a sent object back to what its requester wrote.
//!
//! A recorded place whose sent value equals the stored one goes back to what was there before the
//! run. Any other sent value is the requester's.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};
use inlay_patch::token;

use super::align;
use super::claims::Claims;
use super::locate::{Items, item_step};
use super::record::{Before, Change, Mode, Record, Step};
use super::spans::{self, Found, Spans};
use super::undone::{Action, Taken, Undone};
use crate::object::{path, secret};
use crate::problem::Problem;

/// Others write into these maps without the policy's seeing it, so they never go as a whole.
const SHARED_MAPS: [&str; 3] = ["/metadata", "/labels", "/annotations"];
/// What no undo may change, whatever a record says.
const IDENTITY: [&str; 5] = [
    "/apiVersion",
    "/kind",
    "/metadata/name",
    "/metadata/namespace",
    "/metadata/managedFields",
];

/// A value's place in the sent object.
#[derive(Clone, Default)]
struct Place {
    path: String,
    /// Its index, if it is a list's item.
    index: Option<usize>,
    /// Whether the path has a name that was made from a Secret.
    is_secret: bool,
    /// Whether it lies in an addition of which the manifest has nothing.
    is_unclaimed: bool,
}

impl Place {
    fn child(&self, step: &str, index: Option<usize>, is_secret: bool) -> Self {
        Self {
            path: path::join(&self.path, step),
            index,
            is_secret: self.is_secret || is_secret,
            is_unclaimed: self.is_unclaimed,
        }
    }
}

/// An item of a list that is being undone.
struct Slot {
    item: Json,
    /// Whether the stored list lacks it.
    is_new: bool,
}

struct Walk<'w, 'r> {
    record: &'r Record,
    tokens: Vec<&'r str>,
    /// The whole of the sent object.
    sent: &'w Json,
    claims: &'w Claims,
    undone: Undone<'r>,
    budget: &'w Budget,
}

impl Record {
    /// Undoes the run in `sent`, wherever that is as `stored`.
    pub fn undo<'r>(
        &'r self,
        (stored, sent): (&Json, &Json),
        claims: &Claims,
        budget: &Budget,
    ) -> Result<Undone<'r>, Problem> {
        let undone = Undone::nothing(self, sent);
        let Some(changes) = &self.changes else {
            return Ok(undone);
        };
        let mut walk = Walk {
            record: self,
            tokens: self.tokens.iter().map(String::as_str).collect(),
            sent,
            claims,
            undone,
            budget,
        };
        let object = walk.within(changes, Some(stored), Some(sent), &Place::default())?;
        let mut object = object.unwrap_or_else(|| sent.clone());
        for field in IDENTITY {
            if !path::same_at(field, sent, &object, budget)? {
                let value = path::find(sent, field, budget)?.cloned();
                object = path::with(&object, field, value, budget)?;
            }
        }
        walk.undone.object = object;
        Ok(walk.undone)
    }
}

impl<'r> Walk<'_, 'r> {
    /// The value as it was before the run.
    fn value(
        &mut self,
        change: &'r Change,
        (stored, sent): (Option<&Json>, Option<&Json>),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        self.budget
            .allocate(place.path.len() + size_of::<Taken<'_>>())?;
        let earlier = match (&change.before, stored.zip(sent)) {
            (Before::Same, _) => return self.within(change, stored, sent, place),
            (Before::Nothing | Before::NoList(_), Some((stored, sent))) => {
                return self.added(change, (stored, sent), place);
            }
            _ if !path::same(stored, sent, self.budget)? => None,
            (Before::Removed { was, .. }, None) => Some(Json::from(was)),
            (Before::Replaced { was, became, .. }, _) => {
                // It may have been written while the policy was away.
                let text = stored.and_then(Json::as_str).unwrap_or_default();
                let is_own = became.as_ref().is_none_or(|became| text.contains(became));
                if let (Some(token), Some(stored), true) = (was.as_str(), stored, is_own)
                    && self.tokens.contains(&token)
                {
                    self.undone.note_text(token, &stored.text());
                }
                is_own.then(|| Json::from(was))
            }
            (Before::Spliced(spans), Some((stored, _))) => self.text(spans, stored)?,
            _ => None,
        };
        let Some(earlier) = earlier else {
            return Ok(sent.cloned());
        };
        self.budget.allocate(earlier.size())?;
        let action = Action::Restored {
            sent: sent.cloned(),
            earlier: earlier.clone(),
        };
        self.log(place, action);
        Ok(Some(earlier))
    }

    fn log(&mut self, place: &Place, action: Action<'r>) {
        self.undone.taken.push(Taken {
            path: place.path.clone(),
            index: place.index,
            is_secret: place.is_secret,
            action,
        });
    }

    fn text(&mut self, spans: &Spans, stored: &Json) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let Some(text) = secret::text_of(stored, spans.base64, budget)? else {
            return Ok(None);
        };
        budget.scan(text.len() * self.tokens.len() / 4)?;
        let found = spans.find(&text, budget)?;
        let is_inserted = |&(at, token): &(usize, &str)| {
            let Found::Edits(edits) = &found else {
                return false;
            };
            let last = edits.partition_point(|edit| edit.0 <= at).checked_sub(1);
            last.and_then(|it| edits.get(it))
                .is_some_and(|(start, _, is)| at + token.len() <= start + is.len())
        };
        // A run leaves no token of its object, so this text was written while the policy was away.
        if !token::find_all(&text, &self.tokens).iter().all(is_inserted) {
            return Ok(None);
        }
        let edits = match found {
            Found::Edits(edits) => edits,
            Found::Nothing => return Ok(None),
            Found::Unknown if self.tokens.is_empty() => {
                self.undone.is_incomplete = true;
                return Ok(None);
            }
            Found::Unknown => {
                let tokens = spans.earlier_texts().map(str::to_owned);
                self.undone.lost_tokens.extend(tokens);
                return Ok(None);
            }
        };
        for (_, token, text) in edits.iter().filter(|_| !self.tokens.is_empty()) {
            self.undone.note_text(token, text);
        }
        let earlier = spans::undo(&text, &edits, budget)?;
        Ok(Some(secret::value_of(earlier, spans.base64)))
    }

    fn added(
        &mut self,
        change: &'r Change,
        (stored, sent): (&Json, &Json),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let is_unkeyed = place.index.is_some() && path::is_by_digest(&place.path);
        let is_claimed = match (place.is_unclaimed, is_unkeyed) {
            (true, _) => false,
            (_, true) => self.claims.names_in_set(self.sent, &place.path)?,
            (_, false) => self.claims.names(self.sent, &place.path)?,
        };
        let is_edited = !stored.equals(sent, budget)?;
        let goes_whole = match (&change.before, sent.items(budget)?) {
            (Before::NoList(length), items) => !is_edited && items.map(<[_]>::len) == Some(*length),
            (_, Some(_)) => false,
            _ if sent.kind() != Kind::Object => !is_edited,
            _ if place.index.is_some() => {
                !is_edited || self.is_still_own(change, (stored, sent), is_unkeyed)?
            }
            _ => {
                let is_shared = SHARED_MAPS.iter().any(|map| place.path.ends_with(map));
                !is_edited && !is_shared && path::depth(&place.path) > 1
            }
        };
        if goes_whole && !is_claimed {
            let sent = sent.clone();
            self.log(
                place,
                Action::Removed {
                    sent,
                    written: change,
                    is_edited,
                },
            );
            return Ok(None);
        }
        let place = Place {
            is_unclaimed: !is_claimed,
            ..place.clone()
        };
        let rest = self.within(change, Some(stored), Some(sent), &place)?;
        let is_empty =
            |rest: &Json| rest.size() == 2 && matches!(rest.kind(), Kind::Object | Kind::List);
        let has_emptied = |rest: &Json| is_empty(rest) && (!is_edited || !is_empty(sent));
        Ok(rest.filter(|rest| is_claimed || !has_emptied(rest)))
    }

    /// Whether an edited item is still the one that the run added, as a sidecar is after
    /// `kubectl set env`. A default gives way to any edit.
    fn is_still_own(
        &self,
        change: &Change,
        (stored, sent): (&Json, &Json),
        is_unkeyed: bool,
    ) -> Result<bool, Problem> {
        let mut has_own_value = self.record.mode == Mode::Json;
        for (step, _) in &change.within {
            let Step::Named(name) = step else {
                continue;
            };
            match (stored.get(name, self.budget)?, sent.get(name, self.budget)?) {
                (Some(_), None) => return Ok(false),
                (Some(old), Some(new)) => has_own_value |= old.equals(new, self.budget)?,
                _ => {}
            }
        }
        Ok(has_own_value && !is_unkeyed && self.record.mode != Mode::Defaults)
    }

    fn within(
        &mut self,
        change: &'r Change,
        stored: Option<&Json>,
        sent: Option<&Json>,
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let undone = match (stored, sent) {
            // The API server drops a map or a list that the run left empty.
            (None, None) if change.holds_items() => self.items(change, (&[], &[]), place)?,
            (None, None) => {
                self.members(change, (&Members::default(), &Members::default()), place)?
            }
            (Some(stored), Some(sent)) => {
                if let Some(maps) = stored.members(budget)?.zip(sent.members(budget)?) {
                    self.members(change, maps, place)?
                } else if let Some(lists) = stored.items(budget)?.zip(sent.items(budget)?) {
                    self.items(change, lists, place)?
                } else {
                    None
                }
            }
            _ => None,
        };
        Ok(undone.or_else(|| sent.cloned()))
    }

    /// `None` if nothing is undone.
    fn members(
        &mut self,
        change: &'r Change,
        (stored, sent): (&Members, &Members),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let mut edits = BTreeMap::<Rc<str>, Option<Json>>::new();
        for (step, child) in &change.within {
            let Some(name) = self.undone.found(step.member(stored, self.budget)?) else {
                continue;
            };
            let values = (stored.get(&name), sent.get(&name));
            let inner = place.child(&name, None, matches!(step, Step::Placed(_)));
            let earlier = self.value(child, values, &inner)?;
            if let (Some(key), (Some(_), Some(_))) = (&child.key, values) {
                let no_texts = BTreeMap::new();
                let texts = spans::of_tokens((key, &name), &self.tokens, &no_texts, self.budget)?;
                for (_, token, text) in texts.into_iter().flatten() {
                    self.undone.note_likely_text(token, text);
                }
                // An apply merges the manifest's key into a map that has the replaced one.
                if sent.get(key).is_none() {
                    self.log(&place.child(key, None, false), Action::Renamed);
                    edits.insert(key.as_str().into(), earlier);
                }
                edits.insert(name, None);
            } else if !is_same_node(earlier.as_ref(), values.1) {
                edits.insert(name, earlier);
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        self.budget
            .allocate((sent.len() + edits.len()) * 4 * size_of::<usize>())?;
        let kept = sent.iter().filter(|(key, _)| !edits.contains_key(*key));
        let kept: Vec<_> = kept.map(|(key, it)| (key.clone(), it.clone())).collect();
        let edited = edits.into_iter().filter_map(|(key, it)| Some((key, it?)));
        Ok(Some(
            kept.into_iter().chain(edited).collect::<Members>().into(),
        ))
    }

    /// `None` if nothing is undone.
    fn items(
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

    /// A removed item comes back at its index, unless the requester has brought it or has put
    /// another there.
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
            // The list may have been written whole while the policy was away.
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

fn is_same_node(one: Option<&Json>, other: Option<&Json>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.is_same_node(other),
        (one, other) => one.is_none() && other.is_none(),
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

/// A list without keys may repeat an item, so there only a new one counts.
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
    let mut indexes = align::by_step(&items, key, budget)?;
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
