//! `settings.schema.json` against the settings' types. Its example is changed in one place at a
//! time, and the policy's answer says what the schema must say of that place.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inlay_policy::settings::Settings;
use serde_json::{Value, json};

use crate::files::{document, items, sorted, texts};

pub static SCHEMA: LazyLock<Value> = LazyLock::new(|| document("settings.schema.json"));

/// The definition that a schema refers to, or else itself.
pub fn resolved(schema: &'static Value) -> &'static Value {
    match schema["$ref"].as_str() {
        Some(reference) => SCHEMA.pointer(reference.trim_start_matches('#')).unwrap(),
        None => schema,
    }
}

/// The names of a schema's properties, sorted.
pub fn properties(schema: &Value) -> Vec<&str> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    sorted(properties.map(|(name, _)| name.as_str()))
}

/// A value in the example, and its schema.
struct Place {
    pointer: String,
    value: &'static Value,
    schema: &'static Value,
}

fn places() -> Vec<Place> {
    let mut found = Vec::new();
    walk(String::new(), &SCHEMA["examples"][0], &SCHEMA, &mut found);
    found
}

fn walk(pointer: String, value: &'static Value, schema: &'static Value, found: &mut Vec<Place>) {
    let schema = resolved(schema);
    assert!(schema.is_object(), "{pointer} has no schema");
    for (index, item) in items(value).iter().enumerate() {
        walk(format!("{pointer}/{index}"), item, &schema["items"], found);
    }
    for name in properties(schema) {
        if let Some(member) = value.get(name) {
            let below = format!("{pointer}/{name}");
            walk(below, member, &schema["properties"][name], found);
        }
    }
    found.push(Place {
        pointer,
        value,
        schema,
    });
}

impl Place {
    /// What the policy makes of the example after a change here: its settings, or its refusal.
    fn after(&self, change: impl FnOnce(&mut Value)) -> Result<String, String> {
        let mut example = SCHEMA["examples"][0].clone();
        change(example.pointer_mut(&self.pointer).unwrap());
        match Settings::from_json(&example.to_string()) {
            Ok(settings) => Ok(format!("{settings:?}")),
            Err(problems) => Err(problems[0].to_string()),
        }
    }

    fn set_to(&self, value: &Value) -> Result<String, String> {
        self.after(|here| *here = value.clone())
    }

    fn without(&self, name: &str) -> Result<String, String> {
        self.after(|here| drop(here.as_object_mut().unwrap().remove(name)))
    }
}

/// The names in a refusal that ends "expected one of `a`, `b`", "expected `a` or `b`" or "one of a, b".
fn offered(refusal: &str) -> Vec<&str> {
    let cut = refusal.rsplit_once("one of ");
    let (_, list) = cut.or(refusal.rsplit_once("expected ")).unwrap();
    let words = list.split([' ', ',', '`']);
    sorted(words.filter(|word| !matches!(*word, "" | "or" | "of")))
}

#[test]
fn the_example_is_valid_and_shows_every_property() {
    let places = places();
    let identity = |place: &Place, name: &str| (place.schema.to_string(), name.to_owned());
    let mut shown = BTreeSet::new();
    for place in &places {
        let members = place.value.as_object().into_iter().flatten();
        shown.extend(members.map(|(name, _)| identity(place, name)));
    }
    for place in &places {
        place.set_to(place.value).unwrap();
        for name in properties(place.schema) {
            let pointer = format!("{}/{name}", place.pointer);
            assert!(shown.contains(&identity(place, name)), "{pointer}");
            let property = resolved(&place.schema["properties"][name]);
            assert!(property["description"].is_string(), "{pointer}");
        }
    }
}

#[test]
fn the_properties_are_the_fields_that_the_policy_knows() {
    for place in places().iter().filter(|place| place.value.is_object()) {
        let answer = place.after(|here| here["unheard"] = json!("of"));
        let is_open = place.schema["additionalProperties"] != false;
        assert_eq!(answer.is_ok(), is_open, "{}", place.pointer);
        if let Err(refusal) = answer {
            assert_eq!(offered(&refusal), properties(place.schema));
        }
    }
}

#[test]
fn what_is_required_is_what_the_policy_misses() {
    for place in places() {
        let is_missed = |name: &&str| {
            let answer = place.without(name);
            answer.is_err_and(|refusal| refusal.contains("missing field"))
        };
        let missed = properties(place.schema).into_iter().filter(is_missed);
        let required = texts(&place.schema["required"]);
        assert_eq!(sorted(missed), required, "{}", place.pointer);
    }
}

#[test]
fn the_choices_are_those_that_the_policy_offers() {
    for place in places().iter().filter(|place| place.value.is_string()) {
        let choices = texts(&place.schema["enum"]);
        match place.set_to(&json!("unheard")) {
            Err(refusal) if refusal.contains("unknown") => {
                let mut offered = offered(&refusal);
                // A request may have this operation, but a rule that lists it is refused.
                offered.retain(|choice| *choice != "CONNECT");
                assert_eq!(offered, choices);
            }
            _ => assert_eq!(choices, [""; 0], "{}", place.pointer),
        }
    }
}

#[test]
fn the_types_are_those_that_the_policy_takes() {
    for place in places() {
        let own = match place.value {
            Value::Object(_) => "object",
            Value::Array(_) => "array",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "integer",
            _ => "string",
        };
        if place.schema["type"] == json!([own, "null"]) {
            let refusal = place.set_to(&Value::Null).err().unwrap_or_default();
            assert!(!refusal.contains("invalid type"), "{refusal}");
        } else if place.schema["type"] == json!([own, "array"]) {
            assert_eq!(
                place.set_to(&json!([place.value])),
                place.set_to(place.value)
            );
        } else {
            assert_eq!(place.schema["type"], own, "{}", place.pointer);
        }
    }
}

#[test]
fn a_default_is_what_leaving_the_property_out_gives() {
    for place in places() {
        for name in properties(place.schema) {
            if let Some(default) = place.schema["properties"][name].get("default") {
                let stated = place.after(|here| here[name] = default.clone());
                assert_eq!(stated, place.without(name), "{name}");
            }
        }
    }
}
