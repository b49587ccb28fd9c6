//! Finds the defaults that would conflict with the object's own fields.
//!
//! Schemas do not describe these conflicts. `cluster-tests/conflicts.bats` checks these tables
//! against the API server.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::{Map, Value};

use self::Other::{Lacks, OneOf, Unset};
use crate::identity::{Identity, Item, equal};
use crate::node::{Fields, Node, Scalar, charge_list};
use crate::schema::Shape;
use crate::{Error, Schema};

/// Groups of mutually exclusive fields.
const ALTERNATIVES: [&[&str]; 6] = [
    &["value", "valueFrom"],
    &[
        "configMapKeyRef",
        "fieldRef",
        "fileKeyRef",
        "resourceFieldRef",
        "secretKeyRef",
    ],
    &["exec", "grpc", "httpGet", "sleep", "tcpSocket"],
    &["maxUnavailable", "minAvailable"],
    &["subPath", "subPathExpr"],
    &["resourceClaimName", "resourceClaimTemplateName"],
];

/// What another field must be.
enum Other {
    /// One of these values. The empty string stands for an unset field.
    OneOf(&'static [&'static str]),
    /// Neither this text, nor a list that holds it.
    Lacks(&'static str),
    Unset,
}

const LOAD_BALANCER: Other = OneOf(&["LoadBalancer"]);
const INDEXED: Other = OneOf(&["Indexed"]);
const NOT_WINDOWS: Other = Lacks("windows");
const NOT_TRUE: Other = Lacks("true");
const NOT_FALSE: Other = Lacks("false");

/// Each row is a field of a built-in type, the value to which the row applies (`None` for any),
/// another field, and what that other field must be.
#[rustfmt::skip]
const NEEDS: &[(&str, Option<bool>, &str, Other)] = &[
    ("allocateLoadBalancerNodePorts", None, "type", LOAD_BALANCER),
    ("allowPrivilegeEscalation", Some(false), "capabilities.add", Lacks("CAP_SYS_ADMIN")),
    ("allowPrivilegeEscalation", Some(false), "privileged", NOT_TRUE),
    ("backoffLimitPerIndex", None, "completionMode", INDEXED),
    ("externalTrafficPolicy", None, "type", OneOf(&["LoadBalancer", "NodePort"])),
    ("hostIPC", Some(true), "hostUsers", NOT_FALSE),
    ("hostNetwork", Some(true), "hostUsers", NOT_FALSE),
    ("hostPID", Some(true), "hostUsers", NOT_FALSE),
    ("hostPID", Some(true), "shareProcessNamespace", NOT_TRUE),
    ("hostUsers", Some(false), "hostIPC", NOT_TRUE),
    ("hostUsers", Some(false), "hostNetwork", NOT_TRUE),
    ("hostUsers", Some(false), "hostPID", NOT_TRUE),
    ("hostUsers", None, "os.name", NOT_WINDOWS),
    ("ipFamilies", None, "type", Lacks("ExternalName")),
    ("ipFamilyPolicy", None, "type", Lacks("ExternalName")),
    ("loadBalancerClass", None, "type", LOAD_BALANCER),
    ("loadBalancerSourceRanges", None, "type", LOAD_BALANCER),
    ("localhostProfile", None, "type", OneOf(&["Localhost"])),
    ("maxFailedIndexes", None, "completionMode", INDEXED),
    ("name", None, "number", Unset),
    ("nodeName", None, "schedulingGates", Unset),
    ("number", None, "name", Unset),
    ("privileged", Some(true), "allowPrivilegeEscalation", NOT_FALSE),
    ("recursiveReadOnly", None, "readOnly", OneOf(&["true"])),
    ("resource", None, "service", Unset),
    ("rollingUpdate", None, "type", OneOf(&["RollingUpdate", ""])),
    ("schedulingGates", None, "nodeName", Unset),
    ("service", None, "resource", Unset),
    ("shareProcessNamespace", Some(true), "hostPID", NOT_TRUE),
    ("shareProcessNamespace", None, "os.name", NOT_WINDOWS),
    ("successPolicy", None, "completionMode", INDEXED),
];

/// A field that marks a type as a reference, and the fields that say what it refers to.
const SOURCES: [(&str, &[&str]); 7] = [
    ("claimName", &["claimName"]),
    ("devicePath", &["name"]),
    ("mountPath", &["name"]),
    ("nodePublishSecretRef", &["driver"]),
    ("optional", &["key", "name", "secretName"]),
    ("path", &["path", "server"]),
    ("pullPolicy", &["reference"]),
];

/// Whether the map refers to a different source than the defaults do, so they do not apply to it.
pub(super) fn names_another_source(
    fields: &Fields,
    defaults: &Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<bool, Error> {
    if fields.is_empty() {
        return Ok(false);
    }
    budget.steps(2 * SOURCES.len())?;
    for (marker, names) in SOURCES {
        // In a custom resource, only a volume mount can be recognised by its field names.
        if schema.is_custom() && marker != "mountPath" {
            continue;
        }
        for name in names {
            if let (Some(own), Some(default)) = (fields.get(name), defaults.get(*name))
                && own.kind() == Kind::String
                && default.is_string()
                && schema.declares(marker)
                && !equal(own, &Node::Given(default), budget)?
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether the API server would refuse the default for `key` beside the object's `fields`.
pub(super) fn is_excluded(
    key: &str,
    fields: &Fields,
    defaults: &Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<bool, Error> {
    budget.steps(NEEDS.len() / 4)?;
    let value = defaults.get(key).and_then(Value::as_bool);
    let needs = NEEDS.iter().filter(|need| need.0 == key);
    for (_, _, path, other) in needs.filter(|need| need.1.is_none() || need.1 == value) {
        let (first, second) = path.split_once('.').unwrap_or((path, ""));
        if schema.is_custom() || !schema.declares(key) || !schema.declares(first) {
            continue;
        }
        let own = texts(fields.get(first), second, budget)?;
        let default = defaults.get(first).map(Node::Given);
        let default = texts(default.as_ref(), second, budget)?;
        let holds = |text: &str| own.iter().any(|it| it == text);
        // Defaults that contradict each other are left for the API server to refuse.
        let fits = match other {
            OneOf(allowed) => {
                allowed.contains(&own.first().or(default.first()).map_or("", String::as_str))
            }
            Lacks(text) => !holds(text),
            Unset => own.is_empty(),
        };
        if !fits {
            return Ok(true);
        }
    }
    has_alternative(fields, key, schema, budget)
}

/// The value of a field, or of its `member`, as text. A list gives one text for each item.
fn texts(field: Option<&Node>, member: &str, budget: &Budget) -> Result<Vec<String>, Error> {
    let value = match field {
        Some(field) if !member.is_empty() => {
            field.member(member, budget)?.map(|it| it.into_owned())
        }
        field => field.cloned(),
    };
    let values = match value {
        Some(list) if list.kind() == Kind::List => list.into_items(budget)?,
        value => value.into_iter().collect(),
    };
    let mut texts = Vec::new();
    for value in values {
        texts.extend(match value.scalar(budget)? {
            Some(Scalar::Null) => None,
            Some(Scalar::String(text)) => Some(text.into_owned()),
            Some(Scalar::Boolean(truth)) => Some(truth.to_string()),
            _ => Some(String::new()),
        });
    }
    Ok(texts)
}

/// Whether the object has a field that excludes `key`, as `valueFrom` excludes `value`.
fn has_alternative(
    fields: &Fields,
    key: &str,
    schema: &Schema,
    budget: &Budget,
) -> Result<bool, Error> {
    let is_set = |name: &str| fields.get(name).is_some_and(|it| it.kind() != Kind::Null);
    if let Some(group) = ALTERNATIVES.iter().find(|group| group.contains(&key)) {
        let names = schema.field_names();
        budget.steps(names.len())?;
        // An env var with an empty value arrives with only its name, so it counts as set.
        let is_variable = group.contains(&"valueFrom") && names.contains(&"valueFrom");
        let is_taken = (is_variable && is_set("name"))
            || group.iter().any(|it| is_set(it) && names.contains(it));
        return Ok(names.contains(&key) && is_taken);
    }
    // A volume has a name and one source.
    let is_source = |name: &str| schema.field(name).shape() == Shape::Map;
    if !(is_set("name") && is_source("emptyDir") && is_source("hostPath") && is_source(key)) {
        return Ok(false);
    }
    budget.steps(fields.len())?;
    Ok(fields.keys().any(|name| is_set(name) && is_source(name)))
}

/// Maps each port name to its item's identity. Empty unless `items` are ports.
pub(super) fn port_names(
    items: &[Item],
    schema: &Schema,
    budget: &Budget,
) -> Result<BTreeMap<String, Identity>, Error> {
    let mut ports = BTreeMap::new();
    if schema.declares("protocol") {
        charge_list(items.len(), budget)?;
        for Item { identity, node } in items {
            let names = texts(Some(node), "name", budget)?;
            ports.extend(names.into_iter().map(|name| (name, identity.clone())));
        }
    }
    Ok(ports)
}
