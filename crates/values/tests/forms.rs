//! A document read as a token map and as defaults. Patches are tested through admission.
#![cfg(test)]

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{PatchType, Schema};
use inlay_template::{Host, Template, Value};
use inlay_values::{Author, Document};
use serde_json::json;

struct Offline;

impl Host for Offline {
    fn call(
        &mut self,
        name: &str,
        _: &[&str],
        _: &[Option<String>],
        _: bool,
    ) -> Result<Value, String> {
        Err(format!("{name} needs a cluster"))
    }

    fn member(&mut self, _: &Value, _: &str) -> Option<Value> {
        None
    }

    fn isolates_tpl(&self) -> bool {
        false
    }
}

fn read(source: &str, text: &str, patch_type: PatchType, author: Author) -> serde_json::Value {
    let budget = Budget::new();
    let template = Template::parse(source, &[], &budget).unwrap();
    let rendering = template.render(text.into(), &mut Offline, &budget).unwrap();
    let document = Document::parse(&template, &rendering, patch_type, author, &budget).unwrap();
    let schema = Schema::built_in("v1", "Pod").unwrap();
    let pod = Json::from(&json!({}));
    document.read(&schema, &pod, &budget).unwrap().value
}

#[test]
fn a_tokens_text_is_a_string_as_it_was_written_or_printed() {
    let source = "A: {{ . }}\nB: {{ quote . }}\n007: 010\nno: 1.10\nC: {{ 1 }}\nkind: yes";
    for text in ["007", "true", "", "a\",\"b\":\"c\nd: e", "[a]"] {
        let expected =
            json!({"A": text, "B": text, "007": "010", "no": "1.10", "C": "1", "kind": "yes"});
        for author in [Author::Annotation, Author::Rule] {
            assert_eq!(read(source, text, PatchType::Replace, author), expected);
        }
    }
}

#[test]
fn defaults_are_typed_by_the_schema() {
    let source = "spec:\n  priority: {{ . }}\n  hostname: {{ . }}\n  nodeSelector:\n  {{- if not . }}{{ end }}";
    let expected = json!({"spec": {"priority": 7, "hostname": "7"}});
    assert_eq!(
        read(source, "7", PatchType::Defaults, Author::Rule),
        expected
    );
}

#[test]
fn indent_and_a_serialiser_shape_a_tokens_text() {
    for (source, expected) in [
        ("A: {{ indent 2 . | trim }}", "a\"\n  b"),
        ("A: {{ indent 2 . }}", "  a\"\n  b"),
        ("A: {{ nindent 2 . }}", "\n  a\"\n  b"),
        ("A: {{ toJson . }}", r#""a\"\nb""#),
        ("A: {{ toJson . | trimAll `\"` }}", r#"a\"\nb"#),
        ("A: {{ list . | toJson }}", r#"["a\"\nb"]"#),
        ("A: {{ dict `k` 1 `l` 2 | toYaml }}", "k: 1\nl: 2"),
        (
            "A: {{ dict `k` 1 `l` 2 | toYaml | nindent 2 }}",
            "\n  k: 1\n  l: 2",
        ),
        // Here they are the YAML of the token map itself.
        ("A: {{ quote . }}", "a\"\nb"),
        ("A: |-\n{{ indent 2 . }}", "a\"\nb"),
        ("A: |-\n  {{- nindent 2 . }}", "a\"\nb"),
        ("{{ dict `A` . | toJson }}", "a\"\nb"),
        ("{{ dict `A` . | toYaml }}", "a\"\nb"),
    ] {
        for author in [Author::Annotation, Author::Rule] {
            let tokens = read(source, "a\"\nb", PatchType::Replace, author);
            assert_eq!(tokens, json!({"A": expected}), "{source} {author:?}");
        }
    }
}
