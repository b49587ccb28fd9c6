//! The order of a merged list.

use std::collections::HashMap;

use crate::environment::places;
use crate::identity::{Identity, Item};

/// Where each identity first stands in a list.
pub(super) struct Ranks(HashMap<Identity, usize>);

impl Ranks {
    pub(super) fn of_items(items: &[Item]) -> Self {
        Self::new(&mut items.iter().map(|item| &item.identity))
    }

    pub(super) fn new(identities: &mut dyn Iterator<Item = &Identity>) -> Self {
        let mut ranks = Self(HashMap::with_capacity(identities.size_hint().0));
        for (rank, identity) in identities.enumerate() {
            ranks.note(identity, rank);
        }
        ranks
    }

    pub(super) fn get(&self, identity: &str) -> Option<usize> {
        self.0.get(identity).copied()
    }

    /// Gives `identity` this rank unless it has one, and returns the one that it has.
    pub(super) fn note(&mut self, identity: &Identity, rank: usize) -> usize {
        *self.0.entry(identity.clone()).or_insert(rank)
    }
}

/// An item with the rank that sorts it, and the rank that it had in the object.
struct Ranked<'a> {
    rank: Option<usize>,
    before: Option<usize>,
    item: Item<'a>,
}

/// Orders `items` as kubectl does. Those that `wanted` names take its order, and the others keep
/// the order they had `before`. One of the others goes ahead of a named item only if it stood ahead
/// of it before; so a new item goes ahead of all that are left.
pub(super) fn arrange<'a>(items: Vec<Item<'a>>, wanted: &Ranks, before: &Ranks) -> Vec<Item<'a>> {
    let mut arranged = Vec::with_capacity(items.len());
    let (mut named, mut others) = (Vec::new(), Vec::new());
    for item in items {
        let before = before.get(&item.identity);
        match wanted.get(&item.identity) {
            None => others.push(Ranked {
                rank: before,
                before,
                item,
            }),
            rank => named.push(Ranked { rank, before, item }),
        }
    }
    for group in [&mut named, &mut others] {
        group.sort_by_key(|ranked| ranked.rank);
    }

    let mut others = others.into_iter().peekable();
    for next in named {
        while let Some(other) =
            others.next_if(|other| other.before.is_some() && other.before < next.before)
        {
            arranged.push(other.item);
        }
        arranged.push(next.item);
    }
    arranged.extend(others.map(|other| other.item));
    arranged
}

/// Orders variables, of which the new ones are last. Those that were there `before` stay in order.
pub(super) fn keep_places<'a, 'i>(
    items: Vec<Item<'a>>,
    given: impl Iterator<Item = &'i Identity> + Clone,
    before: &Ranks,
) -> Vec<Item<'a>> {
    let mut of_given = Ranks(HashMap::new());
    for (identity, place) in given.clone().zip(places(given.map(|it| before.get(it)))) {
        of_given.note(identity, place);
    }
    let place = |(position, item): (usize, Item<'a>)| match before.get(&item.identity) {
        Some(_) => (Some(position + 1), item),
        None => (of_given.get(&item.identity), item),
    };
    let mut placed: Vec<_> = items.into_iter().enumerate().map(place).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, item)| item).collect()
}

/// The longest list for which the room in a Go slice is a power of two.
const SMALL_SLICE: usize = 32;

/// Makes `before` the order that kubectl goes by in a set that repeats an item: the last item of
/// the united list moves into each gap that a repeat leaves. That shows only if the Go slice had
/// room for the `given` items.
pub(super) fn fill_gaps(
    before: &mut Vec<Identity>,
    given: &mut dyn ExactSizeIterator<Item = &Identity>,
) {
    let length = before.len();
    if length > SMALL_SLICE || length + given.len() > length.next_power_of_two() {
        return;
    }
    before.extend(given.cloned());
    let mut settled = 0;
    while let Some(identity) = before.get(settled).cloned() {
        settled += 1;
        while let Some(offset) = before
            .iter()
            .skip(settled)
            .position(|other| *other == identity)
        {
            before.swap_remove(settled + offset);
        }
    }
    before.truncate(length);
}
