//! Keeps a patch from doing its work twice where its last run could not be undone.
//!
//! A run cannot be undone if the object has no receipt or an older one, or if the template depends
//! on history.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::Json;

use super::align;
use super::record::Mode;
use super::recording::FieldTest;
use crate::object::path;
use crate::problem::Problem;

/// What is known of the runs before this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Past {
    /// The patch may never have run.
    Unknown,
    /// The patch has run, and that run would have done all that this one does.
    Run,
    /// The patch has run, and does different things at different times.
    History,
}

/// A run on an object that may hold an earlier run's work.
pub(crate) struct Repetition<'r> {
    pub past: Past,
    pub mode: Mode,
    pub is_read: FieldTest<'r>,
    pub hides_paths: bool,
    pub budget: &'r Budget,
}

/// An object before the run and after it.
type Pair = (Json, Json);

impl Repetition<'_> {
    /// The two objects as if the items that the run has added a second time had been undone.
    pub fn remove(&self, stored: &Json, (before, after): (&Json, &Json)) -> Result<Pair, Problem> {
        let mut lists = Vec::new();
        self.visit(stored, (before, after), "", &mut lists)?;
        let mut objects = (before.clone(), after.clone());
        for (field, (old, new)) in lists {
            objects.0 = path::with(&objects.0, &field, Some(old), self.budget)?;
            objects.1 = path::with(&objects.1, &field, Some(new), self.budget)?;
        }
        Ok(objects)
    }

    fn visit(
        &self,
        stored: &Json,
        (before, after): (&Json, &Json),
        at: &str,
        lists: &mut Vec<(String, Pair)>,
    ) -> Result<(), Problem> {
        let budget = self.budget;
        if path::depth(at) > MAX_NESTING {
            return Err(budget.exceed(Limit::Nesting).into());
        }
        if before.equals(after, budget)? {
            return Ok(());
        }
        if let Some(members) = before.members(budget)? {
            let keys = members.iter().map(|(key, _)| key.to_string());
            return self.visit_children(stored, (before, after), keys, at, lists);
        } else if let Some((old, new)) = before.items(budget)?.zip(after.items(budget)?) {
            if self.mode == Mode::Json && old.len() != new.len() && stored.equals(before, budget)? {
                lists.extend(self.list((old, new), at)?.map(|it| (at.to_owned(), it)));
                return Ok(());
            }
            let Some(key) = path::item_key(&[old, new], budget)? else {
                return self.visit_children(
                    stored,
                    (before, after),
                    (0..old.len()).map(|it| it.to_string()),
                    at,
                    lists,
                );
            };
            let stored = stored.items(budget)?.unwrap_or_default();
            let (in_stored, in_new) = (
                path::by_step(stored, key, budget)?,
                path::by_step(new, key, budget)?,
            );
            for (step, index) in path::by_step(old, key, budget)? {
                let stored = in_stored.get(&step).and_then(|it| stored.get(*it));
                let new = in_new.get(&step).and_then(|it| new.get(*it));
                if let (Some(stored), Some(old), Some(new)) = (stored, old.get(index), new) {
                    self.visit(stored, (old, new), &path::join(at, &step), lists)?;
                }
            }
        } else if let Some((old, new)) = before.as_str().zip(after.as_str())
            && let Some((head, tail)) = new.split_once(&*old).filter(|_| !old.is_empty())
            && self.past != Past::History
            && (self.past == Past::Run || (old.starts_with(head) && old.ends_with(tail)))
            && (self.is_read)(at)
            && stored.equals(before, budget)?
        {
            return Err(self.problem(at));
        }
        Ok(())
    }

    fn visit_children(
        &self,
        stored: &Json,
        (before, after): (&Json, &Json),
        steps: impl Iterator<Item = String>,
        at: &str,
        lists: &mut Vec<(String, Pair)>,
    ) -> Result<(), Problem> {
        let budget = self.budget;
        for step in steps {
            let child =
                |parent| Ok::<_, Problem>(path::child(parent, &step, budget)?.map(|it| it.0));
            if let (Some(stored), Some(old), Some(new)) =
                (child(stored)?, child(before)?, child(after)?)
            {
                self.visit(stored, (old, new), &path::join(at, &step), lists)?;
            }
        }
        Ok(())
    }

    /// For a list whose length a JSON patch has changed.
    fn list(&self, (old, new): (&[Json], &[Json]), at: &str) -> Result<Option<Pair>, Problem> {
        let budget = self.budget;
        // A template that reads the list may well guard what it does.
        let may_be_guarded = self.past != Past::Run && (self.is_read)(at);
        if new.len() < old.len() {
            return if may_be_guarded {
                Ok(None)
            } else {
                Err(self.problem(at))
            };
        }
        let pairs = align::items((old, new), None, budget)?;
        let key = path::item_key(&[old], budget)?;
        let mut earlier: Vec<Option<Json>> = old.iter().cloned().map(Some).collect();
        let mut later: Vec<Option<Json>> = new.iter().cloned().map(Some).collect();
        for (index, item) in new.iter().enumerate() {
            budget.steps(pairs.len() / 4)?;
            if pairs.contains(&Some(index)) {
                continue;
            }
            let step = match key {
                Some(key) => path::step_by_key(item, key, budget)?,
                None => path::step_by_digest(item, budget)?,
            };
            let twin = path::select(old, &step, budget)?.pop();
            match twin.and_then(|twin| earlier.get_mut(twin).zip(*pairs.get(twin)?)) {
                Some((slot, place)) => {
                    *slot = None;
                    let added = later.get_mut(index).and_then(Option::take);
                    later
                        .iter_mut()
                        .skip(place)
                        .take(1)
                        .for_each(|it| it.clone_from(&added));
                }
                None if may_be_guarded || self.past == Past::Unknown => {}
                None => return Err(self.problem(at)),
            }
        }
        let list = |items: Vec<Option<Json>>| {
            Json::list(&Vec::from_iter(items.into_iter().flatten()), budget)
        };
        Ok(Some((list(earlier)?, list(later)?)))
    }

    fn problem(&self, at: &str) -> Problem {
        let field = if self.hides_paths {
            path::outermost_field(at)
        } else {
            at
        };
        Problem::new(format!(
            "the patch is not idempotent at {field}, and no receipt says how to undo its last run \
             there; apply the manifest, or guard that change with an if"
        ))
    }
}
