//! The order of a merged list.

use std::collections::BTreeMap;

use crate::environment::places;
use crate::identity::{Identity, Item};

/// Where each identity first stands in a list.
pub(super) struct Ranks(BTreeMap<Identity, usize>);

impl Ranks {
    pub(super) fn of_items(items: &[Item]) -> Self {
        Self::new(&mut items.iter().map(|item| &item.identity))
    }

    pub(super) fn new(identities: &mut dyn Iterator<Item = &Identity>) -> Self {
        let mut ranks = Self(BTreeMap::new());
        for (rank, identity) in identities.enumerate() {
            ranks.note(identity, rank);
        }
        ranks
    }

    pub(super) fn get(&self, identity: &Identity) -> Option<usize> {
        self.0.get(identity).copied()
    }

    /// Gives `identity` this rank unless it already has a rank, and returns its rank.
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

/// Orders `items` as kubectl does. Items in `wanted` take that order, and the other items keep
/// their order from `before`. One of those others precedes a wanted item only if it did so in
/// `before`, so a new item precedes all the others that remain.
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

/// Orders env vars so that existing ones keep their order. In `items`, the new ones come last.
pub(super) fn keep_places<'a, 'i>(
    items: Vec<Item<'a>>,
    given: impl Iterator<Item = &'i Identity> + Clone,
    before: &Ranks,
) -> Vec<Item<'a>> {
    let mut of_given = Ranks(BTreeMap::new());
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

/// The longest list for which a Go slice's capacity is a power of two.
const SMALL_SLICE: usize = 32;

/// Reproduces a kubectl quirk for a set with duplicates: kubectl removes each duplicate by moving
/// the merged list's last item into its position. That changes `before` only if the Go slice had
/// the capacity to append the `given` items in place.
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
