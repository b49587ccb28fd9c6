//! The Secret whose key authenticates receipts. The policy reads it, and no template does.

use data_encoding::BASE64;
use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Reference;

use super::reader::{Found, Reader};
use crate::object::metadata::text_at;
use crate::problem::Problem;

/// The present key, and the one before a rotation.
const ENTRIES: [&str; 2] = ["key", "previous"];
const SHORTEST_KEY: usize = 32;

pub(super) struct KeySecret(pub Reference);

impl KeySecret {
    /// The keys, the present one first. A failure gives none, so it stops only the following.
    pub fn read(&self, reader: &mut Reader<'_>) -> Vec<Vec<u8>> {
        let Ok(Ok(Found::Object(secret))) = reader.fetch(&self.0) else {
            return Vec::new();
        };
        let key = |entry| {
            let encoded = text_at(&secret, ["data", entry], reader.budget()).ok()?;
            BASE64
                .decode(encoded.as_bytes())
                .ok()
                .filter(|key| key.len() >= SHORTEST_KEY)
        };
        ENTRIES.into_iter().map_while(key).collect()
    }

    pub fn is_named_by(&self, read: &Reference) -> bool {
        read.is_secret() && read.namespace == self.0.namespace && read.name == self.0.name
    }

    pub fn is(&self, secret: &Json, namespace: &str, budget: &Budget) -> Result<bool, Problem> {
        Ok(namespace == self.0.namespace
            && text_at(secret, ["metadata", "name"], budget)? == self.0.name)
    }

    /// A list of Secrets, without this one.
    pub fn remove_from(&self, secrets: &[Json], budget: &Budget) -> Result<Found, Problem> {
        let mut others = Vec::with_capacity(secrets.len());
        for secret in secrets {
            if !self.is(
                secret,
                &text_at(secret, ["metadata", "namespace"], budget)?,
                budget,
            )? {
                others.push(secret.clone());
            }
        }
        Ok(Found::List(others.into()))
    }
}
