//! Follows a record's steps in an object that others may have changed since the run.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::record::{Change, Position, Step, size};
use crate::object::path;
use crate::problem::Problem;

/// Where a recorded value is now.
pub(super) enum Located<T> {
    At(T),
    Gone,
    /// Others have added values around the recorded value, and it cannot be told apart from them.
    Lost,
}

impl<T> Located<T> {
    pub fn at(self) -> Option<T> {
        match self {
            Self::At(place) => Some(place),
            Self::Gone | Self::Lost => None,
        }
    }
}

impl Position {
    /// Finds this position among values of these `sizes`. Later webhooks may have added values.
    pub fn among(&self, sizes: &[usize]) -> Located<usize> {
        let Some(more) = sizes.len().checked_sub(self.of) else {
            return Located::Gone;
        };
        let near = sizes.iter().enumerate().skip(self.index).take(more + 1);
        let mut fitting = near.filter(|(_, size)| **size == self.size);
        match (fitting.next(), fitting.next()) {
            (Some((index, _)), None) => Located::At(index),
            (None, _) => Located::Gone,
            _ => Located::Lost,
        }
    }
}

/// Finds recorded items in one list.
struct Finder<'j> {
    items: &'j [Json],
    sizes: Vec<usize>,
    digests: Option<BTreeMap<String, Vec<usize>>>,
}

impl<'j> Finder<'j> {
    pub fn new(items: &'j [Json], key: Option<&str>, budget: &Budget) -> Result<Self, Problem> {
        let size_of_item = |item: &Json| match key {
            Some(key) => Ok::<_, Problem>(item.get(key, budget)?.map_or(0, size)),
            None => Ok(size(item)),
        };
        budget.steps(2 * items.len())?;
        Ok(Self {
            items,
            sizes: items.iter().map(size_of_item).collect::<Result<_, _>>()?,
            digests: None,
        })
    }

    /// Finds an added scalar by digest alone. Other items may have changed, so use position too.
    pub fn find(
        &mut self,
        position: &Position,
        is_added: bool,
        budget: &Budget,
    ) -> Result<Located<usize>, Problem> {
        budget.steps(4 + self.sizes.len().saturating_sub(position.of))?;
        if let Some(digest) = &position.digest {
            if let Some(item) = self.items.get(position.index)
                && path::step_by_digest(item, budget)? == *digest
            {
                return Ok(Located::At(position.index));
            }
            let equal = self.digests(budget)?.get(digest).into_iter().flatten();
            if let Some(&index) = equal.min_by_key(|index| index.abs_diff(position.index)) {
                return Ok(Located::At(index));
            }
            if is_added && (position.size > 0 || position.of == 0) {
                return Ok(Located::Gone);
            }
        }
        Ok(match !is_added && self.items.len() == position.of {
            true => Located::At(position.index),
            false => position.among(&self.sizes),
        })
    }

    fn digests(&mut self, budget: &Budget) -> Result<&BTreeMap<String, Vec<usize>>, Problem> {
        let mut digests = self.digests.take().unwrap_or_default();
        if digests.is_empty() {
            for (index, item) in self.items.iter().enumerate() {
                let digest = path::step_by_digest(item, budget)?;
                digests.entry(digest).or_default().push(index);
            }
        }
        Ok(self.digests.insert(digests))
    }
}

impl Step {
    /// The key of the member that this step leads to, which need not be there.
    pub(super) fn member(
        &self,
        members: &Members,
        budget: &Budget,
    ) -> Result<Located<Rc<str>>, Problem> {
        let position = match self {
            Self::Named(name) => return Ok(Located::At(Rc::clone(name))),
            Self::Placed(position) => position,
        };
        budget.steps(members.len() / 8)?;
        let sizes: Vec<usize> = members.iter().map(|(key, _)| key.len()).collect();
        Ok(match position.among(&sizes) {
            Located::At(index) => members
                .iter()
                .nth(index)
                .map_or(Located::Gone, |(key, _)| Located::At(key.clone())),
            Located::Gone => Located::Gone,
            Located::Lost => Located::Lost,
        })
    }
}

/// The items of a stored list, by the steps of a record.
pub(super) struct Items<'j> {
    by_name: BTreeMap<String, usize>,
    by_position: Finder<'j>,
}

impl<'j> Items<'j> {
    pub fn new(items: &'j [Json], key: Option<&str>, budget: &Budget) -> Result<Self, Problem> {
        let by_name = key.map(|key| path::by_step(items, key, budget));
        Ok(Self {
            by_name: by_name.transpose()?.unwrap_or_default(),
            by_position: Finder::new(items, key, budget)?,
        })
    }

    pub fn find(
        &mut self,
        step: &Step,
        change: &Change,
        budget: &Budget,
    ) -> Result<Located<usize>, Problem> {
        match step {
            Step::Named(name) => {
                let index = self.by_name.get(&**name).copied().or(name.parse().ok());
                Ok(index.map_or(Located::Gone, Located::At))
            }
            Step::Placed(position) => self.by_position.find(position, change.is_added(), budget),
        }
    }
}

/// How a path names an item: by its key, by its value if the change is to all of it, or by its index.
pub(super) fn item_step(
    item: &Json,
    index: usize,
    key: Option<&str>,
    change: &Change,
    budget: &Budget,
) -> Result<String, Problem> {
    match key {
        Some(key) => path::step_by_key(item, key, budget),
        None if change.is_added() || change.is_removed() => path::step_by_digest(item, budget),
        None => Ok(index.to_string()),
    }
}
