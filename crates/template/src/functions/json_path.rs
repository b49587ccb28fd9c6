//! `jsonPath`: kubectl's JSONPath over a template's values.

use inlay_budget::Budget;
use inlay_json::{Json, JsonPath, Tree};

use super::Context;
use crate::error::{Error, Result};
use crate::value::{Data, LIST_SIZE, Str, Value};

functions! {
    "jsonPath" => json_path: self_charging + selecting,
}

/// The memory of an expression's steps, for each of its bytes.
const SIZE_PER_BYTE: usize = 32;

fn json_path(context: &Context, expression: Str, value: Value) -> Result<Value> {
    let budget = &context.budget;
    budget.allocate(LIST_SIZE + expression.len().saturating_mul(SIZE_PER_BYTE))?;
    let path = expression
        .as_str()
        .and_then(|text| JsonPath::parse(text).ok());
    let path = path.ok_or_else(|| {
        Error::evaluation("the expression is not a JSONPath such as .spec.containers[*].image")
    })?;
    let found = path.select(&Node(value), budget);
    budget.check()?;
    let found = found.map_err(|error| Error::evaluation(error.to_string()))?;
    Ok(Value::list(found.into_iter().map(|node| node.0).collect()))
}

#[derive(Clone)]
struct Node(Value);

impl Node {
    fn part(&self, value: Value, budget: &Budget) -> Self {
        Self(value.inheriting(&self.0.provenance(budget), budget))
    }
}

impl Tree for Node {
    fn member(&self, key: &str, budget: &Budget) -> Result<Option<Self>, inlay_json::Error> {
        if let Some(map) = self.0.as_map() {
            map.charge_search(key.as_bytes(), budget)?;
        }
        Ok(self.0.get(key).map(|value| self.part(value, budget)))
    }

    fn member_values(&self, budget: &Budget) -> Result<Vec<Self>, inlay_json::Error> {
        let entries = self.0.as_map().map(|map| map.entries(budget)).transpose()?;
        let values = entries.into_iter().flatten();
        Ok(values.map(|(_, value)| self.part(value, budget)).collect())
    }

    fn list_items(&self, budget: &Budget) -> Result<Vec<Self>, inlay_json::Error> {
        let items = self.0.as_list().map_or(&[][..], |list| list.items());
        Ok(items
            .iter()
            .map(|it| self.part(it.clone(), budget))
            .collect())
    }

    fn is_null(&self) -> bool {
        self.0.is_nil()
    }

    fn scalar(&self) -> Option<Json> {
        let value: serde_json::Value = match &self.0.0 {
            Data::String(text) => text.as_str()?.into(),
            Data::Bool(truth) => (*truth).into(),
            Data::Float(number) => (*number).into(),
            _ => i64::try_from(self.0.as_integer()?).ok()?.into(),
        };
        Some(Json::from(&value))
    }
}
