//! Decides which occurrences of a token `replace` matches.
//!
//! A token does not match inside a longer name of the same letter case: `REGION` does not match in
//! `AWS_REGION` or `REGIONAL`, but does in `REGIONa` and `REGION-a`. In a name made of tokens, such
//! as `REGION_ZONE`, each token matches.

use std::cmp::Reverse;
use std::iter::successors;

use inlay_json::bytes;
use memchr::memmem;

/// The most bytes to look through beside a token for the nearest letter.
const LONGEST_RUN: usize = 64;
/// Up to this length, trying each start is quicker than setting up a search.
const LONGEST_SHORT_TEXT: usize = 64;

/// Where `text` holds one of `tokens`, as `replace` finds them: from the left, the longest first.
pub fn find_all<'t>(text: &str, tokens: &[&'t str]) -> Vec<(usize, &'t str)> {
    let mut found: Vec<(usize, &str)> = occurrences(text, tokens)
        .filter(|&(at, token)| counts(text, at, token, tokens.iter().copied()))
        .collect();
    found.sort_unstable_by_key(|&(at, token)| (at, Reverse(token.len())));
    found.dedup_by(|next, kept| next.0 < kept.0 + kept.1.len());
    found
}

/// Returns each token that `replace` skips as part of a longer name in `text`, with that name.
pub fn near_misses<'t, 'x>(text: &'x str, tokens: &[&'t str]) -> Vec<(&'t str, &'x str)> {
    let found = find_all(text, tokens);
    let is_replaced = |at: usize| {
        let before = found.partition_point(|&(start, _)| start <= at);
        let last = before.checked_sub(1).and_then(|index| found.get(index));
        last.is_some_and(|(start, token)| at < start + token.len())
    };
    let missed = occurrences(text, tokens).filter(|&(at, _)| !is_replaced(at));
    let named = missed.filter_map(|(at, token)| {
        let (head, tail) = (text.get(..at)?, text.get(at + token.len()..)?);
        let start = at - head.bytes().rev().take_while(is_in_name).count();
        let end = at + token.len() + tail.bytes().take_while(is_in_name).count();
        Some((token, text.get(start..end)?))
    });
    named.collect()
}

fn occurrences<'t>(text: &str, tokens: &[&'t str]) -> impl Iterator<Item = (usize, &'t str)> {
    let tokens = tokens.iter().filter(|token| !token.is_empty());
    tokens.flat_map(move |&token| {
        let next =
            move |from: usize| Some(from + find(text.as_bytes().get(from..)?, token.as_bytes())?);
        successors(next(0), move |at| next(at + token.len())).map(move |at| (at, token))
    })
}

fn find(text: &[u8], token: &[u8]) -> Option<usize> {
    if text.len() > LONGEST_SHORT_TEXT {
        return memmem::find(text, token);
    }
    let (first, mut at) = (*token.first()?, 0);
    loop {
        let starts = text.get(at..(text.len() + 1).checked_sub(token.len())?)?;
        at += bytes::position(starts, |word| word.equal_to(first))?;
        if text.get(at..)?.starts_with(token) {
            return Some(at);
        }
        at += 1;
    }
}

/// Whether the occurrence of `token` at offset `at` is a match. `all` are the patch's tokens.
pub(crate) fn counts<'t>(
    text: &str,
    at: usize,
    token: &str,
    all: impl Iterator<Item = &'t str> + Clone,
) -> bool {
    let head = text.get(..at).unwrap_or_default();
    let tail = text.get(at + token.len()..).unwrap_or_default();
    let follows_token = || {
        let head = head.strip_suffix('_').unwrap_or(head);
        all.clone().any(|other| head.ends_with(other))
    };
    let precedes_token = || {
        let tail = tail.strip_prefix('_').unwrap_or(tail);
        all.clone().any(|other| tail.starts_with(other))
    };
    (!continues(token.bytes(), head.bytes().rev()) || follows_token())
        && (!continues(token.bytes().rev(), tail.bytes()) || precedes_token())
}

/// Whether a name continues past one edge of a token. Starting at that edge, `inward` yields the
/// token's bytes and `outward` yields the surrounding text's.
fn continues(inward: impl Iterator<Item = u8>, outward: impl Iterator<Item = u8>) -> bool {
    let mut inward = inward.peekable();
    let mut outward = outward.take(LONGEST_RUN).take_while(is_in_name).peekable();
    if !inward.peek().is_some_and(u8::is_ascii_alphanumeric) || outward.peek().is_none() {
        return false;
    }
    let letters = (
        inward.find(u8::is_ascii_alphabetic),
        outward.find(u8::is_ascii_alphabetic),
    );
    match letters {
        (Some(own), Some(next)) => own.is_ascii_uppercase() == next.is_ascii_uppercase(),
        (None, Some(_)) => false,
        (_, None) => true,
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_no_part_of_a_longer_name_in_its_own_case() {
        for (text, token, is_held) in [
            ("AWS_REGION", "REGION", false),
            ("REGIONAL", "REGION", false),
            ("REGION_2", "REGION", false),
            ("EC2REGION", "REGION", false),
            ("ZONE10", "ZONE1", false),
            ("myregion", "region", false),
            ("REGIONa", "REGION", true),
            ("REGION-a", "REGION", true),
            ("db_REGION_1a", "REGION", true),
            ("regionA", "region", true),
            ("A<ID>B", "<ID>", true),
            ("A__ID__B", "__ID__", true),
            ("AWS_REGION=REGION", "REGION", true),
        ] {
            assert_eq!(
                !find_all(text, &[token]).is_empty(),
                is_held,
                "{token} in {text}"
            );
        }
    }

    #[test]
    fn the_search_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |lengths| String::from_iter((0..random.usize(lengths)).map(|_| random.char('a'..='c')));
        for _ in 0..10_000 {
            let (text, token) = (text(0..80), text(1..6));
            assert_eq!(find(text.as_bytes(), token.as_bytes()), text.find(&token));
        }
    }

    #[test]
    fn a_near_miss_is_the_whole_name() {
        let found = near_misses("$(AWS_REGION) REGION_ZONE REGIONAL.", &["REGION", "ZONE"]);
        assert_eq!(found, [("REGION", "AWS_REGION"), ("REGION", "REGIONAL")]);
    }
}
