//! Follows many [paths](super::path) that mostly start alike, and takes each shared step once.

use inlay_budget::Budget;
use inlay_json::Json;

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
        let shared = self
            .path
            .bytes()
            .zip(path.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let is_on_way =
            |end: usize| end <= shared && matches!(path.as_bytes().get(end), None | Some(b'/'));
        while self.places.pop_if(|(end, _)| !is_on_way(*end)).is_some() {}
        path.clone_into(&mut self.path);
        let mut end = self.places.last().map_or(0, |(end, _)| *end);
        let rest = path.get(end..).unwrap_or_default();
        for (written, name) in rest.split(['/']).skip(1).zip(path::steps(rest)) {
            end += 1 + written.len();
            let next = step(self.last(), &name)?;
            self.places.push((end, next));
        }
        Ok(self.last())
    }

    fn last(&self) -> &T {
        self.places.last().map_or(&self.root, |(_, place)| place)
    }
}

/// Those of `paths` at which two objects agree.
pub(crate) fn same_at_each<'p>(
    paths: &'p [String],
    one: &Json,
    other: &Json,
    budget: &Budget,
) -> Result<Vec<&'p String>, Problem> {
    fn child<'j>(
        parent: Option<&'j Json>,
        step: &str,
        budget: &Budget,
    ) -> Result<Option<&'j Json>, Problem> {
        let found = parent.map(|it| path::child(it, step, budget)).transpose()?;
        Ok(found.flatten().map(|(child, _)| child))
    }
    let (mut trail, mut found) = (Trail::new((Some(one), Some(other))), Vec::new());
    for path in paths {
        let &(one, other) = trail.follow(path, |&(one, other), step| {
            Ok((child(one, step, budget)?, child(other, step, budget)?))
        })?;
        found.extend(path::same(one, other, budget)?.then_some(path));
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
