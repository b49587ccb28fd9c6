//! Helm's YAML functions, which go through JSON as Kubernetes does.

use super::Context;
use super::json::{self, Style};
use crate::error::{Error, Result};
use crate::value::{List, ListType, Map, MapType, Str, Value};
use crate::{PieceKind, Serialiser};

functions! {
    "toYaml" => to_yaml: plain,
    "fromYaml" => from_yaml: plain,
    "fromYamlArray" => from_yaml_array: plain,
}

fn to_yaml(context: &Context, value: Value) -> Result<Str> {
    let text = json::or_empty(context, write(context, &value))?;
    Ok(text.marked(PieceKind::Serialised(Serialiser::Yaml)))
}

fn from_yaml(context: &Context, text: Str) -> Result<Value> {
    json::map_or_error(
        context,
        "fromYaml",
        read(context, &text),
        Map::new(MapType::Any),
    )
}

fn from_yaml_array(context: &Context, text: Str) -> Result<Value> {
    json::list_or_error(
        context,
        "fromYamlArray",
        read(context, &text),
        List::new(ListType::Any, Vec::new()),
    )
}

fn write(context: &Context, value: &Value) -> Result<Str> {
    let tree = json::parse(
        &json::encode(context, value, Style::Raw)?.to_str_lossy(),
        &context.budget,
    )?;
    let text = match context.formatting.keeps_values_exact {
        true => inlay_yaml::to_exact_string(&tree, &context.budget),
        false => inlay_yaml::to_string(&tree, &context.budget),
    };
    let text = text.map_err(failure)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

fn read(context: &Context, text: &Str) -> Result<Value> {
    let text = text
        .as_str()
        .ok_or_else(|| Error::evaluation("the text is not valid UTF-8"))?;
    let Some(document) = inlay_yaml::parse_first(text, &context.budget).map_err(failure)? else {
        return Ok(Value::nil());
    };
    let tree = document
        .to_json(&context.budget)
        .map_err(|error| failure(error.located(text)))?;
    Ok(json::from_tree(&tree, context)?)
}

fn failure(error: inlay_yaml::Error) -> Error {
    error.limit().map_or_else(
        || Error::evaluation(format!("invalid YAML: {error}")),
        Error::from,
    )
}
