//! A document read as a token map and as defaults. Patches are tested through admission.
#![cfg(test)]

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::Schema;
use inlay_template::{Host, Template, Value};
use inlay_values::{Author, Document, Form};
use serde_json::json;

struct Offline;

impl Host for Offline {
    fn call(&mut self, name: &str, _: &[&str], _: bool) -> Result<Value, String> {
        Err(format!("{name} needs a cluster"))
    }

    fn member(&mut self, _: &Value, _: &str) -> Option<Value> {
        None
    }

    fn isolates_tpl(&self) -> bool {
        false
    }
}

fn read(source: &str, text: &str, form: Form, author: Author) -> serde_json::Value {
    let budget = Budget::new();
    let template = Template::parse(source, &[], &budget).unwrap();
    let rendering = template
        .render_traced(text.into(), &mut Offline, &budget)
        .unwrap();
    let document = Document::parse(&template, &rendering, author, &budget).unwrap();
    let schema = Schema::built_in("v1", "Pod").unwrap();
    let pod = Json::from(&json!({}));
    document.read(form, &schema, &pod, &budget).unwrap().value
}

#[test]
fn a_tokens_text_is_a_string_as_it_was_written_or_printed() {
    let source = "A: {{ . }}\nB: {{ quote . }}\n007: 010\nno: 1.10\nC: {{ 1 }}\nkind: yes";
    for text in ["007", "true", "", "a\",\"b\":\"c\nd: e", "[a]"] {
        let expected =
            json!({"A": text, "B": text, "007": "010", "no": "1.10", "C": "1", "kind": "yes"});
        for author in [Author::Annotation, Author::Rule] {
            assert_eq!(read(source, text, Form::Tokens, author), expected);
        }
    }
}

#[test]
fn defaults_are_typed_by_the_schema() {
    let source = "spec:\n  priority: {{ . }}\n  hostname: {{ . }}\n  nodeSelector:\n  {{- if not . }}{{ end }}";
    let expected = json!({"spec": {"priority": 7, "hostname": "7"}});
    assert_eq!(read(source, "7", Form::Defaults, Author::Rule), expected);
}
