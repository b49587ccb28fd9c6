//! Who a previewed request comes from.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const ADMINISTRATOR: &str = "admin";
/// The group that the API server allows everything, whatever RBAC says.
pub(super) const SUPERUSERS: &str = "system:masters";

/// A request's `userInfo`.
#[derive(Clone, Deserialize, Serialize)]
pub struct User {
    username: String,
    #[serde(default)]
    groups: Vec<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    extra: Map<String, Value>,
}

impl User {
    /// Adds the groups that the API server gives. With no name and no group, an administrator.
    pub fn new(name: Option<&str>, groups: &[String]) -> Self {
        let username = name.unwrap_or(ADMINISTRATOR).to_owned();
        let mut implied = Vec::new();
        if name.is_none() && groups.is_empty() {
            implied.push(SUPERUSERS.to_owned());
        }
        let account = username.strip_prefix("system:serviceaccount:");
        if let Some((namespace, _)) = account.and_then(|account| account.split_once(':')) {
            implied.push("system:serviceaccounts".to_owned());
            implied.push(format!("system:serviceaccounts:{namespace}"));
        }
        implied.push(match username.as_str() {
            "system:anonymous" => "system:unauthenticated".to_owned(),
            _ => "system:authenticated".to_owned(),
        });
        implied.retain(|group| !groups.contains(group));
        Self {
            username,
            groups: [groups, &implied].concat(),
            extra: Map::new(),
        }
    }
}
