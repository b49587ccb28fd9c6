//! The steps of a JSONPath, and what each selects.

use std::cmp::Ordering;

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
    /// The orders of the left side to the right that pass.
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
    for step in steps {
        let mut found = Vec::new();
        for value in &values {
            step.select(value, &mut found, budget)?;
        }
        values = found;
    }
    Ok(values)
}

impl Step {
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
                let start = start.map_or(Some(0), |start| offset(start, items.len()));
                let end = end.map_or(Some(items.len()), |end| offset(end, items.len()));
                let slice = start
                    .zip(end)
                    .and_then(|(start, end)| items.get(start..end));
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
    let (Some(left), Some(Comparison { passing, right })) = (found.first(), comparison) else {
        return Ok(!found.is_empty());
    };
    let right = match right {
        Operand::Literal(value) => Some(value.clone()),
        Operand::Path(path) => follow(path, item, budget)?.first().and_then(T::scalar),
    };
    let Some((left, right)) = left.scalar().zip(right) else {
        return Ok(false);
    };
    budget.scan(2 * (left.size() + right.size()))?;
    Ok(order(&left, &right).is_some_and(|order| passing.contains(&order)))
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
