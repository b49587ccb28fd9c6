//! One instance of the policy, and where its settings stand in their files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use inlay_kubernetes::Reference;
use inlay_policy::settings::Settings;
use inlay_policy::{Origin, Problem};
use serde_json::Value;

use super::merge;
use super::recognise::{is_inlay, is_manifest, select_settings, settings_in};
use super::rule::LocatedRule;
use crate::input::{Document, Place, Reader};
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Diagnostics, Location, Result};
use crate::templates::definitions::Definitions;

/// One instance of the policy, with valid settings.
pub struct Policy {
    /// Its settings.
    pub settings: Settings,
    /// The settings as they are written.
    pub json: Value,
    /// The same as text, which each request carries.
    pub(crate) text: String,
    /// Its ClusterAdmissionPolicy. Bare settings have none.
    pub manifest: Option<Document>,
    pub(crate) definitions: Definitions,
    places: Places,
}

/// Where settings stand in the documents that they were joined from.
struct Places {
    first: Option<Place>,
    rules: BTreeMap<String, Place>,
}

impl Policy {
    /// Joins bare settings into one instance. With none, it has the defaults.
    pub fn joined(parts: &[Document]) -> Result<Self> {
        if parts.len() > 1 {
            let faults = parts.chunks(1).filter_map(|part| Self::joined(part).err());
            Diagnostics::check(faults.flat_map(|faults| faults.0))?;
        }
        let (definitions, places) = (Definitions::of(parts), Places::of(parts));
        let json = merge::join(parts, &definitions.text)?;
        let text = json.to_string();
        let settings = Settings::from_json(&text).map_err(|problems| {
            let located = problems.iter().map(|problem| Diagnostic {
                location: places.locate(problem, &definitions).map(Box::new),
                ..Diagnostic::error(problem.to_string())
            });
            Diagnostics(located.collect())
        })?;
        Ok(Self {
            settings,
            json,
            text,
            manifest: None,
            definitions,
            places,
        })
    }

    /// The instance that one document describes, in either form.
    pub fn of(document: &Document) -> Result<Self> {
        Ok(Self {
            manifest: is_manifest(document).then(|| document.clone()),
            ..Self::joined(settings_in(document).as_slice())?
        })
    }

    /// The instances that `--settings` gives, in the order in which a cluster runs them.
    pub fn all(documents: Vec<Document>) -> Result<Vec<Self>> {
        let (mut manifests, bare): (Vec<_>, Vec<_>) = select_settings(documents)?
            .into_iter()
            .partition(is_manifest);
        manifests.sort_by(|one, other| one.value.name().cmp(other.value.name()));
        let mut policies = manifests.iter().map(Self::of).collect::<Result<Vec<_>>>()?;
        if policies.is_empty() || !bare.is_empty() {
            policies.push(Self::joined(&bare)?);
        }
        Ok(policies)
    }

    /// [`Self::all`], for files and folders.
    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        Self::all(Reader::default().read(paths)?)
    }

    /// [`Self::all`], for the ClusterAdmissionPolicies of a cluster.
    pub fn from_objects(objects: Vec<Value>) -> Result<Vec<Self>> {
        let named = |object: Value| Document::named(&object.title(), object);
        Self::all(objects.into_iter().map(named).collect())
    }

    /// The name of its ClusterAdmissionPolicy, or nothing.
    pub fn name(&self) -> &str {
        self.manifest
            .as_ref()
            .map_or("", |manifest| manifest.value.name())
    }

    /// Whether an object is one of Inlay's ClusterAdmissionPolicies, and not in monitor mode.
    pub fn is_enforced(object: &Value) -> bool {
        object.is("policies.kubewarden.io", "ClusterAdmissionPolicy")
            && is_inlay(object)
            && object.text("/spec/mode") != "monitor"
    }

    /// The rule of this name as it is written, in whichever of the instances has it.
    pub fn rule_in<'a>(policies: &'a [Self], name: &str) -> Option<&'a Value> {
        let mut rules = policies.iter().flat_map(|it| it.json.items("/rules"));
        rules.find(|rule| rule.text("/name") == name)
    }

    /// Whether the object carries a patch that this instance runs.
    pub fn runs_annotation_of(&self, object: &Value) -> bool {
        let annotations = &self.settings.annotations;
        annotations.enabled && object.annotation(&annotations.key).is_some()
    }

    /// The `spec` of its ClusterAdmissionPolicy, or null.
    pub(crate) fn spec(&self) -> &Value {
        let manifest = self.manifest.as_ref();
        manifest
            .and_then(|manifest| manifest.value.get("spec"))
            .unwrap_or(&Value::Null)
    }

    /// Whether `contextAwareResources`, if it is there, has the kind.
    pub(crate) fn may_read(&self, kind: &Reference) -> bool {
        let is_kind = |entry: &Value| {
            entry.text("/kind") == kind.kind && entry.text("/apiVersion") == kind.api_version
        };
        let granted = self.spec().get("contextAwareResources");
        granted.is_none_or(|granted| granted.items("").iter().any(is_kind))
    }

    /// Its rules, in order.
    pub(crate) fn rules(&self) -> Vec<LocatedRule<'_>> {
        let rules = self.settings.rules.iter().zip(self.json.items("/rules"));
        let located = rules.filter_map(|(rule, json)| {
            Some(LocatedRule::new(
                &self.settings,
                rule,
                json,
                self.places.rules.get(&rule.name)?,
            ))
        });
        located.collect()
    }

    /// Where a problem of admitting `object` stands: in it, or in the settings.
    pub(crate) fn locate(&self, problem: &Problem, object: &Place) -> Location {
        match &problem.origin {
            Origin::Annotation(key) => object.annotation(key).in_template(problem.position),
            _ => self
                .places
                .locate(problem, &self.definitions)
                .unwrap_or_else(|| object.location()),
        }
    }
}

impl Places {
    /// Of two rules with one name the later is kept, since that is the one at fault.
    fn of(parts: &[Document]) -> Self {
        let rules = parts.iter().flat_map(|part| {
            let rules = part.value.items("/rules").iter().enumerate();
            rules.map(|(index, rule)| {
                (
                    rule.text("/name").to_owned(),
                    part.place.child("rules").child(index),
                )
            })
        });
        Self {
            first: parts.first().map(|part| part.place.clone()),
            rules: rules.collect(),
        }
    }

    fn locate(&self, problem: &Problem, definitions: &Definitions) -> Option<Location> {
        let place = match &problem.origin {
            Origin::Settings(path) if path == "templates" && problem.position.is_some() => {
                return definitions.locate(problem.position?);
            }
            Origin::Settings(path) => self.first.as_ref()?.under(path),
            Origin::Rule { name, field } => self.rules.get(name)?.under(field),
            _ => return None,
        };
        Some(place.in_template(problem.position))
    }
}
