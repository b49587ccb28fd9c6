//! Inlay's policies as a cluster has them.

use anyhow::{Context, Result, ensure};
use inlay_cluster::Error;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::policy::{Policy, is_inlay};
use serde_json::Value;

use crate::terminal::Show;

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

/// Fails if the given rules are not the installed ones. The installed policies answer every dry
/// run, so the result would look like a plan for the given settings, yet miss their changes.
pub fn check_are_installed(given: &[Policy], listed: Result<Vec<Value>, Error>) -> Result<()> {
    const PLAN: &str = "inlay plan --settings shows what new settings would do";
    let Installed::Found(installed) = Installed::from_list(listed)? else {
        let note =
            "--settings only says which objects to ask about, and the installed policies answer";
        Diagnostic::note(format!("{note}; {PLAN}")).show();
        return Ok(());
    };
    let all = given
        .iter()
        .chain(&installed)
        .flat_map(|it| &it.settings.rules);
    for name in all.map(|rule| &rule.name) {
        ensure!(
            Policy::rule_in(given, name) == Policy::rule_in(&installed, name),
            "rule \"{name}\" differs between --settings and the installed policies, and only those \
             can answer; {PLAN}"
        );
    }
    Diagnostic::note(format!(
        "the installed policies answer, whatever --settings holds; {PLAN}"
    ))
    .show();
    Ok(())
}
