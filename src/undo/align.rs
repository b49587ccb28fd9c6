//! Pairs the items of two versions of a list, or the lines of two versions of a text.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::path;
use crate::problem::Problem;

/// Beyond this many comparisons, only the common head and tail are looked for.
const LARGEST_TABLE: usize = 100_000;

/// For each old item, the index of the new one that it has become.
pub(super) type Pairs = Vec<Option<usize>>;

/// Pairs equal items in order. Between them, pairs changed items if both lists have equally many.
pub(super) fn by_order<T>(
    (old, new): (&[T], &[T]),
    is_equal: impl Fn(&T, &T) -> bool,
    budget: &Budget,
) -> Result<Pairs, Problem> {
    budget.allocate(old.len() * size_of::<Option<usize>>())?;
    let is_same = |(one, other): &(&T, &T)| is_equal(one, other);
    let head = old.iter().zip(new).take_while(is_same).count();
    let tails = old.iter().skip(head).rev().zip(new.iter().skip(head).rev());
    let tail = tails.take_while(is_same).count();
    let middle = |all: &'_ [T]| head..all.len() - tail;
    let (olds, news) = (middle(old), middle(new));
    let common = match (old.get(olds.clone()), new.get(news.clone())) {
        (Some(old), Some(new)) if old.len().saturating_mul(new.len()) <= LARGEST_TABLE => {
            common_items(old, new, &is_equal, budget)?
        }
        _ => Vec::new(),
    };
    let mut pairs: Pairs = (0..head).map(Some).collect();
    let mut next = head;
    let anchors = common.iter().map(|(one, other)| (one + head, other + head));
    for (one, other) in anchors.chain([(olds.end, news.end)]) {
        match one - pairs.len() == other - next {
            true => pairs.extend((next..other).map(Some)),
            false => pairs.resize(one, None),
        }
        pairs.push(Some(other));
        next = other + 1;
    }
    pairs.pop();
    pairs.extend((news.end..new.len()).map(Some));
    budget.check()?;
    Ok(pairs)
}

/// A longest common subsequence.
fn common_items<T>(
    old: &[T],
    new: &[T],
    is_equal: &impl Fn(&T, &T) -> bool,
    budget: &Budget,
) -> Result<Vec<(usize, usize)>, Problem> {
    let width = new.len() + 1;
    budget.allocate((old.len() + 1) * width * size_of::<u32>())?;
    budget.steps(old.len() * new.len())?;
    let mut lengths = vec![0_u32; (old.len() + 1) * width];
    let at = |lengths: &[u32], row, column| lengths.get(row * width + column).map_or(0, |it| *it);
    for (row, one) in old.iter().enumerate().rev() {
        for (column, other) in new.iter().enumerate().rev() {
            let length = match is_equal(one, other) {
                true => at(&lengths, row + 1, column + 1) + 1,
                false => at(&lengths, row + 1, column).max(at(&lengths, row, column + 1)),
            };
            if let Some(cell) = lengths.get_mut(row * width + column) {
                *cell = length;
            }
        }
    }
    let (mut found, mut row, mut column) = (Vec::new(), 0, 0);
    while let (Some(one), Some(other)) = (old.get(row), new.get(column)) {
        if is_equal(one, other) {
            found.push((row, column));
            (row, column) = (row + 1, column + 1);
        } else if at(&lengths, row + 1, column) >= at(&lengths, row, column + 1) {
            row += 1;
        } else {
            column += 1;
        }
    }
    Ok(found)
}

/// Pairs items by the field `key`, or else by their order.
pub(super) fn items(
    (old, new): (&[Json], &[Json]),
    key: Option<&str>,
    budget: &Budget,
) -> Result<Pairs, Problem> {
    let Some(key) = key else {
        // Errors can be ignored here: an exceeded limit also fails the budget's next charge.
        let is_equal = |one: &Json, other: &Json| one.equals(other, budget) == Ok(true);
        return by_order((old, new), is_equal, budget);
    };
    if path::have_same_keys((old, new.get(..old.len()).unwrap_or(new)), key, budget)? {
        return Ok((0..old.len()).map(Some).collect());
    }
    let mut new = path::by_step(new, key, budget)?;
    let pair = |item| Ok(new.remove(&path::step_by_key(item, key, budget)?));
    old.iter().map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_items_pair_in_order_and_changed_ones_in_place() {
        let paired = |old: &str, new: &str| {
            let pairs = by_order((old.as_bytes(), new.as_bytes()), u8::eq, &Budget::new());
            let shown = |index: &Option<usize>| index.map_or("-".to_owned(), |it| it.to_string());
            pairs.unwrap().iter().map(shown).collect::<String>()
        };
        assert_eq!(paired("abc", "ac"), "0-1");
        assert_eq!(paired("abc", "aXc"), "012");
        assert_eq!(paired("abcd", "XaYcZZ"), "123-");
        assert_eq!(paired("aa", "aaa"), "01");
        assert_eq!(paired("ab", ""), "--");
        assert_eq!(paired("", "ab"), "");
    }
}
