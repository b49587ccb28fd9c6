//! Keeps a Pod's or a pod template's labels matching its workload's selector.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::{metadata, path};
use crate::problem::Problem;

/// Restores from `before` each label whose patched value would stop matching the `workload`'s
/// selector. `labels` is the path of the label map. Also gives the restored labels' paths.
pub(crate) fn keep_selected(
    workload: &Json,
    labels: &str,
    before: &Json,
    mut patched: Json,
    budget: &Budget,
) -> Result<(Json, Vec<String>), Problem> {
    let mut kept = Vec::new();
    for requirement in requirements(workload, budget)? {
        let label = path::join(labels, &requirement.key);
        let earlier = path::find(before, &label, budget)?;
        if requirement.holds(earlier) && !requirement.holds(path::find(&patched, &label, budget)?) {
            patched = path::with(&patched, &label, earlier.cloned(), budget)?;
            kept.push(label);
        }
    }
    Ok((patched, kept))
}

struct Requirement<'j> {
    key: Cow<'j, str>,
    operator: Cow<'j, str>,
    values: &'j [Json],
}

impl Requirement<'_> {
    fn holds(&self, label: Option<&Json>) -> bool {
        let label = label.and_then(Json::as_str);
        let is_listed = label.is_some() && self.values.iter().any(|it| it.as_str() == label);
        match &*self.operator {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            _ => label.is_none(),
        }
    }
}

fn requirements<'j>(workload: &'j Json, budget: &Budget) -> Result<Vec<Requirement<'j>>, Problem> {
    let Some(selector) = workload.at(["spec", "selector"], budget)? else {
        return Ok(Vec::new());
    };
    budget.allocate(4 * selector.size())?;
    // A ReplicationController's selector is the labels themselves.
    let labels = selector.get("matchLabels", budget)?.unwrap_or(selector);
    let labels = labels.members(budget)?.into_iter().flat_map(Members::iter);
    let labels = labels.filter(|(_, value)| value.as_str().is_some());
    let mut all: Vec<_> = labels
        .map(|(key, value)| Requirement {
            key: (&**key).into(),
            operator: "In".into(),
            values: std::slice::from_ref(value),
        })
        .collect();
    for expression in metadata::items_at(selector, ["matchExpressions"], budget)? {
        all.push(Requirement {
            key: metadata::text_at(expression, ["key"], budget)?,
            operator: metadata::text_at(expression, ["operator"], budget)?,
            values: metadata::items_at(expression, ["values"], budget)?,
        });
    }
    Ok(all)
}
