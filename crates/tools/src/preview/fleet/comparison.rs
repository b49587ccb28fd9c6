//! What differs between two renderings of the manifests, as one cluster admits them.

use std::collections::BTreeMap;

use inlay_kubernetes::Reference;
use serde_json::Value;

use super::rendering::{Admitted, Rendering};
use crate::output::format::printable;
use crate::policy::Policy;
use crate::preview::Previewed;
use crate::simulate::changes::{changed_fields, without_bookkeeping};

const MASK: &str = "***";

/// A heading and the changed fields of each object that differs, unless it is now refused.
pub(super) fn changes(earlier: &Rendering, now: &Rendering, policies: &[&Policy]) -> Vec<String> {
    let (mut earlier, mut changes) = (by_name(earlier), Vec::new());
    for (name, object) in by_name(now) {
        let old = earlier.remove(&name);
        let comparison = Comparison {
            is_secret: object.is_secret || old.is_some_and(|it| it.is_secret),
            policies,
        };
        let old = old.map(|it| &it.result);
        changes.extend(comparison.of(old, &object.result));
        for made in &object.result.made_from_it {
            let mut namesakes = old.iter().flat_map(|it| &it.made_from_it);
            changes.extend(comparison.of(namesakes.find(|it| it.title == made.title), made));
        }
    }
    let removed = earlier.values().map(|it| printable(&it.result.title));
    changes.extend(removed.map(|title| format!("@@ {title} is removed\n")));
    changes
}

/// Objects with generated names, and any other namesakes, are paired in their order.
fn by_name(rendering: &Rendering) -> BTreeMap<(&Reference, &str, usize), &Admitted> {
    let (mut all, mut counts) = (BTreeMap::new(), BTreeMap::new());
    for object in &rendering.objects {
        let (name, title) = (&object.name, object.result.title.as_str());
        let count = counts.entry((name, title)).or_insert(0);
        *count += 1;
        all.insert((name, title, *count), object);
    }
    all
}

struct Comparison<'a> {
    is_secret: bool,
    policies: &'a [&'a Policy],
}

impl Comparison<'_> {
    fn of(&self, earlier: Option<&Previewed>, now: &Previewed) -> Option<String> {
        let after = now.admitted.as_ref()?;
        let (before, verb) = match earlier.map(|it| &it.admitted) {
            Some(Some(before)) if before == after => return None,
            Some(Some(before)) => (before, "changes"),
            Some(None) => (&Value::Null, "is no longer refused"),
            None => (&Value::Null, "is added"),
        };
        let [mut before, mut after] = [before, after]
            .map(|it| without_bookkeeping(it.clone(), self.policies.iter().copied()));
        if self.is_secret {
            mask(&mut before, &mut after);
        }
        let lines = changed_fields(&before, &after);
        (!lines.is_empty()).then(|| format!("@@ {} {verb}\n{lines}", printable(&now.title)))
    }
}

/// Leaves only the keys of maps, and whether a value differs.
fn mask(before: &mut Value, after: &mut Value) {
    match (before, after) {
        (before, after) if before == after => {}
        (Value::Object(before), Value::Object(after)) => {
            for (key, old) in before.iter_mut() {
                mask(old, after.get_mut(key).unwrap_or(&mut Value::Null));
            }
            for (_, new) in after.iter_mut().filter(|it| !before.contains_key(it.0)) {
                mask(&mut Value::Null, new);
            }
        }
        (before, after) => {
            hide(before, "before");
            hide(after, "after");
        }
    }
}

fn hide(value: &mut Value, side: &str) {
    match value {
        Value::Null => {}
        Value::Object(map) => map.values_mut().for_each(|it| hide(it, side)),
        _ => *value = format!("{MASK} ({side})").into(),
    }
}
