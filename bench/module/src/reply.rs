//! What a module answered.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::timing::Sample;

#[derive(Deserialize)]
pub struct Reply {
    pub accepted: bool,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    warnings: Vec<String>,
    mutated_object: Option<IgnoredAny>,
}

impl Reply {
    /// Fails unless the reply is a yes, or a no with its reason.
    pub fn of(sample: &Sample) -> Result<Self> {
        let reply: Self = serde_json::from_slice(&sample.reply).context("a malformed reply")?;
        ensure!(
            reply.accepted || !reply.message.is_empty(),
            "a refusal with no message"
        );
        Ok(reply)
    }

    /// The limit that refused the request, or that dropped its patch with a warning.
    pub fn limit(&self) -> Option<String> {
        if self.message.contains("too large to be updated later") {
            return Some("update size limit".to_owned());
        }
        if self.message.contains("the annotations would take more") {
            return Some("annotations limit".to_owned());
        }
        let mut said = self.warnings.iter().chain([&self.message]);
        let (before, _) = said.find_map(|text| text.split_once(" limit exceeded"))?;
        Some(format!("{} limit", before.rsplit(": ").next()?))
    }

    pub fn summary(&self) -> String {
        let answer = match (self.accepted, self.mutated_object) {
            (false, _) => "refused",
            (true, Some(_)) => "patched",
            (true, None) => "unchanged",
        };
        self.limit().unwrap_or_else(|| answer.into())
    }
}
