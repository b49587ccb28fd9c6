//! Merges an addition that a run makes again with the version of it that the request sent.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};

use super::align;
use super::locate::Items;
use super::record::Change;
use crate::object::path;
use crate::problem::Problem;

/// Which parts of the sent version to keep when a run makes an addition again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carry {
    /// The values of the fields that both runs write.
    FirstValues,
    /// What the last run did not write: the API server's defaults, and others' edits.
    Others,
    /// All that the new run does not write.
    Rest,
}

/// The members or items of `value` that the run has `written`, by their keys or indexes.
fn written_in<'c>(
    value: &Json,
    written: &'c Change,
    budget: &Budget,
) -> Result<BTreeMap<Child, &'c Change>, Problem> {
    let mut found = BTreeMap::new();
    if let Some(members) = value.members(budget)? {
        for (step, change) in &written.within {
            found.extend(
                step.member(members, budget)?
                    .at()
                    .map(|it| (Child::Member(it), change)),
            );
        }
    } else if let Some(items) = value.items(budget)? {
        let mut items = Items::new(items, written.item_key(), budget)?;
        for (step, change) in &written.within {
            found.extend(
                items
                    .find(step, change, budget)?
                    .at()
                    .map(|it| (Child::Item(it), change)),
            );
        }
    }
    Ok(found)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Child {
    Member(std::rc::Rc<str>),
    Item(usize),
}

/// `value` without what others have put into it.
pub(super) fn own_part(value: &Json, written: &Change, budget: &Budget) -> Result<Json, Problem> {
    if written.within.is_empty() {
        return Ok(value.clone());
    }
    let (mut members, mut items) = (Vec::new(), Vec::new());
    for (child, change) in written_in(value, written, budget)? {
        match child {
            Child::Member(key) => {
                let member = value
                    .get(&key, budget)?
                    .map(|it| own_part(it, change, budget));
                members.extend(member.transpose()?.map(|member| (key, member)));
            }
            Child::Item(index) => {
                let Some(item) = value.items(budget)?.and_then(|items| items.get(index)) else {
                    continue;
                };
                let mut own = own_part(item, change, budget)?;
                if let Some(key) = written.item_key() {
                    own = path::with(
                        &own,
                        &path::join("", key),
                        item.get(key, budget)?.cloned(),
                        budget,
                    )?;
                }
                items.push(own);
            }
        }
    }
    Ok(match value.kind() {
        Kind::List => Json::list(&items, budget)?,
        _ => members.into_iter().collect::<Members>().into(),
    })
}

/// Merges the sent version of an addition into the new version.
pub(super) struct Graft<'b> {
    pub carry: Carry,
    /// The paths of what only the last run wrote, if that is carried over.
    pub left: Vec<String>,
    pub budget: &'b Budget,
}

impl Graft<'_> {
    pub fn value(
        &mut self,
        new: &Json,
        sent: &Json,
        written: &Change,
        at: &str,
    ) -> Result<Json, Problem> {
        let budget = self.budget;
        if new.equals(sent, budget)? {
            return Ok(new.clone());
        }
        let own = written_in(sent, written, budget)?;
        if let Some((new, sent)) = new.members(budget)?.zip(sent.members(budget)?) {
            budget.allocate((new.len() + sent.len()) * 4 * size_of::<usize>())?;
            let mut members: Vec<_> = new
                .iter()
                .map(|(key, it)| (key.clone(), it.clone()))
                .collect();
            for (key, member) in sent.iter() {
                let change = own.get(&Child::Member(key.clone())).copied();
                let joined = self.child(new.get(key), member, change, &path::join(at, key))?;
                members.extend(joined.map(|joined| (key.clone(), joined)));
            }
            return Ok(members.into_iter().collect::<Members>().into());
        }
        let lists = new.items(budget)?.zip(sent.items(budget)?);
        let Some((new_items, sent_items)) = lists.filter(|_| !written.within.is_empty()) else {
            return Ok(if self.carry == Carry::FirstValues {
                sent
            } else {
                new
            }
            .clone());
        };
        let key = written.item_key();
        let pairs = align::items((sent_items, new_items), key, budget)?;
        let (mut items, mut others) = (new_items.to_vec(), Vec::new());
        for (index, (item, pair)) in sent_items.iter().zip(pairs).enumerate() {
            let change = own.get(&Child::Item(index)).copied();
            let step = match key {
                Some(key) => path::step_by_key(item, key, budget)?,
                // Without keys, the new run has replaced the list.
                None if pair.is_none() && change.is_some() => continue,
                None => index.to_string(),
            };
            let slot = pair.and_then(|pair| items.get_mut(pair));
            match (
                self.child(slot.as_deref(), item, change, &path::join(at, &step))?,
                slot,
            ) {
                (Some(joined), Some(slot)) => *slot = joined,
                (Some(joined), None) => others.push((index, joined)),
                (None, _) => {}
            }
        }
        for (index, item) in others {
            items.insert(index.min(items.len()), item);
        }
        Ok(Json::list(&items, budget)?)
    }

    /// The merged child, or `None` to leave `new` as it is.
    fn child(
        &mut self,
        new: Option<&Json>,
        sent: &Json,
        written: Option<&Change>,
        at: &str,
    ) -> Result<Option<Json>, Problem> {
        Ok(match (new, written, self.carry) {
            (Some(new), Some(written), _) => Some(self.value(new, sent, written, at)?),
            (None, None, Carry::Others | Carry::Rest) => Some(sent.clone()),
            (None, Some(_), Carry::Rest) => {
                self.left.push(at.to_owned());
                Some(sent.clone())
            }
            _ => None,
        })
    }
}

/// `new` in the order of `sent`, if the two differ only in where the `own` items are among the others.
pub(super) fn in_sent_order(
    (sent, new): (&[Json], &[Json]),
    own: &[usize],
    key: Option<&str>,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    if sent.len() != new.len() || own.len() == sent.len() {
        return Ok(None);
    }
    let name = |item: &Json| match key {
        Some(key) => path::step_by_key(item, key, budget),
        None => path::step_by_digest(item, budget),
    };
    let mut indexes = BTreeMap::<String, Vec<usize>>::new();
    for (index, item) in new.iter().enumerate().rev() {
        indexes.entry(name(item)?).or_default().push(index);
    }
    let own: BTreeSet<usize> = own.iter().copied().collect();
    let (mut order, mut last_own, mut last_other) = (Vec::new(), None, None);
    for (position, item) in sent.iter().enumerate() {
        let index = indexes.get_mut(&name(item)?).and_then(Vec::pop);
        let last = if own.contains(&position) {
            &mut last_own
        } else {
            &mut last_other
        };
        if index <= *last {
            return Ok(None);
        }
        *last = index;
        order.extend(index);
    }
    if order.is_sorted() {
        return Ok(None);
    }
    let items: Vec<Json> = order
        .iter()
        .filter_map(|&it| new.get(it).cloned())
        .collect();
    Ok(Some(Json::list(&items, budget)?))
}
