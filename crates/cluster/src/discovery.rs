//! Asks the API server which kinds it serves, and finds them by kubectl's names.
//!
//! kube's `Discovery` fails as a whole when one group does, and drops short names. So this makes
//! the same calls of kube's client, side by side, and keeps each group's outcome.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use inlay_policy::Reference;

use crate::client::Client;
use crate::error::Error;
use crate::resource::Resource;

/// The API server waits a minute for an aggregated API that has stopped answering.
const GROUP_TIMEOUT: Duration = Duration::from_secs(10);
const GROUPS_AT_ONCE: usize = 32;

/// Every kind of a cluster.
#[derive(Debug, Default)]
pub struct Discovery {
    /// In the server's order of groups, with a group's preferred version first.
    resources: Vec<Arc<Resource>>,
    /// Each `apiVersion` that did not answer, as an aggregated API may not.
    pub unavailable: Vec<(String, Error)>,
}

/// The kinds of one `apiVersion`; none if it is not served.
pub(crate) async fn resources_of(
    client: &Client,
    api_version: &str,
) -> Result<Vec<Resource>, Error> {
    let kube = client.kube();
    let listed = match api_version.contains('/') {
        true => {
            let request = kube.list_api_group_resources(api_version);
            client.call_within(GROUP_TIMEOUT, request).await
        }
        false => client.call(kube.list_core_api_resources(api_version)).await,
    };
    let listed = match listed {
        Err(error) if error.is_not_found() => Vec::new(),
        listed => listed?.resources,
    };
    let kinds = listed.into_iter().filter(|each| !each.name.contains('/'));
    Ok(kinds.map(|each| Resource::new(api_version, each)).collect())
}

impl Discovery {
    /// Fails only if the API server itself does not answer.
    pub async fn run(client: &Client) -> Result<Self, Error> {
        let groups = client.call(client.kube().list_api_groups()).await?.groups;
        let api_versions = groups.into_iter().flat_map(|mut group| {
            let preferred = group.preferred_version;
            group
                .versions
                .sort_by_key(|version| Some(version) != preferred.as_ref());
            group.versions.into_iter().map(|each| each.group_version)
        });
        let core = resources_of(client, "v1").await?;
        let mut discovery = Self {
            resources: core.into_iter().map(Arc::new).collect(),
            unavailable: Vec::new(),
        };
        let mut answers = stream::iter(api_versions.enumerate())
            .map(|(order, version)| async move {
                (order, resources_of(client, &version).await, version)
            })
            .buffer_unordered(GROUPS_AT_ONCE)
            .collect::<Vec<_>>()
            .await;
        answers.sort_by_key(|(order, ..)| *order);
        for (_, answer, api_version) in answers {
            match answer {
                Ok(found) => discovery.resources.extend(found.into_iter().map(Arc::new)),
                Err(error) => discovery.unavailable.push((api_version, error)),
            }
        }
        Ok(discovery)
    }

    /// Each kind once, at its preferred version.
    pub fn preferred(&self) -> impl Iterator<Item = &Arc<Resource>> {
        once_each(self.resources.iter())
    }

    /// The kind of a reference, at its preferred version.
    pub fn kind_of(&self, reference: &Reference) -> Option<&Arc<Resource>> {
        let mut resources = self.resources.iter();
        resources.find(|each| each.is_kind_of(reference))
    }

    /// The kind that kubectl would take for `NAME[[.VERSION].GROUP]`.
    pub fn find(&self, name: &str) -> Result<&Arc<Resource>, Error> {
        let first = self.matching(name).into_iter().next();
        first.ok_or_else(|| Error::UnknownKind(name.to_owned()))
    }

    /// As [`find`](Self::find), but only the core group may hide another group's kind.
    pub fn find_unambiguous(&self, name: &str) -> Result<&Arc<Resource>, Error> {
        match self.matching(name).as_slice() {
            several @ [first, _, ..] if !first.group().is_empty() => Err(Error::AmbiguousKind {
                name: name.to_owned(),
                choices: several.iter().map(|each| each.full_name()).collect(),
            }),
            _ => self.find(name),
        }
    }

    /// A full name comes before a short one, and a whole group before the start of one.
    fn matching(&self, text: &str) -> Vec<&Arc<Resource>> {
        let (name, group) = text.split_once('.').unwrap_or((text, ""));
        let is_group = |each: &Resource| {
            group.is_empty()
                || group == each.group()
                || group.split_once('.') == Some((each.version(), each.group()))
        };
        let starts_group = |each: &Resource| each.group().starts_with(group);
        let group_tests: [&dyn Fn(&Resource) -> bool; 2] = [&is_group, &starts_group];
        for has_group in group_tests {
            for has_name in [Resource::has_name, Resource::has_short_name] {
                let all = self.resources.iter();
                let found = all.filter(|each| has_group(each) && has_name(each, name));
                let found: Vec<_> = once_each(found).collect();
                if !found.is_empty() {
                    return found;
                }
            }
        }
        Vec::new()
    }
}

fn once_each<'r>(
    resources: impl Iterator<Item = &'r Arc<Resource>>,
) -> impl Iterator<Item = &'r Arc<Resource>> {
    let mut seen = HashSet::new();
    resources.filter(move |each| seen.insert(each.full_name()))
}
