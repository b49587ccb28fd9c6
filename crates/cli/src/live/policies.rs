//! Inlay's policies as a cluster has them.

use anyhow::{Context, Result};
use inlay_cluster::Error;
use inlay_tools::fields::Fields;
use inlay_tools::policy::{Policy, is_inlay};
use serde_json::Value;

pub enum Installed {
    Found(Vec<Policy>),
    None,
    Forbidden,
}

impl Installed {
    /// Takes the answer to a list of all ClusterAdmissionPolicies.
    pub fn from_list(listed: Result<Vec<Value>, Error>) -> Result<Self> {
        let mut manifests = match listed {
            Err(error) if error.is_forbidden() => return Ok(Self::Forbidden),
            listed => listed.context("cannot list the ClusterAdmissionPolicies")?,
        };
        // A policy in monitor mode changes and refuses nothing.
        manifests.retain(|each| is_inlay(each) && each.text("/spec/mode") != "monitor");
        Ok(match manifests.is_empty() {
            true => Self::None,
            false => Self::Found(Policy::from_objects(manifests)?),
        })
    }

    pub fn why_unknown(&self) -> &'static str {
        match self {
            Self::Forbidden => "you may not list ClusterAdmissionPolicies",
            _ => "the cluster has no ClusterAdmissionPolicy of Inlay's",
        }
    }
}
