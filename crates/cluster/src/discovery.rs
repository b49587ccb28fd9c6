//! Asks the API server which kinds it serves, and finds them by kubectl's names.
//!
//! kube's `Discovery` fails as a whole when one group does, and drops short names. So this makes
//! the same calls of kube's client, side by side, and keeps each group's outcome.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{StreamExt, stream};
use inlay_kubernetes::{Reference, split_api_version};

use crate::client::Client;
use crate::error::Error;
use crate::resource::Resource;

const GROUPS_AT_ONCE: usize = 32;

/// Every kind of a cluster.
#[derive(Debug, Default)]
pub struct Discovery {
    /// In the server's order of groups, with a group's preferred version first.
    resources: Vec<Arc<Resource>>,
    /// Each `apiVersion` that did not answer, as an aggregated API may not.
    pub unavailable: Vec<(String, Error)>,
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
        let core = Resource::all_of(client, "v1").await?;
        let mut discovery = Self {
            resources: core.into_iter().map(Arc::new).collect(),
            unavailable: Vec::new(),
        };
        let mut answers = stream::iter(api_versions.enumerate())
            .map(|(order, version)| async move {
                (order, Resource::all_of(client, &version).await, version)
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

    /// The `apiVersion`s that did not answer, apart from the metrics APIs, which store no object.
    pub fn unsearchable(&self) -> impl Iterator<Item = &str> {
        let all = self.unavailable.iter().map(|each| each.0.as_str());
        all.filter(|each| !split_api_version(each).0.ends_with("metrics.k8s.io"))
    }

    /// Each kind once, at its preferred version.
    pub fn preferred(&self) -> impl Iterator<Item = &Arc<Resource>> {
        once_each(self.resources.iter())
    }

    /// The kind that kubectl would take for `NAME[[.VERSION].GROUP]`.
    pub fn find(&self, name: &str) -> Result<&Arc<Resource>, Error> {
        let first = self.matching(name).into_iter().next();
        first.ok_or_else(|| Error::UnknownKind(name.to_owned()))
    }

    /// Like [`find`](Self::find), but fails if several groups match and none is the core group.
    pub fn find_unambiguous(&self, name: &str) -> Result<&Arc<Resource>, Error> {
        match self.matching(name).as_slice() {
            several @ [first, _, ..] if !first.group().is_empty() => Err(Error::AmbiguousKind {
                name: name.to_owned(),
                choices: several.iter().map(|each| each.full_name()).collect(),
            }),
            _ => self.find(name),
        }
    }

    /// The object that kubectl would take for `KIND/NAME` in this namespace.
    pub fn find_object(
        &self,
        text: &str,
        namespace: &str,
    ) -> Result<(&Arc<Resource>, Reference), Error> {
        let (kind, name) = text.split_once('/').unwrap_or((text, ""));
        let resource = self.find(kind)?;
        let expected = if name.is_empty() || name.contains('/') {
            "KIND/NAME, and give its namespace with -n"
        } else if resource.is_namespaced() && namespace.is_empty() {
            "its namespace with -n"
        } else {
            return Ok((resource, resource.reference(namespace, name)));
        };
        let given = text.to_owned();
        Err(Error::ObjectName { given, expected })
    }

    /// The object called `KIND/NAMESPACE/NAME` or, if it is cluster-scoped, `KIND/NAME`.
    pub(crate) fn find_source(&self, text: &str) -> Result<(&Arc<Resource>, Reference), Error> {
        let parts: Vec<&str> = text.split('/').collect();
        let resource = self.find_unambiguous(parts.first().unwrap_or(&text))?;
        let expected = match (resource.is_namespaced(), parts.as_slice()) {
            (true, [_, namespace, name]) if !parts.contains(&"") => {
                return Ok((resource, resource.reference(namespace, name)));
            }
            (false, [_, name]) if !name.is_empty() => {
                return Ok((resource, resource.reference("", name)));
            }
            (true, _) => "KIND/NAMESPACE/NAME, since the kind is namespaced",
            (false, _) => "KIND/NAME, since the kind is cluster-scoped",
        };
        let given = text.to_owned();
        Err(Error::ObjectName { given, expected })
    }

    /// Prefers a full name to a short name, and an exact group to a group's prefix.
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
