//! go-yaml's order of keys: numbers by their value, and letters after everything else.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit};

pub(super) type Member<'a, T> = (Cow<'a, str>, &'a T);

pub(super) fn sorted<'a, T>(
    members: Vec<Member<'a, T>>,
    budget: &Budget,
) -> Result<Vec<Member<'a, T>>, Limit> {
    budget.allocate(members.len() * 16)?;
    // Nearly all keys come in this order already. Writing them pays for this look.
    if members.is_sorted_by(|one, next| precedes(&one.0, &next.0)) {
        return Ok(members);
    }
    budget.allocate(members.len() * 32)?;
    merge_sort(members, budget)
}

/// The order is not transitive, and the standard library's sorts may panic on such an order.
fn merge_sort<'a, T>(
    mut left: Vec<Member<'a, T>>,
    budget: &Budget,
) -> Result<Vec<Member<'a, T>>, Limit> {
    if left.len() < 2 {
        return Ok(left);
    }
    let mut merged = Vec::with_capacity(left.len());
    let right = left.split_off(left.len() / 2);
    let mut right = merge_sort(right, budget)?.into_iter().peekable();
    for member in merge_sort(left, budget)? {
        while let Some(other) = right.peek() {
            budget.steps(3 + (member.0.len() + other.0.len()) / 16)?;
            if !precedes(&other.0, &member.0) {
                break;
            }
            merged.extend(right.next());
        }
        merged.push(member);
    }
    merged.extend(right);
    Ok(merged)
}

fn precedes(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let shared = a.floor_char_boundary(shared);
    let (prefix, a) = a.split_at_checked(shared).unwrap_or_default();
    let b = b.get(shared..).unwrap_or_default();
    let (Some(first_a), Some(first_b)) = (a.chars().next(), b.chars().next()) else {
        return !b.is_empty();
    };
    let (letter_a, letter_b) = (is_letter(first_a), is_letter(first_b));
    if letter_a || letter_b {
        return (letter_a, first_a) < (letter_b, first_b);
    }
    // Zeros are leading zeros only if no other digit comes before them.
    let mut digits_before = prefix.bytes().rev().take_while(u8::is_ascii_digit);
    let inside_number = (first_a == '0' || first_b == '0') && digits_before.any(|d| d != b'0');
    let start = i64::from(inside_number);
    (leading_number(a, start), first_a) < (leading_number(b, start), first_b)
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() && !character.is_numeric()
}

/// The value of the leading digits, which wraps as in Go, and how many they are.
fn leading_number(text: &str, start: i64) -> (i64, usize) {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold((start, 0), |(value, count), digit| {
        let value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        (value, count + 1)
    })
}
