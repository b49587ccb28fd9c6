//! Lets the policy recognise the receipts that it has written itself.
//!
//! A receipt can also reach an object while the policy is away. The controller's runs have no
//! requester to answer for them, so they take an author only from a receipt with a valid `mac`.

use data_encoding::BASE64URL_NOPAD;
use hmac::{Hmac, KeyInit, Mac};
use inlay_budget::Budget;
use inlay_json::Json;
use sha2::Sha256;

use super::receipt::Receipt;
use crate::object::metadata::text_at;
use crate::problem::Problem;
use crate::render::Renderer;

/// The keys, and the object that a receipt is bound to.
pub(super) struct Authenticator {
    /// The present one first.
    keys: Vec<Vec<u8>>,
    object: String,
}

impl Authenticator {
    /// It has no keys if the settings name no controller.
    pub fn new(
        renderer: &mut Renderer<'_>,
        object: &Json,
        budget: &Budget,
    ) -> Result<Self, Problem> {
        let request = renderer.request;
        let name = text_at(object, ["metadata", "name"], budget)?;
        // A name that is yet to be generated cannot be bound to, and a new object has no UID yet.
        if name.is_empty() || renderer.settings.controller.is_none() {
            return Ok(Self {
                keys: Vec::new(),
                object: String::new(),
            });
        }
        let object = serde_json::json!([
            request.kind.group,
            request.kind.kind,
            request.home_namespace(),
            name
        ]);
        Ok(Self {
            keys: renderer.gate.receipt_keys(),
            object: object.to_string(),
        })
    }

    pub fn has_key(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn sign(&self, receipt: &Receipt) -> Option<String> {
        let mac = self.mac(self.keys.first()?, receipt)?;
        Some(BASE64URL_NOPAD.encode(&mac.finalize().into_bytes()))
    }

    pub fn verifies(&self, receipt: &Receipt) -> bool {
        let Some(Ok(tag)) = receipt
            .mac
            .as_ref()
            .map(|mac| BASE64URL_NOPAD.decode(mac.as_bytes()))
        else {
            return false;
        };
        let mut macs = self.keys.iter().filter_map(|key| self.mac(key, receipt));
        macs.any(|mac| mac.verify_slice(&tag).is_ok())
    }

    fn mac(&self, key: &[u8], receipt: &Receipt) -> Option<Hmac<Sha256>> {
        let mac = Hmac::<Sha256>::new_from_slice(key).ok()?;
        Some(
            mac.chain_update(&self.object)
                .chain_update("\n")
                .chain_update(receipt.rights_text()),
        )
    }
}
