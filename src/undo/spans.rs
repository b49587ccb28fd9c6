//! The parts of a text that a run has changed, so that a large text need not be recorded whole.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::token;
use serde::{Deserialize, Serialize};

use super::align;
use crate::object::secret;
use crate::problem::Problem;

/// A longer text is recorded by its length.
const LONGEST_TEXT: usize = 256;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Spans {
    /// Whether the field holds the text in base64, as a Secret's do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub base64: bool,
    /// The length in bytes of the text that the run left.
    length: usize,
    /// The old text, the text that replaced it, and the offsets of each replacement.
    spans: Vec<(String, Inserted, Vec<usize>)>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
enum Inserted {
    Text(String),
    /// Only the length is kept of a secret or long text.
    Length(usize),
}

/// One changed part: its offset in the new text, its old content and its new content.
pub(super) type Edit<'t> = (usize, &'t str, &'t str);

/// The result of searching a text, which may have changed since, for the run's edits.
pub(super) enum Found<'t> {
    Edits(Vec<Edit<'t>>),
    /// The text holds none of the run's edits.
    Nothing,
    /// The text may hold the run's edits, but they cannot be located.
    Unknown,
}

impl Spans {
    pub fn new(
        text: &str,
        edits: &[Edit<'_>],
        base64: bool,
        is_public: impl Fn(&str) -> bool,
    ) -> Self {
        let mut grouped = BTreeMap::<(&str, Inserted), Vec<usize>>::new();
        for &(at, was, is) in edits {
            let inserted = match !base64 && is.len() <= LONGEST_TEXT && is_public(is) {
                true => Inserted::Text(is.to_owned()),
                false => Inserted::Length(is.len()),
            };
            grouped.entry((was, inserted)).or_default().push(at);
        }
        let spans = grouped.into_iter();
        Self {
            base64,
            length: text.len(),
            spans: spans
                .map(|((was, is), offsets)| (was.to_owned(), is, offsets))
                .collect(),
        }
    }

    pub fn earlier_texts(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|(was, ..)| was.as_str())
    }

    /// The run's edits in `text`, in order. A rule or a later webhook may have moved them.
    pub fn find<'t>(&'t self, text: &'t str, budget: &Budget) -> Result<Found<'t>, Problem> {
        let count: usize = self.spans.iter().map(|(.., offsets)| offsets.len()).sum();
        budget.allocate(count * size_of::<Edit<'_>>())?;
        if let Some(edits) = self.in_place(text).and_then(in_order) {
            return Ok(Found::Edits(edits));
        }
        let mut edits = Vec::new();
        for (was, inserted, _) in &self.spans {
            budget.scan(text.len())?;
            match inserted {
                Inserted::Text(is) if !is.is_empty() => {
                    let found = text.match_indices(is).take(count + 1);
                    edits.extend(found.map(|(at, is)| (at, was.as_str(), is)));
                }
                _ => return Ok(Found::Unknown),
            }
        }
        Ok(match in_order(edits) {
            Some(edits) if edits.is_empty() => Found::Nothing,
            Some(edits) if edits.len() == count => Found::Edits(edits),
            _ => Found::Unknown,
        })
    }

    /// Whether `value` has the run's edits just where the run made them.
    pub fn fits(&self, value: &Json, budget: &Budget) -> Result<bool, Problem> {
        let text = secret::text_of(value, self.base64, budget)?;
        Ok(text.is_some_and(|text| self.in_place(&text).is_some()))
    }

    fn in_place<'t>(&'t self, text: &'t str) -> Option<Vec<Edit<'t>>> {
        let text = Some(text).filter(|text| text.len() == self.length)?;
        let mut edits = Vec::new();
        for (was, inserted, offsets) in &self.spans {
            for &at in offsets {
                let rest = text.get(at..)?;
                let is = match inserted {
                    Inserted::Text(is) => rest.get(..is.len()).filter(|found| found == is)?,
                    Inserted::Length(length) => rest.get(..*length)?,
                };
                edits.push((at, was.as_str(), is));
            }
        }
        Some(edits)
    }
}

/// `None` if two overlap.
fn in_order(mut edits: Vec<Edit<'_>>) -> Option<Vec<Edit<'_>>> {
    edits.sort_by_key(|&(at, _, is)| (at, is.len()));
    let overlap =
        |pair: &[Edit<'_>]| matches!(pair, [(at, _, is), (next, ..)] if at + is.len() > *next);
    (!edits.windows(2).any(overlap)).then_some(edits)
}

/// `text` as it was before its `edits`.
pub(super) fn undo(text: &str, edits: &[Edit<'_>], budget: &Budget) -> Result<String, Problem> {
    let earlier = edits.iter().map(|(_, was, _)| was.len());
    let size = earlier.fold(text.len(), usize::saturating_add);
    budget.allocate(size.saturating_mul(2))?;
    let (mut undone, mut copied) = (String::with_capacity(size), 0);
    for &(at, was, is) in edits {
        undone.push_str(text.get(copied..at).unwrap_or_default());
        undone.push_str(was);
        copied = at + is.len();
    }
    undone.push_str(text.get(copied..).unwrap_or_default());
    Ok(undone)
}

/// The edits by which `before` became `after`, if only its tokens were replaced.
///
/// `texts` has each token's likely replacement. An immutable field keeps an earlier one, and each
/// item of a `forEach` has its own, so any text between the same surroundings is accepted.
pub(super) fn of_tokens<'t>(
    (before, after): (&str, &'t str),
    tokens: &[&'t str],
    texts: &BTreeMap<&str, &str>,
    budget: &Budget,
) -> Result<Option<Vec<Edit<'t>>>, Problem> {
    budget.scan(before.len() * tokens.len() / 4 + after.len())?;
    let found = token::find_all(before, tokens);
    budget.allocate(found.len() * 2 * size_of::<Edit<'_>>())?;
    let fit = |texts: &BTreeMap<&str, &str>| {
        let head = before.get(..found.first()?.0)?;
        let (mut rest, mut edits) = (after.strip_prefix(head)?, Vec::new());
        for (index, &(at, token)) in found.iter().enumerate() {
            let next = found.get(index + 1).map(|(next, _)| *next);
            let between = before.get(at + token.len()..next.unwrap_or(before.len()))?;
            let length = match (texts.get(token), next) {
                (_, None) => rest.strip_suffix(between)?.len(),
                (Some(text), _) => rest.starts_with(text).then_some(text.len())?,
                (None, _) => rest.find(between)?,
            };
            edits.push((after.len() - rest.len(), token, rest.get(..length)?));
            rest = rest.get(length..)?.strip_prefix(between)?;
        }
        Some(edits)
    };
    Ok(fit(texts).or_else(|| fit(&BTreeMap::new())))
}

/// The edits by which `before` became `after`, line by line.
pub(super) fn of_lines<'t>(
    before: &'t str,
    after: &'t str,
    budget: &Budget,
) -> Result<Vec<Edit<'t>>, Problem> {
    budget.scan(2 * (before.len() + after.len()))?;
    let lines = |text: &'t str| {
        budget.allocate(text.matches('\n').count() * size_of::<&str>())?;
        Ok::<_, Problem>(text.split_inclusive('\n').collect::<Vec<_>>())
    };
    let (old, new) = (lines(before)?, lines(after)?);
    let pairs = align::by_order((&old, &new), |one, other| one == other, budget)?;
    let (mut edits, mut old_at, mut new_at, mut next) = (Vec::new(), 0, 0, 0);
    let mut old_end = 0;
    let last = [(&"", &Some(new.len()))];
    for (line, pair) in old.iter().zip(&pairs).chain(last) {
        old_end += line.len();
        let Some(index) = *pair else {
            continue;
        };
        let taken = new.iter().take(index + 1).skip(next);
        let new_end = new_at + taken.map(|line| line.len()).sum::<usize>();
        let parts = before.get(old_at..old_end).zip(after.get(new_at..new_end));
        edits.extend(parts.and_then(|(was, is)| differing_part(new_at, was, is)));
        (old_at, new_at, next) = (old_end, new_end, index + 1);
    }
    Ok(edits)
}

fn differing_part<'t>(at: usize, was: &'t str, is: &'t str) -> Option<Edit<'t>> {
    let length = |(one, other): (char, char)| (one == other).then_some(one.len_utf8());
    if was == is {
        return None;
    }
    let head = was.chars().zip(is.chars()).map_while(length).sum();
    let (was, is) = (was.get(head..)?, is.get(head..)?);
    let tails = was.chars().rev().zip(is.chars().rev());
    let tail: usize = tails.map_while(length).sum();
    Some((
        at + head,
        was.get(..was.len() - tail)?,
        is.get(..is.len() - tail)?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_change_of_lines_is_undone() {
        let (mut random, budget) = (fastrand::Rng::with_seed(1), Budget::times(10));
        let mut text = || -> String {
            let length = random.usize(..12);
            let all = (0..length).map(|_| random.choice(['a', 'é', '\n']));
            all.flatten().collect()
        };
        for _ in 0..5_000 {
            let (before, after) = (text(), text());
            let edits = of_lines(&before, &after, &budget).unwrap();
            let spans = Spans::new(&after, &edits, false, |text| text.len() % 2 == 0);
            let Found::Edits(edits) = spans.find(&after, &budget).unwrap() else {
                panic!("{before:?} {after:?}");
            };
            assert_eq!(undo(&after, &edits, &budget).unwrap(), before, "{after:?}");
        }
    }
}
