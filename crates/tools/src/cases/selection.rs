//! Picks one object out of many, such as the output of Kustomize or Helm.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

use super::section::Section;
use crate::input::{Document, Objects};
use crate::objects::fields::Fields;
use crate::output::diagnostic::Result;

/// How many objects a message lists.
const MOST_LISTED: usize = 20;

/// A case's `select`. What it leaves out matches every object.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = "a map with some of apiVersion, kind, namespace and name")]
pub(super) struct Selection {
    api_version: Option<String>,
    kind: Option<String>,
    namespace: Option<String>,
    name: Option<String>,
}

impl Selection {
    /// The one selected object of those that `key` gave, if the section has that key.
    pub fn pick(
        &self,
        section: &Section<'_>,
        key: &str,
        sources: &[Rc<Objects>],
    ) -> Result<Option<Document>> {
        let Some(given) = section.0.child(key) else {
            return Ok(None);
        };
        let (namespace, name) = (self.namespace.as_deref(), self.name.as_deref());
        let objects = || Vec::from_iter(sources.iter().flat_map(|source| source.all()));
        let selected: Vec<&Document> = sources
            .iter()
            .flat_map(|source| source.find(namespace, name))
            .filter(|each| self.matches(&each.value))
            .collect();
        let message = match selected.as_slice() {
            [only] => return Ok(Some((*only).clone())),
            [] if objects().is_empty() => format!("{key} must be one object, not 0"),
            [] => format!(
                "select matches nothing in {key}, which has {}",
                titles(objects().into_iter())
            ),
            several => format!(
                "{key} must be one object, not {}; use select to pick one of {}",
                several.len(),
                titles(several.iter().copied()),
            ),
        };
        Err(given.error(message).into())
    }

    fn matches(&self, object: &Value) -> bool {
        let parts = [
            (&self.api_version, object.text("/apiVersion")),
            (&self.kind, object.text("/kind")),
            (&self.namespace, object.namespace()),
            (&self.name, object.name()),
        ];
        parts
            .iter()
            .all(|(wanted, found)| wanted.as_deref().is_none_or(|wanted| wanted == *found))
    }
}

fn titles<'a>(objects: impl ExactSizeIterator<Item = &'a Document>) -> String {
    let more = if objects.len() > MOST_LISTED {
        " and more"
    } else {
        ""
    };
    let titles: Vec<String> = objects
        .take(MOST_LISTED)
        .map(|each| each.value.title())
        .collect();
    format!("{}{more}", titles.join(", "))
}
