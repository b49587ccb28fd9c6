//! Hides what was made from a Secret, by where the trace says that it stands.

use std::collections::BTreeSet;

use inlay_cluster::{LAST_APPLIED, Report};
use inlay_policy::trace::Trace;
use inlay_tools::objects::fields::Fields;
use serde_json::Value;

const MASK: &str = "***";
/// A Secret's own values. Tools keep copies of its data in its annotations.
const OF_A_SECRET: [&str; 3] = ["/data", "/stringData", "/metadata/annotations"];
/// A shorter value appears in other texts by chance, and masking it there would reveal it.
const SHORTEST_COPY: usize = 4;

/// The secret parts of one object, before and after a write.
pub struct Secrets {
    pointers: BTreeSet<String>,
    /// The secret values, longest first, so that no value is masked only in part.
    texts: Vec<String>,
}

impl Secrets {
    pub fn of(report: &Report) -> Self {
        let sides = Vec::from_iter(report.before.iter().chain(&report.after));
        Self::new(report.trace.as_ref(), &sides)
    }

    pub fn new(trace: Option<&Trace>, sides: &[&Value]) -> Self {
        let steps = trace.into_iter().flat_map(Trace::steps);
        let mut pointers = BTreeSet::from_iter(steps.flat_map(|step| &step.secret).cloned());
        let mut texts = Vec::new();
        for side in sides {
            let found = pointers.iter().filter_map(|pointer| side.pointer(pointer));
            found.for_each(|value| collect_texts(value, &mut texts));
        }
        texts.retain(|text| text.len() >= SHORTEST_COPY);
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        for side in sides {
            let own = OF_A_SECRET.iter().filter(|_| side.is("", "Secret"));
            for field in own {
                let keys = side.pointer(field).and_then(Value::as_object);
                let keys = keys.into_iter().flat_map(|map| map.keys());
                pointers.extend(keys.map(|key| format!("{field}/{}", escaped(key))));
            }
        }
        if !pointers.is_empty() {
            pointers.insert(format!("/metadata/annotations/{}", escaped(LAST_APPLIED)));
        }
        Self { pointers, texts }
    }

    /// Replaces each value as `kubectl diff` does, so that the diff shows only which fields change.
    pub fn mask(&self, before: &mut Value, after: &mut Value) {
        // A parent sorts before its children, which are gone once it is masked.
        for pointer in &self.pointers {
            let (old, new) = (before.pointer_mut(pointer), after.pointer_mut(pointer));
            let differs = old.is_some() && new.is_some() && old != new;
            for (value, side) in [(old, "before"), (new, "after")] {
                if let Some(value) = value {
                    *value = match differs {
                        true => format!("{MASK} ({side})").into(),
                        false => MASK.into(),
                    };
                }
            }
        }
        // An item may have moved in its list, or another webhook may have copied it.
        self.mask_copies(before);
        self.mask_copies(after);
    }

    fn mask_copies(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.without_copies(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.mask_copies(it)),
            Value::Object(map) => map.values_mut().for_each(|it| self.mask_copies(it)),
            _ => {}
        }
    }

    /// A text, such as a warning of the API server, without the values that it may quote.
    pub fn without_copies(&self, text: &str) -> String {
        let replace = |text: String, secret: &String| text.replace(secret, MASK);
        self.texts.iter().fold(text.to_owned(), replace)
    }
}

fn collect_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|it| collect_texts(it, texts)),
        Value::Object(map) => map.values().for_each(|it| collect_texts(it, texts)),
        _ => {}
    }
}

fn escaped(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn masked(secret: &[&str], mut before: Value, mut after: Value) -> (Value, Value) {
        let step = json!({"subject": {"rule": "r"}, "reason": "Matched", "secret": secret});
        let trace = json!({"policies": [{"version": "1", "steps": [step], "changed": true}]});
        let trace = Trace::parse(&trace.to_string()).unwrap();
        Secrets::new(Some(&trace), &[&before, &after]).mask(&mut before, &mut after);
        (before, after)
    }

    #[test]
    fn only_a_secrets_keys_and_their_changes_are_left() {
        let secret = |data: Value, copy: &str| json!({"apiVersion": "v1", "kind": "Secret", "data": data, "metadata": {"annotations": {"a/b": copy}}});
        let before = json!({"same": "YQ==", "changed": "Yg==", "removed": "Yw=="});
        let after = json!({"same": "YQ==", "changed": "ZA==", "added": "ZQ=="});
        let old = json!({"same": "***", "changed": "*** (before)", "removed": "***"});
        let new = json!({"same": "***", "changed": "*** (after)", "added": "***"});
        assert_eq!(
            masked(&[], secret(before, "b"), secret(after, "b")),
            (secret(old, "***"), secret(new, "***"))
        );
    }

    #[test]
    fn a_value_is_hidden_where_the_trace_says_and_wherever_it_is_copied() {
        let object = |password: &str, region: &str| json!({"env": [password, region], "url": format!("db://{password}@host")});
        let (old, new) = masked(&["/env/0"], object("hunter2", "eu"), object("horse", "us"));
        let hidden = |password: &str, region: &str| json!({"env": [password, region], "url": "db://***@host"});
        assert_eq!(
            (old, new),
            (hidden("*** (before)", "eu"), hidden("*** (after)", "us"))
        );
    }
}
