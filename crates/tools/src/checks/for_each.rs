//! Finds a `forEach` that no object of its kinds can match. Its checks would admit everything.

use inlay_budget::Budget;
use inlay_json::{Error, Json, JsonPath, Tree};
use inlay_kubernetes::GroupVersionKind;
use inlay_patch::{Expects, Schema, is_built_in_group};
use inlay_policy::settings::EACH_CONTAINER;

use crate::input::Document;
use crate::objects::fields::Fields;
use crate::policy::LocatedRule;

/// What `containers` stands for, in a Pod and in each built-in workload.
const CONTAINERS: [&str; 4] = [
    ".spec.containers",
    ".template.spec.containers",
    ".spec.template.spec.containers",
    ".spec.jobTemplate.spec.template.spec.containers",
];

/// A schema as a tree in which every field is set, and each list has one item. `None` is a place
/// of which nothing is known.
#[derive(Clone)]
struct Fullest(Option<Schema>);

/// Why the rule's `forEach` matches nothing. `objects` may hold the CRDs of its kinds.
pub(super) fn never_matches(rule: &LocatedRule<'_>, objects: &[&Document]) -> Option<String> {
    let expression = rule.rule.for_each.as_deref()?;
    // Recursive descent (`..`) would never end, and a subresource may have a kind of its own.
    if expression.contains("..") || !rule.target.subresource().is_empty() {
        return None;
    }
    let paths = match expression {
        EACH_CONTAINER => CONTAINERS.map(str::to_owned).into(),
        _ => vec![with_every_item(expression)],
    };
    let mut names = Vec::new();
    // In a pod template, the rule sees a Pod.
    for target in rule.kinds.iter().filter(|it| it.pod_template.is_none()) {
        let crds = if expression == EACH_CONTAINER {
            &[]
        } else {
            objects
        };
        let root = Fullest(Some(schema_of(&target.kind, crds)?));
        for path in &paths {
            let found = JsonPath::parse(path).ok()?.select(&root, &Budget::new());
            found.ok().filter(Vec::is_empty)?;
        }
        names.push(target.kind.kind.as_str());
    }
    Some(format!(
        "the schema of {} has nothing at {expression}, so the rule never runs",
        names.join(" and of ")
    ))
}

fn schema_of(kind: &GroupVersionKind, objects: &[&Document]) -> Option<Schema> {
    if is_built_in_group(&kind.group) {
        return Schema::built_in(&kind.api_version(), &kind.kind);
    }
    let mut crds = objects.iter().map(|object| &object.value);
    let crd = crds.find(|crd| {
        crd.is_crd() && kind.is(crd.text("/spec/group"), crd.text("/spec/names/kind"))
    })?;
    Schema::from_crd(&Json::from(crd), &kind.version, &Budget::new()).ok()?
}

/// The path with `[*]` for each index, slice and filter. A quoted key stays.
fn with_every_item(path: &str) -> String {
    let (mut result, mut inside, mut depth, mut quote) = (String::new(), String::new(), 0, None);
    for c in path.chars() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            (None, '[') => depth += 1,
            (None, ']') => depth -= 1,
            _ => {}
        }
        inside.push(c);
        if depth == 0 {
            let is_selection =
                inside.starts_with('[') && !inside.starts_with("['") && !inside.starts_with("[\"");
            result.push_str(if is_selection { "[*]" } else { &inside });
            inside.clear();
        }
    }
    result
}

impl Fullest {
    /// The child that `step` gives, or `None` if the schema rules out a `container` or that child.
    fn step(&self, container: Expects, step: impl Fn(&Schema) -> Option<Schema>) -> Option<Self> {
        let Some(schema) = self
            .0
            .as_ref()
            .filter(|it| it.expects() != Expects::Anything)
        else {
            return Some(Self(None));
        };
        let next = (schema.expects() == container).then(|| step(schema))?;
        (!next.as_ref().is_some_and(Schema::is_unknown)).then_some(Self(next))
    }
}

impl Tree for Fullest {
    fn member(&self, key: &str, _: &Budget) -> Result<Option<Self>, Error> {
        Ok(self.step(Expects::Map, |schema| Some(schema.field(key))))
    }

    fn member_values(&self, _: &Budget) -> Result<Vec<Self>, Error> {
        Ok(Vec::from_iter(self.step(Expects::Map, |_| None)))
    }

    fn list_items(&self, _: &Budget) -> Result<Vec<Self>, Error> {
        Ok(Vec::from_iter(
            self.step(Expects::List, |schema| Some(schema.item())),
        ))
    }

    fn scalar(&self) -> Option<Json> {
        None
    }

    fn is_null(&self) -> bool {
        false
    }
}
