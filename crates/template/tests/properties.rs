//! Seeded properties that hold for any template and any value.

mod support;

use fastrand::Rng;
use inlay_template::{ErrorKind, Rendering};
use serde::Deserialize;
use serde_json::{Value, json};
use support::render;

const SECRET: &str = "hunter2";

#[derive(Deserialize)]
struct Case {
    template: String,
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    rng.choice(choices).unwrap_or(&"")
}

fn assert_covered(rendered: &Rendering, template: &str) {
    let mut end = 0;
    for piece in &rendered.pieces {
        assert_eq!(piece.range.start, end, "{template}");
        assert!(
            rendered.text.get(piece.range.clone()).is_some(),
            "{template}"
        );
        assert!(template.is_char_boundary(piece.source), "{template}");
        end = piece.range.end;
    }
    assert_eq!(end, rendered.text.len(), "{template}");
}

/// A template gives pieces that cover its text, or an error that is placed and quotes no value.
fn check(template: &str) {
    let data = json!({"s": SECRET, "l": [SECRET, 1, null], "m": {"a": SECRET, "b": {}}, "i": 3});
    match render(template, &data.to_string()) {
        Ok(rendered) => assert_covered(&rendered, template),
        Err(error) => {
            let place = error
                .position()
                .and_then(|at| template.get(at.offset..at.offset + at.length));
            assert!(
                place.is_some() && !error.message().contains('\n'),
                "{template}: {error}"
            );
            let may_quote = error.kind() == ErrorKind::Fail || template.contains("required");
            assert!(
                may_quote || !error.message().contains(SECRET),
                "{template}: {error}"
            );
        }
    }
}

#[test]
fn damaged_templates_give_text_or_a_placed_error() {
    let cases: Vec<Case> = ["templates.jsonl", "functions.jsonl"]
        .into_iter()
        .flat_map(support::cases)
        .collect();
    let insertions = [
        "{{",
        "}}",
        "-",
        " ",
        "\"",
        "`",
        "(",
        ")",
        "|",
        "$",
        ".",
        ".s",
        "é",
        "\n",
        "{{ end }}",
        ":=",
    ];
    let mut rng = Rng::with_seed(1);
    for case in cases.iter().cycle().take(10_000) {
        let mut template = case.template.clone();
        let start = template.floor_char_boundary(rng.usize(..=template.len()));
        let end = template.ceil_char_boundary(start + rng.usize(..3));
        template.replace_range(start..end, pick(&mut rng, &insertions));
        check(&template);
    }
}

fn expression(rng: &mut Rng, functions: &[&str], depth: usize) -> String {
    if depth == 0 || rng.u8(..4) > 0 {
        let leaves = [
            ".s",
            ".s",
            ".l",
            ".m",
            ".i",
            ".none",
            "nil",
            "2",
            "-1",
            "1.5",
            "true",
            "``",
            r#"" é\n""#,
            "(include `d` .s)",
            "(quote .s)",
        ];
        return pick(rng, &leaves).to_owned();
    }
    call(rng, functions, depth - 1)
}

fn call(rng: &mut Rng, functions: &[&str], depth: usize) -> String {
    let arguments: Vec<String> = (0..rng.usize(1..4))
        .map(|_| expression(rng, functions, depth))
        .collect();
    format!("({} {})", pick(rng, functions), arguments.join(" "))
}

#[test]
fn any_function_on_any_arguments_gives_text_or_a_placed_error() {
    let names = support::function_names();
    let functions: Vec<&str> = names
        .iter()
        .map(String::as_str)
        .chain(["index", "printf", "eq", "lt", "js"])
        .collect();
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let layout = pick(&mut rng, &["", "| nindent 2", "| trim", "| toYaml"]);
        let call = call(&mut rng, &functions, 2);
        check(&format!(
            "{{{{ define `d` }}}} k: {{{{ . }}}}\n{{{{ end }}}}a: {{{{ {call} {layout} }}}}"
        ));
    }
}

fn text(rng: &mut Rng) -> String {
    let parts = [
        "a", " ", "\n", "\"", "'", "\\", ": ", "#", "<", "é", "😀", "\t", "no", "1", "\u{2028}",
        "{{",
    ];
    (0..rng.usize(..6)).map(|_| pick(rng, &parts)).collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i32(..).into(),
        3 => (f64::from(rng.i32(..)) + 0.3).into(),
        4 => text(rng).into(),
        5 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4))
            .map(|_| (format!("k{}", text(rng)), value(rng, depth - 1)))
            .collect(),
    }
}

#[test]
fn a_value_survives_json_and_yaml() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        // The last key keeps `toYaml`, which drops its final newline, from ending in a block scalar.
        let data = json!({"v": value(&mut rng, 3), "z": 1});
        for route in [
            "toPrettyJson . | fromJson",
            "toYaml . | fromYaml",
            "deepCopy .",
            "mergeOverwrite dict .",
        ] {
            let rendered =
                render(&format!("{{{{ {route} | toJson }}}}"), &data.to_string()).unwrap();
            assert_eq!(
                serde_json::from_str::<Value>(&rendered.text).unwrap(),
                data,
                "{route}"
            );
        }
    }
}

#[test]
fn a_string_survives_quoting_encoding_and_splitting() {
    let routes = [
        "b64enc .s | b64dec",
        "b32enc .s | b32dec",
        "splitList `a` .s | join `a`",
        "splitList `` .s | join ``",
        "tpl (print `{{` (quote .s) `}}`) .",
    ];
    let mut rng = Rng::with_seed(4);
    for route in routes.iter().cycle().take(2500) {
        let text = text(&mut rng);
        let rendered = render(
            &format!("{{{{ {route} }}}}"),
            &json!({"s": text}).to_string(),
        );
        assert_eq!(rendered.unwrap().text, text, "{route}");
    }
}

#[test]
fn an_indented_piece_can_be_restored() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..500 {
        let text = text(&mut rng);
        let template = format!(
            "{{{{ .s | indent {} | nindent {} }}}}",
            rng.u8(..4),
            rng.u8(..4)
        );
        let rendered = render(&template, &json!({"s": text}).to_string()).unwrap();
        let piece = rendered.pieces.last().unwrap();
        let indented = rendered.text.get(piece.range.clone()).unwrap();
        assert_eq!(
            indented.replace(&format!("\n{}", " ".repeat(piece.indent)), "\n"),
            text
        );
    }
}
