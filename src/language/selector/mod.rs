//! Label selectors, as [Kubernetes defines them](https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#label-selectors).

mod requirement;
mod structured;
mod text;

use inlay_budget::Budget;
use inlay_json::Json;
use serde::Deserialize;

use crate::object::metadata;
use crate::problem::Problem;
use inlay_kubernetes::names::{is_label_value, is_qualified_name};
use requirement::Requirement;
use structured::LabelSelector;

/// Requirements on labels or annotations that must all hold. With none, everything matches.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(try_from = "LabelSelector")]
pub struct Selector(Vec<Requirement>);

impl TryFrom<LabelSelector> for Selector {
    type Error = &'static str;

    fn try_from(selector: LabelSelector) -> Result<Self, Self::Error> {
        selector.requirements().map(Self)
    }
}

impl Selector {
    /// Reads selectors as `kubectl --selector` takes them, which must all hold.
    pub(crate) fn parse(texts: &[&str], budget: &Budget) -> Result<Self, Problem> {
        let selector = Self(text::requirements(texts, budget)?);
        match selector.bad_key().or(selector.bad_label_value()) {
            Some(_) => Err(text::malformed()),
            None => Ok(selector),
        }
    }

    /// Whether the selector has no requirements, and so matches everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Tests the `labels` or the `annotations` of an object.
    pub fn matches(&self, object: &Json, map: &str, budget: &Budget) -> Result<bool, Problem> {
        for Requirement { key, test } in &self.0 {
            let map = metadata::field(object, map, budget)?;
            let value = map.map(|map| map.get(key, budget)).transpose()?.flatten();
            budget.scan(value.map_or(0, Json::size))?;
            budget.steps(4 + test.values().len())?;
            if !test.passes(value.and_then(Json::as_str).as_deref()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the first key that is not a valid label or annotation key.
    pub(crate) fn bad_key(&self) -> Option<&str> {
        let mut keys = self.0.iter().map(|requirement| requirement.key.as_str());
        keys.find(|key| !is_qualified_name(key))
    }

    /// Returns the first value that is not a valid label value.
    pub(crate) fn bad_label_value(&self) -> Option<&str> {
        let values = self.0.iter().flat_map(|each| each.test.values());
        values
            .map(String::as_str)
            .find(|value| !is_label_value(value))
    }
}
