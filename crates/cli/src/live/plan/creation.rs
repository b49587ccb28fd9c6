//! What the rules with `create` would create and delete.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use inlay_cluster::{Install, Namespaces, Place, Presence, Resource, Selection, live_namespaces};
use inlay_kubernetes::Reference;
use inlay_policy::settings::Rule;
use inlay_policy::settings::creation::empty_object_for_trace;
use inlay_policy::trace::Subject;
use inlay_tools::input::Document;
use inlay_tools::objects::fields::Fields;
use inlay_tools::preview::forecast::{Consequence, Effect};
use inlay_tools::simulate::overlay::{Edit, Overlay};
use inlay_tools::simulate::{Action, Request, User};

use super::planner::{Planned, Planner};
use super::simulation::{Doubt, Side, Verdict, unchecked};

impl Planner<'_> {
    /// Adds to `all`, which has the stored objects. `given` are the objects of `--cluster`.
    pub async fn plan_creations(
        &self,
        selection: &Selection,
        given: &[Document],
        all: &mut Vec<Planned>,
    ) -> Result<()> {
        let settings = self.new.policies.iter().map(|it| it.settings.clone());
        let install = Install::new(settings.filter(|it| it.controller.is_some()));
        if install.creating_rules().next().is_none() || selection.annotated {
            return Ok(());
        }
        let (namespaces, mut news) = (self.namespaces(selection, given).await?, BTreeMap::new());
        for (rule, target) in install.creating_rules() {
            let kind = target.created_object("");
            let Some(resource) = Resource::discover(self.client, &kind).await? else {
                let reason = format!("the cluster does not serve {}", kind.kind);
                news.insert(kind.clone(), planned(&kind, Effect::Unknown, rule, reason));
                continue;
            };
            if !self.is_selected(selection, &resource, &kind.name) {
                continue;
            }
            let places = resource.places_in(self.client, &install, (rule, &target), &namespaces);
            let places = places
                .await
                .with_context(|| format!("cannot list {kind}"))?;
            let plans = stream::iter(&places)
                .map(|place| self.plan_place(rule, &resource, place))
                .buffered(selection.concurrency);
            for plan in plans.collect::<Vec<_>>().await.into_iter().flatten() {
                news.entry(plan.name.clone()).or_insert(plan);
            }
        }
        for stored in all.iter_mut() {
            if let Some(mut new) = news.remove(&stored.name) {
                // The object will be deleted, so the effects of a write no longer matter.
                if new
                    .consequences
                    .iter()
                    .any(|it| it.effect == Effect::Deleted)
                {
                    stored.consequences.clear();
                }
                stored.consequences.append(&mut new.consequences);
                stored.is_acted_on = true;
            }
        }
        // An object that is yet to be made has no labels to select it by.
        all.extend(
            news.into_values()
                .filter(|_| selection.label_selector.is_none()),
        );
        Ok(())
    }

    /// The selected namespaces, with the labels that they would have.
    async fn namespaces(&self, selection: &Selection, given: &[Document]) -> Result<Namespaces> {
        let listed = live_namespaces(self.client).await;
        let mut all = listed.context("cannot list the namespaces in which rules create objects")?;
        let given = given.iter().filter(|it| it.value.is("", "Namespace"));
        all.extend(given.map(|it| (it.value.name().to_owned(), BTreeMap::new())));
        all.retain(|name, _| selection.namespace.is_empty() || *name == selection.namespace);
        for (name, labels) in &mut all {
            let name = Reference::new("v1", "Namespace", "", name);
            let edit = self.changed_now.get(&name).or(self.what_if.get(&name));
            if let Some(namespace) = edit.and_then(Edit::alone) {
                let new = namespace
                    .pointer("/metadata/labels")
                    .cloned()
                    .unwrap_or_default();
                *labels =
                    serde_json::from_value(new).with_context(|| format!("the labels of {name}"))?;
            }
        }
        Ok(all)
    }

    fn is_selected(&self, selection: &Selection, resource: &Resource, name: &str) -> bool {
        let is_named = |text: &String| {
            let (kind, named) = text.split_once('/').unwrap_or((text, name));
            let found = self.discovery.find(kind);
            named == name && found.is_ok_and(|it| it.full_name() == resource.full_name())
        };
        (resource.is_namespaced() || selection.namespace.is_empty())
            && (selection.kinds.is_empty() || selection.kinds.iter().any(is_named))
    }

    async fn plan_place(
        &self,
        rule: &Rule,
        resource: &Resource,
        Place { object, presence }: &Place,
    ) -> Option<Planned> {
        let (effect, message) = match presence {
            Presence::Created | Presence::Kept => return None,
            Presence::Foreign => (
                Effect::MadeByAnother,
                "the rule patches it, and never deletes it",
            ),
            Presence::Unwanted => (
                Effect::Deleted,
                "the rule created it, and no longer selects its namespace",
            ),
            Presence::Missing => {
                let mut planned = Planned::new(object);
                let outcome = self.create(rule, resource, &mut planned).await;
                let (effect, messages, diff) = outcome.unwrap_or_else(|doubt| match doubt {
                    Doubt::Request(error) => {
                        (Effect::Unknown, vec![error.without_values()], String::new())
                    }
                    Doubt::Because(reasons) => (Effect::Unknown, reasons, String::new()),
                });
                let consequence = Consequence::new(effect, by(rule), messages);
                planned.consequences.push(Consequence {
                    diff,
                    ..consequence
                });
                planned.is_acted_on = true;
                return Some(planned);
            }
        };
        Some(planned(object, effect, rule, message.to_owned()))
    }

    /// The effect of the controller's request, its messages and its diff.
    async fn create(
        &self,
        rule: &Rule,
        resource: &Resource,
        planned: &mut Planned,
    ) -> Result<(Effect, Vec<String>, String), Doubt> {
        let name = planned.name.clone();
        let empty = empty_object_for_trace(&name, &rule.name);
        let account = self
            .new
            .policies
            .iter()
            .find_map(|it| it.settings.controller.as_ref());
        let user = User::new(account.map(|it| it.username()).as_deref(), &[]);
        let request = Request::new(
            Document::named(&name.to_string(), empty.clone()),
            Action::Create,
            user,
        );
        let admission = self.admit(Side::New, &request, &Overlay::default(), planned)?;
        let (Some(object), trace) = (&admission.object, &admission.trace) else {
            let refusals = admission.refusals().map(|it| it.message.clone());
            return Ok((Effect::NotCreated, refusals.collect(), String::new()));
        };
        let answer = resource.propose_create(self.client, &name.namespace, object.clone());
        let (effect, messages) = match Verdict::of(answer.await) {
            Verdict::Accepted(_, warnings) => {
                (Effect::Created, self.warnings_of(&warnings, trace, object))
            }
            Verdict::Unchecked(reason) => (Effect::Created, vec![unchecked(&reason)]),
            Verdict::Refused(error) => (
                Effect::NotCreated,
                vec![self.words_of(&error, trace, object)],
            ),
        };
        Ok((effect, messages, self.diff(trace, &empty, object)))
    }
}

fn by(rule: &Rule) -> Vec<Subject> {
    vec![Subject::Rule(rule.name.clone())]
}

fn planned(object: &Reference, effect: Effect, rule: &Rule, message: String) -> Planned {
    Planned {
        consequences: vec![Consequence::new(effect, by(rule), vec![message])],
        is_acted_on: true,
        ..Planned::new(object)
    }
}
