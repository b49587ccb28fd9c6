//! A selector as `kubectl --selector` takes it: `tier=web,zone in (a,b),!canary`.

use inlay_budget::Budget;

use super::requirement::{Requirement, Test};
use crate::problem::Problem;

/// The most memory that one byte of a selector can need once parsed, as in `a,a,a`.
const MEMORY_PER_BYTE: usize = 48;

pub(super) fn requirements(texts: &[&str], budget: &Budget) -> Result<Vec<Requirement>, Problem> {
    let mut requirements = Vec::new();
    for text in texts.iter().filter(|text| !text.trim().is_empty()) {
        budget.allocate(text.len().saturating_mul(MEMORY_PER_BYTE))?;
        for part in split_outside_parentheses(text) {
            requirements.push(requirement(part.trim()).ok_or_else(malformed)?);
        }
    }
    Ok(requirements)
}

pub(super) fn malformed() -> Problem {
    Problem::new(
        "the label selector is malformed; write it as for kubectl: key=value, key!=value, \
         key in (a,b), key notin (a,b), key or !key",
    )
}

fn split_outside_parentheses(text: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    text.split(move |character| {
        inside = (inside || character == '(') && character != ')';
        character == ',' && !inside
    })
}

fn requirement(text: &str) -> Option<Requirement> {
    let (key, test) = match text.strip_prefix('!') {
        Some(key) => (key.trim_start(), Test::DoesNotExist),
        None => {
            let end = text.find(|c: char| c.is_whitespace() || "=!<>".contains(c));
            let (key, rest) = text.split_at_checked(end.unwrap_or(text.len()))?;
            (key, test(rest.trim_start())?)
        }
    };
    let key = key.to_owned();
    Some(Requirement { key, test })
}

fn test(text: &str) -> Option<Test> {
    let after = |operator: &str| text.strip_prefix(operator).map(str::trim_start);
    if text.is_empty() {
        Some(Test::Exists)
    } else if let Some(value) = after("==").or_else(|| after("=")) {
        Some(Test::In(vec![value.to_owned()]))
    } else if let Some(value) = after("!=") {
        Some(Test::NotIn(vec![value.to_owned()]))
    } else if let Some(bound) = after(">") {
        bound.parse().ok().map(Test::GreaterThan)
    } else if let Some(bound) = after("<") {
        bound.parse().ok().map(Test::LessThan)
    } else if let Some(values) = after("notin") {
        set(values).map(Test::NotIn)
    } else {
        after("in").and_then(set).map(Test::In)
    }
}

fn set(text: &str) -> Option<Vec<String>> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    Some(inside.split(',').map(|each| each.trim().into()).collect())
}
