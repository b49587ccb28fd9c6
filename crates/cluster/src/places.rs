//! Where the object of a rule with `create` is, and where it should be.

use std::collections::BTreeMap;

use inlay_kubernetes::Reference;
use inlay_policy::settings::{Rule, Target};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::{Api, ResourceExt};

use crate::client::Client;
use crate::created::creator;
use crate::error::Error;
use crate::install::Install;
use crate::resource::{Metadata, PAGE_SIZE, Resource};

/// A rule's object in one namespace.
pub struct Place {
    /// Its name.
    pub object: Reference,
    /// Its state.
    pub presence: Presence,
}

/// The state of a rule's object in one namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The rule selects the namespace, which lacks the object.
    Missing,
    /// A rule has created it.
    Created,
    /// Somebody else has made it.
    Foreign,
    /// The rule has created it and no longer selects it, so the controller is to delete it.
    Unwanted,
    /// Like `Unwanted`, but of a kind that Inlay never deletes.
    Kept,
}

/// The labels of some namespaces, by their names.
pub type Namespaces = BTreeMap<String, BTreeMap<String, String>>;

/// Every namespace that is not terminating.
pub async fn live_namespaces(client: &Client) -> Result<Namespaces, Error> {
    let api = Api::<Namespace>::all(client.kube());
    let all = client
        .call(api.list_metadata(&ListParams::default()))
        .await?;
    let live = all
        .iter()
        .filter(|it| it.metadata.deletion_timestamp.is_none());
    Ok(live
        .map(|it| (it.name_any(), it.labels().clone()))
        .collect())
}

impl Resource {
    /// Each object of this kind that the rule selects in these namespaces, or has created there.
    pub async fn places_in(
        &self,
        client: &Client,
        install: &Install,
        (rule, target): (&Rule, &Target<'_>),
        namespaces: &Namespaces,
    ) -> Result<Vec<Place>, Error> {
        let none = [Default::default()].into();
        let namespaces = if self.is_namespaced() {
            namespaces
        } else {
            &none
        };
        let name = format!("metadata.name={}", rule.target_object_ref.name);
        let params = ListParams::default().fields(&name).limit(PAGE_SIZE);
        let keep = |it: Metadata| Some((it.namespace().unwrap_or_default(), it));
        let stored = BTreeMap::from_iter(self.list(client, "", params, keep).await?);
        let places = namespaces.iter().filter_map(|(namespace, labels)| {
            let object = target.created_object(namespace);
            let selects = |target: &Target<'_>| {
                target.created_object(namespace) == object
                    && (namespace.is_empty()
                        || target.creates_in(namespace, labels).unwrap_or(true))
            };
            let presence = match (selects(target), stored.get(namespace)) {
                (true, None) => Presence::Missing,
                (true, Some(stored)) if creator(stored).is_some() => Presence::Created,
                (true, Some(_)) => Presence::Foreign,
                (false, Some(stored))
                    if creator(stored) == Some(&rule.name)
                        && !install.creating_rules().any(|it| selects(&it.1)) =>
                {
                    match self.may_delete(stored, &rule.name) {
                        true => Presence::Unwanted,
                        false => Presence::Kept,
                    }
                }
                (false, _) => return None,
            };
            Some(Place { object, presence })
        });
        Ok(places.collect())
    }
}
