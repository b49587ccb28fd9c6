//! The top level of the settings.

use inlay_kubernetes::GroupVersionKind;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::annotations::Annotations;
use super::controller::Controller;
use super::lookups::Lookups;
use super::pod_templates::{self, PodTemplateKind};
use super::rule::Rule;
use super::target::Target;
use crate::language::decoding::{map_or_default, maps, optional_map, or_default};

/// Settings whose rules and templates are decoded only if a request needs them.
pub(crate) type RawSettings<'a> = Settings<&'a RawValue, &'a RawValue>;

/// All settings. `R` and `T` are how the rules and the templates are held; only admission keeps
/// them undecoded.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[serde(bound = "R: Deserialize<'de>, T: Deserialize<'de>")]
#[non_exhaustive]
pub struct Settings<R = Rule, T = String> {
    /// Patches that objects carry.
    #[serde(default, deserialize_with = "map_or_default")]
    pub annotations: Annotations,
    /// What templates may read.
    #[serde(default, deserialize_with = "map_or_default")]
    pub lookups: Lookups,
    /// What to do about unknown fields and repeated keys in a patch.
    #[serde(default, deserialize_with = "or_default")]
    pub field_validation: FieldValidation,
    /// Definitions that every rule and annotation can call.
    #[serde(default)]
    pub templates: Option<T>,
    /// The kinds besides Kubernetes' own that a rule with `podTemplates` runs on.
    #[serde(default, deserialize_with = "maps")]
    pub pod_template_kinds: Vec<PodTemplateKind>,
    /// The controller that keeps objects in step with their sources, if there is one.
    #[serde(default, deserialize_with = "optional_map")]
    pub controller: Option<Controller>,
    /// The administrator's patches and checks, in order.
    #[serde(default, deserialize_with = "or_default")]
    pub rules: Vec<R>,
}

impl<R, T> Default for Settings<R, T> {
    fn default() -> Self {
        Self {
            annotations: Annotations::default(),
            lookups: Lookups::default(),
            field_validation: FieldValidation::default(),
            templates: None,
            pod_template_kinds: Vec::new(),
            controller: None,
            rules: Vec::new(),
        }
    }
}

impl Settings {
    /// The requests that one of the rules is for.
    pub fn target<'a>(&'a self, rule: &'a Rule) -> Target<'a> {
        self.target_with(rule, self.templates.as_deref().unwrap_or_default())
    }
}

impl RawSettings<'_> {
    pub(crate) fn target<'a>(&'a self, rule: &'a Rule) -> Target<'a> {
        self.target_with(rule, self.definitions())
    }

    /// The setting `templates` as JSON text, which is enough to search it for a word.
    pub(crate) fn definitions(&self) -> &str {
        self.templates.map_or("", RawValue::get)
    }
}

impl<R, T> Settings<R, T> {
    fn target_with<'a>(&'a self, rule: &'a Rule, definitions: &'a str) -> Target<'a> {
        Target {
            rule,
            pod_template_kinds: &self.pod_template_kinds,
            definitions,
        }
    }

    /// The JSON pointer to the pod template in objects of this kind, if they have one.
    pub fn pod_template_of(&self, kind: &GroupVersionKind) -> Option<String> {
        let mut kinds = pod_templates::kinds(&self.pod_template_kinds);
        kinds
            .find(|(known, _)| known.is(&kind.group, &kind.kind))
            .map(|(_, pointer)| pointer)
    }

    /// Whether this policy's only job is to check that the controller's updates are mere refreshes.
    /// It must run first, since a later policy also sees the changes of earlier policies.
    pub(crate) fn only_guards_controller(&self) -> bool {
        self.controller.is_some() && !self.annotations.enabled && self.rules.is_empty()
    }

    pub(crate) fn may_hold_pod_template(&self, kind: &str) -> bool {
        pod_templates::is_listed(kind, &self.pod_template_kinds)
    }
}

/// Works like the Kubernetes API's `fieldValidation` parameter.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, expecting = "Strict, Warn or Ignore")]
pub enum FieldValidation {
    /// Refuse.
    Strict,
    /// Admit with a warning.
    #[default]
    Warn,
    /// Admit.
    Ignore,
}
