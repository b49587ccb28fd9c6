//! Follows many [paths](super::path) that mostly start alike, and takes each shared step once.

use std::cell::Cell;

use inlay_budget::Budget;
use inlay_json::{Json, pointer};

use super::path;
use crate::problem::Problem;

/// The way along the last path. `T` is what the caller knows of a place on it.
pub(crate) struct Trail<T> {
    root: T,
    path: String,
    /// Each place below the root, with the length of its path.
    places: Vec<(usize, T)>,
}

impl<T> Trail<T> {
    pub fn new(root: T) -> Self {
        Self {
            root,
            path: String::new(),
            places: Vec::new(),
        }
    }

    /// The place at `path`. `step` leads from a place to the next.
    pub fn follow(
        &mut self,
        path: &str,
        mut step: impl FnMut(&T, &str) -> Result<T, Problem>,
    ) -> Result<&T, Problem> {
        let shared = shared_length(self.path.as_bytes(), path.as_bytes());
        let is_on_way =
            |end: usize| end <= shared && matches!(path.as_bytes().get(end), None | Some(b'/'));
        while self.places.pop_if(|(end, _)| !is_on_way(*end)).is_some() {}
        path.clone_into(&mut self.path);
        let end = self.places.last().map_or(0, |(end, _)| *end);
        let mut rest = path.get(end..).unwrap_or_default();
        while let Some((name, after)) = pointer::split_first(rest) {
            let next = step(self.last(), &name)?;
            self.places.push((path.len() - after.len(), next));
            rest = after;
        }
        Ok(self.last())
    }

    fn last(&self) -> &T {
        self.places.last().map_or(&self.root, |(_, place)| place)
    }
}

/// The number of bytes with which both start.
fn shared_length(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_chunks().0.iter().zip(other.as_chunks().0);
    let whole = 8 * words
        .take_while(|(a, b)| u64::from_ne_bytes(**a) == u64::from_ne_bytes(**b))
        .count();
    let rest = one.iter().skip(whole).zip(other.iter().skip(whole));
    whole + rest.take_while(|(a, b)| a == b).count()
}

/// A value on a trail, if it exists.
struct Visited<'j> {
    value: Option<&'j Json>,
    /// In a list, the index after the item that was visited last.
    next: Cell<usize>,
}

impl<'j> Visited<'j> {
    fn new(value: Option<&'j Json>) -> Self {
        let next = Cell::new(0);
        Self { value, next }
    }

    fn child(&self, step: &str, budget: &Budget) -> Result<Self, Problem> {
        let Some(parent) = self.value else {
            return Ok(Self::new(None));
        };
        // A patch mostly names the items in their order.
        let found = path::child_from(parent, step, self.next.get(), budget)?;
        self.next.set(
            found
                .and_then(|(_, index)| index)
                .map_or(0, |index| index + 1),
        );
        Ok(Self::new(found.map(|(child, _)| child)))
    }
}

/// Those of `paths` at which two objects agree.
pub(crate) fn same_at_each<'p>(
    paths: &'p [String],
    one: &Json,
    other: &Json,
    budget: &Budget,
) -> Result<Vec<&'p String>, Problem> {
    let mut trail = Trail::new((Visited::new(Some(one)), Visited::new(Some(other))));
    let mut found = Vec::new();
    for path in paths {
        let (one, other) = trail.follow(path, |(one, other), step| {
            Ok((one.child(step, budget)?, other.child(step, budget)?))
        })?;
        found.extend(path::same(one.value, other.value, budget)?.then_some(path));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_leads_to_its_own_steps_whatever_came_before() {
        let (mut random, mut trail) = (fastrand::Rng::with_seed(1), Trail::new(Vec::new()));
        for _ in 0..2000 {
            let steps =
                (0..random.usize(..4)).flat_map(|_| random.choice(["", "a", "ab", "a/", "~", "é"]));
            let steps = Vec::from_iter(steps.map(str::to_owned));
            let path = steps
                .iter()
                .fold(String::new(), |at, it| path::join(&at, it));
            let longer =
                |steps: &Vec<String>, step: &str| Ok([steps, &[step.to_owned()][..]].concat());
            assert_eq!(trail.follow(&path, longer), Ok(&steps));
        }
    }
}
