//! Writes the `spec` of each ClusterAdmissionPolicy.

use inlay_kubernetes::GroupVersionKind;
use inlay_kubernetes::names::is_dns_label;
use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::{Annotations, Implied};
use serde_json::{Map, Value, json};

use super::conditions;
use super::grants::{Granted, Grants, Templates, in_manifest_order};
use super::needs::Needs;
use super::partition::{Part, Receipts, ignores_namespace_selectors};
use crate::objects::fields::{Fields, NAMESPACE_NAME_LABEL, map_under};
use crate::objects::kinds::Kinds;
use crate::objects::selector::{Requirement, Selector};
use crate::objects::subresource::resource_path;
use crate::output::diagnostic::Diagnostic;
use crate::policy::{LocatedRule, Policy, Timeouts};

pub(super) type Spec = Map<String, Value>;

/// Writes specs, and gathers the rights and the warnings that go with them.
pub(super) struct SpecWriter<'a> {
    pub policy: &'a Policy,
    pub kinds: &'a Kinds,
    pub grants: Grants<'a>,
    pub warnings: Vec<Diagnostic>,
}

impl SpecWriter<'_> {
    pub fn for_annotations(
        &mut self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        any_kind: bool,
    ) -> Spec {
        let keys = &self.policy.settings.annotations;
        let templates = match any_kind {
            true => Templates::FutureOnAnyKind,
            false => Templates::Future,
        };
        let granted = self.grants.grant(needs, whole_kinds, templates);
        let mut settings = self.settings(&granted, templates);
        if let Some(annotations) = map_under(&mut settings, "annotations") {
            annotations.insert("enabled".into(), true.into());
            annotations.insert("key".into(), keys.key.as_str().into());
        }
        self.spec(
            settings,
            granted,
            // A patch on a kind that is not sent would leave its placeholder stored.
            vec![webhook_rule(ANY, ANY, ANY, json!(["CREATE", "UPDATE"]))],
            vec![conditions::annotated(keys), conditions::not_a_review()],
        )
    }

    pub fn for_rules(&mut self, part: &Part<'_>) -> Spec {
        let rules = || part.members.iter().map(|member| member.rule);
        let needs = Needs::of_rules(rules(), self.policy, self.kinds);
        let templates = if needs.has_unknown_reads {
            Templates::Future
        } else {
            Templates::Known
        };
        let granted = self.grants.grant(&needs, &[], templates);
        let mut settings = self.settings(&granted, templates);
        if let Some(annotations) = map_under(&mut settings, "annotations") {
            // Rules still need the key, to tell Inlay's own annotations from others.
            let default_key = Annotations::default().key;
            annotations.retain(|field, value| field == "key" && *value != default_key);
            annotations.insert("enabled".into(), false.into());
        }
        if let Some(settings) = settings.map_mut("") {
            settings.insert(
                "rules".into(),
                rules().map(|rule| rule.json.clone()).collect(),
            );
        }
        let (webhook_rules, conditions) = (self.webhook_rules(&needs), self.conditions(part));
        let mut spec = self.spec(settings, granted, webhook_rules, conditions);

        if part.fails_open {
            spec.insert("failurePolicy".into(), "Ignore".into());
        }

        let namespaced = rules().filter(|rule| !ignores_namespace_selectors(rule, self.kinds));
        let mut namespaces = Selector::covering(namespaced.map(|rule| {
            let mut selector = named_namespaces(rule);
            // A webhook selects a Namespace by its new labels alone, but a check uses the old too.
            let checks_namespaces = rule.rule.validate.is_some()
                && rule.kinds.iter().all(|each| each.kind.is("", "Namespace"));
            if part.receipts != Receipts::Only && !checks_namespaces {
                selector.0.extend(rule.namespace_labels.0.iter().cloned());
            }
            selector
        }));
        namespaces.0.extend(part.region.selector.0.iter().cloned());
        // The labels of a pod template are not its workload's, a Scale has none, and a receipt may
        // outlast a label.
        let of_objects = |rule: &LocatedRule<'_>| {
            let is_unselected = rule.rule.pod_templates
                || rule.implied.iter().any(Implied::reads_parent)
                || (rule.keeps_receipt() && part.receipts != Receipts::Never);
            Some(rule.labels.clone()).filter(|_| !is_unselected)
        };
        let objects = Selector::covering(rules().map(|rule| of_objects(rule).unwrap_or_default()));
        for (field, selector) in [
            ("namespaceSelector", namespaces),
            ("objectSelector", objects),
        ] {
            spec.extend(
                selector
                    .to_json()
                    .map(|selector| (field.to_owned(), selector)),
            );
        }
        spec
    }

    fn conditions(&mut self, part: &Part<'_>) -> Vec<Value> {
        let mut kinds = part.members.iter().flat_map(|member| member.kinds());
        let may_cover_reviews =
            kinds.any(|kind| kind.group == ANY || kind.group == "authorization.k8s.io");
        let clauses = part.members.iter().flat_map(|member| {
            let to_take_back = member.receipt_clauses.iter();
            let to_take_back = to_take_back.filter(|_| part.receipts != Receipts::Never);
            member.clauses.iter().chain(to_take_back)
        });
        let exact = conditions::any_of(clauses);
        if exact.is_none() {
            self.warnings.push(Diagnostic::warning(
                "there are too many rules to describe in matchConditions, so their policy is sent \
                 every object of their kinds that its selectors let through",
            ));
        }
        let conditions = [
            may_cover_reviews.then(conditions::not_a_review),
            part.region
                .is_namespaced_only
                .then(conditions::in_a_namespace),
            match part.receipts {
                Receipts::Too => None,
                Receipts::Only => Some(conditions::with_receipt()),
                Receipts::Never => Some(conditions::without_receipt()),
            },
            exact,
        ];
        conditions.into_iter().flatten().collect()
    }

    fn spec(
        &self,
        settings: Value,
        granted: Granted,
        rules: Vec<Value>,
        conditions: Vec<Value>,
    ) -> Spec {
        let timeouts = Timeouts::for_settings(&self.policy.settings);
        let fields = [
            ("mutating", true.into()),
            ("backgroundAudit", false.into()),
            ("timeoutSeconds", timeouts.webhook.into()),
            ("timeoutEvalSeconds", timeouts.evaluation.into()),
            ("rules", rules.into()),
            ("matchConditions", conditions.into()),
            (
                "contextAwareResources",
                granted.context_aware_resources.into(),
            ),
            ("settings", settings),
        ];
        fields
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    fn webhook_rules(&mut self, needs: &Needs) -> Vec<Value> {
        let mut rules = Vec::new();
        for (kind, requests) in in_manifest_order(&needs.targets) {
            let plural = self.grants.plural(kind);
            rules.extend(requests.operations.iter().map(|(subresource, operations)| {
                webhook_rule(
                    &kind.group,
                    &kind.version,
                    &resource_path(&plural, subresource),
                    json!(operations),
                )
            }));
        }
        rules
    }

    /// The user's settings without the rules, and with only this policy's kinds.
    fn settings(&self, granted: &Granted, templates: Templates) -> Value {
        let written = self.policy.json.as_object().into_iter().flatten();
        let kept = written.filter(|(key, value)| *key != "rules" && !value.is_null());
        let mut settings = Value::Object(
            kept.map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        );
        if let Some(lookups) = map_under(&mut settings, "lookups") {
            if templates == Templates::Known {
                lookups.remove("public");
                lookups.remove("acrossNamespaces");
            }
            lookups.insert("kinds".into(), granted.lookups_kinds.clone().into());
            lookups.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        if let Some(settings) = settings.map_mut("") {
            settings.retain(|_, value| *value != json!({}));
        }
        settings
    }
}

fn webhook_rule(group: &str, version: &str, resource: &str, operations: Value) -> Value {
    json!({"apiGroups": [group], "apiVersions": [version], "resources": [resource], "operations": operations})
}

/// The namespaces that a rule names or excludes.
fn named_namespaces(rule: &LocatedRule<'_>) -> Selector {
    // Anything else, such as a pattern, would not be a valid label value.
    let is_name = |text: &&str| is_dns_label(text);
    let excluded = rule.rule.exclude.namespaces.iter().map(String::as_str);
    let mut selector = Selector::default();
    for (names, is_negated) in [
        (vec![rule.rule.target_object_ref.namespace.as_str()], false),
        (excluded.collect(), true),
    ] {
        let requirement = Requirement {
            key: NAMESPACE_NAME_LABEL.to_owned(),
            values: names
                .into_iter()
                .filter(is_name)
                .map(str::to_owned)
                .collect(),
            is_negated,
        };
        selector
            .0
            .extend(Some(requirement).filter(|it| !it.values.is_empty()));
    }
    selector
}
