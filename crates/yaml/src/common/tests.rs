//! Whatever the fast reader accepts, libyaml reads as the same tree.

use fastrand::Rng;
use inlay_budget::Budget;
use serde_json::{Value, json};

use crate::write::JsonSource;
use crate::{load, write_from};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "a", "key", "two words", "é", "😀", " ", "  ", "\n", "\n", "\n ", "\n  ", "\n    ", "\n\n",
    "\r\n", "\r", ": ", ":", ":\n", "a: ", "\nb: ", "\n  c: ", "- ", "-", "\n- ", "\n  - ", "? ", "?",
    "#", " # note", "'", "''", "'q'", "\"", "\"q\"", "\\", "\\n", "\\ ", "\\\n", "\\u00e9", "\\x4",
    "[", "]", "{", "}", ",", ", ", "[a, b]", "{a: b}", "|", "|\n  ", "|-\n ", "|+\n  ", ">\n  ", ">2",
    "|1", "---", "\n---\n", "...", "%", "<<", "&", "*", "!", "\t", "\u{85}", "\u{feff}", "\u{fdd0}",
];

const USUAL: &str = r#"---
# Alerts.
groups:
- name: 'it''s'   # A comment.
  rules:
    - alert: Down
      expr: up{job="web"} == 0
        and on() vector(1)
      labels: {severity: page, "team":"a", list: [1, 2,]}
      empty:
      text: |-
        one

         two
      folded: >
        one
        two

        three
    -
      - - "a \"b\"\
          c"
"#;

/// Tells whether the fast reader accepted the text.
fn compare(text: &str) -> bool {
    let Some(fast) = super::read(text, &Budget::new()) else {
        return false;
    };
    let reference = load::parse(text, &Budget::new());
    assert_eq!(Ok(Some(fast)), reference, "{text:?}");
    true
}

fn fragments(rng: &mut Rng, most: usize) -> String {
    let few: Vec<_> = (0..8).map(|_| *rng.choice(FRAGMENTS).unwrap()).collect();
    let chosen = (0..rng.usize(1..=most)).map(|_| *rng.choice(&few).unwrap());
    chosen.collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 3 } else { 7 }) {
        0 => json!(fragments(rng, 4)),
        1 => json!(fragments(rng, 40)),
        2 => json!("some words ".repeat(rng.usize(..20))),
        3 | 4 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4))
            .map(|_| (fragments(rng, 2), value(rng, depth - 1)))
            .collect(),
    }
}

fn damaged(rng: &mut Rng, mut text: String) -> String {
    for _ in 0..rng.usize(..3) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..3));
        text.replace_range(start..end, rng.choice(FRAGMENTS).unwrap());
    }
    text
}

/// `ROUNDS=n` makes a longer run.
fn compare_generated(generate: impl Fn(&mut Rng) -> String) {
    let rounds = std::env::var("ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap());
    let accepted = (0..rounds).filter(|&seed| compare(&generate(&mut Rng::with_seed(seed))));
    assert!(accepted.count() as u64 > rounds / 10);
}

#[test]
fn usual_text_is_accepted_as_editors_save_it() {
    assert!(compare(USUAL));
    assert!(compare(USUAL.trim_end()));
    assert!(compare(&format!("\u{feff}{}", USUAL.replace('\n', "\r\n"))));
}

#[test]
fn damaged_usual_text_is_read_the_same() {
    compare_generated(|rng| damaged(rng, USUAL.to_owned()));
}

#[test]
fn random_text_is_read_the_same() {
    compare_generated(|rng| fragments(rng, 12));
}

#[test]
fn written_yaml_and_json_are_read_the_same() {
    compare_generated(|rng| {
        let value = value(rng, 3);
        let text = match rng.usize(..4) {
            0 => value.to_string(),
            1 => format!("{value:#}"),
            _ => write_from(&JsonSource, &value, true, &Budget::new()).unwrap(),
        };
        damaged(rng, text)
    });
}

#[test]
fn the_limits_of_keys_and_nesting_are_the_same() {
    for size in [99, 100, 101] {
        let fits = size <= 100;
        assert_eq!(compare(&("[".repeat(size) + &"]".repeat(size))), fits);
        assert_eq!(compare(&("- ".repeat(size) + "a")), fits);
    }
    for length in 990..1030 {
        compare(&format!("{}: a", "k".repeat(length)));
        compare(&format!("{{k{}: a}}", " ".repeat(length)));
    }
}
