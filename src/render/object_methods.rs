//! `.Object`, `.GetName` and the other methods of Go's `Unstructured`.
//! Under patch-operator, dot has that type, so templates written for it call these methods.

use inlay_budget::Budget;
use inlay_template::Value;

use inlay_kubernetes::split_api_version;

/// The result of the method `name`, if there is one of that name.
pub(crate) fn call(object: &Value, name: &str, budget: &Budget) -> Option<Value> {
    let field = |key: &str| object.get("metadata")?.get(key);
    let strings = |key: &str| {
        field(key)
            .unwrap_or_else(Value::nil)
            .to_string_map(budget)
            .ok()
    };
    let items = |key: &str| field(key).unwrap_or_else(Value::nil).to_items(budget).ok();
    Some(match name {
        "Object" | "UnstructuredContent" => object.clone(),
        "GetAPIVersion" => text(object.get("apiVersion")),
        "GetKind" => text(object.get("kind")),
        "GetName" => text(field("name")),
        "GetGenerateName" => text(field("generateName")),
        "GetNamespace" => text(field("namespace")),
        "GetUID" => text(field("uid")),
        "GetResourceVersion" => text(field("resourceVersion")),
        "GetSelfLink" => text(field("selfLink")),
        "GetGeneration" => field("generation").unwrap_or_else(|| 0_i64.into()),
        "GetLabels" => strings("labels")?,
        "GetAnnotations" => strings("annotations")?,
        "GetFinalizers" => Value::list(items("finalizers")?),
        "GetOwnerReferences" => {
            let owners = items("ownerReferences")?;
            budget.allocate(owners.len().saturating_mul(1024)).ok()?;
            Value::list(owners.iter().map(owner_reference).collect())
        }
        "GetCreationTimestamp" => timestamp(field("creationTimestamp"))
            .unwrap_or_else(|| "0001-01-01 00:00:00 +0000 UTC".into()),
        "GetDeletionTimestamp" => timestamp(field("deletionTimestamp")).unwrap_or_else(Value::nil),
        "GetDeletionGracePeriodSeconds" => {
            field("deletionGracePeriodSeconds").unwrap_or_else(Value::nil)
        }
        "GroupVersionKind" => group_version_kind(object, budget)?,
        "GetObjectKind" => Value::map([("GroupVersionKind", group_version_kind(object, budget)?)]),
        "IsList" => object.get("items").is_some().into(),
        _ => return None,
    })
}

/// Go's getters give the empty string for what is absent.
fn text(value: Option<Value>) -> Value {
    let value = value.filter(|value| value.type_name() == "string");
    value.unwrap_or_else(|| "".into())
}

fn owner_reference(owner: &Value) -> Value {
    let flag = |key: &str| owner.get(key).unwrap_or_else(Value::nil);
    Value::map([
        ("APIVersion", text(owner.get("apiVersion"))),
        ("Kind", text(owner.get("kind"))),
        ("Name", text(owner.get("name"))),
        ("UID", text(owner.get("uid"))),
        ("Controller", flag("controller")),
        ("BlockOwnerDeletion", flag("blockOwnerDeletion")),
    ])
}

/// A time as Go prints it.
fn timestamp(value: Option<Value>) -> Option<Value> {
    let value = value?;
    let stamp = value.as_str().filter(|stamp| stamp.len() <= 40)?;
    let (day, time) = stamp.strip_suffix('Z')?.split_once('T')?;
    Some(format!("{day} {time} +0000 UTC").into())
}

fn group_version_kind(object: &Value, budget: &Budget) -> Option<Value> {
    let api_version = text(object.get("apiVersion"));
    let api_version = api_version.as_str()?;
    budget.allocate(512 + api_version.len()).ok()?;
    let (group, version) = split_api_version(api_version);
    Some(Value::map([
        ("Group", group.into()),
        ("Version", version.into()),
        ("Kind", text(object.get("kind"))),
    ]))
}
