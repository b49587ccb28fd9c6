//! Finds names in an object that hold a token of `replace`, and that it leaves as they are.

use std::collections::BTreeSet;

use inlay_patch::token;
use inlay_policy::settings::Annotations;
use inlay_yaml::Content;
use serde_json::Value;

use crate::input::{Document, Place};
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;
use crate::templates::outline::{Outline, text_of};

/// Checks the tokens that `template` spells out. Computed tokens cannot be known here.
pub(crate) fn near_misses(
    template: &str,
    object: &Document,
    keys: &Annotations,
) -> Vec<Diagnostic> {
    let outline = Outline::of(template);
    let Some(Content::Mapping(entries)) = outline.tree.as_ref().map(|tree| &tree.content) else {
        return Vec::new();
    };
    let is_written = |span: &std::ops::Range<usize>| {
        template.get(span.clone()) == outline.text.get(span.clone())
    };
    let tokens = entries.iter().map(|entry| &entry.key);
    let tokens = tokens.filter(|key| is_written(&key.span));
    let mut search = Search {
        tokens: tokens.map(text_of).collect(),
        keys,
        is_secret: object.value.is("", "Secret"),
        seen: BTreeSet::new(),
        findings: Vec::new(),
    };
    for (key, value) in object.value.as_object().into_iter().flatten() {
        let is_base64 = key == "binaryData" || (search.is_secret && key == "data");
        if !is_base64 && !["apiVersion", "kind", "status"].contains(&key.as_str()) {
            search.value(value, &object.place.child(key));
        }
    }
    search.findings
}

struct Search<'a> {
    tokens: Vec<&'a str>,
    keys: &'a Annotations,
    is_secret: bool,
    seen: BTreeSet<String>,
    findings: Vec<Diagnostic>,
}

impl Search<'_> {
    fn value(&mut self, value: &Value, place: &Place) {
        match value {
            Value::String(text) => self.text(text, place),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, &place.child(index));
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    if !key.starts_with(&self.keys.key) {
                        let place = place.child(key);
                        self.text(key, &place);
                        self.value(member, &place);
                    }
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str, place: &Place) {
        for (token, name) in token::near_misses(text, &self.tokens) {
            if self.seen.insert(name.to_owned()) {
                let name = if self.is_secret {
                    "a longer name"
                } else {
                    name
                };
                let warning = Diagnostic::warning(format!(
                    "the token {token} is part of {name}, where it is not replaced; a token such as \
                     __{token}__ is never mistaken"
                ));
                self.findings.push(warning.at(place.location()));
            }
        }
    }
}
