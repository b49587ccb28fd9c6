//! The function `configDigest`: a digest of the ConfigMaps and Secrets that a Pod refers to.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_json::{Json, Members};
use inlay_kubernetes::Reference;

use super::renderer::Renderer;
use crate::gate::{Found, Redaction, Rights};
use crate::object::metadata::{items_at, text_at};
use crate::object::{digest, path};
use crate::problem::Problem;

/// For each kind, the field that refers to it in `envFrom`, in `valueFrom` and in a volume, and
/// then the field that holds its name in a volume.
const FIELDS: [(&str, [&str; 4]); 2] = [
    (
        "ConfigMap",
        ["configMapRef", "configMapKeyRef", "configMap", "name"],
    ),
    (
        "Secret",
        ["secretRef", "secretKeyRef", "secret", "secretName"],
    ),
];

/// The keys that the Pod uses of each source, by kind and name. `None` means all keys.
type Sources = BTreeMap<(&'static str, String), Option<BTreeSet<String>>>;

impl Renderer<'_, '_> {
    pub(super) fn config_digest(&mut self, rights: Rights<'_>) -> Result<String, Problem> {
        let (request, budget) = (self.request(), self.budget.clone());
        let template = match self.scope.pod_template.is_empty() && !request.kind.is("", "Pod") {
            true => self
                .settings()
                .pod_template_of(request.kind)
                .ok_or_else(|| {
                    Problem::new(
                        "the object has no pod template; name its kind in podTemplateKinds",
                    )
                })?,
            false => String::new(),
        };
        self.calls.has_read_object = true;
        let spec = path::find(&self.scope.object, &format!("{template}/spec"), &budget)?;
        let sources = spec.map(|spec| sources(spec, &budget)).transpose()?;
        let mut parts = Vec::new();
        for ((kind, name), keys) in sources.into_iter().flatten() {
            let wanted = Reference::new("v1", kind, request.namespace, &name);
            let (_, Found::Object(source)) = self.read(wanted, &Redaction::default(), rights)?
            else {
                continue;
            };
            parts.push(format!("{kind}/{name}"));
            // Salt with the UID, so that nobody without access to the Secret can test guesses.
            if kind == "Secret" {
                parts.push(text_at(&source, ["metadata", "uid"], &budget)?.into_owned());
            }
            for field in ["data", "binaryData"] {
                let data = source.get(field, &budget)?.map(|it| it.members(&budget));
                for (key, value) in data
                    .transpose()?
                    .flatten()
                    .into_iter()
                    .flat_map(Members::iter)
                {
                    if keys.as_ref().is_none_or(|keys| keys.contains(&**key)) {
                        budget.scan(digest::COST * value.size())?;
                        parts.push(digest::of([
                            field,
                            key,
                            &value.as_str().unwrap_or_default(),
                        ]));
                    }
                }
            }
        }
        Ok(digest::of(parts.iter().map(String::as_str)))
    }
}

fn sources(spec: &Json, budget: &Budget) -> Result<Sources, Problem> {
    let mut found = Sources::new();
    let mut add = |kind, reference: Option<&Json>, name_field: &str| {
        let Some(reference) = reference else {
            return Ok::<_, Problem>(());
        };
        let mut keys = BTreeSet::new();
        for holder in items_at(reference, ["items"], budget)?
            .iter()
            .chain([reference])
        {
            keys.extend(
                holder
                    .get("key", budget)?
                    .and_then(Json::as_str)
                    .map(String::from),
            );
        }
        let name = text_at(reference, [name_field], budget)?.into_owned();
        if !name.is_empty() {
            match found
                .entry((kind, name))
                .or_insert_with(|| Some(BTreeSet::new()))
            {
                Some(known) if !keys.is_empty() => known.extend(keys),
                known => *known = None,
            }
        }
        Ok(())
    };
    for (kind, [whole, single, mounted, name_in_volume]) in FIELDS {
        for list in ["initContainers", "containers"] {
            for container in items_at(spec, [list], budget)? {
                for source in items_at(container, ["envFrom"], budget)? {
                    add(kind, source.get(whole, budget)?, "name")?;
                }
                for variable in items_at(container, ["env"], budget)? {
                    add(kind, variable.at(["valueFrom", single], budget)?, "name")?;
                }
            }
        }
        for volume in items_at(spec, ["volumes"], budget)? {
            add(kind, volume.get(mounted, budget)?, name_in_volume)?;
            for source in items_at(volume, ["projected", "sources"], budget)? {
                add(kind, source.get(mounted, budget)?, "name")?;
            }
        }
    }
    Ok(found)
}
