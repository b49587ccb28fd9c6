//! What becomes of one stored object: by the controller's write, and by the next one after that.

use std::marker::PhantomData;

use inlay_cluster::{Install, Metadata, Resource, RuleMatch, SelectedObject, recorded_rules};
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_policy::settings::creation::KUBEWARDEN_NAMESPACES;
use inlay_policy::settings::{Coverage, Rule, Settings};
use inlay_policy::trace::{Reason, Subject, Trace};
use inlay_tools::input::Document;
use inlay_tools::install::FollowedAnnotations;
use inlay_tools::objects::fields::{Fields, map_under};
use inlay_tools::preview::forecast::{Consequence, Effect, Workload};
use inlay_tools::simulate::changes::merge_patch;
use inlay_tools::simulate::overlay::{Edit, Overlay};
use inlay_tools::simulate::{Action, Admission, Request, User};
use serde_json::Value;

use super::planner::{Planned, Planner};
use super::simulation::{
    Doubt, Side, Verdict, changers, joined, refusal, remarks, subjects, unchecked,
};

/// How often to start again when the object changes between our read and our dry run.
const ATTEMPTS: usize = 5;
/// What the API server sets, and a file that stands in for an object need not have.
const SET_BY_SERVER: [&str; 4] = [
    "uid",
    "resourceVersion",
    "creationTimestamp",
    "managedFields",
];

/// A stored object, and what is known of it so far.
struct Stored<'a> {
    resource: &'a Resource,
    object: Value,
    /// The traces of every admission so far. They tell which fields are made from Secrets.
    traces: Trace,
}

/// The two effects that a write can have: a plain change, and a rollout.
type When = (Effect, Effect);
const NOW: When = (Effect::ChangesNow, Effect::RollsOutNow);
const LATER: When = (Effect::ChangesAtNextWrite, Effect::RollsOutAtNextWrite);

impl Planner<'_> {
    pub async fn plan_object(&self, target: &SelectedObject) -> Planned {
        let mut attempts = 1..ATTEMPTS;
        loop {
            let mut planned = Planned::new(&target.reference);
            let reasons = match self.try_to_plan(target, &mut planned).await {
                Ok(()) => return planned,
                Err(Doubt::Request(error)) if error.is_not_found() => return planned,
                Err(Doubt::Request(error)) if error.is_conflict() && attempts.next().is_some() => {
                    continue;
                }
                Err(Doubt::Request(error)) => vec![error.without_values()],
                Err(Doubt::Because(reasons)) => reasons,
            };
            let unknown = Consequence::new(Effect::Unknown, Vec::new(), reasons);
            planned.consequences.push(unknown);
            return planned;
        }
    }

    async fn try_to_plan(
        &self,
        target: &SelectedObject,
        planned: &mut Planned,
    ) -> Result<(), Doubt> {
        if KUBEWARDEN_NAMESPACES.contains(&target.reference.namespace.as_str()) {
            return Ok(());
        }
        let resource = self.in_version_of_rules(&target.resource);
        let object = resource.get_json(self.client, &target.reference).await?;
        let update = |side, (old, new): (&Value, &Value), user: &User, planned: &mut Planned| {
            let sent = Document::named(&new.title(), new.clone());
            let request = Request::new(sent, Action::Update(old.clone()), user.clone());
            self.admit(side, &request, &Overlay::default(), planned)
        };
        let today = update(Side::Installed, (&object, &object), &self.writer, planned)?;
        let mut stored = Stored {
            resource,
            traces: today.trace.clone(),
            object: object.clone(),
        };
        let mut current = object.clone();
        let first_write = match self.given_in_place_of(&object) {
            Some(given) => Some((given, self.writer.clone())),
            None => self
                .controller_for(resource, &object)
                .map(|it| (object.clone(), it)),
        };
        if let Some((sent, user)) = first_write {
            let now = update(Side::New, (&object, &sent), &user, planned)?;
            // A refusal of the controller's write also hits the next write, and is reported there.
            if sent != object {
                planned
                    .consequences
                    .extend(refusal(Effect::Refused, &now, &today));
            }
            if !changers(&now.trace).is_empty() || sent != object {
                planned.written_now = self.write(NOW, &mut stored, &object, &now, planned).await?;
            }
            current = planned.written_now.clone().unwrap_or(current);
        }
        let later = update(Side::New, (&current, &current), &self.writer, planned)?;
        if !planned
            .consequences
            .iter()
            .any(|it| it.effect == Effect::Refused)
        {
            planned
                .consequences
                .extend(refusal(Effect::Refused, &later, &today));
            self.write(LATER, &mut stored, &current, &later, planned)
                .await?;
        }
        if later.object.is_some() {
            planned.consequences.extend(remarks(&later, &today));
        }
        planned.consequences.extend(self.leftovers(&object, &today));
        let missed = subjects(&later.trace, |step| step.reason == Reason::OtherVersion);
        if !missed.is_empty() {
            let reason = "its rules are for several versions of its kind, and one is planned";
            let unknown = Consequence::new(Effect::Unknown, missed, vec![reason.into()]);
            planned.consequences.push(unknown);
        }
        self.plan_pods((&object, &current), &stored.traces, planned)
            .await
    }

    /// Adds what a write of `before` does, and gives the object if it is stored changed.
    async fn write(
        &self,
        (changes, rolls_out): When,
        stored: &mut Stored<'_>,
        before: &Value,
        admission: &Admission,
        planned: &mut Planned,
    ) -> Result<Option<Value>, Doubt> {
        stored.traces = joined([&stored.traces, &admission.trace]);
        let differs = |after: &Value| self.content(after) != self.content(before);
        let Some(mut after) = admission.object.clone().filter(differs) else {
            return Ok(None);
        };
        let by = changers(&admission.trace);
        let mut consequence = Consequence::new(changes, by, Vec::new());
        match self.ask_server(stored, &after).await? {
            Verdict::Accepted(accepted, warnings) => {
                after = accepted;
                consequence.messages = self.warnings_of(&warnings, &stored.traces, &after);
            }
            Verdict::Unchecked(reason) => consequence.messages.push(unchecked(&reason)),
            Verdict::Refused(error) => {
                consequence.effect = Effect::Refused;
                let words = self.words_of(&error, &stored.traces, &after);
                consequence.messages.push(words);
            }
        }
        // The API server may undo what a patch does, as when it drops an unknown field.
        if !differs(&after) {
            return Ok(None);
        }
        let is_stored = consequence.effect != Effect::Refused;
        let workload = Workload::of(before, self.policies());
        if is_stored && workload.is_some_and(|it| it.rolls_out_to(&after)) {
            consequence.effect = rolls_out;
            let is_paused = after.pointer("/spec/paused") == Some(&true.into());
            let remark = is_paused.then(|| "it is paused, and restarts once it is resumed".into());
            consequence.messages.extend(remark);
        }
        consequence.diff = self.diff(&stored.traces, before, &after);
        planned.consequences.push(consequence);
        Ok(is_stored.then(|| with_server_fields(after, &stored.object)))
    }

    async fn ask_server(&self, stored: &Stored<'_>, after: &Value) -> Result<Verdict, Doubt> {
        let mut after = after.clone();
        // Without the map, a merge patch could not say which annotations go.
        let metadata = after.get_mut("metadata");
        metadata.and_then(|metadata| map_under(metadata, "annotations"));
        let mut patch = merge_patch(&stored.object, &after);
        let version = stored.object.text("/metadata/resourceVersion");
        if let Some(metadata) = map_under(&mut patch, "metadata") {
            metadata.insert("resourceVersion".into(), version.into());
        }
        let name = stored.object.reference();
        match stored
            .resource
            .propose_update(self.client, &name, patch)
            .await
        {
            Err(error) if error.is_conflict() => Err(error.into()),
            answer => Ok(Verdict::of(answer)),
        }
    }

    /// The API server converts an object to the version that a rule's policy asks for.
    fn in_version_of_rules<'r>(&'r self, resource: &'r Resource) -> &'r Resource {
        let kind = resource.group_version_kind();
        let mut rules = self
            .new_rules()
            .map(|(settings, rule)| settings.target(rule));
        let other = rules.find_map(|target| match target.coverage(&kind) {
            Coverage::OtherVersion(other) => Some(other.kind.version),
            _ => None,
        });
        let name = other.map(|it| format!("{}.{it}.{}", resource.plural(), kind.group));
        let served = name.and_then(|name| self.discovery.find(&name).ok());
        served.map_or(resource, |it| it)
    }

    fn new_rules(&self) -> impl Iterator<Item = (&Settings, &Rule)> {
        let all = self.new.policies.iter().map(|policy| &policy.settings);
        all.flat_map(|settings| settings.rules.iter().map(move |rule| (settings, rule)))
    }

    /// The object of `--cluster` with this name, as it would be sent.
    fn given_in_place_of(&self, stored: &Value) -> Option<Value> {
        let given = self
            .what_if
            .get(&stored.reference())
            .and_then(Edit::alone)?;
        Some(with_server_fields(given, stored))
    }

    /// The controller, if it follows the object's annotation or a rule for its kind.
    fn controller_for(&self, resource: &Resource, object: &Value) -> Option<User> {
        let mut policies = self.new.policies.iter();
        let account = policies.find_map(|it| it.settings.controller.as_ref())?;
        let ours = self.new.policies.iter();
        let ours = Vec::from_iter(ours.filter(|it| it.settings.controller.is_some()));
        let (group, plural) = (resource.group(), resource.plural());
        let follows_patch = ours.iter().any(|it| it.runs_annotation_of(object))
            && FollowedAnnotations::of(&ours).covers(group, plural, object.namespace());
        let followed = ours.iter().map(|policy| {
            let mut settings = policy.settings.clone();
            settings.rules.retain(|rule| rule.follow);
            settings
        });
        let follows_rule =
            Install::new(followed).rule_match(resource, &metadata_of(object)) != RuleMatch::No;
        (follows_patch || follows_rule).then(|| User::new(Some(&account.username()), &[]))
    }

    /// What the installed rules have added that no new rule of their name takes back.
    fn leftovers(&self, object: &Value, today: &Admission) -> Option<Consequence> {
        let (kind, recorded) = (object.kind(), recorded_rules(&metadata_of(object)));
        let by = subjects(&today.trace, |step| {
            let Subject::Rule(name) = &step.subject else {
                return false;
            };
            let has_left_something =
                recorded.contains(name) || (!step.sets.is_empty() && step.changed.is_empty());
            has_left_something && !self.is_same_rule(name) && !self.patches_updates(name, &kind)
        });
        let names = by.iter().filter_map(|subject| match subject {
            Subject::Rule(name) => Some(name),
            _ => None,
        });
        let messages = names.map(|name| match recorded.contains(name) {
            true => format!("inlay revert --rule {name} takes it back"),
            false => format!("rule \"{name}\" has recorded nothing that could be taken back"),
        });
        let messages = Vec::from_iter(messages);
        (!by.is_empty()).then(|| Consequence::new(Effect::KeepsLeftovers, by, messages))
    }

    fn patches_updates(&self, name: &str, kind: &GroupVersionKind) -> bool {
        let mut namesakes = self.new_rules().filter(|(_, rule)| rule.name == name);
        namesakes.any(
            |(settings, rule)| match settings.target(rule).coverage(kind) {
                Coverage::Covered(it) | Coverage::OtherVersion(it) => {
                    rule.patches() && it.operations.contains(&Operation::Update)
                }
                Coverage::None => false,
            },
        )
    }
}

fn metadata_of(object: &Value) -> Metadata {
    let metadata = object.get("metadata").cloned().unwrap_or_default();
    Metadata {
        types: None,
        metadata: serde_json::from_value(metadata).unwrap_or_default(),
        _phantom: PhantomData,
    }
}

fn with_server_fields(mut object: Value, stored: &Value) -> Value {
    let of_stored = |field: &str| stored.get("metadata")?.get(field).cloned();
    if let Some(metadata) = map_under(&mut object, "metadata") {
        for field in SET_BY_SERVER {
            metadata.extend(of_stored(field).map(|value| (field.to_owned(), value)));
        }
    }
    object
}
