//! The steps of a JSONPath, and what each selects.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use inlay_budget::Budget;

use super::tree::Tree;
use crate::{Error, Json, Kind};

/// The memory charged for a selected value, in a list that grows.
const FOUND_SIZE: usize = 64;

#[derive(Clone, Debug)]
pub(super) enum Step {
    Field(String),
    /// `.*` and `[*]`.
    Children,
    /// `..`: the value and all below it.
    Descendants,
    Index(i64),
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        stride: usize,
    },
    Union(Vec<Step>),
    /// `[?(@.path)]`, or with a comparison after the path.
    Filter(Vec<Step>, Option<Comparison>),
}

#[derive(Clone, Debug)]
pub(super) struct Comparison {
    /// The results of comparing the left side with the right for which the filter passes.
    pub passing: &'static [Ordering],
    pub right: Operand,
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Literal(Json),
    Path(Vec<Step>),
}

pub(super) fn follow<T: Tree>(steps: &[Step], root: &T, budget: &Budget) -> Result<Vec<T>, Error> {
    budget.steps(steps.len())?;
    let mut values = vec![root.clone()];
    // After a wildcard the values may have any type, so indexing a non-list is no longer an error.
    let mut is_named = true;
    for step in steps {
        let mut found = Vec::new();
        for value in &values {
            if is_named && step.needs_list() && !is_list_or_empty(value, budget)? {
                return Err(Error::Path("indexes or filters a value that is not a list"));
            }
            step.select(value, &mut found, budget)?;
        }
        is_named &= !matches!(step, Step::Children | Step::Descendants);
        values = found;
    }
    Ok(values)
}

fn is_list_or_empty<T: Tree>(value: &T, budget: &Budget) -> Result<bool, Error> {
    Ok(value.scalar().is_none() && value.member_values(budget)?.is_empty())
}

impl Step {
    fn needs_list(&self) -> bool {
        match self {
            Self::Index(_) | Self::Slice { .. } | Self::Filter(..) => true,
            Self::Union(steps) => steps.iter().all(Self::needs_list),
            Self::Field(_) | Self::Children | Self::Descendants => false,
        }
    }

    fn select<T: Tree>(&self, value: &T, found: &mut Vec<T>, budget: &Budget) -> Result<(), Error> {
        let items = || {
            let items = value.list_items(budget)?;
            budget.steps(items.len())?;
            Ok::<_, Error>(items)
        };
        let before = found.len();
        match self {
            Self::Field(name) => {
                budget.scan(name.len())?;
                found.extend(value.member(name, budget)?);
            }
            Self::Children => found.extend(children(value, budget)?),
            Self::Descendants => {
                let mut pending = vec![value.clone()];
                while let Some(next) = pending.pop() {
                    let children = children(&next, budget)?;
                    budget.allocate((1 + children.len()) * FOUND_SIZE)?;
                    pending.extend(children.into_iter().rev());
                    found.push(next);
                }
            }
            Self::Index(index) => {
                let items = items()?;
                found.extend(
                    offset(*index, items.len())
                        .and_then(|at| items.get(at))
                        .cloned(),
                );
            }
            Self::Slice { start, end, stride } => {
                let items = items()?;
                let bound = |index| offset(index, items.len()).unwrap_or(0).min(items.len());
                let slice = items.get(start.map_or(0, bound)..end.map_or(items.len(), bound));
                found.extend(slice.unwrap_or_default().iter().step_by(*stride).cloned());
            }
            Self::Union(steps) => {
                return steps
                    .iter()
                    .try_for_each(|step| step.select(value, found, budget));
            }
            Self::Filter(path, comparison) => {
                for item in items()? {
                    if passes(&item, path, comparison.as_ref(), budget)? {
                        found.push(item);
                    }
                }
            }
        }
        Ok(budget.allocate((found.len() - before + 1) * FOUND_SIZE)?)
    }
}

fn children<T: Tree>(value: &T, budget: &Budget) -> Result<Vec<T>, Error> {
    match value.member_values(budget)? {
        values if values.is_empty() => value.list_items(budget),
        values => Ok(values),
    }
}

/// A negative index counts from the end.
fn offset(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 {
        length.checked_sub(distance)
    } else {
        Some(distance)
    }
}

fn passes<T: Tree>(
    item: &T,
    path: &[Step],
    comparison: Option<&Comparison>,
    budget: &Budget,
) -> Result<bool, Error> {
    let found = follow(path, item, budget)?;
    let Some(comparison) = comparison else {
        return Ok(!found.is_empty());
    };
    // To the API server, null is the same as absent.
    let operands = |all: Vec<T>| -> Vec<_> {
        let present = all.iter().filter(|it| !it.is_null());
        present.map(T::scalar).collect()
    };
    let others = match &comparison.right {
        Operand::Literal(value) => vec![Some(value.clone())],
        Operand::Path(path) => operands(follow(path, item, budget)?),
    };
    for left in operands(found) {
        for right in &others {
            let sizes = left.iter().chain(right).map(Json::size);
            budget.scan(8 + 2 * sizes.sum::<usize>())?;
            if comparison.holds(left.as_ref(), right.as_ref())? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

impl Comparison {
    /// Evaluates the comparison, where `None` stands for a map or a list. An ambiguous comparison
    /// fails, because a check would silently admit any item that its `forEach` did not match.
    fn holds(&self, left: Option<&Json>, right: Option<&Json>) -> Result<bool, Error> {
        let Some((left, right)) = left.zip(right) else {
            return Err(Error::Path(
                "compares a map or a list; name a field of it, or its items with [*]",
            ));
        };
        if let Some(order) = order(left, right) {
            return Ok(self.passing.contains(&order));
        }
        let is_ordering = self.passing.contains(&Less) != self.passing.contains(&Greater);
        let text = |value: &Json| value.as_str().unwrap_or_else(|| value.text()).into_owned();
        if is_ordering || text(left) == text(right) {
            return Err(Error::Path(
                "compares values of different types; write a string in quotes, and a number or a \
                 boolean without",
            ));
        }
        Ok(!self.passing.contains(&Equal))
    }
}

fn order(left: &Json, right: &Json) -> Option<Ordering> {
    let number = |value: &Json| value.text().parse::<f64>().ok();
    match (left.kind(), right.kind()) {
        (Kind::String, Kind::String) => left.as_str().partial_cmp(&right.as_str()),
        (Kind::Number, Kind::Number) => number(left).partial_cmp(&number(right)),
        (Kind::Boolean, Kind::Boolean) => left.text().partial_cmp(&right.text()),
        _ => None,
    }
}
