//! A loop that grows a list or a string costs in proportion to its length, and shares nothing.

mod support;

use inlay_budget::{Budget, MAX_MEMORY, MAX_STEPS};
use support::{TestHost, render, render_with};

/// Checks the text for 2,000 rounds and for 20,000, and that ten times the rounds cost about ten
/// times as much.
fn assert_linear(start: &str, round: &str, end: &str, expected: impl Fn(usize) -> String) {
    let [few, many] = [2000, 20_000].map(|rounds| {
        let template = format!("{start}{{{{ range $i := {rounds} }}}}{round}{{{{ end }}}}{end}");
        let budget = Budget::new();
        let rendered = render_with(&template, "{}", &mut TestHost::default(), &budget);
        let text = rendered.map(|it| it.text).map_err(|it| it.to_string());
        assert!(text == Ok(expected(rounds)), "{round}: {:?}", text.err());
        (budget.steps_spent(), budget.memory_spent())
    });
    assert!(many.0 <= 12 * few.0, "{round}: {few:?}, {many:?}");
    assert!(many.1 <= 12 * few.1, "{round}: {few:?}, {many:?}");
    assert!(many.0 < MAX_STEPS / 2 && many.1 < MAX_MEMORY / 2, "{round}");
}

fn joined(numbers: impl Iterator<Item = usize>, separator: &str) -> String {
    let texts: Vec<String> = numbers.map(|number| number.to_string()).collect();
    texts.join(separator)
}

#[test]
fn a_list_grows_in_linear_time() {
    let (start, end) = ("{{ $l := list }}", r#"{{ join "," $l }}"#);
    for round in [
        "{{ $l = append $l . }}",
        "{{ $l = concat $l (list .) }}",
        "{{ $l = append $l (len $l) }}",
        "{{ if $l }}{{ $l = append $l (add1 (last $l)) }}{{ else }}{{ $l = list 0 }}{{ end }}",
    ] {
        assert_linear(start, round, end, |rounds| joined(0..rounds, ","));
    }
    for round in ["{{ $l = prepend $l . }}", "{{ $l = concat (list .) $l }}"] {
        assert_linear(start, round, end, |rounds| joined((0..rounds).rev(), ","));
    }
    assert_linear(
        r#"{{ $d := dict "l" list }}"#,
        r#"{{ $_ := set $d "l" (append $d.l .) }}"#,
        r#"{{ join "," $d.l }}"#,
        |rounds| joined(0..rounds, ","),
    );
}

#[test]
fn a_string_grows_in_linear_time() {
    let start = r#"{{ $s := "" }}{{ define "it" }}{{ . }}{{ end }}"#;
    for round in [
        r#"{{ $s = print $s " " . }}"#,
        r#"{{ $s = printf "%s %d" $s . }}"#,
        "{{ $s = cat $s . }}",
        r#"{{ $s = print $s " " (toJson .) }}"#,
        r#"{{ $s = print $s " " (include "it" .) }}"#,
        r#"{{ if $s }}{{ $s = cat $s . }}{{ else }}{{ $s = " 0" }}{{ end }}"#,
    ] {
        assert_linear(start, round, "{{ trim $s }}", |rounds| {
            joined(0..rounds, " ")
        });
    }
}

#[test]
fn growing_changes_no_earlier_value() {
    for (template, expected) in [
        (
            "{{ $a := append (until 20) 1 }}{{ $b := append $a 2 }}{{ $c := append $a 3 }}\
             {{ last $b }} {{ last $c }} {{ last $a }} {{ len $a }} {{ last $b }}",
            "2 3 1 21 2",
        ),
        (
            r#"{{ $a := splitList "" "zyxwvutsrqponmlkjihg" }}{{ $b := append $a "f" }}
               {{- $_ := sortAlpha $a }}{{ $c := append $a "f" }}{{ first $b }}{{ first $c }}"#,
            "zg",
        ),
        (
            r#"{{ $m := dict }}{{ $l := append (until 20) $m }}{{ $_ := set $m "k" 1 }}{{ (last $l).k }}"#,
            "1",
        ),
        (
            r#"{{ $a := print (repeat 300 "x") "a" }}{{ $_ := trim $a }}{{ $b := print $a "b" }}
               {{- $c := print $a "c" }}{{ trunc -2 $b }} {{ trunc -2 $c }} {{ trunc -2 $a }}"#,
            "ab ac xa",
        ),
        (
            r#"{{ $k := print (repeat 300 "x") "a" }}{{ get (dict $k 1) (print (repeat 300 "x") "a") }}"#,
            "1",
        ),
    ] {
        assert_eq!(render(template, "{}").unwrap().text, expected, "{template}");
    }
}
