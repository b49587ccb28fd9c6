//! What the tree and the errors tell beyond the JSON: documents, spans, positions and limits.

#![cfg(test)]

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_yaml::{Content, Node, parse, parse_all, parse_first, to_string};
use serde_json::{Value, json};

fn tree(text: &str) -> Node {
    parse(text, &Budget::new()).unwrap().unwrap()
}

fn value(text: &str) -> Value {
    tree(text).to_json(&Budget::new()).unwrap()
}

fn limit(text: &str) -> Option<Limit> {
    parse(text, &Budget::new()).err()?.limit()
}

fn scalar_sources<'a>(node: &Node, text: &'a str) -> Vec<&'a str> {
    let children: Vec<_> = match &node.content {
        Content::Scalar(_) => return vec![text.get(node.span.clone()).unwrap()],
        Content::Sequence(items) => items.iter().collect(),
        Content::Mapping(entries) => entries.iter().flat_map(|e| [&e.key, &e.value]).collect(),
    };
    children
        .iter()
        .flat_map(|child| scalar_sources(child, text))
        .collect()
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    for text in [
        "\u{feff}a: |\r\n  x\r\n",
        "---\n# nothing\n---\na: |\n  x\n...\n---\n",
        "\u{feff}# comment\r\n---\r\na: |\r\n  x\r\n---\r\n",
    ] {
        assert_eq!(value(text), json!({"a": "x\n"}), "{text:?}");
    }
    for text in ["", "\u{feff}", "# comment\n", "---\n---\n"] {
        assert_eq!(parse(text, &Budget::new()), Ok(None), "{text:?}");
    }
}

#[test]
fn the_three_entry_points_differ_on_further_documents() {
    let (text, budget) = ("a\n---\n---\nnull\n---\nb\n", Budget::new());
    assert_eq!(parse(text, &budget).unwrap_err().line(), 4);
    assert_eq!(parse_first(text, &budget).unwrap().unwrap().span, 0..1);
    assert_eq!(parse_all(text, &budget).unwrap().len(), 3);
    assert!(parse_all("&x a\n---\n*x", &budget).is_err());
}

#[test]
fn spans_cover_the_scalars_in_the_text_as_given() {
    let text = "\u{feff}é: &x !!str # c\r\n  \"it\\'s \\ud83d\\ude00\"\r\nb: |+ # d\n  one\n  two \n\n# e\nc: [*x, 'y']";
    let quoted = r#""it\'s \ud83d\ude00""#;
    assert_eq!(
        scalar_sources(&tree(text), text),
        [
            "é",
            quoted,
            "b",
            "|+ # d\n  one\n  two ",
            "c",
            quoted,
            "'y'"
        ]
    );
}

#[test]
fn a_block_collection_ends_with_its_last_value() {
    assert_eq!(tree("a: &x 1\nb: *x\n\n# end\n").span, 0..13);
}

#[test]
fn respelled_escapes_count_only_in_double_quotes() {
    let text = r#"["\ud83d\ude00\/\'", "\\'", 'a\', \ud83d\ude00, b\'^]"#;
    assert_eq!(
        value(text),
        json!(["😀/'", r"\'", r"a\", r"\ud83d\ude00", r"b\'^"])
    );
}

#[test]
fn repeated_and_merged_keys_are_kept_in_winning_order() {
    let text = "{a: 1, <<: [{a: 2}, {a: 3}], a: 4}";
    let Content::Mapping(entries) = tree(text).content else {
        panic!("not a map");
    };
    let seen: Vec<_> = entries
        .iter()
        .map(|e| (text.get(e.value.span.clone()).unwrap(), e.merged))
        .collect();
    assert_eq!(seen, [("1", false), ("3", true), ("2", true), ("4", false)]);
}

#[test]
fn errors_have_a_place_and_quote_no_text() {
    for (text, line, column, cause) in [
        ("é: hunter2: x", 1, 11, "a `:` cannot stand here"),
        (
            "\u{feff}a: *hunter2",
            1,
            4,
            "this alias names no earlier anchor",
        ),
        ("a: 1\r\nb: \"hunter2", 2, 4, "this quote is never closed"),
        (
            "a: [\"hunter2\\'s\", @]",
            1,
            19,
            "this character cannot start",
        ),
        ("a: hunter2\u{7}", 1, 11, "a control character"),
        ("a: {{hunter2}}", 1, 5, "a key cannot be a map"),
        ("  a: 1\nhunter2: 2", 2, 1, "text follows the end"),
        (
            "a:\n  b: !!int hunter2",
            2,
            12,
            "this value does not fit its tag",
        ),
    ] {
        let budget = Budget::new();
        let typed =
            |node: Option<Node>| node.unwrap().to_json(&budget).map_err(|e| e.located(text));
        let error = parse(text, &budget).and_then(typed).unwrap_err();
        assert_eq!((error.line(), error.column()), (line, column), "{error}");
        assert!(error.message().starts_with(cause), "{error}");
        assert!(!error.to_string().contains("hunter2"), "{error}");
        assert_eq!(error.limit(), None);
    }
}

#[test]
fn nesting_is_limited_even_through_aliases() {
    let nested = |depth: usize, inner: &str| "[".repeat(depth) + inner + &"]".repeat(depth);
    assert_eq!(limit(&nested(MAX_NESTING, "")), None);
    assert_eq!(limit(&nested(MAX_NESTING + 1, "")), Some(Limit::Nesting));
    assert_eq!(limit(&"[".repeat(1 << 20)), Some(Limit::Nesting));
    assert_eq!(limit(&"- ".repeat(1000)), Some(Limit::Nesting));
    let aliased = |depth| {
        format!(
            "- &a {}\n- &b [*a]\n- {}",
            nested(50, "x"),
            nested(depth, "*b")
        )
    };
    assert_eq!(limit(&aliased(48)), None);
    assert_eq!(limit(&aliased(49)), Some(Limit::Nesting));

    let deepest = value(&nested(MAX_NESTING, ""));
    assert!(to_string(&deepest, &Budget::new()).is_ok());
    let error = to_string(&json!([deepest]), &Budget::new()).unwrap_err();
    assert_eq!(error.limit(), Some(Limit::Nesting));
}

#[test]
fn text_that_amplifies_meets_a_limit() {
    let level = |n| format!("- &a{} [*a{n}, *a{n}, *a{n}]\n", n + 1);
    let bomb = "- &a0 x\n".to_owned() + &(0..40).map(level).collect::<String>();
    assert_eq!(limit(&bomb), Some(Limit::Memory));
    // The anchor sends it to libyaml, which is quadratic in such gaps.
    let long_gap = format!("&a a{}{}", " ".repeat(200_000), "b ".repeat(100_000));
    assert_eq!(limit(&long_gap), Some(Limit::Work));
    let directives: String = (0..20_000).map(|n| format!("%TAG !{n}! x\n")).collect();
    assert_eq!(limit(&(directives + "---\n")), Some(Limit::Work));

    let lines = json!("a\n".repeat(500_000));
    let indented = (0..99).fold(lines, |inner, _| Value::Array(vec![inner]));
    assert!(
        to_string(&indented, &Budget::new())
            .unwrap_err()
            .limit()
            .is_some()
    );
}

#[test]
fn a_large_honest_document_fits_the_budget() {
    let item = |n| format!("- name: item-{n}\n  ports: [80, 443]\n  labels: {{tier: web}}\n");
    let text: String = (0..5000).map(item).collect();
    let budget = Budget::new();
    let items = parse(&text, &budget)
        .unwrap()
        .unwrap()
        .to_json(&budget)
        .unwrap();
    assert_eq!(items[4999]["name"], "item-4999");
    assert!(to_string(&items, &budget).is_ok());
}
