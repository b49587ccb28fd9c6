//! Compares values, splitting them only where their texts differ.

use inlay_budget::{Budget, Limit, MAX_NESTING};

use crate::{Error, Json, Kind, bytes};

/// How many times faster comparing bytes is than scanning them.
const COMPARISON_SPEED: usize = 4;

impl Json {
    /// Whether both are the same value, whatever their spacing, escapes and order of keys.
    pub fn equals(&self, other: &Json, budget: &Budget) -> Result<bool, Error> {
        equal(self, other, 0, budget)
    }

    /// Whether a patch's result is `original` again. A result of another size is taken to differ,
    /// which saves comparing it.
    pub fn is_unchanged_from(&self, original: &Json, budget: &Budget) -> Result<bool, Error> {
        Ok(self.size() == original.size() && self.equals(original, budget)?)
    }

    /// Whether both arrived as the same text, which implies that they are equal.
    pub fn has_same_text(&self, other: &Json, budget: &Budget) -> Result<bool, Limit> {
        budget.steps(1)?;
        match (self.as_text(), other.as_text()) {
            (Some(one), Some(other)) if one.len() == other.len() => {
                budget.scan(one.len() / COMPARISON_SPEED)?;
                Ok(bytes::is_same(one, other))
            }
            _ => Ok(false),
        }
    }
}

fn equal(one: &Json, other: &Json, depth: usize, budget: &Budget) -> Result<bool, Error> {
    if one.is_same_node(other) || one.has_same_text(other, budget)? {
        return Ok(true);
    }
    if one.kind() != other.kind() {
        return Ok(false);
    }
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    if let (Some(ones), Some(others)) = (one.members(budget)?, other.members(budget)?) {
        budget.steps(ones.len())?;
        let same_keys = ones.has_same_keys(others);
        let pairs = ones.iter().zip(others.iter()).map(|(a, b)| (a.1, b.1));
        return Ok(same_keys && all_equal(pairs, depth, budget)?);
    }
    if let (Some(ones), Some(others)) = (one.items(budget)?, other.items(budget)?) {
        let pairs = ones.iter().zip(others);
        return Ok(ones.len() == others.len() && all_equal(pairs, depth, budget)?);
    }
    budget.scan(one.size().saturating_add(other.size()))?;
    Ok(match one.kind() {
        Kind::String => one
            .as_str()
            .is_some_and(|text| Some(text) == other.as_str()),
        Kind::Number => same_number(&one.text(), &other.text()),
        _ => false,
    })
}

fn all_equal<'j>(
    pairs: impl Iterator<Item = (&'j Json, &'j Json)>,
    depth: usize,
    budget: &Budget,
) -> Result<bool, Error> {
    for (one, other) in pairs {
        if !equal(one, other, depth + 1, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn same_number(one: &str, other: &str) -> bool {
    match (one.parse::<i128>(), other.parse::<i128>()) {
        (Ok(one), Ok(other)) => one == other,
        _ => one.parse::<f64>() == other.parse::<f64>(),
    }
}
