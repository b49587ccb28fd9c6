//! A selector as settings write it. Unlike k8s-openapi's type, this one refuses a misspelt key,
//! which would otherwise select everything.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::requirement::{Requirement, Test};
use crate::language::decoding::{maps, or_default};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = "a selector with matchLabels or matchExpressions")]
pub(super) struct LabelSelector {
    #[serde(default, deserialize_with = "or_default")]
    match_labels: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "maps")]
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a key, an operator and values")]
struct Expression {
    key: String,
    operator: Operator,
    #[serde(default, deserialize_with = "or_default")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(variant_identifier, expecting = "In, NotIn, Exists or DoesNotExist")]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    pub fn requirements(self) -> Result<Vec<Requirement>, &'static str> {
        let labels = self.match_labels.into_iter().map(|(key, value)| {
            let test = Test::In(vec![value]);
            Ok(Requirement { key, test })
        });
        let expressions = self.match_expressions.into_iter().map(requirement);
        labels.chain(expressions).collect()
    }
}

fn requirement(expression: Expression) -> Result<Requirement, &'static str> {
    let Expression { key, values, .. } = expression;
    let test = match (expression.operator, values.is_empty()) {
        (Operator::In, false) => Test::In(values),
        (Operator::NotIn, false) => Test::NotIn(values),
        (Operator::Exists, true) => Test::Exists,
        (Operator::DoesNotExist, true) => Test::DoesNotExist,
        (_, true) => return Err("the operators In and NotIn need values"),
        (_, false) => return Err("the operators Exists and DoesNotExist take no values"),
    };
    Ok(Requirement { key, test })
}
