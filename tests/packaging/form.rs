//! `questions-ui.yml` against the schema of the settings.

use serde_json::{Value, json};

use crate::files::{document, items, sorted, texts};
use crate::schema::{SCHEMA, properties, resolved};

#[test]
fn the_form_asks_for_every_setting_as_the_schema_has_it() {
    let mut settings = Vec::new();
    for name in properties(&SCHEMA) {
        // The form has no question for a map at the top, but one for each thing in it.
        match properties(&SCHEMA["properties"][name]).as_slice() {
            [] => settings.push(name.to_owned()),
            inner => settings.extend(inner.iter().map(|inner| format!("{name}.{inner}"))),
        }
    }
    let settings = sorted(settings.iter().map(String::as_str));
    check_all(
        &document("questions-ui.yml")["questions"],
        &settings,
        &SCHEMA,
    );
}

fn check_all(questions: &Value, names: &[&str], parent: &'static Value) {
    let variables = items(questions).iter().map(variable);
    assert_eq!(sorted(variables), names);
    for question in items(questions) {
        let name = variable(question);
        let below = |schema: &'static Value, name| resolved(&schema["properties"][name]);
        let is_required = texts(&parent["required"]).contains(&name);
        assert_eq!(question["required"] == true, is_required, "{name}");
        check(question, name.split('.').fold(parent, below));
    }
}

fn variable(question: &Value) -> &str {
    question["variable"].as_str().unwrap()
}

fn check(question: &Value, schema: &'static Value) {
    let name = variable(question);
    let item = resolved(&schema["items"]);
    let types: &[&str] = match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        Some("object") => &["map["],
        Some("array") if item["type"] == "object" => &["sequence["],
        Some("array") => &["array["],
        Some("boolean") => &["boolean"],
        Some("integer") => &["int"],
        _ if schema["enum"].is_array() => &["enum"],
        _ => &["string", "multiline"],
    };
    assert!(
        types.contains(&question["type"].as_str().unwrap()),
        "{name}"
    );
    assert!(question["label"].is_string(), "{name}");
    assert_eq!(question["options"], schema["enum"], "{name}");
    let defaults = match schema.get("default") {
        Some(default) => json!([default]),
        None => json!([null, "", [], {}]),
    };
    assert!(items(&defaults).contains(&question["default"]), "{name}");
    for (key, schema) in [("subquestions", schema), ("sequence_questions", item)] {
        if let Some(questions) = question.get(key) {
            check_all(questions, &properties(schema), schema);
        }
    }
}
